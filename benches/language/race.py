"""Checks and times the forms of one model."""

import random
import statistics
import time
from pathlib import Path

import numpy as np

from .engines import Arrays, open_decoder, open_encoder
from .models import Model

TOKENS = 128
"""The length of the prompt, and how many single tokens are timed at each depth."""


class Contender:
    """One engine on one form of a model, reading the reference's text."""

    def __init__(self, model: Model, decoder: Path, reference: Arrays, threads: int) -> None:
        self.model, self.reference = model, reference
        self.decoder = open_decoder(decoder, threads, model.capacity)
        self.position = 0
        self.audio: Arrays = {}
        if model.hears:
            self.encoder = open_encoder(decoder.with_name(decoder.name.replace("decoder", "encoder")), threads)
            self.encode()

    def encode(self) -> float:
        """Gives the seconds that it took."""
        start = time.perf_counter()
        self.audio = self.encoder({"features": self.reference["features"]})
        return time.perf_counter() - start

    def feed(self, count: int) -> float:
        """Feeds the next tokens in one call, and gives the seconds that it took."""
        end = self.position + count
        inputs = self.audio | {
            "input_ids": self.reference["tokens"][None, self.position : end],
            "attention_mask": np.ones((1, end), np.int64),
            "position_ids": np.arange(self.position, end)[None],
        }
        start = time.perf_counter()
        self.logits = self.decoder.run(inputs)
        self.position = end
        return time.perf_counter() - start

    def restart_at(self, position: int) -> None:
        self.decoder.reset()
        self.position = 0
        while self.position < position:
            self.feed(min(TOKENS, position - self.position))

    def error(self) -> float:
        """The largest error in any call's logits, as a share of that call's largest logit."""
        self.restart_at(0)
        errors = []
        for end, expected in zip(self.model.piece_ends(), self.reference["logits"], strict=True):
            self.feed(end - self.position)
            errors.append(np.abs(self.logits.reshape(expected.shape) - expected).max() / np.abs(expected).max())
        return float(np.max(errors))

    def turn(self, test: str, rounds: int) -> list[float]:
        if test == "encoder":
            return [self.encode()]
        if test == "prompt":
            self.restart_at(0)
            return [self.feed(TOKENS)]
        return [self.feed(1) for _ in range(TOKENS // rounds)]


def race(contenders: dict[str, Contender], test: str, rounds: int) -> dict[str, float]:
    """The median seconds of a call, for each contender."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for contender in contenders.values():
        contender.restart_at(contender.model.capacity - TOKENS if test == "deep" else 0)
    for _ in range(rounds):
        for name in random.sample(list(contenders), len(contenders)):
            # The last engine's threads spin for a while, and would take this one's cores.
            time.sleep(0.1)
            seconds[name] += contenders[name].turn(test, rounds)
    return {name: statistics.median(times) for name, times in seconds.items()}
