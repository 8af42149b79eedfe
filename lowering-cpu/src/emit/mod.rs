//! Turns a nest and its plan into a kernel: loops with exact tails around an unrolled tile of vectors.

mod arithmetic;
mod blocks;
mod crossed;
mod evaluate;
mod interleave;
mod memory;
mod narrow;
mod position;
mod prefetch;
mod rare;
mod reduce;
mod scatter;
mod span;
mod sparse;
mod varying;
mod words;

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use indexmap::IndexSet;
use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{DimId, PerDim};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_ir_cpu::loops::{Builder, Statement, Type, Value};

use crate::nest::{LocalNest, ReferenceId};
use crate::schedule::Plan;

/// Results are finished this many at a time, so that their instructions interleave.
const INTERLEAVED_POINTS: usize = 4;
const FEWEST_NETWORK_STORES: usize = 8;

/// `messages` has all that the nest can fail with.
pub fn emit(nest: &LocalNest, plan: &Plan, messages: &IndexSet<Arc<str>>) -> (PrimaryMap<Value, Type>, Vec<Statement>) {
    let cases = nest.rare_condition().map(|condition| rare::Cases::new(nest, condition));
    let cursors = nest.dims.map(|_| Cursor::default());
    let (builder, ranges, open_blocks, words) = (Builder::default(), nest.whole(), Vec::new(), words::Words::new());
    let mut emitter = Emitter { nest, plan, messages, builder, cursors, ranges, open_blocks, words };
    emitter.unless_empty(|emitter| match &cases {
        Some(cases) => emitter.either_case(cases),
        None => {
            emitter.prefetch_starts();
            emitter.loops_from(0);
        }
    });
    emitter.builder.finish()
}

struct Emitter<'a> {
    nest: &'a LocalNest,
    plan: &'a Plan,
    messages: &'a IndexSet<Arc<str>>,
    builder: Builder,
    cursors: PerDim<Cursor>,
    /// What the loops over each dimension cover: all of it, or one part of a long sum.
    ranges: PerDim<Range<i64>>,
    /// The open loops over such parts, which move the ranges on. Also the starts of loops that are found in the call.
    open_blocks: Vec<(DimId, Cursor)>,
    words: words::Words,
}

/// A run of equal blocks of one dimension. The block being emitted begins at `start + index * size`.
#[derive(Clone, Copy, Default)]
struct Cursor {
    index: Option<Value>,
    start: i64,
    size: i64,
    count: i64,
    blocks_before: i64,
    /// If the block is a last vector whose length is found in the call, that length.
    lanes: Option<Value>,
}

/// One vector or scalar of the unrolled tile.
#[derive(Clone)]
struct Point {
    /// From the start of each dimension's block.
    offsets: PerDim<i64>,
    /// How many lanes lie within the domain.
    active: u16,
    /// How many of those a call has, unless it has all.
    varying: Option<Value>,
}

impl Point {
    /// The same, at another offset along one dimension.
    fn at(&self, dim: DimId, offset: i64) -> Self {
        let mut moved = self.clone();
        moved.offsets[dim] = offset;
        moved
    }
}

type LoopBody<'a, 'b> = dyn Fn(&mut Emitter<'a>, Vec<Value>) -> Vec<Value> + 'b;

impl<'a> Emitter<'a> {
    /// Emits the nest, within the first `open` loops of the plan.
    fn loops_from(&mut self, open: usize) {
        let outer = self.plan.order.iter().take_while(|&&dim| !self.nest.dims[dim].is_reduction()).count();
        let (outer, reductions) = self.plan.order.split_at(outer);
        self.loops(&outer[open..], Vec::new(), &|emitter, _| {
            let points = emitter.points(outer);
            emitter.prefetch_epilogue(&points);
            if emitter.nest.accumulators.is_empty() {
                emitter.prefetch_streams(points.iter());
            }
            let reduced = emitter.reduce(reductions, &points);
            let reduced = emitter.settle_zeros(reduced);
            emitter.finish(&points, &reduced);
            Vec::new()
        });
    }

    /// Emits `body` within loops over `dims`, once for each size of block.
    fn loops(&mut self, dims: &[DimId], mut carried: Vec<Value>, body: &LoopBody<'a, '_>) -> Vec<Value> {
        let Some((&dim, inner)) = dims.split_first() else { return body(self, carried) };
        if self.nest.has_varying_loop(dim) || self.plan.interleaved == Some(dim) {
            return self.varying_loops(dim, inner, carried, body);
        }
        if let Some(sliding) = self.plan.sliding.filter(|sliding| sliding.dim == dim) {
            self.sliding_loop(sliding, inner, body);
            return carried;
        }
        let start = self.ranges[dim].start;
        let mut cursor = Cursor { start, blocks_before: start / self.plan.unroll[dim], ..Cursor::default() };
        for (count, size) in self.runs(dim).into_iter().filter(|&(count, size)| count > 0 && size > 0) {
            cursor = Cursor { count, size, ..cursor };
            // A band of one row keeps its loop, so that it can share its code with thicker ones.
            let is_band = self.nest.dims[dim].extent == 1 && self.plan.order[0] == dim && !inner.is_empty();
            carried = if count == 1 && !is_band {
                self.cursors[dim] = cursor;
                self.loops(inner, carried, body)
            } else {
                let open = self.builder.open_loop(count, carried);
                self.cursors[dim] = Cursor { index: Some(open.index), ..cursor };
                let next = self.loops(inner, open.current.clone(), body);
                self.builder.close_loop(open, next)
            };
            cursor.start += count * size;
            cursor.blocks_before += count;
        }
        self.cursors[dim] = Cursor::default();
        carried
    }

    /// Counts and sizes of blocks. Vectors, and runs that are tested for zeros, stay whole until the last. Other blocks
    /// are evened out, so that none is tiny.
    fn runs(&self, dim: DimId) -> [(i64, i64); 2] {
        let (extent, unroll) = (self.ranges[dim].end - self.ranges[dim].start, self.plan.unroll[dim]);
        if self.plan.vector == Some(dim) || self.plan.sparse.is_some() {
            return [(extent / unroll, unroll), (1, extent % unroll)];
        }
        let blocks = ceil_div(extent, unroll);
        [(extent % blocks, extent / blocks + 1), (blocks - extent % blocks, extent / blocks)]
    }

    /// The points of the current blocks of `dims`, with neighboring vectors together.
    fn points(&self, dims: &[DimId]) -> Vec<Point> {
        let mut points = vec![Point { offsets: self.nest.dims.map(|_| 0), active: self.lanes(), varying: None }];
        let (vector, scalar): (Vec<DimId>, Vec<DimId>) = dims.iter().partition(|&&dim| self.plan.vector == Some(dim));
        for dim in scalar.into_iter().chain(vector) {
            let Cursor { size, lanes, .. } = self.cursors[dim];
            let is_vector = self.plan.vector == Some(dim);
            let step = if is_vector { self.plan.lanes } else { 1 };
            let moved = |point: &Point, offset: i64| {
                let mut point = point.at(dim, offset);
                if is_vector {
                    point.active = step.min(size - offset) as u16;
                    point.varying = lanes;
                }
                point
            };
            let offsets = (0..size).step_by(step as usize);
            points = points.iter().flat_map(|point| offsets.clone().map(|offset| moved(point, offset))).collect();
        }
        points
    }

    /// The reduction that vectors lie along.
    fn across(&self) -> Option<DimId> {
        self.plan.vector.filter(|&dim| self.nest.dims[dim].is_reduction())
    }

    fn lanes(&self) -> u16 {
        self.plan.lanes as u16
    }

    /// Runs what follows the reductions. `reduced` has each point's accumulators in turn.
    fn finish(&mut self, points: &[Point], reduced: &[Value]) {
        let nest = self.nest;
        let accumulators = nest.accumulators.len();
        let at_once = if nest.stores.len() > 2 { 1 } else { INTERLEAVED_POINTS };
        for (chunk, points) in points.chunks(at_once).enumerate() {
            let mut known = evaluate::Evaluated::new(nest, points, &reduced[chunk * at_once * accumulators..]);
            let is_inside = self.test_bounds(&mut known, points.len());
            if is_inside.is_some() {
                self.builder.open_conditional_scope();
            }
            if nest.reads_own_result {
                nest.stores.iter().for_each(|store| self.evaluate(store.value, &mut known));
            }
            let mut network = self.network().into_iter().peekable();
            let in_written_order = network.peek().is_some();
            for store in nest.stores.iter().sorted_by_key(|store| in_written_order.then_some(store.value)) {
                network
                    .peeking_take_while(|&node| node <= store.value)
                    .for_each(|node| self.evaluate(node, &mut known));
                let nodes = [Some(store.value), store.displacement, store.condition.filter(|_| is_inside.is_none())];
                nodes.into_iter().flatten().for_each(|node| self.evaluate(node, &mut known));
                if self.interleaves(store, points) {
                    let vectors = (0..points.len()).map(|number| known.get(store.value, number)).collect_vec();
                    self.store_interleaved(store.access, &points[0], &vectors);
                    continue;
                }
                for (number, point) in points.iter().enumerate() {
                    let [value, displacement, condition] = nodes.map(|node| Some(known.get(node?, number)));
                    self.store(store.access, point, value.expect("a value"), displacement, condition);
                }
            }
            if let Some(condition) = is_inside {
                self.builder.close_conditional_scope(condition);
            }
        }
    }

    /// The arithmetic of a body with many results, such as a transform's, in the order in which it was written: one
    /// layer after another. Working back from each result in turn would keep the inputs of every layer live at once.
    fn network(&self) -> Vec<NodeId> {
        let LocalNest { body, stores, .. } = self.nest;
        let is_network = stores.len() >= FEWEST_NETWORK_STORES
            && self.nest.accumulators.is_empty()
            && !self.nest.reads_own_result
            && stores.iter().all(|store| !store.is_data_dependent())
            && body.iter().all(|(id, _)| body.as_rare_choice(id).is_none());
        let needed = body.needed_by(stores.iter().map(|store| store.value).filter(|_| is_network));
        needed.filter(|(_, node)| node.operands().next().is_some()).map(|(id, _)| id).collect()
    }

    fn buffer(&self, reference: ReferenceId) -> u32 {
        self.nest.references[reference].base.as_u32()
    }
}
