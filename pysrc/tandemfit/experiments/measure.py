"""One quantity, as theory predicts it and as a simulation measured it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# In standard errors. Chance takes a mean of normal draws this far out less than once in 20,000
# times, even at the fewest repeats, so dozens of measures together seldom raise a false alarm.
LIMIT = 4.5
FEWEST_REPEATS = 50


@dataclass(frozen=True)
class Measure:
    """`error` is the Monte Carlo standard error, and 0 for an identity of every single sample.

    `baseline` is the value if there were no effect, such as the true coefficient beside a biased
    estimate. `tolerance` allows for the solver's own accuracy.
    """

    label: str
    theory: float
    measured: float
    error: float
    baseline: float | None = None
    tolerance: float = 0.0

    def _near(self, value: float) -> bool:
        return abs(self.measured - value) <= LIMIT * self.error + self.tolerance

    @property
    def agrees(self) -> bool:
        return self._near(self.theory)

    @property
    def effect_predicted(self) -> bool:
        return self.baseline is not None and not math.isclose(
            self.theory, self.baseline, abs_tol=1e-12
        )

    @property
    def effect_seen(self) -> bool:
        return self.baseline is not None and not self._near(self.baseline)

    def __str__(self) -> str:
        places = max(0, 1 - math.floor(math.log10(self.error))) if self.error else 6
        return f"{self.measured:.{places}f} ± {self.error:.{places}f}"


def mean(label: str, draws: Array, theory: float, baseline: float | None = None) -> Measure:
    """The mean of independent draws."""
    error = draws.std(ddof=1) / math.sqrt(len(draws))
    return Measure(label, float(theory), float(draws.mean()), float(error), baseline)


def spread(label: str, misses: Array, theory: float, baseline: float | None = None) -> Measure:
    """The root mean square of independent, normal errors of mean zero.

    The standard error follows from the chi-squared law. One estimated from the draws would be
    small just when the spread is, and would raise false alarms.
    """
    error = theory / math.sqrt(2 * len(misses))
    return Measure(label, float(theory), math.sqrt(np.mean(misses**2)), float(error), baseline)


def vanishing(label: str, draws: Array, tolerance: float) -> Measure:
    """The largest size of a quantity that theory makes zero in every draw."""
    return Measure(label, 0.0, float(np.abs(draws).max()), 0.0, tolerance=tolerance)


def describe_bias(measure: Measure) -> str:
    """What the numbers say of an estimate whose baseline is the truth, to follow its name."""
    assert measure.baseline is not None
    finding = "is biased" if measure.effect_seen else "shows no bias"
    return f"{finding} ({measure} against a true {measure.baseline:g})"
