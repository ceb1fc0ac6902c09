"""Name the cause of a disagreement, where an experiment bears it out.

A check passes only if undoing the suspected mistake gives the other side's result. It must then
pass again on every variation of the input that fails too, which weeds out coincidences.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np

from tandemfit.parity.cases import Case
from tandemfit.parity.causes import arithmetic, layout
from tandemfit.parity.causes.evidence import Cause, Evidence
from tandemfit.parity.differences import Mismatch
from tandemfit.parity.judge import Judge, Trial

__all__ = ["Cause", "find_cause"]

MAX_SECONDS = 10.0

Check = Callable[[Evidence], str | None]

# The more specific of two checks that can both pass comes first.
CHECKS: tuple[tuple[str, Check], ...] = (
    ("random streams", arithmetic.random_stream),
    ("a domain error", arithmetic.domain_error),
    ("integer overflow", arithmetic.overflow),
    ("single precision", arithmetic.single_precision),
    ("an extra axis", layout.extra_axis),
    ("a transpose", layout.transpose),
    ("the reshape order", layout.reshape_order),
    ("a matrix product", arithmetic.matrix_product),
    ("the other axis", layout.other_axis),
    ("a complex conjugate", arithmetic.conjugate),
    ("the sign of a remainder", arithmetic.remainder_sign),
    ("integer division of negatives", arithmetic.division_rounding),
    ("the rounding of halves", arithmetic.rounding_of_halves),
    ("the variance's divisor", arithmetic.variance_divisor),
    ("an index off by one", layout.index_base),
    ("the end point of a range", layout.range_end),
    ("the handling of NaN", arithmetic.nan_handling),
    ("negative zero", arithmetic.negative_zero),
    ("the order of ties", layout.order_of_ties),
    ("an index off by one", layout.shifted_argument),
    ("an index off by one", partial(layout.skipped_element, end="first")),
    ("an index off by one", partial(layout.skipped_element, end="last")),
    ("an index off by one", layout.shifted_result),
    ("reversed order", layout.reversed_order),
    ("a dropped fraction", arithmetic.integer_division),
    ("a constant factor", arithmetic.constant_factor),
    ("text beyond ASCII", arithmetic.bytes_for_characters),
)


def find_cause(judge: Judge, failure: Trial) -> Cause | None:
    assert failure.difference is not None
    if failure.difference.kind is Mismatch.MUTATION:
        return Cause(
            "a change in place",
            "The input differs after the call. Look for `!` and `.=` in Julia, `+=` in NumPy.",
        )
    deadline = perf_counter() + MAX_SECONDS
    with np.errstate(all="ignore"):
        trials = (judge.probe(case) for case in _variations(failure.case))
        others = [
            trial
            for trial in trials
            if trial and trial.difference and trial.fails_like(failure)
            if trial.difference.path == failure.difference.path
        ]
        for name, check in CHECKS:
            for flipped in (False, True):
                if perf_counter() > deadline:
                    return None
                # An experiment may not suit these values, such as integers beyond any float.
                with contextlib.suppress(ValueError, TypeError, OverflowError):
                    evidence = check(Evidence(judge, failure, flipped))
                    if evidence and all(check(Evidence(judge, one, flipped)) for one in others):
                        return Cause(name, evidence)
    return None


def _variations(case: Case) -> Iterator[Case]:
    """Inputs that keep what mistakes feed on (signs, ties, halves, NaN) but little else."""
    yield case.map_numbers(lambda array: array * 3 if array.ndim else array)
    yield case.map_numbers(lambda array: np.sort(array) if array.ndim == 1 else array)
    yield case.map_numbers(lambda array: np.sort(array)[::-1] if array.ndim == 1 else array)
    yield case.map_numbers(lambda array: array + 2 * np.sign(array), "f")
    yield case.map_numbers(lambda array: array if array.ndim else array + np.sign(array), "iu")
    yield case.map_numbers(
        lambda array: np.concatenate([array, array[:1]]) if array.ndim == 1 else array
    )
