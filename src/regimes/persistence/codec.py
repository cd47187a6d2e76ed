"""Records as a JSON tree and one buffer of arrays, and back."""

import math
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, TypeVar

import msgspec
import numpy as np

from regimes.persistence.records import Record, require
from regimes.runtime.arrays import Bools, Floats, Ints

SomeRecord = TypeVar("SomeRecord", bound=Record)

_DTYPES = ("bool", "int32", "int64", "float32", "float64")
_ARRAY_KINDS = {Floats: "f", Ints: "i", Bools: "b"}
_ALIGNMENT = 8


class Packer:
    """Turns values into JSON trees, and gathers their arrays in `buffer`."""

    def __init__(self) -> None:
        self._offsets: dict[bytes, int] = {}
        self.buffer = bytearray()

    def pack(self, value: Any) -> Any:
        if isinstance(value, Record):
            config = value.__struct_config__
            tag = {config.tag_field: config.tag} if config.tag else {}
            return self.pack(tag | msgspec.structs.asdict(value))
        if isinstance(value, timedelta | np.timedelta64):
            return {"$seconds": float(np.timedelta64(value) / np.timedelta64(1, "s"))}
        if isinstance(value, np.generic):
            return self.pack(value.item())
        if isinstance(value, float):
            return value if math.isfinite(value) else {"$float": repr(value)}
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._array(value)
        if isinstance(value, Mapping):
            if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return {key: self.pack(item) for key, item in value.items()}
            return {"$map": [self.pack(pair) for pair in value.items()]}
        if isinstance(value, Iterable):
            items = [self.pack(item) for item in value]
            return items if isinstance(value, tuple) else {"$list": items}
        raise TypeError(f"a model file cannot hold a {type(value).__name__}")

    def _array(self, array: np.ndarray[Any, Any]) -> dict[str, Any]:
        if array.dtype.name not in _DTYPES:
            array = array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
        # The order is kept, as it decides the order of BLAS's sums.
        by_columns = array.flags.f_contiguous and not array.flags.c_contiguous
        data = array.astype(array.dtype.newbyteorder("<")).tobytes("F" if by_columns else "C")
        if data not in self._offsets:
            self._offsets[data] = len(self.buffer)
            self.buffer += data + bytes(-len(data) % _ALIGNMENT)
        order = "F" if by_columns else "C"
        return {"$array": array.dtype.name, "shape": array.shape, "order": order, "offset": self._offsets[data]}


class ArrayBuffer:
    """The arrays of a file. They may share bytes, so `budget` bounds their total, counted each time they are used."""

    def __init__(self, data: bytes, budget: int) -> None:
        self._data, self._budget = data, budget

    def array(self, dtype: str, shape: list[Any], order: Any, offset: int) -> np.ndarray[Any, Any]:
        require(dtype in _DTYPES, f"an array holds {dtype[:20]!r}")
        sizes = len(shape) <= 8 and all(type(size) is int and 0 <= size <= self._budget for size in shape)
        require(sizes, "an array has an impossible shape")
        count, width = math.prod(shape), np.dtype(dtype).itemsize
        self._budget -= count * width
        inside = offset >= 0 and offset % _ALIGNMENT == 0 and offset + count * width <= len(self._data)
        require(inside and self._budget >= 0, "an array lies outside the data")
        flat = np.frombuffer(self._data, np.dtype(dtype).newbyteorder("<"), count, offset)
        return flat.astype(dtype).reshape(shape, order=order)


def unpack(node: Any, arrays: ArrayBuffer) -> Any:
    """The value that `Packer.pack` was given, with a dict in place of each record."""
    match node:
        case list():
            return tuple(unpack(item, arrays) for item in node)
        case {"$array": str(dtype), "shape": list(shape), "order": "C" | "F" as order, "offset": int(offset)}:
            return arrays.array(dtype, shape, order, offset)
        case {"$float": str(text)}:
            return float(text)
        case {"$seconds": float(seconds)}:
            return timedelta(seconds=seconds)
        case {"$list": list(items)}:
            return list(unpack(items, arrays))
        case {"$map": list(pairs)}:
            return dict(unpack(pairs, arrays))
        case dict():
            return {key: unpack(item, arrays) for key, item in node.items()}
    return node


def checked(fields: Any, record: type[SomeRecord]) -> SomeRecord:
    """The record that has these unpacked fields, once every type and every record's own check holds."""
    return msgspec.convert(fields, record, dec_hook=_checked_array)


def _checked_array(hint: Any, value: Any) -> Any:
    fits = isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype.kind == _ARRAY_KINDS[hint]
    require(fits, "Expected an array of another type")
    return value
