"""Following a stream so that a later run takes over where this one was stopped, with no event lost or repeated.

Events follow from the rows alone. So a run that meets the same input again replays it and holds back the events that
were given, and one that meets new input goes on from the monitor's last memory.
"""

import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from regimes.live.monitor import Monitor
from regimes.live.state_file import Place, StateFile
from regimes.recording import Recording
from regimes.recording.live.lines import HEAD_ROWS
from regimes.recording.live.rows import LiveRows
from regimes.recording.time.clock import ticks_a_second
from regimes.recording.time.steps import PAUSE
from regimes.results.events import Event
from regimes.runtime.errors import RegimesError

_SAVING_SHARE = 0.05
"""While no event comes, the place is saved as often as takes this share of the time."""


def feed(monitor: Monitor, rows: LiveRows, after_gap: bool = False) -> list[Event]:
    named = Recording(rows.values, monitor.channels)
    return monitor.update(named, time=rows.time, source_rows=rows.source_rows, after_gap=after_gap)


class Bookmark:
    """A monitor and its place. An input is one file or pipe from its start; a rotated log is the next input."""

    def __init__(self, file: StateFile, model: str, new_monitor: Callable[[], Monitor], rate: float | None) -> None:
        """`model` is a digest of the model file. Another model goes on from the same row, with no alarm standing."""
        self._file, self._new_monitor, self._rate = file, new_monitor, rate
        self._saved = file.read() or Place(model)
        if self._saved.model != model:
            saved = self._saved
            self._saved = replace(
                saved, model=model, skipped=saved.n_read, events_before=file.n_given, first={}, last={}
            )
        self._place = self._saved
        self.monitor = self._resumed(self._saved.n_rows, from_last=True)
        self._last_source_row: int | None = None
        self._n_events = 0
        self._save_from = 0.0

    def events(self, rows: LiveRows) -> Iterator[Event]:
        """The events of `rows` that have not been given. The caller gives each within `StateFile.giving`."""
        after_gap = False
        if self._last_source_row is None or rows.source_rows[0] <= self._last_source_row:
            if self._last_source_row is not None:
                yield from self._not_given(self.monitor.flush())
            after_gap = self._start_input(rows)
        self._last_source_row = int(rows.source_rows[-1])
        skipped = max(self._place.skipped - self._place.n_read, 0)
        self._read(rows)
        events = []
        if skipped < len(rows.values):
            times = None if rows.time is None else rows.time[skipped:]
            events = feed(
                self.monitor,
                replace(rows, values=rows.values[skipped:], time=times, source_rows=rows.source_rows[skipped:]),
                after_gap,
            )
        yield from self._not_given(events)
        if events or time.monotonic() >= self._save_from:
            self.save()

    def save(self) -> None:
        """Write the place, unless an earlier run has been further."""
        if self._last_source_row is not None and self._place.n_read >= self._saved.n_read:
            started = time.monotonic()
            self._saved = self._place = replace(self._place, last=self.monitor.memory())
            self._file.write(self._place)
            self._save_from = started + (time.monotonic() - started) / _SAVING_SHARE

    def _start_input(self, rows: LiveRows) -> bool:
        """Take up the input that starts with `rows`. Returns whether a pause came before it."""
        saved, is_first = self._place, self._last_source_row is None
        head = tuple(_digest(rows, count + 1, 0) for count in range(min(HEAD_ROWS, len(rows.values))))
        if is_first and saved.head and head[: len(saved.head)] == saved.head[: len(head)]:
            self._place = replace(saved, n_read=0, digest=0)
            self.monitor = self._resumed(saved.rows_before + saved.skipped, from_last=False)
        else:
            memory = self.monitor.memory()
            step = None if saved.last_second is None or rows.time is None else _seconds(rows, 0) - saved.last_second
            self._saved = self._place = Place(
                saved.model,
                rows_before=saved.n_rows,
                events_before=self._file.n_given,
                after_gap=step is not None and (step < 0 or step * (self._rate or 0) > PAUSE),
                head=head,
                first=memory,
                last=memory,
            )
            self.monitor = self._resumed(saved.n_rows, from_last=False)
            self._file.write(self._place)
        self._n_events = self._place.events_before
        return self._place.after_gap

    def _resumed(self, n_rows: int, *, from_last: bool) -> Monitor:
        monitor = self._new_monitor()
        try:
            monitor.resume(n_rows, self._place.last if from_last else self._place.first)
        except (KeyError, TypeError, ValueError) as error:
            raise self._file.damaged(error) from error
        return monitor

    def _read(self, rows: LiveRows) -> None:
        """Count `rows`, and hold those that an earlier run has read to what it saw."""
        place, known = self._place, self._saved.n_read - self._place.n_read
        if 0 < known <= len(rows.values) and _digest(rows, known, place.digest) != self._saved.digest:
            raise RegimesError(
                f"The first {self._saved.n_read:,} rows start like those that {self._file.path} was kept for, and then "
                "differ. Remove that file to watch from the start."
            )
        self._place = replace(
            place,
            n_read=place.n_read + len(rows.values),
            digest=_digest(rows, len(rows.values), place.digest),
            last_second=None if rows.time is None else _seconds(rows, -1),
        )

    def _not_given(self, events: list[Event]) -> Iterator[Event]:
        for event in events:
            self._n_events += 1
            if self._n_events > self._file.n_given:
                yield event


def _digest(rows: LiveRows, count: int, earlier: int) -> int:
    """A checksum of the first `count` rows and their times, which goes on from `earlier` however the rows are cut."""
    times = np.zeros(len(rows.values)) if rows.time is None else rows.time.to_physical().to_numpy()
    table = np.column_stack([rows.values[:count], times[:count]]).astype(np.float64)
    return zlib.crc32(np.nan_to_num(table, nan=np.inf).tobytes(), earlier)


def _seconds(rows: LiveRows, position: int) -> float:
    assert rows.time is not None
    return float(rows.time.to_physical()[position] / ticks_a_second(rows.time))
