"""Paired comparisons between a study's methods, and what they say of the thesis's two claims."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

METHODS = {
    "stable": "stable",
    "random_split": "random split",
    "random_kfold": "random k-fold",
    "stable_kfold": "stable k-fold",
    "least_squares": "least squares",
}
RANDOMIZED = ("random_split", "random_kfold")
MUCH_FASTER = 2.0
INTERVALS = (
    "Intervals are 95% t intervals of the paired differences. The repetitions share their rows, so "
    "an interval measures the splitting alone, not how the result would vary on new data."
)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean with its 95% interval, which is NaN for fewer than two values."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: "pd.Series[float]") -> "Estimate":
        mean = float(values.mean())
        half = float(stdtrit(len(values) - 1, 0.975) * values.std() / np.sqrt(len(values)))
        return cls(mean, mean - half, mean + half)

    def __format__(self, style: str) -> str:
        interval = "" if np.isnan(self.low) else f" [{self.low:{style}}, {self.high:{style}}]"
        return f"{self.mean:{style}}{interval}"


@dataclass(frozen=True, slots=True)
class Comparison:
    """`stable` against one rival, over the repetitions in which neither failed.

    `difference` is stable's test error less the rival's, and `wins` the share of repetitions in
    which that is negative. `speedup` is the geometric mean of the rival's time over stable's.
    """

    dataset: str
    penalty: str
    rival: str
    rival_error: float
    difference: Estimate
    wins: float
    speedup: Estimate

    @property
    def setting(self) -> str:
        return f"{self.dataset} {self.penalty}"

    @property
    def percent(self) -> Estimate:
        scale, change = 100 / (self.rival_error or np.inf), self.difference
        return Estimate(change.mean * scale, change.low * scale, change.high * scale)

    @property
    def outcome(self) -> str:
        # Fits that agree to the solvers' tolerance can still differ in one direction every time.
        if self.percent.high < -1e-4:
            return "better"
        return "worse" if self.percent.low > 1e-4 else "unclear"


@dataclass(frozen=True, slots=True)
class Answer:
    """`tone` is "good" if the claim holds, "bad" if its opposite does, and otherwise "mixed"."""

    question: str
    verdict: str
    tone: str
    details: list[str]


def compare(results: pd.DataFrame) -> list[Comparison]:
    usable = results[results["test_mse"].notna()]
    groups = usable.set_index("repeat").groupby(["dataset", "method", "penalty"], sort=False)
    trials = {tuple(map(str, key)): rows for key, rows in groups}
    comparisons = []
    for (dataset, method, penalty), stable in trials.items():
        for (other, rival, rival_penalty), rows in trials.items() if method == "stable" else ():
            if other != dataset or rival == method or rival_penalty not in (penalty, "none"):
                continue
            ours, theirs = stable.align(rows, join="inner", axis=0)
            if len(ours):
                change = ours["test_mse"] - theirs["test_mse"]
                logs = Estimate.of(pd.Series(np.log(theirs["seconds"] / ours["seconds"])))
                comparisons.append(
                    Comparison(
                        dataset,
                        penalty,
                        rival,
                        float(theirs["test_mse"].mean()),
                        Estimate.of(change),
                        float((change < 0).mean()),
                        Estimate(*np.exp([logs.mean, logs.low, logs.high]).tolist()),
                    )
                )
    return comparisons


def answer_accuracy(comparisons: Sequence[Comparison]) -> Answer:
    question = "Does the stable way predict better than the randomised way?"
    outcomes = [c.outcome for c in comparisons if c.rival in RANDOMIZED]
    better, worse, count = outcomes.count("better"), outcomes.count("worse"), len(outcomes)
    if not _have_intervals(comparisons, RANDOMIZED):
        verdict, tone = "Too few repetitions to tell.", "mixed"
    elif better == count:
        verdict, tone = f"Yes: it is better in all {count} comparisons.", "good"
    elif better and worse:
        verdict = f"It depends: it is better in {better} of {count} comparisons, worse in {worse}."
        tone = "mixed"
    elif better:
        verdict = f"Partly: it is better in {better} of {count} comparisons, and worse in none."
        tone = "mixed"
    elif worse:
        verdict = f"No: it is worse in {worse} of {count} comparisons, and better in none."
        tone = "bad"
    else:
        verdict, tone = "No clear difference.", "mixed"
    details = [
        _against(rival, own)
        for rival in (*RANDOMIZED, "least_squares")
        if (own := [c for c in comparisons if c.rival == rival])
    ]
    plain = [c.outcome for c in comparisons if c.rival == "least_squares"]
    if better and plain and "better" not in plain:
        how = "better" if set(plain) == {"worse"} else "at least as well"
        verdict += f" But plain least squares does {how}."
    return Answer(question, verdict, tone, details)


def answer_speed(comparisons: Sequence[Comparison], folds: int) -> Answer:
    question = f"Is it much faster than {folds}-fold cross-validation?"
    ratios = {c.setting: c.speedup for c in comparisons if c.rival == "random_kfold"}
    means = [ratio.mean for ratio in ratios.values()]
    if not _have_intervals(comparisons, ["random_kfold"]):
        verdict, tone = "Too few repetitions to tell.", "mixed"
    elif all(ratio.low >= MUCH_FASTER for ratio in ratios.values()):
        verdict, tone = f"Yes: it is {_span(means)} times as fast.", "good"
    elif all(ratio.low > 1 for ratio in ratios.values()):
        verdict = (
            f"Faster, at {_span(means)} times the speed, but not clearly twice as fast throughout."
        )
        tone = "mixed"
    elif all(ratio.high < 1 for ratio in ratios.values()):
        verdict, tone = f"No: it takes {_span([1 / m for m in means])} times as long.", "bad"
    elif any(ratio.low > 1 or ratio.high < 1 for ratio in ratios.values()):
        verdict, tone = f"It depends: it runs at {_span(means)} times the speed.", "mixed"
    else:
        verdict, tone = "No clear difference.", "mixed"
    each = ", ".join(f"{setting} {ratio:.1f}" for setting, ratio in ratios.items())
    details = [f"The time of random k-fold over that of stable: {each}."] if ratios else []
    if plain := [1 / c.speedup.mean for c in comparisons if c.rival == "least_squares"]:
        details.append(f"Stable takes {_span(plain)} times as long as least squares.")
    return Answer(question, verdict, tone, details)


def _have_intervals(comparisons: Sequence[Comparison], rivals: Sequence[str]) -> bool:
    return any(c.rival in rivals and not np.isnan(c.difference.low) for c in comparisons)


def _against(rival: str, comparisons: Sequence[Comparison]) -> str:
    parts = []
    for outcome in ("better", "worse", "unclear"):
        if own := [c for c in comparisons if c.outcome == outcome]:
            changes = ", ".join(f"{c.setting} {c.percent.mean:+z.2f}%" for c in own)
            parts.append(f"{outcome.replace('unclear', 'not clearly different')} ({changes})")
    return f"Against {METHODS[rival]}, its test error is {' and '.join(parts)}."


def _span(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(f"{value:,.1f}" for value in (min(values), max(values))))
