//! Chooses how a nest runs: its loop order, its register tile and the dimension that vectors lie along.
//!
//! A schedule only makes [`Plan`]s and packs weights. One emitter turns any plan into loops.

mod contraction;
mod dot;
mod function;
mod general;
mod pack;
mod window;
mod work;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::Origin;
use tosa_aot_ir::linalg::{Op, ValueId, Values};
use tosa_aot_ir::scalar::Node;
use tosa_aot_machine::Target;

use self::contraction::Contraction;
pub use self::function::{Control, Scheduled, schedule};
use self::general::General;
use self::pack::Packer;
use self::window::Window;
pub use self::work::LONGEST_SHUFFLED_STRIDE;
use crate::layout::Layouts;
use crate::nest::{Nest, border_fills};
use tosa_aot_lowering::pattern::Pattern;
use tosa_aot_lowering::view::points;

/// How to run one tile of a nest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    /// Every dimension, from the outermost loop. Reductions come last.
    pub order: Vec<usize>,
    /// For each dimension, the most points that one iteration of its loop covers.
    pub unroll: Vec<i64>,
    pub vector: Option<usize>,
    pub lanes: i64,
    /// Whether a load moves out of the loops that it does not depend on. It then needs a register of its own.
    pub hoists_loads: bool,
    /// Updates run in the order of this reference's addresses, so that what it loads is soon dead.
    pub sweep: Option<usize>,
    /// A reference whose next panel is fetched evenly over the loops within the current one.
    pub prefetch: Option<usize>,
    /// Whether what only the epilogue loads, such as a residual, is fetched before the reductions start.
    pub prefetches_epilogue: bool,
}

/// A nest with its schedule.
pub struct Stage {
    pub nest: Nest,
    schedule: Schedule,
    /// They write the borders of what the nest stores.
    pub borders: Vec<Stage>,
    pub origins: Vec<Origin>,
    /// Twice the multiply-adds of a sum of products.
    pub flops: u64,
}

/// What the stages before have done.
#[derive(Default)]
struct Earlier {
    packer: Packer,
    /// The first stage that writes a value fills its border.
    written: FxHashSet<ValueId>,
}

enum Schedule {
    Contraction(Contraction),
    Window(Window),
    General(General),
}

impl Stage {
    fn new(op: &Op, values: &mut Values, layouts: &Layouts, earlier: &mut Earlier, target: &Target) -> Self {
        let Earlier { packer, written } = earlier;
        let mut nest = Nest::new(op, values, layouts);
        let pattern = Pattern::of(op, values);
        let is_paired = op.accumulators.iter().any(|sum| matches!(op.body[sum.update], Node::Dot(..)));
        let flops = pattern.product().map_or(0, |_| if is_paired { 4 } else { 2 } * points(&op.dims) as u64);
        let schedule = match pattern {
            Pattern::Contraction { product, columns } => {
                let column = columns[columns.len() - 1];
                Schedule::Contraction(Contraction::new(&mut nest, &product, column, values, packer, target))
            }
            Pattern::Window { input, product, channel } => {
                Schedule::Window(Window::new(&mut nest, input.load, product.as_ref(), channel, values, packer, target))
            }
            Pattern::General => Schedule::General(General::new(&mut nest, target)),
        };
        let stored = nest.stored().map(|reference| reference.value).filter(|&value| written.insert(value));
        let fills = stored.filter_map(|value| Some(border_fills(value, layouts[value].as_ref()?))).flatten();
        let borders = fills.map(|fill| Self::plain(fill, op.origins.clone(), target)).collect();
        Self { borders, nest, schedule, origins: op.origins.clone(), flops }
    }

    /// For a nest that only moves memory.
    pub fn plain(mut nest: Nest, origins: Vec<Origin>, target: &Target) -> Self {
        let schedule = Schedule::General(General::new(&mut nest, target));
        Self { nest, schedule, borders: Vec::new(), origins, flops: 0 }
    }

    pub fn plan(&self, extents: &[i64]) -> Plan {
        match &self.schedule {
            Schedule::Contraction(schedule) => schedule.plan(&self.nest, extents),
            Schedule::Window(schedule) => schedule.plan(&self.nest, extents),
            Schedule::General(schedule) => schedule.plan(&self.nest, extents),
        }
    }

    /// The time of a tile whose operands are in the second-level cache.
    pub fn cycles(&self, extents: &[i64]) -> f64 {
        match &self.schedule {
            Schedule::Contraction(schedule) => schedule.cycles(&self.nest, extents),
            Schedule::Window(schedule) => schedule.work.cycles(&self.nest, extents),
            Schedule::General(schedule) => schedule.work.cycles(&self.nest, extents),
        }
    }

    /// Tiles must start at multiples of this.
    pub fn granule(&self, dim: usize) -> i64 {
        let (vector, width) = match &self.schedule {
            Schedule::Contraction(schedule) => (Some(schedule.column), schedule.width),
            Schedule::Window(schedule) => (schedule.work.vector, schedule.work.lanes),
            Schedule::General(schedule) => (schedule.work.vector, schedule.work.lanes),
        };
        if vector == Some(dim) { width } else { 1 }
    }

    /// Tiles fill their registers best at multiples of this.
    pub fn grain(&self, dim: usize) -> i64 {
        let extents = self.nest.dims.iter().map(|dim| dim.extent).collect_vec();
        self.plan(&extents).unroll[dim].max(self.granule(dim))
    }

    pub fn name(&self) -> &'static str {
        match self.schedule {
            Schedule::Contraction(_) => "contraction",
            Schedule::Window(_) => "window",
            Schedule::General(_) if self.nest.accumulators.is_empty() => "map",
            Schedule::General(_) => "reduction",
        }
    }
}

impl Plan {
    /// Loops in the nest's own order, with nothing unrolled but the lanes.
    fn plain(nest: &Nest, vector: Option<usize>, lanes: i64) -> Self {
        let dims = 0..nest.dims.len();
        Self {
            order: dims.clone().collect(),
            unroll: dims.map(|dim| if Some(dim) == vector { lanes } else { 1 }).collect(),
            vector,
            lanes,
            hoists_loads: true,
            sweep: None,
            prefetch: None,
            prefetches_epilogue: false,
        }
    }
}

pub fn ceil_div(dividend: i64, divisor: i64) -> i64 {
    (dividend + divisor - 1) / divisor
}

/// The largest piece when `extent` is cut evenly into as few as possible of at most `limit`.
fn even_piece(extent: i64, limit: i64) -> i64 {
    ceil_div(extent, ceil_div(extent, limit.max(1)))
}

/// The lanes for `extent` elements, of at most `full`.
fn lanes_for(extent: i64, full: i64) -> i64 {
    full.min((extent as u64).next_power_of_two() as i64)
}

fn merged_dim(groups: &[Vec<usize>], dim: usize) -> usize {
    groups.iter().position(|group| group.contains(&dim)).expect("a dimension of several points")
}
