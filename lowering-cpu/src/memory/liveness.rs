//! When each value holds something that a later step may read, exactly, across branches and loops.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Block, Item, ValueId};

use super::steps::Steps;

/// A moment in the written order of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub step: usize,
    /// Whether the step has ended.
    pub is_after: bool,
}

/// Moments, as ranges that do not overlap: from the first of each to its last.
#[derive(Clone, Default)]
pub struct LiveRanges(BTreeMap<Moment, Moment>);

impl Moment {
    pub fn during(step: usize) -> Self {
        Self { step, is_after: false }
    }

    pub fn after(step: usize) -> Self {
        Self { step, is_after: true }
    }
}

impl LiveRanges {
    pub fn contains(&self, moment: Moment) -> bool {
        self.0.range(..=moment).next_back().is_some_and(|(_, &last)| moment <= last)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Moment, Moment)> + ExactSizeIterator + '_ {
        self.0.iter().map(|(&first, &last)| (first, last))
    }

    pub fn insert(&mut self, mut first: Moment, mut last: Moment) {
        while let Some((&start, &end)) = self.0.range(..=last).next_back().filter(|&(_, &end)| end >= first) {
            self.0.remove(&start);
            (first, last) = (first.min(start), last.max(end));
        }
        self.0.insert(first, last);
    }
}

/// For each value that a step touches: during each such step, and wherever it is live.
pub fn live_ranges(steps: &Steps) -> BTreeMap<ValueId, LiveRanges> {
    let planned = steps.list.iter().flat_map(|step| &step.touched);
    let mut analysis = Analysis { steps, ranges: planned.map(|&value| (value, LiveRanges::default())).collect() };
    analysis.block(&steps.body, steps.live_at_end.iter().copied().collect(), Mode::Record);
    analysis.ranges
}

type Live = FxHashSet<ValueId>;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Only finds what is live at the start of a block.
    Probe,
    Record,
}

struct Analysis<'a> {
    steps: &'a Steps,
    ranges: BTreeMap<ValueId, LiveRanges>,
}

impl Analysis<'_> {
    /// From what is live after a block, to what is live before it.
    fn block(&mut self, block: &Block<usize>, mut live: Live, mode: Mode) -> Live {
        for items in block.chunk_by(|a, b| a.as_op().is_some() && b.as_op().is_some()).rev() {
            live = match &items[0] {
                &Item::Op(first) => self.straight_run(first, first + items.len() - 1, live, mode),
                Item::If { condition, then_block, else_block } => {
                    let mut before = self.block(then_block, live.clone(), mode);
                    before.extend(self.block(else_block, live, mode));
                    before.insert(*condition);
                    before
                }
                Item::While { head, condition, body } => {
                    live.insert(*condition);
                    let round = |this: &mut Self, after_body: Live, mode: Mode| {
                        let mut after_head = this.block(body, after_body, mode);
                        after_head.extend(&live);
                        this.block(head, after_head, mode)
                    };
                    // One round finds all that any round needs, since a second could only ask for the same again.
                    let before = round(self, Live::default(), Mode::Probe);
                    if mode == Mode::Record { round(self, before, mode) } else { before }
                }
            };
        }
        live
    }

    fn straight_run(&mut self, first: usize, last: usize, live: Live, mode: Mode) -> Live {
        // For each live value, the end of the range that it is in.
        let mut ends: FxHashMap<ValueId, Moment> = live.into_iter().map(|value| (value, Moment::after(last))).collect();
        let mut record = |value: ValueId, step: usize, end: Moment| {
            if let Some(ranges) = self.ranges.get_mut(&value).filter(|_| mode == Mode::Record) {
                ranges.insert(Moment::during(step), end);
            }
        };
        for step in (first..=last).rev() {
            for &value in &self.steps.list[step].touched {
                ends.entry(value).or_insert(Moment::during(step));
            }
            for value in &self.steps.list[step].defined {
                record(*value, step, ends.remove(value).expect("what is defined is touched"));
            }
        }
        ends.iter().for_each(|(&value, &end)| record(value, first, end));
        ends.into_keys().collect()
    }
}
