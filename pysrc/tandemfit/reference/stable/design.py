"""A sample in the solvers' units, and the way back to the user's."""

from dataclasses import dataclass

import numpy as np

from tandemfit.reference.sample import Floats, Sample
from tandemfit.reference.stable.problem import Loss, Settings, hardest_weight


@dataclass(frozen=True)
class Design:
    """Residuals are `target − Z @ v`. The columns of Z are standardised, with the intercept last.

    A constant column, and the intercept's where there is none, are zero. Weights have mean 1, and
    the penalty at strength 1 is `l1 @ |v| + l2 @ v²`.
    """

    Z: Floats
    target: Floats
    weight: Floats
    k: float
    l1: Floats
    l2: Floats
    noise: Floats  # each column's relative rounding error
    center: Floats
    factor: Floats
    target_center: float
    target_scale: float
    weight_scale: float
    loss_unit: float

    def rule(self, v: Floats) -> tuple[Floats, float]:
        """The coefficients and the intercept in the user's units."""
        coef = v[:-1] * self.factor * self.target_scale
        return coef, float(self.target_center + v[-1] * self.target_scale - self.center @ coef)


def column_units(mean: Floats, deviation: Floats, standardize: bool) -> Floats:
    """What each coefficient is multiplied by inside the penalty."""
    if not standardize:
        return np.ones(len(mean))
    return np.where(deviation > 0, deviation, np.where(mean != 0, np.abs(mean), 1.0))


def column_noise(size_about_zero: Floats, factor: Floats) -> Floats:
    """The relative error of each centred and scaled column: what lies below it is not data."""
    return 1e-12 + 8 * np.finfo(float).eps * size_about_zero * factor


def standardized(sample: Sample, settings: Settings) -> Design:
    X, y, (n, p) = sample.X, sample.y, sample.X.shape
    weight_scale = sample.total_weight / n
    weight = sample.weights / weight_scale
    mean = X[0] + weight @ (X - X[0]) / n  # exact for a constant column
    deviation = np.sqrt(weight @ (X - mean) ** 2 / n)
    size_about_zero = np.hypot(mean, deviation)
    center, scale = (mean, deviation) if settings.intercept else (np.zeros(p), size_about_zero)
    factor = np.divide(1.0, scale, out=np.zeros(p), where=scale > 0)
    Z = np.column_stack([(X - center) * factor, np.full(n, float(settings.intercept))])

    if settings.loss.is_classifier:
        Z *= y[:, None]
        target, target_center, target_scale = (
            np.full(n, float(settings.loss is Loss.HINGE)),
            0.0,
            1.0,
        )
    else:
        target_center = float(np.median(y)) if settings.intercept else 0.0
        distances = np.abs(y - target_center)
        target_scale = float(np.median(distances[distances > 0])) if distances.any() else 1.0
        target = (y - target_center) / target_scale

    loss_unit = weight_scale * target_scale ** (2 if settings.loss is Loss.SQUARED else 1)
    unit = np.append(column_units(mean, deviation, settings.standardize) * factor * target_scale, 0)
    return Design(
        Z=Z,
        target=target,
        weight=weight,
        k=min(hardest_weight(sample, settings.train_fraction) / weight_scale, n),
        l1=settings.l1_ratio * unit / loss_unit,
        l2=(1 - settings.l1_ratio) * unit**2 / loss_unit,
        noise=np.append(column_noise(size_about_zero, factor), 1e-12),
        center=center,
        factor=factor,
        target_center=target_center,
        target_scale=target_scale,
        weight_scale=weight_scale,
        loss_unit=loss_unit,
    )
