//! A function with its inputs, ready to be timed.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use clap::Args;
use itertools::Itertools;
use tosa_aot::report::Step;
use tosa_aot::{Call, Context, Error, InputShape, Library, Port, Signature, TaskTimes, TensorType};

use crate::array::{self, Array};
use crate::baseline::ModelIdentity;
use crate::npy::{self, Role};
use crate::placement::Placement;
use crate::profile::{self, StepTime};
use crate::results::{FORMAT, Percentiles, Results};
use crate::shapes;
use crate::terminal::printable;

/// The threads and the inputs to time a function with.
#[derive(Args, Default)]
pub struct Setup {
    /// [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub threads: Option<u32>,
    #[command(flatten)]
    pub placement: Placement,
    /// A .npy for each input, or one .npz or .safetensors [default: made-up values]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub input: Vec<PathBuf>,
    /// Where sizes vary: an input's shape, as ids=1x128, or a size, as tokens=128. Repeatable [default: the largest]
    #[arg(long, value_name = "[ARG=]DIMS", conflicts_with = "input", value_parser = shapes::parse)]
    pub shape: Vec<InputShape>,
}

pub struct Workload<'a> {
    pub library: &'a Library,
    function: usize,
    pub signature: &'a Signature,
    pub threads: u32,
    placement: &'a Placement,
    /// The name of the one that runs.
    variant: Option<String>,
    inputs: Rc<[Array]>,
    output_types: Vec<TensorType>,
    pub identity: ModelIdentity,
}

/// A call in a context that has the shapes of its inputs.
pub struct Runner<'a> {
    call: Call<'a>,
    /// A state that grows would make each call another, and soon be full. So each starts anew.
    grows: bool,
}

/// The nanoseconds of each step in each of some calls, and how often a call runs each.
#[derive(Default)]
pub struct StepSamples {
    pub steps: Vec<Step>,
    pub passes: Vec<u64>,
    pub runs: Vec<Vec<u64>>,
}

impl<'a> Workload<'a> {
    /// It takes the very inputs of a `rival` if they fit, since where they lie in memory also decides the time.
    pub fn new(setup: &'a Setup, library: &'a Library, function: usize, rival: Option<&Self>) -> Result<Self, Error> {
        let signature = &library.functions()[function];
        let cpus = || std::thread::available_parallelism().map_or(1, |cpus| cpus.get() as u32);
        let (threads, placement) = (setup.threads.unwrap_or_else(cpus), &setup.placement);
        let fits =
            |(array, port): (&Array, &Port)| array.ty.dtype == port.ty.dtype && npy::is_in_range(&array.ty.shape, port);
        let shared = rival.map(|rival| &rival.inputs).filter(|inputs| inputs.len() == signature.inputs.len());
        let given: Option<Rc<[Array]>> = match shared.filter(|inputs| inputs.iter().zip(&signature.inputs).all(fits)) {
            Some(inputs) => Some(inputs.clone()),
            None if setup.input.is_empty() => None,
            None => Some(npy::read(&setup.input, &signature.inputs, Role::Input)?.into()),
        };
        let input_types = match &given {
            Some(inputs) => inputs.iter().map(|input| input.ty.clone()).collect(),
            None => shapes::choose(signature, &setup.shape)?,
        };
        let mut context = placement.context(library, threads)?;
        let output_types = match array::set_shapes(&mut context, function, signature, &input_types) {
            Err(cause) if given.is_none() => return Err(Error::Usage(format!("{cause}; choose others with --shape"))),
            outcome => outcome?,
        };
        let inputs = match given {
            Some(inputs) => inputs,
            None => Array::of_types(&input_types)?.into_iter().update(Array::fill_for_timing).collect(),
        };
        let variant = context.variant().and_then(|index| library.variants().get(index)).cloned();
        let identity = ModelIdentity::of(library, &input_types, &output_types);
        Ok(Self { library, function, signature, threads, placement, variant, inputs, output_types, identity })
    }

    fn shapes(&self) -> Vec<Vec<i64>> {
        self.inputs.iter().map(|input| input.ty.shape.clone()).collect()
    }

    pub fn check_comparable(&self, baseline: &Results) -> Result<(), Error> {
        if (&baseline.function, baseline.threads) != (&self.signature.name, self.threads) {
            let Results { function, threads, .. } = baseline;
            return Err(Error::Usage(format!("the baseline is of --function {function:?} --threads {threads}")));
        }
        let own = self.shapes();
        if let Some(other) = baseline.shapes.as_ref().filter(|other| other.len() == own.len() && **other != own) {
            let [other, own] = [other, &own].map(|shapes| shapes::describe(&self.signature.inputs, shapes));
            return Err(Error::Usage(format!("the baseline is at the shapes {other}, and this run at {own}")));
        }
        Ok(())
    }

    pub fn check_same_model(&self, baseline: &ModelIdentity) -> Result<(), Error> {
        self.identity.difference(baseline).map_or(Ok(()), |how| {
            let remedy = "give --changed-model to compare all the same";
            Err(Error::Usage(format!("the baseline is of another model: {}; {remedy}", printable(&how))))
        })
    }

    /// Hands `work` a new context, with new outputs, that one call has warmed.
    pub fn with_runner<T>(&self, work: impl FnOnce(&mut Runner) -> Result<T, Error>) -> Result<T, Error> {
        self.run_in(self.placement.context(self.library, self.threads)?, work)
    }

    /// The same for the context of a machine with so many CPUs.
    pub fn with_runner_on<T>(&self, cpus: u32, work: impl FnOnce(&mut Runner) -> Result<T, Error>) -> Result<T, Error> {
        self.run_in(self.placement.context_on(self.library, cpus)?, work)
    }

    fn run_in<T>(&self, mut context: Context, work: impl FnOnce(&mut Runner) -> Result<T, Error>) -> Result<T, Error> {
        array::set_shapes(&mut context, self.function, self.signature, self.inputs.iter().map(|input| &input.ty))?;
        let mut outputs = Array::of_types(&self.output_types)?;
        let mut outputs = outputs.iter_mut().map(Array::as_mut).collect_vec();
        let mut call =
            context.bind(self.function, &self.inputs.iter().map(Array::as_ref).collect_vec(), &mut outputs)?;
        let grows = self.library.report().is_some_and(|report| report.state.iter().any(|own| own.length.is_some()));
        match call.run() {
            Err(Error::Run { status, message }) if grows => {
                let remedy = "each call starts from a new state, so give shapes that suit a first call";
                Err(Error::Run { status, message: format!("{message}; {remedy}") })
            }
            outcome => outcome.and_then(|()| work(&mut Runner { call, grows })),
        }
    }

    pub fn results(&self, latencies: Vec<u64>, samples: &StepSamples) -> Results {
        Results {
            format: FORMAT,
            model: Some(self.identity.clone()),
            function: self.signature.name.clone(),
            shapes: self.signature.inputs.iter().any(Port::varies).then(|| self.shapes()),
            variant: self.variant.clone(),
            threads: self.threads,
            runs: latencies.len(),
            latency: Percentiles::of(latencies),
            change: None,
            limits: None,
            projected_speedup: None,
            projection: None,
            steps: self.step_times(samples),
        }
    }

    fn step_times(&self, samples: &StepSamples) -> Vec<StepTime> {
        let extent = |input: usize, axis: usize| self.inputs[input].ty.shape[axis];
        let sizes = self.signature.symbols().map(|(symbol, input, axis)| (&*symbol.name, extent(input, axis)));
        profile::summarize(samples, &sizes.collect())
    }
}

impl<'a> Runner<'a> {
    fn rewind(&mut self) -> Result<(), Error> {
        if self.grows { self.call.reset() } else { Ok(()) }
    }

    /// The nanoseconds of one call.
    pub fn time(&mut self) -> Result<u64, Error> {
        self.rewind()?;
        let start = Instant::now();
        self.call.run().map(|()| start.elapsed().as_nanos() as u64)
    }

    pub fn count_passes(&mut self) -> Result<Vec<u64>, Error> {
        self.rewind().and_then(|()| self.call.count_passes())
    }

    pub fn time_tasks(&mut self, are_cold: bool) -> Result<Vec<TaskTimes<'a>>, Error> {
        self.rewind().and_then(|()| self.call.time_tasks(are_cold))
    }

    /// Adds one call to `samples`.
    pub fn time_steps(&mut self, samples: &mut StepSamples) -> Result<(), Error> {
        if samples.runs.is_empty() {
            samples.passes = self.count_passes()?;
        }
        let steps = self.rewind().and_then(|()| self.call.profile())?;
        if samples.runs.is_empty() {
            samples.steps = steps.iter().map(|&(step, _)| step.clone()).collect();
        }
        samples.runs.push(steps.iter().map(|&(_, nanoseconds)| nanoseconds).collect());
        Ok(())
    }
}
