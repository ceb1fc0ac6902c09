"""Predicted against observed statistics, for each feature and each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tandemfit.estimators.inputs import Rows
from tandemfit.estimators.linear.summary import Report
from tandemfit.reference.sample import Floats


def moment_report(
    rows: Rows,
    observed: Floats,
    predicted: Floats,
    names: Sequence[str],
    groups: Any,
    classes: Any,
    note: str,
) -> Report:
    """`observed` and `predicted` have a column for each of `classes`, or just one."""
    X, weights = rows.sample.X, rows.sample.weights
    both = np.hstack([observed, predicted]) * weights[:, None]
    index = [("overall", "mean"), *(("feature", name) for name in names)]
    sums = [both.sum(axis=0)[None], X.T @ both]
    totals = [np.full(len(index), weights.sum())]
    for prefix, values in _groupings(groups, len(X) if rows.kept is None else len(rows.kept)):
        codes, levels = pd.factorize(rows.of_kept(values), sort=True, use_na_sentinel=False)
        index += [("group", f"{prefix}{level}" if prefix else level) for level in levels]
        sums.append(np.column_stack([np.bincount(codes, column) for column in both.T]))
        totals.append(np.bincount(codes, weights))
    total = np.concatenate(totals)
    seen, expected = np.hsplit(np.vstack(sums) / total[:, None], 2)
    tables = [
        pd.DataFrame(
            {"weight": total, "observed": left, "predicted": right, "difference": right - left},
            index=pd.MultiIndex.from_tuples(index, names=["kind", "name"]),
        )
        for left, right in zip(seen.T, expected.T, strict=True)
    ]
    table = tables[0] if len(tables) == 1 else pd.concat(tables, keys=classes, names=["class"])
    meaning = "A feature's row is the mean of feature × outcome; a group's is its mean outcome."
    return Report("Predicted against observed moments", table, {"rows": len(X)}, (meaning, note))


def _groupings(groups: Any, count: int) -> list[tuple[str, Any]]:
    if groups is None:
        return []
    if isinstance(groups, pd.DataFrame):
        found = [(f"{name} = ", column.to_numpy()) for name, column in groups.items()]
    else:
        found = [("", np.asarray(groups))]
    for _, values in found:
        if values.shape != (count,):
            raise ValueError(
                f"groups must hold one label for each of the {count:,} rows, or be a DataFrame of "
                f"such columns, not of shape {values.shape}"
            )
    return found
