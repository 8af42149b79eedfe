"""Calls a compiled model through tosa_aot.h."""

from __future__ import annotations

import ctypes as C
from collections.abc import Sequence
from pathlib import Path

import numpy as np

# The values of tosa_aot_dtype that the zoo's results have.
DTYPES = {3: "int8", 8: "uint8", 16: "float32"}


class Tensor(C.Structure):
    _fields_ = [
        ("struct_bytes", C.c_uint32),
        ("name", C.c_char_p),
        ("dtype", C.c_int32),
        ("rank", C.c_uint32),
        ("shape", C.POINTER(C.c_int64)),
        ("bytes", C.c_size_t),
    ]

    def poisoned(self) -> np.ndarray:
        """A buffer of this type in which unwritten bytes show."""
        return np.full(self.bytes, 0xA5, np.uint8).view(DTYPES[self.dtype]).reshape(self.shape[: self.rank])


class Function(C.Structure):
    _fields_ = [
        ("struct_bytes", C.c_uint32),
        ("name", C.c_char_p),
        ("input_count", C.c_uint32),
        ("output_count", C.c_uint32),
        ("inputs", C.POINTER(C.POINTER(Tensor))),
        ("outputs", C.POINTER(C.POINTER(Tensor))),
    ]


class Options(C.Structure):
    _fields_ = [
        ("struct_bytes", C.c_uint32),
        ("threads", C.c_uint32),
        ("workspace", C.c_void_p),
        ("workspace_bytes", C.c_size_t),
        ("context_memory", C.c_void_p),
        ("context_bytes", C.c_size_t),
    ]


class Descriptor(C.Structure):
    _fields_ = [
        ("abi_version", C.c_uint32),
        ("struct_bytes", C.c_uint32),
        ("name", C.c_char_p),
        ("function_count", C.c_uint32),
        ("functions", C.POINTER(C.POINTER(Function))),
        ("workspace_bytes", C.CFUNCTYPE(C.c_size_t, C.c_uint32)),
        ("context_bytes", C.CFUNCTYPE(C.c_size_t, C.c_uint32)),
        ("create", C.CFUNCTYPE(C.c_int32, C.POINTER(Options), C.POINTER(C.c_void_p))),
        ("invoke", C.CFUNCTYPE(C.c_int32, C.c_void_p, C.c_uint32, C.c_void_p, C.c_void_p)),
        ("destroy", C.CFUNCTYPE(None, C.c_void_p)),
        ("last_error", C.CFUNCTYPE(C.c_char_p, C.c_void_p)),
    ]


class Model:
    """One context of a library that has one function. It lasts as long as the process."""

    def __init__(self, library: Path, threads: int) -> None:
        get_model = C.CDLL(str(library.absolute())).tosa_aot_get_model
        get_model.restype = C.POINTER(Descriptor)
        self.descriptor = get_model().contents
        self._function = self.descriptor.functions[0].contents
        self._context = C.c_void_p()
        if status := self.descriptor.create(Options(C.sizeof(Options), threads), self._context):
            raise RuntimeError(f"create returned {status}")

    def bind(self, inputs: Sequence[np.ndarray]) -> None:
        """Fixes the buffers that invoke() uses, so that timing it times nothing else."""
        self._inputs = [np.ascontiguousarray(array) for array in inputs]
        given = [array.nbytes for array in self._inputs]
        wanted = [tensor.contents.bytes for tensor in self._function.inputs[: self._function.input_count]]
        if given != wanted:
            raise ValueError(f"inputs of {given} bytes given, the model wants {wanted}")
        self.results = [tensor.contents.poisoned() for tensor in self._function.outputs[: self._function.output_count]]
        self._in = (C.c_void_p * len(self._inputs))(*[array.ctypes.data for array in self._inputs])
        self._out = (C.c_void_p * len(self.results))(*[array.ctypes.data for array in self.results])

    def invoke(self) -> None:
        if status := self.descriptor.invoke(self._context, 0, self._in, self._out):
            raise RuntimeError(f"invoke returned {status}: {self.descriptor.last_error(self._context).decode()}")
