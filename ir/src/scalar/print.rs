//! Bodies as text.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::Node;

impl<Leaf: Display> Display for Node<Leaf> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())?;
        if self.operands().next().is_some() {
            write!(f, " {}", self.operands().format(", "))?;
        }
        Ok(())
    }
}

impl<Leaf: Display> Node<Leaf> {
    /// Everything but the operands.
    pub(crate) fn name(&self) -> String {
        match self {
            Node::Leaf(leaf) => leaf.to_string(),
            Node::Gather(leaf, _) => format!("gather {leaf}"),
            Node::Const(value) => value.to_string(),
            Node::Size(size) => format!("{{{size}}}"),
            Node::Unary(op, _) => snake_case(op),
            Node::Binary(op, ..) => snake_case(op),
            Node::Compare(comparison, ..) => snake_case(comparison),
            Node::Select(..) => "select".into(),
            Node::MulAdd(..) => "mul_add".into(),
            Node::Convert(_) => "convert".into(),
            Node::Truncate(_) => "truncate".into(),
            Node::Bitcast(_) => "bitcast".into(),
            Node::Scale { double_round: false, .. } => "scale".into(),
            Node::Scale { double_round: true, .. } => "scale_double_round".into(),
            Node::Dot(kind, ..) => format!("dot_{}", snake_case(kind)),
            Node::Require { message, .. } => format!("require {message:?}"),
        }
    }
}

/// The name of an enum's variant, as printers spell it.
pub fn snake_case(variant: impl fmt::Debug) -> String {
    heck::AsSnakeCase(format!("{variant:?}")).to_string()
}
