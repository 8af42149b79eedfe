//! Rounds the input of a product to integers from -127 to 127, with a step for each block of it.

use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, Accumulator, AccumulatorId, Affine, Dim, DimId, Domain, Expr, ExprBuilder, Leaf, Op, PerDim, Store,
    ValueId, Values,
};
use tosa_aot_ir::scalar::{BinaryOp, DotKind, Node, NodeId, UnaryOp, build};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::compressed::Reader;
use tosa_aot_lowering::dataflow::idle_with;

use super::format::Format;

const LARGEST: f64 = 127.0;
/// A block whose magnitudes are all below this counts as zeros, since the reciprocal of its step would overflow.
const SMALLEST_PEAK: f64 = 1e-36;

/// The temporaries that a product reads in place of its input.
pub struct Rounded {
    /// The dimensions of the product that they have an axis for, and the extents of those.
    dims: Vec<DimId>,
    shape: Vec<i64>,
    steps: ValueId,
    /// The sum of each block's integers, times a factor.
    totals: ValueId,
    /// With one more axis, for the fields of a block.
    words: ValueId,
    fields: i64,
}

/// The factor of a product that is not its weights, at a point of another domain.
pub fn input<'a>(builder: ExprBuilder<'a>, reader: &Reader, point: &PerDim<Affine>) -> Expr<'a> {
    fn copy<'a>(builder: ExprBuilder<'a>, op: &Op, id: NodeId, point: &PerDim<Affine>) -> Expr<'a> {
        let node = op.body[id].map(|leaf| leaf.substitute(point), |operand| copy(builder, op, operand, point).id);
        builder.add(node, op.body.dtype(id))
    }
    copy(builder, &reader.op, reader.sum.input.node, point)
}

/// Appends the operations that round. Products that share their input get equal ones, which a later pass merges.
pub fn round(
    reader: &Reader,
    format: &Format,
    dot: DotKind,
    factor: i64,
    values: &mut Values,
    ops: &mut Vec<Op>,
) -> Rounded {
    let (source, block, inner) = (&reader.sum.input.access, format.shape.block, reader.term.inner);
    let mut all = reader.op.dims.clone();
    all[inner].extent /= block;
    let used = all.ids().filter(|&dim| source.uses(dim)).collect_vec();
    let (selected, blocks) = all.select(&used);
    let outer = idle_with(&all, selected.as_parallel(), &values[source.value]);
    let (shape, within) = (all.shape_of(&used), Affine::nth(used.len()));
    let mut temporary = |dtype, each: i64| values.add_temporary(dtype, all.points_of(used.iter().copied()) * each);
    let [steps, reciprocals] = [(); 2].map(|()| temporary(DType::F32, 1));
    let (totals, words) = (temporary(DType::I32, 1), temporary(DType::I32, format.fields()));
    let rounded = Rounded { dims: used, shape, steps, totals, words, fields: format.fields() };

    let with = |last: Dim| {
        let dims: Domain = outer.values().copied().chain([last]).collect();
        Op { dims, origins: reader.op.origins.clone(), ..Op::default() }
    };
    let at = |term: Affine| {
        let mut point = blocks.clone();
        point[inner] = blocks[inner].clone() * block + term;
        point
    };
    let each_block = |value| rounded.access(value, &blocks);
    let each_field = rounded.field(&blocks, within.clone());
    let sum = AccumulatorId::FIRST;

    let mut peaks = with(Dim::reduction(block));
    let update = build(&mut peaks.body, |builder| {
        let magnitude = input(builder, reader, &at(within.clone())).abs();
        // Magnitudes are in the order of their bits, with NaN above all.
        builder.leaf(Leaf::Running(sum), DType::I32).binary(BinaryOp::Max, magnitude.bits())
    });
    peaks.accumulators.push(Accumulator { initial: peaks.body.int(DType::I32, 0), update });
    for value in [steps, reciprocals] {
        let result = build(&mut peaks.body, |builder| {
            let peak = builder.leaf(Leaf::Reduced(sum), DType::I32).bitcast(DType::F32);
            if value == steps {
                peak * (1.0 / LARGEST)
            } else {
                peak.gt(SMALLEST_PEAK).select(peak.lift(LARGEST) / peak, 0)
            }
        });
        peaks.stores.push(Store::new(each_block(value), result));
    }

    let (mut packing, width) = (with(Dim::parallel(format.fields())), 32 / format.group());
    let word = build(&mut packing.body, |builder| {
        let reciprocal = builder.leaf(Leaf::Load(each_block(reciprocals)), DType::F32);
        let members = (0..format.group()).map(|member| {
            let x = input(builder, reader, &at(within.clone() + member * format.fields()));
            ((x * reciprocal).unary(UnaryOp::RoundToEven).truncate() & ((1 << width) - 1)) << (member * width)
        });
        members.reduce(|word, member| word | member).expect("a member")
    });
    packing.stores.push(Store::new(each_field.clone(), word));

    let mut adding = with(Dim::reduction(format.fields()));
    let kind = if dot == DotKind::IntoHalves { DotKind::U8I8 } else { dot };
    let ones = adding.body.constant(Scalar::int(DType::I32, if width == 8 { 0x0101_0101 } else { 0x0001_0001 }));
    let [running, word] = [Leaf::Running(sum), Leaf::Load(each_field)].map(|leaf| adding.body.leaf(leaf, DType::I32));
    let update = adding.body.add(Node::Dot(kind, running, ones, word), DType::I32);
    adding.accumulators.push(Accumulator { initial: adding.body.int(DType::I32, 0), update });
    let total = build(&mut adding.body, |builder| builder.leaf(Leaf::Reduced(sum), DType::I32) * factor);
    adding.stores.push(Store::new(each_block(totals), total));

    ops.extend([peaks, packing, adding]);
    rounded
}

/// Each method takes the dimensions of the product in another domain, where the inner one of the depth counts blocks.
impl Rounded {
    pub fn step<'a>(&self, builder: ExprBuilder<'a>, point: &PerDim<Affine>) -> Expr<'a> {
        builder.leaf(Leaf::Load(self.access(self.steps, point)), DType::F32)
    }

    pub fn total<'a>(&self, builder: ExprBuilder<'a>, point: &PerDim<Affine>) -> Expr<'a> {
        builder.leaf(Leaf::Load(self.access(self.totals, point)), DType::I32)
    }

    pub fn word<'a>(&self, builder: ExprBuilder<'a>, point: &PerDim<Affine>, field: i64) -> Expr<'a> {
        builder.leaf(Leaf::Load(self.field(point, Affine::constant(field))), DType::I32)
    }

    fn access(&self, value: ValueId, point: &PerDim<Affine>) -> Access {
        Access::new(value, &self.shape[..], self.dims.iter().map(|&dim| point[dim].clone()))
    }

    fn field(&self, point: &PerDim<Affine>, field: Affine) -> Access {
        let mut access = self.access(self.words, point);
        access.shape.push(self.fields);
        access.index.push(field);
        access
    }
}
