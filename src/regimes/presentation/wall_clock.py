"""The clock on the wall where a recording was taken: where its days begin, and where it was put forward or back."""

from collections.abc import Callable

import numpy as np
import polars as pl

from regimes.recording import Recording
from regimes.runtime.arrays import Ints

DAY = 86_400_000_000
"""Microseconds."""
_PARTS = 64


def is_dated(recording: Recording) -> bool:
    times = recording.time_at(np.zeros(1, dtype=np.int64))
    return times is not None and times.dtype == pl.Datetime


def wall_ticks(times: pl.Series | None) -> Ints:
    """Date-times as the microseconds since 1970 that the local clock showed."""
    assert times is not None
    return times.dt.replace_time_zone(None).dt.epoch("us").to_numpy()


def day_starts(recording: Recording) -> Ints:
    """The first row of each calendar day of a dated recording, from row 0."""
    return np.append(0, change_rows(recording.n_rows, lambda rows: wall_ticks(recording.time_at(rows)) // DAY))


def change_rows(n_rows: int, value_at: Callable[[Ints], Ints]) -> Ints:
    """The rows whose value differs from the row before, found without looking at every row.

    A value that changes and changes back within a thousandth of the rows may be missed.
    """
    rows = np.unique(np.linspace(0, n_rows - 1, 1024).astype(np.int64))
    while True:
        changes = np.flatnonzero(np.diff(value_at(rows)))
        before, after = rows[changes], rows[changes + 1]
        if (after - before == 1).all():
            return after
        parts = min(_PARTS, int((after - before).max()))
        rows = np.unique(before[:, None] + (after - before)[:, None] * np.arange(parts + 1) // parts)
