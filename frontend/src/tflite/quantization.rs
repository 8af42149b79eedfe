//! Scales and zero points, and the operators that go from one to another.

use itertools::Itertools;
use tosa_aot_ir::graph::{NanMode, Op, Rounding, ValueId};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Quantization, Scalar, Size, ensure, shape};

use super::fixed::multiplier;
use super::operands::{Fused, plain};
use crate::build::{Domain, Expr, GraphBuilder, Multiplier, Scaled};
use crate::convert::Node;
use crate::error::{Result, refuse};
use crate::tree::Type;

/// How a whole tensor is quantized, once its bytes are signed.
#[derive(Clone, Copy, PartialEq)]
pub struct Affine {
    pub scale: f32,
    pub zero_point: i64,
    pub dtype: DType,
}

/// The type that integers are computed in, and what that takes from each.
fn signed(ty: &Type) -> Result<(DType, i64)> {
    Ok(match ty.dtype()? {
        DType::U8 => (DType::I8, 128),
        dtype => (dtype, 0),
    })
}

impl Affine {
    pub fn of(ty: &Type) -> Result<Self> {
        let (dtype, offset) = signed(ty)?;
        match ty.quantized().and_then(|quantized| quantized.per_tensor()) {
            Some(Quantization { scale, zero_point })
                if matches!(dtype, DType::I4 | DType::I8 | DType::I16 | DType::I32) =>
            {
                Ok(Self { scale: scale as f32, zero_point: zero_point - offset, dtype })
            }
            _ => refuse!("expected integers with one scale, found a {ty} with none or several"),
        }
    }

    pub fn operand(node: &Node, index: usize) -> Result<Self> {
        Self::of(&node.operand(index)?.ty)
    }

    pub fn result(node: &Node) -> Result<Self> {
        Self::of(node.declared(0))
    }

    /// Those of the first operand and of the result, which are integers of one type of 8 or 16 bits.
    pub fn through(node: &Node) -> Result<[Self; 2]> {
        let (from, to) = (Self::operand(node, 0)?, Self::result(node)?);
        ensure!(
            from.dtype == to.dtype && matches!(to.dtype, DType::I8 | DType::I16),
            "cannot go from {} to {}",
            from.dtype,
            to.dtype
        );
        Ok([from, to])
    }

    /// How many steps of `to` one step of this is.
    pub fn ratio(self, to: Self) -> f64 {
        f64::from(self.scale) / f64::from(to.scale)
    }

    /// The same for the product with a number of another scale.
    pub fn product_ratio(self, other: f32, to: Self) -> f64 {
        f64::from(self.scale) * f64::from(other) / f64::from(to.scale)
    }

    pub fn range(self) -> [i64; 2] {
        let (least, greatest) = self.dtype.integer_range();
        [least as i64, greatest as i64]
    }

    /// The integers that some bounds become.
    pub fn limits(self, bounds: [f64; 2]) -> [i64; 2] {
        let [least, greatest] = self.range();
        bounds.map(|bound| {
            ((bound as f32 / self.scale).round() as i64).saturating_add(self.zero_point).clamp(least, greatest)
        })
    }

    /// The stored integer less its zero point, as `i32`.
    pub fn centered(self, stored: Expr) -> Expr {
        if self.zero_point == 0 { stored.convert(DType::I32) } else { stored.convert(DType::I32) - self.zero_point }
    }

    /// Stores an `i32` that counts steps from zero.
    pub fn store(self, steps: Expr) -> Expr {
        let [least, greatest] = self.range();
        (steps.clamp(least - self.zero_point, greatest - self.zero_point) + self.zero_point).convert(self.dtype)
    }

    /// Stores a float that counts steps from zero. Ties round away from zero.
    pub fn round(self, steps: Expr) -> Expr {
        self.store(steps.unary(UnaryOp::RoundAway).convert(DType::I32))
    }
}

/// The scale and the zero point of each channel, or of the whole tensor.
pub struct Channels {
    pub scales: Vec<f32>,
    pub zero_points: Vec<i64>,
    pub axis: usize,
}

impl Channels {
    /// `shape` is that of the tensor.
    pub fn of(ty: &Type, shape: &[Size]) -> Result<Self> {
        let (Some(quantized), (_, offset)) = (ty.quantized(), signed(ty)?) else {
            refuse!("expected a quantized tensor, found a {ty}")
        };
        let (parameters, count) = (&quantized.parameters, quantized.parameters.len() as i64);
        // Old converters give a bias the axis of its weights.
        let axis = quantized.axis.filter(|_| shape.len() > 1).unwrap_or(0);
        let suits = count == 1 || shape.get(axis).is_some_and(|extent| extent.may_equal(count));
        ensure!(suits, "{count} scales do not suit axis {axis} of {shape:?}");
        let zero_points = parameters.iter().map(|it| it.zero_point - offset).collect();
        Ok(Self { scales: parameters.iter().map(|it| it.scale as f32).collect(), zero_points, axis })
    }

    /// The scales and the zero points, as tensors that repeat over one of some rank.
    pub fn tensors(&self, b: &mut GraphBuilder, rank: usize) -> Result<[ValueId; 2]> {
        let scales = b.table(DType::F32, &[self.scales.len() as i64], self.scales.iter().map(|&scale| scale.into()))?;
        let zero_points = if self.zero_points.iter().all_equal() { &self.zero_points[..1] } else { &self.zero_points };
        let zero_points = b.integer_vector(DType::I32, zero_points)?;
        let mut lay = |vector| {
            if b.ty(vector).elements() == 1 { b.reshape(vector, shape![]) } else { b.along(vector, self.axis, rank) }
        };
        Ok([lay(scales)?, lay(zero_points)?])
    }
}

/// Keeps stored integers within what some bounds become.
pub fn clamp(b: &mut GraphBuilder, stored: ValueId, own: Affine, bounds: [f64; 2]) -> Result<ValueId> {
    if own.limits(bounds) == own.range() {
        return Ok(stored);
    }
    let [min, max] = own.limits(bounds).map(|limit| Scalar::int(own.dtype, limit));
    b.infer_like_input(Op::Clamp { min, max, nan_mode: NanMode::Propagate }, &[stored])
}

/// Scales integers less a zero point to the node's result, and applies its activation.
pub fn finish(
    b: &mut GraphBuilder,
    node: &Node,
    value: ValueId,
    zero_point: i64,
    multipliers: &[Multiplier],
) -> Result<ValueId> {
    let to = Affine::result(node)?;
    let rounding = if b.dtype(value) == DType::I48 { Rounding::Single } else { Rounding::Double };
    let stored = b.rescale(value, multipliers, rounding, [zero_point, to.zero_point], to.dtype)?;
    clamp(b, stored, to, Fused::bounds(node)?)
}

/// An operand as `f32`, whether it is quantized or of floats.
pub fn dequantized(b: &mut GraphBuilder, node: &Node, index: usize) -> Result<ValueId> {
    let stored = node.input(index)?;
    if b.dtype(stored).is_float() {
        return b.convert(stored, DType::F32);
    }
    let [scale, zero_point] = Channels::of(&node.operand(index)?.ty, &b.shape(stored))?.tensors(b, b.rank(stored))?;
    b.dequantize(Scaled::new(stored, scale, Some(zero_point)))
}

pub fn dequantize(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let floats = dequantized(b, node, 0)?;
    b.convert(floats, node.declared(0).dtype()?.max(DType::F16))
}

pub fn quantize(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, (dtype, _)) = (node.input(0)?, signed(node.declared(0))?);
    if !b.dtype(x).is_float() {
        let (from, to) = (Affine::operand(node, 0)?, Affine::result(node)?);
        return if from == to { Ok(x) } else { finish(b, node, x, from.zero_point, &[multiplier(from.ratio(to))]) };
    }
    ensure!(dtype.is_integer() && dtype.bits() <= 16, "cannot quantize to {dtype}");
    let [scale, zero_point] = Channels::of(node.declared(0), &b.shape(x))?.tensors(b, b.rank(x))?;
    let (least, greatest) = dtype.integer_range();
    b.apply([x, scale, zero_point], |[x, scale, zero_point]| {
        let steps = (x.convert(DType::F32) / scale).unary(UnaryOp::RoundAway) + zero_point.convert(DType::F32);
        steps.clamp(least as i64, greatest as i64).convert(DType::I32).convert(dtype)
    })
}

/// Rounds floats to the steps of a range, which is first moved so that 0 is one of them.
pub fn fake_quantize(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (inputs, bits) = (plain(b, node, Domain::Float)?, node.get_or("bits", 0i64)?);
    ensure!((2..=16).contains(&bits), "expected 2 to 16 bits, found {bits}");
    let [low, high] = [node.get_or("min", 0.0)?, node.get_or("max", 0.0)?].map(|bound: f64| bound as f32);
    let (first, last) = (f32::from(u8::from(node.flag("narrow_range")?)), ((1 << bits) - 1) as f32);
    let scale = (high - low) / (last - first);
    let zero_point = (first - low / scale).max(first).min(last).round();
    let [low, high] = [first, last].map(|end| f64::from((end - zero_point) * scale));
    b.apply(inputs, |[x]| {
        ((x.clamp(low, high) - low) * f64::from(1.0 / scale)).unary(UnaryOp::RoundAway) * f64::from(scale) + low
    })
}
