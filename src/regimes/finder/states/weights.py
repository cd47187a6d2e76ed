"""Blocks of rows as mixtures of the regimes.

A block's features are means over its rows, so those of a mixture are the same mixture of the regimes' centres. That
fails for the views where single rows alternate, and for the higher moments where a level slides. So the least squares
are reweighted, until the features that no mixture explains have no say. Each channel's mean level follows both a
mixture and a slide, so it always keeps its own.
"""

from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebfit

from regimes.engine.rows import Rows
from regimes.finder.features.blocks import streamed_means
from regimes.finder.states.labelling import labelled
from regimes.finder.states.model import StateModel
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.blas import serial_blas

_ROUNDS = 5
_VALUE, _VIEW, _LEVEL = range(3)
_LEVEL_WEIGHT = 10.0
"""How many other features a channel's level counts for."""
_EXPLAINED = 0.5
"""A block outside every regime is a mixture if that leaves at most this share of the nearest regime's misfit."""


@serial_blas()
def mixtures(recording: Rows, model: StateModel, edges: Ints) -> Floats:
    """Blocks × states, summing to 1; NaN where a block is like neither a state nor a mixture of some."""
    if not model.smooths:
        return _time_shares(recording, model, edges)
    layout, states = model.encoder.layout, model.states
    used = np.isin(layout.groups, model.projection.groups)
    firsts = layout.starts[model.projection.groups[model.projection.groups < model.encoder.n_channels]] + 1
    noise = np.ones((len(states), len(layout.starts)))
    noise[:, model.projection.groups] = states.variances[:, : len(model.projection.groups)].mean(2)
    variances = noise[:, layout.groups] * model.noise
    variances = np.c_[variances, variances[:, firsts] / _LEVEL_WEIGHT]
    centres, used = _with_levels(model.centres, firsts), np.append(used, np.ones(len(firsts), dtype=bool))
    kinds = np.append(np.where(layout.views < 0, _VALUE, _VIEW), np.full(len(firsts), _LEVEL))
    shares, done = np.full((len(edges) - 1, len(centres)), np.nan), 0
    for means in streamed_means(recording, model.encoder, edges):
        familiar = states.log_odds(model.projection.apply(means, model.encoder))[-1] < 0
        for block, point in enumerate(_with_levels(means, firsts)):
            seen = used & ~np.isnan(point)
            if seen.any() and not (point[firsts - 1] > 0.5).any():
                mixed, left = _unmixed((centres - point)[:, seen], variances[:, seen], kinds[seen])
                shares[done + block] = mixed if familiar[block] or left <= _EXPLAINED else np.nan
        done += len(means)
    return shares


def _time_shares(recording: Rows, model: StateModel, edges: Ints) -> Floats:
    """A model of the levels tells single rows apart, so a block's shares are those of its labels."""
    runs = labelled(recording, model, 1, None)[0].divided(edges)[0]
    rows = np.zeros((len(edges) - 1, len(model.states) + 1))
    np.add.at(rows, (np.searchsorted(edges, runs.starts, side="right") - 1, runs.labels), runs.lengths)
    assigned = rows[:, :-1].sum(1, keepdims=True)
    return np.asarray(rows[:, :-1] / np.where(assigned > rows[:, -1:], assigned, np.nan))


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
    from scipy.optimize import nnls  # here, as it is slow to load and only weights need it

    shares = nnls(np.vstack([points.T / size, np.ones(len(points))]), target, maxiter=30 * len(points))[0]
    return np.asarray(shares / shares.sum())
