//! Transposes the small source of a map whose large result must lie the other way, as where a segmenter enlarges its
//! scores and returns them as planes. The map would otherwise transpose each source again for every result.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Dim, DimId, Leaf, Op, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_lowering::normalize::normalize;

use super::staging::moved_as;

/// The copy has at most this share of the points of the map.
const LARGEST_SHARE: f64 = 0.5;
/// With fewer in a row, the map has no use for whole vectors.
const SHORTEST_ROW: i64 = 16;

/// Redirects the gathers of `op`, and returns the copies that must run before it.
pub fn turn_sources(op: &mut Op, values: &mut Values) -> Vec<Op> {
    let Some(along) = contiguous_dim(op, values) else { return Vec::new() };
    let gathered = op.body.iter().filter_map(|(_, node)| match node {
        Node::Gather(Leaf::Load(access), _) => Some(access.clone()),
        _ => None,
    });
    gathered.unique().collect_vec().iter().filter_map(|source| turn(source, along, op, values)).collect()
}

/// That of a map's only result, if its layout is not ours to choose.
fn contiguous_dim(op: &Op, values: &Values) -> Option<DimId> {
    let [store] = &op.stores[..] else { return None };
    let is_fixed =
        op.is_elementwise() && !op.varies() && !values[store.access.value].is_temporary() && !op.reads_own_result();
    let position = store.access.position();
    op.dims.parallel().find(|&dim| is_fixed && position.coefficient(dim) == 1 && op.dims[dim].extent >= SHORTEST_ROW)
}

/// Sees the source as matrices with a row for each point of `along`, and transposes each.
fn turn(source: &Access, along: DimId, op: &mut Op, values: &mut Values) -> Option<Op> {
    let (position, value) = (source.position(), &values[source.value]);
    let (rows, columns) = (op.dims[along].extent, Some(position.coefficient(along)).filter(|&stride| stride > 1)?);
    let block = rows * columns;
    let others = position.terms().iter().filter(|&&(dim, _)| dim != along);
    let (outer, inner): (Vec<_>, Vec<_>) = others.partition(|&&(_, stride)| stride % block == 0);
    let matrix = outer.into_iter().map(|(dim, stride)| Affine::term(dim, stride / block)).sum::<Affine>();
    let column = inner.into_iter().map(|(dim, stride)| Affine::term(dim, stride)).sum::<Affine>();
    let (matrix, column) = (matrix + position.constant / block, column + position.constant % block);

    let steps_over_matrices = op.body.iter().all(|(id, node)| match node {
        Node::Gather(Leaf::Load(access), by) if access == source => {
            is_multiple(op, *by, block, values) && op.body.dtype(id) == value.dtype
        }
        _ => !matches!(node.leaf(), Some(Leaf::Load(access)) if access == source),
    });
    let (dtype, matrices) = (value.dtype, value.elements / block);
    let is_small = value.is_temporary() && value.elements as f64 <= LARGEST_SHARE * op.dims.points() as f64;
    let is_exact = value.elements % block == 0
        && source.fill.is_none()
        && matrix.stays_within(&op.dims, matrices)
        && column.stays_within(&op.dims, columns);
    if !(is_small && is_exact && steps_over_matrices) {
        return None;
    }

    let (shape, turned) = ([matrices, columns, rows], values.add_temporary(dtype, matrices * block));
    let from = Access::new(source.value, [matrices, rows, columns], [0, 2, 1].map(Affine::nth));
    let mut copy = Op::copy(from, moved_as(dtype), turned, shape.into_iter().map(Dim::parallel).collect(), &op.origins);
    normalize(&mut copy);
    let turned = Access::new(turned, shape, [matrix, column, Affine::dim(along)]);
    op.map_accesses(|access| if access == source { turned.clone() } else { access.clone() });
    Some(copy)
}

fn is_multiple(op: &Op, id: NodeId, block: i64, values: &Values) -> bool {
    match op.body[id] {
        Node::Const(number) => number.to_i64() % block == 0,
        Node::Leaf(Leaf::Load(ref table)) if table.fill.is_none() => {
            values[table.value].as_constant().is_some_and(|table| table.scalars().all(|own| own.to_i64() % block == 0))
        }
        Node::Binary(BinaryOp::Mul, a, b) => [a, b].into_iter().any(|factor| is_multiple(op, factor, block, values)),
        _ => false,
    }
}
