#!/usr/bin/env python3
"""Measures how compile time and memory grow with a model, and how quickly input past a limit is refused."""

import argparse
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

Text = Iterator[str]

ZERO = "%zero = tosa.const {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>\n"


def function(ty: str, length: int, step: Callable[[int], str]) -> Text:
    """Each step computes %(n + 1) from %n."""
    yield f"func.func @main(%0: {ty}) -> {ty} {{\n{ZERO}"
    yield from map(step, range(length))
    yield f"return %{length} : {ty}\n}}\n"


def dense_layer(n: int, ty: str, width: int, data: bytes) -> str:
    weights = f"tensor<1x{width}x{width}xf32>"
    return (
        f'%w{n} = tosa.const {{values = dense<"0x{data.hex()}"> : {weights}}} : () -> {weights}\n'
        f"%{n + 1} = tosa.matmul %{n}, %w{n}, %zero, %zero : ({ty}, {weights}, tensor<1xf32>, tensor<1xf32>) -> {ty}\n"
    )


def small_floats(seed: int, count: int) -> bytes:
    data = bytearray(random.Random(seed).randbytes(4 * count))
    data[3::4] = data[3::4].translate(bytes(byte & 0x80 | 0x3C for byte in range(256)))
    return bytes(data)


def elementwise(operators: int) -> Text:
    ty, choose = "tensor<1x16x16xf32>", random.Random(0)

    def step(n: int) -> str:
        name, other = choose.choice(["add", "sub", "maximum", "minimum"]), max(0, n - choose.randrange(1, 8))
        return f"%{n + 1} = tosa.{name} %{n}, %{other} : ({ty}, {ty}) -> {ty}\n"

    return function(ty, operators, step)


def layers(operators: int) -> Text:
    ty = "tensor<1x16x16xf32>"

    def step(n: int) -> str:
        return [
            dense_layer(n, ty, 16, small_floats(n, 256)),
            f"%{n + 1} = tosa.add %{n}, %{n - 1} : ({ty}, {ty}) -> {ty}\n",
            f"%{n + 1} = tosa.tanh %{n} : ({ty}) -> {ty}\n",
            f"%{n + 1} = tosa.transpose %{n} {{perms = array<i32: 0, 2, 1>}} : ({ty}) -> {ty}\n",
        ][n % 4]

    return function(ty, operators, step)


def weights(megabytes: int) -> Text:
    ty = "tensor<1x4x1024xf32>"
    return function(ty, megabytes // 4, lambda n: dense_layer(n, ty, 1024, small_floats(n, 1 << 20)))


def called(ty: str, body: str, times: int) -> Text:
    """The body computes %y from %x."""
    yield f"func.func private @f(%x: {ty}) -> {ty} {{\n{body}\nreturn %y : {ty}\n}}\n"
    yield from function(ty, times, lambda n: f"%{n + 1} = call @f(%{n}) : ({ty}) -> {ty}\n")


def repeated_operands(millions: int) -> Text:
    ty, width = "tensor<4xf32>", 10_000
    wide, signature = f"tensor<{4 * width}xf32>", ", ".join([ty] * width)
    body = (
        f"%all = stablehlo.concatenate {', '.join(['%x'] * width)}, dim = 0 : ({signature}) -> {wide}\n"
        f"%y = stablehlo.slice %all [2:6] : ({wide}) -> {ty}"
    )
    return called(ty, body, millions * 1_000_000 // width)


def carried_values(count: int) -> Text:
    """Loops that rotate 500 values each."""
    ty, ports = "tensor<i1>", range(500)
    types = ", ".join(ty for _ in ports)
    body = (
        f"%last:{len(ports)} = stablehlo.while({', '.join(f'%v{n} = %x' for n in ports)}) : {types}\n"
        f"cond {{ stablehlo.return %v0 : {ty} }}\n"
        f"do {{ stablehlo.return {', '.join(f'%v{n}' for n in [*ports[1:], 0])} : {types} }}\n"
        f"%y = stablehlo.not %last#0 : {ty}"
    )
    return called(ty, body, count // len(ports))


def special_functions(count: int) -> Text:
    return called("tensor<4xf32>", "%y = chlo.lgamma %x : tensor<4xf32> -> tensor<4xf32>", count)


def calls(depth: int) -> Text:
    ty = "tensor<4xf32>"
    for n in range(depth):
        yield f"func.func {'private' if n else ''} @f{n}(%0: {ty}) -> {ty} {{\n"
        yield from (f"%{at + 1} = call @f{n + 1}(%{at}) : ({ty}) -> {ty}\n" for at in range(2))
        yield f"return %2 : {ty} }}\n"
    yield f"func.func private @f{depth}(%0: {ty}) -> {ty} {{ %1 = tosa.abs %0 : ({ty}) -> {ty} return %1 : {ty} }}"


def aliases(depth: int) -> Text:
    yield "#a0 = 1\n"
    yield from (f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(depth))


def long_attribute(millions: int) -> Text:
    yield "module attributes {a = #other.thing<"
    yield from ("1.250000e-01, " * 1_000_000 for _ in range(millions))


def nested(depth: int) -> Text:
    yield "module {" * depth


GROWTH = [
    (elementwise, 2_000),
    (elementwise, 20_000),
    (layers, 2_000),
    (layers, 20_000),
    (weights, 100),
    (weights, 1_000),
    (repeated_operands, 3),
    (carried_values, 5_000),
    (special_functions, 500),
]
PAST_A_LIMIT = [(nested, 1_000_000), (elementwise, 1_000_000), (calls, 40), (aliases, 40), (long_attribute, 30)]


def measure(text: Text, command: list[str], must_refuse: bool) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.mlir")
        with model.open("w") as file:
            file.writelines(text)
        cap = ["prlimit", f"--as={1 << 30}"] if must_refuse else []
        child = subprocess.Popen(
            [*cap, *command, model, "-o", model.with_suffix(".so")],
            stderr=subprocess.DEVNULL if must_refuse else None,
        )
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return f"{child.returncode} | {usage.ru_utime + usage.ru_stime:.2f} | {usage.ru_maxrss >> 10}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the models to try")
    parser.add_argument("command", nargs="*", default=["target/release/tosa-aot"], help="after --: the compiler")
    arguments = parser.parse_args()
    print("| Model | Exit status | CPU seconds | Peak MB |\n|---|--:|--:|--:|")
    for models, must_refuse in (PAST_A_LIMIT, True), (GROWTH, False):
        for write, size in models:
            if re.search(arguments.only, name := f"{write.__name__} {size}"):
                print(f"| {name} | {measure(write(size), arguments.command, must_refuse)} |", flush=True)


if __name__ == "__main__":
    main()
