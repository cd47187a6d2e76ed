"""The two segments that agree in the most channels: a place to start when deletion finds nothing."""

import numpy as np

from regimes.biclusts.biclustering.coherence import Described
from regimes.runtime.arrays import Floats, Ints

MOST_SEGMENTS = 100
"""Pairs take quadratic time, so only this many segments are tried: those with the most values."""


def closest_pair(described: Described, segments: Ints, delta: float) -> tuple[Ints, Ints] | None:
    """The pair, and the channels in each of which its H is within δ. None if no pair agrees in any channel."""
    fullest = np.argsort(-described.weights[segments].sum(1), kind="stable")[:MOST_SEGMENTS]
    tried = np.sort(segments[fullest])
    slack = np.zeros((len(tried), len(tried)))
    for channel in range(described.weights.shape[1]):
        slack += np.maximum(delta - _pair_incoherence(described, tried, channel), 0)
    if not (slack := np.triu(slack, 1)).any():
        return None
    pair = tried[list(np.unravel_index(slack.argmax(), slack.shape))]
    agrees = [
        _pair_incoherence(described, pair, channel)[0, 1] <= delta for channel in range(described.weights.shape[1])
    ]
    return pair, np.flatnonzero(agrees)


def _pair_incoherence(described: Described, segments: Ints, channel: int) -> Floats:
    """Segments × segments: the H of each pair in one channel, infinite unless both observed it."""
    vectors, weights = described.vectors[segments, channel], described.weights[segments, channel]
    products = vectors @ vectors.T
    distances = np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)
    # The union lies between the two, nearer to the one with more values.
    shares = weights[:, None] / np.maximum(weights[:, None] + weights, 1e-300)
    return np.where(np.outer(weights, weights) > 0, distances * (shares**2 + shares.T**2) / 2, np.inf)
