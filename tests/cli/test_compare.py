import json

import pytest

from tandemfit.cli.main import main


@pytest.fixture
def status(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("f = abs\ng = int\ncases = [(-2,)]\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(port, *options):
        with pytest.raises(SystemExit) as stop:
            main(["compare", "mine.py:f", port, "--cases", "mine.py:cases", *options])
        return stop.value.code

    return run


@pytest.mark.parametrize(("port", "code"), [("mine.py:f", 0), ("mine.py:g", 1)])
def test_the_status_follows_the_verdict(status, capsys, port, code):
    assert status(port, "--json", "--budget", "0.01") == code
    assert json.loads(capsys.readouterr().out)["ok"] == (code == 0)


@pytest.mark.parametrize(
    ("port", "message"),
    [("mine.py", "FILE:NAME"), ("gone.py:f", "no file"), ("mine.py:h", "does not define h")],
)
def test_bad_input_is_named(status, capsys, port, message):
    assert status(port) == 2
    assert message in capsys.readouterr().err
