//! One operation under construction.

use std::ops::{Deref, DerefMut};

use tosa_aot_ir::linalg::{Accumulator, Affine, Dim, DimKind, Leaf, Op};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};
use tosa_aot_ir::{DType, Origin, Scalar};

use super::builder::View;
use crate::splat;

/// Dereferences to its body. Unlike a finished operation, it may have extents of 0.
pub(super) struct Nest {
    pub op: Op,
}

impl Deref for Nest {
    type Target = Body<Leaf>;

    fn deref(&self) -> &Body<Leaf> {
        &self.op.body
    }
}

impl DerefMut for Nest {
    fn deref_mut(&mut self) -> &mut Body<Leaf> {
        &mut self.op.body
    }
}

/// The type that sums and products of `dtype` are formed in.
pub(super) fn wide(dtype: DType) -> DType {
    match (dtype.is_float(), dtype.bits() > 32) {
        (true, false) => DType::F32,
        (true, true) => DType::F64,
        (false, false) => DType::I32,
        (false, true) => DType::I64,
    }
}

/// The narrowest type that can index a tensor of so many elements.
pub(super) fn index_type(elements: i64) -> DType {
    if elements <= i32::MAX.into() { DType::I32 } else { DType::I64 }
}

impl Nest {
    pub fn new(shape: &[i64], origin: Option<Origin>) -> Self {
        let dims = shape.iter().copied().map(Dim::parallel).collect();
        Self { op: Op { dims, origins: origin.into_iter().collect(), ..Op::default() } }
    }

    /// The extents of the parallel dimensions.
    pub fn shape(&self) -> Vec<i64> {
        self.op.dims.iter().take_while(|dim| dim.kind == DimKind::Parallel).map(|dim| dim.extent).collect()
    }

    /// The parallel dimensions, as an index.
    pub fn point(&self) -> Vec<Affine> {
        (0..self.shape().len()).map(Affine::dim).collect()
    }

    pub fn add_dim(&mut self, extent: i64, kind: DimKind) -> Affine {
        self.op.dims.push(Dim { extent, kind });
        Affine::dim(self.op.dims.len() - 1)
    }

    pub fn reduction(&mut self, extent: i64) -> Affine {
        self.add_dim(extent, DimKind::Reduction)
    }

    pub fn load(&mut self, view: &View, index: impl IntoIterator<Item = Affine>) -> NodeId {
        match view.splat {
            Some(value) => self.constant(value),
            None => self.leaf(Leaf::Load(view.at(index)), view.dtype()),
        }
    }

    /// A load that gives `fill` outside the tensor. Every dimension that `index` uses must have been added.
    pub fn load_or(&mut self, view: &View, index: impl IntoIterator<Item = Affine>, fill: Scalar) -> NodeId {
        let mut access = view.at(index);
        if access.overrun_axes(&self.op.dims).next().is_some() {
            access.fill = Some(fill);
        }
        match view.splat {
            _ if view.ty.elements() == 0 => self.constant(fill),
            Some(value) => splat::load(&mut self.op.body, &self.op.dims, &access, value),
            None => self.leaf(Leaf::Load(access), view.dtype()),
        }
    }

    /// Loads along the last parallel dimensions, repeating each extent of 1.
    pub fn broadcast(&mut self, view: &View) -> NodeId {
        let shape = self.shape();
        let dims = shape.len() - view.ty.rank()..;
        let index = dims.zip(view.shape()).map(|(dim, &extent)| Affine::term(dim, (extent == shape[dim]).into()));
        self.load(view, index)
    }

    /// Loads a tensor of one element.
    pub fn scalar(&mut self, view: &View) -> NodeId {
        self.broadcast(&view.reshaped([]))
    }

    /// Loads `displacement` elements after `index`.
    pub fn gather(&mut self, view: &View, index: impl IntoIterator<Item = Affine>, displacement: NodeId) -> NodeId {
        self.add(Node::Gather(Leaf::Load(view.at(index)), displacement), view.dtype())
    }

    pub fn index(&mut self, index: Affine, dtype: DType) -> NodeId {
        self.leaf(Leaf::Index(index), dtype)
    }

    /// Whether `index` lies within `view`.
    pub fn inside(&mut self, view: &View, index: impl IntoIterator<Item = Affine>) -> NodeId {
        splat::inside(&mut self.op.body, &self.op.dims, &view.at(index))
    }

    /// Combines `initial` with `term` at every point of the reductions.
    pub fn reduce(&mut self, op: BinaryOp, initial: Scalar, term: NodeId) -> NodeId {
        let accumulator = self.op.accumulators.len();
        let running = self.leaf(Leaf::Running(accumulator), initial.dtype);
        let (update, start) = (self.binary(op, running, term), self.constant(initial));
        self.op.accumulators.push(Accumulator { initial: start, update });
        self.leaf(Leaf::Reduced(accumulator), initial.dtype)
    }

    pub fn sum(&mut self, term: NodeId) -> NodeId {
        self.reduce(BinaryOp::Add, Scalar::zero(self.dtype(term)), term)
    }

    /// `value`, unless `condition` fails, and with it the call. The message names the operator and its line.
    pub fn require(&mut self, condition: NodeId, value: NodeId, fault: &str) -> NodeId {
        let message = match self.op.origins.first() {
            Some(Origin { operator, location }) if location.line > 0 => {
                format!("{operator} at line {}: {fault}", location.line)
            }
            Some(Origin { operator, .. }) => format!("{operator}: {fault}"),
            None => fault.to_owned(),
        };
        let dtype = self.dtype(value);
        self.add(Node::Require { condition, value, message: message.into() }, dtype)
    }

    /// `a ∘ constant`, for integers.
    pub fn with_int(&mut self, op: BinaryOp, a: NodeId, constant: i64) -> NodeId {
        let dtype = self.dtype(a);
        let constant = self.int(dtype, constant);
        self.binary(op, a, constant)
    }

    /// Clamps an integer to the range of `limits`, and converts it to `dtype`.
    pub fn saturate(&mut self, value: NodeId, limits: DType, dtype: DType) -> NodeId {
        let (low, high) = limits.integer_range();
        let (least, most) = self.dtype(value).integer_range();
        let value = self.with_int(BinaryOp::Max, value, low.max(least) as i64);
        let value = self.with_int(BinaryOp::Min, value, high.min(most) as i64);
        self.convert(value, dtype)
    }

    /// `value - zero_point`, in `dtype`. The zero point of a float is always 0.
    pub fn centered(&mut self, value: NodeId, zero_point: NodeId, dtype: DType) -> NodeId {
        let value = self.convert(value, dtype);
        if dtype.is_float() || self.as_const(zero_point).is_some_and(|zero_point| zero_point.bits == 0) {
            return value;
        }
        let zero_point = self.convert_int(zero_point, dtype);
        self.binary(BinaryOp::Sub, value, zero_point)
    }

    /// Converts between integers, keeping a constant constant.
    pub fn convert_int(&mut self, value: NodeId, dtype: DType) -> NodeId {
        match self.as_const(value) {
            Some(constant) => self.int(dtype, constant.to_i64()),
            None => self.convert(value, dtype),
        }
    }

    /// The same bits as an unsigned integer, keeping a constant constant.
    pub fn unsigned(&mut self, value: NodeId) -> NodeId {
        let dtype = unsigned(self.dtype(value));
        match self.as_const(value) {
            Some(constant) => self.constant(Scalar { dtype, ..constant }),
            None => self.bitcast(value, dtype),
        }
    }

    /// The operation, unless it has no point.
    pub fn finish(self) -> Option<Op> {
        let mut op = self.op;
        if op.dims.iter().any(|dim| dim.extent == 0 && !dim.is_reduction()) {
            return None;
        }
        if op.dims.iter().any(|dim| dim.extent == 0) {
            skip_reductions(&mut op);
        }
        op.prune();
        Some(op)
    }
}

/// The unsigned type of the same width, where there is one.
pub(super) fn unsigned(dtype: DType) -> DType {
    DType::ALL.into_iter().find(|other| other.is_unsigned() && other.bits() == dtype.bits()).unwrap_or(dtype)
}

/// Leaves each accumulator at its initial value, which must come before its `Reduced` in the body.
fn skip_reductions(op: &mut Op) {
    let initials: Vec<_> = op.accumulators.iter().map(|accumulator| accumulator.initial).collect();
    let mut rebuilt = rustc_hash::FxHashMap::default();
    op.rewrite(|body, id, node, dtype| {
        let new = match node {
            Node::Leaf(Leaf::Reduced(accumulator)) => rebuilt[&initials[accumulator]],
            _ => body.add(node, dtype),
        };
        *rebuilt.entry(id).or_insert(new)
    });
    op.accumulators.clear();
    op.dims.iter_mut().filter(|dim| dim.is_reduction()).for_each(|dim| *dim = Dim::parallel(1));
    op.prune();
}
