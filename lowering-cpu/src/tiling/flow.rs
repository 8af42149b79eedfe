//! How values flow between the stages of a function, and so which stages could run in pieces.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use itertools::Itertools;
use tosa_aot_ir::linalg::{Block, Effects, Item, Uses, ValueId};
use tosa_aot_lowering::likely;
use tosa_aot_lowering::remarks::{Declined, require};
use tosa_aot_machine::{CostModel, Target};

use super::slices::Chain;
use crate::schedule::{Scheduled, StageId};

pub struct Flow<'a> {
    pub function: &'a Scheduled,
    pub costs: &'a CostModel,
    /// The share of its weights that each call fetches from beyond the second-level cache.
    pub evicted_weights: f64,
    uses: Uses<StageId>,
    results: PrimaryMap<StageId, Result<ValueId, Declined>>,
    chains: Vec<Chain>,
    /// For each stage, how much each likely case counts. Those of one block are the same. Empty where no size varies.
    case_weights: SecondaryMap<StageId, Vec<f64>>,
}

impl<'a> Flow<'a> {
    pub fn of(function: &'a Scheduled, target: &'a Target) -> Self {
        let results = function.stages.keys().map(|_| Err(Declined("a branch or a loop lies between them"))).collect();
        let weights = function.stages.values().flat_map(Effects::reads).unique().map(|value| &function.values[value]);
        let weight_bytes: f64 = weights.filter(|value| value.is_constant()).map(|value| value.bytes() as f64).sum();
        let mut flow = Self {
            function,
            costs: target.costs,
            evicted_weights: target.costs.memory.tensor_leaves_l2.missed_share(weight_bytes, target.l2_bytes),
            uses: function.uses(),
            results,
            chains: Vec::new(),
            case_weights: SecondaryMap::new(),
        };
        flow.weigh_cases(&function.body);
        flow.find_results(&function.body, &flow.overwritten());
        let cache_bytes = target.l2_bytes as f64 * target.costs.memory.scratch_leaves_l2.starts;
        flow.chains = Chain::all(&flow, cache_bytes as i64);
        flow
    }

    /// The weight of the estimate for each likely case, in a group that has this stage.
    pub fn case_weights(&self, stage: StageId) -> &[f64] {
        if self.case_weights[stage].is_empty() { &[1.0] } else { &self.case_weights[stage] }
    }

    /// A short call counts as much as a long one.
    fn weigh_cases(&mut self, block: &Block<StageId>) {
        block.iter().flat_map(Item::blocks).for_each(|inner| self.weigh_cases(inner));
        let stages = block.iter().filter_map(Item::as_op).map(|&id| (id, &self.function.stages[id]));
        if stages.clone().any(|(_, stage)| stage.nest.dims.varies()) {
            let cycles = |case| stages.clone().map(|(_, own)| own.likely_cycles(&own.nest.whole(), case)).sum::<f64>();
            let weights = (0..likely::CASES).map(|case| cycles(0) / cycles(case) / likely::CASES as f64).collect_vec();
            stages.for_each(|(id, _)| self.case_weights[id] = weights.clone());
        }
    }

    /// The chain that a stage is part of.
    pub fn chain(&self, stage: StageId) -> Option<&Chain> {
        let chain = self.chains.get(self.chains.partition_point(|chain| *chain.stages.end() < stage))?;
        chain.stages.contains(&stage).then_some(chain)
    }

    /// The same, if in a group that ends at `last` a value that the stage touches exists only in the chain's slices.
    pub fn slices(&self, value: ValueId, stage: StageId, last: StageId) -> Option<&Chain> {
        let (chain, &writer) = (self.chain(stage)?, self.uses[value].stores.first()?);
        ((*chain.stages.start()..*chain.stages.end()).contains(&writer) && *chain.stages.end() <= last).then_some(chain)
    }

    /// The one value that a stage makes, if it can run in pieces ahead of the next stage.
    pub fn result(&self, stage: StageId) -> Result<ValueId, Declined> {
        self.results[stage]
    }

    /// Whether a stage up to `last` reads a value.
    pub fn is_read_by(&self, value: ValueId, last: StageId) -> bool {
        self.uses[value].readers.first().is_some_and(|&first| first <= last)
    }

    /// Whether one stage makes all of a value, and nothing after `last` reads it.
    pub fn dies_by(&self, value: ValueId, last: StageId) -> bool {
        let uses = &self.uses[value];
        self.function.values[value].is_temporary()
            && !uses.has_several_writers()
            && !uses.is_tested
            && uses.readers.last().is_some_and(|&end| end <= last)
    }

    /// For each value, whether two stages write one element of it, as a copy and a scatter do.
    fn overwritten(&self) -> SecondaryMap<ValueId, bool> {
        let (mut stored, mut is_overwritten) = (SecondaryMap::<ValueId, i64>::new(), SecondaryMap::new());
        for nest in self.function.stages.values().map(|stage| &stage.nest) {
            for reference in nest.stored().filter(|reference| self.uses[reference.base].has_several_writers()) {
                let value = reference.base;
                stored[value] += nest.dims.points_of(nest.dims.parallel());
                is_overwritten[value] |= reference.is_displaced || stored[value] > self.function.values[value].elements;
            }
        }
        is_overwritten
    }

    fn find_results(&mut self, block: &Block<StageId>, is_overwritten: &SecondaryMap<ValueId, bool>) {
        block.iter().flat_map(Item::blocks).for_each(|inner| self.find_results(inner, is_overwritten));
        for pair in block.windows(2) {
            if let [Item::Op(stage), Item::Op(next)] = *pair {
                self.results[stage] = self.sole_result(stage, next, is_overwritten);
            }
        }
    }

    fn sole_result(
        &self,
        stage: StageId,
        next: StageId,
        is_overwritten: &SecondaryMap<ValueId, bool>,
    ) -> Result<ValueId, Declined> {
        // A defensive copy stays alone in its group, so that it can be dropped.
        require(!self.touches_state(stage) && !self.touches_state(next), "one of them reads or writes state")?;
        let nest = &self.function.stages[stage].nest;
        let mut stores = nest.stored().map(|reference| (reference.base, reference.position.terms()));
        let (value, _) = stores.all_equal_value().map_err(|_| Declined("it has several results"))?;
        let is_scatter = nest.dims.has_sequential() || nest.stored().any(|reference| reference.is_displaced);
        require(!is_scatter && !nest.reads_own_result && !is_overwritten[value], "its result is updated by a scatter")?;
        require(!self.reads_unwritten(stage), "it reads all of a concatenation that a later stage adds to")?;
        Ok(value)
    }

    /// The copy that gives one part of a concatenation a border reads the other parts too, and nothing uses them. In a
    /// group with the stage that writes those, its tasks would race.
    fn reads_unwritten(&self, stage: StageId) -> bool {
        let nest = &self.function.stages[stage].nest;
        nest.loaded().any(|reference| {
            let is_written_later = self.uses[reference.base].stores.last().is_some_and(|&last| last > stage);
            let points = nest.dims.points_of(nest.dims.parallel().filter(|&dim| reference.uses(dim)));
            is_written_later && points >= self.function.values[reference.base].elements
        })
    }

    fn touches_state(&self, stage: StageId) -> bool {
        let stage = &self.function.stages[stage];
        let mut values = stage.reads().chain(stage.writes());
        stage.removable_copy.is_some() || values.any(|value| self.function.values[value].is_mutable())
    }
}
