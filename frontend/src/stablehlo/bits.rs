//! Operations on the bits of numbers.

use tosa_aot_ir::graph::{Formula, ValueId};
use tosa_aot_ir::{DType, Scalar, Size, Tensor, TensorType, ensure};

use super::elementwise;
use crate::build::Domain;
use crate::build::Expr;
use crate::build::math::{integer_like, last_bit, signed, unsigned, widen};
use crate::convert::OpContext;
use crate::error::Result;

pub fn shift_left<'a>(x: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
    unsigned(count).gt(last_bit(x)).select(x.lift(0), x << count)
}

pub fn shift_right_logical<'a>(x: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
    unsigned(count).gt(last_bit(x)).select(x.lift(0), (unsigned(x) >> unsigned(count)).convert(x.dtype()))
}

pub fn shift_right_arithmetic<'a>(x: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
    (signed(x) >> signed(unsigned(count).min(last_bit(x)))).convert(x.dtype())
}

pub fn next_after<'a>(x: Expr<'a>, target: Expr<'a>) -> Expr<'a> {
    let bits = signed(x);
    let neighbor = (x.lt(target) ^ x.lt(0)).select(bits + 1, bits - 1);
    let least = (signed(target) & (1i64 << last_bit(x))) | 1;
    let next = x.eq(0).select(least, neighbor).bitcast(x.dtype());
    (x.lt(target) | x.gt(target)).select(next, x.eq(target).select(target, f64::NAN))
}

pub fn reduce_precision(cx: &mut OpContext) -> Result<ValueId> {
    let exponent_bits: i64 = cx.get("exponent_bits")?;
    let mantissa_bits: i64 = cx.get("mantissa_bits")?;
    ensure!(exponent_bits >= 1 && mantissa_bits >= 0, "e{exponent_bits}m{mantissa_bits} is not a format");
    elementwise::apply(cx, Domain::Float, |[x]| round_to_format(x, exponent_bits, mantissa_bits))
}

/// The nearest number of a float format, in the type of `x`. A format without a mantissa has infinity for NaN.
pub fn round_to_format(x: Expr, exponent_bits: i64, mantissa_bits: i64) -> Expr {
    let wide = widen(x);
    let (own_exponent, own_mantissa) = if wide.dtype() == DType::F64 { (11, 52) } else { (8, 23) };
    let mut y = wide;
    if mantissa_bits < own_mantissa {
        let (bits, dropped) = (unsigned(wide), own_mantissa - mantissa_bits);
        let to_even = ((bits >> dropped) & 1) + ((1i64 << (dropped - 1)) - 1);
        y = ((bits + to_even) & (-1i64 << dropped)).bitcast(wide.dtype());
    }
    let own_exponent = if x.dtype() == DType::F16 { 5 } else { own_exponent };
    if exponent_bits < own_exponent {
        // What would be subnormal in the format is flushed.
        let bias = (1 << (exponent_bits - 1)) - 1;
        let in_range = y.abs().lt(2f64.powi(1 - bias)).select(y * 0.0, y);
        y = y.abs().lt(2f64.powi(bias + 1)).select(in_range, y * f64::INFINITY);
    }
    x.eq(x).select(y.convert(x.dtype()), if mantissa_bits == 0 { x.lift(f64::INFINITY) } else { x })
}

/// The bits of `x`, as the low ones of an unsigned `word`.
fn to_bits(x: Expr, word: DType) -> Expr {
    let width = x.dtype().bits();
    if width < 8 { x.convert(word) & ((1 << width) - 1) } else { unsigned(x).convert(word) }
}

/// The value whose bits are the low ones of `word`.
pub fn from_bits(word: Expr, to: DType) -> Expr {
    match to {
        DType::Bool => (word & 1).ne(0),
        _ if to.is_float() => word.convert(integer_like(to, false)).bitcast(to),
        _ => word.convert(to),
    }
}

/// A wider type splits into narrower ones along a new last dimension, least significant first.
pub fn bitcast_convert(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand], to) = (cx.operands()?, cx.result_dtype()?);
    let (from, mut shape) = (cx.dtype(operand), cx.shape(operand));
    if from == to {
        return Ok(operand);
    }
    ensure!(from.bits().is_power_of_two() && to.bits().is_power_of_two(), "cannot read {from} as {to}");
    let word = integer_like(if from.bits() > to.bits() { from } else { to }, false);
    let width = i64::from(from.bits().min(to.bits()));
    let parts = i64::from(from.bits().max(to.bits())) / width;
    if parts == 1 {
        return cx.elementwise([operand], |[x]| if width < 8 { x.convert(to) } else { x.bitcast(to) });
    }
    if from.bits() > to.bits() {
        let ty = TensorType::new(word, [vec![1; shape.len()], vec![parts]].concat());
        let shifts = cx.constant(Tensor::from_scalars(ty, (0..parts).map(|part| Scalar::int(word, part * width))))?;
        shape.push(Size::ONE);
        let operand = cx.reshape(operand, shape)?;
        return cx.elementwise([operand, shifts], |[x, shift]| from_bits(to_bits(x, word) >> shift, to));
    }
    ensure!(shape.pop() == Some(parts.into()), "expected a last dimension of {parts}, found a {}", cx.ty(operand));
    let pieces = (0..parts).map(|part| cx.slice_axis(operand, shape.len(), part, 1)).collect::<Result<Vec<_>>>()?;
    let join = Formula::new(&cx.dtypes(&pieces), |pieces| {
        let words = pieces.iter().rev().map(|&piece| to_bits(piece, word));
        from_bits(words.reduce(|high, low| high << width | low).expect("there are several parts"), to)
    });
    let joined = cx.map(&join, &pieces)?[0];
    cx.reshape(joined, shape)
}
