"""Rows as places on the user's time axis, and back."""

from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np

from regimes.engine.source import Span
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import axis, label
from regimes.recording import Recording
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints

_MOST_GAPS = 300
_FASTEST_DATED_RATE = 2000  # Plotly's dates stop at a tenth of a millisecond.


class TimeAxis:
    """Dates where the recording has them, else seconds, else rows. It always rises, though a clock may turn back.

    An offset is the distance from the first row: seconds with a clock, rows without.
    """

    def __init__(self, recording: Recording | Outline) -> None:
        """From an outline, times between its marks are interpolated."""
        self._recording = recording
        self._period = 1 / recording.rate if recording.rate else 1.0
        self._origin: np.datetime64 | float = 0.0
        self.title = "row"
        firsts = np.append(0, recording.gaps)
        if isinstance(recording, Outline):
            times = recording.marks_at(firsts).get_column("time", default=None)
        else:
            times = recording.time_at(firsts)
        self.timed = times is not None
        if times is None:
            return
        first = times[0]
        if not isinstance(first, datetime):
            self._origin, self.title = float(first), "time (s)"
        elif (recording.rate or 0) > _FASTEST_DATED_RATE:
            self.title = f"seconds since {first}"
        else:
            self._origin = np.datetime64(first.replace(tzinfo=None), "us")
            self.title = f"time ({timezone(first.utcoffset() or timedelta())})" if first.tzinfo else "time"
            if not first.tzinfo and abs((times[-1] - first).total_seconds() - self.offsets(firsts)[-1]) > 1:
                self.title += ", as the clock stood at the first row"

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
        return self._origin + (np.round(offsets * 1e6).astype("m8[us]") if self.dated else offsets)  # type: ignore[operator]

    def at(self, rows: Ints) -> np.ndarray:
        return self.places(self.offsets(rows))

    def place(self, row: int) -> str | float:
        """One row as a coordinate of a shape or an annotation."""
        return self._plain(self.at(np.array([row])))[0]

    def widths(self, lengths: Floats) -> Floats:
        return lengths * 1e3 if self.dated else lengths

    def rows_between(self, low: str | float, high: str | float) -> Span:
        """The rows that a zoomed axis shows, and one more on each side."""
        n_rows = self._recording.n_rows
        start, stop = (self._rows_before(self._offset_of(end)) for end in (low, high))
        start = max(min(start - 1, n_rows - 2), 0)
        return Span(start, min(max(stop + 1, start + 2), n_rows))

    def layout(self, span: Span, **settings: Any) -> Spec:
        ends = np.append(self.offsets(np.array([span.start])), self.ends(np.array([span.stop])))
        numbers = {"type": "linear", "exponentformat": "none", "separatethousands": True, "hoverformat": ".12~g"}
        kind = {"type": "date"} if self.dated else numbers
        shared = {"range": self._plain(self.places(ends)), "showgrid": False, "ticks": "outside", "tickcolor": "#ccc"}
        return axis(label(self.title)) | kind | shared | settings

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
            return float((np.datetime64(str(place), "us") - self._origin) / np.timedelta64(1, "s"))
        return float(place) - self._origin

    def _plain(self, places: np.ndarray) -> list[str | float]:
        return list((places.astype(str) if self.dated else places).tolist())
