"""Causes that put right values in wrong places. Each check gives its evidence, or None."""

import numpy as np

from tandemfit.parity.causes.evidence import Evidence, is_whole


def extra_axis(seen: Evidence) -> str | None:
    if seen.ours is None or seen.theirs is None or seen.ours.ndim == seen.theirs.ndim:
        return None
    if seen.same(seen.ours.squeeze(), seen.theirs.squeeze()):
        return "The results agree once axes of length 1 are dropped. Julia's `dims=` keeps them."
    return None


def transpose(seen: Evidence) -> str | None:
    if seen.ours is not None and seen.ours.ndim > 1 and seen.same(seen.ours.T, seen.theirs):
        return "Each result is the transpose of the other."
    return None


def reshape_order(seen: Evidence) -> str | None:
    ours, theirs = seen.ours, seen.theirs
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return None
    habit = "NumPy reshapes row by row, Julia column by column."
    if ours.ndim > 1 and seen.same(ours.ravel("C"), theirs.ravel("F")):
        return f"One result read by rows equals the other read by columns. {habit}"
    for position, array in seen.case.numbers():
        if array.ndim > 1 and ours.size >= array.size:
            by_columns = seen.case.with_number(position, array.ravel("F").reshape(array.shape))
            if seen.same(seen.ours_on(by_columns), theirs):
                return f"{_gives(seen)} when its input is read by columns. {habit}"
    return None


def other_axis(seen: Evidence) -> str | None:
    for position, array in seen.case.numbers("iufc") if seen.theirs is not None else ():
        if array.ndim == 2:
            answer = seen.ours_on(seen.case.with_number(position, array.T))
            if answer is not None and any(
                seen.same(candidate.squeeze(), seen.theirs.squeeze())
                for candidate in (answer, answer.T)
            ):
                return (
                    f"{_gives(seen)} when an input is transposed. NumPy's axis=0 is Julia's dims=1."
                )
    return None


def index_base(seen: Evidence) -> str | None:
    if not (seen.aligned and is_whole(seen.ours) and seen.same(seen.ours + 1, seen.theirs)):
        return None
    if seen.ours.min() < 0:
        return None

    def points_into_input(position: int, part: np.ndarray | str) -> bool:
        """An index moves when its input is rearranged. A count stays."""
        if isinstance(part, str):
            size, variants = len(part), [part[-1:] + part[:-1], part[::-1]]
            cases = [seen.case.with_part(position, text) for text in variants]
        else:
            size = part.size
            cases = [seen.case.with_part(position, np.roll(part, 1))]
        return seen.ours.max() <= size and any(
            (moved := seen.ours_on(case)) is not None
            and not seen.same(moved, seen.ours)
            and seen.same(moved + 1, seen.theirs_on(case))
            for case in cases
        )

    for position, part in enumerate(seen.case.parts()):
        sequence = isinstance(part, str) or (isinstance(part, np.ndarray) and part.ndim)
        if sequence and points_into_input(position, part):
            return (
                f"Every value from {seen.they.name} is greater by 1, and the values follow "
                "positions in the input. Python counts from 0, Julia from 1."
            )
    return None


def shifted_argument(seen: Evidence) -> str | None:
    for position, array in seen.case.numbers("iu"):
        # Only a number that can index another input, or bound a count, is suspect.
        if not array.size or (array.ndim and not _can_index(seen, position, array)):
            continue
        for step, word in ((1, "raised"), (-1, "lowered")):
            shifted = seen.case.with_number(position, array.astype(np.int64) + step)
            if seen.same(seen.theirs_on(shifted), seen.ours):
                subject = "an array of indices" if array.ndim else f"the argument {array}"
                return (
                    f"{seen.they.name} gives {seen.we.name}'s result when {subject} is {word} by "
                    "1. Python counts from 0 and leaves out the end of a range; Julia does neither."
                )
    return None


def _can_index(seen: Evidence, position: int, indices: np.ndarray) -> bool:
    others = (array for other, array in seen.case.numbers("biufc") if other != position)
    return indices.min() >= 0 and any(
        array.ndim and indices.max() <= array.size for array in others
    )


def range_end(seen: Evidence) -> str | None:
    if seen.ours is None or seen.theirs is None or not (seen.ours.ndim and seen.theirs.ndim):
        return None
    for end, rest in (("end", seen.theirs[:-1]), ("start", seen.theirs[1:])):
        if seen.same(seen.ours, rest):
            return (
                f"The results agree but for one more element at the {end} of {seen.they.name}'s. "
                "Julia's ranges include their end, and Python's do not."
            )
    return None


def skipped_element(seen: Evidence, end: str) -> str | None:
    lengths = {len(array) for _, array in seen.case.numbers() if array.ndim and len(array) > 2}
    kept = slice(1, None) if end == "first" else slice(-1)
    for length in sorted(lengths):

        def cut(array: np.ndarray, length: int = length) -> np.ndarray:
            return array[kept] if array.shape[:1] == (length,) else array

        if seen.same(seen.ours_on(seen.case.map_numbers(cut)), seen.theirs):
            return f"{_gives(seen)} when the {end} element of its input is left out."
    return None


def shifted_result(seen: Evidence) -> str | None:
    if not (seen.aligned and seen.ours.ndim and len(np.unique(seen.ours[1:])) > 2):
        return None
    if seen.same(seen.ours[1:], seen.theirs[:-1]):
        return f"Element i + 1 from {seen.we.name} is element i from {seen.they.name}, throughout."
    return None


def reversed_order(seen: Evidence) -> str | None:
    if seen.ours is None or seen.ours.ndim != 1 or seen.ours.size < 3:
        return None
    return (
        "Each result is the other backwards." if seen.same(seen.ours[::-1], seen.theirs) else None
    )


def order_of_ties(seen: Evidence) -> str | None:
    for position, array in seen.case.numbers():
        distinct, tied = np.unique(array, return_inverse=True)
        if distinct.size == array.size or not np.isfinite(array).all():
            continue
        untied = array.ravel().argsort(kind="stable").argsort()
        with_ties, without_ties = (
            seen.case.with_number(position, (ranks + 1).astype(array.dtype).reshape(array.shape))
            for ranks in (np.sort(array, axis=None).searchsorted(distinct)[tied], untied)
        )
        if seen.still_fails_on(with_ties) and seen.agree_on(without_ties):
            return (
                "With the input replaced by its ranks, the sides disagree while equal values "
                "stay equal, and agree once they do not. Reversing a stable sort reverses its "
                "ties; Julia's `rev=true` keeps them in order."
            )
    return None


def _gives(seen: Evidence) -> str:
    return f"{seen.we.name} gives {seen.they.name}'s result"
