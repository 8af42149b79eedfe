//! [`Unary::InOrder`](tosa_aot_ir_cpu::loops::Unary::InOrder), as statements of assembly that LLVM may not move past
//! each other.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::{AnyType, BasicType};
use inkwell::values::{BasicValueEnum, CallSiteValue};
use tosa_aot_ir_cpu::loops::{Active, Instruction, Lane, Type, Value};
use tosa_aot_machine::Architecture;

use crate::function::{BuildResult, Translator};

impl<'ctx> Translator<'_, 'ctx> {
    pub fn in_order(&self, value: Value, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let (target, operand) = (self.machine.target(), self.get(value));
        let call = match self.machine.architecture {
            _ if !(128..=target.vector_bits).contains(&ty.bits()) => return Ok(operand),
            // On Zen 4, the broadcast for floats takes a turn of the adders, and the one for integers does not. LLVM
            // would put either in the place of the other.
            Architecture::X86_64
                if target.has_own_adders
                    && ty.lane == Lane::F32
                    && let Some(&Instruction::Splat(scalar)) = self.definitions[value]
                    && let Some(&Instruction::Load { address, lanes: Active::All }) = self.definitions[scalar] =>
            {
                let call = self.assembly("vpbroadcastd $1, $0", "=v,*m", self.pointer(address)?.into(), ty)?;
                let (kind, word) = (Attribute::get_named_enum_kind_id("elementtype"), self.context.f32_type());
                call.add_attribute(
                    AttributeLoc::Param(0),
                    self.context.create_type_attribute(kind, word.as_any_type_enum()),
                );
                call
            }
            Architecture::X86_64 => self.assembly("", "=v,0", operand, ty)?,
            Architecture::AArch64 => self.assembly("", "=w,0", operand, ty)?,
            Architecture::RiscV64 => return Ok(operand),
        };
        Ok(call.try_as_basic_value().unwrap_basic())
    }

    fn assembly(
        &self,
        text: &str,
        constraints: &str,
        operand: BasicValueEnum<'ctx>,
        ty: Type,
    ) -> BuildResult<CallSiteValue<'ctx>> {
        let signature = self.ty(ty).fn_type(&[operand.get_type().into()], false);
        let statement =
            self.context.create_inline_asm(signature, text.into(), constraints.into(), true, false, None, false);
        self.builder.build_indirect_call(signature, statement, &[operand.into()], "")
    }
}
