"""Run the programs that install things, with their progress on the error stream."""

import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Mapping, Sequence

_JULIA_TRACE = re.compile(r"Stacktrace:|in expression starting|\s+(\[\d+\]|@) ")


def python_module(name: str) -> tuple[list[str], dict[str, str]]:
    """The command and variables that run a module in a new Python with this one's packages."""
    path = os.pathsep.join(filter(None, sys.path))
    return [sys.executable, "-P", "-u", "-m", name], {**os.environ, "PYTHONPATH": path}


def run_aloud(command: Sequence[str], variables: Mapping[str, str]) -> tuple[int, str]:
    """Run a command, and return its exit status and the last lines that it printed."""
    last_lines: deque[str] = deque(maxlen=12)
    with subprocess.Popen(
        command,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                print(line, end="", file=sys.stderr, flush=True)
                if not _JULIA_TRACE.match(line):
                    last_lines.append(line)
        except BaseException:
            process.kill()
            raise
    return process.returncode, "".join(last_lines).rstrip()
