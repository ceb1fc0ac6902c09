"""The repeated comparison of stable regression with its rivals, on any data."""

from tandemfit.study.interface import run_study

__all__ = ["run_study"]
