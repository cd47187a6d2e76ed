"""Finding the abnormal runs of each channel, a chunk at a time, and grouping them into events."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from regimes.engine.passes import Chunk, map_chunks
from regimes.engine.rows import Rows
from regimes.finder.events.limits import SHORTEST_HOLE, EventLimits
from regimes.results.finding import BriefEvent
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

SPIKE_ROWS = 5
"""The longest spike. It leaves its episode whole."""
REACH = SPIKE_ROWS + 1
"""The rows to either side that a row's verdict depends on."""
MOST_EVENTS = 10_000
_ASTRAY, _HELD, _MISSING = 1, 2, 3
_CHANNEL, _KIND, _START, _STOP, _FIRST, _PEAK = range(6)


@dataclass(frozen=True, eq=False)
class AbnormalRuns:
    """Runs × (channel, kind, start, stop, first value, farthest value). One more channel is missing when all are."""

    table: Floats
    limits: EventLimits

    @classmethod
    def of_chunk(cls, limits: EventLimits, values: Floats, chunk: Chunk) -> Floats:
        """The table for the chunk's own rows. It has the runs that touch its ends too, as they may go on."""
        bounds = np.array([limits.middles, limits.lows, limits.highs, limits.jumps, limits.holds, limits.holes])
        bounds = np.c_[bounds, [0, -np.inf, np.inf, np.inf, np.inf, SHORTEST_HOLE]]
        series = np.empty((values.shape[1] + 1, len(values)))
        series[:-1], series[-1] = values.T, np.arange(len(values))
        absent = np.flatnonzero(np.isnan(series[0]))
        series[-1, absent[np.isnan(series[:-1, absent]).all(0)]] = np.nan
        table = _abnormal_runs(series, bounds, chunk.edges[0], chunk.edges[-1], SPIKE_ROWS)
        table[:, _START : _STOP + 1] += chunk.start
        return table

    def joined(self) -> "AbnormalRuns":
        """With the pieces of each run made one, in the order of their starts."""
        table = self.table[np.lexsort([self.table[:, _START], self.table[:, _CHANNEL]])]
        if not len(table):
            return self
        goes_on = (table[1:, : _KIND + 1] == table[:-1, : _KIND + 1]).all(1) & (table[1:, _START] == table[:-1, _STOP])
        leads, runs = np.flatnonzero(np.r_[True, ~goes_on]), np.cumsum(np.r_[True, ~goes_on])
        whole = table[leads]
        whole[:, _STOP] = np.maximum.reduceat(table[:, _STOP], leads)
        sizes = np.abs(table[:, _PEAK] - np.append(self.limits.middles, 0)[table[:, _CHANNEL].astype(np.int64)])
        whole[:, _PEAK] = table[np.lexsort([-sizes, runs])[leads], _PEAK]
        return AbnormalRuns(whole[np.argsort(whole[:, _START], kind="stable")], self.limits)

    @property
    def needed(self) -> Floats:
        """The length at which each run is an event."""
        least = np.array([np.ones_like(self.limits.holds), self.limits.holds, self.limits.holes])
        least = np.c_[least, [1, np.inf, SHORTEST_HOLE]]
        return np.asarray(least[self.table[:, _KIND].astype(np.int64) - 1, self.table[:, _CHANNEL].astype(np.int64)])

    @property
    def starts(self) -> Ints:
        return self.table[:, _START].astype(np.int64)

    @property
    def stops(self) -> Ints:
        return self.table[:, _STOP].astype(np.int64)

    @property
    def missing(self) -> Bools:
        return np.asarray(self.table[:, _KIND] == _MISSING)

    def take(self, runs: Ints | Bools) -> "AbnormalRuns":
        return AbnormalRuns(self.table[runs], self.limits)

    def onsets(self) -> Iterator[tuple[int, "AbnormalRuns"]]:
        """The runs that are known to be events, cut off at the row that showed it, in groups with that row."""
        known = self.starts + np.maximum(self.needed, SPIKE_ROWS + 1).clip(max=1 << 62).astype(np.int64)
        table = self.table.copy()
        table[:, _STOP] = np.minimum(table[:, _STOP], known)
        is_event = self.stops - self.starts >= self.needed
        for row in np.unique(known[is_event]).tolist():
            yield row, AbnormalRuns(table[is_event & (known == row)], self.limits)

    def longest(self, count: int) -> "AbnormalRuns":
        return self.take(np.sort(np.argsort(self.starts - self.stops, kind="stable")[:count]))

    def ruled_out(self, channels: Ints, stay: float) -> Ints:
        """The edges of the spans that no regime can hold.

        These are holes, and events longer than a spike in half of the defining `channels`. Any channel can rule out a
        span by leaving its range for a while, but not for a typical `stay`: it has then just gone its own way.
        """
        own, lengths = self.table[:, _CHANNEL], self.stops - self.starts
        lasts = (lengths > SPIKE_ROWS) & ~self.missing & np.isin(own, channels)
        alone = (self.table[:, _KIND] == _ASTRAY) & (lengths >= SHORTEST_HOLE) & (lengths < stay / 2)
        votes = np.where(alone | (own == len(self.limits.holds)), 2 * len(channels) + 1, 2 * lasts)
        rows, places = np.unique(np.r_[self.starts, self.stops], return_inverse=True)
        inside = np.cumsum(np.bincount(places, np.r_[votes, -votes], len(rows))) >= max(len(channels), 1)
        return np.asarray(rows[np.diff(inside, prepend=False)])

    def events(self, channels: tuple[str, ...], recording: int = 0, *, at_onset: bool = False) -> Iterator[BriefEvent]:
        """Runs of one kind that overlap are one event. `at_onset` takes its size from its first row, not its peak."""
        table = self.table[self.table[:, _CHANNEL] < len(channels)]
        own, value = table[:, _CHANNEL].astype(np.int64), table[:, _FIRST if at_onset else _PEAK]
        sizes = np.abs(value - self.limits.middles[own]) / (self.limits.spreads[own] + 1e-300)
        brief, off = table[:, _STOP] - table[:, _START] <= SPIKE_ROWS, value == 0
        kinds = np.select(
            [(table[:, _KIND] == _ASTRAY) & brief, (table[:, _KIND] == _MISSING) | off, table[:, _KIND] == _HELD],
            ["spike", "outage", "frozen"],
            "out of range",
        )
        for kind in np.unique(kinds).tolist():
            runs = np.flatnonzero(kinds == kind)
            reached = np.maximum.accumulate(table[runs, _STOP])
            for together in np.split(runs, np.flatnonzero(table[runs[1:], _START] >= reached[:-1]) + 1):
                ranked = together[np.argsort(-sizes[together], kind="stable")]
                start, stop = int(table[together[0], _START]), int(table[together, _STOP].max())
                names, size = tuple(dict.fromkeys(channels[each] for each in own[ranked])), float(sizes[ranked[0]])
                known = None if np.isnan(value[ranked[0]]) else float(value[ranked[0]])
                yield BriefEvent(kind, start, stop, recording, names, size if size < 1e200 else None, known)


def abnormal_runs(recording: Rows, limits: EventLimits) -> AbnormalRuns:
    """Those of a whole recording that are long enough to be events."""
    edges = np.append(np.arange(0, recording.n_rows, 1024), recording.n_rows)
    parts = map_chunks(recording, edges, partial(AbnormalRuns.of_chunk, limits), REACH, "Looking for events", REACH)
    runs = AbnormalRuns(np.concatenate(list(parts)), limits).joined()
    return runs.take(runs.stops - runs.starts >= runs.needed)


@kernel
def _abnormal_runs(series: Floats, bounds: Floats, first: int, last: int, spike_rows: int) -> Floats:
    """A row is astray (1), held (2), missing (3) or none of these. A held row repeats the one before it."""
    table, count, n = np.zeros((64, 6)), 0, series.shape[1]
    kinds = np.zeros(n + 1, dtype=np.uint8)
    for channel in range(len(series)):
        row = series[channel]
        middle, low, high, jump = bounds[0, channel], bounds[1, channel], bounds[2, channel], bounds[3, channel]
        can_freeze, jumps = bounds[4, channel] < np.inf, 0
        for i in range(n):
            kinds[i] = 3 if row[i] != row[i] else 1 if row[i] < low or row[i] > high else 0
        for i in range(1, n):
            jumps += abs(row[i] - row[i - 1]) > jump
        for i in range(1, n if jumps else 0):
            step = abs(row[i] - row[i - 1])
            for back in range(i + 1, min(i + spike_rows + 1, n) if step > jump and kinds[i - 1] != 1 else 0):
                if abs(row[back] - row[i - 1]) < step / 3:
                    for j in range(i, back):
                        kinds[j] = max(kinds[j], 1)
                    break
        for i in range(1, n if can_freeze else 0):
            kinds[i] = 2 if kinds[i] == 0 and row[i] == row[i - 1] else kinds[i]
        start = first
        while start < last:
            kind, stop = kinds[start], start + 1
            while stop < last and kinds[stop] == kind:
                stop += 1
            least = 1 if kind == 1 else bounds[4 if kind == 2 else 5, channel]
            if kind and (stop - start >= least or start == first or stop == last):
                if count == len(table):
                    table = np.concatenate((table, table))
                peak = row[start]
                for i in range(start, stop):
                    peak = row[i] if abs(row[i] - middle) > abs(peak - middle) else peak
                out, count = table[count], count + 1
                out[0], out[1], out[2], out[3], out[4], out[5] = channel, kind, start, stop, row[start], peak
            start = stop
    return table[:count]
