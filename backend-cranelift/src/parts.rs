//! A value of any length as Cranelift's registers, and the moving of lanes among them.

use cranelift_codegen::ir::{self, Endianness, InstBuilder, MemFlagsData, types};
use tosa_aot_ir_cpu::loops::{Lane, Type};

use crate::function::Translator;

/// Cranelift's only width.
pub const VECTOR_BITS: u32 = 128;
const VECTOR_BYTES: usize = 16;

/// Vectors, of which a short one ends in lanes that mean nothing; or else a scalar for each lane.
#[derive(Clone)]
pub struct Parts {
    pub ty: Type,
    /// The lane that registers hold. For `Bool` it is an integer: 0 or 1 in a scalar, and 0 or -1 in a vector.
    pub lane: Lane,
    pub values: Vec<ir::Value>,
}

impl Parts {
    pub fn stored(&self) -> Type {
        self.ty.with_lane(self.lane)
    }
}

pub fn scalar_type(lane: Lane) -> ir::Type {
    match lane {
        Lane::Bool | Lane::I8 => types::I8,
        Lane::I16 => types::I16,
        Lane::I32 => types::I32,
        Lane::I64 => types::I64,
        Lane::F32 => types::F32,
        Lane::F64 => types::F64,
    }
}

pub fn vector_type(lane: Lane) -> ir::Type {
    scalar_type(lane).by(VECTOR_BITS / lane.bits()).expect("lanes fill a vector")
}

impl Translator<'_> {
    pub fn is_vector(&self, ty: Type) -> bool {
        self.has_vectors && ty.lanes > 1
    }

    /// The lane to hold a type in. Only a comparison's result is held otherwise: as wide as what it compared.
    pub fn register_lane(&self, ty: Type) -> Lane {
        match ty.lane {
            Lane::Bool if self.is_vector(ty) => Lane::I32,
            Lane::Bool => Lane::I8,
            lane => lane,
        }
    }

    pub fn part_type(&self, stored: Type) -> ir::Type {
        if self.is_vector(stored) { vector_type(stored.lane) } else { scalar_type(stored.lane) }
    }

    /// A value whose parts `make` gives, from their type and position.
    pub fn each_part(&mut self, ty: Type, mut make: impl FnMut(&mut Self, ir::Type, usize) -> ir::Value) -> Parts {
        let lane = self.register_lane(ty);
        let part = self.part_type(ty.with_lane(lane));
        let count = usize::from(ty.lanes).div_ceil(part.lane_count() as usize);
        Parts { ty, lane, values: (0..count).map(|index| make(self, part, index)).collect() }
    }

    /// Applies an operation to operands that are held alike, part by part. The result is held like the first.
    pub fn map_parts<const N: usize>(
        &mut self,
        operands: [&Parts; N],
        mut apply: impl FnMut(&mut Self, [ir::Value; N]) -> ir::Value,
    ) -> Parts {
        let values = (0..operands[0].values.len()).map(|index| apply(self, operands.map(|parts| parts.values[index])));
        Parts { values: values.collect(), ..*operands[0] }
    }

    /// Applies a scalar operation lane by lane.
    pub fn map_lanes<const N: usize>(
        &mut self,
        ty: Type,
        operands: [&Parts; N],
        mut apply: impl FnMut(&mut Self, [ir::Value; N]) -> ir::Value,
    ) -> Parts {
        let scalars = (0..ty.lanes).map(|lane| {
            let scalars = operands.map(|parts| self.extract(parts, lane));
            apply(self, scalars)
        });
        let scalars: Vec<ir::Value> = scalars.collect();
        self.build(ty, &scalars)
    }

    pub fn constant(&mut self, ty: Type, bits: impl Fn(usize) -> u64) -> Parts {
        self.each_part(ty, |this, part, index| {
            if !part.is_vector() {
                let bits = bits(index) & u64::MAX >> (64 - ty.lane.bits());
                return match part {
                    types::F32 => this.ins().f32const(ir::immediates::Ieee32::with_bits(bits as u32)),
                    types::F64 => this.ins().f64const(ir::immediates::Ieee64::with_bits(bits)),
                    _ => this.ins().iconst(part, bits as i64),
                };
            }
            let count = part.lane_count() as usize;
            let lanes = (index * count..(index + 1) * count).map(|lane| bits(lane % usize::from(ty.lanes)));
            let lanes = lanes.map(|bits| if ty.lane == Lane::Bool { (bits & 1).wrapping_neg() } else { bits });
            let bytes = lanes.flat_map(|bits| bits.to_le_bytes().into_iter().take(VECTOR_BYTES / count));
            let handle = this.cursor.func.dfg.constants.insert(bytes.collect());
            this.ins().vconst(part, handle)
        })
    }

    pub fn extract(&mut self, parts: &Parts, lane: u16) -> ir::Value {
        if !self.is_vector(parts.ty) {
            return parts.values[usize::from(lane)];
        }
        let count = (VECTOR_BITS / parts.lane.bits()) as u16;
        let scalar = self.ins().extractlane(parts.values[usize::from(lane / count)], (lane % count) as u8);
        if parts.ty.lane == Lane::Bool {
            self.ins().icmp_imm_u(ir::condcodes::IntCC::NotEqual, scalar, 0)
        } else {
            scalar
        }
    }

    pub fn lanes(&mut self, parts: &Parts) -> Vec<ir::Value> {
        (0..parts.ty.lanes).map(|lane| self.extract(parts, lane)).collect()
    }

    pub fn splat(&mut self, ty: Type, scalar: ir::Value) -> Parts {
        let mut first = None;
        self.each_part(ty, |this, part, _| {
            *first.get_or_insert_with(|| if part.is_vector() { this.broadcast(ty, part, scalar) } else { scalar })
        })
    }

    pub fn build(&mut self, ty: Type, scalars: &[ir::Value]) -> Parts {
        self.each_part(ty, |this, part, index| {
            if !part.is_vector() {
                return scalars[index];
            }
            let scalars = scalars.chunks(part.lane_count() as usize).nth(index).expect("each part has a lane");
            let first = this.broadcast(ty, part, scalars[0]);
            scalars.iter().zip(0..).skip(1).fold(first, |vector, (&scalar, lane)| {
                let scalar = this.as_lane(ty, part, scalar);
                this.ins().insertlane(vector, scalar, lane)
            })
        })
    }

    fn broadcast(&mut self, ty: Type, part: ir::Type, scalar: ir::Value) -> ir::Value {
        let scalar = self.as_lane(ty, part, scalar);
        self.ins().splat(part, scalar)
    }

    fn as_lane(&mut self, ty: Type, part: ir::Type, scalar: ir::Value) -> ir::Value {
        if ty.lane == Lane::Bool { self.ins().bmask(part.lane_type(), scalar) } else { scalar }
    }

    pub fn shuffle(&mut self, ty: Type, a: &Parts, b: &Parts, picks: &[u16]) -> Parts {
        let b = self.resize(b, a.lane);
        let source = |pick: u16| (if pick < a.ty.lanes { a } else { &b }, pick % a.ty.lanes);
        if !self.is_vector(ty) || !self.is_vector(a.ty) {
            let scalars = picks.iter().map(|&pick| source(pick)).map(|(parts, lane)| self.extract(parts, lane));
            let scalars: Vec<ir::Value> = scalars.collect();
            return self.build(ty, &scalars);
        }
        let size = a.lane.bits() as usize / 8;
        let starts = picks.iter().map(|&pick| source(pick)).map(|(parts, lane)| (parts, usize::from(lane) * size));
        Parts { ty, lane: a.lane, values: self.collect_lanes(a.lane, starts) }
    }

    /// Vectors of the lanes that start at these bytes of these values.
    pub fn collect_lanes<'p>(
        &mut self,
        lane: Lane,
        starts: impl Iterator<Item = (&'p Parts, usize)>,
    ) -> Vec<ir::Value> {
        let bytes = starts.flat_map(|(parts, start)| {
            let bytes = start..start + lane.bits() as usize / 8;
            bytes.map(|byte| (parts.values[byte / VECTOR_BYTES], (byte % VECTOR_BYTES) as u8))
        });
        let bytes: Vec<(ir::Value, u8)> = bytes.collect();
        let vectors = bytes.chunks(VECTOR_BYTES).map(|bytes| {
            let vector = self.collect_bytes(bytes.to_vec());
            self.bitcast(vector, vector_type(lane))
        });
        vectors.collect()
    }

    /// One vector of these bytes of other vectors. Each shuffle merges two of the sources.
    fn collect_bytes(&mut self, mut bytes: Vec<(ir::Value, u8)>) -> ir::Value {
        loop {
            let first = bytes[0].0;
            if bytes.iter().zip(0..).all(|(&byte, position)| byte == (first, position)) {
                return first;
            }
            let second = bytes.iter().map(|byte| byte.0).find(|&source| source != first).unwrap_or(first);
            let pick = |position: usize| match bytes.get(position) {
                Some(&(source, byte)) if source == first => byte,
                Some(&(source, byte)) if source == second => byte + VECTOR_BYTES as u8,
                _ => position as u8,
            };
            let mask = self.cursor.func.dfg.immediates.push((0..VECTOR_BYTES).map(pick).collect());
            let [a, b] = [first, second].map(|source| self.bitcast(source, types::I8X16));
            let merged = self.ins().shuffle(a, b, mask);
            for (byte, position) in bytes.iter_mut().zip(0..).filter(|(byte, _)| byte.0 == first || byte.0 == second) {
                *byte = (merged, position);
            }
        }
    }

    pub fn bitcast(&mut self, value: ir::Value, to: ir::Type) -> ir::Value {
        if self.cursor.func.dfg.value_type(value) == to {
            return value;
        }
        self.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    /// A vector that starts with the bits of a scalar.
    pub fn word_to_vector(&mut self, word: ir::Value, to: ir::Type) -> ir::Value {
        let scalar = self.cursor.func.dfg.value_type(word);
        let vector = self.ins().splat(scalar.by(VECTOR_BITS / scalar.bits()).expect("lanes fill a vector"), word);
        self.bitcast(vector, to)
    }

    pub fn vector_to_word(&mut self, vector: ir::Value, word: Lane) -> ir::Value {
        let words = self.bitcast(vector, vector_type(word));
        self.ins().extractlane(words, 0)
    }
}
