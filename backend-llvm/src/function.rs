//! A kernel's function, and its control flow.

use cranelift_entity::SecondaryMap;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::ContextRef;
use inkwell::module::Module;
use inkwell::values::{BasicValueEnum, FunctionValue, InstructionValue, IntValue, PointerValue};
use inkwell::{AddressSpace, IntPredicate};
use tosa_aot_backend_common::{Definitions, PreparedKernel};
use tosa_aot_ir_cpu::loops::{Active, Carried, Merged, Statement, Type, Value};
use tosa_aot_machine::{Feature, Machine};

use crate::debug::LineTable;
use crate::platform;

pub type BuildResult<T = ()> = Result<T, BuilderError>;

pub struct Translator<'a, 'ctx> {
    pub kernel: &'a PreparedKernel,
    pub definitions: Definitions<'a>,
    pub machine: &'a Machine,
    pub context: ContextRef<'ctx>,
    pub module: &'a Module<'ctx>,
    pub builder: Builder<'ctx>,
    pub function: FunctionValue<'ctx>,
    /// For each type, a place on the stack for stores that are not wanted.
    pub sinks: Vec<(Type, PointerValue<'ctx>)>,
    values: SecondaryMap<Value, Option<BasicValueEnum<'ctx>>>,
}

pub fn translate<'ctx>(
    kernel: &PreparedKernel,
    module: &Module<'ctx>,
    machine: &Machine,
    lines: Option<&LineTable<'ctx>>,
) -> BuildResult {
    let context = module.get_context();
    let function = declare(&kernel.symbol, module, machine);
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(function, ""));
    if let Some(lines) = lines {
        builder.set_current_debug_location(lines.describe(function, kernel));
    }
    let table = builder.build_ptr_to_int(function.get_params()[0].into_pointer_value(), context.i64_type(), "")?;
    let mut translator = Translator {
        kernel,
        definitions: kernel.definitions(),
        machine,
        context,
        module,
        builder,
        function,
        sinks: Vec::new(),
        values: SecondaryMap::new(),
    };
    translator.set(kernel.table, table.into());
    translator.statements(&kernel.body)?;
    translator.return_code(0)
}

fn declare<'ctx>(symbol: &str, module: &Module<'ctx>, machine: &Machine) -> FunctionValue<'ctx> {
    let context = module.get_context();
    let ty = context.i32_type().fn_type(&[context.ptr_type(AddressSpace::default()).into()], false);
    let function = module.add_function(symbol, ty, None);
    platform::prepare_kernel(function, machine.platform());
    let add = |attribute| function.add_attribute(AttributeLoc::Function, attribute);
    add(context.create_enum_attribute(Attribute::get_named_enum_kind_id("nounwind"), 0));
    add(context.create_string_attribute("tune-cpu", &machine.cpu));
    // Without a frame pointer LLVM cannot align the stack for wide vectors, and their spills straddle cache lines.
    if machine.has(Feature::Avx2) {
        add(context.create_string_attribute("frame-pointer", "all"));
    }
    if machine.has(Feature::Avx512F) {
        add(context.create_string_attribute("prefer-vector-width", "512"));
    }
    function
}

impl<'ctx> Translator<'_, 'ctx> {
    pub fn get(&self, value: Value) -> BasicValueEnum<'ctx> {
        self.values[value].expect("the kernel is verified")
    }

    fn set(&mut self, value: Value, translated: BasicValueEnum<'ctx>) {
        self.values[value] = Some(translated);
    }

    fn statements(&mut self, statements: &[Statement]) -> BuildResult {
        let kernel = self.kernel;
        let is_vector = |value: Value| kernel.types[value].lanes > 1;
        statements.iter().try_for_each(|statement| match *statement {
            Statement::Define(value, ref instruction) => {
                let result = self.instruction(instruction, self.kernel.types[value])?;
                self.set(value, result);
                Ok(())
            }
            Statement::Store { address, value, lanes } => self.store(address, value, lanes),
            Statement::Prefetch { address, first_level } => self.prefetch(address, first_level),
            Statement::For { count, varying, ref carried, ref body, .. } => {
                self.for_loop(count, varying, carried, body)
            }
            Statement::If { condition, ref merged, ref body } => match body[..] {
                [Statement::Store { address, value, lanes: Active::All }] if merged.is_empty() && is_vector(value) => {
                    self.store_or_discard(condition, address, value)
                }
                _ => self.if_then(condition, merged, body),
            },
            Statement::Fail { condition, code } => self.fail(condition, code),
        })
    }

    /// A loop that counts down, and tests at its end.
    fn for_loop(&mut self, count: i64, varying: Option<Value>, carried: &[Carried], body: &[Statement]) -> BuildResult {
        let (before, start) = (self.current_block(), self.new_block());
        self.builder.build_unconditional_branch(start)?;
        self.builder.position_at_end(start);
        let i64 = self.context.i64_type();
        let remaining = self.builder.build_phi(i64, "")?;
        let mut phis = Vec::new();
        for value in carried {
            let phi = self.builder.build_phi(self.get(value.initial).get_type(), "")?;
            self.set(value.current, phi.as_basic_value());
            phis.push(phi);
        }

        self.statements(body)?;

        let (end, after) = (self.current_block(), self.new_block());
        let decremented =
            self.builder.build_int_add(remaining.as_basic_value().into_int_value(), i64.const_all_ones(), "")?;
        let rounds = varying.map_or(i64.const_int(count as u64, false).into(), |rounds| self.get(rounds));
        remaining.add_incoming(&[(&rounds, before), (&decremented, end)]);
        for (value, phi) in carried.iter().zip(phis) {
            phi.add_incoming(&[(&self.get(value.initial), before), (&self.get(value.next), end)]);
            self.set(value.result, self.get(value.next));
        }
        let again = self.builder.build_int_compare(IntPredicate::NE, decremented, i64.const_zero(), "")?;
        // True frequencies tell the register allocator where a spill is cheap.
        self.set_branch_weights(self.builder.build_conditional_branch(again, start, after)?, [count - 1, 1]);
        self.builder.position_at_end(after);
        Ok(())
    }

    fn if_then(&mut self, condition: Value, merged: &[Merged], body: &[Statement]) -> BuildResult {
        let (before, start) = (self.current_block(), self.new_block());
        self.builder.position_at_end(start);
        self.statements(body)?;
        let (end, after) = (self.current_block(), self.new_block());
        self.builder.build_unconditional_branch(after)?;
        self.builder.position_at_end(before);
        self.builder.build_conditional_branch(self.get(condition).into_int_value(), start, after)?;
        self.builder.position_at_end(after);
        for value in merged {
            let phi = self.builder.build_phi(self.get(value.taken).get_type(), "")?;
            phi.add_incoming(&[(&self.get(value.skipped), before), (&self.get(value.taken), end)]);
            self.set(value.result, phi.as_basic_value());
        }
        Ok(())
    }

    fn fail(&mut self, condition: Value, code: u32) -> BuildResult {
        let (failed, passed) = (self.new_block(), self.new_block());
        self.set_branch_weights(
            self.builder.build_conditional_branch(self.any(condition)?, failed, passed)?,
            [1, i64::MAX],
        );
        self.builder.position_at_end(failed);
        self.return_code(code)?;
        self.builder.position_at_end(passed);
        Ok(())
    }

    fn any(&self, mask: Value) -> BuildResult<IntValue<'ctx>> {
        let mask = self.get(mask);
        let any = if mask.is_vector_value() { self.overloaded("llvm.vector.reduce.or", &[mask])? } else { mask };
        Ok(any.into_int_value())
    }

    fn return_code(&self, code: u32) -> BuildResult {
        self.builder.build_return(Some(&self.context.i32_type().const_int(code.into(), false))).map(drop)
    }

    /// Says how often a branch goes each way.
    fn set_branch_weights(&self, branch: InstructionValue<'ctx>, weights: [i64; 2]) {
        let [taken, not_taken] = weights.map(|weight| self.i32(weight.clamp(1, 1 << 20) as u64).into());
        let node =
            self.context.metadata_node(&[self.context.metadata_string("branch_weights").into(), taken, not_taken]);
        branch.set_metadata(node, self.context.get_kind_id("prof")).expect("it is a node");
    }

    fn current_block(&self) -> BasicBlock<'ctx> {
        self.builder.get_insert_block().expect("the builder has a position")
    }

    fn new_block(&self) -> BasicBlock<'ctx> {
        self.context.append_basic_block(self.function, "")
    }
}
