//! Copies the kernels of a round into one loop.

use cranelift_entity::{EntityRef, PrimaryMap};
use tosa_aot_ir_cpu::loops::{Active, Address, Comparison, Instruction, Kernel, Lane, Statement, Type, Value};
use tosa_aot_ir_cpu::program::{Buffer, Call, KernelId, Place, Region, Tensor, TensorId};

use super::Round;
use super::scalars::Scalars;

/// Also returns the buffers that it is to be called with.
pub fn kernel_of(
    round: &Round,
    kernels: &PrimaryMap<KernelId, Kernel>,
    tensors: &PrimaryMap<TensorId, Tensor>,
) -> (Kernel, Vec<Buffer>) {
    let mut inliner = Inliner {
        tensors,
        types: PrimaryMap::new(),
        buffers: Vec::new(),
        body: Vec::new(),
        scalars: Scalars::default(),
    };
    let calls = || round.head.iter().chain(&round.body);
    calls().flat_map(|call| &call.buffers).for_each(|buffer| _ = inliner.pointer_to(buffer));
    round.head.iter().for_each(|call| inliner.call(call, &kernels[call.kernel]));
    inliner.leave_unless(round.condition);
    round.body.iter().for_each(|call| inliner.call(call, &kernels[call.kernel]));

    let Inliner { mut types, buffers, body, scalars, .. } = inliner;
    let body = scalars.carry_through_loop(body, &mut types);
    let (name, location) =
        (format!("loop_{}", kernels.len()), kernels[calls().next().expect("a call").kernel].location);
    (Kernel { name, location, buffers: buffers.len() as u32, arguments: 0, types, body }, buffers)
}

struct Inliner<'a> {
    tensors: &'a PrimaryMap<TensorId, Tensor>,
    types: PrimaryMap<Value, Type>,
    buffers: Vec<Buffer>,
    body: Vec<Statement>,
    scalars: Scalars,
}

/// The regions that a loop keeps its state in. Each has one pointer, so that equal places have equal addresses.
pub fn holds_state(region: Region) -> bool {
    matches!(region, Region::Workspace | Region::Variables)
}

impl Inliner<'_> {
    fn pointer_to(&mut self, buffer: &Buffer) -> Address {
        let serves =
            |own: &Buffer| own == buffer || (own.place.region == buffer.place.region && holds_state(own.place.region));
        let number = self.buffers.iter().position(serves).unwrap_or_else(|| {
            self.buffers.push(*buffer);
            self.buffers.len() - 1
        });
        Address { buffer: number as u32, index: None, offset: buffer.place.offset - self.buffers[number].place.offset }
    }

    fn call(&mut self, call: &Call, kernel: &Kernel) {
        let first = self.types.len();
        self.types.extend(kernel.types.values().copied());
        for mut statement in kernel.body.iter().cloned() {
            // The bytes that it may store to, where that is not plain from one address.
            let mut overwritten = Vec::new();
            let is_plain_store = matches!(statement, Statement::Store { address: Address { index: None, .. }, .. });
            statement.visit_values(&mut |value| *value = Value::new(first + value.index()));
            statement.visit_addresses(&mut |address, is_stored| {
                let buffer = &call.buffers[address.buffer as usize];
                let start = self.pointer_to(buffer);
                *address = Address { buffer: start.buffer, offset: start.offset + address.offset, ..*address };
                if is_stored && !is_plain_store {
                    let (span, shift) = (self.tensors[buffer.tensor].span(), start.offset - buffer.place.offset);
                    overwritten.push((start.buffer, span.start + shift..span.end + shift));
                }
            });
            overwritten.into_iter().for_each(|(buffer, bytes)| self.scalars.forget(buffer, bytes));
            self.push(statement);
        }
    }

    fn leave_unless(&mut self, condition: Place) {
        let buffer = self.buffers.iter().position(|own| own.place.region == condition.region).expect("a pointer");
        let offset = condition.offset - self.buffers[buffer].place.offset;
        let address = Address { buffer: buffer as u32, index: None, offset };
        let left = self.define(Instruction::Load { address, lanes: Active::All }, Lane::I8);
        let right = self.define(Instruction::Constant(0), Lane::I8);
        let is_over = Instruction::Compare { comparison: Comparison::Equal, signed: false, left, right };
        let condition = self.define(is_over, Lane::Bool);
        self.push(Statement::Fail { condition, code: 0 });
    }

    fn define(&mut self, instruction: Instruction, lane: Lane) -> Value {
        let value = self.types.push(Type::new(lane, 1));
        self.push(Statement::Define(value, instruction));
        value
    }

    fn push(&mut self, statement: Statement) {
        let is_state = |address: Address| holds_state(self.buffers[address.buffer as usize].place.region);
        self.body.push(self.scalars.forward(statement, is_state, &mut self.types));
    }
}
