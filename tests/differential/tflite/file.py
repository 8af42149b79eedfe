"""Writes graphs as a .tflite file."""

from collections.abc import Sequence
from typing import Any

import flatbuffers  # type: ignore[import-untyped, import-not-found, unused-ignore]
import numpy as np
from ai_edge_litert import schema_py_generated  # type: ignore[import-untyped, import-not-found, unused-ignore]

from .graph import PACKED, Graph, Operator, Tensor

schema: Any = schema_py_generated


def table(kind: str, /, **fields: Any) -> Any:
    result = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        getattr(result, name)  # A misspelled field would be dropped silently.
        setattr(result, name, value)
    return result


def tensors_of(graph: Graph) -> list[Tensor]:
    """In the order of the file."""
    used = [t for o in graph.operators for t in (*o.inputs, *o.outputs, *o.intermediates) if t is not None]
    scales = [tensor.block_scales for tensor in used if tensor.block_scales]
    return list(dict.fromkeys([*graph.inputs, *used, *graph.results(), *scales]))


def merged(graphs: Sequence[Graph]) -> Graph:
    """Independent graphs side by side."""
    if len(graphs) == 1:
        return graphs[0]
    whole = graphs[0].subgraph()
    whole.inputs = [tensor for graph in graphs for tensor in graph.inputs]
    whole.outputs = [tensor for graph in graphs for tensor in graph.results()]
    whole.operators = [operator for graph in graphs for operator in graph.operators]
    return whole


class Writer:
    def __init__(self, main: Graph) -> None:
        self.graphs = [main]
        self.buffers = [table("Buffer")]
        self.codes: dict[tuple[str, bool, int], int] = {}

    def graph_index(self, graph: Graph) -> int:
        if graph not in self.graphs:
            self.graphs.append(graph)
        return self.graphs.index(graph)

    def tensor(self, tensor: Tensor, index: dict[Tensor, int]) -> Any:
        type = tensor.type
        result = table(
            "Tensor", name=f"t{index[tensor]}", shape=list(tensor.shape or ()), hasRank=tensor.shape is not None
        )
        result.type = getattr(schema.TensorType, type.name.upper())
        result.isVariable, result.sparsity = tensor.variable, tensor.sparsity
        signature = [-1 if axis in tensor.open_axes else extent for axis, extent in enumerate(result.shape)]
        result.shapeSignature = signature if -1 in signature else None
        if type.scales:
            result.quantization = table("QuantizationParameters", scale=type.scales, quantizedDimension=type.axis)
            result.quantization.zeroPoint = [type.zero_point] * len(type.scales)
        if (scales := tensor.block_scales) and scales.shape and tensor.shape:
            size = tensor.shape[-1] // scales.shape[-1]
            details = table("BlockwiseQuantization", scales=index[scales], zeroPoints=-1, blockSize=size)
            kind = schema.QuantizationDetails.BlockwiseQuantization
            result.quantization = table("QuantizationParameters", details=details, detailsType=kind)
        if tensor.data is not None:
            data = np.frombuffer(tensor.data.tobytes(), np.uint8)
            if type.name in PACKED:
                bits = np.unpackbits(data[:, None], axis=1, count=int(type.name[-1]), bitorder="little")
                data = np.packbits(bits, bitorder="little")
            result.buffer = len(self.buffers)
            self.buffers.append(table("Buffer", data=data))
        return result

    def option(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.option(item) for item in value]
        return self.graph_index(value) if isinstance(value, Graph) else value

    def operator(self, operator: Operator, index: dict[Tensor, int]) -> Any:
        code = (operator.code, operator.custom is not None, operator.version)
        result = table("Operator", opcodeIndex=self.codes.setdefault(code, len(self.codes)))
        result.inputs = [-1 if tensor is None else index[tensor] for tensor in operator.inputs]
        result.outputs = [index[tensor] for tensor in operator.outputs]
        result.intermediates = [index[tensor] for tensor in operator.intermediates] or None
        if operator.custom is not None:
            result.customOptions = np.frombuffer(operator.custom, np.uint8)
        if operator.table:
            name = f"{operator.table}Options"
            fields = {key: self.option(value) for key, value in operator.options.items()}
            if hasattr(schema.BuiltinOptions, name):
                result.builtinOptionsType = getattr(schema.BuiltinOptions, name)
                result.builtinOptions = table(name, **fields)
            else:
                result.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
                result.builtinOptions2 = table(name, **fields)
        return result

    def subgraph(self, graph: Graph) -> Any:
        index = {tensor: number for number, tensor in enumerate(tensors_of(graph))}
        return table(
            "SubGraph",
            tensors=[self.tensor(tensor, index) for tensor in index],
            inputs=[index[tensor] for tensor in graph.inputs],
            outputs=[index[tensor] for tensor in graph.results()],
            operators=[self.operator(operator, index) for operator in graph.operators],
        )

    def signature(self, key: str, graph: Graph) -> Any:
        def ports(tensors: list[Tensor]) -> list[Any]:
            return [table("TensorMap", name=port(graph, t), tensorIndex=tensors_of(graph).index(t)) for t in tensors]

        result = table("SignatureDef", signatureKey=key, subgraphIndex=self.graph_index(graph))
        # Converters list these in an order of their own.
        result.inputs, result.outputs = ports(graph.inputs[::-1]), ports(graph.results()[::-1])
        return result

    def code(self, name: str, custom: bool, version: int) -> Any:
        number = getattr(schema.BuiltinOperator, "CUSTOM" if custom else name)
        result = table("OperatorCode", deprecatedBuiltinCode=min(number, 127), version=version)
        result.builtinCode = 0 if self.graphs[0].old_codes else number
        result.customCode = name if custom else None
        return result


def port(graph: Graph, tensor: Tensor) -> str:
    """A tensor's name in a signature."""
    return f"port{tensors_of(graph).index(tensor)}"


def serialize(main: Graph) -> bytes:
    writer = Writer(main)
    signatures = [writer.signature(key, graph) for key, graph in main.signatures.items()]
    # The list of graphs grows as operators name more of them.
    subgraphs = [writer.subgraph(graph) for graph in writer.graphs]
    model = table("Model", version=3, subgraphs=subgraphs, buffers=writer.buffers, signatureDefs=signatures)
    model.operatorCodes = [writer.code(*code) for code in writer.codes]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
