//! Operators whose data says where to read or write.

use tosa_aot_ir::linalg::{Affine, DimKind, Expr, Store};
use tosa_aot_ir::{DType, Scalar, ValueType, shape};

use super::arithmetic::index_type;
use super::builder::{FunctionBuilder, View};
use super::draft::Draft;

pub(super) fn gather(builder: &mut FunctionBuilder, values: &View, indices: &View, ty: &ValueType) -> View {
    let draft = builder.draft(&ty.shape);
    let [batch, row, channel] = [0, 1, 2].map(Affine::nth);
    let index = draft.load(indices, [batch.clone(), row]);
    let valid = is_row(index, values);
    let element = if values.splat.is_some() || values.is_empty() {
        let element = draft.constant(values.splat.unwrap_or(Scalar::zero(ty.dtype)));
        draft.require(valid, element, &out_of_range(values))
    } else {
        let displacement = row_start(&draft, valid, index, values);
        draft.gather(values, [batch, Affine::constant(0), channel], displacement)
    };
    builder.emit(&draft, element)
}

pub(super) fn scatter(builder: &mut FunctionBuilder, values: &View, indices: &View, updates: &View) -> View {
    let result = builder.snapshot(values);
    let draft = builder.draft(shape![updates.shape()[0], updates.shape()[2]]);
    let [batch, channel] = [0, 1].map(Affine::nth);
    let row = draft.add_dim(updates.shape()[1], DimKind::Sequential);
    let index = draft.load(indices, [batch.clone(), row.clone()]);
    let valid = is_row(index, values);
    let displacement = Some(row_start(&draft, valid, index, values).id);
    let update = draft.load(updates, [batch.clone(), row, channel.clone()]);
    draft.store(Store {
        displacement,
        ..Store::new(draft.access(&result, [batch, Affine::constant(0), channel]), update.id)
    });
    builder.push(&draft);
    result
}

/// Whether `index` lies along the middle axis of `values`.
fn is_row<'a>(index: Expr<'a>, values: &View) -> Expr<'a> {
    let rows = values.shape()[1];
    let index = index.convert(if index.dtype().bits() > 32 { DType::I64 } else { index_type(rows.most()) });
    index.ge(0) & index.lt(rows)
}

fn row_start<'a>(draft: &'a Draft, valid: Expr, index: Expr, values: &View) -> Expr<'a> {
    let index = index.convert(index_type(values.ty.most_elements()));
    draft.require(valid, index, &out_of_range(values)) * values.shape()[2].most()
}

fn out_of_range(values: &View) -> String {
    format!("an index is negative, or not below {}", values.shape()[1])
}

pub(super) fn table(builder: &mut FunctionBuilder, input: &View, table: &View, ty: &ValueType) -> View {
    let signed = input.dtype().signed_storage();
    let draft = builder.draft(&ty.shape);
    let value = draft.broadcast(input).bitcast(signed).convert(DType::I32);
    let entry = |base: i64, index: Expr| match table.splat {
        Some(entry) => draft.constant(entry),
        None => draft.gather(table, [Affine::constant(base)], index),
    };
    let result = if signed == DType::I8 {
        entry(128, value)
    } else {
        // The high nine bits choose two entries, and the low seven interpolate between them.
        let [base, next] = [256, 257].map(|base| entry(base, value >> 7).convert(DType::I32));
        (base << 7) + (next - base) * (value & 127)
    };
    builder.emit(&draft, result.convert(ty.dtype))
}
