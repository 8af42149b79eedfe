//! Floats that are known to be integers times a scale.
//!
//! A format may write a quantized layer as floats between a dequantization and a quantization. The builder remembers
//! what each such float stands for, so that a converter can compute on the integers. The floats are still emitted, for
//! any other reader, and go if there is none.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, shape};

use super::{Factor, GraphBuilder};
use crate::error::Result;

/// `min(max((stored - zero_point) * scale + offset, low), high)`. All but the first repeat over the tensor.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub stored: ValueId,
    pub zero_point: Option<ValueId>,
    /// A float of at least 32 bits, as are the offset and the bounds.
    pub scale: ValueId,
    pub offset: Option<ValueId>,
    pub bounds: [Option<ValueId>; 2],
    /// Whether the integers are sums of products, for which floats would have no one right answer.
    pub is_sum: bool,
}

impl Scaled {
    pub fn new(stored: ValueId, scale: ValueId, zero_point: Option<ValueId>) -> Self {
        Self { stored, zero_point, scale, offset: None, bounds: [None; 2], is_sum: false }
    }

    pub fn is_bounded(&self) -> bool {
        self.bounds != [None; 2]
    }

    pub fn factor(&self) -> Factor {
        Factor { stored: self.stored, zero_point: self.zero_point }
    }
}

impl GraphBuilder<'_> {
    pub fn as_scaled(&self, value: ValueId) -> Option<Scaled> {
        self.scaled.get(&value).copied()
    }

    /// The floats that integers stand for, in the type of the scale.
    pub fn dequantize(&mut self, scaled: Scaled) -> Result<ValueId> {
        let steps = self.steps_from_zero(scaled.factor(), self.dtype(scaled.scale))?;
        let mut value = self.apply([steps, scaled.scale], |[steps, scale]| steps * scale)?;
        if let Some(offset) = scaled.offset {
            value = self.apply([value, offset], |[x, offset]| x + offset)?;
        }
        value = self.bound(value, scaled.bounds)?;
        self.check_shape("a tensor times its scale", value, self.shape(scaled.stored))?;
        self.scaled.insert(value, scaled);
        Ok(value)
    }

    /// The stored numbers less their zero point, as floats.
    pub fn steps_from_zero(&mut self, Factor { stored, zero_point }: Factor, dtype: DType) -> Result<ValueId> {
        let from = self.dtype(stored);
        let exact = match from.bits() {
            _ if from.is_float() => dtype,
            ..32 => DType::I32,
            _ => DType::I64,
        };
        let zero_point = zero_point.filter(|&it| self.uniform(it).is_none_or(|it| it.to_f64() != 0.0));
        let signed = self.signed_bytes(stored)?;
        let zero_point = match zero_point {
            None if from != DType::U8 => return self.convert(stored, dtype),
            None => self.zeros(exact, shape![])?,
            Some(zero_point) => self.convert(zero_point, exact)?,
        };
        let zero_point = if from == DType::U8 { self.elementwise([zero_point], |[it]| it - 128)? } else { zero_point };
        self.apply([signed, zero_point], |[stored, zero_point]| (stored.convert(exact) - zero_point).convert(dtype))
    }

    /// Applies a least and then a greatest value, if there are such.
    pub fn bound(&mut self, mut value: ValueId, [low, high]: [Option<ValueId>; 2]) -> Result<ValueId> {
        if let Some(low) = low {
            value = self.apply([value, low], |[x, low]| x.max(low))?;
        }
        high.map_or(Ok(value), |high| self.apply([value, high], |[x, high]| x.min(high)))
    }
}
