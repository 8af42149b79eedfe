//! A flatbuffer may list operators in any order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use tosa_aot_ir::ensure;

use super::Operator;
use crate::error::Result;

/// Puts each operator after those that make its inputs, and otherwise keeps the order, on which variables depend.
pub fn sort<'a>(operators: Vec<Operator<'a>>, is_variable: impl Fn(&str) -> bool) -> Result<Vec<Operator<'a>>> {
    let mut producers = FxHashMap::default();
    for (index, operator) in operators.iter().enumerate() {
        for &output in operator.outputs.iter().filter(|output| !is_variable(output)) {
            ensure!(producers.insert(output, index).is_none(), "the tensor `{output}` is written twice");
        }
    }
    let mut users = vec![Vec::new(); operators.len()];
    let mut waits = vec![0usize; operators.len()];
    for (index, operator) in operators.iter().enumerate() {
        for &producer in operator.inputs.iter().filter_map(|input| producers.get(input)) {
            users[producer].push(index);
            waits[index] += 1;
        }
    }
    let mut ready: BinaryHeap<_> = (0..operators.len()).filter(|&index| waits[index] == 0).map(Reverse).collect();
    let mut unsorted: Vec<_> = operators.into_iter().map(Some).collect();
    let mut sorted = Vec::new();
    while let Some(Reverse(index)) = ready.pop() {
        sorted.extend(unsorted[index].take());
        for &user in &users[index] {
            waits[user] -= 1;
            if waits[user] == 0 {
                ready.push(Reverse(user));
            }
        }
    }
    ensure!(sorted.len() == unsorted.len(), "the operators depend on each other in a cycle");
    Ok(sorted)
}
