//! `--tune`: times other ways to group and cut a model's layers, and keeps the fastest.
//!
//! Each round makes the groups that have been timed look dearer, so that the search offers its next best for every
//! layer at once. In the end it chooses among all that were timed, by their times.

use std::collections::HashMap;
use std::time::Instant;

use itertools::izip;
use tosa_aot::{Error, Library, Model, Price, Tuning};

use crate::results::Percentiles;
use crate::workload::{Setup, StepSamples, Workload};

/// How much dearer a group looks for each round that it has been in.
const DETERRENT: f64 = 1.1;
/// A group must save this share to replace those that the estimates chose, since the luckiest of many always seems
/// fast.
const MARGIN: f64 = 0.02;
const CALLS: usize = 7;
/// After so many rounds in a row with nothing new, there is little left to try.
const MOST_IDLE_ROUNDS: usize = 8;

/// For each choice, the nanoseconds of each step that has it.
type Times = HashMap<String, Vec<f64>>;

pub fn tune(model: &Model, seconds: f64) -> Result<Tuning, Error> {
    let (start, setup) = (Instant::now(), Setup::default());
    let build = |prices: Vec<(&str, Price)>| model.trial(prices)?.load();
    let estimated = build(Vec::new())?;
    let [own, _] = race(&estimated, &estimated, &setup)?;
    let mut rounds: HashMap<String, i32> = own.keys().map(|choice| (choice.clone(), 1)).collect();
    let (mut times, mut idle_rounds) = (own.clone(), 0);
    times.values_mut().flatten().for_each(|time| *time *= 1.0 - MARGIN);

    // The last two builds take about as long as two rounds.
    let round_seconds = start.elapsed().as_secs_f64();
    while start.elapsed().as_secs_f64() + 2.0 * round_seconds < seconds && idle_rounds < MOST_IDLE_ROUNDS {
        let deterred = rounds.iter().map(|(choice, &count)| (&**choice, Price::Scaled(DETERRENT.powi(count))));
        let [rival, trial] = race(&estimated, &build(deterred.collect())?, &setup)?;
        // The machine's speed drifts, so each round counts against the same library.
        let scale = total(&own) / total(&rival);
        idle_rounds = if trial.keys().all(|choice| rounds.contains_key(choice)) { idle_rounds + 1 } else { 0 };
        for (choice, steps) in trial {
            *rounds.entry(choice.clone()).or_default() += 1;
            if !own.contains_key(&choice) {
                times.entry(choice).or_default().extend(steps.iter().map(|time| time * scale));
            }
        }
    }

    // In these units, any group that has been timed is cheaper than one that has not.
    let price = |steps: &[f64]| Price::Fixed(1e-6 * steps.iter().sum::<f64>() / steps.len() as f64);
    let fastest = build(times.iter().map(|(choice, steps)| (&**choice, price(steps))).collect())?;
    let [before, after] = race(&estimated, &fastest, &setup)?;
    Ok(Tuning::new(if total(&after) < total(&before) { after } else { before }.into_keys()))
}

fn total(times: &Times) -> f64 {
    times.values().flatten().sum::<f64>().max(1.0)
}

/// Times the steps of every function of two libraries, in turns.
fn race(first: &Library, second: &Library, setup: &Setup) -> Result<[Times; 2], Error> {
    let mut times = <[Times; 2]>::default();
    for function in 0..first.functions().len() {
        let one = Workload::new(setup, first, function, None)?;
        let other = Workload::new(setup, second, function, Some(&one))?;
        let mut samples = <[StepSamples; 2]>::default();
        for _ in 0..CALLS {
            izip!([&one, &other], &mut samples)
                .try_for_each(|(workload, samples)| workload.with_runner(|runner| runner.time_steps(samples)))?;
        }
        for (times, StepSamples { steps, passes, runs }) in izip!(&mut times, samples) {
            for (index, step, passes) in izip!(0.., steps, passes).filter(|&(.., passes)| passes > 0) {
                let median = Percentiles::of(runs.iter().map(|run| run[index]).collect()).median_ns;
                times.entry(step.choice).or_default().push(median as f64 / passes as f64);
            }
        }
    }
    Ok(times)
}
