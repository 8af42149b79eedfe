//! Builds one compute shader. Equal types, constants and pure instructions are made once.
//!
//! A [`Shader`] names its arguments and built-in values, and holds no decorations or capabilities. Three steps then
//! make a valid module of it: [`interface`], [`layout`] and [`requirements`].

mod control;
mod integers;
mod interface;
mod layout;
mod listing;
mod requirements;
mod storage;

use indexmap::IndexMap;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, GlslStd450Op, Op, StorageClass, Word};
use rustc_hash::FxHashMap;
use tosa_aot_ir_gpu::Needs;

pub use self::listing::disassemble;
pub use self::storage::{SharedArray, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Bool,
    /// 32 bits. Each instruction says whether it takes them as signed.
    Word,
    /// A vector of words.
    Words(u32),
    Long,
    Single,
    Double,
    /// A type that is known by its id.
    Other(Word),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    id: Word,
    pub ty: Type,
}

/// All that decides the result of a pure instruction. The last part holds its literals and operands.
type Key = (Op, Type, Vec<Word>);

#[derive(Default)]
pub struct Shader {
    module: dr::Module,
    ids: Word,
    blocks: Vec<dr::Block>,
    /// Types and constants.
    globals: FxHashMap<Key, Word>,
    /// The pure instructions that dominate the end of the last block, in order.
    available: IndexMap<Key, Word, rustc_hash::FxBuildHasher>,
    /// The values of constant words and `Bool`s.
    constants: FxHashMap<Word, u32>,
    /// The parts of the vectors that were put together here.
    parts: FxHashMap<Word, Vec<Value>>,
    /// What [`interface`] has to define: positions in the row of addresses, and built-in inputs.
    arguments: IndexMap<u32, Value>,
    built_ins: IndexMap<BuiltIn, Value>,
    /// The types of the blocks that are only read.
    read_only: Vec<Word>,
    shared_bytes: u32,
}

impl Shader {
    pub fn new() -> Self {
        let mut shader = Self::default();
        let entry = shader.new_id();
        shader.start_block(entry);
        shader
    }

    /// The words of a valid module, and what it needs of a device.
    pub fn finish(mut self, invocations: u32, rounds_to_even: bool) -> (Vec<u32>, Needs) {
        self.statement(Op::Return, Vec::new());
        let main = interface::lower(&mut self, invocations);
        layout::decorate(&mut self.module, &self.read_only);
        let features = requirements::deduce(&mut self.module, main, self.ids + 1, rounds_to_even);
        (self.module.assemble(), Needs { features, invocations, shared_bytes: self.shared_bytes })
    }

    /// The address at a position of the kernel's row, as two words.
    pub fn argument(&mut self, position: u32) -> Value {
        let fresh = Value { id: self.ids + 1, ty: Type::Words(2) };
        let argument = *self.arguments.entry(position).or_insert(fresh);
        self.ids = self.ids.max(argument.id);
        argument
    }

    pub fn built_in(&mut self, which: BuiltIn) -> Value {
        let is_vector = matches!(which, BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups);
        let fresh = Value { id: self.ids + 1, ty: if is_vector { Type::Words(3) } else { Type::Word } };
        let value = *self.built_ins.entry(which).or_insert(fresh);
        self.ids = self.ids.max(value.id);
        value
    }

    /// The low 32 bits of a number.
    pub fn word(&mut self, number: i64) -> Value {
        let value = self.constant(Op::Constant, Type::Word, vec![Operand::LiteralBit32(number as u32)]);
        self.constants.insert(value.id, number as u32);
        value
    }

    pub fn bool(&mut self, holds: bool) -> Value {
        let value = self.constant(if holds { Op::ConstantTrue } else { Op::ConstantFalse }, Type::Bool, Vec::new());
        self.constants.insert(value.id, holds.into());
        value
    }

    /// Assembly has no portable spelling for infinities, NaNs and subnormals, so those are made from their bits.
    pub fn float(&mut self, ty: Type, bits: u64) -> Value {
        let (is_plain, literal) = match ty {
            Type::Single => (f32::from_bits(bits as u32).is_normal(), Operand::LiteralBit32(bits as u32)),
            _ => (f64::from_bits(bits).is_normal(), Operand::LiteralBit64(bits)),
        };
        if is_plain || bits == 0 {
            return self.constant(Op::Constant, ty, vec![literal]);
        }
        let words = [bits, bits >> 32].map(|word| self.word(word as i64));
        let words = if ty == Type::Single { words[0] } else { self.vector(&words) };
        self.bitcast(words, ty)
    }

    pub fn as_constant(&self, value: Value) -> Option<u32> {
        self.constants.get(&value.id).copied()
    }

    /// An instruction that has no effect, and whose result depends only on its operands.
    pub fn pure(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.pure_with(op, ty, operands.iter().map(Value::operand).collect())
    }

    pub fn pure_with(&mut self, op: Op, ty: Type, operands: Vec<Operand>) -> Value {
        let key = key(op, ty, &operands);
        if let Some(&id) = self.available.get(&key) {
            return Value { id, ty };
        }
        let value = self.impure(op, ty, operands);
        self.available.insert(key, value.id);
        value
    }

    pub fn impure(&mut self, op: Op, ty: Type, operands: Vec<Operand>) -> Value {
        let (result_type, id) = (self.type_id(ty), self.new_id());
        self.push(Instruction::new(op, Some(result_type), Some(id), operands));
        Value { id, ty }
    }

    /// A function of GLSL's library, which gives the type of its first operand.
    pub fn library(&mut self, function: GlslStd450Op, operands: &[Value]) -> Value {
        if self.module.ext_inst_imports.is_empty() {
            let import = Instruction::new(Op::ExtInstImport, None, Some(self.new_id()), vec!["GLSL.std.450".into()]);
            self.module.ext_inst_imports.push(import);
        }
        let set = Operand::IdRef(self.module.ext_inst_imports[0].result_id.expect("an import has an id"));
        let head = [set, Operand::LiteralExtInstInteger(function as u32)];
        self.pure_with(
            Op::ExtInst,
            operands[0].ty,
            head.into_iter().chain(operands.iter().map(Value::operand)).collect(),
        )
    }

    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        if value.ty == ty { value } else { self.pure(Op::Bitcast, ty, &[value]) }
    }

    pub fn vector(&mut self, words: &[Value]) -> Value {
        let vector = self.pure(Op::CompositeConstruct, Type::Words(words.len() as u32), words);
        self.parts.insert(vector.id, words.into());
        vector
    }

    /// One word of a vector or of a structure.
    pub fn part(&mut self, whole: Value, position: u32) -> Value {
        match self.parts.get(&whole.id) {
            Some(parts) => parts[position as usize],
            None => self.pure_with(Op::CompositeExtract, Type::Word, vec![whole.operand(), position.into()]),
        }
    }

    fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(Instruction::new(op, None, None, operands));
    }

    fn push(&mut self, instruction: Instruction) {
        self.blocks.last_mut().expect("a block").instructions.push(instruction);
    }

    fn start_block(&mut self, label: Word) {
        let label = Some(Instruction::new(Op::Label, None, Some(label), Vec::new()));
        self.blocks.push(dr::Block { label, instructions: Vec::new() });
    }

    fn new_id(&mut self) -> Word {
        self.ids += 1;
        self.ids
    }

    fn type_id(&mut self, ty: Type) -> Word {
        let (op, operands) = match ty {
            Type::Void => (Op::TypeVoid, Vec::new()),
            Type::Bool => (Op::TypeBool, Vec::new()),
            Type::Word => (Op::TypeInt, vec![32u32.into(), 0u32.into()]),
            Type::Long => (Op::TypeInt, vec![64u32.into(), 0u32.into()]),
            Type::Words(count) => (Op::TypeVector, vec![Operand::IdRef(self.type_id(Type::Word)), count.into()]),
            Type::Single => (Op::TypeFloat, vec![32u32.into()]),
            Type::Double => (Op::TypeFloat, vec![64u32.into()]),
            Type::Other(id) => return id,
        };
        self.global(key(op, Type::Void, &operands), None, operands)
    }

    /// A type that is made of others.
    fn composite(&mut self, op: Op, members: &[Type]) -> Type {
        let operands: Vec<_> = members.iter().map(|&member| Operand::IdRef(self.type_id(member))).collect();
        Type::Other(self.global(key(op, Type::Void, &operands), None, operands))
    }

    fn pointer_to(&mut self, class: StorageClass, pointee: Type) -> Type {
        let operands = vec![class.into(), Operand::IdRef(self.type_id(pointee))];
        Type::Other(self.global(key(Op::TypePointer, Type::Void, &operands), None, operands))
    }

    fn constant(&mut self, op: Op, ty: Type, operands: Vec<Operand>) -> Value {
        let result_type = self.type_id(ty);
        Value { id: self.global(key(op, ty, &operands), Some(result_type), operands), ty }
    }

    fn variable(&mut self, class: StorageClass, pointee: Type) -> Value {
        let ty = self.pointer_to(class, pointee);
        let (result_type, id) = (self.type_id(ty), self.new_id());
        let variable = Instruction::new(Op::Variable, Some(result_type), Some(id), vec![class.into()]);
        self.module.types_global_values.push(variable);
        Value { id, ty }
    }

    fn global(&mut self, key: Key, result_type: Option<Word>, operands: Vec<Operand>) -> Word {
        if let Some(&id) = self.globals.get(&key) {
            return id;
        }
        let id = self.new_id();
        self.module.types_global_values.push(Instruction::new(key.0, result_type, Some(id), operands));
        self.globals.insert(key, id);
        id
    }
}

impl Value {
    pub fn operand(&self) -> Operand {
        Operand::IdRef(self.id)
    }
}

fn key(op: Op, ty: Type, operands: &[Operand]) -> Key {
    let mut words = Vec::with_capacity(operands.len());
    operands.iter().for_each(|operand| operand.assemble_into(&mut words));
    (op, ty, words)
}
