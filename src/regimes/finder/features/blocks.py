"""The blocks that the finder learns from: all of them, or a few long excerpts where they are too many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from regimes.engine.passes import block_sums, grid_edges
from regimes.engine.rows import Rows, offsets_of
from regimes.finder.features.moments import ViewEncoder
from regimes.runtime.arrays import Floats, Ints

_USUAL_BLOCKS, _MOST_BLOCKS, _FEWEST_BLOCKS = 1280, 4096, 256
_MOST_FEATURES = 1 << 23
_EXCERPTS = 8


@dataclass(frozen=True, eq=False)
class Blocks:
    length: int
    """Rows in a block, except the last before a gap or an end."""
    recordings: Ints
    starts: Ints
    stops: Ints
    offsets: Ints
    """For each recording, and for the end, the rows of those before it."""
    means: Floats
    """Blocks × features; NaN where nothing was observed."""
    whole: bool
    """Whether these are all the blocks of the recordings."""


def most_blocks(encoder: ViewEncoder) -> int:
    return int(np.clip(_MOST_FEATURES // len(encoder.layout.sums), _FEWEST_BLOCKS, _MOST_BLOCKS))


def block_length(n_rows: int, encoder: ViewEncoder) -> int:
    """The rows in a block, such that the blocks of the whole recording fit in bounded time and memory."""
    return max(min(-(-n_rows // _USUAL_BLOCKS), 64), -(-n_rows // most_blocks(encoder)))


def blocks_of(recordings: Sequence[Rows], encoder: ViewEncoder, length: int) -> Blocks:
    grids = [grid_edges(recording.stretches, length) for recording in recordings]
    firsts = np.cumsum([0, *(len(grid) - 1 for grid in grids)])
    whole = bool(firsts[-1] <= 2 * most_blocks(encoder))
    size = int(firsts[-1]) if whole else most_blocks(encoder) // _EXCERPTS
    parts = []
    for start in [0] if whole else np.linspace(0, firsts[-1] - size, _EXCERPTS).astype(np.int64):
        for index, (recording, grid) in enumerate(zip(recordings, grids, strict=True)):
            edges = grid[max(start - firsts[index], 0) : max(start + size + 1 - firsts[index], 0)]
            if len(edges) > 1:
                parts.append((np.full(len(edges) - 1, index), edges[:-1], edges[1:], _means(recording, encoder, edges)))
    owners, starts, stops, means = (
        np.concatenate(each) if len(each) > 1 else each[0] for each in zip(*parts, strict=True)
    )
    return Blocks(length, owners, starts, stops, offsets_of(recordings), means, whole)


def streamed_means(recording: Rows, encoder: ViewEncoder, edges: Ints) -> Iterator[Floats]:
    """The means of the blocks between `edges`, a bounded number at a time."""
    size = most_blocks(encoder)
    for first in range(0, len(edges) - 1, size):
        yield _means(recording, encoder, edges[first : first + size + 1])


def _means(recording: Rows, encoder: ViewEncoder, edges: Ints) -> Floats:
    return encoder.layout.means(block_sums(recording, edges, encoder, encoder.history, encoder.ahead))
