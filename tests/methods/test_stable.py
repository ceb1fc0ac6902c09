"""The certificate must hold whatever a solver hands it."""

from dataclasses import replace

import numpy as np
import pytest

from tandemfit.data.generators import regression
from tandemfit.methods.engine import Engine
from tandemfit.methods.outcome import SolveError, announce
from tandemfit.methods.stable import backends
from tandemfit.methods.stable.declaration import REGRESSION, Task
from tandemfit.methods.stable.result import certify
from tandemfit.reference.sample import Sample, Status
from tandemfit.reference.stable.problem import Loss, Settings

NUMPY = Engine("numpy")


def solved(loss, alpha, l1_ratio, kind="normal"):
    X, y = regression(kind, 200, 4)
    y = np.sign(y + np.cos(np.arange(200))) if loss.is_classifier else y
    task = Task(Sample(X, y), alpha, Settings(loss, 0.9, l1_ratio))
    [fit] = backends.fit_path(task.sample, np.array([alpha]), task.settings, NUMPY)
    return task, fit


@pytest.mark.parametrize("loss", Loss)
@pytest.mark.parametrize(
    ("alpha", "l1_ratio"), [(0.0, 1.0), (1e-9, 1.0), (2.0, 1.0), (2.0, 0.0), (2.0, 0.5)]
)
@pytest.mark.parametrize("kind", ["normal", "correlated"])
def test_the_gap_bounds_the_true_one_for_any_answer(loss, alpha, l1_ratio, kind):
    task, fit = solved(loss, alpha, l1_ratio, kind)
    objective, random = task.objective(), np.random.default_rng(0)
    best = certify(objective, fit)
    assert best.status is Status.OPTIMAL
    for size in np.geomspace(1e-6, 3, 12):
        wrong = replace(fit, coef=fit.coef + size * random.normal(size=4))
        noisy = replace(
            wrong, dual=fit.dual + size * random.normal(size=200), share=fit.share * (1 + size)
        )
        for answer in (wrong, noisy):
            result = certify(objective, answer)
            assert result.gap >= 1 - best.objective / result.objective - 1e-12


@pytest.mark.parametrize("alpha", [0.0, 2.0])
def test_a_wrong_fit_with_matching_multipliers_is_caught(alpha):
    task, fit = solved(Loss.ABSOLUTE, alpha, 1.0)
    y = task.sample.y
    slopes = np.sign(y) * (np.abs(y) >= np.sort(np.abs(y))[20])
    result = certify(task.objective(), replace(fit, coef=0 * fit.coef, intercept=0.0, dual=slopes))
    assert result.status is Status.STALLED
    with pytest.raises(SolveError, match="stalled"):
        announce(result.status, result.gap)


def test_a_non_finite_answer_is_never_optimal():
    task, fit = solved(Loss.ABSOLUTE, 1.0, 1.0)
    for broken in (replace(fit, coef=fit.coef * np.nan), replace(fit, dual=fit.dual * np.nan)):
        result = certify(task.objective(), broken)
        with pytest.raises(SolveError):
            announce(result.status, result.gap)


def test_the_rule_of_agreement_rejects_a_slightly_wrong_port():
    task, fit = solved(Loss.ABSOLUTE, 2.0, 0.0)
    right = certify(task.objective(), fit)
    assert REGRESSION.agree(right, right, task) is None
    assert "objectives" in REGRESSION.agree(right, replace(right, coef=right.coef + 1e-4), task)
    assert "iteration_limit" in REGRESSION.agree(
        right, replace(right, status=Status.ITERATION_LIMIT), task
    )
