"""Trains the digit reader on strokes that it draws itself, and prints it as TOSA.

python3 train.py > digits.mlir
"""

import sys
from pathlib import Path
from string import Template

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

SIDE = 16
BATCH = 64
STEPS = 2500

# Each digit is one line through points xy of a grid, x from 0 to 4 and y from 0 (top) to 8.
STROKES = [
    "20 01 07 28 47 41 20",
    "12 20 28",
    "01 20 41 43 08 48",
    "01 20 41 43 24 45 47 28 07",
    "38 30 05 45",
    "40 00 04 23 44 47 28 07",
    "30 11 04 07 28 47 45 24 05",
    "00 40 18",
    "24 03 01 20 41 43 05 07 28 47 45 24",
    "43 24 03 01 20 41 44 37 18",
]

random = np.random.default_rng(0)


def draw(digit: int) -> Array:
    """A picture of the digit, shaken, slanted, scaled and shifted at random."""
    points = np.array([[int(xy[0]) - 2, int(xy[1]) - 4] for xy in STROKES[digit].split()]) + 0.0
    points += random.normal(0, 0.2, points.shape)
    warp = np.diag(random.uniform([1.3, 1.1], [2.4, 1.7])) + random.normal(0, 0.15, (2, 2))
    points = points @ warp + random.normal(SIDE / 2, 0.8, 2)
    along = np.linspace(points[:-1], points[1:], 10).reshape(-1, 2)
    centers = np.arange(SIDE)[:, None] + 0.5
    distances = (centers - along[:, 1])[:, None] ** 2 + (centers - along[:, 0]) ** 2
    return np.asarray(distances.min(-1) < random.uniform(0.4, 1.6), np.float64)[..., None]


def patches(images: Array) -> Array:
    """The 3x3 neighborhood of each pixel, in TOSA's order: row, column, channel."""
    padded, side = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)]), images.shape[1]
    return np.concatenate([padded[:, y : y + side, x : x + side] for y in range(3) for x in range(3)], -1)


def gradients(weights: dict[str, Array], images: Array, labels: NDArray[np.int64]) -> tuple[dict[str, Array], float]:
    """The gradient of the cross-entropy for each weight, and the share of images that were read rightly."""
    x, layers = images, []
    for layer in "12":
        inputs = patches(x)
        active = np.maximum(inputs @ weights["w" + layer].T + weights["b" + layer], 0)
        blocks = active.reshape(BATCH, x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1)
        x = blocks.max((2, 4))
        layers.append((layer, inputs, (blocks == x[:, :, None, :, None]) & (blocks > 0)))
    logits = x.reshape(BATCH, -1) @ weights["w3"].T + weights["b3"]
    odds = np.exp(logits - logits.max(1, keepdims=True))

    error = (odds / odds.sum(1, keepdims=True) - np.eye(10)[labels]) / BATCH
    result = {"w3": error.T @ x.reshape(BATCH, -1), "b3": error.sum(0)}
    error = (error @ weights["w3"]).reshape(x.shape)
    for layer, inputs, won in reversed(layers):
        error = (won * error[:, :, None, :, None]).reshape(*inputs.shape[:3], -1)
        result["w" + layer] = np.tensordot(error, inputs, ((0, 1, 2), (0, 1, 2)))
        result["b" + layer] = error.sum((0, 1, 2))
        flipped = weights["w" + layer].reshape(error.shape[-1], 9, -1)[:, ::-1].transpose(1, 0, 2)
        error = patches(error) @ flipped.reshape(9 * error.shape[-1], -1)
    return result, float(np.mean(logits.argmax(1) == labels))


def main() -> None:
    weights: dict[str, Array] = {}
    for layer, (outputs, inputs) in zip("123", [(8, 9), (16, 72), (10, 256)], strict=True):
        weights["w" + layer] = random.normal(0, inputs**-0.5, (outputs, inputs))
        weights["b" + layer] = np.zeros(outputs)
    velocity = {name: np.zeros_like(value) for name, value in weights.items()}
    for step in range(STEPS):
        labels = random.integers(0, 10, BATCH)
        slopes, accuracy = gradients(weights, np.stack([draw(label) for label in labels]), labels)
        for name, slope in slopes.items():
            velocity[name] = 0.9 * velocity[name] + slope + 1e-3 * weights[name]
            weights[name] -= 0.03 * (1 - step / STEPS) * velocity[name]
        if step % 500 == 499:
            print(f"step {step + 1}: {accuracy:.0%} of a fresh batch", file=sys.stderr)
    hexadecimal = {name: value.astype("<f4").tobytes().hex().upper() for name, value in weights.items()}
    print(Template(Path(__file__).with_name("digits.mlir.in").read_text()).substitute(hexadecimal), end="")


if __name__ == "__main__":
    main()
