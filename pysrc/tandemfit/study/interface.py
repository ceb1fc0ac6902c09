"""A study from Python."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from tandemfit.methods.engine import Engine
from tandemfit.methods.outcome import SolveError
from tandemfit.study.plan import Dataset, Plan
from tandemfit.study.run import Study


def run_study(
    X: Any,
    y: Any,
    *,
    name: str = "data",
    groups: Any = None,
    repeats: int = 500,
    seed: int = 0,
    train_fraction: float = 0.7,
    test_fraction: float = 0.1,
    folds: int = 5,
    alphas: int | Sequence[float] = 10,
    backend: str = "julia",
    transport: str | None = None,
    jobs: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Train five ways on the same rows, score each on a test set, and repeat.

    Returns a row for each method, penalty and repetition, with the columns of `results.csv`.

    Parameters
    ----------
    groups : a label for each row, or "repeats" to group the rows that have equal features. A group
        stays on one side of every split.
    train_fraction : the share of the rows outside the test set that trains.
    alphas : the strengths to choose from, or how many to take from the default grid.
    jobs : the most cores to use; by default all. Only the times depend on it.
    out : a folder for the records and `report.html`. By default nothing is written.

    A disagreement with the NumPy reference raises `SolveError`, after `out` is written. A failed
    solve warns, and its `test_mse` is NaN.
    """
    plan = Plan(repeats, seed, train_fraction, test_fraction, folds, alphas)
    arguments = [f"{key}={value!r}" for key, value in asdict(plan).items()]
    if groups is not None:
        arguments.append(f"groups={repr(groups) if isinstance(groups, str) else 'groups'}")
    study = Study(
        [Dataset.read(name, X, y, groups)],
        plan,
        Engine(backend, transport),
        command=f"run_study(X, y, {name=}, {', '.join(arguments)}, {backend=}, {transport=})",
        jobs=jobs,
        progress=progress,
    )
    record = study.run() if out is None else study.run_into(Path(out))[0]
    if disagreements := record.disagreements():
        raise SolveError("\n".join(disagreements))
    if failures := record.failures():
        warnings.warn("\n".join(failures), RuntimeWarning, stacklevel=2)
    return record.results
