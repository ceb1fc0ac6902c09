"""juliacall's faults, each in a process of its own, since they could take it down."""

import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.juliacall


def test_faults_that_are_prevented_or_refused(run_python):
    output = run_python(
        """
        import faulthandler, ssl, subprocess
        from concurrent.futures import ThreadPoolExecutor
        import pandas, scipy.linalg

        def refusal():
            try:
                sample("allocate")(10**6)
            except BackendUnavailable as error:
                return str(error)

        assert why_unavailable("juliacall") is None and "juliacall" not in sys.modules
        variables = dict(os.environ)
        print("started", sample("echo")(1))
        assert all(os.environ.get(name) == variables.get(name)
                   for name in ("JULIA_DEPOT_PATH", "JULIA_LOAD_PATH", "JULIA_NUM_THREADS"))
        assert not signal.pthread_sigmask(signal.SIG_BLOCK, ()) and os.get_blocking(1)

        faulthandler.enable()
        total = sample("collect_garbage_on_threads")()
        print("threads", facts("juliacall")["julia_threads"], total)
        for _ in range(2):
            try:
                sample("overflow")(0)
            except JuliaError as error:
                print(error.kind)
        faulthandler.disable()
        try:
            sample("leave")(0)
        except JuliaError as error:
            print(error.message)

        print("Python from Julia", sample("evaluate")('using PythonCall; pyconvert(Int, pyint(7))'))
        with ThreadPoolExecutor(1) as pool:
            print("thread:", pool.submit(refusal).result())
        if (child := os.fork()) == 0:
            print("child:", refusal())
            sys.exit(7)
        print("child's status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        print("last", sample("echo")(2))
        """,
        "juliacall",
        JULIA_NUM_THREADS="2",
    )
    assert output.splitlines() == [
        "started 1",
        "threads 2 40000000.0",
        "StackOverflowError",
        "StackOverflowError",
        'Julia code tried to exit, which under juliacall ends Python too. Use transport="worker".',
        "Python from Julia 7",
        'thread: juliacall can be called from Python\'s main thread only. Use transport="worker".',
        "child: juliacall cannot be called in a process forked after it began. "
        'Use transport="worker".',
        "child's status 7",
        "last 2",
    ]


def test_ctrl_c(start_python):
    process = start_python(
        """
        import time
        for wait in (lambda: sample("nap")(600), lambda: (print("started"), time.sleep(600))):
            try:
                wait()
            except KeyboardInterrupt:
                print("interrupted", sample("echo")(1))
        sample("spin")()
        """,
        "juliacall",
    )
    for _ in ("while Julia waits", "in Python"):
        assert process.stdout.readline().startswith("started")
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted 1\n"
    assert process.stdout.readline().startswith("started")
    process.send_signal(signal.SIGINT)
    advice = next(line for line in process.stderr if "cannot be interrupted" in line)
    assert 'transport="worker"' in advice
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert process.wait() == 128 + signal.SIGINT


def test_exit_cannot_turn_a_failing_pytest_run_into_a_pass(on_worker, tmp_path):
    evaluate = on_worker("evaluate", transport="juliacall")
    (tmp_path / "test_exit.py").write_text(
        "from tandemfit.bridge import JuliaFunction\n"
        "def test_fails(): assert False\n"
        f"def test_exits(): {evaluate!r}('exit()')\n"
        "def test_goes_on(): print('went on')\n"
        f"def test_exits_from_c(): {evaluate!r}('@ccall jl_exit(0::Cint)::Cvoid')\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-sv"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert run.returncode == 1
    assert "test_exits FAILED" in run.stdout
    assert "went on" in run.stdout
    assert 'transport="worker"' in run.stderr


def test_crash_ends_python_with_a_failure(start_python):
    process = start_python('sample("crash")()', "juliacall")
    _, errors = process.communicate()
    assert process.returncode != 0
    assert "samples.jl" in errors


def test_juliacall_that_the_user_imported_is_used_as_it_is(run_python):
    from tandemfit.bridge.launch import Launch

    launch = Launch.find()
    output = run_python(
        """
        import juliacall
        print(sample("echo")(1), juliacall.Main.sum((1, 2)))
        """,
        "juliacall",
        JULIA_DEPOT_PATH=launch.own_variables()["JULIA_DEPOT_PATH"],
        PYTHON_JULIACALL_EXE=str(launch.executable),
        PYTHON_JULIACALL_PROJECT=str(launch.environment),
    )
    assert output == "1 3\n"
