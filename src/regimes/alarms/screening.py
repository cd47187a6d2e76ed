"""The parts of a reference that are not normal themselves: a warm-up at its start, and an outage or two."""

import numpy as np

from regimes.engine.source import Span
from regimes.runtime.arrays import Bools, Floats

_BATCHES = 64
_LEAST_BATCH = 4
_FAR, _NEAR = 6.0, 2.0
"""Standard deviations of the batches' means: an odd stretch reaches the first, and lasts while beyond the second."""
_LONGEST_WARM_UP = 0.5
_MOST_OUTAGES, _OUTAGES_SHARE = 2, 0.12


def odd_stretches(levels: Floats) -> list[Span]:
    """The stretches of `levels` (channels × blocks) that lie far from the rest, and are too few to be a habit."""
    n_batches = min(_BATCHES, levels.shape[1] // _LEAST_BATCH)
    edges = np.arange(n_batches + 1) * levels.shape[1] // n_batches
    odd = np.zeros(n_batches, dtype=bool)
    for channel in levels:
        known = ~np.isnan(channel)
        counts = np.add.reduceat(1.0 * known, edges[:-1])
        if (counts > 0).mean() > 0.5:
            means = np.add.reduceat(np.where(known, channel, 0), edges[:-1]) / np.where(counts > 0, counts, np.nan)
            noise = float(np.nanstd(channel) / np.sqrt(counts.max()))
            odd |= _odd_batches(means, noise)
    if odd.mean() > _LONGEST_WARM_UP + _OUTAGES_SHARE:
        return []
    return [Span(int(edges[start]), int(edges[stop])) for start, stop in _runs(odd)]


def starts_apart(levels: Floats) -> bool:
    """Whether some channel starts outside all that it does in its second half, as in a warm-up that a cycle hides."""
    start, later = levels[:, : max(levels.shape[1] // _BATCHES, 1)].mean(1), levels[:, levels.shape[1] // 2 :]
    return bool(((start < np.fmin.reduce(later, 1)) | (start > np.fmax.reduce(later, 1))).any())


def _odd_batches(means: Floats, noise: float) -> Bools:
    """`noise` is what a batch's mean would stray by if its rows were independent."""
    odd = np.zeros(len(means), dtype=bool)
    longest = int(_LONGEST_WARM_UP * len(means))
    settled = _distances(means, means[longest:], noise / 4)
    if (start := settled[:2].max()) > _FAR:
        length = min(int(np.argmax(np.append(settled[1:], 0) < _NEAR)) + 1, longest)
        # A state that comes back is a regime, and a trend that goes on never settles.
        if (settled[length:] > max(start / 8, _NEAR + 1)).mean() < 0.03 and (length < longest or start > 5 * _FAR):
            odd[: min(length + length // 4 + 1, longest)] = True
    distances = np.where(odd, 0, _distances(means, means[~odd], noise / 4))
    outages = [run for run in _runs(distances > _NEAR) if distances[slice(*run)].max() > _FAR]
    if len(outages) <= _MOST_OUTAGES and sum(stop - start for start, stop in outages) <= _OUTAGES_SHARE * len(means):
        for start, stop in outages:
            odd[start:stop] = True
    return odd


def _distances(means: Floats, usual: Floats, least_spread: float) -> Floats:
    if np.isnan(usual).all():
        return np.zeros(len(means))
    low, middle, high = np.nanquantile(usual, [0.13, 0.5, 0.87])
    return np.asarray(np.nan_to_num(np.abs(means - middle) / max((high - low) / 2.25, least_spread, 1e-300)))


def _runs(flags: Bools) -> list[tuple[int, int]]:
    ends = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(ends[::2], ends[1::2], strict=True))
