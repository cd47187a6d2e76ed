"""What one linear filter leaves unexplained.

Noise with a long memory wanders, and steady tones beat, in ways that look like weak regimes. Both are linear through
and through: a forecast from the last rows leaves plain noise, whose errors are the same in every supposed regime.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regimes.finder.features.calibration import Excerpts
from regimes.runtime.arrays import Floats, Ints

ERROR_MEASURES = ("level of the errors", "size of the errors", "memory of the errors", "uneven errors")
_ORDER, _MOST_CHANNELS, _MOST_FITTED = 32, 6, 4096
_DITHER = 0.03
"""Of the spread. Without it, what is left of a pure tone is rounding error, which is not plain."""


@dataclass(frozen=True, eq=False)
class ForecastErrors:
    rows: Ints
    sums: Floats
    """Running totals, (rows + 1) × 3 × channels, of the errors' standardised level, size and memory."""
    unevenness: float
    """How many standard errors their size or memory vary more from block to block than chance allows."""

    def measures(self, starts: Ints, groups: Ints) -> Floats:
        """Candidates × `ERROR_MEASURES`: how much the errors differ among groups of the segments that start there."""
        edges = np.append(np.searchsorted(self.rows, starts), len(self.rows))
        totals = np.c_[np.diff(edges), np.diff(self.sums[edges], axis=0).reshape(len(starts), -1)]
        by_group = (groups[:, None] == np.arange(groups.max() + 1)[:, None]) @ totals
        squares = (by_group[:, :, 1:] ** 2 / np.maximum(by_group[:, :, :1], 1)).sum(1) - groups.max(1, keepdims=True)
        # Boundaries that were chosen to fit gain a little each by chance.
        chosen = np.count_nonzero(np.diff(groups), axis=1)[:, None] + 2
        excess = np.arcsinh(squares.reshape(len(groups), 3, -1).sum(2) / chosen / 3)
        return np.column_stack([excess, np.full(len(groups), np.arcsinh(self.unevenness / 3))])


def forecast_errors(sample: Excerpts, channels: Ints) -> ForecastErrors:
    order = int(np.clip(np.diff(sample.edges).max() // 16, 1, _ORDER))
    runs = np.repeat(np.arange(len(sample.edges) - 1), np.diff(sample.edges))
    unbroken = runs[order:] == runs[:-order]
    dither = _DITHER * np.random.default_rng(0).standard_normal(len(runs), np.float32)
    channels = channels[:: -(-len(channels) // _MOST_CHANNELS) or 1]
    moments, unevenness = np.zeros((len(runs) + 1, 3, len(channels))), 0.0
    for place, values in enumerate(sample.values.T[channels]):
        known = values[np.isfinite(values)]
        low, middle, high = np.quantile(
            known[:: 1 + len(known) // _MOST_FITTED] if len(known) else 0, [0.05, 0.5, 0.95]
        )
        scaled = np.clip((values - middle) / (high - low or 1) * 3, -6, 6) + dither
        usable = np.flatnonzero(unbroken & np.isfinite(np.convolve(scaled, np.ones(order + 1), "valid")))
        if len(usable) < max(4 * order, 16):
            continue
        windows = sliding_window_view(scaled, order + 1)[usable[:: 1 + len(usable) // _MOST_FITTED]]
        products = np.cov(windows.T)
        forecast = np.append(1, -np.linalg.solve(products[:-1, :-1], products[:-1, -1])[::-1])
        errors = np.convolve(scaled, forecast, "valid")[usable]
        errors -= errors.mean()
        errors = np.tanh(errors / (2 * np.abs(errors).mean()))
        errors -= errors.mean()
        own = np.array([errors, errors**2, errors * np.roll(errors, 1)])
        own = (own - own.mean(1, keepdims=True)) / (own.std(1, keepdims=True) + 1e-12)
        moments[usable + order + 1, :, place], unevenness = own.T, max(unevenness, _unevenness(own[1:]))
    return ForecastErrors(sample.rows, np.cumsum(moments, axis=0), unevenness)


def _unevenness(moments: Floats) -> float:
    squares = moments * moments
    highest, length, tails, means = 0.0, 4, np.maximum((squares * squares).mean(1) - 3, 0), moments
    while (count := means.shape[1] // 4) >= 6:
        means = means[:, : 4 * count].reshape(2, count, 4) @ np.full(4, 0.25)
        ratios = length * (means**2).mean(1)
        # The cube root makes a chi-square normal; a long sample must not make a trifle count.
        highest = max(highest, float(np.max((np.cbrt(ratios) - 1.04) / np.sqrt((2 + tails / length) / (9 * count)))))
        length *= 4
    return highest
