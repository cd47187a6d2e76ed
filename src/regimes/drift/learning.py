"""From a recording to its sources, by the default method."""

from typing import NamedTuple

import numpy as np

from regimes.drift.describe import describe
from regimes.drift.drawn import Drawn
from regimes.drift.features import MAX_LEVEL_FEATURES, MAX_RHYTHM_FEATURES, Features, has_rhythm
from regimes.drift.gaussians import Points
from regimes.drift.joint import Joint, Sample, converged
from regimes.drift.rank import block_means, drift_rank, slow_part
from regimes.drift.scheme import Scheme
from regimes.drift.search import Cells, count_by_rank, fit_sources, with_hidden_sources
from regimes.drift.uncertainty import mixing_covariances
from regimes.drift.weights import probe_likelihoods
from regimes.results.drift import Source
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.progress import report

_RHYTHM_SHARE = 0.05
"""Windows that straddle a switch add faint directions of drift. Those below this share of the strongest are dropped."""


class Learnt(NamedTuple):
    scheme: Scheme
    sources: tuple[Source, ...]


class _Attempt(NamedTuple):
    features: Features
    sample: Sample
    joint: Joint


def learn(drawn: Drawn, n_sources: int | None, max_sources: int, features: str) -> Learnt:
    attempt = None
    if features != "rhythm":
        levels = Features.of(drawn.scale, drawn.levels(), rhythm=False, width=MAX_LEVEL_FEATURES)
    if features == "rhythm" or (features == "auto" and any(has_rhythm(each, drawn.scale) for each in drawn.recordings)):
        views = drawn.rhythms()
        if features == "rhythm" or _rhythm_tells_more(views, drawn.values.shape[1]):
            rhythms = Features.of(drawn.scale, views, rhythm=True, width=MAX_RHYTHM_FEATURES)
            attempt = _search(*rhythms, n_sources, max_sources)
    if attempt is None or (features == "auto" and len(attempt.joint) == 1):
        attempt = _search(*levels, n_sources, max_sources)
    return _finished(drawn, attempt)


def by_time(weights: Floats) -> Ints:
    """The sources in the order of the mean time of their weight."""
    return np.argsort(np.arange(len(weights)) @ weights / (weights.sum(0) + 1e-300), kind="stable")


def _search(features: Features, points: Points, n_sources: int | None, max_sources: int) -> _Attempt:
    report("Finding sources", 0.0)
    sample = Sample(points, features.floor, n_knots=max(round(np.sqrt(points.n_rows) / 3.5), 3))
    cells = Cells.of(sample, n_sources or 1)
    count = n_sources or count_by_rank(sample, cells, max_sources, _RHYTHM_SHARE if features.rhythm else 0.0)
    joint = fit_sources(sample, cells, min(count, len(cells.mixture)))
    if n_sources is None and not (features.rhythm and count > 1):
        joint = with_hidden_sources(joint, sample, cells, max_sources)
    return _Attempt(features, sample, converged(joint, sample, cycles=10))


def _rhythm_tells_more(views: Floats, n_channels: int) -> bool:
    """Whether the sizes of the steps drift in a way that the drift of the levels does not account for."""
    series = block_means(views)
    levels, steps = series[:, :n_channels], series[:, n_channels:]
    if not drift_rank(steps, 1):
        return False
    return not drift_rank(levels, 1) or float(slow_part(levels).var(0).max()) < 1


def _finished(drawn: Drawn, attempt: _Attempt) -> Learnt:
    features, sample, joint = attempt
    order = by_time(joint.knots)
    joint = Joint(joint.sources.reordered(order), joint.knots[:, order])
    likelihoods, background = joint.sources.likelihoods(sample.points)
    explained = likelihoods.max(0) > background
    scheme = Scheme(
        features,
        joint.sources,
        (sample.basis @ joint.knots).mean(0),
        probe_likelihoods((likelihoods + background)[:, explained if explained.any() else slice(None)]),
        max(float(sample.points.n_observed.mean()) / sample.points.width, 1e-3),
        mixing_covariances(joint, sample),
    )
    memberships = joint.sources.ownership @ joint.memberships(sample)
    return Learnt(scheme, describe(drawn, memberships, rhythm=features.rhythm))
