//! Tensor types and constant tensors.

use std::fmt;

use bytes::Bytes;

use crate::size::{fixed_shape, largest_shape};
use crate::{DType, IntoShape, Scalar, Size};

/// The type of a tensor whose shape is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    pub dtype: DType,
    pub shape: Vec<i64>,
}

impl TensorType {
    pub fn new(dtype: DType, shape: impl Into<Vec<i64>>) -> Self {
        Self { dtype, shape: shape.into() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn elements(&self) -> i64 {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.elements() as usize * self.dtype.bytes()
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tensor<")?;
        self.shape.iter().try_for_each(|extent| write!(f, "{extent}x"))?;
        write!(f, "{}>", self.dtype)
    }
}

/// The type of a value of a graph, whose extents may vary from call to call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    pub dtype: DType,
    pub shape: Vec<Size>,
}

impl ValueType {
    pub fn new(dtype: DType, shape: impl IntoShape) -> Self {
        Self { dtype, shape: shape.into_shape() }
    }

    pub fn scalar(dtype: DType) -> Self {
        Self { dtype, shape: Vec::new() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn elements(&self) -> Size {
        self.shape.iter().product()
    }

    /// Those of [`Self::largest`].
    pub fn most_elements(&self) -> i64 {
        self.shape.iter().map(|extent| extent.most().max(0)).fold(1, i64::saturating_mul)
    }

    pub fn varies(&self) -> bool {
        self.shape.iter().any(|extent| extent.varies())
    }

    pub fn as_fixed(&self) -> Option<TensorType> {
        Some(TensorType::new(self.dtype, fixed_shape(&self.shape)?))
    }

    /// With each extent at its bound.
    pub fn largest(&self) -> TensorType {
        TensorType::new(self.dtype, largest_shape(&self.shape))
    }

    pub fn map_sizes(&self, map: impl FnMut(Size) -> Size) -> Self {
        Self::new(self.dtype, self.shape.iter().copied().map(map))
    }
}

impl From<TensorType> for ValueType {
    fn from(ty: TensorType) -> Self {
        Self::new(ty.dtype, ty.shape)
    }
}

impl From<&TensorType> for ValueType {
    fn from(ty: &TensorType) -> Self {
        Self::new(ty.dtype, &ty.shape)
    }
}

impl PartialEq<TensorType> for ValueType {
    fn eq(&self, other: &TensorType) -> bool {
        self.dtype == other.dtype && self.shape == other.shape
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tensor<")?;
        for extent in &self.shape {
            if extent.is_fixed() { write!(f, "{extent}x") } else { write!(f, "{{{extent}}}x") }?;
        }
        write!(f, "{}>", self.dtype)
    }
}

/// The distance, in elements, between neighbors along each dimension of a dense tensor.
pub fn row_major_strides(shape: &[i64]) -> Vec<i64> {
    let mut strides = vec![1; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis];
    }
    strides
}

/// The quotient, rounded up. The dividend is not negative, and the divisor is positive.
pub fn ceil_div(dividend: i64, divisor: i64) -> i64 {
    (dividend + divisor - 1) / divisor
}

/// A constant. Clones share the data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tensor {
    pub ty: TensorType,
    /// Little-endian, row-major and of any alignment. A splat holds one element, whatever its shape.
    pub data: Bytes,
}

impl Tensor {
    pub fn new(ty: TensorType, data: impl Into<Bytes>) -> Self {
        let data = data.into();
        assert!(data.len() == ty.bytes() || data.len() == ty.dtype.bytes(), "{} bytes for a {ty}", data.len());
        Self { ty, data }
    }

    pub fn splat(shape: impl Into<Vec<i64>>, value: Scalar) -> Self {
        Self::from_scalars(TensorType::new(value.dtype, shape), [value])
    }

    pub fn from_scalars(ty: TensorType, values: impl IntoIterator<Item = Scalar>) -> Self {
        let size = ty.dtype.bytes();
        let data: Vec<u8> =
            values.into_iter().flat_map(|value| value.bits.to_le_bytes().into_iter().take(size)).collect();
        Self::new(ty, data)
    }

    /// The value of every element, if only one is stored.
    pub fn as_splat(&self) -> Option<Scalar> {
        (self.data.len() == self.ty.dtype.bytes()).then(|| self.get(0))
    }

    /// The bytes of every element, with a splat's repeated.
    pub fn dense_data(&self) -> Bytes {
        if self.as_splat().is_some() { self.data.repeat(self.ty.elements() as usize).into() } else { self.data.clone() }
    }

    /// The element at a row-major position.
    #[inline]
    pub fn get(&self, position: usize) -> Scalar {
        let size = self.ty.dtype.bytes();
        let start = if self.data.len() == size { 0 } else { position * size };
        let bits = match self.data[start..start + size] {
            [byte] => byte.into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        };
        Scalar { dtype: self.ty.dtype, bits }
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> + '_ {
        (0..self.ty.elements() as usize).map(|position| self.get(position))
    }
}
