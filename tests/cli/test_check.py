from dataclasses import replace

import pytest

from tandemfit.cli.main import main
from tandemfit.methods import catalog
from tandemfit.methods.engine import Engine


def check(capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["check"])
    return stopped.value.code, capsys.readouterr().out


def test_every_available_back_end_agrees_and_the_others_are_named(capsys):
    status, output = check(capsys)
    assert status == 0, output
    assert "julia (worker):\n  stable regression: agrees" in output
    for engine in (Engine("julia", "juliacall"), Engine("jump", "juliacall")):
        assert (f"{engine}: not available" in output) == bool(engine.why_unavailable())


def test_a_disagreement_exits_with_1(capsys, monkeypatch):
    method = catalog.METHODS[0]

    def halving_alpha(task, engine):
        return method.solve(
            task if engine.backend == "numpy" else replace(task, alpha=task.alpha / 2), engine
        )

    monkeypatch.setattr(
        catalog, "METHODS", [replace(method, backends=("julia",), solve=halving_alpha)]
    )
    status, output = check(capsys)
    assert status == 1
    assert "DISAGREES on case 'red wine, lasso': the objectives are" in output
