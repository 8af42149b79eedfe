//! Casts.

use cranelift_codegen::ir::{self, InstBuilder, types};
use tosa_aot_ir_cpu::loops::{Cast, Lane, Type};
use tosa_aot_machine::Architecture;

use crate::function::Translator;
use crate::parts::{Parts, VECTOR_BITS, scalar_type, vector_type};

impl Translator<'_> {
    pub fn cast(&mut self, cast: Cast, a: &Parts, ty: Type) -> Parts {
        let from_bool = a.ty.lane == Lane::Bool;
        let result = match (cast, a.lane, ty.lane) {
            (Cast::Bits, ..) => return self.reinterpret(a, ty),
            _ if !self.is_vector(ty) => return self.cast_lanes(cast, a, ty),
            (Cast::ZeroExtend, ..) if from_bool => {
                let mask = self.resize(a, ty.lane);
                self.map_parts([&mask], |this, [mask]| this.ins().ineg(mask))
            }
            (Cast::ZeroExtend, ..) => self.widen(a, ty.lane, false),
            (Cast::SignExtend | Cast::Wrap, ..) => self.resize(a, ty.lane),
            (Cast::SignedToFloat, Lane::I32, Lane::F32) => {
                self.map_parts([a], |this, [a]| this.ins().fcvt_from_sint(types::F32X4, a))
            }
            // Saturating would take x86 eight instructions, and what does not fit is unspecified.
            (Cast::FloatToSigned, Lane::F32, _) if self.architecture == Architecture::X86_64 => {
                self.map_parts([a], |this, [a]| this.ins().x86_cvtt2dq(types::I32X4, a))
            }
            (Cast::FloatToSigned, Lane::F32, _) => {
                self.map_parts([a], |this, [a]| this.ins().fcvt_to_sint_sat(types::I32X4, a))
            }
            _ => return self.cast_lanes(cast, a, ty),
        };
        Parts { ty, lane: ty.lane, ..result }
    }

    fn cast_lanes(&mut self, cast: Cast, a: &Parts, ty: Type) -> Parts {
        let (from, to) = (a.ty.lane, scalar_type(ty.lane));
        self.map_lanes(ty, [a], |this, [a]| match cast {
            Cast::SignExtend if from == Lane::Bool => this.ins().bmask(to, a),
            Cast::SignExtend => this.ins().sextend(to, a),
            Cast::ZeroExtend | Cast::Wrap => this.resize_scalar(a, to),
            Cast::SignedToFloat => this.ins().fcvt_from_sint(to, a),
            Cast::UnsignedToFloat => this.ins().fcvt_from_uint(to, a),
            Cast::FloatToSigned => this.ins().fcvt_to_sint_sat(to, a),
            Cast::Float if from == Lane::F32 => this.ins().fpromote(to, a),
            Cast::Float => this.ins().fdemote(to, a),
            Cast::Bits => this.bitcast(a, to),
            Cast::HalfToFloat | Cast::FloatToHalf => unreachable!("no target of this backend converts halves"),
        })
    }

    fn resize_scalar(&mut self, a: ir::Value, to: ir::Type) -> ir::Value {
        match self.cursor.func.dfg.value_type(a).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.ins().uextend(to, a),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.ins().ireduce(to, a),
        }
    }

    /// Holds a vector of integers or a mask in other lanes, sign-extended or wrapped.
    pub fn resize(&mut self, a: &Parts, lane: Lane) -> Parts {
        if lane.bits() >= a.lane.bits() {
            return self.widen(a, lane, true);
        }
        let starts = (0..usize::from(a.ty.lanes)).map(|index| (a, index * a.lane.bits() as usize / 8));
        Parts { ty: a.ty, lane, values: self.collect_lanes(lane, starts) }
    }

    fn widen(&mut self, a: &Parts, lane: Lane, signed: bool) -> Parts {
        if a.lane == lane {
            return a.clone();
        }
        let wider = Lane::integer(2 * a.lane.bits());
        let count = a.ty.with_lane(wider).bits().div_ceil(VECTOR_BITS) as usize;
        let halves = (0..count).map(|index| self.widen_half(a.values[index / 2], index % 2, signed));
        let doubled = Parts { ty: a.ty, lane: wider, values: halves.collect() };
        self.widen(&doubled, lane, signed)
    }

    /// Half 0 or 1 of a vector, in lanes twice as wide.
    pub fn widen_half(&mut self, vector: ir::Value, half: usize, signed: bool) -> ir::Value {
        match (signed, half) {
            (true, 0) => self.ins().swiden_low(vector),
            (true, _) => self.ins().swiden_high(vector),
            (false, 0) => self.ins().uwiden_low(vector),
            (false, _) => self.ins().uwiden_high(vector),
        }
    }

    fn reinterpret(&mut self, a: &Parts, ty: Type) -> Parts {
        match (self.is_vector(a.ty), self.is_vector(ty)) {
            (true, true) => self.each_part(ty, |this, part, index| this.bitcast(a.values[index], part)),
            (true, false) => self.each_part(ty, |this, _, _| this.vector_to_word(a.values[0], ty.lane)),
            (false, true) => self.each_part(ty, |this, _, _| this.word_to_vector(a.values[0], vector_type(ty.lane))),
            (false, false) => {
                self.each_part(ty, |this, part, index| this.read_bits(a, index as u32 * part.bits(), part))
            }
        }
    }

    /// The scalar that starts at bit `start` of a row of scalars.
    fn read_bits(&mut self, a: &Parts, start: u32, to: ir::Type) -> ir::Value {
        let size = a.lane.bits();
        let pieces: Vec<ir::Value> = (start..start + to.bits())
            .step_by(size as usize)
            .map(|bit| {
                let piece = self.bitcast(a.values[(bit / size) as usize], scalar_type(a.lane).as_int());
                let piece = if bit % size == 0 { piece } else { self.ins().ushr_imm_u(piece, i64::from(bit % size)) };
                let piece = self.resize_scalar(piece, to.as_int());
                if bit == start { piece } else { self.ins().ishl_imm_u(piece, i64::from(bit - start)) }
            })
            .collect();
        let bits = pieces.into_iter().reduce(|a, b| self.ins().bor(a, b)).expect("there is a piece");
        self.bitcast(bits, to)
    }
}
