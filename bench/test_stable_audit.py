"""Memory, growth and start-up of a stable fit, each in a new process. Linux only."""

import json
import os
import subprocess
import sys

import pytest

from tandemfit import bridge

pytestmark = pytest.mark.audit

LARGE_FIT = """
import json, sys, threading, time
import psutil
from tandemfit import StableRegressor
from tandemfit.data.generators import regression

def used():  # shared pages count once
    return sum(process.memory_full_info().pss for process in processes)

def watch():
    while not done.wait(0.002):
        seen.append(used())

model = StableRegressor(alpha=10.0, n_jobs=1).fit(*regression("normal", 1000, 20))
processes = [psutil.Process(), *psutil.Process().children()]
X, y = regression("normal", int(sys.argv[1]), 20)
idle, seen, done = used(), [], threading.Event()
watcher = threading.Thread(target=watch)
watcher.start()
for _ in range(3):
    model.fit(X, y)
done.set()
watcher.join()
times = []
for _ in range(3):
    started = time.perf_counter()
    model.fit(X, y)
    times.append(time.perf_counter() - started)
peak = max(seen) - idle
print(json.dumps({"bytes": peak, "of X": peak / X.nbytes, "seconds": min(times)}))
"""

FIRST_FIT = """
import time
from tandemfit import StableRegressor, datasets

X, y = datasets.load_wine("red")
started = time.perf_counter()
StableRegressor(alpha=10.0).fit(X, y)
print(time.perf_counter() - started)
"""

IMPORT_JULIACALL = """
import time

started = time.perf_counter()
import juliacall
print(time.perf_counter() - started)
"""


def run(program, *arguments, **variables):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env={**os.environ, **variables}))


def test_memory_and_growth():
    pytest.importorskip("psutil")
    small, large = (run(LARGE_FIT, rows, OPENBLAS_NUM_THREADS="1") for rows in (10**6, 10**7))
    print(f"1,000,000 rows: {small}\n10,000,000 rows: {large}")
    assert max(small["of X"], large["of X"]) <= 3
    assert large["bytes"] <= 12 * small["bytes"]
    assert large["seconds"] <= 12 * small["seconds"]


def test_first_fit():
    if "PYTHON_JULIACALL_PROJECT" not in os.environ or bridge.why_unavailable("juliacall"):
        pytest.skip("needs a project for bare juliacall in PYTHON_JULIACALL_PROJECT")
    rounds = [(run(FIRST_FIT), run(IMPORT_JULIACALL)) for _ in range(5)]
    ours, theirs = (sorted(times)[2] for times in zip(*rounds, strict=True))
    print(f"first fit {ours:.2f} s, import juliacall {theirs:.2f} s")
    assert ours <= theirs / 4
