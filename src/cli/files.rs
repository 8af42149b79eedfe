//! The files that a command reads and writes.

use std::path::{Path, PathBuf};

use tosa_aot::{Error, Output};

use crate::arguments::CompileOptions;

/// As a model, standard input; as an output, standard output.
pub const STANDARD: &str = "-";

/// Refuses a call in which an output, or standard output if the command `prints`, would overwrite another file of it.
pub fn check_distinct<'a>(
    model: &'a Path,
    options: &'a CompileOptions,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    prints: bool,
) -> Result<Written, Error> {
    let model = if model == STANDARD { Path::new("/dev/stdin") } else { model };
    let streams = [prints.then_some(STANDARD), (options.explain || options.time_passes).then_some("/dev/stderr")];
    let [tuning_read, tuning_written] = options.tuning_files();
    let outputs = outputs.into_iter().chain(tuning_written).cloned();
    let written = Written(streams.into_iter().flatten().map(PathBuf::from).chain(outputs).collect());
    written.check_against(inputs.into_iter().chain(tuning_read).map(PathBuf::as_path).chain([model]))?;
    Ok(written)
}

/// All that a command writes. Only the model can say which files hold its weights, so those are checked later.
pub struct Written(Vec<PathBuf>);

impl Written {
    pub fn check_against<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
        let inputs: Vec<&Path> = inputs.into_iter().collect();
        Output::check_distinct(inputs, self.0.iter().map(PathBuf::as_path))
    }
}
