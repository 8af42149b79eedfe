//! Corrects the quotients and square roots of a device that may be a few units off in their last place, as Vulkan allows.
//!
//! The residual is formed exactly, so one step of Newton's method leaves little but the last rounding. Such a device is
//! not trusted to round an `F64` to a whole number either: lavapipe does that as if it were an `F32`.

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Expr, Op};
use tosa_aot_ir::scalar::{BinaryOp, Node, UnaryOp, build, two_to};

use super::pair::less_product;

pub fn refine(op: &mut Op) {
    op.rewrite(|body, _, node, dtype| match node {
        Node::Binary(BinaryOp::Div, a, b) if dtype.is_float() => {
            build(body, |builder| quotient(builder.get(a), builder.get(b)))
        }
        Node::Unary(UnaryOp::Sqrt, x) => build(body, |builder| root(builder.get(x))),
        Node::Unary(op @ (UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::RoundToZero | UnaryOp::RoundToEven), x)
            if dtype == DType::F64 =>
        {
            build(body, |builder| whole(op, builder.get(x)))
        }
        _ => body.add(node, dtype),
    });
}

fn quotient<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let (bias, bits) = (a.dtype().exponent_bias(), a.dtype().fraction_bits() + 1);
    // The correction of a tiny quotient would underflow, so that is formed larger.
    let is_tiny = (a.abs() * two_to(bias / 2)).lt(b.abs());
    let [up, down] = [2, -2].map(|sign| is_tiny.select(a.lift(two_to(sign * bits)), 1.0));
    // A device may multiply by the reciprocal, which underflows for the largest divisors.
    let scale = b.abs().gt(two_to(bias - 2)).select(two_to(-2), lifting(a));
    let (above, below) = (a * up * scale, b * scale);
    let guess = above / below;
    corrected(guess, less_product(above, guess, below, false) / below) * down
}

fn root(x: Expr) -> Expr {
    let scale = lifting(x);
    let (x, unscale) = (x * scale, scale.eq(1.0).select(scale, two_to(-1 - x.dtype().fraction_bits())));
    let guess = x.sqrt();
    corrected(guess, less_product(x, guess, guess, false) / (guess + guess)) * unscale
}

fn whole(op: UnaryOp, x: Expr) -> Expr {
    // From here on, every float is whole.
    let (magnitude, large) = (x.abs(), two_to(x.dtype().fraction_bits()));
    let nearest = magnitude.lt(large).select(magnitude + large - large, magnitude);
    let down = nearest.gt(magnitude).select(nearest - 1.0, nearest);
    let up = nearest.lt(magnitude).select(nearest + 1.0, nearest);
    let rounded = match op {
        UnaryOp::Floor => x.lt(0.0).select(up, down),
        UnaryOp::Ceil => x.lt(0.0).select(down, up),
        UnaryOp::RoundToZero => down,
        _ => nearest,
    };
    rounded.with_sign_of(x)
}

/// A power of two that makes `x` so large that no part of its residual underflows. Mostly 1.
fn lifting(x: Expr) -> Expr {
    let bits = 2 * (x.dtype().fraction_bits() + 1);
    x.abs().lt(two_to(1 - x.dtype().exponent_bias() + bits)).select(x.lift(two_to(bits)), 1.0)
}

/// Zeros, infinities and NaNs stay as they are, and so does a guess whose residual overflows.
fn corrected<'a>(guess: Expr<'a>, correction: Expr<'a>) -> Expr<'a> {
    correction.abs().lt(guess.abs()).select(guess + correction, guess)
}
