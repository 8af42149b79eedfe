//! One element of any type.

use crate::DType;

/// An element, as the bytes that memory holds, with zeros above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub dtype: DType,
    pub bits: u64,
}

impl Scalar {
    pub fn zero(dtype: DType) -> Self {
        Self { dtype, bits: 0 }
    }

    pub fn bool(value: bool) -> Self {
        Self { dtype: DType::Bool, bits: value.into() }
    }

    /// `value`, wrapped into an integer type.
    #[inline]
    pub fn int(dtype: DType, value: i64) -> Self {
        let unused = 64 - dtype.bits();
        let wrapped =
            if dtype.is_signed() { (value << unused >> unused) as u64 } else { (value as u64) << unused >> unused };
        Self { dtype, bits: wrapped & (u64::MAX >> (64 - 8 * dtype.bytes())) }
    }

    /// `value`, rounded to the nearest of a float type, ties to even. Overflow gives infinity, or NaN in `F8E4M3`.
    #[inline]
    pub fn float(dtype: DType, value: f64) -> Self {
        let bits = match dtype {
            DType::F64 => value.to_bits(),
            DType::F32 => (value as f32).to_bits().into(),
            _ => SmallFloat::of(dtype).encode(value),
        };
        Self { dtype, bits }
    }

    /// An integer's value, extended by its signedness.
    #[inline]
    pub fn to_i64(self) -> i64 {
        let unused = if self.dtype.is_signed() { 64 - self.dtype.bits() } else { 0 };
        (self.bits as i64) << unused >> unused
    }

    pub fn is_negative_zero(self) -> bool {
        self.to_f64().to_bits() == (-0.0f64).to_bits()
    }

    /// The value of any type, rounded only for integers past 2^53.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.dtype {
            DType::F64 => f64::from_bits(self.bits),
            DType::F32 => f32::from_bits(self.bits as u32).into(),
            DType::U64 => self.bits as f64,
            dtype if dtype.is_float() => SmallFloat::of(dtype).decode(self.bits),
            _ => self.to_i64() as f64,
        }
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.dtype {
            DType::F64 => write!(f, "{:?}", self.to_f64()),
            dtype if dtype.is_float() => write!(f, "{:?}", self.to_f64() as f32),
            DType::U64 => write!(f, "{}", self.bits),
            _ => write!(f, "{}", self.to_i64()),
        }
    }
}

/// `2^exponent`, for the exponent of a normal `f64`.
pub fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The format of a float narrower than `f32`.
struct SmallFloat {
    sign: u64,
    fraction_bits: i32,
    bias: i32,
    /// The encoding just above the largest finite one.
    overflow: u64,
}

impl SmallFloat {
    fn of(dtype: DType) -> Self {
        let overflow = match dtype {
            DType::F8E4M3 => 0x7f,
            DType::F8E5M2 => 0x7c,
            DType::F16 => 0x7c00,
            DType::BF16 => 0x7f80,
            _ => panic!("{dtype} is not a small float"),
        };
        let (fraction_bits, bias) = (dtype.fraction_bits() as i32, dtype.exponent_bias() as i32);
        Self { sign: 1 << (dtype.bits() - 1), fraction_bits, bias, overflow }
    }

    fn encode(&self, value: f64) -> u64 {
        let sign = if value.is_sign_negative() { self.sign } else { 0 };
        if value.is_nan() {
            return sign | self.overflow | 1 << (self.fraction_bits - 1);
        }
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - self.bias);
        if exponent > self.bias + 1 {
            return sign | self.overflow;
        }
        // The significand's leading bit carries into the exponent field.
        let significand = (value.abs() * 2f64.powi(self.fraction_bits - exponent)).round_ties_even() as u64;
        sign | ((((exponent + self.bias - 1) as u64) << self.fraction_bits) + significand).min(self.overflow)
    }

    fn decode(&self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign - 1);
        let value = if magnitude < self.overflow {
            let field = (magnitude >> self.fraction_bits).max(1);
            let significand = magnitude - ((field - 1) << self.fraction_bits);
            significand as f64 * 2f64.powi(field as i32 - self.bias - self.fraction_bits)
        } else if magnitude & ((1 << self.fraction_bits) - 1) == 0 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & self.sign == 0 { value } else { -value }
    }
}
