"""Runs a file in LiteRT and in tosa-aot. Each gives the results of every call, in one flat list."""

import ctypes
import json
import multiprocessing
import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_uint32, c_void_p
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from ai_edge_litert import interpreter  # type: ignore[import-untyped, import-not-found, unused-ignore]

from .file import port, serialize, tensors_of
from .graph import Array, Graph

T = TypeVar("T")
litert: Any = interpreter
COMPILER = os.environ.get("TOSA_AOT", str(Path(__file__).resolve().parents[3] / "target/release/tosa-aot"))


class Failure(Exception):
    """An engine gave no results."""


class Worker:
    """A process for native code, which may abort."""

    pool: ProcessPoolExecutor | None = None

    @classmethod
    def call(cls, function: Callable[..., T], *arguments: Any) -> T:
        cls.pool = cls.pool or ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        try:
            return cls.pool.submit(function, *arguments).result()
        except BrokenProcessPool:
            cls.pool = None
            raise Failure("the process crashed") from None
        except (RuntimeError, ValueError) as error:
            raise Failure(str(error)) from None


def load(graph: Graph) -> Any:
    return litert.Interpreter(
        model_content=serialize(graph), experimental_op_resolver_type=litert.OpResolverType[graph.kernels]
    )


def contents(engine: Any, index: int) -> Array:
    # LiteRT gives no array for an empty tensor.
    details = next(tensor for tensor in engine.get_tensor_details() if tensor["index"] == index)
    return (
        np.zeros(details["shape"], details["dtype"]) if 0 in details["shape"] else np.asarray(engine.get_tensor(index))
    )


def interpret_resized(graph: Graph, feeds: list[Array]) -> list[Array]:
    """The results of one call, whose inputs may have other shapes than the file."""
    engine, index = load(graph), {tensor: number for number, tensor in enumerate(tensors_of(graph))}
    for tensor, feed in zip(graph.inputs, feeds, strict=True):
        if feed.shape != tensor.shape:
            engine.resize_tensor_input(index[tensor], feed.shape)
    engine.allocate_tensors()
    for tensor, feed in zip(graph.inputs, feeds, strict=True):
        engine.set_tensor(index[tensor], feed)
    engine.invoke()
    return [contents(engine, index[tensor]) for tensor in graph.results()]


def interpret(graph: Graph) -> tuple[list[Array], dict[int, tuple[int, ...]]]:
    engine = load(graph)
    engine.allocate_tensors()
    results: list[Array] = []
    for key, function in graph.signatures.items():
        named = engine.get_signature_runner(key)(**{port(function, t): t.feeds[0] for t in function.inputs})
        results += [named[port(function, tensor)] for tensor in function.results()]
    index = {tensor: number for number, tensor in enumerate(tensors_of(graph))}
    for call in range(0 if graph.signatures else graph.calls):
        for tensor in graph.inputs:
            engine.set_tensor(index[tensor], tensor.feeds[call])
        engine.invoke()
        results += [contents(engine, index[tensor]) for tensor in graph.results()]
    return results, {tensor["index"]: tuple(tensor["shape"].tolist()) for tensor in engine.get_tensor_details()}


def reference(graph: Graph) -> list[Array]:
    """LiteRT's results. This also fills in the shapes that the graph left open."""
    if graph.expected is not None:
        for tensor, value in zip(graph.results(), graph.expected, strict=True):
            tensor.shape = value.shape
        return graph.expected
    results, shapes = Worker.call(interpret, graph)
    for number, tensor in enumerate(tensors_of(graph)):
        if tensor.shape is None:
            tensor.shape = shapes.get(number, ())
    return results


def command(*arguments: str | Path) -> str:
    try:
        done = subprocess.run([COMPILER, *arguments], capture_output=True, text=True, timeout=300, check=False)
    except subprocess.TimeoutExpired:
        raise Failure("timed out") from None
    if done.returncode:
        raise Failure(f"status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


class Model(ctypes.Structure):
    """The start of `tosa_aot_model`."""

    _fields_ = (
        ("abi_version", c_uint32),
        ("struct_bytes", c_uint32),
        ("name", c_char_p),
        ("function_count", c_uint32),
        ("functions", c_void_p),
        ("workspace_bytes", c_void_p),
        ("context_bytes", c_void_p),
        ("create", CFUNCTYPE(c_int32, c_void_p, POINTER(c_void_p))),
        ("invoke", CFUNCTYPE(c_int32, c_void_p, c_uint32, POINTER(c_void_p), POINTER(c_void_p))),
        ("destroy", CFUNCTYPE(None, c_void_p)),
        ("last_error", CFUNCTYPE(c_char_p, c_void_p)),
    )


def stream(library: Path, graph: Graph, shapes: list[list[int]]) -> list[Array]:
    def pointers(arrays: list[Array]) -> Any:
        return (c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))

    get_model = ctypes.CDLL(str(library)).tosa_aot_get_model
    get_model.restype = POINTER(Model)
    model, context = get_model().contents, c_void_p()
    if status := model.create(None, context):
        raise Failure(f"create gave status {status}")
    results: list[Array] = []
    try:
        for call in range(graph.calls):
            outputs = [np.zeros(shape, t.type.dtype) for t, shape in zip(graph.results(), shapes, strict=True)]
            if model.invoke(context, 0, pointers([t.feeds[call] for t in graph.inputs]), pointers(outputs)):
                raise Failure(model.last_error(context).decode())
            results += outputs
    finally:
        model.destroy(context)
    return results


def compiled(graph: Graph, folder: Path, backend: str) -> list[Array]:
    """tosa-aot's results. The model and its inputs are left in `folder`."""
    model, inputs, outputs = folder / "model.tflite", folder / "inputs.npz", folder / "outputs.npz"
    model.write_bytes(serialize(graph))
    if graph.calls > 1:
        library = folder / "model.so"
        command(model, "-o", library, "--backend", backend)
        function = json.loads(command("inspect", library, "--json", "-"))["functions"][0]
        return Worker.call(stream, library, graph, [output["shape"] for output in function["outputs"]])
    results: list[Array] = []
    for key, part in (graph.signatures or {"": graph}).items():
        feeds: dict[str, Any] = {port(part, t) if key else f"arr_{n}": t.feeds[0] for n, t in enumerate(part.inputs)}
        np.savez(inputs, **feeds)
        flags = [*(["--function", key] if key else []), *(["--input", str(inputs)] if feeds else [])]
        command("run", model, "--backend", backend, "--threads", "1", "--output", outputs, *flags, *graph.flags)
        with np.load(outputs) as saved:
            names = [port(part, tensor) for tensor in part.results()] if key else saved.files
            if missing := set(names) - set(saved.files):
                raise Failure(f"the outputs are named {saved.files}, without {missing}")
            results += [saved[name] for name in names]
    return results
