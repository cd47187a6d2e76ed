"""A Gaussian mixture with fixed shares, fitted by EM. Both clusterers and the default method build on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from regimes.drift.mixtures.gaussians import (
    Expectation,
    Gaussians,
    Moments,
    Points,
    fitted_to,
    refitted,
    squared_distances,
    to_memberships,
)
from regimes.runtime.arrays import Floats
from regimes.runtime.threads import thread_map

Result = TypeVar("Result")

_SLAB_ROWS = 1 << 15


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Floats
    gaussians: Gaussians

    def __len__(self) -> int:
        return len(self.shares)

    def memberships(self, points: Points) -> Floats:
        """Components × rows; each column sums to 1."""
        return self.explain(points)[0]

    def explain(self, points: Points) -> tuple[Floats, Floats]:
        """The memberships, and the log density of each row."""
        logs = Expectation(self.gaussians, points).log_densities
        return logs, to_memberships(logs, self.shares)


def map_slabs(job: Callable[[Points], Result], points: Points) -> Iterator[Result]:
    """Call `job` on runs of rows that fit the processor's cache, on threads."""
    if points.n_rows <= 2 * _SLAB_ROWS:
        return iter([job(points)])
    starts = range(0, points.n_rows, _SLAB_ROWS)
    return thread_map(lambda start: job(points.take(slice(start, start + _SLAB_ROWS))), starts)


def em_step(
    mixture: Mixture, points: Points, floor: Floats | float, weights: Floats | None = None
) -> tuple[Mixture, float]:
    """One iteration, and the log likelihood before it. `weights`, if given, counts each row that many times."""

    def expect(slab: Points) -> tuple[float, Floats, Floats, Floats]:
        expectation = Expectation(mixture.gaussians, slab)
        memberships = expectation.log_densities
        logs = to_memberships(memberships, mixture.shares)
        if weights is not None:
            memberships *= weights
            logs *= weights
        return float(logs.sum(dtype=np.float64)), *expectation.moments(memberships)

    parts = map_slabs(expect, points) if weights is None else [expect(points)]
    log_likelihood, *sums = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
    moments = Moments(*sums)
    gaussians = refitted(mixture.gaussians, moments, floor, prior_rows=points.width)
    return Mixture(moments.counts / moments.counts.sum(), gaussians), float(log_likelihood)


def run_em(
    mixture: Mixture,
    points: Points,
    floor: Floats | float,
    *,
    max_iterations: int,
    tolerance: float,
    weights: Floats | None = None,
) -> tuple[Mixture, float]:
    """Iterate until the log likelihood gains less than `tolerance`."""
    reached = -np.inf
    for _ in range(max_iterations):
        before = reached
        mixture, reached = em_step(mixture, points, floor, weights)
        if reached - before < tolerance:
            break
    return mixture, reached


def from_memberships(points: Points, memberships: Floats, centres: Floats, floor: Floats | float) -> Mixture:
    shares = memberships.sum(1, dtype=np.float64)
    return Mixture(shares / shares.sum(), fitted_to(points, memberships, centres, floor, points.width))


def nearest(points: Points, centres: Floats) -> Floats:
    """Memberships of 1 in the nearest centre and 0 in the others."""
    owners = squared_distances(points, centres).argmin(0)
    return np.asarray(np.equal.outer(np.arange(len(centres)), owners), dtype=np.float32)


def k_means(points: Points, centres: Floats, iterations: int = 8) -> Floats:
    """A few of Lloyd's iterations on complete points, as a start for EM."""
    for _ in range(iterations):
        memberships = nearest(points, centres)
        counts = memberships.sum(1, keepdims=True)
        centres = np.where(counts > 0, memberships @ points.values.T / np.maximum(counts, 1), centres)
    return centres


def from_k_means(points: Points, count: int, floor: Floats | float, seed: int) -> Mixture:
    """The Gaussians of k-means cells. Missing values count as the centre of the scale while the cells are drawn."""
    from sklearn.cluster import kmeans_plusplus

    complete = Points(np.nan_to_num(points.values))
    centres = k_means(complete, kmeans_plusplus(complete.values.T, count, random_state=seed)[0])
    return from_memberships(points, nearest(complete, centres), centres, floor)
