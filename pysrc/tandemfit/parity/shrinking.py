"""Look for a smaller input on which the two sides fail in the same way."""

from collections.abc import Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from tandemfit.parity.cases import Case, is_numeric
from tandemfit.parity.differences import identical
from tandemfit.parity.judge import Judge, Trial

MAX_SECONDS = 5.0
MAX_TRIALS = 600
FEW = 12  # up to this many elements, each is dropped or simplified on its own


def shrink(judge: Judge, failure: Trial) -> Trial:
    """Take the first smaller case that still fails, and start again, until none does."""
    deadline = perf_counter() + MAX_SECONDS
    trials = 0
    candidates = _smaller_cases(failure.case)
    while trials < MAX_TRIALS and perf_counter() < deadline:
        if (candidate := next(candidates, None)) is None:
            break
        if identical(candidate.by_name(), failure.case.by_name()):
            continue
        trials += 1
        trial = judge.probe(candidate)
        if trial and trial.fails_like(failure):
            failure, candidates = trial, _smaller_cases(candidate)
        elif trial and (trial.left.unanswered or trial.right.unanswered):
            break
    return failure


def _smaller_cases(case: Case) -> Iterator[Case]:
    parts = case.parts()
    # Axes of one length probably belong together, like the rows of X and y.
    lengths = {length for part in parts for length in _shape(part)}
    for length in sorted(lengths, reverse=True):
        for kept in _subsets(length):
            yield case.map(partial(_cut_all, length=length, kept=kept))
    for position, part in enumerate(parts):
        for axis, length in enumerate(_shape(part)):
            for kept in _subsets(length):
                yield case.with_part(position, _cut(part, axis, kept))
    for position, array in case.numbers():
        for simpler in _simpler_values(array):
            yield case.with_number(position, simpler)


def _shape(part: Any) -> tuple[int, ...]:
    if isinstance(part, str):
        return (len(part),)
    return part.shape if isinstance(part, np.ndarray) else ()


def _subsets(length: int) -> Iterator[np.ndarray]:
    """Ever larger parts of an axis. It is never emptied: that raises other questions."""
    indices = np.arange(length)
    for pieces in sorted({2, 4, min(length, FEW)}):
        if 1 < pieces <= length:
            for dropped in reversed(np.array_split(indices, pieces)):
                yield np.delete(indices, dropped)


def _cut(part: Any, axis: int, kept: np.ndarray) -> Any:
    if isinstance(part, str):
        return "".join(part[index] for index in kept)
    return part.take(kept, axis)


def _cut_all(part: Any, length: int, kept: np.ndarray) -> Any:
    for axis, size in enumerate(_shape(part)):
        if size == length:
            part = _cut(part, axis, kept)
    return part


def _simpler_values(array: np.ndarray) -> Iterator[np.ndarray]:
    """Each proposal is strictly simpler, so the search ends. Signs are kept, and no value becomes
    zero, since a function that wants a positive number need not cope with anything else."""
    if is_numeric(array, "f"):
        with np.errstate(all="ignore"):
            proposals = [np.round(array, digits) for digits in (0, 1, 3)]
    else:
        unit = np.sign(array)
        proposals = [unit, unit * (abs(array) // 2), array - unit]
    for proposal in proposals:
        kept = np.where((proposal != 0) & np.isfinite(proposal), proposal, array)
        changed = np.flatnonzero((kept != array) & ~np.isnan(array))
        if changed.size:
            yield kept
        for index in changed if 1 < changed.size <= FEW else ():
            single = array.copy()
            single.flat[index] = kept.flat[index]
            yield single
