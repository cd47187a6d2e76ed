"""HDF5 files, through h5py. Attributes are variables too: the `units` of `speed` are `speed.units`."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.table import Table
from regimes.recording.formats.libraries import optional_library
from regimes.recording.formats.variables.choice import table_of_variables
from regimes.recording.formats.variables.details import Array
from regimes.recording.formats.variables.hdf5_items import Loader, as_text, attributes_of
from regimes.recording.formats.variables.hdf5_pandas import pandas_table
from regimes.recording.lengths import UNIT_OF
from regimes.recording.options import SECONDS_IN, Options, check_nesting

_DETAIL_BYTES = 1 << 20
_NOT_A_VARIABLE = b"This is a netCDF dimension but not"


def read_hdf5(file: BinaryIO, options: Options) -> Table:
    with optional_library("h5py", "An HDF5 file").File(file, "r") as root:
        loader = Loader()
        items = {"": root, **dict(_walk(root, loader, "", 0))}
        frames = {name: item for name, item in items.items() if "pandas_type" in item.attrs}
        if frames:
            return pandas_table(frames, loader, options)
        wanted = [part.strip(" /").replace("/", ".") for entry in options.variable for part in entry.split(",")]
        variables = {}
        for name, item in items.items():
            stated = attributes_of(item)
            if hasattr(item, "dtype") and item.shape is not None and _is_needed(name, item, wanted):
                variables[name] = _decoded(as_text(loader.load(item)), stated)
            variables |= {f"{name}.{key}".lstrip("."): value for key, value in stated.items()}
    return table_of_variables(variables, options)


def _walk(group: Any, loader: Loader, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    check_nesting(depth)
    for name, item in loader.members(group):
        yield prefix + name, item
        if hasattr(item, "keys"):
            yield from _walk(item, loader, f"{prefix}{name}.", depth + 1)


def _is_needed(name: str, dataset: Any, wanted: list[str]) -> bool:
    """A large matrix that was not asked for is left in the file. A vector may be the clock."""
    if bytes(np.asarray(dataset.attrs.get("NAME", b""))).startswith(_NOT_A_VARIABLE):
        return False
    asked = not wanted or any(f"{name}.".startswith(f"{each}.") for each in wanted)
    return bool(asked or dataset.nbytes < _DETAIL_BYTES or dataset.size == max(dataset.shape))


def _decoded(array: Array, stated: dict[str, Array]) -> Array:
    """By the CF conventions of netCDF files: fill values, packed numbers, and times since a date."""
    if array.dtype.kind not in "iuf":
        return array
    for key in ("_FillValue", "missing_value"):
        if key in stated and (missing := array == stated[key]).any():
            array = np.where(missing, np.nan, array)
    if "scale_factor" in stated or "add_offset" in stated:
        array = array * stated.get("scale_factor", 1.0) + stated.get("add_offset", 0.0)
    since = re.fullmatch(
        r"(\w+) since (\d+)-(\d+)-(\d+)[ T]?([\d:.]*) ?(?:Z|UTC|[+-]00:?00)?", str(stated.get("units"))
    )
    if not since or since[1] not in UNIT_OF:
        return array
    of_day = sum(
        float(part) * size for part, size in zip(filter(None, since[5].split(":")), (3600, 60, 1), strict=False)
    )
    microseconds = np.round((array * SECONDS_IN[UNIT_OF[since[1]]] + of_day) * 1e6).astype("m8[us]")
    return np.asarray(np.datetime64(datetime(int(since[2]), int(since[3]), int(since[4])), "us") + microseconds)
