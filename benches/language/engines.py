"""Each engine's way to run an encoder, and to feed a decoder that has a cache."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray

import tosa_aot

Array = NDArray[Any]
Arrays = dict[str, Array]
Encoder = Callable[[Arrays], Arrays]
PAST, PRESENT = "past_key_values.", "present."


class Decoder(Protocol):
    def run(self, inputs: Arrays) -> Array:
        """Takes those of the inputs that the model has, and gives the logits."""

    def reset(self) -> None: ...


def pick(inputs: Arrays, ports: Iterable[Any]) -> Arrays:
    return {port.name: inputs[port.name] for port in ports if not port.name.startswith(PAST)}


class Compiled:
    def __init__(self, library: Path, threads: int) -> None:
        self.model = tosa_aot.load(library, threads=threads)

    def run(self, inputs: Arrays) -> Array:
        return self.model.run(pick(inputs, self.model.inputs))["logits"]

    def reset(self) -> None:
        self.model.reset()


def open_session(path: Path, threads: int) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class GrowingCache:
    """ONNX Runtime, with each call's new cache handed to the next."""

    def __init__(self, path: Path, threads: int) -> None:
        self.session = open_session(path, threads)
        self.ports = self.session.get_inputs()
        self.shapes = {port.name: port.shape for port in self.ports if port.name.startswith(PAST)}
        self.outputs = ["logits", *(name.replace(PAST, PRESENT) for name in self.shapes)]
        self.reset()

    def run(self, inputs: Arrays) -> Array:
        results: list[Array] = self.session.run(self.outputs, pick(inputs, self.ports) | self.cache)
        self.cache: Arrays = dict(zip(self.shapes, results[1:], strict=True))
        return results[0]

    def reset(self) -> None:
        self.cache = {name: np.empty((1, shape[1], 0, shape[3]), np.float32) for name, shape in self.shapes.items()}


class CacheInPlace:
    """ONNX Runtime on the model builder's graph, with one buffer as both the old cache and the new."""

    def __init__(self, path: Path, threads: int, shape: tuple[int, ...]) -> None:
        self.session = open_session(path, threads)
        self.ports, self.binding = self.session.get_inputs(), self.session.io_binding()
        self.binding.bind_output("logits")
        names = [port.name for port in self.ports if port.name.startswith(PAST)]
        self.cache = [onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(shape, np.float32)) for _ in names]
        for name, buffer in zip(names, self.cache, strict=True):
            self.binding.bind_ortvalue_input(name, buffer)
            self.binding.bind_ortvalue_output(name.replace(PAST, PRESENT), buffer)

    def run(self, inputs: Arrays) -> Array:
        for name, array in pick(inputs, self.ports).items():
            self.binding.bind_cpu_input(name, array)
        self.session.run_with_iobinding(self.binding)
        return np.asarray(self.binding.get_outputs()[0].numpy())

    def reset(self) -> None:
        """Nothing to do, since the graph takes the cache's length from the mask."""


def open_encoder(path: Path, threads: int) -> Encoder:
    if path.suffix == ".so":
        return tosa_aot.load(path, threads=threads).run
    session = open_session(path, threads)
    names = [port.name for port in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))


def open_decoder(path: Path, threads: int, capacity: int) -> Decoder:
    if path.suffix == ".so":
        return Compiled(path, threads)
    if ".genai" not in path.suffixes:
        return GrowingCache(path, threads)
    decoder = json.loads(path.with_name("genai_config.json").read_text())["model"]["decoder"]
    return CacheInPlace(path, threads, (1, decoder["num_key_value_heads"], capacity, decoder["head_size"]))
