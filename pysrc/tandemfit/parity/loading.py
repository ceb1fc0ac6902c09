"""Find a user's function or cases from a text such as `mine.py:f` or `mine.jl:f`."""

import functools
import importlib.util
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from tandemfit import bridge


def load(target: str, **julia_options: Any) -> Any:
    """What `FILE.py:NAME`, `FILE.jl:NAME`, `JULIA_PROJECT:NAME` or `MODULE:NAME` names."""
    place, _, name = target.rpartition(":")
    if not place or not name:
        raise ValueError(f"{target!r} must have the form FILE:NAME, such as mine.py:f")
    path = Path(place).expanduser()
    if path.suffix == ".jl" or (path / "Project.toml").is_file():
        return bridge.JuliaFunction(path, name, **julia_options)
    if path.suffix == ".py" and not path.is_file():
        raise FileNotFoundError(f"there is no file {place}")
    try:
        module = _import_file(path.resolve()) if path.suffix == ".py" else import_module(place)
    except (Exception, SystemExit) as error:
        raise ValueError(f"{place} could not be loaded: {error!r}") from error
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ValueError(f"{place} does not define {name}") from None


@functools.cache
def _import_file(path: Path) -> ModuleType:
    """Import a file once, with its neighbours importable as they are for a script."""
    root, names = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file():
        root, names = root.parent, [root.name, *names]
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    if root != path.parent:
        return import_module(".".join(names))
    name = path.stem
    while name in sys.modules:
        name += "_"
    specification = importlib.util.spec_from_file_location(name, path)
    assert specification is not None
    assert specification.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
