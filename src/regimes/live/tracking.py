"""Live labelling: rows in, and the labels of earlier rows out, by the code that labels whole recordings."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from regimes.engine.passes import Chunk, Encoder
from regimes.results.finding import UNASSIGNED
from regimes.runtime.arrays import Floats, Ints

_NONE = np.empty(0, dtype=np.int64)


class Settled(NamedTuple):
    """Consecutive runs of rows, counted from the start of the stretch, that follow those settled before."""

    starts: Ints = _NONE
    labels: Ints = _NONE


class Tracker(Protocol):
    """Labels one unbroken stretch after another. How the rows are cut into calls changes nothing."""

    @property
    def delay(self) -> int:
        """A row is settled once this many more have come, if not before."""

    def push(self, values: Floats) -> Settled: ...

    def flush(self) -> Settled:
        """End the stretch: settle what is left, and start afresh."""


class Labeller(Protocol):
    """Labels the blocks of a stretch from their totals, leaving at most `delay` blocks unsettled."""

    @property
    def delay(self) -> int: ...

    def push(self, totals: Floats) -> Ints:
        """Take the next blocks. Returns the labels of the oldest unsettled ones."""

    def flush(self) -> Ints:
        """The labels of all the blocks that are left. The next push starts a new stretch."""


class BlockTracker:
    """Cuts the rows into the blocks of a batch pass, and hands their summaries to a labeller."""

    _held: Floats
    _first: int
    """The row at which `_held` starts."""
    _n_history: int

    def __init__(self, encoder: Encoder, block: int, labeller: Labeller) -> None:
        self._encoder, self._block, self._labeller = encoder, block, labeller
        self._ahead: int = getattr(encoder, "ahead", 0)
        self.delay = (labeller.delay + 1) * block + self._ahead - 1
        self._restart()

    def push(self, values: Floats) -> Settled:
        self._held = np.concatenate([self._held, values]) if len(self._held) else values
        edges = np.arange(self._n_history, len(self._held) - self._ahead + 1, self._block)
        labels = self._label(edges)
        self._held = self._held.copy()  # the caller may reuse its array
        return self._settled(labels)

    def flush(self) -> Settled:
        edges = np.append(np.arange(self._n_history, len(self._held), self._block), len(self._held))
        settled = self._settled(np.concatenate([self._label(edges), self._labeller.flush()]))
        self._restart()
        return settled

    def _restart(self) -> None:
        self._held = np.empty((0, 0))
        self._first = self._n_history = self._n_settled = 0

    def _label(self, edges: Ints) -> Ints:
        if len(edges) < 2:
            return _NONE
        totals = self._encoder(self._held[: edges[-1] + self._ahead], Chunk(self._first, edges, _NONE))
        dropped = max(int(edges[-1]) - self._encoder.history, 0)
        self._held, self._first, self._n_history = self._held[dropped:], self._first + dropped, int(edges[-1]) - dropped
        return self._labeller.push(totals)

    def _settled(self, labels: Ints) -> Settled:
        first, self._n_settled = self._n_settled, self._n_settled + len(labels)
        return Settled(np.arange(first, self._n_settled) * self._block, labels)


class LastingTracker:
    """Holds a `BlockTracker`'s labels back until they have lasted `shortest` rows. Briefer runs are unassigned."""

    def __init__(self, inner: BlockTracker, block: int, shortest: int) -> None:
        self._inner, self._block, self._shortest = inner, block, shortest
        self.delay = inner.delay + shortest
        self._restart()

    def push(self, values: Floats) -> Settled:
        self._n_rows += len(values)
        return self._lasting(self._inner.push(values), ended=False)

    def flush(self) -> Settled:
        settled = self._lasting(self._inner.flush(), ended=True)
        self._restart()
        return settled

    def _restart(self) -> None:
        self._open, self._open_given, self._n_rows, self._n_settled = Settled(), False, 0, 0

    def _lasting(self, new: Settled, ended: bool) -> Settled:
        self._n_settled = min(self._n_settled + len(new.starts) * self._block, self._n_rows)
        starts, labels = map(np.concatenate, zip(self._open, new, strict=True))
        if not len(starts):
            return Settled()
        leads = np.append(True, np.diff(labels) != 0)
        starts, labels = starts[leads], labels[leads]
        lasted = np.diff(starts, append=self._n_settled) >= self._shortest
        own = slice(int(self._open_given), len(starts) - (not ended and not lasted[-1]))
        self._open, self._open_given = Settled(starts[-1:], labels[-1:]), bool(lasted[-1])
        return Settled(starts[own], np.where(lasted, labels, UNASSIGNED)[own])


class SegmentTracker:
    """For a method that labels whole segments: every `step` rows, run it on the latest rows.

    `label(values)` gives the edges of the segments and their labels. A segment is settled once it has ended at least
    `margin` rows ago. One that goes on is settled up to `wait` rows ago, by the rows that it has so far.
    """

    _pieces: list[Floats]
    _first: int
    """The row at which `_pieces` start."""
    _n_rows: int

    def __init__(
        self, label: Callable[[Floats], tuple[Ints, Ints]], *, grid: int, step: int, margin: int, wait: int
    ) -> None:
        self._label, self._grid, self._step, self._margin, self._wait = label, grid, step, margin, wait
        self.delay = wait + step - 1
        self._restart()

    def push(self, values: Floats) -> Settled:
        self._pieces.append(values.copy())
        before, self._n_rows = self._n_rows, self._n_rows + len(values)
        stops = range((before // self._step + 1) * self._step, self._n_rows + 1, self._step)
        parts = [self._settle(stop, ended=False) for stop in stops]
        return Settled(*map(np.concatenate, zip(*parts, strict=True)))

    def flush(self) -> Settled:
        settled = self._settle(self._n_rows, ended=True) if self._n_rows > self._n_settled else Settled()
        self._restart()
        return settled

    @property
    def n_unsettled(self) -> int:
        return self._n_rows - self._n_settled

    def _restart(self) -> None:
        self._pieces = []
        self._first = self._n_rows = self._n_settled = 0

    def _settle(self, stop: int, ended: bool) -> Settled:
        held = np.concatenate(self._pieces) if len(self._pieces) > 1 else self._pieces[0]
        edges, labels = self._label(held[: stop - self._first])
        starts = edges[:-1] + self._first
        firm = int(starts[starts <= stop - self._margin].max(initial=self._first))
        since, until = self._n_settled, stop if ended else max(firm, stop - self._wait, self._n_settled)
        new = (edges[1:] + self._first > since) & (starts < until) & (until > since)
        # Keep the open segment, and enough before it to find its boundary again, on the scan's own grid.
        keep = max(max(firm - self._margin, stop - 3 * self._wait) // self._grid * self._grid, self._first)
        self._pieces, self._first, self._n_settled = [held[keep - self._first :]], keep, until
        return Settled(np.maximum(starts[new], since), labels[new])


class SegmentLabeller:
    """A `SegmentTracker` whose rows are the totals of blocks, so that each row is summarised only once."""

    def __init__(self, segments: SegmentTracker) -> None:
        self._segments, self.delay = segments, segments.delay

    def push(self, totals: Floats) -> Ints:
        waiting = self._segments.n_unsettled + len(totals)
        settled = self._segments.push(totals)
        return _each(settled, waiting - self._segments.n_unsettled)

    def flush(self) -> Ints:
        waiting = self._segments.n_unsettled
        return _each(self._segments.flush(), waiting)


def _each(settled: Settled, count: int) -> Ints:
    """A label for each of the `count` rows that were settled."""
    if not count:
        return _NONE
    runs: Ints = settled.starts.searchsorted(np.arange(count) + settled.starts[0], side="right") - 1
    return settled.labels[runs]
