"""From a recording to its sources, by the default method."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from regimes.drift.composite import CompositeSource
from regimes.drift.features.feature_map import (
    MAX_LEVEL_FEATURES,
    MAX_RHYTHM_FEATURES,
    RHYTHM_WINDOW,
    Features,
    has_rhythm,
)
from regimes.drift.features.rank_test import block_means, drift_rank, slow_part
from regimes.drift.features.sample import RowSample
from regimes.drift.sources.descriptions import describe
from regimes.drift.sources.joint_em import Joint, TimedPoints, converged
from regimes.drift.sources.search import Cells, count_by_rank, fit_sources, with_hidden_sources
from regimes.drift.sources.shapes import dependence, shared_shape_if_it_fits
from regimes.drift.weights.scoring import probe_likelihoods
from regimes.drift.weights.uncertainty import mixing_covariances
from regimes.results.drift import Source, ratio_spreads
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.progress import report

_APART = 1.0
_COMMON, _STEADY_RATIO = 0.2, 0.1
_UNEXPLAINED = 0.25
_RHYTHM_SHARE = 0.05
"""Windows that straddle a switch add faint directions of drift. Those below this share of the strongest are dropped."""


class SourceFit(NamedTuple):
    composite: CompositeSource
    sources: tuple[Source, ...]
    worth: float = np.inf
    """How many independent rows the sample is worth."""


class _SourceAttempt(NamedTuple):
    features: Features
    sample: TimedPoints
    joint: Joint


def learn(sampled: RowSample, n_sources: int | None, max_sources: int, features: str) -> SourceFit:
    if features == "rhythm":
        return _finished(sampled, _search(sampled, sampled.rhythms(), n_sources, max_sources, rhythm=True))
    chosen = _search(sampled, sampled.levels(), n_sources, max_sources, rhythm=False)
    if features == "auto" and n_sources != 1 and any(has_rhythm(each, sampled.scale) for each in sampled.recordings):
        views = sampled.rhythms()
        by_level = _memberships_by_place(chosen)
        if _drifts_beyond(np.exp(views[sampled.values.shape[1] :]), by_level):
            by_rhythm = _search(sampled, views, n_sources, max_sources, rhythm=True)
            if len(by_rhythm.joint) >= max(len(by_level), 2):
                chosen = by_rhythm
    return _finished(sampled, chosen)


def by_time(weights: Floats) -> Ints:
    """The sources in the order of the mean time of their weight."""
    return np.argsort(np.arange(len(weights)) @ weights / (weights.sum(0) + 1e-300), kind="stable")


def _search(
    sampled: RowSample, views: Floats, n_sources: int | None, max_sources: int, *, rhythm: bool
) -> _SourceAttempt:
    report("Finding sources", 0.0)
    width = MAX_RHYTHM_FEATURES if rhythm else MAX_LEVEL_FEATURES
    features, points = Features.of(sampled.scale, views, rhythm=rhythm, width=width)
    sample = TimedPoints(points, features.floor, n_knots=max(round(np.sqrt(points.n_rows) / 3.5), 3))
    cells = Cells.of(sample, n_sources or 1)
    count = n_sources or count_by_rank(sample, cells, max_sources, _RHYTHM_SHARE if features.rhythm else 0.0)
    joint = fit_sources(sample, cells, min(count, len(cells.mixture)))
    if n_sources is None:
        later = cache(lambda: features.from_views(sampled.rhythms(RHYTHM_WINDOW))) if rhythm else None
        joint = with_hidden_sources(joint, sample, cells, max_sources, later)
    return _SourceAttempt(features, sample, joint)


def _memberships_by_place(attempt: _SourceAttempt) -> Floats:
    """The memberships of the sources, with those taken together that differ in spread alone, or hardly drift."""
    sources = attempt.joint.sources
    pooled = sources.gaussians.pooled(sources.ownership * sources.shares)
    offsets = (pooled.means[:, None] - pooled.means)[..., None]
    distances = (offsets * np.linalg.solve(pooled.covariances[:, None] + pooled.covariances, offsets)).sum((2, 3))
    # The crests and troughs of a wave pass for two common sources, whose ratio a change of rhythm tilts a little.
    common = attempt.joint.knots.mean(0) > _COMMON
    halves = (ratio_spreads(attempt.joint.knots) < _STEADY_RATIO) & common & common[:, None]
    count, groups = connected_components((2 * distances < _APART**2) | halves, directed=False)
    return np.asarray(
        np.equal.outer(np.arange(count), groups[sources.owners]) @ attempt.joint.memberships(attempt.sample)
    )


def _drifts_beyond(steps: Floats, memberships: Floats) -> bool:
    """Whether the sizes of the steps drift in a way that switching between levels does not account for.

    A step joins two rows, so such switching makes its size quadratic in θ.
    """
    series, weights = block_means(steps), block_means(memberships)
    rest = series
    if len(memberships) > 1:
        first, second = np.triu_indices(len(memberships))
        products = weights[:, first] * weights[:, second]
        rest = series - products @ np.linalg.lstsq(slow_part(products, 3), slow_part(series, 3), rcond=1e-4)[0]
    unexplained = (slow_part(rest) ** 2).sum(0) > _UNEXPLAINED * (slow_part(series) ** 2).sum(0)
    return bool(unexplained.any() and drift_rank(rest[:, unexplained], 1))


def _finished(sampled: RowSample, attempt: _SourceAttempt) -> SourceFit:
    features, sample, joint = attempt
    joint, rival = shared_shape_if_it_fits(converged(joint, sample, cycles=10), sample)
    order = by_time(joint.knots)
    joint = Joint(joint.sources.reordered(order), joint.knots[:, order])
    likelihoods, background = joint.sources.likelihoods(sample.points)
    explained = likelihoods.max(0) > background
    composite = CompositeSource(
        features,
        joint.sources,
        (sample.basis @ joint.knots).mean(0),
        probe_likelihoods((likelihoods + background)[:, explained if explained.any() else slice(None)]),
        max(float(sample.points.n_observed.mean()) / sample.points.width, 1e-3),
        mixing_covariances(joint, sample, rival.knots[:, order]),
    )
    memberships = joint.sources.ownership @ joint.memberships(sample)
    worth = sample.points.n_rows / max(dependence(np.nan_to_num(feature)) for feature in sample.points.values)
    return SourceFit(composite, describe(sampled, memberships, rhythm=features.rhythm), worth)
