"""A study's record as a page, and as a summary for the terminal."""

from pathlib import Path

from tandemfit.report import study_plots, study_tables
from tandemfit.report.figures import embed
from tandemfit.report.page import render
from tandemfit.report.study_findings import (
    INTERVALS,
    Answer,
    Comparison,
    answer_accuracy,
    answer_speed,
    compare,
)
from tandemfit.report.study_record import StudyRecord, write_together
from tandemfit.report.terminal import plain_console, text_table

PAGE = "report.html"


def write_page(record: StudyRecord, folder: Path) -> Path:
    comparisons, results = compare(record.results), record.results
    sections = [
        {
            "name": name,
            "differences": study_tables.differences(name, comparisons),
            "overview": study_tables.overview(record, name),
            "stability": study_tables.stability(record, name),
            "checks": study_tables.checks(record, name),
            "difference_plot": embed(study_plots.difference_plot(name, comparisons)),
            "error_plot": embed(study_plots.error_plot(name, results)),
            "time_plot": embed(study_plots.time_plot(name, results)),
        }
        for name in (facts.name for facts in record.design.datasets)
    ]
    page = render(
        "study.html",
        design=record.design,
        run=record.run,
        reasons={check.quantity: check.reason for check in record.checks},
        problems=record.disagreements() + record.failures(),
        stalled=int((results["test_mse"].notna() & (results["status"] != "optimal")).sum()),
        answers=_answers(record, comparisons),
        intervals=INTERVALS,
        sections=sections,
    )
    write_together(folder, {PAGE: page})
    return folder / PAGE


def print_summary(record: StudyRecord) -> None:
    console, comparisons = plain_console(), compare(record.results)
    for name in (facts.name for facts in record.design.datasets):
        overview = study_tables.overview(record, name)
        differences = study_tables.differences(name, comparisons)
        for table, title in (
            (overview, "mean error, median time"),
            (differences, "stable less each rival"),
        ):
            console.print(f"\n{name}: {title}", style="bold")
            console.print(text_table(table.headings, table.rows, table.labels))
    console.print(f"\n{INTERVALS}\n")
    for answer in _answers(record, comparisons):
        console.print(answer.question)
        console.print(answer.verdict, style="bold")
        console.print(*(f"- {detail}" for detail in answer.details), "", sep="\n")
    for problem in record.disagreements() + record.failures():
        console.print(problem, style="bold red")
    if not record.disagreements():
        console.print("Every check against NumPy agrees.")


def _answers(record: StudyRecord, comparisons: list[Comparison]) -> list[Answer]:
    return [answer_accuracy(comparisons), answer_speed(comparisons, record.design.plan["folds"])]
