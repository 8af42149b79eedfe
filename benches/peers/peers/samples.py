"""Inputs for the models."""

import numpy as np

TEXTS = (
    (
        "The ferry left the harbour an hour late because fog had settled over the whole bay. Most of the "
        "passengers stayed inside with their coffee, but two children stood at the rail and counted the "
        "buoys as they slid past. By noon the sky had cleared, the island was in sight, and the captain "
        "announced that the last bus to the lighthouse would wait for them at the end of the pier."
    ),
    (
        "A compiler reads a program once so that the processor need not think about it again. It decides "
        "where every value lives, which loops run together, and what can be worked out before the first "
        "input arrives. When it does this well nobody notices, and when it does it badly the battery is "
        "flat by lunchtime, the fan is loud, and somebody in the next office starts writing assembly by hand."
    ),
)


def images(size: int) -> np.ndarray:
    """Four seeded images, as uint8 of shape (4, size, size, 3). As in photographs, fine detail is fainter than coarse."""
    noise = np.random.default_rng(0).standard_normal((4, 3, size, size))
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size))).clip(1 / size)
    fields = np.fft.ifft2(np.fft.fft2(noise) / frequency).real.transpose(0, 2, 3, 1)
    return np.ascontiguousarray((128 + 60 * fields / fields.std()).round().clip(0, 255), np.uint8)


def normalized_images(size: int) -> np.ndarray:
    """The same in float32, scaled as ImageNet models expect."""
    return ((images(size) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).astype(np.float32)
