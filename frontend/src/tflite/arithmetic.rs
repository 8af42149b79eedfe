//! Elementwise operators of several operands, casts, and the parts of complex numbers.

use tosa_aot_ir::graph::{Rounding, ValueId};
use tosa_aot_ir::scalar::{Comparison, UnaryOp, two_to};
use tosa_aot_ir::{DType, Size, ensure};

use super::fixed::{self, multiplier, times};
use super::operands::{Fused, activate, is_quantized, plain};
use super::quantization::{Affine, clamp, finish};
use crate::build::{Combine, Domain, Expr, GraphBuilder, Multiplier, math};
use crate::convert::{Binding, FunctionContext, Node};
use crate::error::{Result, refuse};

fn unquantized(b: &mut GraphBuilder, node: &Node, combine: Combine) -> Result<ValueId> {
    let value = b.apply(plain(b, node, Domain::Number)?, |[a, b]| combine(a, b))?;
    activate(b, node, value)
}

/// Those of both operands and of the result.
fn quantizations(b: &GraphBuilder, node: &Node) -> Result<[Affine; 3]> {
    Domain::Integer.check(b, &node.inputs::<2>()?)?;
    Ok([Affine::operand(node, 0)?, Affine::operand(node, 1)?, Affine::result(node)?])
}

/// Both operands as `i32` on one scale, with some places after the point, and that scale without them.
fn on_common_scale(b: &mut GraphBuilder, node: &Node, places: i32) -> Result<([ValueId; 2], f64)> {
    let own = quantizations(b, node)?;
    let common = f64::from(2.0 * own[0].scale.max(own[1].scale));
    let mut convert = |side: usize| {
        let ratio = f64::from(own[side].scale) / common;
        // Halving is exact, so the greater scale needs only one step.
        let first = Multiplier { significand: 1 << 30, shift: 30 - places + i32::from(ratio == 0.5) };
        let shifted =
            b.rescale(node.input(side)?, &[first], Rounding::Single, [own[side].zero_point, 0], DType::I32)?;
        if ratio == 0.5 {
            Ok(shifted)
        } else {
            b.rescale(shifted, &[multiplier(ratio)], Rounding::Double, [0; 2], DType::I32)
        }
    };
    Ok(([convert(0)?, convert(1)?], common))
}

/// `ADD` or `SUB`.
pub fn sum(b: &mut GraphBuilder, node: &Node, combine: Combine) -> Result<ValueId> {
    let may_shift = node.get_or("power_of_two_scales", true)?;
    if !is_quantized(node, 0) {
        return unquantized(b, node, combine);
    }
    let all @ [.., to] = quantizations(b, node)?;
    let powers = all.map(|own| own.scale.log2());
    if to.dtype == DType::I16 && may_shift && powers.iter().all(|power| (power - power.round()).abs() < 1e-3) {
        let places = [0, 1].map(|side| (powers[2].round() - powers[side].round()) as i64);
        ensure!(
            places.iter().all(|places| (0..32).contains(places)),
            "the scale of the result is less than that of an operand"
        );
        let stored = b.apply(node.inputs::<2>()?, |pair| {
            let [a, b] = pair.map(|x| x.convert(DType::I32));
            to.store(combine(fixed::shift_down(a, a.lift(places[0])), fixed::shift_down(b, b.lift(places[1]))))
        })?;
        return clamp(b, stored, to, Fused::bounds(node)?);
    }
    let places = if to.dtype == DType::I16 { 15 } else { 20 };
    let (operands, common) = on_common_scale(b, node, places)?;
    let sum = b.apply(operands, |[a, b]| combine(a, b))?;
    finish(b, node, sum, 0, &[multiplier(common / (two_to(places.into()) * f64::from(to.scale)))])
}

pub fn squared_difference(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let square: Combine = |a, b| (a - b) * (a - b);
    if !is_quantized(node, 0) {
        return unquantized(b, node, square);
    }
    let to = Affine::result(node)?;
    let places = if to.dtype == DType::I16 { 0 } else { 7 };
    let (operands, common) = on_common_scale(b, node, places)?;
    let squares = b.apply(operands, |[a, b]| square(a, b))?;
    finish(b, node, squares, 0, &[multiplier(common * common / (two_to((2 * places).into()) * f64::from(to.scale)))])
}

pub fn multiply(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    if !is_quantized(node, 0) {
        return unquantized(b, node, math::multiply);
    }
    let [left, right, to] = quantizations(b, node)?;
    let products = b.apply(node.inputs()?, |[a, b]| left.centered(a) * right.centered(b))?;
    finish(b, node, products, 0, &[multiplier(left.product_ratio(right.scale, to))])
}

/// A division, or a remainder, that ends the call if an integer divisor is 0.
pub fn dividing(b: &mut GraphBuilder, node: &Node, combine: Combine) -> Result<ValueId> {
    let [dividend, divisor] = plain(b, node, Domain::Number)?;
    let divisor = b.checked_divisor(divisor)?;
    let value = b.apply([dividend, divisor], |[a, b]| combine(a, b))?;
    activate(b, node, value)
}

pub fn divide(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    if !is_quantized(node, 0) {
        return dividing(b, node, |a, b| a / b);
    }
    let [left, right, to] = quantizations(b, node)?;
    let Multiplier { significand, shift } =
        multiplier(f64::from(left.scale) / (f64::from(right.scale) * f64::from(to.scale)));
    let divisor = b.apply([node.input(1)?], |[x]| right.centered(x))?;
    let inputs = [node.input(0)?, b.checked_divisor(divisor)?];
    let stored = b.apply(inputs, |[dividend, divisor]| {
        let dividend = divisor.lt(0).select(divisor.lift(0) - left.centered(dividend), left.centered(dividend));
        let [zeros, share] = fixed::reciprocal(divisor.abs());
        let headroom = dividend.lt(0).select(!dividend, dividend).unary(UnaryOp::CountLeadingZeros) - 1;
        let places = headroom - zeros + i64::from(shift + 31);
        let steps = fixed::scale(
            fixed::product(dividend << headroom, share),
            share.lift(i64::from(significand)),
            places.clamp(1, 62),
        );
        to.store(places.gt(62).select(0, steps))
    })?;
    clamp(b, stored, to, Fused::bounds(node)?)
}

/// `MAXIMUM` or `MINIMUM`, which take stored integers as they are.
pub fn extreme(b: &mut GraphBuilder, node: &Node, combine: Combine) -> Result<ValueId> {
    let inputs = node.inputs()?;
    Domain::Any.check(b, &inputs)?;
    b.apply(inputs, |[a, b]| combine(a, b))
}

pub fn power(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [base, exponent] = plain(b, node, Domain::Number)?;
    b.power(base, exponent)
}

pub fn add_all(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    plain::<1>(b, node, Domain::Number)?;
    let inputs = node.all_inputs()?;
    Domain::Number.check(b, &inputs)?;
    b.sum_of(&inputs)
}

/// Quantized operands are compared as real numbers with 8 places, but those of 16 bits are ordered as they are stored.
pub fn compare(b: &mut GraphBuilder, node: &Node, comparison: Comparison) -> Result<ValueId> {
    let inputs: [_; 2] = node.inputs()?;
    Domain::Any.check(b, &inputs)?;
    let is_scaled = is_quantized(node, 0)
        && (b.dtype(inputs[0]) != DType::I16 || matches!(comparison, Comparison::Equal | Comparison::NotEqual));
    let own = if is_scaled { Some([Affine::operand(node, 0)?, Affine::operand(node, 1)?]) } else { None };
    b.apply(inputs, |pair| {
        let [a, b] = [0, 1].map(|side| match own {
            Some(own) => times(own[side].centered(pair[side]) * 256, multiplier(own[side].scale.into())),
            None if pair[side].dtype() == DType::Bool => pair[side].convert(DType::I32),
            None => pair[side],
        });
        a.compare(comparison, b)
    })
}

/// In `SELECT`, a condition that is a vector chooses along the first axis.
pub fn select(b: &mut GraphBuilder, node: &Node, chooses_rows: bool) -> Result<ValueId> {
    let [mut condition, first, second] = node.inputs()?;
    Domain::Boolean.check(b, &[condition])?;
    Domain::Any.check(b, &[first, second])?;
    if chooses_rows && b.rank(condition) == 1 && b.rank(first) > 1 {
        condition = b.along(condition, 0, b.rank(first))?;
    }
    b.apply([condition, first, second], |[condition, a, b]| condition.select(a, b))
}

pub fn shift_right<'a>(x: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
    x >> count.clamp(0, math::last_bit(x))
}

/// It takes the stored numbers, whatever their scale. A complex number gives its real part.
pub fn cast(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let (operand, ty) = (node.operand(0)?, node.declared(0).unranked());
    let dtype = ty.element()?.dtype;
    let real = if operand.ty.is_complex() { operand.parts[0] } else { operand.tensor()? };
    let mut parts = vec![cx.convert(real, dtype)?];
    if ty.is_complex() {
        let shape = cx.shape(real);
        parts.push(if operand.ty.is_complex() {
            cx.convert(operand.parts[1], dtype)?
        } else {
            cx.zeros(dtype, shape)?
        });
    }
    Ok(vec![Binding { ty, parts }])
}

/// Between types of different sizes, the narrow numbers lie along a last axis.
pub fn bit_cast(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let (x, ty) = (node.input(0)?, node.declared(0).unranked());
    let (from, to) = (cx.dtype(x), ty.dtype()?);
    ensure!(
        [from, to].iter().all(|dtype| dtype.bits() as usize == 8 * dtype.bytes()),
        "cannot take the bits of {from} as {to}"
    );
    let (wide, narrow) = if from.bits() > to.bits() { (from, to) } else { (to, from) };
    let (word, rank) = (wide.unsigned_storage(), cx.rank(x));
    let shifts =
        cx.integer_vector(word, &(0..i64::from(wide.bits())).step_by(narrow.bits() as usize).collect::<Vec<_>>())?;
    let mut bits = cx.apply([x], |[x]| math::unsigned(x))?;
    if from.bits() > to.bits() {
        let single = cx.insert_axis(bits, rank)?;
        bits = cx.apply([single, shifts], |[word, shift]| (word >> shift).convert(to.unsigned_storage()))?;
    } else if from.bits() < to.bits() {
        let fills = cx.shape(x).last().is_some_and(|&last| last == cx.ty(shifts).elements());
        ensure!(fills, "the last axis of a {} does not fill a {to}", cx.ty(x));
        let placed = cx.apply([bits, shifts], |[part, shift]| part.convert(word) << shift)?;
        bits = cx.reduce_axes(tosa_aot_ir::graph::ReduceOp::Sum, placed, &[rank - 1])?;
    }
    Ok(vec![Binding { ty, parts: vec![cx.apply([bits], |[bits]| bits.bitcast(to))?] }])
}

/// A real function of the two parts of a complex number.
pub fn of_complex(b: &mut GraphBuilder, node: &Node, function: Combine) -> Result<ValueId> {
    let operand = node.operand(0)?;
    let (true, &[real, imaginary]) = (operand.ty.is_complex(), &operand.parts[..]) else {
        refuse!("expected complex numbers")
    };
    b.apply([real, imaginary], |[real, imaginary]| function(real, imaginary))
}

/// In `f64`, no square of an `f32` overflows.
pub fn magnitude<'a>(real: Expr<'a>, imaginary: Expr<'a>) -> Expr<'a> {
    let [a, b] = [real, imaginary].map(|part| part.convert(DType::F64));
    (a * a + b * b).sqrt().convert(real.dtype())
}

/// `RFFT2D`, of the last two axes once they are cut or padded to the lengths.
pub fn fourier(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let ([x], lengths) = (plain(cx, node, Domain::Float)?, super::operands::integers(cx, node, "the lengths", 1)?);
    crate::build::axes::check_numbers("the lengths", &lengths, 2, 1)?;
    let (shape, ty) = (cx.shape(x), node.declared(0).unranked());
    ensure!(
        shape.len() >= 2 && !shape.contains(&Size::ZERO) && ty.is_complex() && ty.element()?.dtype == cx.dtype(x),
        "expected matrices, and a complex result"
    );
    let dtype = cx.dtype(x);
    let (mut padded, zero) = (x, cx.zero(dtype)?);
    for (axis, length) in (shape.len() - 2..).zip(lengths) {
        padded = cx.pad_axis(padded, zero, axis, [Size::ZERO, -shape[axis] + length])?;
    }
    Ok(vec![Binding { ty, parts: cx.real_fft(padded, 2)?.into() }])
}
