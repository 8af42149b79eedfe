//! Loads, stores and atomics: of buffers, which are known by their addresses, and of a workgroup's shared memory.

use rspirv::dr::Operand;
use rspirv::spirv::{GroupOperation, MemoryAccess, MemorySemantics, Op, Scope, StorageClass};

use super::{Shader, Type, Value, key};

/// A buffer, seen as an array of words or of vectors of them.
#[derive(Clone, Copy)]
pub struct View {
    pub address: Value,
    /// In each element.
    pub words: u32,
    pub is_read_only: bool,
}

#[derive(Clone, Copy)]
pub struct SharedArray {
    variable: Value,
    element: Type,
}

impl View {
    fn element(self) -> Type {
        if self.words == 1 { Type::Word } else { Type::Words(self.words) }
    }

    fn alignment(self) -> [Operand; 2] {
        [MemoryAccess::ALIGNED.into(), (4 * self.words).into()]
    }
}

impl Shader {
    /// It counts as pure, so a kernel must not load what it has stored since the scope was opened.
    pub fn load(&mut self, view: View, index: Value) -> Value {
        let operands = [self.element(view, index).operand()].into_iter().chain(view.alignment());
        self.pure_with(Op::Load, view.element(), operands.collect())
    }

    pub fn store(&mut self, view: View, index: Value, value: Value) {
        let operands = [self.element(view, index).operand(), value.operand()];
        self.statement(Op::Store, operands.into_iter().chain(view.alignment()).collect());
    }

    /// On one word. It orders no other access: barriers between dispatches do that.
    pub fn atomic(&mut self, op: Op, view: View, index: Value, operand: Option<Value>) -> Value {
        let head = [self.element(view, index), self.word(Scope::Device as i64), self.word(0)];
        self.impure(op, Type::Word, head.iter().chain(&operand).map(Value::operand).collect())
    }

    fn element(&mut self, view: View, index: Value) -> Value {
        let array = self.composite(Op::TypeRuntimeArray, &[view.element()]);
        // A block that is only read is a type of its own, with a decoration of its own.
        let members = vec![Operand::IdRef(self.type_id(array))];
        let tag = if view.is_read_only { Type::Bool } else { Type::Void };
        let block = self.global(key(Op::TypeStruct, tag, &members), None, members);
        if view.is_read_only && !self.read_only.contains(&block) {
            self.read_only.push(block);
        }
        let [to_block, to_element] =
            [Type::Other(block), view.element()].map(|ty| self.pointer_to(StorageClass::PhysicalStorageBuffer, ty));
        let (start, member) = (self.bitcast(view.address, to_block), self.word(0));
        self.pure(Op::AccessChain, to_element, &[start, member, index])
    }

    pub fn shared_array(&mut self, element: Type, length: i64) -> SharedArray {
        self.shared_bytes += length as u32 * if matches!(element, Type::Double | Type::Words(_)) { 8 } else { 4 };
        let operands = vec![Operand::IdRef(self.type_id(element)), self.word(length).operand()];
        let array = self.global(key(Op::TypeArray, Type::Void, &operands), None, operands);
        SharedArray { variable: self.variable(StorageClass::Workgroup, Type::Other(array)), element }
    }

    pub fn load_shared(&mut self, array: SharedArray, index: Value) -> Value {
        let pointer = self.shared_element(array, index);
        self.impure(Op::Load, array.element, vec![pointer.operand()])
    }

    pub fn store_shared(&mut self, array: SharedArray, index: Value, value: Value) {
        let pointer = self.shared_element(array, index);
        self.statement(Op::Store, vec![pointer.operand(), value.operand()]);
    }

    fn shared_element(&mut self, array: SharedArray, index: Value) -> Value {
        let ty = self.pointer_to(StorageClass::Workgroup, array.element);
        self.pure(Op::AccessChain, ty, &[array.variable, index])
    }

    /// Waits for the whole workgroup, and for what it has stored in shared memory.
    pub fn barrier(&mut self) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let operands = [Scope::Workgroup as i64, Scope::Workgroup as i64, semantics.bits().into()];
        let operands = operands.map(|number| self.word(number).operand());
        self.statement(Op::ControlBarrier, operands.into());
    }

    /// Combines a value over the active invocations of a subgroup.
    pub fn reduce_subgroup(&mut self, op: Op, value: Value) -> Value {
        let scope = self.word(Scope::Subgroup as i64).operand();
        self.impure(op, value.ty, vec![scope, GroupOperation::Reduce.into(), value.operand()])
    }

    /// Holds in one invocation of each subgroup.
    pub fn elect(&mut self) -> Value {
        let scope = self.word(Scope::Subgroup as i64).operand();
        self.impure(Op::GroupNonUniformElect, Type::Bool, vec![scope])
    }
}
