"""Julia regression solvers for Python, checked against NumPy references and timed beside them.

Public names load on first use, so importing the package starts no Julia and loads no scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tandemfit.bridge import BackendUnavailable as BackendUnavailable
    from tandemfit.bridge import JuliaError as JuliaError
    from tandemfit.bridge import JuliaFunction as JuliaFunction
    from tandemfit.parity import compare as compare

__version__ = "0.1.0"

_HOMES = {
    "BackendUnavailable": "bridge",
    "JuliaError": "bridge",
    "JuliaFunction": "bridge",
    "compare": "parity",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tandemfit' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"tandemfit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
