"""Sources in the user's own units and in plain words."""

import numpy as np

from regimes.drift.features.sample import RowSample
from regimes.results.drift import Source
from regimes.runtime.arrays import Floats

_LEVELS = np.array([0.1, 0.5, 0.9])
_TOLD = 3
_WORLDS_APART = 50.0
"""Standard deviations."""


def describe(sampled: RowSample, memberships: Floats, *, rhythm: bool) -> tuple[Source, ...]:
    """`memberships` is sources × the sampled rows."""
    channels, units = sampled.recordings[0].channels, sampled.recordings[0].units
    low, median, high = _quantiles(sampled.values, memberships)
    step = _quantiles(np.abs(sampled.steps()), memberships)[1] if rhythm else np.full(median.shape, np.nan)
    sources = []
    for k in range(len(memberships)):
        traits = [_trait(k, low[:, c], median[:, c], high[:, c], step[:, c]) for c in range(len(channels))]
        ranked = sorted(range(len(channels)), key=lambda c: -traits[c][0])
        told = [c for c in ranked[:_TOLD] if traits[c][0] >= 0.3 * traits[ranked[0]][0]]
        phrases = [
            f"{channels[c]} {traits[c][1]}{_range(low[k, c], high[k, c])} {units.get(channels[c], '')}".rstrip()
            for c in told
        ]
        sources.append(Source(k, "; ".join(phrases), low[k], median[k], high[k], step[k]))
    return tuple(sources)


def _quantiles(values: Floats, memberships: Floats) -> Floats:
    """Levels × sources × channels."""
    quantiles = np.full((len(_LEVELS), len(memberships), values.shape[1]), np.nan)
    for channel, column in enumerate(values.T):
        order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
        for source, mass in enumerate(memberships[:, order].cumsum(1, dtype=np.float64)):
            if mass.size and mass[-1] > 0:
                quantiles[:, source, channel] = column[order[np.searchsorted(mass, _LEVELS * mass[-1])]]
    return quantiles


def _trait(k: int, low: Floats, median: Floats, high: Floats, step: Floats) -> tuple[float, str]:
    """How much one channel sets source `k` apart from the others, and the word for it."""
    others = (np.arange(len(median)) != k) & ~np.isnan(median)
    if np.isnan(median[k]) or not others.any():
        return 0.0, ""
    tiny = 1e-3 * (np.nanmax(high) - np.nanmin(low)) + 1e-300
    width = high - low + tiny
    shifts = 2.56 * (median[k] - median[others]) / ((width[k] + width[others]) / 2)
    # Beside the odd source that holds a filler all the others are low, which says nothing about any of them.
    if (plausible := np.abs(shifts) < _WORLDS_APART).mean() > 0.6:
        shifts = shifts[plausible]
    level = "high" if shifts.min() > -0.5 else "low" if shifts.max() < 0.5 else "in between"
    candidates = [(_mean_size(shifts), level)]
    # A flag that is constant in one source would else be endlessly narrow there.
    for size, more, less in (
        (width + np.nanmean(width) / 2, "wide", "narrow"),
        ((step + tiny) / width, "fast", "slow"),
    ):
        ratio = np.nan_to_num(np.log(size[k] / size[others]).mean())
        candidates.append((_mean_size(2 * ratio), more if ratio > 0 else less))
    strength, word = max(candidates)
    return strength, f"{word}, " if strength > 0.2 else ""


def _mean_size(differences: Floats) -> float:
    """Each counts for at most 4, so that no single source far from the rest defines them all."""
    return float(np.mean(np.abs(differences) / (1 + np.abs(differences) / 4)))


def _range(low: float, high: float) -> str:
    if np.isnan(low):
        return "missing"
    if low == high:
        return f"{low:g}"
    size = max(abs(low), abs(high))
    digits = int(np.clip(np.ceil(np.log10(size / (high - low))) + 2, 3, 15))
    return " to ".join(f"{float(f'{end:.{digits}g}'):.15g}" for end in (low, high))
