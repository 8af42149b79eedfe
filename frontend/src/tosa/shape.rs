//! Arithmetic on shapes, which is done here and leaves only sizes.

use tosa_aot_ir::graph::{Extended, ValueId};
use tosa_aot_ir::size::Requirements;
use tosa_aot_ir::{DType, Size, ensure};

use crate::convert::OpContext;
use crate::error::{Result, refuse};

/// Each notes what it asks of its operands, and gives `None` if that is never so.
type Binary = fn(Size, Size, &mut Requirements) -> Option<Size>;
type Unary = fn(Size, &mut Requirements) -> Option<Size>;

/// Of the greatest power of two in an `i64`.
const LAST_EXPONENT: i64 = 62;

fn binary(mnemonic: &str) -> Option<Binary> {
    Some(match mnemonic {
        "add_shape" => |a, b, _| unsaturated(a + b),
        "sub_shape" => |a, b, _| unsaturated(a - b),
        "mul_shape" => |a, b, _| unsaturated(a * b),
        "div_floor_shape" => |a, b, needs| divides(a, b, needs).then(|| a / b),
        "div_ceil_shape" => |a, b, needs| divides(a, b, needs).then(|| (a - 1) / b + 1),
        "mod_shape" => |a, b, needs| divides(a, b, needs).then(|| a % b),
        "max_shape" => |a, b, _| Some(a.max(b)),
        "min_shape" => |a, b, _| Some(a.min(b)),
        _ => return None,
    })
}

/// A size has no powers or logarithms, so these are sums of steps, of which the bounds leave a few.
fn unary(mnemonic: &str) -> Option<Unary> {
    Some(match mnemonic {
        "exp2_shape" => |a, needs| {
            let steps = (0..LAST_EXPONENT).map(|exponent| exceeds(a, exponent) * (1i64 << exponent));
            (needs.at_most(0, a) && needs.at_most(a, LAST_EXPONENT)).then(|| steps.sum::<Size>() + 1)
        },
        "log2_floor_shape" => |a, needs| {
            needs.at_most(1, a).then(|| (1..=LAST_EXPONENT).map(|exponent| exceeds(a, (1 << exponent) - 1)).sum())
        },
        "log2_ceil_shape" => {
            |a, needs| needs.at_most(1, a).then(|| (0..=LAST_EXPONENT).map(|exponent| exceeds(a, 1 << exponent)).sum())
        }
        _ => return None,
    })
}

fn unsaturated(size: Size) -> Option<Size> {
    (i64::MIN < size.least() && size.most() < i64::MAX).then_some(size)
}

fn divides(dividend: Size, divisor: Size, needs: &mut Requirements) -> bool {
    needs.at_most(0, dividend) && needs.at_most(1, divisor)
}

/// 1 or 0.
fn exceeds(size: Size, limit: i64) -> Size {
    (size - limit).clamp(0, 1)
}

pub fn supports(mnemonic: &str) -> bool {
    let is_other = matches!(mnemonic, "dim" | "concat_shape" | "slice_shape" | "assert_equal_shape");
    is_other || binary(mnemonic).is_some() || unary(mnemonic).is_some()
}

pub fn convert(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let mnemonic = cx.operation.mnemonic();
    ensure!(!cx.is_strict(), "it is not an operator of TOSA 1.0, which --strict asks for");
    let mut needs = Requirements::default();
    let shape = if mnemonic == "dim" {
        let ([input], axis) = (cx.operands()?, cx.get::<usize>("axis")?);
        let Some(&extent) = cx.ty(input).shape.get(axis) else {
            refuse!("axis {axis} is out of range for {}", cx.ty(input))
        };
        Some(vec![extent])
    } else {
        let operands =
            cx.operands.iter().map(|&operand| cx.constant_sizes("a shape", operand)).collect::<Result<Vec<_>>>()?;
        if let ("assert_equal_shape", [a, b]) = (mnemonic, &operands[..]) {
            let pair = if cx.flag("allow_broadcast")? { Requirements::broadcast } else { Requirements::agree };
            let agree = a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| pair(&mut needs, a, b).is_some());
            ensure!(agree, "the shapes {a:?} and {b:?} differ");
            None
        } else {
            let shape = evaluate(mnemonic, &operands, &mut needs);
            ensure!(shape.is_some(), "it has no result for {operands:?}");
            shape
        }
    };
    for requirement in needs.0 {
        cx.emit_extended(Extended::Assume(requirement), &[])?;
    }
    shape.into_iter().map(|shape| cx.size_vector(DType::I64, shape)).collect()
}

fn evaluate(mnemonic: &str, operands: &[Vec<Size>], needs: &mut Requirements) -> Option<Vec<Size>> {
    match (mnemonic, operands) {
        ("concat_shape", _) => Some(operands.concat()),
        ("slice_shape", [shape, start, size]) => {
            let (&[start], &[size]) = (&start[..], &size[..]) else { return None };
            Some(shape.get(start.as_fixed()?.try_into().ok()?..)?.get(..size.as_fixed()?.try_into().ok()?)?.to_vec())
        }
        (_, [a]) => a.iter().map(|&a| unary(mnemonic)?(a, needs)).collect(),
        (_, [a, b]) if a.len() == b.len() => a.iter().zip(b).map(|(&a, &b)| binary(mnemonic)?(a, b, needs)).collect(),
        _ => None,
    }
}
