//! What a step reads and writes outside its scratch, for profiles.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Effects, Storage, ValueId};
use tosa_aot_ir_cpu::program::Traffic;

use crate::schedule::Scheduled;
use crate::tiling::Group;

pub struct Meter<'a> {
    function: &'a Scheduled,
    /// The temporaries that are made from one input alone, point by point, and its index.
    copies: FxHashMap<ValueId, usize>,
}

impl<'a> Meter<'a> {
    pub fn new(function: &'a Scheduled) -> Self {
        let mut meter = Self { function, copies: FxHashMap::default() };
        for stage in function.stages.values().filter(|stage| stage.nest.accumulators.is_empty()) {
            let input = stage.reads().dedup().exactly_one().ok().and_then(|value| meter.input(value));
            meter.copies.extend(input.into_iter().cartesian_product(stage.writes().collect_vec()).map(|(a, b)| (b, a)));
        }
        meter
    }

    fn input(&self, value: ValueId) -> Option<usize> {
        match self.function.values[value].storage {
            Storage::Input(port) => Some(port),
            _ => self.copies.get(&value).copied(),
        }
    }

    /// Each byte counts once for its loads and once for its stores, however often the step comes back to it.
    pub fn measure(&self, group: &Group) -> Traffic {
        let stages = group.stages().map(|stage| &self.function.stages[stage]);
        let (windowed, mut touched) = (group.windowed(), FxHashMap::<_, i64>::default());
        for nest in stages.clone().map(|stage| &stage.nest) {
            for reference in nest.references.values().filter(|reference| !windowed.contains(&reference.base)) {
                // A gather may read another place at each point.
                let bytes = match reference.is_displaced {
                    true => nest.dims.points().saturating_mul(reference.element_bytes),
                    false => reference.touched_bytes(&nest.whole()),
                };
                let sum = touched.entry((reference.base, reference.is_stored)).or_default();
                *sum = sum.saturating_add(bytes).min(self.function.bytes(reference.base));
            }
        }
        let values = &self.function.values;
        let unpacked = stages
            .filter_map(|stage| stage.factors())
            .filter(|factors| !factors.iter().any(|&it| values[it].is_constant()));
        let unpacked = unpacked.filter_map(|[_, weights]| Some((weights, self.input(weights)?))).collect_vec();
        let is_weight =
            |value: ValueId| values[value].is_constant() || unpacked.iter().any(|&(weights, _)| weights == value);
        Traffic {
            bytes: touched.values().sum::<i64>() as u64,
            weight_bytes: touched.iter().filter(|((value, _), _)| is_weight(*value)).map(|(_, &it)| it as u64).sum(),
            weight_inputs: unpacked.iter().map(|&(_, port)| port).unique().collect(),
        }
    }
}
