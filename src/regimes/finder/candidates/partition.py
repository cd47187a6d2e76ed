"""Segments of a level's points, and the tree that groups them."""

import numpy as np

from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

_RECENT, _MOST_STARTS = 32, 96


@kernel
def best_edges(points: Floats, penalty: float) -> Ints:
    """The edges that minimise squared error plus `penalty` a segment (PELT).

    Where nothing changes, no start is ever pruned; dropping the worst of the old ones keeps the time linear.
    """
    n, width = points.shape
    sums = np.zeros((n + 1, width))
    for point in range(n):
        for j in range(width):
            sums[point + 1, j] = sums[point, j] + points[point, j]
    best, previous = np.zeros(n + 1), np.zeros(n + 1, dtype=np.int64)
    starts, costs, alive = np.zeros(_MOST_STARTS + 1, dtype=np.int64), np.zeros(_MOST_STARTS + 1), 1
    for stop in range(1, n + 1):
        best[stop], end = np.inf, sums[stop]
        for i in range(alive):
            begin, square = sums[starts[i]], 0.0
            for j in range(width):
                square += (end[j] - begin[j]) ** 2
            costs[i] = best[starts[i]] - square / (stop - starts[i])
            if costs[i] + penalty < best[stop]:
                best[stop], previous[stop] = costs[i] + penalty, starts[i]
        worst = -1
        if alive == _MOST_STARTS:
            worst = 0
            for i in range(alive - _RECENT):
                worst = i if costs[i] > costs[worst] else worst
        kept = 0
        for i in range(alive):
            if costs[i] <= best[stop] and i != worst:
                starts[kept] = starts[i]
                kept += 1
        starts[kept], alive = stop, kept + 1
    edges, count = np.full(n + 1, n), 0
    while edges[n - count] > 0:
        edges[n - count - 1] = previous[edges[n - count]]
        count += 1
    return edges[n - count :]


def without_blurs(points: Floats, edges: Ints) -> Ints:
    """Hand each brief segment that is a mere blend of its neighbours back to them: smoothing made it."""
    means = segment_means(points, edges)
    keep, edges = np.ones(len(edges), dtype=bool), edges.copy()
    for segment in np.flatnonzero(np.diff(edges)[1:-1] <= 3) + 1:
        if not keep[segment]:
            continue
        last = segment + (segment + 2 < len(means) and edges[segment + 2] - edges[segment] <= 3)
        across, own = (
            means[last + 1] - means[segment - 1],
            points[edges[segment] : edges[last + 1]] - means[segment - 1],
        )
        shares = own @ across / (across @ across + 1e-30)
        stray = own.mean(0) - np.clip(shares.mean(), 0, 1) * across
        if stray @ stray < 0.1 * (across @ across):
            edges[segment] += np.count_nonzero(shares < 0.5)
            keep[segment + 1 : last + 2] = False
    return edges[keep]


def segment_means(points: Floats, edges: Ints) -> Floats:
    """Without the first and the last point of a longer segment, which its neighbours blur."""
    trim = np.diff(edges) >= 4
    starts, stops = edges[:-1] + trim, edges[1:] - trim
    sums = np.concatenate([np.zeros((1, points.shape[1])), np.cumsum(points, axis=0, dtype=np.float64)])
    return np.asarray((sums[stops] - sums[starts]) / (stops - starts)[:, None])


@kernel
def ward_merges(means: Floats, weights: Floats) -> tuple[Ints, Floats]:
    """Ward's merges of weighted points, by nearest-neighbour chains: (kept, absorbed) and the costs, unsorted."""
    n, width = means.shape
    means, weights = means.copy(), weights.copy()
    merges, costs = np.zeros((n - 1, 2), dtype=np.int64), np.zeros(n - 1)
    chain, length, done = np.zeros(n + 1, dtype=np.int64), 0, 0
    while done < n - 1:
        if length == 0:
            chain[0], length = 0, 1
        top, below = chain[length - 1], chain[length - 2] if length > 1 else -1
        nearest, lowest, own = -1, np.inf, means[top]
        for other in range(n):
            if other != top and weights[other] > 0:
                square, theirs = 0.0, means[other]
                for j in range(width):
                    square += (own[j] - theirs[j]) ** 2
                cost = square * weights[top] * weights[other] / (weights[top] + weights[other])
                # Rounding must not make a tie look like progress, or the chain would circle.
                cost *= 1 - 1e-12 * (other == below)
                if cost < lowest or (cost == lowest and other == below):
                    nearest, lowest = other, cost
        if nearest != below:
            chain[length], length = nearest, length + 1
            continue
        kept, absorbed = min(top, below), max(top, below)
        share = weights[absorbed] / (weights[kept] + weights[absorbed])
        for j in range(width):
            means[kept, j] += share * (means[absorbed, j] - means[kept, j])
        weights[kept], weights[absorbed] = weights[kept] + weights[absorbed], 0.0
        merges[done, 0], merges[done, 1], costs[done] = kept, absorbed, lowest
        length, done = length - 2, done + 1
    return merges, costs


def nested_groups(means: Floats, weights: Floats, most: int) -> Ints:
    """Row `k - 1` puts the points in `k` groups by Ward's rule. Group `k` is split off in row `k`."""
    merges, costs = ward_merges(means, weights.astype(np.float64))
    merges = merges[np.argsort(costs, kind="stable")]
    count = min(most, len(means))
    roots = np.arange(len(means))
    for kept, absorbed in merges[: len(means) - count].tolist():
        roots[absorbed] = kept
    while (roots != roots[roots]).any():
        roots = roots[roots]
    splits = merges[len(means) - count :][::-1]
    numbers = np.zeros(len(means), dtype=np.int64)
    numbers[splits[:, 1]] = np.arange(1, count)
    groups = np.tile(numbers[roots], (count, 1))
    for k in range(count - 1, 0, -1):
        groups[k - 1] = np.where(groups[k] == k, numbers[splits[k - 1, 0]], groups[k])
    return groups
