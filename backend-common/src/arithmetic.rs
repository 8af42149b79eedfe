//! Dot products, rounding and the bits of a mask, for machines with no instruction for them.

use tosa_aot_ir_cpu::loops::{Binary, Builder, Cast, Comparison, DotKind, Instruction, Lane, Type, Unary, Value};

/// A dot product that uses none but the `native` kinds, of which `kind` is not one.
pub fn dot(builder: &mut Builder, kind: DotKind, sum: Value, a: Value, b: Value, native: &[DotKind]) -> Value {
    let ty = builder.type_of(sum);
    if kind == DotKind::IntoHalves {
        return into_halves(builder, [sum, a, b]);
    }
    if kind == DotKind::Bf16 {
        return bf16_products(builder, [sum, a, b]);
    }
    let kind = if kind == DotKind::U8I7 { DotKind::U8I8 } else { kind };
    if kind != DotKind::I16I16 && ty.lanes > 1 && native.contains(&DotKind::I16I16) {
        let halves = Type::new(Lane::I16, 2 * ty.lanes);
        let [a, b] = [a, b].map(|quads| builder.cast(Cast::Bits, quads, halves));
        return [0, 8].into_iter().fold(sum, |sum, start| {
            let pairs = [field(builder, a, start, 8, kind == DotKind::I8I8), field(builder, b, start, 8, true)];
            let [a, b] = pairs.map(|pairs| builder.cast(Cast::Bits, pairs, ty));
            builder.pure(Instruction::Dot(DotKind::I16I16, sum, a, b), ty)
        });
    }
    let bits = if kind == DotKind::I16I16 { 16 } else { 8 };
    (0..32).step_by(bits as usize).fold(sum, |sum, start| {
        let (a, b) = (field(builder, a, start, bits, kind != DotKind::U8I8), field(builder, b, start, bits, true));
        let product = builder.binary(Binary::Mul, a, b);
        builder.binary(Binary::Add, sum, product)
    })
}

/// A `bf16` is the upper half of an `F32`. Their products are exact, unless they overflow or vanish.
fn bf16_products(builder: &mut Builder, [sum, a, b]: [Value; 3]) -> Value {
    let ty = builder.type_of(sum);
    [(Binary::And, 0xffff_0000), (Binary::ShiftLeft, 16)].into_iter().fold(sum, |sum, (op, operand)| {
        let [a, b] = [a, b].map(|pairs| {
            let half = builder.binary_with_constant(op, pairs, operand);
            builder.cast(Cast::Bits, half, ty)
        });
        let product = builder.binary(Binary::Mul, a, b);
        builder.binary(Binary::Add, sum, product)
    })
}

fn into_halves(builder: &mut Builder, operands: [Value; 3]) -> Value {
    let ty = builder.type_of(operands[0]);
    let [sum, a, b] = operands.map(|words| builder.cast(Cast::Bits, words, Type::new(Lane::I16, 2 * ty.lanes)));
    let halves = [0, 8].into_iter().fold(sum, |sum, start| {
        let (a, b) = (field(builder, a, start, 8, false), field(builder, b, start, 8, true));
        let product = builder.binary(Binary::Mul, a, b);
        builder.binary(Binary::Add, sum, product)
    });
    builder.cast(Cast::Bits, halves, ty)
}

/// Some bits of each lane, extended to fill it.
fn field(builder: &mut Builder, packed: Value, start: u32, bits: u32, signed: bool) -> Value {
    let unused = builder.type_of(packed).lane.bits() - bits;
    let top = if start == unused {
        packed
    } else {
        builder.binary_with_constant(Binary::ShiftLeft, packed, (unused - start).into())
    };
    builder.binary_with_constant(
        if signed { Binary::ShiftRightSigned } else { Binary::ShiftRightUnsigned },
        top,
        unused.into(),
    )
}

/// Rounds by adding and subtracting the power of two from which on every float is an integer.
pub fn round(builder: &mut Builder, op: Unary, x: Value) -> Value {
    let ty = builder.type_of(x);
    let (limit, one) = match ty.lane {
        Lane::F32 => (2f32.powi(23).to_bits().into(), 1f32.to_bits().into()),
        _ => (2f64.powi(52).to_bits(), 1f64.to_bits()),
    };
    let limit = builder.constant(limit, ty);
    let magnitude = builder.pure(Instruction::Unary(Unary::Abs, x), ty);
    let shifted = builder.binary(Binary::Add, magnitude, limit);
    let nearest = builder.binary(Binary::Sub, shifted, limit);
    let signed = with_sign_of(builder, x, nearest);
    let rounded = match op {
        Unary::RoundToEven => nearest,
        Unary::RoundToZero => {
            let below = builder.binary_with_constant(Binary::Sub, nearest, one);
            if_less(builder, magnitude, nearest, below, nearest)
        }
        Unary::Floor => {
            let below = builder.binary_with_constant(Binary::Sub, signed, one);
            if_less(builder, x, signed, below, signed)
        }
        _ => {
            let above = builder.binary_with_constant(Binary::Add, signed, one);
            if_less(builder, signed, x, above, signed)
        }
    };
    let rounded = with_sign_of(builder, x, rounded);
    if_less(builder, magnitude, limit, rounded, x)
}

/// `value`, made negative if `source` is.
fn with_sign_of(builder: &mut Builder, source: Value, value: Value) -> Value {
    let ty = builder.type_of(value);
    let integer = ty.with_lane(Lane::integer(ty.lane.bits()));
    let [source, value] = [source, value].map(|float| builder.cast(Cast::Bits, float, integer));
    let sign = builder.binary_with_constant(Binary::And, source, 1 << (ty.lane.bits() - 1));
    let bits = builder.binary(Binary::Or, value, sign);
    builder.cast(Cast::Bits, bits, ty)
}

fn if_less(builder: &mut Builder, left: Value, right: Value, then: Value, otherwise: Value) -> Value {
    let ty = builder.type_of(then);
    let compare = Instruction::Compare { comparison: Comparison::Less, signed: true, left, right };
    let condition = builder.pure(compare, ty.with_lane(Lane::Bool));
    builder.pure(Instruction::Select(condition, then, otherwise), ty)
}

pub fn lane_bits(builder: &mut Builder, mask: Value) -> Value {
    let none = builder.constant(0, Type::INDEX);
    (0..builder.type_of(mask).lanes).fold(none, |bits, lane| {
        let holds = builder.lane(mask, lane);
        let bit = builder.cast(Cast::ZeroExtend, holds, Type::INDEX);
        let bit = builder.binary_with_constant(Binary::ShiftLeft, bit, lane.into());
        builder.binary(Binary::Or, bits, bit)
    })
}
