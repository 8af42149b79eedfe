//! Writes down what a caller sees of a model, which is the same for every device.

use tosa_aot_ir::{Port, Signature};
use tosa_aot_runtime_cpu::abi;
use tosa_aot_runtime_cpu::tables::NULL_BUFFER;

use crate::data::{CValue, DataSection, Pointee, record};
use crate::model::CompiledModel;

pub fn runtime(function: &str) -> Pointee {
    Pointee::Function(format!("tosa_aot_{function}"))
}

pub fn encode(model: &CompiledModel, data: &mut DataSection) -> CValue {
    let signatures: Vec<_> = model.signatures().collect();
    let names = model.variant_names();
    let variant_names = names.iter().map(|name| CValue::from(data.string(name))).collect();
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
        variant_count: names.len() as u32,
        variant_names: data.add(variant_names),
        create_variant: runtime("create_variant"),
        variant: runtime("variant"),
        create_error: runtime("create_error"),
    })
}

/// See [`tosa_aot_runtime_cpu::tables::Tables::port_messages`].
pub fn port_messages(model: &CompiledModel, data: &mut DataSection) -> CValue {
    data.list(model.signatures(), |data, signature| data.texts(messages_of(signature)))
}

fn messages_of(Signature { inputs, outputs, .. }: &Signature) -> impl Iterator<Item = String> {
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
