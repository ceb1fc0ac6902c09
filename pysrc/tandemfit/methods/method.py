"""The declaration of a method, and the cross-check that follows from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tandemfit.methods.engine import Engine
from tandemfit.parity import Case, Verdict, compare

REFERENCE = Engine("numpy")


@dataclass(frozen=True)
class Method:
    """A method as `tandemfit check` sees it.

    `solve(task, engine)` gives a result, and `cases()` the tasks to check it on, by name.
    `agree(reference, other, task)` explains a disagreement, and is None where there is none.
    `backends` are those that stand beside the NumPy reference.
    """

    name: str
    backends: tuple[str, ...]
    solve: Callable[[Any, Engine], Any]
    agree: Callable[[Any, Any, Any], str | None]
    cases: Callable[[], Mapping[str, Any]]


def cross_check(method: Method, engine: Engine) -> Verdict:
    """Compare `engine` with the reference on each of the method's cases."""
    return compare(
        lambda task: method.solve(task, REFERENCE),
        lambda task: method.solve(task, engine),
        [Case((task,), name=name) for name, task in method.cases().items()],
        agree=method.agree,
        shrink=False,
        timing=False,
        names=(str(REFERENCE), str(engine)),
    )
