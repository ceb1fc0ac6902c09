"""Other people's solvers for the stable problem: the benchmarks' peers and the tests' oracles.

Each takes X, y and a `StableRegressor` or `StableClassifier` for its options, and returns the
coefficients and the intercept. `objective` scores them without any of tandemfit's code.
"""

import importlib.util

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from sklearn.svm import NuSVR


def is_installed(*packages):
    return all(importlib.util.find_spec(package.lower()) for package in packages)


def hardest_count(model, y):
    return max(1, round(model.train_fraction * len(y)))


def strengths(model):
    """The factors of Σ|b| and of Σb²."""
    share = {"lasso": 1.0, "ridge": 0.0, None: 0.0}.get(
        model.penalty, getattr(model, "l1_ratio", 1)
    )
    alpha = 0.0 if model.penalty is None else model.alpha
    return alpha * share, alpha * (1 - share)


def penalty_units(model, X):
    if not model.standardize:
        return np.ones(X.shape[1])
    return np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.where(X[0] != 0, np.abs(X[0]), 1))


def objective(model, X, y, coef, intercept):
    """Classifiers' labels are −1 and 1."""
    fitted = X @ coef + intercept
    losses = {
        "absolute": lambda: np.abs(y - fitted),
        "squared": lambda: (y - fitted) ** 2,
        "hinge": lambda: np.maximum(1 - y * fitted, 0),
        "logistic": lambda: np.logaddexp(0, -y * fitted),
    }[getattr(model, "loss", "absolute")]()
    (l1, l2), scaled = strengths(model), coef * penalty_units(model, X)
    hardest = np.sort(losses)[-hardest_count(model, y) :]
    return hardest.sum() + l1 * np.abs(scaled).sum() + l2 * scaled @ scaled


def standardizing(solve):
    """Give `solve` well-scaled columns, and the penalty's unit for each."""

    def on_raw_columns(model, X, y, *arguments, **keywords):
        center = X.mean(axis=0) * model.fit_intercept
        scale = np.sqrt(((X - center) ** 2).mean(axis=0))
        scale[(np.ptp(X, axis=0) == 0) & (model.fit_intercept | (scale == 0))] = np.inf
        unit = penalty_units(model, X) / scale
        coef, intercept = solve(model, (X - center) / scale, y, unit, *arguments, **keywords)
        return coef / scale, intercept - center @ (coef / scale)

    return on_raw_columns


@standardizing
def with_cvxpy(model, Z, y, unit, solver, written_out=False):
    """With `sum_largest`, or `written_out` in θ and u, which CVXPY compiles and solves faster."""
    import cvxpy as cp

    coef = cp.Variable(Z.shape[1])
    intercept = cp.Variable() if model.fit_intercept else cp.Constant(0.0)
    fitted = Z @ coef + intercept
    pieces = {  # a loss is the largest of its pieces
        "absolute": lambda: [y - fitted, fitted - y],
        "squared": lambda: [cp.square(y - fitted)],
        "hinge": lambda: [1 - cp.multiply(y, fitted)],
        "logistic": lambda: [cp.logistic(-cp.multiply(y, fitted))],
    }[model.loss]()
    (l1, l2), k = strengths(model), hardest_count(model, y)
    if written_out:
        theta, u = cp.Variable(nonneg=True), cp.Variable(len(y), nonneg=True)
        cost, constraints = k * theta + cp.sum(u), [u + theta >= piece for piece in pieces]
    else:
        losses = cp.maximum(*pieces, 0)
        cost, constraints = cp.sum_largest(losses, k) if k < len(y) else cp.sum(losses), []
    if l1:
        cost += l1 * cp.norm1(cp.multiply(unit, coef))
    if l2:
        cost += l2 * cp.sum_squares(cp.multiply(unit, coef))
    cp.Problem(cp.Minimize(cost), constraints).solve(solver.upper())
    return coef.value, float(intercept.value)


@standardizing
def with_linprog(model, Z, y, unit):
    """Absolute loss and lasso. The variables are b⁺, b⁻, the intercept, θ and u."""
    n, p = Z.shape
    fitted = np.column_stack([Z, -Z, np.ones(n)])
    ceiling = sparse.hstack([np.ones((n, 1)), sparse.eye(n)])
    found = linprog(
        np.r_[np.tile(strengths(model)[0] * unit, 2), 0, hardest_count(model, y), np.ones(n)],
        A_ub=sparse.bmat([[fitted, -ceiling], [-fitted, -ceiling]]),
        b_ub=np.r_[y, -y],
        bounds=[(0, None)] * 2 * p
        + [(None, None) if model.fit_intercept else (0, 0)]
        + [(0, None)] * (n + 1),
    )
    return found.x[:p] - found.x[p : 2 * p], found.x[2 * p]


def with_nusvr(model, X, y):
    """Absolute loss and ridge, with an intercept."""
    center, unit = X.mean(axis=0), penalty_units(model, X)
    nu = hardest_count(model, y) / len(y)
    found = NuSVR(kernel="linear", nu=nu, C=1 / (2 * model.alpha), tol=1e-10)
    coef = found.fit((X - center) / unit, y).coef_[0] / unit
    return coef, found.intercept_[0] - center @ coef
