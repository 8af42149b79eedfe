"""Exports language and speech models, checks their logits against PyTorch, and times them beside ONNX Runtime.

Run it from the repository's root, with the tosa_aot wheel and benches/language/requirements.txt installed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tosa_aot

from .models import MODELS, ROOT, Model
from .race import TOKENS, Contender, race

TOLERANCE = 1e-4
OURS = "tosa-aot"
PEER_FORMS = {"plain": "decoder.onnx", "fused": "decoder.fused.onnx", "genai": "decoder.genai.onnx"}


def thread_counts(text: str) -> list[int]:
    counts = [int(word) for word in text.split(",")]
    if min(counts) < 1:
        raise ValueError(text)
    return counts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benches.language", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[model.name for model in MODELS], help="default: every model")
    parser.add_argument("--threads", type=thread_counts, default=[1, 2], help="default: 1,2")
    parser.add_argument("--rounds", type=int, default=8, help="the turns that each engine gets at a test; default: 8")
    parser.add_argument("--check-only", action="store_true", help="run only tosa-aot, and time nothing")
    parser.add_argument("--models", type=Path, default=ROOT / "target/language", help="keeps the exported files")
    parser.add_argument("--compiler", default=os.environ.get("TOSA_AOT", OURS), help="default: $TOSA_AOT, or tosa-aot")
    arguments = parser.parse_args()
    if not 1 <= arguments.rounds <= TOKENS:
        parser.error(f"--rounds must be from 1 to {TOKENS}")
    return arguments


def note(model: Model, text: str) -> None:
    print(f"{model.name}: {text}", file=sys.stderr, flush=True)


def compile_parts(compiler: str, model: Model, folder: Path, libraries: Path) -> None:
    for part in model.parts():
        library, start = libraries / f"{part}.so", time.perf_counter()
        flags = model.flags() if part == "decoder" else []
        subprocess.run([compiler, folder / f"{part}.onnx", "-o", library, *flags], check=True)
        note(
            model,
            f"{library.name} has {library.stat().st_size / 1e6:.0f} MB, after {time.perf_counter() - start:.1f} s",
        )


def is_right(name: str, contender: Contender) -> bool:
    error = contender.error()
    right = error <= TOLERANCE
    note(contender.model, f"{name} is off by {error:.1e} of the largest logit{'' if right else ', which is too much'}")
    return right


def measure(model: Model, folder: Path, library: Path, arguments: argparse.Namespace) -> bool:
    """Prints the model's rows, and tells whether tosa-aot's logits were right."""
    reference, right = dict(np.load(folder / "reference.npz")), True
    forms = {form: folder / file for form, file in PEER_FORMS.items() if (folder / file).exists()}
    for threads in arguments.threads:
        ours = Contender(model, library, reference, threads)
        right &= is_right(f"{OURS} with {threads} thread(s)", ours)
        if arguments.check_only:
            continue
        peers = {form: Contender(model, path, reference, threads) for form, path in forms.items()}
        if threads == arguments.threads[0]:
            # A form that is off by too much still races, which can only favor the peer.
            for form, peer in peers.items():
                is_right(f"ONNX Runtime's {form} form", peer)
        for test in model.tests():
            seconds = race({OURS: ours} | peers, test, arguments.rounds)
            best = min(peers, key=seconds.__getitem__)
            cells = [model.name, test, str(threads), f"{1e3 * seconds[OURS]:.2f}", f"{1e3 * seconds[best]:.2f}", best]
            print(f"| {' | '.join(cells)} | {seconds[best] / seconds[OURS]:.2f} |", flush=True)
    return right


def main() -> None:
    arguments = parse_arguments()
    if not arguments.check_only:
        print("| Model | Test | Threads | tosa-aot, ms | ONNX Runtime, ms | Its best form | Lead |")
        print("|---|---|--:|--:|--:|---|--:|", flush=True)
    failed = []
    for model in MODELS:
        if arguments.only and model.name not in arguments.only:
            continue
        folder = arguments.models / model.name
        try:
            if not (folder / "reference.npz").exists():
                from .exporting import export  # PyTorch takes seconds to import.

                export(model, folder)
            with tempfile.TemporaryDirectory() as libraries:
                compile_parts(arguments.compiler, model, folder, Path(libraries))
                if not measure(model, folder, Path(libraries, "decoder.so"), arguments):
                    failed.append(model.name)
        except (OSError, subprocess.CalledProcessError, tosa_aot.Error) as error:
            note(model, str(error))
            failed.append(model.name)
    if failed:
        sys.exit(f"error: failed on {', '.join(failed)}")


if __name__ == "__main__":
    main()
