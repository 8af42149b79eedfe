//! Passes that do at compile time what needs no input, and that drop work which is repeated or unused.

mod constants;
mod dead;
mod duplicates;
mod hoist;
mod products;

pub use constants::{fold_constants, fold_copies};
pub use dead::remove_dead;
pub use duplicates::merge_duplicates;
pub use hoist::hoist_constants;
