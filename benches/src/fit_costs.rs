//! Fits the cost model's constants to this machine, from the times of the steps of some models.
//!
//! Each constant is raised a little, with every step's groups and cut held, which tells how much of that step's
//! estimate it accounts for. Least squares then scales those parts to the measured times. What no constant accounts for
//! is the multiply-adds of products, which sets the length of a cycle.

#[allow(dead_code, reason = "the benchmarks use the rest")]
mod models;

use std::collections::HashMap;
use std::path::Path;

use tosa_aot::report::Step;
use tosa_aot::{Library, Model, Options, Tuning};
use tosa_aot_machine::{CostModel, Target};

type Constant = (&'static str, fn(&mut CostModel) -> &mut f64);

macro_rules! constants {
    ($($group:ident.$name:ident),* $(,)?) => {
        &[$((concat!(stringify!($group), ".", stringify!($name)), |costs| &mut costs.$group.$name)),*]
    };
}

const CONSTANTS: &[Constant] = constants![
    instructions.arithmetic_slots,
    instructions.contiguous_load_slots,
    instructions.contiguous_store_slots,
    instructions.gather_slots_per_lane,
    register_tile.load_issue_slots,
    register_tile.overhead_slots,
    memory.l2_cycles_per_byte,
    memory.l3_cycles_per_byte,
    memory.dram_cycles_per_byte,
    memory.other_core_cycles_per_byte,
    tasks.call_cycles,
    tasks.barrier_cycles,
];

/// Small enough to leave the schedules as they are.
const NUDGE: f64 = 0.02;
/// A shorter step is mostly the reading of the clock.
const SHORTEST_NS: u64 = 2000;
const CALLS: usize = 15;
/// How many steps' worth of evidence the present figures count as. It holds those that the models say little about.
const PRIOR: f64 = 0.02;
const SWEEPS: usize = 2000;

/// A step on some number of threads: each constant's part of its estimate, then the rest, over its time.
type Sample = Vec<f64>;

fn main() {
    let paths = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with("--")));
    let sources: Vec<Vec<u8>> = match paths.is_empty() {
        true => models::names().iter().map(|name| models::text(name).into_bytes()).collect(),
        false => paths.iter().map(|path| std::fs::read(path).expect("a model")).collect(),
    };
    let target = Options::default().best_target().unwrap();
    let samples = Vec::from_iter(sources.iter().flat_map(|source| samples(source, target)));
    let (before, after) = (uniform_weights(&samples), fit(&samples));
    let cycle = after[CONSTANTS.len()];
    println!("{}: {} steps, and a cycle of {cycle:.3} ns", target.costs.family, samples.len());
    println!("{:<40}{:>10}{:>10}{:>8}", "constant", "now", "fitted", "share");
    for (number, (name, field)) in CONSTANTS.iter().enumerate() {
        let now = *field(&mut target.costs.clone());
        let share = samples.iter().map(|sample| sample[number] * after[number]).sum::<f64>() / samples.len() as f64;
        println!("{name:<40}{now:>10.4}{:>10.4}{:>7.1}%", now * after[number] / cycle, 100.0 * share);
    }
    let [before, after] = [before, after].map(|weights| 100.0 * median_error(&samples, &weights));
    println!("median error of a step: {before:.1}% now, and {after:.1}% as fitted");
}

fn compile(source: &[u8], target: Target, tuning: Option<&Tuning>) -> tosa_aot::Artifact {
    let mut options = Options::default();
    (options.schedule_for, options.tuning) = (Some(target), tuning.cloned());
    Model::read(source, Path::new("model"), &options).unwrap().compile("model").unwrap()
}

fn samples(source: &[u8], target: Target) -> Vec<Sample> {
    let library = compile(source, target, None).load().unwrap();
    let mut counts = vec![1, std::thread::available_parallelism().map_or(1, |cpus| cpus.get() as u32)];
    counts.dedup();
    let timed = Vec::from_iter(counts.into_iter().flat_map(|threads| time_steps(&library, threads)));
    let tuning = Tuning::new(timed.iter().map(|(step, ..)| step.choice.clone()));
    let nudged = CONSTANTS.iter().map(|(_, field)| {
        let costs = Box::leak(Box::new(target.costs.clone()));
        *field(costs) *= 1.0 + NUDGE;
        let first = compile(source, Target { costs, ..target }, Some(&tuning)).report().cpus.remove(0).plans.remove(0);
        let steps = first.for_more_threads.into_iter().flat_map(|plan| plan.steps).chain(first.steps);
        steps.map(|step| (step.choice.clone(), step)).collect::<HashMap<_, _>>()
    });
    let nudged = Vec::from_iter(nudged);
    let sample = |(step, threads, nanoseconds): &(&Step, u32, u64)| {
        let estimate = step.estimate(*threads)? as f64;
        let part =
            |steps: &HashMap<_, Step>| Some((steps.get(&step.choice)?.estimate(*threads)? as f64 - estimate) / NUDGE);
        let mut parts: Sample = nudged.iter().map(part).collect::<Option<_>>()?;
        parts.push(estimate - parts.iter().sum::<f64>());
        Some(parts.into_iter().map(|part| part.max(0.0) / *nanoseconds as f64).collect())
    };
    timed.iter().filter(|&&(.., nanoseconds)| nanoseconds >= SHORTEST_NS).filter_map(sample).collect()
}

/// Each step that the first function runs once, with the threads and its least time.
fn time_steps(library: &Library, threads: u32) -> Vec<(&Step, u32, u64)> {
    let signature = &library.functions()[0];
    let inputs = Vec::from_iter(signature.inputs.iter().map(|port| models::seeded(&port.ty)));
    let mut outputs = Vec::from_iter(signature.outputs.iter().map(|port| vec![0; port.ty.bytes()]));
    let mut outputs = Vec::from_iter(outputs.iter_mut().map(Vec::as_mut_slice));
    let mut context = library.context(threads).unwrap();
    let mut call = context.bind(0, &Vec::from_iter(inputs.iter().map(Vec::as_slice)), &mut outputs).unwrap();
    let (passes, calls) = (call.count_passes().unwrap(), Vec::from_iter((0..CALLS).map(|_| call.profile().unwrap())));
    let steps = &library.report().unwrap().cpus[0].plans[0].for_threads(threads).steps;
    let least = |index: usize| calls.iter().map(|times| times[index].1).min().unwrap();
    (0..steps.len()).filter(|&index| passes[index] == 1).map(|index| (&steps[index], threads, least(index))).collect()
}

fn predict(sample: &Sample, weights: &[f64]) -> f64 {
    sample.iter().zip(weights).map(|(part, weight)| part * weight).sum()
}

/// The present figures, with the length of a cycle that suits them best.
fn uniform_weights(samples: &[Sample]) -> Vec<f64> {
    let totals = || samples.iter().map(|sample| sample.iter().sum::<f64>());
    vec![totals().sum::<f64>() / totals().map(|total| total * total).sum::<f64>(); CONSTANTS.len() + 1]
}

/// The nanoseconds of each part's cycle, none negative, by descent along one at a time.
fn fit(samples: &[Sample]) -> Vec<f64> {
    let prior = uniform_weights(samples);
    let mut weights = prior.clone();
    for part in (0..prior.len()).cycle().take(SWEEPS * prior.len()) {
        let stiffness = PRIOR / (prior[part] * prior[part]);
        let pull: f64 = samples.iter().map(|sample| sample[part] * (1.0 - predict(sample, &weights))).sum();
        let curvature: f64 = samples.iter().map(|sample| sample[part] * sample[part]).sum();
        let step = (pull + stiffness * (prior[part] - weights[part])) / (curvature + stiffness);
        weights[part] = (weights[part] + step).max(0.0);
    }
    weights
}

fn median_error(samples: &[Sample], weights: &[f64]) -> f64 {
    let mut errors = Vec::from_iter(samples.iter().map(|sample| (predict(sample, weights) - 1.0).abs()));
    errors.sort_by(f64::total_cmp);
    errors[errors.len() / 2]
}
