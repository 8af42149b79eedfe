//! Finds the cheapest way to divide a function's stages into groups.
//!
//! For each stage, every cut of it is tried as the end of groups of growing length, and estimated from two sample
//! tasks. Dynamic programming then picks the groups with the least total. The winners are built with all their tasks,
//! and if one proves dearer than its samples said, the choice is made again. Each class of threads chooses from the
//! same estimates.

use cranelift_entity::{EntityRef, PrimaryMap};
use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_lowering::remarks::{Declined, require};
use tosa_aot_machine::Target;

use super::cost::{Estimates, Score};
use super::cut::Cut;
use super::flow::Flow;
use super::group::Group;
use super::repeats::first_alike;
use super::task::Samples;
use super::threads::{COUNTS, ThreadClass};
use super::tuning::{Keys, Price};
use crate::Settings;
use crate::schedule::StageId;

const MOST_STAGES: usize = 12;
/// For each length of group.
const KEPT_CUTS: usize = 3;
/// After this many rounds, only groups that were built and stages alone are left to choose from.
const MOST_ROUNDS: usize = 16;
/// The share by which a group may cost more than its estimate, and still stand.
const TOLERATED_EXCESS: f64 = 0.02;

/// A class of threads gets a plan of its own if that costs at most this share of the plan for the class before.
const WORTH_A_PLAN: f64 = 0.97;
/// A group of that earlier plan counts this much, since its kernels exist already.
const REUSED: f64 = 0.97;

/// A way to run the stages from `first` to `last` as one group, in the plan for some class of threads.
struct Candidate {
    first: StageId,
    last: StageId,
    cut: Cut,
    score: Score,
    /// For that class.
    estimate: f64,
    key: u64,
    price: Price,
    built: Option<Box<Group>>,
}

/// For the first class, and each other that gains from one, the fewest threads and the groups of a plan.
pub fn cheapest_plans(flow: &Flow, classes: &[ThreadClass], settings: &Settings) -> Vec<(u32, Vec<Group>)> {
    let (alike, keys) = (first_alike(flow, MOST_STAGES), Keys::of(flow.function));
    let estimated = |&last: &StageId| match alike[last] == last {
        true => candidates(flow, last, classes, &settings.target),
        false => Vec::new(),
    };
    let by_last: Vec<_> = alike.keys().collect_vec().par_iter().map(estimated).collect();
    let mut plans: Vec<(u32, Vec<Group>)> = Vec::new();
    for (number, class) in classes.iter().enumerate() {
        let ending_at = |(last, first): (StageId, &StageId)| {
            by_last[first.index()][number].iter().map(|candidate| candidate.moved_to(last)).collect_vec()
        };
        let mut own = alike.iter().map(ending_at).collect_vec();
        let before = plans.last().map_or(&[][..], |(_, groups)| groups);
        for Group { first, last, cut, score, .. } in before {
            let reused = Candidate::new(*first, *last, cut, *score, class);
            own[last.index()].push(Candidate { price: Price::Scaled(REUSED), ..reused });
        }
        for candidate in own.iter_mut().flatten() {
            candidate.key = keys.group(candidate.first, candidate.last, &candidate.cut, class.least);
            candidate.price = settings.prices.get(&candidate.key).copied().unwrap_or(candidate.price);
        }
        let groups = cheapest_groups(flow, own);
        let cost = |groups: &[Group]| groups.iter().map(|group| class.cost(&group.score.cycles)).sum::<f64>();
        let is_tuned = groups.iter().any(|group| settings.prices.contains_key(&group.key));
        let least_saving = class.cost(&[flow.costs.tasks.least_saving_of_a_plan_cycles; COUNTS.len()]);
        let to_beat = (WORTH_A_PLAN * cost(before)).min(cost(before) - least_saving);
        if plans.is_empty() || is_tuned || cost(&groups) < to_beat {
            plans.push((class.least, groups));
        }
    }
    plans
}

/// Groups that hold every stage, in order. None crosses a branch or a loop.
fn cheapest_groups(flow: &Flow, mut by_last: Vec<Vec<Candidate>>) -> Vec<Group> {
    for round in 0.. {
        let winners = cheapest_cover(&by_last, round < MOST_ROUNDS);
        let chosen = by_last.iter_mut().zip(winners.values()).filter_map(|(own, &winner)| Some(&mut own[winner?]));
        let mut chosen = chosen.collect_vec();
        // Every winner is built, even after one has failed, so that the next round knows as much as it can.
        let stands = chosen.par_iter_mut().map(|winner| winner.built.is_some() || winner.confirm(flow));
        if stands.reduce(|| true, |a, b| a && b) {
            return chosen.into_iter().filter_map(|winner| winner.built.take()).map(|group| *group).collect();
        }
    }
    unreachable!("stages alone always stand")
}

/// For each stage that ends a group in the cheapest way to run them all, the position of that group among its
/// candidates.
fn cheapest_cover(by_last: &[Vec<Candidate>], trusts_estimates: bool) -> PrimaryMap<StageId, Option<usize>> {
    // For each stage, the least that all up to it can cost, and the last group of that way.
    let mut best = PrimaryMap::<StageId, (f64, usize)>::new();
    for candidates in by_last {
        let is_open = |own: &Candidate| trusts_estimates || own.first == own.last || own.built.is_some();
        let total =
            |own: &Candidate| own.first.previous().map_or(0.0, |before| best[before].0) + own.price.of(own.estimate);
        let ways =
            candidates.iter().enumerate().filter(|(_, own)| is_open(own)).map(|(position, own)| (total(own), position));
        let cheapest = ways.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a stage alone");
        best.push(cheapest);
    }
    let mut winners: PrimaryMap<StageId, _> = best.keys().map(|_| None).collect();
    let mut next = best.keys().next_back();
    while let Some(last) = next {
        winners[last] = Some(best[last].1);
        next = by_last[last.index()][best[last].1].first.previous();
    }
    winners
}

/// For each class, the best few cuts for each length of group that ends at `last`.
fn candidates(flow: &Flow, last: StageId, classes: &[ThreadClass], target: &Target) -> Vec<Vec<Candidate>> {
    let mut by_class = classes.iter().map(|_| <[Vec<Candidate>; MOST_STAGES]>::default()).collect_vec();
    for cut in Cut::all(&flow.function.stages[last], flow.costs) {
        let (mut samples, mut estimate) = (Samples::new(flow, last, &cut), Estimates::new(flow, last, &cut, target));
        let suits = |class: &ThreadClass| class.least > 1 || !cut.needs_many_threads;
        // One task would gain nothing from a group, since its values would exist whole anyway.
        let longest = if cut.tasks() == 1 { 1 } else { MOST_STAGES };
        for (length, first) in (0..longest).zip(StageId::new(0).up_to(last).rev()) {
            if first < last {
                let Ok(longer) = samples.prepend(flow, first) else { break };
                samples = longer;
            }
            let score = estimate.update(&samples);
            for (class, by_length) in classes.iter().zip(&mut by_class).filter(|(class, _)| suits(class)) {
                let (best, cost) = (&mut by_length[length], class.cost(&score.cycles));
                let rank = best.partition_point(|known| known.estimate <= cost);
                if rank < KEPT_CUTS {
                    best.truncate(KEPT_CUTS - 1);
                    best.insert(rank, Candidate::new(first, last, &cut, score, class));
                }
            }
            if estimate.is_wasteful() {
                break;
            }
        }
    }
    let flat = |by_length: [Vec<Candidate>; MOST_STAGES]| {
        let mut all = Vec::with_capacity(by_length.iter().map(Vec::len).sum());
        all.extend(by_length.into_iter().flatten());
        all
    };
    by_class.into_iter().map(flat).collect()
}

/// Why a group, as it is cut, does not start at the stage `before` it.
pub fn why_not_prepended(flow: &Flow, group: &Group, before: StageId) -> Declined {
    let attempt = || {
        flow.result(before)?;
        require(group.cut.tasks() > 1, "its reader runs as one task")?;
        require(group.stages().count() < MOST_STAGES, "the group is as long as a group may be")?;
        let mut earlier = before.up_to(group.last).rev().skip(1);
        earlier.try_fold(Samples::new(flow, group.last, &group.cut), |samples, stage| samples.prepend(flow, stage))
    };
    attempt().err().unwrap_or(Declined("that is estimated to take longer"))
}

impl Candidate {
    fn new(first: StageId, last: StageId, cut: &Cut, score: Score, class: &ThreadClass) -> Self {
        let estimate = class.cost(&score.cycles);
        Self { first, last, cut: cut.clone(), score, estimate, key: 0, price: Price::Scaled(1.0), built: None }
    }

    /// For stages that repeat its own.
    fn moved_to(&self, last: StageId) -> Self {
        let first = StageId::new(self.first.index() + last.index() - self.last.index());
        Self { first, last, cut: self.cut.clone(), built: None, ..*self }
    }

    /// Builds the group, and tells whether its score stands. If not, the score is corrected.
    fn confirm(&mut self, flow: &Flow) -> bool {
        self.built = Group::build(flow, self.first, self.last, &self.cut, self.score, self.key).map(Box::new);
        let excess = |group: &Group| (group.task_cycles(flow) - self.score.task_cycles) * self.score.task_weight;
        let excess = self.built.as_deref().map_or(f64::INFINITY, excess);
        let stands = self.first == self.last || excess <= TOLERATED_EXCESS * self.estimate;
        if !stands {
            self.estimate += excess;
        }
        stands
    }
}
