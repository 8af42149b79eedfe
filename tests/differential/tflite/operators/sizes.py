"""Sizes that are computed from the shapes of the inputs, or that the data decides."""

from ..case import cases
from ..file import tensors_of
from ..forms import typed
from ..graph import BOOL, EVERY_AXIS, F32, I32, I64, Graph, Tensor, Type
from .layers import layer, window


def unsized(type: Type) -> Tensor:
    """A result whose shape the file leaves open."""
    return Tensor(type, open_axes=EVERY_AXIS)


def extents(g: Graph, x: Tensor, first: int, end: int) -> Tensor:
    shape = g.op("SHAPE", [x], I32, "Shape", outType=2)
    return g.op("STRIDED_SLICE", [shape, g.const([first]), g.const([end]), g.const([1])], I32, "StridedSlice")


def joined(g: Graph, *parts: Tensor) -> Tensor:
    return g.op("CONCATENATION", parts, I32, "Concatenation", axis=0)


@cases(["ResizeBilinear", "ResizeNearestNeighbor"], ["float32", "q-int8", "q-uint8"], varies=True)
def resize_by_shape(g: Graph, name: str, form: str) -> None:
    x = g.input(typed(g, form), [1, *g.dims(2, 4, 9), 1])
    code = "RESIZE_BILINEAR" if name == "ResizeBilinear" else "RESIZE_NEAREST_NEIGHBOR"
    scaled = g.op("MUL", [extents(g, x, 1, 3), g.const([2, 3])], I32, "Mul")
    for size in scaled, g.op("FLOOR_DIV", [scaled, g.const([1, 2])], I32), g.const([7, 5]):
        for options in {}, {"alignCorners": True}, {"halfPixelCenters": True}:
            g.op(code, [x, size], x.type, name, **options)


@cases(["float32:float32", "q-int8:int8c"], repeat=2, varies=True)
def transpose_conv_by_shape(g: Graph, form: str) -> None:
    options, kernel = window(g, dilate=False) | {"padding": 0}, [4, *g.dims(2, 1, 4), 3]
    x, weights, bias, out = layer(g, form, [2, 5, 6, 3], kernel)
    strides = g.const([1, options["strideH"], options["strideW"]])
    shape = joined(g, g.op("MUL", [extents(g, x, 0, 3), strides], I32, "Mul"), g.const([4]))
    g.op("TRANSPOSE_CONV", [shape, weights, x, bias], out, "TransposeConv", **options)


@cases(["float32:float32", "q-int8:int8c"], varies=True)
def transpose_conv_to_skip(g: Graph, form: str) -> None:
    """A halved image is doubled to the size that it had, whether that was odd or even."""
    options = {"padding": 0, "strideH": 2, "strideW": 2}
    x, *parameters, out = layer(g, form, [1, 7, 6, 3], [3, 3, 3, 3])
    halved, weights, bias, out = layer(g, form, g.op("CONV_2D", [x, *parameters], out, "Conv2D", **options), [3] * 4)
    g.op("TRANSPOSE_CONV", [extents(g, x, 0, 4), weights, halved, bias], out, "TransposeConv", **options)


@cases(["float32", "q-int8"], varies=True)
def moves_by_shape(g: Graph, form: str) -> None:
    x = g.input(typed(g, form), [3, 4, 5])
    first, second = extents(g, x, 0, 1), extents(g, x, 1, 2)
    g.op("RESHAPE", [x, joined(g, first, g.const([-1]))], x.type)
    g.op("TILE", [x, joined(g, g.const([1, 1]), first)], x.type)
    half = g.op("FLOOR_DIV", [second, g.const([2])], I32)
    g.op("SLICE", [x, joined(g, g.const([0]), half, g.const([0])), joined(g, first, g.const([-1, 1]))], x.type)
    bounds = [joined(g, g.const([0]), half), joined(g, first, g.const([-9])), g.const([1, -2])]
    g.op("STRIDED_SLICE", [x, *bounds], x.type, "StridedSlice")
    amounts = g.op("RESHAPE", [joined(g, g.const([0, 0, 1]), half, first, g.const([0])), g.const([3, 2])], I32)
    g.op("PAD", [x, amounts], x.type)
    g.many("SPLIT_V", [x, joined(g, half, g.const([-1])), g.const(1)], [x.type] * 2, "SplitV", numSplits=2)
    depth = g.op("SQUEEZE", [second], I32, "Squeeze")
    g.op("ONE_HOT", [g.const([0, 2, 5]), depth, g.const(1), g.const(0)], I32, "OneHot", axis=-1)
    g.many("TOPK_V2", [g.op("TRANSPOSE", [x, g.const([0, 2, 1])], x.type), depth], [x.type, I32])


@cases(["MEAN", "REDUCE_PROD"], ["q-int8", "q-int16"], varies=True)
def scaled_by_count(g: Graph, code: str, form: str) -> None:
    x = g.input(typed(g, form, 2), [6, 3, 2])
    g.op(code, [x, g.const([1, 2])], typed(g, form), "Reducer")


@cases(["float32", "q-int8", "q-uint8", "q-int16"], varies=True)
def strided_mean(g: Graph, form: str) -> None:
    """The padding before the first window varies."""
    x = g.input(typed(g, form), [1, 7, 8, 2])
    g.op("AVERAGE_POOL_2D", [x], x.type, "Pool2D", padding=0, strideH=2, strideW=3, filterHeight=3, filterWidth=4)


@cases(varies=True)
def boolean_mask(g: Graph) -> None:
    x = g.input(F32, [5, 6])
    places = g.op("WHERE", [g.op("GREATER", [x, g.const(1, F32)], BOOL)], unsized(I64))
    taken = g.op("GATHER_ND", [x, places], unsized(F32))
    g.op("SUM", [taken, g.const([0])], F32, "Reducer")
    g.op("NEG", [taken], unsized(F32))
    g.op("WHERE", [g.op("GREATER", [x, g.const(9, F32)], BOOL)], unsized(I64))


@cases(varies=True)
def distinct(g: Graph) -> None:
    g.many("UNIQUE", [g.input(I32, [9], 0, 6)], [unsized(I32), I32], "Unique", idxOutType=2)


@cases(varies=True)
def slices_by_data(g: Graph) -> None:
    x, start, length = g.input(F32, [9, 3]), g.input(I32, [1], 0, 1), g.input(I32, [1], 0, 3)
    g.op("SLICE", [x, joined(g, start, g.const([0])), joined(g, length, g.const([-1]))], unsized(F32))
    for step in 2, -1:
        ends = [g.input(I32, [1], -12, 2), g.input(I32, [1], 4, 12)][:: 1 if step > 0 else -1]
        g.op("STRIDED_SLICE", [x, *ends, g.const([step])], unsized(F32), "StridedSlice")
    g.many("TOPK_V2", [x, g.input(I32, [], 1, 2)], [unsized(F32), unsized(I32)])


@cases(varies=True)
def reshape_by_data(g: Graph) -> None:
    x, rows = g.input(F32, [4, 6]), g.input(I32, [1], 2, 2)
    g.op("RESHAPE", [x, joined(g, rows, g.const([-1]))], unsized(F32))
    g.op("RESHAPE", [x, joined(g, g.input(I32, [1], -1, -1), g.const([3]))], unsized(F32))


@cases(["FILL", "RANGE"], alone=True)
def bounded_by_flag(g: Graph, code: str) -> None:
    """Nothing in the graph bounds the result."""
    count = g.input(I32, [], 3, 9)
    shape = g.op("PACK", [count, g.const(2)], I32, "Pack", valuesCount=2)
    result = g.op(code, [shape, count] if code == "FILL" else [g.const(1), count, g.const(2)], unsized(I32))
    g.flags = ["--dim", f"t{tensors_of(g).index(result)}[0]=0..9"]


@cases(varies=True)
def segments_by_data(g: Graph) -> None:
    steps = g.op("CUMSUM", [g.input(I32, [7], 0, 1), g.const(0)], I32, "Cumsum", exclusive=True)
    g.op("SEGMENT_SUM", [g.input(F32, [7, 3]), steps], unsized(F32))


@cases(varies=True)
def kept_boxes(g: Graph) -> None:
    boxes, settings = g.input(F32, [12, 4], 0, 1), [g.const(6), g.const(0.2, F32), g.const(0.5, F32)]
    scores = g.op("SUM", [boxes, g.const([1])], F32, "Reducer")
    chosen, count = g.many("NON_MAX_SUPPRESSION_V4", [boxes, scores, *settings], [I32, I32])
    kept = g.op("SLICE", [chosen, g.const([0]), g.op("RESHAPE", [count, g.const([1])], I32)], unsized(I32))
    g.op("GATHER", [boxes, kept], unsized(F32), "Gather")


@cases(varies=True)
def loop_over_rows(g: Graph) -> None:
    test, body = g.subgraph(), g.subgraph()
    carried = [(I32, ()), (F32, (5, 4)), (F32, (4,))]
    count, rows, _ = (test.input(*port) for port in carried)
    shape = test.op("SHAPE", [rows], Tensor(I32, (2,)), "Shape", outType=2)
    test.op("LESS", [count, test.op("GATHER", [shape, g.const(0)], Tensor(I32, ()), "Gather")], Tensor(BOOL, ()))
    count, rows, total = (body.input(*port) for port in carried)
    row = body.op("GATHER", [rows, count], Tensor(F32, (4,)), "Gather")
    following = body.op("ADD", [count, g.const(1)], Tensor(I32, ()), "Add")
    body.outputs = [following, rows, body.op("ADD", [total, row], Tensor(F32, (4,)), "Add")]
    inputs = [g.const(0), g.input(F32, [5, 4]), g.input(F32, [4])]
    g.many("WHILE", inputs, [I32, F32, F32], "While", condSubgraphIndex=test, bodySubgraphIndex=body)
