//! Ways to cut a stage into tiles.

use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{DimId, Domain};
use tosa_aot_ir_cpu::program::Side;
use tosa_aot_machine::CostModel;

use crate::nest::{Extents, Reference, Tile};
use crate::schedule::Stage;

const MOST_TASKS: i64 = 2048;
/// Where sizes vary, the tables hold the tasks of the largest call, and a run ends with each row of a grid.
const MOST_VARYING_TASKS: i64 = 512;
const MOST_VARYING_ROWS: i64 = 32;
const MOST_TASKS_OF_A_GRID: i64 = 72;
const MOST_EVEN_PIECES: i64 = 256;
/// A core's prefetcher runs ahead within one.
const PAGE_BYTES: i64 = 4096;

/// Tiles of one size, but for the last along `dim`.
#[derive(Clone)]
pub struct Cut {
    whole: Extents,
    pub sizes: Extents,
    /// `None` if the stage has no dimension.
    dim: Option<DimId>,
    /// Whether it is only for a plan of many threads. One thread would fetch the weights again for each band of rows.
    pub needs_many_threads: bool,
}

impl Cut {
    /// One dimension in pieces, with those outside it whole, or as short as they can be.
    pub fn all(stage: &Stage, costs: &CostModel) -> Vec<Self> {
        let whole = stage.nest.dims.extents();
        let affordable = (stage.cycles(&whole) / costs.tasks.shortest_task_cycles) as i64;
        let mut cuts = vec![Self {
            whole: whole.clone(),
            sizes: whole.clone(),
            dim: whole.keys().next(),
            needs_many_threads: false,
        }];
        let mut short_outside = whole.clone();
        for dim in stage.nest.dims.parallel() {
            let outsides: &[&Extents] =
                if has_short_rows(stage, dim) { &[&short_outside] } else { &[&short_outside, &whole] };
            for (size, &others) in piece_sizes(stage, dim).cartesian_product(outsides) {
                let mut cut = Self { sizes: others.clone(), dim: Some(dim), ..cuts[0].clone() };
                cut.sizes[dim] = size;
                let most_tasks = match stage.nest.dims.varies() {
                    false => MOST_TASKS,
                    true if cut.remainders() <= MOST_VARYING_ROWS => MOST_VARYING_TASKS,
                    true => 1,
                };
                if cut.tasks() <= affordable.min(most_tasks) {
                    cuts.push(cut);
                }
            }
            short_outside[dim] = stage.required_tile_multiple(dim).min(whole[dim]);
        }
        cuts.extend(Self::of_panels_and_rows(stage).into_iter().filter(|cut| cut.tasks() <= affordable));
        cuts.into_iter().unique_by(|cut| cut.sizes.clone()).collect()
    }

    /// For a product with too few panels to share among many threads: each panel, with a half or a quarter of the rows.
    /// Cut by rows alone, each task would fetch all the weights. In a batch, each product may also be halved.
    fn of_panels_and_rows(stage: &Stage) -> Vec<Self> {
        let (dims, whole) = (&stage.nest.dims, stage.nest.dims.extents());
        let parallel = dims.parallel().filter(|_| stage.factors().is_some() && !dims.varies()).collect_vec();
        let [row, ref others @ .., column] = parallel[..] else { return Vec::new() };
        let panel = stage.required_tile_multiple(column);
        // Bands of whole register tiles would leave the last one short, and its threads idle.
        let bands = [2, 4].map(|parts| (row, ceil_div(whole[row], parts), panel));
        let halves = others.iter().map(|&batch| (batch, 1, ceil_div(whole[column], 2 * panel) * panel));
        let cuts = bands.into_iter().chain(halves).map(|(dim, size, columns)| {
            let mut sizes = whole.clone();
            (sizes[dim], sizes[column]) = (size, whole[column].min(columns));
            Self { whole: whole.clone(), sizes, dim: Some(column), needs_many_threads: true }
        });
        cuts.filter(|cut| cut.tasks() <= MOST_TASKS_OF_A_GRID).collect()
    }

    pub fn tasks(&self) -> i64 {
        self.whole.keys().map(|dim| self.pieces(dim)).product()
    }

    /// How many tiles' worth of work a likely call has, and in how many of those tiles the dimension that is cut ends.
    /// `None` if the number of tiles does not vary.
    pub fn likely_tasks(&self, stage: &Stage, case: usize) -> Option<[f64; 2]> {
        let (dims, extents) = (&stage.nest.dims, stage.likely_extents(&stage.nest.whole(), case));
        let pieces = |dim: DimId| match dims[dim].varies() {
            true => (extents[dim] as f64 / self.sizes[dim] as f64).max(1.0),
            false => self.pieces(dim) as f64,
        };
        let tasks: f64 = dims.ids().map(pieces).product();
        let varies = dims.ids().any(|dim| dims[dim].varies() && self.pieces(dim) > 1);
        varies.then(|| [tasks, tasks / self.dim.map_or(1.0, pieces)])
    }

    /// The tiles that have points in a call. Empty if that is always all of them.
    pub fn grid(&self, dims: &Domain) -> Vec<Side> {
        let side = |dim: DimId| {
            let pieces = self.pieces(dim);
            Side { pieces: pieces as u32, used: dims[dim].size().ceil_div(self.sizes[dim]).clamp(1, pieces) }
        };
        let join = |outer: Side, inner: Side| match inner.used == i64::from(inner.pieces) {
            true => Ok(Side { pieces: outer.pieces * inner.pieces, used: outer.used * inner.used }),
            false => Err((outer, inner)),
        };
        let grid = dims.ids().filter(|&dim| self.pieces(dim) > 1).map(side).coalesce(join).collect_vec();
        if grid.iter().all(|side| side.used == i64::from(side.pieces)) { Vec::new() } else { grid }
    }

    /// How many tiles end the dimension that is cut.
    pub fn remainders(&self) -> i64 {
        self.tasks() / self.dim.map_or(1, |dim| self.pieces(dim))
    }

    /// A tile from the middle and one from the end of the dimension that is cut, each after the one before it there.
    pub fn samples(&self) -> [(Option<Tile>, Tile); 2] {
        let middle = |dim: DimId| (self.pieces(dim) - 1) / 2;
        let at = |piece: i64| self.tile(|dim| if Some(dim) == self.dim { piece } else { middle(dim) });
        let pieces = self.dim.map_or([0; 2], |dim| [middle(dim), self.pieces(dim) - 1]);
        pieces.map(|piece| ((piece > 0).then(|| at(piece - 1)), at(piece)))
    }

    /// In row-major order.
    pub fn tiles(&self) -> impl Iterator<Item = Tile> {
        let inner =
            |dim: DimId| -> i64 { self.whole.keys().filter(|&own| own > dim).map(|own| self.pieces(own)).product() };
        (0..self.tasks()).map(move |task| self.tile(|dim| task / inner(dim) % self.pieces(dim)))
    }

    fn pieces(&self, dim: DimId) -> i64 {
        ceil_div(self.whole[dim], self.sizes[dim])
    }

    fn tile(&self, piece: impl Fn(DimId) -> i64) -> Tile {
        self.sizes.iter().map(|(dim, &size)| piece(dim) * size..self.whole[dim].min((piece(dim) + 1) * size)).collect()
    }
}

/// Whether all the pixels along `dim` lie within a page, in each tensor. Threads that took strips of such rows would
/// keep fetching each other's lines. Panels of columns are worth that, since each has weights of its own.
fn has_short_rows(stage: &Stage, dim: DimId) -> bool {
    let row_bytes = |own: &Reference| own.position.coefficient(dim).abs() * stage.nest.dims[dim].extent;
    stage.required_tile_multiple(dim) == 1 && stage.nest.references.values().all(|own| row_bytes(own) < PAGE_BYTES)
}

/// The lengths that are tried for the pieces of a dimension.
fn piece_sizes(stage: &Stage, dim: DimId) -> impl Iterator<Item = i64> + use<> {
    let (extent, required) = (stage.nest.dims[dim].extent, stage.required_tile_multiple(dim));
    // 1, 2, 3, 4, 6, 8, 12 and so on.
    let counts = [1, 2, 3].into_iter().chain((1..11).flat_map(|power| [2 << power, 3 << power]));
    let rounded = counts.cartesian_product([stage.preferred_tile_multiple(dim), required]);
    let rounded = rounded.map(move |(count, unit)| extent.min(ceil_div(ceil_div(extent, unit), count) * unit));
    // The dimension may be an image's rows and columns merged. Only its divisors can then give tiles of whole rows.
    let divisors = (2..=MOST_EVEN_PIECES).filter(move |count| extent % (count * required) == 0);
    // In a tall picture, those miss the thin bands that hold whole tiles of Winograd's form.
    let bands = [4, 8].into_iter().filter(move |rows| required == 1 && extent > MOST_EVEN_PIECES * rows);
    rounded.chain(divisors.map(move |count| extent / count)).chain(bands).unique()
}
