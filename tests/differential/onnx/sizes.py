"""Operands that decide a shape, and that are computed from other shapes or from the data."""

from itertools import product
from typing import Any

import numpy as np
from onnx import TensorProto

from .cases import Cases, Operand, Value, case, data, f32, fed, floats, i64, op, ops, written

END = 2**63 - 1

LOOP_OVER_ROWS = """
loop_over_rows(float[5,3] x, float[3] start) => (y, all) <int64 zero = {0}> {
    shape = Shape(x)
    count = Gather(shape, zero)
    y, all = Loop(count, "", start) <body = b(int64 i, bool c, float[N] p) => (d, q, r) {
        row = Gather(x, i)
        d = Identity(c)
        q = Add(row, p)
        r = Mul(p, q)
    }>
}"""
LOOP_THAT_STOPS = """
loop_that_stops(float[4] x) => (all) <int64 most = {MOST}, bool yes = {1}, float top = {90}, float two = {2}> {
    a = Abs(x)
    y, all = Loop(most, yes, a) <body = b(int64 i, bool c, float[N] p) => (d, q, r) {
        q = Mul(p, two)
        sum = ReduceSum<keepdims = 0>(q)
        d = Less(sum, top)
        r = Neg(p)
    }>
}"""
LOOP_OF_SLICES = """
loop_of_slices(float[5,3] x, float[2,3] start) => (y) <int64 zero = {0}, int64[1] first = {0}, int64[1] one = {1}> {
    shape = Shape(x)
    count = Gather(shape, zero)
    y = Loop(count, "", start) <body = b(int64 i, bool c, float[N,M] p) => (d, q) {
        from = Unsqueeze(i, first)
        to = Add(from, one)
        rows = Slice(x, from, to)
        row = Squeeze(rows, first)
        d = Identity(c)
        q = Add(row, p)
    }>
}"""
BRANCH_ON_LENGTH = """
branch_on_length(float[4,3] x) => (y) <int64[1] three = {3}, int64[1] zero = {0}> {
    size = Shape<end = 1>(x)
    long = Greater(size, three)
    y = If(long) <then_branch = t() => (a) { a = Slice(x, zero, three) }, else_branch = e() => (b) { b = Neg(x) }>
}"""


def extent(x: Value, axis: int) -> Value:
    """As a vector of one element."""
    return op("Gather", op("Shape", x), i64([axis]))


def joined(*entries: Value | int) -> Value:
    return op("Concat", *(i64([it]) if isinstance(it, int) else it for it in entries), axis=0)


def from_shapes() -> Cases:
    x, other = data(4, 6, 2), extent(data(3, 5), 0)
    yield case([op("Shape", x, start=1), op("Size", x), op("ConstantOfShape", op("Shape", x))])
    x = data(4, 6, 2)
    yield case([op("Reshape", x, it) for it in (i64([0, -1]), i64([-1, 4]), joined(extent(x, 1), -1, extent(x, 0)))])
    x = data(4, 1)
    yield case([op("Expand", x, joined(2, 1, other)), op("Tile", x, joined(2, other))])
    for dtype, step in ((TensorProto.INT64, 2), (TensorProto.FLOAT, 1), (TensorProto.INT32, -3)):
        ends: list[Operand] = [i64(1), op("Size", data(7))]
        yield case(op("Range", *(op("Cast", it, to=dtype) for it in (*ends[:: np.sign(step)], i64(step)))))
    for step in (1, 2, -1):
        x, place = data(7, 2), op("Sub", extent(data(4), 0), i64([5]))
        bounds: list[tuple[Operand, Operand]] = [(place, i64([END if step > 0 else -END])), (i64([-3]), place)]
        yield case([op("Slice", x, *pair, i64([0]), i64([step])) for pair in bounds])
    for mode in ("constant", "edge"):
        yield case(op("Pad", data(5, 3), joined(op("Sub", extent(data(4), 0), i64([3])), 0, 1, 2), mode=mode))
    x = data(2, 6)
    yield case(ops(2, "Split", x, joined(2, op("Sub", extent(x, 1), i64([2]))), axis=1))
    yield case(ops(3, "Split", data(8, 2), num_outputs=3))
    yield case(op("CenterCropPad", data(5, 6), op("Shape", data(7, 3))))
    yield case(ops(2, "TopK", data(2, 9), extent(data(3), 0)))
    yield case(op("OneHot", fed(i64([0, 2, -1])), extent(data(4), 0), f32([0, 1])))
    yield case(op("AffineGrid", floats(2, 2, 3), joined(2, 1, op("Shape", data(3, 4)))))
    x = data(2, 3, 5, 6)
    columns = op("Reshape", op("Concat", *[x] * 9, axis=1), i64([0, 0, -1]))
    yield case(op("Col2Im", columns, op("Shape", x, start=2), i64([3, 3]), pads=[1] * 4))
    yield case(op("STFT", data(2, 40, 1), i64(4), floats(16)), tolerance=1e-4)
    methods: list[dict[str, Any]] = [{}, {"mode": "linear"}, {"mode": "cubic"}, {"mode": "linear", "antialias": 1}]
    for method in methods:
        yield case(op("Resize", data(2, 3, 5, 6), None, None, op("Shape", data(7, 4)), axes=[2, 3], **method))
    for policy in ("not_larger", "not_smaller"):
        yield case(op("Resize", data(5, 6), None, None, i64([7, 7]), keep_aspect_ratio_policy=policy, mode="linear"))
    yield written(LOOP_OVER_ROWS)
    yield written(LOOP_OF_SLICES)
    yield written(BRANCH_ON_LENGTH)


def from_data() -> Cases:
    yield case(op("Range", i64(1), fed(i64(8)), i64(2)))
    yield case(op("ConstantOfShape", joined(2, fed(i64([3])))))
    yield case(op("Expand", data(4, 1), fed(i64([1, 3]))))
    yield case(op("Tile", data(2, 3), joined(1, fed(i64([3])))))
    for shape in ([3, -1], [0, 6]):
        yield case(op("Reshape", data(4, 3, 2), fed(i64(shape))))
    for (start, end), step in product(((1, -1), (-2, 1)), (1, -2)):
        yield case(op("Slice", data(7, 2), fed(i64([start])), fed(i64([end])), i64([0]), i64([step])))
    for mode, low in product(("constant", "reflect"), (2, -1)):
        yield case(op("Pad", data(5, 3), joined(fed(i64([low])), 0, 1, 0), mode=mode))
    yield case(op("Pad", data(2, 5, 3), fed(i64([0, 2, -1, 1, 0, 2])), mode="edge"))
    yield case(ops(2, "Split", data(2, 6), fed(i64([2, 4])), axis=1))
    yield case(ops(2, "TopK", data(2, 9), fed(i64([3]))))
    yield case(op("Resize", data(4, 5), None, op("Concat", f32([1]), fed(f32([1.7])), axis=0), mode="linear"))
    yield case(op("Resize", data(4, 5), None, None, fed(i64([6, 3]))))
    x = data(4, 5)
    points = op("Transpose", op("NonZero", op("Greater", x, f32(0))))
    yield case(op("ScatterND", x, points, op("Sqrt", op("GatherND", x, points))))
    yield case(op("NonMaxSuppression", data(1, 12, 4), data(1, 2, 12), fed(i64([3])), f32([0.2])))
    for most in (20, END):
        yield written(LOOP_THAT_STOPS.replace("MOST", str(most)))


def caches() -> Cases:
    for batch, new in ((1, 3), (2, 1)):
        parts, pasts = [data(batch, new, n) for n in (32, 16, 16)], [data(batch, 1, 5, 16) for _ in range(2)]
        total = op("Add", extent(parts[0], 1), extent(pasts[0], 2))
        last = op("Expand", op("Sub", total, i64([1])), extent(parts[0], 0))
        lengths = [op("Cast", it, to=TensorProto.INT32) for it in (last, total)]
        operands: list[Operand] = [*parts, *pasts, *lengths, floats(64, 8), floats(64, 8)]
        yield case(ops(3, "ms.GroupQueryAttention", *operands, num_heads=2, kv_num_heads=1, do_rotary=1))
    operands = [data(2, 4, 3, 8), data(2, 2, 3, 8), data(2, 2, 3, 8), None, data(2, 2, 5, 8), data(2, 2, 5, 8)]
    yield case(ops(3, "Attention", *operands, is_causal=1), 23)


def cases() -> Cases:
    for group in (from_shapes, from_data, caches):
        yield from group()
