"""int8 models: .tflite -> tosa-converter-for-tflite -> TOSA.

The TOSA reference model's outputs are the expected values.
"""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from . import flops, samples
from .store import Case, Entry, tool


def run(program: str, *arguments: str | Path) -> None:
    done = subprocess.run([tool(program), *arguments], check=False, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise RuntimeError(f"{program}: {done.stderr[:1000]}")


def with_static_batch(original: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(original)
    tensors = [t for graph in model.subgraphs for t in graph.tensors if t.shapeSignature is not None]
    if not tensors:
        return original
    for tensor in tensors:
        tensor.shapeSignature = None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def reference_cases(bytecode: Path, inputs: Iterable[np.ndarray]) -> list[Case]:
    """Runs a graph whose one input and one output share an 8-bit type."""
    cases = []
    with tempfile.TemporaryDirectory() as scratch:
        run("tosa-opt", bytecode, "-o", "/dev/null", "--tosa-convert-integer-type-to-signless",
            f"--tosa-serialize=tosa-flatbuffer-filename={scratch}/model.tosa")  # fmt: skip
        for x in inputs:
            np.save(f"{scratch}/in.npy", x.view(np.int8))
            run("tosa_reference_model", f"--flatbuffer_dir={scratch}", f"--output_dir={scratch}",
                f"--tosa_file={scratch}/model.tosa", "--ifm_name=TosaInput_0", "--ifm_file=in.npy",
                "--ofm_name=TosaOutput_0", "--ofm_file=out.npy")  # fmt: skip
            cases.append(Case([x], [np.load(f"{scratch}/out.npy").astype(x.dtype)]))
    return cases


def export(entry: Entry, inputs: Iterable[np.ndarray]) -> None:
    (entry / "model.tflite").write_bytes(with_static_batch((entry / "model.tflite").read_bytes()))
    run("tosa-converter-for-tflite", entry / "model.tflite", "--text", "-o", entry / "model.mlir")
    run("tosa-converter-for-tflite", entry / "model.tflite", "--bytecode", "-o", entry / "model.mlirbc")
    entry.finish(reference_cases(entry / "model.mlirbc", inputs), flops.count(entry / "model.mlir"))


def pictures(size: int, count: int) -> np.ndarray:
    """An image, then blends of all four: a softmax that is sure of its answer hides errors."""
    mixes = np.vstack([[1, 0, 0, 0], np.random.default_rng(0).dirichlet(np.ones(4), count - 1)])
    return np.tensordot(mixes, samples.images(size), 1).round().astype(np.uint8)[:, None]


def signed(pixels: np.ndarray) -> np.ndarray:
    return (pixels ^ 0x80).view(np.int8)


def noise(mean: float, deviation: float, *shape: int) -> np.ndarray:
    return np.random.default_rng(0).normal(mean, deviation, (16, *shape)).round().clip(-128, 127).astype(np.int8)


def mobilenet_v2(entry: Entry) -> None:
    export(entry, pictures(224, 4))


def visual_wake_words(entry: Entry) -> None:
    export(entry, signed(pictures(96, 16)))


def resnet8(entry: Entry) -> None:
    export(entry, signed(pictures(32, 16)))


def keyword_spotting(entry: Entry) -> None:
    export(entry, noise(83, 3, 1, 49, 10, 1))


def anomaly_detection(entry: Entry) -> None:
    export(entry, noise(20, 25, 1, 640))
