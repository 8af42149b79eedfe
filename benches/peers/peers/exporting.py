"""Fills the zoo. Each recipe runs in a process of its own, and imports only its own exporter."""

from __future__ import annotations

import logging
import multiprocessing
import os
import pkgutil
import shutil
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .store import Entry


@dataclass(frozen=True)
class Recipe:
    function: str
    """As "module:function". It fills one Entry."""
    published: str | None = None
    """The name of the .tflite file that it starts from."""


RECIPES = {
    "resnet18": Recipe("from_torch:resnet18"),
    "resnet50": Recipe("from_torch:resnet50"),
    "mobilenet_v2": Recipe("from_torch:mobilenet_v2"),
    "dinov2_small": Recipe("from_torch:dinov2_small"),
    "minilm_l6": Recipe("from_torch:minilm_l6"),
    "distilgpt2": Recipe("from_torch:distilgpt2"),
    "mobilenet_v2_int8": Recipe("from_tflite:mobilenet_v2", "tf2_mobilenet_v2_1.0_224_ptq.tflite"),
    "tiny_vww_int8": Recipe("from_tflite:visual_wake_words", "vww_96_int8.tflite"),
    "tiny_resnet8_int8": Recipe("from_tflite:resnet8", "pretrainedResnet_quant.tflite"),
    "tiny_kws_int8": Recipe("from_tflite:keyword_spotting", "kws_ref_model.tflite"),
    "tiny_anomaly_int8": Recipe("from_tflite:anomaly_detection", "ad01_int8.tflite"),
    "jax_cnn": Recipe("from_jax:cnn"),
    "jax_transformer": Recipe("from_jax:transformer"),
}


def build(entry: Entry, published: Path | None) -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", FutureWarning)
    shutil.rmtree(entry.directory, ignore_errors=True)
    entry.directory.mkdir(parents=True)
    if published:
        shutil.copyfile(published, entry / "model.tflite")
        if published.with_suffix(".onnx").exists():
            shutil.copyfile(published.with_suffix(".onnx"), entry / "model.onnx")
    pkgutil.resolve_name(f"{__package__}.{RECIPES[entry.name].function}")(entry)


def export(entries: Sequence[Entry], int8_models: Path | None) -> list[str]:
    """Returns the failures. Without a folder of int8 models, those are left out."""
    jobs = {}
    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), 3), multiprocessing.get_context("spawn")) as pool:
        for entry in entries:
            name = RECIPES[entry.name].published
            if name and not int8_models:
                print(f"{entry.name} is left out: give --int8-models a folder with {name}", file=sys.stderr)
            else:
                print(f"exporting {entry.name}", file=sys.stderr)
                jobs[entry.name] = pool.submit(build, entry, int8_models / name if int8_models and name else None)
    return [f"{name}: not exported: {job.exception()!r}" for name, job in jobs.items() if job.exception()]
