#!/usr/bin/env python3
"""Exports a Whisper model as encoder.onnx and decoder.onnx, with its tokenizer and settings."""

import argparse
import sys
from pathlib import Path
from typing import Any

import torch
import transformers


class Encoder(torch.nn.Module):  # type: ignore[misc]
    """Gives the keys and values that each layer of the decoder attends to, so that no token computes them again."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.encoder = whisper.model.encoder
        self.attentions = torch.nn.ModuleList(layer.encoder_attn for layer in whisper.model.decoder.layers)

    def forward(self, features: torch.Tensor) -> list[torch.Tensor]:
        hidden = self.encoder(features).last_hidden_state
        return [
            project(hidden).unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)
            for attention in self.attentions
            for project in (attention.k_proj, attention.v_proj)
        ]


class Decoder(torch.nn.Module):  # type: ignore[misc]
    """Gives the last token's logits, and the cache with the new tokens in it."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.decoder, self.head = whisper.model.decoder, whisper.proj_out

    def forward(self, ids: torch.Tensor, audio: list[torch.Tensor], past: list[torch.Tensor]) -> list[torch.Tensor]:
        own, cross = (transformers.DynamicCache(zip(flat[::2], flat[1::2], strict=True)) for flat in (past, audio))
        # With a full cross cache the encoder's states are never read, but without any the layers skip the audio.
        cache = transformers.EncoderDecoderCache(own, cross)
        hidden = self.decoder(ids, encoder_hidden_states=torch.empty(0), cache=cache).last_hidden_state
        return [self.head(hidden[:, -1:]), *(tensor for layer in own.layers for tensor in (layer.keys, layer.values))]


def export(whisper: Any, folder: Path) -> None:
    config = whisper.config
    parts = [f"{layer}.{part}" for layer in range(config.decoder_layers) for part in ("key", "value")]
    audio_names = [f"audio.{part}" for part in parts]
    heads = config.decoder_attention_heads

    def keys_and_values(length: int) -> list[torch.Tensor]:
        return [torch.zeros(1, heads, length, config.d_model // heads) for _ in parts]

    torch.onnx.export(
        Encoder(whisper).eval(),
        (torch.zeros(1, config.num_mel_bins, 2 * config.max_source_positions),),
        folder / "encoder.onnx",
        input_names=["features"],
        output_names=audio_names,
        verbose=False,
    )
    torch.onnx.export(
        Decoder(whisper).eval(),
        (torch.ones(1, 3, dtype=torch.int64), keys_and_values(config.max_source_positions), keys_and_values(5)),
        folder / "decoder.onnx",
        input_names=["input_ids", *audio_names, *(f"past_key_values.{part}" for part in parts)],
        output_names=["logits", *(f"present.{part}" for part in parts)],
        dynamic_shapes=({1: "sequence_length"}, [{}] * len(parts), [{2: "past_sequence_length"}] * len(parts)),
        verbose=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a Hugging Face name, such as openai/whisper-tiny, or a folder")
    parser.add_argument("folder", type=Path, help="where the files go")
    arguments = parser.parse_args()
    try:
        if (kind := transformers.AutoConfig.from_pretrained(arguments.model).model_type) != "whisper":
            sys.exit(f"error: {arguments.model} is a {kind} model, not Whisper")
        whisper = transformers.WhisperForConditionalGeneration.from_pretrained(arguments.model, dtype=torch.float32)
        arguments.folder.mkdir(parents=True, exist_ok=True)
        processor = transformers.WhisperProcessor.from_pretrained(arguments.model)
        for settings in (processor, whisper.generation_config):
            settings.save_pretrained(arguments.folder)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    export(whisper, arguments.folder)


if __name__ == "__main__":
    main()
