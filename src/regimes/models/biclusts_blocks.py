"""BiclusTS's labels for a few dozen blocks, without the fixed costs of a pass over a recording.

The monitor asks for these again and again. It is `biclusts_live.classified` for the usual settings, on summaries.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regimes.biclustering.segments import Prototype
from regimes.density.passes import Chunk
from regimes.density.summaries import ValueEncoder, add_runs
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel
from regimes.segmentation.minimum import _merge
from regimes.segmentation.scan import _window_distances
from regimes.segmentation.scanner import Scanner

_SHORTEST_BLOCK = 4


def common_block(scanner: Scanner, description: str) -> int | None:
    """The rows in a block, best such that windows are whole blocks. None where the settings need the rows."""
    first, *others = {channel.windows for channel in scanner.channels}
    block = math.gcd(first.length, first.jump, first.shift)
    block = first.jump if block < _SHORTEST_BLOCK and first.jump <= first.length else block
    return None if others or scanner.average or description != "distribution" or block < _SHORTEST_BLOCK else block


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


class BlockClassifier:
    def __init__(self, scanner: Scanner, known: Sequence[Prototype], overlap: bool, block: int) -> None:
        self._windows, self._minimum, self._block = scanner.channels[0].windows, scanner.minimum, block
        blocks, rest = np.divmod(self._windows.edges(np.zeros(1, dtype=np.int64)).T, block)
        self._offsets = np.unique(rest)
        self.encoder = PartsEncoder(scanner.encoder, self._offsets)
        self._cuts = blocks * len(self._offsets) + self._offsets.searchsorted(rest)
        self._jump = self._windows.jump // block * len(self._offsets)
        self._first_peak = 1 + (self._windows.shift < self._windows.length)
        self._scales = np.c_[scanner.ranges, [channel.threshold for channel in scanner.channels]].astype(np.float32)
        # A segment takes the first regime that it is near: in the order found or, in an overlap, the lowest id.
        known = sorted(known, key=lambda prototype: prototype.regime) if overlap else known
        self._regimes = np.array([*(prototype.regime for prototype in known), -1])
        self._radii = np.array([prototype.radius for prototype in known], dtype=np.float64)
        width = max(len(basis.table) for basis in scanner.encoder.bases)
        self._unions = np.full((len(known), len(scanner.channels), width), np.nan)
        for union, prototype in zip(self._unions, known, strict=True):
            union[prototype.channels] = prototype.union

    def __call__(self, totals: Floats) -> tuple[Ints, Ints]:
        """The edges of the segments, to the nearest block, and their labels."""
        totals = np.ascontiguousarray(totals).reshape(-1, *totals.shape[2:])
        cuts = self._cuts + np.arange(0, len(totals) - self._cuts[-1, 0] + 1, self._jump)
        scores, counts = _window_distances(totals, cuts)
        if counts.size and counts.min() < self._windows.length:
            for own, count in zip(scores, counts, strict=True):
                own[2 * count < np.median(count[count > 0] if count.any() else 1)] = np.nan
        edges = _peak_edges(scores, self._scales, cuts[1], self._first_peak, len(totals))
        while True:
            sums = add_runs(totals.reshape(len(totals), -1), edges).reshape(-1, *totals.shape[1:])
            blocks, parts = np.divmod(edges, len(self._offsets))
            rows = blocks * self._block + self._offsets[parts]
            lengths = rows[1:] - rows[:-1]
            short = np.count_nonzero(lengths < self._minimum)
            if len(lengths) == 1 or not short:
                labels = self._regimes[_first_near(sums, self._unions, self._radii)]
                return (rows + (self._block - 1) // 2) // self._block, labels
            fixed, order = edges % len(totals) == 0, lengths.argsort(kind="stable")[:short]
            edges = edges[_merge(sums, rows, fixed, order, self._minimum)]


@kernel
def _peak_edges(scores: Floats, scales: Floats, places: Ints, first: int, n_blocks: int) -> Ints:
    """0, the `places` of the pairs at which any channel peaks, and the end. `scales` is (low, span, threshold)."""
    edges, count = np.zeros(len(places) + 2, dtype=np.int64), 1
    levels = np.empty(scores.shape, dtype=np.float32)
    for channel in range(len(scores)):
        for pair in range(len(places)):
            height = (scores[channel, pair] - scales[channel, 0]) / scales[channel, 1]
            levels[channel, pair] = np.rint(height * np.float32(1e5)) / np.float32(1e5) if height == height else -1
    for pair in range(first, len(places) - 1):
        for channel in range(len(scores)):
            level = levels[channel, pair]
            if level > 0 and level >= max(levels[channel, pair - 1], levels[channel, pair + 1], scales[channel, 2]):
                edges[count], count = places[pair], count + 1
                break
    edges[count] = n_blocks
    return edges[: count + 1]


@kernel
def _first_near(sums: Floats, unions: Floats, radii: Floats) -> Ints:
    """For each segment, the first union within its radius, or -1. A union is NaN outside its channels."""
    nearest = np.full(len(sums), -1, dtype=np.int64)
    for segment in range(len(sums)):
        out_of_range = False
        for cell in sums[segment]:
            out_of_range |= 2 * cell[1] > cell[0]
        for regime in range(0 if out_of_range else len(unions)):
            total, seen = 0.0, 0
            for channel in range(sums.shape[1]):
                cell, union = sums[segment, channel], unions[regime, channel]
                if cell[0] > 0 and union[0] == union[0]:
                    seen += 1
                    for i in range(len(union)):
                        total += (cell[2 + i] / cell[0] - union[i]) ** 2
            if seen and total / seen <= radii[regime]:
                nearest[segment] = regime
                break
    return nearest
