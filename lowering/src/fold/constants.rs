//! Evaluates the temporaries that depend on constants alone.
//!
//! One walk finds them, in order. A copy is only noted, and is evaluated if something that does fold reads it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Dim, Function, Leaf, Memory, Op, Storage, Value, ValueId, Values, replace_ops};
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir::{Scalar, Tensor};

use super::{count_stores, for_each_read, stored};
use crate::splat;

/// A copy of at most this many elements is folded at once.
const SMALL_COPY: i64 = 4096;

/// Folding is free where it visits no more points than it reads elements. Elsewhere, these limit the elements of a
/// result, the points of an operation, and the points of a whole function.
const MOST_ELEMENTS: i64 = 1 << 22;
const MOST_POINTS: i64 = 1 << 26;
const BUDGET: i64 = 1 << 27;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Copies {
    Keep,
    Fold,
}

pub(super) fn fold(function: &mut Function, copies: Copies) {
    let mut readers = SecondaryMap::new();
    for_each_read(&function.body, &mut |id| readers[id] += 1);
    let (stores, values) = (count_stores(&function.body), &mut function.values);
    let mut folder = Folder { values, copies, stores, readers, writers: FxHashMap::default(), budget: BUDGET };
    replace_ops(&mut function.body, &mut |mut op| {
        folder.visit(&mut op);
        vec![op]
    });
    let folded = folder.stores;
    replace_ops(&mut function.body, &mut |mut op| {
        splat::inline(&mut op, &function.values);
        if stored(&op).all(|id| folded[id] == 0) { Vec::new() } else { vec![op] }
    });
}

struct Folder<'a> {
    values: &'a mut Values,
    copies: Copies,
    /// For each value, the stores and the reads that have not been folded away.
    stores: SecondaryMap<ValueId, u32>,
    readers: SecondaryMap<ValueId, u32>,
    /// For each temporary, the operations so far that write it and could be evaluated.
    writers: FxHashMap<ValueId, Vec<Op>>,
    budget: i64,
}

impl Folder<'_> {
    fn visit(&mut self, op: &mut Op) {
        splat::inline(op, self.values);
        let is_candidate =
            |id| self.values[id].storage == Storage::Temporary && (op.stores.len() == 1 || self.stores[id] == 1);
        let is_known = |id| self.is_known(id) || (stored(op).eq([id]) && self.writers.contains_key(&id));
        if !stored(op).all(is_candidate) || !op.loads().all(|access| is_known(access.value)) {
            return;
        }
        let id = op.stores[0].access.value;
        if self.stores[id] == 1 && self.fold_uniform(op) {
            return;
        }
        self.writers.entry(id).or_default().push(op.clone());
        if self.is_known(id) && !self.is_kept_copy(id) {
            self.evaluate_with_sources(id);
        }
    }

    /// Whether a value is a constant, or could be made one.
    fn is_known(&self, id: ValueId) -> bool {
        let is_noted = self.writers.get(&id).is_some_and(|writers| writers.len() == self.stores[id] as usize);
        is_noted || self.values[id].as_constant().is_some()
    }

    fn is_kept_copy(&self, id: ValueId) -> bool {
        let ([op], elements) = (&self.writers[&id][..], self.values[id].elements) else { return false };
        let ([store], Copies::Keep) = (&op.stores[..], self.copies) else { return false };
        let Node::Leaf(Leaf::Load(source)) = &op.body[store.value] else { return false };
        let source = &self.values[source.value];
        elements > SMALL_COPY.min(source.elements) || (source.as_constant().is_none() && elements > 1)
    }

    /// Folds an operation that stores the same everywhere, by evaluating one point of it.
    fn fold_uniform(&mut self, op: &Op) -> bool {
        let varies = op.body.iter().any(|(_, node)| matches!(node.leaf(), Some(Leaf::Load(_) | Leaf::Index(_))));
        let is_plain = op.stores.iter().all(|store| store.condition.is_none() && store.displacement.is_none());
        let covered = extent(op.dims.iter().filter(|dim| !dim.is_reduction()));
        if varies
            || !is_plain
            || !op.accumulators.is_empty()
            || stored(op).any(|id| self.values[id].elements != covered)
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
            let sources = writers.iter().flat_map(Op::loads).map(|access| access.value);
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
            writers.iter().flat_map(Op::loads).map(|access| access.value).filter(|&source| source != id).collect();
        if sources.iter().any(|&source| self.values[source].as_constant().is_none())
            || !self.afford(id, writers, &sources)
        {
            return;
        }
        let mut memory = Memory::default();
        // A `Require` that fails is left to fail the call.
        if writers.iter().any(|op| memory.run(self.values, op).is_err()) {
            return;
        }
        for result in stored(&writers[0]) {
            let tensor = memory.take(self.values, result);
            self.define(result, tensor);
        }
        for source in sources {
            self.readers[source] -= 1;
            if self.readers[source] == 0 {
                self.values[source].storage = Storage::Temporary;
            }
        }
    }

    fn afford(&mut self, id: ValueId, writers: &[Op], sources: &[ValueId]) -> bool {
        let held = |value: &Value| value.as_constant().map_or(0, |tensor| tensor.data.len() / value.dtype.bytes());
        let read = sources.iter().map(|&source| held(&self.values[source]) as i64).sum::<i64>();
        let points = writers.iter().map(|op| extent(&op.dims)).fold(0, i64::saturating_add);
        if points <= read.max(SMALL_COPY) {
            return true;
        }
        let is_affordable =
            self.values[id].elements <= read.max(MOST_ELEMENTS) && points <= MOST_POINTS.min(self.budget);
        self.budget -= if is_affordable { points } else { 0 };
        is_affordable
    }

    fn define(&mut self, id: ValueId, tensor: Tensor) {
        self.values[id] = Value::constant(splat::compact(tensor));
        self.stores[id] = 0;
    }
}

fn extent<'a>(dims: impl IntoIterator<Item = &'a Dim>) -> i64 {
    dims.into_iter().map(|dim| dim.extent).fold(1, i64::saturating_mul)
}
