//! The files that a command reads and writes.

use std::path::{Path, PathBuf};

use tosa_aot::{Error, Output};

use crate::arguments::CompileOptions;

/// As a model, standard input; as an output, standard output.
pub const STANDARD: &str = "-";

/// Refuses a call in which an output, or standard output if the command `prints`, would overwrite another file of it.
pub fn check_distinct<'a>(
    model: &'a Path,
    options: &CompileOptions,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    prints: bool,
) -> Result<(), Error> {
    let model = if model == STANDARD { Path::new("/dev/stdin") } else { model };
    let streams = [prints.then_some(STANDARD), (options.explain || options.time_passes).then_some("/dev/stderr")];
    Output::check_distinct(
        inputs.into_iter().map(PathBuf::as_path).chain([model]),
        streams.into_iter().flatten().map(Path::new).chain(outputs.into_iter().map(PathBuf::as_path)),
    )
}
