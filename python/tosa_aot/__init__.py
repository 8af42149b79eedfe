"""Compiles ONNX, TFLite, TOSA and StableHLO models, and calls them on NumPy arrays.

model = tosa_aot.compile("model.onnx", dim={"batch": (1, 16)})
logits = model(images)
"""

from ._compile import Extent, compile
from ._errors import CompileError, Error, LoadError, RunError
from ._model import Function, Model, load
from ._native import __version__
from ._ports import Port

__all__ = [
    "CompileError",
    "Error",
    "Extent",
    "Function",
    "LoadError",
    "Model",
    "Port",
    "RunError",
    "__version__",
    "compile",
    "load",
]
