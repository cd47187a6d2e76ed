"""The early warning: rows in, alarms out, from the past alone and in constant memory."""

from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from regimes.alarms.baseline import SPANS, VIEWS, Baseline, averaged, departures, unskewed
from regimes.engine.buffering import BlockBuffer
from regimes.engine.passes import map_chunks
from regimes.engine.rows import Rows
from regimes.results.drift import Alarm
from regimes.runtime.arrays import Floats

_HALF_SPENT = 10_000
"""Half of the chance of a false alarm is spent on this many first rows, and the rest on all that follow."""
_REMEMBERED_BLOCKS = 512
_CALM = 0.5
_WORSE = 2.0
_LEAST_RISE = 0.01
_UNSEEN = 0.005
_PASS_BLOCKS = 1 << 18


class Watcher:
    """Follows the rows after a reference period. The alarms are the same however the rows are cut into calls."""

    def __init__(self, baseline: Baseline, start: int = 0) -> None:
        """`start` is the number of the first row that will be given."""
        self._baseline, self._start = baseline, start
        self.reach = (_REMEMBERED_BLOCKS + 1) * baseline.block
        """How many rows back an alarm can place the start of a drift."""
        self._n_blocks = 0
        self._averages: Floats = np.zeros(baseline.spreads.shape)
        self._recent = np.zeros((0, len(baseline.means)))
        self._recent_weights = np.zeros((0, len(baseline.weights)))
        self._raised: Alarm | None = None
        self._bar = 1.0
        self._calm_since = 0
        self._buffer = BlockBuffer(baseline.block, baseline.reader.history)

    def update(self, rows: Floats, *, after_gap: bool = False) -> list[Alarm]:
        """Take rows × channels, in the baseline's order and NaN where missing. Returns the alarms that they raise."""
        blocks = self._buffer.push(np.where(np.isinf(rows), np.nan, rows), after_gap=after_gap)
        return [] if blocks is None else self._absorb(*self._baseline.reader(*blocks))

    def scan(self, recording: Rows) -> list[Alarm]:
        """The alarms of a whole recording from row `start` on, as `update` would raise them."""
        reader, block = self._baseline.reader, self._baseline.block
        # The rows before the start are as unknown here as they would be live.
        recording = recording.select(self._baseline.channels)
        recording.gaps = np.union1d(recording.gaps, [self._start])
        alarms = []
        for first in range(self._start, recording.n_rows - block + 1, block * _PASS_BLOCKS):
            edges = np.arange(first, min(first + block * _PASS_BLOCKS, recording.n_rows) + 1, block)
            for part in map_chunks(recording, edges, reader, reader.history, "Watching for drift"):
                alarms += self._absorb(*part)
        return alarms

    def _absorb(self, sums: Floats, counts: Floats, weights: Floats) -> list[Alarm]:
        baseline = self._baseline
        series = departures(sums, counts, baseline.means, baseline.counts)
        averages = np.array([averaged(series, *pair) for pair in zip(SPANS, self._averages, strict=True)])
        scores = (unskewed(averages, baseline.rooms, baseline.power) / baseline.spreads[:, None]).max(0)
        strengths = scores.max(1) / self._thresholds(len(series))
        known = len(self._recent)
        self._recent = np.concatenate([self._recent, series])
        self._recent_weights = np.concatenate([self._recent_weights, weights])
        alarms, at = [], 0
        while (due := (strengths[at:] > self._bar) | ((strengths[at:] < _CALM) & (self._raised is not None))).any():
            at += int(due.argmax())
            if strengths[at] < _CALM:
                self._raised, self._bar = None, 1.0
            else:
                alarm = self._alarm(self._n_blocks + at + 1, known + at + 1, scores[at])
                # While an alarm stands, a drift that grows raises another only if it has turned elsewhere.
                if self._raised is None or alarm.source != self._raised.source:
                    alarms.append(alarm)
                    self._raised, self._calm_since = alarm, self._n_blocks + at + 1
                self._bar = _WORSE * float(strengths[at])
            at += 1
        self._n_blocks += len(series)
        self._averages = averages[:, -1].copy()
        self._recent = self._recent[-_REMEMBERED_BLOCKS:].copy()
        self._recent_weights = self._recent_weights[-_REMEMBERED_BLOCKS:].copy()
        return alarms

    def _thresholds(self, n_blocks: int) -> Floats:
        baseline = self._baseline
        rows = (self._n_blocks + np.arange(n_blocks)) * baseline.block
        epochs = np.log2(1 + rows / _HALF_SPENT).astype(np.int64)
        crossings = float(np.isfinite(baseline.spreads).sum(1) @ (2 / (np.array(SPANS) + 1)))
        chances = crossings * _HALF_SPENT / baseline.block / baseline.false_alarm
        # Each epoch is twice as long as the one before, and has half of its chance.
        levels = [_threshold(2 * 4.0**epoch * chances, baseline.freedom) for epoch in range(epochs[-1] + 1)]
        return np.asarray(np.array(levels)[epochs])

    def _alarm(self, n_blocks: int, stop: int, scores: Floats) -> Alarm:
        """The alarm after `n_blocks` blocks, the last of which ends at `stop` among those remembered."""
        baseline = self._baseline
        reach = min(n_blocks - self._calm_since, _REMEMBERED_BLOCKS)
        backward = self._recent[stop - reach : stop, scores.argmax()][::-1].cumsum()
        length = int((backward**2 / np.arange(1, reach + 1)).argmax()) + 1
        met = self._recent_weights[stop - length : stop].sum(0)
        *rises, strange = met / max(met.sum(), 1) - baseline.weights
        source = int(np.argmax(rises)) if max(rises, default=0) > max(_LEAST_RISE, strange) else None
        new = source is None or baseline.weights[source] < max(_UNSEEN, 2 * baseline.weight_errors[source])
        by_channel = scores[: VIEWS * len(baseline.channels)].reshape(VIEWS, -1).max(0)
        end = self._start + n_blocks * baseline.block
        return Alarm(end - length * baseline.block, end - 1, source, bool(new), baseline.channels[by_channel.argmax()])


@lru_cache(maxsize=256)
def _threshold(chances: float, freedom: float) -> float:
    """The level u that is crossed once, when each of so many chances crosses it with probability u² P(|t| > u)."""
    level = 4.0
    for _ in range(4):
        level = -float(stdtrit(freedom, min(0.5 / (chances * level**2 + 1), 0.05)))
    return level
