//! A general product of tensors, as one `tosa.matmul` between changes of layout.

use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::{DType, Scalar, Size, ensure};

use super::GraphBuilder;
use super::axes::{extents, other_axes};
use crate::error::Result;

/// The distinct axes of one operand that pair with axes of the other. The rest are free.
pub struct DotAxes {
    pub batch: Vec<usize>,
    pub contracted: Vec<usize>,
}

impl DotAxes {
    pub fn paired(&self) -> Vec<usize> {
        [&self.batch[..], &self.contracted].concat()
    }
}

/// The operands of a product, in a type that TOSA multiplies.
pub(super) struct Factors {
    pub values: [ValueId; 2],
    /// What is subtracted from each.
    pub zero_points: [Scalar; 2],
    /// The type that their products are summed in.
    pub accumulator: DType,
}

impl GraphBuilder<'_> {
    /// An `i8` or `i16` tensor less a zero point, as `i32`. A product of two such tensors multiplies the narrow
    /// integers themselves.
    pub fn centered(&mut self, narrow: ValueId, zero_point: i64) -> Result<ValueId> {
        let difference = self.elementwise([narrow], |[stored]| stored.convert(DType::I32) - zero_point)?;
        self.centered.insert(difference, (narrow, Scalar::int(self.dtype(narrow), zero_point)));
        Ok(difference)
    }

    /// The result has the batch axes, then the free axes of `lhs`, then those of `rhs`.
    pub fn dot(&mut self, operands: [ValueId; 2], [left, right]: [DotAxes; 2], dtype: DType) -> Result<ValueId> {
        let Factors { values: [lhs, rhs], zero_points, accumulator } = self.promote_factors(operands, dtype)?;
        // A matrix product takes factors of one type, where a convolution takes any two.
        let common = self.dtype(lhs).max(self.dtype(rhs));
        let (lhs, rhs) = (self.convert(lhs, common)?, self.convert(rhs, common)?);
        let zero_points = zero_points.map(|zero_point| zero_point.convert(common));
        let (mut lhs_shape, mut rhs_shape) = (self.shape(lhs), self.shape(rhs));
        let pairs = [("batching", &left.batch, &right.batch), ("contracting", &left.contracted, &right.contracted)];
        for (role, a, b) in pairs {
            let (a, b) = (extents(&lhs_shape, a), extents(&rhs_shape, b));
            ensure!(self.may_agree(&a, &b), "the {role} dimensions differ: {a:?} and {b:?}");
        }
        for (a, b) in left.paired().into_iter().zip(right.paired()) {
            [lhs_shape[a], rhs_shape[b]] = [self.agree(lhs_shape[a], rhs_shape[b])?; 2];
        }
        let (lhs, rhs) = (self.conform(lhs, &lhs_shape)?, self.conform(rhs, &rhs_shape)?);
        let rows = other_axes(&left.paired(), lhs_shape.len());
        let columns = other_axes(&right.paired(), rhs_shape.len());

        let lhs = self.merge_axes(lhs, [&left.batch, &rows, &left.contracted])?;
        let rhs = self.merge_axes(rhs, [&right.batch, &right.contracted, &columns])?;
        let zero_points = [self.splat([1], zero_points[0])?, self.splat([1], zero_points[1])?];
        let op = Op::MatMul { may_round_input: self.may_round_inputs };
        let product = self.infer(op, &[[lhs, rhs], zero_points].concat(), accumulator)?;
        let shape = [extents(&lhs_shape, &[left.batch, rows].concat()), extents(&rhs_shape, &columns)].concat();
        let product = self.reshape(product, shape)?;
        self.convert(product, dtype)
    }

    /// Gives the products that `build` makes leave to round their first operand, or not.
    pub fn with_leave_to_round<T>(&mut self, has_leave: bool, build: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.may_round_inputs, has_leave);
        let result = build(self);
        self.may_round_inputs = before;
        result
    }

    pub(super) fn promote_factors(&mut self, [lhs, rhs]: [ValueId; 2], result: DType) -> Result<Factors> {
        if let (Some(left), Some(right), DType::I32 | DType::I48) =
            (self.centered.get(&lhs), self.centered.get(&rhs), result)
        {
            return Ok(Factors { values: [left.0, right.0], zero_points: [left.1, right.1], accumulator: result });
        }
        let (left, right) = (self.dtype(lhs), self.dtype(rhs));
        ensure!(left.is_float() == right.is_float(), "cannot multiply {left} by {right}");
        let is_wide = [left, right, result].iter().any(|dtype| dtype.bits() > 32);
        let (factor, accumulator) = if left.is_float() || result.is_float() {
            if is_wide { (DType::F64, DType::F64) } else { (DType::F32, DType::F32) }
        } else if is_wide {
            (DType::I64, DType::I64)
        } else if left == DType::I8 && right == DType::I8 {
            (DType::I8, DType::I32)
        } else {
            (DType::I32, DType::I32)
        };
        let values = [self.convert(lhs, factor)?, self.convert(rhs, factor)?];
        Ok(Factors { values, zero_points: [Scalar::zero(factor); 2], accumulator })
    }

    /// Merges each of three groups of axes into one.
    fn merge_axes(&mut self, value: ValueId, groups: [&[usize]; 3]) -> Result<ValueId> {
        let shape = groups.map(|group| extents(&self.shape(value), group).iter().product::<Size>());
        let ordered = self.transpose(value, &groups.concat())?;
        self.reshape(ordered, shape)
    }
}
