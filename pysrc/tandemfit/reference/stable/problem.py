"""The stable problem: minimise (the sum of the k largest losses) + alpha * penalty(coef)."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from tandemfit.reference.sample import Floats, Sample, Status


class Loss(IntEnum):
    """A loss, as a function of a residual r. With η the linear prediction:

    ABSOLUTE is |r| and SQUARED is r², for r = y − η. For labels y = ±1, HINGE is max(r, 0) for
    r = 1 − yη, and LOGISTIC is log(1 + eʳ) for r = −yη. Julia's enum has the same values.
    """

    ABSOLUTE = 0
    SQUARED = 1
    HINGE = 2
    LOGISTIC = 3

    @property
    def is_linear(self) -> bool:
        return self in (Loss.ABSOLUTE, Loss.HINGE)

    @property
    def is_classifier(self) -> bool:
        return self in (Loss.HINGE, Loss.LOGISTIC)

    def residuals(self, y: Floats, predictions: Floats) -> Floats:
        """This overwrites `predictions`."""
        if not self.is_classifier:
            return np.subtract(y, predictions, out=predictions)
        predictions *= y
        return np.subtract(float(self is Loss.HINGE), predictions, out=predictions)

    def of(self, residuals: Floats) -> Floats:
        match self:
            case Loss.ABSOLUTE:
                return np.abs(residuals)
            case Loss.SQUARED:
                return np.square(residuals)
            case Loss.HINGE:
                return np.maximum(residuals, 0.0)
            case Loss.LOGISTIC:
                return np.maximum(residuals, 0.0) + np.log1p(np.exp(-np.abs(residuals)))


@dataclass(frozen=True, slots=True)
class Settings:
    """Everything that defines a fit but its data and `alpha`.

    The penalty is `l1_ratio * Σ|b| + (1 − l1_ratio) * Σb²`, where b are the coefficients of
    unit-variance columns if `standardize`. `tolerance` is the relative duality gap to reach, and
    `seconds` the time limit of a general-purpose solver.
    """

    loss: Loss = Loss.ABSOLUTE
    train_fraction: float = 0.7
    l1_ratio: float = 1.0
    intercept: bool = True
    standardize: bool = True
    tolerance: float = 1e-9
    max_iterations: int = 200
    seconds: float = 600.0


@dataclass(frozen=True, slots=True)
class Fit:
    """A solver's answer in the user's units, with its own account of how it ended.

    `share[i]` is the part of row i's weight that trains, and `dual[i]` that share times the slope
    of its loss. Together they prove the fit optimal. The linear losses need no `share`.
    """

    coef: Floats
    intercept: float
    dual: Floats
    share: Floats
    status: Status
    gap: float
    iterations: int
    build_seconds: float
    solve_seconds: float


def hardest_weight(sample: Sample, train_fraction: float) -> float:
    """k, the weight of the hardest rows. Whole weights count rows, so k is then whole too."""
    k = train_fraction * sample.total_weight
    whole = sample.weight is None or bool((sample.weight == sample.weight.round()).all())
    return float(max(1, round(k))) if whole else k


def hardest_shares(losses: Floats, weight: Floats, k: float) -> Floats:
    """The part of each row's weight that lies among the `k` largest losses; ties share evenly."""
    _, level = np.unique(-losses, return_inverse=True)
    tied = np.bincount(level, weight)
    taken = np.clip(k - (np.cumsum(tied) - tied), 0.0, tied)
    shares: Floats = weight * (taken / tied)[level]
    return shares


def largest_sum(losses: Floats, weight: Floats | None, k: float) -> tuple[float, float]:
    """The sum of the `k` largest losses, and θ, the least of them."""
    if weight is None:
        top = np.partition(losses, len(losses) - int(k))[len(losses) - int(k) :]
        return float(top.sum()), float(top[0])
    order = np.argsort(losses)[::-1]
    threshold = losses[order[min(int(np.searchsorted(weight[order].cumsum(), k)), len(order) - 1)]]
    return float(k * threshold + weight @ np.maximum(losses - threshold, 0.0)), float(threshold)
