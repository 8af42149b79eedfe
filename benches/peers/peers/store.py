"""The zoo on disk: one directory per model."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DEFAULT_ZOO = Path.home() / ".cache/tosa-aot/zoo"

Arrays = Sequence[np.ndarray]


def tool(name: str) -> Path:
    """A program installed in this Python environment."""
    return Path(sys.executable).with_name(name)


@dataclass(frozen=True)
class Case:
    inputs: Arrays
    expected: Arrays


@dataclass(frozen=True)
class Entry:
    directory: Path

    def __truediv__(self, name: str) -> Path:
        return self.directory / name

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def complete(self) -> bool:
        return (self / "meta.json").exists()

    @property
    def flops(self) -> int:
        return json.loads((self / "meta.json").read_text())["flops"]

    def finish(self, cases: Sequence[Case], flops: int) -> None:
        """Writes the cases, then the file that marks this entry complete."""
        for number, case in enumerate(cases):
            np.savez(self / f"inputs{number}.npz", *case.inputs)
            np.savez(self / f"expected{number}.npz", *case.expected)
        (self / "meta.json").write_text(json.dumps({"cases": len(cases), "flops": flops}))

    def cases(self) -> list[Case]:
        def read(name: str) -> Arrays:
            with np.load(self / name) as archive:
                return list(archive.values())

        count = json.loads((self / "meta.json").read_text())["cases"]
        return [Case(read(f"inputs{n}.npz"), read(f"expected{n}.npz")) for n in range(count)]
