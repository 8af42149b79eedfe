//! Evaluates the temporaries that depend on constants alone.
//!
//! One walk finds them, in order. A copy, a large pattern or a step of a [decoder](crate::compressed) is only noted, and
//! is evaluated if something that does fold reads it.

use cranelift_entity::{EntitySet, SecondaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{
    Effects, Fault, Function, Leaf, Memory, Module, Op, Uses, Value, ValueId, Values, ops_mut, replace_ops,
};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{Scalar, Tensor};

use super::products::ConstantProduct;
use crate::{Device, compressed, splat};

/// A copy of at most this many elements is folded at once.
const SMALL_COPY: i64 = 4096;

/// A *pattern* is a cheap function of places, such as a mask or an identity matrix. One of more elements than this is
/// computed where it is read, since storing it would make a library grow with the square of a length.
const LARGEST_STORED_PATTERN: i64 = 1 << 14;

/// Folding is free where it visits no more points than it reads elements. Elsewhere, these limit the elements of a
/// result, the steps of an operation, and the steps of a whole function. A step is the time of one point.
const MOST_ELEMENTS: i64 = 1 << 22;
const MOST_STEPS: i64 = 1 << 26;
const BUDGET: i64 = 1 << 27;

#[derive(Clone, Copy, PartialEq)]
enum Copies {
    Keep,
    Fold,
}

/// A plain copy of a constant stays if it is large or broadcasts, since fusion can make it part of an access for free.
pub fn fold_constants(module: &mut Module, device: &Device) {
    for function in &mut module.functions {
        fold(function, Copies::Keep, device.has_block_products, EntitySet::new());
    }
}

pub fn fold_copies(module: &mut Module, device: &Device) {
    let matrices = compressed::matrices(module, device);
    for (function, matrices) in module.functions.iter_mut().zip(matrices) {
        let mut decoded = EntitySet::new();
        decoded.extend(matrices.into_keys());
        fold(function, Copies::Fold, false, decoded);
    }
}

fn fold(
    Function { values, body, .. }: &mut Function,
    copies: Copies,
    finds_decoders: bool,
    decoded: EntitySet<ValueId>,
) {
    let uses: Uses = Uses::of(body);
    let (mut stores, mut readers) = (SecondaryMap::new(), SecondaryMap::new());
    for id in values.keys() {
        stores[id] = uses[id].stores.len();
        readers[id] = uses[id].readers.len() + usize::from(uses[id].is_tested);
    }
    let mut folder = Folder {
        values,
        copies,
        stores,
        readers,
        writers: FxHashMap::default(),
        patterns: EntitySet::new(),
        finds_decoders,
        decoded,
        budget: BUDGET,
    };
    ops_mut(body).for_each(|op| folder.visit(op));
    let stores_left = folder.stores;
    replace_ops(body, &mut |mut op| {
        splat::inline(&mut op, values);
        let is_folded = op.writes().all(|id| stores_left[id] == 0);
        (!is_folded).then_some(op)
    });
}

struct Folder<'a> {
    values: &'a mut Values,
    copies: Copies,
    /// For each value, the stores and the readers that have not been folded away.
    stores: SecondaryMap<ValueId, usize>,
    readers: SecondaryMap<ValueId, usize>,
    /// For each temporary, the operations so far that write it and could be evaluated.
    writers: FxHashMap<ValueId, Vec<Op>>,
    patterns: EntitySet<ValueId>,
    finds_decoders: bool,
    /// What decoders and their steps make.
    decoded: EntitySet<ValueId>,
    budget: i64,
}

impl Folder<'_> {
    fn visit(&mut self, op: &mut Op) {
        splat::inline(op, self.values);
        let is_candidate = |id| self.values[id].is_temporary() && (op.stores.len() == 1 || self.stores[id] == 1);
        let is_known = |id| self.is_known(id) || (op.writes().eq([id]) && self.writers.contains_key(&id));
        if !op.writes().all(is_candidate) || !op.loads().all(|access| is_known(access.value)) {
            return;
        }
        let id = op.stores[0].access.value;
        if self.stores[id] == 1 && self.fold_uniform(op) {
            return;
        }
        self.writers.entry(id).or_default().push(op.clone());
        if self.stores[id] == 1 && self.is_large_pattern(op) {
            self.patterns.insert(id);
        } else if self.decoded.contains(id) || (self.stores[id] == 1 && self.may_decode(op)) {
            self.decoded.insert(id);
        } else if self.is_known(id) && !self.is_kept_copy(id) {
            self.evaluate_with_sources(id);
        }
    }

    /// Whether a value is a constant, or could be made one.
    fn is_known(&self, id: ValueId) -> bool {
        let is_noted = self.writers.get(&id).is_some_and(|writers| writers.len() == self.stores[id]);
        is_noted || self.values[id].is_constant()
    }

    fn is_kept_copy(&self, id: ValueId) -> bool {
        let ([op], elements) = (&self.writers[&id][..], self.values[id].elements) else { return false };
        let ([store], Copies::Keep) = (&op.stores[..], self.copies) else { return false };
        let Node::Leaf(Leaf::Load(source)) = &op.body[store.value] else { return false };
        let source = &self.values[source.value];
        elements > SMALL_COPY.min(source.elements) || (!source.is_constant() && elements > 1)
    }

    fn may_decode(&self, op: &Op) -> bool {
        let goes_on = op.reads().any(|source| self.decoded.contains(source) && self.writers.contains_key(&source));
        self.finds_decoders && op.is_elementwise() && (goes_on || compressed::widens_codes(op, self.values))
    }

    fn is_large_pattern(&self, op: &Op) -> bool {
        let is_cheap = |(id, node): (NodeId, &Node<Leaf>)| match node {
            Node::Leaf(_) | Node::Const(_) | Node::Compare(..) | Node::Select(..) | Node::Convert(_) => true,
            Node::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => false,
            Node::Unary(..) | Node::Binary(..) => !op.body.dtype(id).is_float(),
            _ => false,
        };
        // Places are integers, and far fewer than the points.
        let points = op.dims.points();
        let are_places = |source: ValueId| match &self.values[source] {
            value if value.is_constant() => value.dtype.is_integer() && value.elements <= points / 64,
            _ => self.patterns.contains(source),
        };
        op.is_elementwise()
            && points > LARGEST_STORED_PATTERN
            && op.body.iter().all(is_cheap)
            && op.reads().all(are_places)
    }

    /// Folds an operation that stores the same everywhere, by evaluating one point of it.
    fn fold_uniform(&mut self, op: &Op) -> bool {
        let varies = op.body.iter().any(|(_, node)| matches!(node.leaf(), Some(Leaf::Load(_) | Leaf::Index(_))));
        let is_plain = op.stores.iter().all(|store| !store.is_data_dependent());
        let covered = op.dims.points_of(op.dims.kept());
        if varies
            || !is_plain
            || !op.accumulators.is_empty()
            || op.writes().any(|id| self.values[id].elements != covered)
        {
            return false;
        }
        let Ok(nodes) = op.body.evaluate(|_, _, _| unreachable!("the body has no leaf")) else { return false };
        for store in &op.stores {
            let value = &self.values[store.access.value];
            let element = Scalar { dtype: value.dtype, ..nodes[store.value.as_u32() as usize] };
            self.define(store.access.value, Tensor::splat([value.elements], element));
        }
        true
    }

    /// Evaluates the noted copies that `id` needs, and then `id`. What cannot be evaluated is no longer known.
    fn evaluate_with_sources(&mut self, id: ValueId) {
        let mut pending = vec![id];
        while let Some(&id) = pending.last() {
            let Some(writers) = self.writers.get(&id) else {
                pending.pop();
                continue;
            };
            let sources = writers.iter().flat_map(Op::reads);
            let waiting = pending.len();
            pending.extend(sources.filter(|source| *source != id && self.writers.contains_key(source)));
            if pending.len() == waiting {
                let writers = self.writers.remove(&id).unwrap_or_default();
                self.evaluate(id, &writers);
            }
        }
    }

    fn evaluate(&mut self, id: ValueId, writers: &[Op]) {
        let sources: Vec<_> =
            writers.iter().flat_map(|op| op.reads().unique()).filter(|&source| source != id).collect();
        if sources.iter().any(|&source| !self.values[source].is_constant()) || !self.afford(id, writers, &sources) {
            return;
        }
        let mut memory = Memory::default();
        // A `Require` that fails is left to fail the call.
        if writers.iter().any(|op| self.run(op, &mut memory).is_err()) {
            return;
        }
        for result in writers[0].writes() {
            let tensor = memory.take(self.values, result);
            self.define(result, tensor);
        }
        for source in sources {
            self.readers[source] -= 1;
            if self.readers[source] == 0 {
                self.values.release(source);
            }
        }
    }

    fn run(&mut self, op: &Op, memory: &mut Memory) -> Result<(), Fault> {
        let Some(product) = ConstantProduct::of(op, self.values) else { return memory.run(self.values, op) };
        let (summed, totals) = product.summed(self.values);
        let outcome = memory.run(self.values, &summed);
        self.values.release(totals);
        outcome
    }

    fn afford(&mut self, id: ValueId, writers: &[Op], sources: &[ValueId]) -> bool {
        let held = |value: &Value| value.as_constant().map_or(0, |tensor| tensor.data.len() / value.dtype.bytes());
        let read = sources.iter().map(|&source| held(&self.values[source]) as i64).sum::<i64>();
        if writers.iter().map(|op| op.dims.points()).fold(0, i64::saturating_add) <= read.max(SMALL_COPY) {
            return true;
        }
        let steps = |op: &Op| ConstantProduct::of(op, self.values).map_or(op.dims.points(), |product| product.steps());
        let steps = writers.iter().map(steps).fold(0, i64::saturating_add);
        let is_affordable = self.values[id].elements <= read.max(MOST_ELEMENTS) && steps <= MOST_STEPS.min(self.budget);
        self.budget -= if is_affordable { steps } else { 0 };
        is_affordable
    }

    fn define(&mut self, id: ValueId, tensor: Tensor) {
        self.values.set_constant(id, splat::compact(tensor));
        self.stores[id] = 0;
    }
}
