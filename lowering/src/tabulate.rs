//! Evaluates the nodes of a body that read only constants, into tables.

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Dim, DimId, Leaf, Memory, Op, Store, Values};
use tosa_aot_ir::scalar::{Node, NodeId};
use tosa_aot_ir::{DType, Tensor};

use crate::splat;

/// What a node that reads only constants depends on.
#[derive(Clone, Default)]
pub struct Support {
    /// In rising order.
    pub dims: Vec<DimId>,
    /// The most that it reads of any one constant.
    pub bytes: i64,
}

/// The size of a table along `dims`.
pub fn bytes_along(op: &Op, dims: &[DimId], dtype: DType) -> i64 {
    op.dims.points_of(dims.iter().copied()).saturating_mul(dtype.bytes() as i64)
}

/// `None` for each node that reads something else than constants.
pub fn supports(op: &Op, values: &Values) -> SecondaryMap<NodeId, Option<Support>> {
    let mut supports = SecondaryMap::<NodeId, Option<Support>>::new();
    for (id, node) in op.body.iter() {
        let own = match node.leaf() {
            None => (!matches!(node, Node::Size(_))).then(Support::default),
            Some(Leaf::Load(access)) if !access.ends.is_empty() => None,
            Some(Leaf::Load(access)) => values[access.value].as_constant().map(|tensor| {
                let dims = op.dims.ids().filter(|&dim| access.uses(dim)).collect_vec();
                let whole = tensor.data.len() as i64;
                let is_gathered = matches!(node, Node::Gather(..));
                let bytes = if is_gathered { whole } else { whole.min(bytes_along(op, &dims, tensor.ty.dtype)) };
                Support { dims, bytes }
            }),
            Some(_) => None,
        };
        supports[id] = own.and_then(|own| {
            node.operands().try_fold(own, |all, operand| {
                let Support { dims, bytes } = supports[operand].as_ref()?;
                let dims = all.dims.into_iter().merge(dims.iter().copied()).dedup().collect();
                Some(Support { dims, bytes: all.bytes.max(*bytes) })
            })
        });
    }
    supports
}

/// The node that stands for `id`, unless a `Require` in it fails.
pub fn tabulate(op: &Op, id: NodeId, dims: &[DimId], values: &mut Values) -> Option<Node<Leaf>> {
    let (access, tensor) = table_of(op, id, dims, values)?;
    let tensor = splat::compact(tensor);
    let uniform = tensor.as_splat();
    values.set_constant(access.value, tensor);
    Some(uniform.map_or(Node::Leaf(Leaf::Load(access)), Node::Const))
}

/// The value of `id` at each point of `dims`, and how the operation would read those from a new temporary.
pub fn table_of(op: &Op, id: NodeId, dims: &[DimId], values: &mut Values) -> Option<(Access, Tensor)> {
    let table = values.add_temporary(op.body.dtype(id), op.dims.points_of(dims.iter().copied()));
    let access = Access::along(table, &op.dims, dims);
    let domain = op.dims.iter().map(|(dim, own)| Dim::parallel(if dims.contains(&dim) { own.extent } else { 1 }));
    let stores = vec![Store::new(access.clone(), id)];
    let mut filler = Op { dims: domain.collect(), body: op.body.clone(), stores, ..Op::default() };
    filler.prune();

    let mut memory = Memory::default();
    memory.run(values, &filler).ok()?;
    Some((access, memory.take(values, table)))
}
