"""Says which digit is in the picture on standard input.

tosa-aot ../digits/digits.mlir -o digits.so
python3 classify.py digits.so < ../digits/seven.txt
"""

import ctypes
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Model(ctypes.Structure):
    """`tosa_aot_model`"""

    _fields_ = (
        ("abi_version", c_uint32),
        ("struct_bytes", c_uint32),
        ("name", c_char_p),
        ("function_count", c_uint32),
        ("functions", c_void_p),
        ("workspace_bytes", CFUNCTYPE(c_size_t, c_uint32)),
        ("context_bytes", CFUNCTYPE(c_size_t, c_uint32)),
        ("create", CFUNCTYPE(c_int32, c_void_p, POINTER(c_void_p))),
        ("invoke", CFUNCTYPE(c_int32, c_void_p, c_uint32, POINTER(c_void_p), POINTER(c_void_p))),
        ("destroy", CFUNCTYPE(None, c_void_p)),
        ("last_error", CFUNCTYPE(c_char_p, c_void_p)),
    )


def classify(library: Path, picture: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The probability of each digit."""
    get_model = ctypes.CDLL(str(library.resolve())).tosa_aot_get_model
    get_model.restype = POINTER(Model)
    model = get_model().contents
    pixels = np.ascontiguousarray(picture, np.float32).reshape(1, 16, 16, 1)
    probabilities = np.empty(10, np.float32)

    context = c_void_p()
    if status := model.create(None, context):
        raise RuntimeError(f"cannot start the model: status {status}")
    try:
        if model.invoke(context, 0, c_void_p(pixels.ctypes.data), c_void_p(probabilities.ctypes.data)):
            raise RuntimeError(model.last_error(context).decode())
    finally:
        model.destroy(context)
    return probabilities


if __name__ == "__main__":
    ink = np.array([list(line) for line in sys.stdin.read().split()]) == "#"
    print(f"This is a {classify(Path(sys.argv[1]), ink).argmax()}.")
