//! The columns of a tile, and of the panels that its weights are packed in.

use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_lowering::likely;

use super::{Contraction, cheapest_of};
use crate::nest::Nest;
use crate::schedule::plan::VECTORS_OF_WORDS;

const MOST_VECTORS: i64 = 8;
/// Memory is faster the longer the pieces that a product takes or skips.
const MOST_SPARSE_VECTORS: i64 = 16;
const PANELS_TO_SHARE: i64 = 16;
/// How much slower a product may be, to read the same weights as the code for other CPUs. A tile that spans several
/// panels is taken to be as much slower.
const COST_OF_SHARING: f64 = 1.03;
/// A few panels with a narrower one at the end are shared unevenly among threads, and that one needs code of its own.
/// Crossed tiles are fastest at three vectors, which seldom divide the columns, and have much code.
const COST_OF_RAGGED_PANELS: f64 = 1.06;
const FEWEST_RAGGED_PANELS: i64 = 32;

impl Contraction {
    /// For each of the contractions on one weight, the width of its tile and that of its panels. All have the same
    /// panels, unless their vectors differ. A tile is one panel, unless other readers want narrower ones or other CPUs
    /// read them too.
    pub fn shared_widths(contractions: &[(&Self, &Nest)]) -> Vec<(i64, i64)> {
        let prices = contractions.iter().map(|(own, nest)| own.width_prices(nest)).collect_vec();
        // With a `factor` for each width, which is `None` for one that does not suit the panels.
        let cheapest = |panel: i64, factor: &dyn Fn(i64) -> Option<f64>| {
            let own = |((own, _), prices): (&(&Self, _), &Vec<(i64, f64)>)| {
                let prices = prices.iter().filter(|_| own.can_read_panels_of(panel));
                cheapest_of(prices.filter_map(|&(width, cycles)| Some((width, cycles * factor(width)?))))
            };
            let chosen: Vec<(i64, f64)> = contractions.iter().zip(&prices).map(own).collect::<Option<_>>()?;
            let costs = contractions.iter().zip(&chosen).map(|((_, nest), &(_, cycles))| (&nest.dims, cycles));
            let cycles = likely::joint_cost(costs);
            Some((chosen.iter().map(|&(width, _)| (width, panel)).collect_vec(), cycles))
        };
        let in_whole_panels = |&(panel, _): &(i64, f64)| {
            let factor = |width: i64| if width == panel { 1.0 } else { COST_OF_SHARING };
            cheapest(panel, &|width| (width % panel == 0).then(|| factor(width)))
        };
        let Some((widths, cycles)) = cheapest_of(prices[0].iter().filter_map(in_whole_panels)) else {
            return contractions.iter().map(|(own, _)| (own.width, own.panel)).collect();
        };
        let Self { target, vectors, .. } = contractions[0].0;
        let shared = target.shared_panel_bits.and_then(|bits| {
            let panel = vectors.lanes * i64::from((bits / target.vector_bits).max(1));
            cheapest(panel, &|width| (width % panel == 0 || panel % width == 0).then_some(1.0))
        });
        shared.filter(|&(_, own)| own <= cycles * COST_OF_SHARING).map_or(widths, |(shared, _)| shared)
    }

    /// A vector lies within one panel, and the steps that share a vector follow each other there.
    fn can_read_panels_of(&self, panel: i64) -> bool {
        if self.narrow.is_some() { panel == self.vectors.lanes } else { panel % self.loaded_columns() == 0 }
    }

    /// The columns that one load of weights has.
    fn loaded_columns(&self) -> i64 {
        self.vectors.lanes * if self.sparse.is_some_and(|own| own.makes_words) { VECTORS_OF_WORDS } else { 1 }
    }

    /// Whether the weight of these contractions is to be packed as `smmla` takes it. One row alone gains nothing by that.
    pub fn share_zipped_steps(contractions: &[(&Self, &Nest)]) -> bool {
        contractions.iter().all(|(own, _)| own.instruction_block > 1)
            && contractions.iter().any(|(own, _)| !own.rows.is_empty())
    }

    /// Each width that its tile may have, with the cycles that the product is then likely to take.
    pub(super) fn width_prices(&self, nest: &Nest) -> Vec<(i64, f64)> {
        // Tiles keep a fixed input in cache. One that varies may be read again for each panel.
        let price = if nest.dims.varies() { Self::cycles } else { Self::arithmetic_cycles };
        let cycles = |changed: Self| likely::cost(&nest.dims, |extents| price(&changed, nest, extents));
        let columns = nest.dims[self.column].extent;
        let is_ragged = |width: i64| self.is_crossed && columns % width != 0 && columns / width < FEWEST_RAGGED_PANELS;
        let factor = |width: i64| if is_ragged(width) { COST_OF_RAGGED_PANELS } else { 1.0 };
        self.widths(nest).map(|width| (width, factor(width) * cycles(Self { width, ..self.clone() }))).collect()
    }

    fn widths(&self, nest: &Nest) -> impl Iterator<Item = i64> + use<> {
        let lanes = self.vectors.lanes;
        // A single row uses each vector of weights once, so those need no registers of their own.
        let registers = if self.has_one_row(nest) { self.registers - 1 } else { self.registers / 2 };
        let widest = if self.sparse.is_some() { MOST_SPARSE_VECTORS } else { MOST_VECTORS };
        let most = ceil_div(nest.dims[self.column].extent, lanes).min(widest).min(registers);
        // One row waits for large weights at any width, and each thread that has a panel brings more bandwidth.
        let shared = ceil_div(nest.dims[self.column].extent, lanes * PANELS_TO_SHARE).max(widest / 2);
        let most = if self.has_one_row(nest) && self.has_large_weights { most.min(shared) } else { most };
        let step = self.loaded_columns();
        (1..=ceil_div(most * lanes, step)).map(move |loads| loads * step)
    }
}
