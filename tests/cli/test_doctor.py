import os
import subprocess
import sys

import pytest

from tandemfit import bridge


def doctor(**variables):
    command = [sys.executable, "-m", "tandemfit", "doctor"]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


@pytest.mark.jump
def test_complete_install_is_all_ok():
    run = doctor()
    assert run.returncode == 0
    assert [line.split()[0] for line in run.stdout.splitlines()[1:]] == ["ok"] * 5


def test_optional_parts_come_with_the_remedy_and_do_not_fail(tmp_path):
    bridge.facts("worker")  # installs Julia if need be
    (tmp_path / "Project.toml").touch()
    run = doctor(PYTHON_JULIACALL_PROJECT=str(tmp_path), JULIA_LOAD_PATH="@stdlib")
    assert run.returncode == 0
    assert "ok      worker transport: Julia 1." in run.stdout
    assert "ok      julia back end" in run.stdout
    assert "missing juliacall transport: juliacall did not start" in run.stdout
    assert "missing jump back end" in run.stdout
    assert "tandemfit setup" in run.stdout


def test_broken_julia_fails_with_the_remedy(tmp_path):
    run = doctor(TANDEMFIT_JULIA=str(tmp_path / "absent"))
    assert run.returncode == 1
    assert "FAILED  Julia: TANDEMFIT_JULIA is" in run.stdout
    assert "Traceback" not in run.stderr
