"""Refuse numbers that no solver can use, and say where they are."""

from collections.abc import Sequence

import numpy as np

from tandemfit.reference.sample import Floats, Mask

# Squares and their sums must stay within float64.
LARGEST = 1e100


def first_place(wrong: Mask, names: Sequence[str] | None = None) -> str:
    """Where the first True lies, and how many more there are."""
    row, *column = (int(i) for i in np.unravel_index(int(wrong.argmax()), wrong.shape))
    place = f"row {row}"
    if column:
        place += f", column {column[0] if names is None else repr(names[column[0]])}"
    others = int(wrong.sum()) - 1
    return f"{place} (counting from 0)" + (f", and in {others:,} more places" if others else "")


def require_usable(
    values: Floats, label: str, names: Sequence[str] | None = None, visible: bool = False
) -> None:
    """Require finite values that can be squared; if `visible`, differences that can be, too."""
    low, high = values.min(), values.max()
    if low >= -LARGEST and high <= LARGEST:
        if visible and 0 < high - low < 1 / LARGEST:
            raise ValueError(
                f"{label} varies by less than {1 / LARGEST:g}, which is too small to square; "
                "change its unit"
            )
        return
    for what, wrong in (
        ("NaN", np.isnan(values)),
        ("infinity", np.isinf(values)),
        (f"a value too large to square (beyond {LARGEST:g})", np.abs(values) > LARGEST),
    ):
        if wrong.any():
            raise ValueError(f"{label} contains {what} at {first_place(wrong, names)}")


def require_visible(X: Floats, column: int, names: Sequence[str] | None) -> None:
    """Require a column that seems constant to be so."""
    label = f"column {column if names is None else repr(names[column])} of X"
    require_usable(X[:, column], label, visible=True)
