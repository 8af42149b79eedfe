//! When each value holds something that a later step may read, exactly, across branches and loops.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Block, Item, ValueId, ops};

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
    analysis.block(&steps.body, steps.list.len(), steps.live_at_end.iter().copied().collect(), Mode::Record);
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
    /// From what is live after a block, to what is live before it. `next` is the first step after the block.
    fn block(&mut self, block: &Block<usize>, mut next: usize, live: Live, mode: Mode) -> Live {
        // For each live value, the end of the range that it is in. There is none before the first step.
        let until = |next: usize| move |value: ValueId| (value, next.checked_sub(1).map(Moment::after));
        let mut ends: FxHashMap<ValueId, Option<Moment>> = live.into_iter().map(until(next)).collect();
        for item in block.iter().rev() {
            if let &Item::Op(step) = item {
                for &value in &self.steps.list[step].touched {
                    ends.entry(value).or_insert(Some(Moment::during(step)));
                }
                for &value in &self.steps.list[step].defined {
                    self.record(value, step, ends.remove(&value).expect("what is defined is touched"), mode);
                }
                next = step;
                continue;
            }
            // What a branch or a loop does not name stays live across it, at no cost.
            let mut after = Live::default();
            for inner in item.walk() {
                let touched = inner.as_op().into_iter().flat_map(|&step| &self.steps.list[step].touched);
                for value in touched.copied().chain(inner.condition()) {
                    if let Some(end) = ends.remove(&value) {
                        self.record(value, next, end, mode);
                        after.insert(value);
                    }
                }
            }
            let before = self.control(item, next, after, mode);
            next = item.walk().find_map(Item::as_op).map_or(next, |&first| first);
            ends.extend(before.into_iter().map(until(next)));
        }
        ends.iter().for_each(|(&value, &end)| self.record(value, next, end, mode));
        ends.into_keys().collect()
    }

    /// As [`Self::block`], for a branch or a loop.
    fn control(&mut self, item: &Item<usize>, next: usize, mut live: Live, mode: Mode) -> Live {
        let start_of = |last_block: &Block<usize>| ops(last_block).next().map_or(next, |&first| first);
        match item {
            Item::Op(_) => unreachable!("a step is no control flow"),
            Item::Sizes(_) => {
                live.extend(item.condition());
                live
            }
            Item::If { condition, then_block, else_block } => {
                let mut before = self.block(then_block, start_of(else_block), live.clone(), mode);
                before.extend(self.block(else_block, next, live, mode));
                before.insert(*condition);
                before
            }
            Item::While { head, condition, body } => {
                live.insert(*condition);
                let round = |this: &mut Self, after_body: Live, mode: Mode| {
                    let mut after_head = this.block(body, next, after_body, mode);
                    after_head.extend(&live);
                    this.block(head, start_of(body), after_head, mode)
                };
                // One round finds all that any round needs, since a second could only ask for the same again.
                let before = round(self, Live::default(), Mode::Probe);
                if mode == Mode::Record { round(self, before, mode) } else { before }
            }
        }
    }

    fn record(&mut self, value: ValueId, first: usize, end: Option<Moment>, mode: Mode) {
        if let Some(end) = end.filter(|end| mode == Mode::Record && first <= end.step)
            && let Some(ranges) = self.ranges.get_mut(&value)
        {
            ranges.insert(Moment::during(first), end);
        }
    }
}
