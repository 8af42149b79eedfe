//! Hints that fetch memory while the multiply-adds run.

use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir_cpu::loops::{Address, Binary, Statement};

use super::evaluate::Evaluated;
use super::{Emitter, Point};
use crate::nest::{BufferId, Reference};
use crate::schedule::{LINE_BYTES, LookAhead, Prefetch};

const MOST_VARYING_BLOCKS: i64 = 4;

impl Emitter<'_> {
    /// Fetches this iteration's share of the next tile's panels.
    pub(super) fn prefetch_panels(&mut self, &Prefetch { reference, dim, ref starts, stretch_bytes }: &Prefetch) {
        let own = &self.nest.references[reference];
        // Several tiles may pass through one panel.
        let wider_panels = own.panels.filter(|panels| self.plan.unroll[dim] < panels.width);
        let column = self.plan.order.iter().position(|&own| own == dim).expect("a loop over panels");
        let (outer, inner) = self.plan.order.split_at(column + 1);
        // A call with few rows needs the hints most, so rows that vary are taken to be few. Crossed tiles end
        // sooner, and need more of them to hide the same fetch.
        let spread = if self.plan.crossed.is_some() { 2 } else { 1 };
        let blocks = |dim: DimId| {
            let (own, blocks) = (self.nest.dims[dim], ceil_div(self.nest.dims[dim].extent, self.plan.unroll[dim]));
            let few = (spread * blocks / 4).clamp(1, spread * MOST_VARYING_BLOCKS);
            if own.varies() && !own.is_reduction() { few } else { blocks }
        };
        let share = ceil_div(stretch_bytes, inner.iter().map(|&dim| blocks(dim)).product());

        let mut strides = self.nest.dims.map(|_| 0);
        outer
            .iter()
            .for_each(|&dim| strides[dim] = self.nest.references[reference].advance(dim, self.plan.unroll[dim]));
        if wider_panels.is_some() {
            strides[dim] = 0;
        }
        inner.iter().rev().fold(share, |stride, &dim| {
            strides[dim] = stride;
            stride * blocks(dim)
        });
        let before: i64 = self.cursors.iter().map(|(dim, cursor)| cursor.blocks_before * strides[dim]).sum();
        let (dims, unroll) = (&self.nest.dims, &self.plan.unroll);
        let is_varying_row = |dim: DimId| dims[dim].varies() && inner.contains(&dim);
        let stride = |dim: DimId, size: i64| match dims[dim].varies() {
            true => strides[dim] * size / unroll[dim],
            false => strides[dim] * ceil_div(size, unroll[dim]),
        };
        let mut index = self.index(|dim, cursor| if is_varying_row(dim) { 0 } else { stride(dim, cursor.size) });
        // Further rows find the next panel fetched, and must not run on through all the others.
        if let Some(rows) = self.index(|dim, cursor| if is_varying_row(dim) { stride(dim, cursor.size) } else { 0 }) {
            let rows = self.builder.binary_with_constant(Binary::Min, rows, stretch_bytes as u64);
            index = Some(index.map_or(rows, |index| self.builder.binary(Binary::Add, index, rows)));
        }
        if let Some(panels) = wider_panels {
            let panel = self.panel(panels, 0);
            let start = self.builder.binary_with_constant(Binary::Mul, panel, panels.bytes as u64);
            index = Some(index.map_or(start, |index| self.builder.binary(Binary::Add, index, start)));
        }
        // A group of crossed steps takes the place of several iterations.
        let iterations = inner.last().map_or(1, |&dim| ceil_div(self.cursors[dim].size, self.plan.unroll[dim]));
        for (start, line) in starts.iter().cartesian_product(0..ceil_div(iterations * share, LINE_BYTES)) {
            let offset = own.position.constant + start + before + line * LINE_BYTES;
            let address = Address { buffer: self.buffer(reference), index, offset };
            self.builder.push(Statement::Prefetch { address, first_level: false });
        }
    }

    pub(super) fn prefetch_starts(&mut self) {
        for &(reference, bytes) in &self.plan.first_fetches {
            let offset = self.nest.references[reference].position.constant + bytes;
            let address = Address { buffer: self.buffer(reference), index: None, offset };
            self.builder.push(Statement::Prefetch { address, first_level: true });
        }
    }

    /// Fetches each line that the streams will come to, and a gather that looks ahead.
    pub(super) fn prefetch_streams<'p>(&mut self, points: impl Iterator<Item = &'p Point> + Clone) {
        let ahead =
            self.plan.look_ahead.map(|ahead| self.addresses_ahead(ahead, &points.clone().cloned().collect_vec()));
        let mut addresses = ahead.unwrap_or_default();
        for (point, &(reference, distance)) in points.cartesian_product(&self.plan.streams) {
            let address = self.address(reference, point);
            addresses.push(Address { offset: address.offset + distance, ..address });
        }
        let line = |own: &Address| (own.buffer, own.index, own.offset.div_euclid(LINE_BYTES));
        for address in addresses.into_iter().unique_by(line) {
            self.builder.push(Statement::Prefetch { address, first_level: true });
        }
    }

    /// The indices are not checked, since a hint cannot fault. They are those of the last iteration at most.
    fn addresses_ahead(&mut self, ahead: LookAhead, points: &[Point]) -> Vec<Address> {
        let (nest, current) = (self.nest, self.cursors[ahead.dim]);
        let Some(index) = current.index else { return Vec::new() };
        let later = self.builder.binary_with_constant(Binary::Add, index, ahead.iterations as u64);
        self.cursors[ahead.dim].index =
            Some(self.builder.binary_with_constant(Binary::Min, later, current.count as u64 - 1));

        let mut known = Evaluated::new(nest, points, &[]);
        for (id, node) in nest.body.needed_by([ahead.displacement]) {
            if let Node::Require { value, .. } = *node {
                self.evaluate(value, &mut known);
                (0..points.len()).for_each(|point| known.set(id, point, known.get(value, point)));
            }
        }
        self.evaluate(ahead.displacement, &mut known);
        let address =
            |(number, point)| self.displaced(ahead.reference, point, Some(known.get(ahead.displacement, number))).0;
        let addresses = points.iter().enumerate().map(address).collect();
        self.cursors[ahead.dim] = current;
        addresses
    }

    /// Fetches the operands that differ at each point of the tile, which nothing has touched yet.
    pub(super) fn prefetch_epilogue(&mut self, points: &[Point]) {
        let nest = self.nest;
        let Some(vector) = self.plan.vector.filter(|_| self.plan.prefetches_epilogue) else { return };
        let is_fresh = |reference: &Reference<BufferId>| {
            let mut dims = nest.dims.iter().filter(|(_, dim)| dim.extent > 1);
            dims.all(|(id, dim)| reference.uses(id) != dim.is_reduction())
        };
        for (id, reference) in &nest.references {
            if !reference.is_stored && !reference.is_displaced && reference.stride(vector) == 1 && is_fresh(reference) {
                let addresses = points.iter().map(|point| self.address(id, point)).collect_vec();
                for address in addresses.into_iter().unique_by(|address| address.offset.div_euclid(LINE_BYTES)) {
                    self.builder.push(Statement::Prefetch { address, first_level: false });
                }
            }
        }
    }
}
