"""Fitted state as a JSON tree and one buffer of arrays, and back. Only registered types are ever built."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from regimes.persistence.schema import Stored, conforms, hints_of, require

_DTYPES = ("bool", "int32", "int64", "float32", "float64")
_ALIGNMENT = 8


class Packer:
    def __init__(self, types: Mapping[str, Stored]) -> None:
        self._names = {stored.type: name for name, stored in types.items()}
        self._offsets: dict[bytes, int] = {}
        self.buffer = bytearray()

    def pack(self, value: Any) -> Any:
        if type(value) in self._names:
            own = {field.name: self.pack(getattr(value, field.name)) for field in fields(value)}
            return {"type": self._names[type(value)], "fields": own}
        if isinstance(value, timedelta | np.timedelta64):
            return {"seconds": float(np.timedelta64(value) / np.timedelta64(1, "s"))}
        # NumPy's floats promote float32 arrays where Python's do not, so a result can hang on which it was.
        if isinstance(value, np.floating):
            return {"float64" if value.itemsize > 4 else "float32": repr(float(value))}
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": repr(value)}
        if isinstance(value, np.generic):
            return self.pack(value.item())
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._array(value)
        if isinstance(value, pl.DataFrame):
            return {"table": [self._column(column) for column in value]}
        if isinstance(value, Mapping):
            return {"map": [[self.pack(key), self.pack(item)] for key, item in value.items()]}
        if isinstance(value, Iterable):
            items = [self.pack(item) for item in value]
            return items if isinstance(value, tuple) else {"list": items}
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
        return {"array": array.dtype.name, "shape": array.shape, "order": order, "offset": self._offsets[data]}

    def _column(self, column: pl.Series) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": column.name, "values": self._array(column.to_physical().to_numpy())}
        if isinstance(column.dtype, pl.Datetime):
            entry |= {"unit": column.dtype.time_unit, "zone": column.dtype.time_zone}
        return entry


class Unpacker:
    def __init__(self, types: Mapping[str, Stored], buffer: bytearray, budget: int) -> None:
        """Arrays may share bytes. `budget` bounds their total, counted each time that they are used."""
        self._types, self._buffer, self._budget = types, buffer, budget

    def unpack(self, node: Any) -> Any:
        match node:
            case list():
                return tuple(map(self.unpack, node))
            case {"type": str(name), "fields": dict(own)}:
                return self._object(name, own)
            case {"array": str(dtype), "shape": list(shape), "order": "C" | "F" as order, "offset": int(offset)}:
                return self._array(dtype, shape, order, offset)
            case {"float": str(text)}:
                return float(text)
            case {"float64": str(text)}:
                return np.float64(text)
            case {"float32": str(text)}:
                return np.float32(text)
            case {"seconds": float(seconds)}:
                return timedelta(seconds=seconds)
            case {"list": list(items)}:
                return list(map(self.unpack, items))
            case {"map": list(pairs)}:
                return {self.unpack(key): self.unpack(item) for key, item in pairs}
            case {"table": list(columns)}:
                return pl.DataFrame([self._column(column) for column in columns])
        require(not isinstance(node, dict), "an entry is of no known form")
        return node

    def typed(self, nodes: Mapping[str, Any], hints: Mapping[str, Any]) -> dict[str, Any]:
        values = {name: self.unpack(node) for name, node in nodes.items()}
        for name, value in values.items():
            require(name in hints, f"there is an unknown field {name[:40]!r}")
            require(conforms(value, hints[name]), f"{name} has the wrong type")
        return values

    def _object(self, name: str, nodes: Mapping[str, Any]) -> Any:
        require(name in self._types, f"there is an unknown type {name[:40]!r}")
        stored = self._types[name]
        instance = stored.type(**self.typed(nodes, hints_of(stored.type)))
        if stored.check is not None:
            stored.check(instance)
        return instance

    def _array(self, dtype: str, shape: list[Any], order: Any, offset: int) -> np.ndarray[Any, Any]:
        require(dtype in _DTYPES, f"an array holds {dtype[:20]!r}")
        sizes = len(shape) <= 8 and all(type(size) is int and 0 <= size <= self._budget for size in shape)
        require(sizes, "an array has an impossible shape")
        count, width = math.prod(shape), np.dtype(dtype).itemsize
        self._budget -= count * width
        inside = offset >= 0 and offset % _ALIGNMENT == 0 and offset + count * width <= len(self._buffer)
        require(inside and self._budget >= 0, "an array lies outside the data")
        flat = np.frombuffer(self._buffer, np.dtype(dtype).newbyteorder("<"), count, offset)
        return flat.astype(dtype).reshape(shape, order=order)

    def _column(self, entry: Mapping[str, Any]) -> pl.Series:
        values = self.unpack(entry["values"])
        require(isinstance(values, np.ndarray) and values.ndim == 1, "a column is no array")
        column = pl.Series(str(entry["name"]), values)
        return column.cast(pl.Datetime(entry["unit"], entry["zone"])) if "unit" in entry else column
