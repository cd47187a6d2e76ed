"""Reads format version 1, which named the fields of the first release's classes, as plain records.

None of those classes is needed. Each kind of model migrates from what this gives, in its own module.
"""

from datetime import timedelta
from types import SimpleNamespace
from typing import Any

import numpy as np

from regimes.persistence.codec import ArrayBuffer
from regimes.persistence.records import require


class OldRecord(SimpleNamespace):
    """A record of format 1: its fields as attributes, unchecked, and `type_name`, such as "rank-scaling"."""

    type_name: str


def unpack_old(node: Any, arrays: ArrayBuffer) -> Any:
    """A node of a format 1 document. A table is a dict of columns, each with `values`, `unit` and `zone`."""
    match node:
        case list():
            return tuple(unpack_old(item, arrays) for item in node)
        case {"type": str(name), "fields": dict(fields)}:
            return OldRecord(type_name=name, **{field: unpack_old(item, arrays) for field, item in fields.items()})
        case {"array": str(dtype), "shape": list(shape), "order": "C" | "F" as order, "offset": int(offset)}:
            return arrays.array(dtype, shape, order, offset)
        case {"float": str(text)}:
            return float(text)
        case {"float64": str(text)}:
            return np.float64(text)
        case {"float32": str(text)}:
            return np.float32(text)
        case {"seconds": float(seconds)}:
            return timedelta(seconds=seconds)
        case {"list": list(items)}:
            return list(unpack_old(items, arrays))
        case {"map": list(pairs)}:
            return dict(unpack_old(pairs, arrays))
        case {"table": list(columns)}:
            return {
                each["name"]: OldRecord(
                    type_name="column",
                    values=unpack_old(each["values"], arrays),
                    unit=each.get("unit"),
                    zone=each.get("zone"),
                )
                for each in columns
            }
    require(not isinstance(node, dict), "an entry is of no known form")
    return node
