"""How many threads this process may use, and sharing out work among them."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, -(-int(quota) // int(period)))
    except (OSError, ValueError):  # no container, or one with no limit
        return cores or 1


def thread_limit() -> int:
    """OMP_NUM_THREADS, which joblib sets in its workers, or else the usable cores."""
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(limit) if limit.isdecimal() and int(limit) > 0 else usable_cores()


def map_threaded(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`map`, in order, for NumPy work on large arrays, which releases the GIL."""
    if min(threads, len(items)) < 2 or (threads := min(threads, thread_limit())) < 2:
        return [function(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
