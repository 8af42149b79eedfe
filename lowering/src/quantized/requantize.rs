//! Finds each `Scale`, or float that is rounded, with the zero point and clamps after it, and builds the cheapest form
//! that is proven equal.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{DimId, Expr, ExprBuilder, Leaf, Module, Op, ops};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId, UnaryOp, build, two_to};
use tosa_aot_ir::{DType, Scalar};

use super::bounded::{Bounded, rewrite_bounded};
use super::linear::{Linear, SumFit};
use super::staircase::{AffineFit, Form, MOST_STEPS, Rounding, Staircase};
use super::{as_rounded, has_scale, per_channel, quantized_channel, quantized_functions};
use crate::Device;
use crate::dataflow::{readers, sole_readers, split_offset};
use crate::interval::{Channels, Interval, Rebuilt};
use crate::remarks::{Declined, Remarks};

pub fn requantize(module: &mut Module, device: &Device, remarks: &mut Remarks) -> bool {
    let mut is_quantized = false;
    for function in quantized_functions(module) {
        is_quantized = true;
        rewrite_bounded(function, quantized_channel, |op, bounded| rewrite(op, bounded, device));
        for op in ops(&function.body).filter(|op| has_scale(op)) {
            let reason = Declined("no arithmetic in floats was proven to give the same bits");
            remarks.decline(op.origins.last(), "still rescales in 64 bits", reason);
        }
    }
    is_quantized
}

fn rewrite(op: &mut Op, bounded: Bounded, device: &Device) -> bool {
    let Bounded { dim, ranges, .. } = bounded;
    let readers = readers(op);
    let found =
        op.body.iter().filter_map(|(id, _)| Requantization::of(op, id, sole_readers(&readers, id), dim, ranges));
    let found: FxHashMap<NodeId, Requantization> = found.map(|found| (found.last, found)).collect();
    if found.is_empty() {
        return false;
    }
    let mut rewriter = Rewriter { bounded, fma: device.fma, ranges: Rebuilt::new(ranges) };
    let mut rebuilt = FxHashMap::default();
    op.rewrite(|body, id, node, dtype| {
        let mut new = body.add(node, dtype);
        rebuilt.insert(id, new);
        if let Some(found) = found.get(&id) {
            new = rewriter.cheapest(body, found, rebuilt[&found.scale]).unwrap_or(new);
        }
        rewriter.ranges.inherit(body, new, id);
        new
    });
    op.prune();
    true
}

/// `clamp(scale, low, high) + zero`, which the node `last` computes.
struct Requantization {
    scale: NodeId,
    last: NodeId,
    low: i32,
    high: i32,
    zero: i32,
    /// One for each channel or one for all, if the multipliers and shifts are known.
    staircases: Option<Vec<Staircase>>,
    is_narrow: bool,
}

impl Requantization {
    fn of(
        op: &Op,
        scale: NodeId,
        chain: impl Iterator<Item = NodeId>,
        dim: Option<DimId>,
        ranges: &[Channels],
    ) -> Option<Self> {
        let is_float = as_rounded(&op.body, scale).is_some();
        if !is_float && !matches!(op.body[scale], Node::Scale { .. }) {
            return None;
        }
        // Past this, nothing that follows can wrap.
        let is_small = |number: f64| number.abs() < two_to(29);
        let reach = Some(ranges[scale.index()].hull()).filter(|reach| is_small(reach.magnitude()))?;
        let (mut last, mut low, mut high, mut zero) = (scale, i64::from(i32::MIN), i64::from(i32::MAX), 0);
        // A float's own clamp shows in its range.
        if is_float {
            (low, high) = (reach.low as i64, reach.high as i64);
        }
        for id in chain {
            let (base, offset) = split_offset(&op.body, id);
            let limit = |limit| op.body.as_const(limit).map(Scalar::to_i64).filter(|&limit| is_small(limit as f64));
            match op.body[id] {
                _ if base == last && is_small((zero + offset) as f64) => zero += offset,
                Node::Binary(BinaryOp::Max, _, by) if let Some(by) = limit(by) => {
                    (low, high) = (low.max(by - zero), high.max(by - zero));
                }
                Node::Binary(BinaryOp::Min, _, by) if let Some(by) = limit(by) => {
                    (low, high) = (low.min(by - zero), high.min(by - zero));
                }
                _ => break,
            }
            last = id;
        }
        // A side with no clamp gets an idle one, so that the result has a range whatever computes it.
        let low = if low == i32::MIN.into() { high.min(reach.low as i64) } else { low };
        let high = if high == i32::MAX.into() { low.max(reach.high as i64) } else { high };
        let (low, high, zero) = (low as i32, high as i32, zero as i32);
        let result = ranges[last.index()].hull();
        let is_narrow = result.high - result.low <= MOST_STEPS && result.fits(DType::I16);
        let found = Self { scale, last, low, high, zero, staircases: None, is_narrow };
        let Node::Scale { value, multiplier, shift, double_round } = op.body[scale] else { return Some(found) };

        let [value, multiplier, shift] = [value, multiplier, shift].map(|id| &ranges[id.index()]);
        let is_uniform = multiplier.hull().as_point().is_some() && shift.hull().as_point().is_some();
        let channels = dim.filter(|_| !is_uniform).map_or(1, |dim| op.dims[dim].extent as usize);
        let staircase = |channel| {
            let operand = if channels == 1 { value.hull() } else { value.get(channel) };
            let (multiplier, shift) =
                (multiplier.get(channel).as_point()? as i32, shift.get(channel).as_point()? as i32);
            Some(Staircase {
                multiplier,
                shift,
                double_round,
                first: operand.low as i32,
                last: operand.high as i32,
                low,
                high,
            })
        };
        Some(Self { staircases: (0..channels).map(staircase).collect(), ..found })
    }

    /// What makes the clamped scale non-negative. For bytes, the sum is then the unsigned form that dot products read.
    fn bias(&self, result: Interval) -> i32 {
        self.zero + if result.low < 0.0 { (-result.low as i32).max(128) } else { 0 }
    }

    /// The result, from the scale plus `bias`.
    fn finish<'a>(&self, biased: Expr<'a>, bias: i32) -> Expr<'a> {
        biased.clamp(i64::from(self.low + bias), i64::from(self.high + bias)) + i64::from(self.zero - bias)
    }

    /// As [`Self::finish`], with the clamp last, where narrowing instructions can absorb it.
    fn finish_unbiased<'a>(&self, scaled: Expr<'a>) -> Expr<'a> {
        self.finish(if self.zero == 0 { scaled } else { scaled + i64::from(self.zero) }, self.zero)
    }
}

struct Rewriter<'a> {
    bounded: Bounded<'a>,
    fma: bool,
    ranges: Rebuilt,
}

impl Rewriter<'_> {
    fn cheapest(&mut self, body: &mut Body<Leaf>, found: &Requantization, scale: NodeId) -> Option<NodeId> {
        let bias = found.bias(self.ranges.old(found.last));
        if found.is_narrow
            && let Some(linear) = Linear::of(body, scale, &mut self.ranges)
            && let Some(fit) = linear.fit(body, scale, bias, [found.low + bias, found.high + bias], self.fma)
        {
            return Some(build(body, |builder| found.finish(apply_sum_fit(builder, &linear, fit).truncate(), bias)));
        }
        if let Some(float) = as_rounded(body, scale) {
            return Some(build(body, |builder| {
                let rounded = self.unclamped(builder.get(float)).unary(UnaryOp::RoundToEven).truncate();
                found.finish(rounded + i64::from(bias), bias)
            }));
        }
        let (&Node::Scale { value, .. }, Some(staircases)) = (&body[scale], &found.staircases) else { return None };
        let forms = [false, true].into_iter().cartesian_product([Rounding::Biased(bias), Rounding::Symmetric]);
        let forms = forms.map(|(two_factors, rounding)| Form { rounding, two_factors, fma: self.fma });
        let mut forms = forms.filter(|_| found.is_narrow);
        let fit = |form| staircases.iter().map(|staircase| staircase.fit(form)).collect::<Option<Vec<_>>>();
        match forms.find_map(|form| Some((form, fit(form)?))) {
            Some((form, fits)) => Some(build(body, |builder| self.apply_fits(builder.get(value), found, form, &fits))),
            None if staircases.len() > 1 && staircases.iter().all(has_long_shift) => Some(build(body, |builder| {
                found.finish_unbiased(self.long_shift(builder.get(value), found, staircases))
            })),
            None => None,
        }
    }

    /// A float without the clamps that may as well follow its rounding, where narrowing instructions absorb them.
    fn unclamped<'a>(&mut self, x: Expr<'a>) -> Expr<'a> {
        let inner = x.as_binary(BinaryOp::Min).or_else(|| x.as_binary(BinaryOp::Max)).map(|(inner, _)| inner);
        let inner = inner.filter(|inner| self.ranges.get(&x.builder.body(), inner.id).magnitude() < two_to(29));
        inner.map_or(x, |inner| self.unclamped(inner))
    }

    fn apply_fits<'a>(&mut self, value: Expr<'a>, found: &Requantization, form: Form, fits: &[AffineFit]) -> Expr<'a> {
        let mut floats = |field: fn(&AffineFit) -> f32| {
            per_channel(
                value.builder,
                &mut self.bounded,
                fits.iter().map(|fit| Scalar::float(DType::F32, field(fit).into())),
            )
        };
        let x = value.convert(DType::F32);
        let (scaled, slope, offset) =
            (x * floats(|fit| fit.first_factor), floats(|fit| fit.slope), floats(|fit| fit.offset));
        match form.rounding {
            Rounding::Biased(bias) => found.finish(scaled.mul_add(slope, offset).truncate(), bias),
            Rounding::Symmetric => found.finish_unbiased(scaled.mul_add(slope, offset.with_sign_of(x)).truncate()),
        }
    }

    /// The 64-bit product, with only its shift by 31 left in 64 bits. Double rounding takes `2^31` less from a
    /// negative operand, which is one unit after that shift.
    fn long_shift<'a>(&mut self, value: Expr<'a>, found: &Requantization, staircases: &[Staircase]) -> Expr<'a> {
        let double_round = staircases[0].double_round;
        let mut table = |dtype, field: &dyn Fn(&Staircase) -> i64| {
            per_channel(
                value.builder,
                &mut self.bounded,
                staircases.iter().map(|staircase| Scalar::int(dtype, field(staircase))),
            )
        };
        let multiplier = table(DType::I32, &|staircase| staircase.multiplier.into()).convert(DType::I64);
        let round = table(DType::I64, &|staircase| (1 << (staircase.shift - 1)) + (i64::from(double_round) << 30));
        let upper = ((value.convert(DType::I64) * multiplier + round).bitcast(DType::U64) >> 31).convert(DType::I32);
        // A negative operand gives at most 0 either way, so a clamp at 0 hides the difference.
        let upper = if double_round && found.low < 0 { upper + (value >> 31) } else { upper };
        upper >> table(DType::I32, &|staircase| (staircase.shift - 31).into())
    }
}

fn apply_sum_fit<'a>(builder: ExprBuilder<'a>, linear: &Linear, fit: SumFit) -> Expr<'a> {
    let x = linear.summands.map(|summand| as_float(builder.get(summand.node), summand.bias));
    let affine = |x: Expr<'a>, slope: f32, offset: f32| match offset {
        0.0 => x * f64::from(slope),
        _ => x.mul_add(f64::from(slope), f64::from(offset)),
    };
    let sum = x[fit.first].mul_add(f64::from(fit.slopes[0]), affine(x[1 - fit.first], fit.slopes[1], fit.inner));
    affine(sum, fit.factor, fit.outer)
}

/// Whether the sum fits 32 bits after a shift by 31, and some of the shift is left.
fn has_long_shift(staircase: &Staircase) -> bool {
    (32..=61).contains(&staircase.shift) && staircase.first > -1 << 30 && staircase.last < 1 << 30
}

/// A narrow integer plus `bias`. One that was truncated from a float stays a float, where the sign of a zero is
/// harmless.
fn as_float(x: Expr, bias: i32) -> Expr {
    if x.dtype() == DType::F32 {
        return x;
    }
    if let Some((floor, high)) = x.as_binary(BinaryOp::Min)
        && let Some((whole, low)) = floor.as_binary(BinaryOp::Max)
        && let Node::Truncate(float) = whole.node()
        && (x.dtype(), bias) == (DType::I32, 0)
    {
        let clamped = x.builder.get(float).binary(BinaryOp::MaxNumber, low.to_f64());
        return clamped.binary(BinaryOp::MinNumber, high.to_f64()).unary(UnaryOp::RoundToZero);
    }
    (x.convert(DType::I32) + i64::from(bias)).convert(DType::F32)
}
