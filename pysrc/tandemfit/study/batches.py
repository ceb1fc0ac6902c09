"""Run repetitions in batches: on Julia's threads, or else in joblib's processes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from tandemfit import bridge
from tandemfit.methods.engine import Engine
from tandemfit.methods.stable.backends import repeat_study
from tandemfit.reference.sample import Floats, Sample
from tandemfit.reference.stable.study import Score
from tandemfit.study.plan import Dataset, Plan
from tandemfit.study.splits import draw_split

# A thread's part of a batch, in cells of X summed over repetitions: about a second's work.
_BATCH_CELLS = 500_000
_MOST_IN_BATCH = 32


@dataclass(frozen=True, slots=True)
class Batch:
    """For each repetition, each trial's score and its test error as NumPy recomputes it.

    `julia` describes the Julia that ran it, and `compile_seconds` is what that compiled meanwhile.
    """

    dataset: str
    repeats: range
    scores: list[list[Score]]
    recomputed: Floats
    compile_seconds: float
    julia: dict[str, Any]


def prepare_workers(engine: Engine, jobs: int, repetitions: int) -> int:
    """Get the back end ready, and count the threads or processes that will share the work."""
    workers = min(jobs, repetitions)
    if engine.backend == "julia":
        workers = min(workers, bridge.facts(engine.route)["julia_threads"])
        _warm_up(replace(engine, threads=workers))
    elif reason := engine.why_unavailable():
        raise bridge.BackendUnavailable(reason)
    return workers


def run_batches(
    datasets: Sequence[Dataset], plan: Plan, engine: Engine, workers: int
) -> Iterator[Batch]:
    """Every repetition of every data set, in order."""
    threads, processes = (workers, 1) if engine.backend == "julia" else (1, workers)
    engine = replace(engine, threads=threads)
    tasks = []
    for dataset in datasets:
        each = min(max(_BATCH_CELLS // dataset.sample.X.size, 1), _MOST_IN_BATCH)
        size = threads * each if engine.backend == "julia" else 1
        for start in range(0, plan.repeats, size):
            repeats = range(start, min(start + size, plan.repeats))
            tasks.append(delayed(run_batch)(dataset, plan, engine, repeats))
    yield from Parallel(processes, return_as="generator", batch_size=1, max_nbytes=None)(tasks)


def run_batch(dataset: Dataset, plan: Plan, engine: Engine, repeats: range) -> Batch:
    splits = [draw_split(dataset, plan, repeat) for repeat in repeats]
    julia = _warm_up(engine)
    # One BLAS thread, however many cores there are, so that sums round the same way.
    with _thread_pools().limit(limits=1, user_api="blas"), bridge.recording() as calls:
        settings = plan.settings(engine.backend)
        scores = repeat_study(dataset.sample, splits, plan.trials(dataset), settings, engine)
        recomputed = [
            _test_errors(dataset.sample[split.fold == 0], row)
            for split, row in zip(splits, scores, strict=True)
        ]
    compiling = sum(call.compile_seconds for call in calls)
    return Batch(dataset.name, repeats, scores, np.array(recomputed), compiling, julia)


def _test_errors(test: Sample, scores: Sequence[Score]) -> list[float]:
    fits = (score.trained.fit for score in scores)
    return [test.mean_squared_error(fit.coef, fit.intercept) for fit in fits]


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


@cache
def _warm_up(engine: Engine) -> dict[str, Any]:
    """Run a toy study once in each process, so that no timed fit compiles. Describe its Julia."""
    if engine.backend == "numpy":
        return {}
    values = np.random.default_rng(0).normal(size=(60, 4))
    toy, plan = Dataset.read("toy", values[:, 1:], values.sum(axis=1)), Plan(folds=2, alphas=2)
    splits = [draw_split(toy, plan, repeat) for repeat in range(engine.threads)]
    repeat_study(toy.sample, splits, plan.trials(toy), plan.settings(engine.backend), engine)
    return bridge.facts(engine.route)
