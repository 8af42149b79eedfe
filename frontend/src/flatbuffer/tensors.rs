//! The tensors and shapes that a block declares.

use bytes::Bytes;
use rustc_hash::FxHashMap;
use tosa_aot_ir::{DType, Tensor, TensorType, ensure};

use super::schema::{self, block, shape, tensor};
use super::table::{Buffer, Table};
use crate::error::Result;
use crate::tree::{Type, elements};

pub struct DeclaredTensor<'a> {
    pub ty: Type,
    pub data: &'a [u8],
    /// The name of the variable that this tensor stands for.
    pub variable: Option<&'a str>,
}

pub fn declarations<'a>(buffer: &Buffer<'a>, table: Table<'a>) -> Result<FxHashMap<&'a str, DeclaredTensor<'a>>> {
    let mut declarations = FxHashMap::default();
    for table in table.tables(block::TENSORS)? {
        let name = table.string(tensor::NAME)?;
        ensure!(table.unsigned(tensor::SCALE_TYPE, 4)? == 0, "`{name}` is block-scaled, which is not supported");
        let extents = table.integers(tensor::SHAPE)?.into_iter().map(|extent| (extent >= 0).then_some(extent));
        let shape = (!table.flag(tensor::IS_UNRANKED)?).then(|| extents.collect());
        let ty = Type::tensor(&schema::element_type(table.unsigned(tensor::TYPE, 4)?), shape);
        // A file too large for a flatbuffer keeps its data after the tables.
        let data = match (table.unsigned(tensor::DATA_OFFSET, 8)?, table.unsigned(tensor::DATA_SIZE, 8)?) {
            (0 | 1, _) => table.bytes(tensor::DATA)?,
            (offset, size) => buffer.slice(offset as usize, size as usize)?,
        };
        let variable = Some(table.string(tensor::VARIABLE_NAME)?).filter(|name| !name.is_empty()).unwrap_or(name);
        declarations
            .insert(name, DeclaredTensor { ty, data, variable: table.flag(tensor::IS_VARIABLE)?.then_some(variable) });
    }
    for table in table.tables(block::SHAPES)? {
        let ty = Type::from(&TensorType::new(DType::I64, [table.unsigned(shape::RANK, 4)? as i64]));
        declarations
            .insert(table.string(shape::NAME)?, DeclaredTensor { ty, data: table.bytes(shape::DATA)?, variable: None });
    }
    Ok(declarations)
}

/// A constant from data that lies in `file`. It may be padded to 8 bytes, and has two `i4` to a byte.
pub fn constant(file: &Bytes, ty: TensorType, data: &[u8]) -> Result<Tensor> {
    let count = ty.elements() as usize;
    let needed = if ty.dtype == DType::I4 { count.div_ceil(2) } else { count * ty.dtype.bits().div_ceil(8) as usize };
    ensure!(
        (needed..=needed + 8).contains(&data.len()),
        "the constant has {} bytes, but a {ty} needs {needed}",
        data.len()
    );
    let data = match ty.dtype {
        DType::I4 => data.iter().flat_map(|byte| [byte & 15, byte >> 4]).take(count).collect(),
        _ => file.slice_ref(&data[..needed]),
    };
    elements::whole(ty, data, "the constant")
}
