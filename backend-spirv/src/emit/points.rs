//! Where in its nest an invocation is.

use tosa_aot_ir::linalg::{Affine, Dim, PerDim};

use super::Emitter;
use crate::schedule::Space;
use crate::spirv::Value;

#[derive(Clone)]
pub struct Point {
    pub at: PerDim<Coordinate>,
    /// Whether its cell is one that this invocation answers for.
    pub is_active: Value,
}

/// `cell * run + offset`
#[derive(Clone, Copy)]
pub struct Coordinate {
    /// `None` where there is but one.
    pub cell: Option<Value>,
    pub run: i64,
    pub offset: i64,
    /// The dimension, if the cell may pass its end.
    pub overhangs: Option<Dim>,
}

/// An affine index at a point: `constant + Σ factor · cell`.
pub struct Linear {
    pub constant: i64,
    pub terms: Vec<(Value, i64)>,
}

impl Point {
    /// Each point of this one's cell, in row-major order.
    pub fn cell(&self, space: &Space) -> Vec<Point> {
        space.0.iter().fold(vec![self.clone()], |points, side| {
            let moved = |point: &Point, offset| {
                let mut moved = point.clone();
                moved.at[side.id].offset = offset;
                moved
            };
            points.iter().flat_map(|point| (0..side.run).map(|offset| moved(point, offset))).collect()
        })
    }

    /// This one, but where `other` is along the dimensions of a space.
    pub fn with(&self, space: &Space, other: &Point) -> Point {
        let mut point = self.clone();
        space.0.iter().for_each(|side| point.at[side.id] = other.at[side.id]);
        point
    }

    pub fn linear(&self, index: &Affine) -> Linear {
        let offsets = index.terms().iter().map(|&(dim, step)| step * self.at[dim].offset);
        let term = |&(dim, step): &(_, i64)| Some((self.at[dim].cell?, step * self.at[dim].run));
        Linear {
            constant: index.constant + offsets.sum::<i64>(),
            terms: index.terms().iter().filter_map(term).collect(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn origin(&mut self) -> Point {
        let at = self.nest.op.dims.map(|_| Coordinate { cell: None, run: 1, offset: 0, overhangs: None });
        Point { at, is_active: self.shader.bool(true) }
    }

    /// How many cells a space has in this call.
    pub(super) fn cells(&mut self, space: &Space) -> Value {
        space.0.iter().fold(self.shader.word(1), |cells, side| {
            let length = self.size(side.dim.size());
            let own = self.shader.divide_up(length, side.run);
            self.shader.multiply(cells, own)
        })
    }

    /// Moves a point to the first of the cell with a number. Unless that `exists`, one past the last is the last, and
    /// is not active.
    pub(super) fn enter(&mut self, from: &Point, space: &Space, mut number: Value, exists: bool) -> Point {
        let mut point = from.clone();
        if !exists {
            let cells = self.cells(space);
            let (is_within, last) = (self.shader.below(number, cells), self.shader.subtract(cells, 1));
            (point.is_active, number) = (self.shader.both(point.is_active, is_within), self.shader.least(number, last));
        }
        let outermost = space.0.iter().position(|side| side.most_cells() > 1);
        for (position, side) in space.0.iter().enumerate().rev() {
            let cell = match side.most_cells() {
                1 => None,
                _ if Some(position) == outermost => Some(number),
                _ => {
                    let cells = self.cells(&Space(vec![*side]));
                    let cell = self.shader.remainder(number, cells);
                    number = self.shader.divide(number, cells);
                    Some(cell)
                }
            };
            point.at[side.id] =
                Coordinate { cell, run: side.run, offset: 0, overhangs: side.overhangs().then_some(side.dim) };
        }
        point
    }

    /// An index in units of `divisor`, which divides every factor. It rounds down, and wraps.
    pub(super) fn index(&mut self, Linear { constant, terms }: &Linear, divisor: i64) -> Value {
        let sum = terms.iter().fold(self.shader.word(0), |sum, &(cell, factor)| {
            let term = self.shader.multiply(cell, factor / divisor);
            self.shader.add(sum, term)
        });
        self.shader.add(sum, constant.div_euclid(divisor))
    }

    /// Whether a point is active, and lies within the nest.
    pub(super) fn is_live(&mut self, point: &Point) -> Value {
        self.is_live_at(point, |coordinate| coordinate.offset)
    }

    /// Whether all the points of its cell are.
    pub(super) fn is_cell_live(&mut self, point: &Point) -> Value {
        self.is_live_at(point, |coordinate| coordinate.run - 1)
    }

    fn is_live_at(&mut self, point: &Point, offset: impl Fn(&Coordinate) -> i64) -> Value {
        point.at.values().fold(point.is_active, |is_live, coordinate| {
            let Some(dim) = coordinate.overhangs else { return is_live };
            let terms = Vec::from_iter(coordinate.cell.map(|cell| (cell, coordinate.run)));
            let (index, length) =
                (self.index(&Linear { constant: offset(coordinate), terms }, 1), self.size(dim.size()));
            let is_within = self.shader.below(index, length);
            self.shader.both(is_live, is_within)
        })
    }
}
