//! A general convolution, as TOSA's between changes of layout.

mod phases;
mod planes;
mod small_groups;
mod taps;

use itertools::izip;
use tosa_aot_ir::graph::{Convolution, Op, Slices, ValueId, Window};
use tosa_aot_ir::{DType, Scalar, Size, ensure};

use super::axes::{extents, inverse, other_axes};
use super::dot::Factors;
use super::reduce::ONE_ELEMENT;
use super::{GraphBuilder, Sliding};
use crate::error::Result;

/// A phase of a transposed convolution with fewer features than this fills too little of a vector by itself.
const FEWEST_FEATURES_OF_A_PHASE: i64 = 4;

/// Each list but the orders has an entry for each spatial axis.
pub struct GeneralConvolution {
    /// The input's batch axis, its spatial axes and its feature axis.
    pub input_order: Vec<usize>,
    /// The kernel's axis of output features, its spatial axes and its axis of input features.
    pub kernel_order: Vec<usize>,
    /// As for the input.
    pub result_order: Vec<usize>,
    pub strides: Vec<i64>,
    /// Negative padding crops.
    pub padding: Vec<[Size; 2]>,
    /// Above 1 in a transposed convolution.
    pub input_dilations: Vec<i64>,
    pub kernel_dilations: Vec<i64>,
    pub reverses_kernel: Vec<bool>,
    pub feature_groups: i64,
    pub batch_groups: i64,
    /// One number for each output feature, which starts its sums.
    pub bias: Option<ValueId>,
    pub dtype: DType,
    /// Whether each result must be as accurate as its own sum, which rules out Winograd's form.
    pub local_bound: bool,
}

impl GeneralConvolution {
    /// Of a channels-last input, by a kernel whose output features come first and whose input features come last.
    pub fn channels_last(sliding: &Sliding, groups: i64, dtype: DType) -> Self {
        let (spatial, windows) = (sliding.windows.len(), sliding.windows.iter());
        let order: Vec<_> = (0..spatial + 2).collect();
        Self {
            input_order: order.clone(),
            kernel_order: order.clone(),
            result_order: order,
            strides: windows.clone().map(|window| window.stride).collect(),
            padding: sliding.padding.clone(),
            input_dilations: vec![1; spatial],
            kernel_dilations: windows.map(|window| window.dilation).collect(),
            reverses_kernel: vec![false; spatial],
            feature_groups: groups,
            batch_groups: 1,
            bias: None,
            dtype,
            local_bound: false,
        }
    }

    /// The transpose of that convolution: the strides spread the input out, and the padding crops the result.
    pub fn transposed(sliding: &Sliding, groups: i64, dtype: DType) -> Self {
        let plain = Self::channels_last(sliding, groups, dtype);
        let padding = izip!(&sliding.windows, &sliding.padding)
            .map(|(window, cropped)| cropped.map(|amount| (window.size - 1) * window.dilation - amount));
        Self {
            strides: plain.input_dilations.clone(),
            input_dilations: plain.strides.clone(),
            padding: padding.collect(),
            reverses_kernel: vec![true; sliding.windows.len()],
            ..plain
        }
    }
}

/// A convolution in TOSA's layout. Each list has an entry for each spatial axis.
#[derive(Clone)]
struct Geometry {
    windows: Vec<Window>,
    padding: Vec<[Size; 2]>,
    input_dilations: Vec<i64>,
    feature_groups: i64,
    batch_groups: i64,
    /// Of the input, which is padded with its own, and of the kernel.
    zero_points: [Scalar; 2],
    accumulator: DType,
    local_bound: bool,
}

impl GraphBuilder<'_> {
    /// The operands are the input and the kernel.
    pub fn convolution(&mut self, operands: [ValueId; 2], general: &GeneralConvolution) -> Result<ValueId> {
        let Factors { values: [input, kernel], zero_points, accumulator } =
            self.promote_factors(operands, general.dtype)?;
        let spatial = general.strides.len();
        self.fixed_shape("the weights", kernel)?;
        let input = self.transpose(input, &general.input_order)?;
        let kernel = self.transpose(kernel, &general.kernel_order)?;
        let kernel = self.reverse(kernel, (1..=spatial).filter(|axis| general.reverses_kernel[axis - 1]))?;

        let sizes = self.shape(kernel).split_off(1);
        let windows = izip!(sizes, &general.strides, &general.kernel_dilations);
        let geometry = Geometry {
            windows: windows.map(|(size, &stride, &dilation)| Window { size, stride, dilation }).collect(),
            padding: general.padding.clone(),
            input_dilations: general.input_dilations.clone(),
            feature_groups: general.feature_groups,
            batch_groups: general.batch_groups,
            zero_points,
            accumulator,
            local_bound: general.local_bound,
        };
        let result = self.convolve_any_rank([input, kernel], general.bias, geometry)?;
        let result = self.transpose(result, &inverse(&general.result_order))?;
        self.convert(result, general.dtype)
    }

    /// TOSA's convolutions have two or three spatial axes.
    fn convolve_any_rank(
        &mut self,
        [input, kernel]: [ValueId; 2],
        bias: Option<ValueId>,
        mut geometry: Geometry,
    ) -> Result<ValueId> {
        let (shape, filters) = (self.shape(input), self.shape(kernel));
        match geometry.windows.len() {
            2 | 3 => self.convolve_groups([input, kernel], bias, &geometry),
            0 | 1 => {
                geometry.windows.insert(0, ONE_ELEMENT);
                geometry.padding.insert(0, [Size::ZERO; 2]);
                geometry.input_dilations.insert(0, 1);
                let input = self.insert_axis(input, 1)?;
                let kernel = self.insert_axis(kernel, 1)?;
                let result = self.convolve_any_rank([input, kernel], bias, geometry)?;
                self.reshape(result, extents(&self.shape(result), &other_axes(&[1], shape.len() + 1)))
            }
            // The windows along the first spatial axis join the batch, and their taps join the features.
            _ => {
                let (window, last) = (geometry.windows.remove(0), shape.len() - 1);
                let zero = self.splat([1], geometry.zero_points[0])?;
                let input = self.dilate(input, zero, &[1, geometry.input_dilations.remove(0)])?;
                let input = self.pad_axis(input, zero, 1, geometry.padding.remove(0))?;
                let count = window.count(self.shape(input)[1]);
                let input = self.unfold(input, window, count)?;
                let features = |shape: &[Size]| [&shape[2..last], &[shape[last] * window.size]].concat();
                let input = self.reshape(input, [vec![shape[0] * count], features(&shape)].concat())?;
                let kernel = self.transpose(kernel, &[other_axes(&[1], last + 1), vec![1]].concat())?;
                let kernel = self.reshape(kernel, [vec![filters[0]], features(&filters)].concat())?;
                let batch = shape[0] / geometry.batch_groups;
                let result = self.convolve_any_rank([input, kernel], bias, geometry)?;
                self.reshape(result, [&[batch, count], &self.shape(result)[1..]].concat())
            }
        }
    }

    /// Puts `count` windows in the place of axis 1, and their taps along a new last axis.
    fn unfold(&mut self, input: ValueId, window: Window, count: Size) -> Result<ValueId> {
        let (mut shape, rank) = (self.shape(input), self.rank(input));
        shape[1] = count;
        shape.push(window.size);
        let places = [self.coordinates(DType::I64, &shape, 1)?, self.coordinates(DType::I64, &shape, rank)?];
        let starts = self.elementwise(places, |[place, tap]| place * window.stride + tap * window.dilation)?;
        let walks = (0..rank).map(|axis| (axis != 1).then_some(axis)).collect();
        self.gather(input, &[starts], Slices { walks, started: vec![1] }, shape)
    }

    fn convolve_groups(
        &mut self,
        [input, kernel]: [ValueId; 2],
        bias: Option<ValueId>,
        geometry: &Geometry,
    ) -> Result<ValueId> {
        let Geometry { feature_groups, batch_groups, .. } = *geometry;
        let (mut shape, filters) = (self.shape(input), self.fixed_shape("the weights", kernel)?);
        let (last, is_2d) = (shape.len() - 1, shape.len() == 4);
        let (groups, axis) = (geometry.groups(), if batch_groups == 1 { last } else { 0 });
        ensure!(
            feature_groups.min(batch_groups) == 1 && (shape[axis] % groups).may_equal(0) && filters[0] % groups == 0,
            "{feature_groups} feature groups and {batch_groups} batch groups do not divide {shape:?} and {filters:?}"
        );
        let channels = shape[last] / feature_groups;
        let found = filters[last];
        ensure!(channels.may_equal(found), "expected a kernel of {channels} input features, found {found}");
        shape[last] = Size::from(found) * feature_groups;
        self.agree(shape[0] % batch_groups, 0)?;
        let input = self.conform(input, &shape)?;

        let (inputs, outputs) = (shape[axis] / groups, filters[0] / groups);
        let bias = bias.map(|bias| self.convert(bias, geometry.accumulator)).transpose()?;
        if let Some(bias) = bias {
            ensure!(self.shape(bias) == [filters[0]], "expected a bias of {}, found a {}", filters[0], self.ty(bias));
        }
        // TOSA's transposed convolution has two axes and no groups, and takes each phase alone.
        let is_one_pixel = shape[1..last].iter().all(|&extent| extent == 1);
        let suits_tosa = is_2d && groups == 1 && outputs >= FEWEST_FEATURES_OF_A_PHASE && !is_one_pixel;
        if let Some(spread) = geometry.spread_axis(&shape).filter(|_| !suits_tosa) {
            return self.convolve_phases([input, kernel], bias, geometry, spread);
        }
        if let Some(sparse) = geometry.sparse_axis(&shape) {
            return self.convolve_taps([input, kernel], bias, geometry, sparse);
        }
        let is_depthwise = feature_groups > 1 && found == 1;
        if let Some(axis) = geometry.axis_of_planes(&shape).filter(|_| is_depthwise && !is_2d) {
            return self.convolve_planes([input, kernel], bias, geometry, axis);
        }
        if is_depthwise && is_2d {
            let kernel = self.transpose(kernel, &[1, 2, 0, 3])?;
            let kernel = self.reshape(kernel, [filters[1], filters[2], groups, outputs])?;
            return self.convolve(Op::DepthwiseConv2d, input, kernel, bias, geometry);
        }
        ensure!(groups == 1 || inputs != 0, "there are {groups} groups of nothing");
        if let Some(axis) = geometry.axis_for_small_groups(&filters) {
            return self.convolve_small_groups([input, kernel], bias, geometry, axis);
        }
        let mut results = Vec::new();
        for group in 0..groups {
            let input = self.slice_axis(input, axis, inputs * group, inputs)?;
            let kernel = self.slice_axis(kernel, 0, group * outputs, outputs)?;
            let bias = bias.map(|bias| self.slice_axis(bias, 0, group * outputs, outputs)).transpose()?;
            results.push(if !is_2d {
                self.convolve(Op::Conv3d, input, kernel, bias, geometry)?
            } else if geometry.is_transposed() {
                self.convolve_transposed(input, kernel, bias, geometry)?
            } else {
                self.convolve(Op::Conv2d, input, kernel, bias, geometry)?
            });
        }
        self.concat(&results, last)
    }

    /// There is at least one.
    fn add_terms(&mut self, terms: &[ValueId]) -> Result<ValueId> {
        terms[1..].iter().try_fold(terms[0], |sum, &term| self.elementwise([sum, term], |[sum, term]| sum + term))
    }

    fn convolve(
        &mut self,
        op: fn(Convolution) -> Op,
        input: ValueId,
        kernel: ValueId,
        bias: Option<ValueId>,
        geometry: &Geometry,
    ) -> Result<ValueId> {
        let zero = self.splat([1], geometry.zero_points[0])?;
        let input = self.dilate(input, zero, &[&[1], &geometry.input_dilations[..]].concat())?;
        let (input, pad) = self.fit_windows(input, zero, &geometry.windows, &geometry.padding)?;
        let stride = geometry.windows.iter().map(|window| window.stride).collect();
        self.emit_convolution(op(geometry.attributes(pad, stride)), input, kernel, bias, geometry)
    }

    fn convolve_transposed(
        &mut self,
        input: ValueId,
        kernel: ValueId,
        bias: Option<ValueId>,
        geometry: &Geometry,
    ) -> Result<ValueId> {
        let mirrored = self.reverse(kernel, [1, 2])?;
        // Where the padding varies, the operator takes the most, and what that adds to the result is cropped.
        let (mut pad, mut cropping) = (Vec::new(), vec![[Size::ZERO; 2]; 4]);
        for (amounts, window, cropping) in izip!(&geometry.padding, &geometry.windows, &mut cropping[1..]) {
            pad.push(amounts.map(|amount| amount.most() + 1 - window.size.most()));
            *cropping = amounts.map(|amount| amount - amount.most());
        }
        let op = Op::TransposeConv2d(geometry.attributes(pad, geometry.input_dilations.clone()));
        let result = self.emit_convolution(op, input, mirrored, bias, geometry)?;
        let starts = cropping.iter().map(|[low, _]| -*low);
        let extents = izip!(self.shape(result), &cropping).map(|(extent, [low, high])| extent + low + high);
        self.slice(result, starts, extents)
    }

    fn emit_convolution(
        &mut self,
        op: Op,
        input: ValueId,
        kernel: ValueId,
        bias: Option<ValueId>,
        geometry: &Geometry,
    ) -> Result<ValueId> {
        let bias = bias.map_or_else(|| self.zero(geometry.accumulator), Ok)?;
        let [input_zero, kernel_zero] = geometry.zero_points.map(|zero_point| self.splat([1], zero_point));
        self.infer(op, &[input, kernel, bias, input_zero?, kernel_zero?], geometry.accumulator)
    }
}

impl Geometry {
    /// Of either kind, since the other must be 1.
    fn groups(&self) -> i64 {
        self.feature_groups.max(self.batch_groups)
    }

    /// Whether `tosa.transpose_conv2d` applies, which never multiplies the zeros that dilating the input would add.
    fn is_transposed(&self) -> bool {
        self.input_dilations.iter().any(|&step| step > 1)
            && self.windows.iter().all(|window| window.stride == 1 && window.dilation == 1)
            && self.padding.as_flattened().iter().all(|amount| amount.most() >= 0)
    }

    fn attributes(&self, pad: Vec<[i64; 2]>, stride: Vec<i64>) -> Convolution {
        let dilation = self.windows.iter().map(|window| window.dilation).collect();
        Convolution { pad, stride, dilation, accumulator: self.accumulator, local_bound: self.local_bound }
    }
}
