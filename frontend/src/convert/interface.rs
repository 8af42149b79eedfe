//! The ports of the public functions, once `--input-names`, `--output-names` and `--bind` have changed them.

use itertools::Itertools;
use tosa_aot_ir::{Tensor, ensure};

use super::bind;
use super::ports::DeclaredPort;
use crate::error::Result;
use crate::options::Options;
use crate::tree::Operation;

/// Each field has an entry for each function.
pub struct Interface {
    /// Those that are not bound.
    pub inputs: Vec<Vec<DeclaredPort>>,
    pub outputs: Vec<Vec<DeclaredPort>>,
    /// For each input that the file declares.
    pub constants: Vec<Vec<Option<Tensor>>>,
}

impl Interface {
    /// The names of the inputs may be for all that are declared, or for those that are left.
    pub fn new(
        functions: &[&Operation],
        mut inputs: Vec<Vec<DeclaredPort>>,
        mut outputs: Vec<Vec<DeclaredPort>>,
        options: &Options,
    ) -> Result<Self> {
        let Options { input_names, output_names, bound, .. } = options;
        let main = main_of(functions.iter().copied());
        let names_all = input_names.len() == inputs[main].len();
        if names_all {
            rename("input", &mut inputs[main], input_names)?;
        }
        let constants = bind::constants(bound, &inputs)?;
        for (ports, constants) in inputs.iter_mut().zip(&constants) {
            let mut constants = constants.iter();
            ports.retain(|_| constants.next().is_some_and(Option::is_none));
        }
        if !names_all {
            rename("input", &mut inputs[main], input_names)?;
        }
        rename("output", &mut outputs[main], output_names)?;
        Ok(Self { inputs, outputs, constants })
    }
}

/// The place of the function that names are for: `main`, or else the first.
pub fn main_of<'a>(mut public: impl Iterator<Item = &'a Operation>) -> usize {
    public.position(|function| function.attributes.get("sym_name") == Ok("main")).unwrap_or(0)
}

fn rename(kind: &str, ports: &mut [DeclaredPort], names: &[String]) -> Result<()> {
    const LISTED: usize = 16;
    if names.is_empty() {
        return Ok(());
    }
    ensure!(
        names.len() == ports.len(),
        "--{kind}-names has {} names, and the function has {} {kind}s: {}{}",
        names.len(),
        ports.len(),
        ports.iter().take(LISTED).map(|port| format!("{:?} ({})", port.name, port.ty)).join(", "),
        if ports.len() > LISTED { ", ..." } else { "" }
    );
    ensure!(names.iter().all(|name| !name.is_empty()), "--{kind}-names has an empty name");
    ensure!(names.iter().all_unique(), "--{kind}-names has a name twice");
    ports.iter_mut().zip(names).for_each(|(port, name)| port.name = name.clone());
    Ok(())
}
