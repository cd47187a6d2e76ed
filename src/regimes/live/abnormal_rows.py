"""Spikes, outages and frozen channels in rows that are still arriving, by the code that finds them in a whole file."""

import numpy as np

from regimes.engine.buffering import BlockBuffer
from regimes.engine.passes import Chunk
from regimes.finder.events.detection import REACH, SPIKE_ROWS, AbnormalRuns
from regimes.finder.events.limits import EventLimits
from regimes.results.events import AbnormalRows, Event
from regimes.runtime.arrays import Floats


class AbnormalRowsWatcher:
    """Reports each event once, with the row that made it certain. Rows count from the first that it was given."""

    def __init__(self, limits: EventLimits, channels: tuple[str, ...]) -> None:
        self._limits, self._channels = limits, channels
        lengths = np.r_[limits.holds, limits.holes, SPIKE_ROWS]
        self.reach = int(lengths[np.isfinite(lengths)].max()) + 2 * REACH
        """The most rows between an event's start and its report."""
        self._buffer = BlockBuffer(1, REACH, REACH)
        self._stretch_start = self._judged = 0
        self._open: Floats = np.zeros((0, 6))

    def start_at(self, row: int) -> None:
        """Number the first row that will be given."""
        self._stretch_start = self._judged = row

    def push(self, values: Floats) -> list[tuple[int, Event]]:
        return self._judge(self._buffer.push(values), ended=False)

    def flush(self) -> list[tuple[int, Event]]:
        """End the stretch."""
        events = self._judge(self._buffer.flush(), ended=True)
        self._stretch_start, self._open = self._judged, self._open[:0]
        return [(min(row, self._judged - 1), event) for row, event in events]

    def _judge(self, rows: tuple[Floats, Chunk] | None, ended: bool) -> list[tuple[int, Event]]:
        start, table = self._judged, self._open
        if rows is not None:
            values, each_row = rows
            chunk = Chunk(self._stretch_start + each_row.start, each_row.edges[[0, -1]], each_row.gaps)
            table = np.concatenate([table, AbnormalRuns.of_chunk(self._limits, values, chunk)])
            self._judged = chunk.start + int(chunk.edges[-1])
        stop = self._judged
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
