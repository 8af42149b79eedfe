"""Compiling and loading."""

import contextlib
import io
import os
import subprocess
from typing import Any

import numpy as np
from common import ROOT, Case, adding

import tosa_aot
import tosa_aot_command

ENCODER = ROOT / "tests/binaries/encoder.onnx"
ONE = np.int32(1)


class Compiling(Case):
    def test_an_onnx_file_gives_the_results_of_onnx_runtime(self) -> None:
        known = np.load(f"{ENCODER}.npz")
        for backend in "llvm", "cranelift":
            dim: dict[str, tosa_aot.Extent] = {"batch": 2, "tokens": (1, 16)}
            model = tosa_aot.compile(ENCODER, dim=dim, outputs=["pooled", "x"], backend=backend, threads=2)
            results = model.run({"ids": known["ids"], "mask": known["mask"]})
            for name in "pooled", "x":
                np.testing.assert_allclose(results[name], known[name], atol=5e-5 * abs(known[name]).max())

    def test_a_refusal_has_the_message_of_the_command(self) -> None:
        command = subprocess.run(
            [tosa_aot_command.PATH, ENCODER, "--emit=tosa"], capture_output=True, text=True, check=False
        )
        with self.assertRaisesRegex(tosa_aot.CompileError, "--dim batch=1") as raised:
            tosa_aot.compile(ENCODER)
        self.assertEqual(str(raised.exception), command.stderr.rstrip())

    def test_wrong_options_are_named(self) -> None:
        wrong: list[tuple[type[Exception], str, dict[str, Any]]] = [
            (tosa_aot.CompileError, "pentium9", {"cpu": "pentium9"}),
            (tosa_aot.CompileError, "--fastest", {"options": ["--fastest"]}),
            (TypeError, "list of arguments", {"options": "--strict"}),
            (TypeError, r"not range\(1, 9\)", {"dim": {"batch": range(1, 9)}}),
            (TypeError, "list of sizes", {"input_shape": "1x8"}),
            (ValueError, "threads", {"threads": 0}),
            (ValueError, "must end in .so", {"output": self.folder() / "libmodel.a"}),
        ]
        for kind, message, options in wrong:
            with self.assertRaisesRegex(kind, message):
                tosa_aot.compile(adding(1), **options)

    def test_what_the_compiler_prints_reaches_python(self) -> None:
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            tosa_aot.compile(adding(1), options=["--time-passes"])
        self.assertIn("legalize", printed.getvalue())

    def test_a_path_is_never_taken_for_an_option(self) -> None:
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder())
        for number, name in enumerate(["-", "--help", "run"]):
            with open(name, "wb") as file:
                file.write(adding(number))
            self.assertEqual(tosa_aot.compile(name, "-sum.so")(ONE), 1 + number)


class Loading(Case):
    def test_a_library_that_is_compiled_again_loads_anew(self) -> None:
        path = self.folder() / "sum.so"
        first, second = tosa_aot.compile(adding(10), path), tosa_aot.compile(adding(20), path)
        self.assertEqual([model(ONE) for model in (first, second, tosa_aot.load(path))], [11, 21, 21])

    def test_a_library_needs_no_report(self) -> None:
        path = self.folder() / "sum.so"
        tosa_aot.compile(adding(10), path)
        subprocess.run(["strip", "-R", ".tosa_aot.report", path], check=True)
        self.assertEqual(tosa_aot.load(path)(ONE), 11)

    def test_other_files_are_refused(self) -> None:
        path = self.folder() / "sum.so"
        with self.assertRaises(FileNotFoundError) as raised:
            tosa_aot.load(path)
        self.assertEqual(raised.exception.filename, str(path))
        self.assertRaisesRegex(tosa_aot.LoadError, "not a shared library", tosa_aot.load, ENCODER)
        with self.assertRaisesRegex(tosa_aot.LoadError, "cannot run on this machine"):
            tosa_aot.compile(adding(1), path, options=["--target", "riscv64-linux-gnu"])
        path.write_bytes(path.read_bytes()[:1000])
        self.assertRaisesRegex(tosa_aot.LoadError, "damaged", tosa_aot.load, path)
