"""Whether one linear filter turns each channel into plain noise.

Noise with a long memory wanders, and steady tones beat, in ways that look like weak regimes. Both are linear through
and through, which a recording with regimes seldom is.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regimes.runtime.arrays import Bools, Floats, Ints

_ORDER = 32
_DITHER = 0.03
"""Of the spread. Without it, what is left of a pure tone is rounding error, which is not plain."""
_UNEVEN = 4.5


def is_linear(sample: Floats, edges: Ints) -> bool:
    """`sample` is rows × channels, in unbroken runs between `edges`."""
    order = int(np.clip(np.diff(edges).max() // 8, 1, _ORDER))
    runs = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    unbroken = runs[order:] == runs[:-order]
    dither = _DITHER * np.random.default_rng(0).standard_normal(len(sample))
    return all(_unevenness(_surprises(channel, dither, unbroken, order)) < _UNEVEN for channel in sample.T)


def _surprises(channel: Floats, dither: Floats, unbroken: Bools, order: int) -> Floats:
    """The errors of the best linear forecast, squashed into (-1, 1)."""
    known = channel[np.isfinite(channel)]
    if len(known) < 4 * order:
        return np.zeros(0)
    low, middle, high = np.quantile(known, [0.05, 0.5, 0.95])
    scaled = np.clip((channel - middle) / (high - low or 1) * 3, -6, 6) + dither
    windows = sliding_window_view(scaled, order + 1)[unbroken]
    windows = windows[np.isfinite(windows.sum(1))]
    if len(windows) < 4 * order:
        return np.zeros(0)
    windows -= windows.mean(0)
    products = windows.T @ windows
    errors = windows @ np.append(-np.linalg.solve(products[:-1, :-1], products[:-1, -1]), 1)
    return np.asarray(np.tanh(errors / (2 * np.abs(errors).mean())))


def _unevenness(errors: Floats) -> float:
    """How many standard errors the errors' level, size or memory vary more from block to block than chance allows."""
    if len(errors) < 32:
        return 0.0
    moments = np.array([errors[1:], errors[1:] ** 2, errors[1:] * errors[:-1]])
    moments = (moments - moments.mean(1, keepdims=True)) / (moments.std(1, keepdims=True) + 1e-12)
    highest, length, tails = 0.0, 4, np.maximum((moments**4).mean(1) - 3, 0)
    while (count := moments.shape[1] // length) >= 6:
        ratios = length * (moments[:, : count * length].reshape(3, count, length).mean(2) ** 2).mean(1)
        # The cube root makes a chi-square normal; a long sample must not make a trifle count.
        highest = max(highest, float(np.max((np.cbrt(ratios) - 1.04) / np.sqrt((2 + tails / length) / (9 * count)))))
        length *= 4
    return highest
