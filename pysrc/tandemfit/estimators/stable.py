"""Stable regression at one penalty strength."""

from typing import Any, Self

from tandemfit.estimators import options
from tandemfit.estimators.inputs import read_training
from tandemfit.estimators.linear_model import StableRegressionModel
from tandemfit.methods.stable.certificate import Objective
from tandemfit.methods.stable.result import solve


class StableRegressor(StableRegressionModel):
    """Minimise (the sum of the k largest losses) + alpha * P(coef), exactly.

    This is the fit whose worst training set of k rows is best (Bertsimas and Paskov, JMLR 2020).
    The hardest rows train, outliers among them: it is the opposite of trimming.

    Parameters
    ----------
    train_fraction : k as a share of the rows, rounded and at least 1. At 1 this is least absolute
        deviations.
    alpha : the penalty's strength. The losses are summed, not averaged.
    penalty : "lasso" is Σ|b|, "ridge" is Σb², "elasticnet" is l1_ratio Σ|b| + (1 − l1_ratio) Σb²,
        and None is no penalty. The intercept is never penalised.
    loss : "absolute" or "squared".
    standardize : penalise the coefficients of unit-variance columns. `coef_` is always in the
        data's own units.
    tol : the relative duality gap to reach; by default 1e-9, and 1e-7 for "jump".
    max_iter : the most interior-point iterations in one solve.
    time_limit : the most seconds in one solve of "jump".
    backend : "julia", "jump" or "numpy".
    transport : "worker" or "juliacall"; by default the first for "julia", the second for "jump".
    n_jobs : the most Julia threads to use; by default all. The result does not depend on it.

    Attributes
    ----------
    coef_, intercept_ : the fit.
    objective_, gap_ : its objective, and a bound on how far that is above the optimum, relatively.
        Both are computed from the data, apart from the solver.
    status_ : "optimal", "iteration_limit", "time_limit" or "stalled".
    train_mask_ : the k hardest rows.
    rank_ : the rank of X, centred if there is an intercept.
    n_iter_, build_seconds_, solve_seconds_ : the solver's work. Only "jump" builds a model.
    """

    def __init__(
        self,
        train_fraction: float = 0.7,
        alpha: float = 0.0,
        penalty: str | None = "lasso",
        l1_ratio: float = 0.5,
        loss: str = "absolute",
        fit_intercept: bool = True,
        standardize: bool = True,
        *,
        tol: float | None = None,
        max_iter: int = 200,
        time_limit: float = 600.0,
        backend: str = "julia",
        transport: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.train_fraction = train_fraction
        self.alpha = alpha
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.backend = backend
        self.transport = transport
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. A whole-number weight counts as that many copies of its row."""
        engine, alpha = options.read_engine(self), options.read_alpha(self)
        settings = options.read_settings(self, options.read_loss(self, options.REGRESSION_LOSSES))
        training = read_training(X, y, sample_weight, settings.intercept, engine.threads)
        objective = Objective(training.sample, training.columns, alpha, settings)
        self._keep(training, solve(objective, engine))
        return self
