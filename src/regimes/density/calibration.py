"""Choosing each channel's centres, σ and ridge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from regimes.density.basis import Basis, grid_for
from regimes.density.lsdd import FOLDS, RIDGES, SIGMAS, bumps, eigenbasis, held_out_loss, sample_centres
from regimes.density.summaries import Summaries, encode
from regimes.engine.scaling import FAR_SCORE
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

PAPER_PAIRS = 100
GRID_MARGIN = 4
"""How far a basis reaches beyond the sampled values, in σ."""

# For values with a spread of 1: narrow enough to see a change of spread or shape alone.
_SIGMA, _RIDGE = 0.5, 0.1
# Centres every σ/2 are far fewer than the reference's 300, so the same smoothing takes a smaller ridge.
_LATTICE_RIDGE_SHARE = 1 / 25
_REACH = 256
_MAX_LATTICE = 600


@dataclass(frozen=True, eq=False)
class Calibration:
    sigma: float
    ridge: float
    basis: Basis


@lru_cache(maxsize=16)
def for_normal_scores(sigma: float | None, ridge: float | None) -> Calibration:
    """The calibration that all robustly scaled channels share, since their values span the same range."""
    sigma, ridge = sigma or _SIGMA, ridge or _RIDGE
    count = int(np.ceil(4 * FAR_SCORE / sigma)) + 1
    if count > _MAX_LATTICE:
        raise RegimesError(f"sigma={sigma:g} is too narrow for normal scores. Choose 0.025 or more.")
    centres = np.linspace(-FAR_SCORE, FAR_SCORE, count)
    return Calibration(sigma, ridge, Basis.gaussian(centres, sigma, ridge * _LATTICE_RIDGE_SHARE, *centres[[0, -1]]))


def for_sample(channel: str, sample: Floats, sigma: float | None, ridge: float | None) -> Calibration:
    """Centres every σ/2 wherever the sample has values, so that rare states are seen; σ follows the spread."""
    spread = float(sample.std()) or 1.0
    sigma, ridge = sigma or _SIGMA * spread, ridge or _RIDGE * spread
    sample = _within_reach(sample, sigma)
    occupied = np.unique(np.rint((sample - sample.min()) / (sigma / 2)))
    centres = sample.min() + sigma / 2 * np.unique(occupied[:, None] + np.arange(-2, 3))
    if len(centres) > _MAX_LATTICE:
        raise RegimesError(
            f"sigma={sigma:g} is too narrow for {channel!r}, whose spread is {spread:g}. "
            "Raise sigma, or choose another scaling."
        )
    basis = Basis.gaussian(centres, sigma, ridge * _LATTICE_RIDGE_SHARE, *_ends(sample, sigma))
    return Calibration(sigma, ridge, basis)


def as_in_paper(
    sample: Floats, pairs: Sequence[tuple[Floats, Floats]], sigma: float | None, ridge: float | None
) -> Calibration:
    """The medians of σ and the ridge cross-validated on each pair of windows, with centres among the values."""
    if sigma is None or ridge is None:
        sigmas, ridges = cross_validated(sample, pairs, sigma, ridge)
        sigma, ridge = float(np.median(sigmas)), float(np.median(ridges))
    sample = _within_reach(sample, sigma)
    return Calibration(sigma, ridge, Basis.gaussian(sample_centres(sample), sigma, ridge, *_ends(sample, sigma)))


def cross_validated(
    sample: Floats, pairs: Sequence[tuple[Floats, Floats]], sigma: float | None = None, ridge: float | None = None
) -> tuple[Floats, Floats]:
    """The best σ and ridge on the paper's grids for each pair of windows, on centres from `sample`."""
    sigmas = SIGMAS if sigma is None else np.array([sigma])
    ridges = RIDGES if ridge is None else np.array([ridge])
    folds = [window[fold::FOLDS] for pair in pairs for window in pair for fold in range(FOLDS)]
    edges = np.cumsum([0, *map(len, folds)])
    values = np.concatenate(folds, dtype=np.float32)[None]
    losses = []
    for width in sigmas:
        reached = _within_reach(sample, width)
        centres, grid = sample_centres(reached), grid_for(width, *_ends(reached, width))
        eigenvalues, axes = eigenbasis(centres, width)
        kept = eigenvalues > 1e-9 * eigenvalues[0]
        basis = Basis.tabulated(grid, (bumps(grid, centres, width) @ axes[:, kept]).T)
        means = Summaries(edges, encode(values, [basis], edges)).means.reshape(len(pairs), 2, FOLDS, -1)
        losses.append(held_out_loss(means[:, 0] - means[:, 1], eigenvalues[kept], ridges))
    # Where a pair is constant every loss is rounding error: let those tie.
    best = np.round(np.stack(losses, 1), 10).reshape(len(pairs), -1).argmin(1)
    return sigmas[best // len(ridges)], ridges[best % len(ridges)]


def _within_reach(sample: Floats, sigma: float) -> Floats:
    """The table covers 256 σ each way from the median; values farther out count as being at its ends."""
    middle = np.median(sample)
    return np.asarray(np.clip(sample, middle - _REACH * sigma, middle + _REACH * sigma), dtype=np.float64)


def _ends(sample: Floats, sigma: float) -> tuple[float, float]:
    return float(sample.min() - GRID_MARGIN * sigma), float(sample.max() + GRID_MARGIN * sigma)
