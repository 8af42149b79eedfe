//! Linalg as short text, for people.
//!
//! ```text
//! for a<8 b<4 reduce c<16  // tosa.matmul:7
//!   r0 = 0.0, then add(r0, mul(v0[a/8, c/16], v1[c/16, b/4]))
//!   v2[a/8, b/4] = max(r0, 0.0)
//! ```
//!
//! An index is followed by the extent of its axis. A node that is used more than once gets a line and a number.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::{EntityRef, EntitySet};
use itertools::Itertools;

use super::{Access, Affine, Block, DimKind, Function, Item, Leaf, Module, Op, Storage, for_each_op};
use crate::scalar::{Node, NodeId};

/// A longer expression gets a line of its own.
const LONGEST_INLINE: usize = 80;

fn dim_name(dim: usize) -> String {
    (b'a'..=b'q').nth(dim).map_or_else(|| format!("d{dim}"), |letter| char::from(letter).into())
}

impl Display for Affine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let terms = self.terms().iter().map(|&(dim, coefficient)| match coefficient {
            1 => format!("+{}", dim_name(dim)),
            -1 => format!("-{}", dim_name(dim)),
            _ => format!("{coefficient:+}{}", dim_name(dim)),
        });
        let constant = (self.constant != 0 || self.terms().is_empty()).then(|| format!("{:+}", self.constant));
        f.write_str(terms.chain(constant).join("").trim_start_matches('+'))
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let axes = self.index.iter().zip(&self.shape).map(|(index, extent)| format!("{index}/{extent}"));
        let fill = self.fill.map(|fill| format!(" else {fill}")).unwrap_or_default();
        write!(f, "{}[{}{fill}]", self.value, axes.format(", "))
    }
}

impl Display for Leaf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Leaf::Load(access) => access.fmt(f),
            Leaf::Index(index) => write!(f, "index({index})"),
            Leaf::Running(accumulator) | Leaf::Reduced(accumulator) => write!(f, "r{accumulator}"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("for")?;
        let mut kind = DimKind::Parallel;
        for (number, dim) in self.dims.iter().enumerate() {
            if std::mem::replace(&mut kind, dim.kind) != dim.kind {
                f.write_str(match kind {
                    DimKind::Parallel => " for",
                    DimKind::Reduction => " reduce",
                    DimKind::Sequential => " in order",
                })?;
            }
            write!(f, " {}<{}", dim_name(number), dim.extent)?;
        }
        if !self.origins.is_empty() {
            let origins = self.origins.iter().map(|origin| format!("{}:{}", origin.operator, origin.location.line));
            write!(f, "  // {}", origins.format(" "))?;
        }
        writeln!(f)?;

        let texts = self.name_nodes(f)?;
        let text = |id: NodeId| &texts[id.index()];
        for (number, accumulator) in self.accumulators.iter().enumerate() {
            writeln!(f, "  r{number} = {}, then {}", text(accumulator.initial), text(accumulator.update))?;
        }
        for store in &self.stores {
            let displacement = store.displacement.map(|id| format!(" + {}", text(id))).unwrap_or_default();
            let condition = store.condition.map(|id| format!(" if {}", text(id))).unwrap_or_default();
            writeln!(f, "  {}{displacement} = {}{condition}", store.access, text(store.value))?;
        }
        Ok(())
    }
}

impl Op {
    /// Writes the nodes that get a line, and returns the text that stands for each node.
    fn name_nodes(&self, f: &mut Formatter<'_>) -> Result<Vec<String>, fmt::Error> {
        let uses = self.body.iter().flat_map(|(_, node)| node.operands()).chain(self.roots()).counts();
        let mut texts: Vec<String> = Vec::new();
        for (id, node) in self.body.iter() {
            let operands = node.operands().map(|operand| &texts[operand.index()]).join(", ");
            let mut text = match node {
                Node::Leaf(_) | Node::Const(_) => node.name(),
                Node::Convert(_) => format!("{}({operands})", self.body.dtype(id)),
                Node::Bitcast(_) => format!("bitcast_{}({operands})", self.body.dtype(id)),
                _ => format!("{}({operands})", node.name()),
            };
            let is_short = matches!(node, Node::Const(_) | Node::Leaf(Leaf::Running(_) | Leaf::Reduced(_)));
            if !is_short && (uses.get(&id) != Some(&1) || text.len() > LONGEST_INLINE) {
                writeln!(f, "  {id} = {text}")?;
                text = id.to_string();
            }
            texts.push(text);
        }
        Ok(texts)
    }
}

fn write_block(f: &mut Formatter<'_>, block: &Block, depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for item in block {
        let (opening, first, middle, second) = match item {
            Item::Op(op) => {
                op.to_string().lines().try_for_each(|line| writeln!(f, "{indent}{line}"))?;
                continue;
            }
            Item::If { condition, then_block, else_block } => {
                (format!("if {condition}"), then_block, "else".into(), else_block)
            }
            Item::While { head, condition, body } => ("loop".into(), head, format!("while {condition}"), body),
        };
        for (title, block) in [(opening, first), (middle, second)] {
            writeln!(f, "{indent}{title}")?;
            write_block(f, block, depth + 1)?;
        }
    }
    Ok(())
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {}", self.signature.name)?;
        let mut used = EntitySet::new();
        for_each_op(&self.body, &mut |op| {
            used.extend(op.loads().chain(op.stores.iter().map(|store| &store.access)).map(|access| access.value));
        });
        for (id, value) in self.values.iter().filter(|&(id, _)| used.contains(id)) {
            let storage = match &value.storage {
                Storage::Input(port) => format!(" input {port}"),
                Storage::Output(port) => format!(" output {port}"),
                Storage::Constant(_) => " constant".into(),
                Storage::Temporary => String::new(),
                Storage::Cell => " cell".into(),
                Storage::Variable(variable) => format!(" {variable}"),
            };
            writeln!(f, "  {id}: {}x{}{storage}", value.elements, value.dtype)?;
        }
        write_block(f, &self.body, 1)
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.functions.iter().format("\n"))
    }
}
