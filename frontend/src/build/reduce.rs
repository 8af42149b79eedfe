//! Reductions of whole axes and of windows, by any formula.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Formula, NanMode, Op, Pool, ReduceOp, ValueId, Window};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, Scalar};

use super::GraphBuilder;
use super::axes::{extents, inverse, other_axes};
use super::formula::has_arithmetic;
use crate::error::Result;

const ONE_ELEMENT: Window = Window { size: 1, stride: 1, dilation: 1 };

/// Tensors of one shape that are reduced together, a scalar for each to start from, and the formula that joins them.
pub struct Reduction {
    tensors: Vec<ValueId>,
    initials: Vec<ValueId>,
    combine: Formula,
}

/// A reduction that TOSA has an operator for.
struct TosaReduction {
    op: ReduceOp,
    /// Whether the initial value is the operator's identity, and so adds nothing.
    starts_from_identity: bool,
}

impl Reduction {
    /// Checks the types. There is at least one tensor.
    pub fn new(
        builder: &GraphBuilder,
        tensors: Vec<ValueId>,
        initials: Vec<ValueId>,
        combine: Formula,
    ) -> Result<Self> {
        let window = vec![ONE_ELEMENT; builder.rank(tensors[0])];
        let reduction = Self { tensors, initials, combine };
        let (op, inputs) = reduction.as_extended(window);
        builder.extended_types(&op, &inputs)?;
        Ok(reduction)
    }

    fn as_extended(&self, window: Vec<Window>) -> (Extended, Vec<ValueId>) {
        (Extended::Reduce { window, combine: self.combine.clone() }, [&self.tensors[..], &self.initials].concat())
    }

    fn emit(&self, builder: &mut GraphBuilder, window: Vec<Window>) -> Result<Vec<ValueId>> {
        let (op, inputs) = self.as_extended(window);
        builder.emit_extended(op, &inputs)
    }

    fn constant_initials(&self, builder: &GraphBuilder) -> Option<Vec<Scalar>> {
        self.initials.iter().map(|&initial| builder.as_splat(initial)).collect()
    }

    fn as_tosa(&self, builder: &GraphBuilder) -> Option<TosaReduction> {
        let body = &self.combine.body;
        let [result] = self.combine.results[..] else { return None };
        let Node::Binary(op, a, b) = body[result] else { return None };
        let joins_the_parameters = matches!([&body[a], &body[b]], [Node::Leaf(a), Node::Leaf(b)] if a != b);
        if !joins_the_parameters || builder.ty(self.tensors[0]).elements() == 0 {
            return None;
        }
        let dtype = body.dtype(result);
        let is_ordered = has_arithmetic(dtype) || matches!(dtype, DType::I8 | DType::I16);
        let (op, identity) = match op {
            BinaryOp::And if dtype == DType::Bool => (ReduceOp::All, 1.0),
            BinaryOp::Or if dtype == DType::Bool => (ReduceOp::Any, 0.0),
            BinaryOp::Add if has_arithmetic(dtype) => (ReduceOp::Sum, 0.0),
            BinaryOp::Mul if has_arithmetic(dtype) && dtype.is_float() => (ReduceOp::Product, 1.0),
            BinaryOp::Max if is_ordered => (ReduceOp::Max(NanMode::Propagate), f64::NEG_INFINITY),
            BinaryOp::Min if is_ordered => (ReduceOp::Min(NanMode::Propagate), f64::INFINITY),
            _ => return None,
        };
        let identity = Scalar::float(DType::F64, identity).convert(dtype);
        Some(TosaReduction { op, starts_from_identity: self.constant_initials(builder) == Some(vec![identity]) })
    }

    fn join_initials(&self, builder: &mut GraphBuilder, values: &[ValueId]) -> Result<Vec<ValueId>> {
        builder.map(&self.combine, &[&self.initials, values].concat())
    }
}

impl GraphBuilder<'_> {
    /// Reduces distinct axes, which the results lack.
    pub fn reduce(&mut self, reduction: &Reduction, axes: &[usize]) -> Result<Vec<ValueId>> {
        let shape = self.shape(reduction.tensors[0]);
        if let Some(TosaReduction { op, starts_from_identity }) = reduction.as_tosa(self) {
            let result = self.reduce_axes(op, reduction.tensors[0], axes)?;
            return if starts_from_identity { Ok(vec![result]) } else { reduction.join_initials(self, &[result]) };
        }
        let mut window = vec![ONE_ELEMENT; shape.len()];
        for &axis in axes {
            window[axis].size = shape[axis];
        }
        let kept = extents(&shape, &other_axes(axes, shape.len()));
        reduction.emit(self, window)?.into_iter().map(|result| self.reshape(result, kept.clone())).collect()
    }

    /// Reduces distinct axes, which the result lacks, by one TOSA operator for each run of adjacent ones.
    pub fn reduce_axes(&mut self, op: ReduceOp, value: ValueId, axes: &[usize]) -> Result<ValueId> {
        let shape = self.shape(value);
        let (mut merged_shape, mut merged_axes) = (Vec::new(), Vec::new());
        for (axis, &extent) in shape.iter().enumerate() {
            if !axes.contains(&axis) {
                merged_shape.push(extent);
            } else if axis > 0 && axes.contains(&(axis - 1)) {
                *merged_shape.last_mut().expect("the axis before has an extent") *= extent;
            } else {
                merged_axes.push(merged_shape.len());
                merged_shape.push(extent);
            }
        }
        let mut value = self.reshape(value, merged_shape)?;
        for axis in merged_axes.into_iter().rev() {
            value = self.infer_like_input(Op::Reduce { op, axis }, &[value])?;
        }
        self.reshape(value, extents(&shape, &other_axes(axes, shape.len())))
    }

    /// Each list has an entry for each axis. The tensors are dilated and padded with their initial values.
    pub fn reduce_window(
        &mut self,
        mut reduction: Reduction,
        windows: &[Window],
        padding: &[[i64; 2]],
        input_dilations: &[i64],
    ) -> Result<Vec<ValueId>> {
        for (tensor, &initial) in izip!(&mut reduction.tensors, &reduction.initials) {
            *tensor = self.dilate(*tensor, initial, input_dilations)?;
        }
        let slides = |&axis: &usize| windows[axis] != ONE_ELEMENT || padding[axis] != [0, 0];
        let sliding = (0..windows.len()).filter(slides).collect_vec();
        if let Some(pooled) = self.try_max_pool(&reduction, windows, padding, &sliding)? {
            return Ok(vec![pooled]);
        }
        if let [axis] = sliding[..]
            && let Some(scanned) = self.try_scan(&reduction, axis, windows[axis], padding[axis])?
        {
            return Ok(scanned);
        }
        for (tensor, &initial) in izip!(&mut reduction.tensors, &reduction.initials) {
            *tensor = self.pad(*tensor, initial, padding)?;
        }
        reduction.emit(self, windows.to_vec())
    }

    /// `tosa.max_pool2d`, where it applies.
    fn try_max_pool(
        &mut self,
        reduction: &Reduction,
        windows: &[Window],
        padding: &[[i64; 2]],
        sliding: &[usize],
    ) -> Result<Option<ValueId>> {
        let shape = self.shape(reduction.tensors[0]);
        let Some(TosaReduction { op: ReduceOp::Max(nan_mode), starts_from_identity: true }) = reduction.as_tosa(self)
        else {
            return Ok(None);
        };
        let [batch, .., channel] = other_axes(sliding, shape.len())[..] else { return Ok(None) };
        let [y, x] = other_axes(&[batch, channel], shape.len())[..] else { return Ok(None) };
        let suits = |axis: usize| {
            let (window, [low, high]) = (windows[axis], padding[axis]);
            window.dilation == 1 && low.max(high) < window.size && window.count(low + shape[axis] + high) > 0
        };
        if !suits(y) || !suits(x) {
            return Ok(None);
        }
        let (order, windows) = ([batch, y, x, channel], [windows[y], windows[x]]);
        let input = self.transpose(reduction.tensors[0], &order)?;
        let (input, pad) = self.fit_windows(input, reduction.initials[0], &windows, &[padding[y], padding[x]])?;
        let pool = Pool {
            kernel: windows.map(|window| window.size),
            stride: windows.map(|window| window.stride),
            pad: [pad[0], pad[1]],
        };
        let pooled = self.infer_like_input(Op::MaxPool2d { pool, nan_mode }, &[input])?;
        self.transpose(pooled, &inverse(&order)).map(Some)
    }

    /// A cumulative reduction arrives as a window of the whole axis. Doubling the reach at each step takes `n log n`
    /// operations in place of `n * n`. It is the same if the initial values, which pad the axis, may be joined any
    /// number of times.
    fn try_scan(
        &mut self,
        reduction: &Reduction,
        axis: usize,
        window: Window,
        padding: [i64; 2],
    ) -> Result<Option<Vec<ValueId>>> {
        let length = self.shape(reduction.tensors[0])[axis];
        let is_idempotent = |initials: Vec<Scalar>| reduction.combine.evaluate(&initials.repeat(2)) == initials;
        let is_cumulative =
            window == Window { size: length, ..ONE_ELEMENT } && [[length - 1, 0], [0, length - 1]].contains(&padding);
        if !is_cumulative || !reduction.constant_initials(self).is_some_and(is_idempotent) {
            return Ok(None);
        }
        let is_forward = padding[1] == 0;
        let (mut values, mut reach) = (reduction.tensors.clone(), 1);
        while reach < length {
            let amounts = if is_forward { [reach, -reach] } else { [-reach, reach] };
            let shifted: Vec<_> = izip!(&values, &reduction.initials)
                .map(|(&value, &initial)| self.pad_axis(value, initial, axis, amounts))
                .try_collect()?;
            let inputs = if is_forward { [shifted, values] } else { [values, shifted] };
            values = self.map(&reduction.combine, &inputs.concat())?;
            reach *= 2;
        }
        reduction.join_initials(self, &values).map(Some)
    }
}
