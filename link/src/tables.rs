//! Writes a model down as the structures that the runtime reads.

use std::collections::BTreeMap;

use tosa_aot_ir_cpu::program::Image;
use tosa_aot_machine::{Machine, Probe};
use tosa_aot_runtime_cpu::tables::{self, FeatureSource, FeatureWord, region};

use crate::MetadataSection;
use crate::data::{CValue, DataSection, Kept, Pointee, record};
use crate::descriptor::{self, runtime};
use crate::model::{Code, CompiledModel, Variant};
use crate::sharing::{Moves, SharedWeights};
use crate::sizes::{Formulas, Messages};
use crate::steps::{Operands, StepEncoder};
use crate::vulkan;
use crate::weights::WeightSection;

/// The object that holds a model's tables, and the weights that those point to.
pub fn object(model: &CompiledModel, metadata: Option<(MetadataSection, Kept)>) -> (Vec<u8>, WeightSection) {
    let (mut data, mut weights) = (DataSection::default(), WeightSection::default());
    let tables = match &model.code {
        Code::Cpu { variants, weights: shared } => encode(model, variants, shared, &mut data, &mut weights),
        Code::Vulkan { program, .. } => vulkan::encode(model, program, &mut data, &mut weights),
    };
    (data.into_object(tables, &weights, metadata, model.platform()), weights)
}

fn encode(
    model: &CompiledModel,
    all: &[Variant],
    shared: &SharedWeights,
    data: &mut DataSection,
    weights: &mut WeightSection,
) -> CValue {
    let (sizes, descriptor, mut operands) = (model.sizes(), descriptor::encode(model, data), Operands::default());
    let start = weights.add(&shared.image);
    let variants = data.list(all.iter().zip(&shared.moves), |data, (variant, moves)| {
        let functions = encode_functions(variant, moves, sizes.max_ports, &mut operands, data);
        let weights = CValue::span(Pointee::Weights(start), shared.image.bytes as usize);
        encode_variant(variant, functions, weights, data)
    });
    record!(tables::Tables {
        model: descriptor,
        profile: runtime("profile"),
        measure: runtime("measure"),
        create_on: runtime("create_on"),
        variants: variants,
        port_messages: descriptor::port_messages(model, data),
        max_threads: sizes.max_threads,
        max_ports: sizes.max_ports,
        slots: sizes.slots,
        many_threads: sizes.many_threads as usize,
        shared_bytes: sizes.shared_bytes.into_iter().map(CValue::from).collect::<CValue>(),
        scratch_bytes: sizes.scratch_bytes,
        stack_top: if sizes.stack_bytes > 0 { sizes.scratch_bytes } else { 0 },
        variable_bytes: sizes.variable_bytes,
        initial_values: initial_values(&all[0].program.variables, data, weights),
        grids: data.list(operands.grids, |_, grid| grid),
        formulas: data.list(operands.formulas, |_, formula| formula),
    })
}

/// The pieces are stored back to back, without the zeros between them.
fn initial_values(variables: &Image, data: &mut DataSection, weights: &mut WeightSection) -> CValue {
    let mut stored = Image::default();
    for (_, piece) in &variables.pieces {
        stored.pieces.push((stored.bytes, piece.clone()));
        stored.bytes += piece.len() as u64;
    }
    let start = weights.add(&stored);
    data.list(variables.pieces.iter().zip(&stored.pieces), |_, ((offset, piece), (stored_at, _))| {
        record!(tables::Piece {
            offset: *offset,
            bytes: CValue::span(Pointee::Weights(start + stored_at), piece.len())
        })
    })
}

/// The tables of a variant's functions.
struct Functions {
    steps: Vec<CValue>,
    shapes: Vec<CValue>,
    messages: Messages,
    slots: usize,
}

/// How many sizes a context keeps for a variant.
pub fn slots(variant: &Variant) -> usize {
    let count =
        || encode_functions(variant, &Moves::default(), 0, &mut Operands::default(), &mut DataSection::default()).slots;
    if variant.program.varies() { count() } else { 0 }
}

fn encode_functions(
    variant: &Variant,
    moves: &Moves,
    max_ports: usize,
    operands: &mut Operands,
    data: &mut DataSection,
) -> Functions {
    let (program, first_slot_region) = (&variant.program, region::PORTS + max_ports);
    let (mut steps, mut shapes, mut slots) = (Vec::new(), Vec::new(), 0);
    let (mut messages, varies) = (Messages(program.messages.clone()), program.varies());
    for function in &program.functions {
        // A model whose sizes are fixed compares shapes with its descriptor, and needs none of this.
        let mut unused = Messages(Vec::new());
        let formulas = &mut Formulas::new(&function.signature, slots, if varies { &mut messages } else { &mut unused });
        steps.push(StepEncoder { variant, moves, function, first_slot_region, formulas, operands }.encode(data));
        shapes.extend(varies.then(|| formulas.encode(data)));
        slots = formulas.end();
    }
    Functions { steps, shapes, messages, slots: slots as usize }
}

fn encode_variant(variant: &Variant, functions: Functions, weights: CValue, data: &mut DataSection) -> CValue {
    record!(tables::Variant {
        requirements: data.list(requirements(&variant.machine), |data, (word, bits)| {
            let FeatureWord { source, leaf, subleaf, register } = word;
            let word = record!(FeatureWord { source: source as u32, leaf: leaf, subleaf: subleaf, register: register });
            let mask = bits.keys().map(|bit| 1 << bit).sum::<u64>();
            let mut messages = Vec::from_iter(bits.into_values());
            while matches!(&messages[..], [.., before, last] if before == last) {
                messages.pop();
            }
            record!(tables::Requirement { word: word, mask: mask, messages: data.texts(messages) })
        }),
        weights: weights,
        functions: data.list(functions.steps, |_, steps| steps),
        shapes: data.list(functions.shapes, |_, shapes| shapes),
        messages: data.list(&functions.messages.0, |data, message| data.texts([message.clone()])),
    })
}

/// The bits that a machine's features need, each with the message for its lack. They are gathered by word: under a
/// hypervisor, each CPUID takes microseconds.
fn requirements(machine: &Machine) -> Vec<(FeatureWord, BTreeMap<u32, String>)> {
    const OSXSAVE: u64 = 1 << 27;
    let mut words: Vec<(FeatureWord, BTreeMap<u32, String>)> = Vec::new();
    let mut require = |source, [leaf, subleaf, register]: [u32; 3], bits: u64, message: &str| {
        let word = FeatureWord { source, leaf, subleaf, register };
        let index = words.iter().position(|(known, _)| *known == word).unwrap_or_else(|| {
            words.push((word, BTreeMap::new()));
            words.len() - 1
        });
        for bit in (0..u64::BITS).filter(|bit| bits >> bit & 1 == 1) {
            words[index].1.entry(bit).or_insert_with(|| message.to_owned());
        }
    };
    for feature in &machine.features {
        let lack = &format!("CPU lacks {}", feature.name());
        match feature.probe() {
            Probe::Cpuid { leaf, subleaf, register, bit, xcr0 } => {
                require(FeatureSource::Cpuid, [leaf, subleaf, register.into()], 1 << bit, lack);
                if xcr0 != 0 {
                    let disabled = &format!("OS disables {}", feature.name());
                    require(FeatureSource::Cpuid, [1, 0, 2], OSXSAVE, disabled);
                    require(FeatureSource::Xcr0, [0; 3], xcr0.into(), disabled);
                }
            }
            Probe::Hwcap { bit } => require(FeatureSource::AuxiliaryVector, [tables::AT_HWCAP, 0, 0], 1 << bit, lack),
            Probe::Hwcap2 { bit } => require(FeatureSource::AuxiliaryVector, [tables::AT_HWCAP2, 0, 0], 1 << bit, lack),
            Probe::VectorBytes(bytes) => require(FeatureSource::LastVectorByte, [0; 3], (bytes - 1).into(), lack),
        }
    }
    // A CPU that lacks a feature also lacks its state, and should be told the former.
    words.sort_by_key(|(word, _)| word.source == FeatureSource::Xcr0);
    words
}
