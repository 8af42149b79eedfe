//! Narrow results of neighboring stores, computed together in one full register.
//!
//! ```text
//! store wrap(clamp(a, 0, 255)), [p]
//! store wrap(clamp(b, 0, 255)), [p + 8]      ->     store pack_unsigned(pack(a, b), pack(c, d)), [p]
//! store wrap(clamp(c, 0, 255)), [p + 16]
//! store wrap(clamp(d, 0, 255)), [p + 24]
//! ```
//!
//! The saturating packs replace the clamps, and what follows them, such as a table, runs once for all four.

use tosa_aot_ir_cpu::loops::{Active, Address, Binary, Builder, Cast, Instruction, Lane, Motion, Type, Value};

use crate::expand::Expander;
use crate::memory;

/// How far back a stored value is traced.
const MAX_TRACED_INSTRUCTIONS: u32 = 16;

/// A store that waits for others whose values are made in the same way.
pub struct PendingStore {
    address: Address,
    lanes: Active,
    narrowing: Narrowing,
}

/// How the low bits of a value come from `source`.
struct Narrowing {
    source: Value,
    operations: Vec<Operation>,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    /// Of `I32`s, to bounds that the lane holds as signed numbers or, if it is a byte, as unsigned ones.
    /// It can only be the first operation.
    Clamp {
        low: i32,
        high: i32,
        lane: Lane,
        /// Whether what is clamped is the low half of each, as an `I16`.
        of_halves: bool,
    },
    Add(u64),
    Extend(Cast, Lane),
    Lookup(Address),
}

impl Narrowing {
    fn then(mut self, operation: Operation) -> Self {
        self.operations.push(operation);
        self
    }

    /// How many sources fill a register.
    fn group_size(&self) -> usize {
        if matches!(self.operations[0], Operation::Clamp { lane: Lane::I16, .. }) { 2 } else { 4 }
    }
}

impl Expander<'_> {
    /// Writes a store now, or at the next [`Self::flush_stores`].
    pub fn store_or_defer(&mut self, address: Address, value: Value, lanes: Active) {
        let Some(narrowing) = self.combinable(value) else {
            self.flush_stores();
            return self.store(address, value, lanes);
        };
        let source_type = |narrowing: &Narrowing| self.builder.type_of(narrowing.source);
        let differs = |other: &Narrowing| {
            other.operations != narrowing.operations || source_type(other) != source_type(&narrowing)
        };
        if self.pending_stores.first().is_some_and(|first| differs(&first.narrowing)) {
            self.flush_stores();
        }
        let group = narrowing.group_size();
        self.pending_stores.push(PendingStore { address, lanes, narrowing });
        if self.pending_stores.len() == group {
            self.flush_stores();
        }
    }

    /// How a stored value is made, if it gains by being computed together with others.
    fn combinable(&self, value: Value) -> Option<Narrowing> {
        let ty = self.builder.type_of(value);
        let is_narrow = matches!(ty.lane, Lane::I8 | Lane::I16) && ty.lanes > 1;
        if !is_narrow || ty.with_lane(Lane::I32).bits() > self.capabilities.packed_bits {
            return None;
        }
        let narrowing = self.trace(value, ty.lane, MAX_TRACED_INSTRUCTIONS)?;
        let gains = |operation: &Operation| matches!(operation, Operation::Clamp { .. } | Operation::Lookup(_));
        narrowing.operations.iter().any(gains).then_some(narrowing)
    }

    /// Writes the stores that are pending.
    pub fn flush_stores(&mut self) {
        let stores = std::mem::take(&mut self.pending_stores);
        let Some(first) = stores.first() else { return };
        // A short group repeats itself, so that some of its packs coincide.
        let sources = stores.iter().map(|store| store.narrowing.source).cycle().take(first.narrowing.group_size());
        let combined = self.apply(sources.collect(), &first.narrowing.operations);
        let per_store = self.builder.type_of(combined).with_lanes(self.builder.type_of(first.narrowing.source).lanes);
        let mut position = 0;
        while let Some(&PendingStore { address, lanes, .. }) = stores.get(position) {
            let continues = |(store, before): (&PendingStore, i64)| {
                let offset = address.offset + before * i64::from(per_store.bits() / 8);
                store.lanes == Active::All && store.address == Address { offset, ..address }
            };
            let adjacent = stores[position..].iter().zip(0..).take_while(|&pair| continues(pair)).count();
            let count = [4, 2].into_iter().find(|&count| count <= adjacent && position % count == 0).unwrap_or(1);
            let (start, length) = (position as u16 * per_store.lanes, count as u16 * per_store.lanes);
            if lanes == Active::All {
                let bytes = |lanes| per_store.with_lanes(lanes).bits() / 8;
                memory::store_piece(&mut self.builder, address, combined, bytes(start), bytes(length));
            } else {
                let piece = self.builder.shuffle(combined, combined, (start..start + length).collect());
                self.store(address, piece, lanes);
            }
            position += count;
        }
    }

    /// A way to compute as many low bits of each integer as `lane` has.
    fn trace(&self, value: Value, lane: Lane, budget: u32) -> Option<Narrowing> {
        let trace = |value, lane| self.trace(value, lane, budget.checked_sub(1)?);
        let deeper = match self.definitions[value] {
            Some(&Instruction::Cast(cast @ (Cast::Wrap | Cast::SignExtend | Cast::ZeroExtend), a)) => {
                match self.builder.type_of(a).lane {
                    Lane::Bool => None,
                    from if from.bits() < lane.bits() => trace(a, from).map(|a| a.then(Operation::Extend(cast, lane))),
                    _ => trace(a, lane),
                }
            }
            Some(&Instruction::Lookup { table, indices }) if self.capabilities.lookup_lanes.is_some() => {
                trace(indices, Lane::I8).map(|indices| indices.then(Operation::Lookup(table)))
            }
            _ => match self.constant_operand(Binary::Add, value) {
                Some((a, term)) => trace(a, lane).map(|a| a.then(Operation::Add(term))),
                None => self.clamp(value, lane),
            },
        };
        deeper.or_else(|| {
            (self.builder.type_of(value).lane == lane).then_some(Narrowing { source: value, operations: Vec::new() })
        })
    }

    fn clamp(&self, value: Value, lane: Lane) -> Option<Narrowing> {
        let (lower_bounded, high) = self.constant_operand(Binary::Min, value)?;
        let (source, low) = self.constant_operand(Binary::Max, lower_bounded)?;
        let (ty, low, high) = (self.builder.type_of(source), low as i32, high as i32);
        let (least, greatest) = saturated_range(lane, low);
        let whole = self.low_half_of(source);
        let operations = vec![Operation::Clamp { low, high, lane, of_halves: whole.is_some() }];
        (ty.lane == Lane::I32 && ty.bits() >= 128 && least <= low && low <= high && high <= greatest)
            .then(|| Narrowing { source: whole.unwrap_or(source), operations })
    }

    /// The `I32`s that `value` is the low halves of, with their signs extended.
    fn low_half_of(&self, value: Value) -> Option<Value> {
        let Instruction::Cast(Cast::SignExtend, half) = *self.definitions[value]? else { return None };
        let Instruction::Cast(Cast::Wrap, whole) = *self.definitions[half]? else { return None };
        ([half, whole].map(|own| self.builder.type_of(own).lane) == [Lane::I16, Lane::I32]).then_some(whole)
    }

    /// The other operand and the constant, if `value` is a commutative `op` of such.
    fn constant_operand(&self, op: Binary, value: Value) -> Option<(Value, u64)> {
        let Instruction::Binary(found, a, b) = *self.definitions[value]? else { return None };
        let with = |other, constant| Some((other, self.uniform_bits(constant)?));
        if found == op { with(a, b).or_else(|| with(b, a)) } else { None }
    }

    fn uniform_bits(&self, value: Value) -> Option<u64> {
        match *self.definitions[value]? {
            Instruction::Constant(bits) => Some(bits),
            Instruction::Splat(scalar) => self.uniform_bits(scalar),
            _ => None,
        }
    }

    fn apply(&mut self, sources: Vec<Value>, operations: &[Operation]) -> Value {
        let builder = &mut self.builder;
        let combined = match operations[0] {
            Operation::Clamp { low, lane, of_halves, .. } => {
                pack(builder, sources, saturated_range(lane, low).0 == 0, of_halves)
            }
            _ => concatenate(builder, &sources),
        };
        operations.iter().fold(combined, |value, &operation| match operation {
            Operation::Clamp { low, high, lane, .. } => {
                let (least, greatest) = saturated_range(lane, low);
                let [max, min] =
                    if least == 0 { [Binary::MaxUnsigned, Binary::MinUnsigned] } else { [Binary::Max, Binary::Min] };
                let bounds = [(max, low, least), (min, high, greatest)].into_iter();
                bounds
                    .filter(|&(_, bound, implied)| bound != implied)
                    .fold(value, |value, (op, bound, _)| builder.binary_with_constant(op, value, bound as u64))
            }
            Operation::Add(term) => builder.binary_with_constant(Binary::Add, value, term),
            Operation::Extend(cast, lane) => builder.cast(cast, value, builder.type_of(value).with_lane(lane)),
            Operation::Lookup(table) => {
                builder.load(Instruction::Lookup { table, indices: value }, builder.type_of(value), Motion::Pinned)
            }
        })
    }
}

/// What packs saturate to, for numbers from `low` on.
fn saturated_range(lane: Lane, low: i32) -> (i32, i32) {
    match lane {
        Lane::I8 if low >= 0 => (0, u8::MAX.into()),
        Lane::I8 => (i8::MIN.into(), i8::MAX.into()),
        _ => (i16::MIN.into(), i16::MAX.into()),
    }
}

/// Two or four vectors of `I32`, saturated into one. `unsigned` is for bytes.
fn pack(builder: &mut Builder, mut vectors: Vec<Value>, unsigned: bool, of_halves: bool) -> Value {
    let (count, bits) = (vectors.len() as u16, builder.type_of(vectors[0]).bits());
    let filled = |lane_bits: u32| Type::new(Lane::integer(lane_bits), (bits / lane_bits) as u16);
    if of_halves {
        vectors = vectors.chunks(2).map(|pair| low_halves(builder, [pair[0], pair[1]])).collect();
    }
    while vectors.len() > 1 {
        let ty = filled(builder.type_of(vectors[0]).lane.bits() / 2);
        let unsigned = unsigned && ty.lane == Lane::I8;
        let pack = |pair: &[Value]| builder.pure(Instruction::Pack { unsigned, low: pair[0], high: pair[1] }, ty);
        vectors = vectors.chunks(2).map(pack).collect();
    }
    let (packed, blocks) = (vectors[0], (bits / 128) as u16);
    if blocks == 1 {
        return packed;
    }
    // Each 128 bits hold one run of lanes from each source.
    let runs = builder.cast(Cast::Bits, packed, filled(128 / u32::from(count)));
    let ordered =
        builder.shuffle(runs, runs, (0..count * blocks).map(|run| run % blocks * count + run / blocks).collect());
    builder.cast(Cast::Bits, ordered, builder.type_of(packed))
}

/// Of two vectors of `I32`, in the order of a pack: four of each in turn.
fn low_halves(builder: &mut Builder, pair: [Value; 2]) -> Value {
    let halves = Type::new(Lane::I16, 2 * builder.type_of(pair[0]).lanes);
    let [low, high] = pair.map(|vector| builder.cast(Cast::Bits, vector, halves));
    let source = |lane: u16| lane / 4 % 2 * halves.lanes + lane / 8 * 8 + lane % 4 * 2;
    builder.shuffle(low, high, (0..halves.lanes).map(source).collect())
}

fn concatenate(builder: &mut Builder, vectors: &[Value]) -> Value {
    if let [only] = *vectors {
        return only;
    }
    let (low, high) = vectors.split_at(vectors.len() / 2);
    let (low, high) = (concatenate(builder, low), concatenate(builder, high));
    builder.shuffle(low, high, (0..2 * builder.type_of(low).lanes).collect())
}
