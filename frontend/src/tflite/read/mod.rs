//! Reads a TFLite file into the tree: a public function for each signature, and a private one for each subgraph that
//! an operator calls. Constants stay in the mapped file.

mod schema;
pub mod stablehlo;
mod subgraph;
mod tensors;

use rustc_hash::FxHashMap;
use schema::{model, signature};
use subgraph::{Reader, subgraph_name};
use tosa_aot_ir::ensure;

use crate::builtin;
use crate::convert::DEFAULT_SHAPE;
use crate::error::Result;
use crate::flatbuffer::{Buffer, Table};
use crate::source::Source;
use crate::tree::{Attributes, File, Language, Operation};

pub fn recognizes(bytes: &[u8]) -> bool {
    bytes.get(4..8) == Some(b"TFL3")
}

pub fn read(source: &Source) -> Result<File> {
    let buffer = Buffer::new(source.bytes());
    let root = buffer.root()?;
    let mut reader = Reader::new(source.bytes(), root)?;
    let (mut operations, signatures) = (Vec::new(), root.tables(model::SIGNATURES)?);
    for &table in &signatures {
        let key = Some(table.string(signature::KEY)?).filter(|key| !key.is_empty()).unwrap_or("main");
        operations.push(function(&mut reader, key, table.unsigned(signature::SUBGRAPH, 4)? as usize, Some(table))?);
    }
    if signatures.is_empty() {
        operations.push(function(&mut reader, "main", 0, None)?);
    }
    while let Some(number) = reader.next_called() {
        operations.push(builtin::private_function(&subgraph_name(number), reader.subgraph(number)?.block));
    }
    Ok(File { operations, language: Language::Tflite, ..reader.file })
}

/// The ports are in the subgraph's order. Each has its name in the signature, or else that of its tensor.
fn function(reader: &mut Reader, name: &str, number: usize, table: Option<Table>) -> Result<Operation> {
    let subgraph = reader.subgraph(number)?;
    ensure!(!subgraph.outputs.is_empty() || table.is_some(), "the model has no outputs");
    let ports = |field: usize, tensors: &[(i64, tensors::Declared)]| {
        let mut names = FxHashMap::default();
        for port in table.map_or(Ok(Vec::new()), |table| table.tables(field))? {
            names.insert(port.unsigned(signature::PORT_TENSOR, 4)? as i64, port.string(signature::PORT_NAME)?);
        }
        let port = |(index, tensor): &(i64, tensors::Declared)| {
            let default =
                tensor.has_only_a_batch_that_varies().then(|| (DEFAULT_SHAPE, tensor.shape.iter().copied().collect()));
            builtin::port_named(names.get(index).copied().unwrap_or(&tensor.name)).with(default)
        };
        Result::<Vec<Attributes>>::Ok(tensors.iter().map(port).collect())
    };
    let (inputs, outputs) =
        (ports(signature::INPUTS, &subgraph.inputs)?, ports(signature::OUTPUTS, &subgraph.outputs)?);
    let results = subgraph.outputs.iter().map(|(_, tensor)| tensor.ty.unranked()).collect();
    Ok(builtin::public_function(name, subgraph.block, inputs, results, outputs))
}
