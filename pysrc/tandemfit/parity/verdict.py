"""The outcome of a comparison, and its explanation."""

import functools
import textwrap
from dataclasses import dataclass, field
from typing import Any

from tandemfit.parity.cases import Case
from tandemfit.parity.causes import Cause
from tandemfit.parity.differences import Difference
from tandemfit.parity.judge import Judge
from tandemfit.parity.reproduction import show_case, write_script
from tandemfit.parity.timing import Ratio, Timing


@dataclass(frozen=True, eq=False)
class Failure:
    """The first case on which the sides disagree, and the smallest found that fails likewise."""

    label: str
    case: Case = field(repr=False)
    difference: Difference
    smallest: Case = field(repr=False)
    smallest_difference: Difference
    cause: Cause | None
    _judge: Judge = field(repr=False)

    @functools.cached_property
    def script(self) -> str:
        """Python code that repeats the failure on the smallest input."""
        return write_script(self._judge, self.smallest)

    def __str__(self) -> str:
        left, right = self._judge.left.name, self._judge.right.name
        lines = [f"{left} and {right} disagree on {self.label}:", _indent(self.difference.text)]
        if self.cause:
            lines += [f"Likely cause: {self.cause.name}", _indent(self.cause.evidence)]
        if self.smallest is self.case:
            return "\n".join([*lines, f"Input: {show_case(self.case)}"])
        lines.append(f"Smallest failing input found: {show_case(self.smallest)}")
        return "\n".join([*lines, _indent(self.smallest_difference.text)])


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether two functions agree and, only if they do, how their times compare.

    `cases` counts the cases tried. `compared` counts those that agreed on actual values, which
    leaves out cases where both sides raised, or returned only None, NaN or empty containers.
    """

    names: tuple[str, str]
    cases: int
    compared: int
    failure: Failure | None = None
    first_blank: str | None = None
    timing: Timing | None = field(default=None, repr=False)

    @property
    def ok(self) -> bool:
        return self.failure is None and self.compared > 0

    @property
    def cause(self) -> Cause | None:
        return self.failure.cause if self.failure else None

    @property
    def ratio(self) -> Ratio | None:
        return self.timing.ratio(*self.names) if self.ok and self.timing else None

    @property
    def speedup(self) -> float | None:
        """The left side's time over the right side's, for one pass over the cases."""
        return self.ratio.estimate if self.ratio else None

    @property
    def speedup_interval(self) -> tuple[float, float] | None:
        return (self.ratio.low, self.ratio.high) if self.ratio else None

    def as_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return {
            "format_version": 1,
            "ok": self.ok,
            "names": self.names,
            "cases": self.cases,
            "compared": self.compared,
            "cause": self.cause.name if self.cause else None,
            "speedup": self.speedup,
            "speedup_interval": self.speedup_interval,
            "timing": self.timing.as_dict() if self.timing else None,
            "explanation": str(self),
        }

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        left, right = self.names
        if self.failure:
            return f"{self.failure}\nTo repeat it:\n{_indent(self.failure.script)}"
        if not self.ok:
            return f"Nothing was compared: no case gave values to check.\n{self.first_blank}"
        lines = [f"{left} and {right} agree on {self.compared} case{'s' * (self.compared != 1)}."]
        if blank := self.cases - self.compared:
            lines.append(f"{blank} more gave no values to check. {self.first_blank}")
        if ratio := self.ratio:
            lines.append(f"Speed-up of {right} over {left}: {ratio}, {self._reading(ratio)}.")
            lines.append(_indent(str(self.timing)))
        return "\n".join(lines)

    def _reading(self, ratio: Ratio) -> str:
        if ratio.low <= 1 <= ratio.high:
            return "so neither is shown to be faster"
        return f"so {self.names[ratio.low > 1]} is faster"


def _indent(text: str) -> str:
    return textwrap.indent(text, "    ")
