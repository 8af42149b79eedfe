//! The time of each step, for `bench --profile`.

use std::cmp::Reverse;
use std::collections::HashMap;

use indicatif::HumanBytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tosa_aot::report::Step;

use crate::limits::{Efficiency, Limits, Resource};
use crate::results::{Percentiles, Results};
use crate::terminal::{printable, table};
use crate::workload::StepSamples;

#[derive(Serialize, Deserialize)]
pub struct StepTime {
    #[serde(flatten)]
    pub step: Step,
    /// How often a call runs it: never in a branch that is not taken, and many times in a loop.
    #[serde(default = "once")]
    pub passes: u64,
    /// Whether the call's sizes may be below the step's `max_sizes`, so that its `flops` and `tasks` are only bounds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    #[serde(flatten)]
    pub time: Percentiles,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub efficiency: Option<Efficiency>,
}

impl StepTime {
    /// What the compiler expected of all its passes, or 0 if it does not say.
    fn cycles(&self, threads: u32) -> f64 {
        self.step.estimate(threads).unwrap_or(0) as f64 * self.passes as f64
    }
}

/// Release 0.1 did not count passes.
fn once() -> u64 {
    1
}

/// From the steps of each run to the runs of each step. `sizes` are those that the inputs' shapes give.
pub fn summarize(StepSamples { steps, passes, runs }: &StepSamples, sizes: &HashMap<&str, i64>) -> Vec<StepTime> {
    let timed = |(index, (step, &passes)): (usize, (&Step, &u64))| StepTime {
        step: step.clone(),
        passes,
        partial: step.max_sizes.iter().any(|(name, most)| sizes.get(&**name) != Some(most)),
        time: Percentiles::of(runs.iter().map(|run| run[index]).collect()),
        efficiency: None,
    };
    steps.iter().zip(passes).enumerate().map(timed).collect()
}

/// Those that ran, each with its index.
fn taken(steps: &[StepTime]) -> impl Iterator<Item = (usize, &StepTime)> + Clone {
    steps.iter().enumerate().filter(|(_, timed)| timed.passes > 0)
}

/// A row for each step that ran, slowest first, then one for each kind. Shares and rates go by the minimum, which noise
/// moves least.
pub fn tables(results: &Results) -> String {
    let steps = taken(&results.steps).map(|(_, timed)| timed).collect_vec();
    if steps.is_empty() {
        return String::new();
    }
    let total = Cost::of(steps.iter().copied());
    // The clock's rate is not known, so the estimates are scaled to the same total.
    let nanoseconds_per_cycle = total.min_ns as f64 / steps.iter().map(|own| own.cycles(results.threads)).sum::<f64>();
    let each = taken(&results.steps).sorted_by_key(|(_, timed)| Reverse(timed.time.min_ns)).map(|(index, timed)| {
        let ([min, median, share, rate], step) = (Cost::of([timed]).cells(&total), &timed.step);
        let at_most = |is_bound: bool| if timed.partial && is_bound { "≤" } else { "" };
        let bytes = HumanBytes(step.bytes.saturating_mul(timed.passes));
        let moved = if step.bytes > 0 { format!("{}{bytes}", at_most(true)) } else { String::new() };
        let limit = timed.efficiency.map_or(String::new(), |Efficiency { share, limit }| {
            format!("{:.0}% {}", 100.0 * share, if limit == Resource::Arithmetic { "arith" } else { "memory" })
        });
        let tasks = format!("{}{}{}", at_most(step.tasks > 1), step.tasks, if step.parallel { "*" } else { " " });
        let kind =
            printable(&step.name.split('+').unique().join("+")) + if is_slowed_by_inputs(timed) { " !" } else { "" };
        let estimate =
            Some(timed.cycles(results.threads) * nanoseconds_per_cycle / 1e3).filter(|time| time.is_normal());
        let estimate = estimate.map_or(String::new(), |time| format!("{time:.2}"));
        [index.to_string(), min, median, estimate, share, rate, moved, limit, tasks, kind, shapes(step), source(step)]
    });
    let groups = steps.iter().copied().into_group_map_by(|timed| &*timed.step.name);
    let groups = groups.into_iter().map(|(name, steps)| (name, steps.len(), Cost::of(steps)));
    let groups = groups.sorted_by_key(|&(name, _, cost)| (Reverse(cost.min_ns), name));
    let groups = groups.chain([("all", steps.len(), total)]).map(|(name, count, cost)| {
        let [min, median, share, rate] = cost.cells(&total);
        [count.to_string(), min, median, share, rate, printable(name)]
    });
    let heading = [
        "step",
        "min µs",
        "median µs",
        "estimate",
        "share",
        "GFLOP/s",
        "moves",
        "of limit",
        "tasks ",
        "name",
        "shapes",
        "layer",
    ];
    let each = table(heading, 9, each);
    let groups = table(["steps", "min µs", "median µs", "share", "GFLOP/s", "name"], 5, groups);
    format!("{each}\n{groups}\n{}{}", results.limits.map_or(String::new(), limits), advice(&steps, &total))
}

fn limits(Limits { float_gflops, integer_gflops, weight_gbytes_per_second }: Limits) -> String {
    let all = [
        (float_gflops, "GFLOP/s for f32"),
        (integer_gflops, "GFLOP/s for i8"),
        (weight_gbytes_per_second, "GB/s for reading the weights"),
    ];
    let known = all.into_iter().filter_map(|(rate, unit)| Some(format!("{:.1} {unit}", rate?))).join(", ");
    if known.is_empty() { known } else { format!("limits of this machine: {known}\n") }
}

/// Weights that are not packed matter unless the step comes near the limit for arithmetic all the same.
fn is_slowed_by_inputs(timed: &StepTime) -> bool {
    let is_fast = timed.efficiency.is_some_and(|own| own.limit == Resource::Arithmetic && own.share >= 0.9);
    !timed.step.weight_inputs.is_empty() && !is_fast
}

fn advice(steps: &[&StepTime], total: &Cost) -> String {
    const LISTED: usize = 3;
    let slowed = steps.iter().copied().filter(|timed| is_slowed_by_inputs(timed)).collect_vec();
    let names = slowed.iter().flat_map(|timed| &timed.step.weight_inputs).unique().collect_vec();
    if names.is_empty() {
        return String::new();
    }
    let [.., share, _] = Cost::of(slowed).cells(total);
    let more = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
    let names = names.iter().take(LISTED).map(|name| printable(name)).join(", ");
    format!(
        "! marks {share} of the time, whose weights come at run time and so are not packed: {names}{more}\n  \
         if they do not change from call to call, make constants of them with --bind\n"
    )
}

/// Each step beside the baseline's, with the greatest change first. Steps are paired by what they compute.
pub fn comparison(steps: &[StepTime], baseline: &[StepTime]) -> String {
    if baseline.is_empty() {
        return "the baseline has no steps to compare: save it with --profile\n".into();
    }
    let (mut pairs, mut left) =
        (taken(steps).map(|new| (Some(new), None)).collect_vec(), taken(baseline).collect_vec());
    // Lines move when a model is exported again, and a baseline of an earlier release has no layers.
    let keys: [fn(&Step) -> String; 3] = [
        |step| format!("{} {} {}", layer(step), shapes(step), operators(step)),
        |step| {
            if step.layers.iter().any(|own| own.name.is_some()) { layer(step) + &shapes(step) } else { source(step) }
        },
        |step| format!("{} {} {}", step.name, step.flops, operators(step)),
    ];
    for key in keys {
        let mut waiting = left.into_iter().rev().into_group_map_by(|(_, old)| key(&old.step));
        for (new, old) in pairs.iter_mut().filter(|(_, old)| old.is_none()) {
            *old = new.and_then(|(_, new)| waiting.get_mut(&key(&new.step))?.pop());
        }
        left = waiting.into_values().flatten().sorted_by_key(|&(index, _)| index).collect();
    }
    pairs.extend(left.into_iter().map(|old| (None, Some(old))));

    let time = |side: Option<(usize, &StepTime)>| side.map(|(_, timed)| timed.time.min_ns as f64 / 1e3);
    let growth = |&(new, old): &(_, _)| time(new).unwrap_or(0.0) - time(old).unwrap_or(0.0);
    pairs.sort_by(|a, b| growth(b).abs().total_cmp(&growth(a).abs()));
    let rows = pairs.iter().map(|pair @ &(new, old)| {
        let [index, old_index] = [new, old].map(|side| side.map_or("-".into(), |(index, _)| index.to_string()));
        let [min, old_min] = [new, old].map(|side| time(side).map_or("-".into(), |time| format!("{time:.2}")));
        let change = match (time(new), time(old)) {
            (Some(new), Some(old)) => format!("{:+.1}%", 100.0 * (new / old.max(1e-3) - 1.0)),
            (Some(_), None) => "new".into(),
            _ => "gone".into(),
        };
        let step = &new.or(old).expect("a pair has a step").1.step;
        [index, old_index, min, old_min, format!("{:+.2}", growth(pair)), change, shapes(step), source(step)]
    });
    let heading = ["step", "was", "min µs", "was µs", "change µs", "change", "shapes", "layer"];
    format!("\n{}\n", table(heading, 6, rows))
}

#[derive(Clone, Copy, Default)]
struct Cost {
    min_ns: u64,
    median_ns: u64,
    flops: u64,
    /// Whether `flops` is only a bound, which gives no rate.
    partial: bool,
}

impl Cost {
    fn of<'a>(steps: impl IntoIterator<Item = &'a StepTime>) -> Self {
        steps.into_iter().fold(Self::default(), |sum, StepTime { step, passes, partial, time, .. }| Self {
            min_ns: sum.min_ns.saturating_add(time.min_ns),
            median_ns: sum.median_ns.saturating_add(time.median_ns),
            flops: sum.flops.saturating_add(step.flops.saturating_mul(*passes)),
            partial: sum.partial || (*partial && step.flops > 0),
        })
    }

    fn cells(self, total: &Self) -> [String; 4] {
        let [min, median] = [self.min_ns, self.median_ns].map(|nanoseconds| format!("{:.2}", nanoseconds as f64 / 1e3));
        let share = format!("{:.1}%", 100.0 * self.min_ns as f64 / total.min_ns.max(1) as f64);
        let has_rate = self.flops > 0 && self.min_ns > 0 && !self.partial;
        [
            min,
            median,
            share,
            if has_rate { format!("{:.1}", self.flops as f64 / self.min_ns as f64) } else { String::new() },
        ]
    }
}

/// As `stem/conv`, or `block1/conv1 to block1/conv3`. A long name keeps its end.
fn layer(step: &Step) -> String {
    const LONGEST: usize = 60;
    let short = |name: &str| match name.char_indices().nth_back(LONGEST - 1) {
        Some((start @ 1.., _)) => format!("…{}", printable(&name[start..])),
        _ => printable(name),
    };
    let mut names = step.layers.iter().filter_map(|layer| layer.name.as_deref()).collect_vec();
    if step.layers.is_empty() {
        names.extend(step.nodes.iter().filter_map(|node| node.name.split(';').next()));
    }
    names.first().into_iter().chain(names.last()).dedup().map(|name| short(name)).join(" to ")
}

/// Of its first layer, as `1x128x384, 1x384x1536 → 1x128x1536xf32`.
pub fn shapes(step: &Step) -> String {
    let Some(first) = step.layers.first() else { return String::new() };
    let dtype = &first.output[first.output.rfind('x').unwrap_or(0)..];
    let inputs = first.inputs.iter().map(|ty| ty.strip_suffix(dtype).unwrap_or(ty)).join(", ");
    let more = if step.layers.len() > 1 { format!(" (+{})", step.layers.len() - 1) } else { String::new() };
    printable(format!("{inputs} → {}{more}", first.output).trim_start())
}

/// As `stem/conv: Conv, 2 Add, Relu`, or `net.py:7, lines 12-15: conv2d, 2 add, clamp`.
pub fn source(step: &Step) -> String {
    let lines = step.operators.values().flatten().minmax().into_option();
    let lines = lines
        .map(|(first, last)| if first == last { format!("line {first}") } else { format!("lines {first}-{last}") });
    let place = Some(layer(step)).filter(|layer| !layer.is_empty()).into_iter().chain(lines).join(", ");
    if place.is_empty() { operators(step) } else { format!("{place}: {}", operators(step)) }
}

fn operators(step: &Step) -> String {
    let counted = |name: &str, count| if count > 1 { format!("{count} {}", printable(name)) } else { printable(name) };
    if !step.nodes.is_empty() {
        let counts = step.nodes.iter().counts_by(|node| &node.operator);
        return step
            .nodes
            .iter()
            .map(|node| &node.operator)
            .unique()
            .map(|name| counted(name, counts[name]))
            .join(", ");
    }
    let operators = step.operators.iter().sorted_by_key(|(_, lines)| lines.first());
    operators.map(|(name, lines)| counted(name.rsplit('.').next().unwrap_or(name), lines.len())).join(", ")
}
