//! How long each axis becomes, and by what scale.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Size, ensure};

use super::real::Real;
use crate::build::axes::check_numbers;
use crate::build::{Domain, GraphBuilder, check_table};
use crate::convert::Node;
use crate::error::Result;
use crate::onnx::extents::{data_operand, entries, measured_extent, required_sizes};
use crate::onnx::operands::scalar;

/// One axis that is resized.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub inputs: Size,
    pub outputs: Size,
    pub scale: Scale,
    /// The part of the input that a crop covers, as fractions of it.
    pub region: [f64; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Fixed(f64),
    /// An `f64` with no axes, and a number that it is not below.
    Computed {
        value: ValueId,
        least: f64,
    },
}

impl Scale {
    pub fn value(self, b: &mut GraphBuilder) -> Result<ValueId> {
        match self {
            Self::Fixed(scale) => b.number(DType::F64, scale),
            Self::Computed { value, .. } => Ok(value),
        }
    }

    pub fn least(self) -> f64 {
        let (Self::Fixed(least) | Self::Computed { least, .. }) = self;
        least
    }

    fn between(b: &mut GraphBuilder, inputs: Size, outputs: Size) -> Result<Self> {
        if inputs == outputs {
            return Ok(Self::Fixed(1.0));
        }
        if outputs * inputs.most() == inputs * outputs.most() {
            return Ok(Self::Fixed(outputs.most() as f64 / inputs.most() as f64));
        }
        let lengths = [b.size_scalar(DType::I64, outputs)?, b.size_scalar(DType::I64, inputs)?];
        let value = b.apply(lengths, |[outputs, inputs]| outputs.convert(DType::F64) / inputs.convert(DType::F64))?;
        Ok(Self::Computed { value, least: outputs.least().max(1) as f64 / inputs.most().max(1) as f64 })
    }
}

impl Stretch {
    fn new(inputs: Size, outputs: Size, scale: Scale) -> Self {
        Self { inputs, outputs, scale, region: [0.0, 1.0] }
    }

    pub fn changes_nothing(&self) -> bool {
        self.inputs == self.outputs && self.scale == Scale::Fixed(1.0) && self.region == [0.0, 1.0]
    }
}

pub fn numbers(b: &GraphBuilder, what: &str, value: ValueId) -> Result<Vec<f64>> {
    ensure!(b.ty(value).most_elements() <= 1024, "expected a few numbers for {what}, found a {}", b.ty(value));
    Ok(b.constant_tensor(what, value)?.scalars().map(|number| number.to_f64()).collect())
}

/// Each of `axes` is an axis of the input with its extent.
pub fn by_scales(b: &mut GraphBuilder, node: &Node, axes: &[(usize, Size)], index: usize) -> Result<Vec<Stretch>> {
    let operand = node.optional_input(index)?;
    if let Some(scales) = operand.filter(|&scales| !b.is_fixed(scales)) {
        Domain::Float.check(b, &[scales])?;
        b.check_shape("the scales", scales, [axes.len() as i64])?;
        let stretch = |(entry, &axis): (i64, _)| {
            let scale = b.slice_axis(scales, 0, entry, 1)?;
            let scale = scalar(b, scale)?;
            match b.uniform(scale).map(|scale| scale.to_f64()).filter(|&scale| scale > 0.0 && scale.is_finite()) {
                Some(scale) => by_fixed_scale(b, node, axis, scale),
                None => by_computed_scale(b, node, axis, scale),
            }
        };
        return (0..).zip(axes).map(stretch).collect();
    }
    let scales = operand.map_or_else(|| node.get("scales"), |scales| numbers(b, "the scales", scales))?;
    let are_valid = scales.len() == axes.len() && scales.iter().all(|&scale| scale > 0.0 && scale.is_finite());
    ensure!(are_valid, "expected {} positive scales, found {scales:?}", axes.len());
    izip!(axes, scales).map(|(&axis, scale)| by_fixed_scale(b, node, axis, scale)).collect()
}

fn by_fixed_scale(b: &mut GraphBuilder, node: &Node, (axis, inputs): (usize, Size), scale: f64) -> Result<Stretch> {
    let stretched = |inputs: i64| (inputs as f32 * scale as f32) as i64;
    let outputs = match inputs.as_fixed() {
        _ if scale == 1.0 => inputs,
        Some(inputs) => stretched(inputs).into(),
        None => {
            check_table(&[inputs.most()])?;
            // The product is rounded to `f32`, and a fraction must agree with that at every extent.
            let agrees = |&[times, unit]: &[i64; 2]| {
                (inputs.least()..=inputs.most()).all(|extent| extent.saturating_mul(times) / unit == stretched(extent))
            };
            match as_fraction(scale).filter(agrees) {
                Some([times, unit]) => inputs * times / unit,
                None => {
                    let scale = b.number(DType::F32, scale)?;
                    measured_product(b, node, (axis, inputs), scale, Some(stretched(inputs.most()).into()))?
                }
            }
        }
    };
    Ok(Stretch::new(inputs, outputs, Scale::Fixed(scale)))
}

/// The simplest fraction that rounds to the same `f32`.
fn as_fraction(scale: f64) -> Option<[i64; 2]> {
    const FINEST_UNIT: i64 = 1 << 14;
    let mut fractions = (1..=FINEST_UNIT).map(|unit| [(scale * unit as f64).round() as i64, unit]);
    fractions.find(|&[times, unit]| (times as f64 / unit as f64) as f32 == scale as f32)
}

fn by_computed_scale(b: &mut GraphBuilder, node: &Node, axis: (usize, Size), scale: ValueId) -> Result<Stretch> {
    let (inputs, outputs) = (axis.1, measured_product(b, node, axis, scale, None)?);
    let scale = Scale::Computed { value: b.convert(scale, DType::F64)?, least: 1.0 / inputs.most().max(1) as f64 };
    Ok(Stretch::new(inputs, outputs, scale))
}

fn measured_product(
    b: &mut GraphBuilder,
    node: &Node,
    (axis, inputs): (usize, Size),
    scale: ValueId,
    most: Option<Size>,
) -> Result<Size> {
    let factors = [b.size_scalar(DType::I64, inputs)?, scale];
    let found = b.apply(factors, |[inputs, scale]| {
        (inputs.convert(DType::F32) * scale.convert(DType::F32)).convert(DType::I64)
    })?;
    measured_extent(b, node, axis, found, most)
}

/// Chooses between the scales of two axes, so that all have one.
#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    NotLarger,
    NotSmaller,
}

impl Policy {
    fn choose<N: Real>(self, a: N, b: N) -> N {
        if self == Self::NotLarger { a.if_at_most(b, a, b) } else { a.if_at_most(b, b, a) }
    }
}

pub fn by_sizes(
    b: &mut GraphBuilder,
    node: &Node,
    axes: &[(usize, Size)],
    policy: Option<Policy>,
) -> Result<Vec<Stretch>> {
    let sizes: Vec<_> = match data_operand(b, node, 3)?.filter(|_| policy.is_none()) {
        Some(sizes) => {
            b.check_shape("the sizes", sizes, [axes.len() as i64])?;
            let entries = entries(b, "sizes", sizes)?;
            izip!(axes, entries).map(|(&(axis, _), entry)| measured_extent(b, node, axis, entry, None)).try_collect()?
        }
        None => required_sizes(b, node, "sizes", 3)?,
    };
    check_numbers("sizes", &sizes, axes.len(), 0)?;
    let stretch = |(&(_, inputs), outputs)| Ok(Stretch::new(inputs, outputs, Scale::between(b, inputs, outputs)?));
    let own = izip!(axes, sizes).map(stretch).collect::<Result<Vec<_>>>()?;
    let Some(policy) = policy.filter(|_| !own.is_empty()) else { return Ok(own) };

    let least = own.iter().map(|it| it.scale.least()).reduce(|a, b| policy.choose(a, b)).expect("there is an axis");
    if own.iter().all(|it| it.inputs.is_fixed() && it.outputs.is_fixed()) {
        let outputs = |inputs: Size| Size::from((least * inputs.most() as f64).round() as i64);
        return Ok(own.iter().map(|it| Stretch::new(it.inputs, outputs(it.inputs), Scale::Fixed(least))).collect());
    }
    let scales: Vec<_> = own.iter().map(|it| it.scale.value(b)).try_collect()?;
    let value =
        b.elementwise_many(&scales, |all| Vec::from_iter(all.iter().copied().reduce(|a, b| policy.choose(a, b))))?[0];
    let greatest = own.iter().map(|it| it.outputs.ceil_div(it.inputs.least().max(1))).fold(Size::ZERO, Size::max);
    let stretch = |(&(axis, inputs), own): (&(usize, Size), &Stretch)| {
        let found = b.apply([value], |[scale]| (scale * inputs).unary(UnaryOp::RoundAway).convert(DType::I64))?;
        let most = if policy == Policy::NotLarger { own.outputs } else { inputs * greatest };
        Ok(Stretch::new(inputs, measured_extent(b, node, axis, found, Some(most))?, Scale::Computed { value, least }))
    };
    izip!(axes, &own).map(stretch).collect()
}
