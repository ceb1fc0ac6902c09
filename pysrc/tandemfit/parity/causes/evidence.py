"""What a suspected cause may examine: the two results, and the sides' answers on other inputs."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tandemfit.parity.cases import Case
from tandemfit.parity.judge import Judge, Trial
from tandemfit.parity.leaves import paired_leaves
from tandemfit.parity.sides import Outcome, Side


@dataclass(frozen=True)
class Cause:
    """A known difference between the languages, and the check that it passed."""

    name: str
    evidence: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """A failed trial, seen from one side (`ours`) towards the other (`theirs`).

    Every check is tried from both sides, so each is written for one direction only.
    """

    judge: Judge
    trial: Trial
    flipped: bool = False

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def we(self) -> Side:
        return self.judge.right if self.flipped else self.judge.left

    @property
    def they(self) -> Side:
        return self.judge.left if self.flipped else self.judge.right

    @property
    def their_outcome(self) -> Outcome:
        return self.trial.left if self.flipped else self.trial.right

    @functools.cached_property
    def ours(self) -> Any:
        """The part of our result that differs, as an array. None if there is no such array."""
        return self._part(self.trial.right if self.flipped else self.trial.left)

    @functools.cached_property
    def theirs(self) -> Any:
        return self._part(self.their_outcome)

    @property
    def aligned(self) -> bool:
        """Whether both parts are real numbers of one shape."""
        return (
            _is_real(self.ours) and _is_real(self.theirs) and self.ours.shape == self.theirs.shape
        )

    @functools.cached_property
    def differing(self) -> tuple[np.ndarray, np.ndarray]:
        """Our values and theirs where they differ. Empty unless the parts are aligned."""
        if not self.aligned:
            return np.empty(0), np.empty(0)
        unequal = self.judge.tolerance_for(self.case).unequal(self.ours, self.theirs)
        return self.ours[unequal], self.theirs[unequal]

    def ours_on(self, case: Case) -> Any:
        return self._part(self.we.probe(case))

    def theirs_on(self, case: Case) -> Any:
        return self._part(self.they.probe(case))

    def same(self, first: Any, second: Any) -> bool:
        """Whether two arrays hold the same values in the same shape, whatever their types."""
        if first is None or second is None:
            return False
        first, second = np.asarray(first), np.asarray(second)
        if first.shape != second.shape or not first.size:
            return False
        kinds = {first.dtype.kind, second.dtype.kind}
        if len(kinds) > 1 and not (_is_number(first) and _is_number(second)):
            return False
        return not self.judge.tolerance_for(self.case).unequal(first, second).any()

    def agree_on(self, case: Case) -> bool:
        trial = self.judge.probe(case)
        return trial is not None and trial.compared and trial.difference is None

    def still_fails_on(self, case: Case) -> bool:
        trial = self.judge.probe(case)
        return trial is not None and trial.fails_like(self.trial)

    def any_input(self, test: Callable[[np.ndarray], Any], kinds: str = "iuf") -> bool:
        return any(np.any(test(array)) for _, array in self.case.numbers(kinds))

    def _part(self, outcome: Outcome) -> np.ndarray | None:
        assert self.trial.difference is not None
        if outcome.error is not None:
            return None
        for path, leaf, _ in paired_leaves(outcome.value, outcome.value, "result"):
            if path == self.trial.difference.path and isinstance(leaf, np.ndarray):
                return leaf
        return None


def _is_real(array: np.ndarray | None) -> bool:
    if array is None or not array.size:
        return False
    return array.dtype.kind in "iuf" or type(array.flat[0]) is int


def _is_number(array: np.ndarray) -> bool:
    return array.dtype.kind in "bc" or _is_real(array)


def is_whole(array: np.ndarray) -> bool:
    return bool(array.size and np.all(array % 1 == 0))
