//! The minimum and maximum that put -0 below 0 and keep NaN, from those that give their second operand when in doubt.

use tosa_aot_ir_cpu::loops::{Binary, Builder, Cast, Instruction, Lane, Unary, Value};

use crate::expand::Expander;

impl Expander<'_> {
    pub fn ordered_extremum(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let plain = if op == Binary::MinOrdered { Binary::Min } else { Binary::Max };
        let known = [(a, b), (b, a)].into_iter().find_map(|(limit, x)| Some((limit, self.number(limit)?, x)));
        let builder = &mut self.builder;
        match known {
            // The other operand wins a tie. That is wrong only where a zero should win it.
            Some((limit, number, x)) if number != 0.0 || number.is_sign_negative() == (plain == Binary::Max) => {
                builder.binary(plain, limit, x)
            }
            // Adding 0 turns -0 into 0.
            Some((zero, _, x)) if plain == Binary::Max => {
                let x = builder.binary(Binary::Add, x, zero);
                builder.binary(plain, zero, x)
            }
            _ if plain == Binary::Min => minimum(builder, a, b),
            // In a chain of these, the negations between them cancel.
            _ => {
                let [a, b] = [a, b].map(|operand| negate(builder, operand));
                let least = minimum(builder, a, b);
                negate(builder, least)
            }
        }
    }

    /// What each lane of a float is, if that is known and not NaN.
    fn number(&self, value: Value) -> Option<f64> {
        let number = match *self.definitions[value]? {
            Instruction::Splat(scalar) => return self.number(scalar),
            Instruction::Constant(bits) if self.builder.type_of(value).lane == Lane::F32 => {
                f32::from_bits(bits as u32).into()
            }
            Instruction::Constant(bits) => f64::from_bits(bits),
            _ => return None,
        };
        (!number.is_nan()).then_some(number)
    }
}

/// The two orders of the operands agree but on zeros and NaN. The bits of both together are then -0, or a NaN.
fn minimum(builder: &mut Builder, a: Value, b: Value) -> Value {
    let ty = builder.type_of(a);
    let [first, second] = [(a, b), (b, a)].map(|(a, b)| {
        let least = builder.binary(Binary::Min, a, b);
        builder.cast(Cast::Bits, least, ty.with_lane(Lane::integer(ty.lane.bits())))
    });
    let both = builder.binary(Binary::Or, first, second);
    builder.cast(Cast::Bits, both, ty)
}

fn negate(builder: &mut Builder, x: Value) -> Value {
    builder.pure(Instruction::Unary(Unary::Negate, x), builder.type_of(x))
}
