//! The command line, and the options that every command shares.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use tosa_aot::{Backend, Bounds, Device, Dimension, InputShape, Options, State, WeightType};

use crate::{bench, compile, inspect, run};

/// Compiles ONNX, TFLite, TOSA and StableHLO models to self-contained libraries
#[derive(Parser)]
#[command(name = "tosa-aot", version, arg_required_else_help = true, args_conflicts_with_subcommands = true)]
#[command(after_help = "Example: tosa-aot model.onnx -o model.so --header model.h")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub compile: compile::Arguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a model once, on NumPy files
    Run(run::Arguments),
    /// Time a model
    Bench(bench::Arguments),
    /// Show a model's signatures, operators and memory
    Inspect(inspect::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// What `run`, `bench` and `inspect` work on.
#[derive(Args)]
pub struct Subject {
    /// A model, or a compiled .so, .a or .o
    #[arg(value_hint = ValueHint::FilePath)]
    pub model: PathBuf,
    /// The function [default: main, else the first]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    #[command(flatten)]
    pub options: CompileOptions,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Compiling")]
pub struct CompileOptions {
    /// Prefix of the exported symbols [default: the output's stem, less "lib"]
    #[arg(long)]
    pub name: Option<String>,
    /// What runs the kernels [default: cpu]
    #[arg(long)]
    device: Option<DeviceName>,
    /// The code generator for a CPU [default: llvm]
    #[arg(long)]
    backend: Option<BackendName>,
    /// Linux, Windows, macOS or Android, as aarch64-linux-gnu or x86_64-pc-windows-msvc [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// LLVM's names. With several, the best that runs is picked [default: native, or another target's baseline]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    cpu: Vec<String>,
    /// Fix dynamic dimensions, as 1x224x224x3, or bound them, as 1..16x1..512. ARG is an index or a name. Repeatable
    #[arg(long, value_name = "[ARG=]DIMS")]
    input_shape: Vec<InputShape<Bounds>>,
    /// Fix or bound every dimension that the file calls NAME, or the one at `PORT[AXIS]`. Repeatable
    #[arg(long, value_name = "NAME=N|NAME=LOW..HIGH")]
    dim: Vec<Dimension>,
    /// Keep an output in the context, as that input of the next call. A * is the same text on both sides. Repeatable
    #[arg(long, value_name = "OUTPUT=INPUT")]
    state: Vec<State>,
    /// Compile up to these tensors, and return them instead of the model's own outputs
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    outputs: Vec<String>,
    /// Name the inputs of main: all of them, or those that --bind leaves
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    input_names: Vec<String>,
    /// Name the outputs of main
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    output_names: Vec<String>,
    /// Make constants of the inputs that this .npz or .safetensors file names. Repeatable
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    bind: Vec<PathBuf>,
    /// The dialect to accept [default: auto, which also takes a mixture]
    #[arg(long, value_name = "TYPE", value_parser = input_types())]
    input_type: Option<String>,
    /// Refuse what no profile or extension of TOSA 1.0 allows at level 8K
    #[arg(long)]
    strict: bool,
    /// Compute float convolutions and matrix products directly
    #[arg(long)]
    no_winograd: bool,
    /// Round the large float weights to this type, and print the size and the error of each on standard error
    #[arg(long, value_name = "TYPE", value_parser = weight_types())]
    pub weights: Option<WeightType>,
    /// Let products with compressed weights round their other factor to 8 bits, which is faster and less exact
    #[arg(long)]
    int8_activations: bool,
    /// Spend this long on timing other ways to group and cut the layers on this machine, and take the fastest
    #[arg(long, value_name = "SECONDS", value_parser = non_negative)]
    pub tune: Option<f64>,
    /// The choices of --tune. With that option the file is written, and without it the file is used
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub tuning: Option<PathBuf>,
    /// Use no libc and no threads, in a .a or .o; the caller gives all memory
    #[arg(long)]
    pub freestanding: bool,
    /// Add line tables that point into the model's source
    #[arg(short = 'g')]
    debug: bool,
    /// Print each pass and its time, on standard error
    #[arg(long)]
    pub time_passes: bool,
    /// Print each fusion or faster form that was declined, and why, on standard error
    #[arg(long)]
    pub explain: bool,
}

/// The values of `--device`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DeviceName {
    Cpu,
    /// A GPU, through the system's Vulkan loader
    Vulkan,
}

impl From<DeviceName> for Device {
    fn from(name: DeviceName) -> Self {
        match name {
            DeviceName::Cpu => Self::Cpu,
            DeviceName::Vulkan => Self::Vulkan,
        }
    }
}

/// The values of `--backend`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BackendName {
    /// The fastest code
    Llvm,
    /// The fastest compilation
    Cranelift,
}

impl From<BackendName> for Backend {
    fn from(name: BackendName) -> Self {
        match name {
            BackendName::Llvm => Self::Llvm,
            BackendName::Cranelift => Self::Cranelift,
        }
    }
}

const ANY_INPUT_TYPE: &str = "auto";

fn input_types() -> PossibleValuesParser {
    PossibleValuesParser::new([ANY_INPUT_TYPE].into_iter().chain(tosa_aot_frontend::InputType::ALL.map(|it| it.name())))
}

fn weight_types() -> impl TypedValueParser<Value = WeightType> {
    let named = |name: String| WeightType::ALL.into_iter().find(|own| own.name() == name).expect("a possible value");
    PossibleValuesParser::new(WeightType::ALL.map(WeightType::name)).map(named)
}

impl CompileOptions {
    /// The file that `--tuning` names, if it is read and if it is written.
    pub fn tuning_files(&self) -> [Option<&PathBuf>; 2] {
        [false, true].map(|is_written| self.tuning.as_ref().filter(|_| self.tune.is_some() == is_written))
    }

    pub fn to_options(&self) -> Options {
        let mut options = Options::default();
        options.device = self.device.map(Device::from).unwrap_or_default();
        options.backend = self.backend.map(Backend::from).unwrap_or_default();
        options.target = self.target.clone();
        options.cpus = self.cpu.clone();
        options.input_ranges = self.input_shape.clone();
        options.dimensions = self.dim.clone();
        options.state = self.state.clone();
        options.outputs = self.outputs.clone();
        options.input_names = self.input_names.clone();
        options.output_names = self.output_names.clone();
        options.bind = self.bind.clone();
        options.input_type = self.input_type.clone().filter(|name| name != ANY_INPUT_TYPE);
        options.strict = self.strict;
        options.no_winograd = self.no_winograd;
        options.int8_activations = self.int8_activations;
        options.weights = self.weights;
        options.freestanding = self.freestanding;
        options.debug = self.debug;
        options
    }
}

/// Parses a finite number that is not negative.
pub fn non_negative(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|number| (0.0..f64::INFINITY).contains(number)).ok_or("give a number, 0 or more".into())
}
