"""Live labelling: rows in, and the labels of earlier rows out, by the code that labels whole recordings."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from regimes.engine.buffering import BlockBuffer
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

    def __init__(self, encoder: Encoder, block: int, labeller: Labeller) -> None:
        ahead: int = getattr(encoder, "ahead", 0)
        self._encoder, self._block, self._labeller = encoder, block, labeller
        self._buffer = BlockBuffer(block, encoder.history, ahead)
        self._n_settled = 0
        self.delay = (labeller.delay + 1) * block + ahead - 1

    def push(self, values: Floats) -> Settled:
        return self._settled(self._label(self._buffer.push(values)))

    def flush(self) -> Settled:
        settled = self._settled(np.concatenate([self._label(self._buffer.flush()), self._labeller.flush()]))
        self._n_settled = 0
        return settled

    def _label(self, blocks: tuple[Floats, Chunk] | None) -> Ints:
        return _NONE if blocks is None else self._labeller.push(self._encoder(*blocks))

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


SegmentLabeller: TypeAlias = Callable[[Floats, int, int], tuple[Ints, Ints]]
"""Takes the latest rows, the number of their first, and that of the first which is not settled.

Returns the edges and the labels of the segments, from the one that holds that row on.
"""


class SegmentTracker:
    """For a method that labels whole segments: every `step` rows, run it on the latest rows.

    `new_labeller()` makes a `SegmentLabeller` for each stretch. A segment is settled once it has ended at least
    `margin` rows ago. One that goes on is settled up to `wait` rows ago, by the rows that it has so far.
    """

    _pieces: list[Floats]
    _first: int
    """The row at which `_pieces` start."""
    _n_rows: int
    _label: SegmentLabeller

    def __init__(
        self, new_labeller: Callable[[], SegmentLabeller], *, grid: int, step: int, margin: int, wait: int
    ) -> None:
        self._new_labeller = new_labeller
        self._grid, self._step, self._margin, self._wait = grid, step, margin, wait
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

    def _restart(self) -> None:
        self._pieces, self._label = [], self._new_labeller()
        self._first = self._n_rows = self._n_settled = 0

    def _settle(self, stop: int, ended: bool) -> Settled:
        held = np.concatenate(self._pieces) if len(self._pieces) > 1 else self._pieces[0]
        edges, labels = self._label(held[: stop - self._first], self._first, self._n_settled)
        starts = edges[:-1]
        firm = int(starts[starts <= stop - self._margin].max(initial=self._first))
        since, until = self._n_settled, stop if ended else max(firm, stop - self._wait, self._n_settled)
        new = (starts < until) & (until > since)
        # Keep the open segment, and enough before it to find its boundary again, on the scan's own grid.
        keep = max(max(firm - self._margin, stop - 3 * self._wait) // self._grid * self._grid, self._first)
        self._pieces, self._first, self._n_settled = [held[keep - self._first :]], keep, until
        return Settled(np.maximum(starts[new], since), labels[new])
