"""A study's tables as text, for the page and the terminal alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tandemfit.report.page import duration
from tandemfit.report.study_findings import METHODS, Comparison
from tandemfit.report.study_record import StudyRecord


class Table(NamedTuple):
    """The first `labels` columns are words, and the others numbers."""

    headings: list[str]
    rows: list[list[str]]
    labels: int
    caption: str


def overview(record: StudyRecord, dataset: str) -> Table:
    """Mean test error and median time. The jump back end's time is also given in its two parts."""
    results = record.results[record.results["dataset"] == dataset]
    times = {"seconds": "Time"}
    if record.design.backend == "jump":
        times |= {"build_seconds": "Build", "solve_seconds": "Solve"}
    rows = []
    for (method, penalty), own in results.groupby(["method", "penalty"], sort=False):
        error = own["test_mse"].mean()
        rows.append(
            [
                METHODS[str(method)],
                str(penalty),
                "failed" if math.isnan(error) else f"{error:#.4g}",
                *(duration(own[column].median()) for column in times),
            ]
        )
    headings = ["Method", "Penalty", "Test MSE", *times.values()]
    return Table(headings, rows, 2, dataset)


def differences(dataset: str, comparisons: Sequence[Comparison]) -> Table:
    own = [c for c in comparisons if c.dataset == dataset]
    scale = max((c.rival_error for c in own), default=1.0) or 1.0
    style = f"+z.{max(0, 3 - math.floor(math.log10(scale)))}f" if scale > 1e-4 else "+.2e"
    rows = [
        [
            METHODS[c.rival],
            c.penalty,
            c.outcome,
            format(c.difference, style),
            f"{c.wins:.0%}",
        ]
        for c in own
    ]
    headings = ["Against", "Penalty", "Result", "Difference in MSE", "Wins"]
    return Table(headings, rows, 3, dataset)


def stability(record: StudyRecord, dataset: str) -> Table:
    rows = [
        [
            METHODS[spread.method],
            spread.penalty,
            f"{spread.predictions:#.3g}",
            f"{spread.coefficients:#.3g}",
            "" if spread.alpha is None else f"{spread.alpha:.2f}",
        ]
        for spread in record.spreads
        if spread.dataset == dataset
    ]
    return Table(["Method", "Penalty", "Predictions", "Coefficients", "α"], rows, 2, dataset)


def checks(record: StudyRecord, dataset: str) -> Table:
    rows = [
        [
            check.quantity,
            "agrees" if check.ok else "DISAGREES",
            f"{check.difference:.1e}",
            f"{check.tolerance:.1e}",
        ]
        for check in record.checks
        if check.dataset == dataset
    ]
    return Table(["Quantity", "Result", "Difference", "Allowed"], rows, 2, dataset)
