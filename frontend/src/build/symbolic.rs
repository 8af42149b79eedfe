//! Follows sizes that vary through the arithmetic that a model does on shapes, element by element.

use cranelift_entity::EntityRef;
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Extended, Formula, NanMode, Node, Op, ReduceOp, ValueId, Window, interpret};
use tosa_aot_ir::scalar::{self, UnaryOp};
use tosa_aot_ir::{DType, Scalar, Size, Tensor, TensorType, row_major_strides};

use super::element::Element;
use super::formula::has_arithmetic;
use super::reduce::ONE_ELEMENT;
use super::{GraphBuilder, math};

/// The elements of a result. Nothing is known of one that is `None`.
type Elements = Vec<Option<Element>>;

#[derive(Default)]
pub(super) struct Symbolic {
    /// Of the small tensors that are no constants, but of which something is known.
    elements: FxHashMap<ValueId, Vec<Element>>,
    /// Whether any has had a size that varies. Until then, what is known changes no operator.
    has_sizes: bool,
}

impl GraphBuilder<'_> {
    /// The elements of a value that is no constant, if all follow from sizes and are whole numbers.
    pub(super) fn sizes_in(&self, value: ValueId) -> Option<Vec<Size>> {
        self.symbolic.elements.get(&value)?.iter().map(|element| element.as_size()).collect()
    }

    /// Of a small tensor.
    pub(super) fn elements(&self, value: ValueId) -> Vec<Element> {
        match (self.as_constant(value), self.symbolic.elements.get(&value)) {
            (Some(tensor), _) => tensor.scalars().map(Element::Constant).collect(),
            (_, Some(elements)) => elements.clone(),
            _ => (0..self.ty(value).most_elements() as usize).map(|position| Element::Data(value, position)).collect(),
        }
    }

    /// Notes what is known of the result of a node. One in which nothing varies becomes a constant.
    pub(super) fn follow_sizes(&mut self, node: &Node) {
        let [output] = node.outputs[..] else { return };
        if self.as_constant(output).is_some() || !self.is_small(node) || self.ty(output).elements() == 0 {
            return;
        }
        let names_size = self.varies(node);
        self.symbolic.has_sizes |= names_size;
        let has_lead = names_size || node.inputs.iter().any(|input| self.symbolic.elements.contains_key(input));
        let found = match moved_inputs(node) {
            Some(moved) if !names_size && (has_lead || self.dtype(output).is_integer()) => {
                self.move_elements(node, &moved)
            }
            None if has_lead => self.compute_elements(node),
            _ => None,
        };
        let Some(found) = found.filter(|found| found.iter().any(Option::is_some)) else { return };
        let own = |(position, element): (usize, Option<Element>)| element.unwrap_or(Element::Data(output, position));
        let elements = found.into_iter().enumerate().map(own).collect_vec();
        let constant = |element: &Element| if let Element::Constant(scalar) = element { Some(*scalar) } else { None };
        match elements.iter().map(constant).collect::<Option<Vec<_>>>() {
            Some(scalars) if self.symbolic.has_sizes => {
                self.constants[output] = Some(Tensor::from_scalars(self.ty(output).largest(), scalars));
            }
            _ => _ = self.symbolic.elements.insert(output, elements),
        }
    }

    /// Runs the operator on the numbers of the elements, to see where each goes.
    fn move_elements(&self, node: &Node, moved: &[usize]) -> Option<Elements> {
        let numbered = |value: ValueId| TensorType::new(DType::I32, self.ty(value).largest().shape);
        let (mut pool, mut inputs) = (Vec::new(), Vec::new());
        for (position, &input) in node.inputs.iter().enumerate() {
            inputs.push(if moved.contains(&position) {
                let first = pool.len();
                pool.extend(self.elements(input));
                let numbers = (first..pool.len()).map(|number| Scalar::int(DType::I32, number as i64));
                Tensor::from_scalars(numbered(input), numbers)
            } else {
                self.as_constant(input)?.clone()
            });
        }
        let mut op = node.op.clone();
        if let Op::Extended(_, Extended::Scatter { combine, .. }) = &mut op {
            *combine = Formula::new(&[DType::I32; 2], |old_and_new| old_and_new[1]);
        }
        let numbers = interpret::evaluate(&op, &inputs, &[numbered(node.outputs[0])]).ok()?.pop()?;
        Some(numbers.scalars().map(|number| Some(pool[number.to_i64() as usize])).collect())
    }

    fn compute_elements(&self, node: &Node) -> Option<Elements> {
        match &node.op {
            Op::Extended(_, Extended::Map(formula)) => Some(self.map_elements(node, formula)),
            Op::Extended(_, Extended::Reduce { window, combine }) if window.iter().all(|it| it.size.is_fixed()) => {
                Some(self.reduce_elements(node, window, combine))
            }
            &Op::Reduce { op, axis } => {
                let mut windows = vec![ONE_ELEMENT; self.rank(node.inputs[0])];
                windows[axis].size = self.shape(node.inputs[0])[axis];
                let combine = match op {
                    ReduceOp::All | ReduceOp::Min(NanMode::Propagate) => math::minimum,
                    ReduceOp::Any | ReduceOp::Max(NanMode::Propagate) => math::maximum,
                    ReduceOp::Product => math::multiply,
                    ReduceOp::Sum | ReduceOp::PlainSum => math::add,
                    _ => return None,
                };
                let combine = Formula::new(&[self.dtype(node.inputs[0]); 2], |pair| combine(pair[0], pair[1]));
                Some(self.reduce_elements(node, &windows, &combine))
            }
            _ => Some(self.map_elements(node, &self.formula_of(node)?)),
        }
    }

    fn map_elements(&self, node: &Node, formula: &Formula) -> Elements {
        let inputs =
            node.inputs.iter().map(|&input| (self.ty(input).largest().shape, self.elements(input))).collect_vec();
        let at = |index: Vec<i64>| {
            let repeated = |(shape, elements): &(Vec<i64>, Vec<Element>)| {
                Some(elements[position(shape, izip!(&index, shape).map(|(place, extent)| place % extent))])
            };
            apply(formula, &inputs.iter().map(repeated).collect_vec())
        };
        indices(self.ty(node.outputs[0]).largest().shape).map(at).collect()
    }

    /// A second input, if there is one, is the value to start from.
    fn reduce_elements(&self, node: &Node, windows: &[Window], combine: &Formula) -> Elements {
        let (shape, elements) = (self.ty(node.inputs[0]).largest().shape, self.elements(node.inputs[0]));
        let at = |index: Vec<i64>| {
            let taps = indices(windows.iter().map(|window| window.size.most()).collect()).map(|tap| {
                let places = izip!(windows, &index, tap).map(|(it, place, tap)| place * it.stride + tap * it.dilation);
                elements[position(&shape, places)]
            });
            let initial = node.inputs.get(1).map(|&initial| self.elements(initial)[0]);
            initial.into_iter().chain(taps).map(Some).reduce(|running, next| apply(combine, &[running, next]))?
        };
        indices(self.ty(node.outputs[0]).largest().shape).map(at).collect()
    }

    /// What an elementwise operator of TOSA computes, if shapes have a use for it.
    fn formula_of(&self, node: &Node) -> Option<Formula> {
        let are_zero =
            |first: usize| node.inputs[first..].iter().all(|&it| self.as_splat(it).is_some_and(|it| it.bits == 0));
        let (dtype, mut is_known) = (self.dtype(node.outputs[0]), true);
        let formula = Formula::new(&self.dtypes(&node.inputs), |operands| match (&node.op, operands) {
            (Op::Abs, &[x]) => x.abs(),
            (Op::Ceil, &[x]) => x.unary(UnaryOp::Ceil),
            (Op::Floor, &[x]) => x.unary(UnaryOp::Floor),
            (Op::LogicalNot | Op::BitwiseNot, &[x]) => !x,
            (Op::Reciprocal, &[x]) => x.lift(1) / x,
            (Op::Negate, &[x, ..]) if has_arithmetic(dtype) && are_zero(1) => -x,
            (Op::Cast, &[x]) if x.dtype().is_float() && dtype.is_integer() => {
                x.unary(UnaryOp::RoundToEven).convert(dtype)
            }
            (Op::Cast, &[x]) => x.convert(dtype),
            (&Op::Clamp { min, max, nan_mode: NanMode::Propagate }, &[x]) => {
                x.clamp(x.builder.constant(min), x.builder.constant(max))
            }
            (Op::Add, &[a, b]) => a + b,
            (Op::Sub, &[a, b]) => a - b,
            (Op::Mul, &[a, b, _]) if are_zero(2) => a.convert(dtype) * b.convert(dtype),
            (Op::IntDiv, &[a, b]) => a / b,
            (Op::Maximum(NanMode::Propagate), &[a, b]) => a.max(b),
            (Op::Minimum(NanMode::Propagate), &[a, b]) => a.min(b),
            (Op::ArithmeticRightShift { round: false }, &[a, b]) if dtype.is_signed() => a >> b,
            (Op::LogicalLeftShift, &[a, b]) => a << b,
            (Op::LogicalAnd, &[a, b]) => a & b,
            (Op::LogicalOr, &[a, b]) => a | b,
            (Op::LogicalXor, &[a, b]) => a ^ b,
            (Op::Equal, &[a, b]) => math::equal(a, b),
            (Op::Greater, &[a, b]) => a.gt(b),
            (Op::GreaterEqual, &[a, b]) => a.ge(b),
            (Op::Select, &[condition, a, b]) => condition.select(a, b),
            _ => {
                is_known = false;
                operands[0]
            }
        });
        is_known.then_some(formula)
    }
}

/// The inputs whose elements an operator moves, if it does nothing else.
fn moved_inputs(node: &Node) -> Option<Vec<usize>> {
    let replaces = |combine: &Formula| combine.body[combine.results[0]] == scalar::Node::Leaf(1);
    Some(match &node.op {
        Op::Concat { .. } | Op::Pad { .. } => (0..node.inputs.len()).collect(),
        Op::Gather
        | Op::Identity
        | Op::Reshape
        | Op::Reverse { .. }
        | Op::Slice { .. }
        | Op::Tile { .. }
        | Op::Transpose { .. }
        | Op::Extended(_, Extended::Gather { .. }) => vec![0],
        Op::Scatter => vec![0, 2],
        Op::Extended(_, Extended::Scatter { combine, .. }) if replaces(combine) => vec![0, 1],
        _ => return None,
    })
}

fn apply(formula: &Formula, arguments: &[Option<Element>]) -> Option<Element> {
    let (body, mut results) = (&formula.body, Elements::new());
    for (id, node) in body.iter() {
        results.push(match *node {
            scalar::Node::Leaf(parameter) => arguments[parameter],
            _ => Element::compute(node, body.dtype(id), |operand| (results[operand.index()], body.dtype(operand))),
        });
    }
    results[formula.results[0].index()]
}

/// In row-major order.
fn indices(shape: Vec<i64>) -> impl Iterator<Item = Vec<i64>> {
    shape.into_iter().map(|extent| 0..extent).multi_cartesian_product()
}

fn position(shape: &[i64], index: impl Iterator<Item = i64>) -> usize {
    izip!(index, row_major_strides(shape)).map(|(place, stride)| place * stride).sum::<i64>() as usize
}
