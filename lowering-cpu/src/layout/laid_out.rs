//! Linalg with layouts: its printer and its verifier.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use tosa_aot_ir::ensure;
use tosa_aot_ir::linalg::{Function, Op, OpId, ValueId, Values, ops, write_block};
use tosa_aot_lowering::pipeline::Level;

use super::{Layout, Layouts};
use crate::pattern::Pattern;

pub struct LaidOut {
    pub function: Function,
    pub layouts: Layouts,
    /// The kind of schedule that each operation gets, which the layouts were made for.
    pub patterns: PrimaryMap<OpId, Pattern>,
}

impl Level for LaidOut {
    fn verify(&self) -> Result<(), String> {
        let Self { function, layouts, patterns } = self;
        function.verify()?;
        ensure!(patterns.len() == ops(&function.body).count(), "some operation has no kind of schedule");
        for access in ops(&function.body).flat_map(Op::accesses) {
            let Some(layout) = &layouts[access.value] else { continue };
            ensure!(function.values[access.value].is_temporary(), "{} has a layout, but is no temporary", access.value);
            ensure!(access.shape == layout.shape, "{access} is not in the shape of its layout");
            ensure!(layout.keeps_elements_apart(), "elements of {} overlap in the layout {layout}", access.value);
        }
        Ok(())
    }
}

impl Layout {
    fn keeps_elements_apart(&self) -> bool {
        let holds = |(&outer, &inner): (&usize, &usize)| {
            self.strides[outer] >= (self.shape[inner] + self.gap(inner)) * self.strides[inner]
        };
        self.order.iter().copied().sorted().eq(0..self.shape.len())
            && self.strides.iter().all(|&stride| stride > 0)
            && self.order.iter().tuple_windows().all(holds)
    }
}

impl Display for Layout {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "shape {:?} strides {:?}", self.shape, self.strides)?;
        let Some(border) = &self.border else { return Ok(()) };
        write!(
            f,
            " from {}, border of {} before {:?} after {:?}",
            self.origin, border.fill, border.before, border.after
        )?;
        if self.varies() { write!(f, " of {:?}", self.lengths) } else { Ok(()) }
    }
}

/// Writes a line for each of some values, with its layout unless that is dense and row-major.
pub fn write_values(
    f: &mut Formatter<'_>,
    ids: impl Iterator<Item = ValueId>,
    values: &Values,
    layouts: &Layouts,
) -> fmt::Result {
    ids.sorted().dedup().try_for_each(|id| match layouts[id].as_ref().filter(|layout| !layout.is_row_major()) {
        Some(layout) => writeln!(f, "  {id}: {}, {layout}", values[id]),
        None => writeln!(f, "  {id}: {}", values[id]),
    })
}

impl Display for LaidOut {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Function { signature, values, body } = &self.function;
        writeln!(f, "function {:?}", signature.name)?;
        write_values(f, ops(body).flat_map(Op::accesses).map(|access| access.value), values, &self.layouts)?;
        let mut patterns = self.patterns.values();
        write_block(f, body, 1, &mut |op| format!("{}: {op}", patterns.next().expect("one for each operation")))
    }
}
