"""The default rule of agreement: structure, shape, kind of number, then element by element."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from tandemfit.parity.cases import Case
from tandemfit.parity.leaves import kind_of, lacks_equality, paired_leaves

# By bits of precision. Each allows for the rounding of about a million operations in a row, and
# the one for doubles is still far below the error of a single float32 operation, 6e-8.
RELATIVE_TOLERANCE = {64: 1e-10, 32: 2e-5, 16: 5e-3}


class Mismatch(StrEnum):
    STRUCTURE = "structure"
    SHAPE = "shape"
    KIND = "kind"
    VALUES = "values"
    MUTATION = "mutation"
    EXCEPTION = "exception"
    NO_ANSWER = "no answer"
    RULE = "rule"


@dataclass(frozen=True)
class Difference:
    """One way in which two calls differ. `path` names the part of the result."""

    kind: Mismatch
    text: str
    path: str = "result"


@dataclass(frozen=True)
class Tolerance:
    """Floats agree if |left − right| ≤ atol + rtol · max(|left|, |right|)."""

    rtol: float | None = None
    atol: float = 0.0
    input_bits: int = 64

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not 0 <= value < np.inf:
                raise ValueError(f"{name} must be a finite number, zero or more, not {value!r}")

    def unequal(self, left: np.ndarray, right: np.ndarray, slack: Any = 0.0) -> np.ndarray:
        """Mark the elements that differ, in two arrays of one shape."""
        if left.dtype.kind not in "fc" and right.dtype.kind not in "fc":
            return _unequal_exactly(left, right)
        bits = min(self.input_bits, bits_of(left), bits_of(right))
        rtol = RELATIVE_TOLERANCE[bits] if self.rtol is None else self.rtol
        left, right = widen(left), widen(right)
        with np.errstate(all="ignore"):
            allowed = self.atol + slack + rtol * np.maximum(abs(left), abs(right))
            close = np.isfinite(left) & np.isfinite(right) & (abs(left - right) <= allowed)
        return np.asarray(~(close | (left == right) | (np.isnan(left) & np.isnan(right))))


def bits_of(array: np.ndarray) -> int:
    return min(64, np.finfo(array.dtype).bits) if array.dtype.kind in "fc" else 64


def input_bits(case: Case) -> int:
    """The lowest precision among the inputs, which bounds that of the result."""
    return min((bits_of(array) for _, array in case.numbers("fc")), default=64)


def widen(array: np.ndarray) -> np.ndarray:
    return array.astype(complex if array.dtype.kind == "c" else float, copy=False)


def find_difference(
    left: Any,
    right: Any,
    tolerance: Tolerance,
    *,
    root: str = "result",
    slack: Callable[[str], Any] | None = None,
) -> Difference | None:
    """The first difference between two values, or None.

    `slack(path)` gives a further allowance for each element, and is asked only when needed.
    """
    for path, first, second in paired_leaves(left, right, root):
        if isinstance(first, str):
            return Difference(Mismatch.STRUCTURE, f"{path} is {first} against {second}", path)
        if first.shape != second.shape:
            text = f"{path} has shape {first.shape} against {second.shape}"
            return Difference(Mismatch.SHAPE, text, path)
        if not first.size:
            continue
        if kind_of(first) != kind_of(second):
            text = f"{path} is {kind_of(first)} against {kind_of(second)}"
            return Difference(Mismatch.KIND, text, path)
        lower, higher = sorted((bits_of(first), bits_of(second)))
        if lower < min(higher, tolerance.input_bits) and tolerance.rtol is None:
            text = f"{path} is {first.dtype} against {second.dtype}"
            return Difference(Mismatch.KIND, text, path)
        unequal = tolerance.unequal(first, second)
        if slack and first.dtype.kind in "fc" and unequal.any():
            unequal = tolerance.unequal(first, second, slack(path))
        if unequal.any():
            return Difference(Mismatch.VALUES, _explain(path, first, second, unequal), path)
    return None


def identical(left: Any, right: Any) -> bool:
    return find_difference(left, right, Tolerance(rtol=0.0)) is None


def holds_values(result: Any) -> bool:
    """Whether there is anything in `result` but None, NaN and empty containers."""
    for _, leaf, _ in paired_leaves(result, result, ""):
        if isinstance(leaf, str):
            continue
        if leaf.dtype.kind in "fc":
            if not np.isnan(leaf).all():
                return True
        elif leaf.size and leaf.flat[0] is not None:
            return True
    return False


def _unequal_exactly(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if left.dtype.kind in "mM":
        return np.asarray((left != right) & ~(np.isnat(left) & np.isnat(right)))
    if left.dtype != object and right.dtype != object:
        return np.asarray(left != right)
    pairs = zip(left.ravel().tolist(), right.ravel().tolist(), strict=True)
    return np.array([not _equal_objects(*pair) for pair in pairs], bool).reshape(left.shape)


def _equal_objects(left: Any, right: Any) -> bool:
    if left is right:
        return True
    try:
        if lacks_equality(left):  # a random generator, say, against its copy
            return pickle.dumps(left) == pickle.dumps(right)
        return bool(np.all(left == right))
    except (TypeError, ValueError, AttributeError, pickle.PicklingError):
        return False


def _explain(path: str, left: np.ndarray, right: np.ndarray, unequal: np.ndarray) -> str:
    places = np.flatnonzero(unequal)
    errors = _relative_errors(left.ravel()[places], right.ravel()[places])

    def line(rank: int) -> str:
        place = int(places[rank])
        index = [int(axis) for axis in np.unravel_index(place, left.shape)]
        error = f" (relative error {errors[rank]:.2g})" if 0 < errors[rank] < np.inf else ""
        return f"{path}{index or ''} is {left.item(place)!r} against {right.item(place)!r}{error}"

    if left.size == 1:
        return line(0)
    return (
        f"{places.size} of {left.size} elements of {path} differ\n"
        f"first: {line(0)}\nworst: {line(int(errors.argmax()))}"
    )


def _relative_errors(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if left.dtype.kind not in "iufc" or right.dtype.kind not in "iufc":
        return np.zeros(left.shape)
    left, right = widen(left), widen(right)
    with np.errstate(all="ignore"):
        errors = abs(left - right) / np.maximum(abs(left), abs(right))
    return np.where(np.isnan(errors), np.inf, errors)
