//! Between scalar formulas and operators on tensors, in both directions.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Extended, Formula, NanMode, Op, Region, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, Body, Comparison, Node, NodeId, UnaryOp};
use tosa_aot_ir::{DType, ValueType};

use super::{Expr, GraphBuilder, OpenRegion};
use crate::error::Result;

impl GraphBuilder<'_> {
    /// Applies the formula that `write` makes at each index. Inputs of rank 0 repeat, as do extents of 1.
    pub fn elementwise<const N: usize>(
        &mut self,
        inputs: [ValueId; N],
        write: impl for<'t> FnOnce([Expr<'t>; N]) -> Expr<'t>,
    ) -> Result<ValueId> {
        let formula = Formula::new(&self.dtypes(&inputs), |leaves| write(std::array::from_fn(|number| leaves[number])));
        Ok(self.map(&formula, &inputs)?[0])
    }

    /// Converts as C does, but that a float saturates, and NaN gives 0. Emits nothing if the value has that type.
    pub fn convert(&mut self, value: ValueId, dtype: DType) -> Result<ValueId> {
        if self.dtype(value) == dtype { Ok(value) } else { self.elementwise([value], |[x]| x.convert(dtype)) }
    }

    /// Applies a formula at each index: as TOSA operators if there is an exact one for every node.
    pub fn map(&mut self, formula: &Formula, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
        let body = &formula.body;
        let is_exact = |(id, node): (NodeId, &Node<usize>)| {
            matches!(node, Node::Leaf(_) | Node::Const(_)) || tosa_operator(body, id).is_some()
        };
        let whole = Extended::Map(formula.clone());
        if self.in_formula || !body.iter().all(is_exact) {
            return self.emit_extended(whole, inputs);
        }
        let types = self.extended_types(&whole, inputs)?;
        let ones = vec![1; types[0].rank()];
        let mut values = Vec::new();
        for (id, node) in body.iter() {
            values.push(match *node {
                Node::Leaf(input) if self.rank(inputs[input]) == 0 => self.reshape(inputs[input], ones.clone())?,
                Node::Leaf(input) => inputs[input],
                Node::Const(value) => self.splat(ones.clone(), value)?,
                _ => self.emit_node(body, id, node.operands().map(|operand| values[operand.index()]).collect())?,
            });
        }
        formula.results.iter().map(|result| self.expand(values[result.index()], &types[0].shape)).collect()
    }

    fn emit_node(&mut self, body: &Body<usize>, id: NodeId, mut operands: Vec<ValueId>) -> Result<ValueId> {
        let (op, dtype) = (tosa_operator(body, id).expect("every node was checked"), body.dtype(id));
        match (&op, &body[id]) {
            (Op::Mul, Node::Scale { .. }) => {
                let shift = self.as_splat(operands[2]).expect("the shift was checked").convert(DType::I8);
                operands[2] = self.splat([1], shift)?;
            }
            (Op::Mul, _) => operands.push(self.zero(DType::I8)?),
            (Op::Negate, _) => operands.extend([self.zero(dtype)?; 2]),
            (_, Node::Compare(Comparison::Less | Comparison::LessEqual, ..)) => operands.reverse(),
            _ => {}
        }
        let result = self.infer(op, &operands, dtype)?;
        match body[id] {
            Node::Compare(Comparison::NotEqual, ..) => self.infer(Op::LogicalNot, &[result], dtype),
            _ => Ok(result),
        }
    }

    /// Opens a region whose arguments and results are scalars.
    pub fn open_formula(&mut self, parameters: &[DType]) -> OpenRegion {
        let region = self.open_region(&parameters.iter().map(|&dtype| ValueType::scalar(dtype)).collect_vec());
        self.in_formula = true;
        region
    }

    /// The formula that such a region computes, if it is elementwise and reads only its arguments and constants.
    pub(super) fn as_formula(&self, region: &Region) -> Option<Formula> {
        let mut body = Body::default();
        let parameters = self.dtypes(&region.arguments).into_iter().enumerate();
        let arguments = parameters.map(|(number, dtype)| body.leaf(number, dtype)).collect_vec();
        let results = self.add_region(region, &arguments, &mut FxHashMap::default(), &mut body)?;
        Some(Formula { body, results })
    }

    fn add_region(
        &self,
        region: &Region,
        arguments: &[NodeId],
        nodes: &mut FxHashMap<ValueId, NodeId>,
        body: &mut Body<usize>,
    ) -> Option<Vec<NodeId>> {
        nodes.extend(region.arguments.iter().copied().zip(arguments.iter().copied()));
        for node in &region.nodes {
            if matches!(node.outputs[..], [output] if self.as_constant(output).is_some()) {
                continue;
            }
            let inputs = self.nodes_of(&node.inputs, nodes, body)?;
            let outputs = match &node.op {
                Op::Reshape => inputs,
                Op::Extended(_, Extended::Map(formula)) => formula.inline(body, &inputs),
                // A formula cannot fail, so both branches may be computed.
                Op::CondIf { then_region, else_region } => {
                    let if_true = self.add_region(then_region, &inputs[1..], nodes, body)?;
                    let if_false = self.add_region(else_region, &inputs[1..], nodes, body)?;
                    let select = |(a, b)| body.add(Node::Select(inputs[0], a, b), body.dtype(a));
                    if_true.into_iter().zip(if_false).map(select).collect()
                }
                _ => return None,
            };
            nodes.extend(node.outputs.iter().copied().zip(outputs));
        }
        self.nodes_of(&region.results, nodes, body)
    }

    fn nodes_of(
        &self,
        values: &[ValueId],
        nodes: &FxHashMap<ValueId, NodeId>,
        body: &mut Body<usize>,
    ) -> Option<Vec<NodeId>> {
        let node = |value: &ValueId| match (nodes.get(value), self.as_constant(*value)) {
            (Some(&node), _) => Some(node),
            (None, Some(tensor)) if tensor.ty.elements() == 1 => Some(body.constant(tensor.get(0))),
            // Of a float, a size would not give the sign of a zero.
            (None, None) if !self.dtype(*value).is_float() => {
                Some(body.size(self.dtype(*value), self.sizes_in(*value)?.into_iter().exactly_one().ok()?))
            }
            _ => None,
        };
        values.iter().map(node).collect()
    }
}

/// Whether each element of the result follows from those at its index, and from parameters such as a zero point.
pub(super) fn is_elementwise(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        Clamp { .. }
            | Erf
            | Sigmoid
            | Tanh
            | Add
            | ArithmeticRightShift { .. }
            | BitwiseAnd
            | BitwiseOr
            | BitwiseXor
            | IntDiv
            | LogicalAnd
            | LogicalLeftShift
            | LogicalRightShift
            | LogicalOr
            | LogicalXor
            | Maximum(_)
            | Minimum(_)
            | Mul
            | Pow
            | Sub
            | Table
            | Abs
            | BitwiseNot
            | Ceil
            | Clz
            | Cos
            | Exp
            | Floor
            | Log
            | LogicalNot
            | Negate
            | Reciprocal
            | Rsqrt
            | Sin
            | Select
            | Equal
            | Greater
            | GreaterEqual
            | Cast
            | Identity
            | Extended(_, self::Extended::Map(_))
    )
}

/// Whether TOSA adds, multiplies and compares a type without widening it.
pub(super) fn has_arithmetic(dtype: DType) -> bool {
    use DType::*;
    matches!(dtype, I32 | I64 | F16 | BF16 | F32 | F64)
}

/// The TOSA operator that computes a node. That for `Less` or `LessEqual` takes the operands in reverse, and that for
/// `NotEqual` gives the opposite.
fn tosa_operator(body: &Body<usize>, id: NodeId) -> Option<Op> {
    let is_plain = |dtype| has_arithmetic(dtype) || matches!(dtype, DType::Bool | DType::I8 | DType::I16);
    let (node, to) = (&body[id], body.dtype(id));
    let from = body.dtype(node.operands().last()?);
    if !is_plain(from) || !is_plain(to) {
        return None;
    }
    Some(match *node {
        Node::Select(..) => Op::Select,
        Node::Scale { shift, double_round: false, .. } if body.as_const(shift).is_some() => Op::Mul,
        // `tosa.cast` rounds a float where a formula truncates it.
        Node::Convert(_) if !(from.is_float() && to.is_integer()) => Op::Cast,
        Node::Unary(UnaryOp::Not, _) if to == DType::Bool => Op::LogicalNot,
        Node::Binary(BinaryOp::And, ..) if to == DType::Bool => Op::LogicalAnd,
        Node::Binary(BinaryOp::Or, ..) if to == DType::Bool => Op::LogicalOr,
        Node::Binary(BinaryOp::Xor, ..) if to == DType::Bool => Op::LogicalXor,
        Node::Unary(UnaryOp::Not, _) => Op::BitwiseNot,
        Node::Binary(BinaryOp::And, ..) => Op::BitwiseAnd,
        Node::Binary(BinaryOp::Or, ..) => Op::BitwiseOr,
        Node::Binary(BinaryOp::Xor, ..) => Op::BitwiseXor,
        _ if !has_arithmetic(from) => return None,
        Node::Unary(UnaryOp::Abs, _) => Op::Abs,
        Node::Unary(UnaryOp::Ceil, _) => Op::Ceil,
        Node::Unary(UnaryOp::Cos, _) => Op::Cos,
        Node::Unary(UnaryOp::CountLeadingZeros, _) if to == DType::I32 => Op::Clz,
        Node::Unary(UnaryOp::Erf, _) => Op::Erf,
        Node::Unary(UnaryOp::Exp, _) => Op::Exp,
        Node::Unary(UnaryOp::Floor, _) => Op::Floor,
        Node::Unary(UnaryOp::Log, _) => Op::Log,
        Node::Unary(UnaryOp::Negate, _) => Op::Negate,
        Node::Unary(UnaryOp::Rsqrt, _) => Op::Rsqrt,
        Node::Unary(UnaryOp::Sigmoid, _) => Op::Sigmoid,
        Node::Unary(UnaryOp::Sin, _) => Op::Sin,
        Node::Unary(UnaryOp::Tanh, _) => Op::Tanh,
        Node::Binary(BinaryOp::Add, ..) => Op::Add,
        Node::Binary(BinaryOp::Sub, ..) => Op::Sub,
        Node::Binary(BinaryOp::Mul, ..) => Op::Mul,
        Node::Binary(BinaryOp::Max, ..) => Op::Maximum(NanMode::Propagate),
        Node::Binary(BinaryOp::Min, ..) => Op::Minimum(NanMode::Propagate),
        Node::Compare(Comparison::Equal | Comparison::NotEqual, ..) => Op::Equal,
        Node::Compare(Comparison::Greater | Comparison::Less, ..) => Op::Greater,
        Node::Compare(Comparison::GreaterEqual | Comparison::LessEqual, ..) => Op::GreaterEqual,
        _ => return None,
    })
}
