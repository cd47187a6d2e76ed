"""Which rows a reference period or an accepted stretch covers, and their dates."""

from datetime import timedelta
from typing import TypeGuard

import numpy as np

from regimes.alarms.fitted_signs import MIN_REFERENCE
from regimes.alarms.pieces import Calendar, wall_seconds
from regimes.engine.source import Span
from regimes.recording import Length, Recording, rows_in
from regimes.recording.lengths import seconds_in
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

STAND_IN_SHARE = 0.15


def reference_rows(recording: Recording, offset: Length, length: Length) -> Span:
    """Durations run on the clock, pauses included, so "7d" never takes in rows of the eighth day."""
    skipped = 0 if _is_zero(offset, "reference_start") else rows_in(offset, recording.rate, "reference_start")
    count = rows_in(length, recording.rate, "reference")
    clock = _Clock(recording)
    first_tick = skipped if _is_duration(offset) else clock.tick_of(skipped)
    start = clock.row_at(first_tick) if _is_duration(offset) else skipped
    stop = clock.row_at(first_tick + count) if _is_duration(length) else start + count
    if stop > recording.n_rows:
        raise RegimesError(f"The reference ends at row {stop:,}, and there are {recording.n_rows:,} rows. Shorten it.")
    if stop <= start:
        raise RegimesError("The reference lies within a pause of the recording. Move reference_start, or lengthen it.")
    return Span(start, stop)


def stand_in_rows(recording: Recording, offset: Length) -> Span | None:
    """The rows that serve as the reference where none is given, or None if the recording is too short to spare any."""
    start = _row_after(recording, offset, "reference_start")
    stop = start + max(int(STAND_IN_SHARE * (recording.n_rows - start)), MIN_REFERENCE)
    return Span(start, stop) if 2 * stop - start <= recording.n_rows else None


def stretch_rows(recording: Recording, start: Length, stop: Length | None) -> Span:
    """The rows between two places, each a row or a duration from the first row."""
    first, last = _row_after(recording, start, "start"), recording.n_rows
    if stop is not None and (last := _row_after(recording, stop, "stop")) > recording.n_rows:
        raise RegimesError(f"The stretch stops at row {last:,}, and there are {recording.n_rows:,} rows.")
    if last <= first:
        raise RegimesError(f"The stretch from row {first:,} to row {last:,} holds no rows.")
    return Span(first, last)


def calendar_of(recording: Recording) -> Calendar:
    def dates(rows: Ints) -> Floats | None:
        times = recording.time_at(rows)
        return None if times is None else wall_seconds(times)

    return None if dates(np.zeros(1, dtype=np.int64)) is None else dates


def _row_after(recording: Recording, offset: Length, setting: str) -> int:
    skipped = 0 if _is_zero(offset, setting) else rows_in(offset, recording.rate, setting)
    return _Clock(recording).row_at(skipped) if _is_duration(offset) else skipped


class _Clock:
    """Time in ticks: the rows that there would be had the recording never paused."""

    def __init__(self, recording: Recording) -> None:
        self._firsts = np.append(0, recording.gaps)
        self._ticks = self._firsts
        if len(recording.gaps) and recording.rate and (seconds := recording.seconds_at(self._firsts)) is not None:
            self._ticks = np.round(seconds * recording.rate).astype(np.int64)

    def tick_of(self, row: int) -> int:
        stretch = np.searchsorted(self._firsts, row, side="right") - 1
        return int(self._ticks[stretch] - self._firsts[stretch]) + row

    def row_at(self, tick: int) -> int:
        """The first row at or after `tick`. The last stretch is taken to go on for ever."""
        stretch = np.searchsorted(self._ticks, tick, side="right") - 1
        row = int(self._firsts[stretch] - self._ticks[stretch]) + tick
        return min([row, *self._firsts[stretch + 1 : stretch + 2].tolist()])


def _is_duration(length: Length) -> TypeGuard[str | timedelta | np.timedelta64]:
    if isinstance(length, str):
        return not length.strip().lstrip("+-").isdigit()
    return isinstance(length, timedelta | np.timedelta64)


def _is_zero(offset: Length, setting: str) -> bool:
    return not seconds_in(offset, setting, zero=True) if _is_duration(offset) else offset in (0, "0")
