"""Maps from each channel's own units to a common scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.special import ndtr, ndtri

from regimes.engine.passes import Chunk, grid_edges, map_chunks
from regimes.engine.rows import Rows
from regimes.engine.source import Span
from regimes.runtime.arrays import Floats
from regimes.runtime.kernels import kernel

FAR_SCORE = 3.5
"""The normal score of a value far beyond all that were sampled. Sampled values stay within ±3.2."""
_KNOTS = 64
_LEVELS = np.concatenate([[0.0], ndtr(np.linspace(-3.0, 3.0, _KNOTS - 4)), [1.0]])


@dataclass(frozen=True, eq=False)
class RankScaling:
    """Normal scores, from a stored quantile map. Spikes and fillers cannot flatten a channel."""

    knots: Floats
    """Channels × 64 rising values, padded with infinity."""
    scores: Floats

    @classmethod
    def of(cls, sample: Floats) -> Self:
        knots = np.full((sample.shape[1], _KNOTS), np.inf)
        scores = np.full(knots.shape, FAR_SCORE)
        for channel, column in enumerate(np.sort(np.array(sample.T, order="C"))):
            values, ranks = _quantile_map(column[: np.searchsorted(column, np.inf)])
            knots[channel, : len(values)], scores[channel, : len(values)] = values, ranks
        return cls(knots, scores)

    @property
    def ranges(self) -> Floats:
        """The lowest sampled value of each channel, and the highest. One knot lies beyond each."""
        last = np.isfinite(self.knots).sum(1) - 2
        return np.array([self.knots[:, 1], self.knots[np.arange(len(last)), last]])

    def apply(self, values: Floats) -> Floats:
        """Rows × channels in; channels × rows of float32 out."""
        scaled = np.empty(values.shape[::-1], dtype=np.float32)
        _interpolate(np.array(values.T, dtype=np.float64, order="C"), self.knots, self.scores, scaled)
        return scaled


@dataclass(frozen=True, eq=False)
class LinearScaling:
    """`(value - offset) / unit`."""

    offset: Floats
    unit: Floats

    def apply(self, values: Floats) -> Floats:
        """Rows × channels in; channels × rows of float32 out."""
        return np.array(((values - self.offset) / self.unit).T, dtype=np.float32, order="C")


Scaling: TypeAlias = RankScaling | LinearScaling


def fit_scaling(name: str, recordings: Sequence[Rows], sample: Floats) -> Scaling:
    return RankScaling.of(sample) if name == "robust" else linear_scaling(name, recordings)


def linear_scaling(name: str, recordings: Sequence[Rows]) -> LinearScaling:
    """z-scores or min-max from every row, as a sample would miss the extremes.

    "none" still subtracts the mean, which changes no distance and keeps a large offset out of float32.
    """
    moments = [
        part
        for recording in recordings
        for part in map_chunks(recording, grid_edges([Span(0, recording.n_rows)], 4096), _moments, stage="Scaling")
    ]
    count, mean, scatter, low, high = np.concatenate(moments).swapaxes(0, 1)
    total = np.maximum(count.sum(0), 1)
    centre = (count * mean).sum(0) / total
    if name == "minmax":
        offset = np.nan_to_num(np.fmin.reduce(low))
        unit = np.fmax.reduce(high) - offset
    else:
        offset = centre
        unit = np.sqrt((scatter + count * (mean - centre) ** 2).sum(0) / total)
    return LinearScaling(offset, np.where((unit > 0) & (name != "none"), unit, 1.0))


def _moments(values: Floats, chunk: Chunk) -> Floats:
    blocks = []
    for block in np.split(np.array(values.T, dtype=np.float64, order="C"), chunk.edges[1:-1], axis=1):
        count = np.isfinite(block).sum(1)
        mean = np.nansum(block, 1) / np.maximum(count, 1)
        scatter = np.nansum((block - mean[:, None]) ** 2, 1)
        blocks.append([count, mean, scatter, np.fmin.reduce(block, 1), np.fmax.reduce(block, 1)])
    return np.array(blocks)


def _quantile_map(ordered: Floats) -> tuple[Floats, Floats]:
    """Distinct quantiles with the normal scores of their midranks, and a far knot on each side."""
    if not len(ordered):
        ordered = np.zeros(1)
    quantiles = ordered[np.rint(_LEVELS * (len(ordered) - 1)).astype(np.int64)]
    # Values that differ only by rounding are ties, or ranks would make a signal of it.
    rounding = 1e-9 * (quantiles[39] - quantiles[22])
    values = quantiles[np.r_[True, np.diff(quantiles) > rounding]]
    below, through = np.searchsorted(ordered, values - rounding), np.searchsorted(ordered, values + rounding, "right")
    midranks = (below + through) / 2
    scores = np.clip(ndtri(midranks / len(ordered)), -3.2, 3.2)
    reach = (quantiles[-10] - quantiles[9]) or (values[-1] - values[0]) or max(abs(values[0]), 1.0) * 1e-9
    # Beside a huge filler the reach would vanish in rounding.
    below, above = (max(reach, 4 * abs(np.spacing(end))) for end in (values[0], values[-1]))
    return np.r_[values[0] - below, values, values[-1] + above], np.r_[-FAR_SCORE, scores, FAR_SCORE]


@kernel
def _interpolate(values: Floats, knots: Floats, scores: Floats, scaled: Floats) -> None:
    slopes = np.zeros(_KNOTS)
    for channel in range(values.shape[0]):
        row, knot, score, out = values[channel], knots[channel], scores[channel], scaled[channel]
        for k in range(_KNOTS - 1):
            slopes[k] = (score[k + 1] - score[k]) / (knot[k + 1] - knot[k]) if knot[k + 1] < np.inf else 0.0
        for i in range(row.size):
            value = row[i]
            # Counting the knots below, eight at a time, has no branch to mispredict.
            coarse = 0
            for k in range(8, _KNOTS, 8):
                coarse += value >= knot[k]
            at = np.uint64(8 * coarse)
            for step in (np.uint64(4), np.uint64(2), np.uint64(1)):
                at += step * np.uint64(value >= knot[at + step])
            result = score[at] + slopes[at] * (value - knot[at])
            out[i] = -FAR_SCORE if result < -FAR_SCORE else result
