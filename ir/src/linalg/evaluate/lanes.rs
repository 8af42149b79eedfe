//! Work on a row of elements at once, each held as the bits of a `Scalar`.

use std::ops::Range;

use crate::DType;
use crate::linalg::{Access, DimId, PerDim};
use crate::scalar::BinaryOp;

macro_rules! for_size {
    ($size:expr, $function:ident($($argument:expr),*)) => {
        match $size {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            _ => $function::<8>($($argument),*),
        }
    };
}

/// Reads elements of `size` bytes at `positions`. Returns `None` if one lies outside `data`.
pub(super) fn read(data: &[u8], size: usize, positions: impl Iterator<Item = i64>, lanes: &mut [u64]) -> Option<()> {
    fn sized<const SIZE: usize>(data: &[u8], positions: impl Iterator<Item = i64>, lanes: &mut [u64]) -> Option<()> {
        let elements = data.as_chunks::<SIZE>().0;
        for (lane, position) in lanes.iter_mut().zip(positions) {
            let mut bytes = [0; 8];
            bytes[..SIZE].copy_from_slice(elements.get(position as usize)?);
            *lane = u64::from_le_bytes(bytes);
        }
        Some(())
    }
    for_size!(size, sized(data, positions, lanes))
}

/// Writes pairs of a position and its element. Returns `None` if one lies outside `data`.
pub(super) fn write(data: &mut [u8], size: usize, writes: impl Iterator<Item = (i64, u64)>) -> Option<()> {
    fn sized<const SIZE: usize>(data: &mut [u8], writes: impl Iterator<Item = (i64, u64)>) -> Option<()> {
        let elements = data.as_chunks_mut::<SIZE>().0;
        for (position, bits) in writes {
            elements.get_mut(position as usize)?.copy_from_slice(&bits.to_le_bytes()[..SIZE]);
        }
        Some(())
    }
    for_size!(size, sized(data, writes))
}

/// Where an access falls, for a row of points.
pub(super) struct Span {
    /// The lanes whose indices all lie within their extents.
    pub inside: Range<usize>,
    start: i64,
    step: i64,
}

impl Span {
    /// For `count` points from `point` along `dim`.
    pub fn new(access: &Access, point: &PerDim<i64>, dim: DimId, count: usize) -> Self {
        let (mut start, mut step, mut low, mut high) = (0, 0, 0, count as i64);
        for (index, &extent) in access.index.iter().zip(&access.shape) {
            let (first, slope) = (index.evaluate(point), index.coefficient(dim));
            (start, step) = (start * extent + first, step * extent + slope);
            // Mirrored, a falling index rises.
            let (first, slope) = if slope < 0 { (extent - 1 - first, -slope) } else { (first, slope) };
            if first >= 0 && first + slope * (count as i64 - 1) < extent {
                continue;
            }
            if slope > 0 {
                low = low.max((slope - 1 - first).div_euclid(slope));
                high = high.min((extent - 1 - first).div_euclid(slope) + 1);
            } else {
                high = 0;
            }
        }
        Self { inside: if low < high { low as usize..high as usize } else { 0..0 }, start, step }
    }

    pub fn position(&self, lane: usize) -> i64 {
        self.start + self.step * lane as i64
    }
}

/// The arithmetic that most folding consists of, in loops that vectorize. Returns whether `op` is such.
pub(super) fn common_binary(op: BinaryOp, dtype: DType, a: &[u64], b: &[u64], lanes: &mut [u64]) -> bool {
    macro_rules! apply {
        ($from_bits:expr, $function:expr, $to_bits:expr) => {
            for ((lane, &a), &b) in lanes.iter_mut().zip(a).zip(b) {
                *lane = $to_bits($function($from_bits(a as u32), $from_bits(b as u32))).into();
            }
        };
    }
    match (dtype, op) {
        (DType::F32, BinaryOp::Add) => apply!(f32::from_bits, std::ops::Add::add, f32::to_bits),
        (DType::F32, BinaryOp::Sub) => apply!(f32::from_bits, std::ops::Sub::sub, f32::to_bits),
        (DType::F32, BinaryOp::Mul) => apply!(f32::from_bits, std::ops::Mul::mul, f32::to_bits),
        (DType::F32, BinaryOp::Div) => apply!(f32::from_bits, std::ops::Div::div, f32::to_bits),
        (DType::I32, BinaryOp::Add) => apply!(u32::cast_signed, i32::wrapping_add, i32::cast_unsigned),
        (DType::I32, BinaryOp::Sub) => apply!(u32::cast_signed, i32::wrapping_sub, i32::cast_unsigned),
        (DType::I32, BinaryOp::Mul) => apply!(u32::cast_signed, i32::wrapping_mul, i32::cast_unsigned),
        (DType::Bool, BinaryOp::And) => apply!(u32::from, std::ops::BitAnd::bitand, u32::from),
        _ => return false,
    }
    true
}
