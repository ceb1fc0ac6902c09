import json

import pytest

from tandemfit.cli.main import main
from tandemfit.report import bench


def test_bench_writes_records_and_a_page(tmp_path, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["bench", "--out", str(tmp_path), "--only", "test_rows and not 10000"])
    assert stopped.value.code == 0
    assert "CVXPY + PIQP" in capsys.readouterr().out
    [records], [page] = tmp_path.glob("*.json"), tmp_path.glob("*.html")
    assert {path.name for path in tmp_path.iterdir()} == {records.name, page.name}
    assert "Lasso, 20 columns: time against the size of X" in page.read_text()

    saved = json.loads(records.read_text())
    for record in saved["benchmarks"]:
        record["extra_info"]["missing_peers"] = ["<R>"]
    assert "not timed:</strong> &lt;R&gt;" in bench.page(bench.read(saved))


def test_an_empty_selection_is_bad_input(tmp_path, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["bench", "--out", str(tmp_path), "--only", "no_such_thing"])
    assert stopped.value.code == 2
    assert "selects no benchmark" in capsys.readouterr().err
