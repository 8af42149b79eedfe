"""Running ONNX Runtime and tosa-aot, and comparing their results."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import onnx
import onnxruntime as ort  # type: ignore[import-untyped]

from .cases import Array, Case

COMPILER = os.environ.get("TOSA_AOT", str(Path(__file__).parents[3] / "target/release/tosa-aot"))
TIMEOUT_SECONDS = 300

Arrays = dict[str, Array]
Failures = Iterator[tuple[Case, str]]


class HasCase(Protocol):
    @property
    def case(self) -> Case: ...


Prepared = TypeVar("Prepared", bound=HasCase)


def reference(case: Case) -> Callable[[Arrays], Arrays]:
    """ONNX Runtime, with its graph optimizations off."""
    ort.set_default_logger_severity(4)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = ort.InferenceSession((case.stand_in or case.model).SerializeToString(), options, ["CPUExecutionProvider"])
    names = [output.name for output in case.model.graph.output]
    return lambda feeds: dict(zip(names, session.run(None, feeds), strict=True))


def compiler(*arguments: str | Path) -> str | None:
    """What went wrong, if anything did."""
    done = subprocess.run([COMPILER, *arguments], capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)
    return f"exit status {done.returncode}: {done.stderr.strip()}" if done.returncode else None


def call(model: Path, feeds: Arrays, *flags: str) -> Arrays | str:
    """The results of a model or a library, or what went wrong."""
    inputs, outputs = model.with_name("inputs.npz"), model.with_name("outputs.npz")
    np.savez(inputs, **feeds)
    given: list[str | Path] = ["--input", inputs] if feeds else []
    if problem := compiler("run", model, *flags, "--threads", "2", *given, "--output", outputs):
        return problem
    with np.load(outputs) as results:
        return dict(results)


def save_merged(cases: Sequence[Case], path: Path) -> None:
    model = onnx.ModelProto()
    model.CopyFrom(cases[0].model)
    for other in cases[1:]:
        model.graph.MergeFrom(other.model.graph)
    onnx.save(model, path)


def bisect(batch: Sequence[Prepared], check: Callable[[Sequence[Prepared]], list[tuple[Case, str]] | str]) -> Failures:
    """Checks some cases as one model. If that fails as a whole, it checks each half."""
    found = check(batch)
    if not isinstance(found, str):
        yield from found
    elif len(batch) == 1:
        yield batch[0].case, found
    else:
        middle = len(batch) // 2
        failures = [*bisect(batch[:middle], check), *bisect(batch[middle:], check)]
        yield from failures or [(batch[0].case, f"only with the {len(batch) - 1} cases after it: {found}")]


def batches(prepared: Sequence[Prepared], most: int) -> Iterator[Sequence[Prepared]]:
    """Sets of cases that can share a model."""
    groups: dict[object, list[Prepared]] = {}
    for it in prepared:
        key = (it.case.model.opset_import[0].version, it.case.on_integers) if it.case.merges else id(it)
        groups.setdefault(key, []).append(it)
    for group in groups.values():
        for start in range(0, len(group), most):
            yield group[start : start + most]


def difference(case: Case, got: Array, want: Array) -> str | None:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{list(got.shape)} for {want.dtype}{list(want.shape)}"
    is_float = np.issubdtype(want.dtype, np.floating)
    if case.summary:
        got, want, is_float = case.summary(got), case.summary(want), True
    if is_float:
        allowed = case.tolerance * float(np.abs(want[np.isfinite(want)]).max(initial=0))
        right = np.isclose(got.astype(np.float64), want.astype(np.float64), 0, allowed, equal_nan=True)
    else:
        right = np.abs(got.astype(np.int64) - want.astype(np.int64)) <= case.steps
    if right.all():
        return None
    first = int(np.argmin(right))
    return f"{(~right).sum()} of {right.size} differ; element {first} is {got.flat[first]} for {want.flat[first]}"


def first_difference(case: Case, results: Arrays, expected: Arrays) -> str | None:
    for number, (name, want) in enumerate(expected.items()):
        if problem := difference(case, results[name], want):
            return f"output {number}: {problem}"
    return None
