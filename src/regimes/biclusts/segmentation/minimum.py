"""A minimum length for segments that always holds, except where two gaps leave less."""

import numpy as np

from regimes.density.summaries import Summaries
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel


def without_short_segments(segments: Summaries, gaps: Ints, minimum: int) -> Ints:
    """The edges left once each short segment has joined its more similar neighbour, the shortest first."""
    while True:
        edges, lengths = segments.edges, np.diff(segments.edges)
        fixed = np.isin(edges, np.r_[edges[0], gaps, edges[-1]])
        short = np.flatnonzero((lengths < minimum) & ~(fixed[:-1] & fixed[1:]))
        if not len(short):
            return edges
        order = short[np.argsort(lengths[short], kind="stable")]
        totals = segments.totals.astype(np.float64)
        segments = segments.regrouped(edges[merge_round(totals, edges, fixed, order, minimum)])


@kernel
def merge_round(totals: Floats, edges: Ints, fixed: Bools, order: Ints, minimum: int) -> Bools:
    """Which edges survive one round. A merged segment lives on in the entry of its first part."""
    alive = np.ones(edges.size, dtype=np.bool_)
    before, after = np.arange(-1, edges.size - 1), np.arange(1, edges.size + 1)
    for segment in order:
        end = after[segment]
        if not alive[segment] or edges[end] - edges[segment] >= minimum or (fixed[segment] and fixed[end]):
            continue
        leftward = fixed[end] or (
            not fixed[segment]
            and _distance(totals[before[segment]], totals[segment]) <= _distance(totals[segment], totals[end])
        )
        gone = segment if leftward else end
        kept = before[gone]
        for channel in range(totals.shape[1]):
            for i in range(totals.shape[2]):
                totals[kept, channel, i] += totals[gone, channel, i]
        alive[gone], after[kept], before[after[gone]] = False, after[gone], kept
    return alive


@kernel
def _distance(first: Floats, second: Floats) -> float:
    """The mean LSDD over the channels that both observed."""
    total, shared = 0.0, 0
    for channel in range(len(first)):
        if first[channel, 0] > 0 and second[channel, 0] > 0:
            shared += 1
            for i in range(2, first.shape[1]):
                total += (first[channel, i] / first[channel, 0] - second[channel, i] / second[channel, 0]) ** 2
    return total / shared if shared else 1e300
