"""Hold a back end's results against NumPy, on the same splits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tandemfit.methods.columns import Columns
from tandemfit.methods.engine import Engine
from tandemfit.methods.stable.certificate import Objective
from tandemfit.reference.sample import Floats, Sample
from tandemfit.reference.stable.path import fit_path
from tandemfit.reference.stable.problem import Loss, Settings
from tandemfit.reference.stable.study import Score, Split, StudyMethod, Trial
from tandemfit.reference.stable.training import best_choice
from tandemfit.report.study_record import Check
from tandemfit.study.batches import Batch, run_batch
from tandemfit.study.plan import Dataset, Plan, labels
from tandemfit.study.splits import draw_split

RECOMPUTED_TOLERANCE = 1e-9
# Differences are relative to the reference's value, but to no less than this share of y's spread.
_NEGLIGIBLE = 1e-3


def check_test_errors(dataset: Dataset, plan: Plan, batches: Sequence[Batch]) -> Check:
    """Every test error, against the one that NumPy gets from the returned coefficients."""
    reported = np.array([[s.test_error for s in row] for batch in batches for row in batch.scores])
    recomputed = np.concatenate([batch.recomputed for batch in batches])
    apart = _apart(reported, recomputed, _NEGLIGIBLE * dataset.sample.y.var())
    apart[~np.isfinite(reported) & ~np.isfinite(recomputed)] = 0  # these show as failed solves
    repeat, trial = np.unravel_index(apart.argmax(), apart.shape)
    return Check(
        dataset.name,
        "every test error, recomputed",
        float(apart.max()),
        RECOMPUTED_TOLERANCE,
        "Both sides score the same coefficients on the same rows, so only rounding differs.",
        _place(plan.trials(dataset)[trial], int(repeat)),
    )


def check_repetition(
    dataset: Dataset, plan: Plan, backend: str, repeat: int, scores: Sequence[Score]
) -> list[Check]:
    """Rerun one whole repetition on the reference, and compare it with `scores`."""
    [references] = run_batch(dataset, plan, Engine("numpy"), range(repeat, repeat + 1)).scores
    split, trials = draw_split(dataset, plan, repeat), plan.trials(dataset)
    apart = np.array(
        [
            _compare_trial(dataset.sample, split, trial, plan.settings("numpy"), score, reference)
            for trial, score, reference in zip(trials, scores, references, strict=True)
        ]
    )
    flat = 5 / np.count_nonzero(split.fold)
    not_unique = (
        "Absolute loss can be flat between two neighbouring residuals, about 1/n apart, so equally "
        "good fits can differ in squared error: 5/n is allowed, for n rows outside the test set."
    )
    rules = [
        (
            "objective of each kept fit",
            10 * plan.settings(backend).tolerance,
            "The least objective is unique even where the fit is not. It is recomputed from each "
            "side's coefficients, and ten times the solvers' duality gap is allowed.",
        ),
        ("validation curves", flat, not_unique),
        (
            "choice of α",
            2 * flat,
            "A choice must be the best on its own curve. It may differ from the reference's only "
            "if the reference scores the two within twice the tolerance of the curves.",
        ),
        ("test error at that α", flat, not_unique),
    ]
    return [
        Check(dataset.name, name, float(worst.max()), limit, why, _place(trials[at], repeat))
        for (name, limit, why), worst, at in zip(rules, apart.T, apart.argmax(axis=0), strict=True)
    ]


def _compare_trial(
    sample: Sample, split: Split, trial: Trial, settings: Settings, score: Score, reference: Score
) -> list[float]:
    """The differences in objective, validation curve, choice and test error."""
    ours, theirs = score.trained, reference.trained
    objective = _kept_objective(sample, split, trial, settings, float(trial.alphas[ours.choice]))
    fit = theirs.fit
    if ours.choice != theirs.choice:
        [fit] = fit_path(objective.sample, trial.alphas[[ours.choice]], objective.settings)
    values = [objective.score(each.coef, each.intercept).objective for each in (ours.fit, fit)]
    empty = objective.score(0 * fit.coef, float(sample.y.mean())).objective
    floor, curve = _NEGLIGIBLE * sample.y.var(), theirs.errors.mean(axis=1)
    regret = _apart(curve[ours.choice], curve[theirs.choice], floor).max()
    test_error = sample[split.fold == 0].mean_squared_error(fit.coef, fit.intercept)
    return [
        _apart(values[0], values[1], _NEGLIGIBLE * empty).max(),
        _apart(ours.errors, theirs.errors, floor).max(),
        regret if ours.choice == best_choice(ours.errors) else np.inf,
        _apart(score.test_error, test_error, floor).max(),
    ]


def _kept_objective(
    sample: Sample, split: Split, trial: Trial, settings: Settings, alpha: float
) -> Objective:
    """What the fit that a method keeps is meant to minimise."""
    rows = sample[split.trains if trial.method is StudyMethod.RANDOM_SPLIT else split.fold > 0]
    stable = trial.method in (StudyMethod.STABLE, StudyMethod.STABLE_KFOLD)
    settings = replace(
        settings,
        l1_ratio=trial.l1_ratio,
        train_fraction=settings.train_fraction if stable else 1.0,
        loss=Loss.SQUARED if trial.method is StudyMethod.LEAST_SQUARES else settings.loss,
    )
    return Objective(rows, Columns(rows, settings.intercept), alpha, settings)


def _apart(values: Floats | float, references: Floats | float, floor: float) -> Floats:
    """Relative differences; infinite where either side is not a number."""
    with np.errstate(invalid="ignore"):
        apart = np.abs(np.subtract(values, references)) / np.maximum(np.abs(references), floor)
    return np.where(np.isnan(apart), np.inf, apart)


def _place(trial: Trial, repeat: int) -> str:
    return "{}, penalty {}, repetition {}".format(*labels(trial), repeat)
