//! Gives a function the reads and writes of its states: every read first, and every write last.

use std::collections::hash_map::Entry;

use cranelift_entity::PrimaryMap;
use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::graph::{
    self, Extended, Formula, Function, Node, Op, Slices, SourceName, ValueId, Variable, VariableId,
};
use tosa_aot_ir::size::{Requirement, Requirements};
use tosa_aot_ir::{DType, Location, Scalar, Size, Tensor, ValueType, ensure};

use super::corner::{self, Step};
use super::{Axis, Pair, Store, blame};
use crate::error::Result;

type Variables = PrimaryMap<VariableId, Variable>;

/// A state, with the ports that it has in one function.
pub struct Kept<'a> {
    pub pair: &'a Pair,
    pub store: &'a Store,
    pub input: Option<usize>,
    pub output: Option<usize>,
}

pub fn rewrite(function: &mut Function, states: &[Kept], variables: &Variables) -> Result<()> {
    let (steps, mut is_updated) = plan_updates(function, states);
    let Function { signature, types, body } = function;
    let mut writer = Writer { types, variables, nodes: Vec::new(), location: Location::default() };
    let arguments = states.iter().map(|state| state.input.map(|input| body.arguments[input])).collect_vec();
    writer.measure_lengths(izip!(states, &arguments).filter_map(|(state, &it)| Some((state.store, it?))));
    let mut wholes = izip!(states, arguments).map(|(state, old)| Some(writer.read(state.store, old?))).collect_vec();

    // An old state that is read after rows are appended is read from the new variable, so the old one need not be kept.
    let mut renamed = FxHashMap::default();
    for (place, mut node) in std::mem::take(&mut body.nodes).into_iter().enumerate() {
        rename(&mut node, &renamed);
        match steps.get(&place) {
            Some(&(state, step)) => {
                let whole = wholes[state].as_mut().expect("a state that is updated has been read");
                writer.update(whole, node, step, &mut renamed);
            }
            None => writer.nodes.push(node),
        }
    }
    body.results.iter_mut().for_each(|result| *result = latest(*result, &renamed));

    writer.location = Location::default();
    let mut lengths = FxHashMap::default();
    for (index, (state, whole)) in izip!(states, wholes).enumerate() {
        let Some(new) = state.output.map(|output| body.results[output]) else { continue };
        writer.write_lengths(state.store, new, &mut lengths).map_err(|error| blame(state.pair, error))?;
        writer.write(state.store, new, whole, is_updated.remove(&index));
    }
    body.nodes = writer.nodes;

    let inputs: FxHashSet<_> = states.iter().filter_map(|state| state.input).collect();
    let outputs: FxHashSet<_> = states.iter().filter_map(|state| state.output).collect();
    remove(&mut signature.inputs, &inputs);
    remove(&mut body.arguments, &inputs);
    remove(&mut signature.outputs, &outputs);
    remove(&mut body.results, &outputs);
    Ok(())
}

/// For the place of each node that updates a state, that state and the step. Also the states that such nodes update.
fn plan_updates(function: &Function, states: &[Kept]) -> (FxHashMap<usize, (usize, Step)>, FxHashSet<usize>) {
    let body = &function.body;
    let producers = body.nodes.iter().enumerate().filter_map(|(place, node)| Some((*node.outputs.first()?, place)));
    let (producers, mut steps, mut updated) = (producers.collect(), FxHashMap::default(), FxHashSet::default());
    for (index, Kept { store, input, output, .. }) in states.iter().enumerate().filter(|(_, it)| it.store.varies()) {
        let ends = input.zip(*output).map(|(input, output)| [body.arguments[input], body.results[output]]);
        if let Some(own) = ends.and_then(|ends| corner::steps(function, &producers, store, ends)) {
            steps.extend(own.into_iter().map(|(place, step)| (place, (index, step))));
            updated.insert(index);
        }
    }
    (steps, updated)
}

fn remove<T>(items: &mut Vec<T>, places: &FxHashSet<usize>) {
    let mut all = 0..;
    items.retain(|_| all.next().is_some_and(|place| !places.contains(&place)));
}

fn latest(value: ValueId, renamed: &FxHashMap<ValueId, ValueId>) -> ValueId {
    *renamed.get(&value).unwrap_or(&value)
}

fn rename(node: &mut Node, renamed: &FxHashMap<ValueId, ValueId>) {
    node.inputs.iter_mut().for_each(|input| *input = latest(*input, renamed));
    for region in node.op.regions_mut() {
        region.nodes.iter_mut().for_each(|inner| rename(inner, renamed));
        region.results.iter_mut().for_each(|result| *result = latest(*result, renamed));
    }
}

struct Writer<'a> {
    types: &'a mut PrimaryMap<ValueId, ValueType>,
    variables: &'a Variables,
    nodes: Vec<Node>,
    location: Location,
}

fn extended(op: Extended) -> Op {
    Op::Extended(SourceName::new("--state"), op)
}

impl Writer<'_> {
    fn measure_lengths<'s>(&mut self, inputs: impl Iterator<Item = (&'s Store, ValueId)>) {
        let axes = inputs.flat_map(|(store, old)| izip!(&store.axes, &self.types[old].shape));
        let lengths = axes.filter_map(|(axis, &size)| match *axis {
            Axis::Length(variable) => Some((size.last_measured()?.number, size, variable)),
            _ => None,
        });
        for (_, size, variable) in lengths.unique_by(|it| it.0).sorted_by_key(|it| it.0) {
            let length = self.read_variable(variable);
            self.push(extended(Extended::Measure(size)), vec![length], Vec::new());
        }
    }

    /// Defines `old`, and returns the whole variable.
    fn read(&mut self, store: &Store, old: ValueId) -> ValueId {
        if !store.varies() {
            self.push(Op::VariableRead(store.variable), Vec::new(), vec![old]);
            return old;
        }
        let whole = self.read_variable(store.variable);
        self.define_corner(old, whole);
        whole
    }

    /// Does to the whole variable what a node does to its corner.
    fn update(&mut self, whole: &mut ValueId, mut node: Node, step: Step, renamed: &mut FxHashMap<ValueId, ValueId>) {
        self.location = node.location;
        let (old, new) = (node.inputs[0], node.outputs[0]);
        let old_type = self.types[old].clone();
        self.assume(graph::verify_node(&node, self.types, self.variables).unwrap_or_default());
        match step {
            Step::View => {}
            Step::Concat(axis) => {
                let mut start = old_type.shape[axis];
                for &rows in &node.inputs[1..] {
                    *whole = self.put(*whole, rows, axis, start);
                    start += self.types[rows].shape[axis];
                }
            }
            Step::Pad(axis, count) => {
                let mut ty = old_type.clone();
                ty.shape[axis] = count;
                let one = self.emit(Op::Reshape, vec![node.inputs[1]], ty.map_sizes(|_| Size::ONE));
                let rows = self.emit(Op::Tile { multiples: ty.shape.clone() }, vec![one], ty);
                *whole = self.put(*whole, rows, axis, old_type.shape[axis]);
            }
            Step::Scatter => {
                for input in corner::zero_starts(&node, &self.types[*whole], &old_type) {
                    node.inputs[input] = self.size(Size::ZERO);
                }
                node.inputs[0] = *whole;
                *whole = self.emit(node.op, node.inputs, self.types[*whole].clone());
            }
        }
        if let Step::Concat(_) | Step::Pad(..) = step {
            let again = self.types.push(old_type);
            self.define_corner(again, *whole);
            renamed.insert(old, again);
        }
        self.define_corner(new, *whole);
    }

    /// Also holds the new state to the extents that are fixed. `written` has the value of each length so far.
    fn write_lengths(&mut self, store: &Store, new: ValueId, written: &mut FxHashMap<VariableId, Size>) -> Result<()> {
        let mut needs = Requirements::default();
        for (index, axis, size) in izip!(0.., &store.axes, self.types[new].shape.clone()) {
            let expected = match *axis {
                Axis::Fixed(extent) => extent.into(),
                Axis::Batch => continue,
                Axis::Length(variable) => match written.entry(variable) {
                    Entry::Occupied(shared) => *shared.get(),
                    Entry::Vacant(first) => {
                        let length = self.size(*first.insert(size));
                        self.push(Op::VariableWrite(variable), vec![length], Vec::new());
                        continue;
                    }
                },
            };
            ensure!(needs.agree(expected, size).is_some(), "dimension {index} of the output is {size}, not {expected}");
        }
        self.assume(needs.0);
        Ok(())
    }

    fn write(&mut self, store: &Store, new: ValueId, whole: Option<ValueId>, is_updated: bool) {
        let contents = match whole {
            Some(whole) if is_updated => whole,
            _ if self.types[new] == store.ty => new,
            _ if !store.varies() => {
                let start = vec![Size::ZERO; store.ty.rank()];
                self.emit(Op::Slice { start }, vec![new], (&store.ty).into())
            }
            _ => {
                let whole = whole.unwrap_or_else(|| self.read_variable(store.variable));
                self.put(whole, new, 0, Size::ZERO)
            }
        };
        self.push(Op::VariableWrite(store.variable), vec![contents], Vec::new());
    }

    /// `whole` with `part` in it, from `start` along one axis and from 0 along the others.
    fn put(&mut self, whole: ValueId, part: ValueId, axis: usize, start: Size) -> ValueId {
        let ty = self.types[whole].clone();
        let slices = Slices { walks: (0..ty.rank()).map(Some).collect(), started: vec![axis] };
        let combine = Formula::new(&[ty.dtype; 2], |old_and_new| old_and_new[1]);
        let inputs = vec![whole, part, self.size(start)];
        self.emit(extended(Extended::Scatter { slices, clamps: true, combine }), inputs, ty)
    }

    fn define_corner(&mut self, corner: ValueId, whole: ValueId) {
        self.push(Op::Slice { start: vec![Size::ZERO; self.types[whole].rank()] }, vec![whole], vec![corner]);
    }

    fn read_variable(&mut self, variable: VariableId) -> ValueId {
        self.emit(Op::VariableRead(variable), Vec::new(), (&self.variables[variable].ty).into())
    }

    fn size(&mut self, size: Size) -> ValueId {
        let op = match size.as_fixed() {
            Some(value) => Op::Const(Tensor::splat([], Scalar::int(DType::I64, value))),
            None => extended(Extended::Map(Formula::of_size(DType::I64, size))),
        };
        self.emit(op, Vec::new(), ValueType::scalar(DType::I64))
    }

    fn assume(&mut self, requirements: Vec<Requirement>) {
        for requirement in requirements {
            self.push(extended(Extended::Assume(requirement)), Vec::new(), Vec::new());
        }
    }

    fn emit(&mut self, op: Op, inputs: Vec<ValueId>, ty: ValueType) -> ValueId {
        let output = self.types.push(ty);
        self.push(op, inputs, vec![output]);
        output
    }

    fn push(&mut self, op: Op, inputs: Vec<ValueId>, outputs: Vec<ValueId>) {
        self.nodes.push(Node { op, inputs, outputs, location: self.location });
    }
}
