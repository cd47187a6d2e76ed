"""The default search for sources: count them by the rank of the drift, fit them, then try one more."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import xlogy

from regimes.drift.features.rank_test import BLOCKS, block_means, count_jumps, drift_rank
from regimes.drift.mixtures.gaussians import Gaussians, Points
from regimes.drift.mixtures.mixture import Mixture, from_k_means, run_em
from regimes.drift.sources.densities import Sources
from regimes.drift.sources.joint_em import Joint, TimedPoints, converged, time_gain
from regimes.drift.sources.shapes import shaped
from regimes.results.drift import ratio_spreads
from regimes.runtime.arrays import Floats
from regimes.runtime.progress import report

_TRIAL_ROWS = 5000
_LEAST_SPREAD = 0.08
_MANY_JUMPS = 6
_LEAST_STAY = 0.45
"""The correlation of a source's memberships in two windows, one after the other."""
_LONGEST_MEMORY = 30
"""Rows. A switch between plainly separate sources that holds its place for longer than this is drifting."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A fine mixture, drawn without regard to time. Its memberships see any change of distribution."""

    mixture: Mixture
    memberships: Floats

    @classmethod
    def of(cls, sample: TimedPoints, at_least: int) -> Self:
        trial = sample.thinned(_TRIAL_ROWS).points
        count = min(max(min(8 + 4 * trial.width, 18, trial.n_rows // 25), at_least), trial.n_rows)
        mixture = from_k_means(trial, count, sample.floor, seed=0)
        mixture = run_em(mixture, trial, sample.floor, max_iterations=8, tolerance=1.0)[0]
        return cls(mixture, mixture.memberships(sample.points))


def count_by_rank(sample: TimedPoints, cells: Cells, limit: int, least_share: float) -> int:
    values = sample.points.values
    features = np.vstack([cells.memberships, 0.25 * np.clip(values, -6, 6)])
    series = block_means(features)
    # A channel that is away for a while changes the memberships, and that is no drift.
    absent = block_means(np.isnan(values).astype(np.float32)) > 0.9
    whole = ~absent[:, absent.mean(0) < 0.9].any(1)
    if whole.mean() >= 0.25:
        series = series[whole]
    # Many short stays have the spectrum of slowly wandering noise, and only their jumps tell them from it.
    if count_jumps(features[len(cells.memberships) :]) >= _MANY_JUMPS:
        return 1 + drift_rank(series, limit - 1, lowest_corner=_brief_memory(sample), least_share=least_share)
    return 1 + drift_rank(series, limit - 1, least_share=least_share)


def fit_sources(sample: TimedPoints, cells: Cells, count: int) -> Joint:
    """`count` sources, from the start under which time explains most."""
    return shaped(converged(_best_start(sample, _starts(sample, cells, count)), sample), sample)


def with_hidden_sources(
    joint: Joint, sample: TimedPoints, cells: Cells, limit: int, later: Callable[[], Points] | None = None
) -> Joint:
    """Add the sources that the rank misses: those with linearly dependent weights, or with a fast switch.

    For rhythms, `later` gives the points one window after the sample's.
    """
    while len(joint) < min(limit, len(joint.sources.owners)):
        report("Finding sources", len(joint) / limit)
        count = len(joint) + 1
        parts = _grouped(joint.sources.gaussians, joint.memberships(sample), sample, count)
        larger = _best_start(sample, [parts, *_starts(sample, cells, count)])
        if not _ratios_vary(larger, sample):
            break
        larger = shaped(converged(larger, sample), sample)
        if not _ratios_vary(larger, sample):
            break
        if not (_stands_alone(larger, joint, sample) if later is None else _all_stay(larger, sample.points, later())):
            break
        joint = larger
    return joint


def _starts(sample: TimedPoints, cells: Cells, count: int) -> Iterator[Joint]:
    yield _grouped(cells.mixture.gaussians, cells.memberships, sample, count)
    for seed in range(2 if count > 1 else 0):
        gaussians = from_k_means(sample.thinned(_TRIAL_ROWS).points, count, sample.floor, seed).gaussians
        yield Joint.start(Sources.single(gaussians), np.ones((sample.n_knots, count)))


def _best_start(sample: TimedPoints, starts: Iterator[Joint] | list[Joint]) -> Joint:
    trial = sample.thinned(_TRIAL_ROWS)
    return max((converged(start, trial, cycles=5) for start in starts), key=lambda joint: time_gain(joint, trial))


def _grouped(gaussians: Gaussians, memberships: Floats, sample: TimedPoints, count: int) -> Joint:
    """Merge the components whose ratio is most nearly constant in time, until `count` are left."""
    counts = sample.block_sums(memberships).T @ sample.basis + 1e-9
    members = np.diag(counts.sum(1))
    while len(counts) > count:
        own = _information(counts)
        losses = own[:, None] + own - _information(counts[:, None] + counts)
        losses[np.tril_indices(len(counts))] = np.inf
        kept, merged = np.unravel_index(losses.argmin(), losses.shape)
        counts[kept] += counts[merged]
        members[kept] += members[merged]
        counts, members = np.delete(counts, merged, 0), np.delete(members, merged, 0)
    return Joint.start(Sources.single(gaussians.pooled(members)), counts.T)


def _information(counts: Floats) -> Floats:
    return np.asarray(xlogy(counts, counts / counts.sum(-1, keepdims=True)).sum(-1))


def _ratios_vary(joint: Joint, sample: TimedPoints) -> bool:
    """The paper's stopping rule, calibrated: no two sources may keep a constant ratio."""
    if np.nanmin(ratio_spreads(joint.knots)) < _LEAST_SPREAD:
        return False
    likelihoods, background = joint.sources.likelihoods(sample.points)
    shares = joint.knots.mean(0)
    ratios = likelihoods / (shares.astype(np.float32) @ likelihoods + background)
    n_rows = sample.points.n_rows
    # Solving by the sources' confusion turns mean memberships into unbiased weights.
    weights = (
        np.linalg.pinv(ratios @ ratios.T / n_rows) @ block_means(ratios, int(np.clip(n_rows // 10, BLOCKS, 4096))).T
    )
    corner = _brief_memory(sample)
    return all(
        drift_rank((shares[j] * weights[i] - shares[i] * weights[j])[:, None], 1, lowest_corner=corner)
        for i, j in combinations(range(len(joint)), 2)
    )


def _brief_memory(sample: TimedPoints) -> float:
    """The lowest corner in the spectrum of noise that forgets within `_LONGEST_MEMORY`."""
    return max(min(sample.points.n_rows, 40_960) / (np.pi * _LONGEST_MEMORY), 12)


def _stands_alone(larger: Joint, smaller: Joint, sample: TimedPoints) -> bool:
    """Whether the extra source is more than a piece of another, or the place where two others overlap."""
    if len(larger.sources.owners) == len(larger):
        extra = larger.sources.n_parameters - smaller.sources.n_parameters
        cost = 0.5 * extra * np.log(sample.points.n_rows) + sample.n_knots
        if larger.log_likelihood - smaller.log_likelihood > cost:
            return True
    return _peaks(larger, sample) > _peaks(smaller, sample)


def _all_stay(joint: Joint, now: Points, later: Points) -> bool:
    """Whether every source outlasts a window. The windows that straddle a switch form a cluster too, but never do."""
    shares = joint.knots.mean(0)[:, None]
    memberships = []
    for points in (now, later):
        likelihoods, background = joint.sources.likelihoods(points)
        own = shares * likelihoods / ((shares * likelihoods).sum(0) + background)
        memberships.append(own - own.mean(1, keepdims=True))
    first, second = memberships
    return bool(((first * second).sum(1) > _LEAST_STAY * (first**2).sum(1)).all())


def _peaks(joint: Joint, sample: TimedPoints) -> int:
    """How many groups of sources the valleys in the density part."""
    sources = joint.sources
    even = Mixture(sources.shares / len(sources), sources.gaussians)
    centres = sources.centres
    joined = np.zeros((len(sources),) * 2, dtype=bool)
    for i, j in combinations(range(len(sources)), 2):
        logs = even.explain(Points(np.linspace(centres[i], centres[j], 33).T))[1]
        joined[i, j] = logs.min() > min(logs[0], logs[-1]) - np.log(1.6)
    return int(connected_components(joined, directed=False)[0])
