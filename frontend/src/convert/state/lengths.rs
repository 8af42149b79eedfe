//! Decides what each axis of a state means, if it varies.
//!
//! One that must equal an axis of an ordinary input is a *batch*: the caller chooses it. Any other is a *length*, which
//! is what the last call left, and so is measured when a call starts.

use std::collections::hash_map::Entry;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{self, Function, Op, Region, Variable, VariableId};
use tosa_aot_ir::size::{Relation, Requirement, Symbol};
use tosa_aot_ir::{Port, Size};

/// An input, and an axis of it.
type Axis = (usize, usize);

/// For some axes of states, the axis of an ordinary input that the operators need them to equal.
#[derive(Default)]
pub struct Ties(FxHashMap<Axis, Axis>);

impl Ties {
    /// The inputs of a function, with a measured symbol for each length. Those are numbered after the others.
    ///
    /// Lengths that the file names alike are one if `may_share`. They are not where another function could change some.
    pub fn apply(&self, inputs: &[Port], is_state: &[bool], may_share: bool) -> Vec<Port> {
        let (mut ports, mut renamed, mut count) = (inputs.to_vec(), FxHashMap::default(), 0);
        for index in (0..ports.len()).sorted_by_key(|&index| is_state[index]) {
            for (axis, size) in inputs[index].sizes.iter().enumerate() {
                let Some(symbol) = size.as_symbol() else { continue };
                let tied = self.0.get(&(index, axis)).map(|&(input, axis)| ports[input].sizes[axis]);
                let own = tied.or(renamed.get(size).copied()).unwrap_or_else(|| {
                    count += 1;
                    Symbol { number: count - 1, is_measured: is_state[index], ..symbol.clone() }.into()
                });
                if tied.is_none() && (may_share || !is_state[index]) {
                    renamed.insert(*size, own);
                }
                ports[index].sizes[axis] = own;
            }
            ports[index].ty = ports[index].value_type().largest();
        }
        ports
    }

    /// Looks for lengths that are batches, though the file does not say so. Returns whether there were any.
    pub fn learn(&mut self, function: &Function, variables: &PrimaryMap<VariableId, Variable>) -> bool {
        let inputs = function.signature.inputs.iter().enumerate();
        let axes =
            inputs.flat_map(|(at, port)| port.sizes.iter().enumerate().map(move |(axis, &size)| (size, (at, axis))));
        let (lengths, chosen): (Vec<_>, Vec<_>) =
            axes.filter(|(size, _)| size.varies()).partition(|(size, _)| size.last_measured().is_some());
        if lengths.is_empty() {
            return false;
        }
        let mut equal = Vec::new();
        find_equal(&function.body, function, variables, &mut equal);
        let equal = equal.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).unique().into_group_map();
        let (mut pending, mut reached) = (chosen, FxHashMap::default());
        while let Some((size, axis)) = pending.pop() {
            if let Entry::Vacant(first) = reached.entry(size) {
                first.insert(axis);
                pending.extend(equal.get(&size).into_iter().flatten().map(|&other| (other, axis)));
            }
        }
        let count = self.0.len();
        self.0.extend(lengths.iter().filter_map(|(size, own)| Some((*own, *reached.get(size)?))));
        self.0.len() > count
    }
}

/// The pairs of symbols that must be equal in every call.
fn find_equal(
    region: &Region,
    function: &Function,
    variables: &PrimaryMap<VariableId, Variable>,
    equal: &mut Vec<(Size, Size)>,
) {
    for node in &region.nodes {
        let requirements = graph::verify_node(node, &function.types, variables).unwrap_or_default();
        equal.extend(requirements.into_iter().filter_map(equal_symbols));
        if let Op::WhileLoop { body, .. } = &node.op {
            find_equal(body, function, variables, equal);
        }
    }
}

/// The two symbols of `16 * a == 16 * b`, and the like.
fn equal_symbols(Requirement { left, relation, right }: Requirement) -> Option<(Size, Size)> {
    let difference = left - right;
    let pairs = difference.symbols().iter().map(|&symbol| Size::from(symbol.clone())).tuple_combinations();
    pairs
        .filter(|_| relation == Relation::Equal)
        .find(|&(a, b): &(Size, Size)| difference.exact_div(a - b).is_some_and(|factor| !factor.may_equal(0)))
}
