"""Check the stable estimators' options, and turn them into settings and an engine."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import cpu_count

from tandemfit.methods.engine import ALL_THREADS, TOLERANCES, Engine
from tandemfit.reference.sample import Floats
from tandemfit.reference.stable.problem import Loss, Settings

REGRESSION_LOSSES = {"absolute": Loss.ABSOLUTE, "squared": Loss.SQUARED}
CLASSIFICATION_LOSSES = {"logistic": Loss.LOGISTIC, "hinge": Loss.HINGE}
PENALTIES = ("lasso", "ridge", "elasticnet", None)


def one_of(name: str, value: Any, allowed: Collection[str | None]) -> Any:
    if not isinstance(value, str | None) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def number(name: str, value: Any, low: float, high: float = math.inf, above: bool = False) -> float:
    """`value` as a finite float from `low` (or `above` it) to `high`."""
    real = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not (real and low <= value <= high and value < math.inf) or (above and value == low):
        limits = f"{'above' if above else 'at least'} {low:g}"
        limits += f" and at most {high:g}" if high < math.inf else ""
        raise ValueError(f"{name} must be a finite number {limits}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, low: int) -> int:
    whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not whole or value < low:
        raise ValueError(f"{name} must be a whole number of at least {low}, not {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def read_engine(options: Any) -> Engine:
    jobs = getattr(options, "n_jobs", None)
    if jobs is None:
        threads = ALL_THREADS
    elif isinstance(jobs, Integral) and jobs < 0:
        threads = max(cpu_count() + 1 + int(jobs), 1)
    else:
        threads = whole_number("n_jobs", jobs, 1)
    return Engine(options.backend, options.transport, threads)


def read_settings(options: Any, loss: Loss) -> Settings:
    """`options` has the estimators' parameters as attributes; its back end must be valid."""
    penalty = one_of("penalty", options.penalty, PENALTIES)
    l1_ratio = number("l1_ratio", getattr(options, "l1_ratio", 1.0), 0, 1)
    tolerance = TOLERANCES[options.backend] if options.tol is None else options.tol
    return Settings(
        loss=loss,
        train_fraction=number("train_fraction", options.train_fraction, 0, 1, above=True),
        l1_ratio={"ridge": 0.0, "elasticnet": l1_ratio}.get(penalty, 1.0),
        intercept=flag("fit_intercept", options.fit_intercept),
        standardize=flag("standardize", options.standardize),
        tolerance=number("tol", tolerance, 0, 1, above=True),
        max_iterations=whole_number("max_iter", options.max_iter, 1),
        seconds=number("time_limit", options.time_limit, 0, above=True),
    )


def read_loss(options: Any, losses: dict[str, Loss]) -> Loss:
    return losses[one_of("loss", options.loss, losses)]


def read_alpha(options: Any) -> float:
    alpha = number("alpha", options.alpha, 0)
    return 0.0 if options.penalty is None else alpha


def read_alphas(options: Any) -> int | Floats:
    """The size of the default grid, or the user's strengths with the strongest first."""
    alphas = options.alphas
    if options.penalty is None:
        return np.zeros(1)
    if np.ndim(alphas) == 0:
        return whole_number("alphas", alphas, 1)
    if np.ndim(alphas) > 1 or not len(alphas):
        raise ValueError(f"alphas must be a count or a list of numbers, not {alphas!r}")
    return np.array(sorted((number("each of alphas", alpha, 0) for alpha in alphas), reverse=True))
