//! The schedule in which a workgroup stages tiles of a product's operands in shared memory.
//!
//! A convolution is a matrix product whose loads compute their own indices. So all the rows are one axis, as are all the
//! columns and all the depth.

use std::fmt::{self, Display, Formatter};

use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::{Size, ceil_div};
use tosa_aot_lowering::product::SumOfProducts;

use super::{DOT, Space, VECTOR, most_points, takes_dot_product};
use crate::devices::{SharedTile, Tuning};
use crate::nest::Nest;

/// With fewer rows, columns or terms, an element is not read often enough to pay for staging.
const SHORTEST_SIDE: i64 = 8;

pub struct Staged {
    /// Its columns hold the innermost axis of the result, if either side does.
    pub sum: SumOfProducts,
    pub tile: SharedTile,
    pub batch: Space,
    /// The rows, in cells of one point, and the columns, in cells of one or a vector.
    pub sides: [Space; 2],
    /// Each cell is one step: a point, or the points of a dot product.
    pub depth: Space,
    /// The same, in cells of a vector of steps, if those divide it.
    pub depth_in_vectors: Option<Space>,
    pub is_dot: bool,
}

impl Staged {
    pub fn new(nest: &Nest, sum: &SumOfProducts, tuning: &Tuning) -> Option<Self> {
        let dims = &nest.op.dims;
        let sum = if sum.rows.last() > sum.columns.last() { sum.swapped(&nest.op) } else { sum.clone() };
        let space = |own: &[DimId]| Space::of(dims, own.iter().copied());
        let is_large = [&sum.rows, &sum.columns, &sum.depth].iter().all(|own| space(own).most_cells() >= SHORTEST_SIDE);
        if !is_large || sum.dtype.bytes() != 4 || nest.combiners.is_none() {
            return None;
        }
        let is_dot = takes_dot_product(nest, &sum, tuning);
        let step = if is_dot { DOT } else { 1 };
        let in_vectors = |own: &[DimId], points| Some(space(own).unrolled(points)).filter(|own| own.points() == points);
        let sides = [space(&sum.rows), in_vectors(&sum.columns, VECTOR).unwrap_or_else(|| space(&sum.columns))];
        let batch = space(&sum.batch);

        let merit = |tile: &SharedTile| {
            let extents = sides.each_ref().map(|side| side.most_cells() * side.points());
            let tiles = [0, 1].map(|side| ceil_div(extents[side], tile.of_group[side]));
            let filled = [0, 1].map(|side| extents[side] as f64 / (tiles[side] * tile.of_group[side]) as f64);
            let busy = ((batch.most_cells() * tiles[0] * tiles[1]) as f64 / tuning.busy_groups as f64).min(1.0);
            // The share of an invocation's instructions that multiply, and do not load.
            let ([rows, columns], [group_rows, group_columns]) = (tile.of_invocation, tile.of_group);
            let loads = (rows + columns) as f64 / (rows * columns) as f64
                + 8.0 / group_rows as f64
                + 8.0 / group_columns as f64;
            filled[0] * filled[1] * busy / (1.0 + loads)
        };
        let fits = |tile: &&SharedTile| tile.of_invocation.iter().product::<i64>() <= most_points(nest);
        let tile = *tuning.shared_tiles.iter().filter(fits).max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
        let (depth, depth_in_vectors) = (space(&sum.depth).unrolled(step), in_vectors(&sum.depth, VECTOR * step));
        Some(Self { sum, tile, batch, sides, depth, depth_in_vectors, is_dot })
    }

    /// The cells of a side that one workgroup has.
    pub fn cells_in_tile(&self, side: usize) -> i64 {
        self.tile.of_group[side] / self.sides[side].points()
    }

    pub fn groups(&self) -> Size {
        let tiles = |side: usize| self.sides[side].cells().ceil_div(self.cells_in_tile(side));
        self.batch.cells() * tiles(0) * tiles(1)
    }
}

impl Display for Staged {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Self { batch, sides: [rows, columns], depth, .. }, tile) = (self, self.tile);
        let ([group_rows, group_columns], [own_rows, own_columns]) = (tile.of_group, tile.of_invocation);
        write!(f, "{batch} of {rows} by {columns}, depth {depth}, staged {group_rows}x{group_columns}x{}", tile.depth)?;
        write!(f, ", {own_rows}x{own_columns} each{}", if self.is_dot { ", by dot products" } else { "" })
    }
}
