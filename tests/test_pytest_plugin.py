import subprocess
import sys

import pytest

SUITE = """
def test_right(tandem):
    tandem(abs, abs, [(-2,)])

def test_wrong(tandem):
    tandem.against(abs, {"same": abs, "other": int}, [(-2,)])
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)

    def run(*options):
        command = [sys.executable, "-m", "pytest", "--benchmark-max-time=0.01", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    return run


def test_importing_the_plugin_loads_no_numpy():
    code = "import sys, tandemfit.pytest_plugin; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("option", ["--benchmark-disable", "-n1"])
def test_the_check_runs_without_timing(run, option):
    output = run(option)
    assert "1 failed, 1 passed" in output
    assert "other and subject disagree" in output
    assert "test_right[left]" not in output


def test_rows_are_compared_with_a_saved_run(run):
    run("--benchmark-autosave")
    output = run("--benchmark-compare")
    assert "test_right[left] (0001" in output
    assert "test_right[right] (NOW)" in output
    assert "test_wrong[" not in output
