"""Plots as plain data, which go into the record for the report to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tandemfit.experiments.measure import Measure


@dataclass(frozen=True)
class Series:
    """Series with the same `colour` number belong together. An empty label stays off the legend."""

    label: str
    style: Literal["line", "baseline", "points", "cloud", "marks"]
    x: Sequence[float]
    y: Sequence[float]
    colour: int = 0
    errors: Sequence[float] | None = None


@dataclass(frozen=True)
class Plot:
    """With `rows`, y counts through those names from the top, and errors lie along x."""

    title: str
    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    rows: Sequence[str] = ()


def points(label: str, x: Sequence[float], measures: Sequence[Measure], colour: int = 0) -> Series:
    measured, errors = [m.measured for m in measures], [m.error for m in measures]
    return Series(label, "points", x, measured, colour, errors)


def comparison(
    title: str, x_label: str, measures: dict[str, Measure], baseline: tuple[str, float]
) -> Plot:
    """A row for each measure, with its theory, and a line at a named value."""
    values, rows = list(measures.values()), list(range(len(measures)))
    name, level = baseline
    series = [
        Series(name, "baseline", [level, level], [-0.5, len(rows) - 0.5]),
        Series("theory", "marks", [m.theory for m in values], rows, 1),
        Series(
            "measured", "points", [m.measured for m in values], rows, 0, [m.error for m in values]
        ),
    ]
    return Plot(title, "", x_label, "", series, rows=list(measures))
