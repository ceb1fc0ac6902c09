"""The linear models as the cross-check sees them: their tasks, and when two answers agree."""

from dataclasses import replace
from typing import Any

import numpy as np

from tandemfit.data.generators import KINDS, regression
from tandemfit.data.hard_inputs import hard_inputs
from tandemfit.methods.engine import Engine
from tandemfit.methods.linear.result import LinearFit, solve
from tandemfit.methods.method import Method
from tandemfit.reference.linear.problem import Family, Problem
from tandemfit.reference.sample import Floats, Sample, Status

# Scores are unique even where coefficients are not. Our solvers end on a Newton step, which leaves
# rounding error alone; Clarabel stops at a gap of 1e-13, and is allowed nearly its root.
TOLERANCES = {"numpy": 1e-9, "julia": 1e-9, "jump": 1e-7}

Answer = tuple[LinearFit, float]


def _solve(problem: Problem, engine: Engine) -> Answer:
    return solve(problem, engine), TOLERANCES[engine.backend]


def _fits_agree(reference: Answer, other: Answer, problem: Problem) -> str | None:
    (left, _), (right, tolerance) = reference, other
    if left.separating is not None or right.separating is not None:
        if left.separating is not None and right.separating is not None:
            return None
        return f"the separating columns are {left.separating} and {right.separating}"
    for fit in (left, right):
        if fit.status is not Status.OPTIMAL:
            return f"a solve ended as {fit.status.name.lower()}"
    if left.rank != right.rank:
        return f"the ranks are {left.rank} and {right.rank}"
    X = problem.sample.X
    apart = left.point - right.point
    terms = np.abs(X) @ np.abs(left.point[:, 1:].T) + np.abs(left.point[:, 0])
    size = np.abs(problem.sample.y).max() if problem.family is Family.GAUSSIAN else 1.0
    miss = np.abs(X @ apart[:, 1:].T + apart[:, 0])
    if (miss > tolerance * (size or 1.0) + 1e-13 * terms).any():
        return f"the coefficients are {left.point} and {right.point}"
    return None


def _task(X: Floats, y: Floats, ridge: float = 0.0, weight: Any = None, **more: Any) -> Problem:
    return Problem(Sample(X, y, weight), np.full(X.shape[1], ridge), **more)


def _least_squares_cases() -> dict[str, Problem]:
    X, y = regression("normal", 300, 5)
    return {
        "weights": _task(X, y, weight=np.random.default_rng(0).uniform(0.1, 3, 300)),
        "no intercept": _task(X, y, intercept=False),
        "ridge": _task(X, y, 30.0),
        "lasso": _task(X, y, lasso=100.0),
        "wide lasso": _task(*regression("normal", 15, 70), lasso=3.0),
        "noise in X": _task(X, y, -30.0),
        **{kind: _task(*regression(kind, 600, 6)) for kind in KINDS},
        **{name: _task(*data) for name, data in hard_inputs().items()},
    }


def _likelihood_cases(family: Family) -> dict[str, Problem]:
    random = np.random.default_rng(0)

    def draw(X: Floats) -> Problem:
        score = (X[:, 0] - X[:, 0].mean()) / X[:, 0].std()
        y = {
            Family.GAUSSIAN: random.normal(score),
            Family.BINOMIAL: 1.0 * (random.logistic(score) > 0),
            Family.POISSON: 1.0 * random.poisson(np.exp(score)),
            Family.GAMMA: random.gamma(2, np.exp(score)),
            Family.MULTINOMIAL: 1.0 * np.digitize(random.logistic(score), [-1, 1]),
        }[family]
        return _task(X, y, family=family, outputs=1 + (family is Family.MULTINOMIAL))

    plain, hard = draw(regression("normal", 300, 4)[0]), hard_inputs()
    weighted = replace(plain.sample, weight=random.uniform(0.1, 3, 300))
    awkward = ("a column plus 2", "columns 12 orders apart", "year and mileage")
    cases = {
        "plain": plain,
        "ridge": replace(plain, ridge=np.full(4, 10.0)),
        "weights": replace(plain, sample=weighted),
        "no intercept": replace(plain, intercept=False),
        **{name: draw(hard[name][0]) for name in awkward},
    }
    if family is not Family.MULTINOMIAL:
        cases["offset"] = replace(plain, offset=random.normal(0, 0.3, 300))
    if family is Family.BINOMIAL:
        cases["separated"] = _task(
            np.array([[1.0], [2], [2]]), np.array([1.0, 0, 1]), family=family
        )
    return {f"{family.name.lower()}, {name}": problem for name, problem in cases.items()}


def _declare(name: str, *families: Family) -> Method:
    def cases() -> dict[str, Problem]:
        return {key: task for one in families for key, task in _likelihood_cases(one).items()}

    return Method(name, ("julia", "jump"), _solve, _fits_agree, cases)


LEAST_SQUARES = Method(
    "least squares", ("julia", "jump"), _solve, _fits_agree, _least_squares_cases
)
LOGISTIC = _declare("logistic regression", Family.BINOMIAL, Family.MULTINOMIAL)
GLM = _declare("generalised linear models", Family.GAUSSIAN, Family.POISSON, Family.GAMMA)
