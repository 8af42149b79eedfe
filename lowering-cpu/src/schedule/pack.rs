//! Lays constant weights out in the order in which a kernel reads them: for each batch, panels of `width` columns; in
//! each panel, every step of the depth; in each step, the panel's columns. The last panel is padded with zeros.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Affine, DimId, Domain, PerDim, Storage, Values, Weight, WeightId, WeightPart};
use tosa_aot_ir::{DType, Tensor, TensorType, ceil_div, mapped};
use tosa_aot_lowering::matrix::MatrixView;
use tosa_aot_lowering::weights::strided_offsets;

use crate::nest::{Nest, Panels, Reference, ReferenceId};

/// Nested loops over a constant: pairs of an extent and a stride in elements, from the outermost.
type Loops = Vec<(i64, i64)>;

/// A reference to a constant that is yet to be packed.
pub struct Unpacked {
    weight: Weight,
    reference: ReferenceId,
    column: DimId,
    start: i64,
    /// Where each dimension of the nest goes in the constant, which it need not run straight through.
    loops: PerDim<Loops>,
    /// How many elements share a lane.
    group: i64,
    /// The dimension that those are neighbors along, and how many of its elements each lane but the last takes. Zeros
    /// fill the rest of the group. Without a dimension, a lane has one element.
    along: Option<(DimId, i64)>,
    /// Whether the steps of that dimension are to lie in pairs. See [`Panels::zipped`].
    pub is_zipped: bool,
    /// If it is packed together with the other parts of a sum: the steps of the outermost loop of the depth that come
    /// before it, and those of them all. `start` is then that of the first part.
    part: Option<(i64, i64)>,
}

/// All that decides the packed bytes. It names no dimension, so nests of any shape can share it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Packing {
    weight: WeightId,
    start: i64,
    batch: Loops,
    columns: Loops,
    depth: Loops,
    grouped: Loops,
    group: i64,
    taken: i64,
    is_zipped: bool,
    width: i64,
}

/// A matrix whose rows became the columns of panels.
pub struct PackedTable {
    pub packed: Weight,
    pub rows: i64,
    pub row_elements: i64,
    pub width: i64,
}

/// Merges the nest's dimensions. Returns what `column` became, and the weights if they can be packed: a constant, each
/// element of which is read about once, in every call.
pub fn merge_for_packing(
    nest: &mut Nest,
    input: ReferenceId,
    weights: Option<ReferenceId>,
    column: DimId,
    values: &Values,
) -> (DimId, Option<Unpacked>) {
    let packable = weights.and_then(|id| {
        let (reference, value) = (&nest.references[id], &values[nest.references[id].base]);
        let Storage::Constant(weight) = &value.storage else { return None };
        let points = nest.dims.points_of(nest.dims.ids().filter(|&dim| reference.uses(dim)));
        let loops = nest.dims.map(|dim| (nest.dims[dim].extent, reference.stride(dim)));
        let start = reference.position.constant / reference.element_bytes;
        let is_fixed = nest.dims.iter().all(|(id, dim)| !dim.varies() || !reference.uses(id));
        (is_fixed && !reference.is_guarded() && points <= 2 * value.elements)
            .then(|| (id, weight.clone(), start, loops))
    });
    let merged = nest.merge_dims(Some(input), weights.filter(|_| packable.is_some()));
    let column = merged.new_dim(column);
    let unpacked = packable.map(|(reference, weight, start, old)| {
        let loops = merged.0.values().map(|parts| parts.iter().map(|&dim| old[dim]).collect()).collect();
        Unpacked { weight, reference, column, start, loops, group: 1, along: None, is_zipped: false, part: None }
    });
    (column, unpacked)
}

/// Lets the parts of each sum that was cut read the panels that the whole sum would.
pub fn join_cut_sums<'a, 'b>(readers: impl Iterator<Item = (&'a Nest, &'b mut Unpacked)>) {
    let mut sums = IndexMap::<_, BTreeMap<(i64, i64), Vec<&mut Unpacked>>>::new();
    for (nest, own) in readers.filter(|(_, own)| own.group == 1) {
        let [batch, depth] = own.batch_and_depth(nest).map(|dims| own.loops_of(dims));
        let Some((&(steps, stride), inner)) = depth.split_first() else { continue };
        let sum = (own.weight.id(), batch, own.loops_of([own.column]), stride, inner.to_vec());
        sums.entry(sum).or_default().entry((own.start, steps)).or_default().push(own);
    }
    for ((.., stride, _), parts) in sums {
        let follows = |(&(start, steps), &(next, _))| start + steps * stride == next;
        if parts.len() > 1 && stride > 0 && parts.keys().tuple_windows().all(follows) {
            let (first, all) = (parts.keys().next().expect("a part").0, parts.keys().map(|&(_, steps)| steps).sum());
            for own in parts.into_values().flatten() {
                (own.start, own.part) = (first, Some(((own.start - first) / stride, all)));
            }
        }
    }
}

impl Unpacked {
    fn batch_and_depth(&self, nest: &Nest) -> [Vec<DimId>; 2] {
        let is_used = |&dim: &DimId| dim != self.column && nest.references[self.reference].uses(dim);
        // The steps that share lanes lie innermost.
        let depth = nest.dims.reductions().filter(is_used).sorted_by_key(|&dim| Some(dim) == self.grouped());
        [nest.dims.parallel().filter(is_used).collect(), depth.collect()]
    }

    /// Equal for the references that could share their panels.
    pub fn columns(&self) -> (WeightPart, Loops) {
        (WeightPart { weight: self.weight.id(), start: self.start }, self.loops_of([self.column]))
    }

    /// `along` is a dimension, and how many of its elements each lane takes.
    pub fn share_lanes(&mut self, group: i64, along: Option<(DimId, i64)>) {
        (self.group, self.along) = (group, along);
    }

    fn grouped(&self) -> Option<DimId> {
        self.along.map(|(dim, _)| dim)
    }

    /// As few loops as visit the points of `dims` in row-major order.
    fn loops_of(&self, dims: impl IntoIterator<Item = DimId>) -> Loops {
        let loops = dims.into_iter().flat_map(|dim| &self.loops[dim]).copied();
        let join = |outer: (i64, i64), inner: (i64, i64)| match outer.1 == inner.0 * inner.1 {
            true => Ok((outer.0 * inner.0, inner.1)),
            false => Err((outer, inner)),
        };
        loops.coalesce(join).collect()
    }
}

/// Remembers what it has packed in the whole module.
#[derive(Default)]
pub struct Packer {
    packed: IndexMap<Packing, Weight>,
}

impl Packer {
    /// Points the reference at the packed weights.
    pub fn pack(&mut self, nest: &mut Nest, unpacked: Unpacked, width: i64, values: &mut Values) {
        let (column, source) = (unpacked.column, unpacked.weight.tensor());
        let [batch, depth] = unpacked.batch_and_depth(nest);
        let mut depth_loops = unpacked.loops_of(depth.iter().copied().filter(|&dim| Some(dim) != unpacked.grouped()));
        let reference = &mut nest.references[unpacked.reference];

        let lane_bytes = source.ty.dtype.bytes() as i64 * unpacked.group;
        let mut position = Affine::term(column, lane_bytes);
        let mut lay = |dims: &[DimId], stride: i64| {
            dims.iter().rev().fold(stride, |stride, &dim| {
                position = std::mem::take(&mut position) + Affine::term(dim, stride);
                stride * nest.dims[dim].extent
            })
        };
        let read_bytes = lay(&depth, width * lane_bytes);
        let (skipped_bytes, panel_bytes) = unpacked.part.map_or((0, read_bytes), |(before, all)| {
            let step_bytes = read_bytes / std::mem::replace(&mut depth_loops[0].0, all);
            (before * step_bytes, all * step_bytes)
        });
        let bytes = lay(&batch, panel_bytes * ceil_div(nest.dims[column].extent, width));

        let packing = Packing {
            weight: unpacked.weight.id(),
            start: unpacked.start,
            batch: unpacked.loops_of(batch),
            columns: unpacked.loops_of([column]),
            depth: depth_loops,
            grouped: unpacked.loops_of(unpacked.grouped()),
            group: unpacked.group,
            taken: unpacked.along.map_or(1, |(_, taken)| taken),
            is_zipped: unpacked.is_zipped,
            width,
        };
        let packed =
            self.packed.entry(packing).or_insert_with_key(|packing| values.pool().intern(packing.apply(source, bytes)));
        reference.base = values.push(packed.clone().into());
        reference.position = position + skipped_bytes;
        reference.element_bytes = lane_bytes;
        reference.panels = Some(Panels {
            dim: column,
            width,
            bytes: panel_bytes,
            zipped: unpacked.grouped().filter(|_| unpacked.is_zipped),
        });
    }

    /// The packings from which a gather could fetch rows, by the weight that they were made from.
    pub fn tables(&self) -> FxHashMap<WeightId, PackedTable> {
        let table = |(packing, packed): (&Packing, &Weight)| {
            let (&[(rows, row_elements)], &[(length, 1)]) = (&packing.columns[..], &packing.depth[..]) else {
                return None;
            };
            let is_plain =
                length == row_elements && packing.start == 0 && packing.batch.is_empty() && packing.group == 1;
            is_plain.then(|| {
                (packing.weight, PackedTable { packed: packed.clone(), rows, row_elements, width: packing.width })
            })
        };
        self.packed.iter().filter_map(table).collect()
    }

    /// Packed weights that hold what a reference to `weight` reads, and where.
    pub fn locate(&self, weight: WeightId, reference: &Reference, dims: &Domain) -> Option<(Weight, Affine, Panels)> {
        self.packed.iter().filter(|(packing, _)| packing.weight == weight).find_map(|(packing, packed)| {
            let (position, panels) = packing.locate(reference, dims)?;
            Some((packed.clone(), position, panels))
        })
    }
}

impl Packing {
    /// `None` unless one of `dims` runs along the columns.
    fn locate(&self, reference: &Reference, dims: &Domain) -> Option<(Affine, Panels)> {
        let (&[columns], 0, 1) = (&self.columns[..], self.start, self.group) else { return None };
        let (source, element_bytes) = (&reference.position, reference.element_bytes);
        // The reference's index in each loop of the packing is one digit of its position.
        let index = |(extent, stride): (i64, i64)| {
            let digit = |bytes: i64| bytes / element_bytes / stride % extent;
            let terms = source.terms().iter().map(|&(dim, bytes)| Affine::term(dim, digit(bytes)));
            terms.sum::<Affine>() + digit(source.constant)
        };
        let all = self.batch.iter().chain([&columns]).chain(&self.depth).copied();
        let is_exact =
            all.clone().all(|(extent, stride)| stride > 0 && index((extent, stride)).stays_within(dims, extent))
                && all.map(|own| index(own) * own.1 * element_bytes).sum::<Affine>() == *source;
        let column = dims.ids().find(|&dim| is_exact && index(columns) == Affine::dim(dim))?;

        let lay = |loops: &Loops, start: (Affine, i64)| {
            loops.iter().rev().fold(start, |(position, stride), &own| (position + index(own) * stride, stride * own.0))
        };
        let (position, bytes) = lay(&self.depth, (Affine::term(column, element_bytes), self.width * element_bytes));
        let (position, _) = lay(&self.batch, (position, bytes * ceil_div(columns.0, self.width)));
        Some((position, Panels { dim: column, width: self.width, bytes, zipped: None }))
    }

    fn apply(&self, source: &Tensor, bytes: i64) -> Tensor {
        let mut data = vec![0; bytes as usize];
        match source.ty.dtype.bytes() {
            1 => self.copy::<1>(&source.data, &mut data),
            2 => self.copy::<2>(&source.data, &mut data),
            4 => self.copy::<4>(&source.data, &mut data),
            _ => self.copy::<8>(&source.data, &mut data),
        }
        if self.is_zipped {
            data.as_chunks_mut::<4>().0.par_chunks_mut(2 * self.width as usize).for_each(zip_steps);
        }
        mapped::release(&source.data);
        Tensor::new(TensorType::new(DType::U8, [bytes]), data)
    }

    fn copy<const SIZE: usize>(&self, from: &[u8], to: &mut [u8]) {
        let (from, to) = (from.as_chunks::<SIZE>().0, to.as_chunks_mut::<SIZE>().0);
        let [batches, columns, depth, grouped] = [&self.batch, &self.columns, &self.depth, &self.grouped]
            .map(|loops| strided_offsets(loops.iter().copied()));
        let (width, group) = (self.width as usize, self.group as usize);
        let panels = columns.len().div_ceil(width);
        let panel_elements = to.len() / panels / batches.len();
        let last = (panel_elements / (depth.len() * width * group) - 1) * self.taken as usize;
        let lanes = grouped[..last].chunks(self.taken as usize).chain([&grouped[last..]]);
        to.par_chunks_mut(panel_elements).enumerate().for_each(|(panel, to)| {
            let start = self.start + batches[panel / panels];
            let columns = columns.chunks(width).nth(panel % panels).expect("a panel");
            if group == 1 {
                return MatrixView { elements: from, start, rows: &depth, columns }.copy_to(to, width);
            }
            let mut rows = to.chunks_mut(width * group);
            for depth in &depth {
                for (members, row) in lanes.clone().zip(&mut rows) {
                    for (member, offset) in members.iter().enumerate() {
                        for (element, column) in row[member..].iter_mut().step_by(group).zip(columns) {
                            *element = from[(start + depth + offset + column) as usize];
                        }
                    }
                }
            }
        });
    }
}

/// Reorders the words of two steps of a panel.
fn zip_steps(words: &mut [[u8; 4]]) {
    let (plain, width, lanes) = (words.to_vec(), words.len() as i64 / 2, Panels::ZIPPED_LANES);
    for (step, column) in (0..2).cartesian_product(0..width) {
        let lane = Panels::zipped_lane(column, step);
        let place = lane / lanes * width + column / lanes * lanes + lane % lanes;
        words[place as usize] = plain[(step * width + column) as usize];
    }
}
