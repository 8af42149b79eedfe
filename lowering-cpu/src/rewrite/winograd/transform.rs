//! Winograd's transforms along one axis, for a filter of three taps or of two.

use std::ops::Range;

use itertools::Itertools;
use tosa_aot_ir::linalg::Expr;

/// With ±1 and ±2 in place of these, four outputs would err four times as much.
const NEAR: f64 = 0.625;
const FAR: f64 = 1.5;

/// The transforms of the input and of the output together make no partial result more than this many times larger.
pub const LARGEST_GAIN: i64 = 64;

/// The place of the point -1 or -`NEAR`. See [`Transform::place`].
pub const MIRROR: i64 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// Two outputs, from the points 0, ±1 and infinity. It is exact in integers once the filter is doubled.
    Two,
    /// Four outputs, from 0, ±`NEAR`, ±`FAR` and infinity.
    Four,
    /// Four outputs of two taps, from 0, ±1, 1/2 and infinity.
    Short,
    /// Four outputs at stride 2. The outer taps slide over the even inputs, as in [`Self::Short`]. The middle tap meets
    /// each odd input once, so it gains nothing.
    Strided,
}

impl Transform {
    pub const ALL: [Self; 4] = [Self::Two, Self::Four, Self::Short, Self::Strided];

    pub fn taps(self) -> i64 {
        if self == Self::Short { 2 } else { 3 }
    }

    pub fn outputs(self) -> i64 {
        if self == Self::Two { 2 } else { 4 }
    }

    pub fn stride(self) -> i64 {
        if self == Self::Strided { 2 } else { 1 }
    }

    /// As many as the inputs that a tile reads.
    pub fn points(self) -> i64 {
        (self.outputs() - 1) * self.stride() + self.taps()
    }

    /// Where a point is stored. The order lets a loop get the taps back from a transformed filter: each is a multiple
    /// of the point at its own place, less the one at [`MIRROR`] for a middle tap that is mixed with the others.
    pub fn place(self, point: i64) -> i64 {
        let places: &[i64] = match self {
            Self::Two => &[0, 1, MIRROR, 2],
            Self::Four => &[0, 1, MIRROR, 4, 5, 2],
            Self::Short => &[0, 2, 3, 4, 1],
            Self::Strided => &[0, 3, 4, 5, 2, 1, 6, 7, 8],
        };
        places[point as usize]
    }

    pub fn mixes_middle_tap(self) -> bool {
        matches!(self, Self::Two | Self::Four)
    }

    /// Those multiples.
    pub fn tap_scales(self) -> Vec<f64> {
        let filter = self.stored_filter();
        let mirrored = |tap: usize| if tap == 1 && self.mixes_middle_tap() { filter[MIRROR as usize][1] } else { 0.0 };
        (0..self.taps() as usize).map(|tap| (filter[tap][tap] - mirrored(tap)).recip()).collect()
    }

    /// The inputs that both outputs of a pair read, for each pair in a tile.
    pub fn cores(self) -> impl Iterator<Item = Range<i64>> + Clone {
        let stride = self.stride();
        (0..self.outputs()).step_by(2).map(move |first| (first + 1) * stride..first * stride + self.taps())
    }

    pub fn input<'a>(self, d: &[Expr<'a>]) -> Vec<Expr<'a>> {
        match self {
            Self::Two => vec![d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]],
            Self::Four => {
                let (near, far) = (NEAR * NEAR, FAR * FAR);
                let end = |d: &[Expr<'a>]| d[0].mul_add(near * far, d[2].mul_add(-near - far, d[4]));
                let pair = |point: f64, other: f64| {
                    let (even, odd) = (d[2].mul_add(-other, d[4]), d[1].mul_add(-other, d[3]));
                    [odd.mul_add(point, even), odd.mul_add(-point, even)]
                };
                [&[end(d)][..], &pair(NEAR, far), &pair(FAR, near), &[end(&d[1..])]].concat()
            }
            Self::Short => {
                let [first, second, third] = [0, 1, 2].map(|at| d[at + 2] - d[at]);
                let (low, high) = (d[1].mul_add(-0.5, d[2]), d[2].mul_add(-0.5, d[3]));
                let (zero, infinity) = (first.mul_add(-0.5, second), second.mul_add(-0.5, third));
                vec![zero, high + low, high - low, second, infinity]
            }
            Self::Strided => {
                [Self::Short.input(&[0, 2, 4, 6, 8].map(|at| d[at])), vec![d[1], d[3], d[5], d[7]]].concat()
            }
        }
    }

    /// For each place, what each tap is multiplied by. A third that is lacking has 0.
    pub fn stored_filter(self) -> Vec<[f64; 3]> {
        (0..).zip(self.filter()).sorted_by_key(|&(point, _)| self.place(point)).map(|(_, row)| row).collect()
    }

    fn filter(self) -> Vec<[f64; 3]> {
        let scale = |point: f64, finite: &[f64]| -> f64 {
            finite.iter().filter(|&&other| other != point).map(|other| point - other).product::<f64>().recip()
        };
        let last = [0.0, 0.0, 1.0];
        match self {
            Self::Two => vec![[1.0, 0.0, 0.0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], last],
            Self::Four => {
                let finite = [0.0, NEAR, -NEAR, FAR, -FAR];
                let row = |point: f64| [1.0, point, point * point].map(|power| power * scale(point, &finite));
                // These factors each save the output's transform a product.
                let factors = [1.0, NEAR * NEAR, NEAR * NEAR, FAR, FAR];
                finite
                    .into_iter()
                    .zip(factors)
                    .map(|(point, by)| row(point).map(|tap| tap * by))
                    .chain([last])
                    .collect()
            }
            Self::Short => {
                let finite = [0.0, 1.0, -1.0, 0.5];
                let row = |point: f64| [1.0, point, 0.0].map(|power| power * scale(point, &finite));
                finite.map(row).into_iter().chain([[0.0, 1.0, 0.0]]).collect()
            }
            Self::Strided => {
                let outer = Self::Short.filter().into_iter().map(|[first, second, _]| [first, 0.0, second]);
                outer.chain([[0.0, 1.0, 0.0]; 4]).collect()
            }
        }
    }

    pub fn output<'a>(self, m: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let (sum, difference) = (m[1] + m[2], m[1] - m[2]);
        match self {
            Self::Two => vec![m[0] + sum, difference + m[3]],
            Self::Four => {
                let (far_sum, far_difference) = (m[3] + m[4], m[3] - m[4]);
                vec![
                    sum.mul_add(NEAR.powi(-2), far_sum.mul_add(FAR.recip(), m[0])),
                    difference.mul_add(NEAR.recip(), far_difference),
                    far_sum.mul_add(FAR, sum),
                    difference.mul_add(NEAR, far_difference.mul_add(FAR * FAR, m[5])),
                ]
            }
            Self::Short => vec![
                m[0] + sum + m[3],
                m[3].mul_add(0.5, difference),
                m[3].mul_add(0.25, sum),
                m[3].mul_add(0.125, difference) + m[4],
            ],
            Self::Strided => {
                Self::Short.output(m).into_iter().zip(&m[5..]).map(|(outer, &middle)| outer + middle).collect()
            }
        }
    }
}
