//! Arithmetic on shapes, which is done here and leaves only constants.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, ensure};

use crate::convert::OpContext;
use crate::error::{Result, refuse};

type Binary = fn(i64, i64) -> Option<i64>;
type Unary = fn(i64) -> Option<i64>;

fn binary(mnemonic: &str) -> Option<Binary> {
    Some(match mnemonic {
        "add_shape" => i64::checked_add,
        "sub_shape" => i64::checked_sub,
        "mul_shape" => i64::checked_mul,
        "div_floor_shape" => |a, b| (a >= 0 && b > 0).then(|| a / b),
        "div_ceil_shape" => |a, b| (a >= 0 && b > 0).then(|| a / b + i64::from(a % b != 0)),
        "mod_shape" => |a, b| (a >= 0 && b > 0).then(|| a % b),
        "max_shape" => |a, b| Some(a.max(b)),
        "min_shape" => |a, b| Some(a.min(b)),
        _ => return None,
    })
}

fn unary(mnemonic: &str) -> Option<Unary> {
    Some(match mnemonic {
        "exp2_shape" => |a| 2i64.checked_pow(a.try_into().ok()?),
        "log2_floor_shape" => |a| a.checked_ilog2().map(i64::from),
        "log2_ceil_shape" => |a| a.checked_ilog2().map(|floor| i64::from(floor) + i64::from(a.count_ones() > 1)),
        _ => return None,
    })
}

pub fn supports(mnemonic: &str) -> bool {
    let is_other = matches!(mnemonic, "dim" | "concat_shape" | "slice_shape" | "assert_equal_shape");
    is_other || binary(mnemonic).is_some() || unary(mnemonic).is_some()
}

pub fn convert(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let mnemonic = cx.operation.mnemonic();
    ensure!(!cx.is_strict(), "it is not an operator of TOSA 1.0, which --strict asks for");
    let shape = if mnemonic == "dim" {
        let ([input], axis) = (cx.operands()?, cx.get::<usize>("axis")?);
        let Some(&extent) = cx.ty(input).shape.get(axis) else {
            refuse!("axis {axis} is out of range for {}", cx.ty(input))
        };
        vec![extent]
    } else {
        let operands =
            cx.operands.iter().map(|&operand| cx.constant_integers("a shape", operand)).collect::<Result<Vec<_>>>()?;
        if let ("assert_equal_shape", [a, b]) = (mnemonic, &operands[..]) {
            let broadcasts = cx.flag("allow_broadcast")?;
            let agree = |(&a, &b): (&i64, &i64)| a == b || (broadcasts && (a == 1 || b == 1));
            ensure!(a.len() == b.len() && a.iter().zip(b).all(agree), "the shapes {a:?} and {b:?} differ");
            return Ok(Vec::new());
        }
        let Some(shape) = evaluate(mnemonic, &operands) else { refuse!("it has no result for {operands:?}") };
        shape
    };
    Ok(vec![cx.integer_vector(DType::I64, &shape)?])
}

fn evaluate(mnemonic: &str, operands: &[Vec<i64>]) -> Option<Vec<i64>> {
    match (mnemonic, operands) {
        ("concat_shape", _) => Some(operands.concat()),
        ("slice_shape", [shape, start, size]) => {
            let (&[start], &[size]) = (&start[..], &size[..]) else { return None };
            Some(shape.get(start.try_into().ok()?..)?.get(..size.try_into().ok()?)?.to_vec())
        }
        (_, [a]) => a.iter().copied().map(unary(mnemonic)?).collect(),
        (_, [a, b]) if a.len() == b.len() => a.iter().zip(b).map(|(&a, &b)| binary(mnemonic)?(a, b)).collect(),
        _ => None,
    }
}
