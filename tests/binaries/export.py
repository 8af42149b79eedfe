"""Writes one JAX function in each form that StableHLO is stored in."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.interpreters import mlir
from jaxlib.mlir.dialects import stablehlo

FOLDER = Path(__file__).parent


def old(image: Array, kernel: Array, rows: Array) -> Any:
    """What StableHLO 0.9 has of structures, enumerations and types."""
    features = lax.conv_general_dilated(image, kernel, [2], [(1, 2)], [2], dimension_numbers=("WCN", "IWO", "CNW"))
    matrix = features[:, 0]
    pooled = lax.reduce_window(matrix, -jnp.inf, lax.max, (1, 2), (1, 2), ((0, 0), (1, 0)))
    return (
        jnp.matmul(matrix.T, jnp.exp(pooled / 16), precision="highest"),
        matrix[rows] + matrix.at[rows].add(2.0)[:2],
        lax.sort(jnp.where(jnp.array([True, False, True, True, False]), matrix, -matrix), 1),
        jnp.fft.irfft(jnp.fft.rfft(matrix) * jnp.array([1 + 2j, 3j, -1])),
        lax.fori_loop(0, rows[0], lambda _, x: x * 2, matrix.astype(jnp.float8_e4m3fn).astype(jnp.bfloat16)),
        (rows.astype(jnp.uint4) - jnp.array([3, 15], jnp.uint4)).astype(jnp.int32),
    )


def new(x: Array, rows: Array) -> Any:
    """What came later: batching dimensions, an algorithm, an accuracy, CHLO and Shardy."""
    mesh = jax.make_mesh((1,), ("devices",), axis_types=(jax.sharding.AxisType.Auto,))
    x = lax.with_sharding_constraint(x, jax.sharding.NamedSharding(mesh, jax.P("devices")))
    return (
        jax.vmap(lambda row, at: row.at[at[None]].add(row[at[None]]))(x, rows % 3),
        lax.dot(x.T / 7, x, precision=lax.DotAlgorithmPreset.BF16_BF16_F32),
        lax.exp(x, accuracy=lax.Tolerance(ulps=1)),
        lax.top_k(lax.erf(x), 2),
        lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos),
    )


def write_old() -> None:
    examples = jnp.zeros((5, 2, 1)), jnp.zeros((2, 3, 3)), jnp.zeros(2, jnp.int32)
    text = jax.jit(old).lower(*examples).as_text()
    (FOLDER / "old.mlir").write_text(text)
    with mlir.make_ir_context():
        with (FOLDER / "old.mlirbc").open("wb") as file:
            mlir.ir.Module.parse(text).operation.write_bytecode(file)
        for version in ["0.9.0", "0.15.0", "1.17.0"]:
            artifact = stablehlo.serialize_portable_artifact(mlir.ir.Module.parse(text), version)
            (FOLDER / f"old_{version}.mlirbc").write_bytes(artifact)
        (FOLDER / "old_vhlo.mlir").write_text(str(mlir.ir.Module.parse(artifact)))


def write_new() -> None:
    examples = jnp.zeros((2, 3)), jnp.zeros(2, jnp.int32)
    text = jax.jit(new).lower(*examples).as_text()
    (FOLDER / "new.mlir").write_text(text)
    with mlir.make_ir_context(), (FOLDER / "new.mlirbc").open("wb") as file:
        mlir.ir.Module.parse(text).operation.write_bytecode(file)
    (FOLDER / "new.jax").write_bytes(jax.export.export(jax.jit(new), platforms=["tpu", "cpu"])(*examples).serialize())
    symbolic = jax.export.export(jax.jit(new))(*jax.export.symbolic_args_specs(examples, ("batch, 3", "batch")))
    (FOLDER / "new_symbolic.jax").write_bytes(symbolic.serialize())


# Locations would otherwise hold the path of this file.
jax.config.update("jax_traceback_in_locations_limit", 0)
write_old()
write_new()
