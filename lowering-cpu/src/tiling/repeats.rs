//! Finds the stages that repeat an earlier one together with those before it, as in the layers of a transformer. The
//! search estimates their groups once.

use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::flow::Flow;
use crate::layout::Layout;
use crate::nest::LocalNest;
use crate::schedule::{Plan, Stage, StageId};

/// All of a stage but which values it works on.
#[derive(PartialEq, Eq, Hash)]
struct Work {
    nest: LocalNest,
    plan: Plan,
    buffers: Vec<Buffer>,
    cycles: u64,
    case_weights: Vec<u64>,
}

#[derive(PartialEq, Eq, Hash)]
struct Buffer {
    start: i64,
    bytes: i64,
    is_constant: bool,
    varies: bool,
}

/// A stage as part of a group. Places are counted from the group's last stage.
#[derive(PartialEq, Eq, Hash)]
struct Member {
    /// The same number for the same [`Work`].
    work: usize,
    /// Those of its references, numbered in the order in which the group first uses them.
    values: Vec<usize>,
    /// If it can run in pieces, whether the group reads its result, and whether nothing else does.
    result: Option<[bool; 2]>,
    /// The first and the last stage of its chain, and the bytes of a slice.
    chain: Option<[i64; 3]>,
}

/// For each stage, the first one that ends the same groups of up to `most_stages`.
pub fn first_alike(flow: &Flow, most_stages: usize) -> PrimaryMap<StageId, StageId> {
    let stages = &flow.function.stages;
    let mut works = IndexSet::<_, FxBuildHasher>::default();
    let works = stages.iter().map(|(id, stage)| works.insert_full(work(flow, id, stage)).0).collect_vec();
    let mut firsts = FxHashMap::default();
    let first = |last: StageId| {
        let mut values = IndexSet::<_, FxBuildHasher>::default();
        let place = |id: &StageId| id.index() as i64 - last.index() as i64;
        let member = |id: StageId| Member {
            work: works[id.index()],
            values: stages[id].nest.references.values().map(|own| values.insert_full(own.base).0).collect(),
            result: flow.result(id).ok().map(|own| [flow.is_read_by(own, last), flow.dies_by(own, last)]),
            chain: flow.chain(id).map(|chain| [place(chain.stages.start()), place(chain.stages.end()), chain.bytes]),
        };
        let members = StageId::new(0).up_to(last).rev().take(most_stages).map(member).collect_vec();
        *firsts.entry(members).or_insert(last)
    };
    stages.keys().map(first).collect()
}

/// That of a stage, and then of each of its borders.
fn work(flow: &Flow, id: StageId, stage: &Stage) -> Vec<Work> {
    let function = flow.function;
    let of = |stage: &Stage| {
        let ((nest, starts), extents) = (stage.nest.localize(&stage.nest.whole()), stage.nest.dims.extents());
        let buffer = |&(value, start)| Buffer {
            start,
            bytes: function.padded_bytes(value),
            is_constant: function.values[value].is_constant(),
            varies: function.layouts[value].as_ref().is_some_and(Layout::varies),
        };
        Work {
            nest,
            plan: stage.plan(&extents),
            buffers: starts.values().map(buffer).collect(),
            cycles: stage.cycles(&extents).to_bits(),
            case_weights: flow.case_weights(id).iter().map(|weight| weight.to_bits()).collect(),
        }
    };
    [stage].into_iter().chain(&stage.borders).map(of).collect()
}
