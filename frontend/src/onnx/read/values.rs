//! Types, tensors and attributes, from their messages.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bytes::Bytes;
use itertools::Itertools;
use tosa_aot_ir::{DType, Tensor, TensorType, ensure, graph, row_major_strides};

use super::proto::{self, text};
use crate::error::{Result, refusal, refuse, unsupported};
use crate::source::Source;
use crate::tree::{Attribute, Type, elements};

/// The element type that has a number in `TensorProto.DataType`.
pub fn dtype_numbered(number: i64) -> Result<DType> {
    element_type(number).map_err(|name| unsupported(format!("the element type {name}")))
}

fn element_type(number: i64) -> Result<DType, String> {
    use DType::*;
    Ok(match number {
        1 => F32,
        2 => U8,
        3 => I8,
        4 => U16,
        5 => I16,
        6 => I32,
        7 => I64,
        9 => Bool,
        10 => F16,
        11 => F64,
        12 => U32,
        13 => U64,
        16 => BF16,
        17 => F8E4M3,
        19 => F8E5M2,
        21 => U4,
        22 => I4,
        25 => U2,
        26 => I2,
        8 => return Err("STRING".into()),
        14 => return Err("COMPLEX64".into()),
        15 => return Err("COMPLEX128".into()),
        18 => return Err("FLOAT8E4M3FNUZ".into()),
        20 => return Err("FLOAT8E5M2FNUZ".into()),
        23 => return Err("FLOAT4E2M1".into()),
        24 => return Err("FLOAT8E8M0".into()),
        _ => return Err(format!("number {number}")),
    })
}

pub fn dimensions(value: &proto::ValueInfo) -> &[proto::Dimension] {
    let shape = value.ty.as_ref().and_then(|ty| ty.tensor_type.as_ref()?.shape.as_ref());
    shape.map_or(&[], |shape| &shape.dim)
}

/// Some exporters write -1 for a size that varies.
pub fn declared_type(value: &proto::ValueInfo) -> Type {
    let other = |what: &str| Type::Other(format!("{what}, which `{}` is", text(&value.name).escape_debug()).into());
    match &value.ty {
        Some(proto::Type { tensor_type: Some(tensor), .. }) if tensor.elem_type != 0 => {
            let extents = dimensions(value).iter().map(|dimension| dimension.dim_value.filter(|&size| size >= 0));
            match element_type(tensor.elem_type.into()) {
                Ok(dtype) => {
                    Type::tensor(&Type::Element(dtype.into()), tensor.shape.as_ref().map(|_| extents.collect()))
                }
                Err(name) => other(&format!("a tensor of {name}")),
            }
        }
        Some(proto::Type { sequence_type: Some(_), .. }) => other("a sequence"),
        Some(proto::Type { map_type: Some(_), .. }) => other("a map"),
        Some(proto::Type { optional_type: Some(_), .. }) => other("an optional"),
        _ => Type::Inferred,
    }
}

pub fn tensor(message: &proto::Tensor, source: &Source) -> Result<Tensor> {
    const EXTERNAL: i32 = 1;
    let ty = TensorType::new(dtype_numbered(message.data_type.into())?, &message.dims[..]);
    graph::verify_type(&(&ty).into())?;
    let size = elements::stored_bytes(ty.dtype);
    // A narrow number is held in the low bytes of a wide one.
    let data = if message.data_location == EXTERNAL {
        external_data(&message.external_data, &ty, source)?
    } else if !message.raw_data.is_empty() {
        message.raw_data.clone()
    } else {
        match ty.dtype {
            DType::F32 => message.float_data.iter().flat_map(|it| it.to_le_bytes()).collect(),
            DType::F64 => message.double_data.iter().flat_map(|it| it.to_le_bytes()).collect(),
            DType::I64 => message.int64_data.iter().flat_map(|it| it.to_le_bytes()).collect(),
            DType::U32 | DType::U64 => {
                message.uint64_data.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)).collect()
            }
            _ => message.int32_data.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)).collect(),
        }
    };
    elements::packed(ty, data)
}

fn external_data(entries: &[proto::Entry], ty: &TensorType, source: &Source) -> Result<Bytes> {
    let entry = |key: &str| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
    let number = |key: &str| {
        let parse = |value: &Bytes| {
            text(value).trim().parse::<usize>().map_err(|_| refusal(format!("its external {key} is no number")))
        };
        entry(key).map(parse).transpose()
    };
    let Some(location) = entry("location") else { refuse!("its data is external, but it names no file") };
    let name = text(location).escape_debug().to_string();
    let file = source.sibling(Path::new(OsStr::from_bytes(location))).map_err(|error| {
        refusal(format!("cannot read its external data, `{name}`: {error}"))
            .with_remedy("the file of weights must lie beside the model, or below its folder")
    })?;
    if file.starts_with(b"version https://git-lfs") {
        let pointer = refusal(format!("its external data, `{name}`, is a Git LFS pointer"));
        return Err(pointer.with_remedy("fetch the weights: git lfs pull"));
    }
    let needed = if ty.dtype == DType::Bool {
        ty.bytes()
    } else {
        (ty.elements() as usize * ty.dtype.bits() as usize).div_ceil(8)
    };
    // ONNX Runtime takes a length of 0 for one that is not given.
    let (start, length) = (number("offset")?.unwrap_or(0), number("length")?.filter(|&it| it > 0).unwrap_or(needed));
    let end = start.saturating_add(length);
    ensure!(
        end <= file.len(),
        "its external data, `{name}`, is cut short: it has {} bytes of at least {end}",
        file.len()
    );
    Ok(file.slice(start..end))
}

/// The indices are positions, or rows of coordinates.
pub fn sparse_tensor(message: &proto::SparseTensor, source: &Source) -> Result<Tensor> {
    let (values, indices) = (tensor(&message.values, source)?, tensor(&message.indices, source)?);
    graph::verify_type(&(&TensorType::new(values.ty.dtype, &message.dims[..])).into())?;
    let (count, rank) = (values.ty.elements(), message.dims.len() as i64);
    let extents = match indices.ty.shape[..] {
        [rows] if rows == count => vec![message.dims.iter().product()],
        [rows, columns] if rows == count && columns == rank && rank > 0 => message.dims.clone(),
        _ => refuse!("the indices of a sparse tensor, a {}, do not suit its values", indices.ty),
    };
    let strides = row_major_strides(&extents);
    let position = |row: usize| {
        let coordinate = |axis: usize| {
            Some(indices.get(row * extents.len() + axis).to_i64()).filter(|at| (0..extents[axis]).contains(at))
        };
        (0..extents.len()).map(|axis| Some(coordinate(axis)? * strides[axis])).sum::<Option<i64>>().unwrap_or(-1)
    };
    elements::scattered(message.dims.clone(), (0..count as usize).map(position), &values)
}

/// Any attribute but a graph. Old files leave out the kind, and those of proto3 leave out a value that is zero.
pub fn attribute(message: &proto::Attribute, source: &Source) -> Attribute {
    const FLOAT: i32 = 1;
    const INT: i32 = 2;
    const STRING: i32 = 3;
    const LISTS: std::ops::RangeInclusive<i32> = 6..=8;
    let string = |bytes: &[u8]| Attribute::from(&*text(bytes));
    let has = |kind: i32, is_present: bool| message.kind == kind || (message.kind == 0 && is_present);
    if let Some(dense) = &message.t {
        tensor(dense, source).into()
    } else if let Some(sparse) = &message.sparse_tensor {
        sparse_tensor(sparse, source).into()
    } else if has(FLOAT, message.f.is_some()) {
        Attribute::Float(message.f().into())
    } else if has(INT, message.i.is_some()) {
        Attribute::Int(message.i())
    } else if has(STRING, message.s.is_some()) {
        string(message.s())
    } else if message.kind == 0 || LISTS.contains(&message.kind) {
        let floats = message.floats.iter().map(|&it| Attribute::Float(it.into()));
        let others =
            message.ints.iter().copied().map(Attribute::Int).chain(message.strings.iter().map(|it| string(it)));
        Attribute::List(floats.chain(others).collect_vec().into())
    } else {
        Attribute::Unreadable(
            unsupported(format!("the kind of the attribute `{}`", text(&message.name).escape_debug())).into(),
        )
    }
}
