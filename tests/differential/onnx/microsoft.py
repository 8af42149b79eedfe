"""The operators that ONNX Runtime's optimizer and quantizer leave in files."""

from itertools import product
from typing import Any

import numpy as np

from .cases import Cases, Operand, case, data, f32, fed, floats, i32, i64, integers, op, ops
from .quantized import BYTES, PAIRS, activations, operand, parameters, weights, zero_point


def fused() -> Cases:
    yield case([op(f"ms.{name}", data(3, 8), floats(8)) for name in ("BiasGelu", "FastGelu")])
    yield case([op(f"ms.{name}", data(3, 8)) for name in ("Gelu", "FastGelu", "QuickGelu", "Trilu")])
    yield case(op("ms.QuickGelu", data(3, 8), alpha=1.0))
    yield case(op("ms.GatherND", data(3, 4, 2), fed(i32([[2, 1], [0, 3]]))))
    yield case(op("ms.GridSample", data(1, 2, 4, 5), data(1, 3, 3, 2), mode="bilinear", padding_mode="border"))
    functions = {"Relu": None, "Tanh": None, "LeakyRelu": [0.2], "Clip": [-0.5, 0.6], "HardSigmoid": [0.3, 0.4]}
    for name, numbers in functions.items():
        operands = data(1, 3, 5, 5), floats(4, 3, 3, 3), floats(4), data(1, 4, 3, 3) if numbers else None
        yield case(op("ms.FusedConv", *operands, activation=name, activation_params=numbers))
    for activation in ({"activation": "Relu"}, {"activation": "LeakyRelu", "activation_alpha": 0.2}):
        yield case(op("ms.FusedGemm", data(3, 5), floats(4, 5), floats(4), transB=1, **activation))
    for first, second, batches in product((0, 1), repeat=3):
        attributes = {"transA": first, "transB": second, "transBatchA": batches, "transBatchB": batches * first}
        yield case(op("ms.FusedMatMul", data(3, 3, 3, 3), data(3, 3, 3, 3), alpha=0.3, **attributes))
    yield case(op("ms.TransposeMatMul", data(2, 5, 3), data(5, 4), transA=1))
    yield case(ops(2, "SimplifiedLayerNormalization", data(2, 3, 8), floats(8), epsilon=1e-3, axis=-1))
    for skip, count in product(([2, 3, 8], [3, 8]), (1, 2, 3)):
        rest = [floats(8) for _ in range(count)]
        results = ops(4, "ms.SkipLayerNormalization", data(2, 3, 8), data(*skip), *rest, epsilon=1e-3)
        yield case([results[0], results[3]])
        results = ops(4, "ms.SkipSimplifiedLayerNormalization", data(2, 3, 8), data(*skip), *rest[:2], epsilon=1e-3)
        yield case([results[0], results[3]])
    words, segments, mask = (fed(integers(np.int32, 0, 1, 2, 4)) for _ in range(3))
    tables = floats(9, 8), floats(6, 8)
    inputs = words, segments, *tables, floats(2, 8), floats(8), floats(8), mask
    yield case(ops(3, "ms.EmbedLayerNormalization", *inputs, fed(i32([[3, 1, 0, 5]]))))
    words = fed(integers(np.int32, 0, 8, 2, 4))
    yield case(
        ops(2, "ms.EmbedLayerNormalization", words, None, floats(9, 8), floats(6, 8), None, floats(8), floats(8))
    )
    for dtype in BYTES:
        stored = [integers(dtype, 0, 127, *shape) for shape in ((9, 8), (6, 8), (2, 8), (8,), (8,))]
        parameters = [f32(0.01 * n) for n in range(1, 6)] + [integers(dtype, 0, 99) for _ in stored]
        words, segments = (fed(integers(np.int32, 0, most, 2, 4)) for most in (8, 1))
        mask = fed(i32([[1, 1, 1, 0], [1, 0, 0, 0]]))
        yield case(ops(2, "ms.QEmbedLayerNormalization", words, segments, *stored, mask, *parameters, epsilon=1e-5))
    yield case(op("ms.ExpandDims", data(2, 3), i32(-1)))


def attention() -> Cases:
    padding = [[1, 1, 1, 0], [0, 1, 1, 1]]
    masks = (None, [4, 2], [4, 3, 1, 0], padding, integers(np.int32, 0, 1, 2, 4, 4) | np.eye(4, dtype=np.int32))
    for mask, is_causal in product(masks, (0, 1)):
        attributes: dict[str, Any] = {"num_heads": 2, "unidirectional": is_causal}
        keys = None if mask is None else fed(i32(mask))
        yield case(op("ms.Attention", data(2, 4, 6), floats(6, 24), floats(24), keys, **attributes))
    for mask, is_causal in product((*masks[:2], *masks[3:]), (0, 1)):
        attributes = {"num_heads": 2, "unidirectional": is_causal}
        keys = None if mask is None else fed(i32(mask))
        yield case(op("ms.MultiHeadAttention", *(data(2, 4, 8) for _ in range(3)), floats(24), keys, **attributes))
    operands: list[Operand] = [data(2, 4, 6), floats(6, 28), floats(28), None, None, data(1, 2, 4, 4)]
    yield case(op("ms.Attention", *operands, num_heads=2, qkv_hidden_sizes=[8, 8, 12], scale=0.7))
    operands = [data(2, 3, 6), floats(6, 24), floats(24), None, data(2, 2, 2, 5, 4)]
    yield case(ops(2, "ms.Attention", *operands, num_heads=2, unidirectional=1))
    yield case(op("ms.MultiHeadAttention", data(2, 3, 8), data(2, 2, 5, 4), data(2, 2, 5, 4), num_heads=2))
    for queries, length in ((3, 5), (5, 3), (1, 4)):
        operands = [data(2, queries, 8), data(2, length, 8), data(2, length, 8)]
        yield case(op("ms.MultiHeadAttention", *operands, num_heads=2, unidirectional=1))
    operands = [*(data(2, 3, 8) for _ in range(3)), None, None, data(2, 1, 3, 8), data(2, 2, 5, 4), data(2, 2, 5, 4)]
    yield case(ops(3, "ms.MultiHeadAttention", *operands, num_heads=2, unidirectional=1))
    for dtype, columns in product(BYTES, ([], [24])):
        scale, zero = parameters(dtype, 0.005, *columns)
        operands = [activations(np.uint8, 2, 4, 8), weights(dtype, 8, 24), floats(24), f32(0.01), scale]
        yield case(op("ms.QAttention", *operands, fed(i32([4, 2])), zero_point(np.uint8), zero, num_heads=2))

    variants: list[dict[str, Any]] = [
        {},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1, "scale": 0.1},
        {"local_window_size": 2, "softcap": 0.8},
        {"smooth_softmax": 1},
    ]
    for variant, (batch, new, past), is_packed in product(variants, ((2, 4, 0), (2, 1, 5), (1, 3, 2)), (False, True)):
        operands = [data(batch, new, 128), None, None] if is_packed else [data(batch, new, n) for n in (64, 32, 32)]
        operands += [data(batch, 2, past, 16) if past else None for _ in range(2)]
        operands += [fed(i32([past + new - 1] * batch)), i32(past + new)]
        operands += [floats(9, 8), floats(9, 8)] if "do_rotary" in variant else []
        yield case(ops(3, "ms.GroupQueryAttention", *operands, num_heads=4, kv_num_heads=2, **variant))
    # A cache with room to spare, of which each of the batch fills its own part. Then a bias, and a sink for each head.
    operands = [*(data(2, 1, n) for n in (32, 16, 16)), data(2, 1, 5, 16), data(2, 1, 5, 16), fed(i32([5, 2])), i32(6)]
    operands += [None, None, None, data(1, 2, 1, 6), floats(2)]
    yield case(ops(3, "ms.GroupQueryAttention", *operands, num_heads=2, kv_num_heads=1)[0])
    for shape, positions, interleaved in product(([2, 3, 16], [2, 2, 3, 8]), ([2], [[0, 4, 1], [5, 2, 2]]), (0, 1)):
        for pairs, attributes in ((4, {}), (2, {"rotary_embedding_dim": 4, "num_heads": 2})):
            operands = [data(*shape), fed(i64(positions)), floats(6, pairs), floats(6, pairs)]
            yield case(op("ms.RotaryEmbedding", *operands, interleaved=interleaved, **attributes))


def quantized_products() -> Cases:
    for (own, other), columns in product(PAIRS, ([], [7])):
        for transposes, result in product((0, 1), ((), parameters(own, 0.04))):
            shapes = ([20, 5], [7, 20]) if transposes else ([5, 20], [20, 7])
            operands: list[Operand] = [*operand(own, *shapes[0]), weights(other, *shapes[1])]
            operands += [*parameters(other, 0.01, *columns), integers(np.int32, -999, 999, 7), *result]
            value = op("ms.QGemm", *operands, transA=transposes, transB=transposes, alpha=1 - transposes / 2)
            yield case(value, on_integers=True)
        (x, scale, zero), (scales, zeros) = operand(own, 2, 3, 20), parameters(other, 0.01, *columns)
        value = op("ms.MatMulIntegerToFloat", x, weights(other, 20, 7), scale, scales, zero, zeros, floats(7))
        yield case(value, on_integers=True)
        operands = [data(2, 3, 20), weights(other, 20, 7), *parameters(other, 0.01, *columns), floats(7)]
        yield case(op("ms.DynamicQuantizeMatMul", *operands), on_integers=True)
        operands = [*operand(own, 1, 6, 6, 3), weights(other, 7, 3, 3, 3), floats(*columns, low=0.005, high=0.01)]
        operands += [zero_point(other), *parameters(own, 0.04)]
        yield case(op("ms.QLinearConv", *operands, channels_last=1, pads=[1] * 4), on_integers=True)
    for dtype, columns in product(BYTES, ([], [20])):
        operands = [data(3, 2, 6), weights(dtype, 2, 6, 20), weights(dtype, 2, 5, 20), floats(2, 40), *[None] * 4]
        for _ in range(2):
            operands += [
                floats(2, *columns, low=0.005, high=0.01),
                np.full([2, *columns], 128 * (dtype is np.uint8), dtype),
            ]
        yield case(ops(3, "ms.DynamicQuantizeLSTM", *operands, hidden_size=5, direction="bidirectional"))
    for bits, depth, zero_points in product((2, 4, 8), (64, 40), ("none", "packed", "float")):
        if zero_points == "float" and bits != 4:
            continue
        blocks = -(-depth // 16)
        packed = integers(np.uint8, 0, 255, 6, -(-blocks * bits // 8))
        stated = {"packed": packed, "float": floats(6, blocks, low=0, high=15)}.get(zero_points)
        operands = [data(2, 3, depth), integers(np.uint8, 0, 255, 6, blocks, 2 * bits), floats(6, blocks), stated]
        yield case(op("ms.MatMulNBits", *operands, None, floats(6), K=depth, N=6, bits=bits, block_size=16))
    for bits, has_zero_points, level in product((2, 4, 8), (False, True), (0, 4)):
        # These stay compressed. Each block of the input is bytes up to 127 times a step, which rounding leaves alone.
        whole = integers(np.int8, -127, 127, 3, 4, 32)
        whole[..., 5] = 127
        stated = integers(np.uint8, 0, 255, 37, bits // 2) if has_zero_points else None
        scales = floats(37, 4, low=0.001, high=0.01)
        operands = [fed(f32(whole.reshape(3, 128) / 128)), integers(np.uint8, 0, 255, 37, 4, 4 * bits), scales, stated]
        yield case(op("ms.MatMulNBits", *operands, K=128, N=37, bits=bits, block_size=32, accuracy_level=level))
    for bits, has_zero_points in product((4, 8), (False, True)):
        operands = [integers(np.uint8, 0, 255, 9, 8 * bits), fed(i64([[8, 0], [-2, 3]])), floats(9, 4)]
        operands += [integers(np.uint8, 0, 255, 9, bits // 2)] if has_zero_points else []
        yield case(op("ms.GatherBlockQuantized", *operands, bits=bits, block_size=16))
    for bits in (4, 8):
        # Tied embeddings, whose rows are gathered from the words that the product reads.
        codes, scales = integers(np.uint8, 0, 255, 96, 4, 4 * bits), floats(96, 4, low=0.001, high=0.01)
        table = codes.reshape(96, -1)
        rows = op("ms.GatherBlockQuantized", table, fed(i64([95, 0, 42])), scales, bits=bits, block_size=32)
        yield case([rows, op("ms.MatMulNBits", rows, codes, scales, K=128, N=96, bits=bits, block_size=32)])


def quantized_layers() -> Cases:
    """ONNX Runtime reorders the arithmetic of these for speed, so a rounding may fall the other way."""
    for dtype in BYTES:
        pair = parameters(dtype, 0.01)
        yield case(op("ms.DequantizeLinear", op("ms.QuantizeLinear", data(3, 9), *pair), *pair))
        yield case(op("ms.NhwcMaxPool", activations(dtype, 1, 7, 7, 3), kernel_shape=[2, 3], strides=[2, 2]))
        both = [operand(dtype, 4, 30), operand(dtype, 30)]
        results = [op(f"ms.QLinear{name}", *both[0], *both[1], *parameters(dtype, 0.04)) for name in ("Add", "Mul")]
        results.append(op("ms.QLinearWhere", fed(floats(4, 1) > 0), *both[0], *both[1], *parameters(dtype, 0.02)))
        results.append(op("ms.QLinearConcat", *parameters(dtype, 0.02), *both[0], *operand(dtype, 4, 3), axis=-1))
        results.append(op("ms.QLinearLeakyRelu", *both[0], *parameters(dtype, 0.02), alpha=0.2))
        unit = f32(1 / 256), np.array(np.iinfo(dtype).min, dtype)
        results.append(op("ms.QLinearSigmoid", *both[0], *unit))
        yield case(results, steps=1)
        for opset in (11, 13):
            yield case(op("ms.QLinearSoftmax", *operand(dtype, 2, 4, 3), *unit, axis=1, opset=opset), steps=1)
        for is_last in (0, 1):
            operands = *operand(dtype, 2, 5, 6, 7), *parameters(dtype, 0.01)
            windows = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1], "count_include_pad": is_last}
            pooled = op("ms.QLinearAveragePool", *operands, channels_last=is_last, **windows)
            yield case([pooled, op("ms.QLinearGlobalAveragePool", *operands, channels_last=is_last)], steps=1)


def cases() -> Cases:
    for group in (fused, attention, quantized_products, quantized_layers):
        yield from group()
