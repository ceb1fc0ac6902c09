"""Notice that a loaded file has been edited."""

import os
import time
from pathlib import Path

SECOND = 1_000_000_000


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (Path.stat would slow every call)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


class Source:
    """A file as it was at one moment.

    Two edits within one tick of the file system's clock can leave the same time stamp. So while
    the stamp is that young the contents are compared too.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._stamp = _stamp(path)
        self._contents = self._read() if self._is_young() else None

    def _read(self) -> bytes:
        try:
            return Path(self.path).read_bytes()
        except OSError:
            return b""

    def _is_young(self) -> bool:
        if self._stamp is None:
            return False
        changed = self._stamp[0]
        tick = SECOND // 20 if changed % SECOND else 2 * SECOND
        return time.time_ns() - changed < tick

    def changed_since(self, moment: int) -> bool:
        return self._stamp is not None and moment < self._stamp[0] <= time.time_ns()

    def is_edited(self) -> bool:
        if _stamp(self.path) != self._stamp:
            return True
        if self._contents is not None:
            young = self._is_young()
            if self._read() != self._contents:
                return True
            if not young:
                self._contents = None
        return False
