"""Three ways to choose alpha: fit a path, score it by squared error, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tandemfit.reference.sample import Floats, Fold, Sample, Status
from tandemfit.reference.stable.path import fit_path
from tandemfit.reference.stable.problem import Fit, Settings, hardest_weight, largest_sum

# Neighbouring alphas often share an optimum, and then differ only by the solver's tolerance.
ERROR_TIE = 1e-7


@dataclass(frozen=True, slots=True)
class Trained:
    """The fit that was kept, at `alphas[choice]`, and the validation `errors`, alphas by folds.

    `status` and `gap` are the worst of all the fits on the way, and the times are their totals.
    """

    fit: Fit
    errors: Floats
    choice: int
    status: Status
    gap: float
    build_seconds: float
    solve_seconds: float

    @classmethod
    def among(cls, fits: list[Fit], fit: Fit, errors: Floats, choice: int) -> "Trained":
        return cls(
            fit,
            errors,
            choice,
            max(each.status for each in fits),
            max(each.gap for each in fits),
            sum(each.build_seconds for each in fits),
            sum(each.solve_seconds for each in fits),
        )


def best_choice(errors: Floats) -> int:
    """The first alpha whose mean error ties with the least. Alphas come strongest first."""
    means = errors.mean(axis=1)
    return int(np.argmax(means <= means.min() * (1 + ERROR_TIE)))


def _keep_best(fits: list[Fit], scores: list[float]) -> Trained:
    errors = np.array(scores)[:, None]
    choice = best_choice(errors)
    return Trained.among(fits, fits[choice], errors, choice)


def train_robust(sample: Sample, alphas: Floats, settings: Settings) -> Trained:
    """Train the robust way: the k hardest rows train, and the easiest rows validate."""
    easiest = sample.total_weight - hardest_weight(sample, settings.train_fraction)
    fits = fit_path(sample, alphas, settings)
    squares = ((sample.y - fit.intercept - sample.X @ fit.coef) ** 2 for fit in fits)
    return _keep_best(
        fits, [-largest_sum(-s, sample.weight, easiest)[0] / easiest for s in squares]
    )


def train_randomized(sample: Sample, alphas: Floats, settings: Settings, fold: Fold) -> Trained:
    """Train the randomised way: every row of `fold.train` trains, and the rest validate."""
    fits = fit_path(sample[fold.train], alphas, replace(settings, train_fraction=1.0))
    validation = sample[fold.validation]
    return _keep_best(fits, [validation.mean_squared_error(f.coef, f.intercept) for f in fits])


def train_kfold(
    sample: Sample, alphas: Floats, settings: Settings, folds: Sequence[Fold]
) -> Trained:
    """Cross-validate, then fit all rows at the best alpha."""
    errors, fits = np.empty((len(alphas), len(folds))), []
    for column, fold in enumerate(folds):
        validation = sample[fold.validation]
        for row, fit in enumerate(fit_path(sample[fold.train], alphas, settings)):
            errors[row, column] = validation.mean_squared_error(fit.coef, fit.intercept)
            fits.append(without_proof(fit))
    choice = best_choice(errors)
    [fit] = fit_path(sample, alphas[choice : choice + 1], settings)
    return Trained.among([*fits, fit], fit, errors, choice)


def without_proof(fit: Fit) -> Fit:
    """The fit without its two arrays of one number a row."""
    return replace(fit, dual=np.empty(0), share=np.empty(0))
