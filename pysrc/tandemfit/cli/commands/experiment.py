"""`tandemfit experiment`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Leave it out to list the experiments.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Fixes every sample.")] = 0,
    repeats: Annotated[
        int | None, typer.Option(help="Samples for each case; by default the experiment's own.")
    ] = None,
    backend: Annotated[str, typer.Option(help="julia, jump or numpy.")] = "julia",
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")
    ] = Path("tandemfit-experiments"),
) -> None:
    """Run a seeded simulation, and print theory beside measurement.

    Writes DIR/NAME.json and DIR/NAME.html, numbered if those are taken. Exits with 1 if a
    measurement contradicts its theory.
    """
    import shutil

    from tandemfit.experiments.catalog import EXPERIMENTS
    from tandemfit.experiments.experiment import run
    from tandemfit.experiments.saving import save
    from tandemfit.report.experiment import page, summary

    width = max(map(len, EXPERIMENTS))
    listing = "\n".join(f"  {each.name:{width}}  {each.title}" for each in EXPERIMENTS.values())
    if name is None:
        print(f"The experiments are:\n{listing}")
        return
    if name not in EXPERIMENTS:
        raise ValueError(f"there is no experiment {name!r}. The experiments are:\n{listing}")
    record = run(EXPERIMENTS[name], seed, repeats, backend)
    print(summary(record, min(100, shutil.get_terminal_size().columns)))
    record_path, page_path = save(record, page(record), out)
    print(f"\nWrote {record_path} and {page_path}")
    if any(finding["status"] == "contradicted" for finding in record["findings"]):
        raise typer.Exit(1)
