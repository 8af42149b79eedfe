//! Places in a model's source, and refusals that point at them.

use std::sync::Arc;

/// A line and a column, counted from 1, or a node. What is 0 is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    /// The number of one of the model's [`SourceNodes`], from 1.
    pub node: u32,
    /// Where there is neither, as in MLIR's bytecode, counts the operations from 1, to tell apart those of one layer.
    pub operation: u32,
    /// The number of the layer that MLIR's own location names, from 1. Only reports show it.
    pub layer: u32,
}

/// A node of a format that has names in place of lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceNode {
    pub name: Arc<str>,
    /// As the format spells it: `Conv`, `CONV_2D`.
    pub operator: Arc<str>,
}

/// The nodes and the layers that locations point at.
#[derive(Clone, Debug, Default)]
pub struct SourceNodes {
    nodes: Vec<SourceNode>,
    pub layers: Vec<Arc<str>>,
}

impl SourceNodes {
    pub fn add(&mut self, node: SourceNode) -> Location {
        self.nodes.push(node);
        Location { node: self.nodes.len() as u32, ..Location::default() }
    }

    pub fn get(&self, location: Location) -> Option<&SourceNode> {
        self.nodes.get((location.node as usize).checked_sub(1)?)
    }

    pub fn layer(&self, location: Location) -> Option<&str> {
        self.layers.get((location.layer as usize).checked_sub(1)?).map(|name| &**name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &SourceNode> {
        self.nodes.iter()
    }

    /// As in ``Gather at node `lookup` `` or `tosa.gather at line 12`.
    pub fn describe(&self, Origin { location, operator }: Origin) -> String {
        match self.get(location) {
            Some(node) => format!("{} at node `{}`", node.operator.escape_debug(), node.short_name()),
            None if location.line > 0 => format!("{operator} at line {}", location.line),
            None => operator.to_owned(),
        }
    }

    /// Puts the name of a refusal's node before its message, since no line can be shown for it.
    pub fn name_in(&self, diagnostic: Diagnostic) -> Diagnostic {
        match self.get(diagnostic.location) {
            Some(node) => Diagnostic {
                message: format!("node `{}`: {}", node.short_name(), diagnostic.message),
                location: Location::default(),
                remedy: diagnostic.remedy,
            },
            None => diagnostic,
        }
    }
}

impl SourceNode {
    fn short_name(&self) -> String {
        self.name.escape_debug().take(200).collect()
    }
}

/// The source operator that some work came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub location: Location,
    pub operator: &'static str,
}

/// Why a model is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub location: Location,
    pub message: String,
    pub remedy: Option<String>,
}

impl Diagnostic {
    pub fn new(location: Location, message: impl Into<String>) -> Self {
        Self { location, message: message.into(), remedy: None }
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

/// A refusal that has no place yet, as [`ensure!`](crate::ensure) makes it.
impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self::new(Location::default(), message)
    }
}
