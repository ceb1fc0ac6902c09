"""Run the code in the two guides, as a reader would."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(language, page="validating-a-port.md"):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture
def python(tmp_path):
    (tmp_path / "scores.py").write_text(blocks("python")[0])
    (tmp_path / "scores.jl").write_text(blocks("julia")[1])

    def run(*arguments):
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_port_is_first_wrong_and_then_right(python, tmp_path):
    (tmp_path / "scores.jl").write_text(blocks("julia")[0])
    report = python("-c", blocks("python")[1])
    assert blocks("text")[0] in report
    script = report.partition("To repeat it:\n")[2].replace("    ", "")
    assert "python and julia disagree" in python("-c", script)
    (tmp_path / "scores.jl").write_text(blocks("julia")[1])
    assert "agree on 2 cases" in python("-c", blocks("python")[1])


@pytest.mark.parametrize("line", blocks("sh")[0].splitlines())
def test_the_commands(python, line):
    assert "95% interval" in python("-m", *line.split(), "--budget", "0.05")


def test_the_fixture(python, tmp_path):
    (tmp_path / "test_scores.py").write_text(blocks("python", "benchmarking.md")[0])
    python("-m", "pytest", "--benchmark-max-time=0.02", "--benchmark-json=out.json")
    rows = {
        row["name"]: row for row in json.loads((tmp_path / "out.json").read_text())["benchmarks"]
    }
    assert len(rows) == 5
    assert rows["test_pair[julia]"]["extra_info"]["tandemfit"]["julia"]["compile_seconds"] > 0
    peer = rows["test_peers[numpy]"]
    assert (peer["group"], peer["extra_info"]["cases"]) == ("scores", 2)
    facts = peer["extra_info"]["tandemfit"]
    assert facts["speedup_interval"][0] <= facts["speedup"] <= facts["speedup_interval"][1]
    assert facts["blas_threads"] == {"python": 1, "julia (worker)": 1}
