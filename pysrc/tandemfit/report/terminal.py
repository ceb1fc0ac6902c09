"""Tables and text for a terminal, in which users' words are never read as markup."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def plain_console(**options: Any) -> Console:
    return Console(markup=False, highlight=False, emoji=False, **options)


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> Table:
    """The first `labels` columns are words, and the others numbers. Long cells fold."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        table.add_column(
            Text(heading), justify="left" if number < labels else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def as_text(*parts: str | Table) -> str:
    """Paragraphs and tables, with an empty line between them."""
    console = plain_console(width=100, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        for part in parts:
            console.print(part)
            console.print()
    return "\n".join(line.rstrip() for line in capture.get().rstrip().splitlines())
