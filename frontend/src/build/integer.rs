//! Products of quantized tensors, as sums of narrow integers, and the scaling of integers.

use itertools::Itertools;
use tosa_aot_ir::graph::{Op, ReduceOp, Rescale, Rounding, ValueId};
use tosa_aot_ir::{DType, Scalar, ensure};

use super::{GeneralConvolution, GraphBuilder};
use crate::error::Result;

/// Integers of at most 16 bits, less a zero point.
#[derive(Clone, Copy)]
pub struct Factor {
    pub stored: ValueId,
    /// Of any integer type. It repeats over the tensor, and is the same for all the terms of a sum.
    pub zero_point: Option<ValueId>,
}

/// The factor `significand / 2^shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiplier {
    pub significand: i32,
    pub shift: i32,
}

/// A factor as machines multiply it: signed, and less one constant.
struct Prepared {
    stored: ValueId,
    constant: i64,
    /// What is still to be subtracted, as `i32`.
    rest: Option<ValueId>,
}

impl GraphBuilder<'_> {
    /// `u8` less 128, as `i8`. Any other value stays as it is.
    pub fn signed_bytes(&mut self, value: ValueId) -> Result<ValueId> {
        if self.dtype(value) != DType::U8 {
            return Ok(value);
        }
        if let Some(&twin) = self.signed_twins.get(&value) {
            return Ok(twin);
        }
        let bits = self.cast(value, DType::I8)?;
        self.elementwise([bits], |[byte]| byte ^ -128)
    }

    /// The opposite of [`Self::signed_bytes`]. One after the other, they leave nothing to compute.
    pub fn unsigned_bytes(&mut self, signed: ValueId) -> Result<ValueId> {
        let bits = self.elementwise([signed], |[byte]| byte ^ -128)?;
        let unsigned = self.cast(bits, DType::U8)?;
        self.signed_twins.insert(unsigned, signed);
        Ok(unsigned)
    }

    /// The value of every element, if they are known to be equal.
    pub fn uniform(&self, value: ValueId) -> Option<Scalar> {
        let Some(known) = self.known(value) else { return self.as_splat(value) };
        known.as_splat().or_else(|| known.scalars().all_equal_value().ok())
    }

    fn prepare(&mut self, Factor { stored, zero_point }: Factor) -> Result<Prepared> {
        let dtype = self.dtype(stored);
        ensure!(
            dtype.is_integer() && (dtype.bits() <= 8 || dtype == DType::I16),
            "expected narrow integers, found {dtype}"
        );
        let offset = if dtype == DType::U8 { 128 } else { 0 };
        let stored = if dtype.bits() < 8 { self.convert(stored, DType::I8)? } else { self.signed_bytes(stored)? };
        let (least, greatest) = self.dtype(stored).integer_range();
        let constant = zero_point.map_or(Some(0), |zero_point| self.uniform(zero_point).map(Scalar::to_i64));
        if let Some(constant) =
            constant.map(|it| it.wrapping_sub(offset)).filter(|&it| (least..=greatest).contains(&it.into()))
        {
            return Ok(Prepared { stored, constant, rest: None });
        }
        let zero_point = self.convert(zero_point.expect("no zero point is a constant one"), DType::I32)?;
        Ok(Prepared {
            stored,
            constant: 0,
            rest: Some(self.elementwise([zero_point], |[zero_point]| zero_point - offset)?),
        })
    }

    /// [`Self::matmul`] of operands of at least rank 2, in `i32` or `i48`. Zero points that are not one constant stay
    /// out of the sums: `Σ (a - p)(b - q) = Σ ab - p Σ b - q Σ a + n p q`.
    pub fn integer_matmul(&mut self, factors: [Factor; 2], transposed: [bool; 2], dtype: DType) -> Result<ValueId> {
        let prepared = [self.prepare(factors[0])?, self.prepare(factors[1])?];
        let centered = [
            self.centered(prepared[0].stored, prepared[0].constant)?,
            self.centered(prepared[1].stored, prepared[1].constant)?,
        ];
        let mut sums = self.matmul(centered, transposed, dtype)?;
        for side in [0, 1] {
            let (Some(rest), other) = (prepared[side].rest, centered[1 - side]) else { continue };
            ensure!(centered.iter().all(|&it| self.rank(it) >= 2), "a vector cannot have this zero point");
            let summed = |side: usize, rank: usize| rank - if (side == 0) != transposed[side] { 1 } else { 2 };
            let as_result = |this: &mut Self, value: ValueId, side: usize| {
                let rank = this.rank(value).max(2);
                let value = this.raise_rank(value, rank)?;
                ensure!(this.shape(value)[summed(side, rank)] == 1, "a zero point differs within a sum");
                if transposed[side] {
                    this.transpose(value, &super::axes::moving(rank - 1, rank - 2, rank))
                } else {
                    Ok(value)
                }
            };
            let axis = summed(1 - side, self.rank(other));
            let totals = self.reduce_keeping(ReduceOp::Sum, other, &[axis])?;
            let mut totals = as_result(self, totals, 1 - side)?;
            if let (0, Some(other_rest)) = (side, prepared[1].rest) {
                let (depth, other_rest) = (self.shape(other)[axis], as_result(self, other_rest, 1)?);
                totals = self.apply([totals, other_rest], |[total, zero_point]| total - zero_point * depth)?;
            }
            let rest = as_result(self, rest, side)?;
            let excess = self.apply([rest, totals], |[zero_point, total]| (zero_point * total).convert(dtype))?;
            sums = self.apply([sums, excess], |[sum, excess]| sum - excess)?;
        }
        Ok(sums)
    }

    /// [`Self::convolution`], in `i32` or `i48`. Padding stands for the zero point, so bytes whose zero point is not
    /// one constant have it subtracted first, in 16 bits.
    pub fn integer_convolution(&mut self, factors: [Factor; 2], general: &GeneralConvolution) -> Result<ValueId> {
        let mut center = |factor| {
            let Prepared { mut stored, constant, rest } = self.prepare(factor)?;
            if let Some(rest) = rest {
                ensure!(self.dtype(stored) == DType::I8, "integers of 16 bits must have one zero point");
                let shape = self.shape(stored);
                stored =
                    self.apply([stored, rest], |[byte, rest]| (byte.convert(DType::I32) - rest).convert(DType::I16))?;
                self.check_shape("a tensor less its zero point", stored, &shape)?;
            }
            self.centered(stored, constant)
        };
        let centered = [center(factors[0])?, center(factors[1])?];
        self.convolution(centered, general)
    }

    /// `tosa.rescale`, by one multiplier or by one for each place along the last axis. The zero points are those of the
    /// value and of the result.
    pub fn rescale(
        &mut self,
        mut value: ValueId,
        multipliers: &[Multiplier],
        rounding: Rounding,
        [mut from, to]: [i64; 2],
        dtype: DType,
    ) -> Result<ValueId> {
        let are_valid = multipliers.iter().all(|it| it.significand >= 0 && (2..=62).contains(&it.shift));
        ensure!(are_valid, "the ratio of two scales is negative, or too large");
        // TOSA gives only bytes a zero point.
        if from != 0 && self.dtype(value) != DType::I8 {
            value = self.elementwise([value], |[x]| x.convert(DType::I32) - std::mem::take(&mut from))?;
        }
        if to != 0 && dtype != DType::I8 {
            let scaled = self.rescale(value, multipliers, rounding, [from, 0], DType::I32)?;
            let (least, greatest) = dtype.integer_range();
            return self.elementwise([scaled], |[x]| (x + to).clamp(least as i64, greatest as i64).convert(dtype));
        }
        let multipliers =
            if multipliers.iter().all_equal() { &multipliers[..multipliers.len().min(1)] } else { multipliers };
        let significand_type = if self.dtype(value) == DType::I48 { DType::I16 } else { DType::I32 };
        let inputs = [
            value,
            self.integer_vector(significand_type, &multipliers.iter().map(|it| it.significand.into()).collect_vec())?,
            self.integer_vector(DType::I8, &multipliers.iter().map(|it| it.shift.into()).collect_vec())?,
            self.integer_vector(self.dtype(value), &[from])?,
            self.integer_vector(dtype, &[to])?,
        ];
        self.infer(Op::Rescale(Rescale { rounding, input_unsigned: false, output_unsigned: false }), &inputs, dtype)
    }
}
