//! Indices, addresses and guards at a point of the current tile.

use tosa_aot_ir::linalg::{Affine, DimId, End};
use tosa_aot_ir::{DType, Size};
use tosa_aot_ir_cpu::loops::{Active, Address, Binary, Cast, Comparison, Instruction, Lane, Type, Value};

use super::{Cursor, Emitter, Point};
use crate::nest::{Panels, Reference, ReferenceId};

/// Where a reference's guards hold.
#[derive(Clone, Copy)]
pub enum Inside {
    Always,
    Never,
    /// A `Bool`, scalar or vector.
    Where(Value),
}

impl Emitter<'_> {
    /// The sum of each open loop's index times `stride(dim, cursor)`.
    pub(super) fn index(&mut self, stride: impl Fn(DimId, &Cursor) -> i64) -> Option<Value> {
        let mut sum = None;
        let cursors = self.plan.order.iter().map(|&dim| (dim, self.cursors[dim]));
        let (reductions, outer): (Vec<_>, Vec<_>) = cursors.partition(|&(dim, _)| self.nest.dims[dim].is_reduction());
        for (dim, cursor) in [outer, self.open_blocks.clone(), reductions].concat() {
            let Some(index) = cursor.index.filter(|_| stride(dim, &cursor) != 0) else { continue };
            let stride = self.builder.constant(stride(dim, &cursor) as u64, Type::INDEX);
            let term = self.builder.binary(Binary::Mul, index, stride);
            sum = Some(sum.map_or(term, |sum| self.builder.binary(Binary::Add, sum, term)));
        }
        sum
    }

    /// Of the point's first lane.
    pub(super) fn address(&mut self, id: ReferenceId, point: &Point) -> Address {
        let reference = &self.nest.references[id];
        if let Some(panels) = reference.panels.filter(|panels| self.plan.unroll[panels.dim] % panels.width != 0) {
            return self.address_within_panel(id, panels, point);
        }
        let advance = |&(dim, _): &(DimId, i64)| reference.advance(dim, self.cursors[dim].start + point.offsets[dim]);
        let offset = reference.position.constant + reference.position.terms().iter().map(advance).sum::<i64>();
        Address {
            buffer: self.buffer(id),
            index: self.index(|dim, cursor| reference.advance(dim, cursor.size)),
            offset,
        }
    }

    /// For a loop that takes several steps through each panel, so that the address is not linear in its index.
    fn address_within_panel(&mut self, id: ReferenceId, panels: Panels, point: &Point) -> Address {
        let position = &self.nest.references[id].position;
        let corner = self.cursors.iter().map(|(dim, cursor)| cursor.start + point.offsets[dim]).collect();
        // The vectors of a step that stays within one panel share an index.
        let is_whole = panels.width % self.plan.unroll[panels.dim] == 0;
        let panel = self.panel(panels, if is_whole { 0 } else { point.offsets[panels.dim] });
        let gap = panels.bytes - panels.width * position.coefficient(panels.dim);
        let gaps = self.builder.binary_with_constant(Binary::Mul, panel, gap as u64);
        let linear = self.index(|dim, cursor| position.coefficient(dim) * cursor.size);
        let index = linear.map_or(gaps, |linear| self.builder.binary(Binary::Add, linear, gaps));
        Address { buffer: self.buffer(id), index: Some(index), offset: position.evaluate(&corner) }
    }

    /// The number of the panel that holds the column at `offset` in the current step.
    pub(super) fn panel(&mut self, panels: Panels, offset: i64) -> Value {
        let moving = self.index(|dim, cursor| if dim == panels.dim { cursor.size } else { 0 });
        let first = self.ramp(self.cursors[panels.dim].start + offset, 0, Lane::I64);
        let column = moving.map_or(first, |moving| self.builder.binary(Binary::Add, moving, first));
        self.builder.binary_with_constant(Binary::DivUnsigned, column, panels.width as u64)
    }

    /// From the corner of the kernel's tile, less the `I64` `subtracted`.
    fn affine(&mut self, form: &Affine, point: &Point, lane: Lane, subtracted: Option<Value>) -> Value {
        let corner = |&(dim, coefficient): &(DimId, i64)| coefficient * (self.cursors[dim].start + point.offsets[dim]);
        let first = form.constant + form.terms().iter().map(corner).sum::<i64>();
        let fixed = self.ramp(first, self.plan.vector.map_or(0, |dim| form.coefficient(dim)), lane);
        let mut moving = self.index(|dim, cursor| form.coefficient(dim) * cursor.size);
        if let Some(subtracted) = subtracted {
            let from = moving.unwrap_or_else(|| self.builder.constant(0, Type::INDEX));
            moving = Some(self.builder.binary(Binary::Sub, from, subtracted));
        }
        let Some(moving) = moving else { return fixed };
        let moving = self.cast(Cast::Wrap, moving, lane);
        let [moving, fixed] = self.builder.widen([moving, fixed]);
        self.builder.binary(Binary::Add, moving, fixed)
    }

    /// The value of an `Index` leaf.
    pub(super) fn place(&mut self, form: &Affine, point: &Point, lane: Lane) -> Value {
        // Nothing cuts a reduction.
        let is_moved = !self.nest.arguments.is_empty() && self.nest.dims.parallel().any(|dim| form.uses(dim));
        let negated_corner = is_moved.then(|| self.argument(Size::ZERO, form));
        self.affine(form, point, lane, negated_corner)
    }

    /// `first + step * lane`, as a scalar if `step` is 0.
    pub(super) fn ramp(&mut self, first: i64, step: i64, lane: Lane) -> Value {
        if step == 0 {
            return self.builder.constant(first as u64, Type::new(lane, 1));
        }
        let bits = (0..self.plan.lanes).map(|lane| first + step * lane).map(|value| value as u64);
        let bits = bits.map(|value| value & (u64::MAX >> (64 - lane.bits()))).collect();
        self.builder.pure(Instruction::Lanes(bits), Type::new(lane, self.lanes()))
    }

    /// Guards are tested at run time only where the current loops can both meet and fail them.
    pub(super) fn inside(&mut self, reference: ReferenceId, point: &Point) -> Inside {
        let mut inside = None;
        for guard in self.nest.references[reference].guards.iter().filter(|guard| !guard.is_also_an_end) {
            let (low, high) = self.range(&guard.index, point);
            if high < 0 || low >= guard.extent {
                return Inside::Never;
            }
            if low < 0 || high >= guard.extent {
                let is_short = low.abs().max(high.abs()).max(guard.extent) < 1 << 24;
                let (lane, dtype) = if is_short { (Lane::I32, DType::U32) } else { (Lane::I64, DType::U64) };
                let index = self.affine(&guard.index, point, lane, None);
                let extent = self.ramp(guard.extent, 0, lane);
                let holds = self.compare(Comparison::Less, dtype, index, extent);
                inside = self.both(inside, Some(holds));
            }
        }
        let nest = self.nest;
        // The loops themselves keep to a start.
        let is_start = |end: &End| nest.dims.ids().any(|dim| nest.start_of(dim) == Some(end));
        for end in nest.references[reference].ends.iter().filter(|end| !is_start(end)) {
            let (low, high) = self.range(&end.index, point);
            let is_short = [low, high, end.size.least(), end.size.most()].iter().all(|own| own.abs() < 1 << 24);
            let (lane, dtype) = if is_short { (Lane::I32, DType::I32) } else { (Lane::I64, DType::I64) };
            let (index, limit) = (self.affine(&end.index, point, lane, None), self.argument(end.size, &end.index));
            let limit = self.cast(Cast::Wrap, limit, lane);
            let holds = self.compare(Comparison::Less, dtype, index, limit);
            inside = self.both(inside, Some(holds));
        }
        inside.map_or(Inside::Always, Inside::Where)
    }

    pub(super) fn is_always_inside(&self, reference: ReferenceId, point: &Point) -> bool {
        let Reference { guards, ends, .. } = &self.nest.references[reference];
        ends.is_empty()
            && guards.iter().all(|guard| {
                let (low, high) = self.range(&guard.index, point);
                low >= 0 && high < guard.extent
            })
    }

    /// Over the iterations of the open loops and the point's lanes.
    fn range(&self, form: &Affine, point: &Point) -> (i64, i64) {
        form.terms().iter().fold((form.constant, form.constant), |(low, high), &(dim, coefficient)| {
            let cursor = self.cursors[dim];
            let first = cursor.start + point.offsets[dim];
            let lanes = if self.plan.vector == Some(dim) { i64::from(point.active) } else { 1 };
            let blocks = self.open_blocks.iter().filter(|(own, _)| *own == dim).map(|(_, cursor)| cursor);
            let travel: i64 = blocks.chain([&cursor]).map(|cursor| (cursor.count - 1) * cursor.size).sum();
            let last = first + travel + lanes - 1;
            let (first, last) = (first * coefficient, last * coefficient);
            (low + first.min(last), high + first.max(last))
        })
    }

    pub(super) fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let [a, b] = self.builder.widen([a, b]);
        Some(self.builder.binary(Binary::And, a, b))
    }

    /// `None` if every lane is within the domain.
    pub(super) fn active_mask(&mut self, point: &Point) -> Option<Value> {
        if let Some(count) = point.varying {
            return Some(self.first_lanes(count));
        }
        let lanes = self.lanes();
        let bits = (0..lanes).map(|lane| u64::from(lane < point.active));
        (point.active < lanes)
            .then(|| self.builder.pure(Instruction::Lanes(bits.collect()), Type::new(Lane::Bool, lanes)))
    }

    /// The point's lanes where `condition` holds.
    pub(super) fn active(&mut self, point: &Point, condition: Option<Value>) -> Active {
        if condition.is_none() && point.varying.is_none() {
            return first(point.active, self.lanes());
        }
        let condition = condition.map(|condition| self.builder.splat(condition, self.lanes()));
        let mask = self.active_mask(point);
        Active::Where(self.both(condition, mask).expect("a condition"))
    }
}

pub fn first(active: u16, lanes: u16) -> Active {
    if active >= lanes { Active::All } else { Active::First(active) }
}
