//! Instructions on words and `Bool`s, which fold where they can. Most of a kernel's indices are partly constant.

use rspirv::spirv::{GlslStd450Op, Op};

use super::{Shader, Type, Value};

/// A value, or a number that becomes a constant word.
pub trait IntoWord: Copy {
    fn into_word(self, shader: &mut Shader) -> Value;
}

impl IntoWord for Value {
    fn into_word(self, _: &mut Shader) -> Value {
        self
    }
}

impl IntoWord for i64 {
    fn into_word(self, shader: &mut Shader) -> Value {
        shader.word(self)
    }
}

macro_rules! binary {
    ($($name:ident = $op:ident),*) => {$(
        pub fn $name(&mut self, a: impl IntoWord, b: impl IntoWord) -> Value {
            let (a, b) = (a.into_word(self), b.into_word(self));
            self.integer(Op::$op, a, b)
        }
    )*};
}

impl Shader {
    binary!(add = IAdd, subtract = ISub, multiply = IMul, divide = UDiv, remainder = UMod);
    binary!(bit_and = BitwiseAnd, bit_or = BitwiseOr, bit_xor = BitwiseXor);
    binary!(shift_left = ShiftLeftLogical, shift_right = ShiftRightLogical, shift_right_signed = ShiftRightArithmetic);
    binary!(equal = IEqual, differs = INotEqual, below = ULessThan, less = SLessThan);

    fn integer(&mut self, op: Op, a: Value, b: Value) -> Value {
        use Op::*;
        let is_test = matches!(op, IEqual | INotEqual | ULessThan | SLessThan);
        match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(a), Some(b)) if is_test => self.bool(fold(op, a, b) != 0),
            (_, Some(a), Some(b)) => self.word(fold(op, a, b).into()),
            (IAdd | IMul | BitwiseAnd | BitwiseOr | BitwiseXor, Some(_), _) => self.integer(op, b, a),
            (IMul | BitwiseAnd, _, Some(0)) | (UMod, _, Some(1)) => self.word(0),
            (IAdd | ISub | BitwiseOr | BitwiseXor, _, Some(0)) | (IMul | UDiv, _, Some(1)) => a,
            (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, _, Some(0)) => a,
            (BitwiseAnd, _, Some(u32::MAX)) => a,
            _ => self.pure(op, if is_test { Type::Bool } else { Type::Word }, &[a, b]),
        }
    }

    /// The lesser of two unsigned words.
    pub fn least(&mut self, a: Value, b: impl IntoWord) -> Value {
        let b = b.into_word(self);
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(a), Some(b)) => self.word(a.min(b).into()),
            (_, Some(0)) => b,
            _ => self.library(GlslStd450Op::UMin, &[a, b]),
        }
    }

    pub fn divide_up(&mut self, dividend: Value, divisor: i64) -> Value {
        let raised = self.add(dividend, divisor - 1);
        self.divide(raised, divisor)
    }

    /// The low and the high word of a whole product.
    pub fn multiply_wide(&mut self, a: Value, b: Value, signed: bool) -> [Value; 2] {
        let ty = self.composite(Op::TypeStruct, &[Type::Word; 2]);
        let product = self.pure(if signed { Op::SMulExtended } else { Op::UMulExtended }, ty, &[a, b]);
        [0, 1].map(|half| self.part(product, half))
    }

    pub fn both(&mut self, a: Value, b: Value) -> Value {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(0), _) | (_, Some(1)) => a,
            (Some(_), _) | (_, Some(_)) => b,
            _ if a == b => a,
            _ => self.pure(Op::LogicalAnd, Type::Bool, &[a, b]),
        }
    }

    pub fn either(&mut self, a: Value, b: Value) -> Value {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(1), _) | (_, Some(0)) => a,
            (Some(_), _) | (_, Some(_)) => b,
            _ => self.pure(Op::LogicalOr, Type::Bool, &[a, b]),
        }
    }

    pub fn not(&mut self, a: Value) -> Value {
        match self.as_constant(a) {
            Some(holds) => self.bool(holds == 0),
            None => self.pure(Op::LogicalNot, Type::Bool, &[a]),
        }
    }

    /// Of two values of any one type.
    pub fn select(&mut self, condition: Value, if_true: impl IntoWord, if_false: impl IntoWord) -> Value {
        let (if_true, if_false) = (if_true.into_word(self), if_false.into_word(self));
        match self.as_constant(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None if if_true == if_false => if_true,
            None => self.pure(Op::Select, if_true.ty, &[condition, if_true, if_false]),
        }
    }
}

fn fold(op: Op, a: u32, b: u32) -> u32 {
    match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::BitwiseAnd => a & b,
        Op::BitwiseOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::ShiftLeftLogical => a.wrapping_shl(b),
        Op::ShiftRightLogical => a.wrapping_shr(b),
        Op::ShiftRightArithmetic => a.cast_signed().wrapping_shr(b).cast_unsigned(),
        Op::IEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::SLessThan => (a.cast_signed() < b.cast_signed()).into(),
        _ => unreachable!("{op:?} is not among the methods"),
    }
}
