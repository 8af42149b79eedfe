//! Operations on the bits of numbers.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType, ensure};

use super::elementwise::{self, Domain};
use super::site::Site;
use super::term::{Term, formula};
use crate::error::Result;

/// The integer type that is as large as `dtype` in memory.
fn integer_like(dtype: DType, signed: bool) -> DType {
    let suits =
        |other: &DType| other.is_integer() && other.is_signed() == signed && other.bits() == 8 * dtype.bytes() as u32;
    DType::ALL.into_iter().find(suits).expect("every size has both kinds of integer")
}

fn signed(x: Term) -> Term {
    let dtype = integer_like(x.dtype(), true);
    if x.dtype().is_float() { x.bitcast(dtype) } else { x.convert(dtype) }
}

fn unsigned(x: Term) -> Term {
    let dtype = integer_like(x.dtype(), false);
    if x.dtype() == DType::I4 { x.convert(dtype) & 0xf } else { x.bitcast(dtype) }
}

/// The largest count that a shift of `x` keeps a bit for.
fn last_bit(x: Term) -> i64 {
    i64::from(x.dtype().bits()) - 1
}

pub fn shift_left<'a>(x: Term<'a>, count: Term<'a>) -> Term<'a> {
    unsigned(count).greater(last_bit(x)).select(x.like(0), x << count)
}

pub fn shift_right_logical<'a>(x: Term<'a>, count: Term<'a>) -> Term<'a> {
    unsigned(count).greater(last_bit(x)).select(x.like(0), (unsigned(x) >> unsigned(count)).convert(x.dtype()))
}

pub fn shift_right_arithmetic<'a>(x: Term<'a>, count: Term<'a>) -> Term<'a> {
    (signed(x) >> signed(unsigned(count).min(last_bit(x)))).convert(x.dtype())
}

/// An integer that sorts as `x` does, where -NaN is first, -0 comes before 0, and NaN is last.
pub fn total_order(x: Term) -> Term {
    match x.dtype() {
        DType::Bool => x.convert(DType::I32),
        dtype if dtype.is_float() => signed(x).less(0).select(signed(x) ^ (i64::MAX >> (63 - last_bit(x))), signed(x)),
        _ => x,
    }
}

pub fn next_after<'a>(x: Term<'a>, target: Term<'a>) -> Term<'a> {
    let bits = signed(x);
    let neighbour = (x.less(target) ^ x.less(0)).select(bits + 1, bits - 1);
    let least = (signed(target) & (1i64 << last_bit(x))) | 1;
    let next = x.equals(0).select(least, neighbour).bitcast(x.dtype());
    (x.less(target) | x.greater(target)).select(next, x.equals(target).select(target, f64::NAN))
}

pub fn reduce_precision(site: &mut Site) -> Result<ValueId> {
    let exponent_bits: i64 = site.attributes().get("exponent_bits")?;
    let mantissa_bits: i64 = site.attributes().get("mantissa_bits")?;
    ensure!(exponent_bits >= 1 && mantissa_bits >= 0, "e{exponent_bits}m{mantissa_bits} is not a format");
    elementwise::apply(site, Domain::Float, |[x]| {
        let wide = x.wide();
        let (own_exponent, own_mantissa) = if wide.dtype() == DType::F64 { (11, 52) } else { (8, 23) };
        let mut y = wide;
        if mantissa_bits < own_mantissa {
            let (bits, dropped) = (unsigned(wide), own_mantissa - mantissa_bits);
            let to_even = ((bits >> dropped) & 1) + ((1i64 << (dropped - 1)) - 1);
            y = ((bits + to_even) & (-1i64 << dropped)).bitcast(wide.dtype());
        }
        if exponent_bits < if x.dtype() == DType::F16 { 5 } else { own_exponent } {
            // What would be subnormal in the format is flushed.
            let bias = (1 << (exponent_bits - 1)) - 1;
            let in_range = y.abs().less(2f64.powi(1 - bias)).select(y * 0.0, y);
            y = y.abs().less(2f64.powi(bias + 1)).select(in_range, y * f64::INFINITY);
        }
        x.equals(x).select(y.convert(x.dtype()), x)
    })
}

/// A wider type splits into narrower ones along a new last dimension, least significant first.
pub fn bitcast_convert(site: &mut Site) -> Result<ValueId> {
    let ([operand], to) = (site.operands()?, site.declared_dtype()?);
    let (from, mut shape) = (site.dtype(operand), site.shape(operand));
    if from == to {
        return Ok(operand);
    }
    ensure!([from, to].iter().all(|dtype| dtype.bits() as usize == 8 * dtype.bytes()), "cannot read {from} as {to}");
    let (word, width) = (integer_like(to, false), i64::from(from.bits().min(to.bits())));
    let parts = i64::from(from.bits().max(to.bits())) / width;
    if parts == 1 {
        return site.compute([operand], |[x]| x.bitcast(to));
    }
    if from.bits() > to.bits() {
        let ty = TensorType::new(integer_like(from, false), [vec![1; shape.len()], vec![parts]].concat());
        let shifts = (0..parts).map(|part| Scalar::int(ty.dtype, part * width));
        let shifts = site.constant(Tensor::from_scalars(ty.clone(), shifts))?;
        shape.push(1);
        let operand = site.reshape(operand, shape)?;
        return site.compute([operand, shifts], |[x, shift]| (unsigned(x) >> shift).convert(word).bitcast(to));
    }
    ensure!(shape.pop() == Some(parts), "expected a last dimension of {parts}, found a {}", site.ty(operand));
    let pieces = (0..parts).map(|part| site.narrow(operand, shape.len(), part, 1)).collect::<Result<Vec<_>>>()?;
    let join = formula(&site.dtypes(&pieces), |pieces| {
        let words = pieces.iter().rev().map(|&piece| unsigned(piece).convert(word));
        words.reduce(|high, low| high << width | low).expect("there are several parts").bitcast(to)
    });
    let joined = site.map(&join, &pieces)?[0];
    site.reshape(joined, shape)
}
