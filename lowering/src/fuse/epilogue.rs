//! Computes an elementwise consumer inside its producer, in place of the store.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Leaf, Op, Storage, Store, ValueId, Values};
use tosa_aot_ir::scalar::{Node, NodeId};

use super::{Dataflow, is_elementwise, is_small, merge_origins, only_loads, values_read};
use crate::pattern::Pattern;
use crate::view::{Bijection, Refinement, reshaped};

impl Dataflow<'_> {
    pub(super) fn make_epilogue(&mut self, slot: usize) {
        let Some(consumer) = self.ops[slot].as_ref().filter(|op| is_elementwise(op)) else { return };
        let private = values_read(consumer).filter(|value| self.readers.get(value).is_some_and(|all| all.len() == 1));
        // The latest producer first: the values of the others are ready by then anyway.
        let mut candidates = private.filter_map(|value| Some((*self.writers.get(&value)?, value))).sorted().rev();
        let fused = candidates.find_map(|(writer, value)| {
            let producer = self.ops[writer].as_ref().filter(|op| self.can_move(op))?;
            Some((writer, append(producer, consumer, value, self.values)?))
        });
        if let Some((writer, fused)) = fused {
            self.take(writer);
            self.take(slot);
            self.put(slot, fused);
        }
    }
}

fn append(producer: &Op, consumer: &Op, value: ValueId, values: &Values) -> Option<Op> {
    let load = consumer.loads().filter(|access| access.value == value).exactly_one().ok()?;
    let bijection = Bijection::of(load, &consumer.dims)?;
    let stored = &producer.stores[0].access;
    let mut refinement = Refinement::new(&producer.dims);
    let is_plain =
        consumer.stores.iter().all(|store| store.displacement.is_none() && !values[store.access.value].is_mutable());
    if !is_plain
        || !only_loads(consumer, value, values)
        || producer.body.dtype(producer.stores[0].value) != values[value].dtype
        || stored.overrun_axes(&producer.dims).next().is_some()
        || !refinement.admit(stored, &bijection.shape)
    {
        return None;
    }

    let mut fused = producer.clone();
    refinement.apply(&mut fused);
    let result = fused.stores.remove(0);
    let point = bijection.point(reshaped(&result.access, &fused.dims, &bijection.shape).index);
    let mut copied: Vec<NodeId> = Vec::with_capacity(consumer.body.len());
    for (id, node) in consumer.body.iter() {
        copied.push(match node {
            Node::Leaf(Leaf::Load(access)) if access.value == value => result.value,
            _ => {
                let node = node.map(|leaf| leaf.substitute(&point), |operand| copied[operand.index()]);
                fused.body.add(node, consumer.body.dtype(id))
            }
        });
    }
    fused.stores.extend(consumer.stores.iter().map(|store| Store {
        access: store.access.substitute(&point),
        value: copied[store.value.index()],
        displacement: None,
        condition: store.condition.map(|condition| copied[condition.index()]),
    }));
    merge_origins(&mut fused, consumer);
    (is_small(&fused) && keeps_whole_vectors(&fused, values)).then_some(fused)
}

/// Arguments and results cannot be laid out to suit the producer. To cross one, a transposing pass is the faster way.
pub(super) fn keeps_whole_vectors(op: &Op, values: &Values) -> bool {
    let pattern = Pattern::of(op, values);
    let Some(&dim) = pattern.vector_dims().last() else { return true };
    let mut results = op.stores.iter().filter(|store| values[store.access.value].storage != Storage::Temporary);
    results.all(|store| store.access.position().coefficient(dim) == 1)
}
