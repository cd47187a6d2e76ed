"""The blocks that the finder learns from: all of them, or a few long excerpts where they are too many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from regimes.engine.passes import block_sums, map_chunks
from regimes.engine.rows import Rows, offsets_of
from regimes.finder.features.holes import fill_holes, learnable, long_hole
from regimes.finder.features.levels import LevelEncoder
from regimes.finder.features.moments import ViewEncoder
from regimes.runtime.arrays import Bools, Floats, Ints

FeatureEncoder: TypeAlias = ViewEncoder | LevelEncoder

_USUAL_BLOCKS, _MOST_BLOCKS, _FEWEST_BLOCKS = 1280, 4096, 256
_MOST_FEATURES = 1 << 23
EXCERPTS = 8


class BlockGrid:
    """Blocks of `length` rows that start afresh after each gap. It holds nothing that grows with the rows."""

    def __init__(self, recording: Rows, length: int) -> None:
        self._length, self._stretches = length, np.r_[0, recording.gaps, recording.n_rows].astype(np.int64)
        self.firsts: Ints = np.r_[0, np.cumsum(-(-np.diff(self._stretches) // length))]
        """The first block of each unbroken stretch, and then the number of blocks."""

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def rows(self, blocks: Ints) -> Ints:
        """Where each of these blocks starts. The block after the last starts at the end."""
        stretch = np.searchsorted(self.firsts, blocks, side="right") - 1 if len(self.firsts) > 2 else 0
        starts = self._stretches[stretch] + (blocks - self.firsts[stretch]) * self._length
        return np.asarray(np.minimum(starts, self._stretches[-1]))

    def fresh(self, start: int, stop: int) -> Bools:
        """Whether each of the blocks `[start, stop)` starts a stretch."""
        flags = np.zeros(stop - start, dtype=bool)
        flags[self.firsts[slice(*np.searchsorted(self.firsts, [start, stop]))] - start] = True
        return flags


@dataclass(frozen=True, eq=False)
class Blocks:
    """Blocks of some recordings, whose rows are counted end to end."""

    encoder: FeatureEncoder
    length: int
    """Rows in a block, except the last before a gap or an end."""
    offsets: Ints
    """For each recording, and for the end, the rows of those before it."""
    all_starts: Ints
    all_stops: Ints
    all_fresh: Bools
    """Whether a block does not follow on from the one before."""
    means: Floats
    """Blocks × features; NaN where nothing was observed."""
    whole: bool
    """Whether these are all the blocks of the recordings."""

    @cached_property
    def kept(self) -> Ints:
        """The blocks that are learned from, which leaves out those in long holes."""
        levels = self.means[:, self.encoder.layout.starts[: self.encoder.n_channels]]
        return np.flatnonzero(learnable(levels, long_hole(self.length)))

    @cached_property
    def starts(self) -> Ints:
        return self.all_starts[self.kept]

    @cached_property
    def fresh(self) -> Bools:
        return np.asarray(self.all_fresh[self.kept] | (np.diff(self.kept, prepend=-2) > 1))

    def filled(self) -> Floats:
        """The features of the kept blocks, without holes."""
        filled = self.means[self.kept]
        fill_holes(filled)
        return filled

    def holding(self, rows: Ints) -> Ints:
        """For each row, its place among the kept blocks, or -1."""
        places = np.searchsorted(self.starts, rows, side="right") - 1
        return np.where(rows < self.all_stops[self.kept][places], places, -1)

    def by_recording(self) -> list[Floats | None]:
        return [*np.split(self.means, np.searchsorted(self.all_starts, self.offsets[1:-1]))]

    @property
    def middles(self) -> Ints:
        return (self.starts + self.all_stops[self.kept]) // 2


def most_blocks(encoder: FeatureEncoder) -> int:
    return int(np.clip(_MOST_FEATURES // len(encoder.layout.sums), _FEWEST_BLOCKS, _MOST_BLOCKS))


def block_length(n_rows: int, encoder: FeatureEncoder) -> int:
    """The rows in a block, such that the blocks of the whole recording fit in bounded time and memory."""
    return max(min(-(-n_rows // _USUAL_BLOCKS), 64), -(-n_rows // most_blocks(encoder)))


def blocks_of(recordings: Sequence[Rows], encoder: FeatureEncoder, length: int) -> Blocks:
    grids, offsets = [BlockGrid(recording, length) for recording in recordings], offsets_of(recordings)
    firsts = np.cumsum([0, *map(len, grids)])
    whole = bool(firsts[-1] <= 2 * most_blocks(encoder))
    size = int(firsts[-1]) if whole else most_blocks(encoder) // EXCERPTS
    parts = []
    for start in [0] if whole else np.linspace(0, firsts[-1] - size, EXCERPTS).astype(np.int64):
        for recording, grid, first, offset in zip(recordings, grids, firsts, offsets, strict=False):
            low, high = np.clip([start - first, start + size - first], 0, len(grid))
            if low < high:
                edges, fresh = grid.rows(np.arange(low, high + 1)), grid.fresh(low, high)
                fresh[0] = True
                parts.append((edges[:-1] + offset, edges[1:] + offset, fresh, block_means(recording, encoder, edges)))
    starts, stops, fresh, means = (
        np.concatenate(each) if len(each) > 1 else each[0] for each in zip(*parts, strict=True)
    )
    return Blocks(encoder, length, offsets, starts, stops, fresh, means, whole)


def streamed_means(recording: Rows, encoder: FeatureEncoder, edges: Ints) -> Iterator[Floats]:
    """The means of the blocks between `edges`, a bounded number at a time."""
    size = most_blocks(encoder)
    for first in range(0, len(edges) - 1, size):
        yield block_means(recording, encoder, edges[first : first + size + 1])


def block_means(recording: Rows, encoder: FeatureEncoder, edges: Ints) -> Floats:
    if isinstance(encoder, LevelEncoder) and edges[-1] - edges[0] == len(edges) - 1:
        # Blocks of one row have nothing to add up.
        return np.concatenate(list(map_chunks(recording, edges, encoder.each_row, encoder.history)))
    return encoder.layout.means(block_sums(recording, edges, encoder, encoder.history, encoder.ahead))
