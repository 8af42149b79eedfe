//! Keeps an operation's vectors whole when its results go to another place. A pixel shuffle, for one, splits the
//! channels of a convolution, and sends the last few to the columns of the picture.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, DimId, Op, Values};

use crate::Device;

/// `moved` is `op` with finer dimensions and other stores. Returns it, with its dimensions in an order that lets the
/// device's vectors be contiguous in each result. Where there is none, a separate transpose is the faster way.
pub(crate) fn with_whole_vectors(op: &Op, moved: Op, values: &Values, device: &Device) -> Option<Op> {
    let Some(dim) = (device.vector_dim)(&moved, values) else { return Some(moved) };
    let extent = (device.vector_dim)(op, values).map_or(moved.dims[dim].extent, |own| op.dims[own].extent);
    // The dimensions that it was split into, from the innermost.
    let pieces = (0..=dim.index()).rev().map(DimId::new).scan(1, |inner, piece| {
        (*inner < extent || piece == dim).then(|| *inner *= moved.dims[piece].extent).map(|()| piece)
    });
    let (pieces, lanes) = (pieces.collect_vec(), extent.min(device.lanes));
    let is_whole = |pieces: &[DimId]| {
        moved.stores.iter().all(|store| contiguous_run(&store.access, pieces, &moved, values, device) >= lanes)
    };
    // A layout could join short innermost pieces with the next, but a reader that sees the result in another shape may
    // rule that out. A long piece that lies innermost already needs no layout.
    let lies_ready = |&&piece: &&DimId| {
        moved.dims[dim].extent < lanes.min(moved.dims[piece].extent)
            && moved.stores.iter().all(|store| store.access.position().coefficient(piece) == 1)
    };
    let ready = pieces.iter().find(lies_ready).filter(|&&piece| is_whole(&[piece]));
    if ready.is_none() && is_whole(&pieces) {
        return Some(moved);
    }
    let long = *ready.or_else(|| pieces.iter().find(|&&piece| is_whole(&[piece])))?;
    let order = moved.dims.ids().sorted_by_key(|&own| if own == long { (dim, 1) } else { (own, 0) }).collect_vec();
    let ((dims, replacements), mut moved) = (moved.dims.select(&order), moved);
    moved.reindex(dims, &replacements);
    Some(moved)
}

/// How many points of the first `pieces` can lie side by side in a result. An output cannot be laid out to suit its
/// producer, and a temporary only by whole axes.
fn contiguous_run(store: &Access, pieces: &[DimId], op: &Op, values: &Values, device: &Device) -> i64 {
    let mut run = 1;
    if !values[store.value].is_temporary() {
        let position = store.position();
        for &piece in pieces.iter().take_while(|&&piece| position.coefficient(piece) > 0) {
            run *= if position.coefficient(piece) == run { op.dims[piece].extent } else { break };
        }
        return run;
    }
    for (number, &piece) in pieces.iter().enumerate() {
        let axis = store.index.iter().find(|index| index.uses(piece));
        if number == 0 && axis.is_some_and(|index| index.coefficient(piece) > device.lanes) {
            break;
        }
        run *= op.dims[piece].extent;
        let has_other_dims = |index: &Affine| index.terms().iter().any(|(dim, _)| !pieces.contains(dim));
        if axis.is_some_and(has_other_dims) {
            break;
        }
    }
    run
}
