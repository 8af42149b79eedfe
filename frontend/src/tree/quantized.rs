//! Quantized element types: integers that stand for multiples of a scale.

use tosa_aot_ir::{DType, Quantization};

/// What `!quant.uniform` says besides the type that it stores.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantized {
    /// The least and greatest values that are stored.
    pub range: (i128, i128),
    /// The type of the numbers that they stand for.
    pub expressed: DType,
    /// The axis that the parameters differ along.
    pub axis: Option<usize>,
    /// One, or one for each index of the axis. There are none if they differ from block to block.
    pub parameters: Vec<Quantization>,
}

impl Quantized {
    /// The parameters, if the whole tensor has the same.
    pub fn per_tensor(&self) -> Option<Quantization> {
        self.parameters.first().copied().filter(|_| self.axis.is_none())
    }

    /// Reads `i8<-127:127>:f32, 0.5:-3`, or `u8:f32:0, {0.5, 0.25:1}` for one scale a channel, with its stored type.
    pub(super) fn from_spelling(text: &str, dtype_named: fn(&str) -> Option<DType>) -> Option<(DType, Self)> {
        let (storage, rest) = text.split_at(text.find([':', '<'])?);
        let dtype = dtype_named(&storage.trim().replace("ui", "u").replace('u', "ui"))?;
        let (range, rest) = match rest.strip_prefix('<') {
            None => (dtype.integer_range(), rest),
            Some(rest) => {
                let (range, rest) = rest.split_once('>')?;
                let (least, greatest) = range.split_once(':')?;
                ((least.trim().parse().ok()?, greatest.trim().parse().ok()?), rest)
            }
        };
        let (types, parameters) = rest.trim_start().strip_prefix(':')?.split_once(',')?;
        let (expressed, axis) = types.split_once(':').map_or((types, None), |(name, axis)| (name, Some(axis.trim())));
        let (axis, parameters) = match axis {
            None => (None, vec![scale_and_zero_point(parameters)?]),
            Some(blocks) if blocks.starts_with('{') => (None, Vec::new()),
            Some(axis) => {
                let list = parameters.trim().strip_prefix('{')?.strip_suffix('}')?;
                (Some(axis.parse().ok()?), list.split(',').map(scale_and_zero_point).collect::<Option<_>>()?)
            }
        };
        Some((dtype, Self { range, expressed: dtype_named(expressed.trim())?, axis, parameters }))
    }
}

/// A scale in hexadecimal is the bits of an `f64`.
fn scale_and_zero_point(text: &str) -> Option<Quantization> {
    let (scale, zero_point) = text.split_once(':').unwrap_or((text, "0"));
    let scale = match scale.trim().strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => scale.trim().parse().ok()?,
    };
    Some(Quantization { scale, zero_point: zero_point.trim().parse().ok()? })
}
