"""Where the files that ship beside the Python code lie: `julia/`, `bench/` and `Project.toml`."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# An editable install also holds a frozen copy, but a checkout must run its live files.
ROOT = _PACKAGE.parents[1] if _PACKAGE.parent.name == "pysrc" else _PACKAGE / "bundled"
