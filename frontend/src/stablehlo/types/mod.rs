//! The types that the graph lacks: complex and quantized tensors, tuples and tokens.
//!
//! An operation on them is said as operations on plain real tensors, so the other converters need not know of them.

mod complex;
mod fourier;
mod quantized;
mod tuple;

use itertools::Itertools;
use tosa_aot_ir::ensure;
use tosa_aot_ir::graph::ValueId;

use super::dot::paired_axes;
use super::operations::Converter::{self, Many, One};
use crate::build::DotAxes;
use crate::convert::OpContext;
use crate::error::Result;
use crate::text::{Generic, Parser};
use crate::tree::{Block, Operation, Type};

/// The converter of an operation on plain real tensors.
type Plain<'a> = &'a dyn Fn(&mut OpContext) -> Result<Vec<ValueId>>;

/// The operations that exist for these types, as they convert on plain real tensors.
pub const OPERATIONS: &[(&str, Converter)] = &[
    ("stablehlo.after_all", Many(tuple::token)),
    ("stablehlo.complex", Many(complex::from_parts)),
    ("stablehlo.create_token", Many(tuple::token)),
    ("stablehlo.fft", Many(fourier::fft)),
    ("stablehlo.get_tuple_element", Many(tuple::member)),
    ("stablehlo.imag", One(complex::imaginary_part_of_real)),
    ("stablehlo.real", One(complex::unchanged_real)),
    ("stablehlo.tuple", Many(|cx| Ok(cx.operands.to_vec()))),
    ("stablehlo.uniform_dequantize", One(complex::unchanged_real)),
    ("stablehlo.uniform_quantize", One(complex::unchanged_real)),
    ("chlo.broadcast_complex", Many(complex::from_parts)),
    ("chlo.conj", One(complex::unchanged_real)),
];

/// The operations that pass the parts of their operands on, whatever those stand for.
const CARRIERS: &[&str] = &[
    "stablehlo.after_all",
    "stablehlo.all_gather",
    "stablehlo.all_to_all",
    "stablehlo.case",
    "stablehlo.collective_broadcast",
    "stablehlo.composite",
    "stablehlo.create_token",
    "stablehlo.cross-replica-sum",
    "stablehlo.get_tuple_element",
    "stablehlo.if",
    "stablehlo.optimization_barrier",
    "stablehlo.tuple",
    "stablehlo.while",
    "chlo.scan",
    "sdy.reshard",
    "sdy.sharding_constraint",
];

/// The operations whose results are elements of their operands, chosen without a look at those elements.
const MOVEMENTS: &[&str] = &[
    "stablehlo.broadcast",
    "stablehlo.broadcast_in_dim",
    "stablehlo.collective_permute",
    "stablehlo.concatenate",
    "stablehlo.dynamic_broadcast_in_dim",
    "stablehlo.dynamic_gather",
    "stablehlo.dynamic_pad",
    "stablehlo.dynamic_reshape",
    "stablehlo.dynamic_slice",
    "stablehlo.dynamic_update_slice",
    "stablehlo.gather",
    "stablehlo.pad",
    "stablehlo.real_dynamic_slice",
    "stablehlo.reshape",
    "stablehlo.reverse",
    "stablehlo.select",
    "stablehlo.set_dimension_size",
    "stablehlo.slice",
    "stablehlo.torch_index_select",
    "stablehlo.transpose",
];

/// The operations that are linear in each of their first two operands.
const PRODUCTS: &[&str] = &[
    "stablehlo.convolution",
    "stablehlo.dot",
    "stablehlo.dot_general",
    "stablehlo.dynamic_conv",
    "stablehlo.einsum",
    "chlo.ragged_dot",
];

/// Converts an operation on any types, by the name that its table gives it.
pub fn convert(cx: &mut OpContext, name: &str, plain: Plain) -> Result<Vec<ValueId>> {
    if CARRIERS.contains(&name) {
        return plain(cx);
    }
    let types = || cx.operand_types().chain(cx.operation.results.iter().map(|(_, ty)| ty));
    // The targets of a custom call take tuples and tokens as their parts.
    if name != "stablehlo.custom_call" {
        types().try_for_each(|ty| ty.element().map(drop))?;
    }
    if types().any(|ty| ty.quantized().is_some()) {
        quantized::convert(cx, name, plain)
    } else if types().any(Type::is_complex) {
        complex::convert(cx, name, plain)
    } else {
        plain(cx)
    }
}

/// The operation, with other types for its results and with other regions.
fn restated(operation: &Operation, results: impl IntoIterator<Item = Type>, regions: Vec<Block>) -> Operation {
    let Operation { name, operands, attributes, location, .. } = operation;
    // What is converted again is not bound, so the names of its results are not used.
    let results = results.into_iter().map(|ty| (operation.results[0].0, ty)).collect();
    let (name, operands, attributes) = (name.clone(), operands.clone(), attributes.clone());
    Operation { name, operands, results, attributes, regions, location: *location, ..Operation::default() }
}

fn convert_as(cx: &mut OpContext, plain: Plain, operation: &Operation, operands: &[ValueId]) -> Result<Vec<ValueId>> {
    plain(&mut OpContext { function: cx.function, operation, operands })
}

/// Reads the custom syntax of an operation, if it is one whose syntax is about these types.
pub fn syntax(parser: &mut Parser, operation: &mut Generic) -> Option<Result<()>> {
    Some(match operation.name.as_str() {
        // A quantized constant has another type than its value.
        "stablehlo.constant" if parser.at("(") => parser.generic(operation),
        "stablehlo.complex" => complex::syntax(parser, operation),
        "stablehlo.fft" => fourier::syntax(parser, operation),
        "stablehlo.get_tuple_element" => tuple::member_syntax(parser, operation),
        "stablehlo.tuple" => tuple::syntax(parser, operation),
        _ => return None,
    })
}

/// Of `dot` or `dot_general`.
fn dot_axes(cx: &OpContext, operands: [ValueId; 2]) -> Result<[DotAxes; 2]> {
    if cx.operation.mnemonic() != "dot" {
        return paired_axes(cx, operands, cx.get("dot_dimension_numbers")?);
    }
    ensure!(operands.iter().all(|&operand| cx.rank(operand) > 0), "expected vectors or matrices, found a scalar");
    Ok([cx.rank(operands[0]) - 1, 0].map(|axis| DotAxes { batch: Vec::new(), contracted: vec![axis] }))
}

/// Each operand's parts.
fn operand_parts(cx: &OpContext) -> Vec<Vec<ValueId>> {
    cx.bindings().map(|operand| operand.parts.clone()).collect_vec()
}
