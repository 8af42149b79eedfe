"""The tensors and operators of a TFLite subgraph, with random data for them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Shape = Sequence[int]
T = TypeVar("T")
EVERY_AXIS = range(8)
# The types that share bytes, with their limits.
PACKED = {"int2": (-2, 1), "int4": (-8, 7), "uint4": (0, 15)}


@dataclass(frozen=True)
class Type:
    """An element type, named as in NumPy or in PACKED, or "resource". Several scales lie along `axis`."""

    name: str
    scales: tuple[float, ...] = ()
    zero_point: int = 0
    axis: int = 0

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("int8" if self.name in PACKED else "int32" if self.name == "resource" else self.name)

    @property
    def scale(self) -> float:
        return self.scales[0]

    @property
    def limits(self) -> tuple[int, int]:
        return PACKED.get(self.name) or (int(np.iinfo(self.dtype).min), int(np.iinfo(self.dtype).max))


F32, I32, I64, BOOL, RESOURCE = (Type(name) for name in ("float32", "int32", "int64", "bool", "resource"))


def quantized(name: str, scale: ArrayLike, zero_point: int = 0, axis: int = 0) -> Type:
    return Type(name, tuple(float(s) for s in np.asarray(scale, np.float32).ravel()), zero_point, axis)


@dataclass(eq=False)
class Tensor:
    type: Type
    # The shapes that the main graph's operators leave open are taken from LiteRT.
    shape: tuple[int, ...] | None = None
    data: Array | None = None
    # An input's value in each call.
    feeds: list[Array] = field(default_factory=list)
    variable: bool = False
    # The axes that are -1 in its signature.
    open_axes: Container[int] = ()
    # The schema's SparsityParametersT, if `data` holds only the stored values.
    sparsity: Any = None
    # A scale for each block of the last axis.
    block_scales: "Tensor | None" = None


@dataclass
class Operator:
    code: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    # The name of an options table less "Options", and its fields. A Graph stands for its subgraph's index.
    table: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    # With these bytes, `code` names a custom operator.
    custom: bytes | None = None
    intermediates: Sequence[Tensor] = ()
    version: int = 1


class Graph:
    """A subgraph. Unless `outputs` is set, it returns every result that no operator reads."""

    def __init__(self, rng: np.random.Generator, calls: int = 1) -> None:
        self.rng = rng
        self.calls = calls
        self.scales = self.pick("any", "binary", "decimal")
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] | None = None
        self.operators: list[Operator] = []
        # Leaves `builtin_code` out, as files from before TensorFlow 2.4 do.
        self.old_codes = False
        # The name of LiteRT's set of kernels to compare with.
        self.kernels = "BUILTIN_REF"
        # The subgraphs to export by signature. Each is called and compared.
        self.signatures: dict[str, Graph] = {}
        # More arguments for the compiler.
        self.flags: list[str] = []
        # The results, for operators that LiteRT has no kernel for.
        self.expected: list[Array] | None = None

    def subgraph(self) -> "Graph":
        return Graph(self.rng, self.calls)

    def results(self) -> list[Tensor]:
        if self.outputs is not None:
            return self.outputs
        read = {tensor for operator in self.operators for tensor in operator.inputs}
        return [tensor for operator in self.operators for tensor in operator.outputs if tensor not in read]

    def pick(self, *choices: T) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high, endpoint=True))

    def flip(self) -> bool:
        return self.pick(False, True)

    def dims(self, rank: int, low: int = 1, high: int = 5) -> list[int]:
        return [self.between(low, high) for _ in range(rank)]

    def random(self, type: Type, shape: Shape, low: float | None = None, high: float | None = None) -> Array:
        """Uniform values. By default floats lie within 4 of zero, plain wide integers within 100, others anywhere."""
        dtype = type.dtype
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind == "c":
            return np.asarray(self.random(F32, shape) + 1j * self.random(F32, shape), dtype)
        if dtype.kind == "f":
            return np.asarray(self.rng.uniform(-4 if low is None else low, 4 if high is None else high, shape), dtype)
        least, most = type.limits
        if dtype.itemsize > 1 and not type.scales:
            least, most = max(least, -100), 100
        least, most = least if low is None else int(low), most if high is None else int(high)
        return np.asarray(self.rng.integers(least, most, shape, endpoint=True), dtype)

    def input(self, type: Type, shape: Shape, low: float | None = None, high: float | None = None) -> Tensor:
        """An input with new random values in each call."""
        return self.fed(type, *(self.random(type, shape, low, high) for _ in range(self.calls)))

    def fed(self, type: Type, *values: ArrayLike) -> Tensor:
        """An input with these values: one for each call, or one for all."""
        feeds = [np.array(value, type.dtype) for value in values]
        self.inputs.append(Tensor(type, feeds[0].shape, feeds=feeds * (self.calls // len(feeds))))
        return self.inputs[-1]

    def const(self, value: ArrayLike, type: Type = I32) -> Tensor:
        data = np.array(value, type.dtype)
        return Tensor(type, data.shape, data)

    def weights(self, type: Type, shape: Shape, low: float | None = None, high: float | None = None) -> Tensor:
        return self.const(self.random(type, shape, low, high), type)

    def variable(self, type: Type, shape: Shape) -> Tensor:
        return Tensor(type, tuple(shape), variable=True)

    def add(self, operator: Operator) -> list[Tensor]:
        self.operators.append(operator)
        return list(operator.outputs)

    def many(
        self, code: str, inputs: Sequence[Tensor | None], outs: Sequence[Type | Tensor], table: str = "", **options: Any
    ) -> list[Tensor]:
        outputs = [Tensor(out) if isinstance(out, Type) else out for out in outs]
        return self.add(Operator(code, inputs, outputs, table, options))

    def op(
        self, code: str, inputs: Sequence[Tensor | None], out: Type | Tensor, table: str = "", **options: Any
    ) -> Tensor:
        """As in `g.op("ADD", [a, b], F32, "Add", fusedActivationFunction=1)`."""
        return self.many(code, inputs, [out], table, **options)[0]
