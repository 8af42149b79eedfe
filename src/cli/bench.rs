//! `tosa-aot bench`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use tosa_aot::{Error, Library, Output};

use crate::arguments::{Subject, non_negative};
use crate::duel::{self, Change};
use crate::projection::Projection;
use crate::results::{Results, duration};
use crate::terminal::{self, printable};
use crate::workload::{Setup, StepSamples, Workload};
use crate::{Verdict, files, limits, profile, shapes, subject};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    pub setup: Setup,
    /// How long to measure
    #[arg(long, default_value_t = 1.0, value_parser = non_negative)]
    pub seconds: f64,
    /// Measure this many calls, however long they take
    #[arg(long, value_name = "N", conflicts_with = "seconds", value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: Option<u32>,
    /// Also time each step, and rate it against the limits of this machine
    #[arg(long)]
    pub profile: bool,
    /// Also project the speed-up that so many cores would give, from the time of each task alone
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    project_threads: Option<u32>,
    /// Save the results; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Compare with an earlier .so, .a or .o, by timing the two in turns, or with an earlier --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Fail if it is slower than the baseline by more than this
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = non_negative)]
    pub max_regression: Option<f64>,
    /// Compare with the baseline even if it is of another model
    #[arg(long, requires = "baseline")]
    changed_model: bool,
    #[command(flatten)]
    subject: Subject,
}

enum Baseline {
    Saved(Box<Results>),
    Library(Box<Library>),
}

pub fn main(arguments: Arguments) -> Result<Verdict, Error> {
    let prints = !arguments.json.as_deref().is_some_and(Output::is_stdout);
    let read = arguments.setup.input.iter().chain(&arguments.baseline);
    let Subject { model, options, .. } = &arguments.subject;
    let written = files::check_distinct(model, options, read, &arguments.json, prints)?;
    let baseline = arguments.baseline.as_deref().map(Baseline::open).transpose()?;
    let (library, function) = arguments.subject.load(&written)?;
    let workload = Workload::new(&arguments.setup, &library, function, None)?;
    let (mut results, baseline) = match baseline {
        None => (arguments.measure(&workload)?, None),
        Some(Baseline::Saved(saved)) => {
            workload.check_comparable(&saved)?;
            saved.model.iter().filter(|_| !arguments.changed_model).try_for_each(|it| workload.check_same_model(it))?;
            (arguments.measure(&workload)?, Some(*saved))
        }
        Some(Baseline::Library(old)) => {
            arguments.measure_against(&workload, &old).map(|[new, old]| (new, Some(old)))?
        }
    };
    if arguments.profile {
        results.limits = Some(limits::rate(&mut results.steps, results.threads)?);
    }
    let project = |threads| Projection::measure(&workload, threads, &arguments);
    results.projection = arguments.project_threads.map(project).transpose()?;
    results.projected_speedup = results.projection.as_ref().map(Projection::speedup);

    let mut text = profile::tables(&results);
    text.extend(
        baseline.iter().filter(|_| arguments.profile).map(|old| profile::comparison(&results.steps, &old.steps)),
    );
    text += &summary(&results, &workload);
    let mut regression = None;
    if let Some(baseline) = baseline {
        let ratio = results.latency.median_ns as f64 / baseline.latency.median_ns.max(1) as f64;
        let percent = results.change.map_or(100.0 * (ratio - 1.0), |change| change.percent);
        text += &format!("{percent:+.1}% against the baseline's {}", duration(baseline.latency.median_ns));
        text.extend(results.change.map(noise));
        text += "\n";
        let is_over = |&limit: &f64| results.change.map_or(percent > limit, |change| change.exceeds(limit));
        let limit = arguments.max_regression.filter(is_over);
        regression = limit.map(|limit| format!("{percent:.1}% slower than the baseline, and {limit}% is allowed"));
    }
    text.extend(results.projection.iter().map(Projection::describe));
    if prints {
        terminal::print(text)?;
    }
    if let Some(path) = &arguments.json {
        terminal::prepare(path, &terminal::json(&results))?.commit()?;
    }
    let Some(regression) = regression else { return Ok(Verdict::Passed) };
    terminal::print_error(&Error::Usage(regression));
    Ok(Verdict::Failed)
}

fn summary(Results { function, threads, runs, latency, shapes, variant, .. }: &Results, workload: &Workload) -> String {
    let [median, min, p10, p90] = [latency.median_ns, latency.min_ns, latency.p10_ns, latency.p90_ns].map(duration);
    let mut text = format!("{}: median {median} (min {min}, 10% {p10}, 90% {p90}), ", printable(function));
    text += &format!("{runs} runs");
    if !workload.library.report().is_some_and(|report| report.is_for_vulkan()) {
        text += &format!(", {threads} thread{}", if *threads == 1 { "" } else { "s" });
    }
    text.extend(shapes.iter().map(|shapes| format!(", at {}", shapes::describe(&workload.signature.inputs, shapes))));
    let variant = variant.iter().filter(|_| workload.library.variants().len() > 1);
    text.extend(variant.map(|cpu| format!(", with the code for {}", printable(cpu))));
    text + "\n"
}

fn noise(Change { bounds, rounds, .. }: Change) -> String {
    match bounds {
        Some([least, most]) => format!(" (from {least:+.1}% to {most:+.1}%, by {rounds} rounds in turns)"),
        None => format!(" (by {rounds} rounds in turns, which are too few to tell it from noise)"),
    }
}

impl Baseline {
    fn open(path: &Path) -> Result<Self, Error> {
        Ok(match subject::is_compiled(path) {
            // SAFETY: the user asked for this library to be run.
            true => Self::Library(unsafe { Library::open(path) }?.into()),
            false => Self::Saved(Results::read(path, "read the baseline")?.into()),
        })
    }
}

impl Arguments {
    fn measure(&self, workload: &Workload) -> Result<Results, Error> {
        workload.with_runner(|runner| {
            let (mut latencies, mut steps) = (Vec::new(), StepSamples::default());
            self.repeat(|| runner.time().map(|nanoseconds| latencies.push(nanoseconds)).map(|()| 1))?;
            if self.profile {
                self.repeat(|| runner.time_steps(&mut steps).map(|()| steps.steps.len()))?;
            }
            Ok(workload.results(latencies, &steps))
        })
    }

    /// The results of the workload, and those of the same in an earlier library.
    fn measure_against(&self, workload: &Workload, library: &Library) -> Result<[Results; 2], Error> {
        let name = &workload.signature.name;
        let function = library.functions().iter().position(|function| function.name == *name);
        let function = function.ok_or_else(|| Error::Usage(format!("the baseline has no function {name:?}")))?;
        let rival = Workload::new(&self.setup, library, function, Some(workload))?;
        if !self.changed_model {
            workload.check_same_model(&rival.identity)?;
        }
        let ([new, old], change) = duel::time([workload, &rival], self)?;
        let new = Results { change: Some(change), ..workload.results(new.latencies, &new.steps) };
        Ok([new, rival.results(old.latencies, &old.steps)])
    }

    /// `sample` returns how many timings it has kept.
    pub fn repeat(&self, mut sample: impl FnMut() -> Result<usize, Error>) -> Result<(), Error> {
        const MIN_RUNS: usize = 5;
        const MAX_TIMINGS: usize = 10_000_000;
        let (start, mut runs, mut timings) = (Instant::now(), 0, 0);
        let wants_more = |runs: usize, timings: usize| match self.runs {
            Some(wanted) => runs < wanted as usize,
            None => runs < MIN_RUNS || (start.elapsed().as_secs_f64() < self.seconds && timings < MAX_TIMINGS),
        };
        while wants_more(runs, timings) {
            (runs, timings) = (runs + 1, timings + sample()?.max(1));
        }
        Ok(())
    }
}
