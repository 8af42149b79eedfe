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

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_ir::target::Target;

use self::cost::{Estimate, Sample, Score};
use self::cut::Cut;
pub use self::task::{Piece, Task};
use self::uses::Uses;
use crate::schedule::Scheduled;

const MOST_STAGES: usize = 12;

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
}

/// Groups that hold every stage, in order. None crosses a branch or a loop.
pub fn group(function: &Scheduled, target: &Target) -> Vec<Group> {
    let uses = Uses::of(function);
    let choices: Vec<Vec<Choice>> =
        (0..function.stages.len()).into_par_iter().map(|last| choices(&uses, last, target)).collect();

    // The cheapest way to run the first n stages ends in `best[n - 1]`.
    let mut totals = vec![0.0];
    let mut best = Vec::new();
    for choices in &choices {
        let total = |choice: &Choice| totals[choice.first] + choice.score.cycles;
        let choice = choices.iter().min_by(|a, b| total(a).total_cmp(&total(b))).expect("a stage alone");
        totals.push(total(choice));
        best.push(choice);
    }
    let lasts = std::iter::successors(best.len().checked_sub(1), |&last| best[last].first.checked_sub(1)).collect_vec();

    // The search looked at two tasks of each cut. Where another one fails, the stages run apart.
    let alone = |last: usize| build(&uses, last, &choices[last][0]).expect("a stage alone");
    let groups = lasts.into_par_iter().rev().flat_map_iter(|last| match build(&uses, last, best[last]) {
        Some(group) => vec![group],
        None => (best[last].first..=last).map(alone).collect(),
    });
    groups.collect()
}

/// The best cut for each length of group that ends at `last`, from the shortest.
fn choices(uses: &Uses, last: usize, target: &Target) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    for cut in Cut::all(uses.function, last) {
        let task = |tile| Task::new(uses, last, tile);
        let mut samples = cut.samples().map(|(before, tile)| Sample { before: before.map(task), task: task(tile) });
        let mut estimate = Estimate::new(uses.function, &cut, target);
        let longest = if cut.tasks() == 1 { 1 } else { MOST_STAGES };
        for (length, first) in (0..=last).rev().take(longest).enumerate() {
            if length > 0 && !samples.iter_mut().all(|sample| sample.prepend(uses, first)) {
                break;
            }
            // The middle task must stand for the others.
            if samples[0].task.shirks(uses, first) {
                break;
            }
            let choice = Choice { first, cut: cut.clone(), score: estimate.update(&samples) };
            match choices.get_mut(length) {
                Some(known) if known.score.cycles <= choice.score.cycles => {}
                Some(known) => *known = choice,
                None => choices.push(choice),
            }
            if estimate.is_wasteful() {
                break;
            }
        }
    }
    choices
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
