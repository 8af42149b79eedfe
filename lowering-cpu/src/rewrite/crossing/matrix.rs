//! Reads the weights of a product, however they lie in their constant.

use rayon::prelude::*;
use tosa_aot_ir::Tensor;
use tosa_aot_ir::linalg::WeightPart;
use tosa_aot_lowering::matrix::MatrixView;
use tosa_aot_lowering::weights::strided_offsets;

use super::bound::{Guard, Lanes, STRIP};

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
    start: i64,
    pub columns: Vec<i64>,
    pub depth: Vec<i64>,
}

impl<'a> Weights<'a> {
    pub fn new(matrix: &Matrix, source: &'a Tensor) -> Self {
        let [columns, depth] = [&matrix.columns, &matrix.depth].map(|loops| strided_offsets(loops.iter().copied()));
        Self { source: source.data.as_chunks().0, start: matrix.part.start, columns, depth }
    }

    /// `each` gets a copy of every step of a strip of columns. Zeros fill the last strip.
    pub fn map_strips<T: Send>(&self, each: impl Fn(usize, &mut [Lanes<f32>]) -> T + Sync) -> Vec<T> {
        let of_strip = |(number, columns): (usize, &[i64])| {
            let mut strip = vec![[0.0; STRIP]; self.depth.len()];
            self.copy(&self.depth, columns, strip.as_flattened_mut(), STRIP);
            each(number, &mut strip)
        };
        self.columns.par_chunks(STRIP).enumerate().map(of_strip).collect()
    }

    /// One step after another, with each column divided by its own of `divisors`.
    pub fn divided_by(&self, divisors: &[f32]) -> Vec<f32> {
        let width = self.columns.len();
        let mut copy = vec![0.0; self.depth.len() * width];
        copy.par_chunks_mut(STRIP * width).zip(self.depth.par_chunks(STRIP)).for_each(|(to, steps)| {
            self.copy(steps, &self.columns, to, width);
            to.chunks_mut(width).for_each(|step| divide(step, divisors));
        });
        copy
    }

    fn copy(&self, steps: &[i64], columns: &[i64], to: &mut [f32], width: usize) {
        let view = MatrixView { elements: self.source, start: self.start, rows: steps, columns };
        view.copy_to(bytemuck::cast_slice_mut(to), width);
    }
}

pub fn divide(step: &mut [f32], divisors: &[f32]) {
    step.iter_mut().zip(divisors).for_each(|(weight, divisor)| *weight /= divisor);
}
