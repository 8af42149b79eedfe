//! Computes an elementwise consumer inside its producer, in place of the store.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Effects, Leaf, Op, Store, ValueId};
use tosa_aot_ir::scalar::{Node, NodeId};

use super::{Fuser, merge_origins};
use crate::dataflow::only_loads;
use crate::remarks::{Declined, require};
use crate::vectors::with_whole_vectors;
use crate::view::{Bijection, Refinement, reshaped};

/// Each part gets a copy of the reader's code.
const MOST_PARTS: usize = 16;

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
        let (producer, consumer) = (self.op(writer), self.op(reader));
        require(self.readers[&value].len() == 1, "its result has several readers")?;
        self.check_movable(producer)?;
        self.check_updates_between(writer, reader)?;
        self.joined(producer, consumer, value)
    }

    /// Computes an operation at the end of each of those that write its operand in parts, as a concatenation's copies
    /// and the phases of a transposed convolution do.
    pub(super) fn distribute(&mut self, slot: usize) {
        let Some((writers, fused)) = self.distributed(slot) else { return };
        let result = self.take(slot).stores[0].access.value;
        self.writers.remove(&result);
        let parts = self.parts.entry(result).or_default();
        parts.retain(|&part| part != slot);
        parts.extend(&writers);
        for (writer, fused) in writers.into_iter().zip(fused) {
            self.take(writer);
            self.put(writer, fused);
        }
    }

    fn distributed(&self, slot: usize) -> Option<(Vec<usize>, Vec<Op>)> {
        let consumer = self.ops[slot].as_ref().filter(|op| op.is_elementwise() && op.as_copy().is_none())?;
        // A size may be measured after the parts are written.
        let consumer = Some(consumer).filter(|op| !op.depends_on_sizes())?;
        // It moves up, so it may wait for nothing else, and may overwrite nothing.
        let value = consumer.reads().filter(|&value| !self.values[value].is_constant()).exactly_one().ok()?;
        let result = consumer.writes().exactly_one().ok()?;
        let writers = self.parts.get(&value).filter(|writers| writers.len() <= MOST_PARTS)?;
        let is_apart = self.uses[result].stores.len() == 1 || self.parts.contains_key(&result);
        if !is_apart || !self.private.contains(&value) || self.readers[&value].len() != 1 {
            return None;
        }
        let join = |&writer: &usize| {
            let producer = self.op(writer);
            let position = producer.stores[0].access.position();
            let fills_vectors = |dim| position.coefficient(dim) == 1 && producer.dims[dim].extent >= self.device.lanes;
            producer.dims.kept().any(fills_vectors).then(|| self.joined(producer, consumer, value).ok())?
        };
        Some((writers.clone(), writers.iter().map(join).collect::<Option<_>>()?))
    }

    fn joined(&self, producer: &Op, consumer: &Op, value: ValueId) -> Result<Op, Declined> {
        let values = self.values;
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
        require(Bijection::stays_within(&point, &fused.dims, &consumer.dims), "its reader may take only a part")?;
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
        with_whole_vectors(producer, fused, values, self.device)
            .ok_or(Declined("its vectors would not be contiguous in the output"))
    }
}
