//! What a caller sees of a function.

use crate::size::Symbol;
use crate::{Size, TensorType, ValueType};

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
    /// With the largest shape.
    pub ty: TensorType,
    /// The extent of each axis in a call. That of an input is fixed or a [`Symbol`].
    pub sizes: Vec<Size>,
    pub quantization: Option<Quantization>,
    /// Whether the last axis, of extent 2, holds the real and the imaginary part of a complex number.
    pub is_complex: bool,
}

impl Signature {
    /// The symbols that a caller chooses, each with the first input and axis that has it.
    pub fn symbols(&self) -> impl Iterator<Item = (&'static Symbol, usize, usize)> + '_ {
        let axes = self.inputs.iter().enumerate().flat_map(|(input, port)| {
            port.sizes.iter().enumerate().filter_map(move |(axis, size)| Some((size.as_symbol()?, input, axis)))
        });
        itertools::Itertools::unique_by(axes, |(symbol, ..)| symbol.number)
    }
}

impl Port {
    /// One of real numbers that are not quantized.
    pub fn new(name: impl Into<String>, ty: impl Into<ValueType>) -> Self {
        let ty = ty.into();
        Self { name: name.into(), ty: ty.largest(), sizes: ty.shape, quantization: None, is_complex: false }
    }

    pub fn value_type(&self) -> ValueType {
        ValueType::new(self.ty.dtype, &self.sizes)
    }

    pub fn smallest_shape(&self) -> Vec<i64> {
        self.sizes.iter().map(|size| size.least().max(0)).collect()
    }

    pub fn varies(&self) -> bool {
        self.sizes.iter().any(|size| size.varies())
    }
}

/// `real = scale * (stored - zero_point)`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantization {
    pub scale: f64,
    pub zero_point: i64,
}
