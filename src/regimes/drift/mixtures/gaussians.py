"""Gaussian components: their densities and their re-estimation, with missing values integrated out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from regimes.drift.mixtures.kernels import add_moments, fill_distances, fill_holes
from regimes.runtime.arrays import Bools, Floats, Ints

LOG_ROOT_TAU = 0.5 * np.log(2 * np.pi)
# Far below any share that matters, and far above the subnormal numbers that slow a processor down.
_FAINTEST = -40.0
_CONDITION = 1e-6


class Holes(NamedTuple):
    """The incomplete rows, grouped by which features they lack."""

    rows: Ints
    patterns: Ints
    masks: Bools
    """Patterns × features."""
    features: Ints
    """The missing features of each pattern, then -1."""


class Points:
    """Features × rows of float32, NaN where missing."""

    def __init__(self, values: Floats) -> None:
        self.values = np.require(values, np.float32, ("C", "W"))
        self.width, self.n_rows = self.values.shape

    def take(self, rows: Ints | slice) -> "Points":
        return Points(self.values[:, rows])

    @cached_property
    def n_observed(self) -> Floats:
        return np.asarray(self.width - np.isnan(self.values).sum(0, dtype=np.float32))

    @cached_property
    def holes(self) -> Holes | None:
        if not np.isnan(self.values).any():
            return None
        rows = np.flatnonzero(self.n_observed < self.width)
        missing = np.isnan(self.values[:, rows]).T
        packed = np.ascontiguousarray(np.packbits(missing, axis=1))
        keys = packed.view(f"V{packed.shape[1]}")[:, 0]
        _, firsts, patterns = np.unique(keys, return_index=True, return_inverse=True)
        masks = missing[firsts]
        order = np.argsort(~masks, axis=1, kind="stable")
        features = np.where(np.take_along_axis(masks, order, 1), order, -1)
        return Holes(rows, patterns, masks, np.ascontiguousarray(features))


class Moments(NamedTuple):
    """Weighted sums about each component's mean. They add up over chunks."""

    counts: Floats
    first: Floats
    second: Floats


@dataclass(frozen=True, eq=False)
class Gaussians:
    means: Floats
    """Components × features."""
    covariances: Floats

    @classmethod
    def around(cls, centres: Floats, variance: float = 1.0) -> Self:
        return cls(centres, np.tile(variance * np.eye(centres.shape[1]), (len(centres), 1, 1)))

    def __len__(self) -> int:
        return len(self.means)

    def take(self, components: Ints | Bools | list[int]) -> "Gaussians":
        return Gaussians(self.means[components], self.covariances[components])

    @cached_property
    def whiteners(self) -> Floats:
        """The inverses of the covariances' Cholesky factors."""
        return np.tril(np.linalg.inv(np.linalg.cholesky(self.covariances)))

    @property
    def log_volumes(self) -> Floats:
        """log √det of each covariance."""
        return np.asarray(-np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(1))

    def pooled(self, shares: Floats) -> "Gaussians":
        """For each row of `shares`, the Gaussian with the mean and covariance of that mixture of these."""
        shares = shares / shares.sum(1, keepdims=True)
        means = shares @ self.means
        offsets = self.means - means[:, None]
        between = np.einsum("gk,gki,gkj->gij", shares, offsets, offsets)
        return Gaussians(means, np.tensordot(shares, self.covariances, 1) + between)


class Expectation:
    """Some Gaussians set against some points: the log densities, and then the moments under given weights."""

    def __init__(self, gaussians: Gaussians, points: Points) -> None:
        self._centres = _single(gaussians.means)
        self._points = points
        self._filled: list[Floats] = []
        self._uncertainties: list[Floats] = []
        whiteners = _single(gaussians.whiteners)
        logs = np.zeros((len(gaussians), points.n_rows), dtype=np.float32)
        if (holes := points.holes) is None:
            fill_distances(points.values, self._centres, whiteners, logs)
        else:
            for k, whitener in enumerate(gaussians.whiteners):
                logs[k, holes.rows] = self._fill(holes, self._centres[k], whitener.T @ whitener)[holes.patterns]
                fill_distances(self._filled[k], self._centres[k : k + 1], whiteners[k : k + 1], logs[k : k + 1])
        logs *= -0.5
        logs -= _single(gaussians.log_volumes + points.width * LOG_ROOT_TAU)[:, None]
        self.log_densities: Floats = logs
        """Components × rows. Callers may overwrite it."""

    def moments(self, weights: Floats) -> Moments:
        """`weights` is components × rows of float32."""
        centres, holes = self._centres, self._points.holes
        first, second = np.zeros(centres.shape), np.zeros((*centres.shape, centres.shape[1]))
        if holes is None:
            add_moments(self._points.values, weights, centres, first, second)
        else:
            for k, (filled, uncertainty) in enumerate(zip(self._filled, self._uncertainties, strict=True)):
                one = slice(k, k + 1)
                add_moments(filled, weights[one], centres[one], first[one], second[one])
                by_pattern = np.bincount(holes.patterns, weights[k, holes.rows])
                second[k] += np.tril(np.tensordot(by_pattern, uncertainty, 1))
        return Moments(weights.sum(1).astype(np.float64), first, second + np.tril(second, -1).swapaxes(1, 2))

    def _fill(self, holes: Holes, centre: Floats, precision: Floats) -> Floats:
        """Complete the points under one component. Returns what each pattern adds to −2 log density."""
        both = holes.masks[:, :, None] & holes.masks[:, None, :]
        among_holes = np.where(both, precision, np.eye(len(centre)))
        uncertainty = np.linalg.inv(among_holes) * both
        filled = self._points.values.copy()
        gains = _single(-uncertainty @ precision)
        fill_holes(self._points.values, holes.rows, holes.patterns, gains, holes.features, centre, filled)
        self._filled.append(filled)
        self._uncertainties.append(uncertainty)
        return np.asarray(np.linalg.slogdet(among_holes)[1] - 2 * LOG_ROOT_TAU * holes.masks.sum(1))


def refitted(gaussians: Gaussians, moments: Moments, floor: Floats | float, prior_rows: float = 0.0) -> Gaussians:
    """The M-step. No variance falls below `floor`, and an empty component stays where it was.

    Each covariance is drawn toward its own diagonal as if by `prior_rows` rows, which keeps it regular in a
    component that has fewer rows than features.
    """
    alive = moments.counts > 1e-6
    counts = np.maximum(moments.counts, 1e-6)[:, None]
    shifts = moments.first / counts * alive[:, None]
    covariances = moments.second / counts[:, None] - shifts[:, :, None] * shifts[:, None, :]
    variances = np.maximum(np.diagonal(covariances, axis1=1, axis2=2), 0)
    covariances *= (counts / (counts + prior_rows))[:, None]
    diagonal = np.arange(shifts.shape[1])
    # The sums are rounded to float32 about the old means, so the margin grows with the distance moved.
    covariances[:, diagonal, diagonal] = np.maximum(variances, floor) + _CONDITION * len(diagonal) * (
        variances + shifts**2
    )
    return Gaussians(
        _single(gaussians.means) + shifts, np.where(alive[:, None, None], covariances, gaussians.covariances)
    )


def fitted_to(points: Points, weights: Floats, centres: Floats, floor: Floats | float, prior_rows: float) -> Gaussians:
    """The Gaussians of weighted points, whose means lie near `centres`."""
    start = Gaussians.around(centres)
    return refitted(start, Expectation(start, points).moments(_single(weights)), floor, prior_rows)


def squared_distances(points: Points, centres: Floats) -> Floats:
    """Euclidean, centres × rows, for complete points."""
    distances = np.zeros((len(centres), points.n_rows), dtype=np.float32)
    identities = np.tile(np.eye(points.width, dtype=np.float32), (len(centres), 1, 1))
    fill_distances(points.values, _single(centres), identities, distances)
    return distances


def exponentiate(logs: Floats, lowest_top: Floats | None = None) -> Floats:
    """Replace each column of `logs` with exp(logs − top), and return the tops: the maxima, or `lowest_top`."""
    tops: Floats = logs.max(0) if lowest_top is None else np.maximum(logs.max(0), lowest_top)
    logs -= tops
    np.exp(np.maximum(logs, _FAINTEST, out=logs), out=logs)
    return tops


def to_memberships(logs: Floats, shares: Floats) -> Floats:
    """Replace log densities with posterior probabilities, and return the mixture's log density at each row."""
    logs += _single(np.log(np.maximum(shares, 1e-30)))[:, None]
    tops = exponentiate(logs)
    totals = logs.sum(0)
    logs /= totals
    return np.asarray(tops + np.log(totals))


def _single(values: Floats) -> Floats:
    return np.require(values, np.float32, ("C", "W"))
