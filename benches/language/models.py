"""The models, and the text that each is fed."""

from dataclasses import dataclass
from itertools import accumulate, cycle, takewhile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LONGEST_PIECE = 128


@dataclass(frozen=True)
class Model:
    name: str
    source: str
    """The Hugging Face name. A model with random weights takes only its tokenizer from there."""
    capacity: int = 1024
    hears: bool = False
    """It has an encoder, whose outputs are inputs of its decoder."""

    def parts(self) -> list[str]:
        return ["encoder", "decoder"] if self.hears else ["decoder"]

    def tests(self) -> list[str]:
        return ["encoder" if self.hears else "prompt", "shallow", "deep"]

    def flags(self) -> list[str]:
        sizes = [f"sequence_length=1..{LONGEST_PIECE}", f"past_sequence_length=0..{self.capacity - 1}"]
        if not self.hears:
            sizes.append(f"total_sequence_length=1..{self.capacity}")
        return ["--state", "present.*=past_key_values.*", *(word for size in sizes for word in ("--dim", size))]

    def piece_ends(self) -> list[int]:
        """Where each call of the check ends. Together they fill the cache."""
        lengths = [7, 1, 1, LONGEST_PIECE, 1, 2, 33, 1, 3, 100, 16, 1, 61]
        last = self.capacity - 1
        return [*takewhile(lambda end: end < last, accumulate(cycle(lengths))), last, self.capacity]


MODELS = [
    Model("gpt2", "openai-community/gpt2"),
    Model("gemma2-random", "openai-community/gpt2"),
    Model("whisper-tiny", "openai/whisper-tiny", capacity=448, hears=True),
]
