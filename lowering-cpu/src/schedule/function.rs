//! A function as a list of stages, and the control flow around them.

use std::ops::Range;

use tosa_aot_ir::Signature;
use tosa_aot_ir::linalg::{Block, Function, Item, ValueId, Values};
use tosa_aot_machine::Target;

use super::{Earlier, Stage};
use crate::layout::Layouts;
use tosa_aot_lowering::expand::expand;

/// What a dot product may read past the last element.
const OVERREAD_BYTES: i64 = 3;

pub struct Scheduled {
    pub signature: Signature,
    pub values: Values,
    pub layouts: Layouts,
    /// In written order.
    pub stages: Vec<Stage>,
    pub body: Vec<Control>,
}

/// As [`Item`], with positions in [`Scheduled::stages`].
pub enum Control {
    Straight(Range<usize>),
    If { condition: ValueId, then_block: Vec<Control>, else_block: Vec<Control> },
    While { head: Vec<Control>, condition: ValueId, body: Vec<Control> },
}

pub fn schedule(Function { signature, values, body }: Function, layouts: Layouts, target: &Target) -> Scheduled {
    let mut scheduled = Scheduled { signature, values, layouts, stages: Vec::new(), body: Vec::new() };
    scheduled.body = scheduled.block(body, &mut Earlier::default(), target);
    scheduled
}

impl Scheduled {
    /// The room that a value needs.
    pub fn bytes(&self, id: ValueId) -> i64 {
        let value = &self.values[id];
        let elements = self.layouts[id].as_ref().map_or(value.elements, |layout| layout.elements());
        elements * value.dtype.bytes() as i64 + if value.dtype.bytes() < 4 { OVERREAD_BYTES } else { 0 }
    }

    fn block(&mut self, block: Block, earlier: &mut Earlier, target: &Target) -> Vec<Control> {
        let mut controls = Vec::new();
        for item in block {
            let mut nested = |block| self.block(block, earlier, target);
            match item {
                Item::If { condition, then_block, else_block } => controls.push(Control::If {
                    condition,
                    then_block: nested(then_block),
                    else_block: nested(else_block),
                }),
                Item::While { head, condition, body } => {
                    controls.push(Control::While { head: nested(head), condition, body: nested(body) })
                }
                Item::Op(mut op) => {
                    expand(&mut op, &crate::device(target));
                    self.stages.push(Stage::new(&op, &mut self.values, &self.layouts, earlier, target));
                    match controls.last_mut() {
                        Some(Control::Straight(stages)) => stages.end += 1,
                        _ => controls.push(Control::Straight(self.stages.len() - 1..self.stages.len())),
                    }
                }
            }
        }
        controls
    }
}
