"""The models that several tests share. `make wheelcheck` runs the tests on the installed wheel."""

import functools
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import tosa_aot

ROOT = Path(__file__).resolve().parents[2]


@functools.cache
def compiled_sizes() -> tosa_aot.Model:
    rows: list[tosa_aot.Extent] = [(0, 80), 3]
    return tosa_aot.compile(
        ROOT / "tests/integration/product/models/sizes.mlir",
        input_shape={"a": rows, "b": rows, "rows": [(1, 4), 5], "short": [(1, 4)], "long": [(2, 6)]},
    )


def sizes() -> tosa_aot.Model:
    """The functions `pair`, `cut`, `uneven` and `count`, with a state of their own."""
    return compiled_sizes().new_context()


def adding(number: int) -> bytes:
    return f"""func.func @main(%x: tensor<i32>) -> tensor<i32> {{
      %number = stablehlo.constant dense<{number}> : tensor<i32>
      %sum = stablehlo.add %x, %number : tensor<i32>
      return %sum : tensor<i32>
    }}""".encode()


def integers(values: ArrayLike) -> NDArray[np.int32]:
    return np.array(values, np.int32)


class Case(unittest.TestCase):
    def folder(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="a folder ")
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def assert_same(self, result: NDArray[Any], expected: NDArray[Any]) -> None:
        self.assertEqual((result.dtype, result.shape), (expected.dtype, expected.shape))
        self.assertEqual(result.tolist(), expected.tolist())
