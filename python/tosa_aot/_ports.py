"""The inputs and outputs of a model's functions, in NumPy's terms."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from . import _native
from ._errors import LoadError

# By `tosa_aot_dtype`. The model keeps i4 in a whole byte, and i48 in eight.
DTYPES: dict[int, Any] = {
    1: np.bool_,
    2: np.int8,
    3: np.int8,
    4: np.int16,
    5: np.int32,
    6: np.int64,
    7: np.int64,
    8: np.uint8,
    9: np.uint16,
    10: np.uint32,
    11: np.uint64,
    12: ml_dtypes.float8_e4m3fn,
    13: ml_dtypes.float8_e5m2,
    14: np.float16,
    15: ml_dtypes.bfloat16,
    16: np.float32,
    17: np.float64,
}

REPORT_FORMAT = 1


@dataclass(frozen=True)
class Port:
    """An input or an output.

    Each extent lies between that of `min_shape` and that of `shape`. If the tensor is quantized, an element stands for
    `scale * (element - zero_point)`. If not, those two are `None`.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    min_shape: tuple[int, ...]
    scale: float | None
    zero_point: int | None

    def __str__(self) -> str:
        ranges = zip(self.min_shape, self.shape, strict=True)
        extents = (str(most) if least == most else f"{least}..{most}" for least, most in ranges)
        return f"{self.name}: {self.dtype}[{', '.join(extents)}]"


class Signature(NamedTuple):
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]


def signatures(library: _native.Library) -> list[Signature]:
    """The C ABI shows a complex tensor as pairs of floats. Only the report tells them apart."""
    report = json.loads(library.report or "{}")
    reported = report["functions"] if report.get("format") == REPORT_FORMAT else []

    def ports(function: int, side: str, tensors: list[_native._Tensor]) -> tuple[Port, ...]:
        notes = reported[function][side] if reported else [{}] * len(tensors)
        return named_apart([port(own, note.get("complex", False)) for own, note in zip(tensors, notes, strict=True)])

    return [
        Signature(name, ports(index, "inputs", inputs), ports(index, "outputs", outputs))
        for index, (name, inputs, outputs) in enumerate(library.functions())
    ]


def port(tensor: _native._Tensor, is_complex: bool) -> Port:
    name, code, min_shape, shape, scale, zero_point = tensor
    if code not in DTYPES:
        raise LoadError(f"the tensor {name!r} has a type of a later version of tosa-aot")
    dtype = np.dtype(DTYPES[code])
    if is_complex:
        dtype, min_shape, shape = np.promote_types(dtype, np.complex64), min_shape[:-1], shape[:-1]
    return Port(name, dtype, tuple(shape), tuple(min_shape), scale or None, zero_point if scale else None)


def named_apart(ports: list[Port]) -> tuple[Port, ...]:
    """A name that an earlier port has gets the index as a suffix, so that a dictionary can hold them all."""
    given = {port.name for port in ports}
    named: dict[str, Port] = {}
    for index, port in enumerate(ports):
        name = port.name
        while name in named or (name != port.name and name in given):
            name += f"_{index}"
        named[name] = replace(port, name=name)
    return tuple(named.values())
