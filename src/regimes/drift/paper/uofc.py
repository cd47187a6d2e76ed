"""Unsupervised optimal fuzzy clustering (Gath and Geva 1989)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from regimes.drift.mixtures.gaussians import LOG_ROOT_TAU, Expectation, Points, squared_distances, to_memberships
from regimes.drift.mixtures.mixture import Mixture, from_memberships, k_means, map_slabs, nearest, run_em
from regimes.runtime.arrays import Floats

_MAX_ITERATIONS = 200
_GAIN_PER_ROW = 1e-4
_SETTLED = 1e-3


class Validity(NamedTuple):
    """The criteria, as natural logs: in many dimensions the volumes overflow."""

    log_hypervolume: float
    """Σ √det F. Lower is better."""
    log_partition_density: float
    """The memberships within one standard deviation of their centres, over the hypervolume. Higher is better."""
    log_average_density: float
    """The mean of that ratio over the clusters. Higher is better."""


def uofc_partitions(points: Points, floor: Floats | float) -> Iterator[Mixture]:
    """The partitions of complete points into 1, 2, 3, … clusters, each grown from the one before."""
    centres = points.values.mean(1, dtype=np.float64)[None]
    mixture = from_memberships(points, nearest(points, centres), centres, floor)
    spread = float(np.sqrt(np.trace(mixture.gaussians.covariances[0])))
    tolerance = _GAIN_PER_ROW * points.n_rows
    while True:
        yield mixture
        centres = np.vstack([mixture.gaussians.means, _new_prototype(points, mixture.gaussians.means)])
        # With q = 2 the centres fall together in many dimensions, so crisp k-means stands by as a second start.
        starts = [fuzzy_k_means(points, centres, _SETTLED * spread), k_means(points, centres)]
        mixtures = [from_memberships(points, nearest(points, start), start, floor) for start in starts]
        fits = [run_em(m, points, floor, max_iterations=_MAX_ITERATIONS, tolerance=tolerance) for m in mixtures]
        mixture = fits[0][0] if fits[0][1] + 10 * tolerance >= fits[1][1] else fits[1][0]


def fuzzy_step(points: Points, centres: Floats) -> Floats:
    """One iteration of fuzzy k-means with q = 2."""

    def add_up(slab: Points) -> Floats:
        weights = squared_distances(slab, centres)
        weights += 1e-12  # a point on a centre belongs to that centre
        np.reciprocal(weights, out=weights)
        weights /= weights.sum(0)
        weights *= weights
        return np.column_stack([weights @ slab.values.T, weights.sum(1)])

    sums = np.array(list(map_slabs(add_up, points)), dtype=np.float64).sum(0)
    return np.where(sums[:, -1:] > 0, sums[:, :-1] / np.maximum(sums[:, -1:], 1e-300), centres)


def fuzzy_k_means(points: Points, centres: Floats, settled: float) -> Floats:
    for _ in range(_MAX_ITERATIONS):
        before, centres = centres, fuzzy_step(points, centres)
        if np.abs(centres - before).max() <= settled:
            break
    return centres


def validity(mixture: Mixture, points: Points) -> Validity:
    log_volumes = mixture.gaussians.log_volumes
    memberships = Expectation(mixture.gaussians, points).log_densities
    central = memberships + (log_volumes + points.width * LOG_ROOT_TAU)[:, None] > -0.5
    to_memberships(memberships, mixture.shares)
    with np.errstate(divide="ignore"):  # in many dimensions no point lies that near a centre
        log_members = np.log((memberships * central).sum(1, dtype=np.float64))
    log_hypervolume = float(logsumexp(log_volumes))
    return Validity(
        log_hypervolume,
        float(logsumexp(log_members)) - log_hypervolume,
        float(logsumexp(log_members - log_volumes) - np.log(len(mixture))),
    )


def _new_prototype(points: Points, centres: Floats) -> Floats:
    """Of some points far from every centre, the one that brings most others nearer: a lone outlier does not."""
    distances = squared_distances(points, centres).min(0)
    mass = np.cumsum(distances, dtype=np.float64)
    candidates = points.values[:, np.searchsorted(mass, (np.arange(16) + 0.5) / 16 * mass[-1])].T
    remaining = [np.sqrt(np.minimum(squared_distances(points, one[None]), distances)).sum() for one in candidates]
    return np.asarray(candidates[np.argmin(remaining)])
