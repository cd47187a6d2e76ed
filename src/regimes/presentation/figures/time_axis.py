"""Rows as places on the user's time axis, and back."""

from datetime import datetime
from typing import Any

import numpy as np

from regimes.engine.source import Span
from regimes.presentation.figures.rich_text import Rich
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import axis
from regimes.presentation.wall_clock import clock_changes
from regimes.recording import Recording
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints

_MOST_GAPS = 300
_FASTEST_DATED_RATE = 2000  # Plotly's dates stop at a tenth of a millisecond.
_HOUR, _DAY = 3600, 86400
_CLOCK_TICKS: list[Spec] = [
    {"dtickrange": [None, 999], "value": Rich("%H:%M:%S.%L")},
    {"dtickrange": [1000, 59_999], "value": Rich("%H:%M:%S")},
    {"dtickrange": [60_000, None], "value": Rich("%H:%M")},
]


class TimeAxis:
    """Date-times as the local clock showed them, else the recording's seconds, else rows.

    An offset is the distance from the first row: seconds with a clock, rows without. The axis always rises, so where
    the clock is put back, the two hours that share their stamps share one hour of the axis.
    """

    def __init__(self, recording: Recording | Outline) -> None:
        """From an outline, times between its marks are interpolated."""
        self._recording = recording
        self._period = 1 / recording.rate if recording.rate else 1.0
        self._origin: np.datetime64 | float = 0.0
        self._unit, self._undated = 1.0, False
        self._knots: Floats = np.zeros(1)
        self._shifts: Floats = np.zeros(1)
        self.title = "row"
        ends = np.array([0, recording.n_rows - 1])
        if isinstance(recording, Outline):
            times = recording.marks_at(ends).get_column("time", default=None)
        else:
            times = recording.time_at(ends)
        self.timed = times is not None
        if times is None:
            return
        first, fast = times[0], (recording.rate or 0) > _FASTEST_DATED_RATE
        if not isinstance(first, datetime):
            self._count_seconds(float(first), float(first + self.offsets(ends)[1]), fast)
        elif fast:
            self.title = f"seconds since {first}"
        else:
            self._origin = np.datetime64(first.replace(tzinfo=None), "us")
            self.title = f"time ({first.tzinfo})" if first.tzinfo else "time"
            self._follow_clock_changes()

    def _count_seconds(self, first: float, last: float, fast: bool) -> None:
        """Hours of seconds read as a clock does, which also suits a time of day, and days of them as days."""
        self._origin, self.title = first, "time (s)"
        if fast or first < 0 or not _HOUR <= last < 1e8:
            return
        if last < _DAY or (first < _DAY and last - first < _DAY):
            self._origin, self._undated, self.title = np.datetime64(round(first * 1e6), "us"), True, "time"
        else:
            self._origin, self._unit, self.title = first / _DAY, _DAY, "time (days)"

    def _follow_clock_changes(self) -> None:
        rows, jumps = clock_changes(self._recording)
        if not len(rows):
            return
        before, after = self.offsets(rows - 1), self.offsets(rows)
        spare = np.maximum(-jumps - (after - before) / 2, 0)
        knots = np.column_stack([before - spare, after + spare]).ravel()
        if jumps.min() < -2 * _HOUR or (np.diff(knots) < 0).any():
            self.title += ", as the clock stood at the first row"
        else:
            self._knots, self._shifts = knots, np.column_stack([np.cumsum(jumps) - jumps, np.cumsum(jumps)]).ravel()

    @property
    def dated(self) -> bool:
        return isinstance(self._origin, np.datetime64)

    def offsets(self, rows: Ints) -> Floats:
        if not self.timed:
            return rows.astype(np.float64)
        if isinstance(self._recording, Outline):
            return np.asarray(np.interp(rows, self._recording.marks["row"], self._recording.marks["seconds"]))
        return np.asarray(self._recording.seconds_at(rows))

    def widest_gaps(self, span: Span) -> Ints:
        """The gaps in `span` that could show on a screen."""
        gaps = self._recording.gaps[slice(*np.searchsorted(self._recording.gaps, [span.start + 1, span.stop]))]
        return np.sort(gaps[np.argsort(self.offsets(gaps - 1) - self.offsets(gaps), kind="stable")[:_MOST_GAPS]])

    def ends(self, stops: Ints) -> Floats:
        """The offsets at which spans end: one period after their last rows, as the next may lie beyond a gap."""
        last, following = np.split(self.offsets(np.append(stops - 1, np.minimum(stops, self._recording.n_rows - 1))), 2)
        broken = np.isin(stops, np.append(self._recording.gaps, self._recording.n_rows))
        return np.where(broken, last + self._period, following)

    def places(self, offsets: Floats) -> np.ndarray:
        """Offsets as Plotly's coordinates."""
        if isinstance(self._origin, np.datetime64):
            return np.asarray(self._origin + np.round(self._shifted(offsets) * 1e6).astype("m8[us]"))
        return self._origin + offsets / self._unit

    def at(self, rows: Ints) -> np.ndarray:
        return self.places(self.offsets(rows))

    def place(self, row: int) -> str | float:
        """One row as a coordinate of a shape or an annotation."""
        return self._plain(self.at(np.array([row])))[0]

    def widths(self, starts: Floats, ends: Floats) -> Floats:
        """The widths of bars between these offsets, in Plotly's units."""
        return (self._shifted(ends) - self._shifted(starts)) * (1e3 if self.dated else 1 / self._unit)

    def rows_within(self, low: str | float, high: str | float) -> Span:
        """The rows from one place on the axis to another, which may be none."""
        return Span(*sorted(self._rows_before(self._offset_of(end)) for end in (low, high)))

    def rows_between(self, low: str | float, high: str | float) -> Span:
        """The rows that a zoomed axis shows, and one more on each side."""
        n_rows = self._recording.n_rows
        start, stop = self.rows_within(low, high)
        start = max(min(start - 1, n_rows - 2), 0)
        return Span(start, min(max(stop + 1, start + 2), n_rows))

    def layout(self, span: Span, **settings: Any) -> Spec:
        ends = np.append(self.offsets(np.array([span.start])), self.ends(np.array([span.stop])))
        numbers = {"type": "linear", "exponentformat": "none", "separatethousands": True, "hoverformat": ".12~g"}
        kind: Spec = {"type": "date"} if self.dated else numbers
        if self._undated:
            kind |= {"tickformatstops": _CLOCK_TICKS, "hoverformat": _CLOCK_TICKS[0]["value"]}
        shared = {"range": self._plain(self.places(ends)), "showgrid": False, "ticks": "outside", "tickcolor": "#ccc"}
        return axis(self.title) | kind | shared | settings

    def _rows_before(self, offset: float) -> int:
        """A search with many rows a step, as each look-up of times has a fixed cost."""
        low, high = 0, self._recording.n_rows
        while low < high:
            rows = np.arange(low, high, (high - low) // 128 + 1)
            earlier = int(np.searchsorted(self.offsets(rows), offset))
            low, high = int(np.append(low, rows + 1)[earlier]), int(np.append(rows, high)[earlier])
        return low

    def _offset_of(self, place: str | float) -> float:
        if isinstance(self._origin, np.datetime64):
            seconds = (np.datetime64(str(place), "us") - self._origin) / np.timedelta64(1, "s")
            return float(seconds - np.interp(seconds, self._knots + self._shifts, self._shifts))
        return (float(place) - self._origin) * self._unit

    def _shifted(self, offsets: Floats) -> Floats:
        return np.asarray(offsets + np.interp(offsets, self._knots, self._shifts))

    def _plain(self, places: np.ndarray) -> list[str | float]:
        return list((places.astype(str) if self.dated else places).tolist())
