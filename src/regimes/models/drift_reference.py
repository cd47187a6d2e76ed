"""Which rows a reference period covers."""

from datetime import timedelta
from typing import TypeGuard

import numpy as np

from regimes.engine.source import Span
from regimes.recording import Length, Recording, rows_in
from regimes.recording.lengths import seconds_in
from regimes.runtime.errors import RegimesError


def reference_rows(recording: Recording, offset: Length, length: Length) -> Span:
    """Durations run on the clock, pauses included, so "7d" never takes in rows of the eighth day."""
    skipped = 0 if _is_zero(offset) else rows_in(offset, recording.rate, "reference_start")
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


def _is_zero(offset: Length) -> bool:
    return not seconds_in(offset, "reference_start", zero=True) if _is_duration(offset) else offset in (0, "0")
