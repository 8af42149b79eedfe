use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::linalg::{Expr, ExprBuilder, Module};
use tosa_aot_ir::scalar::{BinaryOp, Node, UnaryOp, build};
use tosa_aot_ir::{DType, Scalar};

use super::loosen_zeros;
use crate::sketch::{Sketch, View};

fn special(random: &mut StdRng) -> Scalar {
    let numbers = [0.0, 0.0, -0.0, -0.0, 1.0, -1.0, 1e-30, -1e-30, 1e30, f64::INFINITY, f64::NAN];
    Scalar::float(DType::F32, *numbers.choose(random).unwrap())
}

/// One more node on top of `x`.
fn grow<'a>(random: &mut StdRng, x: Expr<'a>, other: Expr<'a>) -> Expr<'a> {
    use BinaryOp::*;
    let other = if random.random_ratio(1, 3) { x.builder.constant(special(random)) } else { other };
    match random.random_range(0..12) {
        0 => x.unary(
            *[UnaryOp::Negate, UnaryOp::Abs, UnaryOp::Exp, UnaryOp::Sqrt, UnaryOp::Rsqrt].choose(random).unwrap(),
        ),
        1 => x.convert(*[DType::F16, DType::F64, DType::I32].choose(random).unwrap()).convert(DType::F32),
        2 => x.lt(other).select(other, x),
        3 => x.bits().lt(0).convert(DType::F32),
        4 => other.binary(*[Div, Sub, Pow, Atan2].choose(random).unwrap(), x),
        _ => x.binary(*[Add, Add, Sub, Mul, Div, Min, Min, Max, Max, Max].choose(random).unwrap(), other),
    }
}

/// Of the last view, and any others.
fn formula<'a>(random: &mut StdRng, views: &[View], builder: ExprBuilder<'a>) -> Expr<'a> {
    (0..random.random_range(1..4)).fold(views[views.len() - 1].at(builder, &[0]), |x, _| {
        let other = views.choose(random).unwrap().at(builder, &[0]);
        grow(random, x, other)
    })
}

/// Makes each loose extremum give the wrong zero.
fn spite(module: &mut Module) {
    module.update_ops(|op, _| {
        op.rewrite(|body, _, node, dtype| {
            build(body, |builder| {
                let Node::Binary(loose @ (BinaryOp::MinLoose | BinaryOp::MaxLoose), a, b) = node else {
                    return builder.add(node, dtype);
                };
                let [a, b] = [a, b].map(|operand| builder.get(operand));
                a.eq(b).select(if loose == BinaryOp::MinLoose { a.max(b) } else { a.min(b) }, a.binary(loose, b))
            })
        })
    });
}

#[test]
fn no_result_shows_which_zero_a_loose_extremum_gave() {
    let mut loosened = 0;
    for seed in 0..4000 {
        let (mut random, mut sketch) = (StdRng::seed_from_u64(seed), Sketch::new());
        let mut views: Vec<View> = (0..2).map(|_| sketch.input(&[64], |_| special(&mut random))).collect();
        views.push(sketch.constant(&[64], |_| special(&mut random)));
        for _ in 0..3 {
            let view = match random.random_ratio(1, 4) {
                true => sketch.sum(&[64], &[2], |builder| formula(&mut random, &views, builder), |sum| sum),
                false => sketch.map(&[64], |builder| formula(&mut random, &views, builder)),
            };
            views.push(view);
        }
        let loose = sketch.after(loosen_zeros);
        loosened += usize::from(loose.text().contains("loose"));
        for (before, after) in sketch.run().into_iter().zip(loose.after(spite).run()) {
            let is_same = before == after || (before.to_f64().is_nan() && after.to_f64().is_nan());
            assert!(is_same, "seed {seed}: {after}, not {before}, from\n{}{}", sketch.text(), loose.text());
        }
    }
    assert!(loosened > 1000, "{loosened}");
}

#[test]
fn a_relu_is_loose_after_a_bias_and_before_a_sum() {
    let mut sketch = Sketch::new();
    let [x, w] = [(); 2].map(|()| sketch.input(&[4], |_| Scalar::zero(DType::F32)));
    let active = sketch.map(&[4], |builder| x.at(builder, &[0]).max(0.0));
    sketch.sum(&[1], &[4], |builder| active.at(builder, &[1]) * w.at(builder, &[1]), |sum| (sum + 0.5).max(0.0));
    assert_eq!(sketch.after(loosen_zeros).text().matches("max_loose").count(), 2);
}
