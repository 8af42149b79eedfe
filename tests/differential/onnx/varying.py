"""Runs cases with sizes that vary. Each is compiled once, and called at several sizes that ONNX Runtime accepts.

ONNX Runtime accepts some sizes that ONNX does not, and then gives what happens to be in memory. So where the two differ
at a size that the case was not written for, the library must do what one compiled for that size alone does.
"""

from __future__ import annotations

import itertools
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from .cases import Case
from .engines import Arrays, Failures, batches, bisect, call, compiler, first_difference, reference, save_merged

CASES_PER_MODEL = 6
CALLS = 5
MOST_DIMENSIONS = 4
MOST_PROBES = 64
# How the compiler refuses the sizes that docs/onnx.md says must be fixed.
MUST_BE_FIXED = re.compile(
    r"(?:the weights|of R|channels|heads|a head|a transform|a frame|a matrix|a sequence|of an index|of `\w+`)"
    r" must be the same in every call, but it is (.*)"
)
REFUSED_SIZES = re.compile("^exit status 1: .* must (equal|be at)")

# The name of an input, and one of its axes.
Axis = tuple[str, int]


@dataclass(frozen=True)
class Dimension:
    """Axes that have one size, and the sizes that ONNX Runtime accepts for them. The case's own is first."""

    axes: tuple[Axis, ...]
    sizes: list[int]

    @property
    def name(self) -> str:
        return "{}_{}".format(*self.axes[0])


@dataclass(frozen=True)
class Call:
    feeds: Arrays
    expected: Arrays


@dataclass(frozen=True)
class Varied:
    case: Case
    flags: list[str]
    calls: list[Call]


def with_names(model: onnx.ModelProto, names: dict[Axis, str]) -> onnx.ModelProto:
    named = onnx.ModelProto()
    named.CopyFrom(model)
    for port in named.graph.input:
        for axis, dimension in enumerate(port.type.tensor_type.shape.dim):
            if (port.name, axis) in names:
                dimension.dim_param = names[port.name, axis]
    return named


class Prober:
    """Finds out from ONNX Runtime how the sizes of a case may vary."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.rng = np.random.default_rng(zlib.crc32(case.name.encode()))
        self.extents = {(name, axis): size for name, it in case.feeds.items() for axis, size in enumerate(it.shape)}
        free = onnx.ModelProto()
        free.CopyFrom(case.stand_in or case.model)
        for port in free.graph.input:
            port.type.tensor_type.ClearField("shape")
        self.reference = reference(replace(case, stand_in=free))
        self.own = Call(case.feeds, reference(case)(case.feeds))

    def call(self, sizes: dict[Axis, int]) -> Call | None:
        """The inputs are drawn from the slices of the case's own, so that indices and masks stay such."""
        feeds = dict(self.case.feeds)
        for (name, axis), size in sizes.items():
            feeds[name] = feeds[name].take(np.resize(self.rng.permutation(feeds[name].shape[axis]), size), axis)
        try:
            results = self.reference(feeds)
        except Exception:  # noqa: BLE001  Its errors share no narrower class.
            return None
        # A library's ranks are fixed, and its windows must fit.
        pairs = zip(results.values(), self.own.expected.values(), strict=True)
        is_alike = all(got.ndim == own.ndim and (got.size > 0 or own.size == 0) for got, own in pairs)
        return Call(feeds, results) if is_alike else None

    def dimension(self, axes: tuple[Axis, ...]) -> Dimension | None:
        own = self.extents[axes[0]]
        # The moments of random numbers need many samples.
        others = {own + 1, own + 2, 2 * own, own + 17} | (set() if self.case.summary else {1, 2, own - 1})
        sizes = [size for size in sorted(others - {own}) if self.call(dict.fromkeys(axes, size))]
        # A size of 1 alone may be accepted because it broadcasts, which one that varies never does.
        return Dimension(axes, [own, *sizes]) if any(size > 1 for size in sizes) else None

    def dimensions(self) -> Iterator[Dimension]:
        """Each is of the fewest axes that can change together."""
        free = [axis for axis, size in self.extents.items() if size > 1]
        self.rng.shuffle(free)
        while free:
            first, *rest = free
            alike = [axis for axis in rest if self.extents[axis] == self.extents[first]]
            sets = (others for count in range(len(alike) + 1) for others in itertools.combinations(alike, count))
            tried = (self.dimension((first, *others)) for others in itertools.islice(sets, MOST_PROBES))
            found = next(filter(None, tried), None)
            free = [axis for axis in rest if not found or axis not in found.axes]
            if found:
                yield found

    def calls(self, dimensions: Sequence[Dimension]) -> list[Call]:
        """At the case's own sizes, at the least and the greatest, and at some others."""
        drawn = ([int(self.rng.choice(it.sizes)) for it in dimensions] for _ in range(4 * CALLS))
        ends = ([end(it.sizes) for it in dimensions] for end in (min, max))
        choices = itertools.chain(ends, drawn)
        sizes = ({axis: size for it, size in zip(dimensions, own, strict=True) for axis in it.axes} for own in choices)
        return [self.own, *itertools.islice(filter(None, map(self.call, sizes)), CALLS - 1)]

    def varied(self, dimensions: Sequence[Dimension]) -> Varied:
        model = with_names(self.case.model, {axis: it.name for it in dimensions for axis in it.axes})
        calls = self.calls(dimensions)
        for output in model.graph.output:
            array = self.own.expected[output.name]
            names = [f"{output.name}_out{axis}" for axis in range(array.ndim)]
            output.CopyFrom(
                helper.make_tensor_value_info(output.name, helper.np_dtype_to_tensor_dtype(array.dtype), names)
            )
        flags = [f"--dim={it.name}={min(it.sizes)}..{max(it.sizes)}" for it in dimensions]
        return Varied(replace(self.case, model=model), flags, calls)


def output_bounds(varied: Varied, refusal: str) -> list[str]:
    """The flags for the dimensions of outputs that a refusal asks to bound."""
    flags = []
    for name, axis in dict.fromkeys(re.findall(r"--dim '?(\w+)_out(\d+)=", refusal)):
        most = max(it.expected[name].shape[int(axis)] for it in varied.calls)
        flags.append(f"--dim={name}_out{axis}=0..{most + 3}")
    return flags


def vary(case: Case, scratch: Path) -> Varied:
    """With the dimensions that the compiler lets vary, and the bounds that it asks for."""
    prober, path = Prober(case), scratch / "model.onnx"
    dimensions = list(itertools.islice(prober.dimensions(), MOST_DIMENSIONS))
    while True:
        varied = prober.varied(dimensions)
        onnx.save(varied.case.model, path)
        refusal = compiler(path, *varied.flags, "--emit", "after=legalize", "-o", scratch / "model.txt") or ""
        found = MUST_BE_FIXED.search(refusal)
        named = re.findall(r"\w+", found[1]) if found else []
        if all(it.name not in named for it in dimensions):
            return replace(varied, flags=varied.flags + output_bounds(varied, refusal))
        dimensions = [it for it in dimensions if it.name not in named]


def is_as_if_fixed(varied: Varied, own: Call, results: Arrays | str, scratch: Path) -> bool:
    """Whether a library for the sizes of one call gives those results, or refuses it too."""
    sizes = {
        dimension.dim_param: size
        for port in varied.case.model.graph.input
        for dimension, size in zip(port.type.tensor_type.shape.dim, own.feeds[port.name].shape, strict=True)
        if dimension.dim_param
    }
    if isinstance(results, str) and "must equal" in results and 1 in sizes.values():
        return True  # A size that varies does not broadcast.
    onnx.save(varied.case.model, scratch / "fixed.onnx")
    flags = [f"--dim={name}={size}" for name, size in sizes.items()] + [it for it in varied.flags if "_out" in it]
    fixed = call(scratch / "fixed.onnx", own.feeds, *flags, "--backend", "cranelift")
    if isinstance(results, str):
        # A window that does not fit is refused, even where fixed sizes give an empty result.
        has_none = isinstance(fixed, str) or any(array.size == 0 for array in fixed.values())
        return has_none and REFUSED_SIZES.search(results) is not None
    return not isinstance(fixed, str) and first_difference(varied.case, results, fixed) is None


def check(backend: str, scratch: Path, batch: Sequence[Varied]) -> list[tuple[Case, str]] | str:
    path, library, flags = scratch / "model.onnx", scratch / "model.so", [flag for it in batch for flag in it.flags]
    save_merged([it.case for it in batch], path)
    if problem := compiler(path, *flags, "--backend", backend, "-o", library):
        return f"with {' '.join(flags)}: {problem}"
    failures: dict[int, tuple[Case, str]] = {}
    for number in range(max(len(it.calls) for it in batch)):
        calls = [it.calls[number % len(it.calls)] for it in batch]
        results = call(library, {name: array for it in calls for name, array in it.feeds.items()})
        if isinstance(results, str) and len(batch) > 1:
            if not REFUSED_SIZES.search(results):
                return results
            return [failure for it in batch for failure in bisect([it], partial(check, backend, scratch))]
        for place, (it, own) in enumerate(zip(batch, calls, strict=True)):
            problem = results if isinstance(results, str) else first_difference(it.case, results, own.expected)
            if problem and (own is it.calls[0] or not is_as_if_fixed(it, own, results, scratch)):
                where = f"with {' '.join(it.flags)}, at {[list(array.shape) for array in own.feeds.values()]}"
                failures.setdefault(place, (replace(it.case, feeds=own.feeds), f"{where}: {problem}"))
    return list(failures.values())


def run(cases: Sequence[Case], backend: str, scratch: Path) -> Failures:
    for batch in batches([vary(case, scratch) for case in cases], CASES_PER_MODEL):
        yield from bisect(batch, partial(check, backend, scratch))
