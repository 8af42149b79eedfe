//! Rescales a sum without converting it to a float and back.
//!
//! ```text
//! r = sum from bias;      y = clamp(truncate(f32(r) * a + c), 0, 255)
//!     becomes
//! r = sum from bias + k;  y = clamp(bits(as_float(r) * a' + c') - bits(1.5 * 2^23), 0, 255)
//! ```
//!
//! The floats from 2^23 to 2^24 are the whole numbers, and their bits count up with them. So a sum that starts at the
//! bits of such a float stays one, and a multiply-add whose result lies there has [rounded it](super::whole_line).
//!
//! ONNX rounds twice, in `round(f32(r) * a)`, which no such line follows. There only the first conversion goes:
//! `(2^23 + r) * a - 2^23 * a` is the same product if `r` is not negative, and a ReLU hides the others.

use cranelift_entity::EntityRef;
use tosa_aot_ir::linalg::{AccumulatorId, Expr, Function, Module, Op, ops};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp, build};
use tosa_aot_ir::{DType, Scalar};

use super::bounded::{Bounded, rewrite_bounded};
use super::whole_line::{FIRST_WHOLE, Line, WholeLine, ZERO};
use super::{per_channel, quantized_channel};
use crate::Device;
use crate::dataflow::{private_total, readers, sole_readers, substitute};
use crate::interval::Channels;

const SUM: AccumulatorId = AccumulatorId::FIRST;

pub fn skip_conversions(module: &mut Module, device: &Device) -> bool {
    let mut has_changed = false;
    let rescales = |function: &&mut Function| ops(&function.body).any(|op| Rescale::of(op).is_some());
    for function in module.functions.iter_mut().filter(|own| device.fma && rescales(own)) {
        has_changed |= rewrite_bounded(function, quantized_channel, |op, bounded| {
            Rescale::of(op).and_then(|rescale| rescale.rewrite(op, bounded, device)).is_some()
        });
    }
    has_changed
}

/// The nodes from a sum to its clamp, each of which only the next one reads.
struct Rescale {
    sum: NodeId,
    slope: NodeId,
    form: Form,
    low: i32,
    high: i32,
}

#[derive(Clone, Copy)]
enum Form {
    /// `truncated = truncate(f32(sum) * slope + offset)`
    Line { offset: NodeId, truncated: NodeId },
    /// `truncate(round(product))`, where `product = f32(sum) * slope`
    Rounded { product: NodeId },
}

impl Rescale {
    fn of(op: &Op) -> Option<Self> {
        let is_sum = op.accumulators.len() == 1 && op.update_form(SUM)?.0 == BinaryOp::Add;
        let readers = (is_sum && op.body.dtype(op.accumulators[SUM].update) == DType::I32).then(|| readers(op))?;
        let sum = private_total(op, &readers, SUM)?;

        let mut chain = sole_readers(&readers, sum).peekable();
        let float = chain.next_if(|&id| op.body[id] == Node::Convert(sum) && op.body.dtype(id) == DType::F32)?;
        let product = chain.next()?;
        let is_rounded = chain.next_if(|&id| matches!(op.body[id], Node::Unary(UnaryOp::RoundToEven, _))).is_some();
        let is_truncation = |&id: &NodeId| matches!(op.body[id], Node::Truncate(_)) && op.body.dtype(id) == DType::I32;
        let truncated = chain.next_if(is_truncation)?;
        let (slope, form) = match op.body[product] {
            Node::MulAdd(x, slope, offset) if x == float && !is_rounded => (slope, Form::Line { offset, truncated }),
            Node::Binary(BinaryOp::Mul, x, slope) if x == float && is_rounded => (slope, Form::Rounded { product }),
            _ => return None,
        };

        let (mut low, mut high) = (i32::MIN, i32::MAX);
        for id in chain {
            let limit = |by| op.body.as_const(by).map(|by| (by.to_i64() as i32).clamp(low, high));
            match op.body[id] {
                Node::Binary(BinaryOp::Max, _, by) if let Some(by) = limit(by) => low = by,
                Node::Binary(BinaryOp::Min, _, by) if let Some(by) = limit(by) => high = by,
                _ => break,
            }
        }
        Some(Self { sum, slope, form, low, high })
    }

    fn rewrite(&self, op: &mut Op, mut bounded: Bounded, device: &Device) -> Option<()> {
        let Bounded { dim, ranges, .. } = bounded;
        let (channels, initial) = (dim.map_or(1, |dim| op.dims[dim].extent as usize), op.accumulators[SUM].initial);
        let fit = |channel| Some((ranges[initial.index()].get(channel).as_point()? as i64, self.fit(ranges, channel)?));
        let (starts, fits): (Vec<_>, Vec<_>) = (0..channels).map(fit).collect::<Option<_>>()?;

        op.accumulators[SUM].initial = build(&mut op.body, |builder| {
            let starts = starts.iter().zip(&fits).map(|(start, fit)| Scalar::int(DType::I32, start + fit.shift));
            per_channel(builder, &mut bounded, starts)
        });
        let takes_halves = device.packs_low_halves && fits.iter().all(|fit| fit.is_short);
        let new = build(&mut op.body, |builder| {
            let [slope, offset] = [|fit: &WholeLine| fit.slope, |fit: &WholeLine| fit.offset].map(|field| {
                per_channel(builder, &mut bounded, fits.iter().map(|fit| Scalar::float(DType::F32, field(fit).into())))
            });
            let line = builder.get(self.sum).bitcast(DType::F32).mul_add(slope, offset);
            if let Form::Line { .. } = self.form { as_integer(line, takes_halves) } else { line }
        });
        let (Form::Line { truncated: old, .. } | Form::Rounded { product: old }) = self.form;
        substitute(op, &[(old, new)]);
        Some(())
    }

    fn fit(&self, ranges: &[Channels], channel: usize) -> Option<WholeLine> {
        let number = |id: NodeId| ranges[id.index()].get(channel).as_point().map(|number| number as f32);
        let (sums, slope) = (ranges[self.sum.index()].get(channel), number(self.slope)?);
        if let Form::Line { offset, .. } = self.form {
            let operands = [sums.low as i32, sums.high as i32];
            return Line { slope, offset: number(offset)?, operands, low: self.low, high: self.high }.fit();
        }
        // A negative sum gives a float from 0 to 2^23, and so a product that is negative too, and is small enough.
        let first = FIRST_WHOLE as f32;
        let hides_others = (self.low >= 0 || sums.low >= 0.0) && sums.low >= -f64::from(first.to_bits());
        let is_same = hides_others && sums.high <= first.into() && (0.0..=1.0).contains(&slope);
        is_same.then(|| WholeLine { shift: first.to_bits().into(), slope, offset: -first * slope, is_short: false })
    }
}

/// How far a whole float lies from [`ZERO`].
fn as_integer(whole: Expr, is_short: bool) -> Expr {
    let bits = whole.bitcast(DType::I32);
    if is_short { bits.convert(DType::I16).convert(DType::I32) } else { bits - i64::from(ZERO.to_bits()) }
}
