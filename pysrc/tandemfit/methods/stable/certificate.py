"""Score a stable fit from the data alone, and bound its distance from the optimum.

For multipliers a and shares z with 0 ≤ z ≤ w and Σz ≤ k, the sum of the k largest losses is at
least Σ (aᵢrᵢ − zᵢ ℓ*(aᵢ / zᵢ)) at every fit, where ℓ* is the loss's convex conjugate. Minimising
that plus the penalty bounds the optimum from below. A solver's multipliers are only a hint: they
are forced into their bounds here, and what they leave unbalanced is charged to the gap.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from tandemfit.methods.columns import Columns
from tandemfit.reference.sample import Floats, Sample
from tandemfit.reference.stable.design import column_units
from tandemfit.reference.stable.problem import Fit, Loss, Settings, hardest_weight, largest_sum

EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True, slots=True)
class Scored:
    """A linear rule with its objective. `rounding` is what float64 cannot resolve in a residual."""

    coef: Floats
    intercept: float
    residuals: Floats
    losses: Floats
    threshold: float
    penalty: float
    objective: float
    rounding: float


@dataclass(frozen=True, slots=True)
class Multipliers:
    """A solver's duals and shares within their bounds, and their pull on the centred columns."""

    dual: Floats
    conjugate: float  # Σ zᵢ ℓ*(aᵢ / zᵢ)
    on_columns: Floats
    on_intercept: float


class Objective:
    """(The sum of the k largest losses) + alpha * penalty(coef), on one sample."""

    def __init__(self, sample: Sample, columns: Columns, alpha: float, settings: Settings) -> None:
        self.sample, self.columns, self.alpha, self.settings = sample, columns, alpha, settings
        self.total = sample.total_weight
        self.k = hardest_weight(sample, settings.train_fraction)
        unit = column_units(columns.mean, columns.deviation, settings.standardize)
        self.l1 = alpha * settings.l1_ratio * unit
        self.l2 = alpha * (1 - settings.l1_ratio) * unit**2

    def score(self, coef: Floats, intercept: float) -> Scored:
        predictions = self.columns.multiply(coef)
        predictions += intercept
        residuals = self.settings.loss.residuals(self.sample.y, predictions)
        losses = self.settings.loss.of(residuals)
        hardest, threshold = largest_sum(losses, self.sample.weight, self.k)
        size = np.abs(coef)
        penalty = float((self.l1 + self.l2 * size) @ size)
        terms = abs(intercept) + float(size @ self.columns.size) + self.settings.loss.is_classifier
        rounding = 8 * EPSILON * terms * (self.total / self.k) ** 0.5
        return Scored(
            coef, intercept, residuals, losses, threshold, penalty, hardest + penalty, rounding
        )

    def multipliers(self, fit: Fit) -> Multipliers:
        sample, loss = self.sample, self.settings.loss
        most = 1.0 if sample.weight is None else sample.weight
        conjugate = 0.0
        if loss.is_linear:
            dual = np.maximum(fit.dual, -most if loss is Loss.ABSOLUTE else 0.0)
            used = float(np.abs(np.minimum(dual, most, out=dual)).sum())
        else:
            share = np.clip(fit.share, 1e-300, most)
            used = float(share.sum())
            if loss is Loss.SQUARED:
                dual = np.where(share > 1e-300, fit.dual, 0.0)
                conjugate = float(dual @ (dual / share)) / 4
            else:
                dual = np.clip(fit.dual, 0.0, share)
                rate = dual / share
                rest = (1 - rate) * np.log1p(-np.minimum(rate, 1 - EPSILON))
                conjugate = float(share @ (xlogy(rate, rate) + rest))
        if used > self.k:
            dual *= self.k / used
            conjugate *= self.k / used
        signed = dual * sample.y if loss.is_classifier else dual
        pull = float(signed.sum()) if self.settings.intercept else 0.0
        return Multipliers(dual, conjugate, self.columns.correlate(signed), pull)

    def unresolved(self, scored: Scored) -> float:
        """How much of the objective may be the rounding of the residuals."""
        if self.settings.loss is not Loss.SQUARED:
            return self.k * scored.rounding
        return float(
            self.k * scored.rounding * (2 * (scored.objective / self.k) ** 0.5 + scored.rounding)
        )

    def gap(self, scored: Scored, multipliers: Multipliers) -> float:
        """A bound on (objective − optimum) / objective, beyond the rounding of the residuals."""
        objective = scored.objective
        unresolved = self.unresolved(scored)
        if objective <= unresolved:
            return 0.0  # no objective is negative
        # Not `@`, which would wake the threads of BLAS.
        minorant = (
            float(np.einsum("i,i", multipliers.dual, scored.residuals)) - multipliers.conjugate
        )
        lower = self._bound_by_penalty(scored, multipliers, minorant) if self.alpha > 0 else 0.0
        if not objective - lower - unresolved <= 0.1 * self.settings.tolerance * objective:
            lower = max(0.0, self._bound_by_projection(scored, multipliers, minorant), lower)
        return max(objective - lower - unresolved, 0.0) / objective

    def _bound_by_penalty(self, scored: Scored, multipliers: Multipliers, minorant: float) -> float:
        """Let the penalty hold the pull on the columns: by its conjugate, or by shrinking it."""
        pull = multipliers.on_columns
        drift = abs(multipliers.on_intercept) / self.total * self._reach(scored)
        lower = minorant + float(pull @ scored.coef) - drift
        with np.errstate(all="ignore"):
            if self.settings.l1_ratio < 1:
                return (
                    lower - float((np.maximum(np.abs(pull) - self.l1, 0) ** 2 / self.l2).sum()) / 4
                )
            return lower / max(1.0, float((np.abs(pull) / self.l1).max()))

    def _bound_by_projection(
        self, scored: Scored, multipliers: Multipliers, minorant: float
    ) -> float:
        """Charge the pull that the penalty does not hold to the rows whose multipliers cause it."""
        coef, pull = scored.coef, multipliers.on_columns
        ridge = 2 * self.l2 * coef
        held = np.clip(pull - ridge, -self.l1, self.l1)
        # With the ridge's part exact, the conjugate is at most Σ l2 coef².
        lower = minorant + float((held + ridge / 2) @ coef)
        rule = self.columns.solve_gram(pull - ridge - held)
        change = self.columns.multiply(rule)
        offset = multipliers.on_intercept / self.total - float(self.columns.center @ rule)
        largest = max(abs(float(change.max()) + offset), abs(float(change.min()) + offset))
        return lower - largest * self._reach(scored)

    def _reach(self, scored: Scored) -> float:
        """A bound on Σ wᵢ |ηᵢ − ηᵢ*|, the distance from these predictions to the optimal ones.

        No fit as good as this one has a mean loss above objective / k. That bounds residuals but
        not margins, so for a classifier the optimal margins are taken to be no larger than these.
        """
        loss, typical = self.settings.loss, scored.objective / self.k
        if loss.is_classifier:
            typical = 1 + float(np.average(np.abs(scored.residuals), weights=self.sample.weight))
        return float(2 * self.total * (typical**0.5 if loss is Loss.SQUARED else typical))
