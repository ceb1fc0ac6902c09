"""Read a classifier's labels, of any type."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from tandemfit.estimators.inputs import read_target
from tandemfit.methods.finite import first_place
from tandemfit.reference.sample import Floats


def read_labels(y: Any) -> tuple[NDArray[Any], Floats]:
    """The classes in order, at least two, and each row's place among them."""
    labels = np.asarray(read_target(y))
    if not len(labels):
        raise ValueError("y has no rows")
    if labels.dtype.kind in "biuf":  # two whole numbers, the usual case, need no sorting
        ends = np.array([labels.min(), labels.max()])
        second = labels == ends[1]
        if (
            np.isfinite(ends).all()
            and not (ends % 1).any()
            and (second != (labels == ends[0])).all()
        ):
            return ends, second.astype(float)
    if labels.dtype.kind in "fO" and (missing := pd.isna(labels)).any():
        raise ValueError(f"y contains NaN or a missing label at {first_place(missing)}")
    if labels.dtype.kind == "f" and (infinite := np.isinf(labels)).any():
        raise ValueError(f"y contains infinity at {first_place(infinite)}")
    try:
        classes = np.unique(labels)
    except TypeError:
        raise ValueError("y mixes labels of types that cannot be put in order") from None
    if classes.dtype.kind not in "biuU":
        check_classification_targets(classes if len(classes) <= 2 else labels)
    if len(classes) < 2:
        raise ValueError(f"y holds only one class, {classes[0]}; a classifier needs two")
    return classes, np.searchsorted(classes, labels).astype(float)
