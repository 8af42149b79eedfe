//! The shape of each operator's result, and what the operator asks of the shapes of its inputs.

use itertools::Itertools;

use super::{Checked, tabulated, window};
use crate::graph::Op;
use crate::size::Requirements;
use crate::{DType, IntoShape, Size, ValueType};

pub fn verify(op: &Op, inputs: &[&ValueType], output: &ValueType, needs: &mut Requirements) -> Checked {
    match op {
        Op::Reshape => {
            let [input] = operands(inputs)?;
            let (before, after) = (input.elements(), output.elements());
            ensure!(
                needs.agree(before, after).is_some(),
                "{input} has {before} elements, but the result {output} has {after}"
            );
        }
        Op::Slice { start } => {
            let [input] = operands(inputs)?;
            per_dimension("start", start.len(), input)?;
            per_dimension("size", output.rank(), input)?;
            for (axis, (&start, &size)) in start.iter().zip(&output.shape).enumerate() {
                let fits = needs.at_most(0, start) && needs.at_most(start + size, input.shape[axis]);
                ensure!(fits, "start {start} and size {size} reach outside dimension {axis} of {input}");
            }
        }
        _ => {
            let expected = ValueType::new(output.dtype, result_shape(op, inputs, needs)?);
            let agrees = needs.agree_all(&expected.shape, &output.shape).is_some();
            ensure!(agrees, "the result has the wrong shape: expected {expected}, found {output}");
        }
    }
    Ok(())
}

/// The shape of a TOSA operator's results, if its inputs decide that. It may be past the limits.
pub fn result_shape(op: &Op, inputs: &[&ValueType], needs: &mut Requirements) -> Checked<Vec<Size>> {
    match op {
        Op::Const(tensor) => operands(inputs).map(|[]| (&tensor.ty.shape).into_shape()),
        Op::Clamp { .. }
        | Op::Erf
        | Op::Sigmoid
        | Op::Tanh
        | Op::Abs
        | Op::BitwiseNot
        | Op::Ceil
        | Op::Clz
        | Op::Cos
        | Op::Exp
        | Op::Floor
        | Op::Log
        | Op::LogicalNot
        | Op::Reciprocal
        | Op::Rsqrt
        | Op::Sin
        | Op::Cast
        | Op::Identity => broadcast(&operands::<1>(inputs)?, needs),
        Op::Add
        | Op::ArithmeticRightShift { .. }
        | Op::BitwiseAnd
        | Op::BitwiseOr
        | Op::BitwiseXor
        | Op::IntDiv
        | Op::LogicalAnd
        | Op::LogicalLeftShift
        | Op::LogicalRightShift
        | Op::LogicalOr
        | Op::LogicalXor
        | Op::Maximum(_)
        | Op::Minimum(_)
        | Op::Pow
        | Op::Sub
        | Op::Equal
        | Op::Greater
        | Op::GreaterEqual => broadcast(&operands::<2>(inputs)?, needs),
        Op::Select => broadcast(&operands::<3>(inputs)?, needs),
        Op::Mul => {
            let [a, b, shift] = operands(inputs)?;
            has_shape("the shift", shift, [1], needs)?;
            broadcast(&[a, b], needs)
        }
        Op::Negate => {
            let [input, input_zero, output_zero] = operands(inputs)?;
            zero_points([input_zero, output_zero])?;
            Ok(input.shape.clone())
        }
        Op::Table => {
            let [input, table] = operands(inputs)?;
            has_shape("the table", table, [if input.dtype == DType::I16 { 513 } else { 256 }], needs)?;
            Ok(input.shape.clone())
        }
        Op::Rescale(_) => {
            let [input, multiplier, shift, input_zero, output_zero] = operands(inputs)?;
            let channels =
                if multiplier.elements() == 1 { Size::ONE } else { input.shape.last().copied().unwrap_or(Size::ONE) };
            has_shape("the multiplier", multiplier, [channels], needs)?;
            has_shape("the shift", shift, [channels], needs)?;
            zero_points([input_zero, output_zero])?;
            Ok(input.shape.clone())
        }
        &Op::ArgMax { axis, .. } => {
            let mut shape = along(axis, operands(inputs)?)?;
            ensure!(needs.at_most(1, shape.remove(axis)), "axis {axis} is empty, so it has no greatest element");
            Ok(shape)
        }
        &Op::Reduce { axis, .. } => {
            let mut shape = along(axis, operands(inputs)?)?;
            shape[axis] = Size::ONE;
            Ok(shape)
        }
        &Op::Reverse { axis } => along(axis, operands(inputs)?),
        &Op::Concat { axis } => concat(axis, inputs, needs),
        Op::Pad { padding } => {
            let [input, fill] = operands(inputs)?;
            has_shape("pad_const", fill, [1], needs)?;
            per_dimension("the padding", padding.len(), input)?;
            ensure!(
                padding.as_flattened().iter().all(|&pad| needs.at_most(0, pad)),
                "expected no negative padding, found {padding:?}"
            );
            let padded = |(extent, [before, after]): (&Size, &[Size; 2])| extent + before + after;
            Ok(input.shape.iter().zip(padding).map(padded).collect())
        }
        Op::Tile { multiples } => {
            let [input] = operands(inputs)?;
            per_dimension("multiples", multiples.len(), input)?;
            ensure!(
                multiples.iter().all(|&count| needs.at_most(0, count)),
                "expected no negative multiples, found {multiples:?}"
            );
            Ok(input.shape.iter().zip(multiples).map(|(extent, &count)| extent * count).collect())
        }
        Op::Transpose { permutation } => {
            let [input] = operands(inputs)?;
            let is_permutation = permutation.iter().copied().sorted().eq(0..input.rank());
            ensure!(is_permutation, "expected a permutation of the dimensions of {input}, found {permutation:?}");
            Ok(permutation.iter().map(|&axis| input.shape[axis]).collect())
        }
        Op::MatMul { .. } => {
            let [a, b, a_zero, b_zero] = operands(inputs)?;
            let ([batch, rows, depth], [_, _, columns]) = (extents("A", a)?, extents("B", b)?);
            let batch = has_shape("B", b, [batch, depth, columns], needs)?[0];
            zero_points([a_zero, b_zero])?;
            Ok(vec![batch, rows, columns])
        }
        Op::Gather => {
            let [values, indices] = operands(inputs)?;
            gathered(values, indices, needs)
        }
        Op::Scatter => {
            let [values, indices, updates] = operands(inputs)?;
            has_shape("the input", updates, gathered(values, indices, needs)?, needs)?;
            Ok(values.shape.clone())
        }
        Op::Fft2d { .. } => {
            let [real, imaginary] = operands(inputs)?;
            has_shape("the imaginary input", imaginary, &real.shape, needs)?;
            fourier(real).map(Vec::from)
        }
        Op::Rfft2d { .. } => {
            let [input] = operands(inputs)?;
            fourier(input).map(|[batch, height, width]| vec![batch, height, width / 2 + 1])
        }
        Op::AvgPool2d { pool, .. } => {
            let [input, input_zero, output_zero] = operands(inputs)?;
            zero_points([input_zero, output_zero])?;
            window::pooled(pool, input, needs)
        }
        Op::MaxPool2d { pool, .. } => operands(inputs).and_then(|[input]| window::pooled(pool, input, needs)),
        Op::Conv2d(convolution)
        | Op::Conv3d(convolution)
        | Op::DepthwiseConv2d(convolution)
        | Op::TransposeConv2d(convolution) => {
            let [input, weights, bias, input_zero, weight_zero] = operands(inputs)?;
            zero_points([input_zero, weight_zero])?;
            window::convolved(op, convolution, input, weights, bias, needs)
        }
        Op::Resize(resize) => operands(inputs).and_then(|[input]| window::resized(resize, input, needs)),
        _ => Err(format!("the inputs of {} do not decide the shape of its result", op.name())),
    }
}

fn operands<'a, const N: usize>(inputs: &[&'a ValueType]) -> Checked<[&'a ValueType; N]> {
    inputs.try_into().map_err(|_| format!("expected {N} operands, found {}", inputs.len()))
}

pub fn extents<const N: usize>(what: &str, ty: &ValueType) -> Checked<[Size; N]> {
    ty.shape[..].try_into().map_err(|_| format!("expected rank {N} for {what}, found {ty}"))
}

/// Returns the shape that the two agree on.
fn has_shape(what: &str, ty: &ValueType, shape: impl IntoShape, needs: &mut Requirements) -> Checked<Vec<Size>> {
    let expected = ValueType::new(ty.dtype, shape);
    let agreed = needs.agree_all(&expected.shape, &ty.shape);
    agreed.ok_or_else(|| format!("wrong shape for {what}: expected {expected}, found {ty}"))
}

fn zero_points(types: [&ValueType; 2]) -> Checked {
    for ty in types {
        let expected = ValueType::new(ty.dtype, [1]);
        ensure!(*ty == expected, "wrong shape for a zero point: expected {expected}, found {ty}");
    }
    Ok(())
}

fn per_dimension(what: &str, length: usize, input: &ValueType) -> Checked {
    ensure!(length == input.rank(), "expected {what} for each dimension of {input}, found it for {length}");
    Ok(())
}

/// The shape of an input that has this axis.
fn along(axis: usize, [input]: [&ValueType; 1]) -> Checked<Vec<Size>> {
    ensure!(axis < input.rank(), "axis {axis} is out of range for {input}");
    Ok(input.shape.clone())
}

fn broadcast(inputs: &[&ValueType], needs: &mut Requirements) -> Checked<Vec<Size>> {
    let mut shape = inputs[0].shape.clone();
    let all = || inputs.iter().join(" and ");
    for input in &inputs[1..] {
        ensure!(input.rank() == shape.len(), "expected operands of equal rank, found {}", all());
        for (axis, (extent, &other)) in shape.iter_mut().zip(&input.shape).enumerate() {
            let common = needs.broadcast(*extent, other);
            *extent = common.ok_or_else(|| format!("{} do not broadcast in dimension {axis}", all()))?;
        }
    }
    Ok(shape)
}

fn concat(axis: usize, inputs: &[&ValueType], needs: &mut Requirements) -> Checked<Vec<Size>> {
    ensure!(!inputs.is_empty(), "expected at least 1 operand, found 0");
    let mut shape = along(axis, [inputs[0]])?;
    let mut total = Size::ZERO;
    for (index, &input) in inputs.iter().enumerate() {
        shape[axis] = along(axis, [input])?[axis];
        shape = has_shape(&format!("operand {index}"), input, &shape, needs)?;
        total += shape[axis];
    }
    shape[axis] = total;
    Ok(shape)
}

fn gathered(values: &ValueType, indices: &ValueType, needs: &mut Requirements) -> Checked<Vec<Size>> {
    let ([batch, _, channels], [_, count]) = (extents("the values", values)?, extents("the indices", indices)?);
    let batch = has_shape("the indices", indices, [batch, count], needs)?[0];
    Ok(vec![batch, count, channels])
}

fn fourier(input: &ValueType) -> Checked<[Size; 3]> {
    let shape @ [_, height, width] = extents("the input", input)?;
    let (Some(height), Some(width)) = (height.as_fixed(), width.as_fixed()) else {
        return Err(format!("expected a height and a width that do not vary, found {input}"));
    };
    ensure!(height > 0 && width > 0, "expected a height and a width that are not 0, found {input}");
    tabulated("the input", height, width)?;
    Ok(shape)
}
