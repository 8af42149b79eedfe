//! Builds a random graph, interpreting each operator as it is added.
//!
//! An operator is declined if the specification leaves its result open, or if rounding could change its result by much.
//! So whatever is built has one right answer, within a tolerance that a wrong index or a lost term exceeds.
//!
//! Where [sizes vary](super::sizes), each operator is interpreted for several calls, with the fixed sizes of each.

use std::ops::RangeInclusive;
use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::graph::interpret::{self, Interpreter};
use tosa_aot_ir::graph::{self, Extended, Node, Op, ReduceOp, ResizeMode, ValueId};
use tosa_aot_ir::{DType, IntoShape, Location, Scalar, Size, Tensor, TensorType, ValueType};

use super::case::{self, Case, Value, Values};

/// Larger floats would drown the errors of smaller ones.
const LARGEST_FLOAT: f64 = 2000.0;
/// Of a tensor in any call.
const MOST_ELEMENTS: i64 = 100_000;
/// Of a tensor with each extent at its bound, which no call need reach.
const MOST_ROOM: i64 = 1_000_000;

pub struct Generator {
    rng: StdRng,
    pub values: Values,
    pub nodes: Vec<Node>,
    /// Whether floats may be infinite, as masked scores are.
    pub allows_infinities: bool,
    /// The symbols that a new tensor may have.
    pub symbols: Vec<Size>,
    /// Whether the nodes are those of a branch or a loop.
    pub is_nested: bool,
}

/// The elements of a tensor that is yet to become a value.
#[derive(Clone)]
pub struct Contents {
    pub ty: ValueType,
    /// With each extent at its bound.
    pub largest: Tensor,
}

impl From<Tensor> for Contents {
    fn from(tensor: Tensor) -> Self {
        Self { ty: (&tensor.ty).into(), largest: tensor }
    }
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self::with_calls(seed, 1)
    }

    /// With more than one call, sizes vary.
    pub fn with_calls(seed: u64, calls: usize) -> Self {
        let values = Values { tensors: PrimaryMap::new(), symbols: vec![Default::default(); calls] };
        Self {
            rng: StdRng::seed_from_u64(seed),
            values,
            nodes: Vec::new(),
            symbols: Vec::new(),
            allows_infinities: false,
            is_nested: false,
        }
    }

    pub fn finish(self, results: Vec<ValueId>) -> Case {
        Case::new(Rc::new(self.values), &self.nodes, results)
    }

    pub fn calls(&self) -> std::ops::Range<usize> {
        0..self.values.symbols.len()
    }

    pub fn varies(&self) -> bool {
        self.calls().len() > 1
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

    pub fn ty(&self, id: ValueId) -> &ValueType {
        &self.values.tensors[id].ty
    }

    pub fn dtype(&self, id: ValueId) -> DType {
        self.ty(id).dtype
    }

    pub fn shape(&self, id: ValueId) -> Vec<Size> {
        self.ty(id).shape.clone()
    }

    /// The most that any call has.
    pub fn elements(&self, id: ValueId) -> i64 {
        self.values.tensors[id].tensors.iter().map(|tensor| tensor.ty.elements()).max().expect("a call")
    }

    pub fn magnitude(&self, id: ValueId) -> f64 {
        self.magnitude_of(&self.values.tensors[id].tensors)
    }

    fn magnitude_of(&self, tensors: &[Tensor]) -> f64 {
        let magnitudes = tensors.iter().flat_map(Tensor::scalars).map(|element| element.to_f64().abs());
        magnitudes.filter(|own| own.is_finite() || !self.allows_infinities).fold(0.0, f64::max)
    }

    pub fn has_nan(&self, id: ValueId) -> bool {
        self.values.tensors[id].tensors.iter().flat_map(Tensor::scalars).any(|element| element.to_f64().is_nan())
    }

    /// Each call starts at another of the elements.
    pub fn argument(&mut self, contents: impl Into<Contents>) -> ValueId {
        let Contents { ty, largest } = contents.into();
        self.argument_for_each_call(ty, |_, call, position| {
            largest.get((position + 5 * call) % largest.ty.elements() as usize)
        })
    }

    /// `element` takes the call and a row-major position.
    pub fn argument_for_each_call(
        &mut self,
        ty: ValueType,
        mut element: impl FnMut(&mut Self, usize, usize) -> Scalar,
    ) -> ValueId {
        let calls = self.calls();
        let tensor = |call| {
            let ty = self.values.ty(call, &ty);
            let elements = (0..ty.elements() as usize).map(|position| element(self, call, position)).collect_vec();
            Tensor::from_scalars(ty, elements)
        };
        let tensors = calls.map(tensor).collect();
        self.values.tensors.push(Value { ty, tensors, tolerance: 0.0 })
    }

    /// Where its shape varies, it is a corner of the largest.
    pub fn constant(&mut self, contents: impl Into<Contents>) -> ValueId {
        let Contents { ty, largest } = contents.into();
        let tensors = vec![largest.clone(); self.calls().len()];
        let whole = self.values.tensors.push(Value { ty: (&largest.ty).into(), tensors, tolerance: 0.0 });
        self.push(Op::Const(largest), &[], vec![whole]);
        if !ty.varies() {
            return whole;
        }
        let (op, types) = (Op::Slice { start: vec![Size::ZERO; ty.rank()] }, [ty]);
        let tensors = self.interpret(&op, &[whole], &types).expect("a corner").remove(0);
        let corner = self.values.tensors.push(Value { ty: types[0].clone(), tensors, tolerance: 0.0 });
        self.push(op, &[whole], vec![corner]);
        corner
    }

    /// Mostly a constant, and else an argument.
    pub fn parameter(&mut self, contents: impl Into<Contents>) -> ValueId {
        if self.chance(0.9) { self.constant(contents) } else { self.argument(contents) }
    }

    /// A constant of `rank` with one element.
    pub fn scalar(&mut self, dtype: DType, rank: usize, value: f64) -> ValueId {
        self.constant(Tensor::splat(vec![1; rank], number(dtype, value)))
    }

    pub fn filled(
        &mut self,
        dtype: DType,
        shape: impl IntoShape,
        mut element: impl FnMut(&mut Self) -> f64,
    ) -> Contents {
        let ty = ValueType::new(dtype, shape);
        let elements: Vec<_> = (0..ty.most_elements()).map(|_| number(dtype, element(self))).collect();
        Contents { largest: Tensor::from_scalars(ty.largest(), elements), ty }
    }

    pub fn uniform(&mut self, dtype: DType, shape: impl IntoShape, low: f64, high: f64) -> Contents {
        self.filled(dtype, shape, |this| this.real(low..=high))
    }

    /// Floats near 1, or integers that are often the worst for a proof of exactness.
    pub fn data(&mut self, dtype: DType, shape: impl IntoShape) -> Contents {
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

    pub fn op(&mut self, op: Op, inputs: &[ValueId], dtype: DType, shape: impl IntoShape) -> Option<ValueId> {
        Some(self.op_with_results(op, inputs, &[ValueType::new(dtype, shape)])?[0])
    }

    /// An operator whose result has the element type of its first input.
    pub fn shaped(&mut self, op: Op, inputs: &[ValueId], shape: impl IntoShape) -> Option<ValueId> {
        self.op(op, inputs, self.dtype(inputs[0]), shape)
    }

    pub fn op_with_results(&mut self, op: Op, inputs: &[ValueId], types: &[ValueType]) -> Option<Vec<ValueId>> {
        let inherited = inputs.iter().map(|&id| self.values.tensors[id].tolerance).fold(0.0, f64::max);
        if !types.iter().all(|ty| self.is_sized(ty))
            || types[0].rank() > 6
            || (inherited > 0.0 && is_discontinuous(&op, types[0].dtype))
        {
            return None;
        }
        let results = self.interpret(&op, inputs, types)?;
        let all = inputs.iter().map(|&id| &self.values.tensors[id].tensors).chain(&results);
        let largest =
            all.filter(|tensors| tensors[0].ty.dtype.is_float()).map(|own| self.magnitude_of(own)).fold(0.0, f64::max);
        if largest > LARGEST_FLOAT {
            return None;
        }
        let rounds = types[0].dtype.is_float() && (is_arithmetic(&op) || (inherited > 0.0 && matches!(op, Op::Cast)));
        let result = results.iter().map(|tensors| self.magnitude_of(tensors)).fold(0.0, f64::max);
        let own = if rounds { precision(types[0].dtype) * result.max(largest.clamp(0.01, 2.0)) } else { 0.0 };
        let factor = inputs.get(1).filter(|&&id| matches!(op, Op::Mul) && self.values.tensors[id].tolerance == 0.0);
        let tolerance = (inherited * factor.map_or(1.0, |&id| self.magnitude(id).clamp(1e-3, 1.0))).max(own);
        let values = types.iter().zip(results).map(|(ty, tensors)| Value { ty: ty.clone(), tensors, tolerance });
        let outputs: Vec<_> = values.map(|value| self.values.tensors.push(value)).collect();
        self.push(op, inputs, outputs.clone());
        Some(outputs)
    }

    /// Some calls may leave it empty, but not all.
    pub fn is_sized(&self, ty: &ValueType) -> bool {
        let calls = self.calls().map(|call| self.values.ty(call, ty)).collect_vec();
        graph::verify_type(ty).is_ok()
            && ty.most_elements() <= MOST_ROOM
            && calls.iter().all(|own| own.shape.iter().all(|&extent| extent >= 0) && own.elements() <= MOST_ELEMENTS)
            && calls.iter().any(|own| own.elements() > 0)
    }

    /// For each result, its tensor in each call.
    fn interpret(&self, op: &Op, inputs: &[ValueId], types: &[ValueType]) -> Option<Vec<Vec<Tensor>>> {
        let calls: Vec<Vec<Tensor>> = if op.regions().next().is_some() {
            let mut values = self.values.clone();
            let blank = |ty: &ValueType| {
                let zeros = |call| Tensor::splat(self.values.ty(call, ty).shape, Scalar::zero(ty.dtype));
                Value { ty: ty.clone(), tensors: self.calls().map(zeros).collect(), tolerance: 0.0 }
            };
            let results = types.iter().map(|ty| values.tensors.push(blank(ty))).collect_vec();
            let measures = self.nodes.iter().filter(|node| case::measured(node).is_some()).cloned();
            let nodes = measures.chain([node(op.clone(), inputs, results.clone())]).collect_vec();
            let alone = Case::new(Rc::new(values), &nodes, results).scenario();
            alone
                .calls
                .iter()
                .map(|call| Interpreter::new(&alone.module).call(0, &call.arguments))
                .try_collect()
                .ok()?
        } else {
            (!self.varies() || self.suits_every_call(op, inputs, types)).then_some(())?;
            self.calls().map(|call| self.interpret_call(call, op, inputs, types)).collect::<Option<_>>()?
        };
        Some((0..types.len()).map(|result| calls.iter().map(|call| call[result].clone()).collect()).collect())
    }

    fn interpret_call(&self, call: usize, op: &Op, inputs: &[ValueId], types: &[ValueType]) -> Option<Vec<Tensor>> {
        let fixed = op.map_sizes(&mut |size| self.values.size(call, size).into());
        let tensors = inputs.iter().map(|&id| self.values.tensors[id].tensors[call].clone()).collect_vec();
        let types = types.iter().map(|ty| self.values.ty(call, ty)).collect::<Vec<TensorType>>();
        interpret::evaluate(fixed.as_ref().unwrap_or(op), &tensors, &types).ok()
    }

    fn suits_every_call(&self, op: &Op, inputs: &[ValueId], results: &[ValueType]) -> bool {
        let mut types = PrimaryMap::new();
        let inputs = inputs.iter().map(|&id| types.push(self.ty(id).clone())).collect_vec();
        let outputs = results.iter().map(|ty| types.push(ty.clone())).collect();
        graph::verify_node(&node(op.clone(), &inputs, outputs), &types, &PrimaryMap::new()).is_ok_and(|needs| {
            needs.iter().all(|need| self.calls().all(|call| self.values.size(call, need.slack()) >= 0))
        })
    }

    pub fn push(&mut self, op: Op, inputs: &[ValueId], outputs: Vec<ValueId>) {
        self.nodes.push(node(op, inputs, outputs));
    }
}

fn node(op: Op, inputs: &[ValueId], outputs: Vec<ValueId>) -> Node {
    Node { op, inputs: inputs.to_vec(), outputs, location: Location::default() }
}

fn number(dtype: DType, value: f64) -> Scalar {
    if dtype.is_float() { Scalar::float(dtype, value) } else { Scalar::int(dtype, value.round() as i64) }
}

/// The largest absolute value that is no NaN.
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
    !result.is_float() || matches!(op, Op::Floor | Op::Ceil | Op::Extended(_, Extended::Sort { .. }))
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
        Extended(_, op) => !matches!(op, graph::Extended::Sort { .. } | graph::Extended::Gather { .. }),
        _ => true,
    }
}
