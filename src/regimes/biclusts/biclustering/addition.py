"""The addition step, which makes a bicluster maximal as the paper's definition asks."""

import numpy as np

from regimes.biclusts.biclustering.coherence import Described
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel


def grown(described: Described, segments: Ints, channels: Ints, free: Ints, delta: float) -> tuple[Ints, Ints]:
    """Add channels and free segments, the most alike first, until no single one can join with H ≤ δ."""
    while True:
        channels = _with_channels(described, segments, channels, delta)
        distances = described.distances(channels, described.union(segments, channels))
        outside = np.setdiff1d(free[np.isfinite(distances[free])], segments, assume_unique=True)
        queue = np.concatenate([segments, outside[np.argsort(distances[outside], kind="stable")]])
        admitted = _admit(described.vectors, described.weights, queue, len(segments), channels, delta)
        if admitted.sum() == len(segments):
            return segments, channels
        segments = np.sort(queue[admitted])


def _with_channels(described: Described, segments: Ints, channels: Ints, delta: float) -> Ints:
    everything = np.arange(described.weights.shape[1])
    cells = described.observed(segments, everything).sum(0)
    excess = described.divergences(segments, everything).sum(0) - delta * cells
    # A channel seen in one segment alone is trivially coherent, and says nothing.
    outside = np.setdiff1d(everything[cells > 1], channels, assume_unique=True)
    outside = outside[np.argsort(excess[outside], kind="stable")]
    fits = excess[channels].sum() + np.cumsum(excess[outside]) <= 0
    return np.sort(np.concatenate([channels, outside[fits]]))


@kernel
def _admit(vectors: Floats, weights: Floats, queue: Ints, members: int, channels: Ints, delta: float) -> Bools:
    """Admit the first `members` of the queue, then each that keeps H ≤ δ.

    Over m vectors with sum T and sum of squares Q, the divergences from a union u add up to Q − 2u·T + m‖u‖².
    """
    plain, weighted = np.zeros((channels.size, vectors.shape[2])), np.zeros((channels.size, vectors.shape[2]))
    weight_sums, cells, squares = np.zeros(channels.size), np.zeros(channels.size), 0.0
    admitted = np.zeros(queue.size, dtype=np.bool_)
    for position in range(queue.size):
        trial_squares, excess = squares, 0.0
        for j in range(channels.size):
            vector, weight = vectors[queue[position], channels[j]], weights[queue[position], channels[j]]
            seen = 1.0 if weight > 0 else 0.0
            per_weight = 1 / max(weight_sums[j] + weight, 1e-300)
            for k in range(vector.size):
                union = (weighted[j, k] + weight * vector[k]) * per_weight
                trial_squares += seen * vector[k] ** 2
                excess += union * ((cells[j] + seen) * union - 2 * (plain[j, k] + seen * vector[k]))
            excess -= delta * (cells[j] + seen)
        if position < members or trial_squares + excess <= 0:
            admitted[position], squares = True, trial_squares
            for j in range(channels.size):
                vector, weight = vectors[queue[position], channels[j]], weights[queue[position], channels[j]]
                if weight > 0:
                    weight_sums[j] += weight
                    cells[j] += 1
                    for k in range(vector.size):
                        plain[j, k] += vector[k]
                        weighted[j, k] += weight * vector[k]
    return admitted
