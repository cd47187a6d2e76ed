"""From times to rows."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import numpy as np
import polars as pl

from regimes.recording.options import option
from regimes.recording.recording import Recording
from regimes.recording.time.clock import ticks_a_second
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_PAGE_ROWS = 1 << 20
_NEAREST = 0.499
"""A time belongs to the row that is nearest to it: up to this share of a step after the row's own."""


@dataclass(frozen=True, eq=False)
class Ruler:
    """A recording's time as seconds from its first row."""

    recording: Recording
    first: pl.Series
    """The first row's time."""
    step: float

    @classmethod
    def of(cls, recording: Recording) -> Self:
        first = recording.time_at(np.array([0]))
        if first is None:
            raise RegimesError(f"The labels are in times, but the recording has no clock. Give {option('rate')}.")
        return cls(recording, first, 1 / recording.rate if recording.rate else 0.0)

    @property
    def is_dated(self) -> bool:
        return isinstance(self.first.dtype, pl.Datetime)

    @property
    def zone(self) -> str | None:
        return self.first.dtype.time_zone if isinstance(self.first.dtype, pl.Datetime) else None

    def seconds_to(self, times: pl.Series) -> Floats:
        """For stamps, or seconds on the recording's own clock. Where only one side has a zone, wall clocks count."""
        if not isinstance(times.dtype, pl.Datetime):
            return np.asarray(times.to_numpy() - self.first[0])
        if not isinstance(self.first.dtype, pl.Datetime):
            raise RegimesError("The labels have dates, but the recording has none. Give them in seconds or in rows.")
        unit = times.dtype.time_unit if times.dtype.time_unit == self.first.dtype.time_unit else "us"
        if bool(times.dtype.time_zone) != bool(self.zone):
            times = times.dt.replace_time_zone(self.zone, ambiguous="earliest", non_existent="null")
        times, first = times.dt.cast_time_unit(unit), self.first.dt.cast_time_unit(unit)
        return np.asarray((times.to_physical() - first.to_physical()[0]).to_numpy() / ticks_a_second(times))

    def seconds_of_rows(self, rows: Ints, own_clock: bool) -> Floats:
        """By the recording's `own_clock`, or as elapsed. The two differ where stamps repeat or are set back."""
        times = self.recording.time_at(rows) if own_clock else None
        return np.asarray(self.recording.seconds_at(rows)) if times is None else self.seconds_to(times)

    def rows_at(self, seconds: Floats, own_clock: bool) -> Ints:
        """How many rows come before each time. The clock is read a page at a time, so a streamed one is not held."""
        rows, latest = np.zeros(len(seconds), dtype=np.int64), -np.inf
        for start in range(0, self.recording.n_rows, _PAGE_ROWS):
            page = self.seconds_of_rows(np.arange(start, min(start + _PAGE_ROWS, self.recording.n_rows)), own_clock)
            if (back := np.diff(page, prepend=latest) < 0).any():
                raise RegimesError(
                    f"The recording's clock is set back at row {start + np.argmax(back):,}, so a time may mean two "
                    f"rows. Give the labels in rows; or, if that is daylight saving, give {option('timezone')}."
                )
            rows, latest = rows + np.searchsorted(page, seconds - _NEAREST * self.step), page[-1]
        return rows

    def length(self, own_clock: bool) -> float:
        return float(self.seconds_of_rows(np.array([self.recording.n_rows - 1]), own_clock)[0]) + self.step

    def spelled(self, start: float, stop: float, own_clock: bool) -> str:
        """A stretch of time, in the terms in which the user gave it."""
        first = self.first[0] if own_clock else 0.0
        if not (own_clock and self.is_dated):
            return f"{first + start:,.10g} s to {first + stop:,.10g} s"
        return " to ".join(str(self.first[0] + timedelta(seconds=each)) for each in (start, stop))
