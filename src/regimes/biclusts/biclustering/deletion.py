"""BiclusTS's Algorithm 2: delete the most divergent segment or channel until H is within δ."""

from collections.abc import Iterator

import numpy as np

from regimes.biclusts.biclustering.coherence import Described
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

MANY = 100
"""Above this many segments or channels, multiple deletion takes over."""
_BATCH_SHARE = 0.2


def deletions(
    described: Described, segments: Ints, channels: Ints, delta: float, multiple: bool
) -> Iterator[tuple[Ints, Ints]]:
    """The segments and channels left at each step, from the start to the first with H ≤ δ.

    Multiple deletion takes, of the kind that holds the worst, all that are worse than the worst of the other kind,
    up to a fifth of them. That follows single deletion closely, in a logarithmic number of steps.
    """
    observed = described.observed(segments, channels)
    segments, channels = segments[observed.any(1)], channels[observed.any(0)]
    divergences = described.divergences(segments, channels)
    while len(segments):
        yield segments, channels
        incoherence, by_segment, by_channel = _margins(divergences, described.weights, segments, channels)
        worst_segment, worst_channel = by_segment.max(), by_channel.max()
        if len(segments) == 1 or (incoherence <= delta and max(worst_segment, worst_channel) < np.inf):
            return
        if worst_channel > worst_segment and len(channels) > 1:
            # The unions of the other channels stay as they are.
            kept = _survivors(by_channel, worst_segment, multiple)
            channels, divergences = channels[kept], divergences.take(kept, axis=1)
        else:
            segments = segments[_survivors(by_segment, worst_channel, multiple)]
            divergences = described.divergences(segments, channels)


def _survivors(scores: Floats, rival: float, multiple: bool) -> Ints:
    kept = np.ones(len(scores), dtype=bool)
    kept[scores.argmax()] = False
    if multiple and len(scores) > MANY:
        rank = max(int((1 - _BATCH_SHARE) * len(scores)), MANY - 1)
        kept &= scores <= max(rival, np.partition(scores, rank)[rank])
    return kept.nonzero()[0]


@kernel
def _margins(divergences: Floats, weights: Floats, segments: Ints, channels: Ints) -> tuple[float, Floats, Floats]:
    """H, and the mean divergence of each segment and channel: infinite where there is nothing to compare."""
    by_segment, by_channel = np.zeros(segments.size), np.zeros(channels.size)
    channel_cells, total, cells = np.zeros(channels.size), 0.0, 0
    for i in range(segments.size):
        own, own_cells = 0.0, 0
        for j in range(channels.size):
            seen = weights[segments[i], channels[j]] > 0
            own += divergences[i, j]
            by_channel[j] += divergences[i, j]
            own_cells += seen
            channel_cells[j] += seen
        by_segment[i] = own / own_cells if own_cells else np.inf
        total, cells = total + own, cells + own_cells
    for j in range(channels.size):
        by_channel[j] = by_channel[j] / channel_cells[j] if channel_cells[j] > 1 else np.inf
    return total / max(cells, 1), by_segment, by_channel
