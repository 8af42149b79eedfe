"""Runs cases at the sizes that they were written for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import onnx

from .cases import Case, declared
from .engines import Arrays, Failures, batches, bisect, call, compiler, first_difference, reference, save_merged

CASES_PER_MODEL = 24
REDUCTION = re.compile(r'"reduction".*?linalg\.yield', re.DOTALL)


@dataclass(frozen=True)
class Answered:
    case: Case
    expected: Arrays


def answer(case: Case) -> Answered:
    """Also declares the model's outputs, which fixes each size that depends on values."""
    expected, model = reference(case)(case.feeds), onnx.ModelProto()
    model.CopyFrom(case.model)
    for output in model.graph.output:
        output.CopyFrom(declared(output.name, expected[output.name]))
    return Answered(replace(case, model=model), expected)


def float_products(model: Path) -> str | None:
    text = model.with_suffix(".mlir")
    if problem := compiler(model, "--emit", "linalg", "-o", text):
        return problem
    bodies = "".join(REDUCTION.findall(text.read_text()))
    return None if "arith.muli" in bodies and "arith.mulf" not in bodies else "a product is not one of integers"


def check(backend: str, scratch: Path, batch: Sequence[Answered]) -> list[tuple[Case, str]] | str:
    path = scratch / "model.onnx"
    save_merged([it.case for it in batch], path)
    results = call(path, {name: array for it in batch for name, array in it.case.feeds.items()}, "--backend", backend)
    if isinstance(results, str):
        return results
    if batch[0].case.on_integers and (problem := float_products(path)):
        return problem
    return [(it.case, problem) for it in batch if (problem := first_difference(it.case, results, it.expected))]


def run(cases: Sequence[Case], backend: str, scratch: Path) -> Failures:
    answered = []
    for case in cases:
        try:
            answered.append(answer(case))
        except Exception as error:  # noqa: BLE001  Its errors share no narrower class.
            yield case, f"ONNX Runtime refuses it: {error}"
    for batch in batches(answered, CASES_PER_MODEL):
        yield from bisect(batch, partial(check, backend, scratch))
