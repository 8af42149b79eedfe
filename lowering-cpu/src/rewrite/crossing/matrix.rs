//! Reads the weights of a product column by column, however they lie in their constant.

use std::borrow::Cow;

use rayon::prelude::*;
use tosa_aot_ir::Tensor;
use tosa_aot_ir::linalg::WeightPart;
use tosa_aot_lowering::weights::strided_offsets;

use super::bound::Guard;

/// Columns often lie side by side, so a cache line of them is gathered at once.
const COLUMNS_AT_ONCE: usize = 16;

/// Where the weights of a product lie in a constant, and how their error is bounded.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub part: WeightPart,
    /// Nested loops, as pairs of an extent and a stride.
    pub columns: Vec<(i64, i64)>,
    pub depth: Vec<(i64, i64)>,
    pub guard: Guard,
}

pub struct Weights<'a> {
    source: &'a [[u8; 4]],
    /// Where each column starts, and where each step lies from there.
    columns: Vec<i64>,
    pub depth: Vec<i64>,
    /// One column after another, if they are to be changed.
    pub copy: Option<Vec<f32>>,
}

impl<'a> Weights<'a> {
    pub fn new(matrix: &Matrix, source: &'a Tensor, makes_copy: bool) -> Self {
        let [mut columns, depth] = [&matrix.columns, &matrix.depth].map(|loops| strided_offsets(loops.iter().copied()));
        columns.iter_mut().for_each(|column| *column += matrix.part.start);
        let weights = Self { source: source.data.as_chunks().0, columns, depth, copy: None };
        let copy = makes_copy.then(|| {
            let mut copy = vec![0.0; weights.columns.len() * weights.depth.len()];
            let parts = copy.par_chunks_mut(COLUMNS_AT_ONCE * weights.depth.len());
            parts
                .zip(weights.columns.par_chunks(COLUMNS_AT_ONCE))
                .for_each(|(to, columns)| weights.gather(columns, to));
            copy
        });
        Self { copy, ..weights }
    }

    /// `each` gets the number of a column, and its weights. What it changes lasts only if there is a copy.
    pub fn map_columns<T: Send>(&mut self, each: impl Fn(usize, &mut [f32]) -> T + Sync) -> Vec<T> {
        let length = self.depth.len();
        if let Some(copy) = &mut self.copy {
            return copy.par_chunks_mut(length).enumerate().map(|(number, column)| each(number, column)).collect();
        }
        let of_part = |(part, columns): (usize, &[i64])| {
            let mut gathered = vec![0.0; columns.len() * length];
            self.gather(columns, &mut gathered);
            let numbered = (part * COLUMNS_AT_ONCE..).zip(gathered.chunks_mut(length));
            numbered.map(|(number, column)| each(number, column)).collect::<Vec<_>>()
        };
        self.columns.par_chunks(COLUMNS_AT_ONCE).enumerate().flat_map_iter(of_part).collect()
    }

    pub fn columns(&self) -> impl Iterator<Item = Cow<'_, [f32]>> {
        let length = self.depth.len();
        self.columns.iter().enumerate().map(move |(number, &start)| match &self.copy {
            Some(copy) => copy[number * length..][..length].into(),
            None => {
                let mut gathered = vec![0.0; length];
                self.gather(&[start], &mut gathered);
                gathered.into()
            }
        })
    }

    fn gather(&self, columns: &[i64], to: &mut [f32]) {
        for (number, steps) in self.depth.chunks(COLUMNS_AT_ONCE).enumerate() {
            for (to, column) in to.chunks_mut(self.depth.len()).zip(columns) {
                for (weight, step) in to[number * COLUMNS_AT_ONCE..].iter_mut().zip(steps) {
                    *weight = f32::from_le_bytes(self.source[(column + step) as usize]);
                }
            }
        }
    }
}
