"""Memory stays level in both processes over many calls."""

from pathlib import Path

import numpy as np
import pytest

from tandemfit import bridge

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.audit

KERNELS = Path(__file__).with_name("bridge_kernels.jl")
MEGABYTE = 1e6


def peaks(processes, function, argument, calls):
    """The most resident memory that each process had, in 100 looks during the calls."""
    most = np.zeros(len(processes))
    for _ in range(100):
        for _ in range(calls // 100):
            function(argument)
        most = np.maximum(most, [process.memory_info().rss for process in processes])
    return most


# Garbage waits for Julia's next collection, so peaks are compared, after a round that lets its heap
# settle. Leaking the argument would add 100 MB in the small case, and 16 GB in the large one.
@pytest.mark.parametrize(
    ("size", "calls", "allowance"),
    [(125, 100_000, 20 * MEGABYTE), (10_000_000, 200, 250 * MEGABYTE)],
    ids=["1 kB", "80 MB"],
)
@pytest.mark.parametrize("transport", bridge.TRANSPORTS)
def test_memory_stays_level(transport, size, calls, allowance, record_property):
    if reason := bridge.why_unavailable(transport):
        pytest.skip(reason)
    echo = bridge.JuliaFunction(KERNELS, "echo", transport=transport)
    julia = bridge.JuliaFunction(KERNELS, "process_id", transport=transport)()
    processes = [psutil.Process(), psutil.Process(julia)]
    argument = np.ones(size)
    settled = peaks(processes, echo, argument, calls)
    growth = peaks(processes, echo, argument, calls) - settled
    record_property("growth in MB, Python and Julia", (growth / MEGABYTE).tolist())
    assert growth.max() < allowance
