//! The encoding of a tensor type, which is what follows the comma in `tensor<?xf32, #stablehlo.bounds<4>>`.

use super::Type;

/// These give the most that each dynamic extent can be, and every extent is known before code is generated.
const BOUNDS: [&str; 4] =
    ["#stablehlo.bounds<", "#stablehlo.type_extensions<", "#vhlo.type_extensions_v1<", "#mhlo.type_extensions<"];

impl Type {
    /// The type with an encoding, by its spelling. Any but bounds may change what the elements are, or where they lie.
    pub fn with_encoding(self, encoding: &str) -> Self {
        if BOUNDS.iter().any(|bounds| encoding.starts_with(bounds)) {
            return self;
        }
        Self::Other(format!("a tensor with the encoding {encoding:.200}").into())
    }
}
