"""Whether one linear filter explains the recording as well as its regimes would.

Noise with a long memory wanders, and steady tones beat, in ways that look like weak regimes. Both are linear through
and through: a forecast from the last rows leaves plain noise, and gains nothing from knowing the regime.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regimes.runtime.arrays import Bools, Floats, Ints

_ORDER = 32
_DITHER = 0.03
"""Of the spread. Without it, what is left of a pure tone is rounding error, which is not plain."""
_UNEVEN = 4.5
_GAIN, _GAIN_A_BOUNDARY = 7.0, 3.0
"""The log-likelihood that regimes gain by chance, having been chosen to fit."""


def is_linear(sample: Floats, edges: Ints, labels: Ints) -> bool:
    """`sample` is rows × channels, in unbroken runs between `edges`. `labels` are its regimes, or -1 if unsure."""
    order = int(np.clip(np.diff(edges).max() // 16, 1, _ORDER))
    runs = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    unbroken = runs[order:] == runs[:-order]
    dither = _DITHER * np.random.default_rng(0).standard_normal(len(sample))
    gain = -_GAIN - _GAIN_A_BOUNDARY * np.count_nonzero(np.diff(labels[labels >= 0]))
    for channel in sample.T:
        windows, usable = _windows(channel, dither, unbroken, order)
        if len(windows) < max(4 * order, 32):
            continue
        windows -= windows.mean(0)
        if _unevenness(windows @ _forecast(windows.T @ windows)) > _UNEVEN:
            return False
        own = labels[order:][usable]
        if np.count_nonzero(own >= 0) >= 3 * order:
            gain += _gain(windows[own >= 0], own[own >= 0])
    return bool(gain < 0)


def _gain(windows: Floats, labels: Ints) -> float:
    """The log-likelihood that the forecast gains from a level for each regime, less what any labels would give."""
    members = np.equal.outer(np.unique(labels), labels)
    sums, counts, products = members @ windows, members.sum(1), windows.T @ windows
    whole = products - np.outer(sums.sum(0), sums.sum(0)) / len(labels)
    within = products - sums.T @ (sums / counts[:, None])
    ratio = (whole[-1] @ _forecast(whole)) / (within[-1] @ _forecast(within))
    return max(float(len(labels) / 2 * np.log(ratio)) - len(members), 0.0)


def _windows(channel: Floats, dither: Floats, unbroken: Bools, order: int) -> tuple[Floats, Bools]:
    """Each row after the `order` before it, where all are there, and which rows those are."""
    known = channel[np.isfinite(channel)]
    low, middle, high = np.quantile(known if len(known) else 0, [0.05, 0.5, 0.95])
    windows = sliding_window_view(np.clip((channel - middle) / (high - low or 1) * 3, -6, 6) + dither, order + 1)
    usable = unbroken & np.isfinite(windows.sum(1))
    return windows[usable], usable


def _forecast(products: Floats) -> Floats:
    """The filter that gives the errors of the best forecast of a window's last value."""
    return np.append(-np.linalg.solve(products[:-1, :-1], products[:-1, -1]), 1)


def _unevenness(errors: Floats) -> float:
    """How many standard errors the errors' size or memory vary more from block to block than chance allows."""
    errors = np.tanh(errors / (2 * np.abs(errors).mean()))
    errors -= errors.mean()
    moments = np.array([errors[1:] ** 2, errors[1:] * errors[:-1]])
    moments = (moments - moments.mean(1, keepdims=True)) / (moments.std(1, keepdims=True) + 1e-12)
    highest, length, tails = 0.0, 4, np.maximum((moments**4).mean(1) - 3, 0)
    while (count := moments.shape[1] // length) >= 6:
        ratios = length * (moments[:, : count * length].reshape(2, count, length).mean(2) ** 2).mean(1)
        # The cube root makes a chi-square normal; a long sample must not make a trifle count.
        highest = max(highest, float(np.max((np.cbrt(ratios) - 1.04) / np.sqrt((2 + tails / length) / (9 * count)))))
        length *= 4
    return highest
