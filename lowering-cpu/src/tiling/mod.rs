//! Cuts runs of stages into tasks, each of which takes one piece of the data through all of them while it is in cache.
//!
//! ```text
//! expand; depthwise; project      becomes      for each band of rows: expand the band and its halo; depthwise; project
//! ```
//!
//! A group's last stage is cut into tiles, and every earlier stage computes what the later ones read. Values that no
//! other group reads never exist whole: each thread keeps a window of them in its scratch, and slides it from one
//! task to the next, so that a halo is computed again only where a thread starts. One search picks the groups
//! and the cuts, whichever operators they came from.

mod cost;
mod cut;
mod task;
mod uses;

use std::iter::successors;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_machine::Target;

use self::cost::{Estimate, Sample, Score, task_cycles};
use self::cut::Cut;
pub use self::task::{Piece, Task};
use self::uses::Uses;
use crate::schedule::Scheduled;

const MOST_STAGES: usize = 12;
const KEPT_CUTS: usize = 3;
/// After this many searches, only groups that were built and stages alone are left to choose from.
const MOST_ROUNDS: usize = 16;
const TOLERATED_EXCESS: f64 = 0.02;

pub struct Group {
    pub stages: Range<usize>,
    /// Each stands alone.
    pub tasks: Vec<Task>,
    /// For each task, a cheaper form that works in its windows, for a thread that has just run the one before.
    pub warm_tasks: Vec<Option<Task>>,
    /// Whether sharing the tasks out pays.
    pub parallel: bool,
}

/// A way to run the stages from `first` up to the one that it was found for.
struct Choice {
    first: usize,
    cut: Cut,
    score: Score,
    group: Option<Group>,
}

/// Groups that hold every stage, in order. None crosses a branch or a loop.
pub fn group(function: &Scheduled, target: &Target) -> Vec<Group> {
    let uses = Uses::of(function);
    let mut choices: Vec<Vec<Choice>> =
        (0..function.stages.len()).into_par_iter().map(|last| choices(&uses, last, target)).collect();

    // An estimate rests on two tasks. So the winners are built, and the search runs again if the others surprise it.
    let mut round = 0;
    loop {
        let winners = cheapest(&choices, round < MOST_ROUNDS);
        let is_settled = choices.par_iter_mut().zip(&winners).enumerate().map(|(last, (choices, winner))| {
            winner.is_none_or(|winner| choices[winner].group.is_some() || choices[winner].confirm(&uses, last))
        });
        if is_settled.reduce(|| true, |a, b| a && b) {
            let group = |(mut choices, winner): (Vec<Choice>, Option<usize>)| choices[winner?].group.take();
            return choices.into_iter().zip(winners).filter_map(group).collect();
        }
        round += 1;
    }
}

/// For each stage that ends a group in the cheapest way to run them all, the number of its choice.
fn cheapest(choices: &[Vec<Choice>], trusts_estimates: bool) -> Vec<Option<usize>> {
    // The cheapest way to run the first n stages ends in `best[n - 1]`.
    let (mut totals, mut best) = (vec![0.0], Vec::new());
    for (last, choices) in choices.iter().enumerate() {
        let is_open =
            |(_, choice): &(usize, &Choice)| trusts_estimates || choice.first == last || choice.group.is_some();
        let ways = choices.iter().enumerate().filter(is_open);
        let ways = ways.map(|(number, choice)| (number, totals[choice.first] + choice.score.cycles));
        let (number, total) = ways.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a stage alone");
        totals.push(total);
        best.push(number);
    }
    let mut winners = vec![None; best.len()];
    let lasts = successors(best.len().checked_sub(1), |&last| choices[last][best[last]].first.checked_sub(1));
    lasts.for_each(|last| winners[last] = Some(best[last]));
    winners
}

/// The best few cuts for each length of group that ends at `last`.
fn choices(uses: &Uses, last: usize, target: &Target) -> Vec<Choice> {
    let mut by_length: [Vec<Choice>; MOST_STAGES] = Default::default();
    for cut in Cut::all(uses.function, last) {
        let task = |tile| Task::new(uses, last, tile);
        let mut samples = cut.samples().map(|(before, tile)| Sample { before: before.map(task), task: task(tile) });
        let mut estimate = Estimate::new(uses.function, &cut, target);
        let longest = if cut.tasks() == 1 { 1 } else { MOST_STAGES };
        for (first, best) in (0..=last).rev().zip(&mut by_length[..longest]) {
            if first < last && !samples.iter_mut().all(|sample| sample.prepend(uses, first)) {
                break;
            }
            // The middle task must stand for the others.
            if samples[0].task.shirks(uses, first) {
                break;
            }
            let score = estimate.update(&samples);
            let rank = best.partition_point(|known| known.score.cycles <= score.cycles);
            if rank < KEPT_CUTS {
                best.truncate(KEPT_CUTS - 1);
                best.insert(rank, Choice { first, cut: cut.clone(), score, group: None });
            }
            if estimate.is_wasteful() {
                break;
            }
        }
    }
    by_length.into_iter().flatten().collect()
}

impl Choice {
    /// Builds the group, and tells whether its score stands.
    fn confirm(&mut self, uses: &Uses, last: usize) -> bool {
        self.group = build(uses, last, self);
        let excess = self.group.as_ref().map_or(f64::INFINITY, |group| {
            let forms = group.tasks.iter().zip(&group.warm_tasks).map(|(cold, warm)| warm.as_ref().unwrap_or(cold));
            forms.map(|task| task_cycles(uses.function, task)).sum::<f64>() - self.score.arithmetic
        });
        let stands = self.first == last || excess <= TOLERATED_EXCESS * self.score.cycles;
        if !stands {
            self.score.cycles += excess;
        }
        stands
    }
}

fn build(uses: &Uses, last: usize, choice: &Choice) -> Option<Group> {
    let task = |tile, before: Option<&Task>| {
        let mut task = Task::new(uses, last, tile);
        (choice.first..last).rev().all(|stage| task.prepend(uses, stage, before)).then_some(task)
    };
    let mut tasks: Vec<Task> = choice.cut.tiles().map(|tile| task(tile, None)).collect::<Option<_>>()?;
    tasks.iter().tuple_windows().all(|(before, after)| before.precedes(after)).then_some(())?;

    let mut warm_tasks: Vec<Option<Task>> = vec![None];
    for (tile, (before, cold)) in choice.cut.tiles().skip(1).zip(tasks.iter().tuple_windows()) {
        let is_usable = |warm: &Task| {
            let mut forms_before = warm_tasks[warm_tasks.len() - 1].iter().chain([before]);
            !warm.carried.is_empty()
                && warm.can_replace(cold, before)
                && forms_before.all(|form| form.leaves_enough_for(warm))
        };
        warm_tasks.push(task(tile, Some(before)).filter(is_usable));
    }
    tasks[0].fill_shared_borders(uses, choice.first..last + 1);
    Some(Group { stages: choice.first..last + 1, tasks, warm_tasks, parallel: choice.score.parallel })
}
