use expect_test::{Expect, expect};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::simplify;
use crate::sketch::Sketch;
use tosa_aot_ir::linalg::Expr;

fn check(dtype: DType, formula: impl for<'a> FnOnce(Expr<'a>) -> Expr<'a>, expected: Expect) {
    let mut sketch = Sketch::new();
    let x = sketch.input(&[2], |_| Scalar::zero(dtype));
    sketch.map(&[2], |builder| formula(x.at(builder, &[0])));
    expected.assert_eq(sketch.after(simplify).text().rsplit_once(" = ").unwrap().1.trim());
}

#[test]
fn exporters_noise_goes() {
    check(DType::F32, |x| (x * 1.0).convert(DType::F64).eq(f64::NEG_INFINITY), expect!["equal(v0[a/2], -inf)"]);
    check(
        DType::F32,
        |x| x.clamp(0.0, f64::INFINITY).clamp(-1.0, 8.0).clamp(-2.0, 6.0),
        expect!["min(max(v0[a/2], 0.0), 6.0)"],
    );
    check(DType::F32, |x| x.lift(0.5) * (x.unary(UnaryOp::Erf) + 1.0), expect!["mul_add(erf(v0[a/2]), 0.5, 0.5)"]);
}

#[test]
fn what_could_change_a_float_stays() {
    check(DType::F32, |x| (x + 0.0) * 0.0, expect!["mul(add(v0[a/2], 0.0), 0.0)"]);
    check(DType::F32, |x| x.convert(DType::F64).lt(0.1), expect!["less(f64(v0[a/2]), 0.1)"]);
}

#[test]
fn a_change_of_storage_joins_the_zero_point() {
    check(
        DType::I16,
        |x| {
            let byte = (x.convert(DType::I32) + 5).clamp(-128, 127).convert(DType::I8).clamp(5, 127);
            (byte.convert(DType::I32) + 128).convert(DType::U8)
        },
        expect!["ui8(min(max(add(i32(v0[a/2]), 133), 133), 255))"],
    );
}

fn edgy(random: &mut StdRng, dtype: DType) -> Scalar {
    let number = match random.random_range(0..4) {
        0 => *[0, 1, -1, 2, 3, 127, 128, -128, 255, 32767, 1 << 24, i32::MAX.into(), i64::MIN].choose(random).unwrap(),
        1 => random.random_range(-8..8),
        _ => random.random::<i64>() >> random.random_range(0..64),
    };
    match dtype.is_float() {
        false => Scalar::int(dtype, number),
        true => {
            let factor = [1.0, 1.0, 1.0, -1.0, 0.25, -0.25, 0.3, 1e-40, 1e30, f64::INFINITY].choose(random).unwrap();
            Scalar::float(dtype, number as f64 * factor)
        }
    }
}

/// One more node on top of `x`, of a kind that some rule looks for.
fn grow<'a>(random: &mut StdRng, x: Expr<'a>, earlier: &[Expr<'a>]) -> Expr<'a> {
    use BinaryOp::*;
    use DType::*;
    let (dtype, builder) = (x.dtype(), x.builder);
    let other = match random.random_ratio(1, 5) {
        true => earlier.choose(random).unwrap().convert(dtype),
        false => builder.constant(edgy(random, dtype)),
    };
    let comparisons = [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::GreaterEqual];
    match random.random_range(0..12) {
        0..4 => {
            x.convert(*[Bool, I8, U8, I16, I32, I32, I32, U32, I64, F16, BF16, F32, F32, F64].choose(random).unwrap())
        }
        4 => (!x.compare(*comparisons.choose(random).unwrap(), other)).select(x, other),
        5 if dtype.is_integer() => {
            x.bitcast([dtype.signed_storage(), dtype.unsigned_storage()][random.random_range(0..2)])
        }
        5 if dtype.is_float() => {
            x.unary(*[UnaryOp::Negate, UnaryOp::Abs, UnaryOp::RoundToEven].choose(random).unwrap())
        }
        6 if dtype == I32 => {
            let [multiplier, shift] =
                [(1 << random.random_range(0..30)) + random.random_range(0..2), random.random_range(2..40)];
            let (multiplier, shift) = (x.lift(multiplier as i64).id, x.lift(shift as i64).id);
            builder.add(Node::Scale { value: x.id, multiplier, shift, double_round: random.random() }, I32)
        }
        7 if dtype.is_float() => x.binary(*[Div, MinNumber, MaxNumber].choose(random).unwrap(), other),
        7 => x.binary(*[And, Or, ShiftLeft, ShiftRight].choose(random).unwrap(), other),
        8 => other.binary(*[Add, Sub, Mul, Max].choose(random).unwrap(), x),
        _ => x.binary(*[Add, Sub, Mul, Min, Max, Min, Max].choose(random).unwrap(), other),
    }
}

#[test]
fn random_formulas_keep_their_values() {
    for seed in 0..30_000 {
        let (mut random, mut sketch) = (StdRng::seed_from_u64(seed), Sketch::new());
        let dtype = *[DType::I8, DType::U8, DType::I16, DType::I32, DType::F32].choose(&mut random).unwrap();
        let x = sketch.input(&[32], |_| edgy(&mut random, dtype));
        sketch.map(&[32], |builder| {
            let mut nodes = vec![x.at(builder, &[0])];
            (0..random.random_range(2..9)).for_each(|last| nodes.push(grow(&mut random, nodes[last], &nodes)));
            nodes[nodes.len() - 1]
        });
        let simple = sketch.after(simplify);
        for (before, after) in sketch.run().into_iter().zip(simple.run()) {
            let is_equal = before == after || (before.to_f64().is_nan() && after.to_f64().is_nan());
            assert!(is_equal, "seed {seed}: {after}, not {before}, from\n{}{}", sketch.text(), simple.text());
        }
    }
}

/// A matrix product with a batch norm and a ReLU.
fn normalized_product(depth: i64, gain: f64) -> Sketch {
    let (mut random, mut sketch) = (StdRng::seed_from_u64(1), Sketch::new());
    let mut noise = |size: f64| Scalar::float(DType::F32, size * random.random_range(-1.0..1.0));
    let (x, w) = (sketch.input(&[5, depth], |_| noise(1.0)), sketch.constant(&[4, depth], |_| noise(1.0)));
    let [mean, gain, shift] = [1.0, gain, 1.0].map(|size| sketch.constant(&[4], |_| noise(size)));
    sketch.sum(
        &[5, 4],
        &[depth],
        |builder| x.at(builder, &[0, 2]) * w.at(builder, &[1, 2]),
        |sum| {
            let [mean, gain, shift] = [mean, gain, shift].map(|view| view.at(sum.builder, &[1]));
            (shift + (sum - mean) * 0.3 * gain).max(0.0)
        },
    );
    sketch
}

#[test]
fn a_batch_norm_becomes_one_multiply_add() {
    let sketch = normalized_product(9, 1.0);
    let folded = sketch.after(simplify);
    expect![[r#"
        for a<5 b<4 reduce c<9
          r0 = v9[b/4], then add(r0, mul(v0[a/5, c/9], v1[b/4, c/9]))
          v5[a/5, b/4] = max(mul_add(r0, v7[b/4], v8[b/4]), 0.0)
    "#]]
    .assert_eq(&folded.text());
    assert_eq!(folded.after(simplify).text(), folded.text());
    for (before, after) in sketch.run().into_iter().zip(folded.run()) {
        assert!((before.to_f64() - after.to_f64()).abs() < 1e-6, "{after}, not {before}");
    }
}

#[test]
fn a_scale_near_the_ends_of_the_floats_is_left_alone() {
    for gain in [1e-36, 1e36, f64::INFINITY, f64::NAN] {
        let sketch = normalized_product(9, gain);
        assert_eq!(sketch.after(simplify).text(), sketch.text());
    }
}
