"""Blocks of rows as mixtures of the regimes.

A block's features are means over its rows, so those of a mixture are the same mixture of the regimes' centres. That
fails for the views where single rows alternate, and for the higher moments where a level slides. So the least squares
are reweighted, until the features that no mixture explains have no say. Each channel's mean level follows both a
mixture and a slide, so it always keeps its own.
"""

from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebfit
from scipy.optimize import nnls

from regimes.engine.rows import Rows
from regimes.finder.features.blocks import streamed_means
from regimes.finder.features.smoothing import POINTS_A_SAMPLE
from regimes.finder.rule import Rule
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.blas import serial_blas

_ROUNDS = 5
_VALUE, _VIEW, _LEVEL = range(3)
_LEVEL_WEIGHT = 10.0
"""How many other features a channel's level counts for."""
_EXPLAINED = 0.5
"""A block outside every regime is a mixture if that leaves at most this share of the nearest regime's misfit."""


@serial_blas()
def mixtures(recording: Rows, rule: Rule, edges: Ints) -> Floats:
    """Blocks × regimes, summing to 1; NaN where a block is like neither a regime nor a mixture of some."""
    lens, layout = rule.lens, rule.lens.encoder.layout
    firsts = layout.starts[: lens.encoder.n_channels] + 1
    widths = np.diff(layout.starts, append=len(layout.groups))
    scatter = rule.profiles.scatter / (widths * lens.steadiness**2)
    variances = (scatter[:, layout.groups] + 1e-3) / lens.weights
    variances = np.c_[variances, variances[:, firsts] / _LEVEL_WEIGHT]
    centres = _with_levels(rule.profiles.centres, firsts)
    kinds = np.append(np.where(layout.views < 0, _VALUE, _VIEW), np.full(len(firsts), _LEVEL))
    noisier = np.maximum(POINTS_A_SAMPLE * lens.block * lens.step / np.diff(edges), 1)
    shares, done = np.full((len(edges) - 1, len(centres)), np.nan), 0
    for means in streamed_means(recording, lens.encoder, edges):
        nearest = rule.misfits(means)[1].min(1) / noisier[done : done + len(means)]
        for block in np.flatnonzero(np.isfinite(nearest)):
            point = _with_levels(means[block, None], firsts)[0]
            seen = ~np.isnan(point)
            mixed, left = _unmixed((centres - point)[:, seen], variances[:, seen], kinds[seen])
            if nearest[block] <= 1 or left <= _EXPLAINED:
                shares[done + block] = mixed
        done += len(means)
    return shares


def _with_levels(features: Floats, firsts: Ints) -> Floats:
    """Add each channel's mean place in its range, from the moments that start at `firsts`."""
    return np.hstack([features, features[:, firsts[:, None] + np.arange(0, 8, 2)] @ _level_series()])


@cache
def _level_series() -> Floats:
    """The place as a series in the odd moments of the value, which are Chebyshev polynomials of an S-shaped map."""
    places = np.linspace(-1, 1, 101)
    return np.asarray(chebfit(places * (1.5 - 0.5 * places**2), places, [1, 3, 5, 7])[1::2])


def _unmixed(offsets: Floats, variances: Floats, kinds: Ints) -> tuple[Floats, float]:
    """The shares, and their misfit over that of the best single regime. The arrays are regimes × features."""
    is_level, counts = kinds == _LEVEL, np.bincount(kinds)[kinds]
    # The views are many and may mislead together, so the values speak first.
    noise, excess = variances.mean(0), 1e3 * (kinds == _VIEW)
    for _ in range(_ROUNDS):
        shares = nearest_mixture(offsets / np.sqrt(noise * (1 + excess * ~is_level)))
        residuals, noise = shares @ offsets, shares @ variances
        excess = residuals**2 / noise
        # Where most features of a kind fail, the few that fit do so by chance.
        excess += np.bincount(kinds, excess)[kinds] / counts
    misfits = np.vstack([residuals, offsets]) ** 2 / noise
    totals = np.array([misfits.sum(1), misfits[:, is_level].sum(1)])
    return shares, float((totals[:, 0] / (totals[:, 1:].min(1) + 1e-12)).min())


def nearest_mixture(points: Floats) -> Floats:
    """The shares of `points` whose mixture is nearest to the origin.

    The cost is homogeneous in the shares, so a penalty on their sum changes their scale alone.
    """
    size = np.sqrt((points**2).sum(1).min()) + 1e-9
    target = np.append(np.zeros(points.shape[1]), 1.0)
    shares = nnls(np.vstack([points.T / size, np.ones(len(points))]), target, maxiter=30 * len(points))[0]
    return np.asarray(shares / shares.sum())
