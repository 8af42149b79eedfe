//! Refusals, made where the cause is known and placed by whoever knows the operator.

use tosa_aot_ir::{Diagnostic, Location};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A refusal that has no place yet.
pub fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Location::default(), message)
}

/// Returns a formatted refusal.
macro_rules! refuse {
    ($($message:tt)+) => { return Err($crate::error::refusal(format!($($message)+))) };
}

/// Returns a formatted refusal unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::error::refuse!($($message)+);
        }
    };
}

pub(crate) use {ensure, refuse};

/// Blames an operator, unless the refusal has a place already.
pub fn blame(diagnostic: Diagnostic, operator: &str, location: Location) -> Diagnostic {
    if diagnostic.location != Location::default() {
        return diagnostic;
    }
    Diagnostic { location, message: format!("{operator}: {}", diagnostic.message), ..diagnostic }
}
