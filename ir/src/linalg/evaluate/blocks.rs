//! Long float sums in blocks, and blocks of blocks, so that one that is folded drifts no more than one that is run.

use crate::linalg::{AccumulatorId, Leaf, Op};
use crate::scalar::{BinaryOp, Node};
use crate::{DType, Scalar};

const LONGEST_WHOLE_SUM: i64 = 64;
/// The terms in a block, and the blocks in a larger one.
const FAN_IN: u64 = 16;

/// What one accumulator has set aside, for a row of points.
pub(super) struct Blocks {
    pub accumulator: AccumulatorId,
    dtype: DType,
    terms: u64,
    /// The totals of the finished blocks of each size, from the smallest.
    totals: Vec<Vec<u64>>,
}

impl Blocks {
    /// One for each long float sum that nothing but its own update watches.
    pub fn of(op: &Op) -> Vec<Self> {
        let blocks = |accumulator: AccumulatorId| {
            let (BinaryOp::Add, _) = op.update_form(accumulator)? else { return None };
            let update = op.accumulators[accumulator].update;
            let is_partial = |&id: &_| id == update || op.body[id] == Node::Leaf(Leaf::Running(accumulator));
            let updates = op.accumulators.values().map(|own| own.update);
            let readers = op.body.iter().flat_map(|(_, node)| node.operands()).chain(updates).filter(is_partial);
            let dtype = op.body.dtype(update);
            (dtype.is_float() && readers.count() == 2).then(|| Self {
                accumulator,
                dtype,
                terms: 0,
                totals: Vec::new(),
            })
        };
        op.accumulators.keys().filter(|_| op.dims.depth() > LONGEST_WHOLE_SUM).filter_map(blocks).collect()
    }

    /// Counts the term that `sums` have just taken, and sets them aside if it ends a block.
    pub fn advance(&mut self, sums: &mut [u64]) {
        self.terms += 1;
        let (mut blocks, mut level) = (self.terms, 0);
        let neutral = Scalar::float(self.dtype, -0.0).bits;
        while blocks.is_multiple_of(FAN_IN) {
            if level == self.totals.len() {
                self.totals.push(vec![neutral; sums.len()]);
            }
            let (smaller, larger) = self.totals.split_at_mut(level);
            let finished = smaller.last_mut().map_or(&mut *sums, |total| total);
            add(self.dtype, &mut larger[0], finished);
            finished.fill(neutral);
            (blocks, level) = (blocks / FAN_IN, level + 1);
        }
    }

    /// Adds all that was set aside to `sums`, and starts afresh.
    pub fn finish(&mut self, sums: &mut [u64]) {
        self.totals.drain(..).for_each(|total| add(self.dtype, sums, &total));
        self.terms = 0;
    }
}

fn add(dtype: DType, sums: &mut [u64], terms: &[u64]) {
    for (sum, &bits) in sums.iter_mut().zip(terms) {
        *sum = Scalar { dtype, bits: *sum }.binary(BinaryOp::Add, Scalar { dtype, bits }).bits;
    }
}
