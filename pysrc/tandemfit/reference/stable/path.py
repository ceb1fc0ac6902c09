"""Stable fits at a sequence of penalty strengths."""

from time import perf_counter

import numpy as np
from scipy.linalg import qr

from tandemfit.reference.sample import Floats, Indices, Sample
from tandemfit.reference.stable.design import Design, standardized
from tandemfit.reference.stable.interior_point import Problem, interior_point
from tandemfit.reference.stable.problem import Fit, Settings

# A step factors a matrix of order p + 2, whatever the number of rows.
MOST_COLUMNS = 10_000


def fit_path(sample: Sample, alphas: Floats, settings: Settings) -> list[Fit]:
    """For each alpha, minimise (the sum of the k largest losses) + alpha * penalty(coef)."""
    if sample.X.shape[1] > MOST_COLUMNS:
        raise ValueError(
            f"X has {sample.X.shape[1]:,} columns, and backend='numpy' takes at most "
            f"{MOST_COLUMNS:,}; use backend='julia'"
        )
    design = standardized(sample, settings)
    return [_fit(design, float(alpha), settings) for alpha in alphas]


def _independent_columns(design: Design) -> Indices:
    R, order = qr(design.Z / design.noise, mode="r", pivoting=True)
    return np.sort(order[: np.count_nonzero(np.abs(R.diagonal()) > np.sqrt(len(design.Z)))])


def _fit(design: Design, alpha: float, settings: Settings) -> Fit:
    started = perf_counter()
    columns = np.flatnonzero(design.Z.any(axis=0)) if alpha > 0 else _independent_columns(design)
    problem = Problem(
        np.asfortranarray(design.Z[:, columns]),
        design.target,
        design.weight,
        design.k,
        settings.loss,
        alpha * design.l1[columns],
        alpha * design.l2[columns],
    )
    iterate, status, count = interior_point(problem, settings.tolerance, settings.max_iterations)
    v = np.zeros(design.Z.shape[1])
    v[columns] = iterate.point[:-1]
    dual, share = iterate.duals(iterate.rows.multiplier)
    return Fit(
        *design.rule(v),
        dual=dual * (design.loss_unit / design.target_scale),
        share=share * design.weight_scale,
        status=status,
        gap=max(iterate.gap() - iterate.rounding(), 0.0) / iterate.objective(),
        iterations=count,
        build_seconds=0.0,
        solve_seconds=perf_counter() - started,
    )
