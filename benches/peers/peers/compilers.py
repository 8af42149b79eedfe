"""Runs the ahead-of-time compilers and measures what they cost."""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from .store import Entry, tool

RELEASE_BUILD = Path(__file__).resolve().parents[3] / "target/release/tosa-aot"
TIMEOUT_SECONDS = 900

IREE_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
)


@dataclass(frozen=True)
class Build:
    seconds: float
    peak_bytes: int
    failure: str | None


def measure(*command: str | Path) -> Build:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(command, stdout=log, stderr=log)
        except OSError as error:
            return Build(0, 0, str(error))
        watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        watchdog.cancel()
        seconds = time.perf_counter() - start
        log.seek(0)
        message = " ".join(log.read(4000).decode(errors="replace").split())[:400]
    failure = f"compiler exit {process.returncode}: {message}" if process.returncode else None
    return Build(seconds, usage.ru_maxrss * 1024, failure)


def tosa_aot(source: Path, output: Path, flags: Sequence[str]) -> Build:
    """Never cached."""
    return measure(os.environ.get("TOSA_AOT") or RELEASE_BUILD, source, "-o", output, *flags)


def iree_source(entry: Entry) -> tuple[str, Path]:
    """The form of the model that is closest to model.mlir and that IREE accepts."""
    bytecode = entry / "model.mlirbc"  # IREE 3.14 does not parse the exporters' TOSA text.
    if not bytecode.exists():
        return "stablehlo", entry / "model.mlir"
    narrowed, imported = entry / "iree-input.mlirbc", entry / "iree-input.mlir"
    if not narrowed.exists() and not imported.exists():
        # IREE validates its TOSA, and so refuses torch-mlir's f64 and some of its i64.
        demote, validate = "--iree-input-conversion-demote-f64-to-f32", "--iree-tosa-input-transformation-pipeline"
        measure(tool("iree-opt"), bytecode, demote, "--emit-bytecode", "-o", narrowed)
        if measure(tool("iree-opt"), narrowed, validate, "--emit-bytecode", "-o", os.devnull).failure:
            narrowed.unlink(missing_ok=True)
            measure(tool("iree-import-onnx"), entry / "model.onnx", "-o", imported)
    return ("tosa", narrowed) if narrowed.exists() else ("onnx", imported)


def iree(source: Path, flags: Sequence[str]) -> tuple[Path, Build]:
    """Cached beside the source, failures included."""
    cpu = re.findall(r"^(?:flags|Features).*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[0]
    key = hashlib.sha256(repr((version("iree-base-compiler"), cpu, IREE_FLAGS, flags)).encode()).hexdigest()[:12]
    output, record = source.with_name(f"iree-{key}.vmfb"), source.with_name(f"iree-{key}.json")
    if not record.exists():
        build = measure(tool("iree-compile"), source, *IREE_FLAGS, *flags, "-o", output)
        record.write_text(json.dumps(asdict(build)))
    return output, Build(**json.loads(record.read_text()))
