"""Least squares when X is measured with errors of a known variance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tandemfit.methods.engine import Engine
from tandemfit.methods.linear.result import LinearFit, solve
from tandemfit.reference.linear.problem import Problem
from tandemfit.reference.sample import Floats


def solve_corrected(
    problem: Problem, noise: Floats, engine: Engine, names: Sequence[str] | None = None
) -> LinearFit:
    """Such errors act as a ridge penalty of Σw · noise, so the correction is a negative one."""
    plain = solve(replace(problem, ridge=0 * noise, lasso=0.0), engine, names)
    inflation = plain.total_weight * noise
    _require_room(plain, inflation, names)
    return solve(replace(problem, ridge=problem.ridge - inflation), engine, names)


def about_mean(score_root: Floats, fit: LinearFit, noise: Floats) -> Floats:
    """A root of the rows' gradients' products, once the correction has centred those gradients."""
    mean = np.append(0.0, noise * fit.point[0, 1:]) * fit.total_weight / np.sqrt(fit.rows)
    along = np.linalg.lstsq(score_root.T, mean)[0]
    return score_root - np.outer(along, mean) / (1 + np.sqrt(max(1 - along @ along, 0.0)))


def _require_room(plain: LinearFit, inflation: Floats, names: Sequence[str] | None) -> None:
    """The columns must vary more than their noise does, in every direction."""
    information = plain.information
    if information is None:
        raise ValueError("noise_variance is too large: the correction needs more rows than columns")
    exact = information.undetermined[1:] & (inflation > 0)
    if exact.any():
        column, remedy = int(exact.argmax()), "it is constant or repeats others, so it has no noise"
    else:
        left, values, _ = np.linalg.svd(
            np.sqrt(inflation)[:, None] * information.inverse_root()[1:]
        )
        if values[0] ** 2 < 1 - 1e-8:
            return
        column = int(np.abs(left[:, 0]).argmax())
        remedy = f"the data allow less than {values[0] ** -2:.3g} times the variance given"
    raise ValueError(
        "noise_variance is too large for the data, most of all in column "
        f"{column if names is None else repr(names[column])}: {remedy}"
    )
