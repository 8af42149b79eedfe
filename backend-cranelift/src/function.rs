//! A kernel's function: its control flow, loads and stores.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    self, AbiParam, Block, BlockArg, Function, InstBuilder, MemFlagsData, UserFuncName, types,
};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::SecondaryMap;
use tosa_aot_backend_common::{Definitions, PreparedKernel};
use tosa_aot_ir_cpu::loops::{Address, Carried, Lane, Merged, Statement, Type, Value};
use tosa_aot_machine::{Architecture, Machine, ObjectFormat};

use crate::parts::{Parts, VECTOR_BITS, scalar_type};
use crate::{isa, unwind};

const NO_TRAP: MemFlagsData = MemFlagsData::new().with_notrap();

pub struct Translator<'a> {
    pub cursor: FuncCursor<'a>,
    pub architecture: Architecture,
    pub has_vectors: bool,
    pub definitions: Definitions<'a>,
    kernel: &'a PreparedKernel,
    values: SecondaryMap<Value, Option<Parts>>,
}

pub fn translate(kernel: &PreparedKernel, machine: &Machine) -> Function {
    let mut signature = ir::Signature::new(match (machine.platform().format(), machine.architecture) {
        (ObjectFormat::Coff, _) => CallConv::WindowsFastcall,
        (ObjectFormat::MachO, Architecture::AArch64) => CallConv::AppleAarch64,
        _ => CallConv::SystemV,
    });
    signature.params.push(AbiParam::new(types::I64));
    // RISC-V returns every 32-bit integer sign-extended.
    signature.returns.push(AbiParam::new(types::I32).sext());
    let mut function = Function::with_name_signature(UserFuncName::testcase(&kernel.symbol), signature);
    let mut translator = Translator {
        cursor: FuncCursor::new(&mut function),
        architecture: machine.architecture,
        has_vectors: isa::has_vectors(machine),
        definitions: kernel.definitions(),
        kernel,
        values: SecondaryMap::new(),
    };
    let entry = translator.new_block();
    translator.enter(entry);
    translator.append_parameters(entry, kernel.table);
    translator.statements(&kernel.body);
    translator.return_code(0);
    function
}

impl Translator<'_> {
    pub fn get(&self, value: Value) -> Parts {
        self.values[value].clone().expect("the kernel is verified")
    }

    pub fn ins(&mut self) -> impl InstBuilder<'_> {
        self.cursor.ins()
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match *statement {
                Statement::Define(value, ref instruction) => {
                    self.values[value] = Some(self.instruction(instruction, self.kernel.types[value]));
                }
                Statement::Store { address, value, .. } => self.store(address, &self.get(value)),
                // Cranelift has no such instruction.
                Statement::Prefetch { .. } => unreachable!("it is not among the capabilities"),
                Statement::For { count, varying, ref carried, ref body, .. } => {
                    self.for_loop(count, varying, carried, body)
                }
                Statement::If { condition, ref merged, ref body } => self.if_then(condition, merged, body),
                Statement::Fail { condition, code } => self.fail(condition, code),
            }
        }
    }

    /// A loop that counts down, and tests at its end.
    fn for_loop(&mut self, count: i64, varying: Option<Value>, carried: &[Carried], body: &[Statement]) {
        let (start, after) = (self.new_block(), self.new_block());
        let mut initial = self.block_arguments(carried.iter().map(|value| value.initial));
        let rounds = varying.map(|rounds| self.get(rounds).values[0]);
        initial.push(rounds.unwrap_or_else(|| self.ins().iconst(types::I64, count)).into());
        self.ins().jump(start, &initial);
        self.enter(start);
        carried.iter().for_each(|value| self.append_parameters(start, value.current));
        let remaining = self.cursor.func.dfg.append_block_param(start, types::I64);

        self.statements(body);

        let mut next = self.block_arguments(carried.iter().map(|value| value.next));
        let decremented = self.ins().iadd_imm_s(remaining, -1);
        next.push(decremented.into());
        self.ins().brif(decremented, start, &next, after, &[]);
        self.enter(after);
        for value in carried {
            self.values[value.result] = Some(self.get(value.next));
        }
    }

    fn if_then(&mut self, condition: Value, merged: &[Merged], body: &[Statement]) {
        let (start, after) = (self.new_block(), self.new_block());
        let (condition, skipped) =
            (self.get(condition).values[0], self.block_arguments(merged.iter().map(|value| value.skipped)));
        self.ins().brif(condition, start, &[], after, &skipped);
        self.enter(start);
        self.statements(body);
        let taken = self.block_arguments(merged.iter().map(|value| value.taken));
        self.ins().jump(after, &taken);
        self.enter(after);
        merged.iter().for_each(|value| self.append_parameters(after, value.result));
    }

    fn fail(&mut self, condition: Value, code: u32) {
        let (failed, passed) = (self.new_block(), self.new_block());
        let any = self.any(&self.get(condition));
        self.ins().brif(any, failed, &[], passed, &[]);
        self.enter(failed);
        self.cursor.func.layout.set_cold(failed);
        self.return_code(code);
        self.enter(passed);
    }

    fn any(&mut self, mask: &Parts) -> ir::Value {
        let whole_vectors = self.is_vector(mask.ty) && mask.stored().bits() >= VECTOR_BITS;
        let values = if whole_vectors { mask.values.clone() } else { self.lanes(mask) };
        let any = values.into_iter().reduce(|a, b| self.ins().bor(a, b)).expect("there is a lane");
        if whole_vectors { self.ins().vany_true(any) } else { any }
    }

    fn return_code(&mut self, code: u32) {
        let code = self.ins().iconst(types::I32, i64::from(code));
        self.cursor.set_srcloc(unwind::epilogue());
        self.ins().return_(&[code]);
        self.cursor.set_srcloc(ir::SourceLoc::default());
    }

    fn new_block(&mut self) -> Block {
        self.cursor.func.dfg.make_block()
    }

    fn enter(&mut self, block: Block) {
        self.cursor.func.layout.append_block(block);
        self.cursor.goto_bottom(block);
    }

    fn block_arguments(&mut self, values: impl Iterator<Item = Value>) -> Vec<BlockArg> {
        let mut arguments = Vec::new();
        for value in values {
            let parts = self.get(value);
            let parts = self.resize(&parts, self.register_lane(parts.ty));
            arguments.extend(parts.values.into_iter().map(BlockArg::from));
        }
        arguments
    }

    /// Makes a value the next parameters of a block.
    fn append_parameters(&mut self, block: Block, value: Value) {
        let ty = self.kernel.types[value];
        self.values[value] =
            Some(self.each_part(ty, |this, part, _| this.cursor.func.dfg.append_block_param(block, part)));
    }

    pub fn load(&mut self, address: Address, ty: Type) -> Parts {
        self.each_part(ty, |this, part, index| {
            let (pointer, offset) = this.locate(address, index * part.bytes() as usize);
            if ty.bits() >= part.bits() {
                return this.ins().load(part, NO_TRAP, pointer, offset);
            }
            let word = this.ins().load(scalar_type(Lane::integer(ty.bits())), NO_TRAP, pointer, offset);
            this.word_to_vector(word, part)
        })
    }

    fn store(&mut self, address: Address, parts: &Parts) {
        let part = self.part_type(parts.ty);
        for (index, &value) in parts.values.iter().enumerate() {
            let (pointer, offset) = self.locate(address, index * part.bytes() as usize);
            let bits = parts.ty.bits();
            let value = if bits >= part.bits() { value } else { self.vector_to_word(value, Lane::integer(bits)) };
            self.ins().store(NO_TRAP, value, pointer, offset);
        }
    }

    fn locate(&mut self, address: Address, skipped_bytes: usize) -> (ir::Value, i32) {
        let pointer = self.get(address.index.expect("every address has a pointer")).values[0];
        let offset = address.offset.wrapping_add(skipped_bytes as i64);
        match i32::try_from(offset) {
            Ok(offset) => (pointer, offset),
            Err(_) => (self.ins().iadd_imm_s(pointer, offset), 0),
        }
    }
}
