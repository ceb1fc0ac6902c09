"""What a study runs: its data sets, and the settings that fix every number but the times."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from tandemfit.analysis.labels import feature_labels
from tandemfit.datasets import WINES, load_wine
from tandemfit.estimators import options
from tandemfit.estimators.inputs import read_training
from tandemfit.methods.engine import TOLERANCES
from tandemfit.methods.stable.grid import capped_grid
from tandemfit.reference.sample import Floats, Indices, Sample
from tandemfit.reference.stable.problem import Settings
from tandemfit.reference.stable.study import StudyMethod, Trial

L1_RATIOS = {"lasso": 1.0, "ridge": 0.0}
NO_PENALTY = "none"
WINE_CREDIT = (
    "Wine Quality, from the UCI Machine Learning Repository, under CC BY 4.0. P. Cortez, "
    "A. Cerdeira, F. Almeida, T. Matos and J. Reis, “Modeling wine preferences by data mining from "
    "physicochemical properties”, Decision Support Systems 47(4), 547–553, 2009."
)


@dataclass(frozen=True, slots=True)
class Dataset:
    """Checked rows. `groups` numbers each row's group from 0, if groups must stay together."""

    name: str
    sample: Sample
    features: Sequence[str]
    groups: Indices | None = None
    credit: str = ""

    @classmethod
    def read(cls, name: str, X: Any, y: Any, groups: Any = None, credit: str = "") -> "Dataset":
        """`groups` is a label for each row, or "repeats" to group rows of equal features."""
        if not (isinstance(name, str) and name and name.isprintable()):
            raise ValueError(f"name must be one line of text, not {name!r}")
        training = read_training(X, y, None, centered=True)
        sample = Sample(
            np.asfortranarray(training.sample.X), np.ascontiguousarray(training.sample.y)
        )
        features = feature_labels(X, sample.X.shape[1])
        if np.ptp(sample.y) == 0:
            raise ValueError(f"y is {sample.y[0]:g} in every row, so there is nothing to predict")
        return cls(name, sample, features, _group_numbers(groups, sample), credit)

    def digest(self) -> str:
        """SHA-256 of the features, the target and the groups, as little-endian doubles."""
        digest = hashlib.sha256()
        for column in (*self.sample.X.T, self.sample.y, self.groups):
            if column is not None:
                digest.update(column.astype("<f8").tobytes())
        return digest.hexdigest()

    def repeated_rows(self) -> int:
        """How many rows have the features of an earlier one."""
        return len(self.sample.y) - int(_equal_rows(self.sample).max()) - 1


def wines(group_repeats: bool = False) -> list[Dataset]:
    groups = "repeats" if group_repeats else None
    return [Dataset.read(color, *load_wine(color), groups, WINE_CREDIT) for color in WINES]


def _equal_rows(sample: Sample) -> Indices:
    return np.unique(sample.X, axis=0, return_inverse=True)[1].ravel()


def _group_numbers(groups: Any, sample: Sample) -> Indices | None:
    if groups is None:
        return None
    if isinstance(groups, str) and groups == "repeats":
        return _equal_rows(sample)
    if np.shape(groups) != sample.y.shape:
        raise ValueError(
            f"groups must be 'repeats', or have one label for each of {len(sample.y):,} rows"
        )
    return pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]


@dataclass(frozen=True, slots=True)
class Plan:
    """`alphas` is the size of the default grid, or the strengths themselves."""

    repeats: int = 500
    seed: int = 0
    train_fraction: float = 0.7
    test_fraction: float = 0.1
    folds: int = 5
    alphas: int | Sequence[float] = 10

    def __post_init__(self) -> None:
        alphas = options.read_alphas(SimpleNamespace(alphas=self.alphas, penalty="lasso"))
        checked = {
            "repeats": options.whole_number("repeats", self.repeats, 1),
            "seed": options.whole_number("seed", self.seed, 0),
            "train_fraction": _proper_share("train_fraction", self.train_fraction),
            "test_fraction": _proper_share("test_fraction", self.test_fraction),
            "folds": options.whole_number("folds", self.folds, 2),
            "alphas": alphas if isinstance(alphas, int) else alphas.tolist(),
        }
        if self.folds > (most := np.iinfo(np.int8).max):
            raise ValueError(f"folds must be at most {most}, not {self.folds}")
        for name, value in checked.items():  # as plain numbers, which JSON can hold
            object.__setattr__(self, name, value)

    def settings(self, backend: str) -> Settings:
        return Settings(train_fraction=self.train_fraction, tolerance=TOLERANCES[backend])

    def trials(self, dataset: Dataset) -> list[Trial]:
        """Each method under each penalty, and least squares once."""
        tuned = [method for method in StudyMethod if method is not StudyMethod.LEAST_SQUARES]
        trials = [
            Trial(method, l1_ratio, self.grid(dataset, penalty))
            for penalty, l1_ratio in L1_RATIOS.items()
            for method in tuned
        ]
        return [*trials, Trial(StudyMethod.LEAST_SQUARES, 1.0, np.zeros(1))]

    def grid(self, dataset: Dataset, penalty: str) -> Floats:
        """The strengths that every method chooses from, strongest first."""
        if not isinstance(self.alphas, int):
            return np.array(self.alphas)
        rows, columns = dataset.sample.X.shape
        k = max(1, round(self.train_fraction * (1 - self.test_fraction) * rows))
        # A ridge strength is per unit of y. Its order of magnitude tells nothing of a test set.
        unit = 10.0 ** round(math.log10(dataset.sample.y.std())) if penalty == "ridge" else 1.0
        return capped_grid(k, columns, self.alphas) / unit


def labels(trial: Trial) -> tuple[str, str]:
    """The trial's method and penalty, as the results name them."""
    if trial.method is StudyMethod.LEAST_SQUARES:
        return trial.method.name.lower(), NO_PENALTY
    [penalty] = (name for name, l1_ratio in L1_RATIOS.items() if l1_ratio == trial.l1_ratio)
    return trial.method.name.lower(), penalty


def _proper_share(name: str, value: Any) -> float:
    share = options.number(name, value, 0, 1, above=True)
    if share == 1:
        raise ValueError(f"{name} must be below 1 in a study, which needs the other rows too")
    return share
