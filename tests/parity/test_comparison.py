import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies

from tandemfit import BackendUnavailable, JuliaError, JuliaFunction, compare
from tandemfit.parity import Case, Mismatch, Rival, Timing, compare_sizes, time_rivals

x = np.random.default_rng(0).normal(size=500)


@pytest.fixture(autouse=True)
def _keep_pickles_here(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def refuse(*_):
    raise ValueError("no")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (np.ones(5), np.ones((5, 1))),
        (1, 1.0),
        (True, 1),
        (2**70, 2**70 + 1),
        ([1.0, np.nan], [np.nan, 1.0]),
        (np.inf, -np.inf),
        ({"a": 1}, {"a": 1, "b": 2}),
        (None, 0.0),
    ],
)
def test_unlike_results_fail(left, right):
    assert compare(lambda _: left, lambda _: right, [(x,)]).failure


@pytest.mark.parametrize("function", [refuse, lambda _: None, lambda _: np.nan, lambda _: []])
def test_nothing_compared_is_not_ok(function):
    verdict = compare(function, function, [(1,)])
    assert not verdict.ok
    assert "Nothing was compared" in str(verdict)


def test_a_side_that_cannot_run_raises(tmp_path):
    def unavailable(_):
        raise BackendUnavailable("no Julia")

    (tmp_path / "broken.jl").write_text("f(x = ")
    broken = JuliaFunction(tmp_path / "broken.jl", "f")
    with pytest.raises(BackendUnavailable):
        compare(refuse, unavailable, [(1,)])
    with pytest.raises(JuliaError):
        compare(refuse, lambda value: broken(value), strategy=strategies.tuples(strategies.none()))


@pytest.mark.parametrize("argument", [[1, 2.5], b"ab", pd.DataFrame(np.eye(2))])
def test_crossing_to_julia_is_no_mutation(argument, tmp_path, transport):
    (tmp_path / "constant.jl").write_text("f(_) = 1")
    port = JuliaFunction(tmp_path / "constant.jl", "f", transport=transport)
    assert compare(lambda _: 1, port, [(argument,)], timing=False).ok


def test_each_side_draws_from_its_own_generator():
    cases = [(np.random.default_rng(0),)]
    assert compare(lambda one: one.random(), lambda one: one.uniform(), cases, timing=False).ok


def test_a_table_is_shrunk():
    table = pd.DataFrame({"a": x[:9], "s": list("abcdefghi")})
    verdict = compare(lambda t: t.a.var(ddof=0), lambda t: t.a.var(), [(table,)])
    assert verdict.cause.name == "the variance's divisor"
    assert len(verdict.failure.smallest.arguments[0]) <= 2


def test_a_timeout_is_not_both_sides_raising():
    def hang(_):
        raise TimeoutError

    assert compare(refuse, hang, [(1,)]).failure.difference.kind is Mismatch.NO_ANSWER


def test_a_rule_gets_the_arguments_and_explains():
    cases = {"scaled": Case((2.0,), {"scale": 3})}
    verdict = compare(
        lambda value, scale: value,
        lambda value, scale: -value,
        cases,
        agree=lambda left, right, value, scale: f"{left} {right} {value} {scale}",
        shrink=False,
    )
    assert "case 'scaled':\n    2.0 -2.0 2.0 3" in str(verdict.failure)
    assert compare(abs, abs, [(1.0,)], agree=np.allclose, timing=False).ok


def test_a_strategy_is_shrunk():
    strategy = strategies.tuples(strategies.integers(0, 1000))
    verdict = compare(lambda n: n, lambda n: min(n, 40), strategy=strategy)
    assert verdict.failure.smallest.arguments == (41,)


@pytest.mark.parametrize("shrink", [True, False])
def test_the_script_repeats_the_failure(shrink, tmp_path):
    failure = compare(np.var, lambda x: np.var(x, ddof=1), [(x,)], shrink=shrink).failure
    assert failure.smallest.arguments[0].size <= 2 or not shrink
    command = [sys.executable, "-c", failure.script]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert failure.smallest_difference.text in run.stdout


def test_a_side_that_changes_its_input_is_timed_on_fresh_copies():
    seen = set()

    def bump(values):
        seen.add(values[0])
        values += 1

    assert compare(bump, bump, [(np.zeros(1),)], budget=0.01).speedup_interval
    assert seen == {0}


def test_self_timed_rivals_give_their_own_ratio():
    rivals = {str(time): Rival(lambda time=time: time, self_timed=True) for time in (0.02, 1, 20)}
    timing = time_rivals(rivals, budget=0.02)
    assert timing.ratio("20", "0.02").estimate == pytest.approx(1000)
    assert min(map(len, timing.samples.values())) >= 3
    assert timing.blas_threads == {"python": 1}


def test_the_interval_is_that_of_the_sign_test():
    ratio = Timing({"a": range(1, 21), "b": [1] * 20}, {}, {}, {}, {}).ratio("a", "b")
    assert (ratio.low, ratio.high) == pytest.approx((6, 15))


def test_a_sweep_stops_at_a_disagreement():
    sweep = compare_sizes(len, lambda x: min(len(x), 5), np.ones, [100, 10, 1], budget=0.01)
    assert list(sweep.verdicts) == [1, 10]
    assert not sweep.ok
    assert sweep.crossover is None


def test_rounding_does_not_excuse_a_small_error_in_single_precision():
    values = np.random.default_rng(1).normal(size=10_000).astype(np.float32)
    assert compare(np.sum, lambda x: np.sum(x) * np.float32(1.001), [(values,)]).failure
