"""Stable regression along a sequence of penalty strengths."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tandemfit.estimators import options
from tandemfit.estimators.cross_validated import StableRegressorCV
from tandemfit.estimators.inputs import read_training
from tandemfit.methods.outcome import announce
from tandemfit.methods.stable.backends import fit_path
from tandemfit.methods.stable.certificate import Objective
from tandemfit.methods.stable.grid import default_grid
from tandemfit.methods.stable.result import certify
from tandemfit.reference.sample import Floats


@dataclass(frozen=True)
class StablePath:
    """One entry per strength, strongest first. `coefs` is alphas by features."""

    alphas: Floats
    coefs: Floats
    intercepts: Floats
    objectives: Floats
    gaps: Floats
    feature_names: Sequence[str] | None


def stable_path(
    X: Any,
    y: Any,
    alphas: int | Sequence[float] | Floats = 20,
    *,
    sample_weight: Any = None,
    train_fraction: float = 0.7,
    penalty: str | None = "lasso",
    l1_ratio: float = 0.5,
    loss: str = "absolute",
    fit_intercept: bool = True,
    standardize: bool = True,
    tol: float | None = None,
    max_iter: int = 200,
    time_limit: float = 600.0,
    backend: str = "julia",
    transport: str | None = None,
    n_jobs: int | None = None,
) -> StablePath:
    """Fit `StableRegressor` at each of `alphas`, or at that many from the default grid.

    The data cross to Julia once, each fit starts from the one before, and each is certified.
    """
    given = StableRegressorCV(
        alphas,
        train_fraction=train_fraction,
        penalty=penalty,
        l1_ratio=l1_ratio,
        loss=loss,
        fit_intercept=fit_intercept,
        standardize=standardize,
        tol=tol,
        max_iter=max_iter,
        time_limit=time_limit,
        backend=backend,
        transport=transport,
        n_jobs=n_jobs,
    )
    engine, grid = options.read_engine(given), options.read_alphas(given)
    settings = options.read_settings(given, options.read_loss(given, options.REGRESSION_LOSSES))
    training = read_training(X, y, sample_weight, settings.intercept, engine.threads)
    sample, columns = training.sample, training.columns
    if isinstance(grid, int):
        grid = default_grid(sample, columns, settings, grid)
    fits = [
        certify(Objective(sample, columns, alpha, settings), fit)
        for alpha, fit in zip(grid.tolist(), fit_path(sample, grid, settings, engine), strict=True)
    ]
    announce(*max((fit.status, fit.gap) for fit in fits))
    return StablePath(
        alphas=grid,
        coefs=np.array([fit.coef for fit in fits]),
        intercepts=np.array([fit.intercept for fit in fits]),
        objectives=np.array([fit.objective for fit in fits]),
        gaps=np.array([fit.gap for fit in fits]),
        feature_names=training.names,
    )
