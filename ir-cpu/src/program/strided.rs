//! Sets of bytes that nested loops visit.

use std::ops::Range;

/// A run of bytes at each point of some loops. Sets of one shape sort together, by offset.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strided {
    run_bytes: i64,
    /// By rising stride. Each has two points or more, and a stride longer than a run.
    loops: Vec<Loop>,
    offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loop {
    pub count: i64,
    /// In bytes.
    pub stride: i64,
}

impl Loop {
    /// From the first point to the last.
    pub(super) fn reach(&self) -> i64 {
        (self.count - 1) * self.stride
    }
}

impl Strided {
    /// The loops may come in any order, run backward and overlap. Those that leave no hole between them are merged.
    pub fn new(offset: i64, run_bytes: i64, loops: impl IntoIterator<Item = Loop>) -> Self {
        let mut loops: Vec<Loop> = loops.into_iter().filter(|own| own.reach() != 0).collect();
        loops.sort_unstable_by_key(|own| own.stride.abs());
        let mut set = Self { run_bytes, loops: Vec::new(), offset };
        for next in loops {
            set.offset += next.reach().min(0);
            let next = Loop { stride: next.stride.abs(), ..next };
            let absorbs =
                |inner: &&mut Loop| next.stride % inner.stride == 0 && next.stride / inner.stride <= inner.count;
            if next.stride <= set.run_bytes {
                set.run_bytes += next.reach();
            } else if let Some(inner) = set.loops.iter_mut().find(absorbs) {
                inner.count += next.reach() / inner.stride;
            } else {
                set.loops.push(next);
            }
        }
        set
    }

    pub(super) fn contiguous(span: Range<i64>) -> Self {
        Self::new(span.start, span.end - span.start, [])
    }

    pub(super) fn shifted(&self, distance: i64) -> Self {
        Self { offset: self.offset + distance, ..self.clone() }
    }

    pub(super) fn repeated(&self, outer: Loop) -> Self {
        Self::new(self.offset, self.run_bytes, self.loops.iter().copied().chain([outer]))
    }

    pub(super) fn run_bytes(&self) -> i64 {
        self.run_bytes
    }

    pub(super) fn loops(&self) -> &[Loop] {
        &self.loops
    }

    /// From the first byte to the last.
    pub fn hull(&self) -> Range<i64> {
        self.offset..self.offset + self.length(&self.loops)
    }

    /// The length of the hull of what `loops` visit.
    pub(super) fn length(&self, loops: &[Loop]) -> i64 {
        self.run_bytes + loops.iter().map(Loop::reach).sum::<i64>()
    }

    /// One for each point of the loops. They may overlap.
    pub fn runs(&self) -> Vec<Range<i64>> {
        let mut runs = Vec::new();
        runs.push(self.offset..self.offset + self.run_bytes);
        for outer in &self.loops {
            let inner = runs.len();
            for next in inner..inner * outer.count as usize {
                let before = &runs[next - inner];
                runs.push(before.start + outer.stride..before.end + outer.stride);
            }
        }
        runs
    }

    /// Exact. The differences between a byte of this and one of `other` are a strided set too, so it looks for 0 there.
    pub(super) fn intersects(&self, other: &Self) -> bool {
        let least = self.offset - (other.hull().end - 1);
        let loops = self.loops.iter().chain(&other.loops).copied();
        let differences = Self::new(least, self.run_bytes + other.run_bytes - 1, loops);
        differences.visits(-least, &differences.loops)
    }

    /// Whether `loops` visit the byte at `distance` from their first.
    fn visits(&self, distance: i64, loops: &[Loop]) -> bool {
        let Some((outer, inner)) = loops.split_last() else { return (0..self.run_bytes).contains(&distance) };
        let first = ((distance - self.length(inner)).div_euclid(outer.stride) + 1).max(0);
        let last = distance.div_euclid(outer.stride).min(outer.count - 1);
        (first..=last).any(|point| self.visits(distance - point * outer.stride, inner))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::collections::BTreeSet;

    use itertools::{Itertools, iproduct};

    use super::*;

    /// Small sets, each with its bytes.
    pub fn samples() -> Vec<(Strided, BTreeSet<i64>)> {
        let sample = |(offset, run_bytes, inner, outer, count): (i64, i64, i64, i64, i64)| {
            let loops = [Loop { count: 3, stride: outer }, Loop { count, stride: inner }];
            let bytes = iproduct!(0..3, 0..count, 0..run_bytes).map(|(i, j, k)| offset + i * outer + j * inner + k);
            (Strided::new(offset, run_bytes, loops), bytes.collect())
        };
        iproduct!([20, 23, 26, 41], [1, 3], [-4, 2, 6], [0, 7, 12, 24], [1, 2, 4]).map(sample).collect()
    }

    #[test]
    fn merging_loops_keeps_the_bytes() {
        for (set, bytes) in samples() {
            assert_eq!(set.runs().into_iter().flatten().collect::<BTreeSet<_>>(), bytes, "{set:?}");
            assert_eq!(set.hull(), bytes.first().unwrap().to_owned()..bytes.last().unwrap() + 1, "{set:?}");
        }
    }

    #[test]
    fn intersection_is_exact() {
        for ((a, a_bytes), (b, b_bytes)) in samples().iter().tuple_combinations() {
            assert_eq!(a.intersects(b), !a_bytes.is_disjoint(b_bytes), "{a:?} {b:?}");
        }
    }
}
