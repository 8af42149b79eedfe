//! Maps, reductions, sorts and scatters by any function of scalars.
//!
//! A function that is a formula becomes part of one operator. Any other may loop, or hold tensors, or read values from
//! outside. It is then the body of a loop that applies it to one element after another.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Formula, Region, Slices, ValueId, Window};
use tosa_aot_ir::scalar::Body;
use tosa_aot_ir::{DType, Scalar, Size, ValueType, ensure, shape};

use super::axes::strides;
use super::{GraphBuilder, OpenRegion};
use crate::error::Result;

/// A function from scalars to scalars.
pub enum Computation {
    Formula(Formula),
    Region(Region),
}

impl GraphBuilder<'_> {
    /// Closes what [`Self::open_formula`] opened.
    pub fn close_computation(&mut self, region: OpenRegion, results: Vec<ValueId>) -> Result<Computation> {
        let region = self.close_region(region, results);
        ensure!(!region.results.is_empty(), "the region returns nothing");
        for ty in self.types(&region.results) {
            ensure!(ty.rank() == 0, "the region must return scalars, found a {ty}");
        }
        Ok(self.as_formula(&region).map_or(Computation::Region(region), Computation::Formula))
    }

    /// Applies a function at each index of some tensors of one shape.
    pub fn map_by(&mut self, function: Computation, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
        let agree =
            !inputs.is_empty() && inputs.iter().all(|&it| self.may_agree(self.shape(it), self.shape(inputs[0])));
        ensure!(agree, "expected operands of one shape, found ({})", self.types(inputs).iter().join(", "));
        let inputs = &self.conform_all(inputs)?;
        match function {
            Computation::Formula(formula) => self.map(&formula, inputs),
            Computation::Region(region) => self.map_in_loop(region, inputs),
        }
    }

    /// See [`Extended::Sort`].
    pub fn sort(&mut self, axis: usize, before: Computation, tensors: &[ValueId]) -> Result<Vec<ValueId>> {
        match before {
            Computation::Formula(before) => self.emit_extended(Extended::Sort { axis, before }, tensors),
            Computation::Region(region) => {
                self.extended_types(&Extended::Sort { axis, before: self.stand_in(&region) }, tensors)?;
                let tensors = self.conform_all(tensors)?;
                self.sort_in_loop(axis, region, &tensors)
            }
        }
    }

    /// See [`Extended::Scatter`]. Updates outside the tensors are dropped.
    pub fn scatter(
        &mut self,
        slices: Slices,
        combine: Computation,
        [tensors, updates, starts]: [&[ValueId]; 3],
    ) -> Result<Vec<ValueId>> {
        let (combine, region) = match combine {
            Computation::Formula(formula) => (formula, None),
            Computation::Region(region) => (self.stand_in(&region), Some(region)),
        };
        let (count, found) = (tensors.len(), combine.results.len());
        ensure!(found == count, "expected a region of {count} results, found {found}");
        let op = Extended::Scatter { slices: slices.clone(), clamps: false, combine };
        let inputs = [tensors, updates, starts].concat();
        let Some(region) = region else { return self.emit_extended(op, &inputs) };
        self.extended_types(&op, &inputs)?;
        let (tensors, updates) = (&self.conform_all(tensors)?, &self.conform_all(updates)?);
        let shape = self.shape(tensors[0]);
        let targets = self.scatter_targets(&slices, &shape, &self.shape(updates[0]), starts)?;
        self.scatter_in_loop(region, tensors, updates, targets)
    }

    /// See [`Extended::Reduce`]. Each step takes one element of every window.
    pub fn reduce_in_loop(
        &mut self,
        combine: Region,
        tensors: &[ValueId],
        initials: &[ValueId],
        windows: &[Window],
    ) -> Result<Vec<ValueId>> {
        let op = Extended::Reduce { window: windows.to_vec(), combine: self.stand_in(&combine) };
        let shape = self.extended_types(&op, &[tensors, initials].concat())?.swap_remove(0).shape;
        let tensors = self.conform_all(tensors)?;
        let initials: Vec<_> = initials.iter().map(|&initial| self.broadcast(initial, &[], &shape)).try_collect()?;
        if shape.contains(&Size::ZERO) {
            return Ok(initials);
        }
        let sizes = windows.iter().map(|window| window.size).collect_vec();
        let slices = Slices { walks: vec![None; shape.len()], started: (0..shape.len()).collect() };
        self.repeat(sizes.iter().product::<Size>(), &initials, |this, tap, running| {
            let mut starts = Vec::new();
            for (axis, (window, step)) in izip!(windows, strides(&sizes)).enumerate() {
                let places = this.coordinates(DType::I64, &shape, axis)?;
                starts.push(this.elementwise([places, tap], |[place, tap]| {
                    let tap = tap.convert(DType::I64) / step;
                    place * window.stride + (tap - tap / window.size * window.size) * window.dilation
                })?);
            }
            let mut arguments = running.to_vec();
            for &tensor in &tensors {
                arguments.push(this.gather(tensor, &starts, slices.clone(), shape.clone())?);
            }
            this.map_in_loop(combine, &arguments)
        })
    }

    /// A formula of the same type as a region, to check an operator's operands with.
    fn stand_in(&self, region: &Region) -> Formula {
        let mut body = Body::default();
        let results = region.results.iter().map(|&result| body.constant(Scalar::zero(self.dtype(result)))).collect();
        Formula { body, results }
    }

    fn map_in_loop(&mut self, region: Region, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
        let (shape, count) = (self.shape(inputs[0]), self.ty(inputs[0]).elements());
        let inputs = self.reshape_all(inputs, [count])?;
        let dtypes = self.dtypes(&region.results);
        let blanks: Vec<_> = dtypes.into_iter().map(|dtype| self.splat([count], Scalar::zero(dtype))).try_collect()?;
        let results = self.repeat(count, &blanks, |this, place, results| {
            let arguments = this.elements_at(&inputs, place)?;
            let elements = this.splice(region, &arguments);
            this.replace_elements(results, place, &elements)
        })?;
        self.reshape_all(&results, &shape)
    }

    /// A bitonic network, in which the partner of a place differs from it by some bits. It sorts the first places of
    /// the elements, which also break ties.
    fn sort_in_loop(&mut self, axis: usize, before: Region, tensors: &[ValueId]) -> Result<Vec<ValueId>> {
        let shape = self.shape(tensors[0]);
        if shape.contains(&Size::ZERO) {
            return Ok(tensors.to_vec());
        }
        let levels = 0..(shape[axis].most() as u64).next_power_of_two().ilog2();
        let masks = levels.flat_map(|level| [(2 << level) - 1].into_iter().chain((0..level).rev().map(|bit| 1 << bit)));
        let masks = masks.collect_vec();
        let unsorted = self.iota(&ValueType::new(DType::I32, &shape[..]), axis)?;
        let table = self.integer_vector(DType::I32, &masks)?;
        let order = self.repeat(masks.len() as i64, &[unsorted], |this, layer, order| {
            let (own, mask) = (order[0], this.elements_at(&[table], layer)?[0]);
            let places = this.coordinates(DType::I32, &shape, axis)?;
            let partners = this.elementwise([places, mask], |[place, mask]| place ^ mask)?;
            let other = this.pick(own, axis, partners)?;
            let pairs = tensors.iter().cartesian_product([own, other]);
            let pairs: Vec<_> = pairs.map(|(&tensor, places)| this.pick(tensor, axis, places)).try_collect()?;
            let precedes = this.map_in_loop(before, &pairs)?[0];
            let follows = this.pick(precedes, axis, partners)?;
            let inputs = [places, partners, own, other, precedes, follows];
            Ok(vec![this.elementwise(inputs, |[place, partner, own, other, precedes, follows]| {
                let is_lesser = (precedes ^ follows).select(precedes, own.lt(other));
                (partner.lt(shape[axis]) & (is_lesser ^ place.lt(partner))).select(other, own)
            })?])
        })?[0];
        tensors.iter().map(|&tensor| self.pick(tensor, axis, order)).collect()
    }

    /// For each update, its position in a tensor of `shape`, or the number of elements if it lies outside.
    fn scatter_targets(
        &mut self,
        slices: &Slices,
        shape: &[Size],
        updates: &[Size],
        starts: &[ValueId],
    ) -> Result<ValueId> {
        let outside: Size = shape.iter().product();
        let zero = self.splat(shape![], Scalar::zero(DType::I64))?;
        let mut targets = self.broadcast(zero, &[], updates)?;
        for (axis, (&extent, stride)) in izip!(shape, strides(shape)).enumerate() {
            let walked = slices.walks[axis].map_or(Ok(zero), |walker| self.coordinates(DType::I64, updates, walker))?;
            let start = slices.started.iter().position(|&started| started == axis).map_or(zero, |at| starts[at]);
            targets = self.elementwise([targets, walked, start], |[target, walked, start]| {
                let start = if start.dtype() == DType::U64 { start.min(extent) } else { start };
                let place = start.convert(DType::I64).clamp(-extent, extent) + walked;
                (place.ge(0) & place.lt(extent)).select(target + place * stride, outside).min(outside)
            })?;
        }
        Ok(targets)
    }

    /// One more element after each tensor takes the updates that are dropped.
    fn scatter_in_loop(
        &mut self,
        combine: Region,
        tensors: &[ValueId],
        updates: &[ValueId],
        targets: ValueId,
    ) -> Result<Vec<ValueId>> {
        let (shape, size, count) =
            (self.shape(tensors[0]), self.ty(tensors[0]).elements(), self.ty(targets).elements());
        let mut padded = self.reshape_all(tensors, [size])?;
        for tensor in &mut padded {
            let zero = self.zero(self.dtype(*tensor))?;
            *tensor = self.pad_axis(*tensor, zero, 0, [0, 1])?;
        }
        let sources = self.reshape_all(&[&[targets], updates].concat(), [count])?;
        let results = self.repeat(count, &padded, |this, place, tensors| {
            let source = this.elements_at(&sources, place)?;
            let old = this.elements_at(tensors, source[0])?;
            let new = this.splice(combine, &[&old, &source[1..]].concat());
            this.replace_elements(tensors, source[0], &new)
        })?;
        let results: Vec<_> = results.into_iter().map(|result| self.slice_axis(result, 0, 0, size)).try_collect()?;
        self.reshape_all(&results, &shape)
    }

    fn elements_at(&mut self, vectors: &[ValueId], place: ValueId) -> Result<Vec<ValueId>> {
        let elements: Vec<_> = vectors.iter().map(|&vector| self.take(vector, 0, place, 1)).try_collect()?;
        self.reshape_all(&elements, shape![])
    }

    fn replace_elements(&mut self, vectors: &[ValueId], place: ValueId, elements: &[ValueId]) -> Result<Vec<ValueId>> {
        let elements = self.reshape_all(elements, [1])?;
        izip!(vectors, elements).map(|(&vector, element)| self.put(vector, 0, place, element)).collect()
    }
}
