//! The shape of each operator's result, and what the operator asks of the shapes of its inputs.

use itertools::Itertools;

use super::{Checked, tabulated, window};
use crate::graph::Op;
use crate::{DType, TensorType};

pub fn verify(op: &Op, inputs: &[&TensorType], output: &TensorType) -> Checked {
    match op {
        Op::Reshape => {
            let [input] = operands(inputs)?;
            let (before, after) = (input.elements(), output.elements());
            ensure!(before == after, "{input} has {before} elements, but the result {output} has {after}");
        }
        Op::Slice { start } => {
            let [input] = operands(inputs)?;
            per_dimension("start", start.len(), input)?;
            per_dimension("size", output.rank(), input)?;
            for (axis, (&start, &size)) in start.iter().zip(&output.shape).enumerate() {
                let fits = (0..=input.shape[axis] - size).contains(&start);
                ensure!(fits, "start {start} and size {size} reach outside dimension {axis} of {input}");
            }
        }
        _ => {
            let expected = TensorType::new(output.dtype, result_shape(op, inputs)?);
            ensure!(expected == *output, "the result has the wrong shape: expected {expected}, found {output}");
        }
    }
    Ok(())
}

/// The shape of a TOSA operator's results, if its inputs decide that. It may be past the limits.
pub fn result_shape(op: &Op, inputs: &[&TensorType]) -> Checked<Vec<i64>> {
    match op {
        Op::Const(tensor) => operands(inputs).map(|[]| tensor.ty.shape.clone()),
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
        | Op::Identity => broadcast(&operands::<1>(inputs)?),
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
        | Op::GreaterEqual => broadcast(&operands::<2>(inputs)?),
        Op::Select => broadcast(&operands::<3>(inputs)?),
        Op::Mul => {
            let [a, b, shift] = operands(inputs)?;
            has_shape("the shift", shift, &[1])?;
            broadcast(&[a, b])
        }
        Op::Negate => {
            let [input, input_zero, output_zero] = operands(inputs)?;
            zero_points(input_zero, output_zero)?;
            Ok(input.shape.clone())
        }
        Op::Table => {
            let [input, table] = operands(inputs)?;
            has_shape("the table", table, &[if input.dtype == DType::I16 { 513 } else { 256 }])?;
            Ok(input.shape.clone())
        }
        Op::Rescale(_) => {
            let [input, multiplier, shift, input_zero, output_zero] = operands(inputs)?;
            let channels = if multiplier.elements() == 1 { 1 } else { input.shape.last().copied().unwrap_or(1) };
            has_shape("the multiplier", multiplier, &[channels])?;
            has_shape("the shift", shift, &[channels])?;
            zero_points(input_zero, output_zero)?;
            Ok(input.shape.clone())
        }
        &Op::ArgMax { axis, .. } => {
            let mut shape = along(axis, operands(inputs)?)?;
            ensure!(shape.remove(axis) > 0, "axis {axis} is empty, so it has no greatest element");
            Ok(shape)
        }
        &Op::Reduce { axis, .. } => {
            let mut shape = along(axis, operands(inputs)?)?;
            shape[axis] = 1;
            Ok(shape)
        }
        &Op::Reverse { axis } => along(axis, operands(inputs)?),
        &Op::Concat { axis } => concat(axis, inputs),
        Op::Pad { padding } => {
            let [input, fill] = operands(inputs)?;
            has_shape("pad_const", fill, &[1])?;
            per_dimension("the padding", padding.len(), input)?;
            ensure!(
                padding.as_flattened().iter().all(|&pad| pad >= 0),
                "expected no negative padding, found {padding:?}"
            );
            let padded =
                |(extent, [before, after]): (&i64, &[i64; 2])| extent.saturating_add(*before).saturating_add(*after);
            Ok(input.shape.iter().zip(padding).map(padded).collect())
        }
        Op::Tile { multiples } => {
            let [input] = operands(inputs)?;
            per_dimension("multiples", multiples.len(), input)?;
            ensure!(multiples.iter().all(|&count| count >= 0), "expected no negative multiples, found {multiples:?}");
            Ok(input.shape.iter().zip(multiples).map(|(extent, &count)| extent.saturating_mul(count)).collect())
        }
        Op::Transpose { permutation } => {
            let [input] = operands(inputs)?;
            let is_permutation = permutation.iter().copied().sorted().eq(0..input.rank());
            ensure!(is_permutation, "expected a permutation of the dimensions of {input}, found {permutation:?}");
            Ok(permutation.iter().map(|&axis| input.shape[axis]).collect())
        }
        Op::MatMul => {
            let [a, b, a_zero, b_zero] = operands(inputs)?;
            let ([batch, rows, depth], [_, _, columns]) = (extents("A", a)?, extents("B", b)?);
            has_shape("B", b, &[batch, depth, columns])?;
            zero_points(a_zero, b_zero)?;
            Ok(vec![batch, rows, columns])
        }
        Op::Gather => {
            let [values, indices] = operands(inputs)?;
            gathered(values, indices)
        }
        Op::Scatter => {
            let [values, indices, updates] = operands(inputs)?;
            has_shape("the input", updates, &gathered(values, indices)?)?;
            Ok(values.shape.clone())
        }
        Op::Fft2d { .. } => {
            let [real, imaginary] = operands(inputs)?;
            has_shape("the imaginary input", imaginary, &real.shape)?;
            fourier(real).map(Vec::from)
        }
        Op::Rfft2d { .. } => {
            let [input] = operands(inputs)?;
            fourier(input).map(|[batch, height, width]| vec![batch, height, width / 2 + 1])
        }
        Op::AvgPool2d { pool, .. } => {
            let [input, input_zero, output_zero] = operands(inputs)?;
            zero_points(input_zero, output_zero)?;
            window::pooled(pool, input)
        }
        Op::MaxPool2d { pool, .. } => operands(inputs).and_then(|[input]| window::pooled(pool, input)),
        Op::Conv2d(convolution)
        | Op::Conv3d(convolution)
        | Op::DepthwiseConv2d(convolution)
        | Op::TransposeConv2d(convolution) => {
            let [input, weights, bias, input_zero, weight_zero] = operands(inputs)?;
            zero_points(input_zero, weight_zero)?;
            window::convolved(op, convolution, input, weights, bias)
        }
        Op::Resize(resize) => operands(inputs).and_then(|[input]| window::resized(resize, input)),
        _ => Err(format!("the inputs of {} do not decide the shape of its result", op.name())),
    }
}

fn operands<'a, const N: usize>(inputs: &[&'a TensorType]) -> Checked<[&'a TensorType; N]> {
    inputs.try_into().map_err(|_| format!("expected {N} operands, found {}", inputs.len()))
}

pub fn extents<const N: usize>(what: &str, ty: &TensorType) -> Checked<[i64; N]> {
    ty.shape[..].try_into().map_err(|_| format!("expected rank {N} for {what}, found {ty}"))
}

fn has_shape(what: &str, ty: &TensorType, shape: &[i64]) -> Checked {
    ensure!(ty.shape == shape, "wrong shape for {what}: expected {}, found {ty}", TensorType::new(ty.dtype, shape));
    Ok(())
}

fn zero_points(first: &TensorType, second: &TensorType) -> Checked {
    has_shape("a zero point", first, &[1])?;
    has_shape("a zero point", second, &[1])
}

fn per_dimension(what: &str, length: usize, input: &TensorType) -> Checked {
    ensure!(length == input.rank(), "expected {what} for each dimension of {input}, found it for {length}");
    Ok(())
}

/// The shape of an input that has this axis.
fn along(axis: usize, [input]: [&TensorType; 1]) -> Checked<Vec<i64>> {
    ensure!(axis < input.rank(), "axis {axis} is out of range for {input}");
    Ok(input.shape.clone())
}

fn broadcast(inputs: &[&TensorType]) -> Checked<Vec<i64>> {
    let mut shape = inputs[0].shape.clone();
    let all = || inputs.iter().join(" and ");
    for input in &inputs[1..] {
        ensure!(input.rank() == shape.len(), "expected operands of equal rank, found {}", all());
        for (axis, (extent, &other)) in shape.iter_mut().zip(&input.shape).enumerate() {
            ensure!(*extent == other || *extent == 1 || other == 1, "{} do not broadcast in dimension {axis}", all());
            *extent = if other == 1 { *extent } else { other };
        }
    }
    Ok(shape)
}

fn concat(axis: usize, inputs: &[&TensorType]) -> Checked<Vec<i64>> {
    ensure!(!inputs.is_empty(), "expected at least 1 operand, found 0");
    let mut shape = along(axis, [inputs[0]])?;
    let mut total = 0i64;
    for (index, &input) in inputs.iter().enumerate() {
        shape[axis] = along(axis, [input])?[axis];
        has_shape(&format!("operand {index}"), input, &shape)?;
        total = total.saturating_add(shape[axis]);
    }
    shape[axis] = total;
    Ok(shape)
}

fn gathered(values: &TensorType, indices: &TensorType) -> Checked<Vec<i64>> {
    let ([batch, _, channels], [_, count]) = (extents("the values", values)?, extents("the indices", indices)?);
    has_shape("the indices", indices, &[batch, count])?;
    Ok(vec![batch, count, channels])
}

fn fourier(input: &TensorType) -> Checked<[i64; 3]> {
    let shape @ [_, height, width] = extents("the input", input)?;
    ensure!(height > 0 && width > 0, "expected a height and a width that are not 0, found {input}");
    tabulated("the input", height, width)?;
    Ok(shape)
}
