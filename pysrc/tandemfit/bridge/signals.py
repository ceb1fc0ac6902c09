"""Share the process's signals between Python and a Julia inside it.

Julia needs SIGSEGV, by which it stops threads for garbage collection and catches a stack overflow.
Python keeps the others.
"""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_libc = ctypes.PyDLL(None)
_OPAQUE = ctypes.c_char * 512  # room for a `struct sigaction` or a `stack_t` on any platform


class SavedHandler:
    """A signal's handler as C sees it, which Python's `signal` module cannot read or set."""

    def __init__(self, number: signal.Signals) -> None:
        self._number = int(number)
        self._action = _OPAQUE()
        _libc.sigaction(self._number, None, self._action)

    def restore(self) -> None:
        _libc.sigaction(self._number, self._action, None)


class FaultHandler(SavedHandler):
    """Julia's SIGSEGV handler and its stack. `faulthandler`, which pytest enables, takes both."""

    def __init__(self) -> None:
        super().__init__(signal.SIGSEGV)
        self._stack = _OPAQUE()
        _libc.sigaltstack(None, self._stack)

    def restore(self) -> None:
        super().restore()
        _libc.sigaltstack(self._stack, None)

    def addresses(self) -> tuple[int, int]:
        """Where the handler and the stack are saved. Julia puts them back at each call."""
        return ctypes.addressof(self._action), ctypes.addressof(self._stack)


@contextmanager
def python_keeps_its_signals() -> Iterator[None]:
    """Undo what Julia's start does to Ctrl-C, to the signal mask and to the standard streams."""
    interrupt = SavedHandler(signal.SIGINT)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    blocking = [stream for stream in range(3) if _is_blocking(stream)]
    try:
        yield
    finally:
        interrupt.restore()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for stream in blocking:  # or a long `print` into a pipe would raise BlockingIOError
            os.set_blocking(stream, True)


def _is_blocking(stream: int) -> bool:
    try:
        return os.get_blocking(stream)
    except OSError:
        return False
