"""Flatten a result into arrays by path, so that the two languages' containers can be matched.

A list, a tuple and an array of the same numbers are alike. So are a dictionary, a named tuple,
a dataclass and a DataFrame with the same names.
"""

import dataclasses
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

import numpy as np

from tandemfit.parity.cases import is_pandas

KINDS = {"b": "Boolean", "i": "integer", "u": "integer", "f": "float", "c": "complex", "U": "text"}


def kind_of(array: np.ndarray) -> str:
    if array.dtype == object and array.size:
        first = array.flat[0]
        return "integer" if type(first) is int else type(first).__name__
    return KINDS.get(array.dtype.kind, array.dtype.name.partition("[")[0])


def lacks_equality(value: Any) -> bool:
    """Whether `==` would only test identity."""
    return not any("__eq__" in vars(base) for base in type(value).__mro__[:-1])


def paired_leaves(left: Any, right: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """Walk two values together, and yield the arrays at which the walk ends.

    Where the containers do not match, the yielded pair is two strings that describe them.
    """
    left, right = _unwrap(left), _unwrap(right)
    left_fields, right_fields = _fields(left), _fields(right)
    if left_fields is not None and right_fields is not None:
        if left_fields.keys() != right_fields.keys():
            yield path, _describe(left), _describe(right)
            return
        for key, value in left_fields.items():
            yield from paired_leaves(value, right_fields[key], f"{path}[{key!r}]")
        return
    left_array, right_array = as_array(left), as_array(right)
    if left_array is not None and right_array is not None:
        yield path, left_array, right_array
    elif _is_sequence(left) and _is_sequence(right) and len(left) == len(right):
        for index, pair in enumerate(zip(left, right, strict=True)):
            yield from paired_leaves(pair[0], pair[1], f"{path}[{index}]")
    else:
        yield path, _describe(left), _describe(right)


def as_array(value: Any) -> np.ndarray | None:
    """`value` as one array of one kind, or None if it has to be taken apart."""
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        if array.dtype.kind not in "OT":
            return array
        return as_array(array.tolist()) if array.size else array
    if isinstance(value, tuple) or _fields(value) is not None:
        return _stack(value) if isinstance(value, tuple) else None
    if isinstance(value, list | range):
        return _stack(value)
    if isinstance(value, int | float | complex | str) and not _ends_in_null(value):
        return np.asarray(value)
    boxed = np.empty((), dtype=object)
    boxed[()] = value
    return boxed


def _stack(items: Any) -> np.ndarray | None:
    if {type(item) for item in items} in (set(), {float}, {bool}):
        return np.array(items)
    arrays = [as_array(_unwrap(item)) for item in items]
    present = [array for array in arrays if array is not None]
    forms = {(kind_of(array), array.shape) for array in present}
    if len(present) < len(arrays) or len(forms) > 1:
        return None
    if len({array.dtype for array in present}) > 1:
        if kind_of(present[0]) == "integer":  # NumPy would join int64 and uint64 as floats
            return np.stack([array.astype(object) for array in present])
        if kind_of(present[0]) != "text":
            return None
    return np.stack(present)


def _unwrap(value: Any) -> Any:
    if is_pandas(value, "Series") or is_pandas(value, "Index"):
        return value.to_numpy()
    if isinstance(value, np.ma.MaskedArray):
        return value.tolist()
    return value.toarray() if type(value).__module__.startswith("scipy.sparse") else value


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if is_pandas(value, "DataFrame"):
        if not value.columns.is_unique:
            return dict(enumerate(value.items()))
        return dict(value.items())
    if lacks_equality(value) and not callable(value) and not isinstance(value, Enum):
        return getattr(value, "__dict__", None)
    return None


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def _describe(value: Any) -> str:
    if (fields := _fields(value)) is not None:
        return f"{type(value).__name__} with the names {list(fields)}"
    if _is_sequence(value):
        return f"{type(value).__name__} of length {len(value)}"
    return type(value).__name__


def _ends_in_null(value: Any) -> bool:
    """NumPy would drop it."""
    return isinstance(value, str) and value.endswith("\0")
