"""Whether a classifier's coefficients can grow for ever without raising any row's loss."""

import numpy as np
from scipy.optimize import linprog

from tandemfit.methods.outcome import SolveError
from tandemfit.reference.linear.problem import blocks, design, uncentered
from tandemfit.reference.sample import Floats, Indices, Mask

_TOLERANCE = 1e-10  # of a margin, where the largest sum of margins that a unit step gains is 1
_MOST_DIRECTIONS = 20


def separating_columns(X: Floats, observed: Mask, intercept: bool) -> Indices | None:
    """The columns of the directions that raise some margins and lower none; None if none exists.

    `observed[i, k]` says that row i shows class k, whose score must then stay the highest.
    """
    search = _Search(X, observed, intercept)
    named, open_pairs, separated = np.zeros(X.shape[1], bool), ~observed, False
    for _ in range(_MOST_DIRECTIONS):
        direction = search.shortest_direction(open_pairs, named) if open_pairs.any() else None
        if direction is None:
            break
        size = np.abs(direction).max(axis=0)
        named |= size[1:] > 1e-7 * size.max()
        margins = search.margins(direction)
        open_pairs &= margins <= 1e-7 * margins.max()
        separated = True
    return np.flatnonzero(named) if separated else None


class _Search:
    """A linear program over standardised columns, which takes in rows as they prove to matter."""

    def __init__(self, X: Floats, observed: Mask, intercept: bool) -> None:
        self.X, self.observed, self.intercept = X, observed, intercept
        self.label = observed.argmax(axis=1)
        # Medians keep a few far rows from squeezing all the others together.
        probe = X[:: len(X) // 1000 + 1]
        self.center = np.median(probe, axis=0) * intercept
        typical = np.median(np.abs(probe - self.center), axis=0)
        largest = np.maximum(X.max(axis=0) - self.center, self.center - X.min(axis=0))
        scale = np.where(typical > 0, typical, np.where(largest > 0, largest, np.inf))
        self.factor = np.append(float(intercept), 1 / scale)
        self.classes = np.eye(observed.shape[1])[:, 1:]  # the first class's score stays at zero
        self.constraints = np.empty((0, self.classes.shape[1] * len(self.factor)))
        self.taken = np.zeros(observed.shape, bool)

    def _design(self, rows: slice | Indices) -> Floats:
        return design(self.X[rows], self.center, self.intercept) * self.factor

    def margins(self, direction: Floats) -> Floats:
        """How far each row's own class gains on each class."""
        point = uncentered(self.classes @ direction * self.factor, self.center)
        scores = self.X @ point[:, 1:].T + point[:, 0]
        return scores[np.arange(len(scores)), self.label][:, None] - scores

    def shortest_direction(self, open_pairs: Mask, named: Mask) -> Floats | None:
        """Of the directions that gain 1 on the open pairs, one that adds few columns to `named`."""
        pull = (
            self.classes[self.label] * open_pairs.sum(axis=1)[:, None] - open_pairs @ self.classes
        )
        gain = np.sum(
            [pull[rows].T @ self._design(rows) for rows in blocks(self.X)], axis=0
        ).ravel()
        if np.abs(gain).max() <= _TOLERANCE:
            return None
        gain /= np.abs(gain).max()
        cost = np.tile(np.append(1e-6, np.where(named, 1e-6, 1.0)), 2 * self.classes.shape[1])
        while True:
            found = linprog(
                cost,
                A_ub=np.hstack([-self.constraints, self.constraints]),
                b_ub=np.zeros(len(self.constraints)),
                A_eq=np.append(gain, -gain)[None],
                b_eq=[1.0],
                options={"primal_feasibility_tolerance": _TOLERANCE},
            )
            if found.status == 2:  # infeasible
                return None
            if not found.success:
                raise SolveError(f"the search for separation failed: {found.message}")
            direction = np.subtract(*found.x.reshape(2, self.classes.shape[1], -1))
            if not self._take_violated(direction):
                return direction

    def _take_violated(self, direction: Floats) -> bool:
        margins = self.margins(direction)
        violation = np.where(self.observed, np.abs(margins), -margins)
        violation[self.taken] = 0.0
        wrong = np.flatnonzero(violation > _TOLERANCE * np.abs(direction).max())
        count = 50 + 2 * direction.size
        if len(wrong) > count:
            wrong = wrong[np.argpartition(-violation.flat[wrong], count)[:count]]
        rows, rivals = np.unravel_index(wrong, margins.shape)
        self.taken[rows, rivals] = True
        contrast = self.classes[self.label[rows]] - self.classes[rivals]
        added = (contrast[:, :, None] * self._design(rows)[:, None]).reshape(-1, direction.size)
        self.constraints = np.vstack([self.constraints, added, -added[self.observed[rows, rivals]]])
        return len(wrong) > 0
