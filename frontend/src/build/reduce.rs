//! Reductions of whole axes and of windows, by any formula.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Formula, NanMode, Op, Pool, ReduceOp, ValueId, Window};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, Scalar, Size, ensure};

use super::axes::{extents, inverse, other_axes};
use super::formula::has_arithmetic;
use super::movement::as_sizes;
use super::{Combine, GraphBuilder, math};
use crate::error::Result;

pub(super) const ONE_ELEMENT: Window = Window { size: Size::ONE, stride: 1, dilation: 1 };

/// Tensors of one shape that are reduced together, a scalar for each to start from, and the formula that joins them.
#[derive(Clone)]
pub struct Reduction {
    pub(super) tensors: Vec<ValueId>,
    pub(super) initials: Vec<ValueId>,
    pub(super) combine: Formula,
}

/// A reduction that TOSA has an operator for.
pub(super) struct TosaReduction {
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

    pub(super) fn constant_initials(&self, builder: &GraphBuilder) -> Option<Vec<Scalar>> {
        self.initials.iter().map(|&initial| builder.as_splat(initial)).collect()
    }

    /// The operator and its type, if the formula is just one.
    fn as_binary(&self) -> Option<(BinaryOp, DType)> {
        let body = &self.combine.body;
        let [result] = self.combine.results[..] else { return None };
        let Node::Binary(op, a, b) = body[result] else { return None };
        let joins_the_parameters = matches!([&body[a], &body[b]], [Node::Leaf(a), Node::Leaf(b)] if a != b);
        joins_the_parameters.then(|| (op, body.dtype(result)))
    }

    /// A sum or a product of narrow floats in `F32`, and any other reduction as it is.
    pub(super) fn widened(&self, builder: &mut GraphBuilder) -> Result<Self> {
        let Some((op @ (BinaryOp::Add | BinaryOp::Mul), _)) =
            self.as_binary().filter(|&(_, dtype)| is_narrow_float(dtype))
        else {
            return Ok(self.clone());
        };
        Ok(Self {
            tensors: vec![builder.convert(self.tensors[0], DType::F32)?],
            initials: vec![builder.convert(self.initials[0], DType::F32)?],
            combine: Formula::new(&[DType::F32; 2], |pair| pair[0].binary(op, pair[1])),
        })
    }

    pub(super) fn as_tosa(&self, builder: &GraphBuilder) -> Option<TosaReduction> {
        let (op, dtype) = self.as_binary().filter(|_| builder.ty(self.tensors[0]).elements() != 0)?;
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

    pub(super) fn join_initials(&self, builder: &mut GraphBuilder, values: &[ValueId]) -> Result<Vec<ValueId>> {
        builder.map(&self.combine, &[&self.initials, values].concat())
    }
}

impl GraphBuilder<'_> {
    /// Reduces distinct axes, which the results lack.
    pub fn reduce(&mut self, reduction: &Reduction, axes: &[usize]) -> Result<Vec<ValueId>> {
        let shape = self.shape(reduction.tensors[0]);
        // TOSA's sum starts from 0, so it never ends as -0.
        let (initial, dtype) = (self.as_splat(reduction.initials[0]), self.dtype(reduction.initials[0]));
        let may_be_negative_zero =
            dtype.is_float() && initial.is_none_or(|initial| initial == Scalar::float(dtype, -0.0));
        if let Some(TosaReduction { op, starts_from_identity }) = reduction.as_tosa(self)
            && !(op == ReduceOp::Sum && may_be_negative_zero)
        {
            let result = self.reduce_axes(op, reduction.tensors[0], axes)?;
            return if starts_from_identity { Ok(vec![result]) } else { reduction.join_initials(self, &[result]) };
        }
        let mut window = vec![ONE_ELEMENT; shape.len()];
        for &axis in axes {
            window[axis].size = shape[axis];
        }
        let kept = extents(&shape, &other_axes(axes, shape.len()));
        let mut results = reduction.emit(self, window)?;
        // The reduction is then dead, unless the elements are wanted too.
        if let Some(places) = self.place_of_extremum(reduction, axes)? {
            results[1] = places;
        }
        results.into_iter().map(|result| self.reshape(result, kept.clone())).collect()
    }

    /// Reduces distinct axes, which the result lacks, by one TOSA operator for each run of adjacent ones.
    pub fn reduce_axes(&mut self, op: ReduceOp, value: ValueId, axes: &[usize]) -> Result<ValueId> {
        let shape = self.shape(value);
        let (mut merged_shape, mut merged_axes) = (Vec::new(), Vec::new());
        // To merge axes that vary takes a copy, which is only worth it where the order of the elements shows.
        let is_ordered = matches!(op, ReduceOp::Product | ReduceOp::PlainSum);
        let may_merge = |axis: usize| is_ordered || (shape[axis - 1].is_fixed() && shape[axis].is_fixed());
        for (axis, &extent) in shape.iter().enumerate() {
            if !axes.contains(&axis) {
                merged_shape.push(extent);
            } else if axis > 0 && axes.contains(&(axis - 1)) && may_merge(axis) {
                *merged_shape.last_mut().expect("the axis before has an extent") *= extent;
            } else {
                merged_axes.push(merged_shape.len());
                merged_shape.push(extent);
            }
        }
        let (dtype, kept) = (self.dtype(value), other_axes(axes, shape.len()));
        if merged_axes.len() > 1 && op == ReduceOp::Product {
            // A product of some of the factors may overflow where the product of all, in order, does not.
            let order = kept.iter().chain(axes.iter().sorted()).copied().collect_vec();
            let ordered = self.transpose(value, &order)?;
            return self.reduce_axes(op, ordered, &(kept.len()..shape.len()).collect_vec());
        }
        let is_widened = merged_axes.len() > 1 && op == ReduceOp::Sum && is_narrow_float(dtype);
        let value = if is_widened { self.convert(value, DType::F32)? } else { value };
        let mut value = self.reshape(value, merged_shape)?;
        for axis in merged_axes.into_iter().rev() {
            value = self.infer_like_input(Op::Reduce { op, axis }, &[value])?;
        }
        let value = self.convert(value, dtype)?;
        self.reshape(value, extents(&shape, &kept))
    }

    /// As [`Self::reduce_axes`], but each of the axes stays, with an extent of 1.
    pub fn reduce_keeping(&mut self, op: ReduceOp, value: ValueId, axes: &[usize]) -> Result<ValueId> {
        let mut shape = self.shape(value);
        axes.iter().for_each(|&axis| shape[axis] = Size::ONE);
        let reduced = self.reduce_axes(op, value, axes)?;
        self.reshape(reduced, shape)
    }

    /// The place of the first greatest element along an axis, which stays with an extent of 1.
    pub fn first_greatest(&mut self, value: ValueId, axis: usize) -> Result<ValueId> {
        let mut shape = self.shape(value);
        let longest = shape[axis].most();
        ensure!(longest <= i32::MAX.into(), "an axis of {longest} is over the limit of {}", i32::MAX);
        let value = if self.dtype(value) == DType::Bool { self.convert(value, DType::I8)? } else { value };
        let places = self.infer(Op::ArgMax { axis, nan_mode: NanMode::Propagate }, &[value], DType::I32)?;
        shape[axis] = Size::ONE;
        self.reshape(places, shape)
    }

    /// The running results of a function along an axis, which are perhaps `exclusive` of their own elements, and
    /// perhaps reversed. The function's identity is a scalar.
    pub fn cumulative(
        &mut self,
        combine: Combine,
        identity: ValueId,
        value: ValueId,
        axis: usize,
        [exclusive, is_reversed]: [bool; 2],
    ) -> Result<ValueId> {
        let (shape, rank) = (self.shape(value), self.rank(value));
        if shape.contains(&Size::ZERO) {
            return Ok(value);
        }
        let toward_the_end = |near: Size, far: i64| if is_reversed { [far.into(), near] } else { [near, far.into()] };
        let value =
            if exclusive { self.pad_axis(value, identity, axis, toward_the_end(Size::ONE, -1))? } else { value };
        let (mut windows, mut padding) = (vec![ONE_ELEMENT; rank], vec![[Size::ZERO; 2]; rank]);
        let length = shape[axis].max(1);
        (windows[axis].size, padding[axis]) = (length, toward_the_end(length - 1, 0));
        self.reduce_windows_by(combine, value, identity, &windows, &padding)
    }

    pub fn running_sum(&mut self, value: ValueId, axis: usize, exclusive_and_reversed: [bool; 2]) -> Result<ValueId> {
        let zero = self.number(self.dtype(value), 0.0)?;
        self.cumulative(math::add, zero, value, axis, exclusive_and_reversed)
    }

    /// [`Self::reduce_window`] of one tensor.
    pub fn reduce_windows_by(
        &mut self,
        combine: Combine,
        value: ValueId,
        initial: ValueId,
        windows: &[Window],
        padding: &[[impl Into<Size> + Copy; 2]],
    ) -> Result<ValueId> {
        let combine = Formula::new(&[self.dtype(value); 2], |pair| combine(pair[0], pair[1]));
        let reduction = Reduction::new(self, vec![value], vec![initial], combine)?;
        Ok(self.reduce_window(reduction, windows, padding, &vec![1; windows.len()])?[0])
    }

    /// Each list has an entry for each axis. The tensors are dilated and padded with their initial values.
    pub fn reduce_window(
        &mut self,
        mut reduction: Reduction,
        windows: &[Window],
        padding: &[[impl Into<Size> + Copy; 2]],
        input_dilations: &[i64],
    ) -> Result<Vec<ValueId>> {
        for (tensor, &initial) in izip!(&mut reduction.tensors, &reduction.initials) {
            *tensor = self.dilate(*tensor, initial, input_dilations)?;
        }
        let padding = &as_sizes(padding);
        let slides = |&axis: &usize| windows[axis] != ONE_ELEMENT || padding[axis] != [0, 0];
        let sliding = (0..windows.len()).filter(slides).collect_vec();
        if let Some(scanned) = self.try_scan(&reduction, windows, padding, &sliding)? {
            return Ok(scanned);
        }
        if let Some(pooled) = self.try_max_pool(&reduction, windows, padding, &sliding)? {
            return Ok(vec![pooled]);
        }
        if let Some(pooled) = self.try_by_rows(&reduction, windows, padding, &sliding)? {
            return Ok(pooled);
        }
        for (tensor, &initial) in izip!(&mut reduction.tensors, &reduction.initials) {
            *tensor = self.pad_for_windows(*tensor, initial, padding, (0, windows))?;
        }
        reduction.emit(self, windows.to_vec())
    }

    /// Reduces each row of the windows, and then along the outermost axis that slides, where that is faster.
    fn try_by_rows(
        &mut self,
        reduction: &Reduction,
        windows: &[Window],
        padding: &[[Size; 2]],
        sliding: &[usize],
    ) -> Result<Option<Vec<ValueId>>> {
        let (Some(TosaReduction { op, starts_from_identity: true }), &[outer, ref inner @ ..]) =
            (reduction.as_tosa(self), sliding)
        else {
            return Ok(None);
        };
        let tensor = reduction.tensors[0];
        // The result of a row could overflow, or be rounded to a narrow type, where that of the window would not.
        let is_exact = op != ReduceOp::Product && !(op == ReduceOp::Sum && is_narrow_float(self.dtype(tensor)));
        let (rows, [low, high]) = (self.shape(tensor)[outer], padding[outer]);
        let across = inner.iter().map(|&axis| windows[axis].size.most()).fold(1, i64::saturating_mul);
        let kernel = [windows[outer].size.most(), across];
        if !is_exact || !Window::gains_by_rows(kernel, rows, windows[outer].count(low + rows + high)) {
            return Ok(None);
        }
        let mut reduction = reduction.clone();
        for axes in [inner, &[outer]] {
            let part = |axis: usize| match axes.contains(&axis) {
                true => (windows[axis], padding[axis]),
                false => (ONE_ELEMENT, [Size::ZERO; 2]),
            };
            let (windows, padding): (Vec<_>, Vec<_>) = (0..windows.len()).map(part).unzip();
            reduction.tensors = self.reduce_window(reduction.clone(), &windows, &padding, &vec![1; windows.len()])?;
        }
        Ok(Some(reduction.tensors))
    }

    /// `tosa.max_pool2d`, where it applies.
    fn try_max_pool(
        &mut self,
        reduction: &Reduction,
        windows: &[Window],
        padding: &[[Size; 2]],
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
            window.dilation == 1
                && low.max(high).is_below(window.size)
                && window.count(low + shape[axis] + high).most() > 0
        };
        let [Some(height), Some(width)] = [y, x].map(|axis| windows[axis].size.as_fixed()) else { return Ok(None) };
        if !suits(y) || !suits(x) {
            return Ok(None);
        }
        let (order, windows) = ([batch, y, x, channel], [windows[y], windows[x]]);
        let input = self.transpose(reduction.tensors[0], &order)?;
        let (input, pad) = self.fit_windows(input, reduction.initials[0], &windows, &[padding[y], padding[x]])?;
        let pool = Pool { kernel: [height, width], stride: windows.map(|window| window.stride), pad: [pad[0], pad[1]] };
        let pooled = self.infer_like_input(Op::MaxPool2d { pool, nan_mode }, &[input])?;
        self.transpose(pooled, &inverse(&order)).map(Some)
    }
}

fn is_narrow_float(dtype: DType) -> bool {
    dtype.is_float() && dtype.bits() < 32
}
