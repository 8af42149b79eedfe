//! Structured branches and loops. What is computed within one is forgotten as it closes.

use rspirv::dr::Operand::{self, IdRef};
use rspirv::spirv::{LoopControl, Op, SelectionControl, Word};

use super::{Shader, Type, Value};

/// An open loop.
#[must_use]
pub struct Loop {
    pub index: Value,
    /// What the round starts with.
    pub carried: Vec<Value>,
    /// The position of the block that holds those.
    header: usize,
    latch: Word,
    merge: Word,
    available: usize,
}

/// An open branch.
#[must_use]
pub struct Branch {
    /// The block that it leaves from, and the one where it ends. `None` if its condition always holds.
    ends: Option<(Word, Word)>,
    available: usize,
}

impl Shader {
    /// Runs what follows for each index from `start` up to `end`.
    pub fn open_loop(&mut self, start: Value, end: Value, carried: &[Value], control: LoopControl) -> Loop {
        let (before, available) = (self.label(), self.available.len());
        let [header, body, latch, merge] = [(); 4].map(|()| self.new_id());
        self.jump_and_start(header);
        let position = self.blocks.len() - 1;
        let mut phi = |first: &Value| self.impure(Op::Phi, first.ty, vec![first.operand(), IdRef(before)]);
        let (index, carried) = (phi(&start), carried.iter().map(phi).collect());
        let goes_on = self.pure(Op::ULessThan, Type::Bool, &[index, end]);
        self.statement(Op::LoopMerge, vec![IdRef(merge), IdRef(latch), Operand::LoopControl(control)]);
        self.statement(Op::BranchConditional, vec![goes_on.operand(), IdRef(body), IdRef(merge)]);
        self.start_block(body);
        Loop { index, carried, header: position, latch, merge, available }
    }

    /// `next` is what the next round starts with. Returns what the last round leaves.
    pub fn close_loop(&mut self, open: Loop, next: &[Value]) -> Vec<Value> {
        self.jump_and_start(open.latch);
        let index = self.add(open.index, 1);
        let header = &mut self.blocks[open.header];
        for (phi, value) in header.instructions.iter_mut().zip([&index].into_iter().chain(next)) {
            phi.operands.extend([value.operand(), IdRef(open.latch)]);
        }
        let header = header.label_id().expect("a label");
        self.statement(Op::Branch, vec![IdRef(header)]);
        self.start_block(open.merge);
        self.available.truncate(open.available);
        open.carried
    }

    /// Runs what follows only where `condition` holds.
    pub fn open_branch(&mut self, condition: Value) -> Branch {
        let available = self.available.len();
        if self.as_constant(condition) == Some(1) {
            return Branch { ends: None, available };
        }
        let (before, body, merge) = (self.label(), self.new_id(), self.new_id());
        self.statement(Op::SelectionMerge, vec![IdRef(merge), Operand::SelectionControl(SelectionControl::NONE)]);
        self.statement(Op::BranchConditional, vec![condition.operand(), IdRef(body), IdRef(merge)]);
        self.start_block(body);
        Branch { ends: Some((before, merge)), available }
    }

    pub fn close_branch(&mut self, open: Branch) {
        if let Some((_, merge)) = open.ends {
            self.jump_and_start(merge);
            self.available.truncate(open.available);
        }
    }

    /// Gives `taken` where the branch ran, and elsewhere `skipped`, which comes from before it.
    pub fn close_branch_with(&mut self, open: Branch, taken: Value, skipped: Value) -> Value {
        let (Some((before, _)), last) = (open.ends, self.label()) else { return taken };
        self.close_branch(open);
        self.impure(Op::Phi, taken.ty, vec![taken.operand(), IdRef(last), skipped.operand(), IdRef(before)])
    }

    fn label(&self) -> Word {
        self.blocks.last().and_then(|block| block.label_id()).expect("a block")
    }

    fn jump_and_start(&mut self, label: Word) {
        self.statement(Op::Branch, vec![IdRef(label)]);
        self.start_block(label);
    }
}
