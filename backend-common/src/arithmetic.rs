//! Dot products and rounding, for machines with no instruction for them.

use tosa_aot_ir::loops::{Binary, Cast, Comparison, DotKind, Instruction, Lane, Type, Unary, Value};

use crate::builder::Builder;

impl Builder {
    /// A dot product that uses only the `native` kinds.
    pub fn dot(&mut self, kind: DotKind, sum: Value, a: Value, b: Value, native: &[DotKind]) -> Value {
        let ty = self.types[sum];
        if ty.lanes > 1 && native.contains(&kind) {
            return self.define(ty, Instruction::Dot(kind, sum, a, b));
        }
        [0, 1].into_iter().fold(sum, |sum, parity| {
            if kind == DotKind::I16I16 {
                let [a, b] = [a, b].map(|pairs| self.widen_halves(pairs, parity));
                let product = self.binary(Binary::Mul, a, b);
                self.binary(Binary::Add, sum, product)
            } else {
                let (a, b) = (self.widen_bytes(a, parity, kind == DotKind::I8I8), self.widen_bytes(b, parity, true));
                self.dot(DotKind::I16I16, sum, a, b, native)
            }
        })
    }

    /// The low or the high half of each `I32`, in the form that selects a widening multiply.
    fn widen_halves(&mut self, pairs: Value, parity: u16) -> Value {
        let ty = self.types[pairs];
        let halves = self.cast(Cast::Bits, pairs, Type::new(Lane::I16, 2 * ty.lanes));
        let chosen = self.shuffle(halves, halves, (0..ty.lanes).map(|lane| 2 * lane + parity));
        self.cast(Cast::SignExtend, chosen, ty)
    }

    /// The even or the odd bytes of each `I32`, as a pair of `I16`s.
    fn widen_bytes(&mut self, quads: Value, parity: u16, signed: bool) -> Value {
        let ty = self.types[quads];
        let halves = self.cast(Cast::Bits, quads, Type::new(Lane::I16, 2 * ty.lanes));
        let high = if parity == 0 { self.with_constant(Binary::ShiftLeft, halves, 8) } else { halves };
        let widened =
            self.with_constant(if signed { Binary::ShiftRightSigned } else { Binary::ShiftRightUnsigned }, high, 8);
        self.cast(Cast::Bits, widened, ty)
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
