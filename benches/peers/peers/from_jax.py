"""f32 models with seeded weights: JAX -> StableHLO. JAX's outputs are the expected values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from . import samples
from .store import Case, Entry


@jax.enable_x64(False)  # Importing litert-torch turns it on for the whole process.
def export(entry: Entry, function: Callable[[jax.Array], jax.Array], inputs: Iterable[np.ndarray]) -> None:
    jitted = jax.jit(function)
    cases = [Case([x], [np.asarray(jitted(x))]) for x in inputs]
    lowered = jitted.lower(*cases[0].inputs)
    (entry / "model.mlir").write_text(lowered.as_text())
    (entry / "model.jax").write_bytes(jax.export.export(jitted)(*cases[0].inputs).serialize())
    entry.finish(cases, int((lowered.cost_analysis() or {})["flops"]))


@functools.cache
def weight(name: str, *shape: int) -> np.ndarray:
    """The same values for the same name, scaled so that activations stay near 1."""
    values = np.random.default_rng(list(name.encode())).standard_normal(shape)
    return (values / np.sqrt(np.prod(shape[:-1]) if len(shape) > 1 else 100)).astype(np.float32)


def dense(name: str, x: jax.Array, width: int) -> jax.Array:
    return x @ weight(name, x.shape[-1], width) + weight(f"{name}.bias", width)


def conv(name: str, x: jax.Array, channels: int, stride: int = 1) -> jax.Array:
    kernel = jnp.asarray(weight(name, 3, 3, x.shape[-1], channels))
    y = lax.conv_general_dilated(x, kernel, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return y + weight(f"{name}.bias", channels)


def layer_norm(name: str, x: jax.Array) -> jax.Array:
    y = (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
    return y * (1 + weight(f"{name}.gain", x.shape[-1])) + weight(f"{name}.shift", x.shape[-1])


def cnn(entry: Entry) -> None:
    def classify(x: jax.Array) -> jax.Array:
        x = jax.nn.relu(conv("stem", x, 32))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        for stage, (channels, stride) in enumerate([(32, 1), (64, 2), (128, 2)]):
            x = jax.nn.relu(conv(f"{stage}.in", x, channels, stride))
            y = jax.nn.relu(conv(f"{stage}.a", x, channels))
            x = jax.nn.relu(x + conv(f"{stage}.b", y, channels))
        return dense("head", x.mean((1, 2)), 100)

    export(entry, classify, samples.normalized_images(96)[:2, None])


def transformer(entry: Entry) -> None:
    length, width, heads = 128, 256, 4

    def predict(ids: jax.Array) -> jax.Array:
        x = jnp.take(16 * weight("bytes", 256, width), ids, axis=0) + weight("positions", length, width)
        causal = jnp.tril(jnp.ones((length, length), bool))
        for layer in range(4):
            qkv = dense(f"{layer}.qkv", layer_norm(f"{layer}.norm1", x), 3 * width)
            q, k, v = (part.reshape(1, length, heads, -1) for part in jnp.split(qkv, 3, -1))
            scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / (width // heads) ** 0.5
            mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(jnp.where(causal, scores, -jnp.inf)), v)
            x += dense(f"{layer}.out", mixed.reshape(x.shape), width)
            hidden = jax.nn.gelu(dense(f"{layer}.up", layer_norm(f"{layer}.norm2", x), 4 * width))
            x += dense(f"{layer}.down", hidden, width)
        return dense("logits", layer_norm("final", x), 256)

    export(entry, predict, [np.array([list(text.encode()[:length])], np.int32) for text in samples.TEXTS])
