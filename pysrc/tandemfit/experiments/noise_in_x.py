"""Noise in the features acts as a ridge penalty, and a known noise variance can be taken out."""

from collections.abc import Callable

import numpy as np

from tandemfit import LinearRegressor
from tandemfit.experiments.experiment import Experiment, Finding, Trial
from tandemfit.experiments.measure import Array, Measure, mean
from tandemfit.experiments.plots import Plot, Series, points

ROWS, TARGET_NOISE = 1000, 0.5
COEF = np.array([2.0, -1.0])
COVARIANCE = np.array([[1.0, 0.3], [0.3, 1.0]])
VARIANCES = (0.1, 0.3, 0.6)
_NAMES = ("β₁", "β₂")
_IDENTITY = np.eye(len(COEF))

# For each way to fit: whether it sees the noisy features, and the multiple of σ²I that it adds to
# their covariance.
FITS = {"noisy x": (True, 0), "ridge on clean x": (False, 1), "corrected": (True, -1)}
_OPTIONS: dict[str, Callable[[float], dict[str, float]]] = {
    "noisy x": lambda variance: {},
    "ridge on clean x": lambda variance: {"alpha": ROWS * variance},
    "corrected": lambda variance: {"noise_variance": variance},
}
Results = dict[str, list[list[Measure]]]  # by fit, then by variance, then by coefficient


def expected_coef(fit: str, variance: float) -> Array:
    """The mean of (XᵀX/n + sI)⁻¹Xᵀy/n, for normal features of covariance C.

    With M = C + sI, the limit is b = M⁻¹E[xy]. Expanding the inverse, Isserlis's theorem gives the
    term of order 1/n: −(s/n) M⁻¹(CM⁻¹ + tr(M⁻¹C) I) b.
    """
    noisy, multiple = FITS[fit]
    seen, shift = COVARIANCE + noisy * variance * _IDENTITY, multiple * variance
    inverse = np.linalg.inv(seen + shift * _IDENTITY)
    limit = inverse @ COVARIANCE @ COEF
    ratio = seen @ inverse
    return limit - shift / ROWS * inverse @ (ratio + np.trace(ratio) * _IDENTITY) @ limit


def _measure(trial: Trial, fit: str, variance: float) -> list[Measure]:
    model = LinearRegressor(fit_intercept=False, backend=trial.backend)
    model.set_params(**_OPTIONS[fit](variance))
    root = np.linalg.cholesky(COVARIANCE)
    draws = np.empty((trial.repeats, len(COEF)))
    for draw in draws:
        x = trial.random.normal(size=(ROWS, len(COEF))) @ root.T
        y = x @ COEF + TARGET_NOISE * trial.random.normal(size=ROWS)
        if FITS[fit][0]:
            x += np.sqrt(variance) * trial.random.normal(size=x.shape)
        draw[:] = model.fit(x, y).coef_
    theory = expected_coef(fit, variance)
    return [
        mean(
            f"{name}, σ² = {variance:g}, {fit}",
            draws[:, j],
            theory[j],
            None if fit == "corrected" else float(COEF[j]),
        )
        for j, name in enumerate(_NAMES)
    ]


def _simulate(trial: Trial, *fits: str) -> Results:
    return {fit: [_measure(trial, fit, variance) for variance in VARIANCES] for fit in fits}


def _table(results: Results) -> list[Measure]:
    return [
        by_variance[level][j]
        for j in range(len(COEF))
        for level in range(len(VARIANCES))
        for by_variance in results.values()
    ]


def _plots(results: Results) -> list[Plot]:
    grid = np.linspace(0, 1.1 * VARIANCES[-1], 30).tolist()
    plots = []
    for j, name in enumerate(_NAMES):
        series = [Series("truth", "baseline", [grid[0], grid[-1]], [COEF[j], COEF[j]])]
        for fit, by_variance in results.items():
            colour = list(FITS).index(fit)
            series.append(
                Series("", "line", grid, [expected_coef(fit, v)[j] for v in grid], colour)
            )
            aside = [variance + 0.008 * (fit == "ridge on clean x") for variance in VARIANCES]
            series.append(points(fit, aside, [each[j] for each in by_variance], colour))
        caption = "Lines are theory." + " Ridge is shifted right, to show both." * (
            "ridge on clean x" in results
        )
        plots.append(Plot(f"The coefficient {name}", caption, "noise variance σ²", name, series))
    return plots


def acts_as_ridge(trial: Trial) -> Finding:
    results = _simulate(trial, "noisy x", "ridge on clean x")
    noisy, ridge = (by_variance[-1][0] for by_variance in results.values())
    return Finding(
        "Least squares on noisy features is ridge regression on clean ones",
        "Both tend to (E[xxᵀ] + σ²I)⁻¹E[xy], when the ridge penalty is alpha = nσ².",
        _table(results),
        f"At σ² = {VARIANCES[-1]:g}, noise takes β₁ from a true {COEF[0]:g} to {noisy}. Ridge on "
        f"clean features takes it to {ridge}.",
        _plots(results),
    )


def correction(trial: Trial) -> Finding:
    results = _simulate(trial, "noisy x", "corrected")
    before, after = (
        np.linalg.norm([m.measured for m in by_variance[-1]] - COEF)
        for by_variance in results.values()
    )
    noisy, corrected = (by_variance[-1][0] for by_variance in results.values())
    return Finding(
        "Subtracting a known noise variance undoes the shrinkage",
        "LinearRegressor(noise_variance=σ²) takes σ²I from the features' covariance. It tends to "
        "the true coefficients; theory includes the bias of order 1/n that is left.",
        _table(results),
        f"At σ² = {VARIANCES[-1]:g}, the correction takes β₁ from {noisy} to {corrected}, against "
        f"a true {COEF[0]:g}. It removes {1 - after / before:.1%} of the bias in the coefficients, "
        f"and multiplies the spread of β₁ by {corrected.error / noisy.error:.1f}.",
        _plots(results),
    )


NOISE_IN_X = Experiment(
    "noise-in-x",
    "Noise in the features acts as ridge",
    f"Each sample has n = {ROWS:,} rows of two standard normal features with correlation "
    f"{COVARIANCE[0, 1]:g}, and y = β₁x₁ + β₂x₂ + noise with β₁ = {COEF[0]:g} and β₂ = "
    f"{COEF[1]:g}. The features are then read with independent noise of variance σ².",
    (acts_as_ridge, correction),
)
