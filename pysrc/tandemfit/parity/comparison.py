"""Check two functions against each other, and time them if they agree."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tandemfit.parity import shrinking
from tandemfit.parity.cases import Case, as_cases
from tandemfit.parity.causes import find_cause
from tandemfit.parity.differences import Mismatch, Tolerance
from tandemfit.parity.judge import Judge, Rule, Trial, describe_error
from tandemfit.parity.search import search
from tandemfit.parity.sides import Side, default_names
from tandemfit.parity.timer import check_timer_options, time_rivals
from tandemfit.parity.verdict import Failure, Verdict


def compare(
    left: Callable[..., Any],
    right: Callable[..., Any],
    cases: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    strategy: Any = None,
    examples: int = 100,
    seed: int = 0,
    rtol: float | None = None,
    atol: float = 0.0,
    agree: Rule | None = None,
    shrink: bool = True,
    timing: bool = True,
    budget: float = 1.0,
    min_rounds: int = 3,
    threads: int | None = 1,
    names: tuple[str, str] | None = None,
) -> Verdict:
    """Check the port `right` against the reference `left`, and time both if they agree.

    cases: tuples of arguments or `Case`s, in a list or in a mapping from names.
    strategy, examples, seed: a Hypothesis strategy of such cases, in place of `cases`.
    rtol, atol: tolerances to apply in place of the default, which measures rounding error.
    agree: a rule to apply in place of the default, `agree(left_result, right_result)`, which also
        gets the case's arguments if it has required parameters for them. It returns True or None
        to accept, and False or an explanation to reject. An AssertionError rejects too.
    shrink: after a failure, call both sides on altered inputs, to find a smaller one and a cause.
    timing: whether to time. `budget`, `min_rounds` and `threads` are those of `time_rivals`.
    names: what to call the two sides.

    A disagreement is a verdict. A side that cannot be run at all raises.
    """
    if (cases is None) == (strategy is None):
        raise ValueError("give either cases or strategy")
    check_timer_options(budget, min_rounds, threads)
    left_name, right_name = names or default_names(left, right)
    if left_name == right_name:
        raise ValueError(f"the two sides need different names, not {left_name!r} twice")
    judge = Judge(Side(left, left_name), Side(right, right_name), Tolerance(rtol, atol), agree)
    if cases is None:
        trials, smallest = search(judge, strategy, examples, seed, shrink)
        verdict, compared = reach_verdict(judge, trials, shrink, smallest)
    else:
        verdict, compared = reach_verdict(judge, map(judge.run, as_cases(cases)), shrink)
    if not (verdict.ok and timing):
        return verdict
    rivals = {side.name: side.as_rival(compared) for side in (judge.left, judge.right)}
    times = time_rivals(rivals, budget=budget, min_rounds=min_rounds, threads=threads)
    return dataclasses.replace(verdict, timing=times)


def reach_verdict(
    judge: Judge, trials: Iterable[Trial], shrink: bool, smallest: Trial | None = None
) -> tuple[Verdict, list[Case]]:
    """Read trials up to the first failure. Also give the cases that agreed on actual values."""
    compared: list[Case] = []
    count, failure, first_blank = 0, None, None
    for count, trial in enumerate(trials, start=1):
        label = f"case {count}" if trial.case.name is None else f"case {trial.case.name!r}"
        if trial.difference:
            failure = _investigate(judge, label, trial, shrink, smallest)
            break
        if trial.compared:
            compared.append(trial.case)
        elif first_blank is None:
            first_blank = _explain_blank(judge, label, trial)
    names = (judge.left.name, judge.right.name)
    return Verdict(names, count, len(compared), failure, first_blank), compared


def _investigate(
    judge: Judge, label: str, trial: Trial, shrink: bool, smallest: Trial | None
) -> Failure:
    assert trial.difference is not None
    cause = None
    if shrink and trial.difference.kind is not Mismatch.NO_ANSWER:
        cause = find_cause(judge, trial)
        smallest = smallest or shrinking.shrink(judge, trial)
    smallest = smallest or trial
    assert smallest.difference is not None
    return Failure(
        label, trial.case, trial.difference, smallest.case, smallest.difference, cause, judge
    )


def _explain_blank(judge: Judge, label: str, trial: Trial) -> str:
    if trial.left.error is None:
        return f"On {label}, both sides returned only None, NaN or empty containers."
    return (
        f"On {label}, both sides raised:\n"
        f"    {judge.left.name}: {describe_error(trial.left)}\n"
        f"    {judge.right.name}: {describe_error(trial.right)}"
    )
