//! Lays constant weights out in the order in which a kernel reads them.

use bytes::Bytes;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Affine, Dim, Value, ValueId, Values};
use tosa_aot_ir::{DType, Tensor, TensorType};

use super::ceil_div;
use crate::nest::{Nest, Panels};

/// Where a constant's elements lie, for dimensions that it need not run straight through.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Source {
    value: ValueId,
    reference: usize,
    element_bytes: usize,
    start: i64,
    /// For each dimension, the extents and strides of its parts, outermost first.
    parts: Vec<Vec<(i64, i64)>>,
    /// How many elements share a lane, and the dimension that they are neighbours along. Without one, zeros follow.
    pub group: (i64, Option<usize>),
}

impl Source {
    /// `None` unless the reference reads a constant, each element about once.
    pub fn take(nest: &Nest, reference: usize, values: &Values) -> Option<Self> {
        let weights = &nest.references[reference];
        let tensor = values[weights.value].as_constant()?;
        let part = |(dim, Dim { extent, .. }): (usize, &Dim)| vec![(*extent, weights.stride(dim))];
        let used = nest.dims.iter().enumerate().filter(|(dim, _)| weights.uses(*dim));
        let points = used.fold(1, |points: i64, (_, dim)| points.saturating_mul(dim.extent));
        (weights.guards.is_empty() && tensor.as_splat().is_none() && points <= 2 * tensor.ty.elements()).then(|| Self {
            value: weights.value,
            reference,
            element_bytes: weights.element_bytes as usize,
            start: weights.position.constant / weights.element_bytes,
            parts: nest.dims.iter().enumerate().map(part).collect(),
            group: (1, None),
        })
    }

    /// Follows [`Nest::merge_dims`].
    pub fn merge(&mut self, groups: &[Vec<usize>]) {
        self.parts =
            groups.iter().map(|group| group.iter().flat_map(|&dim| self.parts[dim].clone()).collect()).collect();
    }

    /// The offset of each point of `dims`, in row-major order.
    fn offsets(&self, dims: impl Iterator<Item = usize>) -> Vec<i64> {
        dims.flat_map(|dim| &self.parts[dim]).fold(vec![0], |offsets, &(extent, stride)| {
            offsets.iter().flat_map(|offset| (0..extent).map(move |step| offset + step * stride)).collect()
        })
    }
}

/// Remembers what it packed, so that shared weights stay shared.
#[derive(Default)]
pub struct Packer {
    packed: FxHashMap<(Source, Vec<usize>, i64), ValueId>,
}

impl Packer {
    /// Points the source's reference at a copy in the order: other parallel dimensions, panels of `width` columns,
    /// reductions, the columns of the panel. The last panel is padded with zeros.
    pub fn pack(&mut self, nest: &mut Nest, source: Source, column: usize, width: i64, values: &mut Values) {
        let reference = &nest.references[source.reference];
        let outer = nest.parallel_dims().filter(|&dim| dim != column && reference.uses(dim)).collect_vec();
        let depth = nest.reduction_dims().filter(|&dim| reference.uses(dim)).collect_vec();

        let lane_bytes = source.element_bytes as i64 * source.group.0;
        let mut position = Affine::term(column, lane_bytes);
        let mut lay = |dims: &[usize], stride: i64| {
            dims.iter().rev().fold(stride, |stride, &dim| {
                position = std::mem::take(&mut position) + Affine::term(dim, stride);
                stride * nest.dims[dim].extent
            })
        };
        let panel_bytes = lay(&depth, width * lane_bytes);
        let bytes = lay(&outer, panel_bytes * ceil_div(nest.dims[column].extent, width));

        let reference = &mut nest.references[source.reference];
        let key = (source, [&outer[..], &[column], &depth].concat(), width);
        reference.value = *self.packed.entry(key).or_insert_with_key(|(source, ..)| {
            let tables = Tables {
                outer: source.offsets(outer.iter().copied()).iter().map(|offset| offset + source.start).collect(),
                columns: source.offsets([column].into_iter()),
                depth: source.offsets(depth.iter().copied().filter(|&dim| Some(dim) != source.group.1)),
                grouped: source.offsets(source.group.1.into_iter()),
                width: width as usize,
                group: source.group.0 as usize,
            };
            let from = &values[source.value].as_constant().expect("a constant").data;
            let mut data = vec![0; bytes as usize];
            match source.element_bytes {
                1 => tables.copy::<1>(from, &mut data),
                2 => tables.copy::<2>(from, &mut data),
                4 => tables.copy::<4>(from, &mut data),
                _ => tables.copy::<8>(from, &mut data),
            }
            values.push(Value::constant(Tensor::new(TensorType::new(DType::U8, [bytes]), Bytes::from(data))))
        });
        reference.position = position;
        reference.element_bytes = lane_bytes;
        reference.panels = Some(Panels { dim: column, width, bytes: panel_bytes });
    }
}

/// Offsets into the source, whose sums give every element.
struct Tables {
    outer: Vec<i64>,
    columns: Vec<i64>,
    depth: Vec<i64>,
    grouped: Vec<i64>,
    width: usize,
    group: usize,
}

impl Tables {
    fn copy<const SIZE: usize>(&self, from: &[u8], to: &mut [u8]) {
        let (from, to) = (from.as_chunks::<SIZE>().0, to.as_chunks_mut::<SIZE>().0);
        let panels = self.columns.len().div_ceil(self.width);
        let panel_size = to.len() / panels / self.outer.len();
        to.par_chunks_mut(panel_size).enumerate().for_each(|(panel, to)| {
            let outer = self.outer[panel / panels];
            let columns = self.columns.chunks(self.width).nth(panel % panels).expect("a panel");
            let mut rows = to.chunks_mut(self.width * self.group);
            for depth in &self.depth {
                for (group, row) in self.grouped.chunks(self.group).zip(&mut rows) {
                    for (member, offset) in group.iter().enumerate() {
                        for (element, column) in row[member..].iter_mut().step_by(self.group).zip(columns) {
                            *element = from[(outer + depth + offset + column) as usize];
                        }
                    }
                }
            }
        });
    }
}
