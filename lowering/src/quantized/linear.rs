//! A residual sum rescales two narrow integers, adds them and rescales again. That is a function with so few
//! arguments that a pair of multiply-adds can be checked against it on all of them.

use itertools::{Itertools, iproduct};
use tosa_aot_ir::linalg::Leaf;
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};
use tosa_aot_ir::{DType, Scalar};

use super::{as_rounded, mul_add, neighbors, trial_factors};
use crate::dataflow::evaluate_from;
use crate::interval::{Interval, Rebuilt};
use tosa_aot_ir::scalar::two_to;

/// The span of a narrow integer.
const MOST_SPAN: f64 = 255.0;
const MOST_DEPTH: u32 = 16;
const MOST_TRIAL_FACTORS: usize = 4000;

/// A node that is `Σ slope · summand + constant`, but for the roundings within it.
pub struct Linear {
    pub summands: [Summand; 2],
    slopes: [f64; 2],
    constant: f64,
}

#[derive(Clone, Copy)]
pub struct Summand {
    pub node: NodeId,
    range: Interval,
    /// What is added to the node before it becomes a float.
    pub bias: i32,
}

/// `truncate((x[first] * slopes[0] + (x[1 - first] * slopes[1] + inner)) * factor + outer)`, where `x` are the biased
/// summands. Of the three multiply-adds, one is often idle.
#[derive(Clone, Copy, Debug)]
pub struct SumFit {
    pub first: usize,
    pub slopes: [f32; 2],
    pub inner: f32,
    pub factor: f32,
    pub outer: f32,
}

impl Linear {
    pub fn of(body: &Body<Leaf>, id: NodeId, ranges: &mut Rebuilt) -> Option<Self> {
        let mut terms = Terms { body, ranges, slopes: Vec::new(), constant: 0.0 };
        terms.collect(as_rounded(body, id).unwrap_or(id), 1.0, 0)?;
        let Terms { slopes, constant, .. } = terms;
        let [(p, a), (q, b)] = slopes[..] else { return None };
        // Activations are stored biased by 128, so this undoes nothing that a later pass will do.
        let summands = [p, q].map(|node| {
            let bias = if body.dtype(node) == DType::I8 { 128 } else { 0 };
            Summand { node, range: ranges.get(body, node), bias }
        });
        let constant = constant - a * f64::from(summands[0].bias) - b * f64::from(summands[1].bias);
        Some(Self { summands, slopes: [a, b], constant })
    }

    /// Constants that are proven to give `clamp(id + bias, low, high)`, for `0 ≤ low`.
    pub fn fit(&self, body: &Body<Leaf>, id: NodeId, bias: i32, [low, high]: [i32; 2], fma: bool) -> Option<SumFit> {
        let span = |summand: Summand| summand.range.low as i64..=summand.range.high as i64;
        let points = iproduct!(span(self.summands[0]), span(self.summands[1])).collect_vec();
        let columns = [0, 1].map(|side| {
            let node = self.summands[side].node;
            let case = |point: &(i64, i64)| Scalar::int(DType::I32, [point.0, point.1][side]).convert(body.dtype(node));
            (node, points.iter().map(case).collect())
        });
        let results = evaluate_from(body, id, columns.into(), |_, _| None)?;
        let cases = points.into_iter().zip(results).map(|((p, q), result)| {
            let x = [p as i32 + self.summands[0].bias, q as i32 + self.summands[1].bias].map(|x| x as f32);
            (x, (result.to_i64() + i64::from(bias)).clamp(low.into(), high.into()) as i32)
        });
        let mut cases = cases.collect_vec();

        // Few cases lie near a step. Those that have refuted a fit move to the front.
        let mut refuting = 0;
        self.candidates(self.constant + f64::from(bias) + 0.5).find(|fit| {
            let fails = |&(x, expected): &([f32; 2], i32)| {
                let y = fit.at(x, fma);
                !(y.abs() < 2e9 && (y as i32).clamp(low, high) == expected)
            };
            let Some(failure) = cases.iter().position(fails) else { return true };
            if failure >= refuting {
                cases.swap(failure, refuting);
                refuting += 1;
            }
            false
        })
    }

    /// Fits close to the true function, the cheapest first.
    fn candidates(&self, constant: f64) -> impl Iterator<Item = SumFit> {
        let middles =
            self.summands.map(|summand| summand.range.low.midpoint(summand.range.high) + f64::from(summand.bias));
        // The constant makes up, in the middle of the summands' ranges, for the error of the slopes.
        let constants = move |first: usize, slopes: [f32; 2], factor: f32| {
            let error = |place: usize| {
                let side = first ^ place;
                (self.slopes[side] - f64::from(slopes[place]) * f64::from(factor)) * middles[side]
            };
            let center = constant + error(0) + error(1);
            [0.0, -1.0, 1.0, -2.0, 2.0, -3.0, 3.0]
                .map(|step| (center + step * two_to(-18)) as f32)
                .into_iter()
                .unique_by(|x| x.to_bits())
        };
        let near = |slope: f64| neighbors(slope as f32, 4);
        let sums = (0..2).flat_map(move |first| {
            iproduct!(near(self.slopes[first]), near(self.slopes[1 - first])).flat_map(move |(a, b)| {
                constants(first, [a, b], 1.0).map(move |inner| SumFit {
                    first,
                    slopes: [a, b],
                    inner,
                    factor: 1.0,
                    outer: 0.0,
                })
            })
        });
        let scaled = move |first, slopes, factor| {
            constants(first, slopes, factor).map(move |outer| SumFit { first, slopes, inner: 0.0, factor, outer })
        };
        let ratios = (0..2).flat_map(move |first| {
            near(self.slopes[1 - first]).flat_map(move |factor| {
                near(self.slopes[first] / f64::from(factor)).flat_map(move |ratio| scaled(first, [ratio, 1.0], factor))
            })
        });
        let with_trial_factor = trial_factors()
            .take(MOST_TRIAL_FACTORS)
            .flat_map(move |factor| scaled(0, self.slopes.map(|slope| (slope / f64::from(factor)) as f32), factor));
        sums.chain(ratios).chain(with_trial_factor)
    }
}

impl SumFit {
    fn at(&self, x: [f32; 2], fma: bool) -> f32 {
        let inner = mul_add(fma, x[1 - self.first], self.slopes[1], self.inner);
        mul_add(fma, mul_add(fma, x[self.first], self.slopes[0], inner), self.factor, self.outer)
    }
}

/// Only an estimate: it chooses where to search, and no result rests on it.
struct Terms<'a> {
    body: &'a Body<Leaf>,
    ranges: &'a mut Rebuilt,
    slopes: Vec<(NodeId, f64)>,
    constant: f64,
}

impl Terms<'_> {
    /// Adds `slope · id`.
    fn collect(&mut self, id: NodeId, slope: f64, depth: u32) -> Option<()> {
        let (body, depth) = (self.body, Some(depth + 1).filter(|&depth| depth < MOST_DEPTH)?);
        let number = |id| body.as_const(id).map(Scalar::to_i64);
        let (factor, is_float) = (|id| body.as_const(id).map(Scalar::to_f64), body.dtype(id) == DType::F32);
        match body[id] {
            _ if !body.dtype(id).is_integer() && !is_float => return None,
            Node::Const(value) => self.constant += slope * value.to_f64(),
            Node::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                self.collect(a, slope, depth)?;
                self.collect(b, if op == BinaryOp::Add { slope } else { -slope }, depth)?;
            }
            Node::Binary(BinaryOp::Mul, x, by) if let Some(by) = factor(by) => self.collect(x, slope * by, depth)?,
            Node::MulAdd(x, by, y) if let Some(by) = factor(by) => {
                self.collect(x, slope * by, depth)?;
                self.collect(y, slope, depth)?;
            }
            Node::Binary(BinaryOp::Div, x, by) if is_float && let Some(by) = factor(by) => {
                self.collect(x, slope / by, depth)?;
            }
            // The clamp of the result stands for these.
            Node::Binary(BinaryOp::Min | BinaryOp::Max, x, by) if is_float && factor(by).is_some() => {
                self.collect(x, slope, depth)?;
            }
            Node::Binary(BinaryOp::ShiftLeft, x, count) if let Some(count @ 0..32) = number(count) => {
                self.collect(x, slope * two_to(count), depth)?;
            }
            Node::Scale { value, multiplier, shift, .. }
                if let (Some(by), Some(count @ 0..64)) = (number(multiplier), number(shift)) =>
            {
                self.collect(value, slope * by as f64 * two_to(-count), depth)?;
            }
            Node::Convert(x) if body.dtype(x).is_integer() && self.ranges.get(body, x).fits(body.dtype(id)) => {
                self.collect(x, slope, depth)?;
            }
            _ => {
                let range = self.ranges.get(body, id);
                (range.high - range.low <= MOST_SPAN && range.fits(DType::I16)).then_some(())?;
                match self.slopes.iter_mut().find(|(summand, _)| *summand == id) {
                    Some((_, sum)) => *sum += slope,
                    None => self.slopes.push((id, slope)),
                }
            }
        }
        Some(())
    }
}
