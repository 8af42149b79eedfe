//! One operation that is being converted.

use std::ops::{Deref, DerefMut};

use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Op, SourceName, ValueId};
use tosa_aot_ir::{DType, TensorType, ensure};

use crate::convert::Context;
use crate::error::{Result, refusal};
use crate::tree::{Attributes, Block, Operation};

/// Dereferences to its [`Context`].
pub struct Site<'a, 'module> {
    pub context: &'a mut Context<'module>,
    pub operation: &'a Operation,
    pub operands: &'a [ValueId],
    pub name: &'static str,
}

impl<'module> Deref for Site<'_, 'module> {
    type Target = Context<'module>;

    fn deref(&self) -> &Self::Target {
        self.context
    }
}

impl DerefMut for Site<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.context
    }
}

impl<'a> Site<'a, '_> {
    pub fn operands<const N: usize>(&self) -> Result<[ValueId; N]> {
        self.operands.try_into().map_err(|_| refusal(format!("expected {N} operands, found {}", self.operands.len())))
    }

    pub fn regions<const N: usize>(&self) -> Result<&'a [Block; N]> {
        let regions = &self.operation.regions[..];
        regions.try_into().map_err(|_| refusal(format!("expected {N} regions, found {}", regions.len())))
    }

    pub fn attributes(&self) -> &'a Attributes {
        &self.operation.attributes
    }

    /// The declared type of the first result, which must be static.
    pub fn declared(&self) -> Result<TensorType> {
        self.operation.result_type(0)?.to_static()
    }

    pub fn declared_dtype(&self) -> Result<DType> {
        self.operation.result_type(0)?.dtype()
    }

    pub fn shape(&self, value: ValueId) -> Vec<i64> {
        self.ty(value).shape.clone()
    }

    pub fn rank(&self, value: ValueId) -> usize {
        self.ty(value).rank()
    }

    pub fn dtype(&self, value: ValueId) -> DType {
        self.ty(value).dtype
    }

    pub fn dtypes(&self, values: &[ValueId]) -> Vec<DType> {
        values.iter().map(|&value| self.dtype(value)).collect()
    }

    /// An attribute that names one dimension of a value.
    pub fn axis(&self, name: &str, value: ValueId) -> Result<usize> {
        let axis = self.attributes().get(name)?;
        check_axes(name, &[axis], self.rank(value))?;
        Ok(axis)
    }

    /// An attribute that names distinct dimensions below `rank`.
    pub fn axes(&self, name: &str, rank: usize) -> Result<Vec<usize>> {
        let axes: Vec<usize> = self.attributes().get(name)?;
        check_axes(name, &axes, rank)?;
        Ok(axes)
    }

    /// An attribute of `count` positive numbers, which are 1 if it is absent.
    pub fn steps(&self, name: &str, count: usize) -> Result<Vec<i64>> {
        let steps = self.attributes().optional(name)?.unwrap_or_else(|| vec![1; count]);
        check_numbers(name, &steps, count, 1)?;
        Ok(steps)
    }

    /// The attribute `padding` of a window, which is 0 if it is absent.
    pub fn padding(&self, count: usize) -> Result<Vec<[i64; 2]>> {
        let padding = self.attributes().optional("padding")?.unwrap_or_else(|| vec![0; 2 * count]);
        check_numbers("padding", &padding, 2 * count, -LARGEST)?;
        Ok(padding.as_chunks().0.to_vec())
    }

    /// Emits an operator that TOSA lacks.
    pub fn extended(&mut self, op: Extended, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
        let results = op.result_types(&inputs.iter().map(|&input| self.ty(input)).collect_vec())?;
        self.context.emit_many(Op::Extended(SourceName::new(self.name), op), inputs, results)
    }
}

/// No size, offset or step may be larger, so that sums of a few cannot overflow.
pub const LARGEST: i64 = 1 << 48;

pub fn check_numbers(name: &str, numbers: &[i64], count: usize, least: i64) -> Result<()> {
    ensure!(numbers.len() == count, "expected {count} numbers in `{name}`, found {}", numbers.len());
    let in_range = numbers.iter().all(|number| (least..=LARGEST).contains(number));
    ensure!(in_range, "expected numbers from {least} to 2^48 in `{name}`, found {numbers:?}");
    Ok(())
}

pub fn check_axes(name: &str, axes: &[usize], rank: usize) -> Result<()> {
    ensure!(axes.len() <= rank, "expected at most {rank} dimensions in `{name}`, found {}", axes.len());
    let are_valid = axes.iter().all_unique() && axes.iter().all(|&axis| axis < rank);
    ensure!(are_valid, "expected distinct dimensions below {rank} in `{name}`, found {axes:?}");
    Ok(())
}

/// The axes below `rank` that are not among `axes`, in order.
pub fn other_axes(axes: &[usize], rank: usize) -> Vec<usize> {
    (0..rank).filter(|axis| !axes.contains(axis)).collect()
}

pub fn extents(shape: &[i64], axes: &[usize]) -> Vec<i64> {
    axes.iter().map(|&axis| shape[axis]).collect()
}

/// The permutation that undoes another.
pub fn inverse(permutation: &[usize]) -> Vec<usize> {
    (0..permutation.len()).sorted_by_key(|&axis| permutation[axis]).collect()
}
