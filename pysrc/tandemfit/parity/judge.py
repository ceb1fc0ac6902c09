"""Decide whether two sides agree on one case."""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tandemfit.parity.cases import Case
from tandemfit.parity.differences import (
    Difference,
    Mismatch,
    Tolerance,
    find_difference,
    holds_values,
    input_bits,
)
from tandemfit.parity.rounding import RoundingProbe
from tandemfit.parity.sides import Outcome, Side

# rule(left, right) or rule(left, right, *arguments). True or None means agreement; False, an
# explanation or an AssertionError means disagreement.
Rule = Callable[..., object]


@dataclass(frozen=True, eq=False)
class Trial:
    """Both sides' outcomes on one case. `compared` is false if there were no values to check."""

    case: Case
    left: Outcome
    right: Outcome
    difference: Difference | None
    compared: bool = False

    @property
    def seconds(self) -> float:
        return self.left.seconds + self.right.seconds

    def fails_like(self, other: "Trial") -> bool:
        """Whether both fail in the same way, so that one can stand for the other."""
        return self._signature() == other._signature()

    def _signature(self) -> object:
        errors = [
            (type(outcome.error), getattr(outcome.error, "kind", None))
            for outcome in (self.left, self.right)
        ]
        return self.difference and self.difference.kind, errors


@dataclass(frozen=True)
class Judge:
    """The two sides, of which the left is the reference, and the terms of agreement."""

    left: Side
    right: Side
    tolerance: Tolerance
    rule: Rule | None = None

    def __post_init__(self) -> None:
        if self.rule is not None and self.tolerance != Tolerance():
            raise ValueError("`agree` replaces the default rule, so rtol and atol would do nothing")

    def run(self, case: Case) -> Trial:
        return self.weigh(case, self.left.run(case), self.right.run(case))

    def probe(self, case: Case) -> Trial | None:
        """Try an input of our own making. None if the user's rule cannot handle it."""
        left, right = self.left.probe(case), self.right.probe(case)
        try:
            return self.weigh(case, left, right)
        except Exception:
            if self.rule is None:
                raise
            return None

    def tolerance_for(self, case: Case) -> Tolerance:
        return dataclasses.replace(self.tolerance, input_bits=input_bits(case))

    def weigh(self, case: Case, left: Outcome, right: Outcome) -> Trial:
        if left.error or right.error:
            return Trial(case, left, right, self._errors(left, right))
        difference = self._mutations(case, left, right) or self._results(case, left, right)
        compared = left.mutated or holds_values(left.value) or holds_values(right.value)
        return Trial(case, left, right, difference, compared)

    def _errors(self, left: Outcome, right: Outcome) -> Difference | None:
        sides = ((self.left, left, self.right), (self.right, right, self.left))
        for side, outcome, _ in sides:
            if outcome.unanswered:
                text = f"{side.name} gave no answer: {describe_error(outcome)}"
                return Difference(Mismatch.NO_ANSWER, text)
        if left.error and right.error:
            return None
        side, outcome, other = sides[0] if left.error else sides[1]
        text = f"{other.name} returned, but {side.name} raised {describe_error(outcome)}"
        return Difference(Mismatch.EXCEPTION, text)

    def _mutations(self, case: Case, left: Outcome, right: Outcome) -> Difference | None:
        if left.mutated != right.mutated:
            side, other = (self.left, self.right) if left.mutated else (self.right, self.left)
            change = _input_difference(case, (left if left.mutated else right).after, Tolerance(0))
            text = f"{side.name} changes its input and {other.name} does not"
            return Difference(Mismatch.MUTATION, f"{text}. Before against after:\n{change}")
        if left.mutated and self.rule is None:
            probe = RoundingProbe(
                lambda nudged: self.left.probe(nudged).after.by_name(),
                case,
                left.after.by_name(),
                root="arguments",
            )
            if change := _input_difference(
                left.after, right.after, self.tolerance_for(case), self._slack(probe)
            ):
                text = f"both sides change their input, but not alike:\n{change}"
                return Difference(Mismatch.VALUES, text, "arguments")
        return None

    def _results(self, case: Case, left: Outcome, right: Outcome) -> Difference | None:
        if self.rule is not None:
            complaint = _apply_rule(self.rule, left.value, right.value, case)
            return Difference(Mismatch.RULE, complaint) if complaint else None
        probe = RoundingProbe(lambda nudged: self.left.probe(nudged).value, case, left.value)
        tolerance = self.tolerance_for(case)
        return find_difference(left.value, right.value, tolerance, slack=self._slack(probe))

    def _slack(self, probe: RoundingProbe) -> RoundingProbe | None:
        """Tolerances that the user has chosen are applied to the letter."""
        return probe if self.tolerance == Tolerance() else None


def describe_error(outcome: Outcome) -> str:
    return f"{type(outcome.error).__name__}: {outcome.error}"


def _input_difference(
    left: Case, right: Case, tolerance: Tolerance, slack: RoundingProbe | None = None
) -> str | None:
    difference = find_difference(
        left.by_name(), right.by_name(), tolerance, root="arguments", slack=slack
    )
    return difference.text if difference else None


def _apply_rule(rule: Rule, left: object, right: object, case: Case) -> str | None:
    try:
        if _takes_arguments(rule):
            own = case.copy()
            answer = rule(left, right, *own.arguments, **own.keywords)
        else:
            answer = rule(left, right)
    except AssertionError as error:
        return str(error).strip() or "an assertion in the rule of agreement failed"
    if answer is None or isinstance(answer, str):
        return answer
    if np.asarray(answer).dtype != bool:
        raise ValueError(f"`agree` must return True, False, None or an explanation, not {answer!r}")
    return None if np.asarray(answer).all() else "the rule of agreement returned False"


def _takes_arguments(rule: Rule) -> bool:
    """Optional parameters do not count: np.allclose must not get an argument as its rtol."""
    try:
        parameters = inspect.signature(rule).parameters.values()
    except ValueError:
        return False
    if any(one.kind is one.VAR_POSITIONAL for one in parameters):
        return True
    return sum(one.default is one.empty and one.kind != one.VAR_KEYWORD for one in parameters) > 2
