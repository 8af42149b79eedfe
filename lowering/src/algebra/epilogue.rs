//! Shortens the arithmetic with constants that follows a sum of products: a bias, or a batch norm.
//!
//! ```text
//! integers:  r = sum from 0; y = r + bias                     becomes   y = sum from bias
//! floats:    r = sum from 0; y = (r - mean) * gain + shift    becomes   r = sum from rest; y = r * scale + offset
//! ```
//!
//! A float that is added to a sum never starts it, since it would swamp the small terms. Nor does a scale go into the
//! weights, where it could overflow or vanish.

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{AccumulatorId, DimId, Expr, ExprBuilder, Op, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, build, two_to};

use crate::dataflow::{private_total, readers, sole_readers, substitute};
use crate::product::{Multiply, Operand, SumOfProducts};
use crate::tabulate::{supports, tabulate};

/// A constant with more elements than this is no bias.
const MOST_CHANNELS: i64 = 1 << 18;

/// A merged scale is 0, or within this many powers of two of 1.
const SCALE_EXPONENT: i64 = 60;
/// Each shift is below this power of two. Programs add larger ones for the sake of their rounding.
const SHIFT_EXPONENT: i64 = 22;

const SUM: AccumulatorId = AccumulatorId::FIRST;

pub fn fold(op: &mut Op, values: &mut Values) {
    let Some(chain) = Chain::of(op, values) else { return };
    let folded = match op.body.dtype(chain.reduced) {
        DType::F32 => chain.merge_floats(op.clone(), values),
        _ => chain.start_sum(op.clone(), values),
    };
    if let Some(folded) = folded {
        *op = folded;
    }
}

/// Operations with constants, one after another, on the result of a sum of products: shifts, and for floats then
/// scales and one more shift.
struct Chain {
    reduced: NodeId,
    links: Vec<(BinaryOp, NodeId)>,
    last: NodeId,
    /// The dimensions that the constants vary along, the start of the sum among them.
    dims: Vec<DimId>,
}

/// A chain as `sum * scale + offset`.
struct Merged<'a> {
    scale: Expr<'a>,
    offset: Expr<'a>,
    /// Of the sum. It makes up for the rounding of the offset.
    start: Expr<'a>,
    /// Whether that keeps the chain's error bound, and the sign of its zeros.
    is_faithful: Expr<'a>,
}

impl Chain {
    fn of(op: &Op, values: &Values) -> Option<Self> {
        let sum = SumOfProducts::of(op, values)?;
        let Multiply::Separate(_) = sum.multiply else { return None };
        let accumulator = op.accumulators[SUM];
        let readers = readers(op);
        let reduced = private_total(op, &readers, SUM)?;
        let (supports, dtype) = (supports(op, values), op.body.dtype(reduced));
        // Constants are merged in a wider type, which `F64` lacks.
        if dtype.bits() < 32 || dtype == DType::F64 {
            return None;
        }

        let dims_of = |id: NodeId| supports[id].as_ref().map(|support| support.dims.clone());
        let mut chain = Self { reduced, links: Vec::new(), last: reduced, dims: dims_of(accumulator.initial)? };
        for id in sole_readers(&readers, reduced) {
            use BinaryOp::*;
            let (link, constant) = match op.body[id] {
                Node::Binary(link @ (Add | Sub | Mul | Div), x, constant) if x == chain.last => (link, constant),
                Node::Binary(link @ (Add | Mul), constant, _) => (link, constant),
                _ => break,
            };
            let Some(dims) = dims_of(constant).filter(|_| dtype.is_float() || !is_scale(link)) else { break };
            let dims = dims.into_iter().merge(chain.dims.iter().copied()).dedup().collect_vec();
            // A constant that varies with both factors, such as a mask, is as large as the result.
            let has_dims = |operand: &Operand| dims.iter().all(|&dim| operand.access.uses(dim));
            if op.dims.points_of(dims.iter().copied()) > MOST_CHANNELS || !sum.operands().into_iter().any(has_dims) {
                break;
            }
            chain.links.push((link, constant));
            (chain.last, chain.dims) = (id, dims);
            if !is_scale(link) && chain.scales() {
                break;
            }
        }
        (!chain.links.is_empty()).then_some(chain)
    }

    fn scales(&self) -> bool {
        self.links.iter().any(|&(link, _)| is_scale(link))
    }

    /// Integers wrap, so they may be added in any order.
    fn start_sum(&self, mut op: Op, values: &mut Values) -> Option<Op> {
        let initial = op.accumulators[SUM].initial;
        let start = build(&mut op.body, |builder| {
            self.links.iter().fold(builder.get(initial), |x, &(link, by)| x.binary(link, builder.get(by)))
        });
        op.accumulators[SUM].initial = self.table(&mut op, start, values)?;
        substitute(&mut op, &[(self.last, self.reduced)]);
        Some(op)
    }

    fn merge_floats(&self, mut op: Op, values: &mut Values) -> Option<Op> {
        let is_one_instruction = matches!(self.links[..], [_] | [(BinaryOp::Mul, _), (BinaryOp::Add, _)]);
        if is_one_instruction || !self.scales() {
            return None;
        }
        let initial = op.accumulators[SUM].initial;
        let mut part = |pick: for<'a> fn(Merged<'a>) -> Expr<'a>| {
            let node = build(&mut op.body, |builder| pick(self.merged(builder, initial)));
            let table = self.table(&mut op, node, values)?;
            Some((table, op.body.as_const(table)))
        };
        part(|merged| merged.is_faithful)?.1.filter(|holds| holds.bits != 0)?;
        let (scale, offset) = (part(|merged| merged.scale)?.0, part(|merged| merged.offset)?.0);
        let start = part(|merged| merged.start)?.0;
        op.accumulators[SUM].initial = start;
        let result = op.body.mul_add(self.reduced, scale, offset);
        substitute(&mut op, &[(self.last, result)]);
        Some(op)
    }

    fn merged<'a>(&self, builder: ExprBuilder<'a>, initial: NodeId) -> Merged<'a> {
        let wide = |id: NodeId| builder.get(id).convert(DType::F64);
        let initial = wide(initial);
        let [zero, mut scale, mut before, mut after] = [0.0, 1.0, 0.0, -0.0].map(|number| initial.lift(number));
        let (mut has_scaled, mut largest_shift) = (false, zero);
        for &(link, by) in &self.links {
            let by = wide(by);
            if is_scale(link) {
                (scale, before, has_scaled) = (scale.binary(link, by), before.binary(link, by), true);
            } else {
                let shift = if has_scaled { &mut after } else { &mut before };
                (*shift, largest_shift) = (shift.binary(link, by), largest_shift.max(by.abs()));
            }
        }
        // Where the first shifts come to nothing, they leave -0, which changes no sum.
        let exact = -(zero - before) + after;
        let offset = exact.convert(DType::F32);
        let rest = scale.eq(0.0).select(zero, (exact - offset.convert(DType::F64)) / scale);

        let is_moderate = scale.abs().gt(two_to(-SCALE_EXPONENT)) & scale.abs().lt(two_to(SCALE_EXPONENT));
        // Where the first shifts cancel the sum, a negative scale gives -0. Only a last shift hides that.
        let keeps_zeros = scale.gt(0.0) | after.bits().ne(i64::MIN);
        Merged {
            scale: scale.convert(DType::F32),
            offset,
            start: (initial + rest).convert(DType::F32),
            is_faithful: (is_moderate | scale.eq(0.0)) & largest_shift.lt(two_to(SHIFT_EXPONENT)) & keeps_zeros,
        }
    }

    /// A constant in place of a node that reads only constants.
    fn table(&self, op: &mut Op, id: NodeId, values: &mut Values) -> Option<NodeId> {
        let node = tabulate(op, id, &self.dims, values)?;
        Some(op.body.add(node, op.body.dtype(id)))
    }
}

fn is_scale(link: BinaryOp) -> bool {
    matches!(link, BinaryOp::Mul | BinaryOp::Div)
}
