"""`tandemfit study`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    repeats: Annotated[int, typer.Option(help="Random test sets for each wine.")] = 500,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where to write; by default tandemfit-study, numbered if taken."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Fixes every number but the times.")] = 0,
    backend: Annotated[str, typer.Option(help="julia, jump or numpy.")] = "julia",
    transport: Annotated[str | None, typer.Option(help="worker or juliacall.")] = None,
    jobs: Annotated[int | None, typer.Option(help="The most cores to use; by default all.")] = None,
    train_fraction: Annotated[
        float, typer.Option(help="The share of the rows outside the test set that trains.")
    ] = 0.7,
    test_fraction: Annotated[float, typer.Option(help="The share of the rows that tests.")] = 0.1,
    folds: Annotated[int, typer.Option(help="Folds of the cross-validated methods.")] = 5,
    alphas: Annotated[
        str, typer.Option(help="The size of the default grid, or strengths such as 0.1,1,10.")
    ] = "10",
    group_repeats: Annotated[
        bool, typer.Option("--group-repeats", help="Keep repeated rows on one side of every split.")
    ] = False,
) -> None:
    """Compare stable regression with random splits and least squares, on red and white wine.

    Writes results.csv and report.html. Exits with 1 if a solve fails or disagrees with the NumPy
    reference.
    """
    import shlex

    from tandemfit.methods.engine import Engine
    from tandemfit.report.study_page import PAGE, print_summary
    from tandemfit.report.study_record import RESULTS
    from tandemfit.study.plan import Plan, wines
    from tandemfit.study.run import Study

    plan = Plan(repeats, seed, train_fraction, test_fraction, folds, _read_alphas(alphas))
    words = ["tandemfit", "study", "--repeats", repeats, "--seed", seed, "--backend", backend]
    words += ["--transport", transport] if transport else []
    words += ["--train-fraction", train_fraction, "--test-fraction", test_fraction]
    words += ["--folds", folds, "--alphas", alphas, *["--group-repeats"] * group_repeats]
    study = Study(
        wines(group_repeats),
        plan,
        Engine(backend, transport),
        command=shlex.join(map(str, words)),
        jobs=jobs,
        progress=True,
    )
    record, folder = study.run_into(out)
    print_summary(record)
    print(f"Wrote {folder / RESULTS} and {folder / PAGE}")
    if record.disagreements() or record.failures():
        raise typer.Exit(1)


def _read_alphas(text: str) -> int | list[float]:
    try:
        return int(text) if text.strip().isdecimal() else [float(part) for part in text.split(",")]
    except ValueError:
        raise ValueError(
            f"--alphas must be a count or numbers between commas, not {text!r}"
        ) from None
