"""Giving a density as many Gaussians as its shape needs, and no more."""

from dataclasses import replace

import numpy as np

from regimes.drift.features.rank_test import block_means
from regimes.drift.mixtures.gaussians import Gaussians, Points
from regimes.drift.mixtures.mixture import Mixture, run_em
from regimes.drift.sources.densities import Sources, parameters_per_component
from regimes.drift.sources.joint_em import Joint, TimedPoints, converged
from regimes.drift.sources.shared_shape import moved, with_shared_shape
from regimes.engine.sampling import spread_rows
from regimes.runtime.arrays import Floats

MAX_COMPONENTS = 4
_MAX_SHARED_COMPONENTS = 7
_MAX_ROWS = 6000
_SLIGHT_OVERLAP = 0.003
_MISFIT = 0.008


def shaped(joint: Joint, sample: TimedPoints) -> Joint:
    """Split the components of each source for as long as its rows call for it."""
    growing = set(range(len(joint)))
    for _ in range(MAX_COMPONENTS - 1):
        memberships = joint.sources.ownership @ joint.memberships(sample)
        mixtures = [joint.sources.mixture(source) for source in range(len(joint))]
        for source in sorted(growing):
            rows = np.flatnonzero(memberships[source] > 0.02)
            rows = rows[spread_rows(len(rows), _MAX_ROWS)]
            larger = grown(mixtures[source], sample.points.take(rows), sample.floor, memberships[source, rows])
            if larger is None:
                growing.remove(source)
            else:
                mixtures[source] = larger
        if not growing:
            break
        joint = converged(Joint(Sources.of(mixtures), joint.knots), sample, cycles=8)
    return joint


def shared_shape_if_it_fits(free: Joint, sample: TimedPoints) -> tuple[Joint, Joint]:
    """Sources of one shape in place of `free`, unless that costs too much likelihood; and the runner-up."""
    memberships = free.sources.ownership @ free.memberships(sample)
    if (memberships.sum(0) - memberships.max(0)).mean() < _SLIGHT_OVERLAP:
        return free, free
    pooled = free.sources.gaussians.pooled(free.sources.ownership * free.sources.shares)
    shared = converged(Joint(with_shared_shape(pooled, memberships.sum(1)[:, None]), free.knots), sample)
    for _ in range(_MAX_SHARED_COMPONENTS - 1):
        memberships = shared.sources.ownership @ shared.memberships(sample)
        places = shared.sources.centres - shared.sources.centres[0]
        rows, owners = np.nonzero(memberships.T > 0.02)
        picks = spread_rows(len(rows), 2 * _MAX_ROWS)
        rows, owners = rows[picks], owners[picks]
        together = Points(sample.points.values[:, rows] - places[owners].T)
        shape = grown(shared.sources.mixture(0), together, sample.floor, memberships[owners, rows])
        if shape is None:
            break
        shared = converged(Joint(moved(shape, places), shared.knots), sample, cycles=8)
    shared = converged(shared, sample)
    # Mixtures of one size miss a shape by about as much, so the test is against the same components set free.
    freed = converged(Joint(replace(shared.sources, shared_shape=False), shared.knots), sample, cycles=15)
    # Still, a mixture only comes near a shape, and with enough rows the freed components gain by that alone.
    misfit = _MISFIT * sample.points.n_rows * (len(free.sources.owners) > len(free))
    if _surplus(freed, shared, sample) < misfit and _surplus(free, shared, sample, price=4) < misfit:
        return shared, freed
    if _surplus(freed, free, sample) > 0:
        return freed, free
    # Gaussians that suffice have no rival, and neither is a fit from a start that did not suit the sources.
    settled = len(free.sources.owners) == len(free) or _surplus(free, freed, sample, price=2) > 0
    return free, free if settled else freed


def _surplus(larger: Joint, smaller: Joint, sample: TimedPoints, price: float = 1) -> float:
    """The log likelihood that `larger` gains, less `price` times Akaike's cost of its extra parameters."""
    gains = larger.log_densities(sample) - smaller.log_densities(sample)
    extra = max(larger.sources.n_parameters - smaller.sources.n_parameters, 0)
    return float(gains.sum() - price * (extra + 2) * dependence(gains))


def grown(mixture: Mixture, points: Points, floor: Floats, weights: Floats) -> Mixture | None:
    """`mixture` with one more component, if that gains more than chance would on rows as dependent as these."""
    cost = parameters_per_component(points.width)
    if weights.sum() < 5 * cost * (len(mixture) + 1):
        return None
    memberships, logs = mixture.explain(points)
    needed = 0.3 * cost * np.log(weights.sum())
    departure, splits = _splits(mixture, points, memberships * weights)
    if len(mixture) == 1 and departure < 0.7 * needed:
        return None
    tried = [run_em(split, points, floor, max_iterations=5, tolerance=0.1, weights=weights) for split in splits]
    best = max(tried, key=lambda fit: fit[1])[0]
    best = run_em(best, points, floor, max_iterations=20, tolerance=0.3, weights=weights)[0]
    gains = weights * (best.explain(points)[1] - logs)
    return best if gains.sum() > needed * dependence(gains) else None


def dependence(series: Floats) -> float:
    """How many rows of `series` are worth one independent row."""
    means = block_means(series[None], 40)[:, 0]
    return max(float(np.diff(means).var() / 2 * len(series) / len(means) / (series.var() + 1e-30)), 1.0)


def _splits(mixture: Mixture, points: Points, memberships: Floats) -> tuple[float, list[Mixture]]:
    """The largest departure, and its component parted by its skew, across its flattest direction, and by scale."""
    departures = [_departure(mixture.gaussians, k, points, weights) for k, weights in enumerate(memberships)]
    worst = int(np.argmax([size for size, _, _ in departures]))
    departure, skew, flattest = departures[worst]
    covariance = mixture.gaussians.covariances[worst]
    skew, flattest = (np.linalg.cholesky(covariance) @ direction for direction in (skew, flattest))
    lopsided, even = covariance - 0.4 * np.outer(skew, skew), covariance - 0.7 * np.outer(flattest, flattest)
    return departure, [
        _parted(mixture, worst, 0.1, (-0.22 * skew, 2 * skew), (lopsided, covariance)),
        _parted(mixture, worst, 0.5, (-0.84 * flattest, 0.84 * flattest), (even, even)),
        _parted(mixture, worst, 0.25, (-0.1 * skew, 0.3 * skew), (0.55 * covariance, 2.3 * covariance)),
    ]


def _departure(gaussians: Gaussians, k: int, points: Points, weights: Floats) -> tuple[float, Floats, Floats]:
    """How far a component's third and fourth moments are from a Gaussian's, as a χ², and in which directions."""
    offsets = np.nan_to_num(points.values - gaussians.means[k, :, None].astype(np.float32))
    whitened = np.clip(gaussians.whiteners[k].astype(np.float32) @ offsets, -6, 6)
    count = float(weights.sum()) + 1e-9
    weighted = whitened * (weights * (whitened**2).sum(0) / count)
    skew = weighted.sum(1, dtype=np.float64) + 1e-12
    kurtoses, axes = np.linalg.eigh(weighted @ whitened.T - (points.width + 2) * np.eye(points.width))
    size = count * (skew @ skew / (2 * points.width + 4) + kurtoses @ kurtoses / (4 * points.width + 20))
    return size, skew / np.linalg.norm(skew), axes[:, 0]


def _parted(
    mixture: Mixture, k: int, share: float, shifts: tuple[Floats, Floats], covariances: tuple[Floats, Floats]
) -> Mixture:
    others = np.arange(len(mixture)) != k
    kept = mixture.gaussians.take(others)
    return Mixture(
        np.append(mixture.shares[others], mixture.shares[k] * np.array([1 - share, share])),
        Gaussians(
            np.vstack([kept.means, mixture.gaussians.means[k] + np.array(shifts)]),
            np.concatenate([kept.covariances, covariances]),
        ),
    )
