"""The timer's calibration. Run it on an idle machine."""

import functools
import math

import pytest

from tandemfit.parity import time_rivals

pytestmark = pytest.mark.audit

work = functools.partial(math.fsum, [math.sin(index) for index in range(2000)])


def repeat(times):
    for _ in range(times):
        work()


def test_a_function_ties_with_itself(benchmark):
    def count_ties():
        timings = (time_rivals({"one": work, "other": work}, budget=0.2) for _ in range(100))
        ratios = (timing.ratio("one", "other") for timing in timings)
        return sum(ratio.low <= 1 <= ratio.high for ratio in ratios)

    ties = benchmark.extra_info["intervals_holding_1"] = benchmark.pedantic(count_ties)
    assert ties >= 90


def test_a_twofold_difference_is_found(benchmark):
    rivals = {"twice": functools.partial(repeat, 2), "once": functools.partial(repeat, 1)}
    ratio = benchmark.pedantic(time_rivals, (rivals,)).ratio("twice", "once")
    benchmark.extra_info["twofold_ratio"] = ratio.estimate
    assert ratio.estimate == pytest.approx(2, rel=0.1)
