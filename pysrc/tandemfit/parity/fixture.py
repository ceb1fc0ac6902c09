"""The `tandem` fixture: check first, then time, and file the samples with pytest-benchmark."""

import copy
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture, PauseInstrumentation

from tandemfit.parity.cases import as_cases
from tandemfit.parity.comparison import compare, reach_verdict
from tandemfit.parity.differences import Tolerance
from tandemfit.parity.judge import Judge, Rule
from tandemfit.parity.sides import Side
from tandemfit.parity.timer import Rival, time_rivals
from tandemfit.parity.timing import Timing
from tandemfit.parity.verdict import Verdict

FORMAT_VERSION = 1


class Tandem:
    """Use it once in a test: call it for a pair, or `against` for several peers.

    The time budget for each rival, the least number of rounds, the group and `extra_info` are
    those of the test's `benchmark` fixture.
    """

    def __init__(self, benchmark: BenchmarkFixture) -> None:
        # pytest-benchmark has no public way to file samples, so this class uses its private parts.
        self._benchmark: Any = benchmark
        self._rows: list[Any] = []

    def __call__(
        self,
        left: Callable[..., Any],
        right: Callable[..., Any],
        cases: Iterable[Any] | Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Verdict:
        """Run `compare`, fail the test unless the sides agree, and file a row for each."""
        __tracebackhide__ = True
        self._claim()
        timing = options.pop("timing", True) and self._benchmark.enabled
        options.setdefault("budget", 2 * self._benchmark._max_time)
        options.setdefault("min_rounds", self._min_rounds())
        with PauseInstrumentation(timing, timing):  # type: ignore[no-untyped-call,unused-ignore]
            verdict = compare(left, right, cases, timing=timing, **options)
        if not verdict.ok:
            pytest.fail(str(verdict), pytrace=False)
        if verdict.timing:
            self._file(verdict.timing, subject=verdict.names[1], row_info={})
        return verdict

    def against(
        self,
        subject: Callable[..., Any],
        peers: Mapping[str, Callable[..., Any]],
        cases: Iterable[Any] | Mapping[str, Any] = ((),),
        *,
        name: str = "subject",
        agree: Rule | None = None,
        rtol: float | None = None,
        atol: float = 0.0,
        shrink: bool = False,
        timed: Mapping[str, Rival] | None = None,
        row_info: Mapping[str, Mapping[str, Any]] | None = None,
        budget: float | None = None,
        min_rounds: int | None = None,
        threads: int | None = 1,
    ) -> Timing | None:
        """Check `subject` against each peer, then time them all together.

        Each peer is the left side of its check, so the rule is `agree(peer's, subject's, ...)`.
        `timed` gives what to time in place of a named function, such as a self-timed `Rival`.
        `row_info` adds to the `extra_info` of the named rows. None is returned if timing is off.
        """
        __tracebackhide__ = True
        self._claim()
        if not peers or name in peers:
            raise ValueError(f"peers must hold at least one function, and none named {name!r}")
        if unknown := {*(timed or ()), *(row_info or ())} - {name, *peers}:
            raise ValueError(f"timed or row_info names no rival: {', '.join(sorted(unknown))}")
        sides = {label: Side(one, label) for label, one in {name: subject, **peers}.items()}
        compared = listed = as_cases(cases)
        outcomes = [sides[name].run(case) for case in listed]
        for peer in peers:
            judge = Judge(sides[peer], sides[name], Tolerance(rtol, atol), agree)
            trials = map(judge.weigh, listed, map(sides[peer].run, listed), outcomes)
            verdict, compared = reach_verdict(judge, trials, shrink)
            if not verdict.ok:
                pytest.fail(str(verdict), pytrace=False)
        if self._benchmark.disabled:
            return None
        rivals = {label: side.as_rival(compared) for label, side in sides.items()}
        with PauseInstrumentation():  # type: ignore[no-untyped-call,unused-ignore]
            timing = time_rivals(
                {**rivals, **(timed or {})},
                budget=len(rivals) * self._benchmark._max_time if budget is None else budget,
                min_rounds=self._min_rounds() if min_rounds is None else min_rounds,
                threads=threads,
            )
        self._file(timing, name, row_info or {})
        return timing

    def _claim(self) -> None:
        if self._benchmark._mode:
            raise ValueError("a test can use only one of `tandem` and `benchmark`, and only once")
        self._benchmark._mode = "tandem(...)"

    def _min_rounds(self) -> int:
        return max(2, int(self._benchmark._min_rounds))

    def _file(
        self, timing: Timing, subject: str, row_info: Mapping[str, Mapping[str, Any]]
    ) -> None:
        benchmark = self._benchmark
        for name, samples in timing.samples.items():
            row = copy.copy(benchmark)
            row.name = _with_suffix(benchmark.name, name, benchmark.param)
            row.fullname = _with_suffix(benchmark.fullname, name, benchmark.param)
            row.params = {**(benchmark.params or {}), "rival": name}
            row.group = benchmark.group or benchmark.name
            row.extra_info = {"tandemfit": _facts(timing, name, subject), **row_info.get(name, {})}
            filed = row._make_stats(timing.iterations[name])
            for seconds in samples:
                filed.stats.update(seconds)
            self._rows.append(row)

    def finish(self) -> None:
        """Give each row the test's `extra_info`, which may have been set after the timing."""
        for row in self._rows:
            row.stats.extra_info = {**self._benchmark.extra_info, **row.extra_info}


def _with_suffix(test: str, rival: str, parameter: str | None) -> str:
    return f"{test}[{rival}]" if parameter is None else f"{test[:-1]}-{rival}]"


def _facts(timing: Timing, name: str, subject: str) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "rival": name,
        "subject": subject,
        "blas_threads": dict(timing.blas_threads),
        "julia_facts": dict(timing.facts),
    }
    if name != subject:
        ratio = timing.ratio(name, subject)
        facts |= {"speedup": ratio.estimate, "speedup_interval": [ratio.low, ratio.high]}
    if name in timing.julia:
        facts["julia"] = dataclasses.asdict(timing.julia[name])
    return facts
