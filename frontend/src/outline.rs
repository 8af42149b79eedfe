//! What tells one model from another, whatever its weights, its names and its file's format.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::tree::{File, Operation};

/// How often a file has each operation, as `tosa.abs(tensor<4xf32>) -> (tensor<4xf32>)`. Constants show only in the
/// types of their readers.
///
/// Stored baselines hold a digest of it. So it is taken before any conversion, and its spelling must not change.
pub type Outline = BTreeMap<String, u64>;

pub fn outline(file: &File) -> Outline {
    let mut operations: Vec<&Operation> = Vec::new();
    file.operations.iter().for_each(|top| top.walk(&mut |operation| operations.push(operation)));
    let defined = operations.iter().flat_map(|operation| {
        operation.results.iter().chain(operation.regions.iter().flat_map(|block| &block.arguments))
    });
    let types: FxHashMap<_, _> = defined.map(|(value, ty)| (value, ty)).collect();
    let mut outline = Outline::new();
    for Operation { name, operands, results, .. } in operations {
        if !operands.is_empty() && !results.is_empty() {
            let operands = operands.iter().filter_map(|operand| types.get(operand)).format(", ");
            let results = results.iter().map(|(_, ty)| ty).format(", ");
            *outline.entry(format!("{name}({operands}) -> ({results})")).or_default() += 1;
        }
    }
    outline
}
