"""What Julia calls cost, for those who ask."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class CallRecord:
    """One call that returned.

    `total_seconds` is the time in Python, without starting Julia. `compile_seconds` includes
    loading the code, and `kernel_seconds` is the rest of the time in the function, so what remains
    of the total is transfer. The allocations are those on Julia's heap during the function.
    """

    transport: str
    total_seconds: float
    kernel_seconds: float
    compile_seconds: float
    allocated_bytes: int
    allocations: int
    arguments_after: tuple[Any, ...] | None


class _OpenRecordings(threading.local):
    # For each open block: its list of calls, and whether it asked for the arguments.
    blocks: tuple[tuple[list[CallRecord], bool], ...] = ()


open_recordings = _OpenRecordings()


@contextmanager
def recording(arguments: bool = False) -> Iterator[list[CallRecord]]:
    """Collect a `CallRecord` for each Julia call that this thread makes inside the block.

    With `arguments`, the record of a user's function holds its positional arguments as they are
    after the call. They have crossed twice, so a list of numbers has become an array.
    """
    calls: list[CallRecord] = []
    outer = open_recordings.blocks
    open_recordings.blocks = (*outer, (calls, arguments))
    try:
        yield calls
    finally:
        open_recordings.blocks = outer
