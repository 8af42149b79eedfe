"""The list of cases."""

import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .graph import Graph

Build = Callable[..., None]


@dataclass(frozen=True)
class Case:
    name: str
    build: Build
    arguments: tuple[Any, ...]
    calls: int
    # How far a float may be off, as a share of the largest magnitude in its tensor.
    tolerance: float
    # Whether it needs a file to itself.
    alone: bool
    # Whether it is there for sizes that vary. Such cases are sampled apart from the others.
    varies: bool

    def graph(self, seed: int) -> Graph:
        graph = Graph(np.random.default_rng([seed, zlib.crc32(self.name.encode())]), self.calls)
        self.build(graph, *self.arguments)
        return graph


CASES: list[Case] = []


def cases(
    *axes: Sequence[Any],
    repeat: int = 1,
    calls: int = 1,
    tolerance: float = 1e-5,
    alone: bool = False,
    varies: bool = False,
) -> Callable[[Build], Build]:
    """Makes `repeat` cases of a function for each combination of arguments. It takes a Graph, then those."""

    def register(build: Build) -> Build:
        for *arguments, number in itertools.product(*axes, range(repeat)):
            name = "/".join([build.__name__, *map(str, arguments), str(number)])
            CASES.append(Case(name, build, tuple(arguments), calls, tolerance, alone or calls > 1, varies))
        return build

    return register


def batches(chosen: Sequence[Case], size: int) -> Iterator[Sequence[Case]]:
    """Cases that can share a file, which saves starting the compiler for each."""
    together = [case for case in chosen if not case.alone]
    yield from (together[start : start + size] for start in range(0, len(together), size))
    yield from ([case] for case in chosen if case.alone)
