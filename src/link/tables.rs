//! Writes a model down as the structures that the runtime reads.

use tosa_aot_ir::{Port, Signature};
use tosa_aot_ir_cpu::program::Image;
use tosa_aot_machine::{Machine, Probe};
use tosa_aot_runtime_cpu::abi;
use tosa_aot_runtime_cpu::tables::{self, FeatureWord, Source};

use super::data::{Address, Data, Value, record};
use super::steps;
use super::weights::Weights;
use crate::Artifact;
use crate::artifact::Variant;

pub fn encode(artifact: &Artifact, data: &mut Data, weights: &mut Weights) -> Value {
    let sizes = artifact.sizes();
    record!(tables::Tables {
        model: descriptor(artifact, data),
        profile: runtime("profile"),
        variants: data.list(&artifact.variants, |data, variant| encode_variant(variant, data, weights)),
        max_threads: sizes.max_threads,
        max_ports: sizes.max_ports,
        shared_bytes: sizes.shared_bytes,
        scratch_bytes: sizes.scratch_bytes,
        variable_bytes: sizes.variable_bytes,
        initial_values: initial_values(&artifact.variants[0].program.variables, data, weights),
    })
}

fn runtime(function: &str) -> Address {
    Address::Function(format!("tosa_aot_{function}"))
}

fn descriptor(artifact: &Artifact, data: &mut Data) -> Value {
    let signatures: Vec<_> = artifact.signatures().collect();
    record!(abi::Model {
        abi_version: abi::VERSION,
        struct_bytes: size_of::<abi::Model>() as u32,
        name: data.string(&artifact.name),
        function_count: signatures.len() as u32,
        functions: data.pointers(&signatures, |data, signature| function(signature, data)),
        workspace_bytes: runtime("workspace_bytes"),
        context_bytes: runtime("context_bytes"),
        create: runtime("create"),
        invoke: runtime("invoke"),
        destroy: runtime("destroy"),
        last_error: runtime("last_error"),
    })
}

fn function(signature: &Signature, data: &mut Data) -> Value {
    record!(abi::Function {
        struct_bytes: size_of::<abi::Function>() as u32,
        name: data.string(&signature.name),
        input_count: signature.inputs.len() as u32,
        output_count: signature.outputs.len() as u32,
        inputs: data.pointers(&signature.inputs, tensor),
        outputs: data.pointers(&signature.outputs, tensor),
    })
}

fn tensor(data: &mut Data, port: &Port) -> Value {
    record!(abi::Tensor {
        struct_bytes: size_of::<abi::Tensor>() as u32,
        name: data.string(&port.name),
        dtype: port.ty.dtype as u32,
        rank: port.ty.rank() as u32,
        shape: data.add(port.ty.shape.iter().map(|&extent| Value::from(extent)).collect()),
        bytes: port.ty.bytes(),
        scale: port.quantization.map_or(0.0, |quantization| quantization.scale),
        zero_point: port.quantization.map_or(0, |quantization| quantization.zero_point),
    })
}

/// The pieces are stored back to back, without the zeros between them.
fn initial_values(variables: &Image, data: &mut Data, weights: &mut Weights) -> Value {
    let mut stored = Image::default();
    for (_, piece) in &variables.pieces {
        stored.pieces.push((stored.bytes, piece.clone()));
        stored.bytes += piece.len() as u64;
    }
    let start = weights.add(&stored);
    data.list(variables.pieces.iter().zip(&stored.pieces), |_, ((offset, piece), (stored_at, _))| {
        record!(tables::Piece { offset: *offset, bytes: Value::list(Address::Weights(start + stored_at), piece.len()) })
    })
}

fn encode_variant(variant: &Variant, data: &mut Data, weights: &mut Weights) -> Value {
    let program = &variant.program;
    record!(tables::Variant {
        requirements: data.list(requirements(&variant.machine), |_, (word, mask)| {
            let FeatureWord { source, leaf, subleaf, register } = word;
            let word = record!(FeatureWord { source: source as u32, leaf: leaf, subleaf: subleaf, register: register });
            record!(tables::Requirement { word: word, mask: mask })
        }),
        weights: Value::list(Address::Weights(weights.add(&program.weights)), program.weights.bytes as usize),
        functions: data.list(&program.functions, |data, function| steps::encode(function, variant, data)),
        messages: data.list(&program.messages, |data, message| data.string(message).into()),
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
                require(Source::Cpuid, [leaf, subleaf, register.into()], 1 << bit);
                if xcr0 != 0 {
                    require(Source::Cpuid, [1, 0, 2], OSXSAVE);
                    require(Source::Xcr0, [0; 3], xcr0.into());
                }
            }
            Probe::Hwcap { bit } => require(Source::AuxiliaryVector, [libc::AT_HWCAP as u32, 0, 0], 1 << bit),
            Probe::Hwcap2 { bit } => require(Source::AuxiliaryVector, [libc::AT_HWCAP2 as u32, 0, 0], 1 << bit),
            Probe::VectorBytes(bytes) => require(Source::LastVectorByte, [0; 3], (bytes - 1).into()),
        }
    }
    masks
}
