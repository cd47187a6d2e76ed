"""θ(t) over fixed sources, by Fisher scoring on sums over blocks of rows."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy.special import chdtri

from regimes.drift.weights.smoothing import Observations, contrasts, smooth
from regimes.engine.passes import grid_edges
from regimes.engine.sampling import spread_rows
from regimes.engine.source import Span
from regimes.results.drift import Weights
from regimes.runtime.arrays import Floats, Ints

Scorer: TypeAlias = Callable[[Floats], Floats]
"""Given trial weights (blocks × sources), returns `score_sums` for every block."""

_PILOT_FLOOR = 0.01
_PROBES = 256
_MAX_BREAKS = 64
_MOST_BENDS = 100


def weight_grid(n_rows: int, gaps: Ints) -> tuple[Ints, Ints]:
    """The edges of the blocks, and the gaps at which θ may jump: those with enough rows on both sides."""
    lengths = np.diff(np.concatenate([[0], gaps, [n_rows]]))
    breaks = np.asarray(gaps, dtype=np.int64)[np.minimum(lengths[:-1], lengths[1:]) * _MAX_BREAKS >= n_rows]
    ends = [0, *breaks.tolist(), n_rows]
    block = -(-n_rows // (512 if n_rows <= 1 << 16 else 1024))
    return grid_edges([Span(*span) for span in pairwise(ends)], block), breaks


def score_sums(likelihoods: Floats, pilot: Floats, worth: Floats, edges: Ints) -> Floats:
    """Blocks × (rows' worth, then each source's likelihood over the mixture's). Inputs are sources × rows."""
    ratios = likelihoods / (pilot * likelihoods).sum(0)
    return np.asarray(np.add.reduceat(np.vstack([worth, ratios]), edges[:-1], axis=1, dtype=np.float64).T)


def probe_likelihoods(likelihoods: Floats) -> Floats:
    """Probes × sources: the likelihoods of rows drawn evenly from the sources, which say how far these overlap."""
    likelihoods = likelihoods[:, spread_rows(likelihoods.shape[1], 1 << 16)].astype(np.float64)
    shares = np.full((len(likelihoods), 1), 1 / len(likelihoods))
    for _ in range(20):
        memberships = shares * likelihoods / (shares * likelihoods).sum(0)
        shares = memberships.mean(1, keepdims=True) + 1e-12
    places = (np.arange(_PROBES) + 0.5) / _PROBES
    drawn = []
    for source, own in enumerate(memberships):
        order = np.argsort(likelihoods[source] / likelihoods.sum(0))
        mass = own[order].cumsum()
        # A source that the rows never show is taken to be plain to tell from the others.
        unseen = np.tile(np.eye(len(likelihoods))[source], (_PROBES, 1))
        drawn.append(likelihoods.T[order[np.searchsorted(mass, places * mass[-1])]] if mass[-1] >= 1 else unseen)
    probes = np.concatenate(drawn)
    return np.asarray(probes / probes.mean(1, keepdims=True))


def fit_weights(scorer: Scorer, probes: Floats, edges: Ints, breaks: Ints, passes: int = 3) -> Weights:
    """Each pass scores the rows at the weights so far, and smooths the result. Every pass is unbiased."""
    n_blocks, count = len(edges) - 1, probes.shape[1]
    if count == 1:
        return Weights(np.array([edges[0], edges[-1] - 1]), np.ones((2, 1)), np.zeros((2, 1)))
    broken = np.isin(edges[1:-1], breaks)
    linked = ~(broken[:-1] | broken[1:])
    free = contrasts(count)
    slopes = probes @ free
    products = (slopes[:, :, None] * slopes[:, None]).reshape(len(probes), -1) / len(probes)
    values = np.full((n_blocks, count), 1 / count)
    for remaining in reversed(range(passes)):
        pilot = off_the_edge(values)
        sums = scorer(pilot)
        information = (sums[:, :1] * (1 / (pilot @ probes.T) @ products)).reshape(n_blocks, count - 1, count - 1)
        pulls = np.einsum("bij,bj->bi", information, pilot @ free) + sums[:, 1:] @ free
        inflation = _dependence(Observations(information, pulls), int(edges[-1]))
        smoothed = smooth(Observations(information / inflation, pulls / inflation), linked, adaptive=not remaining)
        values = _onto_simplex(smoothed.values)
    errors = np.sqrt(np.clip(smoothed.variances, 0, 0.25))
    # The blocks' middles, and both sides of each break, so that nothing is interpolated across it.
    places = np.concatenate([(edges[:-1] + edges[1:] - 1) // 2, breaks - 1, breaks])
    rows = np.unique(places)
    blocks = np.searchsorted(edges, rows, side="right") - 1
    return Weights(rows, values[blocks], errors[blocks])


def off_the_edge(values: Floats) -> Floats:
    """Weights (rows × sources) kept away from 0, where one row's score has no bound."""
    return np.asarray((values + _PILOT_FLOOR) / (1 + values.shape[1] * _PILOT_FLOOR))


def _dependence(observations: Observations, n_rows: int) -> float:
    """How much more the estimates scatter than independent rows would make them, from batches longer than that."""
    n_blocks, width = observations.pulls.shape
    length, inflation = min(n_rows / 128, 64), 1.0
    for _ in range(4):
        starts = np.arange(0, n_blocks, max(round(length * n_blocks / n_rows), 1))
        information, pulls = (np.add.reduceat(part, starts) for part in observations)
        known = np.trace(information, axis1=1, axis2=2) > 1e-6
        if known.sum() < 8:
            break
        variances = np.linalg.inv(information[known] + 1e-6 * np.eye(width))
        bends = np.diff(variances @ pulls[known, :, None], 2, axis=0)
        sizes = (bends * np.linalg.solve(variances[:-2] + 4 * variances[1:-1] + variances[2:], bends)).sum((1, 2))
        # Steps in θ are the few large bends, and are left out. More than the blocks can resolve are a switch's noise.
        usual = max(1 - _MOST_BENDS / len(sizes), 0.5)
        inflation = max(float(np.quantile(sizes, usual) / chdtri(width, 1 - usual)), 1.0)
        for _ in range(3):
            inflation = max(float(sizes[sizes <= inflation * chdtri(width, 1e-3)].mean() / width), 1.0)
        wanted = min(24 * inflation, n_rows / 48)
        if wanted < 1.3 * length:
            break
        length = wanted
    return inflation


def _onto_simplex(values: Floats) -> Floats:
    """The nearest rows that are non-negative and sum to 1."""
    excess = (np.sort(values)[:, ::-1].cumsum(1) - 1) / np.arange(1, values.shape[1] + 1)
    return np.asarray(np.maximum(values - excess.max(1, keepdims=True), 0))
