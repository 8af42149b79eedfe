//! Decorates the layout of every type that lies in memory which the host also sees: strides, offsets and blocks.

use rspirv::dr::Operand::{self, IdRef};
use rspirv::dr::{Instruction, Module};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

/// `read_only` are the blocks that the kernel never stores through, which lets a driver cache and move their loads.
pub(super) fn decorate(module: &mut Module, read_only: &[Word]) {
    // A type comes after those that it is made of.
    let mut bytes = FxHashMap::<Word, u32>::default();
    let mut structures = Vec::new();
    let mut add = |op, operands: &[Operand]| module.annotations.push(Instruction::new(op, None, None, operands.into()));
    for global in &module.types_global_values {
        let id = global.result_id.expect("a global has an id");
        match (global.class.opcode, &global.operands[..]) {
            (Op::TypeInt, [Operand::LiteralBit32(bits), ..]) => _ = bytes.insert(id, bits / 8),
            (Op::TypeVector, [IdRef(part), Operand::LiteralBit32(count)]) => _ = bytes.insert(id, bytes[part] * count),
            (Op::TypeRuntimeArray, [IdRef(element)]) => {
                add(Op::Decorate, &[IdRef(id), Decoration::ArrayStride.into(), bytes[element].into()]);
            }
            (Op::TypeStruct, [_]) => structures.push(id),
            (Op::TypePointer, &[Operand::StorageClass(class), IdRef(block)]) if structures.contains(&block) => {
                assert!(matches!(class, StorageClass::PhysicalStorageBuffer | StorageClass::PushConstant));
                add(Op::Decorate, &[IdRef(block), Decoration::Block.into()]);
                add(Op::MemberDecorate, &[IdRef(block), 0u32.into(), Decoration::Offset.into(), 0u32.into()]);
                if read_only.contains(&block) {
                    add(Op::MemberDecorate, &[IdRef(block), 0u32.into(), Decoration::NonWritable.into()]);
                }
            }
            _ => {}
        }
    }
}
