//! Places in a model's source, and refusals that point at them.

/// A line and a column, counted from 1. Line 0 is a place unknown, as in a binary file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub line: u32,
    pub column: u32,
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
