#!/usr/bin/env python3
"""Prints what is said in a sound file, with Whisper's encoder and decoder compiled by tosa-aot."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
import transformers
from numpy.typing import NDArray

import tosa_aot


class Whisper:
    def __init__(self, folder: Path) -> None:
        self.encoder, self.decoder = tosa_aot.load(folder / "encoder.so"), tosa_aot.load(folder / "decoder.so")
        self.settings = json.loads((folder / "generation_config.json").read_text())
        self.extractor = transformers.WhisperFeatureExtractor.from_pretrained(folder)
        self.tokenizer = transformers.WhisperTokenizer.from_pretrained(folder)

    def feed(self, tokens: list[int], audio: dict[str, NDArray[Any]]) -> NDArray[Any]:
        """Adds tokens to the decoder's cache, and gives the logits of the next."""
        return self.decoder.run({"input_ids": np.array([tokens], np.int64), **audio})["logits"].ravel()

    def start(self, audio: dict[str, NDArray[Any]]) -> list[int]:
        """Empties the cache, and gives the tokens that ask for a plain transcript in the language that is heard."""
        first, plain = self.settings["decoder_start_token_id"], self.settings["no_timestamps_token_id"]
        self.decoder.reset()
        if not self.settings["is_multilingual"]:
            return [first, plain]
        language = max(self.settings["lang_to_id"].values(), key=self.feed([first], audio).__getitem__)
        self.decoder.reset()
        return [first, language, self.settings["task_to_id"]["transcribe"], plain]

    def transcribe(self, samples: NDArray[Any]) -> str:
        """Takes up to one window of sound, and the likeliest token at each step."""
        features = self.extractor(samples, sampling_rate=self.extractor.sampling_rate).input_features
        audio = self.encoder.run({"features": np.ascontiguousarray(features, np.float32)})
        new = self.start(audio)
        text: list[int] = []
        for _ in range(self.settings["max_length"] - len(new)):
            logits = self.feed(new, audio)
            logits[self.settings["suppress_tokens"]] = -np.inf
            if not text:
                logits[self.settings["begin_suppress_tokens"]] = -np.inf
            new = [int(logits.argmax())]
            if new[0] == self.settings["eos_token_id"]:
                break
            text += new
        return str(self.tokenizer.decode(text, skip_special_tokens=True, clean_up_tokenization_spaces=False)).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what export_whisper.py wrote, with encoder.so and decoder.so")
    parser.add_argument("sound", type=Path, help="WAV, FLAC, Ogg or MP3, at any rate")
    arguments = parser.parse_args()
    try:
        with arguments.sound.open("rb") as file:
            channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
        if not channels.size:
            raise ValueError(f"{arguments.sound} has no samples")
        whisper = Whisper(arguments.folder)
        samples = soxr.resample(channels.mean(axis=1), rate, whisper.extractor.sampling_rate)
        window = whisper.extractor.n_samples
        for start in range(0, len(samples), window):
            print(whisper.transcribe(samples[start : start + window]), flush=True)
    except soundfile.LibsndfileError as error:
        sys.exit(f"error: {arguments.sound}: {error.error_string}")
    except (OSError, TypeError, ValueError, tosa_aot.Error) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
