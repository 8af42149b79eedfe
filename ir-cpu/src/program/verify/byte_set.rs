//! Arbitrary sets of bytes.

use std::ops::Range;

use super::contains;
use crate::program::{Loop, Strided};

/// Spans in rising order, with a gap between each and the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ByteSet(Vec<Range<i64>>);

impl ByteSet {
    pub fn insert(&mut self, spans: impl IntoIterator<Item = Range<i64>>) {
        self.0.extend(spans);
        self.0.sort_by_key(|span| span.start);
        self.0.dedup_by(|next, kept| {
            let is_joined = next.start <= kept.end;
            if is_joined {
                kept.end = kept.end.max(next.end);
            }
            is_joined
        });
    }

    pub fn remove(&mut self, span: &Range<i64>) {
        let (before, after) = (self.within(i64::MIN..span.start), self.within(span.end..i64::MAX));
        self.0 = before.chain(after).collect();
    }

    pub fn within(&self, bounds: Range<i64>) -> impl Iterator<Item = Range<i64>> {
        let first = self.0.partition_point(|span| span.end <= bounds.start);
        let spans = self.0[first..].iter().take_while(move |span| span.start < bounds.end);
        spans.map(move |span| span.start.max(bounds.start)..span.end.min(bounds.end))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self(other.0.iter().flat_map(|span| self.within(span.clone())).collect())
    }

    /// A run of `wanted` that is not all here.
    pub fn find_missing(&self, wanted: &Strided) -> Option<Range<i64>> {
        self.find_missing_in(wanted, wanted.hull().start, wanted.loops())
    }

    /// In the part of `wanted` that `loops` visit from `start`.
    fn find_missing_in(&self, wanted: &Strided, start: i64, loops: &[Loop]) -> Option<Range<i64>> {
        let Some((outer, inner)) = loops.split_last() else {
            let run = start..start + wanted.run_bytes();
            return self.span_around(&run).is_none().then_some(run);
        };
        let (length, mut point) = (wanted.length(inner), 0);
        while point < outer.count {
            let hull = start + point * outer.stride..start + point * outer.stride + length;
            if let Some(span) = self.span_around(&hull) {
                // The following points that lie in the same span need no search.
                point += (span.end - hull.end) / outer.stride;
            } else if let Some(missing) = self.find_missing_in(wanted, hull.start, inner) {
                return Some(missing);
            }
            point += 1;
        }
        None
    }

    fn span_around(&self, inner: &Range<i64>) -> Option<&Range<i64>> {
        self.0.get(self.0.partition_point(|span| span.end <= inner.start)).filter(|span| contains(span, inner))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use itertools::iproduct;

    use super::*;
    use crate::program::strided::tests::samples;

    #[test]
    fn agrees_with_a_set_of_single_bytes() {
        let samples = samples();
        let bytes = |set: &ByteSet| set.0.iter().cloned().flatten().collect::<BTreeSet<_>>();
        for ((a, a_bytes), (b, b_bytes)) in iproduct!(&samples, &samples) {
            let (mut set, mut other) = (ByteSet::default(), ByteSet::default());
            set.insert(a.runs());
            other.insert(b.runs());
            assert_eq!(set.find_missing(b).is_none(), b_bytes.is_subset(a_bytes), "{a:?} {b:?}");
            assert_eq!(bytes(&set.intersection(&other)), a_bytes & b_bytes);
            set.remove(&b.hull());
            assert_eq!(bytes(&set), a_bytes - &b.hull().collect());
        }
    }
}
