//! Dot products and rounding, for machines with no instruction for them.

use tosa_aot_ir_cpu::loops::{Binary, Cast, Comparison, DotKind, Instruction, Lane, Type, Unary, Value};

use crate::builder::Builder;

impl Builder {
    /// A dot product that uses none but the `native` kinds, of which `kind` is not one.
    pub fn dot(&mut self, kind: DotKind, sum: Value, a: Value, b: Value, native: &[DotKind]) -> Value {
        let ty = self.types[sum];
        if kind != DotKind::I16I16 && ty.lanes > 1 && native.contains(&DotKind::I16I16) {
            let halves = Type::new(Lane::I16, 2 * ty.lanes);
            let [a, b] = [a, b].map(|quads| self.cast(Cast::Bits, quads, halves));
            return [0, 8].into_iter().fold(sum, |sum, start| {
                let pairs = [self.field(a, start, 8, kind == DotKind::I8I8), self.field(b, start, 8, true)];
                let [a, b] = pairs.map(|pairs| self.cast(Cast::Bits, pairs, ty));
                self.define(ty, Instruction::Dot(DotKind::I16I16, sum, a, b))
            });
        }
        let bits = if kind == DotKind::I16I16 { 16 } else { 8 };
        (0..32).step_by(bits as usize).fold(sum, |sum, start| {
            let (a, b) = (self.field(a, start, bits, kind != DotKind::U8I8), self.field(b, start, bits, true));
            let product = self.binary(Binary::Mul, a, b);
            self.binary(Binary::Add, sum, product)
        })
    }

    /// Some bits of each lane, extended to fill it.
    fn field(&mut self, packed: Value, start: u32, bits: u32, signed: bool) -> Value {
        let unused = self.types[packed].lane.bits() - bits;
        let top = if start == unused {
            packed
        } else {
            self.with_constant(Binary::ShiftLeft, packed, (unused - start).into())
        };
        self.with_constant(
            if signed { Binary::ShiftRightSigned } else { Binary::ShiftRightUnsigned },
            top,
            unused.into(),
        )
    }

    /// Rounds by adding and subtracting the power of two from which on every float is an integer.
    pub fn round(&mut self, op: Unary, x: Value) -> Value {
        let ty = self.types[x];
        let (limit, one) = match ty.lane {
            Lane::F32 => (2f32.powi(23).to_bits().into(), 1f32.to_bits().into()),
            _ => (2f64.powi(52).to_bits(), 1f64.to_bits()),
        };
        let limit = self.constant(ty, limit);
        let magnitude = self.define(ty, Instruction::Unary(Unary::Abs, x));
        let shifted = self.binary(Binary::Add, magnitude, limit);
        let nearest = self.binary(Binary::Sub, shifted, limit);
        let signed = self.with_sign_of(x, nearest);
        let rounded = match op {
            Unary::RoundToEven => nearest,
            Unary::RoundToZero => {
                let below = self.with_constant(Binary::Sub, nearest, one);
                self.if_less(magnitude, nearest, below, nearest)
            }
            Unary::Floor => {
                let below = self.with_constant(Binary::Sub, signed, one);
                self.if_less(x, signed, below, signed)
            }
            _ => {
                let above = self.with_constant(Binary::Add, signed, one);
                self.if_less(signed, x, above, signed)
            }
        };
        let rounded = self.with_sign_of(x, rounded);
        self.if_less(magnitude, limit, rounded, x)
    }

    /// `value`, made negative if `source` is.
    fn with_sign_of(&mut self, source: Value, value: Value) -> Value {
        let ty = self.types[value];
        let integer = ty.with_lane(Lane::integer(ty.lane.bits()));
        let [source, value] = [source, value].map(|float| self.cast(Cast::Bits, float, integer));
        let sign = self.with_constant(Binary::And, source, 1 << (ty.lane.bits() - 1));
        let bits = self.binary(Binary::Or, value, sign);
        self.cast(Cast::Bits, bits, ty)
    }

    fn if_less(&mut self, left: Value, right: Value, then: Value, otherwise: Value) -> Value {
        let ty = self.types[then];
        let compare = Instruction::Compare { comparison: Comparison::Less, signed: true, left, right };
        let condition = self.define(ty.with_lane(Lane::Bool), compare);
        self.define(ty, Instruction::Select(condition, then, otherwise))
    }
}
