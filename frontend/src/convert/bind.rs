//! `--bind`: finds the input that each array of a checkpoint is for.
//!
//! A name is a path, however it is spelled. An array's may lack the start of its input's, which JAX takes from the
//! argument:
//!
//! ```text
//! state['layers'][0]['kernel'].value      takes      layers/0/kernel      or      layers.0.kernel
//! ```

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::{Diagnostic, Tensor, TensorType, ValueType, graph};

use super::ports::DeclaredPort;
use crate::error::{Result, refusal};
use crate::options::NamedArray;
use crate::tree::elements;

/// What Flax and PyTorch's wrappers put before the paths of a model.
const WRAPPERS: [&str; 4] = ["params", "model", "module", "_orig_mod"];

/// For each input of each function, the constant that takes its place, if any.
pub fn constants(arrays: &[NamedArray], functions: &[Vec<DeclaredPort>]) -> Result<Vec<Vec<Option<Tensor>>>> {
    if arrays.is_empty() {
        return Ok(functions.iter().map(|ports| vec![None; ports.len()]).collect());
    }
    let (mut constants, mut is_used) = (Vec::new(), vec![false; arrays.len()]);
    for ports in functions {
        let (inputs, mut bound) = (Inputs::new(ports), vec![None::<&NamedArray>; ports.len()]);
        for (array, is_used) in arrays.iter().zip(&mut is_used) {
            let Some(index) = inputs.find(array)? else { continue };
            if let Some(other) = bound[index].replace(array) {
                let (port, other, file) = (quoted(&ports[index].name), quoted(&other.name), quoted(&other.file));
                return Err(refuse(array, format!("is for the input {port}, and so is {other} of {file}")));
            }
            *is_used = true;
        }
        let each = bound.iter().zip(ports).map(|(array, port)| array.map(|it| constant(it, port, ports)).transpose());
        constants.push(each.try_collect()?);
    }
    let mut unused = arrays.iter().zip(is_used).filter(|&(_, is_used)| !is_used).map(|(array, _)| array);
    let Some(first) = unused.next() else { return Ok(constants) };
    let others = match unused.count() {
        0 => String::new(),
        count => format!(", like {count} more of the arrays"),
    };
    Err(refuse(first, format!("names no input{others}")).with_remedy(format!(
        "the nearest inputs are: {}\nJAX names its arguments only with `debug_info=True`, and drops those that are \
         unused unless `jit` has `keep_unused=True`",
        nearest(first, functions.iter().flatten())
    )))
}

/// The inputs of a function, by each way that their paths end.
struct Inputs<'a> {
    ports: &'a [DeclaredPort],
    /// Each with the number of parts that come before that.
    by_ending: FxHashMap<Vec<&'a str>, Vec<(usize, usize)>>,
}

impl<'a> Inputs<'a> {
    fn new(ports: &'a [DeclaredPort]) -> Self {
        const MOST_SKIPPED: usize = 8;
        let mut by_ending = FxHashMap::<_, Vec<_>>::default();
        for (index, port) in ports.iter().enumerate() {
            let path = path(&port.name);
            // Flax's NNX holds each array in a `value`, which a checkpoint may leave out.
            let plain = port.name.ends_with(".value").then(|| &path[..path.len() - 1]);
            for path in plain.into_iter().chain([&path[..]]) {
                for skipped in 0..path.len().min(MOST_SKIPPED) {
                    by_ending.entry(path[skipped..].to_vec()).or_default().push((skipped, index));
                }
            }
        }
        Self { ports, by_ending }
    }

    /// The input whose path has least before that of the array.
    fn find(&self, array: &NamedArray) -> Result<Option<usize>> {
        let path = path(&array.name);
        let wrappers = path.iter().take_while(|part| WRAPPERS.contains(part)).count();
        let Some(found) = (0..=wrappers).find_map(|skipped| self.by_ending.get(&path[skipped..])) else {
            return Ok(self.ports.iter().position(|port| port.name == array.name));
        };
        let best = found.iter().min_set_by_key(|&&(skipped, index)| (self.ports[index].name != array.name, skipped));
        match best.into_iter().map(|&(_, index)| index).unique().exactly_one() {
            Ok(index) => Ok(Some(index)),
            Err(all) => {
                let names = all.take(NEAREST).map(|index| quoted(&self.ports[index].name)).join(", ");
                Err(refuse(array, format!("could be for several inputs: {names}"))
                    .with_remedy("give it the whole name"))
            }
        }
    }
}

fn path(name: &str) -> Vec<&str> {
    name.split(['.', '/', '[', ']', '\'', '"']).filter(|part| !part.is_empty()).collect()
}

fn constant(array: &NamedArray, port: &DeclaredPort, all: &[DeclaredPort]) -> Result<Tensor> {
    let fitting = |port: &DeclaredPort| {
        let dtype = port.ty.part().dtype().ok()?;
        let shape = if port.ty.is_complex() { array.shape.strip_suffix(&[2])? } else { &array.shape };
        let fits = array.dtypes.contains(&dtype.in_signature())
            && port.ty.part().admits(&ValueType::from(&TensorType::new(dtype, shape)));
        fits.then(|| TensorType::new(dtype.in_signature(), &array.shape[..]))
    };
    let Some(ty) = fitting(port) else {
        let (own, name) = (TensorType::new(array.dtypes[0], &array.shape[..]), quoted(&port.name));
        let error = refuse(array, format!("is a {own}, but the input {name} is a {}", port.ty));
        let is_transposed =
            |extents: &[Option<i64>]| extents.iter().rev().copied().eq(own.shape.iter().map(|&it| Some(it)));
        let mut others = all.iter().filter(|other| fitting(other).is_some()).peekable();
        let mut remedies = vec![match others.peek() {
            Some(_) => format!("the nearest inputs that it fits are: {}", nearest(array, others)),
            None => format!("it fits no input; the nearest are: {}", nearest(array, all.iter())),
        }];
        if port.ty.extents().is_some_and(is_transposed) && own.shape.iter().ne(own.shape.iter().rev()) {
            remedies.push("PyTorch stores the transpose of a Flax kernel".into());
        }
        return Err(error.with_remedy(remedies.join("\n")));
    };
    graph::verify_type(&(&ty).into())?;
    if array.data.len() != ty.bytes() {
        return Err(refuse(array, format!("has {} bytes, but a {ty} needs {}", array.data.len(), ty.bytes())));
    }
    if ty.dtype.is_padded() {
        let narrow = array.data.chunks(ty.dtype.bytes()).flat_map(|bytes| &bytes[..elements::stored_bytes(ty.dtype)]);
        return Ok(elements::canonical(ty.clone(), narrow.copied().collect()));
    }
    Ok(elements::canonical(ty, array.data.clone()))
}

const NEAREST: usize = 3;

/// Compares the ends of paths, since their starts may differ.
fn nearest<'a>(array: &NamedArray, ports: impl Iterator<Item = &'a DeclaredPort>) -> String {
    let own = path(&array.name);
    let wanted = format!("{:.200}", own.join("."));
    let distance = |name: &&str| {
        let path = path(name.strip_suffix(".value").unwrap_or(name));
        strsim::levenshtein(&wanted, &format!("{:.200}", path[path.len().saturating_sub(own.len())..].join(".")))
    };
    ports.map(|port| &*port.name).unique().sorted_by_cached_key(distance).take(NEAREST).map(quoted).join(", ")
}

fn refuse(array: &NamedArray, fault: String) -> Diagnostic {
    refusal(format!("--bind: {} of {} {fault}", quoted(&array.name), quoted(&array.file)))
}

/// JAX's names are full of quotes, so only control characters are escaped.
fn quoted(name: &str) -> String {
    let escape = |it: char| if it.is_control() { it.escape_default().to_string() } else { it.to_string() };
    format!("`{}`", name.chars().take(200).map(escape).join(""))
}
