//! Cuts runs of stages into tasks, each of which takes one piece of the data through all of them while it is in cache.
//!
//! ```text
//! expand; depthwise; project      becomes      for each band of rows: expand the band and its halo; depthwise; project
//! ```
//!
//! A group's last stage is cut into tiles, and every earlier stage computes what the later ones read. Values that no
//! other group reads never exist whole: each thread keeps a window of them in its scratch, and slides it from one
//! task to the next, so that a halo is computed again only where a thread starts. One search picks the groups
//! and the cuts, whichever operators they came from. docs/tiling.md has a picture.

mod borders;
mod cost;
mod cut;
mod flow;
mod group;
mod print;
mod repeats;
mod search;
mod slices;
mod task;
mod threads;
mod tuning;
mod verify;

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::linalg::{Block, Effects, map_ops};
use tosa_aot_lowering::memory::Aliases;
use tosa_aot_lowering::remarks::{Declined, Remarks};

use self::flow::Flow;
pub use self::group::{Group, GroupId};
pub use self::task::{Piece, Task};
pub use self::threads::COUNTS as THREAD_COUNTS;
pub use self::tuning::{Price, Prices};
use crate::Settings;
use crate::level::Functions;
use crate::schedule::Scheduled;

/// One plan of a function, as groups. Each becomes one step of the program.
pub struct Tiled {
    pub function: Arc<Scheduled>,
    /// The fewest threads that it is for. Unless that is 1, it follows another plan of the same function.
    pub least_threads: u32,
    pub groups: PrimaryMap<GroupId, Group>,
    pub body: Block<GroupId>,
    /// Among the values that exist whole.
    pub aliases: Aliases,
}

pub fn tile(functions: Functions<Scheduled>, settings: &Settings, remarks: &mut Remarks) -> Functions<Tiled> {
    let classes = &threads::CLASSES[..if settings.has_thread_plans { threads::CLASSES.len() } else { 1 }];
    let mut plans = Vec::new();
    for function in functions.0.into_iter().map(Arc::new) {
        let flow = Flow::of(&function, &settings.target);
        for (least_threads, groups) in search::cheapest_plans(&flow, classes, settings) {
            let mut groups: PrimaryMap<GroupId, Group> = groups.into_iter().collect();
            groups.values_mut().for_each(|group| group.slice_chains(&flow));
            groups.values().filter(|_| least_threads == 1).for_each(|group| explain(group, &flow, remarks));
            let mut ends = groups.iter().peekable();
            let body = map_ops(function.body.clone(), &mut |stage| {
                ends.next_if(|(_, group)| group.last == stage).map(|(id, _)| id)
            });
            plans.push(Tiled { function: function.clone(), least_threads, groups, body, aliases: Aliases::default() });
        }
    }
    Functions(plans)
}

/// Says why a group does not take in the stage that feeds it, and why it is not shared among threads.
fn explain(group: &Group, flow: &Flow, remarks: &mut Remarks) {
    let stages = &flow.function.stages;
    if group.first == group.last && stages[group.last].removable_copy.is_some() {
        return;
    }
    if let Some(before) = group.first.previous().filter(|&before| stages[before].removable_copy.is_none())
        && stages[before].writes().any(|value| group.stages().any(|own| stages[own].reads().any(|read| read == value)))
    {
        let reason = search::why_not_prepended(flow, group, before);
        remarks.decline(stages[before].origins.first(), "not cut into tiles together with its reader", reason);
    }
    if !group.is_parallel() {
        let reason = match stages[group.last].nest.dims.parallel().next() {
            None => Declined("none of its dimensions can be cut, since no sum or scatter is split among tasks"),
            Some(_) => Declined("waking threads is estimated to cost more than it would save"),
        };
        remarks.decline(stages[group.last].origins.first(), "not cut among threads", reason);
    }
}
