//! Finds each `Scale` with the zero point and clamps after it, and builds the cheapest form that is proven equal.

use crate::Device;
use cranelift_entity::EntityRef;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Access, Affine, Leaf, Op, Value, Values};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId, UnaryOp};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::linear::{Linear, Plane};
use super::staircase::{Form, Line, Rounding, Staircase};
use crate::dataflow::{readers, sole_readers, split_offset};
use crate::range::{Channels, Range, Rebuilt};
use crate::splat;
use tosa_aot_ir::linalg::{Expr, ExprBuilder};
use tosa_aot_ir::scalar::{build, two_to};

/// A staircase with more steps than this would hardly ever fit in 24 bits.
const MOST_STEPS: f64 = 1024.0;

pub fn has_scale(op: &Op) -> bool {
    op.body.iter().any(|(_, node)| matches!(node, Node::Scale { .. }))
}

/// `ranges` are those of `op` along `dim`.
pub fn rewrite(op: &mut Op, values: &mut Values, device: &Device, dim: Option<usize>, ranges: &[Channels]) {
    let readers = readers(op);
    let found =
        op.body.iter().filter_map(|(id, _)| Requantization::of(op, id, sole_readers(&readers, id), dim, ranges));
    let found: FxHashMap<NodeId, Requantization> = found.map(|found| (found.last, found)).collect();
    if found.is_empty() {
        return;
    }
    let mut rewriter = Rewriter { values, dim, fma: device.fma, ranges: Rebuilt::new(ranges) };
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
        dim: Option<usize>,
        ranges: &[Channels],
    ) -> Option<Self> {
        let Node::Scale { value, multiplier, shift, double_round } = op.body[scale] else { return None };
        // Past this, nothing that follows can wrap.
        let is_small = |number: f64| number.abs() < two_to(29);
        let reach = Some(ranges[scale.index()].hull()).filter(|reach| is_small(reach.magnitude()))?;
        let (mut last, mut low, mut high, mut zero) = (scale, i64::from(i32::MIN), i64::from(i32::MAX), 0);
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
        let result = ranges[last.index()].hull();
        let is_narrow = result.high - result.low <= MOST_STEPS && result.fits(DType::I16);
        Some(Self { scale, last, low, high, zero, staircases: (0..channels).map(staircase).collect(), is_narrow })
    }

    /// What makes the clamped scale non-negative. For bytes, the sum is then the unsigned form that dot products read.
    fn raise(&self, result: Range) -> i32 {
        self.zero + if result.low < 0.0 { (-result.low as i32).max(128) } else { 0 }
    }

    /// The result, from the scale plus `raise`.
    fn finish<'a>(&self, raised: Expr<'a>, raise: i32) -> Expr<'a> {
        raised.clamp(i64::from(self.low + raise), i64::from(self.high + raise)) + i64::from(self.zero - raise)
    }

    /// As [`Self::finish`], with the clamp last, where narrowing instructions can absorb it.
    fn finish_unraised<'a>(&self, scaled: Expr<'a>) -> Expr<'a> {
        self.finish(if self.zero == 0 { scaled } else { scaled + i64::from(self.zero) }, self.zero)
    }
}

struct Rewriter<'a> {
    values: &'a mut Values,
    dim: Option<usize>,
    fma: bool,
    ranges: Rebuilt,
}

impl Rewriter<'_> {
    fn cheapest(&mut self, body: &mut Body<Leaf>, found: &Requantization, scale: NodeId) -> Option<NodeId> {
        let Node::Scale { value, .. } = body[scale] else { return None };
        let raise = found.raise(self.ranges.old(found.last));
        if found.is_narrow
            && let Some(linear) = Linear::of(body, scale, &mut self.ranges)
            && let Some(plane) = linear.fit(body, scale, raise, [found.low + raise, found.high + raise], self.fma)
        {
            return Some(build(body, |builder| found.finish(plane_at(builder, &linear, plane).truncate(), raise)));
        }
        let staircases = found.staircases.as_ref()?;
        let forms = [false, true].into_iter().cartesian_product([Rounding::Raised(raise), Rounding::Symmetric]);
        let forms = forms.map(|(two_factors, rounding)| Form { rounding, two_factors, fma: self.fma });
        let mut forms = forms.filter(|_| found.is_narrow);
        let fit = |form| staircases.par_iter().map(|staircase| staircase.fit(form)).collect::<Option<Vec<_>>>();
        match forms.find_map(|form| Some((form, fit(form)?))) {
            Some((form, lines)) => Some(build(body, |builder| self.line(builder.get(value), found, form, &lines))),
            None if staircases.len() > 1 && staircases.iter().all(has_long_shift) => Some(build(body, |builder| {
                found.finish_unraised(self.long_shift(builder.get(value), found, staircases))
            })),
            None => None,
        }
    }

    fn line<'a>(&mut self, value: Expr<'a>, found: &Requantization, form: Form, lines: &[Line]) -> Expr<'a> {
        let mut floats = |field: fn(&Line) -> f32| {
            self.per_channel(value.builder, lines.iter().map(|line| Scalar::float(DType::F32, field(line).into())))
        };
        let x = value.convert(DType::F32);
        let (scaled, slope, offset) =
            (x * floats(|line| line.first_factor), floats(|line| line.slope), floats(|line| line.offset));
        match form.rounding {
            Rounding::Raised(raise) => found.finish(scaled.mul_add(slope, offset).truncate(), raise),
            Rounding::Symmetric => found.finish_unraised(scaled.mul_add(slope, offset.with_sign_of(x)).truncate()),
        }
    }

    /// The 64-bit product, with only its shift by 31 left in 64 bits. Double rounding takes `2^31` less from a
    /// negative operand, which is one unit after that shift.
    fn long_shift<'a>(&mut self, value: Expr<'a>, found: &Requantization, staircases: &[Staircase]) -> Expr<'a> {
        let double_round = staircases[0].double_round;
        let mut table = |dtype, field: &dyn Fn(&Staircase) -> i64| {
            self.per_channel(value.builder, staircases.iter().map(|staircase| Scalar::int(dtype, field(staircase))))
        };
        let multiplier = table(DType::I32, &|staircase| staircase.multiplier.into()).convert(DType::I64);
        let round = table(DType::I64, &|staircase| (1 << (staircase.shift - 1)) + (i64::from(double_round) << 30));
        let upper = ((value.convert(DType::I64) * multiplier + round).bitcast(DType::U64) >> 31).convert(DType::I32);
        // A negative operand gives at most 0 either way, so a clamp at 0 hides the difference.
        let upper = if double_round && found.low < 0 { upper + (value >> 31) } else { upper };
        upper >> table(DType::I32, &|staircase| (staircase.shift - 31).into())
    }

    fn per_channel<'a>(&mut self, builder: ExprBuilder<'a>, elements: impl Iterator<Item = Scalar>) -> Expr<'a> {
        let elements = elements.collect_vec();
        let ty = TensorType::new(elements[0].dtype, [elements.len() as i64]);
        let tensor = splat::compact(Tensor::from_scalars(ty.clone(), elements));
        if let Some(uniform) = tensor.as_splat() {
            return builder.constant(uniform);
        }
        let access = Access::new(self.values.push(Value::constant(tensor)), ty.shape, self.dim.map(Affine::dim));
        builder.leaf(Leaf::Load(access), ty.dtype)
    }
}

fn plane_at<'a>(builder: ExprBuilder<'a>, linear: &Linear, plane: Plane) -> Expr<'a> {
    let x = linear.sources.map(|source| as_float(builder.get(source.node), source.raise));
    let affine = |x: Expr<'a>, slope: f32, offset: f32| match offset {
        0.0 => x * f64::from(slope),
        _ => x.mul_add(f64::from(slope), f64::from(offset)),
    };
    let sum =
        x[plane.first].mul_add(f64::from(plane.slopes[0]), affine(x[1 - plane.first], plane.slopes[1], plane.inner));
    affine(sum, plane.factor, plane.outer)
}

/// Whether the sum fits 32 bits after a shift by 31, and some of the shift is left.
fn has_long_shift(staircase: &Staircase) -> bool {
    (32..=61).contains(&staircase.shift) && staircase.first > -1 << 30 && staircase.last < 1 << 30
}

/// A narrow integer plus `raise`. One that was truncated from a float stays a float, where the sign of a zero is
/// harmless.
fn as_float(x: Expr, raise: i32) -> Expr {
    if let Some((floor, high)) = x.as_binary(BinaryOp::Min)
        && let Some((whole, low)) = floor.as_binary(BinaryOp::Max)
        && let Node::Truncate(float) = whole.node()
        && (x.dtype(), raise) == (DType::I32, 0)
    {
        let clamped = x.builder.get(float).binary(BinaryOp::MaxNumber, low.to_f64());
        return clamped.binary(BinaryOp::MinNumber, high.to_f64()).unary(UnaryOp::RoundToZero);
    }
    (x.convert(DType::I32) + i64::from(raise)).convert(DType::F32)
}
