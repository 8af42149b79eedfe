//! Which stages read and write each value.

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::{DimKind, Storage, ValueId};

use crate::schedule::{Control, Scheduled};

pub struct Uses<'a> {
    pub function: &'a Scheduled,
    /// The first and the last stage that read a value. A branch on it counts as a reader after all stages.
    readers: SecondaryMap<ValueId, Option<(usize, usize)>>,
    writers: SecondaryMap<ValueId, usize>,
    last_writer: SecondaryMap<ValueId, usize>,
    /// Whether stages write some element twice, as a scatter does.
    is_overwritten: SecondaryMap<ValueId, bool>,
    /// For each stage that can run in pieces ahead of the next one, the value that it makes.
    results: Vec<Option<ValueId>>,
}

impl<'a> Uses<'a> {
    pub fn of(function: &'a Scheduled) -> Self {
        let results = vec![None; function.stages.len()];
        let mut uses = Self {
            function,
            readers: SecondaryMap::new(),
            writers: SecondaryMap::new(),
            last_writer: SecondaryMap::new(),
            is_overwritten: SecondaryMap::new(),
            results,
        };
        for (number, stage) in function.stages.iter().enumerate() {
            stage.nest.loaded().for_each(|reference| uses.read(reference.value, number));
            stage.nest.stored().map(|reference| reference.value).unique().for_each(|value| uses.writers[value] += 1);
            stage.nest.stored().for_each(|reference| uses.last_writer[reference.value] = number);
        }
        let mut written = SecondaryMap::<ValueId, i64>::new();
        for nest in function.stages.iter().map(|stage| &stage.nest) {
            for reference in nest.stored().filter(|reference| uses.writers[reference.value] > 1) {
                let value = reference.value;
                written[value] += nest.parallel_dims().map(|dim| nest.dims[dim].extent).product::<i64>();
                uses.is_overwritten[value] |=
                    reference.is_displaced || written[value] > function.values[value].elements;
            }
        }
        uses.visit(&function.body);
        uses
    }

    pub fn result(&self, stage: usize) -> Option<ValueId> {
        self.results[stage]
    }

    pub fn is_read_by(&self, value: ValueId, last: usize) -> bool {
        self.readers[value].is_some_and(|(first, _)| first <= last)
    }

    /// Whether one stage makes all of a value, and none after `last` reads it.
    pub fn dies_by(&self, value: ValueId, last: usize) -> bool {
        self.function.values[value].storage == Storage::Temporary
            && self.writers[value] == 1
            && self.readers[value].is_some_and(|(_, end)| end <= last)
    }

    fn read(&mut self, value: ValueId, stage: usize) {
        self.readers[value] = Some((self.readers[value].map_or(stage, |(first, _)| first), stage));
    }

    fn visit(&mut self, block: &[Control]) {
        for control in block {
            match control {
                Control::Straight(stages) => {
                    for stage in
                        (stages.start..stages.end - 1).filter(|&stage| !self.touches_state(stage + 1)).collect_vec()
                    {
                        self.results[stage] = self.sole_result(stage).filter(|&value| !self.is_overwritten[value]);
                    }
                }
                Control::If { condition, then_block: first, else_block: second }
                | Control::While { head: first, condition, body: second } => {
                    self.read(*condition, usize::MAX);
                    self.visit(first);
                    self.visit(second);
                }
            }
        }
    }

    fn touches_state(&self, stage: usize) -> bool {
        self.function.stages[stage]
            .nest
            .references
            .iter()
            .any(|reference| self.function.values[reference.value].is_mutable())
    }

    /// Whether a stage reads all of a concatenation that a later one adds to, as the copy that stages one of its parts
    /// does. In one group, their tasks would race.
    fn reads_unwritten(&self, stage: usize) -> bool {
        let nest = &self.function.stages[stage].nest;
        nest.loaded().filter(|reference| self.last_writer[reference.value] > stage).any(|reference| {
            let used = nest.parallel_dims().filter(|&dim| reference.uses(dim));
            used.map(|dim| nest.dims[dim].extent).product::<i64>() >= self.function.values[reference.value].elements
        })
    }

    fn sole_result(&self, stage: usize) -> Option<ValueId> {
        let nest = &self.function.stages[stage].nest;
        let (value, _) =
            nest.stored().map(|reference| (reference.value, reference.position.terms())).all_equal_value().ok()?;
        let is_regular = !nest.reads_own_result
            && nest.dims.iter().all(|dim| dim.kind != DimKind::Sequential)
            && nest.stored().all(|reference| !reference.is_displaced);
        (is_regular && !self.touches_state(stage) && !self.reads_unwritten(stage)).then_some(value)
    }
}
