"""HDF5 files, through h5py. Attributes are variables too: the `units` of `speed` are `speed.units`."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.formats.libraries import optional_library
from regimes.recording.formats.series import series_of, table_of
from regimes.recording.formats.variables.choice import table_of_variables
from regimes.recording.formats.variables.details import Array
from regimes.recording.lengths import UNIT_OF
from regimes.recording.options import SECONDS_IN, Options, check_nesting, check_width, option
from regimes.runtime.errors import RegimesError

MAX_BYTES = 1 << 32
"""Of all the arrays that are loaded from one file."""
MAX_ITEMS = 200_000

_DETAIL_BYTES = 1 << 20
_NOT_A_VARIABLE = b"This is a netCDF dimension but not"


class Loader:
    """Loads a file's datasets within the limits, and follows no link to another file."""

    def __init__(self) -> None:
        self._bytes = self._items = 0

    def members(self, group: Any) -> Iterator[tuple[str, Any]]:
        for name in group:
            if type(group.get(name, getlink=True)).__name__ == "HardLink":
                self._count(0)
                yield name, group[name]

    def load(self, dataset: Any) -> Array:
        if dataset.external or dataset.is_virtual:
            raise RegimesError(f"{dataset.name} is kept in other files, which are not opened. Give one of those.")
        self._count(dataset.nbytes)
        return np.asarray(dataset[()])

    def _count(self, n_bytes: int) -> None:
        self._bytes, self._items = self._bytes + n_bytes, self._items + 1
        if self._bytes > MAX_BYTES or self._items > MAX_ITEMS:
            raise RegimesError(
                f"The file holds over {MAX_BYTES >> 30} GiB or {MAX_ITEMS:,} items, which is the limit. Choose arrays "
                f"with {option('variable')}; or in Python, give regimes.read a Dask array of the dataset."
            )


def read_hdf5(file: BinaryIO, options: Options) -> Table:
    with optional_library("h5py", "An HDF5 file").File(file, "r") as root:
        loader = Loader()
        items = {"": root, **dict(_walk(root, loader, "", 0))}
        frames = {name: item for name, item in items.items() if "pandas_type" in item.attrs}
        if frames:
            return _pandas_table(frames, loader, options)
        wanted = [part.strip(" /").replace("/", ".") for entry in options.variable for part in entry.split(",")]
        variables = {}
        for name, item in items.items():
            stated = _attributes(item)
            if hasattr(item, "dtype") and item.shape is not None and _is_needed(name, item, wanted):
                variables[name] = _decoded(_as_text(loader.load(item)), stated)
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


def _attributes(item: Any) -> dict[str, Array]:
    """Those that can describe an array. The others are the bookkeeping of netCDF, PyTables and the like."""
    keys = (key for key in item.attrs if key == "_FillValue" or not (key.startswith("_") or key.isupper()))
    stated = {key: _as_text(np.squeeze(np.asarray(item.attrs[key]))) for key in keys}
    return {
        key: each
        for key, each in stated.items()
        if each.dtype.kind == "U" or (each.dtype.kind in "iuf" and each.size == 1)
    }


def _as_text(array: Array) -> Array:
    if array.dtype.kind not in "OS" or not all(isinstance(cell, bytes | str) for cell in array.flat):
        return array
    texts = [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in array.flat]
    return np.array(texts, dtype=str).reshape(array.shape)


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


def _pandas_table(frames: dict[str, Any], loader: Loader, options: Options) -> Table:
    """A data frame as `to_hdf` stores it by default: an index, and a block of columns for each type."""
    chosen = resolve_names([name.strip("/").replace("/", ".") for name in options.variable], frames, "variable")
    if len(chosen or frames) > 1:
        raise RegimesError(f"The file holds several tables: {', '.join(frames)}. Choose one with {option('variable')}.")
    group = frames[(chosen or list(frames))[0]]
    if _attributes(group)["pandas_type"] != "frame" or "axis1" not in group:
        raise RegimesError(
            "pandas stored this table in a form that needs unpickling, which is never done here. "
            "In Python, give regimes.read the result of pandas.read_hdf."
        )
    members = dict(loader.members(group))
    ticks, stated = loader.load(members["axis1"]), _attributes(members["axis1"])
    kind = str(stated.get("kind", ""))
    index = series_of("index", ticks.view(kind if "[" in kind else f"{kind}[ns]") if kind.endswith("64") else ticks)
    columns: dict[str, Array] = {}
    notes = []
    for block in range(int(group.attrs["nblocks"])):
        names, stored = _as_text(loader.load(members[f"block{block}_items"])), members[f"block{block}_values"]
        check_width(len(names))
        if stored.dtype.kind == "O" or "value_type" in stored.attrs:
            notes.append(f"Columns that are not plain numbers are left out: {', '.join(map(str, names))}.")
        else:
            columns |= dict(zip(names.tolist(), loader.load(stored).T, strict=True))
    order = [name for name in _as_text(loader.load(members["axis0"])).tolist() if name in columns]
    if "tz" in stated and index.dtype.is_temporal():
        index = index.dt.replace_time_zone("UTC")
    return table_of(
        [index, *(series_of(str(name), columns[name]) for name in order)], index=("index",), notes=tuple(notes)
    )
