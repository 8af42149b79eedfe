//! What dimensions are called, in files and in flags.

use itertools::Itertools;
use tosa_aot_ir::size::Symbol;
use tosa_aot_ir::{Size, ensure, graph};

use crate::convert::ports::DeclaredPort;
use crate::error::{Result, refuse};
use crate::options::{Bounds, Dimension};

/// `@measured[0]` is the first size that depends on values and has no bound in the graph, and so on.
pub const MEASURED: &str = "@measured";

/// Refuses a `--dim` that is for no dimension.
pub fn check_names(
    dimensions: &[Dimension],
    inputs: &[Vec<DeclaredPort>],
    outputs: &[Vec<DeclaredPort>],
) -> Result<()> {
    let with_words = |name| Formula::parse(name).map(|formula| formula.words()).into_iter().flatten().chain([name]);
    let [of_inputs, of_outputs] = [inputs, outputs]
        .map(|ports| ports.iter().flatten().flat_map(DeclaredPort::named_dimensions).map(|(_, name)| name));
    let of_inputs = of_inputs.flat_map(with_words).unique().collect_vec();
    let of_outputs = of_outputs.unique().filter(|name| !of_inputs.contains(name)).collect_vec();
    for Dimension { name, bounds } in dimensions {
        let ports = inputs.iter().chain(outputs).flatten().map(|port| &*port.name);
        let is_axis = ports.chain([MEASURED]).any(|port| axis_in(name, port).is_some());
        if !is_axis && !of_inputs.contains(&&**name) && !of_outputs.contains(&&**name) {
            let others = if of_outputs.is_empty() { "" } else { "; the outputs have: " };
            let others = format!("{others}{}", of_outputs.join(", "));
            if of_inputs.is_empty() {
                refuse!("--dim {name} is for no dimension: the inputs name none, so use --input-shape{others}");
            }
            refuse!("--dim {name} is for no dimension; the inputs have: {}{others}", of_inputs.join(", "));
        }
        // An input's own type is held to the limit.
        let is_too_large = !of_inputs.contains(&&**name) && bounds.most >= graph::MAX_ELEMENTS;
        ensure!(!is_too_large, "--dim {name}={bounds} is over the limit of 2^{}", graph::MAX_ELEMENTS.ilog2());
        ensure!(dimensions.iter().all(|it| it.name != *name || it.bounds == *bounds), "--dim {name} is given twice");
    }
    Ok(())
}

/// The name that any dimension goes by, whether the file gives it another or not.
pub fn of_axis(port: &str, axis: usize) -> String {
    format!("{port}[{axis}]")
}

/// The axis, if the name is one that [`of_axis`] gives for this port.
pub fn axis_in(name: &str, port: &str) -> Option<usize> {
    name.strip_prefix(port)?.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
}

/// Some exporters give every dynamic dimension one name, which says nothing of their sizes.
pub fn is_placeholder(name: &str) -> bool {
    !name.contains(char::is_alphabetic) || ["None", "unk", "unknown", "dynamic"].contains(&name)
}

pub fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
}

/// As a shell needs it.
pub fn dim_flag(name: &str, sizes: &str) -> String {
    match is_word(name) {
        true => format!("--dim {name}={sizes}"),
        false => format!("--dim '{}={sizes}'", name.replace('\'', r"'\''")),
    }
}

/// A name read as a sum of products, such as `past + 2*new - 1`. Each product is a sign and its factors.
pub struct Formula<'a>(Vec<(i64, Vec<&'a str>)>);

impl<'a> Formula<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        /// Keeps its value within [`graph::MAX_SIZE_COMPLEXITY`].
        const LONGEST: usize = graph::MAX_SIZE_COMPLEXITY as usize;
        let products = name.split('+').flat_map(|sum| sum.split(" - ").enumerate()).map(|(place, product)| {
            (if place == 0 { 1 } else { -1 }, product.split('*').map(str::trim).collect::<Vec<_>>())
        });
        let formula = Self(products.collect());
        (name.len() <= LONGEST && formula.factors().all(is_word)).then_some(formula)
    }

    fn factors(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().flat_map(|(_, factors)| factors).copied()
    }

    /// The names within it.
    pub fn words(&self) -> Vec<&'a str> {
        self.factors().filter(|factor| factor.parse::<i64>().is_err()).collect()
    }

    /// `None` if it has no word, or one that has no bounds.
    pub fn bounds(&self, bounds_of: impl Fn(&str) -> Option<Bounds>) -> Option<Bounds> {
        let words = Some(self.words()).filter(|words| !words.is_empty())?;
        let factor = |factor: &&str| {
            let Some(number) = words.iter().position(|word| word == factor) else {
                return factor.parse().ok().map(Size::fixed);
            };
            bounds_of(factor).map(|bounds| symbol(number, factor, bounds))
        };
        let product =
            |(sign, factors): &(i64, Vec<&str>)| Some(factors.iter().map(factor).product::<Option<Size>>()? * sign);
        let size = self.0.iter().map(product).sum::<Option<Size>>()?;
        Some(Bounds { least: size.least().max(0), most: size.most() }).filter(|bounds| bounds.is_valid())
    }
}

/// The extent of an input. It is fixed if the bounds are.
pub fn symbol(number: usize, name: &str, Bounds { least, most }: Bounds) -> Size {
    Symbol { number: number as u32, name: name.into(), least, most, is_measured: false }.into()
}
