//! Deduces from a module's instructions its version, capabilities and extensions, and what it needs of a device.
//!
//! It also pins down float arithmetic. Left free, drivers drop `(x + c) - c`, and make `∞ · 0` zero.

use std::collections::BTreeSet;

use itertools::Itertools;
use rspirv::dr::Operand::{self, IdRef};
use rspirv::dr::{Instruction, Module, ModuleHeader};
use rspirv::spirv::{AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Op, Word};
use tosa_aot_ir_gpu::Feature;

/// The newest that Vulkan 1.2 must take. A capability that came later is asked for through its extension.
const NEWEST_VERSION: (u8, u8) = (1, 5);

/// `bound` is above every id. `rounds_to_even` says whether to ask for that mode, or to rely on the device's own.
pub(super) fn deduce(module: &mut Module, main: Word, bound: Word, rounds_to_even: bool) -> BTreeSet<Feature> {
    let mut features = BTreeSet::new();
    let mut capabilities = vec![Capability::Shader, Capability::PhysicalStorageBufferAddresses];
    let (mut modes, mut arithmetic) = (Vec::new(), Vec::new());
    for instruction in module.all_inst_iter() {
        match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, _) => arithmetic.extend(instruction.result_id),
            (Op::TypeFloat, &[Operand::LiteralBit32(bits)]) => {
                capabilities.extend((bits == 64).then_some(Capability::Float64));
                capabilities.push(Capability::SignedZeroInfNanPreserve);
                modes.push((ExecutionMode::SignedZeroInfNanPreserve, bits));
                features.insert(if bits == 64 { Feature::SpecialValues64 } else { Feature::SpecialValues32 });
                if rounds_to_even {
                    capabilities.push(Capability::RoundingModeRTE);
                    modes.push((ExecutionMode::RoundingModeRTE, bits));
                    features.insert(if bits == 64 { Feature::RoundToEven64 } else { Feature::RoundToEven32 });
                }
            }
            (Op::TypeInt, [Operand::LiteralBit32(64), _]) => capabilities.push(Capability::Int64),
            (Op::SDot | Op::UDot | Op::SUDot, _) => {
                capabilities.extend([Capability::DotProduct, Capability::DotProductInput4x8BitPacked]);
            }
            // The grammar lists alternatives, of which the first is the plain one.
            (_, _) if instruction.class.opname.starts_with("GroupNonUniform") => {
                capabilities.push(instruction.class.capabilities[0]);
            }
            _ => {}
        }
    }

    let (mut version, mut extensions) = ((1, 0), BTreeSet::new());
    for capability in capabilities.into_iter().unique() {
        let (since, extension, feature) = describe(capability);
        if since <= NEWEST_VERSION {
            version = version.max(since);
        } else {
            extensions.extend(extension);
        }
        features.extend(feature);
        module.capabilities.push(statement(Op::Capability, vec![capability.into()]));
    }
    module.extensions = extensions.into_iter().map(|name| statement(Op::Extension, vec![name.into()])).collect();
    let model = vec![AddressingModel::PhysicalStorageBuffer64.into(), MemoryModel::GLSL450.into()];
    module.memory_model = Some(statement(Op::MemoryModel, model));
    let mode =
        |(mode, bits): (ExecutionMode, u32)| statement(Op::ExecutionMode, vec![IdRef(main), mode.into(), bits.into()]);
    module.execution_modes.extend(modes.into_iter().map(mode));
    let unfused = |id| statement(Op::Decorate, vec![IdRef(id), Decoration::NoContraction.into()]);
    module.annotations.extend(arithmetic.into_iter().map(unfused));
    module.header.insert(ModuleHeader::new(bound)).set_version(version.0, version.1);
    features
}

/// The version of SPIR-V that has a capability, its extension before that, and the feature that a device shows it by.
fn describe(capability: Capability) -> ((u8, u8), Option<&'static str>, Option<Feature>) {
    match capability {
        Capability::Shader => ((1, 0), None, None),
        Capability::Float64 => ((1, 0), None, Some(Feature::Float64)),
        Capability::Int64 => ((1, 0), None, Some(Feature::Int64)),
        Capability::GroupNonUniform => ((1, 3), None, None),
        Capability::GroupNonUniformArithmetic => ((1, 3), None, Some(Feature::SubgroupArithmetic)),
        Capability::SignedZeroInfNanPreserve | Capability::RoundingModeRTE => {
            ((1, 4), Some("SPV_KHR_float_controls"), None)
        }
        Capability::PhysicalStorageBufferAddresses => ((1, 5), Some("SPV_KHR_physical_storage_buffer"), None),
        Capability::DotProduct | Capability::DotProductInput4x8BitPacked => {
            ((1, 6), Some("SPV_KHR_integer_dot_product"), Some(Feature::IntegerDot))
        }
        _ => unreachable!("no instruction here needs {capability:?}"),
    }
}

fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}
