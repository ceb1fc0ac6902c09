"""What the data say about a linear model's coefficients, in a triangle that holds no rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, solve_triangular

from tandemfit.reference.linear.problem import design, uncentered
from tandemfit.reference.linear.triangle import penalized
from tandemfit.reference.sample import Floats, Mask

# A column whose part in a dependency is below this is there by rounding error.
_NEGLIGIBLE_PART = 1e-10


@dataclass(frozen=True)
class Information:
    """RᵀR is the information about Z = [intercept, X − center]; `ridge` is as in `Problem`."""

    R: Floats
    center: Floats
    ridge: Floats
    intercept: bool

    @property
    def width(self) -> int:
        return len(self.center) + 1

    @property
    def outputs(self) -> int:
        return len(self.R) // self.width

    @property
    def rank(self) -> int:
        """The rank of X, once centred if there is an intercept."""
        return int(np.count_nonzero(self.R.diagonal()[1 : self.width]))

    def design(self, X: Floats) -> Floats:
        return design(X, self.center, self.intercept)

    @cached_property
    def dependencies(self) -> Floats:
        """Rows v with Zv = 0, one for each column that repeats earlier ones."""
        R = self.R[: self.width, : self.width]
        kept, norms = R.diagonal() != 0, np.linalg.norm(R, axis=0)
        skipped = np.flatnonzero(~kept[1:]) + 1
        vectors = np.zeros((len(skipped), self.width))
        if kept.any() and len(skipped):
            vectors[:, kept] = -solve_triangular(R[kept][:, kept], R[kept][:, skipped]).T
        vectors[np.abs(vectors) * norms < _NEGLIGIBLE_PART * norms[skipped, None]] = 0.0
        vectors[np.arange(len(skipped)), skipped] = 1.0
        return vectors

    def shortest(self, point: Floats) -> Floats:
        """Of all the points that predict as `point` does, that with the shortest coefficients."""
        if self.rank == len(self.center):
            return point
        vectors = uncentered(self.dependencies, self.center)
        vectors /= np.linalg.norm(vectors[:, 1:], axis=1, keepdims=True)
        return point - np.linalg.lstsq(vectors[:, 1:].T, point[:, 1:].T)[0].T @ vectors

    @cached_property
    def undetermined(self) -> Mask:
        """Which of the intercept and the coefficients the data and the penalty leave open."""
        vectors = self.dependencies[: 0 if self.ridge.min() > 0 else None]
        size = np.abs(vectors[:, 0]) + np.abs(vectors[:, 1:]) @ np.abs(self.center)
        moves = np.abs(uncentered(vectors, self.center)[:, 0]) > _NEGLIGIBLE_PART * size
        return np.append(moves.any(), vectors[:, 1:].any(axis=0))

    def inverse_root(self) -> Floats:
        """A matrix B whose BBᵀ inverts the penalised information."""
        R = penalized(self.R, self.ridge, self.outputs, np.full(len(self.R), 1e-15))
        skipped = R.diagonal() == 0
        inverse = lapack.dtrtri(R * ~skipped + np.diag(skipped) if skipped.any() else R)[0]
        inverse[skipped] = 0.0
        return inverse

    def degrees_of_freedom(self) -> float:
        """The number of coefficients in effect: the trace of the hat matrix, under ridge."""
        if self.ridge.min() <= 0:
            return float(np.count_nonzero(self.R.diagonal()))
        return float(((self.R @ self.inverse_root()) ** 2).sum())

    def standard_errors(self, score_root: Floats) -> Floats:
        """The sandwich's errors, if `score_root`ᵀ `score_root` is the variance of the gradient.

        They come in the shape of a reported point, and are NaN where it is undetermined.
        """
        root = self.inverse_root()
        spread = (score_root @ root @ root.T).reshape(len(score_root), self.outputs, self.width)
        errors = np.sqrt((over_classes(uncentered(spread, self.center)) ** 2).sum(axis=0))
        errors[:, self.undetermined] = np.nan
        return errors


def over_classes(point: Floats) -> Floats:
    """Several scores against the first class, restated for all classes so that they sum to zero."""
    if point.shape[-2] == 1:
        return point
    scores = np.concatenate([np.zeros_like(point[..., :1, :]), point], axis=-2)
    return scores - scores.mean(axis=-2, keepdims=True)
