//! Partial loads and stores, and gathers, out of whole loads and stores.

use tosa_aot_ir_cpu::loops::{
    Active, Address, Binary, Builder, Cast, Instruction, Lane, Motion, Statement, Type, Value,
};

pub fn load(builder: &mut Builder, address: Address, skipped_bytes: u32, ty: Type) -> Value {
    builder.load(Instruction::Load { address: after(address, skipped_bytes), lanes: Active::All }, ty, Motion::Pinned)
}

fn store(builder: &mut Builder, address: Address, skipped_bytes: u32, value: Value) {
    builder.push(Statement::Store { address: after(address, skipped_bytes), value, lanes: Active::All });
}

/// One load for each bit that is set in `count`, and no branch.
pub fn load_first(builder: &mut Builder, address: Address, count: u16, ty: Type) -> Value {
    if count == 0 {
        return builder.constant(0, ty);
    }
    if count == ty.lanes {
        return load(builder, address, 0, ty);
    }
    if ty.bits() > 128 {
        let half = ty.with_lanes(ty.lanes / 2);
        let low = load_first(builder, address, count.min(half.lanes), half);
        let high = load_first(builder, after(address, half.bits() / 8), count.saturating_sub(half.lanes), half);
        return builder.shuffle(low, high, (0..ty.lanes).collect());
    }
    let bytes = u32::from(count) * lane_bytes(ty);
    let word_bytes = bytes.next_power_of_two().min(8);
    let words = integers(ty, word_bytes);
    let parts = (0..u32::from(words.lanes)).map(|word| word * word_bytes).map(|start| {
        load_word(builder, after(address, start), bytes.saturating_sub(start).min(word_bytes), words.with_lanes(1))
    });
    let parts = parts.collect();
    let vector = builder.pure(Instruction::Build(parts), words);
    builder.cast(Cast::Bits, vector, ty)
}

/// An integer whose low `bytes` come from memory.
fn load_word(builder: &mut Builder, address: Address, bytes: u32, ty: Type) -> Value {
    pieces(bytes).fold(builder.constant(0, ty), |word, (start, size)| {
        let piece = load(builder, address, start, ty.with_lane(Lane::integer(8 * size)));
        let piece = builder.cast(Cast::ZeroExtend, piece, ty);
        if start == 0 {
            return piece;
        }
        let shifted = builder.binary_with_constant(Binary::ShiftLeft, piece, (8 * start).into());
        builder.binary(Binary::Or, word, shifted)
    })
}

/// One store for each bit that is set in `count`.
pub fn store_first(builder: &mut Builder, address: Address, value: Value, count: u16) {
    let ty = builder.type_of(value);
    for (start, size) in pieces(u32::from(count) * lane_bytes(ty)) {
        store_piece(builder, after(address, start), value, start, size);
    }
}

/// Stores `size` bytes of a vector: a power of two, of which `start` is a multiple.
pub fn store_piece(builder: &mut Builder, address: Address, value: Value, start: u32, size: u32) {
    let ty = builder.type_of(value);
    let piece = if size > 8 || size == lane_bytes(ty) {
        let lanes = (start..start + size).step_by(lane_bytes(ty) as usize);
        builder.shuffle(value, value, lanes.map(|byte| (byte / lane_bytes(ty)) as u16).collect())
    } else {
        let words = builder.cast(Cast::Bits, value, integers(ty, size));
        builder.lane(words, (start / size) as u16)
    };
    store(builder, address, 0, piece);
}

pub fn load_by_lane(builder: &mut Builder, address: Address, mask: Value, ty: Type) -> Value {
    build_active(builder, Active::Where(mask), ty, |builder, lane| {
        load(builder, address, u32::from(lane) * lane_bytes(ty), ty.with_lanes(1))
    })
}

pub fn store_by_lane(builder: &mut Builder, address: Address, value: Value, mask: Value) {
    let ty = builder.type_of(value);
    for lane in 0..ty.lanes {
        let condition = builder.lane(mask, lane);
        builder.when(condition, |builder| {
            let scalar = builder.lane(value, lane);
            store(builder, address, u32::from(lane) * lane_bytes(ty), scalar);
        });
    }
}

pub fn gather_by_lane(builder: &mut Builder, address: Address, indices: Value, lanes: Active, ty: Type) -> Value {
    build_active(builder, lanes, ty, |builder, lane| {
        let index = builder.lane(indices, lane);
        let index = builder.cast(Cast::SignExtend, index, Type::INDEX);
        let bytes = builder.binary_with_constant(Binary::Mul, index, lane_bytes(ty).into());
        let index = address.index.map_or(bytes, |base| builder.binary(Binary::Add, base, bytes));
        load(builder, Address { index: Some(index), ..address }, 0, ty.with_lanes(1))
    })
}

/// A vector whose active lanes `read` gives, with zeros in the others.
fn build_active(builder: &mut Builder, lanes: Active, ty: Type, read: impl Fn(&mut Builder, u16) -> Value) -> Value {
    let scalars = (0..ty.lanes).map(|lane| match lanes {
        Active::First(count) if lane >= count => builder.constant(0, ty.with_lanes(1)),
        Active::All | Active::First(_) => read(builder, lane),
        Active::Where(mask) => {
            let condition = builder.lane(mask, lane);
            let zero = builder.constant(0, ty.with_lanes(1));
            builder.load_if(condition, zero, |builder| read(builder, lane))
        }
    });
    let scalars = scalars.collect();
    builder.pure(Instruction::Build(scalars), ty)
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
