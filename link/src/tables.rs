//! Writes a model down as the structures that the runtime reads.

use std::collections::BTreeMap;

use tosa_aot_ir::{Port, Signature};
use tosa_aot_ir_cpu::program::Image;
use tosa_aot_machine::{Machine, Probe};
use tosa_aot_runtime_cpu::abi;
use tosa_aot_runtime_cpu::tables::{self, FeatureSource, FeatureWord, NULL_BUFFER, region};

use crate::MetadataSection;
use crate::data::{CValue, DataSection, Kept, Pointee, record};
use crate::model::{CompiledModel, Variant};
use crate::sharing::Moves;
use crate::sizes::{Formulas, Messages};
use crate::steps::{Operands, StepEncoder};
use crate::weights::WeightSection;

/// The object that holds a model's tables, and the weights that those point to.
pub fn object(model: &CompiledModel, metadata: Option<(MetadataSection, Kept)>) -> (Vec<u8>, WeightSection) {
    let (mut data, mut weights) = (DataSection::default(), WeightSection::default());
    let tables = encode(model, &mut data, &mut weights);
    (data.into_object(tables, &weights, metadata, model.platform()), weights)
}

fn encode(model: &CompiledModel, data: &mut DataSection, weights: &mut WeightSection) -> CValue {
    let (sizes, descriptor, mut operands) = (model.sizes(), descriptor(model, data), Operands::default());
    let start = weights.add(&model.weights.image);
    let variants = data.list(model.variants.iter().zip(&model.weights.moves), |data, (variant, moves)| {
        let functions = encode_functions(variant, moves, sizes.max_ports, &mut operands, data);
        let weights = CValue::span(Pointee::Weights(start), model.weights.image.bytes as usize);
        encode_variant(variant, functions, weights, data)
    });
    record!(tables::Tables {
        model: descriptor,
        profile: runtime("profile"),
        count_passes: runtime("count_passes"),
        variants: variants,
        port_messages: data.list(model.signatures(), |data, signature| data.texts(port_messages(signature))),
        max_threads: sizes.max_threads,
        max_ports: sizes.max_ports,
        slots: sizes.slots,
        shared_bytes: sizes.shared_bytes,
        scratch_bytes: sizes.scratch_bytes,
        stack_top: if sizes.stack_bytes > 0 { sizes.scratch_bytes } else { 0 },
        variable_bytes: sizes.variable_bytes,
        initial_values: initial_values(&model.variants[0].program.variables, data, weights),
        grids: data.list(operands.grids, |_, grid| grid),
        formulas: data.list(operands.formulas, |_, formula| formula),
    })
}

fn runtime(function: &str) -> Pointee {
    Pointee::Function(format!("tosa_aot_{function}"))
}

fn descriptor(model: &CompiledModel, data: &mut DataSection) -> CValue {
    let signatures: Vec<_> = model.signatures().collect();
    let variant_names = model.variants.iter().map(|variant| CValue::from(data.string(&variant.machine.cpu))).collect();
    record!(abi::Model {
        abi_version: abi::VERSION,
        struct_bytes: size_of::<abi::Model>() as u32,
        name: data.string(&model.name),
        function_count: signatures.len() as u32,
        functions: data.pointers(&signatures, |data, signature| function(signature, data)),
        workspace_bytes: runtime("workspace_bytes"),
        context_bytes: runtime("context_bytes"),
        create: runtime("create"),
        invoke: runtime("invoke"),
        destroy: runtime("destroy"),
        last_error: runtime("last_error"),
        set_shapes: runtime("set_shapes"),
        output_shape: runtime("output_shape"),
        reset: runtime("reset"),
        variant_count: model.variants.len() as u32,
        variant_names: data.add(variant_names),
        create_variant: runtime("create_variant"),
        variant: runtime("variant"),
        create_error: runtime("create_error"),
    })
}

/// See [`tables::Tables::port_messages`].
fn port_messages(Signature { inputs, outputs, .. }: &Signature) -> impl Iterator<Item = String> {
    let ports = inputs.iter().map(|port| ("input", port)).chain(outputs.iter().map(|port| ("output", port)));
    ports
        .map(|(kind, port)| format!("{NULL_BUFFER}{kind} `{}` takes a {}", port.name.escape_debug(), port.value_type()))
}

fn function(signature: &Signature, data: &mut DataSection) -> CValue {
    record!(abi::Function {
        struct_bytes: size_of::<abi::Function>() as u32,
        name: data.string(&signature.name),
        input_count: signature.inputs.len() as u32,
        output_count: signature.outputs.len() as u32,
        inputs: data.pointers(&signature.inputs, tensor),
        outputs: data.pointers(&signature.outputs, tensor),
    })
}

fn tensor(data: &mut DataSection, port: &Port) -> CValue {
    let mut extents = |shape: &[i64]| data.add(shape.iter().map(|&extent| CValue::from(extent)).collect());
    let shape = extents(&port.ty.shape);
    let min_shape = if port.varies() { extents(&port.smallest_shape()) } else { shape.clone() };
    record!(abi::Tensor {
        struct_bytes: size_of::<abi::Tensor>() as u32,
        name: data.string(&port.name),
        dtype: port.ty.dtype as u32,
        rank: port.ty.rank() as u32,
        shape: shape,
        bytes: port.ty.bytes(),
        scale: port.quantization.map_or(0.0, |quantization| quantization.scale),
        zero_point: port.quantization.map_or(0, |quantization| quantization.zero_point),
        min_shape: min_shape,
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
        messages: data.list(&functions.messages.0, |data, message| data.string(message).into()),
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
