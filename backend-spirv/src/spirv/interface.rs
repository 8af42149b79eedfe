//! Lowers a shader's interface: defines the arguments and built-in values that it names, and makes it an entry point.
//!
//! ```text
//! %5 is argument 2      becomes      %row = load the push constant;  %5 = load %row[2]
//! ```
//!
//! With addresses in a row, and not in descriptors, kernels that compute alike on other buffers share a pipeline.

use rspirv::dr::Operand::IdRef;
use rspirv::dr::{Function, Instruction};
use rspirv::spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionControl, Op, StorageClass, Word};

use super::{Shader, Type, Value, View};

/// Returns the id of the entry point.
pub(super) fn lower(shader: &mut Shader, invocations: u32) -> Word {
    let body = std::mem::take(&mut shader.blocks);
    shader.available.clear();
    let prologue = shader.new_id();
    shader.start_block(prologue);
    define_built_ins(shader);
    define_arguments(shader);
    shader.statement(Op::Branch, vec![IdRef(body[0].label_id().expect("a label"))]);

    let signature = shader.composite(Op::TypeFunction, &[Type::Void]);
    let (main, void, signature) = (shader.new_id(), shader.type_id(Type::Void), shader.type_id(signature));
    let module = &mut shader.module;
    module.functions.push(Function {
        def: Some(Instruction::new(
            Op::Function,
            Some(void),
            Some(main),
            vec![FunctionControl::NONE.into(), IdRef(signature)],
        )),
        end: Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new())),
        parameters: Vec::new(),
        blocks: shader.blocks.drain(..).chain(body).collect(),
    });
    let variables = module.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable);
    let entry = [ExecutionModel::GLCompute.into(), IdRef(main), "main".into()];
    let entry = entry.into_iter().chain(variables.filter_map(|variable| variable.result_id.map(IdRef)));
    module.entry_points.push(Instruction::new(Op::EntryPoint, None, None, entry.collect()));
    let size = vec![IdRef(main), ExecutionMode::LocalSize.into(), invocations.into(), 1u32.into(), 1u32.into()];
    module.execution_modes.push(Instruction::new(Op::ExecutionMode, None, None, size));
    main
}

fn define_built_ins(shader: &mut Shader) {
    for (which, value) in std::mem::take(&mut shader.built_ins) {
        let variable = shader.variable(StorageClass::Input, value.ty).operand();
        let decoration = vec![variable.clone(), Decoration::BuiltIn.into(), which.into()];
        shader.module.annotations.push(Instruction::new(Op::Decorate, None, None, decoration));
        let loaded = shader.impure(Op::Load, value.ty, vec![variable]);
        define(shader, value, loaded);
    }
}

fn define_arguments(shader: &mut Shader) {
    let block = shader.composite(Op::TypeStruct, &[Type::Words(2)]);
    let constants = shader.variable(StorageClass::PushConstant, block);
    let (ty, member) = (shader.pointer_to(StorageClass::PushConstant, Type::Words(2)), shader.word(0));
    let pointer = shader.pure(Op::AccessChain, ty, &[constants, member]);
    let row = View { address: shader.pure(Op::Load, Type::Words(2), &[pointer]), words: 2, is_read_only: true };
    for (position, value) in std::mem::take(&mut shader.arguments) {
        let position = shader.word(position.into());
        let address = shader.load(row, position);
        define(shader, value, address);
    }
}

/// Gives the instruction that was just made the id that the body knows it by.
fn define(shader: &mut Shader, named: Value, made: Value) {
    let last = shader.blocks.last_mut().and_then(|block| block.instructions.last_mut());
    last.filter(|last| last.result_id == Some(made.id)).expect("a new instruction").result_id = Some(named.id);
}
