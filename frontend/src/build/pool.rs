//! Windows that slide over the spatial axes of a channels-last tensor, and pooling by them.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Op, Pool, ValueId, Window};
use tosa_aot_ir::size::fixed_shape;
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, ceil_div, ensure};

use super::reduce::ONE_ELEMENT;
use super::{Combine, GraphBuilder, fixed, math};
use crate::error::Result;

const NO_PADDING: [Size; 2] = [Size::ZERO; 2];

/// Each list has an entry for each spatial axis.
#[derive(Clone)]
pub struct Sliding {
    pub windows: Vec<Window>,
    pub padding: Vec<[Size; 2]>,
}

impl Sliding {
    /// Windows with no padding.
    pub fn new(sizes: impl IntoShape, strides: &[i64], dilations: &[i64]) -> Result<Self> {
        // A product of two of these, and a sum of a few such, cannot overflow.
        const LARGEST: i64 = 1 << 28;
        let sizes = sizes.into_shape();
        for (what, numbers) in
            [("sizes", &sizes), ("strides", &strides.into_shape()), ("dilations", &dilations.into_shape())]
        {
            let is_valid = numbers.len() == sizes.len()
                && numbers.iter().all(|number| Size::ONE.is_at_most(number) && number.is_at_most(LARGEST));
            ensure!(is_valid, "expected {} {what} from 1 to 2^28 for the window, found {numbers:?}", sizes.len());
        }
        let windows =
            izip!(&sizes, strides, dilations).map(|(&size, &stride, &dilation)| Window { size, stride, dilation });
        Ok(Self { windows: windows.collect(), padding: vec![NO_PADDING; sizes.len()] })
    }

    /// How far each window reaches.
    pub fn spans(&self) -> impl Iterator<Item = Size> {
        self.windows.iter().copied().map(span)
    }

    /// Pads so that there is a window for each stride of the extents. An odd element goes after, or else before.
    pub fn pad_same(&mut self, extents: &[Size], odd_goes_after: bool) {
        let totals = izip!(&self.windows, self.spans(), extents).map(|(window, span, &extent)| {
            ((extent.ceil_div(window.stride) - 1) * window.stride + span - extent).max(0)
        });
        self.padding = totals.map(|total| Self::halves(total, odd_goes_after)).collect();
    }

    pub fn halves(total: Size, odd_goes_after: bool) -> [Size; 2] {
        if odd_goes_after { [total / 2, total - total / 2] } else { [total - total / 2, total / 2] }
    }

    /// How many windows there are along each axis.
    pub fn counts(&self, extents: &[Size]) -> Vec<Size> {
        izip!(&self.windows, &self.padding, extents)
            .map(|(window, [low, high], extent)| window.count(low + extent + high))
            .collect()
    }

    /// With an entry for the batch and one for the channels.
    fn of_every_axis(&self) -> (Vec<Window>, Vec<[Size; 2]>) {
        (
            [&[ONE_ELEMENT], &self.windows[..], &[ONE_ELEMENT]].concat(),
            [&[NO_PADDING], &self.padding[..], &[NO_PADDING]].concat(),
        )
    }

    /// The same, over images of one row.
    fn as_row(&self) -> Self {
        Self { windows: vec![ONE_ELEMENT, self.windows[0]], padding: vec![NO_PADDING, self.padding[0]] }
    }

    /// Whether `tosa.avg_pool2d` can take all the padding, which it would count if it were added before.
    fn suits_average_pool(&self, extents: &[Size]) -> bool {
        izip!(&self.windows, &self.padding, extents).all(|(&window, &padding, &extent)| {
            window.size.is_fixed()
                && window.dilation == 1
                && padding.iter().all(|amount| amount.is_below(window.size))
                && (extent.is_fixed() && fixed_shape(&padding).is_some()
                    || share_padding(window, padding, extent).0.iter().all(|amount| amount.is_at_most(0)))
        })
    }
}

fn span(window: Window) -> Size {
    (window.size - 1) * window.dilation + 1
}

/// Shares the padding of an axis between a `tosa.pad` and the convolution or pool after it. The latter's is fixed and
/// never negative. Over a fixed extent its last window must end where the padding does; over one that varies, any
/// padding will do that gives as many windows.
fn share_padding(window: Window, [low, high]: [Size; 2], extent: Size) -> ([Size; 2], [i64; 2]) {
    let padded = low + extent + high;
    let count = window.count(padded);
    let covered = (count - 1) * window.stride + span(window);
    let exact = covered - extent - low;
    match (low.as_fixed(), extent.varies(), exact.as_fixed()) {
        (Some(before @ 0..), false, Some(after)) if low.is_below(covered) => {
            ([Size::ZERO, exact.min(0)], [before, after.max(0)])
        }
        (Some(before @ 0..), true, _) if window.count(low + extent + high.most().max(0)) - count == 0 => {
            (NO_PADDING, [before, high.most().max(0)])
        }
        _ => ([low, if padded.varies() { high } else { exact }], [0, 0]),
    }
}

impl GraphBuilder<'_> {
    pub fn max_pool(&mut self, value: ValueId, sliding: &Sliding) -> Result<ValueId> {
        if sliding.windows.len() == 1 {
            return self.on_one_row(value, |this, image| this.max_pool(image, &sliding.as_row()));
        }
        let least = self.number(self.dtype(value), f64::NEG_INFINITY)?;
        self.pool_by(math::maximum, value, least, sliding)
    }

    pub fn sum_pool(&mut self, value: ValueId, sliding: &Sliding) -> Result<ValueId> {
        let zero = self.number(self.dtype(value), 0.0)?;
        self.pool_by(math::add, value, zero, sliding)
    }

    fn pool_by(&mut self, combine: Combine, value: ValueId, initial: ValueId, sliding: &Sliding) -> Result<ValueId> {
        let (windows, padding) = sliding.of_every_axis();
        ensure!(windows.len() == self.rank(value), "the window does not suit a {}", self.ty(value));
        self.reduce_windows_by(combine, value, initial, &windows, &padding)
    }

    /// The means of windows of floats. Of the padding, the elements in `counted` add to the divisor.
    pub fn average_pool(&mut self, value: ValueId, sliding: &Sliding, counted: &[[Size; 2]]) -> Result<ValueId> {
        let (shape, dtype) = (self.shape(value), self.dtype(value));
        let suits_tosa = counted.iter().all(|&counted| counted == NO_PADDING)
            && !shape.contains(&Size::ZERO)
            && sliding.suits_average_pool(shape.get(1..).unwrap_or_default());
        match sliding.windows.len() {
            1 => {
                return self.on_one_row(value, |this, image| {
                    this.average_pool(image, &sliding.as_row(), &[NO_PADDING, counted[0]])
                });
            }
            2 if suits_tosa => return self.average_pool_2d(value, sliding, Scalar::zero(dtype)),
            _ => {}
        }
        let wide = self.widen(value)?;
        let mut mean = self.sum_pool(wide, sliding)?;
        for (axis, (&window, [low, _], [before, after])) in
            (1..).zip(izip!(&sliding.windows, &sliding.padding, counted))
        {
            let bounds = [low - before, low + shape[axis] + after];
            let shares = self.shares(self.dtype(wide), window, self.shape(mean)[axis], bounds)?;
            let shares = self.along(shares, axis, shape.len())?;
            mean = self.elementwise([mean, shares], |[sum, share]| sum * share)?;
        }
        self.convert(mean, dtype)
    }

    /// The reciprocals of [`Self::taps_within`].
    fn shares(&mut self, dtype: DType, window: Window, count: Size, [first, end]: [Size; 2]) -> Result<ValueId> {
        let Some(&[size, count, first, end]) = fixed_shape(&[window.size, count, first, end]).as_deref() else {
            let taps = self.taps_within(window, count, [first, end])?;
            return self.elementwise([taps], |[taps]| taps.convert(dtype).lift(1) / taps.convert(dtype));
        };
        let shares = (0..count).map(|place| {
            let taps_below = |limit: i64| ceil_div((limit - place * window.stride).max(0), window.dilation).min(size);
            1.0 / (taps_below(end) - taps_below(first)).max(1) as f64
        });
        self.table(dtype, &[count], shares)
    }

    /// For each of `count` windows, how many taps lie from `first` up to `end` on the padded axis, but at least 1.
    fn taps_within(&mut self, window: Window, count: Size, [first, end]: [Size; 2]) -> Result<ValueId> {
        let places = self.coordinates(DType::I64, [count], 0)?;
        self.elementwise([places], |[place]| {
            let taps_below = |limit: Size| {
                let distance = (place.lift(limit) - place * window.stride).max(0);
                ((distance + (window.dilation - 1)) / window.dilation).min(window.size)
            };
            (taps_below(end) - taps_below(first)).max(1).convert(DType::I32)
        })
    }

    /// The means of windows of integers, with no padding counted. A tie rounds away from the zero point.
    pub fn integer_average_pool(&mut self, value: ValueId, sliding: &Sliding, zero_point: Scalar) -> Result<ValueId> {
        let [_, height, width, _] = self.extents("the input", value)?;
        if sliding.suits_average_pool(&[height, width]) {
            return self.average_pool_2d(value, sliding, zero_point);
        }
        let (dtype, zero) = (self.dtype(value), zero_point.to_i64());
        let centered = self.elementwise([value], |[x]| x.convert(DType::I32) - zero)?;
        let mut inputs = [self.sum_pool(centered, sliding)?; 3];
        for (axis, (&window, &[low, _], extent)) in
            (1..).zip(izip!(&sliding.windows, &sliding.padding, [height, width]))
        {
            let taps = self.taps_within(window, self.shape(inputs[0])[axis], [low, low + extent])?;
            inputs[axis] = self.along(taps, axis, 4)?;
        }
        self.elementwise(inputs, |[sum, rows, columns]| {
            let (count, half) = (rows * columns, (rows * columns) >> 1);
            (sum.lt(0).select(sum - half, sum + half) / count + zero).convert(dtype)
        })
    }

    /// `tosa.avg_pool2d`, which counts no padding.
    fn average_pool_2d(&mut self, value: ValueId, sliding: &Sliding, zero_point: Scalar) -> Result<ValueId> {
        let zero_point = self.splat([1], zero_point)?;
        self.extents::<4>("the input", value)?;
        let (value, padding) = self.fit_windows(value, zero_point, &sliding.windows, &sliding.padding)?;
        let (y, x) = sliding.windows.iter().collect_tuple().expect("there are two spatial axes");
        let kernel = [fixed("the window", y.size)?, fixed("the window", x.size)?];
        let pool = Pool { kernel, stride: [y.stride, x.stride], pad: [padding[0], padding[1]] };
        let dtype = self.dtype(value);
        let accumulator = dtype.max(if dtype.is_float() { DType::F32 } else { DType::I32 });
        self.infer_like_input(Op::AvgPool2d { pool, accumulator }, &[value, zero_point, zero_point])
    }

    /// Readies a channels-last value for a TOSA convolution or pool, and returns it with that operator's padding.
    pub(super) fn fit_windows(
        &mut self,
        value: ValueId,
        fill: ValueId,
        windows: &[Window],
        padding: &[[Size; 2]],
    ) -> Result<(ValueId, Vec<[i64; 2]>)> {
        let (shape, mut later) = (self.shape(value), Vec::new());
        let mut now = vec![NO_PADDING; shape.len()];
        for (&window, &[low, high], &extent, now) in izip!(windows, padding, &shape[1..], &mut now[1..]) {
            ensure!(window.count(low + extent + high) != 0, "a window is larger than the padded {}", self.ty(value));
            let (before, own) = share_padding(window, [low, high], extent);
            *now = before;
            later.push(own);
        }
        Ok((self.pad_for_windows(value, fill, &now, (1, windows))?, later))
    }

    fn on_one_row(
        &mut self,
        value: ValueId,
        pool: impl FnOnce(&mut Self, ValueId) -> Result<ValueId>,
    ) -> Result<ValueId> {
        self.extents::<3>("the input", value)?;
        let image = self.insert_axis(value, 1)?;
        let pooled = pool(self, image)?;
        self.remove_axes(pooled, &[1])
    }
}
