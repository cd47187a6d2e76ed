"""A table's columns as numbers, and side by side as a matrix."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from regimes.recording.arrays import integer_origin
from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.fillers import filler_numbers
from regimes.recording.options import Options
from regimes.recording.text.numbers import (
    PADDING,
    decimal_mark,
    is_long_integer,
    is_missing,
    is_number,
    parse_numbers,
    shared_unit,
)
from regimes.recording.text.parse_issues import ParseIssues
from regimes.recording.time.time_spec import holds_times_of_day, seconds_of_day
from regimes.runtime.arrays import Floats
from regimes.runtime.threads import thread_map


def typed(table: Table, options: Options, numeric: Collection[str] | None = None) -> Table:
    """The table, with numbers in each column that holds them; or, if `numeric` is given, in just those columns."""
    strays: dict[str, tuple[int, str]] = {}
    units = dict(table.units)
    columns = [
        _typed(column, options, strays, units, numeric is not None)
        if (numeric is None or column.name in numeric) and column.name not in options.as_text
        else column
        for column in table.frame
    ]
    n_rows = table.frame.height if table.source_rows is None else int(table.source_rows.max(initial=-1)) + 1
    issues = (table.issues or ParseIssues(n_rows)) + ParseIssues(strays=strays)
    return replace(table, frame=pl.DataFrame(columns), units=units, issues=issues)


def origin_of(column: pl.Series) -> int:
    """What to subtract from huge integers, to keep their last digits; 0 for other numbers."""
    low, high = (column.min(), column.max()) if column.dtype.is_integer() else (None, None)
    return integer_origin(low, high) if isinstance(low, int) and isinstance(high, int) else 0


def as_floats(column: pl.Series, options: Options, origin: int) -> pl.Series:
    """Floats counted from `origin`, with declared fillers missing."""
    if origin:
        column = column.cast(pl.Int128, strict=False) - pl.Series([origin], dtype=pl.Int128)
    if column.dtype != pl.Float32:
        column = column.cast(pl.Float64)
    if fillers := filler_numbers(options.na_values):
        column = column.set(column.is_in(pl.Series(fillers).cast(column.dtype).implode()).fill_null(False), None)
    return column


def matrix_of(columns: list[pl.Series], n_rows: int, single: bool | None = None) -> Floats:
    """The columns side by side, each contiguous, with NaN for nulls and infinities."""
    single = all(column.dtype == pl.Float32 for column in columns) if single is None else single
    values = np.empty((n_rows, len(columns)), np.float32 if single else np.float64, order="F")
    long = n_rows > 100_000

    def fill(position: int) -> None:
        start = 0
        # Long chunks are not joined first, which saves a copy. Short ones are, which saves many calls.
        for chunk in columns[position].get_chunks() if long else [columns[position]]:
            piece = values[start : start + len(chunk), position]
            piece[:] = chunk.to_numpy()
            if (infinite := np.isinf(piece)).any():
                piece[infinite] = np.nan
            start += len(chunk)

    list((thread_map if long else map)(fill, range(len(columns))))
    return values


def _typed(
    column: pl.Series, options: Options, strays: dict[str, tuple[int, str]], units: dict[str, str], surely: bool
) -> pl.Series:
    """The column as numbers, if that is what it holds, or `surely` should."""
    if column.dtype == pl.String and any(name.startswith(f"{column.name}=") for name in options.channels):
        return column  # a status, even while it is empty or has only digits
    if not column.count():
        return pl.Series(column.name, np.full(len(column), np.nan))
    if column.dtype == pl.Boolean or column.dtype.is_decimal():
        return column.cast(pl.Float64)
    if (
        not column.dtype.is_numeric()
        and resolve_names(options.channels, [column.name], strict=False)
        and holds_times_of_day(column)
    ):
        units[column.name] = "s"  # a pace or a lap time
        return seconds_of_day(column, "min")[0]
    if column.dtype != pl.String:
        return column
    cells = [cell for cell in sample_of(column).str.strip_chars(PADDING) if not is_missing(cell, options.na_values)]
    if unit := shared_unit(cells):
        column = column.str.strip_chars().str.strip_suffix(unit)
        cells = [cell.removesuffix(unit).strip() for cell in cells]
        units[column.name] = unit
    words = [cell for cell in cells if not is_number(cell)]
    # One word among several numbers is that sensor's way to say "missing", however often it comes.
    if not surely and len(words) >= max(len(cells) / 2, 1) and not (len(set(words)) == 1 and len(set(cells)) > 3):
        return column
    decimal = options.decimal or decimal_mark(cells, None) or "."
    whole = any(map(is_long_integer, cells))
    numbers, unread = parse_numbers(column, decimal, options.na_values, whole)
    if len(unread) and not surely and not numbers.is_finite().any():
        return column
    if len(unread):
        strays[column.name] = len(unread), column[unread[0]]
    return numbers
