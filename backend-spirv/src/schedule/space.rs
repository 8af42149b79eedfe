//! Some dimensions of a nest, cut into boxes that are numbered in row-major order.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::linalg::{Dim, DimId, Domain};
use tosa_aot_ir::{Size, ceil_div};

/// The points of a box, or *cell*, are computed side by side in one invocation.
#[derive(Clone, Default)]
pub struct Space(pub Vec<Side>);

#[derive(Clone, Copy)]
pub struct Side {
    pub id: DimId,
    pub dim: Dim,
    /// The points of a cell along it.
    pub run: i64,
}

/// A last cell may pass the end of a parallel dimension by this share of it.
const MOST_WASTE: f64 = 0.15;

impl Side {
    pub fn cells(self) -> Size {
        self.dim.size().ceil_div(self.run)
    }

    pub fn most_cells(self) -> i64 {
        ceil_div(self.dim.extent, self.run)
    }

    /// Whether the last cell may pass the end.
    pub fn overhangs(self) -> bool {
        self.dim.size().exact_div(self.run).is_none() || self.dim.extent % self.run != 0
    }
}

impl Space {
    /// With cells of one point.
    pub fn of(domain: &Domain, dims: impl IntoIterator<Item = DimId>) -> Self {
        Self(dims.into_iter().map(|id| Side { id, dim: domain[id], run: 1 }).collect())
    }

    /// Gives each cell up to so many consecutive points. Along a reduction, none overhangs.
    pub fn unrolled(mut self, mut points: i64) -> Self {
        for side in self.0.iter_mut().rev() {
            let whole = Some(side.dim.extent).filter(|&extent| extent <= points && !side.dim.varies());
            let suits = |&run: &i64| {
                let side = Side { run, ..*side };
                let waste = (side.most_cells() * run - side.dim.extent) as f64 / side.dim.extent as f64;
                if side.dim.is_reduction() { !side.overhangs() } else { waste <= MOST_WASTE }
            };
            side.run = whole.or_else(|| (0..=points.ilog2()).rev().map(|log| 1 << log).find(suits)).expect("1 suits");
            if whole.is_none() {
                break;
            }
            points /= side.run;
        }
        self
    }

    /// Those of one cell.
    pub fn points(&self) -> i64 {
        self.0.iter().map(|side| side.run).product()
    }

    pub fn cells(&self) -> Size {
        self.0.iter().map(|side| side.cells()).product()
    }

    pub fn most_cells(&self) -> i64 {
        self.0.iter().map(|side| side.most_cells()).product()
    }

    /// Whether every call has a multiple of so many cells.
    pub fn is_multiple_of(&self, cells: i64) -> bool {
        cells == 1 || self.cells().as_fixed().is_some_and(|own| own % cells == 0)
    }
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let side = |side: &Side| {
            if side.run == 1 { side.dim.extent.to_string() } else { format!("{}/{}", side.dim.extent, side.run) }
        };
        write!(f, "[{}]", self.0.iter().map(side).format(" "))
    }
}
