"""Where a method runs: which back end, over which transport, on how many threads."""

from dataclasses import dataclass
from typing import Any

from tandemfit import bridge

BACKENDS = ("julia", "jump", "numpy")
_DEFAULT_TRANSPORTS = {"julia": "worker", "jump": "juliacall"}
_PACKAGES = {"julia": (), "jump": ("JuMP", "HiGHS", "Clarabel")}
ALL_THREADS = 2**16
# HiGHS and Clarabel work to absolute tolerances of their own, and cannot promise more than this.
TOLERANCES = {"julia": 1e-9, "numpy": 1e-9, "jump": 1e-7}


@dataclass(frozen=True, slots=True)
class Engine:
    """`transport=None` is the back end's default. `threads` is an upper limit."""

    backend: str = "julia"
    transport: str | None = None
    threads: int = ALL_THREADS

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise ValueError(f"backend must be one of {BACKENDS}, not {self.backend!r}")
        if self.transport is not None and self.transport not in bridge.TRANSPORTS:
            raise ValueError(
                f"transport must be one of {bridge.TRANSPORTS}, not {self.transport!r}"
            )

    def __str__(self) -> str:
        return self.backend if self.backend == "numpy" else f"{self.backend} ({self.route})"

    @property
    def route(self) -> str:
        return self.transport or _DEFAULT_TRANSPORTS[self.backend]

    @property
    def tolerance(self) -> float:
        """The default relative duality gap."""
        return TOLERANCES[self.backend]

    def why_unavailable(self) -> str | None:
        if self.backend == "numpy":
            return None
        return bridge.why_unavailable(self.route, _PACKAGES[self.backend])

    def call(self, name: str, *arguments: Any, collect: bool = True) -> Any:
        """Call a function of TandemFit.jl. `collect` is that of `bridge.package_function`."""
        return bridge.package_function(
            "TandemFit",
            name,
            transport=self.route,
            using=_PACKAGES[self.backend],
            threads=self.threads,
            collect=collect or self.backend == "jump",
        )(*arguments)
