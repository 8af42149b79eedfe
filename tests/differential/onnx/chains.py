"""Random networks of channels-first layers, which try how the layers' layouts and fusions meet."""

from collections.abc import Callable

from .cases import Cases, Value, case, data, f32, floats, i64, op, ops, rng
from .layers import pick

NETWORKS = 48
# A tensor with its shape: batch, channels, height and width.
Image = tuple[Value, list[int]]


def convolve(x: Value, shape: list[int]) -> Image:
    batch, channels, *extents = shape
    kernel, strides = pick(1, 3, 2), pick(1, 2, 2)
    group, filters = (channels, channels) if rng.random() < 0.3 else (1, pick(1, 20, 1)[0])
    weights = floats(filters, channels // group, *kernel) / (channels // group) ** 0.5
    y = op("Conv", x, weights, floats(filters), group=group, strides=strides, auto_pad="SAME_LOWER")
    return y, [batch, filters, *(-(-extent // stride) for extent, stride in zip(extents, strides, strict=True))]


def enlarge(x: Value, shape: list[int]) -> Image:
    if max(shape[2:]) > 12:
        return x, shape
    y = op("ConvTranspose", x, floats(shape[1], shape[1], 4, 2) / shape[1] ** 0.5, strides=[2, 2], pads=[1, 0, 1, 0])
    if rng.random() < 0.6:
        y = op("Resize", x, None, f32([1, 1, 2, 2]), mode=str(rng.choice(["nearest", "linear", "cubic"])))
    return y, [*shape[:2], 2 * shape[2], 2 * shape[3]]


def pool(x: Value, shape: list[int]) -> Image:
    return op(str(rng.choice(["MaxPool", "AveragePool"])), x, kernel_shape=[3, 2], pads=[1, 0, 1, 1]), shape


def pad(x: Value, shape: list[int]) -> Image:
    mode = str(rng.choice(["constant", "edge", "wrap", "reflect"]))
    pads = [0, *(min(amount, shape[1 + n % 3] - 1) for n, amount in enumerate(pick(0, 2, 6)))]
    pads.insert(4, 0)
    return op("Pad", x, i64(pads), f32(0.5), mode=mode), [size + pads[n] + pads[4 + n] for n, size in enumerate(shape)]


def crop(x: Value, shape: list[int]) -> Image:
    axis, step = pick(1, 3, 1)[0], int(rng.choice([-2, -1, 1, 2]))
    start = min(1, shape[axis] - 1) if step > 0 else shape[axis] - 1
    size = len(range(shape[axis])[start::step])
    y = op("Slice", x, *i64([[start], [999 * step], [axis], [step]]))
    return y, [*shape[:axis], size, *shape[axis + 1 :]]


def permute(x: Value, shape: list[int]) -> Image:
    order = [0, *(int(axis) for axis in rng.permutation([1, 2, 3]))]
    return op("Transpose", x, perm=order), [shape[axis] for axis in order]


def shuffle(x: Value, shape: list[int]) -> Image:
    sides = op("Shape", x, start=2)
    doubled = op("Reshape", op("Concat", x, op("Cos", x), axis=1), op("Concat", i64([0, 2, -1]), sides, axis=0))
    y = op("Reshape", op("Transpose", doubled, perm=[0, 2, 1, 3, 4]), op("Concat", i64([0, -1]), sides, axis=0))
    return op("Sub", *ops(2, "Split", y, axis=1, num_outputs=2)), shape


def excite(x: Value, shape: list[int]) -> Image:
    gates = op("Conv", op("GlobalAveragePool", x), floats(shape[1], shape[1], 1, 1))
    return op("Mul", x, op("HardSigmoid", gates)), shape


def normalize(x: Value, shape: list[int]) -> Image:
    scale, bias = floats(shape[1]), floats(shape[1])
    forms = [
        op("BatchNormalization", x, scale, bias, floats(shape[1]), floats(shape[1], low=0.5)),
        op("InstanceNormalization", x, scale, bias, epsilon=0.1),
        op("LayerNormalization", x, floats(shape[3]), floats(shape[3]), epsilon=0.1),
        op("Softmax", x, axis=pick(1, 3, 1)[0]),
    ]
    return forms[pick(0, 3, 1)[0]], shape


def activate(x: Value, shape: list[int]) -> Image:
    y = op(str(rng.choice(["Relu", "HardSwish", "Gelu", "Elu"])), x)
    return op("Add", op("PRelu", x, floats(shape[1], 1, 1)), y), shape


def project(x: Value, shape: list[int]) -> Image:
    width = pick(1, 17, 1)[0]
    return op("MatMul", x, floats(shape[3], width) / shape[3] ** 0.5), [*shape[:3], width]


LAYERS: list[Callable[[Value, list[int]], Image]] = [
    convolve,
    convolve,
    enlarge,
    pool,
    pad,
    crop,
    permute,
    shuffle,
    excite,
    normalize,
    activate,
    project,
]


def cases() -> Cases:
    for _ in range(NETWORKS):
        shape = [*pick(1, 2, 1), *pick(1, 17, 3)]
        results = [data(*shape)]
        for layer in pick(0, len(LAYERS) - 1, 6):
            result, shape = LAYERS[layer](results[-1], shape)
            results.append(result)
        yield case(results[-1])
