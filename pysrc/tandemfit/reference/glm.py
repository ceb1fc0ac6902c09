"""Generalised linear models by damped Newton steps, each from a QR triangle."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logsumexp

from tandemfit.reference.linear import triangle
from tandemfit.reference.linear.problem import Estimate, Family, Problem, penalty_root, uncentered
from tandemfit.reference.sample import Floats, Status

FLAT_LOSS = 15.0  # a row whose logistic loss is beyond this has next to no curvature


def row_terms(family: Family, y: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's loss, its slopes by the scores, and a matrix U whose UᵀU is its curvature."""
    score = scores[:, 0]
    match family:
        case Family.GAUSSIAN:
            loss, slope, curvature = (score - y) ** 2 / 2, score - y, np.ones(len(y))
        case Family.BINOMIAL:
            loss = y * np.logaddexp(0, -score) + (1 - y) * np.logaddexp(0, score)
            slope = (1 - y) * expit(score) - y * expit(-score)
            curvature = expit(score) * expit(-score)
        case Family.POISSON:
            curvature = np.exp(score)
            loss, slope = curvature - y * score, curvature - y
        case Family.GAMMA:
            curvature = y * np.exp(-score)
            loss, slope = curvature + score, 1 - curvature
        case Family.MULTINOMIAL:
            classes = np.eye(scores.shape[1] + 1)
            logs = np.column_stack([np.zeros(len(y)), scores])
            logs -= logsumexp(logs, axis=1, keepdims=True)
            chance, label, rows = np.exp(logs), y.astype(np.intp), np.arange(len(y))
            slopes = chance.copy()
            slopes[rows, label] = -(chance * (1 - classes[label])).sum(axis=1)
            root = np.sqrt(chance)[:, :, None] * (classes - chance[:, None, :])
            return -logs[rows, label], slopes[:, 1:], root[:, :, 1:]
    return loss, slope[:, None], np.sqrt(curvature)[:, None, None]


@dataclass
class _Sums:
    gradient: Floats
    R: Floats
    squares: Floats
    loss: float = 0.0
    objective: float = 0.0
    pearson: float = 0.0
    scale: float = 0.0  # the decrement of a step that moves every score by one natural unit
    excess: float = 0.0


def _evaluate(problem: Problem, center: Floats, point: Floats) -> _Sums:
    order, weights, family = problem.order, problem.sample.weights, problem.family
    pull = (root := penalty_root(problem.ridge, problem.outputs)) @ point.ravel()
    sums = _Sums(root.T @ pull, np.zeros((order, order)), np.zeros(point.shape[1]))
    for rows, Z in problem.designs(center):
        y, weight, scores = problem.sample.y[rows], weights[rows], Z @ point.T
        if problem.offset is not None:
            scores += problem.offset[rows, None]
        loss, slopes, roots = row_terms(family, y, scores)
        sums.loss += float(weight @ loss)
        sums.gradient += ((weight[:, None] * slopes).T @ Z).ravel()
        sums.pearson += weight @ (slopes**2).sum(axis=1)
        sums.squares += (Z**2).sum(axis=0)
        for layer in np.sqrt(weight)[:, None] * roots.transpose(1, 0, 2):
            sums.R = triangle.absorb(sums.R, (layer[:, :, None] * Z[:, None]).reshape(len(Z), -1))
        if family is Family.GAUSSIAN:
            sums.scale += float(weight @ (2 * loss + 1e-14 * (y**2 + scores[:, 0] ** 2)))
        else:
            sums.scale += weight @ (roots**2).sum(axis=(1, 2))
        if family in (Family.BINOMIAL, Family.MULTINOMIAL):
            sums.excess += np.maximum(loss - FLAT_LOSS, 0).sum()
    sums.objective = sums.loss + float(pull @ pull) / 2
    return sums


def _line_search(
    problem: Problem, center: Floats, point: Floats, sums: _Sums, step: Floats
) -> tuple[Floats, _Sums]:
    """Shorten `step` until the objective falls. If it never does, give back `point` and `sums`."""
    rounding, share = 1e-11 * (abs(sums.objective) + sums.scale), 1.0
    for attempt in range(40):
        trial = point - share * step.reshape(point.shape)
        with np.errstate(all="ignore"):
            after = _evaluate(problem, center, trial)
            wanted = sums.objective - 1e-4 * share * (step @ sums.gradient) + rounding
            falls = after.objective <= wanted or step @ after.gradient >= 0
        # A gain elsewhere must not pay for stranding a few rows where their loss is flat.
        if falls and np.isfinite(after.objective) and after.excess <= 2 * sums.excess + 10:
            return trial, after
        share /= 2 if attempt < 3 else 8
    return point, sums


def fit_glm(problem: Problem, intercepts: Floats) -> Estimate:
    """Stop when a step moves the scores by less than the tolerance, as a root mean square."""
    center = problem.center()
    point = np.column_stack([intercepts, np.zeros((problem.outputs, len(center)))])
    sums = _evaluate(problem, center, point)
    noise = triangle.column_noise(problem, center, sums.squares)
    # Separated classes lose all their curvature.
    separable = problem.family is not Family.GAUSSIAN and not problem.ridge.any()
    least_scale = 1e-13 * sums.scale * separable
    previous, status, iterations = np.inf, Status.ITERATION_LIMIT, 0
    while True:
        R = triangle.skip_dependent(sums.R, noise)
        step = triangle.solve(
            triangle.penalized(R, problem.ridge, problem.outputs, noise), sums.gradient
        )
        decrement = float(step @ sums.gradient)
        at_noise_floor = previous / 2 < decrement <= 1e-12 * sums.scale
        if decrement <= problem.tolerance**2 * sums.scale or at_noise_floor:
            point, status = point - step.reshape(point.shape), Status.OPTIMAL
            iterations += 1
            break
        if iterations >= problem.max_iterations:
            break
        trial, after = _line_search(problem, center, point, sums, step)
        if after is sums or sums.scale < least_scale:
            status = Status.STALLED
            break
        point, sums, previous, iterations = trial, after, decrement, iterations + 1
    if problem.family is Family.GAMMA:  # its information is that of least squares
        information = _evaluate(replace(problem, family=Family.GAUSSIAN), center, point)
        R = triangle.skip_dependent(information.R, noise)
    totals = (float(sums.loss), float(sums.pearson), float(sums.scale), decrement)
    return Estimate(uncentered(point, center), center, sums.squares, R, *totals, status, iterations)
