//! Scalar bodies in `arith` and `math`. Where those leave a result undefined, selects give the one that the node
//! defines.

use std::cmp::Ordering;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Leaf, Op, PerDim};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, NodeId, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::Printer;
use super::tensors::signless;
use crate::literal::{Literal, Quoted};

/// A scalar in the text. Its type keeps the signedness that the text leaves out.
#[derive(Clone)]
pub struct Element {
    pub name: String,
    pub dtype: DType,
}

pub type Elements = PrimaryMap<NodeId, Element>;

impl Element {
    pub fn typed(&self) -> String {
        format!("{}: {}", self.name, signless(self.dtype))
    }
}

/// One of three spellings: for floats, for signed integers, and for the rest.
fn by_kind(dtype: DType, [float, signed, unsigned]: [&str; 3]) -> &str {
    match dtype {
        _ if dtype.is_float() => float,
        _ if dtype.is_signed() => signed,
        _ => unsigned,
    }
}

impl Printer {
    /// Prints every node at the point `counters`. `load` gets each access, with the displacement of a gather.
    pub(super) fn body(
        &mut self,
        op: &Op,
        counters: &PerDim<String>,
        mut load: impl FnMut(&mut Self, &Access, Option<&Element>) -> Element,
    ) -> Elements {
        let mut nodes = Elements::new();
        for (id, node) in op.body.iter() {
            let dtype = op.body.dtype(id);
            let element = match *node {
                Node::Leaf(Leaf::Load(ref access)) => load(self, access, None),
                Node::Gather(Leaf::Load(ref access), by) => load(self, access, Some(&nodes[by])),
                Node::Leaf(Leaf::Index(ref index)) => {
                    let index = self.affine(index, counters);
                    Element { name: self.define(format_args!("arith.index_cast {index} : index to {dtype}")), dtype }
                }
                Node::Const(value) => self.constant(value),
                Node::Size(_) => unreachable!("only fixed sizes are printed"),
                Node::Unary(op, a) => self.unary(op, &nodes[a]),
                Node::Binary(op, a, b) => self.binary(op, &nodes[a], &nodes[b]),
                Node::Compare(comparison, a, b) => self.compare(comparison, &nodes[a], &nodes[b]),
                Node::Select(condition, a, b) => self.select(&nodes[condition], &nodes[a], &nodes[b]),
                Node::MulAdd(a, b, c) => self.apply("math.fma", &[&nodes[a], &nodes[b], &nodes[c]], dtype),
                Node::Convert(a) | Node::Truncate(a) => self.convert(&nodes[a], dtype),
                Node::Bitcast(a) => nodes[a].clone(),
                Node::Scale { value, multiplier, shift, double_round } => {
                    self.scale([value, multiplier, shift].map(|id| &nodes[id]), double_round)
                }
                Node::Require { condition, value, ref message } => {
                    self.line(format_args!("cf.assert {}, {}", nodes[condition].name, Quoted(message)));
                    nodes[value].clone()
                }
                Node::Leaf(_) | Node::Gather(..) | Node::Dot(..) => unreachable!("{node:?} comes from a later pass"),
            };
            nodes.push(self.bitcast(&element, dtype));
        }
        nodes
    }

    fn apply(&mut self, operation: &str, operands: &[&Element], dtype: DType) -> Element {
        let ty = signless(operands[operands.len() - 1].dtype);
        let operands = operands.iter().map(|operand| &operand.name).format(", ");
        Element { name: self.define(format_args!("{operation} {operands} : {ty}")), dtype }
    }

    fn cast(&mut self, operation: &str, a: &Element, dtype: DType) -> Element {
        let (name, from, to) = (&a.name, signless(a.dtype), signless(dtype));
        Element { name: self.define(format_args!("arith.{operation} {name} : {from} to {to}")), dtype }
    }

    pub(super) fn constant(&mut self, value: Scalar) -> Element {
        let ty = signless(value.dtype);
        let (literal, suffix) = (
            Literal(Scalar { dtype: ty, ..value }),
            if ty == DType::Bool { String::new() } else { format!(" : {ty}") },
        );
        Element { name: self.define(format_args!("arith.constant {literal}{suffix}")), dtype: value.dtype }
    }

    fn int(&mut self, dtype: DType, value: i64) -> Element {
        self.constant(Scalar::int(dtype, value))
    }

    fn unary(&mut self, op: UnaryOp, a: &Element) -> Element {
        let dtype = a.dtype;
        let operation = match op {
            UnaryOp::Negate if dtype.is_float() => "arith.negf",
            UnaryOp::Negate => {
                let zero = self.int(dtype, 0);
                return self.binary(BinaryOp::Sub, &zero, a);
            }
            UnaryOp::Not => {
                let ones = self.int(dtype, -1);
                return self.binary(BinaryOp::Xor, a, &ones);
            }
            UnaryOp::Sigmoid => {
                let (one, negated) = (self.constant(Scalar::float(dtype, 1.0)), self.unary(UnaryOp::Negate, a));
                let power = self.unary(UnaryOp::Exp, &negated);
                let sum = self.binary(BinaryOp::Add, &one, &power);
                return self.binary(BinaryOp::Div, &one, &sum);
            }
            UnaryOp::Abs if dtype.is_float() => "math.absf",
            UnaryOp::Abs if dtype.is_signed() => "math.absi",
            UnaryOp::Abs | UnaryOp::Rarely => return a.clone(),
            UnaryOp::Correction => unreachable!("only the passes for a CPU make one"),
            UnaryOp::CountLeadingZeros => "math.ctlz",
            UnaryOp::CountOnes => "math.ctpop",
            UnaryOp::Floor => "math.floor",
            UnaryOp::Ceil => "math.ceil",
            UnaryOp::RoundToZero => "math.trunc",
            UnaryOp::RoundToEven => "math.roundeven",
            UnaryOp::RoundAway => "math.round",
            UnaryOp::Sqrt => "math.sqrt",
            UnaryOp::Rsqrt => "math.rsqrt",
            UnaryOp::Cbrt => "math.cbrt",
            UnaryOp::Exp => "math.exp",
            UnaryOp::Expm1 => "math.expm1",
            UnaryOp::Log => "math.log",
            UnaryOp::Log1p => "math.log1p",
            UnaryOp::Sin => "math.sin",
            UnaryOp::Cos => "math.cos",
            UnaryOp::Tan => "math.tan",
            UnaryOp::Tanh => "math.tanh",
            UnaryOp::Erf => "math.erf",
            UnaryOp::Erfc => "math.erfc",
        };
        self.apply(operation, &[a], dtype)
    }

    fn binary(&mut self, op: BinaryOp, a: &Element, b: &Element) -> Element {
        let dtype = a.dtype;
        let spellings = match op {
            BinaryOp::Add => ["arith.addf", "arith.addi", "arith.addi"],
            BinaryOp::Sub => ["arith.subf", "arith.subi", "arith.subi"],
            BinaryOp::Mul => ["arith.mulf", "arith.muli", "arith.muli"],
            BinaryOp::Div => ["arith.divf", "arith.divsi", "arith.divui"],
            BinaryOp::Rem => ["arith.remf", "arith.remsi", "arith.remui"],
            BinaryOp::Min | BinaryOp::MinLoose => ["arith.minimumf", "arith.minsi", "arith.minui"],
            BinaryOp::Max | BinaryOp::MaxLoose => ["arith.maximumf", "arith.maxsi", "arith.maxui"],
            BinaryOp::MinNumber => ["arith.minnumf", "arith.minsi", "arith.minui"],
            BinaryOp::MaxNumber => ["arith.maxnumf", "arith.maxsi", "arith.maxui"],
            BinaryOp::And => ["arith.andi"; 3],
            BinaryOp::Or => ["arith.ori"; 3],
            BinaryOp::Xor => ["arith.xori"; 3],
            BinaryOp::ShiftLeft => ["arith.shli"; 3],
            BinaryOp::ShiftRight => ["arith.shrsi", "arith.shrsi", "arith.shrui"],
            BinaryOp::Pow => ["math.powf"; 3],
            BinaryOp::Atan2 => ["math.atan2"; 3],
        };
        let operation = by_kind(dtype, spellings);
        match op {
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                let mask = self.int(dtype, 8 * dtype.bytes() as i64 - 1);
                let count = self.binary(BinaryOp::And, b, &mask);
                self.apply(operation, &[a, &count], dtype)
            }
            BinaryOp::Div | BinaryOp::Rem if !dtype.is_float() => self.divide(op, operation, a, b),
            _ => self.apply(operation, &[a, b], dtype),
        }
    }

    /// A division that would trap divides by 1 instead.
    fn divide(&mut self, op: BinaryOp, operation: &str, a: &Element, b: &Element) -> Element {
        let dtype = a.dtype;
        let [zero, one, ones, lowest] = [0, 1, -1, dtype.integer_range().0 as i64].map(|value| self.int(dtype, value));
        let [by_zero, by_ones, of_lowest] =
            [(b, &zero), (b, &ones), (a, &lowest)].map(|(a, b)| self.compare(Comparison::Equal, a, b));
        let overflows = self.binary(BinaryOp::And, &by_ones, &of_lowest);
        let traps = self.binary(BinaryOp::Or, &by_zero, &overflows);
        let divisor = self.select(&traps, &one, b);
        let result = self.apply(operation, &[a, &divisor], dtype);
        self.select(&by_zero, if op == BinaryOp::Div { &ones } else { a }, &result)
    }

    fn compare(&mut self, comparison: Comparison, a: &Element, b: &Element) -> Element {
        let predicates = match comparison {
            Comparison::Equal => ["oeq", "eq", "eq"],
            Comparison::NotEqual => ["une", "ne", "ne"],
            Comparison::Less => ["olt", "slt", "ult"],
            Comparison::LessEqual => ["ole", "sle", "ule"],
            Comparison::Greater => ["ogt", "sgt", "ugt"],
            Comparison::GreaterEqual => ["oge", "sge", "uge"],
        };
        let operation = if a.dtype.is_float() { "arith.cmpf" } else { "arith.cmpi" };
        self.apply(&format!("{operation} {},", by_kind(a.dtype, predicates)), &[a, b], DType::Bool)
    }

    fn select(&mut self, condition: &Element, a: &Element, b: &Element) -> Element {
        self.apply("arith.select", &[condition, a, b], a.dtype)
    }

    fn convert(&mut self, a: &Element, to: DType) -> Element {
        let from = a.dtype;
        match (from.is_float(), to.is_float(), from.bits().cmp(&to.bits())) {
            _ if from.differs_only_in_sign(to) => Element { name: a.name.clone(), dtype: to },
            _ if to == DType::Bool => {
                let zero = self.constant(Scalar::zero(from));
                self.compare(Comparison::NotEqual, a, &zero)
            }
            (true, false, _) => self.saturate(a, to),
            (false, true, _) => self.cast(if from.is_signed() { "sitofp" } else { "uitofp" }, a, to),
            (true, true, Ordering::Equal) => {
                let wide = self.convert(a, DType::F32);
                self.convert(&wide, to)
            }
            (_, _, Ordering::Less) => self.cast(by_kind(from, ["extf", "extsi", "extui"]), a, to),
            _ => self.cast(by_kind(from, ["truncf", "trunci", "trunci"]), a, to),
        }
    }

    /// A float as an integer: truncated, saturated, and 0 for NaN.
    fn saturate(&mut self, a: &Element, to: DType) -> Element {
        let wide = self.convert(a, a.dtype.max(DType::F32));
        let (least, greatest) = to.integer_range();
        // Both limits are exact as floats, being 0 or powers of two.
        let [low, high] = [least, greatest + 1].map(|limit| self.constant(Scalar::float(wide.dtype, limit as f64)));
        let cases = [
            (Comparison::LessEqual, &low, least),
            (Comparison::GreaterEqual, &high, greatest),
            (Comparison::NotEqual, &wide, 0),
        ];
        let truncated = self.cast(if to.is_signed() { "fptosi" } else { "fptoui" }, &wide, to);
        cases.into_iter().fold(truncated, |otherwise, (comparison, other, result)| {
            let (holds, result) = (self.compare(comparison, &wide, other), self.int(to, result as i64));
            self.select(&holds, &result, &otherwise)
        })
    }

    /// The same bytes of memory, as another type.
    pub(super) fn bitcast(&mut self, a: &Element, to: DType) -> Element {
        match a.dtype {
            from if from.differs_only_in_sign(to) => Element { name: a.name.clone(), dtype: to },
            from if from.bits() == to.bits() => self.cast("bitcast", a, to),
            _ => self.convert(a, to),
        }
    }

    /// TOSA's `apply_scale_32`.
    fn scale(&mut self, operands: [&Element; 3], double_round: bool) -> Element {
        let [value, multiplier, shift] = operands.map(|operand| self.convert(operand, DType::I64));
        let one = self.int(DType::U64, 1);
        let unit = self.binary(BinaryOp::ShiftLeft, &one, &shift);
        let mut round = self.apply("arith.shrui", &[&unit, &one], DType::I64);
        if double_round {
            let [zero, longest, up, down] = [0, 31, 1 << 30, -(1 << 30)].map(|value| self.int(DType::I64, value));
            let is_negative = self.compare(Comparison::Less, &value, &zero);
            let away = self.select(&is_negative, &down, &up);
            let is_long = self.compare(Comparison::Greater, &shift, &longest);
            let extra = self.select(&is_long, &away, &zero);
            round = self.binary(BinaryOp::Add, &round, &extra);
        }
        let product = self.binary(BinaryOp::Mul, &value, &multiplier);
        let rounded = self.binary(BinaryOp::Add, &product, &round);
        let result = self.binary(BinaryOp::ShiftRight, &rounded, &shift);
        self.convert(&result, DType::I32)
    }
}
