"""Bimax (Prelić et al. 2006): the all-ones blocks to which no row or column can be added.

A block is named by its columns, and reached from one parent only: add a column to the right of the last one added,
take every column that then comes for free, and drop the result if a free one lies to the left (Uno et al. 2004).
"""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from regimes.biclusterers.block import MatrixBlock
from regimes.runtime.arrays import Bools, Ints
from regimes.runtime.progress import report

# Blocks with too few columns are only steps on the way, and there can be exponentially many of them.
_MOST_NARROW_STEPS = 50_000


class Enumeration(NamedTuple):
    blocks: list[MatrixBlock]
    """The largest by area, largest first."""
    visited: int
    complete: bool
    """Whether every maximal block was visited."""


class _Branches(NamedTuple):
    """A block, and the columns that may extend it: those that keep the most rows come last."""

    columns: Bools
    width: int
    candidates: list[int]
    heights: list[int]


def bimax(
    ones: Bools, min_rows: int = 2, min_columns: int = 2, max_blocks: int = 1000, keep: int | None = None
) -> Enumeration:
    """Visit up to `max_blocks` maximal blocks, following the largest first, and return the `keep` largest."""
    if ones.shape[1] > max(len(ones), 64):
        found = bimax(ones.T, min_columns, min_rows, max_blocks, keep)
        return found._replace(blocks=[MatrixBlock(block.columns, block.rows) for block in found.blocks])
    bits, every_row = _packed(ones.T), _packed(np.ones((1, len(ones)), dtype=bool))[0]

    def rows_of(columns: Bools) -> Ints:
        return np.asarray(np.bitwise_and.reduce(bits[columns], axis=0) & every_row)

    blocks: list[tuple[int, Bools]] = []
    waiting: list[tuple[int, int, _Branches]] = []
    tickets = count()

    def schedule(branches: _Branches, at_once: bool = False) -> None:
        if branches.candidates:
            area = ones.size + 1 if at_once else branches.heights[-1] * (branches.width + 1)
            heapq.heappush(waiting, (-area, next(tickets), branches))

    def visit(columns: Bools, added: int, height: int) -> None:
        heights = np.bitwise_count(bits & rows_of(columns)).sum(axis=1, dtype=np.int64)
        closed = heights == height
        if added > 0 and not np.array_equal(closed[:added], columns[:added]):
            return
        width = int(np.count_nonzero(closed))
        if width >= min_columns:
            blocks.append((height * width, closed))
        candidates = np.flatnonzero((heights >= min_rows) & ~closed)
        candidates = candidates[candidates > added]
        # A candidate needs enough others to its right to reach the minimum width.
        candidates = candidates[: max(len(candidates) + 1 - max(min_columns - width, 1), 0)]
        candidates = candidates[np.argsort(heights[candidates], kind="stable")]
        # Areas mostly shrink on the way to the minimum width, so go straight there.
        schedule(_Branches(closed, width, candidates.tolist(), heights[candidates].tolist()), width < min_columns)

    if len(ones) >= min_rows:
        visit(np.zeros(len(bits), dtype=bool), -1, len(ones))
    narrow_steps = 0
    while waiting and len(blocks) < max_blocks and narrow_steps < _MOST_NARROW_STEPS:
        branches = heapq.heappop(waiting)[2]
        columns, added = branches.columns.copy(), branches.candidates.pop()
        columns[added] = True
        height = branches.heights.pop()
        schedule(branches)
        visit(columns, added, height)
        narrow_steps += branches.width + 1 < min_columns
        report("Enumerating", max(len(blocks) / max_blocks, narrow_steps / _MOST_NARROW_STEPS))

    largest = [columns for _, columns in sorted(blocks, key=lambda block: -block[0])[:keep]]
    found_blocks = [MatrixBlock(_unpacked(rows_of(columns)), np.flatnonzero(columns)) for columns in largest]
    return Enumeration(found_blocks, len(blocks), not waiting)


def _packed(flags: Bools) -> Ints:
    """Each row of `flags` as 64-bit words."""
    packed = np.packbits(np.ascontiguousarray(flags), axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)


def _unpacked(words: Ints) -> Ints:
    return np.flatnonzero(np.unpackbits(words.view(np.uint8)).view(bool))
