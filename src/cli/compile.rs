//! The command with no subcommand: a model to a library, or to the text of a stage.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use tosa_aot::{Artifact, Error, Format, Model, Output, Stage, default_name};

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
    emit: Option<StageName>,
    #[command(flatten)]
    options: CompileOptions,
}

/// The values of `--emit`.
#[derive(Clone, Copy, ValueEnum)]
enum StageName {
    /// TOSA 1.0, as MLIR
    Tosa,
    /// The linalg dialect, as MLIR, before fusion
    Linalg,
    /// Vectorized loop nests, and the steps that call them
    Loops,
    /// LLVM IR
    Llvm,
    /// Cranelift IR
    Clif,
    /// Assembly
    Asm,
}

impl From<StageName> for Stage {
    fn from(name: StageName) -> Self {
        match name {
            StageName::Tosa => Self::Tosa,
            StageName::Linalg => Self::Linalg,
            StageName::Loops => Self::Loops,
            StageName::Llvm => Self::Llvm,
            StageName::Clif => Self::Clif,
            StageName::Asm => Self::Asm,
        }
    }
}

pub fn main(arguments: Arguments) -> Result<(), Error> {
    let Arguments { model, output, header, emit, options } = arguments;
    let (path, output) = (model.unwrap_or_default(), output.unwrap_or_else(|| "-".into()));
    Output::check_distinct([&path, &output].into_iter().chain(&header))?;
    let progress = Progress::new();
    if let Some(stage) = emit {
        let text = read(&path, &options, &progress)?.emit(stage.into())?;
        drop(progress);
        return terminal::write(&output, text.as_bytes());
    }
    Format::of(&output, options.freestanding)?;
    let artifact = compile(&path, &options, &output, &progress)?;
    progress.set("Linking");
    artifact.save(&output, header.as_deref())
}

/// Without `--name`, the artifact is named after the file `named_after`.
pub fn compile(
    path: &Path,
    options: &CompileOptions,
    named_after: &Path,
    progress: &Progress,
) -> Result<Artifact, Error> {
    let model = read(path, options, progress)?;
    progress.set("Compiling");
    model.compile(&options.name.clone().unwrap_or_else(|| default_name(named_after)))
}

fn read(path: &Path, options: &CompileOptions, progress: &Progress) -> Result<Model, Error> {
    if path == Path::new("-") {
        return Model::read(std::io::stdin(), Path::new("<stdin>"), &options.to_options());
    }
    progress.set("Reading");
    Model::open(path, &options.to_options())
}
