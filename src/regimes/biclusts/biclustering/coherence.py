"""The coherence H of a set of segments in a set of channels."""

from dataclasses import dataclass

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel


@dataclass(frozen=True, eq=False)
class Described:
    """Segments as vectors. A divergence is a squared distance, and a union is a weighted mean."""

    vectors: Floats
    """Segments × channels × components, float64."""
    weights: Floats
    """Segments × channels: the values observed. A cell with none takes no part in H."""

    def union(self, segments: Ints, channels: Ints) -> Floats:
        """Channels × components."""
        return _union(self.vectors, self.weights, segments, channels)

    def divergences(self, segments: Ints, channels: Ints, union: Floats | None = None) -> Floats:
        """Segments × channels: each cell's divergence from `union`, by default their own; 0 where unobserved."""
        union = self.union(segments, channels) if union is None else union
        return _divergences(self.vectors, self.weights, segments, channels, union)

    def observed(self, segments: Ints, channels: Ints) -> Bools:
        return self.weights[segments][:, channels] > 0

    def incoherence(self, segments: Ints, channels: Ints) -> float:
        """H: the mean divergence of the observed cells."""
        return float(self.divergences(segments, channels).sum() / max(self.observed(segments, channels).sum(), 1))

    def distances(self, channels: Ints, union: Floats) -> Floats:
        """Every segment's mean divergence from `union`; infinite where none of the channels was observed."""
        everything = np.arange(len(self.weights))
        seen = self.observed(everything, channels).sum(1)
        return np.where(seen > 0, self.divergences(everything, channels, union).sum(1) / np.maximum(seen, 1), np.inf)


@dataclass(frozen=True, eq=False)
class Bicluster:
    segments: Ints
    channels: Ints
    incoherence: float


@kernel
def _union(vectors: Floats, weights: Floats, segments: Ints, channels: Ints) -> Floats:
    union, totals = np.zeros((channels.size, vectors.shape[2])), np.zeros(channels.size)
    for segment in segments:
        for j in range(channels.size):
            vector, weight, mean = vectors[segment, channels[j]], weights[segment, channels[j]], union[j]
            totals[j] += weight
            for k in range(vector.size):
                mean[k] += weight * vector[k]
    for j in range(channels.size):
        for k in range(union.shape[1]):
            union[j, k] /= max(totals[j], 1e-300)
    return union


@kernel
def _divergences(vectors: Floats, weights: Floats, segments: Ints, channels: Ints, union: Floats) -> Floats:
    divergences = np.zeros((segments.size, channels.size))
    for i in range(segments.size):
        for j in range(channels.size):
            if weights[segments[i], channels[j]] > 0:
                vector, mean, total = vectors[segments[i], channels[j]], union[j], 0.0
                for k in range(vector.size):
                    total += (vector[k] - mean[k]) ** 2
                divergences[i, j] = total
    return divergences
