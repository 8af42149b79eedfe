//! Lays the constant operand of a product out so that neighbors in a workgroup load neighboring vectors of it.
//!
//! ```text
//! floats: w[n, k]   becomes   w[n / 32, k, n % 32]
//! bytes:  w[n, k]   becomes   w[n / 32, k / 4, n % 32, k % 4]
//! ```

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{Access, Affine, DimId, Domain, Leaf, Memory, Module, Op, ValueId, Values, Weight, WeightId};
use tosa_aot_ir::scalar::Node;
use tosa_aot_lowering::dataflow::substitute;
use tosa_aot_lowering::product::SumOfProducts;

use crate::schedule::VECTOR;

/// The columns of a panel, from the best. Where none divides them, they are one panel.
const PANELS: [i64; 2] = [32, 16];

/// The weights that were packed, by the copy that made each.
type Packed = FxHashMap<(WeightId, Op), Weight>;

pub fn pack_weights(module: &mut Module) {
    // A table that is also read as it stands, such as a tied embedding, would be stored twice.
    let mut kept = FxHashSet::default();
    for (op, values) in module.ops() {
        let packed = packable(op, values).map(|sum| sum.weights.load);
        let others =
            op.body.iter().filter(|&(id, _)| Some(id) != packed).filter_map(|(_, node)| match node.leaf()? {
                Leaf::Load(access) => values[access.value].weight(),
                _ => None,
            });
        kept.extend(others);
    }
    let mut packed = Packed::default();
    module.update_ops(|op, values| {
        let is_free =
            |sum: &SumOfProducts| values[sum.weights.access.value].weight().is_some_and(|id| !kept.contains(&id));
        if let Some(sum) = packable(op, values).filter(is_free) {
            pack(op, sum, values, &mut packed);
        }
    });
}

/// The product, if it reads each of its constant weights about once.
fn packable(op: &Op, values: &Values) -> Option<SumOfProducts> {
    SumOfProducts::of(op, values).filter(|sum| {
        let (access, Some(tensor)) = (&sum.weights.access, sum.weights.constant(values)) else { return false };
        sum.columns.iter().any(|&dim| op.dims[dim].extent >= VECTOR)
            && access.fill.is_none()
            && access.distinct_points(&op.dims) <= 2 * tensor.ty.elements()
    })
}

fn pack(op: &mut Op, sum: SumOfProducts, values: &mut Values, packed: &mut Packed) {
    let (result, input) = (op.stores[0].access.position(), sum.input.access.position());
    let wide = sum.columns.iter().copied().filter(|&dim| op.dims[dim].extent >= VECTOR);
    let mut column = wide.min_by_key(|&dim| result.coefficient(dim).abs()).expect("a wide column");
    let depth = sum.depth.iter().copied().filter(|&dim| sum.weights.access.uses(dim));
    let depth = depth.sorted_by_key(|&dim| Reverse(input.coefficient(dim).abs())).collect_vec();

    let mut order = sum.batch.iter().chain(&sum.columns).copied().filter(|&dim| dim != column).collect_vec();
    let is_wide = op.dims[column].extent > PANELS[0];
    if let Some(panel) = PANELS.into_iter().filter(|_| is_wide).find_map(|width| split_dim(op, column, width)) {
        order.push(std::mem::replace(&mut column, panel));
    }
    let are_bytes =
        sum.operands().iter().all(|operand| operand.stored.bytes() == 1 && operand.narrow_offset().is_some());
    let word = depth.last().filter(|_| are_bytes).and_then(|&dim| split_dim(op, dim, 4));
    order.extend(depth.into_iter().chain([column]).chain(word));

    let weights = SumOfProducts::of(op, values).expect("the same product").weights;
    let rounded_up = |dim: DimId| ceil_div(op.dims[dim].extent, VECTOR) * VECTOR;
    let shape =
        order.iter().map(|&dim| if dim == column { rounded_up(dim) } else { op.dims[dim].extent }).collect_vec();
    let (domain, point) = op.dims.select(&order);
    let domain = domain.values().map(|dim| dim.resized(dim.extent)).collect::<Domain>();
    let copy = |from: ValueId, to: ValueId| {
        let source = Access { value: from, ..weights.access.substitute(&point) };
        let mut copy = Op::copy(source, weights.stored, to, domain.as_parallel(), &[]);
        copy.stores[0].access.shape = shape.clone();
        copy
    };
    let (source, target) = (weights.access.value, values.add_temporary(weights.stored, shape.iter().product()));
    let nameless = copy(ValueId::from_u32(0), ValueId::from_u32(0));
    let weight = packed.entry((values[source].weight().expect("a constant"), nameless)).or_insert_with(|| {
        let mut memory = Memory::default();
        memory.run(values, &copy(source, target)).expect("a copy within its tensors");
        values.pool().intern(memory.take(values, target))
    });
    values[target] = weight.clone().into();
    let access = Access::new(target, shape, order.into_iter().map(Affine::dim));
    let load = op.body.add(Node::Leaf(Leaf::Load(access)), weights.stored);
    substitute(op, &[(weights.load, load)]);
}

/// Cuts a dimension into pieces of `inner` points, if it has several, and returns the new dimension that runs over one.
fn split_dim(op: &mut Op, dim: DimId, inner: i64) -> Option<DimId> {
    let whole = op.dims[dim];
    if whole.varies() || whole.extent <= inner || whole.extent % inner != 0 {
        return None;
    }
    let (mut dims, mut replacements) = (op.dims.clone(), op.dims.identity());
    dims[dim] = whole.resized(whole.extent / inner);
    let new = dims.push(whole.resized(inner));
    replacements[dim] = Affine::term(dim, inner) + Affine::dim(new);
    op.reindex(dims, &replacements);
    Some(new)
}
