"""Designs a band-pass filter for each note, and prints the model as StableHLO.

python3 design.py > notes.mlir
"""

from pathlib import Path
from string import Template

import numpy as np

RATE = 4000
TAPS = 128
# C to B, in semitones from the A at 880 Hz.
SEMITONES = [-9, -7, -5, -4, -2, 0, 2]


def main() -> None:
    hertz = 880 * 2 ** (np.array(SEMITONES) / 12)
    window = np.hanning(TAPS)
    filters = np.cos(2 * np.pi * np.outer(hertz, np.arange(TAPS)) / RATE) * window * 2 / window.sum()
    template = Template(Path(__file__).with_name("notes.mlir.in").read_text())
    print(template.substitute(filters=filters.astype("<f4").tobytes().hex().upper()), end="")


if __name__ == "__main__":
    main()
