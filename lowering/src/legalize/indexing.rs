//! Operators whose data says where to read or write.

use tosa_aot_ir::linalg::{Affine, DimKind, Store};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, NodeId};
use tosa_aot_ir::{DType, Diagnostic, Location, Scalar, TensorType};

use super::builder::{Builder, View};
use super::nest::{Nest, index_type};

pub(super) fn gather(builder: &mut Builder, values: &View, indices: &View, ty: &TensorType) -> View {
    let mut nest = builder.nest(&ty.shape);
    let [batch, row, channel] = [0, 1, 2].map(Affine::dim);
    let index = nest.load(indices, [batch.clone(), row]);
    let valid = is_row(&mut nest, index, values);
    let element = if values.splat.is_some() || values.ty.elements() == 0 {
        let element = nest.constant(values.splat.unwrap_or(Scalar::zero(ty.dtype)));
        nest.require(valid, element, &out_of_range(values))
    } else {
        let displacement = row_start(&mut nest, valid, index, values);
        nest.gather(values, [batch, Affine::constant(0), channel], displacement)
    };
    builder.emit(nest, element)
}

pub(super) fn scatter(builder: &mut Builder, values: &View, indices: &View, updates: &View) -> View {
    let result = builder.snapshot(values);
    let mut nest = builder.nest(&[updates.shape()[0], updates.shape()[2]]);
    let [batch, channel] = [0, 1].map(Affine::dim);
    let row = nest.add_dim(updates.shape()[1], DimKind::Sequential);
    let index = nest.load(indices, [batch.clone(), row.clone()]);
    let valid = is_row(&mut nest, index, values);
    let displacement = Some(row_start(&mut nest, valid, index, values));
    let update = nest.load(updates, [batch.clone(), row, channel.clone()]);
    nest.op.stores.push(Store { displacement, ..Store::new(result.at([batch, Affine::constant(0), channel]), update) });
    builder.push(nest);
    result
}

/// Whether `index` lies along the middle axis of `values`.
fn is_row(nest: &mut Nest, index: NodeId, values: &View) -> NodeId {
    let rows = values.shape()[1];
    let dtype = if nest.dtype(index).bits() > 32 { DType::I64 } else { index_type(rows) };
    let (index, zero, rows) = (nest.convert(index, dtype), nest.int(dtype, 0), nest.int(dtype, rows));
    let low = nest.compare(Comparison::GreaterEqual, index, zero);
    let high = nest.compare(Comparison::Less, index, rows);
    nest.binary(BinaryOp::And, low, high)
}

fn row_start(nest: &mut Nest, valid: NodeId, index: NodeId, values: &View) -> NodeId {
    let index = nest.convert(index, index_type(values.ty.elements()));
    let index = nest.require(valid, index, &out_of_range(values));
    nest.with_int(BinaryOp::Mul, index, values.shape()[2])
}

fn out_of_range(values: &View) -> String {
    format!("an index is negative, or not below {}", values.shape()[1])
}

pub(super) fn table(
    builder: &mut Builder,
    input: &View,
    table: &View,
    ty: &TensorType,
    location: Location,
) -> Result<View, Diagnostic> {
    let (signed, entries) = if input.dtype().bits() == 8 { (DType::I8, 256) } else { (DType::I16, 513) };
    if table.shape() != [entries] {
        let message = format!("tosa.table: expected a table of {entries} entries for {signed}, found {}", table.ty);
        return Err(Diagnostic::new(location, message));
    }
    let mut nest = builder.nest(&ty.shape);
    let value = nest.broadcast(input);
    let value = nest.bitcast(value, signed);
    let value = nest.convert(value, DType::I32);
    let entry = |nest: &mut Nest, base: i64, index: NodeId| match table.splat {
        Some(entry) => nest.constant(entry),
        None => nest.gather(table, [Affine::constant(base)], index),
    };
    let result = if signed == DType::I8 {
        entry(&mut nest, 128, value)
    } else {
        // The high nine bits choose two entries, and the low seven interpolate between them.
        let (index, fraction) =
            (nest.with_int(BinaryOp::ShiftRight, value, 7), nest.with_int(BinaryOp::And, value, 127));
        let [base, next] = [256, 257].map(|base| {
            let entry = entry(&mut nest, base, index);
            nest.convert(entry, DType::I32)
        });
        let slope = nest.binary(BinaryOp::Sub, next, base);
        let (base, rise) = (nest.with_int(BinaryOp::ShiftLeft, base, 7), nest.binary(BinaryOp::Mul, slope, fraction));
        nest.binary(BinaryOp::Add, base, rise)
    };
    let result = nest.convert(result, ty.dtype);
    Ok(builder.emit(nest, result))
}
