"""What each part looks like in the user's own units, from a few excerpts of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft

from regimes.engine.passes import Chunk, map_runs
from regimes.engine.rows import Rows
from regimes.finder.states.runs import Runs
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

_EXCERPTS, QUANTILES = 5, 20
_MOST_VALUES = 1 << 20


@dataclass(frozen=True, eq=False)
class Portraits:
    quantiles: Floats
    """Parts × channels × the middles of equal shares of the values."""
    periods: Floats
    """Parts × channels, in rows; NaN without a rhythm."""
    memories: Floats
    """Parts × channels: the correlation of each value with the next."""

    def merged(self, targets: Ints, rows: Floats) -> Self:
        """Part `i` joins regime `targets[i]`. The largest part gives the rhythm."""
        members = [np.flatnonzero(targets == regime) for regime in range(targets.max() + 1)]
        largest = [own[np.argmax(rows[own])] for own in members]
        quantiles = np.array([pooled(self.quantiles[own], rows[own]) for own in members])
        return type(self)(quantiles, self.periods[largest], self.memories[largest])


def portraits_of(recordings: Sequence[Rows], runs: Runs, n_parts: int, reach: int) -> Portraits:
    n_channels = len(recordings[0].channels)
    length = int(np.clip(_MOST_VALUES // (n_parts * _EXCERPTS * n_channels), 256, max(1024, 32 * reach)))
    tiles = -(-runs.lengths // length)
    chosen = []
    for part in range(n_parts):
        ends = np.cumsum(tiles * (runs.labels == part))
        for tile in np.unique((2 * np.arange(_EXCERPTS) + 1) * ends[-1] // (2 * _EXCERPTS)):
            run = np.searchsorted(ends, tile, side="right")
            edges = runs.starts[run] + (tile - ends[run] + tiles[run] + np.arange(2)) * runs.lengths[run] // tiles[run]
            chosen.append((runs.recordings[run], *edges, part))
    owners, starts, stops, parts = np.array(sorted(chosen)).T
    sketches = np.array(
        [
            sketch
            for index, recording in enumerate(recordings)
            for sketch in map_runs(recording, list(np.c_[starts, stops][owners == index]), _sketch, 0, "Describing")
        ]
    )
    quantiles, periods, memories = [], [], []
    for part in range(n_parts):
        own, rows = sketches[parts == part], (stops - starts)[parts == part].astype(np.float64)
        quantiles.append(pooled(own[:, :, 2:], rows))
        # NaN sorts last, so most of the excerpts must have a rhythm.
        periods.append(np.sort(own[:, :, 0], axis=0)[(len(own) - 1) // 2])
        memories.append(rows @ own[:, :, 1] / rows.sum())
    return Portraits(np.array(quantiles), np.array(periods), np.array(memories))


def pooled(quantiles: Floats, weights: Floats) -> Floats:
    """Sets × channels × quantiles, with a weight for each set, to the channels × quantiles of their union."""
    values = quantiles.swapaxes(0, 1).reshape(quantiles.shape[1], -1)
    order = np.argsort(values, axis=1)
    values = np.take_along_axis(values, order, axis=1)
    below = np.cumsum(np.repeat(weights, quantiles.shape[2])[order] * ~np.isnan(values), axis=1)
    wanted = below[:, -1:] * (np.arange(quantiles.shape[2]) + 0.5) / quantiles.shape[2]
    return np.take_along_axis(values, (below[:, None] < wanted[:, :, None]).sum(2), axis=1)


def _sketch(values: Floats, chunk: Chunk) -> Floats:
    """Channels × (period, memory, quantiles)."""
    series = np.array(values.T, dtype=np.float64, order="C")
    ordered, counts = np.sort(series), np.isfinite(series).sum(1, keepdims=True)
    quantiles = np.take_along_axis(ordered, (2 * np.arange(QUANTILES) + 1) * counts // (2 * QUANTILES), axis=1)
    low, high = quantiles[:, :1], quantiles[:, -1:]
    shares = (np.clip(series, low, high) - low) / (high - low + 1e-300)
    known = shares == shares
    shares = np.where(known, shares, 0).astype(np.float32)
    shares -= known * (shares.sum(1, keepdims=True) / np.maximum(counts, 1))
    size = fft.next_fast_len(3 * len(values) // 2 + 2, real=True)
    spectrum = fft.rfft(shares, size)
    covariances = fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, : len(values) * 2 // 5 + 2]
    correlations = (
        covariances / (covariances[:, :1] + 1e-12) / np.maximum(1 - np.arange(covariances.shape[1]) / len(values), 0.5)
    )
    return np.column_stack([_periods(correlations, max(0.45, 4 / np.sqrt(len(values)))), correlations[:, 1], quantiles])


@kernel
def _periods(correlations: Floats, least: float) -> Floats:
    """The first peak, after the correlation has turned negative, that is nearly as high as any and above `least`."""
    periods = np.full(len(correlations), np.nan)
    for channel in range(len(correlations)):
        curve, first, highest = correlations[channel], 1, 0.0
        while first < len(curve) and curve[first] >= 0:
            first += 1
        for lag in range(first, len(curve) - 1):
            highest = max(highest, curve[lag])
        for lag in range(first + 1, len(curve) - 1):
            before, peak, after = curve[lag - 1], curve[lag], curve[lag + 1]
            if peak >= max(least, 0.7 * highest) and before < peak >= after:
                periods[channel] = lag + 0.5 * (before - after) / (before - 2 * peak + after)
                break
    return periods
