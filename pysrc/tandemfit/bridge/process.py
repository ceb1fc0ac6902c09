"""A Julia child process that cannot outlive this one, and the pipes to it."""

import codecs
import contextlib
import fcntl
import os
import select
import signal
import subprocess
import sys
import time

from tandemfit.bridge import wire
from tandemfit.bridge.launch import Launch
from tandemfit.bridge.mapping import SharedMapping

PIPE_SIZE = 1 << 16
LAST_WORDS = 2000  # characters of the error stream that are kept, to explain a failed start
LONGEST_POLL = 3600.0  # seconds; poll takes its milliseconds as a C int


class WorkerProcess:
    """`receive` raises EOFError, and `send` BrokenPipeError, once the process has ended."""

    def __init__(self, launch: Launch) -> None:
        self.mapping = SharedMapping()
        self.last_words = ""
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        output, their_output = os.pipe()
        errors, their_errors = os.pipe()
        their_lifeline, lifeline = os.pipe()
        self._descriptors = [self._requests, self._replies, output, errors, lifeline]
        passed = (their_requests, their_replies, self.mapping.file, their_lifeline)
        try:
            self._process = subprocess.Popen(
                [*launch.command("worker.jl"), *map(str, passed)],
                env=launch.variables(),
                stdin=subprocess.DEVNULL,
                stdout=their_output,
                stderr=their_errors,
                pass_fds=passed,
                start_new_session=True,  # a terminal's Ctrl-C is for Python to handle
            )
            _kill_group_on_close(their_lifeline, self._process.pid)
        except BaseException:
            self._close()
            raise
        finally:
            for end in (their_requests, their_replies, their_output, their_errors, their_lifeline):
                os.close(end)
        decoder = codecs.getincrementaldecoder("utf-8")
        self._streams = {
            output: ("stdout", decoder("replace")),
            errors: ("stderr", decoder("replace")),
        }
        # Replies come first, so a poll that finds one also finds all that was printed before it.
        self._poll = select.poll()
        for pipe in (self._replies, output, errors):
            self._poll.register(pipe, select.POLLIN)
        self._hang_up = select.poll()
        self._hang_up.register(self._replies, select.POLLIN)

    def has_ended(self) -> bool:
        """Whether it ended while idle: then nothing else makes the reply pipe readable."""
        return bool(self._hang_up.poll(0))

    def send(self, message: bytes) -> None:
        sent = os.write(self._requests, message)
        while sent < len(message):
            sent += os.write(self._requests, memoryview(message)[sent:])

    def receive(self, timeout: float | None) -> bytes:
        """Wait for a reply, and pass on what Julia prints meanwhile."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while not self._watch(deadline):
            if deadline is not None and time.monotonic() >= deadline:
                raise TimeoutError
        message = self._read()
        size, extent = wire.REPLY_HEADER.unpack_from(message)
        if len(message) < size:
            whole = bytearray(message)
            while len(whole) < size:
                whole += self._read()
            message = bytes(whole)
        self.mapping.reserve(extent)
        return message

    def _read(self) -> bytes:
        if data := os.read(self._replies, PIPE_SIZE):
            return data
        raise EOFError

    def _watch(self, deadline: float | None) -> bool:
        """Wait for anything to happen, and return whether the reply pipe can be read."""
        wait = LONGEST_POLL if deadline is None else min(deadline - time.monotonic(), LONGEST_POLL)
        answered = False
        for pipe, _ in self._poll.poll(max(wait, 0.0) * 1000):
            if pipe == self._replies:
                answered = True
            else:
                self._forward(pipe)
        return answered

    def _forward(self, pipe: int) -> None:
        data = os.read(pipe, 16 * PIPE_SIZE)
        if not data:
            self._poll.unregister(pipe)
        name, decoder = self._streams[pipe]
        text = decoder.decode(data, final=not data)
        if name == "stderr":
            self.last_words = (self.last_words + text)[-LAST_WORDS:]
        if text and (stream := getattr(sys, name)):
            # A stream that is closed, or cannot show a character, must not fail the call.
            with contextlib.suppress(OSError, ValueError):
                encoding = getattr(stream, "encoding", None) or "utf-8"
                stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
                stream.flush()

    def stop(self, patience: float = 0.0) -> int:
        """End the process and its children, and return its exit status.

        With `patience`, it first has that many seconds to leave by itself, and so to flush its
        open files and remove its temporary ones.
        """
        try:
            os.close(self._descriptors.pop(0))  # an idle worker leaves when its requests end
            deadline = time.monotonic() + patience
            while not self._watch(deadline) and time.monotonic() < deadline:
                pass
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._close()
        return self._process.wait()

    def disown(self) -> None:
        """In a forked child: let go of the parent's worker without disturbing it."""
        self._process.returncode = 0
        self._close()

    def _close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())
        self.mapping.close()


def _kill_group_on_close(pipe: int, group: int) -> None:
    """Have Linux kill a process group when the other end of `pipe` closes, however that happens.

    PR_SET_PDEATHSIG would fire as soon as the thread that started the worker ends.
    """
    if hasattr(fcntl, "F_SETSIG"):
        fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
