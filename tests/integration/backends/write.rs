//! Writes kernels by hand.

use tosa_aot_ir::Location;
use tosa_aot_ir_cpu::loops::{
    Active, Address, Binary, Carried, Cast, Comparison, Instruction, Kernel, Lane, Merged, Statement, Type, Value,
};

pub struct Writer(Kernel);

pub fn kernel(name: &str, buffers: u32, write: impl FnOnce(&mut Writer)) -> Kernel {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let (location, types) = (Location::default(), Default::default());
    let mut writer = Writer(Kernel { name, location, buffers, arguments: 0, types, body: Vec::new() });
    write(&mut writer);
    writer.0
}

impl Writer {
    pub fn ty(&self, value: Value) -> Type {
        self.0.types[value]
    }

    pub fn push(&mut self, statement: Statement) {
        self.0.body.push(statement);
    }

    pub fn define(&mut self, ty: Type, instruction: Instruction) -> Value {
        let value = self.0.types.push(ty);
        self.push(Statement::Define(value, instruction));
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.define(ty, Instruction::Constant(bits))
    }

    pub fn argument(&mut self, number: u32) -> Value {
        self.0.arguments = self.0.arguments.max(number + 1);
        self.define(Type::INDEX, Instruction::Argument(number))
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.define(self.ty(a), Instruction::Binary(op, a, b))
    }

    pub fn with_constant(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, comparison: Comparison, signed: bool, left: Value, right: Value) -> Value {
        self.define(self.ty(left).with_lane(Lane::Bool), Instruction::Compare { comparison, signed, left, right })
    }

    pub fn cast(&mut self, cast: Cast, a: Value, lane: Lane) -> Value {
        self.define(self.ty(a).with_lane(lane), Instruction::Cast(cast, a))
    }

    /// `buffers[buffer] + index * stride + offset`
    pub fn address(&mut self, buffer: u32, index: Value, stride: i64, offset: i64) -> Address {
        Address { buffer, index: Some(self.with_constant(Binary::Mul, index, stride as u64)), offset }
    }

    pub fn load(&mut self, ty: Type, address: Address) -> Value {
        self.define(ty, Instruction::Load { address, lanes: Active::All })
    }

    pub fn store(&mut self, address: Address, value: Value) {
        self.push(Statement::Store { address, value, lanes: Active::All });
    }

    /// A loop whose body gets the index and the carried values, and returns the next ones.
    pub fn repeat(
        &mut self,
        count: i64,
        initial: &[Value],
        write: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        self.repeat_up_to(count, None, initial, write)
    }

    /// The same, but of `varying` rounds if that is given.
    pub fn repeat_up_to(
        &mut self,
        count: i64,
        varying: Option<Value>,
        initial: &[Value],
        write: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let index = self.0.types.push(Type::INDEX);
        let [current, results] = [(); 2].map(|()| initial.iter().map(|&value| self.fresh(value)).collect::<Vec<_>>());
        let (body, next) = self.nested(|writer| write(writer, index, &current));
        let carry = |i: usize| Carried { initial: initial[i], current: current[i], next: next[i], result: results[i] };
        self.push(Statement::For { index, count, varying, carried: (0..initial.len()).map(carry).collect(), body });
        results
    }

    pub fn branch(&mut self, condition: Value, skipped: Value, write: impl FnOnce(&mut Self) -> Value) -> Value {
        let (body, taken) = self.nested(write);
        let result = self.fresh(skipped);
        self.push(Statement::If { condition, merged: vec![Merged { taken, skipped, result }], body });
        result
    }

    fn fresh(&mut self, like: Value) -> Value {
        self.0.types.push(self.ty(like))
    }

    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        let outer = std::mem::take(&mut self.0.body);
        let result = write(self);
        (std::mem::replace(&mut self.0.body, outer), result)
    }
}
