//! Constants, from the bytes that files store.

use bytes::Bytes;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType, ensure, graph};

use super::{Attribute, Type};
use crate::error::{Result, refusal};
use crate::limits;

/// A tensor from MLIR's storage of a `dense` attribute: one element for a splat, or all of them.
pub fn dense(ty: &Type, data: Bytes) -> Result<Attribute> {
    by_parts(ty, data, dense_part)
}

/// Reads a constant with `read`: the whole of a real one, and each part of a complex one, whose parts alternate.
pub fn by_parts(ty: &Type, data: Bytes, read: impl Fn(TensorType, Bytes) -> Result<Tensor>) -> Result<Attribute> {
    let part = ty.part().to_static()?;
    if !ty.is_complex() {
        return read(part, data).map(Attribute::Tensor);
    }
    let size = part.dtype.bytes();
    ensure!(data.len().is_multiple_of(2 * size), "{} bytes cannot be the elements of a {ty}", data.len());
    let [real, imaginary] =
        [0, 1].map(|which| read(part.clone(), data.chunks(size).skip(which).step_by(2).flatten().copied().collect()));
    Ok(Attribute::Complex([real?, imaginary?].into()))
}

fn dense_part(ty: TensorType, data: Bytes) -> Result<Tensor> {
    let count = ty.elements() as usize;
    // Up to LLVM 22 a boolean takes a bit, and a splat is a byte of equal bits.
    if ty.dtype == DType::Bool && data.len() == count.div_ceil(8) {
        let bits: Vec<u8> = (0..count).map(|index| data[index / 8] >> (index % 8) & 1).collect();
        return Ok(canonical(ty, bits.into()));
    }
    if data.len() == stored_bytes(ty.dtype) && count > 0 {
        return Ok(canonical(ty, data));
    }
    whole(ty, data, "the constant")
}

/// A tensor from the blob of a `dense_resource`, if the file has it.
pub fn resource(ty: &Type, name: &str, data: Option<Bytes>) -> Result<Attribute> {
    let remedy = "export the model again with its weights: print it without `large_elements_limit`, \
                  `large_resource_limit`, `use_local_scope` or the `--mlir-elide-*` flags";
    let data = data.ok_or_else(|| match name {
        "__elided__" => refusal("the weights were elided when this model was printed").with_remedy(remedy),
        _ => refusal(format!("the file holds no data for the resource `{name}`")).with_remedy(remedy),
    })?;
    by_parts(ty, data, |ty, data| whole(ty, data, &format!("the resource `{name}`")))
}

/// A tensor from all of its elements, each in the fewest whole bytes.
pub fn whole(ty: TensorType, data: Bytes, what: &str) -> Result<Tensor> {
    let needed = ty.elements() as usize * stored_bytes(ty.dtype);
    ensure!(data.len() == needed, "{what} has {} bytes, but a {ty} needs {needed}", data.len());
    Ok(canonical(ty, data))
}

/// The same bits, as an integer of the same width and the other sign.
pub fn with_sign_of(dtype: DType, tensor: &Tensor) -> Tensor {
    canonical(TensorType::new(dtype, &tensor.ty.shape[..]), tensor.data.clone())
}

pub fn stored_bytes(dtype: DType) -> usize {
    dtype.bits().div_ceil(8) as usize
}

/// Gives a constant one form whatever file it came from: a splat if its elements are equal, and each element as
/// memory holds it.
pub fn canonical(ty: TensorType, data: Bytes) -> Tensor {
    let (dtype, size) = (ty.dtype, stored_bytes(ty.dtype));
    let is_uniform = data.len() > size && data[size..] == data[..data.len() - size];
    let data = if is_uniform { Bytes::copy_from_slice(&data[..size]) } else { data };
    let value = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte));
    match dtype {
        DType::Bool => Tensor::from_scalars(ty, data.iter().map(|&byte| Scalar::bool(byte != 0))),
        _ if dtype.is_padded() => {
            Tensor::from_scalars(ty, data.chunks(size).map(|bytes| Scalar::int(dtype, value(bytes))))
        }
        _ => Tensor::new(ty, data),
    }
}

/// A tensor from all of its elements, where those of under a byte share one from its lowest bits up.
pub fn packed(ty: TensorType, data: Bytes) -> Result<Tensor> {
    let (bits, count) = (ty.dtype.bits() as usize, ty.elements() as usize);
    if !ty.dtype.is_integer() || bits >= 8 {
        return whole(ty, data, "the constant");
    }
    let needed = (count * bits).div_ceil(8);
    ensure!(data.len() == needed, "the constant has {} bytes, but a {ty} needs {needed}", data.len());
    Ok(canonical(ty, (0..count).map(|index| data[index * bits / 8] >> (index * bits % 8)).collect()))
}

/// A tensor of zeros, but for the `values` at some row-major `positions`.
pub fn scattered(shape: Vec<i64>, positions: impl IntoIterator<Item = i64>, values: &Tensor) -> Result<Tensor> {
    let (ty, size) = (TensorType::new(values.ty.dtype, shape), values.ty.dtype.bytes());
    graph::verify_type(&(&ty).into())?;
    ensure!(
        ty.bytes() <= limits::SPARSE_BYTES_FREELY.max(limits::SPARSE_GROWTH * values.ty.bytes()),
        "a sparse {ty} is over the limit of {} times the size of its values",
        limits::SPARSE_GROWTH
    );
    let mut data = vec![0; ty.bytes()];
    for (position, value) in positions.into_iter().zip(values.scalars()) {
        ensure!((0..ty.elements()).contains(&position), "an index of a sparse {ty} lies outside it");
        data[position as usize * size..][..size].copy_from_slice(&value.bits.to_le_bytes()[..size]);
    }
    Ok(Tensor::new(ty, data))
}
