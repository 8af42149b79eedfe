//! The schedule in which each invocation loads its own operands. It serves every nest.
//!
//! An invocation computes one cell of results. Where those are too few to fill the device, several invocations take a
//! *slice* of the reductions each, and the workgroup then combines them.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, DimId, DimKind};
use tosa_aot_ir::{Size, ceil_div};
use tosa_aot_lowering::product::SumOfProducts;

use super::{DOT, Space, VECTOR, most_points, slides, takes_dot_product};
use crate::devices::Tuning;
use crate::nest::{Nest, stride};

/// A window of at most this many terms, for all the results of a cell, has no loop.
const MOST_UNROLLED_TERMS: i64 = 320;
/// The results along an axis that share the loads of a sliding window.
const WINDOW_RUN: i64 = 4;
/// So many invocations with a vector each load a whole line of the cache.
const FEWEST_LANES: i64 = 8;
/// A workgroup that only reduces is at least a common subgroup.
const FEWEST_LONE_SLICES: i64 = 32;
/// Every device has this much shared memory.
const SHARED_BYTES: i64 = 16 << 10;

pub struct Direct {
    /// A loop around all the rest.
    pub sequential: Space,
    /// The parallel dimensions along which a workgroup has one cell.
    pub uniform: Space,
    /// The others. A workgroup has `lanes` consecutive cells of them.
    pub spread: Space,
    pub lanes: i64,
    pub depth: Space,
    /// A power of two.
    pub slices: i64,
    /// The product, if it takes four bytes at a time.
    pub dot: Option<SumOfProducts>,
}

impl Direct {
    pub fn new(nest: &Nest, product: Option<SumOfProducts>, tuning: &Tuning) -> Self {
        let dims = &nest.op.dims;
        let product = product.filter(|sum| !sum.columns.is_empty() || slides(nest));
        let [uniform, spread] = match &product {
            Some(sum) => product_cells(nest, sum, tuning),
            None => [Space::default(), plain_cells(nest)],
        };
        let (points, cells) = (uniform.points() * spread.points(), uniform.most_cells() * spread.most_cells());

        let dot = nest.product().filter(|sum| takes_dot_product(nest, sum, tuning));
        let unrolled = match dims.depth() {
            terms if terms * points <= MOST_UNROLLED_TERMS && terms <= 32 => terms,
            _ if dot.is_some() => VECTOR * DOT,
            _ => VECTOR,
        };
        let is_long = nest.op.body.len() as i64 * points * unrolled > 16 * super::MOST_UNROLLED_NODES;
        let depth = Space::of(dims, dims.reductions()).unrolled(if is_long && dot.is_none() { 1 } else { unrolled });

        // With few rows, it is the weights that a product streams.
        let streamed = product.as_ref().filter(|sum| !sum.columns.is_empty()).map(|sum| &sum.weights.access);
        let is_along_depth = streamed.or(nest.main_load()).is_some_and(|access| is_along_depth(nest, access));
        let sums = points * nest.op.accumulators.len() as i64;
        let may_slice = nest.combiners.is_some()
            && uniform.0.is_empty()
            && sums * tuning.invocations * widest_sum(nest) <= SHARED_BYTES;
        let slices = if may_slice { slices(cells, &depth, is_along_depth, tuning) } else { 1 };
        let lanes = match is_along_depth && slices >= FEWEST_LONE_SLICES {
            true => 1,
            false => even_share(spread.most_cells(), tuning.invocations / slices),
        };
        let sequential = Space::of(dims, dims.ids().filter(|&dim| dims[dim].kind == DimKind::Sequential));
        Self { sequential, uniform, spread, lanes, depth, slices, dot }
    }

    pub fn groups(&self) -> Size {
        self.uniform.cells() * self.spread.cells().ceil_div(self.lanes)
    }
}

/// A register tile: the uniform dimensions, and the spread ones.
fn product_cells(nest: &Nest, sum: &SumOfProducts, tuning: &Tuning) -> [Space; 2] {
    let (dims, most) = (&nest.op.dims, most_points(nest).max(VECTOR));
    let space = |own: &[DimId]| Space::of(dims, own.iter().copied());
    let broadcasts = tuning.broadcasts_weights && dims.points_of(sum.rows.iter().copied()) >= VECTOR;
    // A depthwise convolution has no columns. Its vectors lie along the batch.
    let (batch, columns, most_rows) = match sum.columns.is_empty() {
        true => (Space::default(), space(&sum.batch).unrolled(VECTOR), WINDOW_RUN),
        false if tuning.broadcasts_weights && !broadcasts => {
            (space(&sum.batch), space(&sum.columns).unrolled(VECTOR), VECTOR)
        }
        false => (space(&sum.batch), space(&sum.columns).unrolled(tuning.columns.min(most)), tuning.rows),
    };
    // Where weights are broadcast, only the rows fill a workgroup.
    let others = if broadcasts { 1 } else { batch.most_cells() * columns.most_cells() };
    let runs = (0..=most_rows.min(most / columns.points()).max(1).ilog2()).rev();
    let tiles = runs.map(|log| space(&sum.rows).unrolled(1 << log));
    let rows = tiles.find_or_last(|rows| rows.most_cells() * others >= tuning.busy_invocations).expect("a tile");
    let joined =
        |parts: &[&Space]| Space(parts.iter().flat_map(|part| part.0.clone()).sorted_by_key(|side| side.id).collect());
    if broadcasts {
        [joined(&[&batch, &columns]), rows]
    } else {
        [Space::default(), joined(&[&batch, &columns, &rows])]
    }
}

/// A vector of results, and more of them where loads are then shared or whole vectors.
fn plain_cells(nest: &Nest) -> Space {
    let dims = &nest.op.dims;
    let (mut space, mut budget) = (Space::of(dims, dims.parallel()), most_points(nest));
    let (Some((inner, others)), main) = (space.0.split_last_mut(), nest.main_load()) else { return space };
    // Bytes that share a word need atomics, unless one invocation stores them all.
    let is_narrow = nest.buffers.values().any(|buffer| buffer.is_written && buffer.dtype.bytes() < 4);
    let is_aligned = inner.dim.extent % VECTOR == 0 || (others.is_empty() && inner.dim.extent > VECTOR);
    let is_worthwhile = budget >= VECTOR && !main.is_some_and(|access| is_along_depth(nest, access));
    if is_aligned && (is_narrow || is_worthwhile) {
        (inner.run, budget) = (VECTOR, budget / VECTOR);
    }
    let Some(main) = main.filter(|_| budget >= VECTOR) else { return space };
    // A transpose reads along another dimension than it writes along.
    let across = others.iter().position(|side| stride(main, side.id) == 1 && side.dim.extent % VECTOR == 0);
    if let Some(side) = across.filter(|_| nest.op.is_elementwise() && main.uses(inner.id)) {
        others[side].run = VECTOR;
    } else if let Some(side) = others.last_mut().filter(|_| slides(nest)) {
        *side = Space(vec![*side]).unrolled(WINDOW_RUN / 2).0[0];
    }
    space
}

fn is_along_depth(nest: &Nest, access: &Access) -> bool {
    nest.op
        .dims
        .reductions()
        .next_back()
        .is_some_and(|dim| stride(access, dim) == 1 && nest.op.dims[dim].extent > VECTOR)
}

/// In bytes.
fn widest_sum(nest: &Nest) -> i64 {
    nest.op.accumulators.values().map(|own| nest.op.body.dtype(own.update).bytes() as i64).fold(4, i64::max)
}

/// Enough to fill the device, and to make neighboring invocations load neighboring elements.
fn slices(cells: i64, depth: &Space, is_along_depth: bool, tuning: &Tuning) -> i64 {
    let wanted = ceil_div(tuning.busy_invocations, cells).max(if is_along_depth { tuning.coalesced } else { 1 });
    let room = if is_along_depth { tuning.invocations } else { tuning.invocations / FEWEST_LANES.min(cells) };
    1 << (2 * wanted - 1).min(room).min(depth.most_cells() / 2).max(1).ilog2()
}

/// At most `most` cells for each workgroup, so that the last one is not nearly empty.
fn even_share(cells: i64, most: i64) -> i64 {
    let unit = (most / 8).max(FEWEST_LANES);
    let share = ceil_div(cells, ceil_div(cells, most));
    if cells < FEWEST_LANES { cells.min(most) } else { (ceil_div(share, unit) * unit).min(most) }
}

impl Display for Direct {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} over {} lanes", self.spread, self.lanes)?;
        let roles = [("for each of", &self.uniform), ("in order", &self.sequential), ("depth", &self.depth)];
        roles
            .iter()
            .filter(|(_, space)| !space.0.is_empty())
            .try_for_each(|(role, space)| write!(f, ", {role} {space}"))?;
        if self.slices > 1 {
            write!(f, " in {} slices", self.slices)?;
        }
        f.write_str(if self.dot.is_some() { ", by dot products" } else { "" })
    }
}
