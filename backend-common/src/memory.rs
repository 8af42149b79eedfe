//! Partial loads and stores, and gathers, out of whole loads and stores.

use tosa_aot_ir_cpu::loops::{Active, Address, Binary, Cast, Instruction, Lane, Statement, Type, Value};

use crate::builder::Builder;

impl Builder {
    pub fn load(&mut self, address: Address, skipped_bytes: u32, ty: Type) -> Value {
        self.define(ty, Instruction::Load { address: after(address, skipped_bytes), lanes: Active::All })
    }

    pub fn store(&mut self, address: Address, skipped_bytes: u32, value: Value) {
        self.push(Statement::Store { address: after(address, skipped_bytes), value, lanes: Active::All });
    }

    /// One load for each bit that is set in `count`, and no branch.
    pub fn load_first(&mut self, address: Address, count: u16, ty: Type) -> Value {
        if count == 0 {
            return self.constant(ty, 0);
        }
        if count == ty.lanes {
            return self.load(address, 0, ty);
        }
        if ty.bits() > 128 {
            let half = ty.with_lanes(ty.lanes / 2);
            let low = self.load_first(address, count.min(half.lanes), half);
            let high = self.load_first(after(address, half.bits() / 8), count.saturating_sub(half.lanes), half);
            return self.shuffle(low, high, 0..ty.lanes);
        }
        let bytes = u32::from(count) * lane_bytes(ty);
        let word_bytes = bytes.next_power_of_two().min(8);
        let words = integers(ty, word_bytes);
        let parts = (0..u32::from(words.lanes)).map(|word| word * word_bytes).map(|start| {
            self.load_word(after(address, start), bytes.saturating_sub(start).min(word_bytes), words.with_lanes(1))
        });
        let parts = parts.collect();
        let vector = self.define(words, Instruction::Build(parts));
        self.cast(Cast::Bits, vector, ty)
    }

    /// An integer whose low `bytes` come from memory.
    fn load_word(&mut self, address: Address, bytes: u32, ty: Type) -> Value {
        pieces(bytes).fold(self.constant(ty, 0), |word, (start, size)| {
            let piece = self.load(address, start, ty.with_lane(Lane::integer(8 * size)));
            let piece = self.cast(Cast::ZeroExtend, piece, ty);
            if start == 0 {
                return piece;
            }
            let shifted = self.with_constant(Binary::ShiftLeft, piece, (8 * start).into());
            self.binary(Binary::Or, word, shifted)
        })
    }

    /// One store for each bit that is set in `count`.
    pub fn store_first(&mut self, address: Address, value: Value, count: u16) {
        let ty = self.types[value];
        for (start, size) in pieces(u32::from(count) * lane_bytes(ty)) {
            self.store_piece(after(address, start), value, start, size);
        }
    }

    /// Stores `size` bytes of a vector: a power of two, of which `start` is a multiple.
    pub fn store_piece(&mut self, address: Address, value: Value, start: u32, size: u32) {
        let ty = self.types[value];
        let piece = if size > 8 || size == lane_bytes(ty) {
            let lanes = (start..start + size).step_by(lane_bytes(ty) as usize);
            self.shuffle(value, value, lanes.map(|byte| (byte / lane_bytes(ty)) as u16))
        } else {
            let words = self.cast(Cast::Bits, value, integers(ty, size));
            self.extract(words, (start / size) as u16)
        };
        self.store(address, 0, piece);
    }

    pub fn load_by_lane(&mut self, address: Address, mask: Value, ty: Type) -> Value {
        self.build_active(Active::Where(mask), ty, |builder, lane| {
            builder.load(address, u32::from(lane) * lane_bytes(ty), ty.with_lanes(1))
        })
    }

    pub fn store_by_lane(&mut self, address: Address, value: Value, mask: Value) {
        let ty = self.types[value];
        for lane in 0..ty.lanes {
            let condition = self.extract(mask, lane);
            self.when(condition, |builder| {
                let scalar = builder.extract(value, lane);
                builder.store(address, u32::from(lane) * lane_bytes(ty), scalar);
            });
        }
    }

    pub fn gather_by_lane(&mut self, address: Address, indices: Value, lanes: Active, ty: Type) -> Value {
        self.build_active(lanes, ty, |builder, lane| {
            let index = builder.extract(indices, lane);
            let index = builder.cast(Cast::SignExtend, index, Type::INDEX);
            let bytes = builder.with_constant(Binary::Mul, index, lane_bytes(ty).into());
            let index = address.index.map_or(bytes, |base| builder.binary(Binary::Add, base, bytes));
            builder.load(Address { index: Some(index), ..address }, 0, ty.with_lanes(1))
        })
    }

    /// A vector whose active lanes `read` gives, with zeros in the others.
    fn build_active(&mut self, lanes: Active, ty: Type, read: impl Fn(&mut Self, u16) -> Value) -> Value {
        let scalars = (0..ty.lanes).map(|lane| match lanes {
            Active::First(count) if lane >= count => self.constant(ty.with_lanes(1), 0),
            Active::All | Active::First(_) => read(self, lane),
            Active::Where(mask) => {
                let condition = self.extract(mask, lane);
                self.or_zero(condition, |builder| read(builder, lane))
            }
        });
        let scalars = scalars.collect();
        self.define(ty, Instruction::Build(scalars))
    }
}

fn after(address: Address, bytes: u32) -> Address {
    Address { offset: address.offset + i64::from(bytes), ..address }
}

fn lane_bytes(ty: Type) -> u32 {
    ty.lane.bits() / 8
}

/// The type that views the same bits as integers of `bytes` each.
fn integers(ty: Type, bytes: u32) -> Type {
    Type::new(Lane::integer(8 * bytes), (ty.bits() / 8 / bytes) as u16)
}

/// The start and size of the powers of two that make up `bytes`, largest first, so each starts at a multiple of itself.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    let sizes = (0..u32::BITS).rev().map(|bit| 1 << bit).filter(move |size| bytes & size != 0);
    sizes.map(move |size| (bytes - bytes % (2 * size), size))
}
