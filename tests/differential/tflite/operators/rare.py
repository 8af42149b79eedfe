"""Types and forms that few files have."""

import numpy as np

from ..case import cases
from ..forms import sweep, typed
from ..graph import BOOL, F32, I32, Graph, Type, quantized
from .layers import layer, sparse, window


@cases(["GELU"], ["q-int16"], repeat=2)
@cases(["GELU", "SIN", "COS", "NEG", "FLOOR", "TANH", "LOGISTIC", "ROUND"], ["float16"], tolerance=1e-3)
@cases(["NEG"], ["int8", "int16", "int64"])
@cases(["ABS"], ["int16"])
def rare_function(g: Graph, code: str, form: str) -> None:
    g.op(code, [sweep(g, typed(g, form))], typed(g, form))


@cases(["ADD", "MUL", "MAXIMUM"], ["float16"], tolerance=1e-3)
@cases(["MAXIMUM"], ["int8", "uint8", "int16"])
@cases(["MUL"], ["uint32"])
@cases(["PRELU"], ["q-int16"], repeat=2)
def rare_pair(g: Graph, code: str, form: str) -> None:
    type = typed(g, form)
    g.op(code, [g.input(type, [200], 1), g.input(type, [200], 1)], type)


@cases(["q-int16:int16", "q-int16:int16c", "q-int8:int4", "q-int8:int2c", "float32:int4", "float32:int2c"], repeat=4)
def rare_weights(g: Graph, form: str) -> None:
    *inputs, out = layer(g, form, [30, 32], [8, 32])
    g.op("FULLY_CONNECTED", inputs, out, "FullyConnected")


@cases(repeat=2)
def widening_fully_connected(g: Graph) -> None:
    *inputs, _ = layer(g, "q-uint8:uint8", [30, 32], [8, 32])
    g.op("FULLY_CONNECTED", inputs, quantized("int16", 2**-12), "FullyConnected")


@cases()
def fused_tanh(g: Graph) -> None:
    *inputs, out = layer(g, "float32:int8", [3, 32], [8, 32])
    g.op("FULLY_CONNECTED", inputs, out, "FullyConnected", fusedActivationFunction=4)


@cases(["FULLY_CONNECTED", "CONV_2D", "EMBEDDING_LOOKUP"])
def unsigned_hybrid_weights(g: Graph, code: str) -> None:
    """Old converters declared signed weights as unsigned."""
    weights = g.weights(quantized("uint8", 0.01), [4, 2, 2, 8] if code == "CONV_2D" else [4, 8])
    if code == "EMBEDDING_LOOKUP":
        g.op(code, [g.input(I32, [5], 0, 3), weights], F32)
    else:
        name, options = ("Conv2D", window(g)) if code == "CONV_2D" else ("FullyConnected", {})
        g.op(code, [g.input(F32, [2, 5, 5, 8]), weights, g.weights(F32, [4])], F32, name, **options)


@cases(["q-int8", "float32"])
def sparse_integer_weights(g: Graph, form: str) -> None:
    g.kernels = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
    x, weights, bias, out = layer(g, f"{form}:int8", [3, 64], [8, 64])
    g.op("FULLY_CONNECTED", [x, sparse(g, weights.type, [8, 64], {1: 16}, {1}), bias], out, "FullyConnected")


@cases(["q-int16:int8", "float32:int8c"], [False, True])
def mixed_batch_matmul(g: Graph, form: str, transposed: bool) -> None:
    x, weights, _, out = layer(g, form, [2, 5, 12], [7, 12] if transposed else [12, 7], axis=int(not transposed))
    g.op("BATCH_MATMUL", [x, weights], out, "BatchMatMul", adjY=transposed)


@cases(["FULLY_CONNECTED"], ["int4"], [6, 64], repeat=2)
@cases(["EMBEDDING_LOOKUP"], ["int4", "int2"], [6])
def blockwise(g: Graph, code: str, name: str, rows: int) -> None:
    # There is no reference kernel for the product. With 64 rows, its weights stay compressed.
    g.kernels = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
    weights = g.weights(Type(name), [rows, 96])
    weights.block_scales = g.weights(Type("float16"), [rows, 3], 0.01, 0.1)
    if code == "FULLY_CONNECTED":
        inputs = [g.input(F32, [3, 96]), weights, g.weights(F32, [rows])]
        g.op(code, inputs, F32, "FullyConnected", asymmetricQuantizeInputs=g.flip())
    else:
        g.op(code, [g.input(I32, [5], 0, 5), weights], F32)


@cases(["int4", "int2", "uint4"], ["DEQUANTIZE", "CAST"])
@cases(["int4"], ["GATHER", "TRANSPOSE"])
@cases(["int2"], ["EMBEDDING_LOOKUP"])
def packed_constants(g: Graph, name: str, code: str) -> None:
    weights, rows = g.weights(quantized(name, 0.1), [5, 8]), g.input(I32, [4], 0, 4)
    if code == "GATHER":
        g.op(code, [weights, rows], quantized("int8", 0.1), "Gather")
    elif code == "TRANSPOSE":
        g.op("DEQUANTIZE", [g.op(code, [weights, g.const([1, 0])], weights.type)], F32)
    else:
        g.op(code, [rows, weights] if code == "EMBEDDING_LOOKUP" else [weights], F32)


@cases(["float32", "q-uint8", "int32"])
def hashtable_lookup(g: Graph, form: str) -> None:
    table = g.weights(typed(g, form), [4, 3])
    g.many("HASHTABLE_LOOKUP", [g.input(I32, [12], 0, 7), g.const([1, 2, 4, 7]), table], [table.type, Type("uint8")])


@cases(["SCATTER_ND", "SPARSE_TO_DENSE", "CAST", "SELECT", "ONE_HOT", "RESIZE"])
def unsigned_bytes(g: Graph, code: str) -> None:
    """Quantized ones are computed as signed bytes, which must not show."""
    type = typed(g, "q-uint8")
    x = g.input(type, [4])
    if code == "SCATTER_ND":
        g.op(code, [g.const([[0], [2], [2], [5]]), x, g.const([7])], type)
    elif code == "SPARSE_TO_DENSE":
        g.op(code, [g.const([0, 2, 3, 5]), g.const([7]), x, g.const(3, Type("uint8"))], type, "SparseToDense")
    elif code == "CAST":
        for target in F32, I32, BOOL, Type("uint8"), Type("int8"), typed(g, "q-int8"):
            g.op(code, [x], target)
        for source in I32, Type("uint8"):
            g.op(code, [g.input(source, [4], 0, 255)], type)
        g.op("BITCAST", [x], Type("int8"))
    elif code == "SELECT":
        g.op(code, [g.input(BOOL, [4]), x, g.input(Type("uint8"), [4])], type)
    elif code == "ONE_HOT":
        g.op(code, [g.input(I32, [4], 0, 3), g.const(4), g.const(9, type), g.const(1, type)], type, "OneHot", axis=-1)
    else:
        plain = Type("uint8")
        g.op("RESIZE_BILINEAR", [g.input(plain, [1, 3, 3, 2]), g.const([5, 7])], plain, "ResizeBilinear")
        g.op("RESHAPE", [g.input(plain, [4]), g.const([2, 2])], type)
        g.op("RESHAPE", [x, g.const([2, 2])], plain)


@cases(["MAX_POOL_2D", "PAD"], ["int8", "uint8", "int16"])
def unscaled(g: Graph, code: str, form: str) -> None:
    x = g.input(Type(form), [2, 4, 4, 3])
    if code == "MAX_POOL_2D":
        g.op(code, [x], x.type, "Pool2D", strideH=1, strideW=1, filterHeight=2, filterWidth=2)
    else:
        g.op(code, [x, g.const(np.ones([4, 2]))], x.type)


@cases(["RELU", "RELU6", "TANH", "LOGISTIC", "ABS", "EXP", "LOG", "SQRT", "RSQRT", "SIGN", "FLOOR", "ELU"])
def special_floats(g: Graph, code: str) -> None:
    g.op(code, [g.fed(F32, [0, -0.0, np.inf, -np.inf, 100, -100, 1])], F32)
