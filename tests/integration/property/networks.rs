//! Convolutional networks, in floats and quantized, built from the blocks that exporters write.

use tosa_aot_ir::DType::{self, BF16, F16, F32, I8, I16, I32};
use tosa_aot_ir::graph::{NanMode, Op, ReduceOp, Resize, ResizeMode, ValueId};
use tosa_aot_ir::{Size, shape};

use super::generator::Generator;
use super::windows::Window;

const CHANNELS: [i64; 14] = [1, 3, 4, 5, 8, 8, 12, 16, 16, 19, 24, 32, 33, 48];

/// What a network may spend of the interpreter's time, in multiply-adds for each block.
const MOST_PRODUCTS: i64 = 1_500_000;

pub fn float(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, F32, F32, F32, F32, F32, F32, F16, BF16]);
    network(generator, dtype)
}

pub fn quantized(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[I8, I8, I8, I8, I8, I8, I8, I16]);
    network(generator, dtype)
}

/// 3x3 convolutions with enough channels for Winograd's algorithm to pay.
pub fn wide(generator: &mut Generator) -> Vec<ValueId> {
    let channels = generator.pick(&[32, 32, 40, 48, 64, 67]);
    let shape = [generator.pick(&[1, 1, 1, 2]), generator.int(6..=17), generator.int(6..=17), channels];
    let (mut network, x) = Network::starting(generator, F32, &shape);
    let mut window = Window::same(3, 1);
    if network.generator.chance(0.3) {
        window.pad = vec![[0; 2].map(|_| network.generator.int(0..=2)); 2];
    }
    let result = match network.generator.below(3) {
        0 => network.residual(x),
        1 => network.layer(x, window, channels + 3).and_then(|y| network.pool(y)),
        _ => network.layer(x, window, 96 - channels),
    };
    vec![result.unwrap_or(x)]
}

/// Large pictures that are reduced to a few numbers, as in a squeeze-and-excite block or a search for a range.
pub fn few_results(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, channels) = (generator.pick(&[F32, F32, F16, I8]), generator.pick(&[12, 16, 19]));
    let (height, width) = (generator.int(36..=48), generator.int(40..=48));
    let (mut network, x) = Network::starting(generator, dtype, &[1, height, width, channels]);
    let x = network.layer(x, Window::same(1, 1), channels).unwrap_or(x);
    let pooled = network.whole_pool(x).and_then(|pooled| generator.add(x, pooled));

    let (columns, nan_mode) = (generator.pick(&[1, channels]), generator.nan_mode());
    let op = generator.pick(&[ReduceOp::Sum, ReduceOp::Max(nan_mode), ReduceOp::Min(nan_mode)]);
    let wide = if dtype == I8 { generator.cast(x, I32) } else { Some(x) };
    let rows = wide.and_then(|wide| generator.reshape(wide, shape![generator.ty(x).elements() / columns, columns]));
    let reduced = rows.and_then(|rows| generator.reduce(op, rows, 0));
    vec![pooled.unwrap_or(x), reduced.unwrap_or(x)]
}

/// A convolution whose channels become pixels, in either order, and then planes or the input of another.
pub fn pixel_shuffles(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, channels, factor) = (generator.pick(&[F32, I8]), generator.pick(&[3, 16, 19]), generator.int(2..=3));
    let shape = [1, generator.int(2..=9), generator.int(2..=9), generator.pick(&[4, 32])];
    let (mut network, x) = Network::starting(generator, dtype, &shape);
    let mut shuffled = || {
        let window = Window::same(network.generator.pick(&[1, 3]), 1);
        let y = network.layer(x, window, channels * factor * factor)?;
        let [n, h, w, _] = network.generator.shape(y)[..] else { return None };
        let (split, order) = match network.generator.chance(0.7) {
            true => (shape![n, h, w, channels, factor, factor], [0, 1, 4, 2, 5, 3]),
            false => (shape![n, h, w, factor, factor, channels], [0, 1, 3, 2, 4, 5]),
        };
        let y = network.generator.reshape(y, split)?;
        let y = network.generator.transpose(y, &order)?;
        let y = network.generator.reshape(y, shape![n, h * factor, w * factor, channels])?;
        match network.generator.below(3) {
            0 => network.layer(y, Window::same(3, 1), 8),
            1 => network.generator.transpose(y, &[0, 3, 1, 2]),
            _ => Some(y),
        }
    };
    vec![shuffled().unwrap_or(x)]
}

/// The end of a segmenter, which enlarges its scores and returns them as planes.
pub fn enlarged_planes(generator: &mut Generator) -> Vec<ValueId> {
    let shape = [1..=2, 2..=5, 4..=9, 2..=21].map(|extents| generator.int(extents));
    let (dtype, factor) = (generator.pick(&[F32, F32, F16, I8]), generator.int(3..=5));
    let (_, x) = Network::starting(generator, dtype, &shape);
    let [n, h, w, c] = generator.shape(x)[..] else { unreachable!("a picture") };
    let [numerator, denominator, offset, border] = [2 * factor, 2, 1 - factor, factor - 1].map(|own| [own; 2]);
    let resize = Op::Resize(Resize { numerator, denominator, offset, border, mode: ResizeMode::Bilinear });
    let large = generator.op(resize, &[x], if dtype == I8 { I32 } else { dtype }, [n, h * factor, w * factor, c]);
    vec![large.and_then(|large| generator.transpose(large, &[0, 3, 1, 2])).unwrap_or(x)]
}

/// The last layer of an image-to-image network.
pub fn few_channels(generator: &mut Generator) -> Vec<ValueId> {
    let most = [generator.int(1..=2), generator.int(8..=20), generator.int(8..=24)];
    let mut shape: Vec<_> = most.into_iter().map(|most| generator.extent(most)).collect();
    shape.push(generator.pick(&[8, 16, 21, 35]).into());
    let dtype = generator.pick(&[F32, F32, I8]);
    let tensor = generator.data(dtype, &shape);
    let x = generator.argument(tensor);
    let x = if generator.chance(0.5) { generator.clamp(x, -1.0, 1.0).unwrap_or(x) } else { x };
    let (mut window, channels) = (Window::random(generator, 2), generator.int(1..=4));
    window.stride = vec![generator.pick(&[1, 1, 2]), 1];
    let y = generator.convolution(x, window, channels);
    let y = if dtype == F32 { y.and_then(|y| generator.activation(y)) } else { y };
    vec![y.unwrap_or(x)]
}

/// The first layers of a tiny network, whose channels leave much of a wide vector empty.
pub fn thin_layers(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, channels) = (generator.pick(&[F32, I8, I8]), generator.pick(&[3, 4, 8, 8, 12, 24]));
    let shape =
        [generator.pick(&[1, 1, 2, 9]), generator.int(4..=20), 4 * generator.int(1..=9), generator.pick(&[1, 3, 16])];
    let (mut network, x) = Network::starting(generator, dtype, &shape);
    let [first, mut second] = [[1, 2, 2], [1, 1, 2]].map(|strides| {
        let kernel = network.generator.pick(&[2, 3, 3, 3, 4, 5, 7, 11]);
        Window::same(kernel, network.generator.pick(&strides))
    });
    second.dilation[0] = network.generator.pick(&[1, 1, 2]);
    let x = network.layer(x, first, channels).unwrap_or(x);
    let filtered = network.generator.depthwise(x, second, 1).and_then(|sums| network.finish_layer(sums));
    let last = match network.generator.below(3) {
        0 => filtered.and_then(|y| network.pool(y)),
        1 => filtered
            .filter(|&y| network.generator.shape(y) == network.generator.shape(x))
            .and_then(|y| network.join(x, y)),
        _ => None,
    };
    vec![last.or(filtered).unwrap_or(x)]
}

/// Depthwise convolutions of bytes, whose channels fill whole registers, with or without some left over.
pub fn sliding_words(generator: &mut Generator) -> Vec<ValueId> {
    let channels = generator.pick(&[16, 32, 48, 64, 72, 80, 96, 115, 144]);
    let shape = [generator.pick(&[1, 1, 2]), generator.int(1..=5), generator.int(2..=21), channels];
    let (mut network, x) = Network::starting(generator, I8, &shape);
    let mut window = Window::same(3, network.generator.pick(&[1, 1, 2, 3]));
    window.kernel = network.generator.pick(&[[3, 3], [3, 3], [3, 3], [2, 2], [4, 3], [3, 1], [1, 7]]).into();
    window.dilation[1] = network.generator.pick(&[1, 1, 1, 2, 5]);
    let filtered = network.generator.depthwise(x, window, 1).and_then(|sums| network.finish_layer(sums));
    vec![filtered.unwrap_or(x)]
}

/// Depthwise filters with more taps than one iteration takes, whose windows may overflow a tiny cache.
pub fn large_filters(generator: &mut Generator) -> Vec<ValueId> {
    let shape = [1, generator.int(1..=9), generator.int(5..=40), generator.pick(&[8, 16, 24, 35, 48])];
    let dtype = generator.pick(&[F32, F32, I8]);
    let (mut network, x) = Network::starting(generator, dtype, &shape);
    let mut window = Window::same(5, network.generator.pick(&[1, 1, 2]));
    window.kernel = network.generator.pick(&[[5, 5], [7, 7], [1, 21], [13, 1], [2, 25]]).into();
    window.pad = window.kernel.iter().map(|taps| [taps / 2; 2]).collect();
    let filtered = network.generator.depthwise(x, window, 1).and_then(|sums| network.finish_layer(sums));
    vec![filtered.unwrap_or(x)]
}

/// Pictures that come and go as planes: a few of floats that are filtered, or many of bytes for a first layer.
pub fn planar_layers(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, F16, I8, I8]);
    let channels = if dtype == I8 { generator.pick(&[8, 10, 16]) } else { generator.int(1..=3) };
    let [height, width] = [2..=6, 32..=80].map(|extents| generator.int(extents));
    let [height, width] = [height, width].map(|most| generator.extent(most));
    let planes = generator.data(dtype, shape![1, channels, height, width]);
    let planes = generator.argument(planes);
    let x = generator.transpose(planes, &[0, 2, 3, 1]).unwrap_or(planes);
    let mut network = Network { generator, dtype, channels_first: false };
    let mut window = Window::same(network.generator.pick(&[3, 3, 5]), 1);
    if network.generator.chance(0.3) {
        window = Window::random(network.generator, 2);
    }
    let y = match network.generator.below(4) {
        0 => network.generator.depthwise(x, window, 1).and_then(|sums| network.finish_layer(sums)),
        1 => network.pool(x),
        _ => network.layer(x, window, if dtype == I8 { 16 } else { 3 }),
    };
    vec![y.and_then(|y| generator.transpose(y, &[0, 3, 1, 2])).unwrap_or(x)]
}

/// Pools whose windows are large and overlap, as in a pyramid of them.
pub fn wide_pools(generator: &mut Generator) -> Vec<ValueId> {
    let shape = [generator.int(1..=2), generator.int(7..=20), generator.int(7..=20), generator.pick(&[1, 3, 16, 19])];
    let dtype = generator.pick(&[F32, F32, I8]);
    let (network, x) = Network::starting(generator, dtype, &shape);
    let window = Window::same(network.generator.pick(&[7, 9, 13]), network.generator.pick(&[1, 1, 2]));
    vec![network.generator.pool(x, window).unwrap_or(x)]
}

/// A product with a few columns of constants, and a reduction over those.
pub fn few_columns(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, columns) = (generator.pick(&[F32, F32, I8]), generator.pick(&[3, 4, 5, 8, 10, 12, 21, 24, 40]));
    let (most_rows, depth) = (generator.int(1..=150), generator.pick(&[8, 20, 34, 64, 128, 384]));
    let rows = generator.extent(most_rows);
    let [x, weights] = [shape![1, rows, depth], shape![1, depth, columns]].map(|shape| generator.data(dtype, shape));
    let (x, weights) = (generator.argument(x), generator.constant(weights));
    let product = generator.matmul(x, weights).unwrap_or(x);
    let op = generator.pick(&[ReduceOp::Sum, ReduceOp::Max(NanMode::Propagate)]);
    [product].into_iter().chain(generator.reduce(op, product, 2)).collect()
}

/// Sums whose operands come at run time, and overflow a tiny cache many times.
pub fn streamed_sums(generator: &mut Generator) -> Vec<ValueId> {
    let [rows, depth, columns] = generator.pick(&[
        [1, 128, 700],
        [1, 90, 300],
        [3, 1400, 64],
        [3, 64, 1400],
        [4, 300, 210],
        [3, 16896, 5],
        [3, 1152, 300],
        [70, 96, 4],
        [40, 64, 8],
    ]);
    let (depth, columns) = (generator.rare_extent(depth), generator.rare_extent(columns));
    let is_transposed = generator.chance(0.4);
    let [x, y] =
        [shape![1, rows, depth], if is_transposed { shape![1, columns, depth] } else { shape![1, depth, columns] }]
            .map(|shape| {
                let contents = generator.uniform(F32, shape, -0.5, 0.5);
                generator.argument(contents)
            });
    let op = generator.pick(&[ReduceOp::Sum, ReduceOp::Max(NanMode::Propagate)]);
    let reduced = generator.reduce(op, y, 1);
    let y = if is_transposed { generator.transpose(y, &[0, 2, 1]) } else { Some(y) };
    [y.and_then(|y| generator.matmul(x, y)), reduced, Some(x)].into_iter().flatten().take(2).collect()
}

/// Pictures so wide that, with tiny caches, a row of Winograd's tiles is taken in slices.
pub fn panorama(generator: &mut Generator) -> Vec<ValueId> {
    let batch = generator.pick(&[1, 1, 2]);
    // The generator takes no larger tensor.
    let tallest = if batch == 1 { 22 } else { 18 };
    let shape = [batch, generator.int(5..=tallest), generator.int(130..=170), 16];
    let (mut network, mut x) = Network::starting(generator, F32, &shape);
    let first = x;
    for _ in 0..network.generator.int(1..=2) {
        let sums = network.generator.convolution(x, Window::same(3, 1), 16);
        x = sums.and_then(|sums| network.finish_layer(sums)).unwrap_or(x);
    }
    let result = match network.generator.below(3) {
        0 => network.join(x, first),
        1 => network.pool(x),
        _ => None,
    };
    vec![result.unwrap_or(x)]
}

/// Batches of pictures or volumes that are padded along one axis, and large enough for their strides to be aligned.
pub fn one_padded_axis(generator: &mut Generator) -> Vec<ValueId> {
    let (axes, dtype) = (generator.pick(&[2, 2, 3]), generator.pick(&[F32, F32, BF16, I8]));
    let sides = if axes == 2 { 15..=30 } else { 6..=10 };
    let mut shape = vec![generator.int(2..=3)];
    shape.extend((0..axes).map(|_| generator.int(sides.clone())));
    let mut shape: Vec<_> = shape.into_iter().map(|most| generator.extent(most)).collect();
    shape.push(generator.pick(&[3, 5, 7, 9]).into());
    let tensor = generator.data(dtype, &shape);
    let x = generator.argument(tensor);
    let x = generator.clamp(x, -100.0, 100.0).unwrap_or(x);

    let (padded, mut window) = (generator.below(axes), Window::random(generator, axes));
    for axis in 0..axes {
        (window.kernel[axis], window.pad[axis]) = if axis == padded { (3, [1, 1]) } else { (1, [0, 0]) };
        window.stride[axis] = 1;
    }
    let channels = generator.pick(&[4, 8, 11]);
    vec![generator.convolution(x, window, channels).unwrap_or(x)]
}

/// The other convolutions that Winograd's algorithm takes: strided, along one axis, and of integers.
pub fn wide_variants(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, window, [height, width, channels]) = match generator.below(4) {
        0 => (F32, Window::same(3, 2), [8, generator.int(70..=82), 128]),
        1 => (F32, Window { kernel: vec![1, 3], pad: vec![[0, 0], [1, 1]], ..Window::same(1, 1) }, [2, 61, 67]),
        _ => (I8, Window::same(3, 1), [generator.int(6..=15), generator.int(6..=15), generator.pick(&[24, 32, 37])]),
    };
    let (mut network, x) = Network::starting(generator, dtype, &[1, height, width, channels]);
    vec![network.layer(x, window, channels).unwrap_or(x)]
}

/// Convolutions that Winograd's algorithm takes by phases, by two taps, or by groups of taps.
pub fn dilated_and_long(generator: &mut Generator) -> Vec<ValueId> {
    let (taps, dilation) = generator.pick(&[
        (2, 1),
        (2, 4),
        (4, 1),
        (8, 1),
        (3, 2),
        (3, 3),
        (3, 5),
        (5, 1),
        (5, 2),
        (6, 1),
        (7, 1),
        (7, 3),
        (9, 1),
    ]);
    let dtype = if taps == 3 && generator.chance(0.3) { I8 } else { F32 };
    let reach = (taps - 1) * dilation;
    let pad = if generator.chance(0.7) { [reach / 2, reach - reach / 2] } else { [generator.int(0..=reach), 0] };
    let (is_line, mut window) = (taps > 5 || generator.chance(0.3), Window::same(1, 1));
    for axis in usize::from(is_line)..2 {
        (window.kernel[axis], window.dilation[axis], window.pad[axis]) = (taps, dilation, pad);
    }
    let shape = match is_line {
        true => [1, 1, generator.int(90..=130), 64],
        false => [generator.pick(&[1, 1, 2]), generator.int(14..=24), generator.int(14..=24), 24],
    };
    let (mut network, x) = Network::starting(generator, dtype, &shape);
    let x =
        if dtype == F32 && network.generator.chance(0.5) { network.generator.activation(x).unwrap_or(x) } else { x };
    // The phases of a transposed one have few taps, and their results alternate.
    let sums = match !is_line && network.generator.chance(0.3) {
        true => network.generator.transposed_convolution(x, 40),
        false => network.generator.convolution(x, window, shape[3] + 24),
    };
    vec![sums.and_then(|sums| network.finish_layer(sums)).unwrap_or(x)]
}

/// Halves a picture, doubles it again, and joins the result to what it came from. So its sides must be even.
pub fn hourglass(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, levels, channels) =
        (generator.pick(&[F32, F32, I8]), generator.int(1..=3), generator.pick(&[3, 8, 16]));
    let sides = [0; 2].map(|_| generator.int(16..=40));
    let [height, width] = sides.map(|most| generator.extent_in_steps(most, 1 << levels));
    let shape = [generator.rare_extent(2), height, width, channels.into()];
    let (mut network, x) = Network::with_sizes(generator, dtype, shape);
    vec![network.down_and_up(x, levels).unwrap_or(x)]
}

/// One matrix product, with sizes around those of register tiles and cache blocks.
pub fn product(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, F32, I8, I8, I8, I16, F16]);
    let (mut sizes, mut room) = ([1; 3], MOST_PRODUCTS);
    let first = generator.below(3);
    for at in 0..3 {
        let most = generator.pick(&[3, 20, 70, 140, 300]);
        sizes[(first + at) % 3] = generator.int(1..=most.min(room));
        room /= sizes[(first + at) % 3];
    }
    let (constant_side, batch) = (sizes[0] % 5 == 0, generator.pick(&[1, 1, 2, 3]));
    let (batch, [rows, depth, columns]) = (generator.rare_extent(batch), sizes.map(|most| generator.extent(most)));
    let mut operand = |shape: [Size; 2], is_constant: bool| {
        let is_transposed = generator.chance(0.3);
        let stored = if is_transposed { [batch, shape[1], shape[0]] } else { [batch, shape[0], shape[1]] };
        let tensor = generator.data(dtype, stored);
        let x =
            if is_constant && generator.chance(0.6) { generator.constant(tensor) } else { generator.argument(tensor) };
        if is_transposed { generator.transpose(x, &[0, 2, 1]).unwrap_or(x) } else { x }
    };
    let (a, b) = (operand([rows, depth], constant_side), operand([depth, columns], !constant_side));
    let fits = generator.shape(a) == [batch, rows, depth] && generator.shape(b) == [batch, depth, columns];
    let Some(mut result) = fits.then(|| generator.matmul(a, b)).flatten() else { return vec![a] };
    if dtype.is_integer() && generator.chance(0.5) {
        result = generator.rescale(result, dtype).unwrap_or(result);
    }
    vec![result]
}

fn network(generator: &mut Generator, dtype: DType) -> Vec<ValueId> {
    let channels = generator.pick(&CHANNELS);
    let side = if channels <= 8 { 36 } else { 18 };
    let shape = [generator.pick(&[1, 1, 1, 2]), generator.int(1..=side), generator.int(1..=side), channels];
    let (mut network, mut x) = Network::starting(generator, dtype, &shape);
    let mut results = Vec::new();
    for _ in 0..network.generator.int(1..=4) {
        x = network.block(x).unwrap_or(x);
        results.extend(network.generator.chance(0.1).then_some(x));
    }
    if network.generator.chance(0.25) {
        x = network.classifier(x).unwrap_or(x);
    } else if network.channels_first {
        x = network.generator.transpose(x, &[0, 3, 1, 2]).unwrap_or(x);
    }
    results.push(x);
    results
}

struct Network<'a> {
    generator: &'a mut Generator,
    dtype: DType,
    /// Whether, as from PyTorch, everything but the windows works on `[batch, channels, height, width]`.
    channels_first: bool,
}

impl<'a> Network<'a> {
    fn starting(generator: &'a mut Generator, dtype: DType, &[n, h, w, c]: &[i64; 4]) -> (Self, ValueId) {
        let batch = generator.rare_extent(if generator.varies() && h * w * c < 10_000 { 2 } else { n });
        let shape = [batch, generator.extent(h), generator.extent(w), c.into()];
        Self::with_sizes(generator, dtype, shape)
    }

    fn with_sizes(generator: &'a mut Generator, dtype: DType, [n, h, w, c]: [Size; 4]) -> (Self, ValueId) {
        let channels_first = dtype.is_float() && generator.chance(0.5);
        let tensor = generator.data(dtype, if channels_first { [n, c, h, w] } else { [n, h, w, c] });
        let x = generator.argument(tensor);
        let x = if channels_first { generator.transpose(x, &[0, 2, 3, 1]) } else { None }.unwrap_or(x);
        (Self { generator, dtype, channels_first }, x)
    }

    fn block(&mut self, x: ValueId) -> Option<ValueId> {
        let generator = &mut *self.generator;
        let (channels, stride) = (generator.pick(&CHANNELS), generator.pick(&[1, 1, 2]));
        match generator.below(16) {
            0 | 1 => {
                let kernel = generator.pick(&[1, 1, 2, 3, 3, 3, 5, 7]);
                self.layer(x, Window::same(kernel, stride), channels)
            }
            2 => {
                let window = Window::random(generator, 2);
                self.layer(x, window, channels)
            }
            3 => self.affordable(x, 18 * self.channels(x)).and_then(|x| self.residual(x)),
            4..=7 => self.inverted_residual(x, stride, channels),
            8 => self.pool(x),
            9 => {
                let (window, multiplier) = (Window::random(generator, 2), generator.pick(&[1, 1, 2, 4]));
                let sums = generator.depthwise(x, window, multiplier)?;
                self.finish_layer(sums)
            }
            10 => {
                let parts = [self.layer(x, Window::same(1, 1), channels)?, x, self.layer(x, Window::same(3, 1), 8)?];
                self.generator.concat(&parts, 3)
            }
            11 => {
                let larger = if stride == 1 {
                    generator.resize(x)
                } else {
                    generator.transposed_convolution(x, channels.min(8))
                }?;
                if self.generator.dtype(larger) == self.dtype { Some(larger) } else { self.finish_layer(larger) }
            }
            12 => {
                let fill = generator.zero_point(self.dtype);
                let padded = generator.pad(x, &[[0, 0], [stride - 1, 1], [1, 1], [0, 0]], fill)?;
                self.layer(padded, Window { pad: vec![[0, 0]; 2], ..Window::same(3, stride) }, channels)
            }
            13 | 14 => self.skip_connection(x, channels),
            _ => self.squeeze_and_excite(x),
        }
    }

    fn channels(&self, x: ValueId) -> i64 {
        self.generator.shape(x)[3].most()
    }

    fn affordable(&self, x: ValueId, products_per_element: i64) -> Option<ValueId> {
        (self.generator.elements(x) * products_per_element <= MOST_PRODUCTS).then_some(x)
    }

    fn layer(&mut self, x: ValueId, window: Window, channels: i64) -> Option<ValueId> {
        if self.channels(x) < 32 {
            self.affordable(x, window.kernel.iter().product::<i64>() * channels)?;
        }
        let sums = self.generator.convolution(x, window, channels)?;
        self.finish_layer(sums)
    }

    /// Requantizes or normalizes sums, and applies an activation.
    fn finish_layer(&mut self, sums: ValueId) -> Option<ValueId> {
        let generator = &mut *self.generator;
        if self.dtype.is_integer() {
            let x = generator.rescale(sums, self.dtype)?;
            let low = generator.real(-128.0..=20.0);
            return match generator.below(6) {
                0 | 1 => generator.clamp(x, low, 127.0),
                2 => generator.clamp(x, low, low + 100.0),
                3 if self.dtype == I8 => generator.table(x),
                _ => Some(x),
            };
        }
        let (mut x, mut per_channel) = (sums, shape![1, 1, 1, generator.shape(sums)[3]]);
        if self.channels_first {
            x = generator.transpose(x, &[0, 3, 1, 2])?;
            per_channel.swap(1, 3);
        }
        if generator.chance(0.4) {
            let [mean, variance, offset] = [-1.0, 0.5, -1.0].map(|low| {
                let tensor = generator.uniform(self.dtype, &per_channel, low, 1.5);
                generator.constant(tensor)
            });
            let (centered, scale) = (generator.binary(Op::Sub, x, mean)?, generator.unary(Op::Rsqrt, variance)?);
            let scaled = generator.mul(centered, scale)?;
            x = generator.add(scaled, offset)?;
        }
        x = generator.activation(x)?;
        if self.channels_first { generator.transpose(x, &[0, 2, 3, 1]) } else { Some(x) }
    }

    fn join(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        if self.dtype.is_float() {
            return self.generator.add(a, b);
        }
        let (a, b) = (self.generator.rescale(a, I32)?, self.generator.rescale(b, I32)?);
        let sum = self.generator.add(a, b)?;
        self.generator.rescale(sum, self.dtype)
    }

    fn residual(&mut self, x: ValueId) -> Option<ValueId> {
        let inner = self.layer(x, Window::same(3, 1), self.channels(x))?;
        let outer = self.layer(inner, Window::same(3, 1), self.channels(x))?;
        self.join(outer, x)
    }

    fn inverted_residual(&mut self, x: ValueId, stride: i64, channels: i64) -> Option<ValueId> {
        let (expansion, kernel) = (self.generator.pick(&[1, 2, 3, 6]), self.generator.pick(&[3, 3, 3, 5]));
        let is_residual = stride == 1 && self.generator.chance(0.6);
        self.affordable(x, expansion * (self.channels(x) + channels))?;
        let expanded = if expansion > 1 { self.layer(x, Window::same(1, 1), self.channels(x) * expansion)? } else { x };
        let sums = self.generator.depthwise(expanded, Window::same(kernel, stride), 1)?;
        let filtered = self.finish_layer(sums)?;
        let projected =
            self.layer(filtered, Window::same(1, 1), if is_residual { self.channels(x) } else { channels })?;
        if is_residual { self.join(x, projected) } else { Some(projected) }
    }

    /// Concatenates tensors that other layers read too.
    fn skip_connection(&mut self, x: ValueId, channels: i64) -> Option<ValueId> {
        let mut joined = self.layer(x, Window::same(1, 1), channels)?;
        for _ in 0..self.generator.int(1..=2) {
            let (kernel, axis) = (self.generator.pick(&[1, 3]), self.generator.pick(&[3, 3, 3, 2, 1]));
            let inner =
                self.layer(joined, Window::same(kernel, 1), if axis == 3 { 8 } else { self.channels(joined) })?;
            let parts = self.generator.pick(&[[inner, joined], [joined, inner]]);
            joined = self.generator.concat(&parts, axis)?;
        }
        Some(joined)
    }

    fn down_and_up(&mut self, x: ValueId, levels: i64) -> Option<ValueId> {
        let skip = self.layer(x, Window::same(3, 1), 8)?;
        if levels == 0 {
            return Some(skip);
        }
        let halved = match self.generator.chance(0.5) {
            true => self.layer(skip, Window::same(3, 2), 8),
            false => self.generator.pool(skip, Window { pad: vec![[0, 0]; 2], ..Window::same(2, 2) }),
        };
        let inner = self.down_and_up(halved?, levels - 1)?;
        let (mut shape, mode) = (self.generator.shape(inner), ResizeMode::Nearest);
        shape[1..3].iter_mut().for_each(|side| *side *= 2);
        let resize = Resize { numerator: [4; 2], denominator: [2; 2], offset: [-1; 2], border: [1; 2], mode };
        let doubled = self.generator.shaped(Op::Resize(resize), &[inner], shape)?;
        let [a, b] = self.generator.pick(&[[skip, doubled], [doubled, skip]]);
        let joined = if self.generator.chance(0.5) { self.join(a, b) } else { self.generator.concat(&[a, b], 3) }?;
        self.layer(joined, Window::same(3, 1), 8)
    }

    fn pool(&mut self, x: ValueId) -> Option<ValueId> {
        let random = Window::random(self.generator, 2);
        let window = self.generator.pick(&[Window::same(2, 2), Window::same(3, 2), Window::same(3, 1), random]);
        self.generator.pool(x, window)
    }

    fn global_pool(&mut self, x: ValueId) -> Option<ValueId> {
        if self.dtype.is_float() && self.generator.chance(0.5) {
            let rows = self.generator.mean(x, 1)?;
            return self.generator.mean(rows, 2);
        }
        self.whole_pool(x)
    }

    /// No kernel can be as large as a picture whose sides vary.
    fn whole_pool(&mut self, x: ValueId) -> Option<ValueId> {
        let Some(kernel) = tosa_aot_ir::size::fixed_shape(&self.generator.shape(x)[1..3]) else {
            return (1..3).try_fold(x, |x, axis| self.generator.reduce(ReduceOp::Max(NanMode::Propagate), x, axis));
        };
        self.generator.pool(x, Window { kernel, ..Window::same(1, 1) })
    }

    fn squeeze_and_excite(&mut self, x: ValueId) -> Option<ValueId> {
        let pooled = self.global_pool(x)?;
        let squeezed = self.layer(pooled, Window::same(1, 1), 4)?;
        let gate = self.layer(squeezed, Window::same(1, 1), self.channels(x))?;
        let gated = self.generator.mul(x, gate)?;
        if self.dtype.is_float() { Some(gated) } else { self.generator.rescale(gated, self.dtype) }
    }

    fn classifier(&mut self, x: ValueId) -> Option<ValueId> {
        let pooled = if self.generator.chance(0.6) { self.global_pool(x)? } else { x };
        let (shape, classes) = (self.generator.shape(pooled), self.generator.int(2..=40));
        let flat = self.generator.reshape(pooled, shape![shape[0], 1, 1, shape[1..].iter().product::<Size>()])?;
        self.layer(flat, Window::same(1, 1), classes)
    }
}
