"""`Scanner.segment` for the latest rows of a stream, which the live monitor asks for again and again.

It summarises each row once, and has none of the fixed costs of a pass over a recording.
"""

import numpy as np

from regimes.biclusts.segmentation.minimum import merge_round
from regimes.biclusts.segmentation.scan import Windows, forget_sparse, mean_scores, peaks, window_distances
from regimes.biclusts.segmentation.scanner import Scanner
from regimes.density.summaries import Summaries
from regimes.engine.passes import Chunk, add_runs
from regimes.runtime.arrays import Floats, Ints

_NONE = np.empty(0, dtype=np.int64)


class _ChannelGroup:
    """The channels that share their windows."""

    def __init__(self, scanner: Scanner, windows: Windows) -> None:
        channels = [index for index, channel in enumerate(scanner.channels) if channel.windows == windows]
        curves = [0] if scanner.average else channels
        self._windows, self._average = windows, scanner.average
        self._channels = None if len(channels) == len(scanner.channels) else np.array(channels)
        self._lows, self._spans = np.array(scanner.ranges, dtype=np.float32)[curves].T[:, :, None]
        self._thresholds = np.array([scanner.channels[curve].threshold for curve in curves], dtype=np.float64)
        self._ends = windows.edges(np.zeros(1, dtype=np.int64)).T
        self._offsets = np.unique(self._ends % windows.jump).tolist()

    def edges_within(self, start: int, stop: int) -> list[range]:
        """The rows in `[start, stop)` at which a window can start or end."""
        jump = self._windows.jump
        return [range(start + (offset - start) % jump, stop, jump) for offset in self._offsets]

    def boundaries(self, edges: Ints, totals: Floats) -> Ints:
        """The positions among `edges` at which a curve has a peak."""
        windows, first = self._windows, int(edges[0])
        starts = np.arange(first + -first % windows.jump, edges[-1] - self._ends[-1, 0] + 1, windows.jump)
        cuts = edges.searchsorted(self._ends + starts)
        scores, counts = window_distances(totals if self._channels is None else totals.take(self._channels, 1), cuts)
        if counts.size and counts.min() < windows.length:
            for own, count in zip(scores, counts, strict=True):
                forget_sparse(own, count, windows.length)
        scores = mean_scores(scores)[None] if self._average else scores
        found = peaks((scores - self._lows) / self._spans, self._thresholds)
        usable = slice(1 + (windows.shift < windows.length), -1)
        return np.asarray(cuts[1, usable][found[usable]])


class LiveScan:
    """Segments the latest rows of one unbroken stretch."""

    def __init__(self, scanner: Scanner) -> None:
        self._encoder, self._minimum = scanner.encoder, scanner.minimum
        self._groups = [_ChannelGroup(scanner, each) for each in dict.fromkeys(c.windows for c in scanner.channels)]
        self._edges: Ints = np.zeros(1, dtype=np.int64)
        self._totals: Floats | None = None

    def __call__(self, values: Floats, first: int) -> Summaries:
        """The segments of `values`, which start at row `first`. Neither that row nor their last ever goes back.

        `first` is a multiple of some channel's jump. The segments' edges count from the start of the stretch.
        """
        edges, totals = self._summarised(values, first)
        found = (group.boundaries(edges, totals).tolist() for group in self._groups)
        cuts = np.array(sorted({0, len(totals)}.union(*found)))
        while True:
            sums = add_runs(totals.reshape(len(totals), -1), cuts).reshape(-1, *totals.shape[1:])
            rows = edges[cuts]
            lengths = rows[1:] - rows[:-1]
            short = np.count_nonzero(lengths < self._minimum)
            if len(lengths) == 1 or not short:
                return Summaries(rows, sums)
            fixed, order = cuts % len(totals) == 0, lengths.argsort(kind="stable")[:short]
            cuts = cuts[merge_round(sums, rows, fixed, order, self._minimum)]

    def _summarised(self, values: Floats, first: int) -> tuple[Ints, Floats]:
        """The edges of the blocks from row `first` on, and their totals, of which only the new ones are computed."""
        done, stop, passed = int(self._edges[-1]), first + len(values), self._edges.searchsorted(first)
        parts = [] if self._totals is None else [self._totals[passed:]]
        within = (rows for group in self._groups for rows in group.edges_within(done, stop))
        new = np.array(sorted({done, stop}.union(*within)))
        if stop > done:
            parts.append(self._encoder(values[done - first :], Chunk(done, new - done, _NONE)))
        self._edges = np.concatenate([self._edges[passed:], new[1:]])
        self._totals = np.ascontiguousarray(np.concatenate(parts))
        return self._edges, self._totals
