"""Writes the cases in this folder: small functions as JAX exports them, with XLA's answers.

With names as arguments, it writes only those cases.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.interpreters import mlir
from jax.scipy import special

Function = Callable[..., Any]

ELEMENTS = {"bool": "i1", "bfloat16": "bf16"}
EDGES = np.array([-np.inf, -80, -2.5, -1, -0.3, -0.0, 1e-6, 0.5, 0.999, 1, 7.25, 1e20, np.inf, np.nan], np.float32)


def whole(*shape: int, dtype: Any = np.float32, low: int = -4, high: int = 5) -> np.ndarray:
    """Small whole numbers, whose sums and products are exact in any order."""
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


def ints(*values: Any) -> np.ndarray:
    return np.array(values, np.int32)


def gaussian(*shape: int) -> np.ndarray:
    """Complex numbers with small whole parts."""
    return whole(*shape, 2).view(np.complex64)[..., 0]


def spell(array: np.ndarray) -> str:
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], -1)
    name = array.dtype.name
    element = ELEMENTS.get(name) or name.replace("uint", "ui").replace("int", "i").replace("float", "f")
    values = array.astype({"i1": np.int8, "bf16": np.float32}.get(element, array.dtype))
    return f"{'x'.join([*map(str, array.shape), element])} [{', '.join(map(str, values.ravel()))}]"


def without_locations(text: str) -> str:
    with mlir.make_ir_context():
        return str(mlir.ir.Module.parse(text))


def write(path: Path, function: Function, inputs: Sequence[np.ndarray], text: str, settings: Sequence[str]) -> None:
    results = jax.tree.leaves(jax.jit(function)(*inputs))
    header = [function.__doc__, *settings, *(f"input: {spell(array)}" for array in inputs)]
    header += [f"expect: {spell(np.asarray(result))}" for result in results]
    path.write_text("".join(f"// {line}\n" for line in header) + text)


def case(
    *inputs: np.ndarray, tolerance: float = 0, shapes: Sequence[str] = (), x64: bool = False
) -> Callable[[Function], None]:
    """Exports a function. With `shapes`, such as "b, 4", the module is polymorphic."""

    def export(function: Function) -> None:
        if sys.argv[1:] and function.__name__ not in sys.argv[1:]:
            return
        settings, jitted = [f"tolerance: {tolerance}"] if tolerance else [], jax.jit(function, keep_unused=True)
        with jax.enable_x64(x64):
            if shapes:
                exported = jax.export.export(jitted)(*jax.export.symbolic_args_specs(inputs, tuple(shapes)))
                text = without_locations(exported.mlir_module())
                settings += [f"flags: --input-shape {'x'.join(map(str, array.shape))}" for array in inputs]
            else:
                text = jitted.lower(*inputs).as_text()
            write(Path(__file__).with_name(f"{function.__name__}.mlir"), function, inputs, text, settings)

    return export


@case(whole(2, 4, 7), whole(6, 2, 3), whole(4, 4, 2))
def convolution_1d(x: Array, grouped: Array, plain: Array) -> Any:
    """Feature groups, batch groups, padding that crops, and both dilations with a stride."""
    return (
        lax.conv_general_dilated(x, grouped, [2], [(1, 1)], feature_group_count=2),
        lax.conv_general_dilated(x, plain, [3], "VALID", batch_group_count=2),
        lax.conv_general_dilated(x, plain, [4], [(-2, 3)], lhs_dilation=[2], rhs_dilation=[3]),
    )


@case(whole(1, 3, 3, 2), whole(3, 2, 2, 2), whole(2, 2, 1, 4))
def convolution_2d(x: Array, kernel: Array, depthwise: Array) -> Any:
    """A transposed convolution, a depthwise one, and one of i8 with an i32 result."""
    layout = ("NHWC", "HWIO", "NHWC")
    small = x.astype(jnp.int8) * 30, kernel.astype(jnp.int8) * 30
    return (
        lax.conv_transpose(x, kernel, (2, 2), "SAME"),
        lax.conv_general_dilated(x, depthwise, (2, 1), "SAME", dimension_numbers=layout, feature_group_count=2),
        lax.conv_general_dilated(*small, (1, 1), "VALID", dimension_numbers=layout, preferred_element_type=jnp.int32),
    )


@case(whole(1, 2, 3, 2, 4), whole(2, 2, 2, 2, 2))
def convolution_3d(x: Array, kernel: Array) -> Any:
    """Three spatial dimensions, channels first."""
    return lax.conv_general_dilated(x, kernel, (1, 2, 2), "SAME")


@case(whole(2, 3, 4), whole(4, 2, 2))
def products(a: Array, b: Array) -> Any:
    """Products in bf16, in i8 that wraps, of booleans, and over nothing."""
    pairs = [(a.astype(jnp.bfloat16), b.astype(jnp.bfloat16)), (a.astype(jnp.int8) * 25, b.astype(jnp.int8))]
    return [jnp.einsum("bik,kbj->jbi", *pair) for pair in [*pairs, (a > 2, b > 0)]], a[0, :, :0] @ b[:0, 0]


@case(whole(3, 5), ints([4, 0], [-1, 2], [1, 9]), ints(2, 0, 7))
def gathers(x: Array, columns: Array, rows: Array) -> Any:
    """Batching dimensions, several indices at once, indices out of range, and unsigned ones."""
    return (
        jnp.take_along_axis(x, columns, axis=1),
        x[rows, columns[:, 0]],
        x[:, rows.astype(jnp.uint8)],
        jnp.take(x, columns, axis=0, mode="clip"),
        jax.vmap(lambda row, start: lax.dynamic_slice(row, [start], [2]))(x, rows),
    )


@case(whole(4, 3), ints(1, 3, 1, 7, -9), whole(5, 3))
def scatters(x: Array, rows: Array, updates: Array) -> Any:
    """Repeated indices combine, and those out of range are dropped."""
    return (
        x.at[rows].add(updates),
        x.at[rows[1:]].set(updates[1:]),
        x.at[rows, rows % 3].max(updates[:, 0]),
        x.T.at[:, rows].multiply(updates.T),
        jax.vmap(lambda row, at: lax.dynamic_update_slice(row, updates[0, :2], [at]))(x, rows[:4]),
    )


@case(whole(2, 11), EDGES)
def sorts(x: Array, edges: Array) -> Any:
    """Ties keep their order, along either axis, at lengths that are no power of two. NaN is greatest."""
    by_two_keys = lax.sort((x[0] > 0, x[1], jnp.arange(11)), num_keys=2)
    return jnp.argsort(x), jnp.sort(x, axis=0), jnp.sort(edges[::-1]), by_two_keys, lax.top_k(x, 4), lax.top_k(edges, 3)


@case(whole(2, 7), tolerance=1e-5)
def scans(x: Array) -> Any:
    """Cumulative reductions, in both directions."""
    return jnp.cumsum(x, 1), lax.cummax(x, 1, reverse=True), jnp.cumprod(x, 0), lax.cumlogsumexp(x, 1)


@case(whole(1, 2, 5, 4))
def windows(x: Array) -> Any:
    """Pools with channels first, with padding, with both dilations, and of integers."""
    window, padding = (1, 1, 2, 3), ((0, 0), (0, 0), (1, 0), (1, 2))
    return (
        lax.reduce_window(x, -jnp.inf, lax.max, window, (1, 1, 3, 2), padding),
        lax.reduce_window(x, 0.0, lax.add, window, (1, 1, 3, 2), padding, (1, 1, 2, 1), (1, 1, 1, 2)),
        lax.reduce_window(x.astype(jnp.int32), 99, lax.min, window, (1, 2, 2, 2), "VALID"),
    )


@case(whole(3, 2, 4))
def reductions(x: Array) -> Any:
    """Of two operands at once, of axes apart, of booleans and unsigned bits, and of nothing."""
    bits = x.astype(jnp.int32).astype(jnp.uint32)
    xor = lax.reduce(bits, np.uint32(0), lax.bitwise_xor, (0, 2))
    return x.argmax(2), x.argmin(0), x.prod((0, 2)), (x > 3).any(1), (x > -4).all(), xor, x[:, :0].sum(1)


@case(whole(3, 7))
def movement(x: Array) -> Any:
    """Strided slices that end at the edge, interior padding that is cropped, and padding by reflection."""
    padded = lax.pad(x, x[0, 0], [(-1, 1, 1), (0, -9, 2)])
    return x[::2, ::2], x[:, 1::3], x[1:, ::-4], padded, jnp.pad(x[:2, :3], 1, "reflect"), jnp.roll(x, 2, 1)


@case(EDGES, tolerance=1e-5)
def special_functions(x: Array) -> Any:
    """CHLO's functions, at the edges of their domains."""
    circular = [jnp.arcsin, jnp.arccos, jnp.arctan, jnp.sinh, jnp.cosh, jnp.arcsinh, jnp.arccosh, jnp.arctanh]
    others = [special.erf, special.erfc, special.erfinv, special.gammaln, jnp.cbrt, jnp.sign, jnp.isinf]
    return [function(x) for function in circular + others], special.digamma(x[1:-2])


@case(EDGES, ints(-7, -1, 0, 1, 2, 3, 33, 2**31 - 1))
def bit_operations(x: Array, n: Array) -> Any:
    """Bit casts between widths, reduced precision, neighbors, counts of bits, and conversion that saturates."""
    parts = lax.bitcast_convert_type(n, jnp.uint8)
    return (
        parts,
        lax.bitcast_convert_type(parts[:, 1:3], jnp.int16),
        lax.reduce_precision(x, 5, 3),
        lax.bitcast_convert_type(jnp.nextafter(x[:-1], 0.5), jnp.int32),
        lax.population_count(n),
        lax.clz(parts[:, 0]),
        lax.shift_right_arithmetic(parts[:, 0], parts[::-1, 0]),
        x.astype(jnp.int32),
    )


@case(np.array([0, 42], np.uint32), tolerance=1e-5)
def random_numbers(key: Array) -> Any:
    """Threefry, and the distributions that sampling needs."""
    return jax.random.bits(key, [3]), jax.random.normal(key, [5]), jax.random.categorical(key, jnp.arange(6.0) / 9)


@case(whole(4, 3), ints(0, 4, 2, -3, 1))
def control_flow(x: Array, choices: Array) -> Any:
    """A scan with stacked results, with a switch and a condition inside it."""

    def step(state: Array, choice: Array) -> tuple[Array, Array]:
        state = lax.switch(choice, [lambda s: s + x[0], jnp.negative, lambda s: s * x[1], jnp.abs, jnp.flip], state)
        return lax.cond(state.sum() > 0, lambda: state - 1, lambda: state + x[2]), state

    return lax.scan(step, x[3], choices)


@case(whole(3, 4), tolerance=1e-5, shapes=["b, 4"])
def polymorphic_batch(x: Array) -> Any:
    """A batch of unknown size, in reshapes, broadcasts, slices and composites."""
    places = jnp.arange(x.shape[0])
    shifted = jax.nn.softmax(x + places[:, None]) @ jnp.ones((4, 2))
    return jnp.concatenate([shifted.reshape(-1), x.mean(0)]), x[1:, ::2], x[places[::-1]], special.erf(x)


@case(whole(1, 5, 4, 2), shapes=["1, h, w, 2"])
def polymorphic_image(x: Array) -> Any:
    """Padding, windows and a count that depend on unknown extents, and a loop that carries an extent."""
    kernel = jnp.asarray(whole(3, 2, 2, 2))
    y = lax.conv_general_dilated(x, kernel, (2, 2), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    column = x[0, :, 0, 0]
    doubled = lax.fori_loop(0, 2, lambda _, line: 2 * line + jnp.arange(line.shape[0]), column)
    return y, jnp.cumsum(column), lax.top_k(column, column.shape[0]), doubled


@case(whole(2, 101, low=-20, high=20), ints(*[-(2**31)] * 32, -5))
def largest(x: Array, least: Array) -> Any:
    """A few of many: with ties between runs, a last run that is short, and values equal to its padding."""
    holes = jnp.where(x == 3, jnp.nan, x)
    narrow = [lax.top_k(x.astype(jnp.int32).astype(dtype), 3) for dtype in (jnp.uint8, jnp.bfloat16)]
    return lax.top_k(x, 6), lax.top_k(holes, 1), lax.top_k(least, 2), narrow, lax.approx_min_k(x, 2, 0)[0]


@case(whole(2, 70, dtype=np.int32, low=-9, high=9))
def largest_by_selection(x: Array) -> Any:
    """Many of many, so that no runs are cut: ties at the threshold, keys of each kind, and each type's extremes."""
    extremes = jnp.where(x > 5, jnp.iinfo(jnp.int32).max, jnp.where(x < 3, jnp.iinfo(jnp.int32).min, x))
    floats = jnp.where(x == 0, -jnp.inf, x / 4)
    keys = [x, extremes, x.astype(jnp.int8) * 15, x.astype(jnp.uint32), floats, floats.astype(jnp.float16), x * 0]
    return [lax.top_k(own, 24)[1] for own in keys]


@case(ints(7))
def many_random_numbers(seed: Array) -> Any:
    """Enough that the rounds of Threefry's loop are written out."""
    bits = jax.random.bits(jax.random.key(seed[0]), [5000])
    return bits[::625], bits.sum()


@case(whole(4, 3), ints(1, 3, 1, 7))
def updates_in_loops(x: Array, rows: Array) -> Any:
    """Carried tensors that are updated in place, while their earlier values are still read."""

    def step(n: Array, carried: tuple[Array, ...]) -> tuple[Array, ...]:
        cache, first, second, total = carried
        once = cache.at[rows[n]].add(x[n])
        twice = once.at[rows[:2]].add(once[2:] + cache[:2])
        total += cache.sum(0) + 2 * once.sum(0) + 3 * twice.sum(0) + cache.at[n].set(9).sum(0)
        return twice, second.at[n].set(total), first.at[n].add(1), total

    return lax.fori_loop(0, 4, step, (x, x, -x, x[0])), x


@case(whole(2, 3))
def sharding(x: Array) -> Any:
    """A constraint on sharding changes nothing."""
    mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ["devices"])
    return lax.with_sharding_constraint(x * 2, jax.NamedSharding(mesh, jax.P("devices"))) + 1


@case(ints(-(2**31), -7, 70000, 2**31 - 1, 5), ints(-1, 2, 70000, 1, 0))
def integer_overflow(a: Array, b: Array) -> Any:
    """Integers wrap, whatever is known of their ranges, and division never fails."""
    square = jnp.clip(a, 0, 70000) * jnp.clip(b, 0, 50000)
    return a + b > a, square < 0, abs(a), a @ b, lax.div(a, b), lax.rem(a, b), a.astype(jnp.uint8) * np.uint8(9)


@case(whole(2, 5, 4, 3), whole(7))
def pool_gradients(x: Array, line: Array) -> Any:
    """Windows that tie, overlap, leave gaps or lie in the padding, along inner and outer axes, and a least element."""

    def gradient(x: Array, window: Sequence[int], strides: Sequence[int], padding: Any, least: bool = False) -> Array:
        initial, pick = (jnp.inf, lax.min) if least else (-jnp.inf, lax.max)
        pooled, back = jax.vjp(lambda x: lax.reduce_window(x, initial, pick, window, strides, padding), x)
        return back(jnp.arange(1.0, pooled.size + 1).reshape(pooled.shape))[0]

    return (
        gradient(x, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"),
        gradient(x, (1, 3, 3, 1), (1, 2, 1, 1), "SAME"),
        gradient(x, (2, 1, 1, 2), (1, 3, 1, 1), "SAME", least=True),
        gradient(line, (2,), (3,), [(1, 2)]),
    )


@case(whole(2, 6, 6, 2) / 4, whole(3, 3, 2, 3) / 8, whole(2, 2, 1, 3) / 4, whole(12, 4) / 8, ints(3, 0), tolerance=1e-5)
def network_gradient(x: Array, first: Array, depthwise: Array, dense: Array, labels: Array) -> Any:
    """The loss of a small convolutional classifier, and its gradient for the input and each weight."""

    def loss(x: Array, first: Array, depthwise: Array, dense: Array) -> Array:
        layout = ("NHWC", "HWIO", "NHWC")
        y = jax.nn.relu(lax.conv_general_dilated(x, first, (1, 1), "SAME", dimension_numbers=layout))
        y = lax.reduce_window(y, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        y = lax.conv_general_dilated(y, depthwise, (2, 2), "SAME", dimension_numbers=layout, feature_group_count=3)
        logits = jax.nn.standardize(y.reshape(2, -1)) @ dense
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    return jax.value_and_grad(loss, (0, 1, 2, 3))(x, first, depthwise, dense)


@case(np.array([0x0123_4567_89AB_CDEF, 2**64 - 2], np.uint64), x64=True)
def bit_generators(state: Array) -> Any:
    """Each algorithm and width, at sizes that leave part of a block over, from a counter that is about to carry."""
    kinds = [((), np.uint32), ((3, 5), np.uint32), ((3, 2, 3), np.uint8), ((3, 3), np.uint16), ((5,), np.uint64)]
    return [lax.rng_bit_generator(state, *kind, algorithm) for algorithm in lax.RandomAlgorithm for kind in kinds]


@case(np.array([0, 42, 7, 9], np.uint32), tolerance=1e-5)
def rbg_keys(words: Array) -> Any:
    """JAX's two kinds of key that use the bit generator."""
    keys = [
        key for impl in ("rbg", "unsafe_rbg") for key in jax.random.split(jax.random.wrap_key_data(words, impl=impl))
    ]
    return [jax.random.bits(key, [3]) for key in keys[::2]], [jax.random.normal(key, [5]) for key in keys[1::2]]


@case(whole(2, 4, 3, 2, 3, 2), whole(2, 2, 2, 1, 2, 2), whole(2, 4, 2, 2, 1, 2, 1))
def convolution_4d(x: Array, grouped: Array, kernel: Array) -> Any:
    """Four and five spatial dimensions, with both kinds of group, strides, dilations and padding that crops."""
    padding = [(2, -1), (0, 0), (0, 1), (0, 0)]
    return (
        lax.conv_general_dilated(x, grouped, (2, 1, 2, 1), padding, (2, 1, 1, 1), (2, 1, 1, 1), feature_group_count=2),
        lax.conv_general_dilated(x[..., None], kernel, (1,) * 5, "VALID", batch_group_count=2),
    )


@case(whole(1, 4))
def collectives(x: Array) -> Any:
    """A map over one device, which exchanges with itself."""

    def local(x: Array) -> Any:
        gathered = lax.all_gather(x, "devices"), lax.all_to_all(x, "devices", 1, 0, tiled=True)
        sums = lax.psum(x, "devices"), lax.psum_scatter(x, "devices", tiled=True)
        return *gathered, *sums, lax.ppermute(x, "devices", [(0, 0)]), x + lax.axis_index("devices")

    mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ["devices"])
    return jax.shard_map(local, mesh=mesh, in_specs=jax.P("devices"), out_specs=jax.P("devices"), check_vma=False)(x)


def parts(results: Any) -> list[Array]:
    """Each complex result as two real ones."""
    return [part for x in jax.tree.leaves(results) for part in ([x.real, x.imag] if jnp.iscomplexobj(x) else [x])]


def adjoint(a: Array) -> Array:
    return a.conj().mT


def uneven(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    """Numbers without ties, so that rounding decides no pivot."""
    return np.random.default_rng(shape).normal(0, 2, shape).round(2).astype(dtype)


def solutions(a: Array, b: Array) -> Any:
    sides = [(True, True, False, False), (False, True, True, False), (True, False, True, True)]
    triangular = [
        lax.linalg.triangular_solve(
            a,
            b if left else b.mT,
            left_side=left,
            lower=lower,
            transpose_a=turned,
            conjugate_a=turned,
            unit_diagonal=unit,
        )
        for left, lower, turned, unit in sides
    ]
    tridiagonal = lax.linalg.tridiagonal_solve(a[:, 0], a[:, 1], a[:, 2], b)
    return parts([jnp.linalg.cholesky(a @ adjoint(a) + 1), triangular, lax.linalg.lu(a), tridiagonal])


def reflections(a: Array, b: Array) -> Any:
    stored, taus = jnp.linalg.qr(b, "raw")
    products = [lax.linalg.ormqr(stored.mT, taus, a, left=left) for left in (True, False)]
    similar = lax.linalg.hessenberg(a), lax.linalg.tridiagonal(a, lower=False)
    return parts([jnp.linalg.qr(b, "complete"), jax.scipy.linalg.qr(b.mT, pivoting=True), products, similar])


def jacobi_spectra(a: Array, b: Array) -> Any:
    """The phase of each vector is free, so only what does not depend on it is compared."""
    values, vectors = jnp.linalg.eigh(a, UPLO="U", symmetrize_input=False)
    u, s, vh = jnp.linalg.svd(b)
    rebuilt = (vectors * values[..., None, :]) @ adjoint(vectors), (u[..., : s.shape[-1]] * s[..., None, :]) @ vh
    return parts([values, abs(vectors), s, rebuilt, adjoint(u) @ u, jnp.linalg.svdvals(b.mT)])


@case(uneven(2, 4, 4), uneven(2, 4, 2), tolerance=1e-4)
def linear_systems(a: Array, b: Array) -> Any:
    """Cholesky's and the LU factorization, and triangular and tridiagonal systems, in batches."""
    return solutions(a, b), jnp.linalg.solve(a, b), jnp.linalg.slogdet(a), jnp.linalg.inv(a[0])


@case(uneven(2, 4, 4), uneven(2, 4, 3), tolerance=1e-5)
def orthogonal_factors(a: Array, b: Array) -> Any:
    """Householder's reflections have LAPACK's signs."""
    return reflections(a, b)


@case(uneven(2, 5, 5), uneven(2, 4, 3), tolerance=2e-5)
def eigenvalues_and_singular_values(a: Array, b: Array) -> Any:
    """The vectors have free signs, so their magnitudes and their products are compared."""
    return jacobi_spectra(a, b), jnp.linalg.pinv(b)


@case(uneven(2, 1, 3, 3, dtype=np.float64), uneven(2, 1, 3, 2, dtype=np.float64), tolerance=1e-12, x64=True)
def complex_matrices(a: Array, b: Array) -> Any:
    """Every factorization, of complex matrices of f64."""
    a, b = lax.complex(*a), lax.complex(*b)
    return solutions(a, b), reflections(a, b), jacobi_spectra(a, b)


@case(
    np.array([[1, 2, 3], [2, 4, 6], [0, 0, 0]], np.float32),
    np.array([1, 0, np.nan, 1e30, 1e-30], np.float32),
    tolerance=1e-5,
)
def hard_matrices(singular: Array, scales: Array) -> Any:
    """A batch of a singular matrix, zeros, NaN, and numbers whose squares overflow or underflow."""
    a, units = singular * scales[:, None, None], jnp.where(scales > 0, scales, 1)[:, None]
    u, s, vh = jnp.linalg.svd(a)
    q, r = jnp.linalg.qr(a[:, :, :1])
    values = s / units, jnp.linalg.eigvalsh(a) / units, r[:, 0] / units
    return values, u.mT @ u, vh @ vh.mT, q, lax.linalg.lu(singular), jnp.linalg.cholesky(a)


@case(uneven(8, 8), np.logspace(0, -15, 8, dtype=np.float32), tolerance=1e-5)
def graded_matrices(a: Array, grades: Array) -> Any:
    """Rows or columns so unequal that a ratio of their squared lengths overflows when it is squared."""
    u, s, vh = jnp.linalg.svd(jnp.stack([a * grades, a * grades[:, None]]))
    return s, (u * s[:, None]) @ vh, u.mT @ u


@case(uneven(2, 3, 3), tolerance=1e-4, shapes=["b, n, n"])
def polymorphic_matrices(a: Array) -> Any:
    """The shapes of a routine's results are among its operands."""
    return jnp.linalg.cholesky(a @ a.mT), jnp.linalg.qr(a), jnp.linalg.eigvalsh(a), jnp.linalg.svdvals(a)


@case(gaussian(3, 4), gaussian(2, 4), ints(2, 0))
def complex_indexing(z: Array, rows: Array, places: Array) -> Any:
    """Complex tensors are moved, gathered, scattered, sorted with a second key, reduced and carried through a scan."""
    moved = jnp.pad(z.T[::-1, ::2], 1, constant_values=2j), lax.dynamic_update_slice(z, rows, (places[0], places[1]))
    scattered = z.at[places].set(rows), z.at[places].add(rows), z.at[places].multiply(rows)
    ordered = *lax.sort((z.real.astype(np.int32) // 4, z, z * 1j), num_keys=2), z.max(0), z == z[0]
    scanned = lax.scan(lambda carry, row: (carry * row, carry.conj()), rows[0], z)
    return *moved, z[places], *scattered, *ordered, z.sum(1), z.prod(0), z.cumsum(1), z.cumprod(0), scanned


@case(gaussian(2, 3, 6), gaussian(6, 2), whole(2, 3))
def complex_products(z: Array, w: Array, x: Array) -> Any:
    """Short and long sums of products, with batches, with a real factor, and in a convolution."""
    convolved = lax.conv_general_dilated(z, w.reshape(2, 3, 2), (2,), [(1, 0)])
    return z @ w, jnp.einsum("bij,bik->bkj", z, z[..., :2]), x @ z, convolved, jnp.vdot(w, w)


@case(gaussian(8) * np.complex64(0.37 + 0.1j), gaussian(2, 4).ravel() * np.complex64(0.2 - 0.3j), tolerance=1e-5)
def complex_functions(z: Array, w: Array) -> Any:
    """The functions that C's library lacks."""
    unary = jnp.expm1, jnp.log1p, lax.rsqrt, lax.sign, jnp.square, jnp.angle, lambda z: 1 / (1 + jnp.exp(-z))
    return [function(z) for function in unary], z / w, z**w, lax.atan2(z, w), (z * 0) ** jnp.abs(w), z ** (w * 0)


@case(whole(48), gaussian(2, 3, 4), tolerance=1e-5)
def spectrogram(samples: Array, z: Array) -> Any:
    """A spectrogram, and inverses of spectra that no real signal has, to even and odd lengths."""
    frames = samples[jnp.arange(4)[:, None] * 8 + jnp.arange(20)] * jnp.hanning(20)
    inverses = jnp.fft.irfft(z), jnp.fft.irfft(z, 7), jnp.fft.irfftn(z), jnp.fft.ifft2(z)
    return jnp.abs(jnp.fft.rfft(frames)) ** 2, *inverses


def general_spectra(a: Array) -> Any:
    """The order of the eigenvalues is free, so they are sorted, and the vectors are checked by what defines them."""
    values, left, right = lax.linalg.eig(a)
    t, z = lax.linalg.schur(a)
    residuals = a @ right - right * values[:, None], adjoint(left) @ a - values[..., None] * adjoint(left)
    lengths = jnp.linalg.norm(left, axis=1), jnp.linalg.norm(right, axis=1)
    below = jnp.tril(t, -1 if jnp.iscomplexobj(a) else -2)
    return parts([jnp.sort(values.real + values.imag / 7), residuals, lengths, z @ t @ adjoint(z), below])


@case(np.stack([uneven(5, 5), np.roll(np.eye(5), 1, 0), np.tri(5), np.zeros((5, 5))], dtype=np.float32), tolerance=5e-5)
def general_eigenvalues(a: Array) -> Any:
    """Conjugate pairs, a cycle on which the usual shifts stall, one eigenvalue five times over, and zeros."""
    return general_spectra(a)


@case(uneven(2, 1, 4, 4, dtype=np.float64), np.array([1, -1001001, 1001001000, -1e9]), tolerance=1e-12, x64=True)
def complex_eigenvalues(a: Array, polynomial: Array) -> Any:
    """Of a complex matrix, and of a companion matrix that must be balanced: its roots are 1, 1000 and a million."""
    return general_spectra(lax.complex(*a)), jnp.sort(jnp.roots(polynomial, strip_zeros=False).real)


@case(whole(1, 6, 2), np.array([0, 42, 7, 9], np.uint32), shapes=["b, 2 * w, 2", "4"])
def polymorphic_calls(x: Array, key: Array) -> Any:
    """Random bits, a count of largest elements and a pool's gradient, whose shapes depend on unknown extents."""
    pooled = jax.grad(lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 1), (1, 2, 1), "SAME").sum())
    return lax.rng_bit_generator(key, x.shape), lax.approx_max_k(x, x.shape[1] // 2, 1)[0], pooled(x)
