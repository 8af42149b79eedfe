//! Writes a model down as the structures that the runtime reads.

use tosa_aot_ir::{Port, Signature};
use tosa_aot_ir_cpu::program::Image;
use tosa_aot_machine::{Machine, Probe};
use tosa_aot_runtime_cpu::abi;
use tosa_aot_runtime_cpu::tables::{self, FeatureSource, FeatureWord, region};

use crate::MetadataSection;
use crate::data::{CValue, DataSection, Pointee, record};
use crate::model::{CompiledModel, Variant};
use crate::sizes::{Formulas, Messages};
use crate::steps::{Operands, StepEncoder};
use crate::weights::WeightSection;

/// The object that holds a model's tables, and the weights that it has an empty section for.
pub fn object(model: &CompiledModel, metadata: Option<MetadataSection>) -> (Vec<u8>, WeightSection) {
    let (mut data, mut weights) = (DataSection::default(), WeightSection::default());
    let tables = encode(model, &mut data, &mut weights);
    (data.into_object(tables, &weights, metadata, model.architecture()), weights)
}

fn encode(model: &CompiledModel, data: &mut DataSection, weights: &mut WeightSection) -> CValue {
    let (sizes, descriptor, mut operands) = (model.sizes(), descriptor(model, data), Operands::default());
    let variants = data.list(&model.variants, |data, variant| {
        let functions = encode_functions(variant, sizes.max_ports, &mut operands, data);
        encode_variant(variant, functions, data, weights)
    });
    record!(tables::Tables {
        model: descriptor,
        profile: runtime("profile"),
        count_passes: runtime("count_passes"),
        variants: variants,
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
    })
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
            bytes: CValue::list(Pointee::Weights(start + stored_at), piece.len())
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
    let count = || encode_functions(variant, 0, &mut Operands::default(), &mut DataSection::default()).slots;
    if variant.program.varies() { count() } else { 0 }
}

fn encode_functions(variant: &Variant, max_ports: usize, operands: &mut Operands, data: &mut DataSection) -> Functions {
    let (program, first_slot_region) = (&variant.program, region::PORTS + max_ports);
    let (mut steps, mut shapes, mut slots) = (Vec::new(), Vec::new(), 0);
    let (mut messages, varies) = (Messages(program.messages.clone()), program.varies());
    for function in &program.functions {
        // A model whose sizes are fixed compares shapes with its descriptor, and needs none of this.
        let mut unused = Messages(Vec::new());
        let formulas = &mut Formulas::new(&function.signature, slots, if varies { &mut messages } else { &mut unused });
        steps.push(StepEncoder { variant, function, first_slot_region, formulas, operands }.encode(data));
        shapes.extend(varies.then(|| formulas.encode(data)));
        slots = formulas.end();
    }
    Functions { steps, shapes, messages, slots: slots as usize }
}

fn encode_variant(
    variant: &Variant,
    functions: Functions,
    data: &mut DataSection,
    weights: &mut WeightSection,
) -> CValue {
    let program = &variant.program;
    record!(tables::Variant {
        requirements: data.list(requirements(&variant.machine), |_, (word, mask)| {
            let FeatureWord { source, leaf, subleaf, register } = word;
            let word = record!(FeatureWord { source: source as u32, leaf: leaf, subleaf: subleaf, register: register });
            record!(tables::Requirement { word: word, mask: mask })
        }),
        weights: CValue::list(Pointee::Weights(weights.add(&program.weights)), program.weights.bytes as usize),
        functions: data.list(functions.steps, |_, steps| steps),
        shapes: data.list(functions.shapes, |_, shapes| shapes),
        messages: data.list(&functions.messages.0, |data, message| data.string(message).into()),
    })
}

/// The bits that a machine's features need, gathered by word: under a hypervisor, each CPUID takes microseconds.
fn requirements(machine: &Machine) -> Vec<(FeatureWord, u64)> {
    const OSXSAVE: u64 = 1 << 27;
    let mut masks: Vec<(FeatureWord, u64)> = Vec::new();
    let mut require = |source, [leaf, subleaf, register]: [u32; 3], bits: u64| {
        let word = FeatureWord { source, leaf, subleaf, register };
        match masks.iter_mut().find(|(known, _)| *known == word) {
            Some((_, mask)) => *mask |= bits,
            None => masks.push((word, bits)),
        }
    };
    for feature in &machine.features {
        match feature.probe() {
            Probe::Cpuid { leaf, subleaf, register, bit, xcr0 } => {
                require(FeatureSource::Cpuid, [leaf, subleaf, register.into()], 1 << bit);
                if xcr0 != 0 {
                    require(FeatureSource::Cpuid, [1, 0, 2], OSXSAVE);
                    require(FeatureSource::Xcr0, [0; 3], xcr0.into());
                }
            }
            Probe::Hwcap { bit } => require(FeatureSource::AuxiliaryVector, [tables::AT_HWCAP, 0, 0], 1 << bit),
            Probe::Hwcap2 { bit } => require(FeatureSource::AuxiliaryVector, [tables::AT_HWCAP2, 0, 0], 1 << bit),
            Probe::VectorBytes(bytes) => require(FeatureSource::LastVectorByte, [0; 3], (bytes - 1).into()),
        }
    }
    masks
}
