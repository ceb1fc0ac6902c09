"""What the stable estimators share: their fitted attributes, and prediction without Julia."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from tandemfit.estimators.inputs import Training, predict_linear, remember_features
from tandemfit.methods.outcome import announce
from tandemfit.methods.stable.result import StableFit
from tandemfit.reference.sample import Floats, Mask


class StableModel(BaseEstimator):
    coef_: Floats
    intercept_: Any
    train_mask_: Mask

    def _keep(self, training: Training, fit: StableFit) -> None:
        """Set the fitted attributes, unless the solve failed. Warn if it stopped short."""
        announce(fit.status, fit.gap)
        remember_features(self, training)
        self.coef_ = fit.coef
        self.intercept_ = fit.intercept
        self.objective_ = fit.objective
        self.gap_ = fit.gap
        self.status_ = fit.status.name.lower()
        self.train_mask_ = training.on_all_rows(fit.hardest)
        self.rank_ = training.columns.rank
        self.n_iter_ = fit.iterations
        self.build_seconds_ = fit.build_seconds
        self.solve_seconds_ = fit.solve_seconds

    def _linear(self, X: Any) -> Floats:
        if not hasattr(self, "coef_"):
            check_is_fitted(self)
        return predict_linear(self, X, self.coef_.ravel(), np.asarray(self.intercept_).item())


class StableRegressionModel(RegressorMixin, StableModel):
    def predict(self, X: Any) -> Floats:
        """`X @ coef_ + intercept_`. This needs no Julia."""
        return self._linear(X)
