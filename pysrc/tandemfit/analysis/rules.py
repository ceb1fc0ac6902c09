"""Describe a set of rows by the leaves of a shallow tree, in the data's own names and values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from tandemfit.reference.sample import Floats, Mask

_FOLDS = 5
_LEAST_LEAF_SHARE = 0.03

# For each column that a path tests, the greatest rank that it excludes below, and includes above.
Bounds = dict[int, tuple[int | None, int | None]]


def describe_by_tree(
    X: Floats, labels: list[str], mask: Mask, max_depth: int
) -> tuple[pd.DataFrame, float]:
    """The leaves, and the cross-validated AUC of such a tree.

    The tree sees ranks, since scikit-learn's rounds to float32 and takes values within 1e-7 for
    equal, which would hide a column of timestamps or of tiny numbers.
    """
    levels, columns = zip(*(np.unique(column, return_inverse=True) for column in X.T), strict=True)
    ranks = np.column_stack(columns)
    tree = DecisionTreeClassifier(
        max_depth=max_depth, min_samples_leaf=_LEAST_LEAF_SHARE, random_state=0
    )
    leaves = pd.Series(mask).groupby(tree.fit(ranks, mask).apply(ranks))
    rules = {
        leaf: " and ".join(_condition(labels[j], levels[j], *ends) for j, ends in bounds.items())
        or "all rows"
        for leaf, bounds in _paths(tree.tree_, 0, {})
    }
    table = pd.DataFrame({"rule": rules, "rows": leaves.size(), "hardest": leaves.mean()})
    table = table.sort_values("hardest", ascending=False, kind="stable", ignore_index=True)
    return table, _held_out_auc(tree, ranks, mask)


def _paths(tree: Any, node: int, bounds: Bounds) -> Iterator[tuple[int, Bounds]]:
    if tree.children_left[node] < 0:
        yield node, bounds
        return
    column, cut = int(tree.feature[node]), int(tree.threshold[node])
    low, high = bounds.get(column, (None, None))
    yield from _paths(tree, tree.children_left[node], {**bounds, column: (low, cut)})
    yield from _paths(tree, tree.children_right[node], {**bounds, column: (cut, high)})


def _condition(label: str, levels: Floats, low: int | None, high: int | None) -> str:
    if high is None:
        assert low is not None
        return f"{label} > {_cut(levels, low)}"
    upper = f"{label} <= {_cut(levels, high)}"
    return upper if low is None else f"{_cut(levels, low)} < {upper}"


def _cut(levels: Floats, rank: int) -> str:
    """The shortest number that parts `levels[rank]` from the next, so a printed rule is exact."""
    below, above = levels[rank : rank + 2].tolist()
    for digits in range(1, 17):
        for value in (below, (below + above) / 2):
            if below <= (short := float(f"{value:.{digits}g}")) < above:
                return repr(short).removesuffix(".0")
    return repr(below)


def _held_out_auc(tree: Any, ranks: Any, mask: Mask) -> float:
    """Equal rows share a fold, or the tree would be tested on what it had seen."""
    twins = np.unique(ranks, axis=0, return_inverse=True)[1].ravel()
    fold = np.random.default_rng(0).permutation(twins.max() + 1)[twins] % _FOLDS
    areas = []
    for number in range(_FOLDS):
        held = fold == number
        if np.unique(mask[held]).size == np.unique(mask[~held]).size == 2:
            chances = tree.fit(ranks[~held], mask[~held]).predict_proba(ranks[held])[:, 1]
            areas.append(roc_auc_score(mask[held], chances))
    return float(np.mean(areas)) if areas else np.nan
