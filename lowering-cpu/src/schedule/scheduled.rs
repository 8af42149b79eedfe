//! A function as stages: its printer and its verifier.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::linalg::{Block, Uses, ValueId, Values, ops, write_block};
use tosa_aot_ir::{Signature, ensure};
use tosa_aot_ir_cpu::program::MOST_OVERREAD;
use tosa_aot_lowering::pipeline::Level;

use super::{Stage, StageId};
use crate::layout::{Layouts, write_values};

pub struct Scheduled {
    pub signature: Signature,
    pub values: Values,
    pub layouts: Layouts,
    pub stages: PrimaryMap<StageId, Stage>,
    pub body: Block<StageId>,
}

impl Scheduled {
    /// What a value's elements and gaps take.
    pub fn bytes(&self, id: ValueId) -> i64 {
        let value = &self.values[id];
        self.layouts[id].as_ref().map_or(value.elements, |layout| layout.elements()) * value.dtype.bytes() as i64
    }

    /// The room that a value gets in the workspace or in scratch.
    pub fn padded_bytes(&self, id: ValueId) -> i64 {
        self.bytes(id) + if self.values[id].dtype.bytes() < 4 { MOST_OVERREAD } else { 0 }
    }

    pub fn uses(&self) -> Uses<StageId> {
        Uses::through(&self.body, |&stage| &self.stages[stage])
    }

    /// Writes the function's name and its values.
    pub fn write_header(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {:?}", self.signature.name)?;
        let references = self.stages.values().flat_map(|stage| stage.nest.references.values());
        write_values(f, references.map(|reference| reference.base), &self.values, &self.layouts)
    }

    fn verify_stage(&self, stage: &Stage) -> Result<(), String> {
        let (nest, whole) = (&stage.nest, stage.nest.whole());
        stage.plan(&nest.dims.extents()).verify(nest)?;
        for reference in nest.references.values() {
            let (id, span) = (reference.base, reference.span(&whole));
            ensure!(!reference.is_stored || !self.values[id].is_read_only(), "{id} is read-only");
            let may_overread = self.values[id].is_temporary() && !reference.is_stored;
            let room = if may_overread { self.padded_bytes(id) } else { self.bytes(id) };
            let is_checked_at_run_time = reference.is_displaced || reference.is_guarded();
            ensure!(
                is_checked_at_run_time || (0 <= span.start && span.end <= room),
                "{reference} touches the bytes {span:?} of {room}"
            );
        }
        stage.borders.iter().try_for_each(|border| self.verify_stage(border))
    }
}

impl Level for Scheduled {
    fn verify(&self) -> Result<(), String> {
        ensure!(ops(&self.body).copied().eq(self.stages.keys()), "the stages are not numbered in written order");
        self.stages.iter().try_for_each(|(id, stage)| {
            self.verify_stage(stage).map_err(|fault| format!("{fault}, in {id}\n{}", stage.nest))
        })
    }
}

impl Display for Scheduled {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_header(f)?;
        write_block(f, &self.body, 1, &mut |&id| format!("{id}: {}", self.stages[id].describe(None)))
    }
}
