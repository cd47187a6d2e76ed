"""pandas, Polars, Arrow and other tables in memory as a `Table`."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.arrays import as_matrix, origin_note
from regimes.recording.columns.table import Table, distinct_names
from regimes.recording.options import check_width
from regimes.runtime.errors import RegimesError


def as_table(data: Any) -> Table | None:
    """`data` as a table, or None if it has no named columns."""
    if isinstance(data, np.ndarray):
        return as_table({name: data[name] for name in data.dtype.names}) if data.dtype.names else None
    if isinstance(data, list | tuple) or hasattr(data, "tocsr"):  # one kind of sparse matrix is a dict
        return None
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series):
        return _from_pandas(data.to_frame(data.name or "x0") if data.ndim == 1 else data)
    try:
        columns = _columns_of(data)
        return None if columns is None else table_of(columns)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise RegimesError(f"Cannot take this {type(data).__name__} as a table: {error}") from error


def table_of(columns: list[pl.Series], **details: Any) -> Table:
    """These columns under distinct names."""
    check_width(len(columns))
    names = distinct_names(column.name for column in columns)
    return Table(pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)]), **details)


def table_of_array(data: Any) -> Table:
    """An array's columns, named x0, x1, …"""
    values, origins = as_matrix(data)
    notes = tuple(origin_note(f"x{column}", origin) for column, origin in origins.items())
    return table_of([pl.Series(f"x{position}", column) for position, column in enumerate(values.T)], notes=notes)


def series_of(name: str, values: Any) -> pl.Series:
    """A column from an array of any type. One of mixed objects becomes text, to be parsed like a file's."""
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind in "cV":
        raise RegimesError(f"{name!r} is not a column of real numbers, times or text.")
    if array.dtype.kind in "mM":
        return pl.Series(name, array if "ns" in array.dtype.name else array.astype(f"{array.dtype.kind}8[us]"))
    if array.dtype.kind in "OUST":
        cells = array.astype(str) if array.dtype.kind == "S" else array
        return pl.Series(name, [None if cell is None else str(cell) for cell in cells.tolist()], dtype=pl.String)
    odd_float = array.dtype.kind == "f" and array.itemsize not in (4, 8)
    return pl.Series(name, array.astype(np.float64 if odd_float else array.dtype.newbyteorder("="), copy=False))


def _columns_of(data: Any) -> list[pl.Series] | None:
    if isinstance(data, pl.Series):
        return [data]
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return (data.collect() if isinstance(data, pl.LazyFrame) else data).get_columns()
    if isinstance(data, Mapping):
        return [series_of(str(name), values) for name, values in data.items()]
    if hasattr(data, "column_names") and hasattr(data, "__arrow_c_stream__"):  # Arrow allows repeated names
        return [pl.Series(name, column) for name, column in zip(data.column_names, data.columns, strict=True)]
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return frame.to_polars().get_columns() if isinstance(frame, narwhals.DataFrame) else None


def _from_pandas(frame: Any) -> Table:
    check_width(frame.shape[1])
    named = list(frame.columns) != list(range(frame.shape[1]))
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    # An unnamed index of integers only numbers the rows.
    levels = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    columns = [_from_pandas_column("index" if level.name is None else str(level.name), level) for level in levels]
    for position, (label, column) in enumerate(frame.items()):
        name = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        columns.append(_from_pandas_column(name if named else f"x{position}", column))
    # The index yields its name to a column that has the same.
    names = distinct_names(column.name for column in columns[len(levels) :] + columns[: len(levels)])
    names = names[frame.shape[1] :] + names[: frame.shape[1]]
    renamed = [column.alias(name) for column, name in zip(columns, names, strict=True)]
    return table_of(renamed, index=tuple(names[: len(levels)]))


def _from_pandas_column(name: str, column: Any) -> pl.Series:
    """Converted through NumPy, since pandas may be installed without Arrow."""
    values = column.array
    if hasattr(values, "to_timestamp"):
        values = values.to_timestamp()
    if zone := getattr(values, "tz", None):
        stamps = series_of(name, values.tz_convert(None)).dt.replace_time_zone("UTC")
        if hours := getattr(zone.utcoffset(None), "total_seconds", float)() / 3600:
            return stamps.dt.convert_time_zone(f"Etc/GMT{-int(hours):+d}") if hours % 1 == 0 else stamps
        return stamps.dt.convert_time_zone(getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC")
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return series_of(name, column.to_numpy())
    if values.dtype.kind in "biuf":
        dtype = getattr(values.dtype, "numpy_dtype", np.dtype(np.float64))
        numbers = series_of(name, values.to_numpy(dtype=dtype, na_value=dtype.type(0)))
        return numbers.set(pl.Series(np.asarray(values.isna())), None)
    text = series_of(name, np.where(values.isna(), None, np.asarray(values, dtype=object)))  # type: ignore[call-overload]
    return text.cast(pl.Categorical) if values.dtype.name == "category" else text
