"""`Scanner.segment` for a few dozen summarised blocks, without the fixed costs of a pass over a recording.

The live monitor asks for this again and again.
"""

import math
from dataclasses import dataclass

import numpy as np

from regimes.biclusts.segmentation.minimum import merge_round
from regimes.biclusts.segmentation.scan import forget_sparse, peaks, window_distances
from regimes.biclusts.segmentation.scanner import Scanner
from regimes.density.summaries import Summaries, ValueEncoder
from regimes.engine.passes import Chunk, add_runs
from regimes.runtime.arrays import Floats, Ints

_SHORTEST_BLOCK = 4


def common_block(scanner: Scanner) -> int | None:
    """The rows in a block, best such that windows are whole blocks. None where the settings need the rows."""
    first, *others = {channel.windows for channel in scanner.channels}
    block = math.gcd(first.length, first.jump, first.shift)
    block = first.jump if block < _SHORTEST_BLOCK and first.jump <= first.length else block
    return None if others or scanner.average or block < _SHORTEST_BLOCK else block


@dataclass(frozen=True, eq=False)
class PartsEncoder:
    """Blocks × parts × channels × totals: each block is cut at `offsets`, where windows end."""

    encoder: ValueEncoder
    offsets: Ints
    history: int = 0

    def __call__(self, values: Floats, chunk: Chunk) -> Floats:
        edges = np.append(np.minimum(chunk.edges[:-1, None] + self.offsets, chunk.edges[-1]), chunk.edges[-1])
        totals = self.encoder(values, Chunk(chunk.start, edges, chunk.gaps))
        return totals.reshape(-1, len(self.offsets), *totals.shape[1:])


class BlockScanner:
    def __init__(self, scanner: Scanner, block: int) -> None:
        self._windows, self._minimum, self._block = scanner.channels[0].windows, scanner.minimum, block
        blocks, rest = np.divmod(self._windows.edges(np.zeros(1, dtype=np.int64)).T, block)
        self._offsets = np.unique(rest)
        self.encoder = PartsEncoder(scanner.encoder, self._offsets)
        self._cuts = blocks * len(self._offsets) + self._offsets.searchsorted(rest)
        self._jump = self._windows.jump // block * len(self._offsets)
        self._first_peak = 1 + (self._windows.shift < self._windows.length)
        self._lows, self._spans = np.array(scanner.ranges, dtype=np.float32).T[:, :, None]
        self._thresholds = np.array([channel.threshold for channel in scanner.channels], dtype=np.float64)

    def __call__(self, totals: Floats) -> Summaries:
        """The segments of what `encoder` gave, with their edges in rows."""
        totals = np.ascontiguousarray(totals).reshape(-1, *totals.shape[2:])
        cuts = self._cuts + np.arange(0, len(totals) - self._cuts[-1, 0] + 1, self._jump)
        scores, counts = window_distances(totals, cuts)
        if counts.size and counts.min() < self._windows.length:
            for own, count in zip(scores, counts, strict=True):
                forget_sparse(own, count, self._windows.length)
        found = peaks((scores - self._lows) / self._spans, self._thresholds)
        usable = slice(self._first_peak, -1)
        edges = np.concatenate(([0], cuts[1, usable][found[usable]], [len(totals)]))
        while True:
            sums = add_runs(totals.reshape(len(totals), -1), edges).reshape(-1, *totals.shape[1:])
            blocks, parts = np.divmod(edges, len(self._offsets))
            rows = blocks * self._block + self._offsets[parts]
            lengths = rows[1:] - rows[:-1]
            short = np.count_nonzero(lengths < self._minimum)
            if len(lengths) == 1 or not short:
                return Summaries(rows, sums)
            fixed, order = edges % len(totals) == 0, lengths.argsort(kind="stable")[:short]
            edges = edges[merge_round(sums, rows, fixed, order, self._minimum)]
