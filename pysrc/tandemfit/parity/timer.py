"""Time any number of rivals in shuffled rounds, so that a drifting machine treats all alike."""

import contextlib
import itertools
import math
import random
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from threadpoolctl import ThreadpoolController

from tandemfit import bridge
from tandemfit.parity.timing import JuliaCosts, Timing

BATCH_SECONDS = 2e-3  # long enough to drown the clock's cost, short enough to dodge interruptions
SLOW_SECONDS = 0.05  # beside a call this long, keeping records costs nothing
MAX_ROUNDS = 1000
MAX_ITERATIONS = 100_000
RECORDED_CALLS = 25


@dataclass(frozen=True)
class Rival:
    """Something to time. A bare function of no arguments serves where the defaults suit.

    prepare: makes a tuple of arguments for `call` before each call, off the clock.
    self_timed: `call` returns its own elapsed seconds, which are used in place of ours.
    warmed_by: the Julia records of a call already made. If given, even empty, there is no
        further warm-up, and the compile time in them is reported.
    """

    call: Callable[..., Any]
    prepare: Callable[[], tuple[Any, ...]] | None = None
    self_timed: bool = False
    warmed_by: Sequence[bridge.CallRecord] | None = None


def time_rivals(
    rivals: Mapping[str, Rival | Callable[[], Any]],
    *,
    budget: float = 1.0,
    min_rounds: int = 3,
    threads: int | None = 1,
    seed: int | None = None,
) -> Timing:
    """Warm each rival up, then time them all in rounds, each in a new random order.

    Each rival gets an equal share of `budget` seconds, and leaves once it has spent that and run
    `min_rounds` rounds. Python's and Julia's BLAS use `threads` threads; None leaves them alone.
    """
    if not rivals:
        raise ValueError("there are no rivals to time")
    check_timer_options(budget, min_rounds, threads)
    share = budget / len(rivals)
    runners = {
        name: _Runner(rival if isinstance(rival, Rival) else Rival(rival), share)
        for name, rival in rivals.items()
    }
    transports = sorted({call.transport for one in runners.values() for call in one.warm_up})
    shuffler = random.Random(seed)
    with _blas_threads(transports, threads) as (pools, facts):
        active = list(runners.values())
        while active:
            shuffler.shuffle(active)
            for runner in active:
                runner.sample()
            active = [one for one in active if len(one.samples) < min_rounds or one.has_time()]
        julia = {name: costs for name, one in runners.items() if (costs := one.julia_costs())}
    return Timing(
        samples={name: tuple(one.samples) for name, one in runners.items()},
        iterations={name: one.iterations for name, one in runners.items()},
        julia=julia,
        blas_threads=pools,
        facts=facts,
    )


def check_timer_options(budget: float, min_rounds: int, threads: int | None) -> None:
    if not 0 < budget < math.inf:
        raise ValueError(f"budget must be a positive number of seconds, not {budget!r}")
    if min_rounds < 2:
        raise ValueError(f"an interval needs min_rounds of 2 or more, not {min_rounds}")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be 1 or more, not {threads!r}")


@contextlib.contextmanager
def _blas_threads(
    transports: Sequence[str], count: int | None
) -> Iterator[tuple[dict[str, int | None], dict[str, Any]]]:
    """Set every BLAS thread pool, and yield the sizes that they report, with Julia's facts."""
    libraries = ThreadpoolController().select(user_api="blas")
    with contextlib.ExitStack() as stack:
        if count is not None:
            for transport in transports:
                stack.enter_context(bridge.blas_threads(transport, count))
            stack.enter_context(libraries.limit(limits=count))
        facts = {transport: dict(bridge.facts(transport)) for transport in transports}
        pools = {"python": max((one["num_threads"] for one in libraries.info()), default=None)}
        pools |= {f"julia ({name})": known["blas_threads"] for name, known in facts.items()}
        yield pools, facts


class _Runner:
    """One rival's samples, batch size and records."""

    def __init__(self, rival: Rival, share: float) -> None:
        self.rival = rival
        self.samples: list[float] = []
        self.iterations = 1
        self._share = share
        self._spent = 0.0
        self._profiles: list[Sequence[bridge.CallRecord]] = []
        self.warm_up = self._recorded()[1] if rival.warmed_by is None else rival.warmed_by

    def has_time(self) -> bool:
        return self._spent < self._share and len(self.samples) < MAX_ROUNDS

    def sample(self) -> None:
        began = perf_counter()
        if self.samples and min(self.samples) > SLOW_SECONDS:
            seconds, calls = self._recorded()
            self._profiles.append(calls)
        else:
            if self.samples:  # or it would pay for the caches that the rival before it emptied
                self._batch(1)
            seconds = self._filled_batch()
        if not seconds > 0:
            raise ValueError("a self-timed rival reported no time at all: its clock is too coarse")
        self.samples.append(seconds)
        self._spent += perf_counter() - began

    def julia_costs(self) -> JuliaCosts | None:
        """Keeping records slows a quick call, so those are taken apart from the samples."""
        if not self.warm_up:
            return None
        if not self._profiles:
            affordable = int(self._share / 10 / statistics.median(self.samples))
            count = min(max(affordable, 1), RECORDED_CALLS)
            self._profiles = [self._recorded()[1] for _ in range(count)]

        def typical(measure: Callable[[bridge.CallRecord], float]) -> float:
            return statistics.median_low(sum(map(measure, calls)) for calls in self._profiles)

        return JuliaCosts(
            transport=", ".join(sorted({call.transport for call in self.warm_up})),
            compile_seconds=sum(call.compile_seconds for call in self.warm_up),
            kernel_seconds=typical(lambda call: call.kernel_seconds),
            transfer_seconds=typical(lambda call: max(call.total_seconds - call.kernel_seconds, 0)),
            allocated_bytes=int(typical(lambda call: call.allocated_bytes)),
            allocations=int(typical(lambda call: call.allocations)),
        )

    def _recorded(self) -> tuple[float, Sequence[bridge.CallRecord]]:
        with bridge.recording() as calls:
            return self._batch(1), calls

    def _filled_batch(self) -> float:
        """Seconds per call, from a batch that is enlarged until it is long enough to trust."""
        while True:
            began = perf_counter()
            seconds = self._batch(self.iterations)
            elapsed = perf_counter() - began
            if elapsed >= BATCH_SECONDS / 2 or self.iterations == MAX_ITERATIONS:
                return seconds / self.iterations
            wanted = math.ceil(self.iterations * BATCH_SECONDS / max(elapsed, 1e-9))
            self.iterations = min(wanted, MAX_ITERATIONS)

    def _batch(self, iterations: int) -> float:
        call, prepare = self.rival.call, self.rival.prepare
        if prepare is None and not self.rival.self_timed:
            began = perf_counter()
            for _ in itertools.repeat(None, iterations):
                call()
            return perf_counter() - began
        total = 0.0
        for _ in range(iterations):
            arguments = prepare() if prepare else ()
            began = perf_counter()
            result = call(*arguments)
            elapsed = perf_counter() - began
            total += _reported_seconds(result) if self.rival.self_timed else elapsed
        return total


def _reported_seconds(result: Any) -> float:
    if not isinstance(result, int | float) or not 0 <= result < math.inf:
        raise ValueError(f"a self-timed rival must return its seconds, not {result!r}")
    return float(result)
