"""`tandemfit bench`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    out: Annotated[Path, typer.Option(help="The folder for the records and the page.")] = Path(
        "tandemfit-bench"
    ),
    large: Annotated[
        bool, typer.Option("--large", help="Add inputs of up to a million rows; takes much longer.")
    ] = False,
    only: Annotated[str, typer.Option(help="Select benchmarks by name, as pytest's -k does.")] = "",
) -> None:
    """Time the built-in methods beside their peers, and write JSON and a page with plots."""
    import json
    import os
    import subprocess
    import sys
    import time

    from tandemfit import bundle
    from tandemfit.report import bench

    out.mkdir(parents=True, exist_ok=True)
    records = out.resolve() / f"bench-{time.strftime('%Y%m%d-%H%M%S')}.json"
    suite = bundle.ROOT / "bench"
    arguments = ["-q", "--tb=short", "-k", only, "-m", "not audit" + " and not large" * (not large)]
    arguments += [f"--benchmark-json={records}", "--benchmark-max-time=0.3", "--benchmark-quiet"]
    arguments += [f"--benchmark-storage={out.resolve()}"]
    status = subprocess.run(
        [sys.executable, "-m", "pytest", "-c", suite / "pytest.ini", suite, *arguments],
        env={name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")},
    ).returncode
    if not records.is_file() or not records.stat().st_size:
        records.unlink(missing_ok=True)
        if status in (4, 5):  # pytest's codes for a bad selection and for an empty one
            raise ValueError(f"--only {only!r} selects no benchmark")
        raise RuntimeError("no benchmark could run; pytest's output above says why")
    results = bench.read(json.loads(records.read_text(encoding="utf-8")))
    page = records.with_suffix(".html")
    page.write_text(bench.page(results), encoding="utf-8")
    print(f"\n{bench.text(results)}\n\nWrote {records}\nand {page}")
    raise typer.Exit(1 if status else 0)
