"""Arrays as columns, and columns as a `Table`: what every adapter ends with."""

from typing import Any

import numpy as np
import polars as pl

from regimes.recording.columns.table import Table, distinct_names
from regimes.recording.options import check_width
from regimes.runtime.errors import RegimesError


def table_of(columns: list[pl.Series], **details: Any) -> Table:
    """These columns under distinct names."""
    check_width(len(columns))
    names = distinct_names(column.name for column in columns)
    return Table(pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)]), **details)


def series_of(name: str, values: Any) -> pl.Series:
    """A column from an array of any type. One of mixed objects becomes text, to be parsed like a file's."""
    if np.ma.is_masked(values):
        return series_of(name, np.ma.getdata(values)).set(pl.Series(np.ma.getmaskarray(values)), None)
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


def columns_of(matrix: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """Columns × rows, with each column contiguous. Blocks that stay in the cache make that several times faster."""
    if matrix.flags.f_contiguous or np.ma.isMaskedArray(matrix):
        return matrix.T
    columns, step = np.empty(matrix.shape[::-1], matrix.dtype), max(64, (1 << 14) // max(matrix.shape[1], 1))
    for start in range(0, len(matrix), step):
        columns[:, start : start + step] = matrix[start : start + step].T
    return columns


def table_of_record_array(records: Any) -> Table:
    return table_of([series_of(name, records[name]) for name in records.dtype.names])
