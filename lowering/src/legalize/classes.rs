//! A few classes of size, each with a plan of its own over the same weights.
//!
//! ```text
//! if {batch} <= 1 and {tokens} <= 32: the function for those;  else if ...;  else: the function for every size
//! ```
//!
//! Tiles, tasks and strides are chosen for a bound. They serve sizes near it well, but give a small call too few tasks.

use itertools::Itertools;
use tosa_aot_ir::graph::{Function, Module};
use tosa_aot_ir::linalg::Item;
use tosa_aot_ir::size::{Requirement, Symbol};
use tosa_aot_ir::{DType, Size, shape};

use super::Legalizer;

/// The greatest value of each symbol that a caller chooses.
pub(super) type Class = Vec<(&'static Symbol, i64)>;

/// A first extent that can be 1 and stays below this is taken for a batch, which is most often 1.
const LARGEST_BATCH: i64 = 64;
/// Each class has this many times fewer elements than the next.
const SHRINKAGE: f64 = 4.0;
const MOST_SMALLER_CLASSES: i32 = 2;
/// A length below this needs no class of its own.
const SHORTEST_BOUND: i64 = 16;
/// A larger function keeps one plan, since each takes as long to compile.
const MOST_VALUES: usize = 20_000;

/// From the smallest. The one that takes every size is not among them.
pub(super) fn of(module: &Module, function: &Function, requirements: &[Requirement]) -> Vec<Class> {
    let symbols = function.signature.symbols().map(|(symbol, ..)| symbol).collect_vec();
    let is_leading = |symbol: &Symbol| {
        function
            .signature
            .inputs
            .iter()
            .any(|port| port.sizes.first().and_then(|size| size.as_symbol()) == Some(symbol))
    };
    let is_batch = |symbol: &Symbol| symbol.least <= 1 && symbol.most <= LARGEST_BATCH && is_leading(symbol);
    let lengths = symbols.iter().filter(|symbol| !is_batch(symbol)).count().max(1);
    let class = |level: i32| -> Class {
        let share = SHRINKAGE.powf(-f64::from(level) / lengths as f64);
        let bound = |symbol: &Symbol| match is_batch(symbol) {
            true => 1,
            false => round_up((symbol.most as f64 * share) as i64).max(SHORTEST_BOUND),
        };
        symbols.iter().map(|&symbol| (symbol, bound(symbol).clamp(symbol.least, symbol.most))).collect()
    };
    let is_smaller = |class: &Class| class.iter().any(|&(symbol, bound)| bound < symbol.most);
    // Operators are only known to make sense for sizes that some call can have.
    let is_possible = |class: &Class| {
        let bound = |symbol: &Symbol| class.iter().find(|own| own.0 == symbol).map_or(symbol.most, |own| own.1);
        let mut chosen = requirements.iter().filter(|own| own.slack().last_measured().is_none());
        chosen.all(|requirement| requirement.holds(&bound))
    };
    let mut classes = (1..=MOST_SMALLER_CLASSES).rev().map(class).collect_vec();
    // A model with state is mostly called for one step: a token, or a frame. Its other lengths then count the past.
    let steps = symbols.iter().find(|symbol| !is_batch(symbol)).filter(|symbol| symbol.least <= 1);
    if let Some(&steps) = steps.filter(|_| !module.variables.is_empty()) {
        let bound = |symbol| if symbol == steps || is_batch(symbol) { 1 } else { symbol.most };
        classes[0] = symbols.iter().map(|&symbol| (symbol, bound(symbol))).collect();
    }
    let is_affordable = |_: &Class| function.types.len() <= MOST_VALUES;
    classes.into_iter().filter(is_affordable).dedup().filter(is_smaller).filter(is_possible).collect()
}

/// To a number with two leading bits, which strides divide well.
fn round_up(number: i64) -> i64 {
    let unit = 1 << number.max(2).ilog2().saturating_sub(1);
    (number + unit - 1) / unit * unit
}

impl Legalizer<'_> {
    /// Appends the function once for each class and once for the rest, under branches that choose the first that fits.
    pub(super) fn for_each_class(&mut self, classes: &[Class], previous: Option<&Class>) {
        let Some((class, others)) = classes.split_first() else { return self.body() };
        let excess = class.iter().map(|&(symbol, bound)| Size::from(symbol.clone()) - bound).reduce(Size::max);
        let draft = self.builder.draft(shape![]);
        let fits = draft.size(excess.expect("a symbol"), DType::I64).lt(1);
        let condition = self.builder.emit(&draft, fits).value;

        let general = self.substitution.clone();
        // What the class before has taken is known only if that differs in one size alone.
        let taken = previous.and_then(|previous| previous.iter().filter(|own| !class.contains(own)).exactly_one().ok());
        let taken = taken.filter(|taken| class.iter().any(|own| own.0 == taken.0 && own.1 > taken.1));
        for &(symbol, most) in class {
            let least = taken.filter(|taken| taken.0 == symbol).map_or(symbol.least, |taken| taken.1 + 1);
            let atom = Size::from(symbol.clone()).as_atom().expect("a symbol");
            let narrowed = if least == most { most.into() } else { Symbol { least, most, ..symbol.clone() }.into() };
            self.substitution.add(atom, narrowed);
        }
        let (then_block, ()) = self.block(Self::body);
        self.substitution = general;
        let (else_block, ()) = self.block(|this| this.for_each_class(others, Some(class)));
        self.builder.block.push(Item::If { condition, then_block, else_block });
    }
}
