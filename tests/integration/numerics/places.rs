//! An argmax or an argmin that is written as a reduction of elements and their places.

use std::path::Path;

use itertools::iproduct;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot::{Model, Options};
use tosa_aot_ir::DType::{self, F16, F32, I32};
use tosa_aot_ir::{Scalar, Tensor};

use super::{numbers, tensor};
use crate::guarded::{self, Edge};

const ROWS: usize = 60;
const LENGTH: usize = 70;

/// An element stays if it `wins` against the next, or is NaN. Of equal ones, that whose place wins by `tie` does.
fn model(dtype: DType, [wins, tie]: [&str; 2], initial: f64) -> Model {
    let initial = Tensor::splat([1], Scalar::float(DType::F64, initial).convert(dtype));
    let initial: String = initial.data.iter().map(|byte| format!("{byte:02X}")).collect();
    let source = format!(
        r#"!x = tensor<{dtype}>
           !i = tensor<i32>
           !xs = tensor<{ROWS}x{LENGTH}x{dtype}>
           !is = tensor<{ROWS}x{LENGTH}xi32>
           func.func @main(%a: !xs) -> tensor<{ROWS}xi32> {{
             %places = stablehlo.iota dim = 1 : !is
             %start = stablehlo.constant dense<"0x{initial}"> : !x
             %zero = stablehlo.constant dense<0> : !i
             %r:2 = stablehlo.reduce(%a init: %start), (%places init: %zero) across dimensions = [1]
               : (!xs, !is, !x, !i) -> (tensor<{ROWS}x{dtype}>, tensor<{ROWS}xi32>)
             reducer(%x: !x, %y: !x) (%m: !i, %n: !i) {{
               %more = stablehlo.compare {wins}, %x, %y : (!x, !x) -> tensor<i1>
               %nan = stablehlo.compare NE, %x, %x : (!x, !x) -> tensor<i1>
               %wins = stablehlo.or %more, %nan : tensor<i1>
               %same = stablehlo.compare EQ, %x, %y : (!x, !x) -> tensor<i1>
               %earlier = stablehlo.compare {tie}, %m, %n : (!i, !i) -> tensor<i1>
               %tie = stablehlo.and %same, %earlier : tensor<i1>
               %keep = stablehlo.or %wins, %tie : tensor<i1>
               %value = stablehlo.select %wins, %x, %y : tensor<i1>, !x
               %index = stablehlo.select %keep, %m, %n : tensor<i1>, !i
               stablehlo.return %value, %index : !x, !i
             }}
             return %r#1 : tensor<{ROWS}xi32>
           }}"#
    );
    Model::read(source.as_bytes(), Path::new("places.mlir"), &Options::default()).unwrap()
}

#[test]
fn only_the_first_extremum_from_a_neutral_start_becomes_the_operator() {
    let mut random = StdRng::seed_from_u64(0);
    let directions = [("GT", 1.0), ("LT", -1.0)];
    for (dtype, (wins, sign), tie, is_neutral) in iproduct!([F32, F16, I32], directions, ["LT", "GT"], [true, false]) {
        let initial = if is_neutral { -sign * f64::INFINITY } else { 1.0 };
        let model = model(dtype, [wins, tie], initial);
        let case = format!("{dtype}, {wins}, {tie}, from {initial}");
        assert_eq!(model.emit_after("fuse").unwrap().contains("argmax"), tie == "LT" && is_neutral, "{case}");

        // Each row draws from a few of these, so that some have nothing else.
        let special = [f64::NEG_INFINITY, -0.0, 0.0, 1.0, f64::INFINITY, f64::NAN];
        let rows = (0..ROWS).flat_map(|_| {
            let (start, count) = (random.random_range(0..special.len()), random.random_range(1..=3));
            let pool = &special[start..special.len().min(start + count)];
            Vec::from_iter((0..LENGTH).map(|_| *pool.choose(&mut random).unwrap()))
        });
        let elements = Vec::from_iter(rows);
        let input = tensor(dtype, &[ROWS as i64, LENGTH as i64], |at| elements[at]);
        let start = Scalar::float(DType::F64, initial).convert(dtype).to_f64();
        let step = |(kept, place): (f64, usize), (at, &next): (usize, &f64)| {
            let stays = sign * kept > sign * next || kept.is_nan() || (kept == next && tie == "LT");
            if stays { (kept, place) } else { (next, at) }
        };
        let right = Vec::from_iter(
            numbers(&input).chunks(LENGTH).map(|row| row.iter().enumerate().fold((start, 0), step).1 as f64),
        );
        let library = model.compile("places").unwrap().load().unwrap();
        let results = guarded::run(&library, 1, Edge::End, &[&[input]]).unwrap().remove(0).unwrap();
        assert_eq!(numbers(&results[0]), right, "{case}");
    }
}
