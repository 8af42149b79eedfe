"""Trains the language guesser on strings of common words, and prints it as StableHLO.

python3 learn.py > language.mlir
"""

import sys
from pathlib import Path
from string import Template

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

BATCH = 64
LENGTH = 24
STEPS = 3000

WORDS = [
    """the of and to in is that it was for with they this have from what there would which their when your about could
    people water through little thought house morning every world night should working always yesterday know why how""",
    """der die das und ist nicht ein eine ich sie mit auf sich auch nach wird zwischen schon durch immer noch werden
    haben machen wasser haus morgen zeit leben sprechen schnell vielleicht zeitung gestern heute wir sind zu kein""",
    """il la di che non una per sono con della questo anche come molto tutto quando ancora sempre essere fare acqua casa
    giorno tempo vita parlare piccolo ragazzo bella perche domani oggi noi siamo gli nella cosa grazie andiamo alla""",
]

random = np.random.default_rng(0)


def write(language: int) -> list[int]:
    """The start of a string of random words, as the model's letters."""
    text = " ".join(random.choice(WORDS[language].split(), LENGTH // 2))[:LENGTH]
    return [0 if letter == " " else ord(letter) - ord("a") + 1 for letter in text]


def gradients(
    weights: dict[str, Array], texts: NDArray[np.int64], labels: NDArray[np.int64]
) -> tuple[dict[str, Array], float]:
    """The gradient of each letter's cross-entropy for each weight, and the share of texts that were guessed rightly."""
    padded = np.pad(weights["table"][texts], [(0, 0), (1, 1), (0, 0)])
    windows = np.concatenate([padded[:, tap : tap + LENGTH] for tap in range(3)], -1)
    hidden = np.tanh(windows @ weights["w1"])
    votes = hidden @ weights["w2"]
    odds = np.exp(votes - votes.max(-1, keepdims=True))

    error = (odds / odds.sum(-1, keepdims=True) - np.eye(3)[labels, None]) / texts.size
    result = {"w2": np.tensordot(hidden, error, ((0, 1), (0, 1))), "table": np.zeros_like(weights["table"])}
    error = error @ weights["w2"].T * (1 - hidden**2)
    result["w1"] = np.tensordot(windows, error, ((0, 1), (0, 1)))
    spread = np.zeros_like(padded)
    for tap, part in enumerate(np.split(error @ weights["w1"].T, 3, -1)):
        spread[:, tap : tap + LENGTH] += part
    np.add.at(result["table"], texts, spread[:, 1:-1])
    return result, float(np.mean(votes.mean(1).argmax(1) == labels))


def main() -> None:
    shapes = {"table": (27, 8), "w1": (24, 24), "w2": (24, 3)}
    weights = {name: random.normal(0, 0.3, shape) for name, shape in shapes.items()}
    velocity = {name: np.zeros_like(value) for name, value in weights.items()}
    for step in range(STEPS):
        labels = random.integers(0, 3, BATCH)
        slopes, accuracy = gradients(weights, np.array([write(label) for label in labels]), labels)
        for name, slope in slopes.items():
            velocity[name] = 0.9 * velocity[name] + slope + 2e-3 * weights[name]
            weights[name] -= 0.2 * (1 - step / STEPS) * velocity[name]
        if step % 500 == 499:
            print(f"step {step + 1}: {accuracy:.0%} of a fresh batch", file=sys.stderr)
    hexadecimal = {name: value.astype("<f4").tobytes().hex().upper() for name, value in weights.items()}
    print(Template(Path(__file__).with_name("language.mlir.in").read_text()).substitute(hexadecimal), end="")


if __name__ == "__main__":
    main()
