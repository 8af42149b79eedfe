//! Reduces a body to the types and operators that machines have. Every expansion vectorizes.
//!
//! ```text
//! f16: y = exp(x)      becomes      y = encode(round(polynomial(decode(x))))      in ui16 and f32
//! ```

mod convert;
mod error_function;
mod exponential;
mod integer;
mod logarithm;
mod narrow;
mod pair;
mod refine;
mod remainder;
#[cfg(test)]
mod tests;
mod trigonometric;
mod turns;

use cranelift_entity::EntityRef;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Expr, ExprBuilder, Function, Leaf, Module, Op, ops, ops_mut};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp, build, two_to};

use crate::Device;
use crate::dataflow::readers;
use crate::interval::{Channels, StoredRanges};

pub fn expand_all(module: &mut Module, device: &Device) {
    for Function { values, body, .. } in &mut module.functions {
        let mut stored = ops(body).any(|op| angles(op).next().is_some()).then(StoredRanges::default);
        for op in ops_mut(body) {
            let reach = stored.as_mut().map_or(0.0, |stored| {
                let ranges = stored.ranges(op, values, None);
                stored.record(op, values, None, &ranges);
                angles(op).map(|angle| reach_of(op, angle, &ranges)).fold(0.0, f64::max)
            });
            expand(op, reach, device);
        }
    }
}

/// The arguments of sines, cosines and tangents.
fn angles(op: &Op) -> impl Iterator<Item = NodeId> {
    op.body.iter().filter_map(|(_, node)| match *node {
        Node::Unary(UnaryOp::Sin | UnaryOp::Cos | UnaryOp::Tan, angle) => Some(angle),
        _ => None,
    })
}

/// A bound on the magnitude of a float where it is finite.
fn reach_of(op: &Op, id: NodeId, ranges: &[Channels]) -> f64 {
    ranges[id.index()].hull().magnitude().min(((op.body.dtype(id).exponent_bias() + 1) as f64).exp2())
}

/// Leaves the types `Bool`, `I8` to `I64`, `U8` to `U64`, `F32` and `F64`, and the nodes that are an instruction of
/// the loops. Shift counts and integer divisors are then safe, and `Convert` goes only between integers and `Bool`,
/// from `I32`, `I64` and `U64` to floats, and between floats. An update of the form `Running ∘ term` keeps that form.
/// Where the device converts halves, a value may also pass through `F16` between its bits and `F32`. `reach` bounds the
/// operation's [`angles`].
fn expand(op: &mut Op, reach: f64, device: &Device) {
    narrow::widen(op, device);
    if device.fma {
        fuse_products(op);
    }
    op.rewrite(|body, _, node, dtype| build(body, |builder| expand_node(builder, node, dtype, reach, device)));
    if !device.rounds_exactly {
        refine::refine(op);
    }
    op.prune();
}

/// Turns `a * b + c` into one node where nothing else reads the product. Differences stay: softmax counts on
/// `a * b - max(a * b)` never being positive.
fn fuse_products(op: &mut Op) {
    let readers = readers(op);
    let updates: Vec<_> = op.accumulators.values().map(|accumulator| accumulator.update).collect();
    let old = op.body.clone();
    op.rewrite(|body, id, node, dtype| {
        if matches!(node, Node::Binary(BinaryOp::Add, ..)) && dtype.is_float() && !updates.contains(&id) {
            let terms: Vec<_> = node.operands().collect();
            for (side, term) in old[id].operands().enumerate() {
                if let (Node::Binary(BinaryOp::Mul, a, b), 1) = (&body[terms[side]], readers[term].len()) {
                    return body.mul_add(*a, *b, terms[1 - side]);
                }
            }
        }
        body.add(node, dtype)
    });
}

fn expand_node<'a>(builder: ExprBuilder<'a>, node: Node<Leaf>, dtype: DType, reach: f64, device: &Device) -> Expr<'a> {
    let whole = builder.add(node, dtype);
    let get = |id| builder.get(id);
    match whole.node() {
        Node::Unary(op, x) if dtype.is_float() => float_unary(op, get(x), reach, device),
        Node::Unary(op, x) => integer::unary(op, get(x)),
        Node::Binary(BinaryOp::Pow, x, y) => logarithm::pow(get(x), get(y), device.fma),
        Node::Binary(BinaryOp::Atan2, y, x) => trigonometric::atan2(get(y), get(x)),
        Node::Binary(BinaryOp::Rem, a, b) if dtype.is_float() => remainder::remainder(get(a), get(b)),
        Node::Binary(op, a, b) if !dtype.is_float() => integer::binary(op, get(a), get(b), device),
        Node::Compare(comparison, a, b) if get(a).dtype() == DType::Bool => {
            integer::compare_bools(comparison, get(a), get(b))
        }
        Node::Convert(x)
            if let Some(base) = cubed_single(get(x)).filter(|_| dtype == DType::F32 && !device.has_doubles) =>
        {
            base * base * base
        }
        Node::Convert(x) => convert::convert(get(x), dtype),
        Node::Scale { value, multiplier, shift, double_round } => {
            integer::scale(get(value), get(multiplier), get(shift), double_round)
        }
        _ => whole,
    }
}

/// The `F32` of which `x` is the cube in `F64`, as `pow(x, 3)` becomes. Two roundings are within the bound of `pow`.
fn cubed_single(x: Expr) -> Option<Expr> {
    let node = |id| x.builder.get(id).node();
    let Node::Binary(BinaryOp::Mul, base, square) = x.node() else { return None };
    let Node::Convert(single) = node(base) else { return None };
    let single = x.builder.get(single);
    (node(square) == Node::Binary(BinaryOp::Mul, base, base) && single.dtype() == DType::F32).then_some(single)
}

fn float_unary<'a>(op: UnaryOp, x: Expr<'a>, reach: f64, device: &Device) -> Expr<'a> {
    let fma = device.fma;
    match op {
        UnaryOp::Exp => exponential::exp(x),
        UnaryOp::Expm1 => exponential::expm1(x),
        UnaryOp::Sigmoid => exponential::sigmoid(x),
        UnaryOp::Tanh => exponential::tanh(x),
        UnaryOp::Erf => error_function::erf(x, fma, device.has_doubles),
        UnaryOp::Erfc => error_function::erfc(x, fma),
        UnaryOp::Log => logarithm::log(x, fma),
        UnaryOp::Log1p => logarithm::log1p(x, fma),
        UnaryOp::Cbrt => logarithm::cbrt(x),
        UnaryOp::Sin => trigonometric::of_angle(trigonometric::sin, x, reach, fma),
        UnaryOp::Cos => trigonometric::of_angle(trigonometric::cos, x, reach, fma),
        UnaryOp::Tan => trigonometric::of_angle(trigonometric::tan, x, reach, fma),
        UnaryOp::Rsqrt => x.lift(1.0) / x.unary(UnaryOp::Sqrt),
        UnaryOp::RoundAway => {
            let just_under_half = 0.5 - two_to(-2 - x.dtype().fraction_bits());
            (x + x.lift(just_under_half).with_sign_of(x)).unary(UnaryOp::RoundToZero)
        }
        _ => x.unary(op),
    }
}

/// By Horner's rule, with the constant term first in `coefficients`.
fn polynomial<'a>(x: Expr<'a>, coefficients: &[f64]) -> Expr<'a> {
    let terms = coefficients.iter().rev().map(|&coefficient| x.lift(coefficient));
    terms.reduce(|sum, coefficient| sum.mul_add(x, coefficient)).expect("a coefficient")
}

/// `Σ coefficient(k) · x^k`, up to the first term that stays under `2^-precision` wherever `|x| ≤ reach`.
fn series(x: Expr<'_>, reach: f64, precision: i64, coefficient: impl Fn(i32) -> f64) -> Expr<'_> {
    let matters = |&k: &i32| coefficient(k).abs() * reach.powi(k) >= two_to(-precision);
    polynomial(x, &(0..).take_while(matters).map(&coefficient).collect::<Vec<_>>())
}

/// The precision of a [`series`] whose truncation is lost among the roundings of `x`'s type.
fn full_precision(x: Expr) -> i64 {
    x.dtype().fraction_bits() + 2
}

/// Added to a float of under a third its size, this rounds it to an integer, which the sum's low bits then hold.
fn rounder(dtype: DType) -> f64 {
    1.5 * two_to(dtype.fraction_bits())
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// `(-1)^k`
fn alternating(k: i32) -> f64 {
    f64::from(1 - k % 2 * 2)
}
