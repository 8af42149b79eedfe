//! Finds the ports that `--state` names.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::Diagnostic;

use crate::convert::ports::DeclaredPort;
use crate::error::{Result, refusal, refuse};
use crate::options::State;

/// One tensor that is kept. A function may have either of its ports, or both, or neither.
pub struct Pair {
    /// As it would be written with no `*`.
    pub flag: State,
    /// The index of the input in each function.
    pub inputs: Vec<Option<usize>>,
    pub outputs: Vec<Option<usize>>,
}

/// The inputs, or the outputs, of each function.
struct Side<'a> {
    word: &'static str,
    ports: &'a [Vec<DeclaredPort>],
    places: Vec<FxHashMap<&'a str, usize>>,
}

impl<'a> Side<'a> {
    fn new(word: &'static str, ports: &'a [Vec<DeclaredPort>]) -> Self {
        let places =
            |own: &'a Vec<DeclaredPort>| own.iter().enumerate().rev().map(|(at, it)| (&*it.name, at)).collect();
        Self { word, ports, places: ports.iter().map(places).collect() }
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.ports.iter().flatten().map(|port| &*port.name).unique()
    }

    /// Where each function has the port of this name or index. `None` if none has it.
    fn find(&self, key: &str) -> Option<Vec<Option<usize>>> {
        let named = self.places.iter().map(|places| places.get(key).copied()).collect_vec();
        let indexed = self.ports.iter().map(|own| key.parse().ok().filter(|&index| index < own.len())).collect();
        [named, indexed].into_iter().find(|places| places.iter().any(Option::is_some))
    }

    fn refuse(&self, flag: &State, key: &str) -> Diagnostic {
        const LISTED: usize = 16;
        let rest = if self.names().nth(LISTED).is_some() { ", ..." } else { "" };
        let names = self.names().take(LISTED).join(", ");
        refusal(format!("--state {flag}: no {0} is `{key}`; the {0}s are: {names}{rest}", self.word))
    }
}

pub fn pairs(flags: &[State], inputs: &[Vec<DeclaredPort>], outputs: &[Vec<DeclaredPort>]) -> Result<Vec<Pair>> {
    let (inputs, outputs) = (Side::new("input", inputs), Side::new("output", outputs));
    let mut pairs = Vec::new();
    for given in flags {
        let flags = expand(given, &outputs);
        let Some(first) = flags.first().cloned() else { return Err(outputs.refuse(given, &given.output)) };
        let (count, has_output) = (pairs.len(), outputs.find(&first.output).is_some());
        let pair =
            |flag: State| Some(Pair { inputs: inputs.find(&flag.input)?, outputs: outputs.find(&flag.output)?, flag });
        pairs.extend(flags.into_iter().filter_map(pair));
        if pairs.len() == count {
            return Err(if has_output {
                inputs.refuse(given, &first.input)
            } else {
                outputs.refuse(given, &first.output)
            });
        }
    }
    let pairs = pairs.into_iter().unique_by(|pair| (pair.inputs.clone(), pair.outputs.clone())).collect_vec();
    let taken = pairs.iter().flat_map(|pair| pair.inputs.iter().enumerate().filter_map(|(at, &it)| Some((at, it?))));
    if let Some((function, index)) = taken.duplicates().next() {
        refuse!("--state gives two outputs to the input `{}`", inputs.ports[function][index].name);
    }
    Ok(pairs)
}

/// The flag for each output that a `*` lets it stand for.
fn expand(flag: &State, outputs: &Side) -> Vec<State> {
    let Some((before, after)) = flag.output.split_once('*') else { return vec![flag.clone()] };
    let filled = |name: &str| {
        let text = name.strip_prefix(before)?.strip_suffix(after)?;
        Some(State { output: name.to_owned(), input: flag.input.replacen('*', text, 1) })
    };
    outputs.names().filter_map(filled).collect()
}
