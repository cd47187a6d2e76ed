"""Nested structs, cells and lists, as MATLAB and JSON have them, as named arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from regimes.recording.formats.variables.details import Array
from regimes.recording.options import check_nesting

_SCALARS = (int, float, np.number, np.bool_, type(None))


def flattened(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, Array]]:
    """The arrays in `value`, with fields as `struct.field`. Items that are alike become the columns of one array."""
    check_nesting(depth)
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        value = value.tolist()
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from flattened(inner, f"{name}.{field}" if name else str(field), depth + 1)
    elif not isinstance(value, list):
        if isinstance(value, np.ndarray | np.generic | int | float | str):
            yield name or "x", np.asarray(value)
    elif all(isinstance(item, _SCALARS) for item in value):
        yield name or "x", np.array(value, dtype=np.float64 if None in value else None)
    elif all(isinstance(item, str) or (isinstance(item, np.ndarray) and not item.size) for item in value):
        yield name or "x", np.array([item if isinstance(item, str) else "" for item in value])
    else:
        yield from _side_by_side([dict(flattened(item, "", depth + 1)) for item in value], value, name)


def _side_by_side(items: list[dict[str, Array]], originals: list[Any], name: str) -> Iterator[tuple[str, Array]]:
    """A struct array such as `signals(k).values`. Items of different lengths, and matrices, stay apart."""
    structs = isinstance(originals[0], dict)
    fields = {field: [item[field] for item in items if field in item] for item in items[:100] for field in item}
    stacked = {
        field: arrays
        for field, arrays in fields.items()
        if len(arrays) == len(items) and len({each.shape for each in arrays}) == 1 and arrays[0].ndim < 2
    }
    longest = max(fields, key=lambda field: max(each.size for each in fields[field]), default="")
    if longest in stacked:
        for field, arrays in stacked.items():
            yield (
                ".".join(filter(None, [name, field if structs else ""])) or "x",
                np.stack(arrays, axis=int(structs and arrays[0].ndim)),
            )
        return
    for position, item in enumerate(items, 1):
        yield from ((f"{name}({position}){f'.{field}' * structs}", array) for field, array in item.items())
