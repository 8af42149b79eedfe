//! Stores a few vectors whose lanes alternate in memory, as the planes of a picture do in its pixels.

use itertools::Itertools;
use tosa_aot_ir::linalg::Store;
use tosa_aot_ir_cpu::loops::{Address, Value};

use super::position::first;
use super::{Emitter, Point};
use crate::nest::ReferenceId;

impl Emitter<'_> {
    /// Whether the lanes of these points together fill one run of memory.
    pub(super) fn interleaves(&self, store: &Store<ReferenceId>, points: &[Point]) -> bool {
        let reference = &self.nest.references[store.access];
        let Some(along) = self.plan.vector.filter(|&dim| !self.nest.dims[dim].is_reduction()) else { return false };
        let starts = points.iter().map(|point| reference.position.evaluate(&point.offsets));
        points.len() > 1
            && reference.stride(along) == points.len() as i64
            && starts.tuple_windows().all(|(start, next)| next - start == reference.element_bytes)
            && points.iter().all(|point| point.varying.is_none() && point.offsets[along] == points[0].offsets[along])
            && !(store.is_data_dependent() || reference.is_guarded())
    }

    /// `point` is that of the first of `vectors`, of which there are at most four.
    pub(super) fn store_interleaved(&mut self, id: ReferenceId, point: &Point, vectors: &[Value]) {
        let (lanes, count, start) = (self.lanes(), vectors.len() as u16, self.address(id, point));
        let vectors = [0, 1, 2, 3].map(|number| {
            let stored = self.stored_form(vectors[number.min(vectors.len() - 1)]);
            self.builder.splat(stored, lanes)
        });
        let [low, high] = [0, 2].map(|at| self.builder.shuffle(vectors[at], vectors[at + 1], (0..2 * lanes).collect()));
        let elements = count * point.active;
        for piece in (0..elements).step_by(lanes.into()) {
            let picks = (piece..piece + lanes).map(|element| element % count * lanes + element / count);
            let value = self.builder.shuffle(low, high, picks.collect());
            let offset = start.offset + i64::from(piece) * self.nest.references[id].element_bytes;
            self.builder.store_if(None, Address { offset, ..start }, value, first(elements - piece, lanes));
        }
    }
}
