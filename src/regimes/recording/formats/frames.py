"""pandas, Polars, Arrow, xarray, MNE and other tables in memory as a `Table`."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.arrays import as_matrix, origin_note
from regimes.recording.columns.table import Table, distinct_names
from regimes.recording.formats.columnar import table_of_arrow
from regimes.recording.formats.labelled_arrays import table_of_xarray
from regimes.recording.formats.physiology.mne_raw import table_of_raw
from regimes.recording.formats.series import series_of, table_of, table_of_record_array
from regimes.recording.formats.zones import zone_named
from regimes.recording.options import Options, check_width
from regimes.runtime.errors import RegimesError


def as_table(data: Any) -> Table | None:
    """`data` as a table, or None if it has no named columns."""
    if isinstance(data, np.ndarray):
        return table_of_record_array(data) if data.dtype.names else None
    if isinstance(data, list | tuple) or hasattr(data, "tocsr"):  # one kind of sparse matrix is a dict
        return None
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series):
        return _from_pandas(data.to_frame(data.name or "x0") if data.ndim == 1 else data)
    mne, xarray = sys.modules.get("mne.io"), sys.modules.get("xarray")
    if mne and isinstance(data, mne.BaseRaw):
        return table_of_raw(data, Options())
    try:
        if xarray and isinstance(data, xarray.Dataset | xarray.DataArray):
            return table_of_xarray(data)
        if hasattr(data, "column_names") and hasattr(data, "__arrow_c_stream__"):
            return table_of_arrow(data)
        columns = _columns_of(data)
        return None if columns is None else table_of(columns)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise RegimesError(f"Cannot take this {type(data).__name__} as a table: {error}") from error


def table_of_array(data: Any) -> Table:
    """An array's columns, named x0, x1, …"""
    values, origins = as_matrix(data)
    notes = tuple(origin_note(f"x{column}", origin) for column, origin in origins.items())
    return table_of([pl.Series(f"x{position}", column) for position, column in enumerate(values.T)], notes=notes)


def _columns_of(data: Any) -> list[pl.Series] | None:
    if isinstance(data, pl.Series):
        return [data]
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return (data.collect() if isinstance(data, pl.LazyFrame) else data).get_columns()
    if isinstance(data, Mapping):
        return [series_of(str(name), values) for name, values in data.items()]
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
        return stamps.dt.convert_time_zone(zone_named(zone))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return series_of(name, column.to_numpy())
    if values.dtype.kind in "biuf":
        dtype = getattr(values.dtype, "numpy_dtype", np.dtype(np.float64))
        numbers = series_of(name, values.to_numpy(dtype=dtype, na_value=dtype.type(0)))
        return numbers.set(pl.Series(np.asarray(values.isna())), None)
    text = series_of(name, np.where(values.isna(), None, np.asarray(values, dtype=object)))  # type: ignore[call-overload]
    return text.cast(pl.Categorical) if values.dtype.name == "category" else text
