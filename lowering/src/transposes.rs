//! Reads a weight from the table that it is the transpose of, so that only the table is stored. Exporters write a
//! language model's tied embeddings this way.
//!
//! ```text
//! e = gather table[row, c];  y = sum of x[c] * w[c, row]      becomes      ...;  y = sum of x[c] * table[row, c]
//! ```

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Access, Module, Storage, Weight, WeightId};
use tosa_aot_ir::{Tensor, mapped};

use crate::product::SumOfProducts;
use crate::weights::gathered_weights;

/// The comparison goes by strips of this many rows, whose lines then stay in cache.
const STRIP_ROWS: usize = 32;

pub(crate) fn share_transposes(module: &mut Module) -> bool {
    // A matrix and its transpose have the same type, size and corners.
    let corners = |tensor: &Tensor| (tensor.ty.clone(), tensor.get(0), tensor.get(tensor.ty.elements() as usize - 1));
    let tables = gathered_weights(module).into_iter().into_group_map_by(|table| corners(table.tensor()));
    if tables.is_empty() {
        return false;
    }
    let mut found: FxHashMap<(WeightId, i64), Option<Weight>> = FxHashMap::default();
    module.update_ops(|op, values| {
        let Some(SumOfProducts { weights, .. }) = SumOfProducts::of(op, values) else { return };
        let (Storage::Constant(own), access) = (&values[weights.access.value].storage, &weights.access) else { return };
        let axes = (0..access.shape.len()).filter(|&axis| access.shape[axis] > 1).collect_vec();
        let (&[outer, inner], None) = (&axes[..], access.fill) else { return };
        let table = found.entry((own.id(), access.shape[outer])).or_insert_with(|| {
            let mut alike = tables.get(&corners(own.tensor()))?.iter().filter(|table| *table != own);
            alike.find(|table| is_transpose(own.tensor(), table.tensor(), access.shape[outer] as usize)).cloned()
        });
        let Some(table) = table.clone() else { return };
        [own, &table].iter().for_each(|weight| mapped::release(&weight.tensor().data));

        let transposed = Access::new(
            values.push(table.into()),
            [inner, outer].map(|axis| access.shape[axis]),
            [inner, outer].map(|axis| access.index[axis].clone()),
        );
        op.map_accesses(|other| if other == access { transposed.clone() } else { other.clone() });
    });
    found.values().any(Option::is_some)
}

/// Whether `matrix`, which has `rows` rows, has the bits of the transpose of `other`.
fn is_transpose(matrix: &Tensor, other: &Tensor, rows: usize) -> bool {
    match matrix.ty.dtype.bytes() {
        1 => is_transpose_of::<1>(&matrix.data, &other.data, rows),
        2 => is_transpose_of::<2>(&matrix.data, &other.data, rows),
        4 => is_transpose_of::<4>(&matrix.data, &other.data, rows),
        _ => is_transpose_of::<8>(&matrix.data, &other.data, rows),
    }
}

fn is_transpose_of<const SIZE: usize>(matrix: &[u8], other: &[u8], rows: usize) -> bool {
    let (matrix, other) = (matrix.as_chunks::<SIZE>().0, other.as_chunks::<SIZE>().0);
    let columns = matrix.len() / rows;
    other.par_chunks(STRIP_ROWS * rows).enumerate().all(|(number, strip)| {
        (0..rows).all(|row| {
            let run = &matrix[row * columns + number * STRIP_ROWS..][..strip.len() / rows];
            run.iter().eq(strip[row..].iter().step_by(rows))
        })
    })
}
