//! The sign of zero, which a division would turn into the sign of an infinity.

use itertools::{Itertools, iproduct};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use tosa_aot_ir::DType::{self, F16, F32, F64, I32};
use tosa_aot_ir::TensorType;

use super::{Program, Value, Window, is_same, numbers, region, tensor};

const SPECIAL: [f64; 7] = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// IEEE 754's.
fn extremum(operation: &str, a: f64, b: f64) -> f64 {
    match operation {
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        "maximum" => std::cmp::max_by(a, b, f64::total_cmp),
        _ => std::cmp::min_by(a, b, f64::total_cmp),
    }
}

/// `write` gives each result with its right elements. Its operand is an argument, and then a constant to be folded.
fn check(
    dtype: DType,
    shape: &[i64],
    elements: &[f64],
    write: impl Fn(&mut Program, &Value) -> Vec<(Value, Vec<f64>)>,
) {
    let (mut program, input) = (Program::default(), tensor(dtype, shape, |at| elements[at]));
    let operands = [program.argument(dtype, shape), program.constant(&input)];
    let right: Vec<Vec<f64>>;
    (program.results, right) = operands.iter().flat_map(|x| write(&mut program, x)).unzip();
    for (_, results) in program.run(&[vec![input]]) {
        for (number, (got, right)) in results.iter().zip(&right).enumerate() {
            assert!(
                got.iter().zip_eq(right).all(|(&a, &b)| is_same(a, b)),
                "{dtype}, result {number}: {got:?}, not {right:?}"
            );
        }
    }
}

#[test]
fn elementwise_extrema_order_zeros() {
    let (left, right): (Vec<f64>, Vec<f64>) = iproduct!(SPECIAL, SPECIAL).unzip();
    for dtype in [F32, F64, F16] {
        check(dtype, &[49], &left, |program, x| {
            let (other, mut results) = (program.constant(&tensor(dtype, &[49], |at| right[at])), Vec::new());
            for operation in ["maximum", "minimum"] {
                let pairs = left.iter().zip(&right).map(|(&a, &b)| extremum(operation, a, b));
                results.push((program.binary(operation, x, &other), pairs.collect()));
                for limit in [0.0, -0.0] {
                    let right = left.iter().map(|&x| extremum(operation, x, limit));
                    results.push((program.with_number(operation, x, limit), right.collect()));
                }
            }
            for (low, high) in [(0.0, 1.0), (-0.0, 0.0), (-1.0, -0.0), (0.0, -0.0)] {
                let limits = [low, high].map(|limit| program.splat(&x.ty, limit));
                let right = left.iter().map(|&x| extremum("minimum", extremum("maximum", x, low), high));
                results.push((program.apply("clamp", &[&limits[0], x, &limits[1]], "", x.ty.clone()), right.collect()));
            }
            results
        });
    }
}

#[test]
fn reductions_pools_and_scatters_order_zeros() {
    const SIDE: usize = 36;
    for (dtype, (operation, sign)) in iproduct!([F32, F64], [("maximum", -1.0), ("minimum", 1.0)]) {
        // The zero that should win is rare, so that it comes at every place, and often not at all.
        let (mut random, mut choices) = (StdRng::seed_from_u64(0), [[0.0 * sign, sign]; 60].concat());
        choices.extend([-0.0 * sign, -0.0 * sign, -0.0 * sign, f64::NAN]);
        let x = (0..SIDE * SIDE).map(|_| *choices.choose(&mut random).unwrap()).collect_vec();
        let start = sign * f64::INFINITY;
        let over =
            |places: &mut dyn Iterator<Item = usize>| places.fold(start, |all, at| extremum(operation, all, x[at]));
        check(dtype, &[1, SIDE as i64, SIDE as i64, 1], &x, |program, input| {
            let rows = (0..SIDE).map(|row| over(&mut (0..SIDE).map(|column| row * SIDE + column))).collect();
            let columns = (0..SIDE).map(|column| over(&mut (0..SIDE).map(|row| row * SIDE + column))).collect();
            let pooled = iproduct!(0..SIDE - 2, 0..SIDE - 2)
                .map(|(y, x)| over(&mut iproduct!(y..y + 3, x..x + 3).map(|(y, x)| y * SIDE + x)));
            let windows = [Window::NONE, Window::of(3), Window::of(3), Window::NONE];

            let (flat, slots) = (TensorType::new(dtype, [x.len() as i64]), TensorType::new(dtype, [SIDE as i64]));
            let (updates, old) = (program.apply("reshape", &[input], "", flat), program.splat(&slots, start));
            let places = program.constant(&tensor(I32, &[x.len() as i64, 1], |at| (at % SIDE) as f64));
            let numbers = "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1";
            let rest =
                format!("{} {{scatter_dimension_numbers = #stablehlo.scatter<{numbers}>}}", region(operation, dtype));
            vec![
                (program.reduce(operation, input, start, &[2]), rows),
                (program.reduce(operation, input, start, &[1]), Vec::clone(&columns)),
                (program.reduce_window(operation, input, start, &windows), pooled.collect()),
                (program.apply("scatter", &[&old, &places, &updates], &rest, slots), columns),
            ]
        });
    }
}

#[test]
fn the_largest_magnitude_keeps_nan_and_loses_the_sign_of_zero() {
    // Each row has one special value, or its negative, among small negative ones or among zeros.
    let rows = iproduct!(SPECIAL, [1.0, -1.0], [-0.0, -1e-40, -0.5], [0, 17, 36]);
    let row = |(special, sign, rest, at): (f64, f64, f64, usize)| {
        (0..37).map(move |own| f64::from(if own == at { special.copysign(sign) } else { rest } as f32))
    };
    let x = rows.flat_map(row).collect_vec();
    check(F32, &[x.len() as i64 / 37, 37], &x, |program, input| {
        let magnitudes = program.apply("abs", &[input], "", input.ty.clone());
        let largest = |row: &[f64]| row.iter().fold(0.0, |most, own| extremum("maximum", most, own.abs()));
        vec![(program.reduce("maximum", &magnitudes, f64::NEG_INFINITY, &[1]), x.chunks(37).map(largest).collect())]
    });
}

#[test]
fn sums_keep_the_sign_of_their_zeros() {
    let x = [[-0.0; 100], [0.0; 100]].concat();
    check(F32, &[2, 100], &x, |program, input| {
        let zero = program.splat(&input.ty, 0.0);
        let padded = [Window::NONE, Window { size: 100, stride: 100, padding: [1, 0] }];
        vec![
            (program.reduce("add", input, 0.0, &[1]), vec![0.0, 0.0]),
            (program.reduce("add", input, -0.0, &[1]), vec![-0.0, 0.0]),
            (program.reduce_window("add", input, 0.0, &padded), vec![0.0, 0.0]),
            (program.reduce_window("add", input, -0.0, &padded), vec![-0.0, 0.0]),
            (program.binary("add", input, &zero), vec![0.0; 200]),
            (program.binary("subtract", &zero, input), vec![0.0; 200]),
            (program.binary("subtract", input, &zero), x.clone()),
        ]
    });
}

#[test]
fn constants_after_a_product_keep_the_sign_of_its_zeros() {
    let (x, w) = ([0.0, 1.0, 2.0, -1.0, -0.0], [1.0, -1.0, 2.0]);
    check(F32, &[5, 1], &x, |program, input| {
        let weights = program.constant(&tensor(F32, &[1, 3], |at| w[at]));
        let chain = |(number, (before, scale, after)): (usize, (f64, f64, Option<f64>))| {
            // Each chain needs a product of its own.
            let gain = (number + 1) as f64;
            let weights = program.with_number("multiply", &weights, gain);
            let sum = program.product(input, &weights);
            let shifted = program.with_number("add", &sum, before * gain);
            let scaled = program.with_number("multiply", &shifted, scale);
            let right =
                iproduct!(x, w).map(|(x, w)| (0.0 + x * w * gain + before * gain) * scale + after.unwrap_or(-0.0));
            (after.map_or(scaled.clone(), |after| program.with_number("add", &scaled, after)), right.collect())
        };
        iproduct!([-2.0, 0.0], [3.0, -3.0, 0.0], [None, Some(0.0)]).enumerate().map(chain).collect()
    });
}

#[test]
fn a_relu_gives_0_for_a_sum_that_vanishes_from_below() {
    check(F32, &[4, 1], &[1e-30; 4], |program, x| {
        let weights = program.constant(&tensor(F32, &[1, 8], |at| -1e-30 * (at + 1) as f64));
        let sum = program.product(x, &weights);
        vec![(program.with_number("maximum", &sum, 0.0), vec![0.0; 32])]
    });
}

#[test]
fn an_integer_has_no_negative_zero() {
    let x = numbers(&tensor(F32, &[9], |at| [-0.0, -0.25, -1e-40, -0.75, 0.0, 0.5, -1.0, 1e30, -1e30][at]));
    check(F32, &[9], &x, |program, input| {
        let through = |(rounds, low): (bool, f64)| {
            let limits = [low, 100.0].map(|limit| program.splat(&input.ty, limit));
            let mut y = program.apply("clamp", &[&limits[0], input, &limits[1]], "", input.ty.clone());
            if rounds {
                y = program.apply("round_nearest_even", &[&y], "", input.ty.clone());
            }
            let whole = program.apply("convert", &[&y], "", TensorType::new(I32, [9]));
            let right = x.iter().map(|x| x.clamp(low, 100.0)).map(|x| if rounds { x.round_ties_even() } else { x });
            (program.apply("convert", &[&whole], "", input.ty.clone()), right.map(|x| f64::from(x as i32)).collect())
        };
        iproduct!([false, true], [-100.0, -0.0]).map(through).collect()
    });
}
