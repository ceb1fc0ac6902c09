"""Least squares by a QR triangle and corrections in doubled precision (Björck, 1987)."""

import numpy as np

from tandemfit.reference.linear import triangle
from tandemfit.reference.linear.doubled import sum_rows, two_product, two_sum
from tandemfit.reference.linear.lasso import lasso_step
from tandemfit.reference.linear.problem import Estimate, Problem, uncentered
from tandemfit.reference.sample import Floats, Status

MOST_REFINEMENTS = 30


def fit_least_squares(problem: Problem, intercepts: Floats) -> Estimate:
    center, weights = problem.center(), problem.sample.weights
    R, squares = np.zeros((problem.order, problem.order)), np.zeros(problem.order)
    for rows, Z in problem.designs(center):
        R = triangle.absorb(R, Z * np.sqrt(weights[rows, None]))
        squares += (Z**2).sum(axis=0)
    noise = triangle.column_noise(problem, center, squares)
    R = triangle.skip_dependent(R, noise)
    point = np.append(intercepts, np.zeros(len(center)))
    if problem.lasso > 0:
        H = R.T @ R + np.diag(np.append(0.0, problem.ridge))
        gradient, _ = _precise_gradient(problem, center, point)
        step, status, iterations = lasso_step(H, gradient, problem.lasso, problem.max_iterations)
        point += uncentered(step, center)
        _, loss = _precise_gradient(problem, center, point)
        return Estimate(point[None], center, squares, R, loss, 2 * loss, 1, 0, status, iterations)

    status, iterations, loss, decrement = Status.STALLED, 0, np.nan, np.nan
    try:
        factor = triangle.penalized(R, problem.ridge, 1, noise)
    except np.linalg.LinAlgError:
        return Estimate(point[None], center, squares, R, loss, loss, 1, decrement, status, 0)
    reach = np.linalg.norm(R, axis=0) + np.abs(np.append(0.0, center) * R[0, 0])
    while status is Status.STALLED and iterations < MOST_REFINEMENTS:
        gradient, loss = _precise_gradient(problem, center, point)
        step = triangle.solve(factor, gradient)
        point -= uncentered(step, center)
        decrement, iterations = float(step @ gradient), iterations + 1
        # Stop when a step moves the predictions by no more than their rounding errors.
        if decrement <= (1e-15 * (np.sqrt(2 * loss) + np.abs(point) @ reach)) ** 2:
            status = Status.OPTIMAL
    return Estimate(
        point[None], center, squares, R, loss, 2 * loss, 2 * loss, decrement, status, iterations
    )


def _precise_gradient(problem: Problem, center: Floats, point: Floats) -> tuple[Floats, float]:
    """The gradient in centred coordinates and the loss, at a point for uncentred columns."""
    y, weights, loss = problem.sample.y, problem.sample.weights, 0.0
    parts = [(np.append(0.0, problem.ridge) * point, np.zeros(len(point)))]
    for rows, Z in problem.designs(0 * center):
        high, low = two_product(Z, point)
        residual, rest = sum_rows(np.vstack([high.T, -y[rows]]), low.T)
        pull, lost = two_product(residual, weights[rows])
        lost += rest * weights[rows]
        loss += float(pull @ residual) / 2
        centered, remainder = two_sum(Z, -np.append(0.0, center))
        high, low = two_product(centered, pull[:, None])
        parts.append(sum_rows(high, low + centered * lost[:, None] + remainder * pull[:, None]))
    highs, lows = zip(*parts, strict=True)
    return sum_rows(np.array(highs), np.array(lows))[0], loss
