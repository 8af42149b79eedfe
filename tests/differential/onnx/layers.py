"""Convolutions, pools, resizes and recurrent layers."""

from itertools import product
from typing import Any

import numpy as np

from .cases import Cases, case, data, f32, fed, floats, i32, i64, op, ops, rng

AUTO_PADS = ("SAME_UPPER", "SAME_LOWER", "VALID")


def pick(low: int, high: int, count: int) -> list[int]:
    return [int(it) for it in rng.integers(low, high + 1, count)]


def convolutions() -> Cases:
    for rank, (group, inner, outer), auto_pad in product(
        (1, 2, 3), ((1, 3, 4), (2, 2, 3), (4, 1, 1), (3, 1, 2)), (None, None, *AUTO_PADS)
    ):
        kernel, strides, channels = pick(1, 3, rank), pick(1, 3, rank), group * inner
        attributes: dict[str, Any] = {"group": group, "strides": strides, "auto_pad": auto_pad}
        if not auto_pad:
            attributes |= {"pads": pick(0, 2, 2 * rank), "dilations": pick(1, 2, rank)}
        weights = floats(group * outer, inner, *kernel)
        yield case(op("Conv", data(2, channels, *pick(5, 8, rank)), weights, floats(group * outer), **attributes))
        if not auto_pad:
            attributes["output_padding"] = [pick(0, stride - 1, 1)[0] for stride in strides]
        weights = floats(channels, outer, *(max(pair) for pair in zip(kernel, strides, strict=True)))
        x = data(2, channels, *pick(5, 6, rank))
        yield case(op("ConvTranspose", x, weights, floats(group * outer), **attributes))
    for shape, auto_pad in product(([8, 9], [9, 10], [7, 11]), (None, "SAME_UPPER")):
        operands = data(1, 2, 4, 5), data(2, 3, 3, 3)
        yield case(op("ConvTranspose", *operands, strides=[2, 2], output_shape=shape, auto_pad=auto_pad))
    yield case(op("ConvTranspose", data(1, 2, 4, 5), floats(2, 3, 1, 2), strides=[3, 3]))
    yield case(op("Conv", data(1, 4, 6, 6), data(6, 2, 3, 3), data(6), group=2, pads=[4, 0, 0, 3]))


def far_dilations() -> Cases:
    """Many of the taps lie in the padding, and some always do."""
    for rank, size, dilation in product((1, 2, 3), (2, 3, 5), (3, 5, 9)):
        reach = (size - 1) * dilation
        before = [dilation * taps for taps in pick(0, size - 1, rank)]
        pads = [*before, *(reach - amount for amount in before)]
        operands = data(2, 64, *pick(5, 8, rank)), floats(3, 64, *[size] * rank), floats(3)
        yield case(op("Conv", *operands, dilations=[dilation] * rank, pads=pads))


def phases() -> Cases:
    """Transposed convolutions whose taps divide among their phases evenly or not, and those of one pixel."""
    for rank, (group, inner, outer), (size, stride) in product(
        (1, 2, 3), ((1, 3, 1), (1, 2, 5), (5, 1, 1), (2, 2, 3)), ((2, 2), (3, 2), (4, 2), (5, 3), (4, 1))
    ):
        is_pixel = stride == 1
        attributes: dict[str, Any] = {"group": group, "strides": [stride] * rank}
        if not is_pixel:
            attributes |= {"pads": pick(0, size - 1, 2 * rank), "output_padding": pick(0, stride - 1, rank)}
        x = data(2, group * inner, *([1] * rank if is_pixel else pick(3, 5, rank)))
        weights = floats(group * inner, outer, *[size] * rank)
        yield case(op("ConvTranspose", x, weights, floats(group * outer), **attributes))


def pools() -> Cases:
    for rank, ceil_mode, auto_pad in product((1, 2, 3), (0, 1), (None, None, None, *AUTO_PADS)):
        kernel, shape = pick(2, 3, rank), [2, 3, *pick(6, 9, rank)]
        attributes: dict[str, Any] = {"kernel_shape": kernel, "ceil_mode": ceil_mode, "auto_pad": auto_pad}
        attributes["strides"] = pick(1, 2 if auto_pad else 3, rank)
        if not auto_pad:
            attributes |= {"pads": pick(0, 1, 2 * rank), "dilations": pick(1, 2, rank)}
        yield case(ops(2, "MaxPool", data(*shape), storage_order=ceil_mode, **attributes), 22)
        yield case(op("LpPool", data(*shape), p=rank, **attributes), 22)
        for counts_padding in (0, 1):
            yield case(op("AveragePool", data(*shape), count_include_pad=counts_padding, **attributes), 22)
    for opset, counts_padding in product((7, 11), (0, 1)):
        attributes = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
        attributes["ceil_mode"] = 1 if opset > 7 else None
        yield case(op("AveragePool", data(1, 2, 8, 7), count_include_pad=counts_padding, **attributes), opset)
    for name, shape in product(("Average", "Max", "Lp"), ([2, 3, 5], [1, 2, 3, 4, 5])):
        yield case(op(f"Global{name}Pool", data(*shape)))
    regions = f32([[0, 0, 0, 7, 7], [1, 2.4, 1.5, 15, 9], [1, 6, 6, 5, 5], [0, -3, 4, 30, 12], [0, 40, 40, 50, 50]])
    for scale in (1.0, 0.5):
        yield case(op("MaxRoiPool", data(2, 3, 9, 11), fed(regions), pooled_shape=[2, 3], spatial_scale=scale))
        for opset, ratio in product((10, 16), (0, 2)):
            attributes = {"output_height": 2, "output_width": 3, "sampling_ratio": ratio, "spatial_scale": scale}
            corners, images = fed(regions[[0, 1, 3], 1:]), fed(i64([0, 1, 0]))
            yield case(op("RoiAlign", data(2, 3, 9, 11), corners, images, **attributes), opset)
    yield case(op("LRN", data(2, 7, 3, 3), size=5, alpha=0.3, beta=0.6, bias=1.5))


def resizes() -> Cases:
    transformations = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric")
    filters: list[dict[str, Any]] = [
        *({"nearest_mode": mode} for mode in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")),
        {"mode": "linear"},
        {"mode": "cubic"},
        {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    ]
    targets = [(f32([1, 1, 2, 2]),), (f32([1, 1, 0.6, 1.7]),), (None, i64([1, 2, 1, 13])), (None, i64([1, 2, 9, 4]))]
    for transformation, method, target in product(transformations, filters, targets):
        yield case(
            op("Resize", data(1, 2, 6, 8), None, *target, coordinate_transformation_mode=transformation, **method)
        )
    for mode in ("nearest", "linear", "cubic"):
        crop: dict[str, Any] = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0}
        region = f32([0, 0, 0.1, -0.2, 1, 1, 0.8, 1.3])
        yield case(op("Resize", data(1, 2, 6, 8), region, None, i64([1, 2, 5, 7]), mode=mode, **crop))
    for mode in ("linear", "cubic"):
        yield case(op("Resize", data(1, 2, 12, 9), None, None, i64([1, 2, 5, 4]), mode=mode, antialias=1))
    for mode, scales in product(("nearest", "linear"), map(f32, ([1, 2, 3, 1], [1, 1, 2, 0.5, 1.5], [2, 1.5]))):
        yield case(op("Resize", data(*[4] * len(scales)), None, scales, mode=mode))
    nearest = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    yield case(op("Resize", data(1, 2, 6, 8), f32([]), f32([]), i64([1, 2, 9, 5]), **nearest), 11)
    for mode, padding, aligns in product(("nearest", "linear", "cubic"), ("zeros", "border", "reflection"), (0, 1)):
        grid = fed(floats(2, 3, 4, 2, low=-2.5, high=2.5))
        yield case(op("GridSample", data(2, 3, 5, 6), grid, mode=mode, padding_mode=padding, align_corners=aligns))


def recurrent() -> Cases:
    kinds: list[tuple[str, int, list[str], list[dict[str, Any]]]] = [
        ("RNN", 1, ["LeakyRelu"], [{}]),
        ("GRU", 3, ["HardSigmoid", "Softsign"], [{}, {"linear_before_reset": 1}]),
        ("LSTM", 4, ["HardSigmoid", "Softsign", "Relu"], [{}, {"input_forget": 1}]),
    ]
    for (name, gates, activations, variants), direction in product(kinds, ("forward", "reverse", "bidirectional")):
        ways, states, hidden = 1 + (direction == "bidirectional"), 1 + (name == "LSTM"), 5
        custom = {"activations": activations * ways, "activation_alpha": [0.3] * ways, "activation_beta": [0.4] * ways}
        for variant, extra in product(variants, ({}, {"clip": 0.6}, custom)):
            operands: list[Any] = [data(4, 3, 2), floats(ways, gates * hidden, 2), floats(ways, gates * hidden, hidden)]
            if extra:
                lengths = i32([4, 1, 3] if extra is custom else [2, 0, 3])
                operands += [floats(ways, 2 * gates * hidden), fed(lengths)]
                operands += [data(ways, 3, hidden) for _ in range(states)]
                operands += [floats(ways, 3 * hidden)] if name == "LSTM" else []
            results = ops(1 + states, name, *operands, hidden_size=hidden, direction=direction, **variant, **extra)
            yield case(results, 14 if extra else 7)


def half_precision() -> Cases:
    """ONNX Runtime computes these in f32 and rounds once, so two steps of f16 are allowed."""

    def half(*shape: int) -> Any:
        return floats(*shape, dtype=np.float16)

    for result in (
        op("Conv", fed(half(1, 8, 6, 6)), half(4, 8, 3, 3), half(4)),
        op("Gemm", fed(half(3, 300)), half(300, 5), half(5)),
        op("LayerNormalization", fed(half(3, 300)), half(300), half(300)),
        op("Softmax", fed(half(3, 300))),
        op("ReduceMean", fed(half(3, 5000) + np.float16(20)), i64([1])),
        op("AveragePool", fed(half(1, 2, 9, 9)), kernel_shape=[7, 7]),
        op("InstanceNormalization", fed(half(2, 3, 40)), half(3), half(3)),
    ):
        yield case(result, tolerance=2e-3)


def cases() -> Cases:
    for group in (convolutions, pools, resizes, recurrent, half_precision, phases, far_dilations):
        yield from group()


def withdrawn() -> Cases:
    for name in ("Affine", "ParametricSoftplus", "ScaledTanh"):
        yield case(op(name, data(3, 5), alpha=0.7, beta=1.9), opset=8)
    yield case(op("Scale", data(3, 5), scale=0.3), opset=8)
    yield case(op("ImageScaler", data(2, 3, 4, 5), scale=0.3, bias=[0.5, -1.0, 2.0]), opset=8)
    for size in (None, [3, 2]):
        yield case(op("Crop", data(1, 2, 7, 8), border=[1, 2, 3, 0], scale=size), opset=8)
    yield case(op("DynamicSlice", data(4, 6), i64([1]), i64([-2]), i64([1])), opset=9)
