//! The types and the contents of tensors.

use std::rc::Rc;

use bytes::Bytes;
use itertools::{Itertools, izip};
use tosa_aot_ir::{DType, Quantization, Tensor, TensorType, ensure, graph, row_major_strides};

use super::schema::{quantization, sparsity, tensor};
use crate::error::{Result, refuse, unsupported};
use crate::flatbuffer::Table;
use crate::limits;
use crate::tree::{Attribute, Quantized, Type, elements};

/// What a file says of a tensor.
#[derive(Clone)]
pub struct Declared {
    pub name: Rc<str>,
    /// Its extents are those that cannot vary.
    pub ty: Type,
    /// The shape that it had when the model was converted.
    pub shape: Vec<i64>,
}

impl Declared {
    pub fn read(table: Table) -> Result<Self> {
        let (shape, signature) = (table.integers(tensor::SHAPE)?, table.integers(tensor::SHAPE_SIGNATURE)?);
        let stated = if signature.len() == shape.len() { &signature } else { &shape };
        let extents =
            izip!(stated, &shape).map(|(&stated, &extent)| (stated >= 0 && extent >= 0).then_some(extent)).collect();
        let element = element_type(table.unsigned(tensor::TYPE, 1)?);
        let element = match (element.dtype(), table.table(tensor::QUANTIZATION)?) {
            (Ok(dtype), Some(table)) if dtype.is_integer() => quantized(dtype, table)?.unwrap_or(element),
            _ => element,
        };
        let name = String::from_utf8_lossy(table.numbers::<1>(tensor::NAME)?.as_flattened());
        Ok(Self {
            name: name.chars().take(limits::NAME_CHARACTERS).collect::<String>().into(),
            ty: Type::tensor(&element, Some(extents)),
            shape,
        })
    }

    pub fn has_only_a_batch_that_varies(&self) -> bool {
        matches!(self.ty.extents(), Some([None, rest @ ..]) if !rest.contains(&None))
    }

    /// Its type, with the shape that it was converted with.
    pub fn fixed_type(&self) -> Result<Type> {
        Ok(Type::Tensor {
            element: self.ty.element()?.clone(),
            shape: Some(self.shape.iter().copied().map(Some).collect()),
        })
    }
}

fn element_type(number: u64) -> Type {
    use DType::*;
    let plain = |dtype: DType| Type::Element(dtype.into());
    match number {
        0 => plain(F32),
        1 => plain(F16),
        2 => plain(I32),
        3 => plain(U8),
        4 => plain(I64),
        5 => Type::Other("STRING".into()),
        6 => plain(Bool),
        7 => plain(I16),
        8 => Type::complex(&plain(F32)),
        9 => plain(I8),
        10 => plain(F64),
        11 => Type::complex(&plain(F64)),
        12 => plain(U64),
        13 => Type::Other("RESOURCE".into()),
        14 => Type::Other("VARIANT".into()),
        15 => plain(U32),
        16 => plain(U16),
        17 => plain(I4),
        18 => plain(BF16),
        19 => plain(I2),
        20 => plain(U4),
        21 => plain(F8E4M3),
        22 => plain(F8E5M2),
        _ => Type::Other(format!("the type of number {number}").into()),
    }
}

/// `None` if there is no scale, or only one of 0.
fn quantized(dtype: DType, table: Table) -> Result<Option<Type>> {
    match table.unsigned(quantization::DETAILS_KIND, 1)? {
        0 => {}
        quantization::BY_BLOCKS => return Ok(None),
        _ => return Ok(Some(Type::Other("integers that are quantized along several axes, or in a custom way".into()))),
    }
    let scales =
        table.numbers(quantization::SCALES)?.iter().map(|&bytes| f64::from(f32::from_le_bytes(bytes))).collect_vec();
    let zero_points =
        table.numbers(quantization::ZERO_POINTS)?.iter().map(|&bytes| i64::from_le_bytes(bytes)).collect_vec();
    if matches!(scales[..], [] | [0.0]) {
        return Ok(None);
    }
    ensure!(scales.iter().all(|scale| scale.is_finite() && *scale >= 0.0), "a scale is negative or not finite");
    ensure!(
        zero_points.len() <= 1 || zero_points.len() == scales.len(),
        "it has more scales than zero points, or fewer"
    );
    let (least, greatest) = dtype.integer_range();
    let is_stored =
        |&zero_point: &i64| (least.max(i32::MIN.into())..=greatest.min(i32::MAX.into())).contains(&zero_point.into());
    ensure!(zero_points.iter().all(is_stored), "a zero point lies outside {dtype}");
    let axis = (scales.len() > 1).then_some(table.unsigned(quantization::AXIS, 4)? as usize);
    let each = izip!(scales, zero_points.iter().copied().cycle().chain(std::iter::repeat(0)));
    let parameters = each.map(|(scale, zero_point)| Quantization { scale, zero_point }).collect();
    Ok(Some(Type::quantized_element(
        dtype,
        Quantized { range: (least, greatest), expressed: DType::F32, axis, parameters },
    )))
}

/// For a tensor that is quantized by blocks: the number of the tensor of its scales, and the size of a block.
pub fn blocks(table: Table) -> Result<Option<(i64, i64)>> {
    let Some(table) = table.table(tensor::QUANTIZATION)? else { return Ok(None) };
    if table.unsigned(quantization::DETAILS_KIND, 1)? != quantization::BY_BLOCKS {
        return Ok(None);
    }
    let Some(details) = table.table(quantization::DETAILS)? else { refuse!("nothing describes its blocks") };
    let number = |field| details.signed(field, 4).map(Option::unwrap_or_default);
    if number(quantization::BLOCK_ZERO_POINTS)? >= 0 || details.first_from(quantization::BLOCK_SIZE + 1)?.is_some() {
        return Err(unsupported("blocks of weights with zero points, or along several axes"));
    }
    Ok(Some((number(quantization::BLOCK_SCALES)?, number(quantization::BLOCK_SIZE)?)))
}

/// A constant, from the bytes of its buffer. Those may be more than it needs.
pub fn contents(table: Table, declared: &Declared, mut data: Bytes) -> Result<Attribute> {
    if table.unsigned(tensor::EXTERNAL_BUFFER, 4)? != 0 {
        return Err(unsupported("weights in a file of their own"));
    }
    let ty = declared.fixed_type()?;
    let part = ty.part().to_static()?;
    if let Some(sparsity) = table.table(tensor::SPARSITY)? {
        return densified(sparsity, ty.to_static()?, data).map(Attribute::Tensor);
    }
    data.truncate(stored_bytes(&part) * ty.parts().len());
    elements::by_parts(&ty, data, elements::packed)
}

fn stored_bytes(ty: &TensorType) -> usize {
    if ty.dtype.is_integer() { (ty.elements() as usize * ty.dtype.bits() as usize).div_ceil(8) } else { ty.bytes() }
}

/// Each level walks one axis, or the inside of a block along one. It takes every place, or those that a list holds for
/// each of the entries of the level before.
fn densified(table: Table, ty: TensorType, mut data: Bytes) -> Result<Tensor> {
    let (order, blocked, levels) =
        (table.integers(sparsity::ORDER)?, table.integers(sparsity::BLOCKED_AXES)?, table.tables(sparsity::LEVELS)?);
    let (rank, strides) = (ty.rank(), row_major_strides(&ty.shape));
    let is_valid = order.iter().copied().sorted().eq(0..(rank + blocked.len()) as i64)
        && levels.len() == order.len()
        && blocked.iter().all_unique()
        && blocked.iter().all(|axis| (0..rank as i64).contains(axis));
    ensure!(is_valid, "the levels of a sparse tensor do not suit a {ty}");
    let mut steps = [strides.clone(), blocked.iter().map(|&axis| strides[axis as usize]).collect()].concat();
    for (&walked, level) in izip!(&order, &levels).filter(|&(&walked, _)| walked as usize >= rank) {
        let (axis, size) = (blocked[walked as usize - rank] as usize, level.unsigned(sparsity::DENSE_SIZE, 4)? as i64);
        ensure!((1..=ty.shape[axis]).contains(&size), "a block of a sparse tensor does not suit a {ty}");
        steps[axis] *= size;
    }

    let (mut positions, most) =
        (vec![0i64], (limits::SPARSE_BYTES_FREELY + 4 * data.len()).min(ty.elements().max(1) as usize));
    for (walked, level) in izip!(order, levels) {
        let mut next = Vec::new();
        let mut add = |position: i64, places: &mut dyn Iterator<Item = i64>| {
            next.extend(
                places
                    .take(most + 1)
                    .map(|place| position.saturating_add(place.saturating_mul(steps[walked as usize]))),
            );
            ensure!(next.len() <= most, "a sparse tensor has more entries than elements or values");
            Result::<_>::Ok(())
        };
        if level.flag(sparsity::IS_SPARSE)? {
            let (segments, indices) = (index_list(level, sparsity::SEGMENTS)?, index_list(level, sparsity::INDICES)?);
            ensure!(segments.len() > positions.len(), "a sparse tensor has too few segments");
            for (&position, (&first, &end)) in izip!(&positions, segments.iter().tuple_windows()) {
                let Some(places) = indices.get(first as usize..end as usize) else {
                    refuse!("a segment of a sparse tensor lies outside its indices")
                };
                add(position, &mut places.iter().copied())?;
            }
        } else {
            let size = level.unsigned(sparsity::DENSE_SIZE, 4)? as i64;
            positions.iter().try_for_each(|&position| add(position, &mut (0..size)))?;
        }
        positions = next;
    }
    let values = TensorType::new(ty.dtype, [positions.len() as i64]);
    graph::verify_type(&(&values).into())?;
    data.truncate(stored_bytes(&values));
    elements::scattered(ty.shape, positions, &elements::packed(values, data)?)
}

fn index_list(level: Table, field: usize) -> Result<Vec<i64>> {
    match (level.unsigned(field - 1, 1)?, level.table(field)?) {
        (1, Some(list)) => list.integers(0),
        (2, Some(list)) => Ok(list.numbers(0)?.iter().map(|&bytes| u16::from_le_bytes(bytes).into()).collect()),
        (3, Some(list)) => Ok(list.numbers(0)?.iter().map(|&[byte]| byte.into()).collect()),
        _ => refuse!("a sparse level has no list of indices"),
    }
}
