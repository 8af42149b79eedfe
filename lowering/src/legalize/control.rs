//! Branches and loops. What they yield or carry lives in cells.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Region, ValueId};
use tosa_aot_ir::linalg::{Block, Item, Storage};

use super::{Legalizer, View};

impl Legalizer<'_> {
    pub(super) fn cond_if(&mut self, regions: [&Region; 2], inputs: &[View], outputs: &[ValueId]) -> Vec<View> {
        let declare = |&output: &ValueId| {
            let is_needed = self.needed.contains(output);
            let storage = if is_needed { Storage::Cell } else { Storage::Temporary };
            (self.builder.declare(self.ty(output), storage), is_needed)
        };
        let cells = outputs.iter().map(declare).collect_vec();
        let [(then_block, ()), (else_block, ())] = regions.map(|region| {
            self.block(|this| {
                let results = this.region(region, inputs[1..].to_vec());
                for ((cell, _), result) in cells.iter().zip(&results).filter(|((_, is_needed), _)| *is_needed) {
                    this.builder.assign(cell, result);
                }
            })
        });
        self.builder.block.push(Item::If { condition: inputs[0].value, then_block, else_block });
        cells.into_iter().map(|(cell, is_needed)| if is_needed { self.builder.snapshot(&cell) } else { cell }).collect()
    }

    pub(super) fn while_loop(&mut self, condition: &Region, body: &Region, inputs: &[View]) -> Vec<View> {
        // What the body hands on unchanged needs no cell, so that weights stay constants within the loop.
        let declare = |(input, &argument, &result): (&View, &ValueId, &ValueId)| {
            let varies = argument != result && self.needed.contains(argument);
            varies.then(|| self.builder.declare(input.ty.clone(), Storage::Cell))
        };
        let cells = izip!(inputs, &body.arguments, &body.results).map(declare).collect_vec();
        let write = |this: &mut Self, values: &[View]| {
            for (cell, value) in cells.iter().zip(values) {
                if let Some(cell) = cell {
                    this.builder.assign(cell, value);
                }
            }
        };
        let read = |this: &mut Self| {
            let current = |(cell, input): (&Option<View>, &View)| match cell {
                Some(cell) => this.builder.snapshot(cell),
                None => input.clone(),
            };
            cells.iter().zip(inputs).map(current).collect_vec()
        };

        write(self, inputs);
        let (head, condition) = self.block(|this| {
            let carried = read(this);
            this.region(condition, carried)[0].value
        });
        let (body, ()) = self.block(|this| {
            let carried = read(this);
            let results = this.region(body, carried);
            write(this, &results);
        });
        self.builder.block.push(Item::While { head, condition, body });
        read(self)
    }

    /// Collects the operations that `build` makes in a block of their own.
    pub(super) fn block<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.builder.block);
        let result = build(self);
        (std::mem::replace(&mut self.builder.block, outer), result)
    }
}
