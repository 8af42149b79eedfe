//! Groups as text: each with its cut and its estimate, and each of its stages with the tile of a middle task.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::linalg::{describe_origins, write_block};

use super::{Group, Tiled};
use crate::nest::Tile;
use crate::schedule::Scheduled;

impl Display for Tiled {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.function.write_header(f)?;
        if self.least_threads > 1 {
            writeln!(f, "  the plan from {} threads", self.least_threads)?;
        }
        self.aliases.iter().try_for_each(|(value, host)| writeln!(f, "  {value} lies in {host}"))?;
        write_block(f, &self.body, 1, &mut |&id| format!("{id}: {}", Described(&self.groups[id], &self.function)))
    }
}

struct Described<'a>(&'a Group, &'a Scheduled);

impl Display for Described<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(group, function) = *self;
        let last = &function.stages[group.last];
        if let Some((source, destination)) = last.removable_copy.filter(|_| group.is_elided) {
            return writeln!(f, "no copy from {source} to {destination}{}", describe_origins(&last.origins));
        }
        let threads = if group.is_parallel() { "on any threads" } else { "on one thread" };
        let count = group.task_count();
        writeln!(
            f,
            "{count} task{} {threads}, about {:.0} cycles",
            if count == 1 { "" } else { "s" },
            group.score.cycles[0]
        )?;

        let needed: u64 = group.stages().map(|id| function.stages[id].flops).sum();
        let repeated = group.executed_flops(function).saturating_sub(needed) as f64 / needed.max(1) as f64;
        if repeated > 0.0 {
            writeln!(f, "  one thread does {:.1}% of the multiply-adds twice", 100.0 * repeated)?;
        }

        let middle = count / 2;
        let (cold, warm) = group.all_tasks().nth(middle).expect("a task");
        for (value, window) in cold.windows.iter().rev() {
            write!(f, "  task {middle} holds the bytes {window:?} of {value} in scratch")?;
            if let Some((_, bytes)) = warm.and_then(|warm| warm.carried.iter().find(|(carried, _)| carried == value)) {
                write!(f, ", and takes over {bytes:?}")?;
            }
            if group.aliases.host(*value) != *value {
                write!(f, ", over {}", group.aliases.host(*value))?;
            }
            writeln!(f)?;
        }
        for id in group.stages() {
            let piece = warm.unwrap_or(&cold).pieces.iter().find(|piece| piece.stage == id && piece.border.is_none());
            let stage = &function.stages[id];
            format!("{id}: {}", stage.describe(piece.map(|piece| &piece.tile)))
                .lines()
                .try_for_each(|line| writeln!(f, "  {line}"))?;
            if let Some(piece) = piece.filter(|_| count > 1) {
                writeln!(f, "    task {middle} computes {}", describe_tile(&piece.tile))?;
            }
        }
        Ok(())
    }
}

fn describe_tile(tile: &Tile) -> String {
    tile.iter().map(|(dim, range)| format!("{dim} in {range:?}")).join(", ")
}
