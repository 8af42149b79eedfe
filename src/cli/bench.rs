//! `tosa-aot bench`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tosa_aot::{Call, Context, Error, InputShape, Library, Output, Port, Signature, TensorType};

use crate::Verdict;
use crate::arguments::{Subject, non_negative};
use crate::array::{self, Array};
use crate::baseline::ModelIdentity;
use crate::files;
use crate::npy::{self, Role};
use crate::profile::{self, StepTime};
use crate::shapes;
use crate::terminal::{self, printable};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// A .npy for each input, or one .npz [default: made-up values]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    input: Vec<PathBuf>,
    /// Where sizes vary: an input's shape, as ids=1x128, or a size, as tokens=128. Repeatable [default: the largest]
    #[arg(long, value_name = "[ARG=]DIMS", conflicts_with = "input", value_parser = shapes::parse)]
    shape: Vec<InputShape>,
    /// How long to measure
    #[arg(long, default_value_t = 1.0, value_parser = non_negative)]
    seconds: f64,
    /// Measure this many calls, however long they take
    #[arg(long, value_name = "N", conflicts_with = "seconds", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Also time each step
    #[arg(long)]
    profile: bool,
    /// Save the results; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Compare the median with an earlier --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Fail if the median is slower than the baseline's by more than this
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = non_negative)]
    max_regression: Option<f64>,
    /// Compare with the baseline even if it is of another model
    #[arg(long, requires = "baseline")]
    changed_model: bool,
    #[command(flatten)]
    subject: Subject,
}

/// Rises when a key of the JSON changes its meaning or goes.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Results {
    format: u32,
    /// A baseline of release 0.1 has none.
    model: Option<ModelIdentity>,
    function: String,
    /// Of each input, if any of them varies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shapes: Option<Vec<Vec<i64>>>,
    threads: u32,
    runs: usize,
    #[serde(flatten)]
    latency: Percentiles,
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    steps: Vec<StepTime>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Percentiles {
    pub median_ns: u64,
    pub min_ns: u64,
    p10_ns: u64,
    p90_ns: u64,
}

impl Percentiles {
    /// `nanoseconds` is not empty.
    pub fn of(mut nanoseconds: Vec<u64>) -> Self {
        nanoseconds.sort_unstable();
        let at = |percent: usize| nanoseconds[nanoseconds.len() * percent / 100];
        Self { median_ns: at(50), min_ns: at(0), p10_ns: at(10), p90_ns: at(90) }
    }
}

pub fn main(arguments: Arguments) -> Result<Verdict, Error> {
    let prints = !arguments.json.as_deref().is_some_and(Output::is_stdout);
    let read = arguments.input.iter().chain(&arguments.baseline);
    let Subject { model, options, .. } = &arguments.subject;
    let written = files::check_distinct(model, options, read, &arguments.json, prints)?;
    let baseline = arguments.baseline.as_deref().map(read_baseline).transpose()?;
    let (library, function) = arguments.subject.load(&written)?;
    let threads =
        arguments.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |cpus| cpus.get() as u32));
    let workload = Workload::new(&arguments, &library, function, threads)?;
    if let Some(baseline) = &baseline {
        workload.check_comparable(baseline, arguments.changed_model)?;
    }
    let ports = &workload.signature.inputs;
    let results = workload.measure(&arguments)?;
    let Results { function, threads, runs, latency, steps, .. } = &results;
    let [median, min, p10, p90] = [latency.median_ns, latency.min_ns, latency.p10_ns, latency.p90_ns].map(duration);
    let mut text = profile::tables(steps);
    text += &format!("{}: median {median} (min {min}, 10% {p10}, 90% {p90}), ", printable(function));
    text += &format!("{runs} runs, {threads} thread{}", if *threads == 1 { "" } else { "s" });
    text.extend(results.shapes.iter().map(|shapes| format!(", at {}", shapes::describe(ports, shapes))));
    text += "\n";

    let mut change = 0.0;
    if let Some(baseline) = baseline {
        change = 100.0 * (latency.median_ns as f64 / baseline.latency.median_ns.max(1) as f64 - 1.0);
        text += &format!("{change:+.1}% against the baseline's {}\n", duration(baseline.latency.median_ns));
    }
    if prints {
        terminal::print(text)?;
    }
    if let Some(path) = &arguments.json {
        terminal::prepare(path, &terminal::json(&results))?.commit()?;
    }
    let Some(limit) = arguments.max_regression.filter(|&limit| change > limit) else { return Ok(Verdict::Passed) };
    terminal::print_error(&Error::Usage(format!("{change:.1}% slower than the baseline, and {limit}% is allowed")));
    Ok(Verdict::Failed)
}

fn read_baseline(path: &Path) -> Result<Results, Error> {
    let read = || {
        let results: Results = serde_json::from_str(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)?;
        if results.format == FORMAT { Ok(results) } else { Err(std::io::Error::other("it is of a later format")) }
    };
    read().map_err(|error| Error::io("read the baseline", path, error))
}

/// A function that is ready to be timed, in a context that has the shapes of its inputs.
struct Workload<'a> {
    library: &'a Library,
    function: usize,
    signature: &'a Signature,
    threads: u32,
    context: Context<'a>,
    inputs: Vec<Array>,
    output_types: Vec<TensorType>,
    identity: ModelIdentity,
}

impl<'a> Workload<'a> {
    fn new(arguments: &Arguments, library: &'a Library, function: usize, threads: u32) -> Result<Self, Error> {
        let signature = &library.functions()[function];
        let read = || npy::read(&arguments.input, &signature.inputs, Role::Input);
        let given = (!arguments.input.is_empty()).then(read).transpose()?;
        let input_types = match &given {
            Some(inputs) => inputs.iter().map(|input| input.ty.clone()).collect(),
            None => shapes::choose(signature, &arguments.shape)?,
        };
        let mut context = library.context(threads)?;
        let output_types = match array::set_shapes(&mut context, function, signature, &input_types) {
            Err(cause) if given.is_none() => return Err(Error::Usage(format!("{cause}; choose others with --shape"))),
            outcome => outcome?,
        };
        let inputs = match given {
            Some(inputs) => inputs,
            None => Array::of_types(&input_types)?.into_iter().update(Array::fill_for_timing).collect(),
        };
        let identity = ModelIdentity::of(library, &input_types, &output_types);
        Ok(Self { library, function, signature, threads, context, inputs, output_types, identity })
    }

    fn shapes(&self) -> Vec<Vec<i64>> {
        self.inputs.iter().map(|input| input.ty.shape.clone()).collect()
    }

    fn check_comparable(&self, baseline: &Results, is_model_changed: bool) -> Result<(), Error> {
        if (&baseline.function, baseline.threads) != (&self.signature.name, self.threads) {
            let Results { function, threads, .. } = baseline;
            return Err(Error::Usage(format!("the baseline is of --function {function:?} --threads {threads}")));
        }
        let own = self.shapes();
        if let Some(other) = baseline.shapes.as_ref().filter(|other| other.len() == own.len() && **other != own) {
            let [other, own] = [other, &own].map(|shapes| shapes::describe(&self.signature.inputs, shapes));
            return Err(Error::Usage(format!("the baseline is at the shapes {other}, and this run at {own}")));
        }
        let model = baseline.model.as_ref().filter(|_| !is_model_changed);
        model.and_then(|model| self.identity.difference(model)).map_or(Ok(()), |how| {
            let remedy = "give --changed-model to compare all the same";
            Err(Error::Usage(format!("the baseline is of another model: {}; {remedy}", printable(&how))))
        })
    }

    fn measure(self, arguments: &Arguments) -> Result<Results, Error> {
        let shapes = self.signature.inputs.iter().any(Port::varies).then(|| self.shapes());
        let Self { library, function, signature, threads, mut context, inputs, output_types, identity } = self;
        let mut outputs = Array::of_types(&output_types)?;
        let mut outputs = outputs.iter_mut().map(Array::as_mut).collect_vec();
        let mut call = context.bind(function, &inputs.iter().map(Array::as_ref).collect_vec(), &mut outputs)?;
        // A state that grows would make each call another, and soon be full.
        let grows = library.report().is_some_and(|report| report.state.iter().any(|own| own.length.is_some()));
        let rewind = |call: &mut Call| if grows { call.reset() } else { Ok(()) };
        if grows && let Err(Error::Run { status, message }) = call.run() {
            let remedy = "each call starts from a new state, so give shapes that suit a first call";
            return Err(Error::Run { status, message: format!("{message}; {remedy}") });
        }

        let latencies = arguments.repeat(1, || {
            rewind(&mut call)?;
            let start = Instant::now();
            call.run().map(|()| start.elapsed().as_nanos() as u64)
        })?;
        let mut steps = Vec::new();
        if arguments.profile {
            let passes = rewind(&mut call).and_then(|()| call.count_passes())?;
            let runs = arguments.repeat(passes.len(), || rewind(&mut call).and_then(|()| call.profile()))?;
            let sizes = signature.symbols().map(|(symbol, input, axis)| (&*symbol.name, inputs[input].ty.shape[axis]));
            steps = profile::summarize(&runs, &passes, &sizes.collect());
        }
        let (runs, latency) = (latencies.len(), Percentiles::of(latencies));
        let (model, function) = (Some(identity), signature.name.clone());
        Ok(Results { format: FORMAT, model, function, shapes, threads, runs, latency, steps })
    }
}

impl Arguments {
    /// Takes samples of so many `timings` each, after one to warm the caches.
    fn repeat<T>(&self, timings: usize, mut sample: impl FnMut() -> Result<T, Error>) -> Result<Vec<T>, Error> {
        const MIN_RUNS: usize = 5;
        const MAX_TIMINGS: usize = 10_000_000;
        sample()?;
        let (start, mut samples) = (Instant::now(), Vec::new());
        let wants_more = |runs: usize| match self.runs {
            Some(wanted) => runs < wanted as usize,
            None => runs < MIN_RUNS || (start.elapsed().as_secs_f64() < self.seconds && runs * timings < MAX_TIMINGS),
        };
        while wants_more(samples.len()) {
            samples.push(sample()?);
        }
        Ok(samples)
    }
}

fn duration(nanoseconds: u64) -> String {
    match nanoseconds {
        ..1_000_000 => format!("{:.2} µs", nanoseconds as f64 / 1e3),
        _ => format!("{:.3} ms", nanoseconds as f64 / 1e6),
    }
}
