"""Whether an unpenalised classifier's coefficients can grow without raising any loss."""

import numpy as np
from scipy.optimize import linprog

from tandemfit.methods.columns import Columns
from tandemfit.reference.sample import Floats, Indices, Sample
from tandemfit.reference.stable.design import standardized
from tandemfit.reference.stable.problem import Settings


def separating_columns(
    sample: Sample, columns: Columns, settings: Settings, dual: Floats
) -> Indices:
    """The columns of a direction that raises some margins and lowers none, if there is one."""
    # Such a direction is orthogonal to every row that has a positive multiplier at the optimum.
    pulling = dual > 1e-6 * sample.weights
    if pulling.any() and Columns(sample[pulling], settings.intercept).rank == columns.rank:
        return np.empty(0, np.intp)
    Z = standardized(sample, settings).Z
    # Of the directions that gain a mean margin of 1, the shortest in the 1-norm uses few columns.
    both = np.hstack([Z, -Z])
    cost = np.tile(np.append(np.ones(Z.shape[1] - 1), 0.0), 2)
    found = linprog(cost, A_ub=-both, b_ub=np.zeros(len(Z)), A_eq=both.mean(axis=0)[None], b_eq=[1])
    if not found.success:
        return np.empty(0, np.intp)
    size = found.x.reshape(2, -1).sum(axis=0)[:-1]
    return np.flatnonzero(size > 1e-7 * size.max())
