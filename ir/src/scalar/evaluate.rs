//! What each node computes. This is the definition that folding, the interpreters and the tests share.

use std::cmp::Ordering;
use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::{BinaryOp, Body, Comparison, DotKind, Node, NodeId, UnaryOp};
use crate::{DType, Scalar};

impl<Leaf> Body<Leaf> {
    /// The value of every node, or the message of the first `Require` that fails.
    /// `leaf` gets a leaf, its type, and the displacement of a gather (0 for a plain leaf).
    pub fn evaluate(&self, mut leaf: impl FnMut(&Leaf, DType, i64) -> Scalar) -> Result<Vec<Scalar>, Arc<str>> {
        let mut values: Vec<Scalar> = Vec::with_capacity(self.len());
        for (id, node) in self.iter() {
            values.push(node.evaluate(self.dtype(id), |operand| values[operand.index()], &mut leaf)?);
        }
        Ok(values)
    }
}

impl<Leaf> Node<Leaf> {
    /// The value of this node, of type `dtype`, or the message of a `Require` that fails. A `Size` fails too.
    /// `leaf` is as in [`Body::evaluate`]. `MulAdd` rounds once.
    pub fn evaluate(
        &self,
        dtype: DType,
        operand: impl Fn(NodeId) -> Scalar,
        leaf: impl FnOnce(&Leaf, DType, i64) -> Scalar,
    ) -> Result<Scalar, Arc<str>> {
        Ok(match *self {
            Node::Leaf(ref source) => leaf(source, dtype, 0),
            Node::Gather(ref source, a) => leaf(source, dtype, operand(a).to_i64()),
            Node::Const(value) => value,
            Node::Size(size) => return Err(format!("{size} is not known before a call").into()),
            Node::Unary(op, a) => operand(a).unary(op),
            Node::Binary(op, a, b) => operand(a).binary(op, operand(b)),
            Node::Compare(comparison, a, b) => Scalar::bool(operand(a).compare(comparison, operand(b))),
            Node::Select(condition, a, b) => operand(if operand(condition).bits != 0 { a } else { b }),
            Node::MulAdd(a, b, c) => operand(a).mul_add(operand(b), operand(c)),
            Node::Convert(a) | Node::Truncate(a) => operand(a).convert(dtype),
            Node::Bitcast(a) => operand(a).bitcast(dtype),
            Node::Scale { value, multiplier, shift, double_round } => {
                let [value, multiplier, shift] = [value, multiplier, shift].map(|id| operand(id).to_i64() as i32);
                Scalar::int(dtype, apply_scale(value, multiplier, shift, double_round).into())
            }
            Node::Dot(kind, sum, a, b) => {
                let [sum, a, b] = [sum, a, b].map(|id| operand(id).bits as u32);
                Scalar::int(DType::I32, kind.add_product(sum, a, b).into()).bitcast(dtype)
            }
            Node::Require { condition, ref message, .. } if operand(condition).bits == 0 => return Err(message.clone()),
            Node::Require { value, .. } => operand(value),
        })
    }
}

/// TOSA's `apply_scale_32`. Where its REQUIREs fail, the result is merely some value.
#[inline]
pub fn apply_scale(value: i32, multiplier: i32, shift: i32, double_round: bool) -> i32 {
    let shift = shift & 63;
    let mut round = (1u64 << shift >> 1) as i64;
    if double_round && shift > 31 {
        round += if value >= 0 { 1 << 30 } else { -(1 << 30) };
    }
    ((i64::from(value) * i64::from(multiplier)).wrapping_add(round) >> shift) as i32
}

impl DotKind {
    /// Whether two neighboring signed bytes suit [`Self::U8I7`]: no unsigned bytes take their products past 16 bits.
    pub fn cannot_saturate([a, b]: [i64; 2]) -> bool {
        [a, b].iter().all(|&byte| i8::try_from(byte).is_ok()) && (a + b).abs() <= 128
    }

    /// `sum`, plus the dot product of the narrow numbers packed in `a` and `b`. All three are given by their bits.
    pub fn add_product(self, sum: u32, a: u32, b: u32) -> u32 {
        let (left, right) = match self {
            DotKind::U8I8 | DotKind::U8I7 => (DType::U8, DType::I8),
            DotKind::I8I8 => (DType::I8, DType::I8),
            DotKind::I16I16 => (DType::I16, DType::I16),
            DotKind::IntoHalves => {
                let half =
                    |shift: u32| DotKind::U8I8.add_product(sum >> shift, a >> shift & 0xffff, b >> shift) & 0xffff;
                return half(0) | half(16) << 16;
            }
            DotKind::Bf16 => {
                let half = |word: u32, shift: u32| f32::from_bits(word >> shift << 16);
                let add = |sum: f32, shift: u32| half(a, shift).mul_add(half(b, shift), sum);
                return add(add(f32::from_bits(sum), 16), 0).to_bits();
            }
        };
        let part = |dtype, word: u32, shift: u32| Scalar::int(dtype, (word >> shift).into()).to_i64();
        let products = (0..32).step_by(left.bits() as usize).map(|shift| part(left, a, shift) * part(right, b, shift));
        sum.wrapping_add(products.sum::<i64>() as u32)
    }
}

impl Scalar {
    /// Transcendental functions are computed in `f64` and rounded to the type.
    pub fn unary(self, op: UnaryOp) -> Scalar {
        if self.dtype.is_float() {
            return Scalar::float(self.dtype, float_unary(op, self.to_f64()));
        }
        let value = self.to_i64();
        let unused = 64 - self.dtype.bits();
        let result = match op {
            UnaryOp::Negate => value.wrapping_neg(),
            UnaryOp::Abs if self.dtype.is_signed() => value.wrapping_abs(),
            UnaryOp::Abs | UnaryOp::Rarely => value,
            UnaryOp::Not => !value,
            UnaryOp::CountLeadingZeros => (value << unused).leading_zeros().min(self.dtype.bits()).into(),
            UnaryOp::CountOnes => (value << unused).count_ones().into(),
            _ => panic!("{op:?} of {}", self.dtype),
        };
        Scalar::int(self.dtype, result)
    }

    pub fn binary(self, op: BinaryOp, other: Scalar) -> Scalar {
        if self.dtype.is_float() {
            return Scalar::float(self.dtype, float_binary(op, self.to_f64(), other.to_f64()));
        }
        let (a, b) = (self.to_i128(), other.to_i128());
        let count = b as u32 % (8 * self.dtype.bytes() as u32);
        let result = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::Div => a.checked_div(b).unwrap_or(-1),
            BinaryOp::Rem => a.checked_rem(b).unwrap_or(a),
            BinaryOp::Min | BinaryOp::MinLoose | BinaryOp::MinNumber => a.min(b),
            BinaryOp::Max | BinaryOp::MaxLoose | BinaryOp::MaxNumber => a.max(b),
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::ShiftLeft => a << count,
            BinaryOp::ShiftRight => a >> count,
            BinaryOp::Pow | BinaryOp::Atan2 => panic!("{op:?} of {}", self.dtype),
        };
        Scalar::int(self.dtype, result as i64)
    }

    pub fn compare(self, comparison: Comparison, other: Scalar) -> bool {
        let order = if self.dtype.is_float() {
            self.to_f64().partial_cmp(&other.to_f64())
        } else {
            Some(self.to_i128().cmp(&other.to_i128()))
        };
        match comparison {
            Comparison::Equal => order.is_some_and(Ordering::is_eq),
            Comparison::NotEqual => order.is_none_or(Ordering::is_ne),
            Comparison::Less => order.is_some_and(Ordering::is_lt),
            Comparison::LessEqual => order.is_some_and(Ordering::is_le),
            Comparison::Greater => order.is_some_and(Ordering::is_gt),
            Comparison::GreaterEqual => order.is_some_and(Ordering::is_ge),
        }
    }

    /// `self * factor + addend`, of floats, rounded once.
    pub fn mul_add(self, factor: Scalar, addend: Scalar) -> Scalar {
        let [a, b, c] = [self, factor, addend].map(Scalar::to_f64);
        let result = match self.dtype {
            DType::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => a.mul_add(b, c),
        };
        Scalar::float(self.dtype, result)
    }

    /// As [`Node::Convert`].
    pub fn convert(self, to: DType) -> Scalar {
        match (self.dtype.is_float(), to.is_float()) {
            _ if to == DType::Bool => Scalar::bool(self.to_f64() != 0.0),
            (true, true) => Scalar::float(to, self.to_f64()),
            (true, false) => {
                let (least, greatest) = to.integer_range();
                Scalar::int(to, (self.to_f64() as i128).clamp(least, greatest) as i64)
            }
            (false, true) if to == DType::F64 => Scalar::float(to, self.to_f64()),
            (false, true) => Scalar::float(to, rounded_to_odd(self.to_i128())),
            (false, false) => Scalar::int(to, self.to_i64()),
        }
    }

    /// The same bits, as a type of the same size.
    pub fn bitcast(self, to: DType) -> Scalar {
        if to.is_float() { Scalar { dtype: to, bits: self.bits } } else { Scalar::int(to, self.bits as i64) }
    }

    /// The value of an integer or a `Bool`.
    pub fn to_i128(self) -> i128 {
        if self.dtype.is_signed() { self.to_i64().into() } else { self.bits.into() }
    }
}

/// An `f64` that rounds to any narrower float as `value` itself does.
fn rounded_to_odd(value: i128) -> f64 {
    const LOW: i128 = 0x7ff;
    let exact = value.abs() < 1 << 53 || value & LOW == 0;
    (if exact { value } else { value & !LOW | (LOW + 1) }) as f64
}

fn float_unary(op: UnaryOp, x: f64) -> f64 {
    match op {
        UnaryOp::Negate => -x,
        UnaryOp::Abs => x.abs(),
        UnaryOp::Correction => -0.0,
        UnaryOp::Floor => x.floor(),
        UnaryOp::Ceil => x.ceil(),
        UnaryOp::RoundToZero => x.trunc(),
        UnaryOp::RoundToEven => x.round_ties_even(),
        UnaryOp::RoundAway => x.round(),
        UnaryOp::Sqrt => x.sqrt(),
        UnaryOp::Rsqrt => 1.0 / x.sqrt(),
        UnaryOp::Cbrt => libm::cbrt(x),
        UnaryOp::Exp => libm::exp(x),
        UnaryOp::Expm1 => libm::expm1(x),
        UnaryOp::Log => libm::log(x),
        UnaryOp::Log1p => libm::log1p(x),
        UnaryOp::Sin => libm::sin(x),
        UnaryOp::Cos => libm::cos(x),
        UnaryOp::Tan => libm::tan(x),
        UnaryOp::Tanh => libm::tanh(x),
        UnaryOp::Erf => libm::erf(x),
        UnaryOp::Erfc => libm::erfc(x),
        UnaryOp::Sigmoid => 1.0 / (1.0 + libm::exp(-x)),
        UnaryOp::Not | UnaryOp::Rarely | UnaryOp::CountLeadingZeros | UnaryOp::CountOnes => panic!("{op:?} of a float"),
    }
}

fn float_binary(op: BinaryOp, a: f64, b: f64) -> f64 {
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        BinaryOp::Rem => libm::fmod(a, b),
        BinaryOp::Min | BinaryOp::Max | BinaryOp::MinLoose | BinaryOp::MaxLoose if a.is_nan() || b.is_nan() => f64::NAN,
        BinaryOp::Min | BinaryOp::MinLoose | BinaryOp::MinNumber => libm::fminimum_num(a, b),
        BinaryOp::Max | BinaryOp::MaxLoose | BinaryOp::MaxNumber => libm::fmaximum_num(a, b),
        BinaryOp::Pow => libm::pow(a, b),
        BinaryOp::Atan2 => libm::atan2(a, b),
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
            panic!("{op:?} of floats")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_follow_their_type() {
        let int = Scalar::int;
        assert_eq!(int(DType::I8, -128).binary(BinaryOp::Div, int(DType::I8, -1)), int(DType::I8, -128));
        assert_eq!(int(DType::U8, 7).binary(BinaryOp::Div, int(DType::U8, 0)), int(DType::U8, 255));
        assert_eq!(int(DType::U64, -1).binary(BinaryOp::ShiftRight, int(DType::U64, 127)), int(DType::U64, 1));
        assert_eq!(int(DType::I48, 1).unary(UnaryOp::CountLeadingZeros), int(DType::I48, 47));
        assert_eq!(Scalar::bool(true).unary(UnaryOp::Not), Scalar::bool(false));
    }

    #[test]
    fn a_wide_integer_rounds_once() {
        let just_past_a_tie = Scalar::int(DType::I64, (1 << 60) + (1 << 36) + 1);
        assert_eq!(just_past_a_tie.convert(DType::F32).to_f64(), ((1i64 << 60) + (1 << 37)) as f64);
    }

    #[test]
    fn double_rounding_moves_away_from_zero() {
        assert_eq!([false, true].map(|double| apply_scale(3, 1 << 30, 33, double)), [0, 1]);
        assert_eq!([false, true].map(|double| apply_scale(-4, 1 << 30, 33, double)), [0, -1]);
    }
}
