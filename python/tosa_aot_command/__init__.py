"""The `tosa-aot` command. It is apart from `tosa_aot`, so that starting it does not import NumPy."""

import os
import sys

PATH = os.path.join(os.path.dirname(__file__), "tosa-aot")


def main() -> None:
    """Turns this process into the command."""
    os.execv(PATH, sys.argv)
