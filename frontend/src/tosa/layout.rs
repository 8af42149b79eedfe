//! Constants, and the operators that move elements.

use tosa_aot_ir::graph::{self, Op, ValueId};
use tosa_aot_ir::{Size, Tensor, TensorType, ValueType, ensure};

use super::operands::{as_vector_of_one, is_legacy, legacy_zero_point, with_lists, with_sizes};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::elements;

pub fn constant(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let name = if cx.attributes().has("value") { "value" } else { "values" };
    let mut tensor = cx.get::<&Tensor>(name)?.clone();
    let declared = cx.operation.result_type(0)?;
    // The values of an unsigned or a quantized constant are written as signless.
    let (stored, dtype) = (tensor.ty.dtype, declared.dtype()?);
    if stored != dtype && stored.differs_only_in_sign(dtype) {
        tensor = elements::with_sign_of(dtype, &tensor);
    } else if stored != dtype && stored.is_integer() && dtype.is_integer() && !cx.is_tosa_1() {
        let [] = cx.operands()?;
        let value = cx.constant(tensor)?;
        return cx.emit_declared(Op::Cast, &[value]);
    }
    // MLIR writes the shape of a scalar, which has no entries, as a splat of one.
    if cx.operation.mnemonic() == "const_shape" && cx.result_extent(0) == Some(0) {
        tensor = Tensor::new(TensorType::new(dtype, [0]), Vec::new());
    }
    cx.emit_direct(Op::Const(tensor))
}

pub fn concat(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    // PyTorch lets a tensor of shape [0] be joined to one of any shape.
    let is_void = |&operand: &_| cx.ty(operand).shape == [0] && !cx.is_tosa_1();
    let inputs: Vec<_> = cx.operands.iter().copied().filter(|operand| !is_void(operand)).collect();
    cx.emit_declared(Op::Concat { axis: cx.get("axis")? }, if inputs.is_empty() { cx.operands } else { &inputs })
}

pub fn pad(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let fill = if is_legacy(cx, 2) {
        legacy_zero_point(cx, "input_zp", cx.dtype(cx.operands[0]))?
    } else {
        let [_, _, fill] = cx.operands()?;
        as_vector_of_one(cx, fill)?
    };
    let padding = cx.constant_sizes("the padding", cx.operands[1])?;
    let (pairs, []) = padding.as_chunks() else { refuse!("expected pairs in the padding, found {padding:?}") };
    cx.emit_declared(Op::Pad { padding: pairs.to_vec() }, &[cx.operands[0], fill])
}

pub fn reshape(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (input, [mut shape]) = with_sizes(cx, ["new_shape"])?;
    let dtype = cx.dtype(input);
    let is_open = |extent: Size| extent == -1 || extent == i64::MIN;
    for (axis, extent) in shape.iter_mut().enumerate().filter(|(_, extent)| is_open(**extent)) {
        *extent = cx.result_extent(axis).unwrap_or(-1).into();
    }
    if let Some(open) = shape.iter().position(|&extent| extent == -1) {
        ensure!(!shape[open + 1..].contains(&Size::fixed(-1)), "expected at most one -1 in the shape, found {shape:?}");
        shape[open] = Size::ONE;
        let others = ValueType::new(dtype, &shape);
        graph::verify_type(&others)?;
        shape[open] = if others.elements() == 0 { Size::ZERO } else { cx.ty(input).elements() / others.elements() };
    }
    Ok(vec![cx.emit(Op::Reshape, &[input], ValueType::new(dtype, shape))?])
}

pub fn slice(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (input, [start, mut size]) = with_sizes(cx, ["start", "size"])?;
    let ty = cx.ty(input);
    for (axis, (size, (start, extent))) in size.iter_mut().zip(start.iter().zip(&ty.shape)).enumerate() {
        let is_exact = cx.is_tosa_1() && cx.result_extent(axis).is_some();
        ensure!(size.most() > 0 || !is_exact, "expected a size above 0 in dimension {axis}, found {size}");
        if *size == -1 {
            *size = extent - start;
        }
    }
    let result = ValueType::new(ty.dtype, size);
    Ok(vec![cx.emit(Op::Slice { start }, &[input], result)?])
}

pub fn tile(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (input, [mut multiples]) = with_sizes(cx, ["multiples"])?;
    for (axis, (count, &extent)) in multiples.iter_mut().zip(&cx.ty(input).shape).enumerate() {
        if *count == -1 && !cx.is_tosa_1() {
            *count = cx.result_extent(axis).filter(|_| extent != 0).map_or(*count, |tiled| Size::fixed(tiled) / extent);
        }
    }
    cx.emit_declared(Op::Tile { multiples }, &[input])
}

pub fn transpose(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    // This list went the other way: from an operand to an attribute.
    if cx.attributes().has("perms") {
        cx.operands::<1>()?;
    }
    let (input, [perms]) = with_lists(cx, ["perms"])?;
    let Ok(permutation) = perms.iter().map(|&axis| axis.try_into()).collect() else {
        refuse!("expected a permutation of the dimensions of {}, found {perms:?}", cx.ty(input))
    };
    cx.emit_declared(Op::Transpose { permutation }, &[input])
}
