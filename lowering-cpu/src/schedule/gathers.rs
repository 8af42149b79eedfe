//! Lets a gather fetch its rows from the panels that a product reads, so that the table itself need not be stored. That
//! is how a language model's tied embeddings come to be stored once.
//!
//! ```text
//! table[row * length + c]      becomes      panels[row / width * length * width + c * width + row % width]
//! ```

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Values, WeightId, rewrite_body};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId, build};

use super::Scheduled;
use super::pack::PackedTable;
use crate::nest::{Leaf, Nest, ReferenceId};

pub fn read_from_panels(functions: &mut [Scheduled], mut tables: FxHashMap<WeightId, PackedTable>) {
    // While anything reads a table as it is, it is stored anyway, and whole rows are the faster way to gather.
    for Scheduled { values, stages, .. } in &*functions {
        for nest in stages.values().map(|stage| &stage.nest) {
            for (id, reference) in &nest.references {
                if let Some(weight) = values[reference.base].weight()
                    && tables.get(&weight).is_some_and(|table| !gathers_rows(nest, id, table, values))
                {
                    tables.remove(&weight);
                }
            }
        }
    }
    for Scheduled { values, stages, .. } in functions {
        for nest in stages.values_mut().map(|stage| &mut stage.nest) {
            for id in nest.references.keys() {
                if let Some(table) = values[nest.references[id].base].weight().and_then(|weight| tables.get(&weight)) {
                    redirect(nest, id, table, values);
                }
            }
        }
    }
}

/// Whether a reference stays within one row of the table, which its displacement picks.
fn gathers_rows(nest: &Nest, id: ReferenceId, table: &PackedTable, values: &Values) -> bool {
    let reference = &nest.references[id];
    let picks_row = |(_, node): (_, &Node<Leaf>)| match *node {
        Node::Gather(Leaf::Load(own), displacement) if own == id => {
            is_multiple(&nest.body, displacement, table.row_elements)
        }
        _ => true,
    };
    values[reference.base].elements == table.rows * table.row_elements
        && reference.is_displaced
        && !reference.is_guarded()
        && reference.position.stays_within(&nest.dims, table.row_elements * reference.element_bytes)
        && nest.body.iter().all(picks_row)
}

fn is_multiple(body: &Body<Leaf>, id: NodeId, of: i64) -> bool {
    let number = |id| body.as_const(id).map(|constant| constant.to_i64());
    match body[id] {
        Node::Const(constant) => constant.to_i64() % of == 0,
        Node::Binary(BinaryOp::Mul, _, factor) => number(factor).is_some_and(|factor| factor % of == 0),
        Node::Binary(BinaryOp::ShiftLeft, _, count) => {
            matches!(number(count), Some(count @ 0..31) if (1 << count) % of == 0)
        }
        _ => false,
    }
}

fn redirect(nest: &mut Nest, id: ReferenceId, table: &PackedTable, values: &mut Values) {
    let &PackedTable { row_elements, width, .. } = table;
    let reference = &mut nest.references[id];
    reference.base = values.push(table.packed.clone().into());
    reference.position = reference.position.clone() * width;
    reference.table_entry = None;
    rewrite_body(Arc::make_mut(&mut nest.body), &mut nest.accumulators, &mut nest.stores, |body, _, node, dtype| {
        let Node::Gather(leaf, displacement) = node else { return body.add(node, dtype) };
        if leaf != Leaf::Load(id) {
            return body.add(node, dtype);
        }
        let displacement = build(body, |builder| {
            let row = builder.get(displacement).convert(DType::I64) / row_elements;
            let first_of_panel = row / width * width;
            first_of_panel * row_elements + (row - first_of_panel)
        });
        body.add(Node::Gather(leaf, displacement), dtype)
    });
}
