"""`DriftModel`'s monitor: each alarm as soon as it is certain, and its end."""

import json
from dataclasses import astuple

import numpy as np
import polars as pl

from regimes.alarms.pieces import wall_seconds
from regimes.alarms.watcher import REACH, Watcher
from regimes.drift.conditions import Conditions
from regimes.live.monitor import Memory, Monitor
from regimes.results.drift import Alarm
from regimes.results.events import AlarmEnded, DriftAlarm, Event
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats


class DriftMonitor(Monitor):
    """Raises the alarms that `DriftModel.apply` would, and reports their ends."""

    def __init__(self, fitted: Outline, watcher: Watcher, conditions: Conditions | None) -> None:
        super().__init__(fitted, 0, REACH)
        self._watcher, self._conditions = watcher, conditions
        self._after_gap = False

    def memory(self) -> Memory:
        watcher = self._watcher
        standing = [(key, astuple(alarm)) for key, alarm in watcher.standing.items()]
        counts = np.array(json.dumps([watcher.n_rows, standing]))
        return {name: array.copy() for name, array in watcher.arrays().items()} | {"alarms": counts}

    def resume(self, n_rows: int, memory: Memory) -> None:
        super().resume(n_rows, memory)
        if memory:
            n_watched, standing = json.loads(memory["alarms"].item())
            self._watcher.resume(n_watched, {key: Alarm(*fields) for key, fields in standing}, memory)
        self._watcher.start = n_rows - self._watcher.n_rows

    def _push(self, values: Floats, times: pl.Series | None) -> list[Event]:
        values = self._conditions.residuals(values) if self._conditions else values
        stamps = None if times is None else wall_seconds(times)
        alarms = self._watcher.update(values, after_gap=self._after_gap, stamps=stamps)
        self._after_gap = False
        return [_event(alarm) for alarm in alarms]

    def _end_stretch(self) -> list[Event]:
        self._after_gap = self.n_rows > 0
        return []


def _event(alarm: Alarm) -> Event:
    if alarm.ended is not None:
        return AlarmEnded(
            row=alarm.ended,
            began=alarm.began,
            certain=alarm.certain,
            channel=alarm.channel,
            trouble=alarm.kind,
            peak=alarm.peak,
        )
    return DriftAlarm(
        row=alarm.began,
        certain=alarm.certain,
        source=alarm.source,
        new=alarm.new,
        channel=alarm.channel,
        trouble=alarm.kind,
        severity=alarm.severity,
        channels=alarm.channels,
    )
