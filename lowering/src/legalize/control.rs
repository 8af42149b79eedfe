//! Branches and loops. What they yield or carry lives in cells.

use tosa_aot_ir::graph::Region;
use tosa_aot_ir::linalg::{Block, Item, Storage};
use tosa_aot_ir::{Diagnostic, TensorType};

use super::{Legalizer, View};

impl Legalizer<'_> {
    pub(super) fn cond_if(
        &mut self,
        then_region: &Region,
        else_region: &Region,
        inputs: &[View],
        types: &[TensorType],
    ) -> Result<Vec<View>, Diagnostic> {
        let cells: Vec<_> = types.iter().map(|ty| self.builder.declare(ty.clone(), Storage::Cell)).collect();
        let mut branch = |region| self.block(|this| this.yield_to(&cells, region, inputs[1..].to_vec()));
        let ((then_block, ()), (else_block, ())) = (branch(then_region)?, branch(else_region)?);
        self.builder.block.push(Item::If { condition: inputs[0].value, then_block, else_block });
        Ok(self.read(&cells))
    }

    pub(super) fn while_loop(
        &mut self,
        condition: &Region,
        body: &Region,
        inputs: &[View],
    ) -> Result<Vec<View>, Diagnostic> {
        let cells: Vec<_> = inputs.iter().map(|input| self.builder.declare(input.ty.clone(), Storage::Cell)).collect();
        self.write(&cells, inputs);
        let (head, condition) = self.block(|this| {
            let carried = this.read(&cells);
            Ok(this.region(condition, carried)?[0].value)
        })?;
        let (body, ()) = self.block(|this| {
            let carried = this.read(&cells);
            this.yield_to(&cells, body, carried)
        })?;
        self.builder.block.push(Item::While { head, condition, body });
        Ok(self.read(&cells))
    }

    /// Collects the operations that `build` makes in a block of their own.
    fn block<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T, Diagnostic>) -> Result<(Block, T), Diagnostic> {
        let outer = std::mem::take(&mut self.builder.block);
        let result = build(self)?;
        Ok((std::mem::replace(&mut self.builder.block, outer), result))
    }

    fn yield_to(&mut self, cells: &[View], region: &Region, arguments: Vec<View>) -> Result<(), Diagnostic> {
        let results = self.region(region, arguments)?;
        self.write(cells, &results);
        Ok(())
    }

    fn read(&mut self, cells: &[View]) -> Vec<View> {
        cells.iter().map(|cell| self.builder.snapshot(cell)).collect()
    }

    fn write(&mut self, cells: &[View], values: &[View]) {
        cells.iter().zip(values).for_each(|(cell, value)| self.builder.assign(cell, value));
    }
}
