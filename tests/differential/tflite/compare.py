"""How results differ from the expected ones."""

from collections.abc import Sequence

import numpy as np

from .graph import Array


def difference(got: Array, expected: Array, tolerance: float) -> str | None:
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"is {got.dtype}{list(got.shape)}, not {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind in "fc":
        largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        wrong = ~np.isclose(got, expected, rtol=0, atol=tolerance * largest, equal_nan=True).ravel()
    else:
        wrong = (got != expected).ravel()
    if not wrong.any():
        return None
    places = np.flatnonzero(wrong)[:4]
    return f"has {wrong.sum()} of {wrong.size} wrong: {got.ravel()[places]} for {expected.ravel()[places]} at {places}"


def first_difference(results: Sequence[Array], expected: Sequence[Array], tolerance: float) -> str | None:
    problems = (difference(got, right, tolerance) for got, right in zip(results, expected, strict=True))
    return next((f"result {number} {problem}" for number, problem in enumerate(problems) if problem), None)
