//! What can go wrong, and whose fault it is.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use tosa_aot_backend_common::CodegenError;
use tosa_aot_ir::{Diagnostic, Location};
use tosa_aot_link::LinkError;
use tosa_aot_loader::Failure;

/// Why a model was not compiled, loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model is invalid, or uses what is not supported.
    #[error("{0}")]
    Refused(Refusal),
    /// The options or arguments are wrong, whatever the model.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written.
    #[error("cannot {action} `{}`: {cause}", .path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system answered.
        cause: io::Error,
    },
    /// A compiled model returned a status other than `TOSA_AOT_OK`.
    #[error("{message}")]
    Run {
        /// A `tosa_aot_status`.
        status: i32,
        /// The model's reason.
        message: String,
    },
    /// A bug in the compiler.
    #[error("this is a bug in tosa-aot, not a fault of the model: {0}")]
    Internal(String),
}

impl Error {
    #[doc(hidden)]
    pub fn io(action: &'static str, path: impl Into<PathBuf>, cause: io::Error) -> Self {
        Self::Io { action, path: path.into(), cause }
    }

    pub(crate) fn library(path: &Path, cause: impl Into<String>) -> Self {
        Self::io("use", path, io::Error::new(io::ErrorKind::InvalidData, cause.into()))
    }

    pub(crate) fn loading(path: &Path, cause: io::Error) -> Self {
        Self::io(if cause.kind() == io::ErrorKind::InvalidData { "use" } else { "read" }, path, cause)
    }

    pub(crate) fn run(Failure { status, message }: Failure) -> Self {
        Self::Run { status, message }
    }

    /// The whole message, with the colors of a terminal.
    pub fn styled(&self) -> String {
        match self {
            Self::Refused(refusal) => refusal.render(&Renderer::styled()),
            _ => Renderer::styled().render(&[Group::with_title(Level::ERROR.primary_title(self.to_string()))]),
        }
    }
}

impl From<CodegenError> for Error {
    fn from(error: CodegenError) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::Io(cause) => Self::io("link", "the model", cause),
            LinkError::Unsupported(cause) => Self::io("link", "the model", std::io::Error::other(cause)),
            bug => Self::Internal(bug.to_string()),
        }
    }
}

/// All that is wrong with a model. It displays as a compiler's messages do, with places and excerpts.
#[derive(Debug)]
pub struct Refusal {
    pub(crate) path: String,
    /// Each with the text of its line.
    pub(crate) causes: Vec<(Diagnostic, Option<String>)>,
}

impl Refusal {
    fn render(&self, renderer: &Renderer) -> String {
        let messages = self.causes.iter().map(|(diagnostic, line)| {
            let group = Group::with_title(Level::ERROR.primary_title(&diagnostic.message));
            let group = self.place(group, diagnostic.location, line.as_deref().unwrap_or_default());
            renderer.render(&[group.elements(diagnostic.remedy.iter().map(|remedy| Level::HELP.message(remedy)))])
        });
        messages.collect::<Vec<_>>().join("\n\n")
    }

    fn place<'a>(&'a self, group: Group<'a>, location: Location, text: &'a str) -> Group<'a> {
        let (line, column) = (location.line as usize, location.column.max(1) as usize);
        if line == 0 {
            return group.element(Origin::path(&self.path));
        }
        let start = column - 1;
        let Some(rest) = text.get(start..) else {
            return group.element(Origin::path(&self.path).line(line).char_column(column));
        };
        let word = start..start + rest.find([' ', '(']).unwrap_or(rest.len());
        group.element(
            Snippet::source(text).path(&self.path).line_start(line).annotation(AnnotationKind::Primary.span(word)),
        )
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}
