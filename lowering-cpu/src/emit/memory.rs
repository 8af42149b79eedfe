//! Loads and stores of a point's lanes, by the cheapest means that their stride allows.

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir_cpu::loops::{Active, Address, Binary, Cast, Instruction, Lane, Motion, Type, Value};

use super::arithmetic::lane_of;
use super::position::{Inside, first};
use super::{Emitter, Point};
use crate::nest::{Panels, ReferenceId};
use crate::schedule::{LONGEST_SHUFFLED_STRIDE, is_shuffled};

/// What every way to load a point's lanes starts from.
#[derive(Clone, Copy)]
struct Load<'a> {
    id: ReferenceId,
    point: &'a Point,
    /// Of the first lane.
    address: Address,
    ty: Type,
    motion: Motion,
}

impl Emitter<'_> {
    pub(super) fn load(&mut self, reference: ReferenceId, point: &Point, dtype: DType) -> Value {
        self.read(reference, point, dtype, None)
    }

    pub(super) fn gather(&mut self, reference: ReferenceId, point: &Point, dtype: DType, distance: Value) -> Value {
        self.read(reference, point, dtype, Some(distance))
    }

    fn read(&mut self, id: ReferenceId, point: &Point, dtype: DType, distance: Option<Value>) -> Value {
        if dtype == DType::Bool {
            let byte = self.read(id, point, DType::U8, distance);
            return self.convert(byte, DType::U8, DType::Bool);
        }
        let ty = Type::new(lane_of(dtype), self.lanes());
        let inside = match self.inside(id, point) {
            Inside::Never => return self.builder.constant(self.nest.references[id].fill, Type::new(ty.lane, 1)),
            Inside::Always => None,
            Inside::Where(condition) => Some(condition),
        };
        // A computed distance is known to be safe only after the checks that came before it.
        let motion = match distance {
            _ if self.nest.reads_own_result => Motion::Pinned,
            None if self.plan.hoists_loads => Motion::Hoisted,
            _ => Motion::Shared,
        };
        let (address, distance) = self.displaced(id, point, distance);
        let load = Load { id, point, address, ty, motion };

        let entry = self.nest.references[id].table_entry.filter(|_| !self.nest.reads_own_result);
        let lanes_agree = inside.is_none_or(|condition| self.builder.type_of(condition).lanes == 1);
        let is_shuffled =
            self.plan.vector.is_some_and(|dim| is_shuffled(&self.nest.references[id], dim, self.plan.lanes));
        match (self.stride(id), distance, inside) {
            (_, Some(distance), None) if let Some(entry) = entry => self.looked_up(load, entry, distance),
            (1, None, None) if let Some(steps) = self.nest.references[id].panels.and_then(|own| own.zipped) => {
                self.unzipped(load, steps)
            }
            (0, None, None) if let Some(dim) = self.dim_loaded_by_vectors(id) => self.one_lane(load, dim),
            (0 | 1, None, _) if lanes_agree => self.contiguous(load, inside),
            (1, None, _) => {
                let lanes = self.active(point, inside);
                self.masked(load, Instruction::Load { address, lanes }, inside)
            }
            (_, None, None) if let Some(dim) = self.transposed_dim(id, point).filter(|_| !is_shuffled) => {
                self.transposed(load, dim)
            }
            (stride @ -1..=LONGEST_SHUFFLED_STRIDE, None, None) if point.varying.is_none() && ty.lanes > 1 => {
                self.shuffled(load, stride)
            }
            (stride, ..) => {
                let (indices, lanes) = (self.lane_distances(stride, distance), self.active(point, inside));
                self.masked(load, Instruction::Gather { address, indices, lanes }, inside)
            }
        }
    }

    /// From a table of 256 bytes, which shuffles can serve. The address is that of `entry`.
    fn looked_up(&mut self, Load { address, ty, motion, .. }: Load, entry: i64, distance: Value) -> Value {
        let (bytes, entries) = (self.cast(Cast::Wrap, distance, Lane::I8), self.builder.constant(entry as u64, ty));
        let indices = self.builder.binary(Binary::Add, bytes, entries);
        let table = Address { offset: address.offset - entry, ..address };
        self.builder.load(Instruction::Lookup { table, indices }, ty, motion)
    }

    /// One step's vector, from the two that hold its pair. A backend that multiplies blocks takes those as they are.
    fn unzipped(&mut self, Load { id, point, ty, motion, .. }: Load, steps: DimId) -> Value {
        let [first, second] = [0, 1].map(|step| {
            let address = self.address(id, &point.at(steps, step));
            self.builder.load(Instruction::Load { address, lanes: Active::All }, ty, motion)
        });
        let lane = |column| Panels::zipped_lane(column, point.offsets[steps]) as u16;
        self.builder.shuffle(first, second, (0..Panels::ZIPPED_LANES).map(lane).collect())
    }

    /// The innermost loop, if its current block is one vector of a reference that the plan loads so.
    fn dim_loaded_by_vectors(&self, id: ReferenceId) -> Option<DimId> {
        let innermost = self.plan.order.last().copied().filter(|_| self.plan.loaded_by_vectors == Some(id));
        innermost.filter(|&dim| self.cursors[dim].size == self.plan.lanes)
    }

    fn one_lane(&mut self, Load { id, point, ty, motion, .. }: Load, dim: DimId) -> Value {
        let address = self.address(id, &point.at(dim, 0));
        let steps = self.builder.load(Instruction::Load { address, lanes: Active::All }, ty, motion);
        self.builder.lane(steps, point.offsets[dim] as u16)
    }

    /// One scalar for all lanes, or neighboring elements. `inside` is a scalar.
    fn contiguous(&mut self, Load { id, point, address, ty, motion }: Load, inside: Option<Value>) -> Value {
        let (reference, is_uniform) = (&self.nest.references[id], self.stride(id) == 0);
        // Panels are padded to whole vectors.
        let lanes = if is_uniform || reference.panels.is_some() { Active::All } else { self.active(point, None) };
        let (load, ty) = (Instruction::Load { address, lanes }, if is_uniform { Type::new(ty.lane, 1) } else { ty });
        let Some(condition) = inside else { return self.builder.load(load, ty, motion) };
        let fill = self.builder.constant(reference.fill, ty);
        self.builder.load_if(condition, fill, |builder| builder.load(load, ty, Motion::Pinned))
    }

    /// `instruction` leaves zeros in the lanes that are not `inside`, which then get the fill.
    fn masked(&mut self, Load { id, ty, motion, .. }: Load, instruction: Instruction, inside: Option<Value>) -> Value {
        let (loaded, fill) = (self.builder.load(instruction, ty, motion), self.nest.references[id].fill);
        let Some(condition) = inside.filter(|_| fill != 0) else { return loaded };
        let fill = self.builder.constant(fill, ty);
        self.builder.select(condition, loaded, fill)
    }

    pub(super) fn store(
        &mut self,
        id: ReferenceId,
        point: &Point,
        value: Value,
        distance: Option<Value>,
        condition: Option<Value>,
    ) {
        let condition = match self.inside(id, point) {
            Inside::Never => return,
            Inside::Always => condition,
            Inside::Where(inside) => self.both(condition, Some(inside)),
        };
        let value = self.stored_form(value);
        let (address, distance) = self.displaced(id, point, distance);
        let stride = self.stride(id);
        if stride == 1 && distance.is_none() {
            let value = self.builder.splat(value, self.lanes());
            let uniform = condition.filter(|&condition| self.builder.type_of(condition).lanes == 1);
            let lanes = self.active(point, condition.filter(|_| uniform.is_none()));
            return self.builder.store_if(uniform, address, value, lanes);
        }
        let is_vector = self.plan.vector.is_some_and(|dim| !self.nest.dims[dim].is_reduction());
        let element_bytes = self.nest.references[id].element_bytes;
        let mask = point.varying.filter(|_| is_vector).map(|count| self.first_lanes(count));
        let condition = self.both(condition, mask);
        for lane in 0..if is_vector { point.active } else { 1 } {
            let mut address = Address { offset: address.offset + i64::from(lane) * stride * element_bytes, ..address };
            if let Some(distance) = distance {
                let distance = self.builder.lane(distance, lane);
                address = self.moved(address, distance, element_bytes);
            }
            let (value, condition) =
                (self.builder.lane(value, lane), condition.map(|all| self.builder.lane(all, lane)));
            self.builder.store_if(condition, address, value, Active::All);
        }
    }

    /// Along the lanes, in elements.
    fn stride(&self, reference: ReferenceId) -> i64 {
        self.plan.vector.map_or(0, |dim| self.nest.references[reference].stride(dim))
    }

    /// The address with a distance that all lanes share, and the distance if they do not.
    pub(super) fn displaced(
        &mut self,
        id: ReferenceId,
        point: &Point,
        distance: Option<Value>,
    ) -> (Address, Option<Value>) {
        let address = self.address(id, point);
        match distance.filter(|&distance| self.builder.type_of(distance).lanes == 1) {
            Some(shared) => (self.moved(address, shared, self.nest.references[id].element_bytes), None),
            None => (address, distance),
        }
    }

    pub(super) fn moved(&mut self, address: Address, distance: Value, element_bytes: i64) -> Address {
        let distance = self.cast(Cast::SignExtend, distance, Lane::I64);
        let size = self.builder.constant(element_bytes as u64, Type::INDEX);
        let bytes = self.builder.binary(Binary::Mul, distance, size);
        let index = address.index.map_or(bytes, |index| self.builder.binary(Binary::Add, index, bytes));
        Address { index: Some(index), ..address }
    }

    fn lane_distances(&mut self, stride: i64, computed: Option<Value>) -> Value {
        let is_short = stride.abs() * self.plan.lanes < 1 << 30;
        let indices = match (stride, computed) {
            (0, Some(computed)) => computed,
            (_, None) => self.ramp(0, stride, if is_short { Lane::I32 } else { Lane::I64 }),
            (_, Some(computed)) => {
                let (ramp, computed) =
                    (self.ramp(0, stride, Lane::I64), self.cast(Cast::SignExtend, computed, Lane::I64));
                self.builder.binary(Binary::Add, ramp, computed)
            }
        };
        self.builder.splat(indices, self.lanes())
    }

    /// Loads all that the lanes span, and picks them out.
    fn shuffled(&mut self, Load { id, point, address, ty, motion }: Load, stride: i64) -> Value {
        let (own, element_bytes) = (&self.nest.references[id], i64::from(ty.lane.bits() / 8));
        let reach = stride * i64::from(point.active - 1);
        // Where the points of a block, or other loads, fill the gaps between the lanes, all pick from the same vectors.
        let fills_gaps = |&dim: &DimId| own.stride(dim) == 1 && self.cursors[dim].size == stride;
        let filler = self.cursors.keys().find(fills_gaps).filter(|_| !own.is_guarded() && !own.is_displaced);
        let place = filler.map(|dim| point.offsets[dim]).or_else(|| self.nest.place_among_neighbors(id, stride));
        let (lowest, span) = match place {
            Some(place) => (-place, reach + stride),
            None => (reach.min(0), reach.abs() + 1),
        };
        let lanes = i64::from(ty.lanes);
        let piece = |start: i64| {
            let address = Address { offset: address.offset + (lowest + start) * element_bytes, ..address };
            self.builder.load(Instruction::Load { address, lanes: first((span - start) as u16, ty.lanes) }, ty, motion)
        };
        let pieces: Vec<Value> = (0..span).step_by(lanes as usize).map(piece).collect();
        // Two points of such a block then share the shuffles of the first round.
        if let ([a, b, c, d], Some(_)) = (&pieces[..], place) {
            let mut every_other = |[a, b]: [Value; 2], first: i64| {
                self.builder.shuffle(a, b, (0..ty.lanes).map(|lane| 2 * lane + first as u16).collect())
            };
            let halves = [[*a, *b], [*c, *d]].map(|pair| every_other(pair, -lowest % 2));
            return every_other(halves, -lowest / 2);
        }
        let mut result = None;
        for (start, piece) in (0..span).step_by(lanes as usize).zip(pieces) {
            let pick = |lane: i64| match lane * stride - lowest - start {
                within if (0..lanes).contains(&within) => (lanes + within) as u16,
                _ => lane as u16,
            };
            result = Some(self.builder.shuffle(result.unwrap_or(piece), piece, (0..lanes).map(pick).collect()));
        }
        result.expect("an active lane")
    }

    /// A dimension along which the reference is contiguous, and whose current block is worth a vector.
    fn transposed_dim(&self, reference: ReferenceId, point: &Point) -> Option<DimId> {
        let is_worthwhile = |dim: DimId| {
            (self.plan.lanes / 4).max(2) <= self.cursors[dim].size && self.cursors[dim].size <= 2 * self.plan.lanes
        };
        // The whole block is loaded, and other points of it may lie in the padding.
        let is_readable = |dim: DimId| {
            [0, self.cursors[dim].size - 1].into_iter().all(|end| self.is_always_inside(reference, &point.at(dim, end)))
        };
        let own = &self.nest.references[reference];
        let is_contiguous = |dim: DimId| own.stride(dim) == 1 && !self.nest.is_gathered_along(reference, dim);
        self.cursors.keys().find(|&dim| is_contiguous(dim) && is_worthwhile(dim) && is_readable(dim))
    }

    /// One column of a square that is loaded row by row. The points of a block share the loads and most shuffles.
    fn transposed(&mut self, Load { id, point, address, ty, motion }: Load, dim: DimId) -> Value {
        let corner = point.at(dim, point.offsets[dim] / self.plan.lanes * self.plan.lanes);
        let (column, element_bytes) = (point.offsets[dim] - corner.offsets[dim], i64::from(ty.lane.bits() / 8));
        let address = Address { offset: address.offset - column * element_bytes, ..address };
        let row_bytes = self.stride(id) * element_bytes;
        let lanes = first((self.cursors[dim].size - corner.offsets[dim]) as u16, ty.lanes);
        let row = |row: u16| {
            // The rows past the last repeat it, since they may not exist.
            let row = i64::from(row.min(point.active - 1));
            let address = match point.varying {
                None => Address { offset: address.offset + row * row_bytes, ..address },
                Some(rows) => {
                    let last = self.builder.binary_with_constant(Binary::Sub, rows, 1);
                    let row = self.builder.binary_with_constant(Binary::Min, last, row as u64);
                    self.moved(address, row, row_bytes)
                }
            };
            self.builder.load(Instruction::Load { address, lanes }, ty, motion)
        };
        let mut rows: Vec<Value> = (0..ty.lanes).map(row).collect();
        // Each round swaps the off-diagonal blocks of one size, and keeps the half that holds the column.
        let column = column as u16;
        while let half @ 1.. = (rows.len() / 2) as u16 {
            let pick = |lane: u16| (lane & !half | column & half) + if lane & half == 0 { 0 } else { ty.lanes };
            let (upper, lower) = rows.split_at(half.into());
            let swap = |(&upper, &lower)| self.builder.shuffle(upper, lower, (0..ty.lanes).map(pick).collect());
            rows = upper.iter().zip(lower).map(swap).collect();
        }
        rows[0]
    }
}
