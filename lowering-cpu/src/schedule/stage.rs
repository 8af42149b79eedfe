//! A nest with its schedule.

use std::sync::OnceLock;

use cranelift_entity::entity_impl;
use itertools::Itertools;
use tosa_aot_ir::Origin;
use tosa_aot_ir::linalg::{DimId, Effects, ValueId, describe_origins};
use tosa_aot_ir_cpu::program::StageKind;
use tosa_aot_lowering::likely;
use tosa_aot_machine::Target;

use super::Plan;
use super::blocks::Blocks;
use super::contraction::Contraction;
use super::general::General;
use super::window::Window;
use crate::nest::{Extents, Nest, Tile, extents};

/// A stage's number, in the written order of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StageId(u32);
entity_impl!(StageId, "s");

pub struct Stage {
    pub nest: Nest,
    pub(super) schedule: Schedule,
    /// They write the borders of what the nest stores.
    pub borders: Vec<Stage>,
    pub origins: Vec<Origin>,
    /// Twice the multiply-adds of a sum of products.
    pub flops: u64,
    /// The source and the destination of a defensive copy that has nothing to do if the two share their memory.
    pub removable_copy: Option<(ValueId, ValueId)>,
    /// The extents of the nest in each likely case, if any of them varies.
    likely: OnceLock<Option<[Extents; likely::CASES]>>,
}

pub(super) enum Schedule {
    Contraction(Contraction),
    Blocks(Blocks),
    Window(Window),
    General(General),
}

impl StageId {
    pub fn previous(self) -> Option<Self> {
        self.0.checked_sub(1).map(Self)
    }

    /// From this stage to `last`, both included.
    pub fn up_to(self, last: Self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.0..=last.0).map(Self)
    }
}

impl Stage {
    /// For a nest that only moves memory.
    pub(super) fn general(mut nest: Nest, origins: Vec<Origin>, target: &Target) -> Self {
        let schedule = Schedule::General(General::new(&mut nest, false, target));
        Self::new(nest, schedule, origins)
    }

    pub(super) fn new(nest: Nest, schedule: Schedule, origins: Vec<Origin>) -> Self {
        Self { nest, schedule, borders: Vec::new(), origins, flops: 0, removable_copy: None, likely: OnceLock::new() }
    }

    /// The extents of a tile in one of the [likely] cases, if it lies within the points that such a call has.
    pub fn likely_extents(&self, tile: &Tile, case: usize) -> Extents {
        let Nest { dims, .. } = &self.nest;
        let likely = self.likely.get_or_init(|| {
            // A border that starts at a size is only a few points thick.
            let thin =
                |extents: Extents| dims.map(|dim| if self.nest.start_of(dim).is_some() { 1 } else { extents[dim] });
            dims.varies().then(|| likely::extents(dims).map(thin))
        });
        let mut extents = extents(tile);
        if let Some(likely) = likely {
            extents.iter_mut().for_each(|(dim, extent)| *extent = likely[case][dim].min(*extent));
        }
        extents
    }

    /// Of a tile, in a likely case.
    pub fn likely_cycles(&self, tile: &Tile, case: usize) -> f64 {
        self.cycles(&self.likely_extents(tile, case))
    }

    pub fn plan(&self, extents: &Extents) -> Plan {
        let (mut plan, whole) = (self.fastest_plan(extents), self.nest.dims.extents());
        if *extents != whole && !self.nest.accumulators.is_empty() {
            plan.order_terms_as(&self.fastest_plan(&whole), &self.nest);
        }
        plan.put_span_within_rows(&self.nest);
        plan
    }

    fn fastest_plan(&self, extents: &Extents) -> Plan {
        match &self.schedule {
            Schedule::Contraction(schedule) => schedule.plan(&self.nest, extents),
            Schedule::Blocks(schedule) => schedule.plan(&self.nest, extents),
            Schedule::Window(schedule) => schedule.plan(&self.nest, extents),
            Schedule::General(schedule) => schedule.plan(&self.nest, extents),
        }
    }

    /// The time of a tile whose operands are in the second-level cache.
    pub fn cycles(&self, extents: &Extents) -> f64 {
        match &self.schedule {
            Schedule::Contraction(schedule) => schedule.cycles(&self.nest, extents),
            Schedule::Blocks(schedule) => schedule.cycles(&self.nest, extents),
            Schedule::Window(schedule) => schedule.cycles(&self.nest, extents),
            Schedule::General(schedule) => schedule.cycles(&self.nest, extents),
        }
    }

    /// The share of its terms that are not skipped as padding.
    pub(super) fn live_share(&self) -> f64 {
        self.nest.live_share(|dim| self.fastest_plan(&self.nest.dims.extents()).unroll[dim])
    }

    /// Tiles must start at multiples of this, so that they cut no vector, no panel and no set of streams.
    pub fn required_tile_multiple(&self, dim: DimId) -> i64 {
        let (vector, width) = match &self.schedule {
            Schedule::Contraction(schedule) => (Some(schedule.column), schedule.width.max(schedule.panel)),
            Schedule::Blocks(schedule) if schedule.stream_dim() == Some(dim) => return self.nest.dims[dim].extent,
            Schedule::Blocks(schedule) => (schedule.vectors.dim, schedule.vectors.lanes),
            Schedule::Window(schedule) => (schedule.vectors.dim, schedule.width),
            Schedule::General(schedule) => (schedule.vectors.dim, schedule.tile_multiple),
        };
        if vector == Some(dim) { width } else { 1 }
    }

    /// Tiles fill their registers best at multiples of this.
    pub fn preferred_tile_multiple(&self, dim: DimId) -> i64 {
        self.plan(&self.nest.dims.extents()).unroll[dim].max(self.required_tile_multiple(dim))
    }

    /// If it is a contraction, the value that it broadcasts and the one that it reads as vectors.
    pub fn factors(&self) -> Option<[ValueId; 2]> {
        let Schedule::Contraction(own) = &self.schedule else { return None };
        Some([own.input, own.weights].map(|reference| self.nest.references[reference].base))
    }

    pub fn kind(&self) -> StageKind {
        match self.schedule {
            Schedule::Contraction(_) | Schedule::Blocks(_) => StageKind::Contraction,
            Schedule::Window(_) => StageKind::Window,
            Schedule::General(_) if self.nest.accumulators.is_empty() || self.nest.reduces_rarely => StageKind::Map,
            Schedule::General(_) => StageKind::Reduction,
        }
    }

    /// Lines of text, with the plan for `tile` or else for the whole nest.
    pub fn describe(&self, tile: Option<&Tile>) -> String {
        let whole = self.nest.dims.extents();
        let title = format!(
            "{}, about {:.0} cycles{}",
            self.kind().name(),
            self.cycles(&whole),
            describe_origins(&self.origins)
        );
        let nest = self.nest.to_string();
        let borders = self.borders.iter().flat_map(|Stage { nest, .. }| {
            nest.stored().map(move |reference| format!("border: {}, {reference}", nest.dims))
        });
        let plan = format!("plan: {}", self.plan(&tile.map_or(whole, extents)));
        [title].into_iter().chain(nest.lines().map(String::from)).chain(borders).chain([plan]).join("\n  ")
    }
}

impl Effects for Stage {
    fn reads(&self) -> impl Iterator<Item = ValueId> {
        self.nest.loaded().map(|reference| reference.base)
    }

    fn writes(&self) -> impl Iterator<Item = ValueId> {
        self.nest.stored().map(|reference| reference.base)
    }
}
