//! Walks over constants: the operand of a sum of products, and the tables of gathers.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Affine, DimId, Domain, Leaf, Module, Op, Storage, Values, Weight};
use tosa_aot_ir::scalar::{Node, build};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

/// Starts each sum with `factor` times the sum of its weights, besides what it started with.
pub fn add_weight_sums(op: &mut Op, weights: &Access, factor: i64, values: &mut Values) {
    if factor == 0 {
        return;
    }
    let (tensor, position) = (values[weights.value].as_constant().expect("a constant"), weights.position());
    let (depth, repeats): (Vec<DimId>, Vec<DimId>) = op.dims.reductions().partition(|&dim| weights.uses(dim));
    let kept = op.dims.kept().filter(|&dim| weights.uses(dim)).collect_vec();
    let factor = repeats.iter().fold(factor, |factor, &dim| factor.wrapping_mul(op.dims[dim].extent));
    let terms = offsets(&position, &op.dims, &depth);
    let sum = |start: i64| {
        let weights = terms.iter().map(|term| tensor.get((position.constant + start + term) as usize).to_i64());
        Scalar::int(DType::I32, weights.sum::<i64>().wrapping_mul(factor))
    };
    let sums = offsets(&position, &op.dims, &kept).into_iter().map(sum);
    let sums = Tensor::from_scalars(TensorType::new(DType::I32, op.dims.shape_of(&kept)), sums);
    let sums = Leaf::Load(Access::along(values.add_constant(sums), &op.dims, &kept));
    let initial = &mut op.accumulators[AccumulatorId::FIRST].initial;
    *initial = build(&mut op.body, |builder| builder.get(*initial) + builder.leaf(sums, DType::I32));
}

/// What `position` gains at each point of `over`, in row-major order.
pub fn offsets(position: &Affine, dims: &Domain, over: &[DimId]) -> Vec<i64> {
    strided_offsets(over.iter().map(|&dim| (dims[dim].extent, position.coefficient(dim))))
}

/// The offset of each point of nested loops, which are pairs of an extent and a stride, from the outermost.
pub fn strided_offsets(loops: impl IntoIterator<Item = (i64, i64)>) -> Vec<i64> {
    loops.into_iter().fold(vec![0], |offsets, (extent, stride)| {
        offsets.iter().flat_map(|offset| (0..extent).map(move |step| offset + step * stride)).collect()
    })
}

/// The constants that some operation gathers from.
pub fn gathered_weights(module: &Module) -> Vec<Weight> {
    let gathered = module.ops().flat_map(|(op, values)| {
        op.body.iter().filter_map(move |(_, node)| match node {
            Node::Gather(Leaf::Load(access), _) if let Storage::Constant(weight) = &values[access.value].storage => {
                (values[access.value].elements > 0).then(|| weight.clone())
            }
            _ => None,
        })
    });
    gathered.unique_by(Weight::id).collect()
}
