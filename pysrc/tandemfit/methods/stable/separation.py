"""Whether an unpenalised classifier's coefficients can grow without raising any loss."""

import numpy as np

from tandemfit.methods import separation
from tandemfit.methods.columns import Columns
from tandemfit.reference.sample import Floats, Indices, Sample
from tandemfit.reference.stable.problem import Settings


def separating_columns(
    sample: Sample, columns: Columns, settings: Settings, dual: Floats
) -> Indices:
    """The columns of a direction that raises some margins and lowers none, if there is one."""
    # Such a direction is orthogonal to every row that has a positive multiplier at the optimum.
    pulling = dual > 1e-6 * sample.weights
    if pulling.any() and Columns(sample[pulling], settings.intercept).rank == columns.rank:
        return np.empty(0, np.intp)
    observed = sample.y[:, None] == [-1, 1]
    found = separation.separating_columns(sample.X, observed, settings.intercept)
    return np.empty(0, np.intp) if found is None else found
