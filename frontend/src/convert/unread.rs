//! Refuses an attribute that no converter looked at, since it may have asked for another result.

use super::Dialect;
use crate::error::{Result, refusal};
use crate::tree::{Attribute, Operation};

/// Checks an operation that has been converted, and the fields of each structure that it read.
pub fn check(operation: &Operation, dialect: &Dialect) -> Result<()> {
    let matters = |name, value| !is_note(name) && !(dialect.is_inert)(operation, name, value);
    for (name, value, is_read) in operation.attributes.survey().filter(|&(name, value, _)| matters(name, value)) {
        if !is_read {
            let remedy = format!("if it is only a note, give it a prefix, as in `note.{name:.100}`");
            return Err(refusal(format!("unsupported attribute `{name:.100}`")).with_remedy(remedy));
        }
        if let Attribute::Dictionary(fields) = value
            && let Some((field, ..)) =
                fields.survey().find(|&(field, value, is_read)| !is_read && matters(field, value))
        {
            return Err(refusal(format!("unsupported field `{field:.100}` of the attribute `{name}`")));
        }
    }
    Ok(())
}

/// MLIR lets any pass drop an attribute that has a dialect's prefix, so no result can depend on one. TensorFlow and XLA
/// start their own notes with an underscore, and a few notes are known by name.
fn is_note(name: &str) -> bool {
    const NOTES: [&str; 5] = ["device", "onnx_node_name", "result_layout", "source_layout", "xla_shape"];
    name.contains('.') || name.starts_with('_') || NOTES.contains(&name)
}
