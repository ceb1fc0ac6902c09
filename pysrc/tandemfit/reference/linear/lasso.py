"""The lasso on normal equations: coordinate descent proposes signs, and Newton steps finish."""

import numpy as np

from tandemfit.reference.sample import Floats, Status


def lasso_step(
    H: Floats, gradient: Floats, strength: float, max_iterations: int
) -> tuple[Floats, Status, int]:
    """Minimise ½ dᵀHd + gradientᵀd + strength Σ|dⱼ|, where the sum leaves out the intercept d₀."""
    step, bound = np.zeros(len(H)), np.append(0.0, np.full(len(H) - 1, strength))
    free = np.flatnonzero(H.diagonal() > 0)
    norm = np.sqrt(H.diagonal()[free])
    for iteration in range(1, max_iterations + 1):
        for j in np.tile(free, 10):
            pull = H[j, j] * step[j] - (H[j] @ step + gradient[j])
            step[j] = np.sign(pull) * max(abs(pull) - bound[j], 0.0) / H[j, j]
        while not _reach_face_optimum(step, H, gradient, bound):
            pass
        slope = H @ step + gradient
        miss = np.where(step == 0, np.abs(slope) - bound, np.abs(slope + np.sign(step) * bound))
        size = np.abs(step[free]) @ norm + np.abs(gradient[free]) @ (1 / norm)
        if (miss[free] <= 1e-14 * size * norm).all():
            return step, Status.OPTIMAL, iteration
    return step, Status.ITERATION_LIMIT, max_iterations


def _reach_face_optimum(step: Floats, H: Floats, gradient: Floats, bound: Floats) -> bool:
    """Take a Newton step on the nonzero entries. False if it stopped where one reached zero."""
    active = np.flatnonzero(step)
    norm = np.sqrt(H.diagonal()[active])
    # Among dependent columns, the small addition sends the step to a boundary.
    face = H[np.ix_(active, active)] / norm / norm[:, None] + 1e-13 * np.eye(len(active))
    slope = (H @ step + gradient + np.sign(step) * bound)[active]
    move = -np.linalg.solve(face, slope / norm) / norm
    crossing = (bound[active] > 0) & (-move / step[active] > 1)
    if not crossing.any():
        step[active] += move
        return True
    limits = -step[active[crossing]] / move[crossing]
    step[active] += limits.min() * move
    step[active[crossing][limits.argmin()]] = 0.0
    return False
