//! Rounds a matrix of floats to a format, and measures what that changes.

use half::{bf16, f16};
use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_ir::linalg::WeightPool;
use tosa_aot_ir::{DType, Tensor, mapped};
use tosa_aot_lowering::remarks::Compressed;

use super::format::{Encoding, Format, Packed, PerBlock};

/// What `--weights` rounds to. Each 32 integers, or 16, have a scale of `bf16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WeightType {
    F16,
    Bf16,
    Int8,
    Int4,
}

/// The weight of the largest magnitude in a block is tried at each of these steps. With 4 bits, clipping it a little
/// or giving up the sixteenth code often suits the others better.
const PEAK_STEPS_OF_NIBBLES: &[f32] = &[-8.0, -7.0, -7.5, -8.5, -9.0, 7.0];
const PEAK_STEPS_OF_BYTES: &[f32] = &[-127.5];
/// Below this, neither a rounded weight nor a code times its scale can overflow.
const LARGEST_WEIGHT: f32 = 1e37;
const LONGEST_BLOCK: usize = 32;

impl WeightType {
    pub const ALL: [Self; 4] = [Self::F16, Self::Bf16, Self::Int8, Self::Int4];

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::Int8 => "int8",
            Self::Int4 => "int4",
        }
    }

    pub(super) fn has_range_for(self, tensor: &Tensor) -> bool {
        let largest = if self == Self::F16 { f16::MAX.to_f32() } else { LARGEST_WEIGHT };
        all(tensor, |weight| weight.abs() <= largest)
    }
}

/// The narrowest type that holds each element and is cheap to widen.
pub fn exact_type(tensor: &Tensor, converts_halves: bool) -> Option<DType> {
    let is_half = |weight: f32| f16::from_f32(weight).to_f32().to_bits() == weight.to_bits();
    match tensor.ty.dtype {
        DType::F16 => converts_halves.then_some(DType::F16),
        _ if all(tensor, |weight| weight.to_bits() as u16 == 0) => Some(DType::BF16),
        _ if converts_halves && all(tensor, is_half) => Some(DType::F16),
        _ => Some(DType::F32),
    }
}

fn all(tensor: &Tensor, holds: impl Fn(f32) -> bool + Sync) -> bool {
    const STRETCH: usize = 1 << 14;
    let elements = tensor.ty.elements() as usize;
    let stretch_holds = |start: usize| {
        let mut weights = vec![0.0; STRETCH.min(elements - start)];
        read(tensor, start, 1, &mut weights);
        weights.into_iter().fold(true, |all, weight| all & holds(weight))
    };
    // Most tensors fail at once, before another thread is worth waking.
    stretch_holds(0) && (STRETCH..elements).into_par_iter().step_by(STRETCH).all(stretch_holds)
}

/// Fills `weights` from every `stride`th element.
fn read(tensor: &Tensor, start: usize, stride: usize, weights: &mut [f32]) {
    fn each<const SIZE: usize>(data: &[u8], stride: usize, weights: &mut [f32], widen: impl Fn([u8; SIZE]) -> f32) {
        let elements = data.as_chunks().0.iter().step_by(stride);
        weights.iter_mut().zip(elements).for_each(|(weight, &bytes)| *weight = widen(bytes));
    }
    let data = &tensor.data[start * tensor.ty.dtype.bytes()..];
    match tensor.ty.dtype {
        DType::F16 => each(data, stride, weights, |bytes| f16::from_le_bytes(bytes).to_f32()),
        DType::BF16 => each(data, stride, weights, |bytes| bf16::from_le_bytes(bytes).to_f32()),
        _ => each(data, stride, weights, f32::from_le_bytes),
    }
}

/// What is known of one block once it is rounded.
#[derive(Clone, Copy, Default)]
struct Rounded {
    scale: f32,
    largest_error: f32,
    squared_errors: f64,
    squared_weights: f64,
}

pub fn quantize(tensor: &Tensor, format: Format, pool: &WeightPool) -> (Packed, Compressed) {
    let shape = format.shape;
    let [column_stride, term_stride] = if shape.is_depth_inner { [shape.depth, 1] } else { [1, shape.columns] };
    let (words, blocks) = format.pack(|column, block, fields| {
        let [weights, stored] = &mut [[0.0; LONGEST_BLOCK]; 2];
        let (weights, stored) = (&mut weights[..fields.len()], &mut stored[..fields.len()]);
        let start = column * column_stride as usize + block * fields.len() * term_stride as usize;
        read(tensor, start, term_stride as usize, weights);
        let mut rounded = Rounded { scale: encode(weights, format.encoding, fields, stored), ..Rounded::default() };
        for (&weight, &stored) in weights.iter().zip(&*stored) {
            rounded.largest_error = rounded.largest_error.max((stored - weight).abs());
            rounded.squared_errors += f64::from(stored - weight).powi(2);
            rounded.squared_weights += f64::from(weight).powi(2);
        }
        rounded
    });
    mapped::release(&tensor.data);
    let mut bytes = words.data.len();
    let (offsets, scales) = match format.encoding {
        Encoding::Floats(_) => (PerBlock::Uniform(0.0), PerBlock::Uniform(1.0)),
        Encoding::Codes { base, .. } => {
            bytes += blocks.len() * size_of::<bf16>();
            let scales = blocks.iter().map(|block| block.scale).collect_vec();
            (PerBlock::Uniform(base as f32), PerBlock::table(&scales, shape.blocks(), pool))
        }
    };
    let sum = |part: fn(&Rounded) -> f64| blocks.iter().map(part).sum::<f64>();
    let compressed = Compressed {
        bytes: bytes as i64,
        relative_error: (sum(|own| own.squared_errors) / sum(|own| own.squared_weights).max(f64::MIN_POSITIVE)).sqrt(),
        largest_error: blocks.iter().map(|block| block.largest_error).fold(0.0, f32::max).into(),
    };
    (Packed { format, words: pool.intern(words), offsets, scales }, compressed)
}

/// Gives the field of each weight of a block and the number that it then stands for, and returns the block's scale.
fn encode(weights: &[f32], encoding: Encoding, fields: &mut [u32], stored: &mut [f32]) -> f32 {
    let mut each = |encode: &dyn Fn(f32) -> (u32, f32)| {
        for (index, &weight) in weights.iter().enumerate() {
            (fields[index], stored[index]) = encode(weight);
        }
    };
    match encoding {
        Encoding::Floats(DType::F16) => each(&|weight| {
            let half = f16::from_f32(weight);
            (half.to_bits().into(), half.to_f32())
        }),
        Encoding::Floats(DType::BF16) => each(&|weight| {
            let half = bf16::from_f32(weight);
            (half.to_bits().into(), half.to_f32())
        }),
        Encoding::Floats(_) => each(&|weight| (weight.to_bits(), weight)),
        Encoding::Codes { bits, base, .. } => {
            let scale = best_scale(weights, if bits == 4 { PEAK_STEPS_OF_NIBBLES } else { PEAK_STEPS_OF_BYTES }, base);
            each(&|weight| {
                let code = nearest_code(weight, scale, base);
                ((code - base as f32) as u32, code * scale)
            });
            return scale;
        }
    }
    1.0
}

/// The one that leaves the least squared error. It is 0 for a block too small for a normal scale.
fn best_scale(weights: &[f32], peak_steps: &[f32], base: i64) -> f32 {
    let peak = weights.iter().fold(0.0f32, |peak, &weight| if weight.abs() > peak.abs() { weight } else { peak });
    let error = |scale: f32| {
        let errors = weights.iter().map(|&weight| (nearest_code(weight, scale, base) * scale - weight) / peak);
        errors.map(|error| error * error).sum::<f32>()
    };
    let scales = peak_steps.iter().map(|steps| bf16::from_f32(peak / steps).to_f32()).filter(|scale| scale.is_normal());
    scales.map(|scale| (scale, error(scale))).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(scale, _)| scale)
}

/// From `base` to `-base - 1`.
fn nearest_code(weight: f32, scale: f32, base: i64) -> f32 {
    // Adding this rounds to an integer, where the compiler itself may have no instruction for that.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    if scale == 0.0 { 0.0 } else { (weight / scale).clamp(base as f32, (-base - 1) as f32) + ROUNDER - ROUNDER }
}
