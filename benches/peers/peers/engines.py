"""Loads a model into each engine, and calls it by the cheapest route that engine offers.

Each loader imports its own library, so that a worker process holds just one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import aot
from .store import Arrays


@dataclass(frozen=True)
class Call:
    """A model bound to its inputs. Only run() is timed."""

    run: Callable[[], object]
    results: Callable[[], Arrays]
    workspace_bytes: int | None = None


Bind = Callable[[Arrays], Call]


def tosa_aot(path: Path, threads: int) -> Bind:
    model = aot.Model(path, threads)

    def bind(inputs: Arrays) -> Call:
        model.bind(inputs)
        return Call(model.invoke, lambda: model.results, model.descriptor.workspace_bytes(threads))

    return bind


def onnxruntime(path: Path, threads: int, config: Mapping[str, str]) -> Bind:
    import onnxruntime as ort

    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.log_severity_level = 3
    for key, value in config.items():
        options.add_session_config_entry(key, value)
    session = ort.InferenceSession(path, options, ["CPUExecutionProvider"])

    def bind(inputs: Arrays) -> Call:
        feeds = {argument.name: array for argument, array in zip(session.get_inputs(), inputs, strict=True)}
        results = [np.empty_like(array) for array in session.run(None, feeds)]
        binding = session.io_binding()
        for name, array in feeds.items():
            binding.bind_cpu_input(name, array)
        for output, array in zip(session.get_outputs(), results, strict=True):
            binding.bind_output(output.name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        return Call(lambda: session.run_with_iobinding(binding), lambda: results)

    return bind


def openvino(path: Path, threads: int) -> Bind:
    import openvino as ov

    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",  # Quantized layers stay int8.
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    }
    core = ov.Core()
    model = core.read_model(path)
    if model.is_dynamic():
        model.reshape({port: [1, *list(port.partial_shape)[1:]] for port in model.inputs})
    request = core.compile_model(model, "CPU", config).create_infer_request()

    def bind(inputs: Arrays) -> Call:
        for tensor, array in zip(request.input_tensors, inputs, strict=True):
            tensor.data[...] = array
        return Call(lambda: request.infer(share_outputs=True), lambda: [t.data for t in request.output_tensors])

    return bind


def litert(path: Path, threads: int) -> Bind:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=threads)  # XNNPACK is on by default.
    interpreter.allocate_tensors()

    def bind(inputs: Arrays) -> Call:
        def run() -> None:  # LiteRT may reuse an input's memory once it has been read.
            for index, array in feeds:
                interpreter.set_tensor(index, array)
            interpreter.invoke()

        ports = interpreter.get_input_details()
        feeds = [(port["index"], array.astype(port["dtype"])) for port, array in zip(ports, inputs, strict=True)]
        return Call(run, lambda: [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()])

    return bind


def keeping_results(run: Callable[[], Any], convert: Callable[[Any], Arrays]) -> Call:
    """For an engine that returns its results instead of filling buffers."""
    last = [None]

    def call() -> None:
        last[0] = run()

    return Call(call, lambda: convert(last[0]))


def iree(path: Path, threads: int) -> Bind:
    import iree.runtime as rt

    rt.flags.parse_flags(f"--task_topology_group_count={threads}", "--task_worker_spin_us=200")
    config = rt.Config("local-sync" if threads == 1 else "local-task")
    module = rt.load_vm_module(rt.VmModule.mmap(config.vm_instance, str(path)), config)
    main = module["main" if "main" in module.vm_module.function_names else "main_graph"]

    def bind(inputs: Arrays) -> Call:
        def to_host(result: Any) -> Arrays:
            arrays = [r.to_host() for r in (result if isinstance(result, tuple) else [result])]
            return [a.view(np.uint8) for a in arrays] if inputs[0].dtype == np.uint8 else arrays

        # IREE drops signedness from a TOSA function's signature.
        arguments = [rt.asdevicearray(config.device, a.view(np.int8) if a.dtype == np.uint8 else a) for a in inputs]
        return keeping_results(lambda: main(*arguments), to_host)

    return bind


def xla(path: Path, threads: int) -> Bind:
    """XLA takes its thread count from the CPU affinity."""
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    main = jax.jit(jax.export.deserialize(bytearray(path.read_bytes())).call)

    def bind(inputs: Arrays) -> Call:
        arguments = jax.device_put(inputs)
        return keeping_results(lambda: main(*arguments).block_until_ready(), lambda result: [np.asarray(result)])

    return bind
