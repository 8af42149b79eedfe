//! Writes a program for Vulkan down as the structures that its runtime reads.

mod buffers;
mod steps;

use tosa_aot_ir::memory::Image;
use tosa_aot_ir_gpu::{DeviceClass, Feature, Program, Variant};
use tosa_aot_runtime_vulkan::context::Counts;
use tosa_aot_runtime_vulkan::tables::{self, feature};

use self::buffers::Buffers;
use self::steps::Commands;
use crate::data::{CValue, DataSection, Pointee, record};
use crate::descriptor::{self, runtime};
use crate::model::{CompiledModel, ContextSizes};
use crate::weights::WeightSection;

const _: () = assert!(tosa_aot_ir_gpu::GROUPS_PER_AXIS == tables::GROUPS_PER_AXIS as i64);

pub fn sizes(model: &CompiledModel, program: &Program) -> ContextSizes {
    let commands = Commands::new(program, &mut DataSection::default());
    let counts = Counts {
        slots: commands.slots,
        ports: model.max_ports(),
        buffers: Buffers::new(program, commands.slots).count(),
        kernels: program.variants[0].kernels.len(),
        runs: commands.runs.len(),
    };
    ContextSizes { max_threads: 1, context_bytes: counts.context_bytes(), ..ContextSizes::default() }
}

pub fn encode(model: &CompiledModel, program: &Program, data: &mut DataSection, weights: &mut WeightSection) -> CValue {
    let commands = Commands::new(program, data);
    let buffers = Buffers::new(program, commands.slots);
    let variants = program.variants.iter().zip(commands.launches);
    record!(tables::Tables {
        model: descriptor::encode(model, data),
        profile: runtime("profile"),
        measure: runtime("measure"),
        create_on: runtime("create_on"),
        buffers: buffers.encode(commands.rows.len(), data, weights),
        variants: data.list(variants, |data, (variant, launches)| encode_variant(variant, launches, data, weights)),
        functions: data.list(commands.functions, |data, function| function.encode(&buffers, data)),
        shapes: data.list(commands.shapes, |_, shapes| shapes),
        formulas: data.list(commands.formulas, |_, formula| formula),
        messages: data.list(&commands.messages.0, |data, message| data.string(message).into()),
        port_messages: descriptor::port_messages(model, data),
        runs: data.list(commands.runs, |_, run| run.encode(&buffers)),
        dispatches: data.list(commands.dispatches, |_, dispatch| dispatch),
        rows: data.list(commands.rows, |_, argument| buffers.place(argument)),
        max_ports: model.max_ports(),
        slots: commands.slots,
    })
}

fn encode_variant(
    variant: &Variant,
    launches: Vec<CValue>,
    data: &mut DataSection,
    weights: &mut WeightSection,
) -> CValue {
    let (mut code, needs) = (Image::default(), variant.needs());
    let mut append = |words: &[u32]| {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        (code.append(Some(bytes.into()), size_of_val(words)) as u64, words.len())
    };
    let kernels: Vec<_> = variant.kernels.values().map(|kernel| append(&kernel.words)).collect();
    let start = weights.add(&code);
    let class = match variant.class {
        DeviceClass::Desktop => tables::DeviceClass::Desktop,
        DeviceClass::Mobile => tables::DeviceClass::Mobile,
        DeviceClass::Software => tables::DeviceClass::Software,
    };
    record!(tables::Variant {
        class: class as u32,
        features: needs.features.into_iter().map(bit).sum::<u32>(),
        invocations: needs.invocations,
        shared_bytes: needs.shared_bytes,
        kernels: data.list(kernels, |_, (offset, words)| CValue::span(Pointee::Weights(start + offset), words)),
        launches: data.list(launches, |_, launch| launch),
    })
}

fn bit(feature: Feature) -> u32 {
    match feature {
        Feature::Float64 => feature::FLOAT64,
        Feature::Int64 => feature::INT64,
        Feature::IntegerDot => feature::INTEGER_DOT,
        Feature::SubgroupArithmetic => feature::SUBGROUP_ARITHMETIC,
        Feature::SpecialValues32 => feature::SPECIAL_VALUES_32,
        Feature::SpecialValues64 => feature::SPECIAL_VALUES_64,
        Feature::RoundToEven32 => feature::ROUND_TO_EVEN_32,
        Feature::RoundToEven64 => feature::ROUND_TO_EVEN_64,
    }
}
