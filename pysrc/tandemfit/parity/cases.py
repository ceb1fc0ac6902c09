"""The inputs of a comparison, and copies of them with some parts changed."""

import copy
import dataclasses
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Case:
    """The arguments of one call. A plain tuple serves where no keywords or name are needed."""

    arguments: tuple[Any, ...] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.arguments, tuple):
            raise TypeError(f"arguments must be a tuple, not {type(self.arguments).__name__}")

    def copy(self) -> "Case":
        try:
            return copy.deepcopy(self)
        except TypeError as error:
            raise ValueError(f"each side needs its own copy of the input: {error}") from error

    def map(self, change: Callable[[Any], Any]) -> "Case":
        """Apply `change` to each array, list of numbers and scalar, however deeply nested."""
        return Case(_map(self.arguments, change), _map(dict(self.keywords), change), self.name)

    def by_name(self) -> dict[int | str, Any]:
        """Each argument under its position or keyword."""
        return dict([*enumerate(self.arguments), *self.keywords.items()])

    def parts(self) -> list[Any]:
        """The values that `map` visits, in order."""
        seen: list[Any] = []

        def note(part: Any) -> Any:
            seen.append(part)
            return part

        self.map(note)
        return seen

    def with_part(self, position: int, replacement: Any) -> "Case":
        parts = self.parts()
        parts[position] = replacement
        remaining = iter(parts)
        return self.map(lambda _: next(remaining))

    def numbers(self, kinds: str = "iuf") -> Iterator[tuple[int, np.ndarray]]:
        """Each part whose NumPy kind is among `kinds`, as an array, with its position."""
        for position, part in enumerate(self.parts()):
            if is_numeric(part, kinds):
                yield position, np.asarray(part)

    def map_numbers(self, change: Callable[[np.ndarray], Any], kinds: str = "iuf") -> "Case":
        """Apply `change` to each numeric part as an array. Scalars stay scalars."""
        return self.map(
            lambda part: like(part, change(np.asarray(part))) if is_numeric(part, kinds) else part
        )

    def with_number(self, position: int, replacement: Any) -> "Case":
        return self.with_part(position, like(self.parts()[position], replacement))

    @property
    def size(self) -> int:
        return sum(getattr(part, "size", 1) for part in self.parts())


def as_case(entry: Any) -> Case:
    if isinstance(entry, Case):
        return entry
    return Case(entry if type(entry) is tuple else (entry,))


def as_cases(cases: Iterable[Any] | Mapping[str, Any]) -> list[Case]:
    """Read a list of cases, or a mapping from names to cases."""
    if isinstance(cases, Mapping):
        listed = [dataclasses.replace(as_case(cases[name]), name=str(name)) for name in cases]
    elif isinstance(cases, np.ndarray | str) or not isinstance(cases, Iterable):
        raise ValueError(
            f"cases must be a list of argument tuples, such as [(x, 3)], not {type(cases).__name__}"
        )
    else:
        # A generator may refill one buffer, so each of its cases is copied as it comes.
        lazy = isinstance(cases, Iterator)
        listed = [as_case(entry).copy() if lazy else as_case(entry) for entry in cases]
    if not listed:
        raise ValueError("cases is empty, so there is nothing to compare")
    return listed


def is_numeric(part: Any, kinds: str) -> bool:
    numeric = isinstance(part, np.ndarray | np.generic | int | float | complex)
    return numeric and np.asarray(part).dtype.kind in kinds


def is_pandas(value: Any, class_name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, class_name))


def like(original: Any, values: Any) -> Any:
    """`values` as an array, a NumPy scalar or a Python scalar, whichever `original` is."""
    array = np.asarray(values)
    if isinstance(original, np.ndarray):
        return array
    return array[()] if isinstance(original, np.generic) else array.item()


def _map(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is list and {type(item) for item in value} in ({int}, {float}, {complex}):
        array = np.array(value)
        if array.dtype.kind in "ic" or type(value[0]) is float:
            return np.asarray(change(array)).tolist()
    if type(value) in (list, tuple):
        return type(value)(_map(item, change) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(_map(item, change) for item in value)
    if type(value) is dict:
        return {key: _map(item, change) for key, item in value.items()}
    if is_pandas(value, "Series"):
        column = change(value.to_numpy(None if isinstance(value.dtype, np.dtype) else object))
        if len(column) > len(value):  # there are no labels for new rows
            return value
        dtype = None if isinstance(value.dtype, np.dtype) else value.dtype
        return type(value)(column, value.index[: len(column)], dtype, value.name)
    if is_pandas(value, "DataFrame") and value.columns.is_unique and value.columns.size:
        columns = {name: _map(value[name], change) for name in value.columns}
        # One column cannot be cut without the others.
        return type(value)(columns) if len(set(map(len, columns.values()))) == 1 else value.copy()
    return change(value)
