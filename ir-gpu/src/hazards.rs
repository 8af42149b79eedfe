//! Tells where a barrier must stand: where bytes overlap, and one side writes.

use std::collections::BTreeMap;

use crate::{Region, Span, Use};

/// What the dispatches since the last barrier have done.
#[derive(Default)]
pub struct Hazards {
    touched: SpanSet,
    written: SpanSet,
}

/// Spans that do not overlap, from the start of each to its end.
#[derive(Default)]
struct SpanSet(BTreeMap<(Region, i64), i64>);

impl Hazards {
    /// Adds the next dispatch, and tells whether a barrier must come before it.
    pub fn add<'a>(&mut self, uses: impl Iterator<Item = (&'a Span, Use)> + Clone) -> bool {
        let waits = uses.clone().any(|(span, own)| {
            let others = if own == Use::Write { &self.touched } else { &self.written };
            others.last_overlap(span).is_some()
        });
        if waits {
            *self = Self::default();
        }
        for (span, own) in uses {
            self.touched.insert(span.clone());
            if own == Use::Write {
                self.written.insert(span.clone());
            }
        }
        waits
    }
}

impl SpanSet {
    fn last_overlap(&self, Span { region, bytes }: &Span) -> Option<(i64, i64)> {
        let (&(_, start), &end) = self.0.range((*region, i64::MIN)..(*region, bytes.end)).next_back()?;
        (end > bytes.start).then_some((start, end))
    }

    fn insert(&mut self, mut span: Span) {
        while let Some((start, end)) = self.last_overlap(&span) {
            self.0.remove(&(span.region, start));
            span.bytes = span.bytes.start.min(start)..span.bytes.end.max(end);
        }
        self.0.insert((span.region, span.bytes.start), span.bytes.end);
    }
}
