"""The live side of a model: rows in, events out, in constant memory."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl

from regimes.live.intake import Intake, LiveClock, Places
from regimes.live.tracking import Settled, Tracker
from regimes.results.compatibility import check_rate
from regimes.results.events import Event, RegimeEntered, UnknownBehaviour
from regimes.results.finding import UNASSIGNED
from regimes.results.naming import Naming
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    from regimes.live.abnormal_rows import AbnormalRowsWatcher

Memory: TypeAlias = dict[str, Any]
"""Arrays by name."""

_VALUES_AT_A_TIME = 1 << 18


class Monitor(ABC):
    """Follows a stream with a fitted model. The events are the same however the rows are cut into calls."""

    def __init__(self, fitted: Outline, delay: int, reach: int) -> None:
        self.channels, self.rate = fitted.channels, fitted.rate
        self.delay = delay
        """The most rows that can come between a row and the event that it settles."""
        self.n_rows = 0
        self._fitted = fitted
        self._intake = Intake(fitted)
        self._clock = LiveClock(fitted.rate)
        self._places = Places(reach)

    def update(
        self, rows: Any, *, time: Any = None, after_gap: bool = False, source_rows: Ints | None = None
    ) -> list[Event]:
        """Take the next rows, and return the events that they settle.

        Parameters
        ----------
        rows
            A table, a `Recording` or one row as a dict, whose channels are found by name; or, if the model was fitted
            on an array, an array with the same columns.
        time
            The rows' date-times or seconds, or the name of their column; by default a table's clock, if it has one.
            Events then carry times, pauses count as gaps, and another sampling rate is refused.
        after_gap
            These rows do not follow on from the last.
        source_rows
            Your own number for each row, which events then carry.
        """
        values, times, gaps = self._intake.take(rows, time)
        starts = {*gaps.tolist(), *([0] if after_gap else [])}
        if times is not None:
            starts.update(self._clock.gaps(times))
        self._places.add(self.n_rows, len(values), times, source_rows)
        events = []
        at_a_time = max(_VALUES_AT_A_TIME // len(self.channels), 1)
        if 0 in starts and not len(values):
            events += self._end_stretch()
        for start, stop in pairwise(sorted({*starts, *range(0, len(values), at_a_time), len(values)})):
            if start in starts:
                events += self._end_stretch()
            events += self._push(values[start:stop], None if times is None else times[start:stop])
            self.n_rows += stop - start
        return self._places.located(events)

    def check_rate(self, rate: float | None) -> None:
        """Refuse a stream whose rows a second, known from elsewhere than its times, are not the model's."""
        check_rate(self._fitted.rate, rate, "the stream")

    def flush(self) -> list[Event]:
        """The events of the rows that are still waiting, at the end of a stream. Later rows start after a gap."""
        return self._places.located(self._end_stretch())

    def memory(self) -> Memory:
        """What a monitor of the same model needs to go on from here. Rows that are still waiting are not part of it."""
        return {}

    def resume(self, n_rows: int, memory: Memory) -> None:
        """Make a new monitor go on after `n_rows` rows, from another's `memory` or, if that is empty, afresh."""
        self.n_rows = n_rows

    @abstractmethod
    def _push(self, values: Floats, times: pl.Series | None) -> list[Event]: ...

    @abstractmethod
    def _end_stretch(self) -> list[Event]: ...


class RegimeMonitor(Monitor):
    """Reports the start of each episode, and of each run of unassigned rows."""

    def __init__(
        self, fitted: Outline, tracker: Tracker, naming: Naming, watcher: "AbnormalRowsWatcher | None" = None
    ) -> None:
        super().__init__(fitted, tracker.delay, tracker.delay + 1 + (watcher.reach if watcher else 0))
        self._tracker, self._naming, self._watcher = tracker, naming, watcher
        self._abnormal: list[tuple[int, Event]] = []
        self._stretch_start = 0
        self._label: int | None = None

    def resume(self, n_rows: int, memory: Memory) -> None:
        self.n_rows = self._stretch_start = n_rows
        if self._watcher:
            self._watcher.start_at(n_rows)

    def _push(self, values: Floats, times: pl.Series | None) -> list[Event]:
        settled = self._tracker.push(values)
        self._abnormal += self._watcher.push(values) if self._watcher else []
        # A label is sure to be out `delay` rows on. Waiting that long keeps the order, however the rows are cut.
        return self._in_order(settled, self.n_rows + len(values) - self.delay)

    def _end_stretch(self) -> list[Event]:
        if self.n_rows == self._stretch_start:
            return []
        self._abnormal += self._watcher.flush() if self._watcher else []
        events = self._in_order(self._tracker.flush(), self.n_rows + 1)
        self._stretch_start, self._label = self.n_rows, None
        return events

    def _in_order(self, labels: Settled, settled: int) -> list[Event]:
        """The changes of label, and the abnormal rows that were certain before the last or before row `settled`."""
        standing: dict[str, Any] = {"regime": UNASSIGNED if self._label is None else self._label}
        standing["name"] = None if standing["regime"] == UNASSIGNED else self._naming.names[standing["regime"]]
        changes = self._changes(labels)
        if not self._abnormal:
            return changes
        due = max(settled, changes[-1].row if changes else 0)
        ready = [(event.row, event) for event in changes] + [each for each in self._abnormal if each[0] < due]
        self._abnormal = [each for each in self._abnormal if each[0] >= due]
        events: list[Event] = []
        for _, event in sorted(ready, key=lambda each: each[0]):
            if isinstance(event, RegimeEntered | UnknownBehaviour):
                standing = {"regime": event.regime, "name": event.name}
            events.append(replace(event, **standing))
        return events

    def _changes(self, settled: Settled) -> list[Event]:
        if not len(settled.labels):
            return []
        labels = self._naming.labels(settled.labels)
        changed = np.concatenate([[labels[0] != self._label], labels[1:] != labels[:-1]])
        self._label = int(labels[-1])
        rows = self._stretch_start + settled.starts[changed]
        return [
            UnknownBehaviour(row=row)
            if label == UNASSIGNED
            else RegimeEntered(row=row, regime=label, name=self._naming.names[label])
            for row, label in zip(rows.tolist(), labels[changed].tolist(), strict=True)
        ]
