//! Types, constants, lanes and intrinsics. LLVM tells scalars from vectors of one lane, and kernels do not.

use std::cmp::Ordering;

use inkwell::intrinsics::Intrinsic;
use inkwell::types::{BasicTypeEnum, VectorType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, IntValue, VectorValue};
use tosa_aot_ir_cpu::loops::{Lane, Type};

use crate::function::{BuildResult, Translator};

impl<'ctx> Translator<'_, 'ctx> {
    pub fn ty(&self, ty: Type) -> BasicTypeEnum<'ctx> {
        let scalar = match ty.lane {
            Lane::Bool => self.context.bool_type().into(),
            Lane::I8 => self.context.i8_type().into(),
            Lane::I16 => self.context.i16_type().into(),
            Lane::I32 => self.context.i32_type().into(),
            Lane::I64 => self.context.i64_type().into(),
            Lane::F32 => self.context.f32_type().into(),
            Lane::F64 => self.context.f64_type().into(),
        };
        if ty.lanes == 1 { scalar } else { vector_of(scalar, ty.lanes.into()).into() }
    }

    pub fn i32(&self, value: u64) -> IntValue<'ctx> {
        self.context.i32_type().const_int(value, false)
    }

    /// A constant with the bits that `bits` gives for each lane.
    pub fn constant(&self, ty: Type, bits: impl Fn(usize) -> u64) -> BuildResult<BasicValueEnum<'ctx>> {
        let width = ty.lane.bits();
        let integer = if ty.lane.is_float() { Lane::integer(width) } else { ty.lane };
        let integer = self.ty(Type::new(integer, 1)).into_int_type();
        let lanes = (0..ty.lanes.into()).map(|lane| integer.const_int(bits(lane) & u64::MAX >> (64 - width), false));
        let constant: BasicValueEnum = match lanes.collect::<Vec<_>>()[..] {
            [scalar] => scalar.into(),
            ref lanes => VectorType::const_vector(lanes).into(),
        };
        self.builder.build_bit_cast(constant, self.ty(ty), "")
    }

    pub fn build(&self, scalars: &[BasicValueEnum<'ctx>]) -> BuildResult<BasicValueEnum<'ctx>> {
        if let [scalar] = *scalars {
            return Ok(scalar);
        }
        let mut vector = vector_of(scalars[0].get_type(), scalars.len() as u32).get_poison();
        for (&scalar, lane) in scalars.iter().zip(0..) {
            vector = self.builder.build_insert_element(vector, scalar, self.i32(lane), "")?;
        }
        Ok(vector.into())
    }

    pub fn shuffle(
        &self,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
        picks: impl IntoIterator<Item = u16>,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let is_one_source = a == b;
        let a = self.as_vector(a)?;
        let b = if is_one_source { a } else { self.as_vector(b)? };
        let lanes = a.get_type().get_size() as u16;
        match picks.into_iter().collect::<Vec<_>>()[..] {
            [pick] => self.builder.build_extract_element(
                if pick < lanes { a } else { b },
                self.i32((pick % lanes).into()),
                "",
            ),
            ref picks => {
                let picks: Vec<IntValue> = picks.iter().map(|&pick| self.i32(pick.into())).collect();
                Ok(self.builder.build_shuffle_vector(a, b, VectorType::const_vector(&picks), "")?.into())
            }
        }
    }

    fn as_vector(&self, value: BasicValueEnum<'ctx>) -> BuildResult<VectorValue<'ctx>> {
        match value {
            BasicValueEnum::VectorValue(vector) => Ok(vector),
            scalar => self.first_of(scalar, 1),
        }
    }

    /// A vector of which only the first lane may be read.
    pub fn first_of(&self, scalar: BasicValueEnum<'ctx>, lanes: u32) -> BuildResult<VectorValue<'ctx>> {
        self.builder.build_insert_element(vector_of(scalar.get_type(), lanes).get_poison(), scalar, self.i32(0), "")
    }

    /// Calls the instance of an intrinsic for some types.
    pub fn intrinsic(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'ctx>],
        arguments: &[BasicValueEnum<'ctx>],
    ) -> BuildResult<CallSiteValue<'ctx>> {
        let function = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self.module, types));
        let arguments: Vec<BasicMetadataValueEnum> = arguments.iter().map(|&argument| argument.into()).collect();
        self.builder.build_call(function.unwrap_or_else(|| panic!("LLVM lacks {name}")), &arguments, "")
    }

    /// Likewise, for its result.
    pub fn call(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'ctx>],
        arguments: &[BasicValueEnum<'ctx>],
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        Ok(self.intrinsic(name, types, arguments)?.try_as_basic_value().unwrap_basic())
    }

    /// Calls an intrinsic whose instance goes by the type of the first argument.
    pub fn overloaded(&self, name: &str, arguments: &[BasicValueEnum<'ctx>]) -> BuildResult<BasicValueEnum<'ctx>> {
        self.call(name, &[arguments[0].get_type()], arguments)
    }

    /// Pads or halves vectors of `lanes`, for an operation that takes `width` of them.
    pub fn split_or_pad<const N: usize>(
        &self,
        operands: [BasicValueEnum<'ctx>; N],
        lanes: u16,
        width: u16,
        apply: &dyn Fn([BasicValueEnum<'ctx>; N]) -> BuildResult<BasicValueEnum<'ctx>>,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let on_lanes = |first: u16, count: u16| {
            let mut part = operands;
            for operand in &mut part {
                *operand = self.shuffle(*operand, *operand, (first..first + count).map(|lane| lane % lanes))?;
            }
            self.split_or_pad(part, count, width, apply)
        };
        match lanes.cmp(&width) {
            Ordering::Less => on_lanes(0, width).and_then(|padded| self.shuffle(padded, padded, 0..lanes)),
            Ordering::Equal => apply(operands),
            Ordering::Greater => self.shuffle(on_lanes(0, lanes / 2)?, on_lanes(lanes / 2, lanes / 2)?, 0..lanes),
        }
    }
}

fn vector_of(scalar: BasicTypeEnum, lanes: u32) -> VectorType {
    match scalar {
        BasicTypeEnum::FloatType(float) => float.vec_type(lanes),
        integer => integer.into_int_type().vec_type(lanes),
    }
}
