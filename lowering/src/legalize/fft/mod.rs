//! Fourier transforms of any length, in `n log n`.
//!
//! A transform is a few stages, each of which is one operation. Lines are outermost in every stage, and a stage has
//! one result, so that a device can take a line through all of them while it is in cache. Only the number of lines may
//! vary, so no change of shape here moves an element.

mod butterfly;
mod constant;
mod plan;
mod signal;

use itertools::{Itertools, iproduct};
use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::{DType, Scalar, Size, Tensor, shape};

use self::butterfly::{butterfly, root_of_unity, times};
use self::signal::{Signal, table};
use super::arithmetic::wide;
use super::builder::{FunctionBuilder, View};

/// Real and imaginary parts.
pub(super) type Complex = [View; 2];

pub(super) fn fft2d(builder: &mut FunctionBuilder, mut data: Complex, inverse: bool) -> Complex {
    // Swapping the parts before and after a transform reverses it.
    data.rotate_left(inverse.into());
    let dtype = data[0].dtype();
    data = transform_axis(builder, data, 2, wide(dtype));
    data = transform_axis(builder, data, 1, dtype);
    data.rotate_left(inverse.into());
    data
}

pub(super) fn rfft2d(builder: &mut FunctionBuilder, input: &View) -> Complex {
    let &[batch, height, width] = input.shape() else { unreachable!("the input has three axes") };
    let width = width.most();
    let (lines, shape) = (input.relabeled(shape![batch * height, width]), shape![batch, height, width / 2 + 1]);
    let rows = if width % 2 == 0 && width > 2 && plan::is_smooth(width) {
        transform_pairs(builder, &lines)
    } else {
        let zeros = builder.constant(Tensor::splat(lines.ty.largest().shape, Scalar::zero(lines.dtype())));
        let zeros = zeros.relabeled(lines.shape());
        transform(builder, Signal::of_parts([lines, zeros], 1)).parts(builder, width / 2 + 1, wide(input.dtype()))
    };
    transform_axis(builder, rows.map(|part| part.relabeled(&shape)), 1, input.dtype())
}

fn transform_axis(builder: &mut FunctionBuilder, data: Complex, axis: usize, dtype: DType) -> Complex {
    let shape = data[0].shape().to_vec();
    let [lines, elements]: [Size; 2] = [&shape[..axis], &shape[axis..]].map(|extents| extents.iter().product());
    let width: Size = shape[axis + 1..].iter().product();
    let signal = Signal::of_parts(data.map(|part| part.relabeled([lines, elements])), width.most());
    transform(builder, signal).parts(builder, elements.most(), dtype).map(|part| part.relabeled(&shape))
}

/// The first half of the transform of real lines, from the transform of their pairs as complex numbers. Adding that to
/// its mirror image gives the transform of the even samples, and subtracting gives that of the odd ones.
fn transform_pairs(builder: &mut FunctionBuilder, lines: &View) -> Complex {
    let pairs = smooth_transform(builder, Signal::of_pairs(lines), true);
    let half = pairs.length;
    let roots = (0..=half).map(|frequency| root_of_unity(frequency, 2 * half).map(|part| part / 2.0));
    let roots = table(builder, pairs.dtype(), roots);
    // Each part is an operation, which its reader can then absorb.
    [0, 1].map(|part| {
        let (draft, frequency) = (builder.draft(shape![pairs.lines(), half + 1]), Affine::nth(1));
        let ([a, b], [c, d]) =
            (pairs.load(&draft, frequency.clone()), pairs.load(&draft, frequency.clone() * -1 + half));
        let odd = times([b + d, c - a], roots.entry(&draft, frequency));
        builder.emit(&draft, [a + c, b - d][part].mul_add(0.5, odd[part]))
    })
}

fn transform(builder: &mut FunctionBuilder, signal: Signal) -> Signal {
    if plan::is_smooth(signal.length) {
        smooth_transform(builder, signal, false)
    } else {
        chirp_transform(builder, signal)
    }
}

/// For a length whose prime factors are small. If it `repeats`, the result goes on into its next period.
///
/// Vectors lie along the elements of a sample. Where those are few, a line is taken as a matrix: its columns are
/// transformed, it is turned, and the new columns are transformed.
fn smooth_transform(builder: &mut FunctionBuilder, signal: Signal, repeats: bool) -> Signal {
    let (length, width) = (signal.length, signal.width);
    let Some([rows, columns]) = plan::matrix(length, width) else { return stages(builder, signal, repeats) };
    let matrix = stages(builder, signal.with_length(rows), false);

    let roots = iproduct!(0..columns, 0..rows).map(|(column, row)| root_of_unity(column * row, length));
    let roots = table(builder, matrix.dtype(), roots);
    let (draft, [column, row, element]) =
        (builder.draft(shape![matrix.lines(), columns, rows, width]), [1, 2, 3].map(Affine::nth));
    let (from, to) = (row.clone() * columns + column.clone(), column * rows + row);
    let value = times(matrix.load(&draft, from * width + element.clone()), roots.entry(&draft, to.clone()));
    let turned = matrix.alike(builder, length, width);
    turned.store(&draft, to * width + element, value);
    builder.push(&draft);

    stages(builder, turned.with_length(columns), repeats).with_length(length)
}

/// Stockham's stages, none of which needs a reordering.
///
/// Before a stage, sample `[k, j]` is frequency `k` of the samples `j, j + m, j + 2m, ...`, where `m` is the extent of
/// `j`. A stage of radix `r` joins `r` such transforms into one that is `r` times as long. It takes
/// `[done, radix, inner]` to `[radix, done, inner]`.
fn stages(builder: &mut FunctionBuilder, mut signal: Signal, repeats: bool) -> Signal {
    let (length, width, mut done) = (signal.length, signal.width, 1);
    for radix in plan::radices(length) {
        let inner = length / done / radix * width;
        let (draft, [frequency, element]) =
            (builder.draft(shape![signal.lines(), done, inner]), [1, 2].map(Affine::nth));
        let roots = iproduct!(0..done, 0..radix).map(|(frequency, part)| root_of_unity(frequency * part, done * radix));
        let roots = table(builder, signal.dtype(), roots);
        let results = butterfly(radix, &|part| {
            let sample = frequency.clone() * radix + part;
            let value = signal.load(&draft, sample.clone() * inner + element.clone());
            if part == 0 || done == 1 { value } else { times(value, roots.entry(&draft, sample)) }
        });
        let parts = radix + i64::from(repeats && done * radix == length);
        let next = Signal { length, ..signal.alike(builder, length / radix * parts, width) };
        for (part, &result) in (0..parts).zip(results.iter().cycle()) {
            next.store(&draft, (frequency.clone() + part * done) * inner + element.clone(), result);
        }
        builder.push(&draft);
        (signal, done) = (next, done * radix);
    }
    signal
}

/// Bluestein's algorithm, for any length. Since `2 j k = j² + k² - (k - j)²`, the transform is a convolution with a
/// chirp, and transforms of a longer, smooth length compute that.
fn chirp_transform(builder: &mut FunctionBuilder, signal: Signal) -> Signal {
    let (length, dtype) = (signal.length, signal.dtype());
    let longer = plan::smooth_length(2 * length - 1);
    let chirp = |sample: i64| if sample < length { root_of_unity(sample * sample, 2 * length) } else { [0.0; 2] };

    let filter = (0..longer).map(|sample| chirp(sample.min(longer - sample)));
    let filter = filter.map(|[cos, sin]| [cos / longer as f64, -sin / longer as f64]).collect_vec();
    let filter = table(builder, dtype, constant::transform(&filter).into_iter());

    let chirp = table(builder, dtype, (0..longer).map(chirp));
    let padded = product(builder, &signal, &chirp, longer);
    let spectrum = smooth_transform(builder, padded, false);
    let filtered = product(builder, &spectrum, &filter, longer);
    let convolved = smooth_transform(builder, filtered.swapped(), false).swapped();
    product(builder, &convolved, &chirp, length)
}

/// The first `length` samples of a signal, each times its factor. The factors of those past its end must be 0.
fn product(builder: &mut FunctionBuilder, signal: &Signal, factors: &Signal, length: i64) -> Signal {
    let (draft, sample) = (builder.draft(shape![signal.lines(), length, signal.width]), Affine::nth(1));
    let position = sample.clone() * signal.width + Affine::nth(2);
    let result = signal.alike(builder, length, signal.width);
    result.store(&draft, position.clone(), times(signal.load(&draft, position), factors.entry(&draft, sample)));
    builder.push(&draft);
    result
}
