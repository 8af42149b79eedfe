//! How to run one tile of a nest: all that the emitter needs to know of a schedule.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::linalg::{Dim, DimId, DimKind, PerDim};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_ir::{ceil_div, ensure};

use crate::nest::{Nest, Panels, ReferenceId};

pub const LINE_BYTES: i64 = 64;
/// A register of bytes has the channels of so many vectors of words.
pub const VECTORS_OF_WORDS: i64 = 4;
/// How far ahead each stream is fetched into the first-level cache. The core's own prefetcher brings it to the second,
/// and hints that overtake that one only hold up the loads.
pub const STREAM_AHEAD_BYTES: i64 = 256;
/// A core fetches this many runs of memory side by side half as fast again as one, if each has at least so many bytes.
pub const STREAMS: i64 = 4;
pub const SHORTEST_STREAM_BYTES: i64 = 8 << 10;
/// Streams are read side by side only if each takes steps of at most this many bytes: a head of 128 floats.
pub const LONGEST_WHOLE_STEP: i64 = 512;
/// A walk down shorter rows comes back to each page while the prefetcher still follows it.
pub const SHORTEST_STREAMED_ROW_BYTES: i64 = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    /// Every dimension, from the outermost loop. Reductions come last.
    pub order: Vec<DimId>,
    /// For each dimension, the most points that one iteration of its loop covers.
    pub unroll: PerDim<i64>,
    pub vector: Option<DimId>,
    pub lanes: i64,
    /// Whether a load moves out of the loops that it does not depend on. It then needs a register of its own.
    pub hoists_loads: bool,
    /// Updates run in the order of this reference's addresses, so that what it loads is soon dead.
    pub update_order: Option<ReferenceId>,
    /// What is broadcast from the lanes of a vector, wherever the innermost loop takes a vector of its elements.
    pub loaded_by_vectors: Option<ReferenceId>,
    pub narrow: Option<Narrow>,
    pub crossed: Option<Crossed>,
    pub sparse: Option<Sparse>,
    pub sliding: Option<Sliding>,
    pub prefetches: Vec<Prefetch>,
    /// References that each update, or each point of a map, fetches ahead, and by how many bytes.
    pub streams: Vec<(ReferenceId, i64)>,
    pub look_ahead: Option<LookAhead>,
    /// What the kernel fetches as it starts, in bytes from a reference: the stretch that each stream is ahead by.
    pub first_fetches: Vec<(ReferenceId, i64)>,
    /// A loop that takes a step in each of [`STREAMS`] equal parts of its range in turn.
    pub interleaved: Option<DimId>,
    /// Whether each multiply of an update is done at all points of the tile before the next, which they then share the
    /// operands of.
    pub interleaves_updates: bool,
    /// Whether what only the epilogue loads, such as a residual, is fetched before the reductions start.
    pub prefetches_epilogue: bool,
    /// How a length that varies is cut, along a dimension that is unrolled and is not that of the vectors.
    pub remainders: Remainders,
    /// A plan with less code, for the inside of the small blocks that only end a length that varies.
    pub minor: Option<Box<Plan>>,
}

/// A product in which one register holds a vector of columns for several `steps` of the innermost loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Narrow {
    pub input: ReferenceId,
    pub weights: ReferenceId,
    pub steps: i64,
}

/// The factors of a product whose pairs of terms are [crossed](Nest::crossing).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Crossed {
    pub input: ReferenceId,
    pub weights: ReferenceId,
}

/// A product of one row, which takes only the steps of its innermost loop at which its input is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sparse {
    pub input: ReferenceId,
    pub weights: ReferenceId,
    /// Whether it multiplies bytes, and makes words of any four steps for a dot product.
    pub makes_words: bool,
    /// Whether each run fetches the weights that the next one needs.
    pub fetches_ahead: bool,
}

impl Sparse {
    /// So many steps are tested at once, with a bit for each.
    pub const RUN: i64 = 64;
}

/// The innermost loop of a window's results, which passes the [words](crate::nest::Leaf::Word) of these `bytes` from
/// each iteration to the next. Within it, all taps are unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sliding {
    pub dim: DimId,
    pub bytes: [ReferenceId; 4],
}

/// What a later step of the loop over `dim` will read. It is fetched evenly over the loops within the current step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prefetch {
    pub reference: ReferenceId,
    pub dim: DimId,
    /// Where each stretch of it starts, in bytes from where the current step does.
    pub starts: Vec<i64>,
    pub stretch_bytes: i64,
}

/// Each point of a gather fetches what it will read so many `iterations` of a loop later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LookAhead {
    pub reference: ReferenceId,
    pub displacement: NodeId,
    pub dim: DimId,
    pub iterations: i64,
}

/// Each size of block needs code of its own. That pays where a small block is much slower for each point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remainders {
    /// Whole blocks, then single points.
    Single,
    /// Whole blocks, then falling powers of two.
    Halved,
    /// As few blocks as can be, whose sizes differ by at most 1.
    Evened,
}

impl Plan {
    /// Loops in the nest's own order, with nothing unrolled but the lanes.
    pub fn plain<Base>(nest: &Nest<Base>, vector: Option<DimId>, lanes: i64) -> Self {
        Self {
            order: nest.dims.ids().collect(),
            unroll: nest.dims.map(|dim| if Some(dim) == vector { lanes } else { 1 }),
            vector,
            lanes,
            hoists_loads: true,
            update_order: None,
            loaded_by_vectors: None,
            narrow: None,
            crossed: None,
            sparse: None,
            sliding: None,
            prefetches: Vec::new(),
            streams: Vec::new(),
            look_ahead: None,
            first_fetches: Vec::new(),
            interleaved: None,
            interleaves_updates: false,
            prefetches_epilogue: false,
            remainders: Remainders::Single,
            minor: None,
        }
    }

    /// Takes the terms of each sum in the order of the plan for the `whole` nest. A result then has the same bits in
    /// whichever tile it falls, and so on any number of threads.
    pub fn order_terms_as(&mut self, whole: &Self, nest: &Nest) {
        let is_reduction = |dim: &DimId| nest.dims[*dim].is_reduction();
        let interleaved = whole.interleaved.filter(is_reduction);
        self.interleaved = interleaved.or(self.interleaved.filter(|dim| !is_reduction(dim)));
        for dim in self.vector.filter(is_reduction).into_iter().chain(interleaved) {
            self.unroll[dim] = whole.unroll[dim];
        }
        self.minor.iter_mut().for_each(|minor| minor.order_terms_as(whole, nest));
    }

    /// The loop along a span needs to know its rows.
    pub fn put_span_within_rows(&mut self, nest: &Nest) {
        let along = self.order.iter().position(|&dim| nest.span_along(dim).is_some());
        let last_row = self.order.iter().rposition(|&dim| nest.span_depends_on(dim));
        if let Some((along, last_row)) = along.zip(last_row).filter(|(along, last_row)| along < last_row) {
            self.order[along..=last_row].rotate_left(1);
        }
        self.minor.iter_mut().for_each(|minor| minor.put_span_within_rows(nest));
    }

    /// Checks that the plan visits each point of `nest` once, in an order that the nest allows.
    pub fn verify(&self, nest: &Nest) -> Result<(), String> {
        ensure!(self.order.iter().copied().sorted().eq(nest.dims.ids()), "the loops are not the dimensions");
        ensure!(
            self.order.iter().is_sorted_by_key(|&dim| nest.dims[dim].is_reduction()),
            "a reduction is an outer loop"
        );
        ensure!(self.unroll.values().all(|&factor| factor >= 1), "a loop has no step");
        for reference in nest.references.values() {
            let is_split = reference.panels.is_some_and(|panels| match nest.is_usual(reference) {
                true => self.unroll[panels.dim].max(panels.width) % self.unroll[panels.dim].min(panels.width) != 0,
                false => panels.width % self.lanes != 0,
            });
            let zipped = reference.panels.and_then(|panels| panels.zipped);
            let takes_pairs = |dim: DimId| self.unroll[dim] == 2 && self.lanes == Panels::ZIPPED_LANES;
            ensure!(zipped.is_none_or(takes_pairs), "the tile does not take the pairs of {}", reference.base);
            ensure!(!is_split, "the tile does not suit the panels of {}", reference.base);
        }
        let keeps_order = |dim: DimId| nest.dims[dim].kind != DimKind::Parallel && !nest.reduces_in_any_order();
        ensure!(!self.interleaved.is_some_and(keeps_order), "a loop whose points must run in order is interleaved");
        let Some(vector) = self.vector else { return Ok(()) };
        ensure!(self.unroll[vector] % self.lanes == 0, "the step along {vector} is not whole vectors");
        ensure!(!nest.span_depends_on(vector), "vectors lie along {vector}, whose points have spans of their own");
        let is_free = match nest.dims[vector].kind {
            DimKind::Parallel => true,
            DimKind::Reduction => nest.reduces_in_any_order(),
            DimKind::Sequential => false,
        };
        ensure!(is_free, "vectors lie along {vector}, whose points must run in order");
        Ok(())
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let step = |&dim: &DimId| {
            if self.unroll[dim] == 1 { dim.to_string() } else { format!("{dim} by {}", self.unroll[dim]) }
        };
        let mut parts = self.order.iter().map(step).collect_vec();
        parts.push(self.vector.map_or("scalar".into(), |dim| format!("vectors of {} along {dim}", self.lanes)));
        parts.extend(self.narrow.map(|narrow| format!("{} steps in a register", narrow.steps)));
        parts.extend(self.crossed.map(|_| "crossed pairs".into()));
        parts.extend(self.sparse.map(|_| "skips zeros".into()));
        parts.extend(self.sliding.map(|sliding| format!("words slide along {}", sliding.dim)));
        parts.extend(self.interleaved.map(|dim| format!("{STREAMS} streams along {dim}")));
        parts.extend(self.prefetches.first().map(|_| "prefetches the next panel".into()));
        parts.extend(self.look_ahead.map(|ahead| format!("fetches rows ahead along {}", ahead.dim)));
        f.write_str(&parts.join(", "))
    }
}

/// The largest piece when `extent` is cut evenly into as few as possible of at most `limit`.
fn even_piece(extent: i64, limit: i64) -> i64 {
    ceil_div(extent, ceil_div(extent, limit.max(1)))
}

/// How many points of a tile's dimension to unroll, of at most `limit`. A length that varies is evened out in the call.
pub(super) fn block_size(dim: Dim, extent: i64, limit: i64) -> i64 {
    if dim.varies() { extent.min(limit.max(1)) } else { even_piece(extent, limit) }
}

/// The side of a register tile along `dim`, which is 1 unless `sides` has it.
pub(super) fn rows_along(mut sides: impl Iterator<Item = (DimId, i64)>, dim: DimId) -> i64 {
    sides.find(|&(own, _)| own == dim).map_or(1, |(_, rows)| rows)
}

/// The lanes for `extent` elements, of at most `full`.
pub(super) fn lanes_for(extent: i64, full: i64) -> i64 {
    full.min((extent as u64).next_power_of_two() as i64)
}
