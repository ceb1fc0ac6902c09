"""Draw cases from a Hypothesis strategy."""

from typing import Any

from tandemfit.parity.cases import as_case
from tandemfit.parity.differences import Mismatch
from tandemfit.parity.judge import Judge, Trial


class _DisagreementError(Exception):
    pass


class _Halt(BaseException):
    """Ends the search at once: Hypothesis would try to shrink an Exception."""


def search(
    judge: Judge, strategy: Any, examples: int, seed: int, shrink: bool
) -> tuple[list[Trial], Trial | None]:
    """The trials up to the first failure, and the smallest failure, if there is one.

    Only Hypothesis shrinks here, so the smallest failure is one that the strategy can produce.
    """
    try:
        import hypothesis
        from hypothesis.strategies import SearchStrategy
    except ImportError as error:
        raise ValueError("strategy= needs Hypothesis: pip install hypothesis") from error
    if not isinstance(strategy, SearchStrategy):
        raise ValueError(f"strategy must be a Hypothesis strategy, not {type(strategy).__name__}")
    if examples < 1:
        raise ValueError(f"examples must be 1 or more, not {examples}")
    trials: list[Trial] = []
    failures: list[Trial] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def agrees(entry: Any) -> None:
        try:
            trial = judge.run(as_case(entry).copy())
        except Exception as error:
            raise _Halt from error
        if not failures:
            trials.append(trial)
        if trial.difference:
            failures.append(trial)
            if not shrink or trial.difference.kind is Mismatch.NO_ANSWER:
                raise _Halt
            raise _DisagreementError

    cause = None
    try:
        agrees()
    except _Halt as halt:
        cause = halt.__cause__
    except (_DisagreementError, hypothesis.errors.Flaky):
        if not failures:
            raise
    if cause:
        raise cause
    return trials, failures[-1] if failures else None
