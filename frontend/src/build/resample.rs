//! Resizing, from where each output samples its axis. It becomes `tosa.resize` wherever that takes the same samples.

use itertools::Itertools;
use tosa_aot_ir::graph::{Op, Resize, ResizeMode, ValueId};
use tosa_aot_ir::{DType, Size, ensure};

use super::GraphBuilder;
use crate::error::Result;

/// The greatest numerator of TOSA's scales.
const FINEST_UNIT: i64 = 2048;
/// Along an axis that varies, the most outputs after which the pattern of nearest places is expected to repeat.
const LONGEST_PERIOD: i64 = 32;

/// How the outputs along one axis follow from the inputs. A place outside the axis stands for its nearest end.
/// A table has a row for as many outputs as there can be, and the first `count` are used.
#[derive(Clone)]
pub enum Sampling {
    /// Each output is the element at its place.
    Nearest { places: Vec<i64>, count: Size },
    /// Output `i` lies at `start + i * step`, between two elements.
    Linear { start: f64, step: f64, count: Size },
    /// Each output is a weighted sum of neighbors, from its place on.
    Weighted { places: Vec<i64>, weights: Vec<Vec<f64>>, count: Size },
    /// For places that depend on sizes: a vector of `i32`, and a vector of floats for each neighbor from there on.
    /// With no weights, each output is the element at its place.
    Computed { places: ValueId, weights: Vec<ValueId> },
}

/// Output `i` lies at `(i * step + offset) / unit`.
#[derive(Clone, Copy)]
struct Grid {
    unit: i64,
    step: i64,
    offset: i64,
    count: Size,
}

impl Grid {
    /// How far the last output lies past the last input.
    fn overhang(self, extent: Size) -> Size {
        (self.count - 1) * self.step + self.offset - (extent - 1) * self.unit
    }

    fn border(self, extent: Size) -> i64 {
        self.overhang(extent).most()
    }

    /// Whether it is within TOSA's bounds, and one border gives the right count for every extent.
    fn suits(self, extent: Size) -> bool {
        let Self { unit, step, offset, .. } = self;
        (1..16 * unit).contains(&step)
            && (-unit..16 * unit).contains(&offset)
            && (-16 * unit..unit).contains(&self.border(extent))
            && self.border(extent) - step < self.overhang(extent).least()
    }
}

impl Sampling {
    fn is_identity(&self, extent: Size) -> bool {
        match *self {
            Self::Nearest { ref places, count } => count == extent && places.iter().copied().eq(0..count.most()),
            Self::Linear { start, step, count } => count == extent && start == 0.0 && (step == 1.0 || count == 1),
            Self::Weighted { .. } | Self::Computed { .. } => false,
        }
    }

    /// The grid on which `tosa.resize` takes these samples.
    fn grid(&self, extent: Size) -> Option<(ResizeMode, Grid)> {
        match *self {
            Self::Linear { start, step, count } => {
                let in_units = |unit: i64| {
                    let [step_units, offset] = [step, start].map(|length| (length * unit as f64).round());
                    let drift = (step_units / unit as f64 - step).abs() * count.most() as f64;
                    let error = drift + (offset / unit as f64 - start).abs();
                    let is_close = error < 1e-6 && step_units.abs() < 1e6 && offset.abs() < 1e6;
                    is_close.then_some(Grid { unit, step: step_units as i64, offset: offset as i64, count })
                };
                (1..=FINEST_UNIT).find_map(in_units).map(|grid| (ResizeMode::Bilinear, grid))
            }
            Self::Nearest { ref places, count } => {
                let (inputs, outputs) = (extent.most(), count.most());
                let ratios = if extent.is_fixed() {
                    vec![(inputs, outputs), (inputs - 1, outputs - 1)]
                } else {
                    // The count is rounded, so the bounds give the ratio only roughly.
                    let ratio = |period| ((inputs * period + outputs / 2) / outputs.max(1), period);
                    (1..=LONGEST_PERIOD).map(ratio).collect()
                };
                let ratios = ratios.into_iter().filter(|&(inputs, outputs)| inputs > 0 && outputs > 0);
                let mut grids = ratios.filter_map(|ratio| nearest_grid(places, count, inputs, ratio));
                grids.find(|grid| extent.is_fixed() || grid.suits(extent)).map(|grid| (ResizeMode::Nearest, grid))
            }
            Self::Weighted { .. } | Self::Computed { .. } => None,
        }
        .filter(|(_, grid)| grid.suits(extent))
    }
}

/// The grid with a step of `inputs / outputs` whose nearest elements are `places`, on an axis of up to `extent`.
fn nearest_grid(places: &[i64], count: Size, extent: i64, (inputs, outputs): (i64, i64)) -> Option<Grid> {
    let unit = (1..=FINEST_UNIT).find(|unit| unit * inputs % outputs == 0)?;
    let step = unit * inputs / outputs;
    let (mut least, mut most) = (-unit, 16 * unit - 1);
    for (output, &place) in (0..).zip(places) {
        let first = place * unit - output * step - unit / 2;
        least = if place > 0 { least.max(first) } else { least };
        most = if place < extent - 1 { most.min(first + unit - 1) } else { most };
    }
    (least <= most).then(|| Grid { unit, step, offset: 0.clamp(least, most), count })
}

impl GraphBuilder<'_> {
    /// The axes are in rising order. Any sampling but the nearest takes floats.
    pub fn resample(&mut self, mut value: ValueId, samplings: &[(usize, Sampling)]) -> Result<ValueId> {
        let shape = self.shape(value);
        let mut left = samplings.iter().filter(|(axis, sampling)| !sampling.is_identity(shape[*axis])).collect_vec();
        while let Some(&(axis, ref sampling)) = left.pop() {
            ensure!(shape[axis] != 0, "axis {axis} is empty, so it cannot be resized");
            let Some((mode, across)) = sampling.grid(shape[axis]) else {
                value = self.sample_axis(value, axis, sampling)?;
                continue;
            };
            let before = left.last().filter(|(other, _)| other + 1 == axis && shape[*other] != 0);
            let down =
                before.and_then(|(other, sampling)| sampling.grid(shape[*other])).filter(|&(own, _)| own == mode);
            left.truncate(left.len() - usize::from(down.is_some()));
            value = self.resize(value, axis, mode, down.map(|(_, grid)| grid), across)?;
        }
        Ok(value)
    }

    /// Resizes `axis` on the grid `across`, and the axis before it on the grid `down`, if there is one.
    fn resize(
        &mut self,
        value: ValueId,
        axis: usize,
        mode: ResizeMode,
        down: Option<Grid>,
        across: Grid,
    ) -> Result<ValueId> {
        let (mut shape, first) = (self.shape(value), axis - usize::from(down.is_some()));
        let sides: [Size; 2] = [shape[first..axis].iter().product(), shape[axis]];
        let [outer, inner] = [&shape[..first], &shape[axis + 1..]].map(|part| part.iter().product());
        let grids = [down.unwrap_or(Grid { unit: 1, step: 1, offset: 0, count: Size::ONE }), across];
        let resize = Resize {
            numerator: grids.map(|grid| grid.unit),
            denominator: grids.map(|grid| grid.step),
            offset: grids.map(|grid| grid.offset),
            border: [0, 1].map(|side| grids[side].border(sides[side])),
            mode,
        };
        let image = self.reshape(value, [outer, sides[0], sides[1], inner])?;
        let resized = self.infer_like_input(Op::Resize(resize), &[image])?;
        shape.splice(first..=axis, down.iter().chain([&across]).map(|grid| grid.count));
        self.reshape(resized, shape)
    }

    fn sample_axis(&mut self, value: ValueId, axis: usize, sampling: &Sampling) -> Result<ValueId> {
        match *sampling {
            Sampling::Nearest { ref places, count } => self.take_listed(value, axis, places, count, 0),
            Sampling::Linear { start, step, count } => {
                let positions = (0..count.most()).map(|output| start + output as f64 * step);
                let weights = positions.clone().map(|at| vec![1.0 - (at - at.floor()), at - at.floor()]).collect();
                let places = positions.map(|at| at.floor() as i64).collect();
                self.sample_axis(value, axis, &Sampling::Weighted { places, weights, count })
            }
            Sampling::Weighted { ref places, ref weights, count } => {
                self.weigh_taps(value, axis, weights.first().map_or(1, Vec::len), |this, wide, tap| {
                    let samples = this.take_listed(wide, axis, places, count, tap as i64)?;
                    let column = weights.iter().map(|row| row[tap]);
                    let factors = this.table(this.dtype(wide), &[places.len() as i64], column)?;
                    Ok([samples, this.slice_axis(factors, 0, 0, count)?])
                })
            }
            Sampling::Computed { places, ref weights } if weights.is_empty() => self.take_near(value, axis, places, 0),
            Sampling::Computed { places, ref weights } => {
                self.weigh_taps(value, axis, weights.len(), |this, wide, tap| {
                    Ok([this.take_near(wide, axis, places, tap as i64)?, this.convert(weights[tap], this.dtype(wide))?])
                })
            }
        }
    }

    /// `tap` is given the value in at least 32 bits, and returns the samples of one tap and a vector of their weights.
    fn weigh_taps(
        &mut self,
        value: ValueId,
        axis: usize,
        taps: usize,
        tap: impl Fn(&mut Self, ValueId, usize) -> Result<[ValueId; 2]>,
    ) -> Result<ValueId> {
        let (wide, mut terms) = (self.convert(value, self.dtype(value).max(DType::F32))?, Vec::new());
        for number in 0..taps {
            let [samples, factors] = tap(self, wide, number)?;
            let factors = self.along(factors, axis, self.rank(value))?;
            terms.push(self.elementwise([samples, factors], |[sample, factor]| sample * factor)?);
        }
        let sum = self.sum_of(&terms)?;
        self.convert(sum, self.dtype(value))
    }

    /// As [`Self::take_near`], for the first `count` places of a list.
    fn take_listed(&mut self, value: ValueId, axis: usize, places: &[i64], count: Size, shift: i64) -> Result<ValueId> {
        let extent = self.shape(value)[axis];
        let places = places.iter().map(|place| place.saturating_add(shift).clamp(0, extent.most() - 1)).collect_vec();
        if extent.is_fixed() && count.is_fixed() {
            return self.take_places(value, axis, &places);
        }
        let places = self.integer_vector(DType::I32, &places)?;
        let places = self.slice_axis(places, 0, 0, count)?;
        self.take_near(value, axis, places, 0)
    }

    /// The elements `shift` past a vector of places along an axis, or at its nearest end.
    pub fn take_near(&mut self, value: ValueId, axis: usize, places: ValueId, shift: i64) -> Result<ValueId> {
        let extent = self.shape(value)[axis];
        self.require_at_most(1, extent)?;
        let places = self.elementwise([places], |[place]| place.clamp(-shift, extent - 1 - shift) + shift)?;
        self.take_indices(value, axis, places, 0)
    }

    /// The sum of at least one tensor, in order.
    pub fn sum_of(&mut self, terms: &[ValueId]) -> Result<ValueId> {
        terms[1..].iter().try_fold(terms[0], |sum, &term| self.apply([sum, term], |[sum, term]| sum + term))
    }
}
