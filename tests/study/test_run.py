from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tandemfit import RandomizedRegressorCV, SolveError, StableRegressorCV
from tandemfit.reference.sample import Fold, Status
from tandemfit.report.study_record import load
from tandemfit.study import batches, run_study
from tandemfit.study.plan import Dataset, Plan
from tandemfit.study.splits import draw_split

SMALL = {"alphas": [0.3, 10.0], "folds": 2}
NUMBERS = ["dataset", "method", "penalty", "repeat", "alpha", "test_mse"]


def test_every_row_is_what_the_estimators_give(data, transport, tmp_path):
    X, y = data
    plan = {**SMALL, "train_fraction": 0.6}  # an odd k, so that the intercept is unique
    results = run_study(X, y, repeats=2, transport=transport, out=tmp_path, **plan)
    assert len(results) == 2 * 9
    assert (results["seconds"] > 0).all()
    split = draw_split(Dataset.read("d", X, y), Plan(**plan), 1)
    known, errors = split.fold > 0, results.set_index(["repeat", "method", "penalty"])["test_mse"]
    folds = [Fold.holding_out(split.fold[known] == number) for number in (1, 2)]
    for penalty in ("lasso", "ridge"):
        common = {"alphas": SMALL["alphas"], "penalty": penalty, "backend": "numpy"}
        common["train_fraction"] = plan["train_fraction"]
        common["cv"] = [(fold.train, fold.validation) for fold in folds]
        for method, model in {
            "stable": StableRegressorCV(selection="easiest", **common),
            "stable_kfold": StableRegressorCV(**common),
            "random_kfold": RandomizedRegressorCV(**common),
        }.items():
            residuals = model.fit(X[known], y[known]).predict(X[~known]) - y[~known]
            assert errors[1, method, penalty] == pytest.approx(np.mean(residuals**2), rel=1e-5)

    record, design = load(tmp_path), np.column_stack([np.ones(len(y)), X])
    pd.testing.assert_frame_equal(record.results, results)
    rules = record.coefficients.query("method == 'least_squares'").iloc[:, 4:].to_numpy()
    np.testing.assert_allclose(rules[1], np.linalg.lstsq(design[known], y[known])[0], rtol=1e-7)
    spread = np.sqrt((design @ rules.T).var(axis=1, ddof=1).mean())
    assert record.spreads[-1].predictions == pytest.approx(spread)


def test_numbers_depend_on_neither_threads_batches_nor_repeats(data, monkeypatch):
    whole = run_study(*data, repeats=7, **SMALL)
    monkeypatch.setattr(batches, "_MOST_IN_BATCH", 2)
    part = run_study(*data, repeats=5, jobs=1, **SMALL)
    pd.testing.assert_frame_equal(part[NUMBERS], whole[NUMBERS].head(45), check_exact=True)
    assert whole.groupby(["method", "penalty"])["test_mse"].nunique().min() == 7


def test_processes_give_the_numbers_of_one(data):
    one, two = (run_study(*data, repeats=3, backend="numpy", jobs=n, **SMALL) for n in (1, 2))
    pd.testing.assert_frame_equal(one[NUMBERS], two[NUMBERS], check_exact=True)


@pytest.mark.jump
def test_jump_gives_build_and_solve_times_apart(data, tmp_path):
    results = run_study(*data, repeats=1, backend="jump", out=tmp_path, **SMALL)
    tuned = results.query("method != 'least_squares'")
    assert (tuned[["build_seconds", "solve_seconds"]] > 0).all(axis=None)
    assert "Build" in (tmp_path / "report.html").read_text()


def spoil(monkeypatch, change, repeat=0):
    """Pass the score of `stable` with lasso, in one repetition, through `change`."""
    genuine = batches.repeat_study

    def spoiled(sample, splits, trials, settings, engine):
        scores = genuine(sample, splits, trials, settings, engine)
        if engine.backend == "julia" and len(sample.y) == 150:
            scores[repeat][0] = change(scores[repeat][0])
        return scores

    monkeypatch.setattr(batches, "repeat_study", spoiled)


def retrained(score, **changes):
    return replace(score, trained=replace(score.trained, **changes))


@pytest.mark.parametrize(
    ("change", "repeat", "quantity"),
    [
        (lambda s: replace(s, test_error=s.test_error * (1 + 1e-7)), 1, "every test error"),
        (lambda s: retrained(s, errors=s.trained.errors * 1.1), 0, "validation curves"),
        (lambda s: retrained(s, errors=s.trained.errors * np.nan), 0, "validation curves"),
        (lambda s: retrained(s, choice=1 - s.trained.choice), 0, "choice of α"),
        (
            lambda s: retrained(s, fit=replace(s.trained.fit, coef=s.trained.fit.coef * 1.001)),
            0,
            "objective",
        ),
    ],
)
def test_a_wrong_result_is_caught(data, monkeypatch, tmp_path, change, repeat, quantity):
    spoil(monkeypatch, change, repeat)
    with pytest.raises(SolveError, match=f"{quantity}.*stable, penalty lasso, repetition {repeat}"):
        run_study(*data, repeats=2, out=tmp_path, **SMALL)
    assert "Do not rely on this run" in (tmp_path / "report.html").read_text()


def test_a_failed_solve_is_shown_and_not_scored(data, monkeypatch):
    spoil(monkeypatch, lambda s: retrained(s, status=Status.ITERATION_LIMIT), repeat=1)
    with pytest.warns(RuntimeWarning, match="stable, penalty lasso, ended as iteration_limit"):
        results = run_study(*data, repeats=3, **SMALL)
    assert results.loc[results["test_mse"].isna(), "status"].tolist() == ["iteration_limit"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 0}, "repeats must be"),
        ({"seed": -1}, "seed must be"),
        ({"train_fraction": 1.0}, "train_fraction must be below 1"),
        ({"folds": 200}, "at most 127"),
        ({"alphas": [1.0, -1.0]}, "each of alphas"),
        ({"jobs": 0}, "jobs must be"),
        ({"backend": "r"}, "backend must be"),
        ({"groups": [1, 2]}, "one label for each of 150 rows"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(data, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        run_study(*data, out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
