//! Winograd's transforms along one axis, for a filter of three taps.

use tosa_aot_ir::linalg::Expr;

/// With ±1 and ±2 in place of these, four outputs would err four times as much.
const NEAR: f64 = 0.625;
const FAR: f64 = 1.5;

/// No transform lets a partial result pass this many times the largest input times the sum of the taps' magnitudes.
/// Float filters are divided by it, so that a tile's sums overflow only where a direct sum might.
pub const LARGEST_GAIN: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// Two outputs, from the points 0, ±1 and infinity. It is exact in integers once the filter is doubled.
    Two,
    /// Four outputs, from 0, ±`NEAR`, ±`FAR` and infinity.
    Four,
    /// Four outputs at stride 2. The outer taps slide over the even inputs, from 0, ±1, 1/2 and infinity. The middle
    /// tap meets each odd input once, so it gains nothing.
    Strided,
}

impl Transform {
    pub const ALL: [Self; 3] = [Self::Two, Self::Four, Self::Strided];

    pub fn outputs(self) -> i64 {
        if self == Self::Two { 2 } else { 4 }
    }

    pub fn stride(self) -> i64 {
        if self == Self::Strided { 2 } else { 1 }
    }

    /// As many as the inputs that a tile reads.
    pub fn points(self) -> i64 {
        (self.outputs() - 1) * self.stride() + 3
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
            Self::Strided => {
                let [first, second, third] = [0, 2, 4].map(|at| d[at + 4] - d[at]);
                let (low, high) = (d[2].mul_add(-0.5, d[4]), d[4].mul_add(-0.5, d[6]));
                let (zero, infinity) = (first.mul_add(-0.5, second), second.mul_add(-0.5, third));
                vec![zero, high + low, high - low, second, infinity, d[1], d[3], d[5], d[7]]
            }
        }
    }

    /// For each point, what each tap is multiplied by.
    pub fn filter(self) -> Vec<[f64; 3]> {
        let scale = |point: f64, finite: &[f64]| -> f64 {
            finite.iter().filter(|&&other| other != point).map(|other| point - other).product::<f64>().recip()
        };
        let last = [0.0, 0.0, 1.0];
        match self {
            Self::Two => vec![[1.0, 0.0, 0.0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], last],
            Self::Four => {
                let finite = [0.0, NEAR, -NEAR, FAR, -FAR];
                let row = |point: f64| [1.0, point, point * point].map(|power| power * scale(point, &finite));
                finite.map(row).into_iter().chain([last]).collect()
            }
            Self::Strided => {
                let finite = [0.0, 1.0, -1.0, 0.5];
                let row = |point: f64| [1.0, 0.0, point].map(|power| power * scale(point, &finite));
                finite.map(row).into_iter().chain([last]).chain([[0.0, 1.0, 0.0]; 4]).collect()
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
                    m[0] + sum + far_sum,
                    difference.mul_add(NEAR, far_difference * FAR),
                    sum.mul_add(NEAR * NEAR, far_sum * (FAR * FAR)),
                    difference.mul_add(NEAR.powi(3), far_difference.mul_add(FAR.powi(3), m[5])),
                ]
            }
            Self::Strided => vec![
                m[0] + sum + m[3] + m[5],
                m[3].mul_add(0.5, difference) + m[6],
                m[3].mul_add(0.25, sum) + m[7],
                m[3].mul_add(0.125, difference) + m[4] + m[8],
            ],
        }
    }
}
