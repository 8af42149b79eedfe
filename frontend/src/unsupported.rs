//! The refusal of operations that no dialect knows.

use itertools::Itertools;
use tosa_aot_ir::{Diagnostic, Location};

use crate::foreign;

/// Refuses each name once, at its first use.
pub fn refuse(uses: &[(String, Location)]) -> Result<(), Vec<Diagnostic>> {
    let by_name = uses.iter().map(|(name, location)| (name.as_str(), *location)).into_group_map();
    let groups = by_name.into_iter().sorted_by_key(|(name, places)| (places[0], *name));
    let refusal = |(name, places): (&str, Vec<Location>)| {
        let count = if places.len() > 1 { format!(" ({} uses)", places.len()) } else { String::new() };
        let message = format!("unsupported operation `{}`{count}", name.escape_debug());
        Diagnostic { location: places[0], message, remedy: foreign::remedy_for_operation(name) }
    };
    let refusals = groups.map(refusal).collect_vec();
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}
