//! Operators that compute each element from the elements at the same index.

use std::cmp::Ordering;

use super::array::{generate, read_broadcast};
use super::number::{compare, exactly, fit, integer, maximum, minimum, saturate, truncate, zero_extend};
use super::{Checked, Violation, require};
use crate::graph::Op;
use crate::{DType, Scalar, Tensor, TensorType};

pub fn apply(op: &Op, inputs: &[Tensor], ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| {
        let x: Vec<_> = inputs.iter().map(|input| read_broadcast(input, index)).collect();
        Ok(match *op {
            Op::Select => x[if x[0].bits != 0 { 1 } else { 2 }],
            Op::Equal => Scalar::bool(compare(x[0], x[1]).is_some_and(Ordering::is_eq)),
            Op::Greater => Scalar::bool(compare(x[0], x[1]).is_some_and(Ordering::is_gt)),
            Op::GreaterEqual => Scalar::bool(compare(x[0], x[1]).is_some_and(Ordering::is_ge)),
            Op::Maximum(nan_mode) => maximum(x[0], x[1], nan_mode),
            Op::Minimum(nan_mode) => minimum(x[0], x[1], nan_mode),
            Op::Clamp { min, max, nan_mode } => minimum(maximum(x[0], min, nan_mode), max, nan_mode),
            _ if ty.dtype.is_float() => {
                Scalar::float(ty.dtype, on_floats(op, &x.iter().map(|value| value.to_f64()).collect::<Vec<_>>())?)
            }
            _ => on_integers(op, &x, ty.dtype)?,
        })
    })
}

fn on_floats(op: &Op, x: &[f64]) -> Checked<f64> {
    Ok(match op {
        Op::Add => x[0] + x[1],
        Op::Sub => x[0] - x[1],
        Op::Mul => x[0] * x[1],
        Op::Pow => {
            // Beyond the specification, a whole exponent may have any base: exporters square and cube that way.
            let in_domain = x[0] > 0.0 || (x[0] == 0.0 && x[1] > 0.0) || x[1].fract() == 0.0;
            require(in_domain && x[0].is_finite() && x[1].is_finite(), "a power is outside its domain")?;
            libm::pow(x[0], x[1])
        }
        Op::Abs => x[0].abs(),
        Op::Negate => -x[0],
        Op::Ceil => x[0].ceil(),
        Op::Floor => x[0].floor(),
        Op::Cos => libm::cos(x[0]),
        Op::Sin => libm::sin(x[0]),
        Op::Exp => libm::exp(x[0]),
        Op::Log => libm::log(x[0]),
        Op::Erf => libm::erf(x[0]),
        Op::Tanh => libm::tanh(x[0]),
        Op::Sigmoid => 1.0 / (1.0 + libm::exp(-x[0])),
        Op::Reciprocal => 1.0 / x[0],
        Op::Rsqrt => 1.0 / x[0].sqrt(),
        _ => panic!("{} is not an elementwise operator on floats", op.name()),
    })
}

fn on_integers(op: &Op, operands: &[Scalar], dtype: DType) -> Checked<Scalar> {
    let x: Vec<_> = operands.iter().copied().map(integer).collect();
    let count = || require((0..dtype.bits().into()).contains(&x[1]), "a shift passes the width").map(|()| x[1]);
    Ok(match *op {
        Op::Add => exactly(x[0] + x[1], dtype)?,
        Op::Sub => exactly(x[0] - x[1], dtype)?,
        Op::Mul if x[2] == 0 => truncate(x[0].wrapping_mul(x[1]), dtype),
        Op::Mul => {
            require(operands[0].dtype == DType::I32 && (1..=63).contains(&x[2]), "a product's shift is invalid")?;
            exactly((x[0] * x[1] + (1 << (x[2] - 1))) >> x[2], dtype)?
        }
        Op::IntDiv => {
            let quotient = x[0].checked_div(x[1]).ok_or(Violation::BadData("division by zero"))?;
            exactly(quotient, dtype).or(Err(Violation::BadData("a quotient overflows")))?
        }
        Op::Abs => exactly(x[0].abs(), dtype)?,
        Op::Negate => {
            let accumulator = if dtype.bits() < 32 { DType::I32 } else { dtype };
            saturate(fit(x[1] - x[0] + x[2], accumulator)?, dtype)
        }
        Op::BitwiseAnd | Op::LogicalAnd => truncate(x[0] & x[1], dtype),
        Op::BitwiseOr | Op::LogicalOr => truncate(x[0] | x[1], dtype),
        Op::BitwiseXor | Op::LogicalXor => truncate(x[0] ^ x[1], dtype),
        Op::BitwiseNot | Op::LogicalNot => truncate(!x[0], dtype),
        Op::Clz => truncate((zero_extend(operands[0]).leading_zeros() - (128 - dtype.bits())).into(), dtype),
        Op::LogicalLeftShift => truncate(x[0] << count()?, dtype),
        Op::LogicalRightShift => truncate(zero_extend(operands[0]) >> count()?, dtype),
        Op::ArithmeticRightShift { round } => {
            let count = count()?;
            let carry = if round && count > 0 { x[0] >> (count - 1) & 1 } else { 0 };
            truncate((x[0] >> count) + carry, dtype)
        }
        _ => panic!("{} is not an elementwise operator on integers", op.name()),
    })
}
