"""Compares tosa-aot with ONNX Runtime, with its graph optimizations off, on what ONNX's own node tests leave out.

Every case runs at fixed sizes. A sample of those about sizes, and one of the others, also run with sizes that vary.

Run `python -m differential.onnx` in `tests`. The compiler is $TOSA_AOT, or else target/release/tosa-aot.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

from . import chains, fixed, layers, microsoft, quantized, sizes, structure, tensors, varying
from .cases import rng

TOPICS = (tensors, layers, quantized, microsoft, structure, chains, sizes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--backend", choices=["llvm", "cranelift"], default="llvm")
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="by a case's name or its topic")
    parser.add_argument("--sizes", choices=["fixed", "varying", "both"], default="both")
    parser.add_argument("--sample", type=int, default=24, metavar="N", help="the most cases in each sample")
    parser.add_argument("--save", type=Path, metavar="DIRECTORY", help="write each case that fails, with its inputs")
    parser.add_argument("--seed", type=int, default=0, help="for other sizes and numbers than CI's")
    args = parser.parse_args()
    rng.bit_generator.state = np.random.default_rng(args.seed).bit_generator.state
    chosen = {it: [case for case in it.cases() if args.only.search(f"{it.__name__} {case.name}")] for it in TOPICS}
    others = [case for topic in TOPICS if topic is not sizes for case in chosen[topic]]
    draw = random.Random(args.seed).sample
    sample = [case for cases in (others, chosen[sizes]) for case in draw(cases, min(args.sample, len(cases)))]
    runs = {"fixed": (fixed.run, others + chosen[sizes]), "varying": (varying.run, sample)}

    failed = 0
    for kind in runs if args.sizes == "both" else [args.sizes]:
        (run, cases), before = runs[kind], failed
        with tempfile.TemporaryDirectory() as scratch:
            for failed, (case, problem) in enumerate(run(cases, args.backend, Path(scratch)), before + 1):
                print(f"{failed}. {case.name}\n    {problem}", flush=True)
                if args.save:
                    args.save.mkdir(parents=True, exist_ok=True)
                    onnx.save(case.model, args.save / f"{failed}.onnx")
                    np.savez(args.save / f"{failed}.npz", **case.feeds)
        print(f"{len(cases) - (failed - before)} of {len(cases)} cases agree with ONNX Runtime at {kind} sizes")
    return int(failed > 0 or not any(chosen.values()))


if __name__ == "__main__":
    sys.exit(main())
