//! Constants, and the operators that move elements.

use tosa_aot_ir::graph::{self, Op};
use tosa_aot_ir::{Tensor, TensorType, ensure};

use super::{Call, Values};
use crate::error::refuse;

pub fn constant(call: &mut Call) -> Values {
    let name = if call.operation.attributes.has("value") { "value" } else { "values" };
    let mut tensor = call.get::<&Tensor>(name)?.clone();
    let declared = call.operation.result_type(0)?;
    // The values of an unsigned or a quantized constant are written as signless.
    let (stored, dtype) = (tensor.ty.dtype, declared.dtype()?);
    if stored.differs_only_in_sign(dtype) {
        tensor.ty.dtype = dtype;
    } else if stored.is_integer() && dtype.is_integer() && !call.context.is_tosa_1() {
        let [] = call.exactly()?;
        let value = call.context.constant(tensor)?;
        return call.emit(Op::Cast, &[value]);
    }
    // MLIR writes the shape of a scalar, which has no entries, as a splat of one.
    if call.operation.mnemonic() == "const_shape" && call.result_extent(0) == Some(0) {
        tensor = Tensor::new(TensorType::new(dtype, [0]), Vec::new());
    }
    call.plain(Op::Const(tensor))
}

pub fn concat(call: &mut Call) -> Values {
    // PyTorch lets a tensor of shape [0] be joined to one of any shape.
    let is_void = |&operand: &_| call.ty(operand).shape == [0] && !call.context.is_tosa_1();
    let inputs: Vec<_> = call.operands.iter().copied().filter(|operand| !is_void(operand)).collect();
    call.emit(Op::Concat { axis: call.get("axis")? }, if inputs.is_empty() { call.operands } else { &inputs })
}

pub fn pad(call: &mut Call) -> Values {
    let fill = if call.is_older(2) {
        call.older_zero_point("input_zp", call.ty(call.operands[0]).dtype)?
    } else {
        call.exactly().and_then(|[_, _, fill]| call.single(fill))?
    };
    let padding = call.integers("the padding", call.operands[1])?;
    let (pairs, []) = padding.as_chunks() else { refuse!("expected pairs in the padding, found {padding:?}") };
    call.emit(Op::Pad { padding: pairs.to_vec() }, &[call.operands[0], fill])
}

pub fn reshape(call: &mut Call) -> Values {
    let (input, [mut shape]) = call.with_lists(["new_shape"])?;
    let TensorType { dtype, .. } = *call.ty(input);
    let is_open = |extent: i64| extent == -1 || extent == i64::MIN;
    for (axis, extent) in shape.iter_mut().enumerate().filter(|(_, extent)| is_open(**extent)) {
        *extent = call.result_extent(axis).unwrap_or(-1);
    }
    if let Some(open) = shape.iter().position(|&extent| extent == -1) {
        ensure!(!shape[open + 1..].contains(&-1), "expected at most one -1 in the shape, found {shape:?}");
        shape[open] = 1;
        let others = TensorType::new(dtype, &shape[..]);
        graph::verify_type(&others)?;
        shape[open] = call.ty(input).elements().checked_div(others.elements()).unwrap_or(0);
    }
    Ok(vec![call.context.emit(Op::Reshape, &[input], TensorType::new(dtype, shape))?])
}

pub fn slice(call: &mut Call) -> Values {
    let (input, [start, mut size]) = call.with_lists(["start", "size"])?;
    let ty = call.ty(input);
    for (axis, (size, (start, extent))) in size.iter_mut().zip(start.iter().zip(&ty.shape)).enumerate() {
        let is_exact = call.context.is_tosa_1() && call.result_extent(axis).is_some();
        ensure!(*size > 0 || !is_exact, "expected a size above 0 in dimension {axis}, found {size}");
        if *size == -1 {
            *size = extent.saturating_sub(*start);
        }
    }
    let result = TensorType::new(ty.dtype, size);
    Ok(vec![call.context.emit(Op::Slice { start }, &[input], result)?])
}

pub fn tile(call: &mut Call) -> Values {
    let (input, [mut multiples]) = call.with_lists(["multiples"])?;
    for (axis, (count, &extent)) in multiples.iter_mut().zip(&call.ty(input).shape).enumerate() {
        if *count == -1 && !call.context.is_tosa_1() {
            *count = call.result_extent(axis).and_then(|tiled| tiled.checked_div(extent)).unwrap_or(-1);
        }
    }
    call.emit(Op::Tile { multiples }, &[input])
}

pub fn transpose(call: &mut Call) -> Values {
    // This list went the other way: from an operand to an attribute.
    if call.operation.attributes.has("perms") {
        call.exactly::<1>()?;
    }
    let (input, [perms]) = call.with_lists(["perms"])?;
    let Ok(permutation) = perms.iter().map(|&axis| axis.try_into()).collect() else {
        refuse!("expected a permutation of the dimensions of {}, found {perms:?}", call.ty(input))
    };
    call.emit(Op::Transpose { permutation }, &[input])
}
