//! What a caller sees of a function.

use crate::TensorType;

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// An argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    pub name: String,
    pub ty: TensorType,
    pub quantization: Option<Quantization>,
    /// Whether the last axis, of extent 2, holds the real and the imaginary part of a complex number.
    pub is_complex: bool,
}

/// `real = scale * (stored - zero_point)`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantization {
    pub scale: f64,
    pub zero_point: i64,
}
