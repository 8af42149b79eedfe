//! Linalg as short text, for people.
//!
//! ```text
//! for a<8 b<4 reduce c<16  // tosa.matmul:7
//!   r0 = 0.0, then add(r0, mul(v0[a/8, c/16], v1[c/16, b/4]))
//!   v2[a/8, b/4] = max(r0, 0.0)
//! ```
//!
//! An index is followed by the extent of its axis. A node that is used more than once gets a line and a number.
//! A size that varies stands in braces: `a<{n}/8` runs over the first `n` of 8 points.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use itertools::Itertools;

use super::{
    Access, Accumulator, AccumulatorId, Affine, Block, Checkpoint, DimId, DimKind, Domain, End, Function, Item, Leaf,
    Module, Op, Storage, Store, Value, ops, roots,
};
use crate::Origin;
use crate::scalar::{Body, Node, NodeId};

/// A longer expression gets a line of its own.
const LONGEST_INLINE: usize = 80;
/// An expression that is no longer than its number would be is repeated at each use.
const LONGEST_REPEATED: usize = 3;

impl Display for DimId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // `r` is for accumulators.
        match (b'a'..=b'q').nth(self.index()) {
            Some(letter) => write!(f, "{}", char::from(letter)),
            None => write!(f, "d{}", self.index()),
        }
    }
}

impl Display for Affine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let terms = self.terms().iter().map(|&(dim, coefficient)| match coefficient {
            1 => format!("+{dim}"),
            -1 => format!("-{dim}"),
            _ => format!("{coefficient:+}{dim}"),
        });
        let constant = (self.constant != 0 || self.terms().is_empty()).then(|| format!("{:+}", self.constant));
        f.write_str(terms.chain(constant).join("").trim_start_matches('+'))
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let axes = self.index.iter().zip(&self.shape).map(|(index, extent)| format!("{index}/{extent}"));
        let fill = self.fill.map(|fill| format!(" else {fill}")).unwrap_or_default();
        write!(f, "{}[{}{}{fill}]", self.value, axes.format(", "), self.ends.iter().format(""))
    }
}

impl Display for End {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, " if {}<{{{}}}", self.index, self.size)
    }
}

impl Display for Checkpoint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let measured = self.measured.map(|(symbol, value)| format!("measure {{{symbol}}} = {value}"));
        let conditions = self.conditions.iter().map(|condition| format!("check {{{}}} >= 0", condition.slack));
        write!(f, "{}", measured.into_iter().chain(conditions).format("\n"))
    }
}

impl Display for Leaf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Leaf::Load(access) => access.fmt(f),
            Leaf::Index(index) => write!(f, "index({index})"),
            Leaf::Running(accumulator) | Leaf::Reduced(accumulator) => accumulator.fmt(f),
        }
    }
}

impl Display for Domain {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("for")?;
        let mut kind = DimKind::Parallel;
        for (id, dim) in self.iter() {
            if std::mem::replace(&mut kind, dim.kind) != dim.kind {
                f.write_str(match kind {
                    DimKind::Parallel => " for",
                    DimKind::Reduction => " reduce",
                    DimKind::Sequential => " in order",
                })?;
            }
            match dim.length {
                Some(length) => write!(f, " {id}<{{{length}}}/{}", dim.extent)?,
                None => write!(f, " {id}<{}", dim.extent)?,
            }
        }
        Ok(())
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}{}", self.dims, describe_origins(&self.origins))?;
        if let Some(super::Span { position, bounds: [first, end], .. }) = &self.span {
            writeln!(f, "  only {position} from {first} to {end}")?;
        }
        if self.skips_zeros {
            writeln!(f, "  skips zeros")?;
        }
        write_body(f, &self.body, &self.accumulators, &self.stores, Leaf::to_string, Access::to_string)
    }
}

/// Writes a line for each node that is used more than once, for each accumulator and for each store.
pub fn write_body<Leaf, Place>(
    f: &mut impl fmt::Write,
    body: &Body<Leaf>,
    accumulators: &PrimaryMap<AccumulatorId, Accumulator>,
    stores: &[Store<Place>],
    leaf: impl Fn(&Leaf) -> String,
    place: impl Fn(&Place) -> String,
) -> fmt::Result {
    let roots = || roots(accumulators, stores);
    let uses = body.needed_by(roots()).flat_map(|(_, node)| node.operands()).chain(roots()).counts();
    let mut texts = SecondaryMap::<NodeId, String>::new();
    for (id, node) in body.needed_by(roots()) {
        let (operands, node) = (node.operands().map(|operand| &texts[operand]).join(", "), node.map(&leaf, |id| id));
        texts[id] = match node {
            Node::Leaf(_) | Node::Const(_) | Node::Size(_) => node.name(),
            Node::Convert(_) => format!("{}({operands})", body.dtype(id)),
            Node::Bitcast(_) => format!("bitcast_{}({operands})", body.dtype(id)),
            _ => format!("{}({operands})", node.name()),
        };
        let is_short = matches!(node, Node::Const(_)) || texts[id].len() <= LONGEST_REPEATED;
        if !is_short && (uses[&id] > 1 || texts[id].len() > LONGEST_INLINE) {
            writeln!(f, "  {id} = {}", texts[id])?;
            texts[id] = id.to_string();
        }
    }
    for (id, accumulator) in accumulators {
        writeln!(f, "  {id} = {}, then {}", texts[accumulator.initial], texts[accumulator.update])?;
    }
    for store in stores {
        let displacement = store.displacement.map(|id| format!(" + {}", texts[id])).unwrap_or_default();
        let condition = store.condition.map(|id| format!(" if {}", texts[id])).unwrap_or_default();
        writeln!(f, "  {}{displacement} = {}{condition}", place(&store.access), texts[store.value])?;
    }
    Ok(())
}

/// A comment that names source operators and their lines, or nothing.
pub fn describe_origins(origins: &[Origin]) -> String {
    let origins = origins.iter().map(|origin| format!("{}:{}", origin.operator, origin.location.line)).join(" ");
    if origins.is_empty() { origins } else { format!("  // {origins}") }
}

/// Writes control flow `depth` levels in, with the lines that `text` gives for each operation.
pub fn write_block<Work>(
    f: &mut Formatter<'_>,
    block: &Block<Work>,
    depth: usize,
    text: &mut impl FnMut(&Work) -> String,
) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for item in block {
        let titles = match item {
            Item::Op(op) => {
                text(op).lines().try_for_each(|line| writeln!(f, "{indent}{line}"))?;
                continue;
            }
            Item::Sizes(checkpoint) => {
                checkpoint.to_string().lines().try_for_each(|line| writeln!(f, "{indent}{line}"))?;
                continue;
            }
            Item::If { condition, .. } => [format!("if {condition}"), "else".into()],
            Item::While { condition, .. } => ["loop".into(), format!("while {condition}")],
        };
        for (title, block) in titles.iter().zip(item.blocks()) {
            writeln!(f, "{indent}{title}")?;
            write_block(f, block, depth + 1, text)?;
        }
    }
    Ok(())
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.elements, self.dtype)?;
        match &self.storage {
            Storage::Input(port) => write!(f, " input {port}"),
            Storage::Output(port) => write!(f, " output {port}"),
            Storage::Constant(weight) => write!(f, " weight {}", weight.id()),
            Storage::Temporary => Ok(()),
            Storage::Cell => f.write_str(" cell"),
            Storage::Variable(variable) => write!(f, " {variable}"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {:?}", self.signature.name)?;
        for id in ops(&self.body).flat_map(Op::accesses).map(|access| access.value).sorted().dedup() {
            writeln!(f, "  {id}: {}", self.values[id])?;
        }
        write_block(f, &self.body, 1, &mut Op::to_string)
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.functions.iter().format("\n"))
    }
}
