//! The minimum and maximum that put -0 below 0 and keep NaN.

use inkwell::FloatPredicate;
use inkwell::values::BasicValueEnum;
use tosa_aot_ir_cpu::loops::{Binary, Lane, Type};
use tosa_aot_machine::{Architecture, Feature, Machine};

use crate::function::{BuildResult, Translator};

/// The immediates of `vrange`: the lesser or the greater operand, with its own sign.
const RANGE_MIN: u64 = 0b0100;
const RANGE_MAX: u64 = 0b0101;
pub const CURRENT_ROUNDING: u64 = 4;

pub fn is_native(machine: &Machine) -> bool {
    machine.architecture != Architecture::X86_64 || (machine.has(Feature::Avx512Dq) && machine.has(Feature::Avx512Vl))
}

impl<'ctx> Translator<'_, 'ctx> {
    pub fn ordered_extremum(
        &self,
        op: Binary,
        operands: [BasicValueEnum<'ctx>; 2],
        ty: Type,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let is_min = op == Binary::MinOrdered;
        if self.machine.architecture != Architecture::X86_64 {
            return self.overloaded(if is_min { "llvm.minimum" } else { "llvm.maximum" }, &operands);
        }
        let bits = ty.bits().clamp(128, 512);
        let register = ty.with_lanes((bits / ty.lane.bits()) as u16);
        let name = format!("llvm.x86.avx512.mask.range.{}.{bits}", if ty.lane == Lane::F32 { "ps" } else { "pd" });
        self.split_or_pad(operands, ty.lanes, register.lanes, &|[a, b]| {
            let mask = Type::new(Lane::integer(register.lanes.max(8).into()), 1);
            let choice = self.i32(if is_min { RANGE_MIN } else { RANGE_MAX }).into();
            let mut arguments = vec![a, b, choice, a, self.constant(mask, |_| u64::MAX)?];
            arguments.extend((bits == 512).then(|| BasicValueEnum::from(self.i32(CURRENT_ROUNDING))));
            // The instruction passes over a NaN, so a mask keeps it from those lanes.
            let [left, right] = [a, b].map(BasicValueEnum::into_vector_value);
            let are_numbers = self.builder.build_float_compare(FloatPredicate::ORD, left, right, "")?.into();
            // The NaN of all ones would be made by an instruction that waits for the register's last value.
            let nan = if ty.lane == Lane::F32 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() };
            self.select(are_numbers, self.call(&name, &[], &arguments)?, self.constant(register, |_| nan)?)
        })
    }
}
