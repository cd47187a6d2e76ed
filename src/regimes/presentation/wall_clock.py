"""The clock on the wall where a recording was taken: where its days begin, and where it was put forward or back."""

from collections.abc import Callable
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from regimes.recording import Recording
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints

DAY = 86_400_000_000
"""Microseconds."""
_PARTS = 64
_CHANGES: WeakKeyDictionary[Recording | Outline, tuple[Ints, Floats]] = WeakKeyDictionary()
"""Every figure asks again, and for a streamed file the answer takes a pass."""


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


def clock_changes(recording: Recording | Outline) -> tuple[Ints, Floats]:
    """The first row after each change of a dated recording's clock, and the seconds by which it jumped."""
    if recording not in _CHANGES:
        _CHANGES[recording] = _clock_changes(recording)
    return _CHANGES[recording]


def _clock_changes(recording: Recording | Outline) -> tuple[Ints, Floats]:
    def leads(times: pl.Series | None, seconds: Any) -> Ints:
        """By how many minutes the clock is ahead of the time that has passed."""
        ticks = wall_ticks(times)
        return np.asarray(np.round(((ticks - ticks[0]) / 1e6 - seconds) / 60), dtype=np.int64)

    # Stamps without a zone can turn back only at a gap.
    rows = np.append(0, recording.gaps)
    if isinstance(recording, Outline):
        marks = recording.marks if recording.marks["time"][0].tzinfo else recording.marks_at(rows)
        rows, minutes = marks["row"].to_numpy(), leads(marks["time"], marks["seconds"])
    elif (times := cast(pl.Series, recording.time_at(rows)))[0].tzinfo is None:
        minutes = leads(times, recording.seconds_at(rows))
    else:
        rows = np.append(0, change_rows(recording.n_rows, lambda rows: _zone_minutes(recording.time_at(rows))))
        minutes = _zone_minutes(recording.time_at(rows))
    changes = np.flatnonzero(np.diff(minutes))
    return rows[changes + 1], 60.0 * np.diff(minutes)[changes]


def _zone_minutes(times: pl.Series | None) -> Ints:
    assert times is not None
    return np.asarray((wall_ticks(times) - times.dt.epoch("us").to_numpy()) // 60_000_000)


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
