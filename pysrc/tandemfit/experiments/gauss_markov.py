"""The four conclusions of the Gauss-Markov theorem. Every theory value is exact at its size."""

from collections.abc import Callable

import numpy as np
from scipy.stats import norm

from tandemfit import LinearRegressor
from tandemfit.experiments.experiment import Experiment, Finding, Trial
from tandemfit.experiments.measure import Array, Measure, describe_bias, mean, spread
from tandemfit.experiments.plots import Plot, Series, comparison, points

INTERCEPT, SLOPE, NOISE = 1.0, 2.0, 0.5
GRID = np.linspace(0.0, 2.0, 50)
UNEVEN_NOISE = 0.1 + GRID**2
SIZES = (5, 50, 500, 5000)
CURVATURE = 0.5
HIDDEN_EFFECT, HIDDEN_CORRELATION = 1.0, 0.6
_SIZE_CURVE = np.geomspace(SIZES[0], SIZES[-1], 60)


def slope_deviation(weights: Array, noise: Array) -> float:
    """A weighted fit is Ly with L = (XᵀWX)⁻¹XᵀW, so its slope has variance Σ L₂ᵢ² σᵢ²."""
    design = np.column_stack([np.ones_like(GRID), GRID])
    linear_map = np.linalg.solve(design.T * weights @ design, design.T * weights)
    return float(np.linalg.norm(linear_map[1] * noise))


def _draw_lines(trial: Trial, noise: Array) -> Array:
    return INTERCEPT + SLOPE * GRID + noise * trial.random.normal(size=(trial.repeats, len(GRID)))


def _fit_lines(trial: Trial, targets: Array, weights: Array) -> tuple[Array, Array]:
    model = LinearRegressor(backend=trial.backend)
    fits = (model.fit(GRID[:, None], y, sample_weight=weights) for y in targets)
    intercepts, slopes = np.array([(fit.intercept_, fit.coef_[0]) for fit in fits]).T
    return intercepts, slopes


def unbiased(trial: Trial) -> Finding:
    equal = np.ones_like(GRID)
    targets = _draw_lines(trial, UNEVEN_NOISE)
    intercepts, slopes = _fit_lines(trial, targets, equal)
    deviation = slope_deviation(equal, UNEVEN_NOISE)
    intercept = mean("mean intercept", intercepts, INTERCEPT, INTERCEPT)
    slope = mean("mean slope", slopes, SLOPE, SLOPE)
    sample = [
        Series("true line", "baseline", GRID.tolist(), (INTERCEPT + SLOPE * GRID).tolist()),
        Series("one sample", "points", GRID.tolist(), targets[0].tolist()),
    ]
    shares = (np.arange(trial.repeats) + 0.5) / trial.repeats
    quantiles = norm.ppf(shares, SLOPE, deviation)
    distribution = [
        Series("true slope", "baseline", [SLOPE, SLOPE], [0, 1]),
        Series("theory", "line", quantiles.tolist(), shares.tolist(), 1),
        Series("measured", "cloud", np.sort(slopes).tolist(), shares.tolist()),
    ]
    return Finding(
        "If E[ε | x] = 0, least squares is unbiased, even under uneven noise",
        f"y = {INTERCEPT:g} + {SLOPE:g}x + ε at {len(GRID)} fixed values of x. The noise's "
        f"standard deviation (SD) grows from {UNEVEN_NOISE[0]:g} to {UNEVEN_NOISE[-1]:g}.",
        [intercept, slope, spread("SD of the slope", slopes - SLOPE, deviation)],
        f"The slope {describe_bias(slope)}, and the intercept {describe_bias(intercept)}.",
        [
            Plot("Uneven noise", "The first of the samples.", "x", "y", sample),
            Plot("Fitted slopes", "A dot for each sample.", "slope", "share below", distribution),
        ],
    )


def least_variance(trial: Trial) -> Finding:
    noise = np.full_like(GRID, NOISE)
    targets = _draw_lines(trial, noise)
    rows = np.arange(len(GRID))
    rivals = {
        "least squares": np.ones_like(GRID),
        "every third row": 1.0 * (rows % 3 == 1),
        "uneven weights": UNEVEN_NOISE**-2,
        "the two end rows": 1.0 * np.isin(rows, rows[[0, -1]]),
    }
    least = slope_deviation(rivals["least squares"], noise)
    measures = {
        name: spread(
            f"SD of the slope, {name}",
            _fit_lines(trial, targets, weights)[1] - SLOPE,
            slope_deviation(weights, noise),
            least,
        )
        for name, weights in rivals.items()
    }
    best, second = sorted(measures, key=lambda name: measures[name].measured)[:2]
    ratio = (measures[second].measured / measures[best].measured) ** 2
    return Finding(
        "Under even noise, no linear unbiased estimator varies less",
        f"The same line, with noise of SD {NOISE:g} in every row. Each rival is least squares "
        "with other weights, so it too is linear in y and unbiased.",
        list(measures.values()),
        f"Of the {len(rivals)} estimators, {best} varies least (SD {measures[best]}). The next, "
        f"{second}, has {ratio:.1f} times its variance.",
        [comparison("Spread of the slope", "standard deviation", measures, ("the bound", least))],
    )


def cubic_moments(size: int | Array) -> Array:
    """The slope's bias and root mean squared error (RMSE) when ε = c(x³ − 3x) + noise.

    The slope misses by c(T − 3) + Σx·noise/Σx², where T = Σx⁴/Σx². The length of a normal vector
    is independent of its direction, which gives the two moments of T.
    """
    first = 3 * size / (size + 2)
    second = size * (9 * size + 96) / ((size + 4) * (size + 6))
    squared = CURVATURE**2 * (second - 6 * first + 9) + NOISE**2 / (size - 2)
    return np.array([CURVATURE * (first - 3), squared**0.5])


def _slopes_by_size(trial: Trial, disturbance: Callable[[Array], Array]) -> dict[int, Array]:
    model = LinearRegressor(fit_intercept=False, backend=trial.backend)

    def slope(size: int) -> float:
        x, noise = trial.random.normal(size=(2, size))
        return model.fit(x[:, None], SLOPE * x + disturbance(x) + NOISE * noise).coef_[0]

    return {size: np.array([slope(size) for _ in range(trial.repeats)]) for size in SIZES}


def _mean_by_size(measures: list[Measure], theory: Array) -> Plot:
    series = [
        Series("true slope", "baseline", [SIZES[0], SIZES[-1]], [SLOPE, SLOPE]),
        Series("theory", "line", _SIZE_CURVE.tolist(), theory.tolist(), 1),
        points("measured", SIZES, measures),
    ]
    return Plot("Mean slope as the sample grows", "", "rows", "slope", series, log_x=True)


def consistent(trial: Trial) -> Finding:
    slopes = _slopes_by_size(trial, lambda x: CURVATURE * (x**3 - 3 * x))
    means = [
        # Only the smallest sample's bias is meant to stand out, and the others are checked against
        # their theory alone.
        mean(f"mean slope, {size:,} rows", draws, SLOPE + cubic_moments(size)[0], baseline)
        for (size, draws), baseline in zip(slopes.items(), (SLOPE, None, None, None), strict=True)
    ]
    errors = [float(np.sqrt(np.mean((draws - SLOPE) ** 2))) for draws in slopes.values()]
    largest = SIZES[-1]  # the one size at which the errors are as good as normal
    error = spread(f"RMSE, {largest:,} rows", slopes[largest] - SLOPE, cubic_moments(largest)[1])
    bias_curve, error_curve = cubic_moments(_SIZE_CURVE)
    series = [
        Series("theory", "line", _SIZE_CURVE.tolist(), error_curve.tolist(), 1),
        Series("measured", "points", SIZES, errors),
    ]
    return Finding(
        "If only E[xε] = 0, least squares may be biased, but it is consistent",
        f"y = {SLOPE:g}x + ε with x standard normal and ε = {CURVATURE:g}(x³ − 3x) + noise, so ε "
        f"depends on x but is uncorrelated with it. With n rows the bias is exactly "
        f"−{6 * CURVATURE:g}/(n + 2).",
        [*means, error],
        f"With {SIZES[0]} rows the slope {describe_bias(means[0])}. With {largest:,} rows it "
        f"averages {means[-1]}, and its root mean squared error (RMSE) has gone from "
        f"{errors[0]:.2f} to {errors[-1]:.3f}.",
        [
            _mean_by_size(means, SLOPE + bias_curve),
            Plot("Error as the sample grows", "", "rows", "RMSE", series, log_x=True, log_y=True),
        ],
    )


def confounded(trial: Trial) -> Finding:
    def hidden_cause(x: Array) -> Array:
        own = np.sqrt(1 - HIDDEN_CORRELATION**2) * trial.random.normal(size=len(x))
        return HIDDEN_EFFECT * (HIDDEN_CORRELATION * x + own)

    limit = SLOPE + HIDDEN_EFFECT * HIDDEN_CORRELATION
    means = [
        mean(f"mean slope, {size:,} rows", draws, limit, SLOPE)
        for size, draws in _slopes_by_size(trial, hidden_cause).items()
    ]
    return Finding(
        "If E[xε] ≠ 0, least squares is biased, and more rows do not help",
        f"y = {SLOPE:g}x + ε, where ε holds a hidden cause with effect {HIDDEN_EFFECT:g} and "
        f"correlation {HIDDEN_CORRELATION:g} with x. The bias is E[xε]/E[x²] at every size.",
        means,
        f"With {SIZES[0]} rows the slope {describe_bias(means[0])}. "
        f"With {SIZES[-1]:,} rows it {describe_bias(means[-1])}.",
        [_mean_by_size(means, np.full_like(_SIZE_CURVE, limit))],
    )


GAUSS_MARKOV = Experiment(
    "gauss-markov",
    "When least squares finds the true line",
    "The Gauss-Markov theorem says what least squares needs of the noise ε in y = βx + ε. Each "
    "part grants it a different assumption.",
    (unbiased, least_variance, consistent, confounded),
)
