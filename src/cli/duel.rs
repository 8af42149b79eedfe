//! Times two libraries in turns, so that what else the machine does slows both, and bounds their difference.
//!
//! A round gives each a turn, and yields one ratio. A turn has a new context, since where a workspace happens to lie
//! also decides the time. The bounds are those of the sign test for the median ratio, which assumes no distribution.

use std::time::{Duration, Instant};

use serde::Serialize;
use tosa_aot::Error;

use crate::bench::Arguments;
use crate::results::Percentiles;
use crate::workload::{StepSamples, Workload};

/// The chance that the true change lies beyond one of the bounds.
const RISK: f64 = 0.0005;
/// With fewer, even the extremes are no bounds at that risk.
const FEWEST_ROUNDS: usize = 11;
const TURN: Duration = Duration::from_millis(2);
/// A gate that the noise leaves open measures on, up to so many times as long, or to so many rounds if that is later.
const PATIENCE: f64 = 10.0;
const PATIENT_ROUNDS: usize = 60;

/// How much slower the new library is, in percent.
#[derive(Clone, Copy, Serialize)]
pub struct Change {
    pub percent: f64,
    /// The least and the most that it may truly be. Too few rounds give none.
    pub bounds: Option<[f64; 2]>,
    pub rounds: usize,
}

/// What the turns of one library gave.
#[derive(Default)]
pub struct Side {
    pub latencies: Vec<u64>,
    pub steps: StepSamples,
}

impl Change {
    /// `ratios` is not empty.
    fn of(ratios: &[f64]) -> Self {
        let mut percents = Vec::from_iter(ratios.iter().map(|ratio| 100.0 * (ratio - 1.0)));
        percents.sort_by(f64::total_cmp);
        let (rounds, last) = (percents.len(), percents.len() - 1);
        let bounds = outliers(rounds).map(|outside| [percents[outside], percents[last - outside]]);
        Self { percent: percents[last / 2].midpoint(percents[rounds / 2]), bounds, rounds }
    }

    fn settles(&self, limit: f64) -> bool {
        self.bounds.is_some_and(|[least, most]| least > limit || most <= limit)
    }

    /// Whether it is over the limit, and more than noise.
    pub fn exceeds(&self, limit: f64) -> bool {
        self.percent > limit && self.bounds.is_some_and(|[least, _]| least > 0.0)
    }
}

/// The most heads in so many tosses of a fair coin, such that as few or fewer have no more chance than the risk.
fn outliers(tosses: usize) -> Option<usize> {
    let (mut log_chance, mut sum) = (tosses as f64 * 0.5f64.ln(), 0.0);
    let is_unlikely = |&heads: &usize| {
        sum += log_chance.exp();
        log_chance += ((tosses - heads) as f64 / (heads + 1) as f64).ln();
        sum <= RISK
    };
    (0..tosses).take_while(is_unlikely).last()
}

/// The new workload comes first, here and in the result.
pub fn time(workloads: [&Workload; 2], arguments: &Arguments) -> Result<([Side; 2], Change), Error> {
    let (mut sides, mut ratios, start) = (<[Side; 2]>::default(), Vec::new(), Instant::now());
    let mut planned = None;
    loop {
        let mut medians = [0.0; 2];
        // The second may find the machine warmer, so they swap places.
        for side in [ratios.len() % 2, 1 - ratios.len() % 2] {
            medians[side] = turn(workloads[side], arguments, &mut sides[side])?.max(1) as f64;
        }
        ratios.push(medians[0] / medians[1]);
        let (rounds, seconds) = (ratios.len(), start.elapsed().as_secs_f64());
        let is_enough = rounds >= FEWEST_ROUNDS && seconds >= arguments.seconds;
        if !arguments.runs.map_or(is_enough, |runs| rounds >= runs as usize) {
            continue;
        }
        let change = Change::of(&ratios);
        let is_late = seconds >= PATIENCE * *planned.get_or_insert(seconds) && rounds >= PATIENT_ROUNDS;
        if is_late || arguments.max_regression.is_none_or(|limit| change.settles(limit)) {
            return Ok((sides, change));
        }
    }
}

/// Returns the median of its calls.
fn turn(workload: &Workload, arguments: &Arguments, side: &mut Side) -> Result<u64, Error> {
    const MOST_CALLS: usize = 1000;
    workload.with_runner(|runner| {
        let (start, mut latencies) = (Instant::now(), vec![runner.time()?]);
        while arguments.runs.is_none() && start.elapsed() < TURN && latencies.len() < MOST_CALLS {
            latencies.push(runner.time()?);
        }
        if arguments.profile {
            runner.time_steps(&mut side.steps)?;
        }
        side.latencies.extend(&latencies);
        Ok(Percentiles::of(latencies).median_ns)
    })
}
