//! Tensors by index.

use super::Checked;
use crate::{Scalar, Tensor, TensorType};

/// Every index of a shape, in row-major order.
pub fn indices(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> + use<> {
    let shape = shape.to_vec();
    (0..shape.iter().product()).map(move |mut position: i64| {
        let mut index = vec![0; shape.len()];
        for (coordinate, extent) in index.iter_mut().zip(&shape).rev() {
            *coordinate = position % extent;
            position /= extent;
        }
        index
    })
}

/// The row-major position of an index, if it lies inside the shape.
pub fn position(shape: &[i64], index: &[i64]) -> Option<usize> {
    assert_eq!(shape.len(), index.len());
    shape.iter().zip(index).try_fold(0, |position, (&extent, &coordinate)| {
        (0..extent).contains(&coordinate).then(|| position * extent as usize + coordinate as usize)
    })
}

pub fn try_read(tensor: &Tensor, index: &[i64]) -> Option<Scalar> {
    position(&tensor.ty.shape, index).map(|position| tensor.get(position))
}

pub fn read(tensor: &Tensor, index: &[i64]) -> Scalar {
    try_read(tensor, index).unwrap_or_else(|| panic!("{index:?} lies outside a {}", tensor.ty))
}

/// Reads a tensor whose dimensions of extent 1 repeat. One of a single element may have any rank.
pub fn read_broadcast(tensor: &Tensor, index: &[i64]) -> Scalar {
    if tensor.ty.elements() == 1 {
        return tensor.get(0);
    }
    let index =
        index.iter().zip(&tensor.ty.shape).map(|(&coordinate, &extent)| if extent == 1 { 0 } else { coordinate });
    read(tensor, &index.collect::<Vec<_>>())
}

pub fn generate(ty: &TensorType, mut element: impl FnMut(&[i64]) -> Checked<Scalar>) -> Checked<Tensor> {
    let elements = indices(&ty.shape).map(|index| element(&index)).collect::<Checked<Vec<_>>>()?;
    assert!(elements.iter().all(|element| element.dtype == ty.dtype), "elements of another type than {ty}");
    Ok(Tensor::from_scalars(ty.clone(), elements))
}

/// The same bytes, under another type.
pub fn retype(tensor: &Tensor, ty: &TensorType) -> Tensor {
    Tensor::new(ty.clone(), tensor.data.clone())
}

/// `index`, with one coordinate replaced.
pub fn with(index: &[i64], axis: usize, coordinate: i64) -> Vec<i64> {
    let mut index = index.to_vec();
    index[axis] = coordinate;
    index
}
