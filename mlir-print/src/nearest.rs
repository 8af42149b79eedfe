//! Division and square roots, which nearly every StableHLO model has, as the TOSA operators that come nearest.
//!
//! ```text
//! a / b      becomes      a * reciprocal(b)
//! sqrt(a)    becomes      reciprocal(rsqrt(a))
//! ```

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Formula, Module, Node, Op, Region, ValueId};
use tosa_aot_ir::scalar::{self, BinaryOp, UnaryOp};
use tosa_aot_ir::{DType, Location, Scalar, Size, Tensor, ValueType};

pub fn with_nearest_operators(module: &Module) -> Module {
    let mut module = module.clone();
    module.functions.iter_mut().for_each(|function| rewrite(&mut function.body, &mut function.types));
    module
}

fn rewrite(region: &mut Region, types: &mut PrimaryMap<ValueId, ValueType>) {
    for mut node in std::mem::take(&mut region.nodes) {
        node.op.regions_mut().for_each(|inner| rewrite(inner, types));
        let mut writer = Writer { nodes: &mut region.nodes, types, location: node.location };
        if let Some((op, inputs)) = writer.last_step(&node) {
            (node.op, node.inputs) = (op, inputs);
        }
        region.nodes.push(node);
    }
}

struct Writer<'a> {
    nodes: &'a mut Vec<Node>,
    types: &'a mut PrimaryMap<ValueId, ValueType>,
    location: Location,
}

impl Writer<'_> {
    /// Writes all but the last of the operators that stand for `node`.
    fn last_step(&mut self, node: &Node) -> Option<(Op, Vec<ValueId>)> {
        let (Op::Extended(_, Extended::Map(Formula { body, results })), &[output]) = (&node.op, &node.outputs[..])
        else {
            return None;
        };
        let (ty, result) = (self.types[output].clone(), &body[results[0]]);
        let input = |operand| match body[operand] {
            scalar::Node::Leaf(parameter) => Some(node.inputs[parameter]),
            scalar::Node::Const(number) => Some(self.splat(ty.rank(), number)),
            _ => None,
        };
        let operands: Vec<ValueId> = result.operands().map(input).collect::<Option<_>>()?;
        let is_float = matches!(ty.dtype, DType::F16 | DType::BF16 | DType::F32 | DType::F64);
        if !is_float || !node.inputs.iter().all(|input| operands.contains(input)) {
            return None;
        }
        match result {
            scalar::Node::Binary(BinaryOp::Div, ..) => {
                let (dividend, divisor) = operands.iter().map(|&x| self.with_rank(x, ty.rank())).collect_tuple()?;
                let shift = self.splat(1, Scalar::zero(DType::I8));
                Some((Op::Mul, vec![dividend, self.unary(Op::Reciprocal, divisor), shift]))
            }
            scalar::Node::Unary(UnaryOp::Sqrt, _) => Some((Op::Reciprocal, vec![self.unary(Op::Rsqrt, operands[0])])),
            _ => None,
        }
    }

    fn splat(&mut self, rank: usize, number: Scalar) -> ValueId {
        let tensor = Tensor::splat(vec![1; rank], number);
        self.push(Op::Const(tensor.clone()), Vec::new(), tensor.ty.into())
    }

    fn with_rank(&mut self, value: ValueId, rank: usize) -> ValueId {
        match &self.types[value] {
            ty if ty.rank() == rank => value,
            ty => self.push(Op::Reshape, vec![value], ValueType::new(ty.dtype, vec![Size::ONE; rank])),
        }
    }

    fn unary(&mut self, op: Op, value: ValueId) -> ValueId {
        self.push(op, vec![value], self.types[value].clone())
    }

    fn push(&mut self, op: Op, inputs: Vec<ValueId>, ty: ValueType) -> ValueId {
        let output = self.types.push(ty);
        self.nodes.push(Node { op, inputs, outputs: vec![output], location: self.location });
        output
    }
}
