"""Fit a linear model, and judge the answer in the same way for every back end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tandemfit.methods.engine import Engine
from tandemfit.methods.finite import require_usable
from tandemfit.methods.linear import wide
from tandemfit.methods.linear.backends import estimate
from tandemfit.methods.linear.information import Information
from tandemfit.methods.separation import separating_columns
from tandemfit.reference.linear.problem import Estimate, Family, Problem, uncentered
from tandemfit.reference.sample import Floats, Indices, Mask, Status


@dataclass(frozen=True, slots=True)
class LinearFit:
    """A fit that holds no rows. `point` has a row for each score: intercept, then coefficients.

    `information` is None with no fewer columns than rows. `separating` is None if a finite optimum
    exists, and otherwise lists the columns along which the fit runs off; the intercept may suffice.
    """

    point: Floats
    information: Information | None
    rank: int
    rows: int
    total_weight: float
    loss: float
    pearson: float
    status: Status
    gap: float
    iterations: int
    separating: Indices | None


def solve(problem: Problem, engine: Engine, names: Sequence[str] | None = None) -> LinearFit:
    X, solved = problem.sample.X, problem
    tall = X.shape[0] > X.shape[1]
    if tall:
        found = estimate(problem, engine, names)
        point = found.point
    else:
        require_usable(X, "X", names)
        point, solved, found = wide.solve_in_row_space(replace(problem, lasso=0.0), engine)
    information = Information(found.R, found.center, solved.ridge, problem.intercept)
    separating = None
    if _may_separate(problem) and not _is_certainly_finite(solved, found, information):
        separating = separating_columns(X, _observed(problem), problem.intercept, point)
    if problem.lasso > 0 and not tall:
        point, found = wide.solve_by_growing(problem, engine)
    elif problem.lasso == 0 and tall and separating is None:
        point = information.shortest(point)
    return LinearFit(
        point,
        information if tall else None,
        information.rank,
        len(X),
        problem.sample.total_weight,
        found.loss,
        found.pearson,
        found.status,
        found.decrement / found.scale if found.scale > 0 else np.inf,
        found.iterations,
        separating,
    )


def _may_separate(problem: Problem) -> bool:
    if problem.family in (Family.GAUSSIAN, Family.GAMMA):
        return False
    return not problem.ridge.any()


def _observed(problem: Problem) -> Mask:
    """The outcomes that each row shows. A proportion or a positive count shows both of two."""
    y = problem.sample.y
    if problem.family is Family.MULTINOMIAL:
        return y[:, None] == np.arange(problem.outputs + 1)
    return np.column_stack([(y < 1) | (problem.family is Family.POISSON), y > 0])


def _is_certainly_finite(problem: Problem, found: Estimate, information: Information) -> bool:
    """Whether the fit itself rules separation out.

    If the last Newton step moves no score by as much as ½, the linearised residuals after it keep
    their signs and are orthogonal to every column, which no separated data allow (Stiemke's lemma).
    Each move is at most √decrement ‖Bᵀz‖. Bounding each |zⱼ| by its column's norm spares a pass.
    """
    kept = (found.R.diagonal() != 0).reshape(problem.outputs, -1)
    if not kept.all():
        # A skipped column must repeat others in X itself, and not merely have lost its curvature.
        if (kept != kept[0]).any() or kept[0, 0] != problem.intercept:
            return False
        vectors = information.dependencies
        raw, size = (
            uncentered(vectors, found.center),
            np.sqrt(found.squares / len(problem.sample.y)),
        )
        for vector, slack in zip(raw, 1e-8 * np.abs(vectors) @ size, strict=True):
            if slack and np.abs(problem.sample.X @ vector[1:] + vector[0]).max() > slack:
                return False
    with np.errstate(all="ignore"):
        roots = information.inverse_root().reshape(*kept.shape, -1)
        allowed = np.sqrt(np.divide(0.05, max(found.decrement, 1e-15 * found.scale)))
        if (
            np.sqrt(np.einsum("kij,kij->ki", roots, roots)) @ np.sqrt(found.squares)
        ).max() < allowed:
            return True
        return all(
            np.linalg.norm(Z @ root, axis=1).max() < allowed
            for _, Z in problem.designs(found.center)
            for root in roots
        )
