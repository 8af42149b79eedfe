import os
from collections.abc import Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__version__: str

# The name, type, smallest and largest shape, scale and zero point.
_Tensor: TypeAlias = tuple[str, int, list[int], list[int], float, int]
_Ports: TypeAlias = Sequence[tuple[str, np.dtype[Any]]]

@final
class Library:
    def __new__(cls, path: str | os.PathLike[str]) -> Library: ...
    @property
    def report(self) -> bytes | None: ...
    def functions(self) -> list[tuple[str, list[_Tensor], list[_Tensor]]]: ...

@final
class Context:
    def __new__(cls, library: Library, threads: int, device: int) -> Context: ...
    def reset(self) -> None: ...

@final
class Function:
    def __new__(cls, context: Context, index: int, inputs: _Ports, outputs: _Ports) -> Function: ...
    def call(self, positional: tuple[object, ...], named: dict[str, Any]) -> Any: ...
    def run(self, named: dict[str, Any]) -> dict[str, NDArray[Any]]: ...

def note_fork() -> None: ...
