//! Files of named arrays: `.npz` and `.safetensors`. An array stays in the mapped file wherever it is stored plainly.

pub mod npy;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bytes::Bytes;
use npyz::TypeChar;
use npyz::npz::array_name_from_file_name;
use npyz::zip::{CompressionMethod, ZipArchive};
use safetensors::{Dtype, SafeTensors};
pub use tosa_aot_frontend::NamedArray;
use tosa_aot_ir::{DType, mapped};

/// The two formats are told apart by their content.
pub fn read(path: &Path) -> io::Result<Vec<NamedArray>> {
    // Opening a pipe would wait for a writer.
    if !path.metadata()?.is_file() {
        return Err(invalid("it is not a regular file".into()));
    }
    let file = mapped::map(&File::open(path)?)?;
    let label = path.display().to_string();
    match file[..] {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => read_npz(&file, &label),
        [_, _, _, _, _, _, _, _, b'{', ..] => read_safetensors(&file, &label),
        _ => Err(invalid("it is neither a .npz nor a .safetensors file".into())),
    }
}

pub fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

/// In the order of their names.
fn read_safetensors(file: &Bytes, label: &str) -> io::Result<Vec<NamedArray>> {
    let tensors = SafeTensors::deserialize(file).map_err(|error| invalid(format!("it is damaged: {error}")))?;
    let mut tensors = tensors.tensors();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    let array = |(name, view): (String, safetensors::tensor::TensorView)| {
        let dtypes = match view.dtype() {
            Dtype::BOOL => vec![DType::Bool],
            Dtype::I8 => vec![DType::I8, DType::I4],
            Dtype::I16 => vec![DType::I16],
            Dtype::I32 => vec![DType::I32],
            Dtype::I64 => vec![DType::I64, DType::I48],
            Dtype::U8 => vec![DType::U8],
            Dtype::U16 => vec![DType::U16],
            Dtype::U32 => vec![DType::U32],
            Dtype::U64 => vec![DType::U64],
            Dtype::F8_E4M3 => vec![DType::F8E4M3],
            Dtype::F8_E5M2 => vec![DType::F8E5M2],
            Dtype::F16 => vec![DType::F16],
            Dtype::BF16 => vec![DType::BF16],
            Dtype::F32 => vec![DType::F32],
            Dtype::F64 => vec![DType::F64],
            other => return Err(invalid(format!("{name:?} has the unsupported type {other}"))),
        };
        let shape = extents(view.shape().iter().map(|&extent| extent as u64), &name)?;
        Ok(NamedArray { file: label.into(), name, dtypes, shape, data: file.slice_ref(view.data()) })
    };
    tensors.into_iter().map(array).collect()
}

fn read_npz(file: &Bytes, label: &str) -> io::Result<Vec<NamedArray>> {
    let mut zip = ZipArchive::new(Cursor::new(&file[..]))?;
    let mut arrays = Vec::new();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let Some(name) = array_name_from_file_name(entry.name()).map(str::to_owned) else {
            let remedy = "save the arrays with NumPy's savez, or as .safetensors";
            return Err(invalid(format!("it holds {:?}, which is no .npy file: {remedy}", entry.name())));
        };
        let within = |error: io::Error| io::Error::new(error.kind(), format!("{name:?}: {error}"));
        let header = npy::read_header(&mut entry).map_err(within)?;
        let unsupported = || invalid(format!("{name:?} has the unsupported type {}", header.dtype().descr()));
        let npyz::DType::Plain(element) = header.dtype() else { return Err(unsupported()) };
        let is_complex = element.type_char() == TypeChar::Complex;
        let part =
            if is_complex { format!("<f{}", element.size_field() / 2).parse().ok() } else { Some(element.clone()) };
        let is_stored = |dtype: &DType| part.as_ref().is_some_and(|part| npy::stores(part, *dtype));
        let mut dtypes = Vec::from_iter(DType::ALL.into_iter().filter(is_stored));
        dtypes.sort_by_key(|dtype| dtype.is_padded());
        let part_bytes = dtypes.first().ok_or_else(unsupported)?.bytes() as u64;
        let shape = extents(header.shape().iter().copied().chain(is_complex.then_some(2)), &name)?;
        let bytes = shape.iter().product::<i64>() as u64 * part_bytes;

        let cut_short = || invalid(format!("{name:?} is cut short"));
        let start = entry.size().checked_sub(bytes).ok_or_else(cut_short)?;
        let (stored_at, is_mapped) = (entry.data_start(), entry.compression() == CompressionMethod::Stored);
        let data = if is_mapped && npy::is_plain(&header, &element) {
            // Nothing may lie between the header and the elements, or after them.
            let stored = file.get(stored_at as usize..).and_then(|rest| rest.get(..entry.size() as usize));
            let (mut before, elements) = stored.ok_or_else(cut_short)?.split_at(start as usize);
            npy::read_header(&mut before).ok().filter(|_| before.is_empty()).ok_or_else(cut_short)?;
            file.slice_ref(elements)
        } else {
            let mut data = Vec::new();
            entry.by_ref().take(bytes + 1).read_to_end(&mut data).map_err(within)?;
            if data.len() as u64 != bytes {
                return Err(cut_short());
            }
            npy::make_plain(&mut data, &header, &element);
            data.into()
        };
        arrays.push(NamedArray { file: label.into(), name, dtypes, shape, data });
    }
    Ok(arrays)
}

/// No product of them overflows, even with the size of an element.
fn extents(stored: impl Iterator<Item = u64> + Clone, name: &str) -> io::Result<Vec<i64>> {
    let most = stored.clone().try_fold(1u64, |product, extent| product.checked_mul(extent.max(1)));
    let is_sane = most.is_some_and(|most| most < 1 << 56);
    is_sane
        .then(|| stored.map(|extent| extent as i64).collect())
        .ok_or_else(|| invalid(format!("{name:?} is too large")))
}
