//! The command with no subcommand: a model to a library, or to the text of a stage.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use itertools::Itertools;
use tosa_aot::{Artifact, Error, Model, Output, Stage, Trace, Tuning, default_name, pass_names, vulkan_pass_names};

use crate::arguments::CompileOptions;
use crate::files::{self, STANDARD, Written};
use crate::terminal::{self, Progress};
use crate::{depfile, tune};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// ONNX, TFLite, MLIR text or bytecode, a TOSA flatbuffer or a JAX export; - is standard input
    #[arg(required = true, value_hint = ValueHint::FilePath)]
    model: Option<PathBuf>,
    /// A .so, .a or .o file, or the target's .dll, .lib or .dylib; with --emit, text [default then: standard output]
    #[arg(short, long, value_name = "PATH", required_unless_present = "emit")]
    output: Option<PathBuf>,
    /// Also write a self-contained header for C and C++
    #[arg(long, value_name = "PATH", conflicts_with = "emit")]
    header: Option<PathBuf>,
    /// Also write a Make rule that names the model and the files of its weights
    #[arg(long, value_name = "PATH", conflicts_with = "emit")]
    depfile: Option<PathBuf>,
    /// Print tosa, linalg, schedule, loops, llvm, clif, asm or spirv; or with after=PASS, the program after that pass
    #[arg(long, value_name = "STAGE", value_parser = emit_values(), hide_possible_values = true)]
    emit: Option<Emit>,
    #[command(flatten)]
    options: CompileOptions,
}

/// A value of `--emit`.
#[derive(Clone)]
enum Emit {
    Stage(Stage),
    After(String),
}

const STAGES: [(&str, Stage); 8] = [
    ("tosa", Stage::Tosa),
    ("linalg", Stage::Linalg),
    ("schedule", Stage::Schedule),
    ("loops", Stage::Loops),
    ("llvm", Stage::Llvm),
    ("clif", Stage::Clif),
    ("asm", Stage::Asm),
    ("spirv", Stage::Spirv),
];

fn emit_values() -> impl TypedValueParser<Value = Emit> {
    let passes = pass_names().chain(vulkan_pass_names()).unique().map(|pass| format!("after={pass}"));
    let names = STAGES.iter().map(|(name, _)| name.to_string()).chain(passes);
    PossibleValuesParser::new(names).map(|name| match STAGES.iter().find(|(own, _)| *own == name) {
        Some(&(_, stage)) => Emit::Stage(stage),
        None => Emit::After(name.trim_start_matches("after=").into()),
    })
}

pub fn main(arguments: Arguments) -> Result<(), Error> {
    let Arguments { model, output, header, depfile, emit, options } = arguments;
    let (path, output) = (model.unwrap_or_default(), output.unwrap_or_else(|| STANDARD.into()));
    let files = if emit.is_some() { vec![output.clone()] } else { options.to_options().files_for(&output)? };
    let outputs = files.iter().chain(&header).chain(&depfile);
    let written = files::check_distinct(&path, &options, [], outputs, false)?;
    let progress = Progress::new();
    if matches!(emit, Some(Emit::Stage(Stage::Spirv))) && is_directory(&output) {
        let modules = with_model(&path, &options, &written, &progress, |model| model.spirv_modules())?;
        return write_modules(&output, &modules);
    }
    if let Some(emit) = emit {
        let text = with_model(&path, &options, &written, &progress, |model| match emit {
            Emit::Stage(stage) => model.emit(stage),
            Emit::After(pass) => model.emit_after(&pass),
        })?;
        drop(progress);
        return if output == *STANDARD { terminal::print(text) } else { terminal::prepare(&output, &text)?.commit() };
    }
    let artifact = compile(&path, &options, &output, &written, &progress)?;
    progress.set("Linking");
    let model_file = (path != *STANDARD).then_some(&path);
    let sources = model_file.into_iter().chain(artifact.external_files()).chain(options.tuning_files()[0]);
    let depfile = depfile.map(|depfile| depfile::prepare(&depfile, &output, sources)).transpose()?;
    artifact.save(&output, header.as_deref())?;
    // The process is about to end, which frees it sooner.
    std::mem::forget(artifact);
    depfile.map_or(Ok(()), Output::commit)
}

/// Whether it is one, or is to be one: a file's name has an extension, and no slash after it.
fn is_directory(path: &Path) -> bool {
    let ends_in_slash = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    path.is_dir() || ends_in_slash || (path != STANDARD && path.extension().is_none() && !path.exists())
}

fn write_modules(directory: &Path, modules: &[(String, Vec<u8>)]) -> Result<(), Error> {
    std::fs::create_dir_all(directory).map_err(|error| Error::io("write", directory, error))?;
    modules.iter().try_for_each(|(name, bytes)| {
        Output::prepare(&directory.join(format!("{name}.spv")), |file| file.write_all(bytes))?.commit()
    })
}

/// Without `--name`, the artifact is named after the file `named_after`.
pub fn compile(
    path: &Path,
    options: &CompileOptions,
    named_after: &Path,
    written: &Written,
    progress: &Progress,
) -> Result<Artifact, Error> {
    let name = options.name.clone().unwrap_or_else(|| default_name(named_after));
    with_model(path, options, written, progress, |model| model.compile(&name))
}

/// Reads a model, hands it to `work`, and then prints what `--weights`, `--explain` and `--time-passes` ask for.
fn with_model<T>(
    path: &Path,
    arguments: &CompileOptions,
    written: &Written,
    progress: &Progress,
    work: impl FnOnce(Model) -> Result<T, Error>,
) -> Result<T, Error> {
    let (mut options, trace) = (arguments.to_options(), Trace::default());
    options.trace = (arguments.explain || arguments.time_passes || arguments.weights.is_some()).then(|| trace.clone());
    let [tuning_read, tuning_written] = arguments.tuning_files();
    options.tuning = tuning_read.map(|path| Tuning::read(path)).transpose()?;
    let mut model = if path == STANDARD {
        Model::read(std::io::stdin(), Path::new("<stdin>"), &options)?
    } else {
        progress.set("Reading");
        Model::open(path, &options)?
    };
    written.check_against(model.external_files().iter().map(PathBuf::as_path))?;
    let mut choices = None;
    if let Some(seconds) = arguments.tune {
        progress.set("Tuning");
        let tuning = tune::tune(&model, seconds)?;
        choices = tuning_written.map(|path| terminal::prepare(path, &terminal::json(&tuning))).transpose()?;
        model.set_tuning(tuning);
    }
    progress.set("Compiling");
    let result = work(model)?;
    choices.map(Output::commit).transpose()?;
    if arguments.weights.is_some() {
        progress.report(&trace.compressed_weights());
    }
    if arguments.explain {
        progress.report(&trace.explanation());
    }
    if arguments.time_passes {
        progress.report(&trace.pass_times());
    }
    Ok(result)
}
