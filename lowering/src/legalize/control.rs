//! Branches and loops. What they yield or carry lives in cells.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Extended, Node, Op, Region};
use tosa_aot_ir::linalg::{Block, Item, Storage};
use tosa_aot_ir::{Diagnostic, TensorType};

use super::{Legalizer, View, extended};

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
        let are_in_place = self.plan_updates(body, &cells);
        let (body, ()) = self.block(|this| {
            let carried = this.read(&cells);
            let results = this.region(body, carried)?;
            for (cell, result, _) in izip!(&cells, &results, are_in_place).filter(|&(.., is_in_place)| !is_in_place) {
                this.builder.assign(cell, result);
            }
            Ok(())
        })?;
        self.builder.block.push(Item::While { head, condition, body });
        Ok(self.read(&cells))
    }

    /// For each cell, whether the body changes it by scatters alone, as a scan stacks its results. Those then work on
    /// the cell, so that a round costs what it writes. Readers have copies, which are dropped if there is no reader.
    fn plan_updates(&mut self, body: &Region, cells: &[View]) -> Vec<bool> {
        let scatters = body.nodes.iter().filter(|node| matches!(node.op, Op::Extended(_, Extended::Scatter { .. })));
        let sources: FxHashMap<_, _> = scatters.map(|node| (node.outputs[0], node.inputs[0])).collect();
        let plan = |(cell, argument, &result): (&View, _, _)| {
            let mut chain = std::iter::successors(Some(result), |value| sources.get(value).copied()).collect_vec();
            let is_in_place = chain.pop().as_ref() == Some(argument) && cell.ty.elements() > 0;
            if is_in_place {
                chain.into_iter().for_each(|value| self.cells[value] = Some(cell.clone()));
            }
            is_in_place
        };
        izip!(cells, &body.arguments, &body.results).map(plan).collect()
    }

    /// The result of a node that [`Self::plan_updates`] chose.
    pub(super) fn update_in_place(&mut self, node: &Node, inputs: &[View]) -> Option<View> {
        let Op::Extended(_, Extended::Scatter { slices, clamps, combine }) = &node.op else { return None };
        let cell = self.cells[node.outputs[0]].as_ref()?;
        extended::scatter(&mut self.builder, slices, *clamps, combine, cell, inputs);
        Some(self.builder.snapshot(cell))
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
