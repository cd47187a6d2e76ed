"""The period and the smoothness of each channel in an excerpt, from its autocorrelation."""

import numpy as np
from scipy import fft

from regimes.describe.summaries import quantiles_of
from regimes.runtime.arrays import Floats

_CLEAR_RHYTHM = 0.45
"""The least correlation with itself, one period later, of a channel that is called rhythmic."""


def periods_and_memories(series: Floats) -> tuple[Floats, Floats]:
    """For channels × values: each channel's period in rows, or NaN, and the correlation of a value with the next."""
    length = series.shape[1]
    ends = quantiles_of(series[:, :: length // 256 | 1])
    low, high = ends[:, :1], ends[:, -1:]
    # Clipping keeps a spike or a filler from drowning the rhythm.
    shares = centred((np.clip(series, low, high) - low) / (high - low + 1e-300)).astype(np.float32)
    size = fft.next_fast_len(3 * length // 2 + 2, real=True)
    spectrum = fft.rfft(shares, size)
    covariances = fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, : length * 2 // 5 + 2]
    overlaps = np.maximum(1 - np.arange(covariances.shape[1]) / length, 0.5)
    correlations = covariances / (covariances[:, :1] + 1e-12) / overlaps
    memories = np.where(covariances[:, 0] > 0, correlations[:, 1], np.nan)
    return _first_peaks(correlations, max(_CLEAR_RHYTHM, 4 / np.sqrt(length))), memories


def centred(series: Floats) -> Floats:
    """Channels × values less each channel's mean, with 0 where a value is missing."""
    known = series == series
    series = np.where(known, series, 0)
    return np.asarray(series - known * (series.sum(1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1)))


def _first_peaks(correlations: Floats, least: float) -> Floats:
    """The lag of the first peak after the correlation has turned negative that is nearly as high as any, or NaN."""
    before, middle, after = correlations[:, :-2], correlations[:, 1:-1], correlations[:, 2:]
    heights = middle * np.logical_or.accumulate(before < 0, axis=1)
    peaks = (heights >= np.maximum(least, 0.7 * heights.max(1, keepdims=True))) & (before < middle) & (middle >= after)
    channels = np.flatnonzero(peaks.any(1))
    at = channels, peaks[channels].argmax(1)
    periods = np.full(len(correlations), np.nan)
    periods[channels] = at[1] + 1 + 0.5 * (before[at] - after[at]) / (before[at] - 2 * middle[at] + after[at])
    return periods
