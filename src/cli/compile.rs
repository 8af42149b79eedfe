//! The command with no subcommand: a model to a library, or to the text of a stage.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use tosa_aot::{Error, Format, Model, Output, Stage, default_name};

use crate::arguments::CompileOptions;
use crate::terminal::{self, Progress};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// MLIR text, MLIR bytecode or a TOSA flatbuffer; - is standard input
    #[arg(required = true, value_hint = ValueHint::FilePath)]
    model: Option<PathBuf>,
    /// A .so, .a or .o file; with --emit, text [default then: standard output]
    #[arg(short, long, value_name = "PATH", required_unless_present = "emit")]
    output: Option<PathBuf>,
    /// Also write a self-contained header for C and C++
    #[arg(long, value_name = "PATH", conflicts_with = "emit")]
    header: Option<PathBuf>,
    /// Print a stage of the compilation
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
    #[command(flatten)]
    options: CompileOptions,
}

pub fn main(arguments: Arguments) -> Result<(), Error> {
    let Arguments { model, output, header, emit, options } = arguments;
    let (path, output) = (model.unwrap_or_default(), output.unwrap_or_else(|| "-".into()));
    let progress = Progress::new();
    if let Some(stage) = emit {
        let text = read(&path, &options, &progress)?.emit(stage)?;
        drop(progress);
        return terminal::write(&output, text.as_bytes());
    }
    Format::of(&output, options.freestanding)?;
    let mut files: Vec<_> =
        [Some(&path), Some(&output), header.as_ref()].into_iter().flatten().map(|path| Output::resolve(path)).collect();
    files.sort();
    if let Some(same) = files.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(Error::Usage(format!("`{}` is named twice, and would be overwritten", same[0].display())));
    }
    let model = read(&path, &options, &progress)?;
    progress.set("Compiling");
    let artifact = model.compile(&options.name.unwrap_or_else(|| default_name(&output)))?;
    progress.set("Linking");
    artifact.save(&output, header.as_deref())
}

pub fn read(path: &Path, options: &CompileOptions, progress: &Progress) -> Result<Model, Error> {
    if path == Path::new("-") {
        return Model::read(std::io::stdin(), Path::new("<stdin>"), &options.to_options());
    }
    progress.set("Reading");
    Model::open(path, &options.to_options())
}
