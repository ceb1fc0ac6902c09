import http.server
import os
import subprocess
import sys
import textwrap
import threading
from functools import partial
from pathlib import Path

import pytest

from tandemfit.bridge import JuliaFunction, facts

SAMPLES = Path(__file__).parent / "julia" / "samples.jl"

PREAMBLE = f"""\
import os, signal, sys
import numpy as np
from tandemfit.bridge import *
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
def sample(name, **options):
    return JuliaFunction({str(SAMPLES)!r}, name, transport=sys.argv[1], **options)
"""


@pytest.fixture
def sample(transport):
    """A function of samples.jl, on each transport."""
    return partial(JuliaFunction, SAMPLES, transport=transport)


@pytest.fixture
def on_worker():
    return partial(JuliaFunction, SAMPLES)


@pytest.fixture
def start_python(tmp_path):
    """Start a script in a new Python, where `sample(name)` gives a function of samples.jl."""
    facts("worker")  # so that Julia is installed and the bridge compiled
    started = []

    def start(source, transport="worker", **variables):
        script = tmp_path / f"script_{len(started)}.py"
        script.write_text(PREAMBLE + textwrap.dedent(source))
        process = subprocess.Popen(
            [sys.executable, "-u", script, transport],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, **variables},
            cwd=tmp_path,
        )
        watchdog = threading.Timer(180, process.kill)
        watchdog.start()
        started.append((process, watchdog))
        return process

    yield start
    for process, watchdog in started:
        watchdog.cancel()
        with process:
            process.kill()


@pytest.fixture
def run_python(start_python):
    """Run such a script, which must succeed, and return what it printed."""

    def run(*arguments, **variables):
        process = start_python(*arguments, **variables)
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output

    return run


@pytest.fixture
def server(tmp_path):
    """A web server on loopback for the files in its `folder`. It notes the paths in `requests`."""
    folder = tmp_path / "served"
    folder.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            stand_in.requests.append(self.path)

    handler = partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as stand_in:
        stand_in.folder, stand_in.requests = folder, []
        stand_in.url = f"http://127.0.0.1:{stand_in.server_port}"
        threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
        yield stand_in
        stand_in.shutdown()
