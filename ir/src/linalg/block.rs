//! Control flow. Later levels keep it, and put their own kinds of work in the place of operations.

use std::sync::Arc;

use super::{Op, ValueId};
use crate::Size;

pub type Block<Work = Op> = Vec<Item<Work>>;

#[derive(Clone, Debug)]
pub enum Item<Work = Op> {
    Op(Work),
    /// `condition` is one `Bool`, here and in `While`.
    If {
        condition: ValueId,
        then_block: Block<Work>,
        else_block: Block<Work>,
    },
    /// Runs `head`, leaves unless `condition` holds, runs `body`, and repeats.
    While {
        head: Block<Work>,
        condition: ValueId,
        body: Block<Work>,
    },
    Sizes(Arc<Checkpoint>),
}

/// A point of a call at which a size may be found, and sizes are checked.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    /// A symbol, and the one `I64` that it takes its value from. Nothing before may name that symbol.
    pub measured: Option<(Size, ValueId)>,
    pub conditions: Vec<Condition>,
}

/// The call fails with the message where `slack` is negative.
#[derive(Clone, Debug)]
pub struct Condition {
    pub slack: Size,
    pub message: Arc<str>,
}

impl<Work> Item<Work> {
    pub fn as_op(&self) -> Option<&Work> {
        if let Item::Op(op) = self { Some(op) } else { None }
    }

    /// The value that the runtime itself reads: a condition, or a size.
    pub fn condition(&self) -> Option<ValueId> {
        match *self {
            Item::Sizes(ref checkpoint) => checkpoint.measured.map(|(_, value)| value),
            Item::Op(_) => None,
            Item::If { condition, .. } | Item::While { condition, .. } => Some(condition),
        }
    }

    pub fn condition_mut(&mut self) -> Option<&mut ValueId> {
        match self {
            Item::Sizes(checkpoint) => Arc::make_mut(checkpoint).measured.as_mut().map(|(_, value)| value),
            Item::Op(_) => None,
            Item::If { condition, .. } | Item::While { condition, .. } => Some(condition),
        }
    }

    /// The blocks of a branch or a loop, in written order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = &Block<Work>> {
        let blocks = match self {
            Item::Op(_) | Item::Sizes(_) => None,
            Item::If { then_block, else_block, .. } => Some([then_block, else_block]),
            Item::While { head, body, .. } => Some([head, body]),
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Block<Work>> {
        let blocks = match self {
            Item::Op(_) | Item::Sizes(_) => None,
            Item::If { then_block, else_block, .. } => Some([then_block, else_block]),
            Item::While { head, body, .. } => Some([head, body]),
        };
        blocks.into_iter().flatten()
    }

    /// This item and all that lie within it, in written order.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = Vec::new();
        std::iter::successors(Some(self), move |item| {
            pending.extend(item.blocks().rev().flat_map(|block| block.iter().rev()));
            pending.pop()
        })
    }
}

/// The operations of a block and of the blocks within it, in written order.
pub fn ops<Work>(block: &[Item<Work>]) -> impl Iterator<Item = &Work> {
    block.iter().flat_map(Item::walk).filter_map(Item::as_op)
}

pub fn ops_mut<Work>(block: &mut [Item<Work>]) -> impl Iterator<Item = &mut Work> {
    let mut pending: Vec<_> = block.iter_mut().rev().collect();
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                Item::Op(op) => return Some(op),
                control => pending.extend(control.blocks_mut().rev().flat_map(|block| block.iter_mut().rev())),
            }
        }
    })
}

/// The same control flow, with what `map` gives for each operation in its place. `map` sees them in written order.
pub fn map_ops<Old, New, Ops: IntoIterator<Item = New>>(
    block: Block<Old>,
    map: &mut impl FnMut(Old) -> Ops,
) -> Block<New> {
    let mut mapped = Vec::with_capacity(block.len());
    for item in block {
        match item {
            Item::Op(op) => mapped.extend(map(op).into_iter().map(Item::Op)),
            Item::If { condition, then_block, else_block } => {
                mapped.push(Item::If {
                    condition,
                    then_block: map_ops(then_block, map),
                    else_block: map_ops(else_block, map),
                });
            }
            Item::Sizes(checkpoint) => mapped.push(Item::Sizes(checkpoint)),
            Item::While { head, condition, body } => {
                mapped.push(Item::While { head: map_ops(head, map), condition, body: map_ops(body, map) });
            }
        }
    }
    mapped
}

/// Lets `rewrite` replace each operation, in written order, by any number of them.
pub fn replace_ops<Work, Ops: IntoIterator<Item = Work>>(
    block: &mut Block<Work>,
    rewrite: &mut impl FnMut(Work) -> Ops,
) {
    *block = map_ops(std::mem::take(block), rewrite);
}
