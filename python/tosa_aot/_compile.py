"""Compiles a model. The compiler runs as a process of its own, which keeps LLVM and its memory out of this one."""

from __future__ import annotations

import operator
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import tosa_aot_command

from ._errors import CompileError
from ._model import Model, check_options, load

Extent: TypeAlias = int | tuple[int, int]
"""A fixed size, or the smallest and the largest of one that varies from call to call."""

FilePath: TypeAlias = str | os.PathLike[str]

STANDARD_INPUT = "-"


def compile(
    model: FilePath | bytes,
    output: FilePath | None = None,
    *,
    dim: Mapping[str, Extent] | None = None,
    input_shape: Mapping[str, Sequence[Extent]] | Sequence[Extent] | None = None,
    state: Mapping[str, str] | None = None,
    outputs: str | Sequence[str] = (),
    device: Literal["cpu", "vulkan"] | None = None,
    cpu: str | Sequence[str] = (),
    backend: Literal["llvm", "cranelift"] | None = None,
    options: Sequence[str] = (),
    threads: int | None = None,
    device_index: int | None = None,
) -> Model:
    """Compiles a model's file, or the bytes of one, for this machine, and loads the result.

    Args:
        output: Keeps the library as this `.so` file, for `load` or for a C program.
        dim: The dynamic dimensions by their names, as `{"batch": 1, "tokens": (1, 512)}`.
        input_shape: The same by the shape of each input, as `{"ids": [1, (1, 512)]}`, or the only input's shape.
        state: The outputs that the model keeps, each with the input that it is in the next call.
        outputs: The tensors to return instead of the model's own outputs.
        device: What runs the kernels. The default is the CPU.
        cpu: LLVM's names of the CPUs to compile for. The default is this one.
        backend: LLVM, the default, gives the fastest code, and Cranelift the fastest builds.
        options: More arguments for the `tosa-aot` command, as `["--strict", "--header", "model.h"]`.
        threads: As for `load`.
        device_index: As for `load`.

    Raises:
        CompileError: With the compiler's own message.
    """
    check_options(threads, device_index)
    if isinstance(options, str):
        raise TypeError(f"options must be a list of arguments, as {options.split()}")
    arguments = [
        *(f"--dim={name}={extent_text(extent)}" for name, extent in (dim or {}).items()),
        *(f"--input-shape={shape}" for shape in shape_texts(input_shape)),
        *(f"--state={kept}={given}" for kept, given in (state or {}).items()),
        *repeated("--outputs", outputs),
        *repeated("--device", device or ()),
        *repeated("--cpu", cpu),
        *repeated("--backend", backend or ()),
        *options,
    ]
    # Only this user can enter the folder, and a loaded library needs its file no longer.
    with tempfile.TemporaryDirectory(prefix="tosa-aot-") as folder:
        library = os.path.join(folder, "model.so") if output is None else os.fsdecode(output)
        if not library.endswith(".so"):
            raise ValueError(f"output must end in .so to be loaded, and is {library!r}")
        run_compiler(model, [f"--output={library}", *arguments])
        return load(library, threads=threads, device_index=device_index)


def run_compiler(model: FilePath | bytes, arguments: list[str]) -> None:
    if isinstance(model, bytes):
        path, contents = STANDARD_INPUT, model
    else:
        path, contents = os.fsdecode(model), b""
        path = f"./{path}" if path == STANDARD_INPUT else path
    command = [tosa_aot_command.PATH, *arguments, "--", path]
    plain = os.environ | {"NO_COLOR": "1"}
    ended = subprocess.run(command, input=contents, stderr=subprocess.PIPE, env=plain, check=False)
    message = ended.stderr.decode(errors="replace")
    if ended.returncode < 0:
        raise CompileError(f"{message}the compiler was ended by signal {-ended.returncode}")
    if ended.returncode:
        raise CompileError(message.rstrip())
    # What `--explain` or `--time-passes` printed. A notebook shows only what passes through Python.
    print(message, end="", file=sys.stderr)


def extent_text(extent: Extent) -> str:
    try:
        if isinstance(extent, tuple):
            least, most = map(operator.index, extent)
            return f"{least}..{most}"
        return str(operator.index(extent))
    except (TypeError, ValueError):
        raise TypeError(f"a size must be an integer or a tuple (smallest, largest), not {extent!r}") from None


def shape_texts(shapes: Mapping[str, Sequence[Extent]] | Sequence[Extent] | None) -> list[str]:
    if shapes is None:
        return []
    if isinstance(shapes, Mapping):
        return [f"{name}={text}" for name, shape in shapes.items() for text in shape_texts(shape)]
    if isinstance(shapes, str):
        raise TypeError(f"a shape must be a list of sizes, as [1, (1, 512)], not {shapes!r}")
    return ["x".join(map(extent_text, shapes))]


def repeated(flag: str, values: str | Sequence[str]) -> list[str]:
    return [f"{flag}={value}" for value in ([values] if isinstance(values, str) else values)]
