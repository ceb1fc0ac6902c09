"""The stable methods as the cross-check sees them: their tasks, and when two answers agree."""

from dataclasses import dataclass, replace

import numpy as np

from tandemfit.data.generators import KINDS, regression
from tandemfit.data.hard_inputs import hard_inputs
from tandemfit.datasets import load_wine
from tandemfit.methods.columns import Columns
from tandemfit.methods.engine import Engine
from tandemfit.methods.method import Method
from tandemfit.methods.stable import backends
from tandemfit.methods.stable.certificate import Objective
from tandemfit.methods.stable.result import StableFit, solve
from tandemfit.methods.stable.subset import SEARCH_GAP, select
from tandemfit.reference.sample import Floats, Fold, Sample, Status
from tandemfit.reference.stable.problem import Loss, Settings

# A gap g leaves ridge coefficients, and so validation errors, uncertain to about √g.
VALIDATION_TOLERANCE = 1e-9**0.5


@dataclass(frozen=True)
class Task:
    sample: Sample
    alpha: float
    settings: Settings

    def objective(self, engine: Engine | None = None) -> Objective:
        settings = self.settings
        if engine is not None:
            settings = replace(settings, tolerance=engine.tolerance)
        return Objective(
            self.sample, Columns(self.sample, settings.intercept), self.alpha, settings
        )


def _fits_agree(left: StableFit, right: StableFit, task: Task, slack: float = 0.0) -> str | None:
    """Optima need not be unique, so compare objectives; and coefficients where ridge pins them.

    Each objective is within its own certified gap of the optimum, which sets both tolerances.
    """
    for fit in (left, right):
        if fit.status is not Status.OPTIMAL:
            return f"a solve ended as {fit.status.name.lower()}, with a gap of {fit.gap:.1e}"
    objective = task.objective()
    scores = [objective.score(fit.coef, fit.intercept) for fit in (left, right)]
    allowed = sum(
        (fit.gap + slack + 1e-13) * scored.objective + objective.unresolved(scored)
        for fit, scored in zip((left, right), scores, strict=True)
    )
    if abs(scores[0].objective - scores[1].objective) > allowed:
        return f"the objectives are {scores[0].objective!r} and {scores[1].objective!r}"
    if objective.l2 @ (left.coef - right.coef) ** 2 > 2 * allowed:
        return f"the coefficients are {left.coef} and {right.coef}"
    return None


def _regression_cases() -> dict[str, Task]:
    X, y = load_wine("red")
    wine, lasso, ridge = (
        Sample(X.to_numpy(), np.asarray(y, float)),
        Settings(),
        Settings(l1_ratio=0.0),
    )
    small = Sample(*regression("normal", 300, 5))
    weighted = replace(small, weight=np.random.default_rng(0).uniform(0.1, 3, 300))
    return {
        "red wine, lasso": Task(wine, 10.0, lasso),
        "red wine, ridge": Task(wine, 10.0, ridge),
        "elastic net": Task(small, 5.0, Settings(l1_ratio=0.5)),
        "k = 1": Task(small, 0.0, Settings(train_fraction=1e-9)),
        "k = n": Task(small, 0.0, Settings(train_fraction=1.0)),
        "raw columns": Task(small, 5.0, Settings(intercept=False, standardize=False)),
        "weights": Task(weighted, 5.0, lasso),
        "squared loss": Task(weighted, 5.0, Settings(Loss.SQUARED, l1_ratio=0.5)),
        **{kind: Task(Sample(*regression(kind, 600, 6)), 1.0, lasso) for kind in KINDS},
        **{name: Task(Sample(*data), 0.0, lasso) for name, data in hard_inputs().items()},
    }


def _classification_cases() -> dict[str, Task]:
    X, y = regression("normal", 500, 5)
    sample = Sample(X, np.where(y > 0.3, 1.0, -1.0))
    return {
        f"{loss.name.lower()} loss, {penalty}": Task(sample, 2.0, Settings(loss, l1_ratio=l1_ratio))
        for loss in (Loss.HINGE, Loss.LOGISTIC)
        for penalty, l1_ratio in (("lasso", 1.0), ("ridge", 0.0))
    }


def _validation_errors(task: Task, engine: Engine) -> Floats:
    """The errors by which each of the three ways of training chooses, side by side."""
    alphas = task.alpha * np.array([1, 0.1, 0.01])
    folds = [Fold.holding_out(np.arange(len(task.sample.y)) % 3 == number) for number in range(3)]
    arguments = (task.sample, alphas, task.settings, engine)
    ways = (
        backends.train_robust(*arguments),
        backends.train_randomized(*arguments, folds[0]),
        backends.train_kfold(*arguments, folds),
    )
    return np.hstack([trained.errors for trained in ways])


def _errors_agree(left: Floats, right: Floats, _: Task) -> str | None:
    if np.allclose(left, right, rtol=VALIDATION_TOLERANCE, atol=0):
        return None
    return f"the validation errors are\n{left}\nand\n{right}"


def _validation_cases() -> dict[str, Task]:
    sample = Sample(*regression("normal", 601, 5))
    return {
        "lasso": Task(sample, 30.0, Settings()),
        "ridge": Task(sample, 30.0, Settings(l1_ratio=0)),
    }


def _solve_task(task: Task, engine: Engine) -> StableFit:
    return solve(task.objective(engine), engine)


BOTH = ("julia", "jump")
REGRESSION = Method("stable regression", BOTH, _solve_task, _fits_agree, _regression_cases)
CLASSIFICATION = Method(
    "stable classification", BOTH, _solve_task, _fits_agree, _classification_cases
)
CROSS_VALIDATION = Method(
    "choice of alpha", BOTH, _validation_errors, _errors_agree, _validation_cases
)
BEST_SUBSET = Method(
    "best subset",
    ("jump",),
    lambda task, engine: select(task.objective(engine), 3, engine).fit,
    lambda left, right, task: _fits_agree(left, right, task, SEARCH_GAP),
    lambda: {
        kind: Task(Sample(*regression(kind, 80, 7)), 0.0, Settings())
        for kind in ("normal", "correlated")
    },
)
