//! What each step of some work does to the values whose memory is being planned.

use tosa_aot_ir::linalg::{Block, Item, ValueId};

pub struct Steps {
    /// Control flow around positions in `list`, which are in written order.
    pub body: Block<usize>,
    pub list: Vec<StepEffects>,
    /// The values that are needed after the last step.
    pub live_at_end: Vec<ValueId>,
}

/// Its reads and writes may happen in any order.
pub struct StepEffects {
    /// Read or written, each once.
    pub touched: Vec<ValueId>,
    pub written: Vec<ValueId>,
    /// Those of the written that hold nothing of use before it.
    pub defined: Vec<ValueId>,
    /// The source and the destination of a defensive copy that has nothing to do if the two share their memory.
    pub copy: Option<(ValueId, ValueId)>,
    /// Pairs of a result and an operand that it may be stored over, element by element.
    pub overwritable: Vec<(ValueId, ValueId)>,
}

impl Steps {
    /// For each step, how many loops it lies in.
    pub(super) fn loop_depths(&self) -> Vec<usize> {
        fn add(block: &Block<usize>, depth: usize, depths: &mut Vec<usize>) {
            for item in block {
                match item {
                    Item::Op(_) => depths.push(depth),
                    Item::If { .. } | Item::Sizes(_) => item.blocks().for_each(|inner| add(inner, depth, depths)),
                    Item::While { .. } => item.blocks().for_each(|inner| add(inner, depth + 1, depths)),
                }
            }
        }
        let mut depths = Vec::new();
        add(&self.body, 0, &mut depths);
        depths
    }
}
