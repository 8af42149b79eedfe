//! Loads, stores, gathers and prefetches.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::core::LLVMBuildGEP2;
use inkwell::types::AsTypeRef;
use inkwell::values::{
    AsValueRef, BasicValue, BasicValueEnum, CallSiteValue, InstructionOpcode, InstructionValue, PointerValue,
};
use tosa_aot_ir_cpu::loops::{Active, Address, Lane, Type, Value};

use crate::function::{BuildResult, Translator};

impl<'ctx> Translator<'_, 'ctx> {
    pub fn load(&self, address: Address, lanes: Active, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let pointer = self.pointer(address)?;
        if lanes != Active::All {
            return self.masked_read("llvm.masked.load", pointer.into(), lanes, ty);
        }
        let value = self.builder.build_load(self.ty(ty), pointer, "")?;
        align(value.as_instruction_value().expect("a load is an instruction"), ty);
        Ok(value)
    }

    pub fn store(&self, address: Address, value: Value, lanes: Active) -> BuildResult {
        let (pointer, ty) = (self.pointer(address)?, self.kernel.types[value]);
        if lanes == Active::All {
            align(self.builder.build_store(pointer, self.get(value))?, ty);
        } else {
            let arguments = [self.get(value), pointer.into(), self.mask(lanes, ty)?];
            let call = self.intrinsic("llvm.masked.store", &[self.ty(ty), pointer.get_type().into()], &arguments)?;
            self.align_argument(call, 1, ty);
        }
        Ok(())
    }

    /// Stores if `condition` holds, and else to the stack. LLVM would move the value's arithmetic under a branch, where
    /// it could no longer overlap with that of the next store.
    pub fn store_or_discard(&mut self, condition: Value, address: Address, value: Value) -> BuildResult {
        let ty = self.kernel.types[value];
        let sink = self.sink(ty)?;
        let pointer =
            self.builder.build_select(self.get(condition).into_int_value(), self.pointer(address)?, sink, "")?;
        align(self.builder.build_store(pointer.into_pointer_value(), self.get(value))?, ty);
        Ok(())
    }

    fn sink(&mut self, ty: Type) -> BuildResult<PointerValue<'ctx>> {
        if let Some(&(_, sink)) = self.sinks.iter().find(|(own, _)| *own == ty) {
            return Ok(sink);
        }
        // Only a place in the first block is a part of the frame.
        let (builder, entry) = (self.context.create_builder(), self.function.get_first_basic_block());
        builder.position_before(&entry.and_then(|block| block.get_first_instruction()).expect("an instruction"));
        let sink = builder.build_alloca(self.ty(ty), "")?;
        align(sink.as_instruction().expect("an instruction"), ty);
        self.sinks.push((ty, sink));
        Ok(sink)
    }

    pub fn gather(
        &self,
        address: Address,
        indices: Value,
        lanes: Active,
        ty: Type,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let (lane, base) = (self.ty(ty.with_lanes(1)).as_type_ref(), self.pointer(address)?.as_value_ref());
        let mut indices = self.get(indices).as_value_ref();
        // SAFETY: a pointer and one vector of integers give a vector of pointers, for which inkwell has no method.
        let pointers = unsafe {
            BasicValueEnum::new(LLVMBuildGEP2(self.builder.as_mut_ptr(), lane, base, &mut indices, 1, c"".as_ptr()))
        };
        self.masked_read("llvm.masked.gather", pointers, lanes, ty)
    }

    pub fn prefetch(&self, address: Address, first_level: bool) -> BuildResult {
        let pointer = self.pointer(address)?;
        let [read, locality, data] = [0, if first_level { 3 } else { 2 }, 1].map(|flag| self.i32(flag).into());
        self.intrinsic("llvm.prefetch", &[pointer.get_type().into()], &[pointer.into(), read, locality, data]).map(drop)
    }

    fn masked_read(
        &self,
        intrinsic: &str,
        source: BasicValueEnum<'ctx>,
        lanes: Active,
        ty: Type,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let arguments = [source, self.mask(lanes, ty)?, self.ty(ty).const_zero()];
        let call = self.intrinsic(intrinsic, &[self.ty(ty), source.get_type()], &arguments)?;
        self.align_argument(call, 0, ty);
        Ok(call.try_as_basic_value().unwrap_basic())
    }

    fn mask(&self, lanes: Active, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let count = match lanes {
            Active::All => ty.lanes,
            Active::First(count) => count,
            Active::Where(mask) => return Ok(self.get(mask)),
        };
        self.constant(ty.with_lane(Lane::Bool), |lane| (lane < count.into()).into())
    }

    pub fn pointer(&self, address: Address) -> BuildResult<PointerValue<'ctx>> {
        let mut sum = self.get(address.index.expect("every address has a pointer"));
        if address.offset != 0 {
            let offset = self.context.i64_type().const_int(address.offset as u64, false);
            sum = self.builder.build_binop(InstructionOpcode::Add, sum, offset.into(), "")?;
        }
        self.builder.build_int_to_ptr(sum.into_int_value(), self.context.ptr_type(AddressSpace::default()), "")
    }

    fn align_argument(&self, call: CallSiteValue<'ctx>, position: u32, ty: Type) {
        let align =
            self.context.create_enum_attribute(Attribute::get_named_enum_kind_id("align"), alignment(ty).into());
        call.add_attribute(AttributeLoc::Param(position), align);
    }
}

fn align(access: InstructionValue, ty: Type) {
    access.set_alignment(alignment(ty)).expect("it is a load or a store");
}

/// An integer may be several narrower elements read at once.
fn alignment(ty: Type) -> u32 {
    if ty.lane.is_float() { ty.lane.bits() / 8 } else { 1 }
}
