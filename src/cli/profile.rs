//! The time of each step, for `bench --profile`.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;
use tosa_aot::report::Step;

use crate::bench::Percentiles;
use crate::terminal::{printable, table};

#[derive(Serialize)]
pub struct StepTime {
    #[serde(flatten)]
    step: Step,
    /// How often a call runs it: never in a branch that is not taken, and many times in a loop.
    passes: u64,
    /// Whether the call's sizes may be below the step's `max_sizes`, so that its `flops` and `tasks` are only bounds.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    #[serde(flatten)]
    time: Percentiles,
}

/// From the steps of each run to the runs of each step. `sizes` are those that the inputs' shapes give.
pub fn summarize(runs: &[Vec<(&Step, u64)>], passes: &[u64], sizes: &HashMap<&str, i64>) -> Vec<StepTime> {
    let timed = |(index, (&(step, _), &passes)): (usize, (&(&Step, u64), &u64))| StepTime {
        step: step.clone(),
        passes,
        partial: step.max_sizes.iter().any(|(name, most)| sizes.get(&**name) != Some(most)),
        time: Percentiles::of(runs.iter().map(|run| run[index].1).collect()),
    };
    runs[0].iter().zip(passes).enumerate().map(timed).collect()
}

/// A row for each step that ran, then one for each name. Shares and rates go by the minimum, which noise moves least.
pub fn tables(steps: &[StepTime]) -> String {
    let (indices, steps): (Vec<_>, Vec<_>) = steps.iter().enumerate().filter(|(_, timed)| timed.passes > 0).unzip();
    if steps.is_empty() {
        return String::new();
    }
    let total = Cost::of(steps.iter().copied());
    let each = indices.iter().zip(&steps).map(|(index, &timed)| {
        let [min, median, share, rate] = Cost::of([timed]).cells(&total);
        let step = &timed.step;
        let at_most = if timed.partial && step.tasks > 1 { "≤" } else { "" };
        let tasks = format!("{at_most}{}{}", step.tasks, if step.parallel { "*" } else { " " });
        [index.to_string(), min, median, share, rate, tasks, printable(&step.name), source(step)]
    });
    let groups = steps.iter().copied().into_group_map_by(|timed| &*timed.step.name);
    let groups = groups.into_iter().map(|(name, steps)| (name, steps.len(), Cost::of(steps)));
    let groups = groups.sorted_by_key(|&(name, _, cost)| (Reverse(cost.min_ns), name));
    let groups = groups.chain([("all", steps.len(), total)]).map(|(name, count, cost)| {
        let [min, median, share, rate] = cost.cells(&total);
        [count.to_string(), min, median, share, rate, printable(name)]
    });
    let each = table(["step", "min µs", "median µs", "share", "GFLOP/s", "tasks ", "name", "source"], 6, each);
    format!("{each}\n{}\n", table(["steps", "min µs", "median µs", "share", "GFLOP/s", "name"], 5, groups))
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
        steps.into_iter().fold(Self::default(), |sum, StepTime { step, passes, partial, time }| Self {
            min_ns: sum.min_ns + time.min_ns,
            median_ns: sum.median_ns + time.median_ns,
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

/// As `lines 12-15: conv2d, 2 add, clamp`, or `stem/conv to stem/act: Conv, 2 Add, Relu`.
fn source(step: &Step) -> String {
    if let (Some(first), Some(last)) = (step.nodes.first(), step.nodes.last()) {
        // TFLite joins the names of all that it has fused.
        let names = [first, last].map(|node| printable(node.name.split(';').next().unwrap_or_default()));
        let counts = step.nodes.iter().counts_by(|node| &node.operator);
        let mut operators = step.nodes.iter().map(|node| &node.operator).unique().map(|name| match counts[name] {
            1 => printable(name),
            count => format!("{count} {}", printable(name)),
        });
        return format!("{}: {}", names.iter().dedup().join(" to "), operators.join(", "));
    }
    let lines = match step.operators.values().flatten().minmax().into_option() {
        None => String::new(),
        Some((first, last)) if first == last => format!("line {first}: "),
        Some((first, last)) => format!("lines {first}-{last}: "),
    };
    let mut operators = step.operators.iter().sorted_by_key(|(_, lines)| lines.first()).map(|(name, lines)| {
        let name = printable(name.rsplit('.').next().unwrap_or(name));
        if lines.len() > 1 { format!("{} {name}", lines.len()) } else { name }
    });
    lines + &operators.join(", ")
}
