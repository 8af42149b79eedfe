"""What the wheel puts in an environment."""

import importlib.metadata
import os
import subprocess
import sys
from pathlib import Path

from common import ROOT, Case

import tosa_aot
import tosa_aot_command

SCRIPTS = Path(sys.prefix) / "bin"


def output_of(*command: str | Path, path: str = os.environ["PATH"]) -> str:
    return subprocess.run(command, env={"PATH": path}, stdout=subprocess.PIPE, text=True, check=True).stdout


class Installation(Case):
    def test_the_command_needs_no_other_program(self) -> None:
        self.assertEqual(output_of(SCRIPTS / "tosa-aot", "--version", path=""), f"tosa-aot {tosa_aot.__version__}\n")
        summary = output_of(SCRIPTS / "tosa-aot", "bench", ROOT / "examples/digits/digits.mlir", "--runs=1", path="")
        self.assertIn("median", summary)

    def test_the_wheel_is_manylinux_and_needs_no_llvm(self) -> None:
        self.assertIn("-abi3-manylinux_", importlib.metadata.distribution("tosa-aot").read_text("WHEEL") or "")
        for program in Path(tosa_aot_command.PATH), *Path(tosa_aot.__file__).parent.glob("*.so"):
            self.assertNotRegex(output_of("ldd", program), "(?i)lib(llvm|mlir|lld)")

    def test_cmake_finds_the_package_through_the_path(self) -> None:
        project, examples = self.folder(), ROOT / "examples"
        (project / "unknown.c").write_text("#include <tosa_aot.h>\n")
        (project / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.20)
            project(digits C)
            find_package(TosaAot REQUIRED)
            tosa_aot_add_model(digits "{examples}/digits/digits.mlir" CPU native)
            add_executable(classify "{examples}/c/main.c")
            target_link_libraries(classify PRIVATE digits)
            add_library(unknown OBJECT unknown.c)
            target_link_libraries(unknown PRIVATE TosaAot::Headers)
        """)
        output_of("cmake", "-S", project, "-B", project / "build", path=f"{SCRIPTS}:{os.environ['PATH']}")
        output_of("cmake", "--build", project / "build")
        self.assertIn("This is a 7", output_of(project / "build/classify", examples / "digits/seven.txt"))
