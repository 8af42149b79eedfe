//! Ways to cut a stage into tiles.

use itertools::Itertools;

use crate::nest::{Tile, extents};
use crate::schedule::{Scheduled, ceil_div};

const MOST_TASKS: i64 = 2048;
const MOST_EVEN_PIECES: i64 = 256;
/// Where each tile needs a kernel of its own.
const MOST_DISTINCT_TASKS: i64 = 8;
/// A task that takes less is mostly overhead, unless the stages before it add to it.
const FEWEST_CYCLES: f64 = 300.0;

/// Tiles of one size, but for the last along `dim`.
#[derive(Clone)]
pub struct Cut {
    whole: Vec<i64>,
    sizes: Vec<i64>,
    dim: usize,
}

impl Cut {
    /// One dimension in pieces, with those outside it whole or point by point.
    pub fn all(function: &Scheduled, stage: usize) -> Vec<Self> {
        let stage = &function.stages[stage];
        let whole = extents(&stage.nest.whole());
        let affordable = (stage.cycles(&whole) / FEWEST_CYCLES) as i64;
        let mut cuts = vec![Self { whole: whole.clone(), sizes: whole.clone(), dim: 0 }];
        let mut outer = whole.clone();
        for dim in stage.nest.parallel_dims() {
            let counts = [1, 2, 3].into_iter().chain((1..11).flat_map(|power| [2 << power, 3 << power]));
            let pieces = counts.cartesian_product([stage.grain(dim), stage.granule(dim)]);
            let sizes = pieces.map(|(count, unit)| whole[dim].min(ceil_div(ceil_div(whole[dim], unit), count) * unit));
            // Rows that the dimension has merged are cut between, and not through, by one of its divisors.
            let even = (2..=MOST_EVEN_PIECES).filter(|count| whole[dim] % (count * stage.granule(dim)) == 0);
            let sizes = sizes.chain(even.map(|count| whole[dim] / count));
            for (size, around) in sizes.unique().cartesian_product([&outer, &whole]) {
                let mut cut = Self { whole: whole.clone(), sizes: around.clone(), dim };
                cut.sizes[dim] = size;
                let is_positional = stage
                    .nest
                    .indices
                    .iter()
                    .any(|index| index.terms().iter().any(|&(dim, _)| cut.sizes[dim] < whole[dim]));
                if cut.tasks() <= affordable.min(if is_positional { MOST_DISTINCT_TASKS } else { MOST_TASKS }) {
                    cuts.push(cut);
                }
            }
            outer[dim] = stage.granule(dim).min(whole[dim]);
        }
        cuts.into_iter().unique_by(|cut| cut.sizes.clone()).collect()
    }

    pub fn tasks(&self) -> i64 {
        (0..self.whole.len()).map(|dim| self.pieces(dim)).product()
    }

    /// How many tiles are like the second of [`Self::samples`].
    pub fn remainders(&self) -> i64 {
        self.tasks() / if self.whole.is_empty() { 1 } else { self.pieces(self.dim) }
    }

    /// A tile from the middle and one from the end of the dimension that is cut, each after the one before it there.
    pub fn samples(&self) -> [(Option<Tile>, Tile); 2] {
        let middle = |dim: usize| (self.pieces(dim) - 1) / 2;
        let at = |piece: i64| self.tile(|dim| if dim == self.dim { piece } else { middle(dim) });
        let pieces = if self.whole.is_empty() { [0; 2] } else { [middle(self.dim), self.pieces(self.dim) - 1] };
        pieces.map(|piece| ((piece > 0).then(|| at(piece - 1)), at(piece)))
    }

    pub fn tiles(&self) -> impl Iterator<Item = Tile> {
        let inner = |dim: usize| (dim + 1..self.whole.len()).map(|inner| self.pieces(inner)).product::<i64>();
        (0..self.tasks()).map(move |task| self.tile(|dim| task / inner(dim) % self.pieces(dim)))
    }

    fn pieces(&self, dim: usize) -> i64 {
        ceil_div(self.whole[dim], self.sizes[dim])
    }

    fn tile(&self, piece: impl Fn(usize) -> i64) -> Tile {
        let range = |(dim, &size): (usize, &i64)| piece(dim) * size..self.whole[dim].min((piece(dim) + 1) * size);
        self.sizes.iter().enumerate().map(range).collect()
    }
}
