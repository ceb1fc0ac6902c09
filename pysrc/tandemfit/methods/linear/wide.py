"""Problems with no fewer columns than rows, restated with few columns."""

from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from tandemfit.methods.engine import Engine
from tandemfit.methods.linear.backends import estimate
from tandemfit.reference.linear.problem import Estimate, Problem
from tandemfit.reference.sample import Floats, Status


def solve_in_row_space(problem: Problem, engine: Engine) -> tuple[Floats, Problem, Estimate]:
    """The point, and the smaller problem with its estimate.

    The shortest fit and the ridge fit lie in the span of the rows, and rotating keeps their norm.
    """
    X, center = problem.sample.X, problem.center()
    Q, T = qr(np.subtract(X, center, order="C").T, mode="economic", overwrite_a=True)
    left, values, right = np.linalg.svd(T.T)
    noise = np.finfo(float).eps * (max(X.shape) * values[0] + len(X) * np.linalg.norm(center))
    values[values <= noise] = 0.0
    rank = max(np.count_nonzero(values), 1)
    sample = replace(problem.sample, X=left[:, :rank] * values[:rank])
    smaller = replace(problem, sample=sample, ridge=problem.ridge[:rank])
    found = estimate(smaller, engine)
    coef = found.point[:, 1:] @ right[:rank] @ Q.T
    return np.column_stack([found.point[:, 0] - coef @ center, coef]), smaller, found


def solve_by_growing(problem: Problem, engine: Engine) -> tuple[Floats, Estimate]:
    """The lasso on a growing set of columns, until no other column has reason to enter."""
    sample, point = problem.sample, np.zeros(len(problem.ridge) + 1)
    center, chosen = problem.center(), np.zeros(1, np.intp)
    for _ in range(problem.max_iterations):
        part = replace(sample, X=sample.X[:, chosen])
        found = estimate(replace(problem, sample=part, ridge=problem.ridge[chosen]), engine)
        point[:] = 0.0
        point[np.append(0, chosen + 1)] = found.point[0]
        pull = sample.weights * (sample.y - point[0] - sample.X @ point[1:])
        excess = np.abs(pull @ sample.X - pull.sum() * center) - problem.lasso * (1 + 1e-9)
        excess[chosen] = 0.0
        if excess.max() <= 0:
            return point[None], found
        entering = np.argsort(-excess)[: max(len(sample.y) // 2, len(chosen) // 4, 1)]
        chosen = np.union1d(chosen, entering[excess[entering] > 0])
    return point[None], replace(found, status=Status.ITERATION_LIMIT)
