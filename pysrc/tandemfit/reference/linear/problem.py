"""A linear model's problem and its estimate, as every back end has them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from tandemfit.reference.sample import Floats, Sample, Status

BLOCK_ROWS = 4096


class Family(IntEnum):
    """Julia's enum has the same values."""

    GAUSSIAN = 0
    BINOMIAL = 1
    POISSON = 2
    GAMMA = 3
    MULTINOMIAL = 4


@dataclass(frozen=True, slots=True)
class Problem:
    """Minimise Σ wᵢ loss(yᵢ, ηᵢ) + ½ Σ ridgeⱼ βⱼ² + lasso Σ|βⱼ|, with η = offset + β₀ + Xβ.

    The loss is the family's negative log-likelihood at unit dispersion. A multinomial `y` counts
    classes from 0, and each class but the first has a score η: `outputs` in all.
    """

    sample: Sample
    ridge: Floats
    family: Family = Family.GAUSSIAN
    intercept: bool = True
    offset: Floats | None = None
    lasso: float = 0.0
    outputs: int = 1
    tolerance: float = 1e-7
    max_iterations: int = 200

    @property
    def is_least_squares(self) -> bool:
        return self.family is Family.GAUSSIAN and self.offset is None

    @property
    def order(self) -> int:
        """The length of a point: an intercept and the coefficients, for one score after another."""
        return self.outputs * (len(self.ridge) + 1)

    def center(self) -> Floats:
        """The weighted column means, exact for a constant column; zeros with no intercept."""
        X, weights = self.sample.X, self.sample.weights
        if not self.intercept:
            return np.zeros(X.shape[1])
        return X[0] + sum(weights[rows] @ (X[rows] - X[0]) for rows in blocks(X)) / weights.sum()

    def designs(self, center: Floats) -> Iterator[tuple[slice, Floats]]:
        """Blocks of rows of Z = [intercept, X − center]."""
        for rows in blocks(self.sample.X):
            yield rows, design(self.sample.X[rows], center, self.intercept)


@dataclass(frozen=True, slots=True)
class Estimate:
    """`point` has a row for each score: the intercept, then the coefficients.

    RᵀR is the unpenalised information about Z = [intercept, X − center]. A column that repeats
    earlier ones has a row of zeros in R. `squares` are the sums of squares of Z's columns,
    `pearson` that of the loss's slopes, and `decrement / scale` the last step's mean square.
    """

    point: Floats
    center: Floats
    squares: Floats
    R: Floats
    loss: float
    pearson: float
    scale: float
    decrement: float
    status: Status
    iterations: int


def blocks(X: Floats) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, len(X), BLOCK_ROWS))


def design(X: Floats, center: Floats, intercept: bool) -> Floats:
    return np.column_stack([np.full(len(X), float(intercept)), X - center])


def uncentered(point: Floats, center: Floats) -> Floats:
    """Points, along the last axis, with their intercepts restated for uncentred columns."""
    raw = point.copy()
    raw[..., 0] -= point[..., 1:] @ center
    return raw


def penalty_root(ridge: Floats, outputs: int) -> Floats:
    """A root of the penalty's Hessian. Several scores are penalised about their mean."""
    coupling = np.eye(1) if outputs == 1 else np.eye(outputs + 1)[:, 1:] - 1 / (outputs + 1)
    return np.asarray(np.kron(coupling, np.diag(np.sqrt(np.append(0.0, ridge)))), float)
