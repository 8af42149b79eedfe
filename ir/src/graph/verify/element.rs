//! The element types that each operator has a meaning for.

use super::Checked;
use crate::graph::{Op, ReduceOp, Rescale, ResizeMode, Rounding};
use crate::{DType, ValueType};

#[derive(Clone, Copy)]
enum Class {
    Any,
    Bool,
    Bits,
    Integer,
    Float,
    Number,
}

impl Class {
    fn check(self, what: &str, dtype: DType) -> Checked {
        let (holds, name) = match self {
            Class::Any => (true, "any"),
            Class::Bool => (dtype == DType::Bool, "the boolean"),
            Class::Bits => (!dtype.is_float(), "an integer or boolean"),
            Class::Integer => (dtype.is_integer(), "an integer"),
            Class::Float => (dtype.is_float(), "a float"),
            Class::Number => (dtype != DType::Bool, "an integer or float"),
        };
        ensure!(holds, "expected {name} element type for {what}, found {dtype}");
        Ok(())
    }

    /// The kind of number that a type is.
    fn of(dtype: DType) -> Self {
        if dtype.is_float() { Class::Float } else { Class::Integer }
    }
}

fn expect_dtype(what: &str, expected: DType, found: DType) -> Checked {
    ensure!(expected == found, "wrong element type for {what}: expected {expected}, found {found}");
    Ok(())
}

/// The number of inputs has been checked.
pub fn verify(op: &Op, inputs: &[&ValueType], output: &ValueType) -> Checked {
    let result = output.dtype;
    let input = |index: usize| inputs[index].dtype;
    let operand_is = |index: usize, dtype| expect_dtype(&format!("operand {index}"), dtype, input(index));
    let operands_are = |class: Class| {
        class.check("operand 0", input(0))?;
        (1..inputs.len()).try_for_each(|index| operand_is(index, input(0)))
    };
    let uniform = |class| {
        operands_are(class)?;
        expect_dtype("the result", input(0), result)
    };
    let widened = |what, dtype: DType| {
        Class::of(input(0)).check(what, dtype)?;
        ensure!(dtype.bits() >= input(0).bits(), "expected a type as wide as {} for {what}, found {dtype}", input(0));
        Ok(())
    };
    match op {
        Op::Const(tensor) => expect_dtype("the result", tensor.ty.dtype, result),
        Op::Cast => Ok(()),
        Op::Identity | Op::Concat { .. } | Op::Pad { .. } | Op::Reshape | Op::Reverse { .. } | Op::Slice { .. } => {
            uniform(Class::Any)
        }
        Op::Tile { .. } | Op::Transpose { .. } | Op::Maximum(_) | Op::Minimum(_) => uniform(Class::Any),
        Op::Add | Op::Sub | Op::Abs | Op::Negate | Op::MaxPool2d { .. } => uniform(Class::Number),
        Op::Erf | Op::Sigmoid | Op::Tanh | Op::Pow | Op::Ceil | Op::Cos | Op::Exp | Op::Floor | Op::Log => {
            uniform(Class::Float)
        }
        Op::Reciprocal | Op::Rsqrt | Op::Sin | Op::Fft2d { .. } | Op::Rfft2d { .. } => uniform(Class::Float),
        Op::ArithmeticRightShift { .. } | Op::LogicalLeftShift | Op::LogicalRightShift | Op::IntDiv | Op::Clz => {
            uniform(Class::Integer)
        }
        Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseNot => uniform(Class::Bits),
        Op::LogicalAnd | Op::LogicalOr | Op::LogicalXor | Op::LogicalNot => uniform(Class::Bool),
        Op::Reduce { op: ReduceOp::All | ReduceOp::Any, .. } => uniform(Class::Bool),
        Op::Reduce { op: ReduceOp::Max(_) | ReduceOp::Min(_), .. } => uniform(Class::Any),
        Op::Reduce { op: ReduceOp::Sum | ReduceOp::PlainSum | ReduceOp::Product, .. } => uniform(Class::Number),
        Op::Equal | Op::Greater | Op::GreaterEqual => {
            operands_are(Class::Any)?;
            expect_dtype("the result", DType::Bool, result)
        }
        Op::Select => {
            operand_is(0, DType::Bool)?;
            operand_is(2, input(1))?;
            expect_dtype("the result", input(1), result)
        }
        Op::ArgMax { .. } => {
            operands_are(Class::Number)?;
            Class::Integer.check("the result", result)
        }
        Op::Clamp { min, max, .. } => {
            uniform(Class::Number)?;
            expect_dtype("min_val", result, min.dtype)?;
            expect_dtype("max_val", result, max.dtype)?;
            let is_ordered =
                if result.is_signed() { min.to_i64() <= max.to_i64() } else { min.to_f64() <= max.to_f64() };
            ensure!(is_ordered, "expected min_val <= max_val, found {min} and {max}");
            Ok(())
        }
        Op::Mul => {
            Class::Number.check("operand 0", input(0))?;
            operand_is(1, input(0))?;
            operand_is(2, DType::I8)?;
            if result.is_float() { expect_dtype("the result", input(0), result) } else { widened("the result", result) }
        }
        Op::MatMul { .. } => {
            operands_are(Class::Number)?;
            widened("the result", result)
        }
        Op::AvgPool2d { accumulator, .. } => {
            uniform(Class::Number)?;
            widened("acc_type", *accumulator)
        }
        Op::Conv2d(convolution)
        | Op::Conv3d(convolution)
        | Op::DepthwiseConv2d(convolution)
        | Op::TransposeConv2d(convolution) => {
            Class::Number.check("the input", input(0))?;
            Class::of(input(0)).check("the weights", input(1))?;
            widened("the result", result)?;
            widened("acc_type", convolution.accumulator)?;
            expect_dtype("the bias", result, input(2))?;
            operand_is(3, input(0))?;
            operand_is(4, input(1))
        }
        Op::Table => {
            ensure!(matches!(input(0), DType::I8 | DType::I16), "expected i8 or i16 elements, found {}", input(0));
            operands_are(Class::Any)?;
            expect_dtype("the result", if input(0) == DType::I8 { DType::I8 } else { DType::I32 }, result)
        }
        Op::Gather => {
            Class::Integer.check("the indices", input(1))?;
            expect_dtype("the result", input(0), result)
        }
        Op::Scatter => {
            Class::Integer.check("the indices", input(1))?;
            operand_is(2, input(0))?;
            expect_dtype("the result", input(0), result)
        }
        Op::Resize(resize) => match (resize.mode, input(0)) {
            (ResizeMode::Nearest, _) => uniform(Class::Any),
            (ResizeMode::Bilinear, DType::I8) => expect_dtype("the result", DType::I32, result),
            (ResizeMode::Bilinear, DType::I16) => expect_dtype("the result", DType::I48, result),
            (ResizeMode::Bilinear, _) => uniform(Class::Float),
        },
        Op::Rescale(rescale) => {
            operand_is(2, DType::I8)?;
            operand_is(3, input(0))?;
            operand_is(4, result)?;
            verify_rescale(rescale, input(0), input(1), result)
        }
        _ => unreachable!("{} is verified as a whole", op.name()),
    }
}

fn verify_rescale(rescale: &Rescale, input: DType, multiplier: DType, result: DType) -> Checked {
    use DType::{I8, I16, I32, I48};
    ensure!(matches!(input, I8 | I16 | I32 | I48), "expected i8, i16, i32 or i48 for the input, found {input}");
    ensure!(matches!(result, I8 | I16 | I32), "expected i8, i16 or i32 for the result, found {result}");
    ensure!(matches!(multiplier, I16 | I32), "expected i16 or i32 for the multiplier, found {multiplier}");
    ensure!(multiplier == I16 || input != I48, "scale32 is not allowed with an i48 input");
    ensure!(multiplier == I32 || rescale.rounding != Rounding::Double, "DOUBLE_ROUND needs scale32");
    ensure!(!rescale.input_unsigned || input.bits() <= 16, "input_unsigned needs i8 or i16, found {input}");
    ensure!(!rescale.output_unsigned || result.bits() <= 16, "output_unsigned needs i8 or i16, found {result}");
    Ok(())
}
