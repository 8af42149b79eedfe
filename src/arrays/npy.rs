//! What NumPy's files need besides `npyz`.

use std::io::{self, Read};

use npyz::{Endianness, NpyHeader, Order, TypeChar, TypeStr};
use tosa_aot_ir::DType;

use super::invalid;

/// The parser takes exponential time on nested brackets, so it gets only what a plain array's header can be.
pub fn read_header(reader: &mut impl Read) -> io::Result<NpyHeader> {
    /// NumPy's own limit.
    const LONGEST: usize = 10_000;
    let mut header = Vec::new();
    reader.take(12).read_to_end(&mut header)?;
    let (start, length) = match *header.strip_prefix(b"\x93NUMPY").unwrap_or_default() {
        [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]) as usize),
        [2 | 3, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return Err(invalid("it is not a .npy file".into())),
    };
    reader.take((start + length.min(LONGEST)).saturating_sub(header.len()) as u64).read_to_end(&mut header)?;
    if length > LONGEST || header[start..].iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        return Err(invalid("it is not a plain array of numbers".into()));
    }
    NpyHeader::from_reader(&*header)
}

/// How NumPy stores a type. Floats that it lacks are raw bytes, as `ml_dtypes` saves them.
pub fn type_string(dtype: DType) -> TypeStr {
    let kind = match dtype {
        DType::Bool => 'b',
        DType::F16 | DType::F32 | DType::F64 => 'f',
        _ if dtype.is_float() => 'V',
        _ if dtype.is_signed() => 'i',
        _ => 'u',
    };
    let order = if dtype.bytes() == 1 || kind == 'V' { '|' } else { '<' };
    format!("{order}{kind}{}", dtype.bytes()).parse().expect("NumPy has each of these")
}

/// Whether elements of the type `found` are how NumPy stores `dtype`.
pub fn stores(found: &TypeStr, dtype: DType) -> bool {
    let stored = type_string(dtype);
    (stored.type_char(), stored.size_field()) == (found.type_char(), found.size_field())
}

/// Whether the elements are little-endian and in row-major order.
pub fn is_plain(header: &NpyHeader, element: &TypeStr) -> bool {
    element.endianness() != Endianness::Big && header.order() == Order::C
}

/// Makes them so.
pub fn make_plain(data: &mut [u8], header: &NpyHeader, element: &TypeStr) {
    let size = element.size_field() as usize;
    if element.endianness() == Endianness::Big {
        let part = if element.type_char() == TypeChar::Complex { size / 2 } else { size };
        data.chunks_exact_mut(part).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        let stored = data.to_vec();
        for (position, element) in data.chunks_exact_mut(size).enumerate() {
            let (mut rest, mut from) = (position, 0);
            for (&extent, &stride) in header.shape().iter().zip(header.strides()).rev() {
                from += rest % extent as usize * stride as usize;
                rest /= extent as usize;
            }
            element.copy_from_slice(&stored[from * size..][..size]);
        }
    }
}
