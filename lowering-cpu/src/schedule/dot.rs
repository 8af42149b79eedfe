//! Turns sums of products of narrow integers, or of `bf16`, into dot product instructions.

use std::sync::Arc;

use tosa_aot_ir::linalg::{AccumulatorId, Affine, DimId, Domain, Values};
use tosa_aot_ir::scalar::{DotKind, Node, NodeId};
use tosa_aot_ir::{DType, ceil_div};
use tosa_aot_lowering::product::{Operand, SumOfProducts};
use tosa_aot_machine::Target;

use super::pack::Unpacked;
use crate::nest::{Leaf, Nest, ReferenceId};

/// Takes two or four steps of the innermost reduction at once where that can be done, and else one in each lane.
/// `dims` are those of the sum, which the nest may have merged.
pub fn introduce(
    nest: &mut Nest,
    sum: &SumOfProducts,
    dims: &Domain,
    weights: &mut Unpacked,
    values: &Values,
    target: &Target,
) {
    match dot_kind(sum, dims, values, target).zip(contiguous_depth(nest, sum, values)) {
        Some((kind, depth)) => across_depth(nest, sum, kind, depth, weights),
        None => within_lanes(nest, sum, weights, target),
    }
}

/// As [`introduce`], for a window. Each lane has inputs of its own there, so shuffles must put a word of its taps
/// together. Neighboring results share those words.
pub fn across_taps(nest: &mut Nest, sum: &SumOfProducts, unpacked: &mut Unpacked, target: &Target) {
    let [input, weights] = sum.operands().map(|operand| nest.reference_of(operand.load));
    // Of equals the outermost wins, since a tile's results lie along the innermost, and each column then has one word.
    let dims = nest.dims.reductions().filter(|&dim| nest.references[weights].uses(dim) && !nest.has_varying_loop(dim));
    let choices = dims.filter_map(|dim| Some((dim, Words::of(nest.dims[dim].extent)?)));
    let fewest = choices.min_by_key(|&(dim, words)| nest.dims.depth() / nest.dims[dim].extent * words.count);
    let Some((kind, (depth, words))) = byte_kind(sum, target).zip(fewest) else {
        return within_lanes(nest, sum, unpacked, target);
    };

    let (mut dims, mut steps) = (nest.dims.clone(), nest.dims.identity());
    let (first, mut bytes) = (nest.references[input].clone(), [input; 4]);
    for tap in 1..words.taps {
        let mut later = first.clone();
        steps[depth] = Affine::dim(depth) + tap;
        later.reindex(&steps);
        bytes[tap as usize..].fill(nest.references.push(later));
    }
    (dims[depth].extent, steps[depth]) = (words.count, Affine::term(depth, words.step));
    nest.reindex(dims, &steps);
    unpacked.share_lanes(4, Some((depth, words.step)));
    nest.references[weights].element_bytes = 4;
    let word = Arc::make_mut(&mut nest.body).leaf(Leaf::Word(bytes), DType::I32);
    replace_update(nest, kind, word, weights);
}

/// Words that each hold some `taps`, and start `step` apart. So that none reads past the last tap, they may overlap: a
/// tap that two words hold has a zero weight in the first.
#[derive(Clone, Copy)]
struct Words {
    count: i64,
    taps: i64,
    step: i64,
}

impl Words {
    /// The fewest that cover `extent` taps, if those are several.
    fn of(extent: i64) -> Option<Self> {
        let shapes = (2..=4).flat_map(|taps| (2..=taps).map(move |step| (taps, step)));
        let fitting = shapes.filter(|&(taps, step)| taps <= extent && (extent - taps) % step == 0);
        let words = fitting.map(|(taps, step)| Self { count: (extent - taps) / step + 1, taps, step });
        words.min_by_key(|words| words.count)
    }
}

fn dot_kind(sum: &SumOfProducts, dims: &Domain, values: &Values, target: &Target) -> Option<DotKind> {
    if sum.is_of_bf16() {
        return target.multiplies_bf16.then_some(DotKind::Bf16);
    }
    byte_kind(sum, target).or_else(|| match (narrow_type(sum, &sum.input)?, narrow_type(sum, &sum.weights)?) {
        (DType::U8, DType::I8) if target.prefers_small_bytes() && sum.has_small_weights(dims, values) => {
            Some(DotKind::U8I7)
        }
        (DType::I16, DType::I8 | DType::I16) => Some(DotKind::I16I16),
        _ => None,
    })
}

/// The CPU's own dot product of bytes, if the operands have its types.
pub fn byte_kind(sum: &SumOfProducts, target: &Target) -> Option<DotKind> {
    let types = (narrow_type(sum, &sum.input)?, narrow_type(sum, &sum.weights)?);
    let fits = matches!(
        (target.dot, types),
        (DotKind::U8I8, (DType::U8, DType::I8)) | (DotKind::I8I8, (DType::I8, DType::I8))
    );
    fits.then_some(target.dot)
}

/// The innermost reduction, if the input can be loaded a word at a time along it.
fn contiguous_depth(nest: &Nest, sum: &SumOfProducts, values: &Values) -> Option<DimId> {
    let [input, weights] = sum.operands().map(|operand| &nest.references[nest.reference_of(operand.load)]);
    let depth = nest.dims.reductions().next_back()?;
    // A last word that is short reads on, against zero weights. Only a temporary has room for that, and
    // only integers are sure to vanish.
    let is_whole_words = nest.dims[depth].extent * input.element_bytes % 4 == 0;
    let has_room = is_whole_words || (values[input.base].is_temporary() && sum.dtype.is_integer());
    let is_guarded = input.tested().any(|index| index.uses(depth));
    (input.stride(depth) == 1 && !is_guarded && has_room && weights.uses(depth)).then_some(depth)
}

fn across_depth(nest: &mut Nest, sum: &SumOfProducts, kind: DotKind, depth: DimId, unpacked: &mut Unpacked) {
    let [input, weights] = sum.operands().map(|operand| nest.reference_of(operand.load));
    let group = 4 / nest.references[input].element_bytes;
    let (mut dims, mut steps) = (nest.dims.clone(), nest.dims.identity());
    dims[depth].extent = ceil_div(dims[depth].extent, group);
    steps[depth] = Affine::term(depth, group);
    nest.reindex(dims, &steps);

    let read = &mut nest.references[input];
    read.fill *= if group == 4 { 0x0101_0101 } else { 0x0001_0001 };
    read.element_bytes = 4;
    nest.references[weights].element_bytes *= group;
    unpacked.share_lanes(group, Some((depth, group)));
    let word = Arc::make_mut(&mut nest.body).leaf(Leaf::Load(input), DType::I32);
    replace_update(nest, kind, word, weights);
}

/// Takes one product in each lane, where that pays. A zero beside each weight cancels the upper half of the widened
/// input.
fn within_lanes(nest: &mut Nest, sum: &SumOfProducts, unpacked: &mut Unpacked, target: &Target) {
    let is_narrow = narrow_type(sum, &sum.input).is_some() && narrow_type(sum, &sum.weights) == Some(DType::I16);
    if target.dot_is_multiply && is_narrow {
        let weights = nest.reference_of(sum.weights.load);
        nest.references[weights].element_bytes = 4;
        unpacked.share_lanes(2, None);
        replace_update(nest, DotKind::I16I16, sum.input.node, weights);
    }
}

fn replace_update(nest: &mut Nest, kind: DotKind, input: NodeId, weights: ReferenceId) {
    let lane = if nest.references[weights].element_bytes == 2 { DType::I16 } else { DType::I32 };
    let body = Arc::make_mut(&mut nest.body);
    let running = body.leaf(Leaf::Running(AccumulatorId::FIRST), kind.sum_type());
    let weights = body.leaf(Leaf::Load(weights), lane);
    nest.accumulators[AccumulatorId::FIRST].update =
        body.add(Node::Dot(kind, running, input, weights), kind.sum_type());
}

/// The type in memory of an operand that is only widened to `I32`.
fn narrow_type(sum: &SumOfProducts, operand: &Operand) -> Option<DType> {
    let is_widened = sum.dtype == DType::I32 && operand.narrow_offset() == Some(0);
    (is_widened && matches!(operand.stored, DType::I8 | DType::U8 | DType::I16)).then_some(operand.stored)
}
