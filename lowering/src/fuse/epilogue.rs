//! Computes an elementwise consumer inside its producer, in place of the store.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Effects, Leaf, Op, Store, ValueId};
use tosa_aot_ir::scalar::{Node, NodeId};

use super::{Fuser, merge_origins};
use crate::dataflow::{keeps_whole_vectors, only_loads};
use crate::remarks::{Declined, require};
use crate::view::{Bijection, Refinement, reshaped};

impl Fuser<'_> {
    pub(super) fn make_epilogue(&mut self, slot: usize) {
        let Some(consumer) = self.ops[slot].as_ref().filter(|op| op.is_elementwise()) else { return };
        let producers = consumer.reads().unique().filter_map(|value| Some((*self.writers.get(&value)?, value)));
        // The latest producer first: the values of the others are ready by then anyway.
        for (writer, value) in producers.sorted().rev().collect_vec() {
            match self.with_epilogue(writer, slot, value) {
                Ok(fused) => {
                    self.take(writer);
                    self.take(slot);
                    return self.put(slot, fused);
                }
                Err(reason) => _ = self.declined.insert(value, reason),
            }
        }
    }

    /// The operation in the slot `writer`, which makes `value`, with the one in the slot `reader` at its end.
    fn with_epilogue(&self, writer: usize, reader: usize, value: ValueId) -> Result<Op, Declined> {
        let (producer, consumer, values) = (self.op(writer), self.op(reader), self.values);
        require(self.readers[&value].len() == 1, "its result has several readers")?;
        self.check_movable(producer)?;
        self.check_updates_between(writer, reader)?;
        let load = consumer.loads().filter(|access| access.value == value).exactly_one().ok();
        let bijection = load.and_then(|load| Bijection::of(load, &consumer.dims));
        let bijection = bijection.ok_or(Declined("its reader does not take each element exactly once"))?;
        require(consumer.stores.iter().all(|store| store.displacement.is_none()), "its reader is a scatter")?;
        require(consumer.writes().all(|result| !values[result].is_mutable()), "its reader writes state")?;
        let stored = &producer.stores[0];
        let has_own_type = producer.body.dtype(stored.value) == values[value].dtype;
        require(
            has_own_type && only_loads(consumer, value, values),
            "its result is gathered, or read as another type",
        )?;
        let mut refinement = Refinement::new(&producer.dims);
        require(
            !stored.access.overruns(&producer.dims) && refinement.admit(&stored.access, &bijection.shape),
            "the reshape between them is not affine",
        )?;

        let mut fused = producer.clone();
        refinement.apply(&mut fused);
        let result = fused.stores.remove(0);
        let point = bijection.point(reshaped(&result.access, &fused.dims, &bijection.shape).index);
        let is_result = |node: &Node<Leaf>| matches!(node, Node::Leaf(Leaf::Load(access)) if access.value == value);
        let roots = consumer.roots().collect_vec();
        let replace = |node: &Node<Leaf>| is_result(node).then_some(result.value);
        let copies = fused.body.import(&consumer.body, &roots, replace, |leaf, _| leaf.substitute(&point));
        let copy_of = |root: NodeId| copies[roots.iter().position(|&other| other == root).expect("a root")];
        fused.stores.extend(consumer.stores.iter().map(|store| Store {
            access: store.access.substitute(&point),
            value: copy_of(store.value),
            displacement: None,
            condition: store.condition.map(copy_of),
        }));
        merge_origins(&mut fused, consumer);
        self.check_size(&fused)?;
        require(keeps_whole_vectors(&fused, values, self.device), "its vectors would not be contiguous in the output")?;
        Ok(fused)
    }
}
