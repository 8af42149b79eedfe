"""Which engines run a model, and with which settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import compilers, engines
from .compilers import Build
from .engines import Bind
from .store import Entry

PRODUCT = "tosa-aot"

# Without im2col, IREE's convolutions miss data tiling and run several times slower.
IREE_SETTINGS = {
    "data tiling": ["--iree-opt-data-tiling", "--iree-global-opt-use-im2col-for-convs"],
    "early data tiling": ["--iree-opt-experimental-early-data-tiling", "--iree-global-opt-use-im2col-for-convs"],
}
IREE_LAST_RESORT = {"larger stack": [*IREE_SETTINGS["data tiling"], "--iree-llvmcpu-stack-allocation-limit=65536"]}
ONNXRUNTIME_INT8_SETTINGS: dict[str, dict[str, str]] = {
    "u8s8": {},
    "s8s8": {"session.qdqisint8allowed": "1"},
}


@dataclass(frozen=True)
class Contender:
    """One engine with one choice of settings."""

    engine: str
    setting: str
    library: str
    loader: Callable[[Path, int], Bind]
    artifact: Path
    build: Build | None = None


def product(entry: Entry, scratch: Path, flags: Sequence[str]) -> Contender:
    library = scratch / f"{entry.name}.so"
    build = compilers.tosa_aot(entry / "model.mlir", library, flags)
    return Contender(PRODUCT, " ".join(flags), "ctypes", engines.tosa_aot, library, build)


def onnxruntime(entry: Entry) -> Iterator[Contender]:
    if (entry / "model.onnx").exists():
        for setting, config in (ONNXRUNTIME_INT8_SETTINGS if entry.name.endswith("int8") else {"": {}}).items():
            loader = partial(engines.onnxruntime, config=config)
            yield Contender("onnxruntime", setting, "onnxruntime", loader, entry / "model.onnx")


def openvino(entry: Entry) -> Iterator[Contender]:
    for form in ("onnx", "tflite"):
        if (entry / f"model.{form}").exists():
            yield Contender("openvino", form, "openvino", engines.openvino, entry / f"model.{form}")


def litert(entry: Entry) -> Iterator[Contender]:
    if (entry / "model.tflite").exists():
        yield Contender("litert", "xnnpack", "ai_edge_litert.interpreter", engines.litert, entry / "model.tflite")


def iree(entry: Entry) -> Iterator[Contender]:
    form, source = compilers.iree_source(entry)
    for settings in (IREE_SETTINGS, IREE_LAST_RESORT):
        builds = {setting: compilers.iree(source, flags) for setting, flags in settings.items()}
        for setting, (artifact, build) in builds.items():
            yield Contender("iree", f"{form}, {setting}", "iree.runtime", engines.iree, artifact, build)
        if not all(build.failure for _, build in builds.values()):
            return


def xla(entry: Entry) -> Iterator[Contender]:
    if (entry / "model.jax").exists():
        yield Contender("xla", "", "jax", engines.xla, entry / "model.jax")


PEERS = {peer.__name__: peer for peer in (onnxruntime, openvino, litert, iree, xla)}
