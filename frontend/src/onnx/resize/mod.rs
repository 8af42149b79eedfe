//! `Resize` and `Upsample`: where each output samples the input, by each of their modes.

mod real;
mod stretch;

use std::convert::identity;

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, ensure};

use self::real::Real;
use self::stretch::{Policy, Scale, Stretch, by_scales, by_sizes, numbers};
use super::operands::{channels_first, channels_last, given, opset};
use crate::build::axes::signed_axes;
use crate::build::{Domain, Expr, GraphBuilder, Sampling, check_table};
use crate::convert::Node;
use crate::error::{Result, refuse};

/// So few would not fill a vector, and a picture comes and goes as planes.
const MOST_CHANNELS_OF_A_PICTURE: i64 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Filter {
    /// With the function that rounds a position.
    Nearest(Rounding),
    Linear,
    /// With the coefficient `a`.
    Cubic(f64),
}

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    HalfDown,
    HalfUp,
    Down,
    Up,
    /// Before opset 11: up where the axis shrinks, and down where it grows.
    ByScale,
}

/// The attribute `coordinate_transformation_mode`.
#[derive(Clone, Copy, PartialEq)]
enum Coordinates {
    HalfPixel,
    Symmetric,
    Torch,
    HalfPixelForNearest,
    AlignCorners,
    Asymmetric,
    Crop,
}

struct Method {
    filter: Filter,
    coordinates: Coordinates,
    antialiases: bool,
    excludes_outside: bool,
    /// What a crop gives outside the input.
    outside: f64,
}

/// One output of a [`Stretch`], with the numbers that its position follows from.
#[derive(Clone, Copy)]
struct Sample<N> {
    output: N,
    inputs: N,
    outputs: N,
    scale: N,
    region: [f64; 2],
}

pub fn upsample(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let modes =
        [("nearest", Filter::Nearest(Rounding::ByScale)), ("linear", Filter::Linear), ("bilinear", Filter::Linear)];
    let method = Method {
        filter: node.choice("mode", &modes)?,
        coordinates: Coordinates::Asymmetric,
        antialiases: false,
        excludes_outside: false,
        outside: 0.0,
    };
    let stretches = by_scales(b, node, &b.shape(x).into_iter().enumerate().collect_vec(), 1)?;
    method.apply(b, x, stretches.into_iter().enumerate().collect())
}

pub fn resize(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    if opset(node) < 11 {
        return upsample(b, node);
    }
    let (x, method) = (node.input(0)?, Method::of(node)?);
    let axes = signed_axes(&node.get_or("axes", (0..b.rank(x) as i64).collect_vec())?, b.rank(x))?;
    let extents = axes.iter().map(|&axis| (axis, b.shape(x)[axis])).collect_vec();
    let policies =
        [("stretch", None), ("not_larger", Some(Policy::NotLarger)), ("not_smaller", Some(Policy::NotSmaller))];
    let policy = node.choice("keep_aspect_ratio_policy", &policies)?;
    let mut stretches = match (given(b, node, 2)?, given(b, node, 3)?) {
        (_, Some(_)) => by_sizes(b, node, &extents, policy)?,
        (Some(_), None) => by_scales(b, node, &extents, 2)?,
        (None, None) => refuse!("it has neither scales nor sizes"),
    };
    if let Some(region) = given(b, node, 1)?.filter(|_| method.coordinates == Coordinates::Crop) {
        let ends = numbers(b, "`roi`", region)?;
        ensure!(ends.len() == 2 * axes.len(), "expected {} numbers in `roi`, found {}", 2 * axes.len(), ends.len());
        for (entry, stretch) in stretches.iter_mut().enumerate() {
            stretch.region = [ends[entry], ends[axes.len() + entry]];
        }
    }
    method.apply(b, x, izip!(axes, stretches).sorted_by_key(|&(axis, _)| axis).collect())
}

impl Method {
    fn of(node: &Node) -> Result<Self> {
        let roundings = [
            ("round_prefer_floor", Rounding::HalfDown),
            ("round_prefer_ceil", Rounding::HalfUp),
            ("floor", Rounding::Down),
            ("ceil", Rounding::Up),
        ];
        let filters = [
            ("nearest", Filter::Nearest(node.choice("nearest_mode", &roundings)?)),
            ("linear", Filter::Linear),
            ("cubic", Filter::Cubic(node.get_or("cubic_coeff_a", -0.75)?)),
        ];
        let transformations = [
            ("half_pixel", Coordinates::HalfPixel),
            ("half_pixel_symmetric", Coordinates::Symmetric),
            ("pytorch_half_pixel", Coordinates::Torch),
            ("tf_half_pixel_for_nn", Coordinates::HalfPixelForNearest),
            ("align_corners", Coordinates::AlignCorners),
            ("asymmetric", Coordinates::Asymmetric),
            ("tf_crop_and_resize", Coordinates::Crop),
        ];
        Ok(Self {
            filter: node.choice("mode", &filters)?,
            coordinates: node.choice("coordinate_transformation_mode", &transformations)?,
            antialiases: node.flag("antialias")?,
            excludes_outside: node.flag("exclude_outside")?,
            outside: node.get_or("extrapolation_value", 0.0)?,
        })
    }

    fn apply(&self, b: &mut GraphBuilder, x: ValueId, mut stretches: Vec<(usize, Stretch)>) -> Result<ValueId> {
        stretches.retain(|(_, it)| !it.changes_nothing());
        if let Some(moved) = self.on_integers(b, x, &stretches)? {
            return Ok(moved);
        }
        // Features are resized channels-last, as the layers around them are computed.
        let is_spatial = !stretches.is_empty() && stretches.iter().all(|&(axis, _)| axis >= 2);
        if is_spatial && b.shape(x)[1].most() > MOST_CHANNELS_OF_A_PICTURE {
            let image = channels_last(b, x)?;
            let resized = self.resample(b, image, &stretches.iter().map(|&(axis, it)| (axis - 1, it)).collect_vec())?;
            return channels_first(b, resized);
        }
        self.resample(b, x, &stretches)
    }

    /// The nearest of some integers stands for the nearest of their floats.
    fn on_integers(&self, b: &mut GraphBuilder, x: ValueId, stretches: &[(usize, Stretch)]) -> Result<Option<ValueId>> {
        let only_moves = matches!(self.filter, Filter::Nearest(_)) && self.coordinates != Coordinates::Crop;
        let Some(scaled) = super::quantization::per_tensor(b, x).filter(|_| only_moves) else { return Ok(None) };
        let stored = b.signed_bytes(scaled.stored)?;
        let moved = self.apply(b, stored, stretches.to_vec())?;
        super::dequantize_like(b, moved, scaled).map(Some)
    }

    fn resample(&self, b: &mut GraphBuilder, x: ValueId, stretches: &[(usize, Stretch)]) -> Result<ValueId> {
        let (dtype, is_nearest) = (b.dtype(x), matches!(self.filter, Filter::Nearest(_)));
        if !is_nearest {
            Domain::Number.check(b, &[x])?;
        }
        let samplings: Vec<_> =
            stretches.iter().map(|&(axis, it)| Result::<_>::Ok((axis, self.sampling(b, it, dtype)?))).try_collect()?;
        let input = if is_nearest || dtype.is_float() {
            x
        } else {
            b.convert(x, if dtype.bits() > 16 { DType::F64 } else { DType::F32 })?
        };
        let resized = b.resample(input, &samplings)?;
        let mut resized = b.cast(resized, dtype)?;
        for &(axis, stretch) in stretches.iter().filter(|_| self.coordinates == Coordinates::Crop) {
            let inside = self.lie_inside(b, stretch)?;
            let inputs = [b.along(inside, axis, b.rank(x))?, resized, b.number(dtype, self.outside)?];
            resized = b.apply(inputs, |[is_inside, x, outside]| is_inside.select(x, outside))?;
        }
        Ok(resized)
    }

    /// Where an output lies in the input. `round` is applied to each step of the arithmetic.
    fn position<N: Real>(&self, Sample { output, inputs, outputs, scale, region }: Sample<N>, round: fn(N) -> N) -> N {
        let [zero, half, one, start, end] = [0.0, 0.5, 1.0, region[0], region[1]].map(|value| output.number(value));
        let (last, scale) = (inputs - one, round(scale));
        let center = round((output + half) / scale);
        let unless_alone = |alone: N, position: N| outputs.if_at_most(one, alone, position);
        round(match self.coordinates {
            Coordinates::HalfPixel => center - half,
            Coordinates::Torch => unless_alone(zero, center - half),
            Coordinates::Symmetric => {
                let adjustment = round(outputs / round(scale * inputs));
                round(round(inputs * half * (one - adjustment)) + center) - half
            }
            Coordinates::HalfPixelForNearest => center,
            Coordinates::AlignCorners => unless_alone(zero, round(output * last) / (outputs - one)),
            Coordinates::Asymmetric => output / scale,
            Coordinates::Crop => unless_alone(
                half * round(start + end) * last,
                round(start * last) + round(round(round(output * round(end - start)) * last) / (outputs - one)),
            ),
        })
    }

    /// A position that is compared with a threshold is found in `f32`, so that ties fall as they do in ONNX Runtime.
    fn narrow_position<N: Real>(&self, sample: Sample<N>) -> N {
        self.position(sample, N::narrowed)
    }

    /// Whether each output lies within the input.
    fn lie_inside(&self, b: &mut GraphBuilder, stretch: Stretch) -> Result<ValueId> {
        if let Some(samples) = self.fixed_samples(stretch) {
            let is_inside = |sample: Sample<f64>| {
                (0.0..=(sample.inputs - 1.0).narrowed()).contains(&self.narrow_position(sample)).into()
            };
            return b.table(
                DType::Bool,
                &[stretch.outputs.most()],
                (0..stretch.outputs.most()).map(samples).map(is_inside),
            );
        }
        let inside = for_each_output(b, stretch, |sample| {
            let position = self.narrow_position(sample);
            vec![position.ge(0) & (sample.inputs - 1).ge(position)]
        })?;
        Ok(inside[0])
    }

    /// The sample of each output, if it lies at the same position in every call.
    fn fixed_samples(&self, stretch: Stretch) -> Option<impl Fn(i64) -> Sample<f64> + Copy + use<>> {
        let Stretch { inputs, outputs, scale: Scale::Fixed(scale), region } = stretch else { return None };
        let ignores_sizes = match self.coordinates {
            Coordinates::HalfPixel | Coordinates::HalfPixelForNearest | Coordinates::Asymmetric => true,
            Coordinates::Torch => outputs.least() > 1,
            Coordinates::Symmetric | Coordinates::AlignCorners | Coordinates::Crop => false,
        };
        let is_fixed = (inputs.is_fixed() && outputs.is_fixed()) || (ignores_sizes && !self.excludes_outside);
        let [inputs, outputs] = [inputs, outputs].map(|size| size.most() as f64);
        is_fixed.then_some(move |output: i64| Sample { output: output as f64, inputs, outputs, scale, region })
    }

    /// A filter that antialiases is widened to cover all the inputs.
    fn squeeze<N: Real>(&self, scale: N) -> N {
        let one = scale.number(1.0);
        if self.antialiases { scale.if_at_most(one, scale, one) } else { one }
    }

    /// The most inputs on each side of a position that have a weight.
    fn reach(&self, stretch: Stretch) -> Result<i64> {
        let support = if self.filter == Filter::Linear { 1.0 } else { 2.0 };
        let reach = (support / self.squeeze(stretch.scale.least())).ceil() as i64;
        check_table(&[stretch.outputs.most(), reach, 2])?;
        Ok(reach)
    }

    /// The first input that an output is made of, and the weights of it and of those after it.
    fn neighbors<N: Real>(&self, sample: Sample<N>, reach: i64) -> (N, Vec<N>) {
        let (position, squeeze) = (self.position(sample, identity), self.squeeze(sample.scale));
        let number = |value: i64| position.number(value as f64);
        let (first, zero) = (position.floor() + number(1 - reach), number(0));
        let weight = |tap: i64| {
            let place = first + number(tap);
            let weight = self.filter.weight(place.if_at_most(position, position - place, place - position) * squeeze);
            let if_inside = || zero.if_at_most(place, sample.inputs.if_at_most(place, zero, weight), zero);
            if self.excludes_outside { if_inside() } else { weight }
        };
        let weights = (0..2 * reach).map(weight).collect_vec();
        let total = weights.iter().fold(zero, |total, &weight| total + weight);
        (first, weights.into_iter().map(|weight| weight / total).collect())
    }

    fn sampling(&self, b: &mut GraphBuilder, stretch: Stretch, dtype: DType) -> Result<Sampling> {
        let (count, last) = (stretch.outputs, (stretch.inputs.most() - 1).max(0));
        check_table(&[count.most()])?;
        ensure!(stretch.region.iter().all(|end| end.abs() < 1e6), "`roi` lies far outside the input");
        let Some(sample) = self.fixed_samples(stretch) else { return self.computed_sampling(b, stretch, dtype) };
        let samples = (0..count.most()).map(sample);
        Ok(match self.filter {
            Filter::Nearest(rounding) => {
                let place =
                    |it: Sample<f64>| (rounding.apply(self.narrow_position(it), it.scale) as i64).clamp(0, last);
                Sampling::Nearest { places: samples.map(place).collect(), count }
            }
            Filter::Linear if self.squeeze(stretch.scale.least()) == 1.0 => {
                let [start, next] = [0, 1].map(|output| self.position(sample(output), identity));
                Sampling::Linear { start, step: if count.most() > 1 { next - start } else { 1.0 }, count }
            }
            Filter::Linear | Filter::Cubic(_) => {
                let reach = self.reach(stretch)?;
                let rows = samples.map(|sample| self.neighbors(sample, reach));
                let (places, weights) = rows.map(|(first, weights)| (first as i64, weights)).unzip();
                Sampling::Weighted { places, weights, count }
            }
        })
    }

    fn computed_sampling(&self, b: &mut GraphBuilder, stretch: Stretch, dtype: DType) -> Result<Sampling> {
        /// Each is a gather of its own.
        const MOST_NEIGHBORS: i64 = 256;
        if let Filter::Nearest(rounding) = self.filter {
            let places = for_each_output(b, stretch, |sample| {
                vec![rounding.apply(self.narrow_position(sample), sample.scale).convert(DType::I32)]
            })?;
            return Ok(Sampling::Computed { places: places[0], weights: Vec::new() });
        }
        let reach = self.reach(stretch)?;
        ensure!(
            2 * reach <= MOST_NEIGHBORS,
            "at a scale that varies, an output may be made of {} inputs, which is over the limit of {MOST_NEIGHBORS}",
            2 * reach
        );
        let working = if dtype.bits() > 16 && dtype != DType::F32 { DType::F64 } else { DType::F32 };
        let all = for_each_output(b, stretch, |sample| {
            let (first, weights) = self.neighbors(sample, reach);
            [first.convert(DType::I32)]
                .into_iter()
                .chain(weights.iter().map(|weight| weight.convert(working)))
                .collect()
        })?;
        Ok(Sampling::Computed { places: all[0], weights: all[1..].to_vec() })
    }
}

/// Vectors with an element for each output, which the call computes.
fn for_each_output(
    b: &mut GraphBuilder,
    Stretch { inputs, outputs, scale, region }: Stretch,
    write: impl for<'t> FnOnce(Sample<Expr<'t>>) -> Vec<Expr<'t>>,
) -> Result<Vec<ValueId>> {
    let operands = [b.coordinates(DType::F64, [outputs], 0)?, scale.value(b)?];
    b.elementwise_many(&operands, |all| {
        write(Sample {
            output: all[0],
            inputs: all[0].lift(inputs),
            outputs: all[0].lift(outputs),
            scale: all[1],
            region,
        })
    })
}

impl Filter {
    fn weight<N: Real>(self, distance: N) -> N {
        let number = |value: f64| distance.number(value);
        let (zero, one) = (number(0.0), number(1.0));
        let Self::Cubic(a) = self else { return distance.if_at_most(one, one - distance, zero) };
        let near = (number(a + 2.0) * distance - number(a + 3.0)) * distance * distance + one;
        let far = number(a) * (((distance - number(5.0)) * distance + number(8.0)) * distance - number(4.0));
        distance.if_at_most(one, near, number(2.0).if_at_most(distance, zero, far))
    }
}

impl Rounding {
    fn apply<N: Real>(self, position: N, scale: N) -> N {
        match self {
            Self::HalfDown => (position - position.number(0.5)).ceil(),
            Self::HalfUp => (position + position.number(0.5)).floor(),
            Self::Up => position.ceil(),
            Self::Down => position.floor(),
            Self::ByScale => scale.number(1.0).if_at_most(scale, position.floor(), position.ceil()),
        }
    }
}
