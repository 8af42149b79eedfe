//! `--dim` for the dimensions of outputs. They bound the sizes that depend on values, where the graph does not.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{MAX_ELEMENTS, ValueId};
use tosa_aot_ir::size::{Atom, Symbol};
use tosa_aot_ir::{Diagnostic, Port, Size, ensure};

use super::names::{self, MEASURED};
use crate::build::{GraphBuilder, Measures, OpenSize};
use crate::convert::ports::DeclaredPort;
use crate::error::{Result, refuse};
use crate::limits;
use crate::options::{Bounds, Dimension};

/// What the flags say of one function.
pub struct OutputBounds<'a> {
    outputs: &'a [DeclaredPort],
    /// For each output, whether it is a state.
    is_kept: Vec<bool>,
    input_names: Vec<&'a str>,
    /// Each flag, with an output and an axis that it names.
    flags: Vec<(&'a Dimension, usize, usize)>,
    /// Of the open sizes, by their order.
    ranges: FxHashMap<usize, Bounds>,
    open_count: usize,
}

impl<'a> OutputBounds<'a> {
    pub fn new(
        dimensions: &'a [Dimension],
        inputs: &'a [DeclaredPort],
        outputs: &'a [DeclaredPort],
        is_kept: Vec<bool>,
    ) -> Self {
        let mut flags = Vec::new();
        for (flag, (output, port)) in dimensions.iter().cartesian_product(outputs.iter().enumerate()) {
            let named = port.named_dimensions().filter(|(_, name)| *name == flag.name).map(|(axis, _)| axis);
            // Where an input and an output have one name, it means the input.
            let spelled =
                names::axis_in(&flag.name, &port.name).filter(|_| inputs.iter().all(|it| it.name != port.name));
            flags.extend(named.chain(spelled).map(|axis| (flag, output, axis)));
        }
        let input_names =
            inputs.iter().flat_map(DeclaredPort::named_dimensions).map(|(_, name)| name).unique().collect();
        let ranges = dimensions.iter().filter_map(|flag| Some((names::axis_in(&flag.name, MEASURED)?, flag.bounds)));
        Self { outputs, is_kept, input_names, flags, ranges: ranges.collect(), open_count: 0 }
    }

    /// Gives a builder the ranges that are known.
    pub fn prepare(&self, measures: &mut Measures) {
        let count = self.ranges.keys().max().map_or(0, |last| last.min(&limits::OPERATORS) + 1);
        let range = |order| self.ranges.get(&order).map_or(measures.provisional.clone(), |it| it.least..=it.most);
        measures.open_ranges = (0..count).map(range).collect();
    }

    /// Holds the results of a function to their bounds.
    pub fn apply(&self, builder: &mut GraphBuilder, mut results: Vec<ValueId>) -> Result<Vec<ValueId>> {
        if !self.are_known(&builder.measures.open) {
            return Ok(results);
        }
        builder.origin.operator = "--dim";
        // Exporters often give an output's dimension the name of an input's that it does not equal.
        for &(flag, output, axis) in self.flags.iter().filter(|(flag, ..)| !self.input_names.contains(&&*flag.name)) {
            let (Dimension { name, bounds: bounds @ Bounds { least, most } }, mut ty) =
                (flag, builder.ty(results[output]).clone());
            let Some(&size) = ty.shape.get(axis).filter(|size| size.least() <= *most && *least <= size.most()) else {
                refuse!("--dim {name}={bounds} does not fit `{}`, which is a {ty}", self.outputs[output].name)
            };
            builder.require_at_most(*least, size)?;
            builder.require_at_most(size, *most)?;
            // The caller's buffer need be no larger than the flag says.
            if !self.is_kept[output] {
                ty.shape[axis] = size.clamp(*least, *most);
                results[output] = builder.slice(results[output], vec![Size::ZERO; ty.rank()], ty.shape)?;
            }
        }
        Ok(results)
    }

    fn are_known(&self, open: &[OpenSize]) -> bool {
        (0..open.len()).all(|order| self.ranges.contains_key(&order))
    }

    /// Finds the range of each open size that has none yet. Returns whether there were any.
    pub fn learn(&mut self, open: &[OpenSize], outputs: &[Port]) -> Result<bool> {
        self.open_count = open.len();
        if self.are_known(open) {
            return Ok(false);
        }
        let mut unbounded = Vec::new();
        for (order, own) in open.iter().enumerate() {
            let Some(symbol) = own.size.as_symbol().filter(|_| !self.ranges.contains_key(&order)) else { continue };
            let solved = self.flags.iter().filter_map(|&(flag, output, axis)| {
                Some((flag, solve(*outputs[output].sizes.get(axis)?, symbol, flag.bounds)?))
            });
            let mut range = None::<Bounds>;
            for (Dimension { name, bounds }, Bounds { least, most }) in solved {
                let so_far = range.get_or_insert(Bounds { least, most });
                *so_far = Bounds { least: so_far.least.max(least), most: so_far.most.min(most) };
                ensure!(so_far.is_valid(), "--dim {name}={bounds} allows no value for {}", own.what);
            }
            match range {
                Some(range) => _ = self.ranges.insert(order, range),
                None => unbounded.push((own, self.flag_for(order, symbol, outputs))),
            }
        }
        let Some((first, _)) = unbounded.first() else { return Ok(true) };
        let message = format!("{}: {} depends on values, so it needs a bound", first.origin.operator, first.what);
        let flags = unbounded.iter().map(|(_, flag)| flag).unique().join(" ");
        Err(Diagnostic::new(first.origin.location, message).with_remedy(format!("give the range, as in: {flags}")))
    }

    /// A flag that would bound an open size: by the first dimension of an output that can, or else directly.
    fn flag_for(&self, order: usize, symbol: &Symbol, outputs: &[Port]) -> String {
        let range_of = |size: Size| Bounds { least: size.least().max(0), most: size.most() };
        for (declared, port) in self.outputs.iter().zip(outputs) {
            let Some(axis) = port.sizes.iter().position(|&size| solve(size, symbol, range_of(size)).is_some()) else {
                continue;
            };
            let all_names = || self.outputs.iter().flat_map(|port| &port.dimension_names);
            let is_own = |name: &&String| {
                names::is_word(name)
                    && !self.input_names.contains(&&***name)
                    && all_names().filter(|it| it == name).count() == 1
            };
            let name = declared.dimension_names.get(axis).filter(is_own).cloned();
            let name = name.unwrap_or_else(|| names::of_axis(&port.name, axis));
            return names::dim_flag(&name, &range_of(port.sizes[axis]).to_string());
        }
        names::dim_flag(
            &names::of_axis(MEASURED, order),
            &Bounds { least: symbol.least, most: symbol.most }.to_string(),
        )
    }
}

/// The values of a symbol for which a size that grows with it may be within bounds. `None` if they have no end.
fn solve(size: Size, symbol: &Symbol, bounds: Bounds) -> Option<Bounds> {
    let at = |value: i64| {
        size.substitute(&|atom| matches!(atom, Atom::Symbol(own) if own == symbol).then_some(value.into()))
    };
    let most = first_where(|value| at(value).least() > bounds.most).filter(|_| size.symbols().contains(&symbol))? - 1;
    // Another measured size may be open too, and then its own bound means nothing yet.
    let is_alone = size.symbols().iter().all(|&other| other == symbol || !other.is_measured);
    let least = if is_alone { first_where(|value| at(value).most() >= bounds.least)? } else { 0 };
    Some(Bounds { least, most })
}

/// The least size for which something holds that holds for all greater ones too.
fn first_where(holds: impl Fn(i64) -> bool) -> Option<i64> {
    let (mut low, mut high) = (0, Some(MAX_ELEMENTS).filter(|&last| holds(last))?);
    while low < high {
        let middle = (low + high) / 2;
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    Some(low)
}

/// Refuses a `--dim` for an open size that no function has.
pub fn check_measured<'a>(
    dimensions: &[Dimension],
    functions: impl Iterator<Item = &'a OutputBounds<'a>>,
) -> Result<()> {
    let count = functions.map(|bounds| bounds.open_count).max().unwrap_or(0);
    for Dimension { name, .. } in dimensions {
        let exists = names::axis_in(name, MEASURED).is_none_or(|order| order < count);
        ensure!(exists, "--dim {name} is for no dimension: the model has {count} such sizes");
    }
    Ok(())
}
