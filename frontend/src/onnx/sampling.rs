//! Operators that sample an image at places that the data gives.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{NanMode, ReduceOp, Slices, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};
use tosa_aot_ir::{DType, IntoShape, Size, ValueType, ensure, shape};

use super::convolution::{explicit_sliding, spatial_extents};
use super::extents::required_sizes;
use super::operands::{add_optional, channels_first, channels_last, count, floats, given_floats, opset};
use crate::build::axes::check_numbers;
use crate::build::{Expr, GraphBuilder, check_table, fixed};
use crate::convert::Node;
use crate::error::Result;

/// The most spatial axes. The samples of one output grow as a power of it.
const MOST_AXES: usize = 3;

/// Each neighbor along one axis: its place, as a whole float that may lie outside the axis, and its weight.
type Neighbors<'a> = Vec<[Expr<'a>; 2]>;

fn linear_neighbors(position: Expr) -> Neighbors {
    let first = position.unary(UnaryOp::Floor);
    vec![[first, first + 1 - position], [first + 1, position - first]]
}

fn cubic_neighbors(position: Expr) -> Neighbors {
    const A: f64 = -0.75;
    let first = position.unary(UnaryOp::Floor);
    let neighbor = |offset: i64| {
        let distance = (position - first - offset).abs();
        let weight = match offset {
            0 | 1 => (distance * (A + 2.0) - (A + 3.0)) * distance * distance + 1,
            _ => (((distance - 5) * distance + 8) * distance - 4) * A,
        };
        [first + offset, weight]
    };
    (-1..=2).map(neighbor).collect()
}

/// An image `[batch, spatial.., channels]`, and the image of its batch that each sample is from.
struct Sampler {
    image: ValueId,
    /// Like every position, it is `[batch or regions, samples, 1]`, or repeats to that.
    owners: ValueId,
}

impl Sampler {
    /// The weighted neighbors of some positions, one for each spatial axis. A neighbor outside the image counts as 0.
    fn terms(
        &self,
        b: &mut GraphBuilder,
        positions: &[ValueId],
        neighbors: impl for<'t> Fn(Expr<'t>, Size) -> Neighbors<'t>,
    ) -> Result<Vec<ValueId>> {
        let (shape, rank) = (b.shape(self.image), b.rank(self.image));
        ensure!(positions.len() <= MOST_AXES, "an image of over {MOST_AXES} spatial axes cannot be sampled");
        let (mut along_axes, mut result) = (Vec::new(), shape![1, 1, shape[rank - 1]]);
        for (&position, &extent) in izip!(positions, &shape[1..]) {
            result = b.common_shape(&result, b.shape(position))?;
            let all = b.elementwise_many(&[position], |position| {
                let each = |[place, weight]: [_; 2]| -> [Expr; 3] {
                    [Expr::convert(place, DType::I32), weight, place.ge(0) & place.lt(extent)]
                };
                neighbors(position[0], extent).into_iter().flat_map(each).collect()
            })?;
            along_axes.push(all.as_chunks::<3>().0.to_vec());
        }
        let slices = Slices { walks: [vec![None; rank - 1], vec![Some(2)]].concat(), started: (0..rank - 1).collect() };
        let mut terms = Vec::new();
        for corner in along_axes.iter().multi_cartesian_product() {
            let starts = [self.owners].into_iter().chain(corner.iter().map(|[place, ..]| *place)).collect_vec();
            let samples = b.gather(self.image, &starts, slices.clone(), result.clone())?;
            let inputs = [samples]
                .into_iter()
                .chain(corner.iter().flat_map(|&&[_, weight, is_inside]| [weight, is_inside]))
                .collect_vec();
            terms.extend(b.elementwise_many(&inputs, |all| {
                let (weight, is_inside) = all[1..]
                    .iter()
                    .copied()
                    .tuples()
                    .reduce(|(a, p), (b, q)| (a * b, p & q))
                    .expect("there is an axis");
                vec![is_inside.select(all[0] * weight, 0)]
            })?);
        }
        Ok(terms)
    }
}

/// Folds a whole position back and forth into the interval of some length that starts at `low`.
fn reflect(position: Expr, low: f64, length: Size) -> Expr {
    if length == 0 {
        return position.lift(low);
    }
    let period = (length * 2).max(1);
    let phase = (position - low).abs().binary(BinaryOp::Rem, period);
    phase.min(-phase + period) + low
}

#[derive(Clone, Copy)]
enum Beyond {
    Zeros,
    Border,
    Reflection,
}

type Interpolation = fn(Expr) -> Neighbors;

pub fn grid_sample(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, grid, aligns) = (node.input(0)?, node.input(1)?, node.flag("align_corners")?);
    let (shape, grid_shape) = (b.shape(x), b.shape(grid));
    let suits = shape.len() >= 3 && grid_shape.len() == shape.len() && grid_shape[0].may_equal(shape[0]);
    ensure!(
        suits && grid_shape[shape.len() - 1] == shape.len() as i64 - 2,
        "the grid, a {}, does not suit a {}",
        b.ty(grid),
        b.ty(x)
    );
    b.agree(grid_shape[0], shape[0])?;
    let modes: [(&str, Interpolation); 5] = [
        ("linear", linear_neighbors),
        ("bilinear", linear_neighbors),
        ("nearest", |position| vec![[position.unary(UnaryOp::RoundToEven), position.lift(1)]]),
        ("cubic", cubic_neighbors),
        ("bicubic", cubic_neighbors),
    ];
    let neighbors = node.choice("mode", &modes)?;
    let beyond = node.choice(
        "padding_mode",
        &[("zeros", Beyond::Zeros), ("border", Beyond::Border), ("reflection", Beyond::Reflection)],
    )?;

    let (spatial, dtype) = (shape.len() - 2, b.dtype(x).max(b.dtype(grid)).max(DType::F32));
    let outputs = &grid_shape[1..=spatial];
    let (wide, grid) = (b.convert(x, dtype)?, b.convert(grid, dtype)?);
    let grid = b.reshape(grid, shape![shape[0], outputs.iter().product::<Size>(), spatial as i64])?;
    let mut positions = b.split(grid, 2, vec![1; spatial])?;
    positions.reverse();
    let sampler =
        Sampler { image: channels_last(b, wide)?, owners: b.coordinates(DType::I32, shape![shape[0], 1, 1], 0)? };
    let terms = sampler.terms(b, &positions, |unit, extent| {
        let position = if aligns { (unit + 1) * 0.5 * (extent - 1) } else { ((unit + 1) * extent - 1) * 0.5 };

        let inward = |place| match beyond {
            Beyond::Zeros => place,
            Beyond::Border => Expr::clamp(place, 0, extent - 1),
            Beyond::Reflection if aligns => reflect(place, -0.0, extent - 1),
            Beyond::Reflection => reflect(place, -0.5, extent),
        };
        neighbors(position).into_iter().map(|[place, weight]| [inward(place), weight]).collect()
    })?;
    let sum = b.sum_of(&terms)?;
    let sum = b.convert(sum, b.dtype(x))?;
    let result = b.reshape(sum, [&shape[..1], outputs, &shape[1..2]].concat())?;
    channels_first(b, result)
}

pub fn affine_grid(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([theta], size, aligns) = (floats(b, node)?, required_sizes(b, node, "size", 1)?, node.flag("align_corners")?);
    ensure!(matches!(size.len(), 4 | 5), "expected 4 or 5 numbers in `size`, found {size:?}");
    check_numbers("size", &size, size.len(), 0)?;
    let (extents, dtype, spatial) = (&size[2..], b.dtype(theta), size.len() as i64 - 2);
    b.check_shape("theta", theta, shape![size[0], spatial, spatial + 1])?;
    let mut coordinates = Vec::new();
    for (axis, &extent) in extents.iter().enumerate().rev() {
        let (first, span) = if aligns { (0.0, (extent - 1).max(1)) } else { (1.0, extent) };
        check_table(&[extent.most()])?;
        let places = b.coordinates(DType::F64, [extent], 0)?;
        let line = b.apply([places], |[place]| ((place * 2 + first) / span - 1).convert(dtype))?;
        let line = b.folded(line)?;
        coordinates.push(b.broadcast(line, &[axis], extents)?);
    }
    let one = b.number(dtype, 1.0)?;
    coordinates.push(b.broadcast_to(one, extents)?);
    let points = b.stack(&coordinates, extents.len())?;
    let points = b.reshape(points, shape![extents.iter().product::<Size>(), spatial + 1])?;
    let moved = b.matmul([points, theta], [false, true], dtype)?;
    b.reshape(moved, [&size[..1], extents, &[spatial.into()]].concat())
}

/// Each group of offsets is taken as an image of its own, whose samples become the columns of a product.
pub fn deformable_convolution(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, weights, offsets] = floats(b, node)?;
    let (extents, sizes) = spatial_extents(b, node, [x, weights])?;
    let (sliding, dtype) = (explicit_sliding(node, &sizes)?, b.dtype(x));
    let (batch, channels, filters, counts) = (
        b.shape(x)[0],
        fixed("the number of channels", b.shape(x)[1])?,
        b.fixed_shape("the weights", weights)?[0],
        sliding.counts(&extents),
    );
    let (groups, parts, spatial) = (count(node, "group", Some(1))?, count(node, "offset_group", Some(1))?, sizes.len());
    let taps: i64 = sizes.iter().product();
    let divide = channels % groups == 0 && channels % parts == 0 && filters % groups == 0 && channels > 0;
    ensure!(
        divide && b.shape(weights)[1] == channels / groups,
        "the groups do not divide a {} and a {}",
        b.ty(x),
        b.ty(weights)
    );
    b.check_shape(
        "the offsets",
        offsets,
        [&[batch, Size::fixed(parts) * spatial as i64 * taps], &counts[..]].concat(),
    )?;
    let (outputs, images) = (counts.iter().product::<Size>(), batch * parts);

    let offsets = b.reshape(offsets, shape![images, taps, spatial as i64, outputs])?;
    let (grid, mut positions) =
        ([&(&sizes).into_shape()[..], &counts].concat(), b.split(offsets, 2, vec![1; spatial])?);
    for (axis, (position, window, [low, _])) in izip!(&mut positions, &sliding.windows, &sliding.padding).enumerate() {
        let places = [b.coordinates(DType::I64, &grid, axis)?, b.coordinates(DType::I64, &grid, spatial + axis)?];
        let regular =
            b.apply(places, |[tap, place]| (tap * window.dilation + place * window.stride - *low).convert(dtype))?;
        let regular = b.expand(regular, &grid)?;
        let inputs = [
            b.reshape(regular, shape![1, outputs * taps, 1])?,
            b.reshape(*position, shape![images, outputs * taps, 1])?,
        ];
        *position = b.apply(inputs, |[regular, offset]| regular + offset)?;
    }
    let image = b.reshape(x, [&shape![images, channels / parts], &extents[..]].concat())?;
    let sampler =
        Sampler { image: channels_last(b, image)?, owners: b.coordinates(DType::I32, shape![images, 1, 1], 0)? };
    let terms = sampler.terms(b, &positions, |position, _| linear_neighbors(position))?;
    let mut samples = b.sum_of(&terms)?;
    if let Some(mask) = given_floats(b, node, 4, dtype)? {
        let mask = b.reshape(mask, shape![images, outputs * taps, 1])?;
        samples = b.apply([samples, mask], |[sample, mask]| sample * mask)?;
    }
    let depth = channels / groups * taps;
    let columns = b.rearrange(
        samples,
        shape![images, taps, outputs, channels / parts],
        &[0, 3, 1, 2],
        shape![batch, groups, depth, outputs],
    )?;
    let rows = b.reshape(weights, [groups, filters / groups, depth])?;
    let sums = b.matmul([rows, columns], [false; 2], dtype)?;
    let sums = b.reshape(sums, [&shape![batch, filters], &counts[..]].concat())?;
    let bias = given_floats(b, node, 3, dtype)?.map(|bias| b.along(bias, 1, spatial + 2)).transpose()?;
    add_optional(b, sums, bias)
}

/// Each step of a loop takes one sample of every bin. The regions may need different numbers of them.
pub fn roi_align(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x, regions], owners) = (floats(b, node)?, node.input(2)?);
    let ([batch, channels, _, _], [count_of_regions, _]) =
        (b.extents("the input", x)?, b.extents("the regions", regions)?);
    b.check_shape("the batch indices", owners, [count_of_regions])?;
    let bins = [count(node, "output_height", Some(1))?, count(node, "output_width", Some(1))?];
    let (scale, ratio) = (node.get_or("spatial_scale", 1.0)?, node.get_or("sampling_ratio", 0i64)?.min(1 << 15));
    let takes_maximum = node.choice("mode", &[("avg", false), ("max", true)])?;
    let is_centered = node
        .choice("coordinate_transformation_mode", &[("half_pixel", true), ("output_half_pixel", false)])?
        && opset(node) >= 16;

    let (wide, regions) = (b.widen(x)?, b.widen(regions)?);
    let (dtype, regions, owners) = (b.dtype(wide), b.insert_axis(regions, 1)?, b.checked_indices(owners, batch)?);
    let corners = b.split(regions, 2, [1; 4])?;
    // For each axis: where the region starts, the length of a bin, and the samples along that.
    let mut axes = Vec::new();
    for (axis, bins) in bins.into_iter().enumerate() {
        axes.push(b.elementwise_many(&[corners[1 - axis], corners[3 - axis]], |ends| {
            let [start, end] = [ends[0], ends[1]].map(|end| end * scale - if is_centered { 0.5 } else { 0.0 });
            let bin = if is_centered { end - start } else { (end - start).max(1) } / bins;
            let samples = if ratio > 0 { bin.lift(ratio) } else { bin.unary(UnaryOp::Ceil).clamp(0, 1 << 15) };
            vec![start, bin, samples.convert(DType::I32)]
        })?);
    }
    let totals = b.apply([axes[0][2], axes[1][2]], |[down, across]| down * across)?;
    let most = b.reduce_axes(ReduceOp::Max(NanMode::Propagate), totals, &[0, 1, 2])?;
    let sampler =
        Sampler { image: channels_last(b, wide)?, owners: b.reshape(owners, shape![count_of_regions, 1, 1])? };
    let mut places = Vec::new();
    for axis in 0..2 {
        let grid = b.iota(&ValueType::new(dtype, bins), axis)?;
        places.push(b.reshape(grid, [1, bins[0] * bins[1], 1])?);
    }

    let initials =
        [b.zeros(DType::I32, shape![])?, b.zeros(dtype, shape![count_of_regions, bins[0] * bins[1], channels])?];
    let pooled = b.repeat_while(
        &initials,
        |b, carried| b.apply([carried[0], most], |[step, most]| step.lt(most)),
        |b, carried| {
            let mut positions = Vec::new();
            for (axis, own) in axes.iter().enumerate() {
                positions.push(b.apply(
                    [carried[0], axes[1][2], own[0], own[1], own[2], places[axis]],
                    |[step, across, start, bin, samples, place]| {
                        let sample =
                            if axis == 0 { step / across.max(1) } else { step.binary(BinaryOp::Rem, across.max(1)) };
                        start + place * bin + (sample.convert(dtype) + 0.5) * bin / samples.convert(dtype)
                    },
                )?);
            }
            // A sample up to one element outside the image is taken at its edge.
            let terms = sampler.terms(b, &positions, |position, extent| {
                let is_near = position.ge(-1) & position.lift(extent).ge(position);
                linear_neighbors(is_near.select(position.clamp(0, extent - 1), -2))
            })?;
            let updated = b.elementwise_many(&[&[carried[0], totals, carried[1]], &terms[..]].concat(), |all| {
                let sample = all[3..]
                    .iter()
                    .copied()
                    .reduce(|a, b| if takes_maximum { a.max(b) } else { a + b })
                    .expect("there are terms");
                let joined =
                    if takes_maximum { all[0].eq(0).select(sample, sample.max(all[2])) } else { all[2] + sample };
                vec![all[0].lt(all[1]).select(joined, all[2])]
            })?;
            Ok(vec![b.apply([carried[0]], |[step]| step + 1)?, updated[0]])
        },
    )?[1];
    let pooled = if takes_maximum {
        pooled
    } else {
        b.apply([pooled, totals], |[sum, total]| sum / total.max(1).convert(dtype))?
    };
    let pooled = b.convert(pooled, b.dtype(x))?;
    let pooled = b.reshape(pooled, shape![count_of_regions, bins[0], bins[1], channels])?;
    channels_first(b, pooled)
}

/// The maximum over each bin, by masks: first along the columns, and then along the rows.
pub fn max_roi_pool(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x, regions], scale) = (floats(b, node)?, node.get_or("spatial_scale", 1.0)?);
    let ([_, _, height, width], bins) = (b.extents("the input", x)?, node.get::<[i64; 2]>("pooled_shape")?);
    check_numbers("pooled_shape", &bins, 2, 1)?;
    let ([count, _], dtype) = (b.extents("the regions", regions)?, b.dtype(x));
    let columns = b.split(regions, 1, [1; 5])?;
    let owners = b.convert(columns[0], DType::I32)?;
    let owners = b.reshape(owners, [count])?;
    let mut pooled = b.take_indices(x, 0, owners, 0)?;
    for (axis, extent) in [(1, width), (0, height)] {
        // The bins of this axis go just before it, and then it is reduced.
        let mut shape = shape![count, 1, 1, 1, 1];
        let ends = b.reshape_all(&[columns[2 - axis], columns[4 - axis]], &shape)?;
        (shape[2 + axis], shape[3 + axis]) = (bins[axis].into(), extent);
        let inputs = [
            ends[0],
            ends[1],
            b.coordinates(DType::F32, &shape, 2 + axis)?,
            b.coordinates(DType::F32, &shape, 3 + axis)?,
        ];
        let is_inside = b.apply(inputs, |[start, end, bin, place]| {
            let [start, end] = [start, end].map(|at| (at.convert(DType::F32) * scale).unary(UnaryOp::RoundAway));
            let length = (end - start + 1).max(1) / bins[axis];
            place.ge((bin * length).unary(UnaryOp::Floor) + start)
                & place.lt(((bin + 1) * length).unary(UnaryOp::Ceil) + start)
        })?;
        let spread = b.insert_axis(pooled, 2 + axis)?;
        let masked = b.apply([is_inside, spread], |[is_inside, x]| is_inside.select(x, f64::NEG_INFINITY))?;
        pooled = b.reduce_axes(ReduceOp::Max(NanMode::Propagate), masked, &[3 + axis])?;
    }
    let zero = b.number(dtype, 0.0)?;
    b.apply([pooled, zero], |[x, zero]| x.eq(f64::NEG_INFINITY).select(zero, x))
}
