"""One solve of a linear model, whichever back end runs it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from tandemfit.methods.engine import Engine
from tandemfit.methods.finite import LARGEST, require_usable, require_visible
from tandemfit.reference.glm import fit_glm
from tandemfit.reference.linear.least_squares import fit_least_squares
from tandemfit.reference.linear.problem import Estimate, Family, Problem
from tandemfit.reference.sample import Floats, Status

MOST_COEFFICIENTS = 10_000
_NONE = np.empty(0)
_LEAST_SQUARES, _LIKELIHOOD, _JUMP = range(3)  # values of Julia's `Route`


def estimate(problem: Problem, engine: Engine, names: Sequence[str] | None = None) -> Estimate:
    """Solve, or raise a ValueError that names an unusable value in X."""
    X = problem.sample.X
    if problem.order > MOST_COEFFICIENTS + problem.outputs:
        raise ValueError(
            f"the model has {problem.order:,} coefficients; the limit is {MOST_COEFFICIENTS:,}"
        )
    if engine.backend != "julia":  # our own solver notices such values in passing
        require_usable(X, "X", names)
    if engine.backend == "numpy":
        solver = fit_least_squares if problem.is_least_squares else fit_glm
        found = solver(problem, _intercepts(problem))
    else:
        found = _call(problem, engine)
    if not found.squares.max() + np.abs(found.center).max() < LARGEST:
        require_usable(X, "X", names)
        if np.isnan(found.squares[0]):
            raise ValueError("the loss overflows; change the unit of y, the weights or the offset")
    for column in np.flatnonzero(found.squares[1:] < LARGEST**-2).tolist():
        require_visible(X, column, names)
    return found


def _call(problem: Problem, engine: Engine) -> Estimate:
    route = _LEAST_SQUARES if problem.is_least_squares else _LIKELIHOOD
    options = (
        _JUMP if engine.backend == "jump" else route,
        int(problem.family),
        bool(problem.intercept),
        float(problem.lasso),
        float(problem.tolerance),
        int(problem.max_iterations),
        int(engine.threads),
    )
    sample = problem.sample
    weight, offset = (_NONE if part is None else part for part in (sample.weight, problem.offset))
    arrays = (sample.X, sample.y, weight, offset, problem.ridge, _intercepts(problem))
    point, center, squares, R, figures = engine.call(
        "call_fit_linear", *arrays, options, collect=problem.order > 600
    )
    loss, pearson, scale, decrement, status, iterations = figures.tolist()
    point = point.reshape(problem.outputs, -1)
    return Estimate(
        point, center, squares, R, loss, pearson, scale, decrement, Status(status), int(iterations)
    )


def _intercepts(problem: Problem) -> Floats:
    """Where the scores start: at the fit that uses no column, or near it."""
    if not problem.intercept:
        return np.zeros(problem.outputs)
    sample, offset, family = problem.sample, problem.offset, problem.family
    y, total = sample.y, sample.total_weight
    if family is Family.MULTINOMIAL:
        counts = np.log(np.bincount(y.astype(np.intp), sample.weight))
        return counts[1:] - counts[0]
    shift = 0.0 if offset is None else sample.weights @ offset / total
    mean = (y.sum() if sample.weight is None else sample.weight @ y) / total
    if family is Family.GAUSSIAN:
        return np.array([(y[0] if abs(mean - y[0]) < 1e-13 * abs(mean) else mean) - shift])
    if family is Family.BINOMIAL:
        return np.array([np.log((mean + 1e-12) / (1 - mean + 1e-12)) - shift])
    if offset is not None and family is Family.GAMMA:
        return np.array([logsumexp(np.log(y) - offset, b=sample.weights / total)])
    if offset is not None:
        shift = logsumexp(offset, b=sample.weights / total)
    return np.array([np.log(mean or 1.0) - shift])
