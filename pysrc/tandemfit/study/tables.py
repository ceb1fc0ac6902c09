"""Turn the batches of one data set into its rows of results, coefficients and stability scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tandemfit.analysis.spread import alpha_spread, coefficient_spread, linear_prediction_spread
from tandemfit.methods.outcome import USABLE_GAP
from tandemfit.reference.sample import Status
from tandemfit.reference.stable.study import Score
from tandemfit.report.study_record import KEYS, Spread
from tandemfit.study.batches import Batch
from tandemfit.study.plan import Dataset, Plan, labels


def tabulate(
    dataset: Dataset, plan: Plan, batches: Sequence[Batch]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The results and the coefficients, row for row. A failed solve has no test error."""
    trials = [(*labels(trial), trial.alphas.tolist()) for trial in plan.trials(dataset)]
    rows, fits = [], []
    for batch in batches:
        for repeat, scores in zip(batch.repeats, batch.scores, strict=True):
            for (method, penalty, alphas), score in zip(trials, scores, strict=True):
                trained = score.trained
                fits.append(trained.fit)
                rows.append(
                    {
                        "dataset": dataset.name,
                        "method": method,
                        "penalty": penalty,
                        "repeat": repeat,
                        "alpha": alphas[trained.choice],
                        "test_mse": score.test_error if _usable(score) else np.nan,
                        "seconds": score.seconds,
                        "build_seconds": trained.build_seconds,
                        "solve_seconds": trained.solve_seconds,
                        "status": trained.status.name.lower(),
                        "gap": trained.gap,
                    }
                )
    results = pd.DataFrame(rows)
    rules = pd.DataFrame([fit.coef for fit in fits], columns=_coefficient_columns(dataset))
    rules.insert(0, "intercept", [fit.intercept for fit in fits])
    return results, results[KEYS].join(rules)


def score_stability(
    dataset: Dataset, results: pd.DataFrame, coefficients: pd.DataFrame
) -> list[Spread]:
    """How each method's fit varies over the repetitions, where it has at least two."""
    X, spreads = dataset.sample.X, []
    usable = results[results["test_mse"].notna()]
    for (method, penalty), rows in usable.groupby(["method", "penalty"], sort=False):
        if len(rows) > 1:
            rules = coefficients.loc[rows.index]
            coefs = rules[_coefficient_columns(dataset)].to_numpy()
            spreads.append(
                Spread(
                    dataset.name,
                    str(method),
                    str(penalty),
                    linear_prediction_spread(coefs, rules["intercept"].to_numpy(), X),
                    coefficient_spread(coefs, X.std(axis=0)),
                    alpha_spread(rows["alpha"].to_numpy()),
                )
            )
    return spreads


def _coefficient_columns(dataset: Dataset) -> list[str]:
    # The prefix also keeps a spreadsheet from reading a user's column name as a formula.
    return [f"coef_{feature}" for feature in dataset.features]


def _usable(score: Score) -> bool:
    status, gap = score.trained.status, score.trained.gap
    solved = status is Status.OPTIMAL or (status is Status.STALLED and gap <= USABLE_GAP)
    return solved and bool(np.isfinite(score.test_error))
