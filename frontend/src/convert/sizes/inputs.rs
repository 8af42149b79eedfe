//! Gives each axis of each input a size: a number, or a symbol with bounds.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tosa_aot_ir::{Diagnostic, Port, Size, ValueType, ensure};

use super::names::{self, Formula};
use crate::convert::ports::DeclaredPort;
use crate::error::{Result, refusal, refuse};
use crate::options::{Bounds, Dimension, InputShape, Options};

/// An input, and the bounds that its axes have so far.
struct Input<'a> {
    port: &'a DeclaredPort,
    /// `None` while the rank is unknown.
    extents: Option<Vec<Option<Bounds>>>,
}

impl<'a> Input<'a> {
    fn new(port: &'a DeclaredPort) -> Self {
        let bounds = |extents: &[Option<i64>]| extents.iter().map(|extent| extent.map(Bounds::from)).collect();
        Self { port, extents: port.ty.extents().map(bounds) }
    }

    fn is_open(&self) -> bool {
        self.extents.as_ref().is_none_or(|extents| extents.contains(&None))
    }

    /// The dimensions that have a name, each with its axis and its bounds.
    fn named(&self) -> impl Iterator<Item = (usize, &'a str, Option<Bounds>)> {
        self.port.named_dimensions().filter_map(|(axis, name)| Some((axis, name, *self.extents.as_ref()?.get(axis)?)))
    }

    /// Bounds the axes that have no bounds yet.
    fn fill(&mut self, bounds_of: impl Fn(usize, &str) -> Option<Bounds>) {
        for (axis, extent) in self.extents.iter_mut().flatten().enumerate() {
            *extent = extent.or_else(|| bounds_of(axis, self.port.dimension_names.get(axis).map_or("", |name| name)));
        }
    }

    /// False if the axis has other bounds, or there is none such.
    fn set(&mut self, axis: usize, bounds: Bounds) -> bool {
        let extent = self.extents.as_mut().and_then(|extents| extents.get_mut(axis));
        extent.is_some_and(|extent| *extent.get_or_insert(bounds) == bounds)
    }

    fn spell(&self, open: &str) -> Option<String> {
        Some(self.extents.as_ref()?.iter().map(|extent| extent.map_or(open.to_owned(), |it| it.to_string())).join("x"))
    }

    fn describe(&self) -> String {
        match (self.spell("?"), self.port.ty.element()) {
            (Some(shape), Ok(element)) if !shape.is_empty() => format!("tensor<{shape}x{element}>"),
            _ => self.port.ty.to_string(),
        }
    }
}

/// The inputs of each function. `blame` is given a refusal and the function that it is about.
pub fn inputs(
    functions: &[Vec<DeclaredPort>],
    options: &Options,
    blame: impl Fn(usize, Diagnostic) -> Diagnostic,
) -> Result<Vec<Vec<Port>>> {
    let Options { input_shapes: shapes, dimensions, .. } = options;
    let mut given = shapes.iter().flat_map(|shape| &shape.shape).chain(dimensions.iter().map(|it| &it.bounds));
    if let Some(bounds) = given.find(|bounds| !bounds.is_valid()) {
        refuse!("expected a size or a rising range, found {bounds}");
    }
    let mut all = functions.iter().map(|ports| ports.iter().map(Input::new).collect_vec()).collect_vec();
    all.iter_mut().flatten().try_for_each(|input| apply_dimensions(input, dimensions))?;
    let is_open = |inputs: &[Input]| inputs.iter().any(Input::is_open);
    let any_open = all.iter().any(|inputs| is_open(inputs));
    // The shapes are for the functions that need them. If none does, they are still checked.
    let targets = |inputs: &Vec<Input>| {
        if any_open && !is_open(inputs) { vec![None; shapes.len()] } else { targets(inputs, shapes) }
    };
    let targets = all.iter().map(targets).collect_vec();
    if let Some(unused) = (0..shapes.len()).find(|&shape| targets.iter().all(|targets| targets[shape].is_none())) {
        let names = functions.iter().flatten().map(|port| &port.name).unique().join(", ");
        let given = shapes[unused].argument.clone().unwrap_or_else(|| shapes[unused].shape.iter().join("x"));
        refuse!("--input-shape {given} is for no argument; the arguments are: {names}");
    }
    let ports = |mut inputs: Vec<Input>, targets: &[Option<usize>]| {
        apply_shapes(&mut inputs, targets, shapes)?;
        infer_rest(&mut inputs, dimensions);
        if is_open(&inputs) { Err(refuse_open(&inputs)) } else { ports(&inputs) }
    };
    izip!(0.., all, targets).map(|(at, inputs, targets)| ports(inputs, &targets).map_err(|it| blame(at, it))).collect()
}

fn apply_dimensions(input: &mut Input, dimensions: &[Dimension]) -> Result<()> {
    let port = input.port;
    for Dimension { name, bounds } in dimensions {
        let named = port.named_dimensions().filter(|(_, own)| own == name).map(|(axis, _)| axis);
        for axis in named.chain(names::axis_in(name, &port.name)) {
            let fits = input.set(axis, *bounds);
            ensure!(fits, "--dim {name}={bounds} does not fit `{}`, which is a {}", port.name, input.describe());
        }
    }
    Ok(())
}

/// The input that each shape is for.
fn targets(inputs: &[Input], shapes: &[InputShape<Bounds>]) -> Vec<Option<usize>> {
    let named = |name: &String| {
        let index = name.parse().ok().filter(|&index| index < inputs.len());
        inputs.iter().position(|input| input.port.name == *name).or(index)
    };
    let taken = shapes.iter().filter_map(|shape| named(shape.argument.as_ref()?)).collect_vec();
    let takes_all = shapes.len() == inputs.len() || !inputs.iter().any(Input::is_open);
    let mut free = (0..inputs.len()).filter(|index| !taken.contains(index) && (takes_all || inputs[*index].is_open()));
    shapes.iter().map(|shape| shape.argument.as_ref().map_or_else(|| free.next(), named)).collect()
}

fn apply_shapes(inputs: &mut [Input], targets: &[Option<usize>], shapes: &[InputShape<Bounds>]) -> Result<()> {
    ensure!(targets.iter().flatten().all_unique(), "--input-shape is given twice for one argument");
    // An unsupported type is refused first, since no shape would mend it.
    for input in &*inputs {
        input.port.ty.element()?;
    }
    for (target, InputShape { shape, .. }) in targets.iter().zip(shapes) {
        let Some(input) = target.map(|target| &mut inputs[target]) else { continue };
        let before = input.describe();
        let fits = input.extents.get_or_insert(vec![None; shape.len()]).len() == shape.len()
            && shape.iter().enumerate().all(|(axis, &bounds)| input.set(axis, bounds));
        ensure!(
            fits,
            "--input-shape {} does not fit `{}`, which is a {before}",
            shape.iter().join("x"),
            input.port.name
        );
    }
    Ok(())
}

/// The bounds of each name, unless the inputs give it several.
fn bounds_by_name<'a>(inputs: &[Input<'a>]) -> FxHashMap<&'a str, Bounds> {
    let named = inputs.iter().flat_map(Input::named).filter_map(|(_, name, bounds)| Some((name, bounds?)));
    let all = named.unique().into_group_map().into_iter();
    all.filter_map(|(name, bounds)| Some((name, bounds.into_iter().exactly_one().ok()?))).collect()
}

/// A name has the bounds that it has in another input, or those of the formula that it is. Last come the defaults.
fn infer_rest(inputs: &mut [Input], dimensions: &[Dimension]) {
    let mut known = bounds_by_name(inputs);
    known.extend(dimensions.iter().map(|it| (&*it.name, it.bounds)));
    let bounds_of = |name: &str| known.get(name).copied();
    for input in inputs {
        let default = input.port.default_shape.as_deref().unwrap_or_default();
        input.fill(|_, name| bounds_of(name).or_else(|| Formula::parse(name)?.bounds(bounds_of)));
        input.fill(|axis, _| default.get(axis).map(|&size| size.into()));
    }
}

/// The axes that have one name, and one range, have one symbol.
fn ports(inputs: &[Input]) -> Result<Vec<Port>> {
    let (shareable, mut shared, mut count) = (bounds_by_name(inputs), FxHashMap::default(), 0);
    let mut ports = Vec::new();
    for Input { port, extents } in inputs {
        let mut shape = Vec::new();
        for (axis, &bounds) in extents.iter().flatten().flatten().enumerate() {
            let name = port.dimension_names.get(axis).map(String::as_str);
            let name = name.filter(|name| shareable.contains_key(name) && !names::is_placeholder(name));
            let mut symbol = || {
                let name = name.filter(|name| names::is_word(name));
                count += 1;
                names::symbol(count - 1, &name.map_or_else(|| names::of_axis(&port.name, axis), str::to_owned), bounds)
            };
            shape.push(match name {
                _ if bounds.least == bounds.most => Size::fixed(bounds.most),
                Some(name) => *shared.entry(name).or_insert_with(symbol),
                None => symbol(),
            });
        }
        ports.push(port.port(ValueType::new(port.ty.part().dtype()?, shape))?);
    }
    Ok(ports)
}

fn refuse_open(inputs: &[Input]) -> Diagnostic {
    let open = || inputs.iter().enumerate().filter(|(_, input)| input.is_open());
    let known = bounds_by_name(inputs);
    let flags_of = |index: usize, input: &Input, sizes: &str| {
        let named = input.named().filter(|(.., bounds)| bounds.is_none()).map(|(_, name, _)| name).collect_vec();
        let count = input.extents.as_ref().map(|extents| extents.iter().filter(|extent| extent.is_none()).count());
        let words = |name: &&str| {
            let words = Formula::parse(name).filter(|_| !names::is_placeholder(name))?.words();
            let flags = words.into_iter().filter(|word| !known.contains_key(word));
            Some(flags.map(|word| names::dim_flag(word, sizes)).collect_vec()).filter(|flags| !flags.is_empty())
        };
        match named.iter().map(words).collect::<Option<Vec<_>>>() {
            Some(flags) if count == Some(named.len()) && named.iter().all_unique() => flags.concat(),
            _ => vec![format!("--input-shape {index}={}", input.spell(sizes).unwrap_or("DIMS".into()))],
        }
    };
    let flags = |sizes| open().flat_map(|(index, input)| flags_of(index, input, sizes)).unique().join(" ");
    let types = open().map(|(_, input)| format!("`{}` is a {}", input.port.name, input.describe())).join(", ");
    refusal(format!("each dimension needs a size or a range, but {types}")).with_remedy(format!(
        "give the sizes, as in: {}\nor ranges for those that vary from call to call, as in: {}",
        flags("1"),
        flags("1..16")
    ))
}
