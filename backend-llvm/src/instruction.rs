//! Instructions that compute.

use std::num::NonZeroU32;

use inkwell::llvm_sys::core::LLVMBuildFreeze;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, InstructionOpcode as Opcode};
use inkwell::{FloatPredicate, IntPredicate};
use tosa_aot_ir_cpu::loops::{Binary, Cast, Comparison, Instruction, Lane, Type, Unary, Value};
use tosa_aot_machine::Architecture;

use crate::function::{BuildResult, Translator};

impl<'ctx> Translator<'_, 'ctx> {
    pub fn instruction(&self, instruction: &Instruction, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let get = |value| self.get(value);
        match *instruction {
            Instruction::Constant(bits) => self.constant(ty, |_| bits),
            Instruction::Argument(_) => unreachable!("an argument has become a load"),
            Instruction::Lanes(ref lanes) => self.constant(ty, |lane| lanes[lane]),
            Instruction::Splat(scalar) => self.splat(scalar, ty),
            Instruction::Build(ref scalars) => self.build(&scalars.iter().copied().map(get).collect::<Vec<_>>()),
            Instruction::Extract(vector, lane) => self.shuffle(get(vector), get(vector), [lane]),
            Instruction::Shuffle(a, b, ref picks) if self.mixes_byte_halves(a, picks) => {
                self.mix_byte_halves([get(a), get(b)], picks)
            }
            Instruction::Shuffle(a, b, ref picks) => self.shuffle(get(a), get(b), picks.iter().copied()),
            Instruction::Unary(Unary::InOrder, a) => self.in_order(a, ty),
            Instruction::Unary(op, a) => self.unary(op, get(a), ty),
            Instruction::Binary(op, a, b) if ty.lane.is_float() => self.float_binary(op, get(a), get(b), ty),
            Instruction::Binary(op, a, b) => self.integer_binary(op, get(a), get(b)),
            Instruction::Compare { comparison, left, right, .. } if self.kernel.types[left].lane.is_float() => {
                self.compare_floats(comparison, get(left), get(right))
            }
            Instruction::Compare { comparison, signed, left, right } => {
                self.compare_integers(comparison, signed, get(left), get(right))
            }
            Instruction::Select(condition, a, b) => self.select_or_extremum(condition, a, b),
            Instruction::MulAdd(a, b, c) => self.overloaded("llvm.fma", &[a, b, c].map(get)),
            Instruction::Cast(Cast::FloatToSigned, a) => self.float_to_signed(a, ty),
            Instruction::Cast(cast, a) => self.cast(cast, get(a), ty),
            Instruction::LaneBits(mask) => self.lane_bits(mask),
            Instruction::Dot(kind, sum, a, b) => self.dot(kind, [sum, a, b], ty),
            Instruction::MatrixMulAdd(kind, sum, a, b) => self.matrix_mul_add(kind, [sum, a, b].map(get)),
            Instruction::Load { address, lanes } => self.load(address, lanes, ty),
            Instruction::Gather { address, indices, lanes } => self.gather(address, indices, lanes, ty),
            Instruction::Lookup { table, indices } => self.lookup(table, get(indices), ty.lanes),
            Instruction::Pack { unsigned, low, high } => self.pack(unsigned, [low, high].map(get), ty),
        }
    }

    fn splat(&self, scalar: Value, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let is_loaded_word = ty.lane.bits() == 32 && self.definitions[scalar].is_some_and(Instruction::reads_memory);
        let by_lane = self.machine.architecture == Architecture::AArch64 && is_loaded_word && ty.lanes > 1;
        let source = match by_lane {
            true => self.in_first_lane(scalar, ty.with_lanes(4))?,
            // A vector of one lane is no machine's type, and would cost each block a round of legalization.
            false => self.first_of(self.get(scalar), ty.lanes.into())?.into(),
        };
        self.shuffle(source, source, (0..ty.lanes).map(|_| 0))
    }

    /// 128 bits that start with a word. Arm's multiplies can take one lane of a register, and the fence keeps LLVM from
    /// loading all lanes with `ld1r`, which has no offset and occupies a vector pipeline.
    pub fn in_first_lane(&self, word: Value, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let floats = self.cast(Cast::Bits, self.first_of(self.get(word), 4)?.into(), Type::new(Lane::F32, 4))?;
        self.cast(Cast::Bits, self.overloaded("llvm.arithmetic.fence", &[floats])?, ty)
    }

    fn lane_bits(&self, mask: Value) -> BuildResult<BasicValueEnum<'ctx>> {
        let lanes = NonZeroU32::new(self.kernel.types[mask].lanes.into()).expect("a lane");
        let ty = self.context.custom_width_int_type(lanes).expect("at most 64 lanes");
        let bits = self.builder.build_bit_cast(self.get(mask), ty, "")?.into_int_value();
        Ok(self.builder.build_int_z_extend_or_bit_cast(bits, self.context.i64_type(), "")?.into())
    }

    /// `select(a != a, a, max(a, b))` is the maximum that keeps either NaN: one instruction on Arm, and two with masks.
    fn select_or_extremum(
        &self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let is_float = self.kernel.types[if_true].lane.is_float();
        let (a, plain) = (self.get(if_true), self.get(if_false));
        let tests_nan = |found: &Instruction| match *found {
            Instruction::Compare { comparison: Comparison::NotEqual, left, right, .. } => {
                left == if_true && right == if_true
            }
            _ => false,
        };
        match self.definitions[if_false] {
            Some(&Instruction::Binary(op @ (Binary::Min | Binary::Max), first, b))
                if is_float && first == if_true && self.definitions[condition].is_some_and(tests_nan) =>
            {
                if self.machine.architecture == Architecture::AArch64 {
                    return self.overloaded(nan_propagating_intrinsic(op), &[a, self.get(b)]);
                }
                self.select(self.compare_floats(Comparison::Equal, a, a)?, plain, a)
            }
            _ => self.select(self.get(condition), a, plain),
        }
    }

    fn unary(&self, op: Unary, a: BasicValueEnum<'ctx>, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let never_poison = self.context.bool_type().const_zero().into();
        let name = match op {
            Unary::Negate if !ty.lane.is_float() => {
                return self.integer_binary(Binary::Sub, a.get_type().const_zero(), a);
            }
            Unary::Negate if ty.lanes == 1 => {
                return Ok(self.builder.build_float_neg(a.into_float_value(), "")?.into());
            }
            Unary::Negate => return Ok(self.builder.build_float_neg(a.into_vector_value(), "")?.into()),
            Unary::Not => return self.integer_binary(Binary::Xor, a, self.constant(ty, |_| u64::MAX)?),
            Unary::Abs if !ty.lane.is_float() => return self.overloaded("llvm.abs", &[a, never_poison]),
            Unary::CountLeadingZeros => return self.overloaded("llvm.ctlz", &[a, never_poison]),
            Unary::CountTrailingZeros => return self.overloaded("llvm.cttz", &[a, never_poison]),
            Unary::InOrder => unreachable!("it looks at how its operand was made"),
            Unary::Abs => "llvm.fabs",
            Unary::CountOnes => "llvm.ctpop",
            Unary::Sqrt => "llvm.sqrt",
            Unary::Floor => "llvm.floor",
            Unary::Ceil => "llvm.ceil",
            Unary::RoundToZero => "llvm.trunc",
            Unary::RoundToEven => "llvm.roundeven",
        };
        self.overloaded(name, &[a])
    }

    pub fn integer_binary(
        &self,
        op: Binary,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let opcode = match op {
            Binary::Min => return self.overloaded("llvm.smin", &[a, b]),
            Binary::Max => return self.overloaded("llvm.smax", &[a, b]),
            Binary::MinUnsigned => return self.overloaded("llvm.umin", &[a, b]),
            Binary::MaxUnsigned => return self.overloaded("llvm.umax", &[a, b]),
            Binary::MinOrdered | Binary::MaxOrdered => unreachable!("{op:?} of integers"),
            Binary::Add => Opcode::Add,
            Binary::Sub => Opcode::Sub,
            Binary::Mul => Opcode::Mul,
            Binary::Div => Opcode::SDiv,
            Binary::DivUnsigned => Opcode::UDiv,
            Binary::And => Opcode::And,
            Binary::Or => Opcode::Or,
            Binary::Xor => Opcode::Xor,
            Binary::ShiftLeft => Opcode::Shl,
            Binary::ShiftRightSigned => Opcode::AShr,
            Binary::ShiftRightUnsigned => Opcode::LShr,
        };
        self.builder.build_binop(opcode, a, b, "")
    }

    fn float_binary(
        &self,
        op: Binary,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
        ty: Type,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let comparison = match op {
            Binary::Add => return self.builder.build_binop(Opcode::FAdd, a, b, ""),
            Binary::Sub => return self.builder.build_binop(Opcode::FSub, a, b, ""),
            Binary::Mul => return self.builder.build_binop(Opcode::FMul, a, b, ""),
            Binary::Div => return self.builder.build_binop(Opcode::FDiv, a, b, ""),
            Binary::MinOrdered | Binary::MaxOrdered => return self.ordered_extremum(op, [a, b], ty),
            Binary::Min => Comparison::Less,
            _ => Comparison::Greater,
        };
        // Arm's instruction gives NaN if either is, which agrees with x86's where the first cannot be.
        if self.machine.architecture == Architecture::AArch64 && self.is_non_nan_constant(a, ty)? {
            return self.overloaded(nan_propagating_intrinsic(op), &[a, b]);
        }
        self.select(self.compare_floats(comparison, a, b)?, a, b)
    }

    /// Whether a float is a constant with no NaN in it.
    fn is_non_nan_constant(&self, a: BasicValueEnum<'ctx>, ty: Type) -> BuildResult<bool> {
        // The builder folds what it is given of constants, and LLVM holds each constant once.
        Ok(a.as_instruction_value().is_none()
            && self.compare_floats(Comparison::Equal, a, a)? == self.constant(ty.with_lane(Lane::Bool), |_| 1)?)
    }

    fn compare_floats(
        &self,
        comparison: Comparison,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let predicate = match comparison {
            Comparison::Equal => FloatPredicate::OEQ,
            Comparison::NotEqual => FloatPredicate::UNE,
            Comparison::Less => FloatPredicate::OLT,
            Comparison::LessEqual => FloatPredicate::OLE,
            Comparison::Greater => FloatPredicate::OGT,
            Comparison::GreaterEqual => FloatPredicate::OGE,
        };
        Ok(if a.is_vector_value() {
            self.builder.build_float_compare(predicate, a.into_vector_value(), b.into_vector_value(), "")?.into()
        } else {
            self.builder.build_float_compare(predicate, a.into_float_value(), b.into_float_value(), "")?.into()
        })
    }

    pub fn compare_integers(
        &self,
        comparison: Comparison,
        signed: bool,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let [if_unsigned, if_signed] = match comparison {
            Comparison::Equal => [IntPredicate::EQ; 2],
            Comparison::NotEqual => [IntPredicate::NE; 2],
            Comparison::Less => [IntPredicate::ULT, IntPredicate::SLT],
            Comparison::LessEqual => [IntPredicate::ULE, IntPredicate::SLE],
            Comparison::Greater => [IntPredicate::UGT, IntPredicate::SGT],
            Comparison::GreaterEqual => [IntPredicate::UGE, IntPredicate::SGE],
        };
        let predicate = if signed { if_signed } else { if_unsigned };
        Ok(if a.is_vector_value() {
            self.builder.build_int_compare(predicate, a.into_vector_value(), b.into_vector_value(), "")?.into()
        } else {
            self.builder.build_int_compare(predicate, a.into_int_value(), b.into_int_value(), "")?.into()
        })
    }

    pub fn select(
        &self,
        condition: BasicValueEnum<'ctx>,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        match condition {
            BasicValueEnum::VectorValue(mask) => self.builder.build_select(mask, a, b, ""),
            scalar => self.builder.build_select(scalar.into_int_value(), a, b, ""),
        }
    }

    pub fn cast(&self, cast: Cast, a: BasicValueEnum<'ctx>, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let opcode = match cast {
            Cast::ZeroExtend => Opcode::ZExt,
            Cast::SignExtend => Opcode::SExt,
            Cast::Wrap => Opcode::Trunc,
            Cast::SignedToFloat => Opcode::SIToFP,
            Cast::UnsignedToFloat => Opcode::UIToFP,
            Cast::FloatToSigned => Opcode::FPToSI,
            Cast::Float if ty.lane == Lane::F64 => Opcode::FPExt,
            Cast::Float => Opcode::FPTrunc,
            Cast::Bits => Opcode::BitCast,
            Cast::HalfToFloat | Cast::FloatToHalf => {
                let half = self.context.f16_type();
                let halves: BasicTypeEnum =
                    if ty.lanes == 1 { half.into() } else { half.vec_type(ty.lanes.into()).into() };
                let [first, second] = match cast {
                    Cast::HalfToFloat => [Opcode::BitCast, Opcode::FPExt],
                    _ => [Opcode::FPTrunc, Opcode::BitCast],
                };
                return self.builder.build_cast(
                    second,
                    self.builder.build_cast(first, a, halves, "")?,
                    self.ty(ty),
                    "",
                );
            }
        };
        let result = self.builder.build_cast(opcode, a, self.ty(ty), "")?;
        if cast != Cast::FloatToSigned {
            return Ok(result);
        }
        // Where it does not fit the result is poison, and freezing makes that some value.
        // SAFETY: the builder has a position, and the operand and the result are integers in its context.
        Ok(unsafe {
            BasicValueEnum::new(LLVMBuildFreeze(self.builder.as_mut_ptr(), result.as_value_ref(), c"".as_ptr()))
        })
    }
}

fn nan_propagating_intrinsic(extremum: Binary) -> &'static str {
    if extremum == Binary::Min { "llvm.minimum" } else { "llvm.maximum" }
}
