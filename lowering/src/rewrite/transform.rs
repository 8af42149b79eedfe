//! Winograd's transforms along one axis, for a filter of three taps.
//!
//! With four outputs the points are 0, ±5/8, ±3/2 and infinity, which err a quarter as much as 0, ±1 and ±2. With two
//! they are 0, ±1 and infinity.

use crate::expr::Expr;

const NEAR: f64 = 0.625;
const FAR: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    Two = 2,
    Four = 4,
}

impl Transform {
    pub fn outputs(self) -> i64 {
        self as i64
    }

    pub fn points(self) -> i64 {
        self.outputs() + 2
    }

    pub fn input<'a>(self, d: &[Expr<'a>]) -> Vec<Expr<'a>> {
        if self == Self::Two {
            return vec![d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]];
        }
        let (near, far) = (NEAR * NEAR, FAR * FAR);
        let end = |d: &[Expr<'a>]| d[0].mul_add(near * far, d[2].mul_add(-near - far, d[4]));
        let pair = |point: f64, other: f64| {
            let (even, odd) = (d[2].mul_add(-other, d[4]), d[1].mul_add(-other, d[3]));
            [odd.mul_add(point, even), odd.mul_add(-point, even)]
        };
        [&[end(d)][..], &pair(NEAR, far), &pair(FAR, near), &[end(&d[1..])]].concat()
    }

    /// For each point, what each tap is multiplied by.
    pub fn filter(self) -> Vec<[f64; 3]> {
        if self == Self::Two {
            return vec![[1.0, 0.0, 0.0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0.0, 0.0, 1.0]];
        }
        let finite = [0.0, NEAR, -NEAR, FAR, -FAR];
        let row = |&point: &f64| {
            let scale: f64 = finite.iter().filter(|&&other| other != point).map(|other| point - other).product();
            [1.0 / scale, point / scale, point * point / scale]
        };
        finite.iter().map(row).chain([[0.0, 0.0, 1.0]]).collect()
    }

    pub fn output<'a>(self, m: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let (sum, difference) = (m[1] + m[2], m[1] - m[2]);
        if self == Self::Two {
            return vec![m[0] + sum, difference + m[3]];
        }
        let (far_sum, far_difference) = (m[3] + m[4], m[3] - m[4]);
        vec![
            m[0] + sum + far_sum,
            difference.mul_add(NEAR, far_difference * FAR),
            sum.mul_add(NEAR * NEAR, far_sum * (FAR * FAR)),
            difference.mul_add(NEAR.powi(3), far_difference.mul_add(FAR.powi(3), m[5])),
        ]
    }
}
