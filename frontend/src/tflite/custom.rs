//! The options of custom operators, and MediaPipe's operators on images.

use itertools::izip;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};
use tosa_aot_ir::{DType, Size, Tensor, ensure};

use super::flexbuffer;
use super::operands::plain;
use crate::build::{Domain, GeneralConvolution, GraphBuilder, Sliding};
use crate::convert::Node;
use crate::error::{Result, refusal, unsupported};

/// The value of a field `padding` that keeps the size.
const SAME: i64 = 1;

/// What they hold is up to the operator: a FlexBuffers map, or a C structure.
pub fn option_bytes<'a>(node: &'a Node) -> Result<&'a [u8]> {
    Ok(&node.get::<&Tensor>("_options")?.data)
}

pub fn option(node: &Node, key: &str, default: Option<f64>) -> Result<f64> {
    let found = flexbuffer::number(option_bytes(node)?, key)?.or(default);
    found.ok_or_else(|| refusal(format!("the option `{key}` is missing")))
}

pub fn positive(node: &Node, key: &str, default: Option<f64>) -> Result<i64> {
    let number = option(node, key, default)?;
    ensure!((1.0..=i32::MAX.into()).contains(&number), "expected `{key}` to be from 1 to 2^31 - 1, found {number}");
    Ok(number as i64)
}

/// The first `N` fields of a C structure, each an `int`.
fn fields<const N: usize>(node: &Node) -> Result<[i64; N]> {
    let (words, _) = option_bytes(node)?.as_chunks();
    ensure!(words.len() >= N, "expected {N} numbers in its options, found {}", words.len());
    Ok(std::array::from_fn(|field| i32::from_le_bytes(words[field]).into()))
}

pub fn transposed_convolution(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x, kernel, bias], [padding, across, down]) = (plain(b, node, Domain::Float)?, fields(node)?);
    let (extents, sizes) = (b.extents::<4>("the input", x)?, b.extents::<4>("the weights", kernel)?);
    let mut sliding = Sliding::new(&sizes[1..3], &[down, across], &[1; 2])?;
    for (cropped, window, extent) in
        izip!(&mut sliding.padding, &sliding.windows, &extents[1..]).filter(|_| padding == SAME)
    {
        *cropped = Sliding::halves((window.size - (extent - 1) % window.stride - 1).max(0), true);
    }
    b.convolution(
        [x, kernel],
        &GeneralConvolution { bias: Some(bias), ..GeneralConvolution::transposed(&sliding, 1, b.dtype(x)) },
    )
}

/// The maxima, and the place of each in its window, as a float that is 0.1 more.
pub fn max_pool_with_places(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    const LARGEST_WINDOW: i64 = 256;
    let ([x], [padding, across, down, width, height, activation]) = (plain(b, node, Domain::Float)?, fields(node)?);
    let (extents, mut sliding) =
        (b.extents::<4>("the input", x)?, Sliding::new([height, width], &[down, across], &[1; 2])?);
    if activation != 0 || height * width > LARGEST_WINDOW {
        return Err(unsupported(format!("an activation here, or a window of over {LARGEST_WINDOW} elements")));
    }
    if padding == SAME {
        sliding.pad_same(&extents[1..3], true);
    }
    let (counts, least) = (sliding.counts(&extents[1..3]), b.number(b.dtype(x), f32::MIN.into())?);
    ensure!(counts.iter().all(|&count| count != 0), "the window is larger than the input");
    let padded = b.pad(x, least, &[[Size::ZERO; 2], sliding.padding[0], sliding.padding[1], [Size::ZERO; 2]])?;
    let mut best = vec![least, b.number(b.dtype(x), 0.1)?];
    for place in 0..height * width {
        let rows = b.take_strided(padded, 1, place / width, down, counts[0])?;
        best.push(b.take_strided(rows, 2, place % width, across, counts[1])?);
        best = b.elementwise_many(&best, |all| {
            let wins = all[2].gt(all[0]);
            vec![wins.select(all[2], all[0]), wins.select(place as f64 + 0.1, all[1])]
        })?;
    }
    Ok(best)
}

/// Puts maxima back at their places, among zeros. One that would lie outside is dropped.
pub fn unpool(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x, places], [_, across, down, width, height]) = (plain(b, node, Domain::Float)?, fields(node)?);
    let extents @ [batch, rows, columns, channels] = b.extents("the input", x)?;
    b.check_shape("the places", places, extents)?;
    Sliding::new([height, width], &[down, across], &[1; 2])?;
    ensure!(
        (1..=i64::from(i32::MAX) / (height * width)).contains(&b.ty(x).most_elements()),
        "the result is empty, or too large"
    );
    let shape = [batch, rows * height, columns * width, channels];
    let mut inputs = [places; 5];
    for (axis, input) in inputs[..4].iter_mut().enumerate() {
        *input = b.coordinates(DType::I64, extents, axis)?;
    }
    let targets = b.apply(inputs, |[image, row, column, channel, place]| {
        let place = place.convert(DType::I32).convert(DType::I64);
        let row = row * down - ((rows - 1) * (down - height) / 2).max(0) + place / width;
        let column =
            column * across - ((columns - 1) * (across - width) / 2).max(0) + place.binary(BinaryOp::Rem, width);
        let is_inside = row.ge(0) & row.lt(shape[1]) & column.ge(0) & column.lt(shape[2]);
        is_inside.select(((image * shape[1] + row) * shape[2] + column) * channels + channel, -1).convert(DType::I32)
    })?;
    let (blank, flat) =
        (b.zeros(b.dtype(x), [shape.iter().product::<Size>()])?, b.reshape_all(&[targets, x], [b.ty(x).elements()])?);
    let filled = b.put_rows([blank, flat[0], flat[1]], |_, new| new)?;
    b.reshape(filled, shape)
}

pub fn resample(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [image, points] = plain(b, node, Domain::Float)?;
    let [batch, height, width, _] = b.extents("the image", image)?;
    b.check_shape("the points", points, [batch, height, width, 2.into()])?;
    let points = b.split(points, 3, [1; 2])?;
    sample(b, image, [points[0], points[1]])
}

/// Samples an image bilinearly, at a column and a row for each pixel of the result. It is 0 outside.
pub fn sample(b: &mut GraphBuilder, image: ValueId, points: [ValueId; 2]) -> Result<ValueId> {
    let [batch, height, width, channels] = b.extents("the image", image)?;
    ensure!((1..=i32::MAX.into()).contains(&b.ty(image).most_elements()), "the image is empty, or too large");
    let pixels = b.reshape(image, [batch, height * width, channels])?;
    let mut sum = b.zero(b.dtype(image))?;
    for steps in [[0, 0], [1, 1], [0, 1], [1, 0]] {
        let found = b.elementwise_many(&points, |point| {
            let [x, y] = [0, 1].map(|axis| point[axis].unary(UnaryOp::Floor) + steps[axis]);
            let is_inside = x.ge(0) & x.lt(width) & y.ge(0) & y.lt(height);
            let weight = (x.lift(1) - (x - point[0]).abs()) * (y.lift(1) - (y - point[1]).abs());
            vec![is_inside.select(y.convert(DType::I32) * width + x.convert(DType::I32), 0), is_inside, weight]
        })?;
        let places = b.remove_axes(found[0], &[3])?;
        let corner = b.take_indices(pixels, 1, places, 1)?;
        sum = b.apply([sum, corner, found[1], found[2]], |[sum, x, is_inside, weight]| {
            sum + is_inside.select(weight * x, 0)
        })?;
    }
    Ok(sum)
}
