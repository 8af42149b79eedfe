"""Compares tosa-aot with LiteRT's reference kernels: integers bit for bit, and floats closely.

Run `python -m differential.tflite` in `tests`. $TOSA_AOT names the compiler.
"""

import argparse
import importlib
import pkgutil
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import operators, varying
from .case import CASES, Case, batches
from .compare import first_difference
from .engines import Failure, compiled, reference
from .file import merged, serialize
from .graph import Array, Graph

# How many cases of each kind run with sizes that vary, unless the caller says. LLVM takes longer over each.
SAMPLES = {"cranelift": 30, "llvm": 6}


@dataclass
class Trial:
    case: Case
    graph: Graph
    expected: list[Array]


def faults(trials: Sequence[Trial], backend: str) -> Iterator[tuple[Trial, str]]:
    """Runs the trials as one model, and halves any that gives no results."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            results = compiled(merged([trial.graph for trial in trials]), Path(folder), backend)
        if len(results) != sum(len(trial.expected) for trial in trials):
            raise Failure(f"there are {len(results)} results")
    except Failure as failure:
        if len(trials) == 1:
            yield trials[0], str(failure)
            return
        half = len(trials) // 2
        found = [*faults(trials[:half], backend), *faults(trials[half:], backend)]
        yield from found or [(trials[0], f"with the next {len(trials) - 1} cases: {failure}")]
        return
    remaining = iter(results)
    for trial in trials:
        if wrong := first_difference([next(remaining) for _ in trial.expected], trial.expected, trial.case.tolerance):
            yield trial, wrong


def save(trial: Trial, parent: Path) -> None:
    folder = parent / re.sub(r"\W+", "-", trial.case.name)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(serialize(trial.graph))
    np.savez(folder / "inputs.npz", *(tensor.feeds[0] for tensor in trial.graph.inputs))
    np.savez(folder / "expected.npz", *trial.expected)


def run_fixed(chosen: Sequence[Case], options: argparse.Namespace) -> int:
    """Returns how many cases fail."""
    failed = 0
    for batch in batches(chosen, options.batch):
        trials = []
        for case in batch:
            graph = case.graph(options.seed)
            try:
                trials.append(Trial(case, graph, reference(graph)))
            except Failure as failure:
                failed += 1
                print(f"{case.name}: in LiteRT: {failure}", flush=True)
        if not trials or options.reference_only:
            continue
        for trial, fault in faults(trials, options.backend):
            failed += 1
            print(f"{trial.case.name}: {fault}", flush=True)
            if options.save:
                save(trial, options.save)
    print(f"{len(chosen) - failed} of {len(chosen)} cases match LiteRT")
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["llvm", "cranelift"], default="cranelift")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases to run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--batch", type=int, default=24, help="how many cases share a file")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the files of each case that fails")
    parser.add_argument("--reference-only", action="store_true", help="only check that LiteRT runs each case")
    parser.add_argument("--varying", type=int, metavar="COUNT", help="how many of each kind also run at other sizes")
    parser.add_argument("--varying-only", action="store_true", help="leave out the runs at the cases' own sizes")
    options = parser.parse_args()
    for module in pkgutil.iter_modules(operators.__path__):
        importlib.import_module(f"{operators.__name__}.{module.name}")

    chosen = [case for case in CASES if re.search(options.only, case.name)]
    failed = 0 if options.varying_only else run_fixed(chosen, options)
    if not options.reference_only:
        count = SAMPLES[options.backend] if options.varying is None else options.varying
        failed += varying.run(chosen, count, options.seed, options.backend, options.save)
    return 1 if failed or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())
