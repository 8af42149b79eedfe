//! An operation on its way to MLIR's generic form.

use std::fmt;

use itertools::Itertools;
use tosa_aot_ir::Location;

/// The parts of `%r = "name"(operands) (regions) {attributes} : (operand types) -> (result types)`, as text.
#[derive(Clone, Debug, Default)]
pub struct Generic {
    pub name: String,
    /// What stands before the `=`, such as `%a, %b:2`.
    pub results: String,
    pub result_count: usize,
    pub operands: Vec<String>,
    pub regions: Vec<String>,
    pub attributes: Vec<(String, String)>,
    pub operand_types: Vec<String>,
    pub result_types: Vec<String>,
    pub location: Location,
}

/// The name and the type of a block's argument.
pub type Argument = (String, String);

impl Generic {
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.attributes.push((name.to_owned(), value.into()));
    }

    /// The text of a region, given that of its operations.
    pub fn region(arguments: &[Argument], body: impl fmt::Display) -> String {
        let arguments = arguments.iter().format_with(", ", |(name, ty), f| f(&format_args!("{name}: {ty}")));
        format!("{{ ^entry({arguments}):{body}\n}}")
    }
}

/// Starts a line of generic text that came from a place in the source.
struct Mark(Location);

const MARK: &str = "//@";

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{MARK}{}:{}\n", self.0.line, self.0.column)
    }
}

/// The place in the source of each line of generic text.
pub fn origins(text: &str) -> Vec<Location> {
    let marked = |line: &str| {
        let (line, column) = line.strip_prefix(MARK)?.split_once(':')?;
        Some(Location { line: line.parse().ok()?, column: column.parse().ok()?, ..Location::default() })
    };
    let latest = |latest: &mut Location, line| {
        *latest = marked(line).unwrap_or(*latest);
        Some(*latest)
    };
    text.lines().scan(Location::default(), latest).collect()
}

impl fmt::Display for Generic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.results.is_empty() { "" } else { " = " };
        write!(f, "{}{}{equals}\"{}\"({})", Mark(self.location), self.results, self.name, self.operands.join(", "))?;
        if !self.regions.is_empty() {
            write!(f, " ({}){}", self.regions.iter().format(", "), Mark(self.location))?;
        }
        let attributes =
            self.attributes.iter().format_with(", ", |(name, value), f| f(&format_args!("{name} = {value}")));
        write!(f, " {{{attributes}}} : ({}) -> ({})", self.operand_types.join(", "), self.result_types.join(", "))
    }
}
