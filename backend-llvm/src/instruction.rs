//! Instructions that compute.

use inkwell::llvm_sys::core::LLVMBuildFreeze;
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, InstructionOpcode as Opcode};
use inkwell::{FloatPredicate, IntPredicate};
use tosa_aot_ir::loops::{Binary, Cast, Comparison, DotKind, Instruction, Lane, Type, Unary};
use tosa_aot_ir::machine::Architecture;

use crate::function::{Built, Translator};
use crate::native;

impl<'ctx> Translator<'_, 'ctx> {
    pub fn instruction(&self, instruction: &Instruction, ty: Type) -> Built<BasicValueEnum<'ctx>> {
        let get = |value| self.get(value);
        match *instruction {
            Instruction::Constant(bits) => self.constant(ty, |_| bits),
            Instruction::Lanes(ref lanes) => self.constant(ty, |lane| lanes[lane]),
            Instruction::Splat(scalar) => self.shuffle(get(scalar), get(scalar), (0..ty.lanes).map(|_| 0)),
            Instruction::Build(ref scalars) => self.build(&scalars.iter().copied().map(get).collect::<Vec<_>>()),
            Instruction::Extract(vector, lane) => self.shuffle(get(vector), get(vector), [lane]),
            Instruction::Shuffle(a, b, ref picks) => self.shuffle(get(a), get(b), picks.iter().copied()),
            Instruction::Unary(op, a) => self.unary(op, get(a), ty),
            Instruction::Binary(op, a, b) if ty.lane.is_float() => self.float_binary(op, get(a), get(b), ty),
            Instruction::Binary(op, a, b) => self.integer_binary(op, get(a), get(b)),
            Instruction::Compare { comparison, left, right, .. } if self.routine.types[left].lane.is_float() => {
                self.compare_floats(comparison, get(left), get(right))
            }
            Instruction::Compare { comparison, signed, left, right } => {
                self.compare_integers(comparison, signed, get(left), get(right))
            }
            Instruction::Select(condition, a, b) => self.select(get(condition), get(a), get(b)),
            Instruction::MulAdd(a, b, c) => self.overloaded("llvm.fma", &[a, b, c].map(get)),
            Instruction::Cast(cast, a) => self.cast(cast, get(a), ty),
            Instruction::Dot(kind, sum, a, b) => self.dot(kind, [sum, a, b].map(get), ty.lanes),
            Instruction::Load { address, lanes } => self.load(address, lanes, ty),
            Instruction::Gather { address, indices, lanes } => self.gather(address, indices, lanes, ty),
        }
    }

    fn unary(&self, op: Unary, a: BasicValueEnum<'ctx>, ty: Type) -> Built<BasicValueEnum<'ctx>> {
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

    fn integer_binary(
        &self,
        op: Binary,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> Built<BasicValueEnum<'ctx>> {
        let opcode = match op {
            Binary::Min => return self.overloaded("llvm.smin", &[a, b]),
            Binary::Max => return self.overloaded("llvm.smax", &[a, b]),
            Binary::MinUnsigned => return self.overloaded("llvm.umin", &[a, b]),
            Binary::MaxUnsigned => return self.overloaded("llvm.umax", &[a, b]),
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
    ) -> Built<BasicValueEnum<'ctx>> {
        let (comparison, propagating) = match op {
            Binary::Add => return self.builder.build_binop(Opcode::FAdd, a, b, ""),
            Binary::Sub => return self.builder.build_binop(Opcode::FSub, a, b, ""),
            Binary::Mul => return self.builder.build_binop(Opcode::FMul, a, b, ""),
            Binary::Div => return self.builder.build_binop(Opcode::FDiv, a, b, ""),
            Binary::Min => (Comparison::Less, "llvm.minimum"),
            _ => (Comparison::Greater, "llvm.maximum"),
        };
        // Arm's instruction gives NaN if either is, which agrees with x86's where the first cannot be.
        if self.machine.architecture == Architecture::AArch64 && self.is_number(a, ty)? {
            return self.overloaded(propagating, &[a, b]);
        }
        self.select(self.compare_floats(comparison, a, b)?, a, b)
    }

    /// Whether a float is a constant with no NaN in it.
    fn is_number(&self, a: BasicValueEnum<'ctx>, ty: Type) -> Built<bool> {
        // The builder folds what it is given of constants, and LLVM holds each constant once.
        Ok(a.as_instruction_value().is_none()
            && self.compare_floats(Comparison::Equal, a, a)? == self.constant(ty.with_lane(Lane::Bool), |_| 1)?)
    }

    fn compare_floats(
        &self,
        comparison: Comparison,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> Built<BasicValueEnum<'ctx>> {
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

    fn compare_integers(
        &self,
        comparison: Comparison,
        signed: bool,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> Built<BasicValueEnum<'ctx>> {
        let predicates = match comparison {
            Comparison::Equal => [IntPredicate::EQ; 2],
            Comparison::NotEqual => [IntPredicate::NE; 2],
            Comparison::Less => [IntPredicate::ULT, IntPredicate::SLT],
            Comparison::LessEqual => [IntPredicate::ULE, IntPredicate::SLE],
            Comparison::Greater => [IntPredicate::UGT, IntPredicate::SGT],
            Comparison::GreaterEqual => [IntPredicate::UGE, IntPredicate::SGE],
        };
        let predicate = predicates[usize::from(signed)];
        Ok(if a.is_vector_value() {
            self.builder.build_int_compare(predicate, a.into_vector_value(), b.into_vector_value(), "")?.into()
        } else {
            self.builder.build_int_compare(predicate, a.into_int_value(), b.into_int_value(), "")?.into()
        })
    }

    fn select(
        &self,
        condition: BasicValueEnum<'ctx>,
        a: BasicValueEnum<'ctx>,
        b: BasicValueEnum<'ctx>,
    ) -> Built<BasicValueEnum<'ctx>> {
        match condition {
            BasicValueEnum::VectorValue(mask) => self.builder.build_select(mask, a, b, ""),
            scalar => self.builder.build_select(scalar.into_int_value(), a, b, ""),
        }
    }

    fn cast(&self, cast: Cast, a: BasicValueEnum<'ctx>, ty: Type) -> Built<BasicValueEnum<'ctx>> {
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

    /// Pads or halves the operands until they fit the machine's instruction.
    fn dot(&self, kind: DotKind, operands: [BasicValueEnum<'ctx>; 3], lanes: u16) -> Built<BasicValueEnum<'ctx>> {
        let dot = native::dot(self.machine, kind, lanes).expect("other kinds are expanded");
        let on_lanes = |first: u16, count: u16| {
            let [sum, a, b] =
                operands.map(|all| self.shuffle(all, all, (first..first + count).map(|lane| lane % lanes)));
            self.dot(kind, [sum?, a?, b?], count)
        };
        if lanes < dot.lanes {
            let padded = on_lanes(0, dot.lanes)?;
            return self.shuffle(padded, padded, 0..lanes);
        }
        if lanes > dot.lanes {
            return self.shuffle(on_lanes(0, lanes / 2)?, on_lanes(lanes / 2, lanes / 2)?, 0..lanes);
        }
        let [sum, a, b] = operands;
        let packed =
            if kind == DotKind::I16I16 { Type::new(Lane::I16, 2 * lanes) } else { Type::new(Lane::I8, 4 * lanes) };
        let arguments = [sum, self.cast(Cast::Bits, a, packed)?, self.cast(Cast::Bits, b, packed)?];
        let overloads = [sum.get_type(), self.ty(packed)];
        let types = if self.machine.architecture == Architecture::AArch64 { &overloads[..] } else { &[] };
        let call = self.intrinsic(&dot.name, types, &arguments[usize::from(!dot.accumulates)..])?;
        let result = call.try_as_basic_value().unwrap_basic();
        if dot.accumulates { Ok(result) } else { self.integer_binary(Binary::Add, sum, result) }
    }
}
