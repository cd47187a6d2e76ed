"""Spikes, outages and frozen channels in rows that are still arriving, by the code that finds them in a whole file."""

import numpy as np

from regimes.engine.passes import Chunk
from regimes.finder.events.detection import REACH, SPIKE_ROWS, AbnormalRuns
from regimes.finder.events.limits import EventLimits
from regimes.results.events import AbnormalRows, Event
from regimes.runtime.arrays import Floats

_NO_GAPS = np.zeros(0, dtype=np.int64)


class AbnormalRowsWatcher:
    """Reports each event once, with the row that made it certain. Rows count from the first that it was given."""

    def __init__(self, limits: EventLimits, channels: tuple[str, ...]) -> None:
        self._limits, self._channels = limits, channels
        lengths = np.r_[limits.holds, limits.holes, SPIKE_ROWS]
        self.reach = int(lengths[np.isfinite(lengths)].max()) + 2 * REACH
        """The most rows between an event's start and its report."""
        self._held: Floats = np.zeros((0, len(channels)))
        self._first = self._judged = 0
        self._open: Floats = np.zeros((0, 6))

    def start_at(self, row: int) -> None:
        """Number the first row that will be given."""
        self._first = self._judged = row

    def push(self, values: Floats) -> list[tuple[int, Event]]:
        self._held = np.concatenate([self._held, values])
        return self._judge(self._first + len(self._held) - REACH, ended=False)

    def flush(self) -> list[tuple[int, Event]]:
        """End the stretch."""
        end = self._first + len(self._held)
        events = [(min(row, end - 1), event) for row, event in self._judge(end, ended=True)]
        self._held, self._first, self._open = self._held[:0], end, self._open[:0]
        return events

    def _judge(self, stop: int, ended: bool) -> list[tuple[int, Event]]:
        start, table = self._judged, self._open
        if stop > start:
            chunk = Chunk(self._first, np.array([start, stop]) - self._first, _NO_GAPS)
            table = np.concatenate([table, AbnormalRuns.of_chunk(self._limits, self._held, chunk)])
            dropped = max(stop - REACH - self._first, 0)
            self._held, self._first, self._judged = self._held[dropped:], self._first + dropped, stop
        if not len(table) or not (stop > start or ended):
            return []
        runs = AbnormalRuns(table, self._limits).joined()
        self._open = runs.table[runs.stops >= stop - SPIKE_ROWS]
        return [
            (
                row,
                AbnormalRows(row=each.start, what=each.kind, channels=each.channels, size=each.size, value=each.value),
            )
            for row, onsets in runs.onsets()
            if start < row and (row <= stop or ended)
            for each in onsets.events(self._channels, at_onset=True)
        ]
