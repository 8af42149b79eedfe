//! Precomputes the parts of a body that read only constants.
//!
//! ```text
//! y[a, b] = mul(x[a, b], rsqrt(add(variance[b], 1e-5)))    =>    y[a, b] = mul(x[a, b], factor[b])
//! ```
//!
//! No large constant grows, and no constant of a reduction: narrow weights stay narrow.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, Affine, Dim, Function, Leaf, Memory, Op, Store, Value, Values, replace_ops};
use tosa_aot_ir::scalar::{Node, NodeId};

use crate::splat;

/// A table of at most this many bytes may be larger than the constants that it replaces.
const SMALL_TABLE: i64 = 32 << 10;

pub fn hoist_constants(function: &mut Function) {
    replace_ops(&mut function.body, &mut |mut op| {
        hoist(&mut op, &mut function.values);
        vec![op]
    });
    super::dead::remove(function);
}

/// What a node that reads only constants depends on.
#[derive(Clone, Default)]
pub(crate) struct Support {
    /// In rising order.
    pub dims: Vec<usize>,
    /// The most that it reads of any one constant.
    bytes: i64,
}

fn hoist(op: &mut Op, values: &mut Values) {
    let supports = supports(op, values);
    let is_hoistable = |id: NodeId| {
        let Some(Support { dims, bytes }) = &supports[id.index()] else { return false };
        let size = bytes_along(op, dims, op.body.dtype(id));
        let may_grow = size <= SMALL_TABLE && !dims.iter().any(|&dim| op.dims[dim].is_reduction());
        !matches!(op.body[id], Node::Leaf(_) | Node::Const(_)) && (size <= *bytes || may_grow)
    };

    // From the roots down, so that each table replaces as much as it can.
    let (mut needed, mut tables) = (vec![false; op.body.len()], vec![None; op.body.len()]);
    op.roots().for_each(|root| needed[root.index()] = true);
    for (id, node) in op.body.iter().rev() {
        if needed[id.index()] {
            let support = supports[id.index()].as_ref().filter(|_| is_hoistable(id));
            tables[id.index()] = support.and_then(|support| tabulate(op, id, &support.dims, values));
            node.operands().for_each(|operand| needed[operand.index()] |= tables[id.index()].is_none());
        }
    }
    if tables.iter().any(Option::is_some) {
        op.rewrite(|body, id, node, dtype| body.add(tables[id.index()].take().unwrap_or(node), dtype));
        op.prune();
    }
}

fn bytes_along(op: &Op, dims: &[usize], dtype: DType) -> i64 {
    dims.iter().map(|&dim| op.dims[dim].extent).fold(dtype.bytes() as i64, i64::saturating_mul)
}

pub(crate) fn supports(op: &Op, values: &Values) -> Vec<Option<Support>> {
    let mut supports: Vec<Option<Support>> = Vec::new();
    for (_, node) in op.body.iter() {
        let own = match node.leaf() {
            None => Some(Support::default()),
            Some(Leaf::Load(access)) => values[access.value].as_constant().map(|tensor| {
                let dims = (0..op.dims.len()).filter(|&dim| access.uses(dim)).collect_vec();
                let whole = tensor.data.len() as i64;
                let is_gathered = matches!(node, Node::Gather(..));
                Support {
                    bytes: if is_gathered { whole } else { whole.min(bytes_along(op, &dims, tensor.ty.dtype)) },
                    dims,
                }
            }),
            Some(_) => None,
        };
        supports.push(own.and_then(|own| {
            node.operands().try_fold(own, |all, operand| {
                let Support { dims, bytes } = supports[operand.index()].as_ref()?;
                let dims = all.dims.into_iter().merge(dims.iter().copied()).dedup().collect();
                Some(Support { dims, bytes: all.bytes.max(*bytes) })
            })
        }));
    }
    supports
}

/// The node that stands for `id`, unless a `Require` in it fails.
pub(crate) fn tabulate(op: &Op, id: NodeId, dims: &[usize], values: &mut Values) -> Option<Node<Leaf>> {
    let shape: Vec<i64> = dims.iter().map(|&dim| op.dims[dim].extent).collect();
    let table = values.push(Value::temporary(op.body.dtype(id), shape.iter().product()));
    let access = Access::new(table, shape, dims.iter().copied().map(Affine::dim));
    let domain = (0..op.dims.len()).map(|dim| Dim::parallel(if dims.contains(&dim) { op.dims[dim].extent } else { 1 }));
    let stores = vec![Store::new(access.clone(), id)];
    let mut filler = Op { dims: domain.collect(), body: op.body.clone(), stores, ..Op::default() };
    filler.prune();

    let mut memory = Memory::default();
    memory.run(values, &filler).ok()?;
    let tensor = splat::compact(memory.take(values, table));
    let uniform = tensor.as_splat();
    values[table] = Value::constant(tensor);
    Some(uniform.map_or(Node::Leaf(Leaf::Load(access)), Node::Const))
}
