//! Reads an ONNX file into the tree: one function, with the model's own functions inlined.

mod graphs;
mod order;
mod proto;
mod values;

use graphs::Reader;
use prost::Message;
use tosa_aot_ir::ensure;
pub use values::dtype_numbered;

use crate::builtin;
use crate::convert::DIMENSION_NAMES;
use crate::error::{Result, refuse};
use crate::source::Source;
use crate::tree::{Attribute, File, Language};

/// A protocol buffer has no magic number. Nearly every model starts with its version, which is small.
pub fn recognizes(bytes: &[u8]) -> bool {
    matches!(bytes, [0x08, 1..=63, ..]) || proto::ModelVersion::decode(bytes).is_ok_and(|model| model.ir_version > 0)
}

pub fn read(source: &Source) -> Result<File> {
    let model: proto::Model = proto::decode(source.bytes())?;
    let Some(graph) = &model.graph else { refuse!("the ONNX file is cut short, or is no model: it has no graph") };
    ensure!(!model.opset_import.is_empty(), "the ONNX file is cut short, or too old: it names no operator set");
    let graph: proto::Graph = proto::decode(graph)?;
    ensure!(!graph.output.is_empty(), "the model has no outputs");

    let mut reader = Reader::new(source, &model)?;
    let (body, inputs, outputs) = reader.main_graph(&graph, &model.opset_import)?;
    let port = |value: &proto::ValueInfo| {
        let names = values::dimensions(value).iter().map(|dimension| (*proto::text(&dimension.dim_param)).into());
        builtin::port_named(&proto::text(&value.name)).with([(DIMENSION_NAMES, Attribute::List(names.collect()))])
    };
    // Many files declare sizes for their outputs that hold only for the inputs that they were exported with.
    let results = outputs.iter().map(|output| values::declared_type(output).unranked()).collect();
    let [input_ports, output_ports] = [&inputs, &outputs].map(|values| values.iter().map(port).collect());
    let main = builtin::public_function("main", body, input_ports, results, output_ports);
    Ok(File { operations: vec![main], language: Language::Onnx, ..reader.file })
}
