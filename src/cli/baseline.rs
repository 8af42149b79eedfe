//! Which model a benchmark measured, so that it is compared only with its own baseline.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tosa_aot::{Library, TensorType};

/// The same for any weights, options and version of the compiler.
#[derive(Clone, Serialize, Deserialize)]
pub struct ModelIdentity {
    /// The types of the function's inputs and outputs, at the shapes that were measured.
    signature: String,
    /// A library of release 0.1 has none, and nor has a stripped one.
    outline: Option<String>,
}

impl ModelIdentity {
    pub fn of(library: &Library, inputs: &[TensorType], outputs: &[TensorType]) -> Self {
        Self {
            signature: format!("({}) -> ({})", inputs.iter().format(", "), outputs.iter().format(", ")),
            outline: library.report().and_then(|report| report.outline.clone()),
        }
    }

    /// How the model of a baseline differs from this one, as far as both tell.
    pub fn difference(&self, baseline: &Self) -> Option<String> {
        if self.signature != baseline.signature {
            return Some(format!("its function is {}, and this one is {}", baseline.signature, self.signature));
        }
        let differs = self.outline.as_ref()? != baseline.outline.as_ref()?;
        differs.then(|| "its operators or their shapes differ".into())
    }
}
