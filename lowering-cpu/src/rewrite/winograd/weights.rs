//! Transforms the filters, in `f64`.

use bytemuck::Pod;
use bytes::Bytes;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use tosa_aot_ir::linalg::{DimId, Values};
use tosa_aot_ir::{Tensor, TensorType};

use super::convolution::{Convolution, product_of};
use super::transform::{LARGEST_GAIN, Transform};
use crate::rewrite::offsets;

impl Convolution<'_> {
    /// In the order batch, column, point, depth. `None` if any is not finite.
    pub(super) fn transformed_weights(&self, values: &Values) -> Option<Tensor> {
        let source = &values[self.sum.weights.access.value].as_constant()?.data;
        if self.dtype.is_float() {
            let scale = (product_of(&self.axes, |_| LARGEST_GAIN) as f64).recip();
            return self.transform(source, |weight| (weight * scale) as f32, f32::is_finite);
        }
        let doublings = product_of(&self.axes, |_| 2) as f64;
        self.transform(source, |weight| (weight * doublings) as i16, |_| true)
    }

    fn transform<Weight: Pod + Into<f64> + Send>(
        &self,
        source: &[u8],
        round: impl Fn(f64) -> Weight + Sync,
        is_finite: impl Fn(Weight) -> bool + Sync,
    ) -> Option<Tensor> {
        let position = self.sum.weights.access.position();
        let offsets = |dims: &[DimId]| offsets(&position, &self.op.dims, dims);
        let (starts, depth) = (offsets(&[&self.sum.batch[..], &self.sum.columns].concat()), offsets(&self.depth));
        let taps = offsets(&self.axes.iter().map(|axis| axis.tap).collect_vec());
        let matrices = self.axes.iter().map(|axis| axis.transform.filter()).collect_vec();

        let length = product_of(&self.axes, Transform::points) as usize * depth.len();
        let mut data = vec![Weight::zeroed(); starts.len() * length];
        let is_finite = data.par_chunks_mut(length).zip(&starts).all(|(data, start)| {
            let weight = |(tap, step)| {
                let first = (position.constant + start + tap + step) as usize * size_of::<Weight>();
                bytemuck::pod_read_unaligned::<Weight>(&source[first..][..size_of::<Weight>()]).into()
            };
            let (mut filter, mut blocks) = (iproduct!(&taps, &depth).map(weight).collect_vec(), 1);
            for matrix in &matrices {
                let mut next = Vec::with_capacity(filter.len() / 3 * matrix.len());
                for (block, factors) in iproduct!(filter.chunks(filter.len() / blocks), matrix) {
                    next.extend(combine(block, factors));
                }
                (filter, blocks) = (next, blocks * matrix.len());
            }
            data.iter_mut().zip(filter).for_each(|(to, weight)| *to = round(weight));
            data.iter().fold(true, |all, &weight| all & is_finite(weight))
        });
        let ty = TensorType::new(self.dtype, [data.len() as i64]);
        is_finite.then(|| Tensor::new(ty, Bytes::from_owner(Elements(data))))
    }
}

struct Elements<Weight>(Vec<Weight>);

impl<Weight: Pod> AsRef<[u8]> for Elements<Weight> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// The sum of the three thirds of `taps`, each times its factor.
fn combine<'a>(taps: &'a [f64], &[a, b, c]: &[f64; 3]) -> impl Iterator<Item = f64> + 'a {
    let third = taps.len() / 3;
    taps[..third].iter().zip(&taps[third..]).zip(&taps[2 * third..]).map(move |((x, y), z)| a * x + b * y + c * z)
}
