"""The memory through which arrays pass to and from the worker."""

import mmap
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tandemfit.bridge.decode import Order
from tandemfit.bridge.encode import Request
from tandemfit.bridge.wire import round_up
from tandemfit.threads import map_threaded

STEP = 1 << 20  # MAPPING_STEP in worker.jl
PIECE = 16 << 20  # what one thread copies at a time
ALWAYS_KEPT = 16 << 20
NEVER_KEPT = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 8  # an eighth of the machine's memory
PATIENCE = 32  # calls in a row that leave most of the mapping unused, before it shrinks


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("tandemfit")  # not on /dev/shm, so that size does not limit it
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


class SharedMapping:
    """A file with no name, mapped by both processes. It is reused, since fresh pages are slow."""

    def __init__(self) -> None:
        self.file = _nameless_file()
        self._used = 0
        self._light_calls = 0
        self._resize(STEP)

    def _resize(self, size: int) -> None:
        self.capacity = round_up(size, STEP)
        os.ftruncate(self.file, self.capacity)
        self._memory = mmap.mmap(self.file, self.capacity)

    def reserve(self, extent: int) -> None:
        self._used = extent
        if extent > self.capacity:
            self._resize(extent)

    def store(self, request: Request, threads: int) -> None:
        self.reserve(request.extent)
        for array, offset, c_order in request.arrays:
            order: Order = "C" if c_order else "F"
            copy = np.ndarray(array.shape, array.dtype, self._memory, offset, None, order)
            if array.nbytes < 2 * PIECE or threads == 1:
                copy[...] = array
            else:
                sides = (copy, array) if c_order else (copy.T, array.T)
                pieces = (np.array_split(side, array.nbytes // PIECE) for side in sides)
                map_threaded(
                    lambda pair: np.copyto(*pair), list(zip(*pieces, strict=True)), threads
                )

    def fetch(
        self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any], order: Order
    ) -> NDArray[Any]:
        return np.ndarray(shape, dtype, self._memory, offset, None, order).copy(order)

    def trim(self) -> None:
        """Give memory back after a huge call, or after large calls have stopped."""
        if self.capacity > ALWAYS_KEPT:
            self._light_calls = self._light_calls + 1 if 4 * self._used < self.capacity else 0
            if self.capacity > NEVER_KEPT or self._light_calls >= PATIENCE:
                self._light_calls = 0
                self._resize(STEP)

    def close(self) -> None:
        self._memory.close()
        os.close(self.file)
