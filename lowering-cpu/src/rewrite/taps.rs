//! Makes columns of the taps of a convolution that has too few output channels to fill a vector, as the last layer of
//! an image-to-image network has.
//!
//! ```text
//! y[p, o] = sum over t, c of x[p + t, c] * w[o, t, c]      becomes      z[p, t, o] = sum over c of x[p, c] * w[o, t, c]
//!                                                                       y[p, o] = sum over t of z[p + t, t, o]
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Affine, Dim, DimId, DimKind, Leaf, Module, Op, Store, Values};
use tosa_aot_ir::scalar::build;
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::{Decode, SumOfProducts};

use crate::pattern::sliding_axes;

const MOST_CHANNELS: i64 = 4;
/// With one channel, vectors can lie along the pixels instead, unless so many of the input's channels lie between two.
const FEWEST_INPUT_CHANNELS_OF_ONE: i64 = 32;
/// Taps are taken while the columns stay within a register tile.
const MOST_COLUMNS: i64 = 32;
/// The parts of more lie too far apart to be added up quickly.
const MOST_TAPS: i64 = 16;
/// With a shorter sum left, storing its parts costs more than the idle lanes did.
const FEWEST_TERMS: i64 = 16;

/// An axis of the input whose index is `place + dilation * tap`, plus a constant.
#[derive(Clone, Copy)]
struct Slide {
    place: DimId,
    tap: DimId,
    dilation: i64,
}

pub fn spread_taps(module: &mut Module) -> bool {
    module.replace_ops(|op, values| {
        let sum = SumOfProducts::of(op, values)?;
        let slides = slides(op, &sum, values);
        (!slides.is_empty()).then(|| spread(op, &sum, &slides, values).into())
    })
}

/// Those whose taps are to become columns, outermost first.
fn slides(op: &Op, sum: &SumOfProducts, values: &Values) -> Vec<Slide> {
    let (input, channels) = (&sum.input.access, op.dims.points_of(sum.columns.iter().copied()));
    let is_deep =
        |dim: DimId| input.position().coefficient(dim) == 1 && op.dims[dim].extent >= FEWEST_INPUT_CHANNELS_OF_ONE;
    // Where sizes vary, the tasks of a long signal would add megabytes of tables for a small gain.
    let is_lone = channels == 1 && !op.dims.varies();
    let gains = match sum.dtype {
        DType::F32 => (2..=MOST_CHANNELS).contains(&channels) || (is_lone && op.dims.reductions().any(is_deep)),
        // Two channels take dot products as they are.
        DType::I32 => is_lone,
        _ => false,
    };
    let is_suitable = gains
        && sum.batch.is_empty()
        && sum.weights.constant(values).is_some()
        && sum.operands().iter().all(|operand| matches!(operand.decode, Decode::Plain | Decode::Converted { .. }))
        && !(op.plain_sums || op.dims.has_sequential() || op.dims.depth_varies() || op.reads_own_result());
    let slide = |axis: usize| {
        let mut terms =
            input.index[axis].terms().iter().copied().sorted_by_key(|&(dim, _)| op.dims[dim].is_reduction());
        let [(place, 1), (tap, dilation @ 1..)] = terms.by_ref().collect_array()? else { return None };
        let is_alone = |dim: DimId| input.index.iter().filter(|index| index.uses(dim)).count() == 1;
        // The first operation also runs over the places that only the last taps reach.
        let adds_little = dilation * (op.dims[tap].extent - 1) <= op.dims[place].extent / 2;
        let ends_slide =
            input.ends.iter().all(|end| end.index.coefficient(tap) == dilation * end.index.coefficient(place));
        (is_alone(place) && is_alone(tap) && adds_little && ends_slide && op.dims[place].size().least() >= 1)
            .then_some(Slide { place, tap, dilation })
    };
    let mut taps = 1;
    let fits = |slide: &Slide| {
        taps *= op.dims[slide.tap].extent;
        taps <= MOST_TAPS && channels * taps <= MOST_COLUMNS && op.dims.depth() / taps >= FEWEST_TERMS
    };
    let all = sliding_axes(op, input).filter(|_| is_suitable).filter_map(slide).collect_vec();
    all.into_iter().rev().take_while(fits).collect_vec().into_iter().rev().collect()
}

fn spread(op: &Op, sum: &SumOfProducts, slides: &[Slide], values: &mut Values) -> [Op; 2] {
    let (taps, id) = (slides.iter().map(|slide| slide.tap).collect_vec(), AccumulatorId::FIRST);
    let (mut first, mut reached, mut without_taps) = (op.clone(), op.dims.identity(), op.dims.identity());
    for &Slide { place, tap, dilation } in slides {
        first.dims[place] = Dim::parallel(op.dims[place].size() + dilation * (op.dims[tap].extent - 1));
        first.dims[place].extent = op.dims[place].extent + dilation * (op.dims[tap].extent - 1);
        first.dims[tap].kind = DimKind::Parallel;
        reached[place] = Affine::dim(place) + Affine::term(tap, dilation);
        without_taps[tap] = Affine::default();
    }
    let kept = [&sum.rows[..], &taps, &sum.columns].concat();
    let partials = values.add_temporary(sum.dtype, first.dims.points_of(kept.iter().copied()));
    let partials = Access::along(partials, &first.dims, &kept);
    first.accumulators[id].initial = first.body.constant(if sum.dtype.is_float() {
        Scalar::float(sum.dtype, -0.0)
    } else {
        Scalar::zero(sum.dtype)
    });
    first.stores = vec![Store::new(partials.clone(), first.body.leaf(Leaf::Reduced(id), sum.dtype))];
    first.map_accesses(|own| if *own == sum.input.access { own.substitute(&without_taps) } else { own.clone() });
    let (dims, order) = first.dims.select(&kept.into_iter().chain(first.dims.reductions()).collect_vec());
    first.reindex(dims, &order);

    let mut second = op.clone();
    for dim in op.dims.reductions().filter(|dim| !taps.contains(dim)) {
        second.dims[dim] = Dim::reduction(1);
    }
    second.accumulators[id].update = build(&mut second.body, |builder| {
        let [running, partial] = [Leaf::Running(id), Leaf::Load(partials.substitute(&reached))];
        builder.leaf(running, sum.dtype) + builder.leaf(partial, sum.dtype)
    });
    [first, second].map(|mut op| {
        op.prune();
        normalize(&mut op);
        op
    })
}
