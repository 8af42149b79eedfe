//! Transforms the filters, in `f64`.

use bytemuck::Pod;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use tosa_aot_ir::linalg::{Affine, DimId, Domain, Values};
use tosa_aot_ir::{Tensor, TensorType};
use tosa_aot_lowering::weights::offsets;

use super::convolution::{Convolution, product_of};
use super::transform::Transform;
use crate::rewrite::building::bytes_of;

/// Below this, no step overflows while a tap is got back from transformed weights.
const LARGEST_WEIGHT: f64 = 1e36;

impl Convolution {
    /// In the order batch, column, point, depth, and the largest of their magnitudes. `None` if that is huge or NaN.
    pub(super) fn transformed_weights(&self, values: &Values) -> Option<(Tensor, f64)> {
        let source = &values[self.sum.weights.access.value].as_constant()?.data;
        if self.dtype.is_float() {
            return self.transform(source, |weight| weight as f32);
        }
        let doublings = product_of(&self.axes, |_| 2) as f64;
        self.transform(source, |weight| (weight * doublings) as i16)
    }

    fn transform<Weight: Pod + Into<f64> + Send>(
        &self,
        source: &[u8],
        round: impl Fn(f64) -> Weight + Sync,
    ) -> Option<(Tensor, f64)> {
        let (mut dims, mut point) = (self.op.dims.clone(), self.op.dims.identity());
        for axis in &self.axes {
            (dims[axis.tap].extent, point[axis.tap]) = (axis.transform.taps(), axis.tap_at(Affine::dim(axis.tap)));
        }
        let position = self.sum.weights.access.position().substitute(&point);
        let offsets = |of: &[DimId]| offsets(&position, &dims, of);
        let (starts, depth) = (offsets(&[&self.sum.batch[..], &self.sum.columns].concat()), offsets(&self.depth));
        let tap_dims = self.axes.iter().map(|axis| axis.tap).collect_vec();
        let (taps, shared) = (offsets(&tap_dims), self.shared_taps(&dims, &[&tap_dims[..], &self.depth].concat()));
        let matrices = self.axes.iter().map(|axis| axis.transform.stored_filter()).collect_vec();

        let length = product_of(&self.axes, Transform::points) as usize * depth.len();
        let mut data = vec![Weight::zeroed(); starts.len() * length];
        let magnitudes = data.par_chunks_mut(length).zip(&starts).map(|(data, start)| {
            let weight = |(tap, step)| {
                let first = (position.constant + start + tap + step) as usize * size_of::<Weight>();
                bytemuck::pod_read_unaligned::<Weight>(&source[first..][..size_of::<Weight>()]).into()
            };
            let (mut filter, mut blocks) = (iproduct!(&taps, &depth).map(weight).collect_vec(), 1);
            shared.iter().for_each(|&place| filter[place] = 0.0);
            for (axis, matrix) in self.axes.iter().zip(&matrices) {
                let taps = axis.transform.taps() as usize;
                let mut next = Vec::with_capacity(filter.len() / taps * matrix.len());
                for (block, factors) in iproduct!(filter.chunks(filter.len() / blocks), matrix) {
                    next.extend(combine(block, taps, factors));
                }
                (filter, blocks) = (next, blocks * matrix.len());
            }
            data.iter_mut().zip(&filter).for_each(|(to, &weight)| *to = round(weight));
            // The bits of a magnitude rise with it, and those of a NaN lie above all.
            filter.iter().map(|&weight| (weight as f32).abs().to_bits() as i32).fold(0, i32::max)
        });
        let largest = f64::from(f32::from_bits(magnitudes.max()? as u32));
        let ty = TensorType::new(self.dtype, [data.len() as i64]);
        (largest < LARGEST_WEIGHT).then(|| (Tensor::new(ty, bytes_of(data)), largest))
    }

    /// The places, in a filter whose axes are `order`, of the taps that belong to an earlier group.
    fn shared_taps(&self, dims: &Domain, order: &[DimId]) -> Vec<usize> {
        let coordinates = |dim: DimId| offsets(&Affine::dim(dim), dims, order);
        let along_axes = self.axes.iter().filter_map(|axis| {
            let pairs = coordinates(axis.overlapping_groups()?).into_iter().zip(coordinates(axis.tap));
            Some(pairs.positions(|(group, tap)| group > 0 && tap == 0))
        });
        along_axes.flatten().collect()
    }
}

/// The sum of the equal parts of `block`, one for each of two or three `taps`, each times its factor.
fn combine<'a>(block: &'a [f64], taps: usize, &[a, b, c]: &[f64; 3]) -> impl Iterator<Item = f64> + 'a {
    let length = block.len() / taps;
    let [first, second, last] = [0, 1, taps - 1].map(|tap| &block[tap * length..][..length]);
    first.iter().zip(second).zip(last).map(move |((x, y), z)| a * x + b * y + c * z)
}
