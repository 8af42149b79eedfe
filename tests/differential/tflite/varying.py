"""Runs a case with sizes that vary: it is compiled once, and called at several sizes that LiteRT accepts.

LiteRT's kernels check little, and for some sizes read past their tensors. So a size that the case was not written for
counts only if the library matches LiteRT there, or else one that is compiled for that size alone does.
"""

import re
import shutil
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .case import Case
from .compare import first_difference
from .engines import Failure, Worker, command, interpret_resized, reference
from .file import serialize
from .graph import EVERY_AXIS, Array, Graph

MOST_DIMENSIONS = 3
OTHER_CALLS = 4
# How the compiler refuses the sizes that docs/tflite.md says must be fixed.
MUST_BE_FIXED = re.compile(
    "(the weights|a variable|number of channels|batch of a recurrent layer|of an index|the boxes|the scores"
    "|the landmarks) must be the same in every call, but it is (.*)"
)
MATCHED, FIXED, FAILED = "match LiteRT with sizes that vary", "have no size that can vary", "fail"

# The number of an input, and one of its axes.
Axis = tuple[int, int]


@dataclass
class Call:
    feeds: list[Array]
    expected: list[Array]


def at_fixed_sizes(graph: Graph, feeds: list[Array]) -> list[Array]:
    """What the compiler gives for these shapes alone. It stands in for LiteRT where that has no kernel."""
    open_computed_tensors(graph)
    for tensor in graph.inputs:
        tensor.open_axes = EVERY_AXIS
    with tempfile.TemporaryDirectory() as name:
        model = Path(name) / "model.tflite"
        model.write_bytes(serialize(graph))
        return results_of(feeds, Path(name), model, "--backend", "cranelift", *shape_flags([Call(feeds, [])]))


def resized(graph: Graph, sizes: dict[Axis, int]) -> Call | None:
    """A call whose inputs are drawn from the slices of the case's own, if LiteRT accepts it."""
    feeds = [tensor.feeds[0] for tensor in graph.inputs]
    for (number, axis), size in sizes.items():
        feeds[number] = feeds[number].take(graph.rng.integers(feeds[number].shape[axis], size=size), axis)
    try:
        results = at_fixed_sizes(graph, feeds) if graph.expected else Worker.call(interpret_resized, graph, feeds)
    except Failure:
        return None
    # A pool's window must fit an input whose size varies.
    is_pool = any(operator.code.endswith("POOL_2D") for operator in graph.operators)
    return None if is_pool and not all(result.size for result in results) else Call(feeds, results)


def dimensions(graph: Graph, fixed: set[Axis]) -> Iterator[tuple[list[Axis], list[int]]]:
    """Sets of axes that can change together, each with the sizes that LiteRT accepts for it."""
    shapes = [tensor.feeds[0].shape for tensor in graph.inputs]
    # An extent of 1 may be there to broadcast, which one that varies never does.
    free = {(n, axis): size for n, shape in enumerate(shapes) for axis, size in enumerate(shape) if size > 1}
    free = {axis: size for axis, size in free.items() if axis not in fixed}
    for first in [list(free)[place] for place in graph.rng.permutation(len(free))]:
        if first not in free:
            continue
        own = free[first]
        equal = [axis for axis in free if free[axis] == own]
        aligned = [(n, axis) for n, axis in equal if len(shapes[n]) - axis == len(shapes[first[0]]) - first[1]]
        for axes in map(list, dict.fromkeys([(first,), tuple(aligned), tuple(equal)])):
            others = sorted({1, own - 1, own + 1, own + 2, 2 * own, 3 * own + 1} - {own})
            sizes = [size for size in others if resized(graph, dict.fromkeys(axes, size))]
            if max(sizes, default=1) > 1:
                free = {axis: size for axis, size in free.items() if axis not in axes}
                yield axes, [own, *sizes]
                break


def calls(graph: Graph, fixed: set[Axis]) -> list[Call]:
    """The case's own call, and then others."""
    found = [Call([tensor.feeds[0] for tensor in graph.inputs], reference(graph))]
    chosen = [dimension for _, dimension in zip(range(MOST_DIMENSIONS), dimensions(graph, fixed), strict=False)]
    for _ in range(OTHER_CALLS if chosen else 0):
        picks = [(axes, graph.pick(*sizes)) for axes, sizes in chosen]
        if call := resized(graph, {axis: size for axes, size in picks for axis in axes}):
            found.append(call)
    return found


def open_computed_tensors(graph: Graph, is_main: bool = True) -> None:
    for tensor in [*([] if is_main else graph.inputs), *(t for o in graph.operators for t in o.outputs)]:
        tensor.open_axes = EVERY_AXIS
    for option in (option for operator in graph.operators for option in operator.options.values()):
        if isinstance(option, Graph):
            open_computed_tensors(option, is_main=False)


def shape_flags(chosen: Sequence[Call]) -> list[str]:
    """The narrowest ranges that hold the calls."""
    flags = []
    for number, feeds in enumerate(zip(*(call.feeds for call in chosen), strict=True)):
        ranges = [(min(sizes), max(sizes)) for sizes in zip(*(feed.shape for feed in feeds), strict=True)]
        text = "x".join(f"{low}..{high}" if low < high else str(low) for low, high in ranges)
        flags += ["--input-shape", f"{number}={text}"] if ranges else []
    return flags


def results_of(feeds: list[Array], folder: Path, *program: str | Path) -> list[Array]:
    np.savez(folder / "inputs.npz", *feeds)
    command("run", *program, "--threads", "1", "--input", folder / "inputs.npz", "--output", folder / "outputs.npz")
    with np.load(folder / "outputs.npz") as saved:
        return [saved[name] for name in saved.files]


def fault(call: Call, tolerance: float, folder: Path, *program: str | Path) -> str | None:
    np.savez(folder / "expected.npz", *call.expected)
    try:
        return first_difference(results_of(call.feeds, folder, *program), call.expected, tolerance)
    except Failure as failure:
        return str(failure)


def check(case: Case, seed: int, backend: str, folder: Path, fixed: set[Axis]) -> str:
    """Gives MATCHED or FIXED, or raises a Failure and leaves its files in the folder."""
    graph = case.graph(seed)
    has_reference = not graph.expected or all(operator.custom is not None for operator in graph.operators)
    if not has_reference or graph.signatures or graph.calls > 1:
        return FIXED
    own, *others = calls(graph, fixed)
    for number, tensor in enumerate(graph.inputs):
        shapes = {call.feeds[number].shape for call in [own, *others]}
        tensor.open_axes = [axis for axis, sizes in enumerate(zip(*shapes, strict=True)) if len(set(sizes)) > 1]
    if not any(tensor.open_axes for tensor in graph.inputs):
        return FIXED
    open_computed_tensors(graph)
    model, library, flags = folder / "model.tflite", folder / "model.so", shape_flags([own, *others])
    model.write_bytes(serialize(graph))
    options = ["--backend", backend, *graph.flags]

    def counts(call: Call) -> bool:
        return call is own or not fault(call, case.tolerance, folder, model, *options, *shape_flags([call]))

    def is_new(call: Call) -> bool:
        return shape_flags([call]) != shape_flags([own])

    try:
        command(model, "-o", library, *options, *flags)
    except Failure as failure:
        if refusal := MUST_BE_FIXED.search(str(failure)):
            named = {(int(number), int(axis)) for number, axis in re.findall(r"t(\d+)\[(\d+)]", refusal[2])}
            if named - fixed:
                return check(case, seed, backend, folder, fixed | named)
        if not any(is_new(call) and counts(call) for call in others):
            return FIXED
        raise Failure(f"with {' '.join(flags)}: {failure}") from None
    outcome = FIXED
    for call in own, *others:
        if not (problem := fault(call, case.tolerance, folder, library)):
            outcome = MATCHED if is_new(call) else outcome
        elif counts(call):
            raise Failure(f"with {' '.join(flags)}, at {[feed.shape for feed in call.feeds]}: {problem}")
    return outcome


def run(cases: Sequence[Case], count: int, seed: int, backend: str, save: Path | None) -> int:
    """Checks `count` of the cases that are there for it, and as many others. Returns how many fail."""
    shuffled = sorted(cases, key=lambda case: zlib.crc32(f"{case.name} {seed}".encode()))
    sample = [case for kind in (True, False) for case in [case for case in shuffled if case.varies == kind][:count]]
    outcomes = Counter({MATCHED: 0})
    for case in sample:
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcome = check(case, seed, backend, Path(folder), set())
                if case.varies and outcome == FIXED:
                    raise Failure("no size varies")
            except Failure as failure:
                outcome = FAILED
                print(f"{case.name}: {failure}", flush=True)
                if save:
                    shutil.copytree(folder, save / re.sub(r"\W+", "-", f"varying {case.name}"), dirs_exist_ok=True)
        outcomes[outcome] += 1
    print(f"Of {outcomes.total()} cases, " + ", ".join(f"{number} {what}" for what, number in outcomes.items()))
    return outcomes[FAILED]
