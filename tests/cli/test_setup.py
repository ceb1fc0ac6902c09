import os
import subprocess
import sys


def run_setup(**variables):
    command = [sys.executable, "-m", "tandemfit", "setup"]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


def test_setup_without_the_registry_succeeds_and_says_what_it_left_out():
    run = run_setup(TANDEMFIT_JULIA_SOURCE="conda-forge", PYTHON_JULIACALL_PROJECT="")
    assert run.returncode == 0, run.stderr
    assert "Clarabel, HiGHS, JuMP, PythonCall, because TANDEMFIT_JULIA_SOURCE" in run.stdout
    assert "ok      julia back end" in run.stdout


def test_misspelt_source_is_bad_input():
    run = run_setup(TANDEMFIT_JULIA_SOURCE="condaforge", PYTHON_JULIACALL_PROJECT="")
    assert run.returncode == 2
    assert "TANDEMFIT_JULIA_SOURCE must be" in run.stderr


def test_missing_prepared_project_is_named(tmp_path):
    run = run_setup(PYTHON_JULIACALL_PROJECT=str(tmp_path / "absent"))
    assert run.returncode == 1
    assert "PYTHON_JULIACALL_PROJECT is" in run.stderr
