//! ONNX: the reader of its files, and the dialect that their nodes become.
//!
//! A node becomes an operation such as `onnx.Conv` or `onnx.com.microsoft.Attention`. No type in the file is relied on
//! but those of the inputs: each converter gives the types of its results.

mod attention;
mod control;
mod convolution;
mod einsum;
mod elementwise;
mod extents;
mod generate;
mod indexing;
mod layout;
mod matrix;
mod microsoft;
mod normalization;
mod operands;
mod operators;
mod pooling;
mod quantization;
mod read;
mod recurrent;
mod reduction;
mod resize;
mod sampling;
mod selection;
mod sequence;
mod signal;
mod slice;
mod withdrawn;

use operators::Converter;
pub use operators::operators;
pub use read::{read, recognizes};
use tosa_aot_ir::graph::ValueId;

use crate::build::{GraphBuilder, Scaled, math};
use crate::convert::{Binding, Convert, Dialect, FunctionContext, Node};
use crate::error::Result;
use crate::options::InputType;

const YIELD: &str = "onnx.yield";
/// The attribute that holds the version of the operator set that a node was written for.
const OPSET: &str = "_opset";
/// The attribute that holds the name of each of a node's graphs.
const GRAPHS: &str = "_graphs";

pub const DIALECT: Dialect = Dialect {
    input_type: Some(InputType::Onnx),
    prefixes: &["onnx"],
    aliases: &[],
    terminators: &[YIELD],
    external: None,
    supports: |name| operators::find(name).is_some(),
    syntax: None,
    declare: |_| Ok(None),
    convert: Convert::Inferred(convert),
    is_inert: |operation, name, _| is_inert(operation.mnemonic(), name),
};

fn is_inert(operator: &str, attribute: &str) -> bool {
    match (operator, attribute) {
        // Only training uses these.
        ("BatchNormalization", "momentum") | ("Dropout", "ratio" | "seed") => true,
        // Requests that are always met, and hints.
        (_, "stash_type") | ("TopK", "sorted") | ("LinearAttention", "chunk_size") => true,
        // It is for a type that is refused.
        ("Cast" | "CastLike", "round_mode") => true,
        // What the shapes or the operands say too.
        ("Optional", "type")
        | ("SequenceEmpty", "dtype")
        | ("com.microsoft.EmbedLayerNormalization", "mask_index_type") => true,
        _ => false,
    }
}

fn convert(cx: &mut FunctionContext, node: Node) -> Result<Vec<Binding>> {
    let &(name, most_operands, converter) =
        operators::find(&node.operation.name).expect("only what is supported is converted");
    cx.origin.operator = name;
    node.check_count(most_operands)?;
    operands::check_flags(&node)?;
    let results = match converter {
        Converter::Structured(convert) => return convert(cx, &node),
        Converter::One(convert) => vec![convert(cx, &node)?],
        Converter::Many(convert) => convert(cx, &node)?,
        Converter::Moves(convert) => moving_integers(cx, &node, |b, node| Ok(vec![convert(b, node)?]))?,
        Converter::MovesMany(convert) => moving_integers(cx, &node, convert)?,
        Converter::Unary(domain, formula) => {
            let inputs = node.inputs()?;
            domain.check(cx, &inputs)?;
            vec![cx.apply(inputs, |[x]| formula(x))?]
        }
        Converter::Function(formula) => {
            let inputs = operands::floats(cx, &node)?;
            vec![cx.apply(inputs, |[x]| math::widened(x, formula))?]
        }
        Converter::Binary(domain, formula) => {
            let inputs = node.inputs()?;
            domain.check(cx, &inputs)?;
            vec![cx.apply(inputs, |[a, b]| formula(a, b))?]
        }
    };
    Ok(results.into_iter().map(Binding::from).collect())
}

/// Converts an operator that only moves the elements of its first operand. If those stand for integers, it moves the
/// integers, so that the next layer still finds them.
fn moving_integers(
    b: &mut GraphBuilder,
    node: &Node,
    convert: impl Fn(&mut GraphBuilder, &Node) -> Result<Vec<ValueId>>,
) -> Result<Vec<ValueId>> {
    let Some(scaled) = quantization::per_tensor(b, node.input(0)?) else { return convert(b, node) };
    let mut on_integers = node.clone();
    on_integers.operands[0] = b.signed_bytes(scaled.stored)?.into();
    let moved = convert(b, &on_integers)?;
    moved.into_iter().map(|moved| dequantize_like(b, moved, scaled)).collect()
}

/// The floats that the result of [`GraphBuilder::signed_bytes`] stands for, once its elements have been moved.
fn dequantize_like(b: &mut GraphBuilder, moved: ValueId, scaled: Scaled) -> Result<ValueId> {
    let stored = if b.dtype(moved) == b.dtype(scaled.stored) { moved } else { b.unsigned_bytes(moved)? };
    b.dequantize(Scaled { stored, ..scaled })
}
