"""Write a script that repeats a failure in a new Python process.

Small values are written out and functions are loaded from their files. What cannot be written,
such as a lambda or a large array, is pickled into one temporary file that the script reads.
"""

import contextlib
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from tandemfit import bridge
from tandemfit.parity.cases import Case
from tandemfit.parity.judge import Judge

MAX_ELEMENTS = 200


def write_script(judge: Judge, case: Case) -> str:
    writer = _Writer()
    entry = writer.source(case.arguments)
    if case.keywords:
        writer.imports.add("from tandemfit.parity import Case")
        entry = f"Case({entry}, {writer.source(dict(case.keywords))})"
    options = {"rtol": judge.tolerance.rtol, "atol": judge.tolerance.atol or None}
    chosen = "".join(
        f", {name}={writer.source(value)}"
        for name, value in {**options, "agree": judge.rule}.items()
        if value is not None
    )
    body = [
        f"left = {writer.source(judge.left.function)}",
        f"right = {writer.source(judge.right.function)}",
        f"case = {entry}",
        f"verdict = compare(left, right, cases=[case], timing=False, shrink=False{chosen})",
        "print(verdict.failure or verdict)",
    ]
    try:
        preamble = writer.save()
    except Exception as error:  # pickling runs the user's code, which may raise anything
        return f"# No script can be given, as a function or an input cannot be pickled: {error!r}"
    imports = sorted(writer.imports, key=lambda line: (line.startswith("from"), line))
    return "\n".join([*imports, *preamble, *body])


def show_case(case: Case) -> str:
    """The arguments as they would stand in a call, with large ones abridged."""

    def show(value: Any) -> str:
        writer = _Writer()
        text = writer.source(value)
        with np.printoptions(threshold=20, edgeitems=2):
            return repr(value)[:400] if writer.saved else text

    named = [f"{name}={show(value)}" for name, value in case.keywords.items()]
    return f"({', '.join([*map(show, case.arguments), *named])})"


class _Writer:
    def __init__(self) -> None:
        self.imports = {"from tandemfit import compare"}
        self.saved: list[Any] = []

    def source(self, value: Any) -> str:
        if (text := self._function(value) if callable(value) else self._literal(value)) is None:
            self.saved.append(value)
            return f"saved[{len(self.saved) - 1}]"
        return text

    def save(self) -> list[str]:
        if not self.saved:
            return []
        import cloudpickle  # type: ignore[import-untyped,unused-ignore]

        # A new process could not import the user's own modules, so they travel by value.
        owners = [getattr(value, "func", value) for value in self.saved]
        modules = {sys.modules.get(getattr(owner, "__module__", "")) for owner in owners}
        with contextlib.ExitStack() as stack:
            for module in modules - {None}:
                if not _is_installed(module):
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            payload = cloudpickle.dumps(self.saved)
        with tempfile.NamedTemporaryFile(
            prefix="tandemfit-failure-", suffix=".pickle", delete=False
        ) as file:
            file.write(payload)
        self.imports |= {"import pickle", "from pathlib import Path"}
        return [f"saved = pickle.loads(Path({file.name!r}).read_bytes())"]

    def _literal(self, value: Any) -> str | None:
        kind = type(value)
        if value is None or kind in (bool, str, bytes) or (kind is int and abs(value) < 10**1000):
            return repr(value)
        if kind is float:
            return repr(value) if np.isfinite(value) else f"float('{value}')"
        if kind is complex:
            return f"complex({self.source(value.real)}, {self.source(value.imag)})"
        if kind is np.ndarray or isinstance(value, np.generic):
            return self._array(value)
        if kind not in (list, tuple, dict) or len(value) > MAX_ELEMENTS:
            return None
        if kind is dict:
            pairs = (f"{self.source(key)}: {self.source(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        items = ", ".join(map(self.source, value))
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"

    def _array(self, array: Any) -> str | None:
        if array.size > MAX_ELEMENTS or array.dtype.char not in "?bBhHiIlLqQefdFDU":
            return None
        self.imports.add("import numpy as np")
        dtype = "str" if array.dtype.kind == "U" else array.dtype.name
        if not array.size:
            return f"np.empty({array.shape}, dtype={dtype!r})"
        options = "" if dtype in ("float64", "int64", "bool") else f", dtype={dtype!r}"
        options += ", order='F'" if np.isfortran(np.asarray(array)) else ""
        scalar = "[()]" if isinstance(array, np.generic) else ""
        return f"np.array({self.source(array.tolist())}{options}){scalar}"

    def _function(self, function: Any) -> str | None:
        if isinstance(function, bridge.JuliaFunction):
            self.imports.add("from tandemfit import JuliaFunction")
            return repr(function)
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        name = getattr(function, "__name__", "")
        # Loading a script would run all of it again.
        if not module or module.__name__ == "__main__" or vars(module).get(name) is not function:
            return None
        place = module.__name__ if _is_installed(module) else module.__file__
        self.imports.add("from tandemfit.parity import load")
        return f"load({f'{place}:{name}'!r})"


def _is_installed(module: Any) -> bool:
    file = getattr(module, "__file__", None)
    if file is None or module.__name__.partition(".")[0] == "tandemfit":
        return True
    return any(Path(file).is_relative_to(prefix) for prefix in (sys.prefix, sys.base_prefix))
