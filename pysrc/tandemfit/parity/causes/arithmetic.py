"""Causes that lie in the languages' arithmetic. Each check gives its evidence, or None."""

import math

import numpy as np

from tandemfit.parity.causes.evidence import Evidence, is_whole
from tandemfit.parity.differences import RELATIVE_TOLERANCE, Tolerance, bits_of, input_bits, widen

FACTORS = {
    math.log(10): "ln 10, as between natural and decimal logarithms",
    math.log(2): "ln 2, as between natural and binary logarithms",
    math.log2(10): "log2(10), as between binary and decimal logarithms",
    math.pi / 180: "π/180, as between degrees and radians",
    -1.0: "−1",
}


def random_stream(seen: Evidence) -> str | None:
    if seen.ours is None:
        return None
    habit = "Draw random numbers in Python, and pass them to both sides."
    again = seen.ours_on(seen.case)
    if again is not None and again.size and not seen.same(again, seen.ours):
        return f"{seen.we.name} gives another result when it is called again. {habit}"
    seeds = [int(one) for _, one in seen.case.numbers("iu") if not one.ndim and 0 <= one < 2**32]
    for seed in seeds if seen.aligned else ():
        for source in (np.random.default_rng, np.random.RandomState):
            for draw in ("random", "standard_normal"):
                if seen.same(getattr(source(seed), draw)(seen.ours.shape), seen.ours):
                    return (
                        f"{seen.we.name} returns NumPy's stream for the seed {seed}, which no "
                        f"generator in Julia repeats. {habit}"
                    )
    return None


def overflow(seen: Evidence) -> str | None:
    ours, theirs = seen.differing
    if not ours.size or ours.dtype.kind == "f" or theirs.dtype.kind == "f":
        return None
    arrays = [theirs, *(array for _, array in seen.case.numbers("iu"))]
    pairs = list(zip(ours.tolist(), theirs.tolist(), strict=True))
    for bits in sorted({64, 32, *(8 * array.itemsize for array in arrays)}, reverse=True):
        if all((true - cut) % 2**bits == 0 and abs(cut) < abs(true) for true, cut in pairs) and all(
            -(2 ** (bits - 1)) <= cut < 2**bits for _, cut in pairs
        ):
            return f"{seen.they.name}'s result is {seen.we.name}'s wrapped around at {bits} bits."
    return None


def remainder_sign(seen: Evidence) -> str | None:
    ours, theirs = seen.differing
    if not (ours.size and np.all(np.sign(ours) * np.sign(theirs) < 0)):
        return None
    divisors = widen(ours - theirs)
    inputs = [widen(array).ravel() for _, array in seen.case.numbers()]
    given = any(np.isin(np.float32(divisors), np.float32(array)).all() for array in inputs)
    fixed = seen.same(divisors, np.full_like(divisors, divisors[0])) and any(
        np.isin(ours, np.mod(array, divisors[0])).all() for array in inputs
    )
    if given or fixed:
        return (
            "The results differ by exactly the divisor, and have opposite signs. "
            "Python's `%` is Julia's `mod`; Julia's `%` is `rem`."
        )
    return None


def division_rounding(seen: Evidence) -> str | None:
    ours, theirs = seen.differing
    if not (is_whole(ours) and np.all(ours < 0) and seen.same(ours + 1, theirs)):
        return None
    if _has_halves_only(seen) or not seen.agree_on(seen.case.map_numbers(abs)):
        return None
    return (
        "Only negative results differ, each by 1, and the sides agree on positive inputs. "
        "Python's `//` rounds down, like Julia's `fld`; `div` and `÷` round towards zero."
    )


def rounding_of_halves(seen: Evidence) -> str | None:
    if _has_halves_only(seen):
        return (
            "The sides agree once inputs that end in .5 are moved a little either way. "
            "`round` takes halves to the even neighbour in both languages."
        )
    return None


def _has_halves_only(seen: Evidence) -> bool:
    def moved(step: float) -> bool:
        case = seen.case.map_numbers(lambda x: np.where(x % 1 == 0.5, x + step, x), "f")
        return seen.agree_on(case)

    halves = seen.any_input(lambda array: array % 1 == 0.5, "f")
    return halves and is_whole(seen.differing[0]) and moved(0.01) and moved(-0.01)


def single_precision(seen: Evidence) -> str | None:
    ours, theirs = seen.ours, seen.theirs
    if not seen.aligned or ours.dtype.kind != "f" or theirs.dtype.kind != "f":
        return None
    if input_bits(seen.case) < 64 or bits_of(ours) < 64:
        return None
    scale = np.abs(ours[np.isfinite(ours)]).max(initial=0)
    close = not Tolerance(0.0, RELATIVE_TOLERANCE[32] * scale).unequal(ours, theirs).any()
    if close and bits_of(theirs) == 32:
        return f"{seen.they.name} returns float32, and is right to that precision."
    if close and _fits_float32(theirs) and not is_whole(theirs) and not _fits_float32(ours):
        return f"Every value from {seen.they.name} is a float32 number, right to that precision."
    rounded = seen.case.map_numbers(lambda array: widen(array.astype(np.float32)), "f")
    if close and seen.same(seen.ours_on(rounded), theirs):
        return f"{seen.we.name} gives {seen.they.name}'s result on inputs rounded to float32."
    return None


def _fits_float32(array: np.ndarray) -> bool:
    return np.array_equal(array.astype(np.float32), array, equal_nan=True)


def variance_divisor(seen: Evidence) -> str | None:
    ours, theirs = seen.differing
    counts = set()
    for _, array in seen.case.numbers() if ours.size else ():
        whole = [int(array)] if not array.ndim and array.dtype.kind != "f" else []
        counts |= {*array.shape, array.size, *whole}
    for count in sorted(count for count in counts if count > 1):
        for power, form in ((1.0, "n/(n − 1)"), (0.5, "√(n/(n − 1))")):
            if seen.same(widen(ours) * (count / (count - 1)) ** power, theirs):
                return (
                    f"{seen.they.name}'s result is {seen.we.name}'s times {form}, with n = {count}."
                    " NumPy's `var` and `std` divide by n, Julia's by n − 1."
                )
    return None


def domain_error(seen: Evidence) -> str | None:
    if seen.ours is None or seen.ours.dtype.kind not in "fc":
        return None
    if "DomainError" in str(seen.their_outcome.error) and (
        seen.ours.dtype.kind == "c" or np.isnan(seen.ours).any()
    ):
        return (
            f"{seen.they.name} raises a DomainError where {seen.we.name} leaves the real numbers. "
            "`sqrt(-1.0)` and `log(-1.0)` are NaN in NumPy, and errors in Julia."
        )
    return None


def nan_handling(seen: Evidence) -> str | None:
    def filled(array: np.ndarray) -> np.ndarray:
        fillers = 0.75 + np.arange(array.size, dtype=array.dtype).reshape(array.shape)
        return np.where(np.isnan(array), fillers, array)

    if seen.any_input(np.isnan, "f") and seen.agree_on(seen.case.map_numbers(filled, "f")):
        return (
            "The sides agree once each NaN in the input is replaced by a number. "
            "Julia's `max` passes NaN on; Python's keeps whichever value came first."
        )
    return None


def negative_zero(seen: Evidence) -> str | None:
    present = seen.any_input(lambda array: (array == 0) & np.signbit(array), "f")
    if present and seen.agree_on(seen.case.map_numbers(lambda array: array + 0.0, "f")):
        return "The sides agree once each -0.0 in the input is 0.0. Julia sorts -0.0 first."
    return None


def integer_division(seen: Evidence) -> str | None:
    ours, theirs = seen.differing
    if not is_whole(theirs) or ours.dtype.kind != "f" or is_whole(ours):
        return None
    if seen.same(np.floor(ours), theirs) or seen.same(np.trunc(ours), theirs):
        return f"{seen.they.name}'s result is {seen.we.name}'s without its fraction."
    return None


def matrix_product(seen: Evidence) -> str | None:
    squares = [array for _, array in seen.case.numbers("iufc") if array.ndim == 2]
    for first in squares:
        for second in squares:
            if not first.shape == second.shape == first.T.shape:
                continue
            if seen.same(first * second, seen.ours) and seen.same(first @ second, seen.theirs):
                return (
                    f"{seen.we.name} multiplies element by element, {seen.they.name} as matrices. "
                    "NumPy's `*` is Julia's `.*`."
                )
    return None


def conjugate(seen: Evidence) -> str | None:
    habit = "Julia's `'` and `dot` conjugate; NumPy's `.T` and `dot` do not."
    for position, array in seen.case.numbers("c"):
        if seen.same(seen.ours_on(seen.case.with_number(position, array.conj())), seen.theirs):
            return f"{seen.we.name} gives the other result when an input is conjugated. {habit}"
    return None


def constant_factor(seen: Evidence) -> str | None:
    for factor, meaning in FACTORS.items() if seen.aligned and seen.differing[0].size else ():
        if seen.same(widen(seen.ours) * factor, seen.theirs):
            return f"{seen.they.name}'s result is {seen.we.name}'s times {meaning}."
    return None


def bytes_for_characters(seen: Evidence) -> str | None:
    if all(part.isascii() for part in seen.case.parts() if isinstance(part, str)):
        return None

    def plain(part: object) -> object:
        return part.encode("ascii", "replace").decode() if isinstance(part, str) else part

    if seen.agree_on(seen.case.map(plain)):
        return (
            "The sides agree once the text is plain ASCII. "
            "Python indexes text by character, Julia by byte."
        )
    return None
