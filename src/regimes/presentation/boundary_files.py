"""Boundaries saved to a file, and read back."""

from pathlib import Path

import numpy as np
import polars as pl

from regimes.recording.formats.detection import blaming, opened, read_table
from regimes.recording.options import Options
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError


def read_boundaries(path: Path) -> list[list[int]]:
    """Each recording's boundaries: the starts and stops of a table of segments, or one row number a line."""
    with blaming(path.name):
        with opened(path) as file:
            table = read_table(file, Options()).frame
        table = table.rename(lambda name: name.strip().lower())
        if "start" not in table.columns:
            if table.width > 1:
                raise RegimesError("There is no column 'start'. Give the segments.csv of `regimes segment`.")
            return [_rows(table.to_series()).tolist()]
        table = table.drop_nulls("start")
        return [_edges(part) for part in (table.partition_by("recording") if "recording" in table.columns else [table])]


def _edges(segments: pl.DataFrame) -> list[int]:
    starts = _rows(segments["start"])
    if "stop" not in segments.columns or segments["stop"].null_count():
        return list(starts.tolist())
    order = np.argsort(starts)
    starts, stops = starts[order], _rows(segments["stop"])[order]
    for at in np.flatnonzero(stops[:-1] > starts[1:])[:1]:
        raise RegimesError(
            f"One segment stops at {stops[at]}, and the next starts at {starts[at + 1]}. Make them agree."
        )
    for at in np.flatnonzero(stops <= starts)[:1]:
        raise RegimesError(f"The segment that starts at {starts[at]} stops at {stops[at]}. Give it a later stop.")
    return list(np.union1d(starts, stops).tolist())


def _rows(column: pl.Series) -> Ints:
    numbers = (column := column.drop_nulls()).cast(pl.Float64, strict=False).to_numpy()
    for at in np.flatnonzero(~(np.abs(numbers) < 2**53) | (numbers != np.round(numbers)))[:1].tolist():
        raise RegimesError(f"{column[at]!r} is no row number. Give whole numbers, counted from 0.")
    return numbers.astype(np.int64)
