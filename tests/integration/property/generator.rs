//! Builds a random graph, interpreting each operator as it is added.
//!
//! An operator is declined if the specification leaves its result open, or if rounding could change its result by much.
//! So whatever is built has one right answer, within a tolerance that a wrong index or a lost term exceeds.

use std::ops::RangeInclusive;
use std::rc::Rc;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::graph::interpret::{self, Interpreter};
use tosa_aot_ir::graph::{Node, Op, ReduceOp, ResizeMode, ValueId};
use tosa_aot_ir::{DType, Location, Scalar, Tensor, TensorType};

use super::case::{Case, Value, Values};

/// Larger floats would drown the errors of smaller ones.
const LARGEST_FLOAT: f64 = 2000.0;
const MOST_ELEMENTS: i64 = 100_000;

pub struct Generator {
    rng: StdRng,
    values: Values,
    pub nodes: Vec<Node>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), values: Values::new(), nodes: Vec::new() }
    }

    pub fn finish(self, results: Vec<ValueId>) -> Case {
        Case::new(Rc::new(self.values), &self.nodes, results)
    }

    pub fn int(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.rng.random_range(range)
    }

    pub fn real(&mut self, range: RangeInclusive<f64>) -> f64 {
        self.rng.random_range(range)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn tensor(&self, id: ValueId) -> &Tensor {
        &self.values[id].tensor
    }

    pub fn dtype(&self, id: ValueId) -> DType {
        self.tensor(id).ty.dtype
    }

    pub fn shape(&self, id: ValueId) -> Vec<i64> {
        self.tensor(id).ty.shape.clone()
    }

    pub fn magnitude(&self, id: ValueId) -> f64 {
        magnitude(self.tensor(id))
    }

    pub fn argument(&mut self, tensor: Tensor) -> ValueId {
        self.values.push(Value { tensor, tolerance: 0.0 })
    }

    pub fn constant(&mut self, tensor: Tensor) -> ValueId {
        let id = self.argument(tensor.clone());
        self.push(Op::Const(tensor), &[], vec![id]);
        id
    }

    /// Mostly a constant, and else an argument.
    pub fn parameter(&mut self, tensor: Tensor) -> ValueId {
        if self.chance(0.9) { self.constant(tensor) } else { self.argument(tensor) }
    }

    /// A constant of `rank` with one element.
    pub fn scalar(&mut self, dtype: DType, rank: usize, value: f64) -> ValueId {
        self.constant(Tensor::splat(vec![1; rank], number(dtype, value)))
    }

    pub fn filled(&mut self, dtype: DType, shape: &[i64], mut element: impl FnMut(&mut Self) -> f64) -> Tensor {
        let ty = TensorType::new(dtype, shape);
        let elements: Vec<_> = (0..ty.elements()).map(|_| number(dtype, element(self))).collect();
        Tensor::from_scalars(ty, elements)
    }

    pub fn uniform(&mut self, dtype: DType, shape: &[i64], low: f64, high: f64) -> Tensor {
        self.filled(dtype, shape, |this| this.real(low..=high))
    }

    /// Floats near 1, or integers that are often the worst for a proof of exactness.
    pub fn data(&mut self, dtype: DType, shape: &[i64]) -> Tensor {
        if dtype.is_float() {
            return self.uniform(dtype, shape, -2.0, 2.0);
        }
        let (low, high) = dtype.integer_range();
        let (low, high) = ((low as f64).max(-1e6), (high as f64).min(1e6));
        match self.below(10) {
            0 | 1 => self.filled(dtype, shape, |this| this.pick(&[low, high])),
            2 => {
                let usual = self.pick(&[low, high]);
                self.filled(dtype, shape, |this| if this.chance(0.95) { usual } else { this.real(low..=high) })
            }
            3 | 4 => self.uniform(dtype, shape, low.max(-20.0), high.min(20.0)),
            _ => self.uniform(dtype, shape, low, high),
        }
    }

    /// Any value for `I8`, and 0 for the other types.
    pub fn zero_point(&mut self, dtype: DType) -> ValueId {
        let any = self.real(-128.0..=127.0);
        let value = if dtype == DType::I8 { self.pick(&[-128.0, -128.0, 127.0, 0.0, any, any]) } else { 0.0 };
        let tensor = Tensor::splat([1], number(dtype, value));
        if self.chance(0.97) { self.constant(tensor) } else { self.argument(tensor) }
    }

    pub fn op(&mut self, op: Op, inputs: &[ValueId], dtype: DType, shape: &[i64]) -> Option<ValueId> {
        Some(self.op_with_results(op, inputs, &[TensorType::new(dtype, shape)])?[0])
    }

    /// An operator whose result has the element type of its first input.
    pub fn shaped(&mut self, op: Op, inputs: &[ValueId], shape: &[i64]) -> Option<ValueId> {
        self.op(op, inputs, self.dtype(inputs[0]), shape)
    }

    pub fn op_with_results(&mut self, op: Op, inputs: &[ValueId], types: &[TensorType]) -> Option<Vec<ValueId>> {
        let inherited = inputs.iter().map(|&id| self.values[id].tolerance).fold(0.0, f64::max);
        let is_sized = |ty: &TensorType| ty.shape.iter().all(|&extent| extent > 0) && ty.elements() <= MOST_ELEMENTS;
        if !types.iter().all(is_sized)
            || types[0].rank() > 6
            || (inherited > 0.0 && is_discontinuous(&op, types[0].dtype))
        {
            return None;
        }
        let tensors = self.interpret(&op, inputs, types)?;
        let floats =
            inputs.iter().map(|&id| self.tensor(id)).chain(&tensors).filter(|tensor| tensor.ty.dtype.is_float());
        let largest = floats.map(magnitude).fold(0.0, f64::max);
        if largest > LARGEST_FLOAT {
            return None;
        }
        let rounds = types[0].dtype.is_float() && (is_arithmetic(&op) || (inherited > 0.0 && matches!(op, Op::Cast)));
        let result = tensors.iter().map(magnitude).fold(0.0, f64::max);
        let own = if rounds { precision(types[0].dtype) * result.max(largest.clamp(0.01, 2.0)) } else { 0.0 };
        let factor = inputs.get(1).filter(|&&id| matches!(op, Op::Mul) && self.values[id].tolerance == 0.0);
        let tolerance = (inherited * factor.map_or(1.0, |&id| self.magnitude(id).clamp(1e-3, 1.0))).max(own);
        let outputs: Vec<_> = tensors.into_iter().map(|tensor| self.values.push(Value { tensor, tolerance })).collect();
        self.push(op, inputs, outputs.clone());
        Some(outputs)
    }

    fn interpret(&self, op: &Op, inputs: &[ValueId], types: &[TensorType]) -> Option<Vec<Tensor>> {
        if !matches!(op, Op::CondIf { .. } | Op::WhileLoop { .. }) {
            let tensors: Vec<_> = inputs.iter().map(|&id| self.tensor(id).clone()).collect();
            return interpret::evaluate(op, &tensors, types).ok();
        }
        let mut values = self.values.clone();
        let blank =
            |ty: &TensorType| Value { tensor: Tensor::splat(ty.shape.clone(), Scalar::zero(ty.dtype)), tolerance: 0.0 };
        let results: Vec<_> = types.iter().map(|ty| values.push(blank(ty))).collect();
        let node =
            Node { op: op.clone(), inputs: inputs.to_vec(), outputs: results.clone(), location: Location::default() };
        let alone = Case::new(Rc::new(values), &[node], results);
        Interpreter::new(&alone.module()).call(0, &alone.arguments()).ok()
    }

    fn push(&mut self, op: Op, inputs: &[ValueId], outputs: Vec<ValueId>) {
        self.nodes.push(Node { op, inputs: inputs.to_vec(), outputs, location: Location::default() });
    }
}

fn number(dtype: DType, value: f64) -> Scalar {
    if dtype.is_float() { Scalar::float(dtype, value) } else { Scalar::int(dtype, value.round() as i64) }
}

/// The largest absolute value that is no NaN.
fn magnitude(tensor: &Tensor) -> f64 {
    tensor.scalars().map(|element| element.to_f64().abs()).fold(0.0, f64::max)
}

/// The error allowed to one operator, as a share of its largest result.
fn precision(dtype: DType) -> f64 {
    match dtype {
        DType::F32 => 5e-5,
        DType::F16 => 4e-3,
        DType::BF16 => 3e-2,
        _ => 0.25,
    }
}

fn is_discontinuous(op: &Op, result: DType) -> bool {
    !result.is_float() || matches!(op, Op::Floor | Op::Ceil)
}

/// Whether a float result may be rounded in more than one way.
fn is_arithmetic(op: &Op) -> bool {
    use Op::*;
    match op {
        Reduce { op, .. } => matches!(op, ReduceOp::Sum | ReduceOp::Product),
        Resize(resize) => resize.mode == ResizeMode::Bilinear,
        Abs | Negate | Ceil | Floor | Cast | Select | Maximum(_) | Minimum(_) | Clamp { .. } | MaxPool2d { .. } => {
            false
        }
        Concat { .. } | Pad { .. } | Reverse { .. } | Slice { .. } | Tile { .. } | Transpose { .. } => false,
        Reshape | Identity | Gather | Scatter => false,
        _ => true,
    }
}
