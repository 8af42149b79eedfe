//! The arithmetic helpers of the specification. Integers are computed in `i128`, where nothing overflows.

use super::{Checked, require};
use crate::graph::NanMode;
use crate::{DType, Scalar};

pub fn integer(value: Scalar) -> i128 {
    if value.dtype == DType::U64 { value.bits.into() } else { value.to_i64().into() }
}

/// The value of an integer's bits, read without a sign.
pub fn zero_extend(value: Scalar) -> i128 {
    integer(value) & ((1 << value.dtype.bits()) - 1)
}

pub fn truncate(value: i128, dtype: DType) -> Scalar {
    Scalar::int(dtype, value as i64)
}

pub fn saturate(value: i128, dtype: DType) -> Scalar {
    let (least, greatest) = dtype.integer_range();
    truncate(value.clamp(least, greatest), dtype)
}

/// `value`, which must not overflow `dtype`.
pub fn fit(value: i128, dtype: DType) -> Checked<i128> {
    let (least, greatest) = dtype.integer_range();
    require((least..=greatest).contains(&value), "an integer overflows")?;
    Ok(value)
}

pub fn exactly(value: i128, dtype: DType) -> Checked<Scalar> {
    Ok(truncate(fit(value, dtype)?, dtype))
}

pub fn is_nan(value: Scalar) -> bool {
    value.to_f64().is_nan()
}

pub fn compare(a: Scalar, b: Scalar) -> Option<std::cmp::Ordering> {
    if a.dtype.is_float() { a.to_f64().partial_cmp(&b.to_f64()) } else { integer(a).partial_cmp(&integer(b)) }
}

/// With -0 below 0, as StableHLO requires and TOSA allows.
fn rank(a: Scalar, b: Scalar) -> Option<std::cmp::Ordering> {
    compare(a, b).map(|order| order.then(a.to_f64().total_cmp(&b.to_f64())))
}

pub fn maximum(a: Scalar, b: Scalar, nan_mode: NanMode) -> Scalar {
    rank(a, b).map_or_else(|| compare_nan(a, b, nan_mode), |order| if order.is_ge() { a } else { b })
}

pub fn minimum(a: Scalar, b: Scalar, nan_mode: NanMode) -> Scalar {
    rank(a, b).map_or_else(|| compare_nan(a, b, nan_mode), |order| if order.is_lt() { a } else { b })
}

fn compare_nan(a: Scalar, b: Scalar, nan_mode: NanMode) -> Scalar {
    if is_nan(a) == (nan_mode == NanMode::Propagate) { a } else { b }
}

/// The greatest of some values, or what the specification starts from if there are none.
pub fn greatest(values: impl Iterator<Item = Scalar>, dtype: DType, nan_mode: NanMode) -> Scalar {
    let start = || extreme(dtype, nan_mode, f64::NEG_INFINITY);
    values.reduce(|a, b| maximum(a, b, nan_mode)).unwrap_or_else(start)
}

pub fn least(values: impl Iterator<Item = Scalar>, dtype: DType, nan_mode: NanMode) -> Scalar {
    values.reduce(|a, b| minimum(a, b, nan_mode)).unwrap_or_else(|| extreme(dtype, nan_mode, f64::INFINITY))
}

fn extreme(dtype: DType, nan_mode: NanMode, infinity: f64) -> Scalar {
    match nan_mode {
        _ if !dtype.is_float() => saturate(infinity as i128, dtype),
        NanMode::Ignore => Scalar::float(dtype, f64::NAN),
        NanMode::Propagate => Scalar::float(dtype, infinity),
    }
}

/// A running sum. An integer one must stay within its accumulator's type.
#[derive(Clone, Copy)]
pub enum Sum {
    Integer(i128, DType),
    Float(f64),
}

impl Sum {
    pub fn new(accumulator: DType) -> Self {
        if accumulator.is_float() { Sum::Float(0.0) } else { Sum::Integer(0, accumulator) }
    }

    pub fn add(&mut self, value: Scalar) -> Checked<()> {
        match self {
            Sum::Integer(sum, dtype) => *sum = fit(*sum + integer(value), *dtype)?,
            Sum::Float(sum) => *sum += value.to_f64(),
        }
        Ok(())
    }

    /// Adds the product of two values, each less its zero point.
    pub fn add_product(&mut self, [a, a_zero]: [Scalar; 2], [b, b_zero]: [Scalar; 2]) -> Checked<()> {
        match self {
            Sum::Integer(_, dtype) => {
                let product = (integer(a) - integer(a_zero)).wrapping_mul(integer(b) - integer(b_zero));
                let product = truncate(product, *dtype);
                return self.add(product);
            }
            Sum::Float(sum) => *sum += a.to_f64() * b.to_f64(),
        }
        Ok(())
    }

    pub fn finish(self, dtype: DType) -> Scalar {
        match self {
            Sum::Integer(sum, _) => truncate(sum, dtype),
            Sum::Float(sum) => Scalar::float(dtype, sum),
        }
    }
}

pub fn apply_scale_32(value: i128, multiplier: i128, shift: i128, double_round: bool) -> Checked<i128> {
    let mut round = scale_rounding(multiplier, shift)?;
    require((-round..round).contains(&value), "a value is too large for its shift")?;
    if double_round && shift > 31 {
        round += if value >= 0 { 1 << 30 } else { -(1 << 30) };
    }
    Ok((value * multiplier + round) >> shift)
}

pub fn apply_scale_16(value: i128, multiplier: i128, shift: i128) -> Checked<i128> {
    fit((value * multiplier + scale_rounding(multiplier, shift)?) >> shift, DType::I32)
}

fn scale_rounding(multiplier: i128, shift: i128) -> Checked<i128> {
    require(multiplier >= 0, "a multiplier is negative")?;
    require((2..=62).contains(&shift), "a shift is not from 2 to 62")?;
    Ok(1 << (shift - 1))
}

/// The multiplier and the shift that divide by `value`.
pub fn reciprocal_scale(value: u32) -> Checked<(i128, i128)> {
    require(value > 0, "a window is empty")?;
    let k = i128::from(32 - (value - 1).leading_zeros());
    Ok(((((1 << 30) + 1) << k) / i128::from(value), 30 + k))
}
