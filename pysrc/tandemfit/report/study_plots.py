"""A study's plots, each of one data set: a row for each method and a colour for each penalty."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tandemfit.report.figures import BLUE, GREY, ORANGE, drawing, plain_log_ticks
from tandemfit.report.study_findings import METHODS, Comparison

# Each penalty's colour, marker, and offset within its method's row.
_LOOKS = {"lasso": (BLUE, "o", -0.18), "ridge": (ORANGE, "s", 0.18), "none": (GREY, "D", 0.0)}


def difference_plot(dataset: str, comparisons: Sequence[Comparison]) -> Figure:
    own = [c for c in comparisons if c.dataset == dataset]
    rivals = list(dict.fromkeys(c.rival for c in own))
    with drawing(height=2.8) as figure:
        axes = figure.subplots()
        axes.axvline(0, color=GREY, linewidth=1)
        for comparison in own:
            color, marker, offset = _LOOKS[comparison.penalty]
            row, change = rivals.index(comparison.rival) + offset, comparison.percent
            axes.plot([change.low, change.high], [row, row], color=color, linewidth=2)
            axes.plot(change.mean, row, marker, color=color, markersize=5)
        axes.set_xlabel("stable's test MSE less the rival's, %")
        _label(axes, dataset, rivals, (c.penalty for c in own))
    return figure


def error_plot(dataset: str, results: pd.DataFrame) -> Figure:
    with drawing() as figure:
        _boxes(figure.subplots(), dataset, results, "test_mse", 1.0).set_xlabel("test MSE")
    return figure


def time_plot(dataset: str, results: pd.DataFrame) -> Figure:
    unit, scale = ("s", 1.0) if results["seconds"].median() >= 1 else ("ms", 1e3)
    with drawing() as figure:
        axes = figure.subplots()
        axes.set_xscale("log")
        _boxes(axes, dataset, results, "seconds", scale)
        axes.set_xlabel(f"time to choose α and fit, {unit} (log scale)")
        plain_log_ticks(axes.xaxis)
    return figure


def _boxes(axes: Axes, dataset: str, results: pd.DataFrame, column: str, scale: float) -> Axes:
    own = results[(results["dataset"] == dataset) & results["test_mse"].notna()]
    methods = list(own["method"].unique())
    for (method, penalty), rows in own.groupby(["method", "penalty"], sort=False):
        color, marker, offset = _LOOKS[str(penalty)]
        row, values = methods.index(method) + offset, rows[column] * scale
        low, first, median, third, high = values.quantile([0.05, 0.25, 0.5, 0.75, 0.95])
        line: dict[str, Any] = {"color": color, "solid_capstyle": "butt"}
        axes.plot([low, high], [row, row], linewidth=1, **line)
        axes.plot([first, third], [row, row], linewidth=6, **line)
        axes.plot(median, row, marker, color=color, markerfacecolor="white", markersize=5)
    _label(axes, dataset, methods, own["penalty"])
    return axes


def _label(axes: Axes, dataset: str, methods: Sequence[str], penalties: Iterable[str]) -> None:
    axes.set_yticks(range(len(methods)), [METHODS[method] for method in methods])
    axes.set_ylim(max(len(methods), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    axes.set_title(dataset if len(dataset) <= 20 else f"{dataset[:19]}…")
    handles = [
        Line2D([], [], color=color, marker=marker, linestyle="", markersize=5, label=penalty)
        for penalty in dict.fromkeys(penalties)
        if penalty != "none"
        for color, marker, _ in [_LOOKS[penalty]]
    ]
    axes.legend(
        handles=handles,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=2,
        borderaxespad=0,
        handletextpad=0,
        columnspacing=0.6,
    )
