"""Measure how much of a difference rounding can explain, for each element on its own.

A relative tolerance alone rejects a right port wherever terms cancel, and an absolute one accepts
a wrong port wherever values are small. So the reference is run again on nudged inputs:

- Coarse nudges give each element's sensitivity to the input. The element may be off by what a few
  roundings of the input would do to it. As the nudge is far larger than those roundings, a jump
  (a floor, a tie, a threshold) earns only a tiny share of its height.
- Nudges of a few last bits show the noise in an element that is zero for every input, such as a
  sum of residuals. That allowance never exceeds rounding at the scale of the data.

Only the reference is probed, so an unstable port cannot excuse itself.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tandemfit.parity.cases import Case
from tandemfit.parity.differences import RELATIVE_TOLERANCE, bits_of, input_bits, widen
from tandemfit.parity.leaves import paired_leaves

DRAWS = 6
COARSE_NUDGE = {64: 2.0**-24, 32: 2.0**-8, 16: 2.0**-3}
ROUNDINGS = 16  # times the square root of the number of inputs, as errors add like a random walk
NOISE_MARGIN = 32
NOISE_CEILING = 1024


class RoundingProbe:
    """Called with a path in the result, gives the allowance for each element there."""

    def __init__(
        self, reference: Callable[[Case], Any], case: Case, result: Any, root: str = "result"
    ) -> None:
        self._root = root
        self._reference = reference
        self._case = case
        self._result = result

    def __call__(self, path: str) -> Any:
        return self._allowances.get(path, 0.0)

    @functools.cached_property
    def _allowances(self) -> dict[str, np.ndarray]:
        case = self._case
        if not any(array.ndim for _, array in case.numbers("fc")):
            case = case.map_numbers(lambda array: widen(array) if array.ndim else array, "iu")
        inputs = [array for _, array in case.numbers("fc")]
        if not inputs:
            return {}
        bits = input_bits(case)
        epsilon = float(np.finfo(f"float{bits}").eps)
        count = sum(array.size for array in inputs)
        backward_error = min(ROUNDINGS * count**0.5 * epsilon, RELATIVE_TOLERANCE[bits])
        generator = np.random.default_rng(0)

        def scatter(size: float | None) -> list[Case]:
            nudge = functools.partial(_nudge, size=size, generator=generator)
            return [case.map_numbers(nudge, "fc") for _ in range(DRAWS)]

        size = COARSE_NUDGE[bits]
        with np.errstate(all="ignore"):
            # Errors that all point one way, as in a sorted sum, add up faster and need less room.
            upward = case.map_numbers(lambda array: array + size / ROUNDINGS * abs(array), "fc")
            coarse = self._changes([upward, *scatter(size)])
            fine = self._changes(scatter(None))
            scale = sum(_finite(abs(widen(array))).sum() for array in inputs)
            allowances = {}
            for path, leaf, _ in paired_leaves(self._result, self._result, self._root):
                if _is_float(leaf):
                    largest = _finite(abs(leaf)).max(initial=scale)
                    ceiling = NOISE_CEILING * epsilon * largest
                    noise = NOISE_MARGIN * fine.get(path, 0.0)
                    allowances[path] = np.maximum(
                        coarse.get(path, 0.0) * (backward_error / size),
                        np.where(noise <= ceiling, noise, 0.0),
                    )
        return allowances

    def _changes(self, cases: list[Case]) -> dict[str, np.ndarray]:
        """The largest change of each element over `cases`."""
        changes: dict[str, np.ndarray] = {}
        for case in cases:
            for path, before, after in paired_leaves(
                self._result, self._reference(case), self._root
            ):
                if _is_float(before) and _is_float(after) and before.shape == after.shape:
                    change = _finite(abs(widen(after) - widen(before)))
                    changes[path] = np.maximum(changes.get(path, 0.0), change)
        return changes


def _nudge(array: np.ndarray, size: float | None, generator: np.random.Generator) -> np.ndarray:
    """Equal values move together, so ties stay ties and a symmetric matrix stays symmetric."""
    if size is None:
        size = 2 * float(np.finfo(f"float{bits_of(array)}").eps)
    distinct, inverse = np.unique(array, return_inverse=True)
    factors = 1 + size * generator.standard_normal(distinct.size)
    return np.asarray(array * factors[inverse].reshape(array.shape), dtype=array.dtype)


def _finite(array: Any) -> np.ndarray:
    return np.where(np.isfinite(array), array, 0.0)


def _is_float(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray) and leaf.dtype.kind in "fc"
