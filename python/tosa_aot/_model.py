"""A loaded model and its functions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._ports import Port, Signature, signatures

Input: TypeAlias = NDArray[Any] | np.generic

os.register_at_fork(after_in_child=_native.note_fork)


class Function:
    """One of a model's functions. A call reads its inputs where they lie, and runs without the GIL."""

    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    def __init__(self, context: _native.Context, index: int, signature: Signature) -> None:
        self.name, self.inputs, self.outputs = signature
        sides = ([(port.name, port.dtype) for port in ports] for ports in (self.inputs, self.outputs))
        self._function = _native.Function(context, index, *sides)

    def __call__(self, /, *arrays: Input, **named: Input) -> Any:
        """Takes the inputs by position or by name. Gives the only output, or else a tuple of them all."""
        return self._function.call(arrays, named)

    def run(self, inputs: Mapping[str, Input]) -> dict[str, NDArray[Any]]:
        """Takes the inputs by name, and gives the outputs by name."""
        return self._function.run(inputs if type(inputs) is dict else dict(inputs))

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, ports)) for ports in (self.inputs, self.outputs))
        return f"<tosa_aot.{type(self).__name__} {self.name}({inputs}) -> ({outputs})>"


class Model(Function):
    """A compiled model with a context: its threads, its workspace and its state. `compile` and `load` make one.

    It is also its function `main`, or else its first. Calls from several threads take turns.
    """

    functions: Mapping[str, Function]

    def __init__(self, library: _native.Library, threads: int | None, device_index: int | None) -> None:
        check_options(threads, device_index)
        self._library = library
        self._context = _native.Context(library, threads or 0, 0 if device_index is None else device_index + 1)
        own = signatures(library)
        self.functions = MappingProxyType({one.name: Function(self._context, at, one) for at, one in enumerate(own)})
        main = next((at for at, one in enumerate(own) if one.name == "main"), 0)
        super().__init__(self._context, main, own[main])

    def reset(self) -> None:
        """Puts the state back as it was at the start."""
        self._context.reset()

    def new_context(self, *, threads: int | None = None, device_index: int | None = None) -> Model:
        """A model that shares this one's code and weights, and can run at the same time. Its state starts afresh."""
        return Model(self._library, threads, device_index)


def load(path: str | os.PathLike[str], *, threads: int | None = None, device_index: int | None = None) -> Model:
    """Loads a `.so` that tosa-aot made. This runs the file's code, so load only one that you trust.

    By default there is a thread for each CPU that this process may run on. `device_index` picks the Vulkan device,
    for a model that was compiled for one.
    """
    return Model(_native.Library(path), threads, device_index)


def check_options(threads: int | None, device_index: int | None) -> None:
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    if device_index is not None and device_index < 0:
        raise ValueError(f"device_index must be at least 0, not {device_index}")
