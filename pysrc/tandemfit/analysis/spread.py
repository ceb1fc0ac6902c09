"""Stability scores: standard deviations across fits to different resamples, a row for each fit.

These are the three spreads of Bertsimas, Dunn and Paskov, "Stable Classification", JMLR 2022.
"""

import numpy as np

from tandemfit.reference.sample import Floats


def root_mean_square(deviations: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(deviations))))


def linear_prediction_spread(coefs: Floats, intercepts: Floats, X: Floats) -> float:
    """The root mean square over X's rows of the predictions' deviation, without forming them."""
    center = X.mean(axis=0)
    root = np.linalg.qr(X - center, mode="r") / np.sqrt(len(X))
    parts = np.column_stack([intercepts + coefs @ center, coefs @ root.T])
    return float(np.sqrt(parts.var(axis=0, ddof=1).sum()))


def coefficient_spread(coefs: Floats, column_deviations: Floats) -> float:
    """The root mean square deviation of the coefficients of unit-variance columns."""
    return root_mean_square(coefs.std(axis=0, ddof=1) * column_deviations)


def alpha_spread(alphas: Floats) -> float | None:
    """The deviation of the chosen strength in decades; None if it was ever zero."""
    return float(np.log10(alphas / alphas[0]).std(ddof=1)) if alphas.all() else None
