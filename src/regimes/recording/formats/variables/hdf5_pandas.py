"""Data frames that pandas stored in an HDF5 file."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.formats.series import series_of, table_of
from regimes.recording.formats.variables.details import Array
from regimes.recording.formats.variables.hdf5_items import Loader, as_text, attributes_of
from regimes.recording.formats.zones import zone_named
from regimes.recording.options import Options, check_width, option
from regimes.runtime.errors import RegimesError


def pandas_table(frames: dict[str, Any], loader: Loader, options: Options) -> Table:
    """A data frame as `to_hdf` stores it by default: an index, and a block of columns for each type."""
    chosen = resolve_names([name.strip("/").replace("/", ".") for name in options.variable], frames, "variable")
    if len(chosen or frames) > 1:
        raise RegimesError(f"The file holds several tables: {', '.join(frames)}. Choose one with {option('variable')}.")
    group = frames[(chosen or list(frames))[0]]
    if attributes_of(group)["pandas_type"] != "frame" or "axis1" not in group:
        raise RegimesError(
            "pandas stored this table in a form that needs unpickling, which is never done here. "
            "In Python, give regimes.read the result of pandas.read_hdf."
        )
    members = dict(loader.members(group))
    stated = attributes_of(members["axis1"])
    name = str(stated.get("name", "N."))  # which is None, pickled
    index = _pandas_column("index" if name == "N." else name, as_text(loader.load(members["axis1"])), stated)
    columns: dict[str, pl.Series] = {}
    notes = []
    for block in range(int(group.attrs["nblocks"])):
        names, stored = as_text(loader.load(members[f"block{block}_items"])), members[f"block{block}_values"]
        check_width(len(names))
        if stored.dtype.kind == "O":
            notes.append(f"Columns that pandas pickled are left out: {', '.join(map(str, names))}.")
            continue
        for label, values in zip(names.tolist(), loader.load(stored).T, strict=True):
            columns[label] = _pandas_column(str(label), values, attributes_of(stored))
    order = [name for name in as_text(loader.load(members["axis0"])).tolist() if name in columns]
    table = table_of([index, *(columns[name] for name in order)], notes=tuple(notes))
    return replace(table, index=(table.frame.columns[0],))


def _pandas_column(name: str, values: Array, stated: dict[str, Array]) -> pl.Series:
    timed = re.match(r"(datetime64|timedelta64)(?:\[(\w+))?", str(stated.get("kind", stated.get("value_type"))))
    column = series_of(name, values.view(f"{timed[1]}[{timed[2] or 'ns'}]") if timed else values)
    if "tz" not in stated or not timed:
        return column
    return column.dt.replace_time_zone("UTC").dt.convert_time_zone(zone_named(str(stated["tz"])))
