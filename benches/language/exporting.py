"""Exports a model as its users would, and stores what PyTorch computes with it."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir
import torch
import transformers
from onnxruntime.transformers import optimizer  # type: ignore[import-untyped]
from onnxscript.rewriter.ort_fusions import optimize_for_ort

from .models import ROOT, Model


class WithCache(torch.nn.Module):  # type: ignore[misc]
    """Takes and gives the cache as plain tensors, and gives only the last token's logits."""

    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(
        self, ids: torch.Tensor, mask: torch.Tensor, positions: torch.Tensor, past: list[torch.Tensor]
    ) -> list[torch.Tensor]:
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = self.decoder(ids, attention_mask=mask, position_ids=positions, cache=cache, logits_to_keep=1).logits
        return [logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))]


def random_gemma(vocabulary: int) -> Any:
    """Gemma 2's architecture at a small size, with a window that the text outgrows."""
    torch.manual_seed(0)
    config = transformers.Gemma2Config(
        vocab_size=vocabulary,
        hidden_size=768,
        intermediate_size=2304,
        num_hidden_layers=8,
        num_attention_heads=6,
        num_key_value_heads=2,
        head_dim=128,
        query_pre_attn_scalar=128,
        sliding_window=256,
        # At the default, attention is nearly uniform, and a wrong key would hardly show.
        initializer_range=0.05,
    )
    # Only the eager form caps its scores.
    gemma = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    for name, weight in gemma.named_parameters():
        if "norm" in name:
            torch.nn.init.normal_(weight, std=0.2)
    return gemma


def export_decoder(decoder: Any, path: Path) -> None:
    config = decoder.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    head_size = getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)
    parts = [f"{layer}.{part}" for layer in range(config.num_hidden_layers) for part in ("key", "value")]
    past = [torch.zeros(1, heads, 5, head_size) for _ in parts]
    new, total = {1: "sequence_length"}, {1: "total_sequence_length"}
    torch.onnx.export(
        WithCache(decoder).eval(),
        (torch.ones(1, 3, dtype=torch.int64), torch.ones(1, 8, dtype=torch.int64), torch.arange(5, 8)[None], past),
        path,
        input_names=["input_ids", "attention_mask", "position_ids", *(f"past_key_values.{part}" for part in parts)],
        output_names=["logits", *(f"present.{part}" for part in parts)],
        dynamic_shapes=(new, total, new, [{2: "past_sequence_length"}] * len(parts)),
        verbose=False,
    )


def export_with_builder(decoder: Any, tokenizer: Any, folder: Path) -> None:
    """onnxruntime-genai's graph, whose attention appends to the cache in place."""
    with tempfile.TemporaryDirectory() as checkpoint:
        decoder.save_pretrained(checkpoint)
        tokenizer.save_pretrained(checkpoint)
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-p", "fp32", "-e", "cpu"]
        places = ["-i", checkpoint, "-c", f"{checkpoint}/cache", "-o", str(folder)]
        options = ["--extra_options", "filename=decoder.genai.onnx", "prune_lm_head=true", "hf_token=false"]
        subprocess.run([*builder, *places, *options], check=True, stdout=subprocess.DEVNULL)


def fuse_for_onnxruntime(model: Model, path: Path) -> None:
    fused = path.with_suffix(".fused.onnx")
    if model.name == "gpt2":
        # ONNX Runtime cannot load what onnxscript's fusions make of this graph.
        optimizer.optimize_model(str(path), "gpt2", opt_level=0).save_model_to_file(str(fused), True)
    else:
        onnx_ir.save(optimize_for_ort(onnx_ir.load(path))[0], fused, external_data=f"{fused.name}.data")


def sweeps(seconds: int, rate: int) -> Any:
    """Rising tones over faint noise, so that every band and every frame differs."""
    time = np.arange(seconds * rate) / rate
    return 0.3 * np.sin(2 * np.pi * 1200 * (time % 2.9) ** 2) + np.random.default_rng(0).normal(0, 0.01, time.shape)


def load(model: Model, tokenizer: Any) -> Any:
    if model.name == "gemma2-random":
        return random_gemma(len(tokenizer)).eval()
    kind = transformers.WhisperForConditionalGeneration if model.hears else transformers.AutoModelForCausalLM
    return kind.from_pretrained(model.source, dtype=torch.float32)


def reference(model: Model, network: Any, tokenizer: Any) -> dict[str, Any]:
    """The inputs, and the logits after each piece. In doubles, so that all of an error is the engine's."""
    text = " ".join((ROOT / "LICENSE").read_text().split())
    ids = tokenizer(text, truncation=True, max_length=model.capacity, return_tensors="pt").input_ids
    arrays, inputs = {"tokens": ids[0].numpy()}, {"input_ids": ids}
    if model.hears:
        extractor = transformers.WhisperFeatureExtractor.from_pretrained(model.source)
        rate = extractor.sampling_rate
        arrays["features"] = extractor(sweeps(extractor.chunk_length, rate), sampling_rate=rate).input_features
        inputs = {"input_features": torch.tensor(arrays["features"]).double(), "decoder_input_ids": ids}
    with torch.no_grad():
        logits = network.double()(**inputs, use_cache=False).logits
    return arrays | {"logits": logits[0, [end - 1 for end in model.piece_ends()]].numpy()}


def export(model: Model, folder: Path) -> None:
    """Writes reference.npz last, so a folder that has it is complete."""
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.source)
    network = load(model, tokenizer)
    if model.hears:
        script = ROOT / "examples/transcribe/export_whisper.py"
        subprocess.run([sys.executable, script, model.source, folder], check=True)
    else:
        export_decoder(network, folder / "decoder.onnx")
    if model.name == "gemma2-random":
        export_with_builder(network, tokenizer, folder)
    for part in model.parts():
        fuse_for_onnxruntime(model, folder / f"{part}.onnx")
    (folder / "flags").write_text(" ".join(model.flags()) + "\n")
    np.savez(folder / "reference.npz", **reference(model, network, tokenizer))
