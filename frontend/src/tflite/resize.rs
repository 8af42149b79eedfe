//! Resizing of images.

use itertools::{Itertools, iproduct};
use tosa_aot_ir::graph::{Formula, ValueId};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Scalar, Size, ensure};

use super::fixed;
use super::operands::{check_sizes, sizes};
use crate::build::{Expr, GraphBuilder, Sampling, check_table};
use crate::convert::Node;
use crate::error::Result;

/// One axis. Outputs lie `span / steps` inputs apart.
#[derive(Clone, Copy)]
struct Axis {
    inputs: Size,
    outputs: Size,
    span: Size,
    steps: Size,
    aligns_corners: bool,
    /// What is added to a place to reach the center of its pixel.
    center: f64,
}

/// Each formula takes the number of an output, as `i32`.
impl Axis {
    fn both(b: &mut GraphBuilder, node: &Node) -> Result<[Self; 2]> {
        let (shape, size) = (b.extents::<4>("the input", node.input(0)?)?, sizes(b, node, "the size", 1)?);
        check_sizes(b, "the size", &size, 2, 1)?;
        size.iter().try_for_each(|outputs| check_table(&[outputs.most()]))?;
        ensure!(!shape.contains(&Size::ZERO), "the input is empty");
        let (aligns_corners, center) =
            (node.flag("align_corners")?, if node.flag("half_pixel_centers")? { 0.5 } else { 0.0 });
        Ok([0, 1].map(|axis| {
            let (inputs, outputs) = (shape[axis + 1], size[axis]);
            let less = (outputs - 1).clamp(0, i64::from(aligns_corners));
            Self { inputs, outputs, span: inputs - less, steps: outputs - less, aligns_corners, center }
        }))
    }

    /// The axis at its longest, if its positions are the same for every size.
    fn longest(self) -> Option<Self> {
        let [inputs, outputs, span, steps] =
            [self.inputs, self.outputs, self.span, self.steps].map(|size| Size::from(size.most()));
        (self.span * steps == self.steps * span).then_some(Self { inputs, outputs, span, steps, ..self })
    }

    /// Each step is rounded to `f32` from `f64`, so that none is fused with the next.
    fn position(self, output: Expr) -> Expr {
        let narrow = |x| Expr::convert(x, DType::F32).convert(DType::F64);
        let output = narrow(output);
        let ratio = narrow(narrow(output.lift(self.span)) / narrow(output.lift(self.steps)));
        narrow(narrow(output + self.center) * ratio)
    }

    fn nearest(self, output: Expr) -> Expr {
        let rounding = if self.aligns_corners { UnaryOp::RoundAway } else { UnaryOp::Floor };
        self.position(output).unary(rounding).convert(DType::I32).min(self.inputs - 1)
    }

    /// Where an output lies between the centers of the inputs, as `f64`.
    fn between(self, output: Expr, in_fixed_point: bool) -> Expr {
        if !in_fixed_point {
            return (self.position(output) - self.center).convert(DType::F32).convert(DType::F64);
        }
        let step = (self.span * 1024 + self.steps / 2) / self.steps;
        let start = if self.center > 0.0 { step / 2 - 512 } else { Size::ZERO };
        (output.convert(DType::I64) * step + start).convert(DType::F64) / 1024
    }

    /// The place of the first or the second neighbor, and its weight: in 1024ths, or else a float.
    fn neighbor(self, output: Expr, is_second: bool, in_fixed_point: bool) -> [Expr; 2] {
        let (at, whole) = (self.between(output, in_fixed_point), if in_fixed_point { 1024 } else { 1 });
        let [first, second] =
            [UnaryOp::Floor, UnaryOp::Ceil].map(|round| at.unary(round).convert(DType::I32).clamp(0, self.inputs - 1));
        let far = (at - first.convert(DType::F64)) * whole;
        if is_second { [second, far] } else { [first, far.lift(whole) - far] }
    }

    /// What a formula of fixed sizes gives for each output.
    fn tabulate(self, formula: &Formula) -> impl Iterator<Item = Vec<Scalar>> {
        (0..self.outputs.most()).map(|output| formula.evaluate(&[Scalar::int(DType::I32, output)]))
    }

    /// A vector for each result of a formula.
    fn compute(self, b: &mut GraphBuilder, formula: &Formula) -> Result<Vec<ValueId>> {
        let outputs = b.coordinates(DType::I32, [self.outputs], 0)?;
        b.map(formula, &[outputs])
    }

    fn nearest_sampling(self, b: &mut GraphBuilder) -> Result<Sampling> {
        let formula = |axis: Self| Formula::new(&[DType::I32], |output| axis.nearest(output[0]));
        let Some(longest) = self.longest() else {
            return Ok(Sampling::Computed { places: self.compute(b, &formula(self))?[0], weights: Vec::new() });
        };
        let places = self.tabulate(&formula(longest)).map(|place| place[0].to_i64()).collect();
        Ok(Sampling::Nearest { places, count: self.outputs })
    }

    fn linear_sampling(self, b: &mut GraphBuilder) -> Result<Sampling> {
        if self.longest().is_some() {
            let step = self.span.most() as f64 / self.steps.most() as f64;
            return Ok(Sampling::Linear { start: self.center * (step - 1.0), step, count: self.outputs });
        }
        let formula = Formula::of_many(&[DType::I32], |output| {
            let at = self.between(output[0], false);
            let far = (at - at.unary(UnaryOp::Floor)).convert(DType::F32);
            vec![at.unary(UnaryOp::Floor).convert(DType::I32), far.lift(1) - far, far]
        });
        let vectors = self.compute(b, &formula)?;
        Ok(Sampling::Computed { places: vectors[0], weights: vectors[1..].to_vec() })
    }

    /// For each output, its first or its second neighbor along an axis of `x`, and a vector of the weights.
    fn neighbors(
        self,
        b: &mut GraphBuilder,
        (x, axis): (ValueId, usize),
        is_second: bool,
        working: DType,
    ) -> Result<[ValueId; 2]> {
        let formula = Formula::of_many(&[DType::I32], |output| {
            let [place, weight] = self.neighbor(output[0], is_second, working.is_integer());
            vec![place, weight.convert(working)]
        });
        if self.inputs.varies() || self.outputs.varies() {
            let vectors = self.compute(b, &formula)?;
            return Ok([b.take_near(x, axis, vectors[0], 0)?, vectors[1]]);
        }
        let rows = self.tabulate(&formula).collect_vec();
        let taken = b.take_places(x, axis, &rows.iter().map(|row| row[0].to_i64()).collect_vec())?;
        Ok([taken, b.table(working, &[rows.len() as i64], rows.iter().map(|row| row[1].to_f64()))?])
    }
}

pub fn nearest(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [down, across] = Axis::both(b, node)?.map(|axis| axis.nearest_sampling(b));
    b.resample(node.input(0)?, &[(1, down?), (2, across?)])
}

pub fn bilinear(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, axes) = (node.input(0)?, Axis::both(b, node)?);
    let dtype = b.dtype(x);
    if dtype.is_float() {
        let [down, across] = axes.map(|axis| axis.linear_sampling(b));
        return b.resample(x, &[(1, down?), (2, across?)]);
    }
    // Unsigned bytes are weighted in floats, and signed integers in fixed point.
    let is_unsigned = node.operand(0)?.ty.dtype()? == DType::U8;
    ensure!(is_unsigned || matches!(dtype, DType::I8 | DType::I16), "cannot interpolate {dtype}");
    let working = if is_unsigned {
        DType::F32
    } else if dtype == DType::I8 {
        DType::I32
    } else {
        DType::I64
    };
    let stored = if is_unsigned && dtype == DType::I8 { b.unsigned_bytes(x)? } else { x };
    let sum =
        if is_unsigned { weighted_floats(b, stored, axes)? } else { weighted_integers(b, stored, axes, working)? };
    b.apply([sum], |[sum]| match working {
        DType::F32 => (sum + 0.5).convert(DType::U8),
        DType::I32 => fixed::shift_down(sum, sum.lift(20)).convert(dtype),
        _ => ((sum + (1i64 << 19) - sum.lt(0).convert(working)) >> 20).convert(dtype),
    })
}

/// Integers may be summed in any order, so one axis is done after the other. Sampling along a row is the slower pass,
/// and runs where there are fewer rows.
fn weighted_integers(b: &mut GraphBuilder, x: ValueId, axes: [Axis; 2], working: DType) -> Result<ValueId> {
    let order = if axes[0].outputs.most() < axes[0].inputs.most() { [1, 2] } else { [2, 1] };
    order.into_iter().try_fold(x, |x, axis| {
        let mut terms = Vec::new();
        for is_second in [false, true] {
            let [taken, weights] = axes[axis - 1].neighbors(b, (x, axis), is_second, working)?;
            let weights = b.along(weights, axis, 4)?;
            terms.push(b.apply([taken, weights], |[x, weight]| x.convert(working) * weight)?);
        }
        b.sum_of(&terms)
    })
}

/// Each of the four terms is rounded as TFLite rounds it.
fn weighted_floats(b: &mut GraphBuilder, x: ValueId, axes: [Axis; 2]) -> Result<ValueId> {
    let mut terms = Vec::new();
    for (column, row) in iproduct!(0..2, 0..2) {
        let mut inputs = [x; 3];
        for (axis, side) in [(1, row), (2, column)] {
            let [taken, weights] = axes[axis - 1].neighbors(b, (inputs[0], axis), side == 1, DType::F32)?;
            (inputs[0], inputs[axis]) = (taken, b.along(weights, axis, 4)?);
        }
        terms.push(b.apply(inputs, |[x, down, across]| {
            // A product of `f32` could be fused with the sum, and would then miss a rounding.
            ((x.convert(DType::F32) * down).convert(DType::F64) * across.convert(DType::F64)).convert(DType::F32)
        })?);
    }
    b.sum_of(&terms)
}
