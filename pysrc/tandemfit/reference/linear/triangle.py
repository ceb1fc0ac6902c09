"""QR triangles that skip the columns which repeat earlier ones."""

import numpy as np
from scipy.linalg import cho_solve, cholesky

from tandemfit.reference.linear.problem import Problem, penalty_root
from tandemfit.reference.sample import Floats


def absorb(R: Floats, rows: Floats) -> Floats:
    """The triangle of R with more rows beneath it."""
    return np.asarray(np.linalg.qr(np.vstack([R, rows]), mode="r"))


def column_noise(problem: Problem, center: Floats, squares: Floats) -> Floats:
    """Each centred column's relative rounding error: that of its raw values, and that of a QR."""
    rows = len(problem.sample.y)
    distance = np.abs(np.append(0.0, center)) * np.sqrt(
        rows / np.where(squares > 0, squares, np.inf)
    )
    noise = 64 * (np.sqrt(problem.order) + np.sqrt(rows / 248)) + 4 * distance
    return np.tile(noise, problem.outputs) * np.finfo(float).eps


def skip_dependent(R: Floats, noise: Floats) -> Floats:
    """R with a row of zeros for each column that the earlier ones explain to within `noise`."""
    R = R.copy()
    for j in range(len(R)):
        if abs(R[j, j]) <= np.linalg.norm(R[:, j]) * noise[j] + np.abs(R[:j, j]) @ noise[:j]:
            R[j + 1 :, j + 1 :] = absorb(R[j + 1 :, j + 1 :], R[j, j + 1 :])
            R[j] = 0.0
    return R


def penalized(R: Floats, ridge: Floats, outputs: int, noise: Floats) -> Floats:
    """The triangle of RᵀR plus the penalty. Raises LinAlgError if a negative one outweighs RᵀR."""
    if not ridge.any():
        return R
    if ridge.min() >= 0:
        return skip_dependent(absorb(R, penalty_root(ridge, outputs)), noise)
    kept = np.ix_(*[R.diagonal() != 0] * 2)
    lowered = np.zeros_like(R)
    lowered[kept] = cholesky((R.T @ R + np.diag(np.append(0.0, ridge)))[kept])
    return lowered


def solve(R: Floats, vector: Floats) -> Floats:
    """The solution of RᵀR x = vector that is zero on the skipped columns."""
    kept, solution = R.diagonal() != 0, np.zeros(len(vector))
    if kept.any():
        solution[kept] = cho_solve((R[np.ix_(kept, kept)], False), vector[kept])
    return solution
