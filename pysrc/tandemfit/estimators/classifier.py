"""Stable classification of two classes."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from tandemfit.estimators import options
from tandemfit.estimators.inputs import read_training
from tandemfit.estimators.labels import read_labels
from tandemfit.estimators.linear_model import StableModel
from tandemfit.methods.outcome import SeparationWarning
from tandemfit.methods.stable.backends import fit_path
from tandemfit.methods.stable.certificate import Objective
from tandemfit.methods.stable.result import certify
from tandemfit.methods.stable.separation import separating_columns
from tandemfit.reference.sample import Floats, Status
from tandemfit.reference.stable.problem import Loss


class StableClassifier(ClassifierMixin, StableModel):
    """Minimise (the sum of the k largest losses) + alpha * P(coef) over linear classifiers.

    `loss` is "logistic" or "hinge" (Bertsimas, Dunn and Paskov, JMLR 2022). The other parameters
    and the attributes are those of `StableRegressor`, with `classes_`, and with `coef_` of shape
    (1, features). `status_` is "separated" if unpenalised logistic loss has no finite optimum. For
    more than two classes, wrap it in scikit-learn's `OneVsRestClassifier`.
    """

    def __init__(
        self,
        train_fraction: float = 0.7,
        alpha: float = 1.0,
        penalty: str | None = "ridge",
        l1_ratio: float = 0.5,
        loss: str = "logistic",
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
        loss = options.read_loss(self, options.CLASSIFICATION_LOSSES)
        settings = options.read_settings(self, loss)
        classes, signs = _two_classes(y)
        training = read_training(X, signs, sample_weight, settings.intercept, engine.threads)
        sample = training.sample
        if np.ptp(sample.y) == 0:
            raise ValueError(
                "the rows of positive weight hold only one class; a classifier needs two"
            )
        [fit] = fit_path(sample, np.array([alpha]), settings, engine)
        objective = Objective(sample, training.columns, alpha, settings)
        result = certify(objective, fit)

        separating = np.empty(0, np.intp)
        if alpha == 0 and loss is Loss.LOGISTIC:
            separating = separating_columns(sample, training.columns, settings, fit.dual)
        undecided = objective.k * float(loss.of(np.array(float(loss is Loss.HINGE))))
        if len(separating):
            warnings.warn(
                f"the classes are separated along {training.describe(separating)}, so the data "
                "determine no finite coefficients; use alpha > 0",
                SeparationWarning,
                stacklevel=2,
            )
            result = replace(result, status=Status.OPTIMAL)  # there is no optimum to fall short of
        elif result.status is Status.OPTIMAL and result.objective >= undecided * (1 - 1e-12):
            result = certify(objective, replace(fit, coef=0 * fit.coef, intercept=0.0))
            warnings.warn(
                f"on the hardest {settings.train_fraction:.0%} of the rows no rule beats a coin "
                "toss, so the optimal coefficients are all zero; raise train_fraction or lower "
                "alpha",
                stacklevel=2,
            )
        self._keep(training, result)
        self.status_ = "separated" if len(separating) else self.status_
        self.classes_ = classes
        self.coef_, self.intercept_ = result.coef[None, :], np.array([result.intercept])
        return self

    def decision_function(self, X: Any) -> Floats:
        """The linear score of each row, positive for `classes_[1]`."""
        return self._linear(X)

    def predict(self, X: Any) -> NDArray[Any]:
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(np.intp)]

    @available_if(lambda self: self.loss == "logistic")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The model's probabilities. Training on the hardest rows draws them towards one half."""
        scores = self.decision_function(X)
        return np.column_stack([expit(-scores), expit(scores)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _two_classes(y: Any) -> tuple[NDArray[Any], Floats]:
    """The two labels in order, and −1 or 1 for each row."""
    classes, places = read_labels(y)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported, and y has {len(classes)} classes; "
            "wrap the estimator in OneVsRestClassifier"
        )
    return classes, 2 * places - 1
