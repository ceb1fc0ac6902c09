"""The worker's faults. Each raises in Python, and the next call works."""

import contextlib
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from tandemfit import bridge
from tandemfit.bridge import JuliaError, JuliaFunction, mapping
from tandemfit.bridge.launch import julia_threads
from tandemfit.bridge.transports import session_for
from tandemfit.threads import usable_cores

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

SURVIVE = """
    try:
        {call}
    except BaseException as error:
        print(type(error).__name__, error)
    print("next", sample("echo")(1))
"""


def ends(process_id):
    with contextlib.suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 30
        while psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    return True


def announced(process):
    return int(process.stdout.readline().split()[1])


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('sample("spin", timeout=2)()', "TimeoutError Julia did not answer within 2 s"),
        ('sample("leave")(0)', "JuliaError The Julia worker exited with status 0"),
        ('sample("crash")()', "JuliaError The Julia worker was killed by SIGSEGV"),
        ('sample("overflow")(0)', "JuliaError StackOverflowError"),
    ],
)
def test_fault_in_julia(run_python, call, expected):
    output = run_python(SURVIVE.format(call=call))
    assert expected in output
    assert output.endswith("next 1\n")


@pytest.mark.parametrize("victim", ["python", "julia"])
def test_signal_from_outside(start_python, victim):
    process = start_python(SURVIVE.format(call='sample("spin")()'))
    worker = announced(process)
    if victim == "python":
        process.send_signal(signal.SIGINT)
    else:
        os.kill(worker, signal.SIGKILL)
    output, _ = process.communicate()
    assert ("KeyboardInterrupt" if victim == "python" else "killed by SIGKILL") in output
    assert output.endswith("next 1\n")
    assert ends(worker)


def test_file_that_hangs_while_loading(tmp_path):
    (path := tmp_path / "hang.jl").write_text("sleep(600)")
    with pytest.raises(TimeoutError):
        JuliaFunction(path, "f", timeout=0.2)()


def test_worker_killed_while_idle_is_replaced_with_its_blas_threads(on_worker):
    with bridge.blas_threads("worker", 3):
        worker = on_worker("process_id")()
        os.kill(worker, signal.SIGKILL)
        os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        assert on_worker("process_id")() != worker
        assert bridge.facts("worker")["blas_threads"] == 3


def test_restarts_leak_no_descriptors(on_worker):
    on_worker("echo")(1)
    before = psutil.Process().num_fds()
    with pytest.raises(JuliaError):
        on_worker("leave")(1)
    on_worker("echo")(1)
    assert psutil.Process().num_fds() <= before


@linux_only
def test_busy_worker_and_its_children_die_with_a_killed_parent(start_python):
    process = start_python("""
        import time
        sample("echo")(1)
        if (bystander := os.fork()) == 0:  # must not keep the worker alive
            time.sleep(120)
            os._exit(0)
        print("bystander", bystander)
        sample("spin_with_child")()
    """)
    bystander, child, worker = (announced(process) for _ in range(3))
    try:
        process.kill()
        assert ends(worker)
        assert ends(child)
    finally:
        os.kill(bystander, signal.SIGKILL)


def test_normal_exit_flushes_files_and_leaves_nothing_behind(run_python, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    output = run_python(
        """
        sample("evaluate")('mktempdir(); log = open("log", "w"); print(log, "kept")')
        print(sample("process_id")())
        """,
        TMPDIR=str(temporary),
    )
    assert not psutil.pid_exists(int(output))
    assert (tmp_path / "log").read_text() == "kept"
    assert not list(temporary.iterdir())


def test_output_of_any_size_reaches_python(on_worker, capsys):
    assert on_worker("chatter")(50_000) == 50_000
    output, errors = capsys.readouterr()
    assert output == ("é" * 50 + "\n") * 50_000 + "from C\n"
    assert errors.endswith("to the error stream\n")


def test_endless_output_still_times_out(on_worker, capsys):
    with pytest.raises(TimeoutError):
        on_worker("evaluate", timeout=2)('while true; println("again"); end')


def test_many_threads(on_worker):
    echo = on_worker("echo")
    with ThreadPoolExecutor(8) as pool:
        sums = pool.map(lambda number: echo(np.full(1000, number)).sum(), range(200))
    assert list(sums) == [1000 * number for number in range(200)]


def test_worker_outlives_the_thread_that_started_it_and_children_get_their_own(run_python):
    output = run_python("""
        import multiprocessing
        from concurrent.futures import ThreadPoolExecutor
        import joblib

        identify = sample("process_id")
        with ThreadPoolExecutor(1) as pool:
            first = pool.submit(identify).result()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            forked = pool.apply(identify)
        spawned = joblib.Parallel(2)(joblib.delayed(identify)() for _ in range(2))
        assert identify() == first not in (forked, *spawned)
        print(first, forked, *spawned)
    """)
    assert all(ends(int(worker)) for worker in output.split())


@linux_only
def test_shared_memory_is_not_on_dev_shm_and_shrinks(on_worker, monkeypatch):
    def size():
        return os.fstat(session_for("worker")._process.mapping.file).st_size

    array = np.ones(3_000_000)
    worker = psutil.Process(on_worker("process_id")())
    on_worker("element")(array, 1)
    assert array.nbytes <= size() <= array.nbytes + mapping.STEP
    paths = [region.path for region in worker.memory_maps()]
    assert any(path.startswith("/memfd:tandemfit") for path in paths)
    assert not any(path.startswith("/dev/shm") for path in paths)
    for _ in range(mapping.PATIENCE):
        on_worker("echo")(1)
    assert size() == mapping.STEP
    monkeypatch.setattr(mapping, "NEVER_KEPT", array.nbytes // 2)
    assert on_worker("echo")(array).sum() == array.size
    assert size() == mapping.STEP


def test_first_call_to_precompiled_code_compiles_nothing(run_python, tmp_path):
    from tandemfit.bridge.locate import find_julia

    trace = tmp_path / "trace"
    wrapper = tmp_path / "julia"
    wrapper.write_text('#!/bin/sh\nexec "$REAL_JULIA" --trace-compile="$TRACE" "$@"\n')
    wrapper.chmod(0o755)
    run_python(
        """
        identity = package_function("TandemBridge", "identity", transport="worker")
        matrix = np.ones((3, 2))
        identity((matrix, matrix.T, np.arange(3), matrix > 0, 1, 2.0, "text", None, True))
        identity([(matrix, 1), (matrix, 2), [1.0], ["text"]])
        from collections import namedtuple
        with recording():
            identity(namedtuple("Result", "coef gap")(matrix[0], 0.0))
        """,
        TANDEMFIT_JULIA=str(wrapper),
        REAL_JULIA=str(find_julia()),
        TRACE=str(trace),
    )
    compiled = trace.read_text().splitlines() if trace.exists() else []
    assert [line for line in compiled if "TandemBridge" in line or "Array{" in line] == []


def test_threads_follow_the_environment(monkeypatch, run_python):
    monkeypatch.delenv("JULIA_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert julia_threads() == str(usable_cores())
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert julia_threads() == "5"
    source = 'print(*sample("evaluate")("Threads.nthreads(), Threads.threadpool()"))'
    assert run_python(source, JULIA_NUM_THREADS="3") == "3 default\n"
