//! Reductions, running sums, and the places of the greatest elements.

use itertools::Itertools;
use tosa_aot_ir::graph::{Formula, ReduceOp, ValueId};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Scalar, Size, ensure};

use super::fixed::{multiplier, scale, shortened};
use super::operands::{count, integer, integers, is_quantized, plain};
use super::quantization::{Affine, finish};
use crate::build::axes::{extents, other_axes, signed_axis};
use crate::build::{Domain, Expr, GraphBuilder, Multiplier, check_table};
use crate::convert::Node;
use crate::error::Result;

/// Gives `reduce` the input and its axes, which that keeps, and then drops them unless the node keeps them.
fn reducing(
    b: &mut GraphBuilder,
    node: &Node,
    reduce: impl FnOnce(&mut GraphBuilder, ValueId, &[usize]) -> Result<ValueId>,
) -> Result<ValueId> {
    let (x, stated) = (node.input(0)?, integers(b, node, "the axes", 1)?);
    let axes: Vec<_> =
        stated.into_iter().filter(|_| b.rank(x) > 0).map(|axis| signed_axis(axis, b.rank(x))).try_collect()?;
    let axes = axes.into_iter().sorted().dedup().collect_vec();
    let reduced = reduce(b, x, &axes)?;
    if node.flag("keep_dims")? { Ok(reduced) } else { b.remove_axes(reduced, &axes) }
}

/// One that takes stored integers as they are.
pub fn by(b: &mut GraphBuilder, node: &Node, op: ReduceOp) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| b.reduce_keeping(op, x, axes))
}

pub fn sum_or_mean(b: &mut GraphBuilder, node: &Node, is_mean: bool) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| {
        if !is_quantized(node, 0) {
            return if is_mean { b.mean(x, axes) } else { b.reduce_keeping(ReduceOp::Sum, x, axes) };
        }
        let ([from, to], count) = (Affine::through(node)?, extents(&b.shape(x), axes).iter().product::<Size>().max(1));
        let (ratio, divisor) = (multiplier(from.ratio(to)), if is_mean { count } else { Size::ONE });
        let centered = b.apply([x], |[x]| from.centered(x))?;
        let sums = b.reduce_keeping(ReduceOp::Sum, centered, axes)?;
        if let Some(divisor) = divisor.as_fixed() {
            let formula = Formula::of_many(&[DType::I64], |count| divided(ratio, count[0]).into());
            let found = formula.evaluate(&[Scalar::int(DType::I64, divisor)]);
            let [significand, shift] = [found[0], found[1]].map(|number| number.to_i64() as i32);
            return finish(b, node, sums, 0, &[Multiplier { significand, shift }]);
        }
        ensure!((2..=62).contains(&ratio.shift), "the ratio of the scales is too large");
        let divisor = b.size_scalar(DType::I64, divisor)?;
        let ratio = b.elementwise_many(&[divisor], |count| divided(ratio, count[0]).into())?;
        b.apply([sums, ratio[0], ratio[1]], |[sum, significand, shift]| to.store(scale(sum, significand, shift)))
    })
}

/// The significand and the shift of a ratio over a positive `i64`, as LiteRT finds them for a mean.
fn divided(Multiplier { significand, shift }: Multiplier, count: Expr) -> [Expr; 2] {
    let places = (count.lift(63) - count.unary(UnaryOp::CountLeadingZeros)).min(i64::from(62 - shift).min(32));
    [(count.lift(i64::from(significand)) << places) / count, places + i64::from(shift)].map(|it| it.convert(DType::I32))
}

/// A quantized product is scaled after each factor, so that it stays in range.
pub fn product(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| {
        if !is_quantized(node, 0) {
            return b.reduce_keeping(ReduceOp::Product, x, axes);
        }
        let ([from, to], mut shape) = (Affine::through(node)?, b.shape(x));
        let (kept, count) = (other_axes(axes, shape.len()), extents(&shape, axes).iter().product::<Size>());
        // The ratio is a root, so it is listed for each count that there can be.
        let counts = count.least().max(1)..=count.most();
        check_table(&[(counts.end() - counts.start()).max(0)])?;
        let root = |count: i64| f64::from(to.scale).powf(1.0 / count as f64);
        let ratios = counts.clone().map(|it| shortened(multiplier(f64::from(from.scale) / root(it)))).collect_vec();
        let suits = count != 0 && ratios.iter().all(|ratio| ratio.shift > 0);
        ensure!(suits, "the product is empty, or its scales do not suit it");
        let mut ratio = Vec::new();
        for part in [|it: &Multiplier| it.significand, |it: &Multiplier| it.shift].iter().filter(|_| count.varies()) {
            let listed = b.table(DType::I64, &[ratios.len() as i64], ratios.iter().map(|it| part(it).into()))?;
            ratio.push(b.slice_axis(listed, 0, count - counts.start(), 1)?);
        }
        let scaled = Formula::new(&[vec![DType::I32; 2], b.dtypes(&ratio)].concat(), |it| {
            let product = it[0].convert(DType::I64) * it[1].convert(DType::I64);
            let Multiplier { significand, shift } = ratios[0];
            match it[2..] {
                [significand, shift] => (product * significand + (shift.lift(1) << (shift - 1))) >> shift,
                _ => (product * i64::from(significand) + (1i64 << (shift - 1))) >> i64::from(shift),
            }
            .convert(DType::I32)
        });
        let centered = b.apply([x], |[x]| from.centered(x))?;
        let factors =
            b.rearrange(centered, &shape, &[axes, &kept].concat(), [count, extents(&shape, &kept).iter().product()])?;
        let parts = b.split(factors, 0, [Size::ONE, count - 1])?;
        let first = b.remove_axes(parts[0], &[0])?;
        let (product, _) = b.recur(&[first], &parts[1..], false, |b, _, so_far, next| {
            Ok((b.map(&scaled, &[&[so_far[0], next[0]], &ratio[..]].concat())?, Vec::new()))
        })?;
        let one = b.number(DType::I32, 1.0)?;
        let steps = b.map(&scaled, &[&[product[0], one], &ratio[..]].concat())?;
        let stored = b.apply([steps[0]], |[steps]| to.store(steps))?;
        axes.iter().for_each(|&axis| shape[axis] = Size::ONE);
        b.reshape(stored, shape)
    })
}

/// The place of the element whose key is greatest.
pub fn place_of(b: &mut GraphBuilder, node: &Node, key: fn(Expr) -> Expr) -> Result<ValueId> {
    let x = node.input(0)?;
    let (axis, keys) = (signed_axis(integer(b, node, "the axis", 1)?, b.rank(x))?, b.apply([x], |[x]| key(x))?);
    let places = b.first_greatest(keys, axis)?;
    let places = b.convert(places, node.declared(0).dtype()?)?;
    b.remove_axes(places, &[axis])
}

pub fn running_sum(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x] = plain(b, node, Domain::Number)?;
    b.running_sum(
        x,
        signed_axis(integer(b, node, "the axis", 1)?, b.rank(x))?,
        [node.flag("exclusive")?, node.flag("reverse")?],
    )
}

pub fn top_k(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let x = node.input(0)?;
    let count = count(b, node, "`k`", 1, Some(b.shape(x).pop().unwrap_or_default()))?;
    let [values, places] = b.greatest_elements(x, count)?;
    Ok(vec![values, b.convert(places, node.declared(1).dtype()?)?])
}

/// For each element, how many of the boundaries are not above it.
pub fn bucketize(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x], boundaries) = (plain(b, node, Domain::Number)?, node.get_or::<Vec<f64>>("boundaries", Vec::new())?);
    let (rank, dtype) = (b.rank(x), b.dtype(x).max(DType::F32));
    let inputs = [b.insert_axis(x, rank)?, b.table(dtype, &[boundaries.len() as i64], boundaries)?];
    let passed = b.apply(inputs, |[x, boundary]| (!x.convert(dtype).lt(boundary)).convert(DType::I32))?;
    b.reduce_axes(ReduceOp::Sum, passed, &[rank])
}
