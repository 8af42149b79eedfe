//! The names, types and quantization of a function's arguments and results.
//!
//! Each tensor within a tuple is a port, and a token is none. The port of a complex tensor has a last axis of 2, for
//! the real and the imaginary part, which is how C lays out an array of complex numbers. A narrow integer
//! that the C ABI lacks crosses it as a byte.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Port, Size, ValueType, ensure, graph};

use super::{FunctionContext, Symbols};
use crate::build::GraphBuilder;
use crate::error::{Result, refuse};
use crate::limits;
use crate::tree::{Attribute, Attributes, FromAttribute, Operation, Quantized, Type};

/// The attribute that holds the name from an argument's `loc("name")`.
pub const LOCATION_NAME: &str = "loc.name";

/// The attribute that readers of other formats than MLIR put a port's name in.
pub const PORT_NAME: &str = "tosa.tensor_name";
/// The attribute that lists what the file calls each dimension of a port. One that has no name is `""`.
pub const DIMENSION_NAMES: &str = "port.dimension_names";

/// The attribute that holds the shape which a dynamic port has unless it is given another.
pub const DEFAULT_SHAPE: &str = "port.default_shape";

/// Where exporters put the name of a port, best first.
const NAME_ATTRIBUTES: [&str; 8] = [
    "tf_saved_model.index_path",
    PORT_NAME,
    "onnx.name",
    "iree.abi.name",
    "ml_program.identifier",
    "jax.arg_info",
    "jax.result_info",
    LOCATION_NAME,
];

/// A port as the file declares it.
pub struct DeclaredPort {
    pub name: String,
    pub ty: Type,
    pub dimension_names: Vec<String>,
    pub default_shape: Option<Vec<i64>>,
}

impl DeclaredPort {
    /// The names of the dimensions that have no declared size, each with its axis.
    pub fn named_dimensions(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_dynamic = |axis: usize| self.ty.extents().is_none_or(|extents| extents.get(axis) == Some(&None));
        let names = self.dimension_names.iter().map(String::as_str).enumerate();
        names.filter(move |&(axis, name)| is_dynamic(axis) && !name.is_empty())
    }

    /// `ty` is that of each part.
    pub fn port(&self, mut ty: ValueType) -> Result<Port> {
        ty.shape.extend(self.ty.is_complex().then_some(Size::fixed(2)));
        ty.dtype = ty.dtype.in_signature();
        graph::verify_type(&ty)?;
        let quantization = self.ty.quantized().and_then(Quantized::per_tensor);
        Ok(Port { quantization, is_complex: self.ty.is_complex(), ..Port::new(&self.name, ty) })
    }
}

/// The tensors within some ports. Member 1 of the tuple `state` is `state.1`.
fn tensors(ports: &[DeclaredPort]) -> Result<Vec<DeclaredPort>> {
    let members: usize = ports.iter().map(|port| port.ty.size() - 1).sum();
    let limit = limits::TUPLE_MEMBERS;
    ensure!(members <= limit, "its tuples have more members than the limit of {limit}");
    let within = |port: &DeclaredPort| {
        let name = |path: Vec<usize>| path.iter().fold(port.name.clone(), |name, index| format!("{name}.{index}"));
        let member = |(path, ty): (_, &Type)| DeclaredPort {
            name: name(path),
            ty: ty.clone(),
            dimension_names: port.dimension_names.clone(),
            default_shape: port.default_shape.clone(),
        };
        port.ty.leaves().into_iter().map(member).collect_vec()
    };
    Ok(ports.iter().flat_map(within).collect())
}

#[derive(Clone, Copy)]
enum Side {
    Input,
    Output,
}

fn declared(function: &Operation, side: Side) -> Result<Vec<DeclaredPort>> {
    let attributes = &function.attributes;
    let Some(Attribute::Signature(inputs, results)) = attributes.find("function_type").or(attributes.find("type"))
    else {
        refuse!("the function has no type")
    };
    let (types, list, word) = match side {
        Side::Input => (inputs, "arg_attrs", "input"),
        Side::Output => (results, "res_attrs", "output"),
    };
    let own: &[Attribute] = attributes.optional(list)?.unwrap_or_default();
    let entry = attributes.optional::<&Attributes>("tf.entry_function")?;
    let listed = entry.and_then(|entry| entry.get::<&str>(&format!("{word}s")).ok()).unwrap_or("");
    let mut listed = listed.split(',').collect_vec();
    if listed.len() != types.len() {
        listed.clear();
    }
    let port = |(index, ty): (usize, &Type)| {
        let name = own.get(index).and_then(own_name).or(listed.get(index).copied()).filter(|name| !name.is_empty());
        let dimension_names = own.get(index).and_then(dimension_names).unwrap_or_default();
        let default_shape =
            own.get(index).and_then(<&Attributes>::from_attribute).and_then(|own| own.get(DEFAULT_SHAPE).ok());
        DeclaredPort {
            default_shape,
            name: name.map_or_else(|| format!("{word}{index}"), str::to_owned),
            ty: ty.clone(),
            dimension_names,
        }
    };
    Ok(types.iter().enumerate().map(port).collect())
}

fn dimension_names(attributes: &Attribute) -> Option<Vec<String>> {
    let names: &[Attribute] = <&Attributes>::from_attribute(attributes)?.get(DIMENSION_NAMES).ok()?;
    names.iter().map(|name| <&str>::from_attribute(name).map(str::to_owned)).collect()
}

/// The names of a function's results.
pub(super) fn result_names(function: &Operation) -> Result<Vec<String>> {
    Ok(declared(function, Side::Output)?.into_iter().map(|port| port.name).collect())
}

fn own_name(attributes: &Attribute) -> Option<&str> {
    let Attribute::Dictionary(attributes) = attributes else { return None };
    NAME_ATTRIBUTES.iter().find_map(|key| match attributes.find(key)? {
        Attribute::String(name) => Some(&**name),
        Attribute::List(path) if let [Attribute::String(name)] = &path[..] => Some(name),
        _ => None,
    })
}

/// `jax.export` names the arguments of the function that `main` wraps, and not those of `main`.
fn name_as_wrapped(function: &Operation, symbols: &Symbols, arguments: &mut [DeclaredPort]) -> Option<()> {
    const WRAPPED: &str = "_wrapped_jax_export_main";
    let attributes: &[Attribute] = symbols.functions.get(WRAPPED)?.attributes.get("arg_attrs").ok()?;
    let body = function.regions.first()?;
    let call = body.operations.iter().find(|operation| operation.attributes.get("callee") == Ok(WRAPPED))?;
    let names: FxHashMap<_, _> = call.operands.iter().zip(attributes.iter().map(own_name)).collect();
    for (argument, (value, _)) in arguments.iter_mut().zip(&body.arguments) {
        if let Some(Some(name)) = names.get(value) {
            argument.name = (*name).to_owned();
        }
    }
    Some(())
}

/// Only its assertions say what `jax.export` called the dimensions, as in `args[0].shape = (b, 2*w, 3)`. They list the
/// arguments that have a symbolic shape, in order.
fn name_as_asserted(function: &Operation, arguments: &mut [DeclaredPort]) -> Option<()> {
    let mut messages = function.regions.first()?.operations.iter().filter_map(|operation| {
        let (_, message, _) = operation.attributes.survey().find(|&(name, ..)| name == "error_message")?;
        <&str>::from_attribute(message)?.split_once("shapes specifications: ")
    });
    let (_, list) = messages.next()?;
    let shapes = list.split(".shape = (").skip(1).map(|rest| {
        let extents = rest.split_once(')').map_or("", |(extents, _)| extents);
        extents.split_terminator(',').map(|extent| extent.trim().to_owned()).collect_vec()
    });
    let shapes = shapes.collect_vec();
    let dynamic = arguments.iter_mut().filter(|it| it.ty.extents().is_some_and(|extents| extents.contains(&None)));
    let dynamic = dynamic.collect_vec();
    if dynamic.iter().map(|it| it.ty.extents().map(<[_]>::len)).eq(shapes.iter().map(|names| Some(names.len()))) {
        dynamic.into_iter().zip(shapes).for_each(|(argument, names)| argument.dimension_names = names);
    }
    Some(())
}

pub(super) fn declared_inputs(function: &Operation, symbols: &Symbols) -> Result<Vec<DeclaredPort>> {
    let mut arguments = declared(function, Side::Input)?;
    name_as_wrapped(function, symbols, &mut arguments);
    name_as_asserted(function, &mut arguments);
    tensors(&arguments)
}

pub(super) fn declared_outputs(function: &Operation) -> Result<Vec<DeclaredPort>> {
    tensors(&declared(function, Side::Output)?)
}

/// The parts of a function's arguments, from the values of its ports.
pub fn split_inputs(builder: &mut GraphBuilder, function: &Operation, ports: &[ValueId]) -> Result<Vec<ValueId>> {
    let mut parts = Vec::new();
    for (argument, &port) in tensors(&declared(function, Side::Input)?)?.iter().zip(ports) {
        let port = builder.convert(port, argument.ty.element()?.dtype)?;
        parts.extend(if argument.ty.is_complex() { builder.split_parts(port)?.to_vec() } else { vec![port] });
    }
    Ok(parts)
}

/// The values of a function's ports, from the parts of its results.
pub fn join_outputs(
    context: &mut FunctionContext,
    results: &[DeclaredPort],
    mut parts: &[ValueId],
) -> Result<Vec<ValueId>> {
    let count: usize = results.iter().map(|result| result.ty.parts().len()).sum();
    ensure!(count == parts.len(), "it declares {count} results, but returns {}", parts.len());
    let join = |result: &DeclaredPort| {
        let mut own = parts.split_off(..result.ty.parts().len()).expect("the parts were counted").to_vec();
        for part in &mut own {
            let ty = context.ty(*part);
            ensure!(result.ty.part().admits(ty), "it declares a result of type {}, but returns a {ty}", result.ty);
            *part = context.as_declared(*part, &result.ty)?;
        }
        let dtype = context.dtype(own[0]).in_signature();
        match own[..] {
            [real, imaginary] => context.join_parts([real, imaginary]),
            _ => context.convert(own[0], dtype),
        }
    };
    results.iter().map(join).collect()
}

/// `types` are those of the values that [`join_outputs`] gave.
pub fn outputs(results: &[DeclaredPort], types: Vec<ValueType>) -> Result<Vec<Port>> {
    let port = |(result, mut ty): (&DeclaredPort, ValueType)| {
        ty.shape.truncate(ty.rank() - usize::from(result.ty.is_complex()));
        result.port(ty)
    };
    results.iter().zip(types).map(port).collect()
}
