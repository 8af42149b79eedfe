//! What each piece of a group asks of a kernel. Groups know nothing of each other here, so threads share them out.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_ir_cpu::program::KernelId;

use super::kernels::Kernels;
use crate::nest::{BufferId, LocalNest, Tile};
use crate::schedule::{Plan, Scheduled, Stage, StageId};
use crate::tiling::{Group, Piece};

/// The value and the byte that each buffer of a kernel points to.
pub type Starts = PrimaryMap<BufferId, (ValueId, i64)>;

#[derive(Default)]
pub struct LocalizedPieces {
    /// For each piece, its position in `wanted` and where its buffers start. Tasks repeat many pieces.
    places: FxHashMap<(StageId, Option<usize>, Tile), (usize, Starts)>,
    wanted: Vec<Wanted>,
}

struct Wanted {
    nest: LocalNest,
    plan: Plan,
    /// Once a call has needed it. Some forms of a task never run.
    kernel: Option<KernelId>,
}

impl LocalizedPieces {
    pub fn of(group: &Group, function: &Scheduled) -> Self {
        let mut all = Self::default();
        for (cold, warm) in group.all_tasks() {
            for piece in cold.pieces.iter().chain(warm.iter().flat_map(|warm| &warm.pieces)) {
                all.places.entry(key(piece)).or_insert_with(|| {
                    let stage = piece.stage(function);
                    let (nest, starts) = stage.nest.localize(&piece.tile);
                    (position_of(nest, stage, &mut all.wanted), starts)
                });
            }
        }
        all
    }

    /// `stage` is that of the piece.
    pub fn kernel(&mut self, piece: &Piece, stage: &Stage, kernels: &mut Kernels) -> (KernelId, &Starts) {
        let (position, starts) = &self.places[&key(piece)];
        let Wanted { nest, plan, kernel } = &mut self.wanted[*position];
        (*kernel.get_or_insert_with(|| kernels.add(stage, nest.clone(), plan.clone())), starts)
    }
}

fn key(piece: &Piece) -> (StageId, Option<usize>, Tile) {
    (piece.stage, piece.border, piece.tile.clone())
}

/// Neighboring tasks mostly ask for the same, and comparing is faster than hashing.
fn position_of(nest: LocalNest, stage: &Stage, wanted: &mut Vec<Wanted>) -> usize {
    let is_same = |known: &Wanted| Arc::ptr_eq(&known.nest.body, &nest.body) && known.nest == nest;
    wanted.iter().rposition(is_same).unwrap_or_else(|| {
        wanted.push(Wanted { plan: stage.plan(&nest.dims.extents()), nest, kernel: None });
        wanted.len() - 1
    })
}
