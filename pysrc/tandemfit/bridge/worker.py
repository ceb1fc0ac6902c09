"""The worker transport: a Julia process that is replaced whenever it fails."""

import atexit
import contextlib
import os
import signal
import struct
import threading

from tandemfit.bridge.decode import Reply
from tandemfit.bridge.encode import Request
from tandemfit.bridge.errors import BackendUnavailable, JuliaError
from tandemfit.bridge.launch import Launch
from tandemfit.bridge.process import WorkerProcess
from tandemfit.bridge.session import Session
from tandemfit.bridge.wire import Service

_HEADER = struct.Struct("=qqq").pack  # the request's length, its extent, the mapping's capacity
EXIT_PATIENCE = 2.0  # seconds


class Worker(Session):
    transport = "worker"
    shares_memory = True

    def __init__(self, project: str | None) -> None:
        super().__init__()
        self._project = project
        self._process: WorkerProcess | None = None
        self._directory: str | None = None
        atexit.register(self._leave)
        os.register_at_fork(after_in_child=self._disown)

    def ensure_running(self) -> None:
        if self._process is not None:
            if not self._process.has_ended():
                return
            self._stop()
        launch = Launch.find(self._project)
        try:
            process = self._process = WorkerProcess(launch)
        except OSError as error:
            raise BackendUnavailable(f"{launch.executable} could not be run: {error}") from error
        try:
            process.receive(None)
        except EOFError:
            raise BackendUnavailable(
                f"{launch.executable} {self._stop(EXIT_PATIENCE)} while starting. Name another "
                f"Julia, 1.10 or later, with TANDEMFIT_JULIA.\n{process.last_words}".strip()
            ) from None
        except BaseException:
            self._stop()
            raise

    def exchange(self, request: Request, timeout: float | None) -> Reply:
        process = self._process
        assert process is not None
        mapping = process.mapping
        try:
            mapping.store(request, self.copying_threads)
            header = _HEADER(len(request.message), request.extent, mapping.capacity)
            process.send(header + request.message)
            return Reply(process.receive(timeout), mapping.fetch)
        except (EOFError, BrokenPipeError):
            ending = self._stop(EXIT_PATIENCE)
            raise JuliaError(
                f"The Julia worker {ending} during the call. The next call starts a new one."
            ) from None
        except TimeoutError:
            self._stop()
            if timeout is None:  # raised by a signal handler of the caller's
                raise
            raise TimeoutError(
                f"Julia did not answer within {timeout:g} s, so its worker was stopped. "
                "The next call starts a new one."
            ) from None
        except BaseException:
            self._stop()  # or its reply would answer the next call
            raise

    def release(self) -> None:
        if self._process is not None:
            self._process.mapping.trim()

    def follow_directory(self) -> None:
        try:
            directory = os.getcwd()  # noqa: PTH109 (Path.cwd would slow every call)
        except FileNotFoundError:
            return
        if directory != self._directory:
            self.ask(Service.CHANGE_DIRECTORY, directory)
            self._directory = directory

    def forget(self) -> None:
        super().forget()
        self._process = self._directory = None

    def _stop(self, patience: float = 0.0) -> str:
        """End the process, and say how it ended."""
        process = self._process
        self.forget()
        status = process.stop(patience) if process else 0
        if status >= 0:
            return f"exited with status {status}"
        with contextlib.suppress(ValueError):
            return f"was killed by {signal.Signals(-status).name}"
        return f"was killed by signal {-status}"

    def _leave(self) -> None:
        if self.lock.acquire(blocking=False):  # a busy worker is left to its lifeline
            self._stop(EXIT_PATIENCE)
            self.lock.release()

    def _disown(self) -> None:
        if self._process is not None:
            self._process.disown()
        self.lock = threading.RLock()
        self.forget()
