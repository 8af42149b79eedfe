//! Instructions that compute. Those that Cranelift has only for scalars go lane by lane.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, types};
use tosa_aot_ir_cpu::loops::{Binary, Comparison, DotKind, Instruction, Lane, Type, Unary, Value};
use tosa_aot_machine::Architecture;

use crate::function::Translator;
use crate::parts::Parts;

impl Translator<'_> {
    pub fn instruction(&mut self, instruction: &Instruction, ty: Type) -> Parts {
        match *instruction {
            Instruction::Constant(bits) => self.constant(ty, |_| bits),
            Instruction::Argument(_) => unreachable!("an argument has become a load"),
            Instruction::Lanes(ref lanes) => self.constant(ty, |lane| lanes[lane]),
            Instruction::Splat(scalar) => match self.definitions[scalar] {
                Some(&Instruction::Constant(bits)) => self.constant(ty, |_| bits),
                _ => self.splat(ty, self.get(scalar).values[0]),
            },
            Instruction::Build(ref scalars) => {
                self.build(ty, &scalars.iter().map(|&scalar| self.get(scalar).values[0]).collect::<Vec<_>>())
            }
            Instruction::Extract(vector, lane) => self.shuffle(ty, &self.get(vector), &self.get(vector), &[lane]),
            Instruction::Shuffle(a, b, ref picks) => self.shuffle(ty, &self.get(a), &self.get(b), picks),
            Instruction::Unary(op, a) => self.unary(op, &self.get(a)),
            Instruction::Binary(op, a, b) => self.binary(op, &self.get(a), b),
            Instruction::Compare { comparison, signed, left, right } => {
                self.compare(comparison, signed, &self.get(left), &self.get(right))
            }
            Instruction::Select(condition, a, b) => self.select(&self.get(condition), &self.get(a), &self.get(b)),
            Instruction::MulAdd(a, b, c) => {
                self.map_parts([a, b, c].map(|x| self.get(x)).each_ref(), |this, [a, b, c]| this.ins().fma(a, b, c))
            }
            Instruction::Cast(cast, a) => self.cast(cast, &self.get(a), ty),
            Instruction::Dot(kind, sum, a, b) => {
                self.map_parts([sum, a, b].map(|x| self.get(x)).each_ref(), |this, operands| this.dot(kind, operands))
            }
            Instruction::Load { address, .. } => self.load(address, ty),
            Instruction::Pack { unsigned, low, high } => {
                let (low, high) = (self.get(low).values[0], self.get(high).values[0]);
                let packed = if unsigned { self.ins().unarrow(low, high) } else { self.ins().snarrow(low, high) };
                Parts { ty, lane: ty.lane, values: vec![packed] }
            }
            Instruction::Gather { .. }
            | Instruction::Lookup { .. }
            | Instruction::LaneBits(_)
            | Instruction::MatrixMulAdd(..) => {
                unreachable!("it has been expanded")
            }
        }
    }

    fn unary(&mut self, op: Unary, a: &Parts) -> Parts {
        let float = a.lane.is_float();
        let scalar_bool = a.ty.lane == Lane::Bool && !self.is_vector(a.ty);
        let apply = |this: &mut Self, [a]: [ir::Value; 1]| match op {
            Unary::Negate if float => this.ins().fneg(a),
            Unary::Negate => this.ins().ineg(a),
            Unary::Abs if float => this.ins().fabs(a),
            Unary::Abs => this.ins().iabs(a),
            Unary::Not if scalar_bool => this.ins().bxor_imm_u(a, 1),
            Unary::Not => this.ins().bnot(a),
            Unary::CountLeadingZeros => this.ins().clz(a),
            Unary::CountTrailingZeros => this.ins().ctz(a),
            Unary::CountOnes => this.ins().popcnt(a),
            Unary::InOrder => a,
            Unary::Sqrt => this.ins().sqrt(a),
            Unary::Floor => this.ins().floor(a),
            Unary::Ceil => this.ins().ceil(a),
            Unary::RoundToZero => this.ins().trunc(a),
            Unary::RoundToEven => this.ins().nearest(a),
        };
        match op {
            Unary::CountLeadingZeros | Unary::CountTrailingZeros | Unary::CountOnes => self.map_lanes(a.ty, [a], apply),
            _ => self.map_parts([a], apply),
        }
    }

    fn binary(&mut self, op: Binary, a: &Parts, b: Value) -> Parts {
        let float = a.lane.is_float();
        let shift = matches!(op, Binary::ShiftLeft | Binary::ShiftRightSigned | Binary::ShiftRightUnsigned);
        let apply = |this: &mut Self, [a, b]: [ir::Value; 2]| match op {
            Binary::Add if float => this.ins().fadd(a, b),
            Binary::Sub if float => this.ins().fsub(a, b),
            Binary::Mul if float => this.ins().fmul(a, b),
            Binary::Div if float => this.ins().fdiv(a, b),
            Binary::Min if float => this.if_less([a, b], a, b),
            Binary::Max if float => this.if_less([b, a], a, b),
            Binary::MinOrdered => this.ins().fmin(a, b),
            Binary::MaxOrdered => this.ins().fmax(a, b),
            Binary::Add => this.ins().iadd(a, b),
            Binary::Sub => this.ins().isub(a, b),
            Binary::Mul => this.ins().imul(a, b),
            Binary::Div => this.ins().sdiv(a, b),
            Binary::DivUnsigned => this.ins().udiv(a, b),
            Binary::Min => this.ins().smin(a, b),
            Binary::Max => this.ins().smax(a, b),
            Binary::MinUnsigned => this.ins().umin(a, b),
            Binary::MaxUnsigned => this.ins().umax(a, b),
            Binary::And => this.ins().band(a, b),
            Binary::Or => this.ins().bor(a, b),
            Binary::Xor => this.ins().bxor(a, b),
            Binary::ShiftLeft => this.ins().ishl(a, b),
            Binary::ShiftRightSigned => this.ins().sshr(a, b),
            Binary::ShiftRightUnsigned => this.ins().ushr(a, b),
        };
        if shift && let Some(count) = self.uniform_count(b) {
            return self.map_parts([a], |this, [a]| apply(this, [a, count]));
        }
        let b = self.resize(&self.get(b), a.lane);
        let scalars_only = match op {
            Binary::Mul => a.lane == Lane::I8,
            Binary::Div | Binary::DivUnsigned => !float,
            _ => shift,
        };
        if scalars_only { self.map_lanes(a.ty, [a, &b], apply) } else { self.map_parts([a, &b], apply) }
    }

    /// The scalar that every lane of a shift's count is known to equal.
    fn uniform_count(&mut self, counts: Value) -> Option<ir::Value> {
        match *self.definitions[counts]? {
            Instruction::Constant(bits) => Some(self.ins().iconst(types::I32, (bits & 63) as i64)),
            Instruction::Splat(scalar) => Some(self.get(scalar).values[0]),
            _ => None,
        }
    }

    /// In the form that selects x86's minimum and maximum.
    fn if_less(&mut self, [left, right]: [ir::Value; 2], then: ir::Value, otherwise: ir::Value) -> ir::Value {
        let condition = self.ins().fcmp(FloatCC::LessThan, left, right);
        self.choose(condition, then, otherwise)
    }

    fn choose(&mut self, condition: ir::Value, then: ir::Value, otherwise: ir::Value) -> ir::Value {
        let ty = self.cursor.func.dfg.value_type(then);
        if !ty.is_vector() {
            return self.ins().select(condition, then, otherwise);
        }
        let mask = self.bitcast(condition, ty);
        self.ins().bitselect(mask, then, otherwise)
    }

    fn compare(&mut self, comparison: Comparison, signed: bool, a: &Parts, b: &Parts) -> Parts {
        let (float, integer) = match comparison {
            Comparison::Equal => (FloatCC::Equal, IntCC::Equal),
            Comparison::NotEqual => (FloatCC::NotEqual, IntCC::NotEqual),
            Comparison::Less => (FloatCC::LessThan, IntCC::SignedLessThan),
            Comparison::LessEqual => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
            Comparison::Greater => (FloatCC::GreaterThan, IntCC::SignedGreaterThan),
            Comparison::GreaterEqual => (FloatCC::GreaterThanOrEqual, IntCC::SignedGreaterThanOrEqual),
        };
        let integer = if signed { integer } else { integer.unsigned() };
        let (is_float, b) = (a.lane.is_float(), self.resize(b, a.lane));
        let result = self.map_parts([a, &b], |this, [a, b]| {
            if is_float { this.ins().fcmp(float, a, b) } else { this.ins().icmp(integer, a, b) }
        });
        Parts { ty: a.ty.with_lane(Lane::Bool), lane: self.mask_lane(a), ..result }
    }

    fn select(&mut self, condition: &Parts, a: &Parts, b: &Parts) -> Parts {
        let (condition, b) = (self.resize(condition, self.mask_lane(a)), self.resize(b, a.lane));
        self.map_parts([a, &b, &condition], |this, [a, b, condition]| this.choose(condition, a, b))
    }

    /// The lane of a mask that lines up with a value.
    fn mask_lane(&self, a: &Parts) -> Lane {
        if self.is_vector(a.ty) { Lane::integer(a.lane.bits()) } else { Lane::I8 }
    }

    /// Cranelift has no dot product, but selects the machine's for exactly these trees.
    fn dot(&mut self, kind: DotKind, [sum, a, b]: [ir::Value; 3]) -> ir::Value {
        let packed = if kind == DotKind::I16I16 { types::I16X8 } else { types::I8X16 };
        let [a, b] = [a, b].map(|operand| self.bitcast(operand, packed));
        let [low, high] = [0, 1].map(|half| {
            let a = self.widen_half(a, half, kind != DotKind::U8I8);
            let b = self.widen_half(b, half, true);
            // Each architecture's rule has its own order of operands.
            let (a, b) = if self.architecture == Architecture::X86_64 { (b, a) } else { (a, b) };
            let products = self.ins().imul(a, b);
            if kind == DotKind::I16I16 {
                return products;
            }
            let [low, high] = [0, 1].map(|half| self.widen_half(products, half, true));
            self.ins().iadd_pairwise(low, high)
        });
        let dot = self.ins().iadd_pairwise(low, high);
        self.ins().iadd(dot, sum)
    }
}
