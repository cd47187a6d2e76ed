"""Labels for a whole view from its marks: fit a Gaussian to each label, decode with the marks held, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regimes.finder.candidates.time_scales import changes_of
from regimes.finder.examples.marks import Marks
from regimes.finder.examples.proposal import Proposal
from regimes.finder.examples.views import PointView
from regimes.finder.states.decoding import likeliest_path
from regimes.finder.states.estimation import moments_by_label
from regimes.runtime.arrays import Floats, Ints

_STAY = 3
"""A stay is taken to last so many times as long as a mark."""
_STICKY = 4
"""Times the usual cost of a switch, for points that err together for long."""
_MOST_STATES = 40
_PRIOR_POINTS = 4
_BARRED = -1e3


@dataclass(frozen=True)
class _Learner:
    by_coordinate: bool = False
    """Whether each state has a variance for each coordinate, in place of one covariance for all states."""
    by_mark: bool = False
    """Whether each mark is a state of its own, which suits a name that covers several behaviours."""
    sticky: bool = False
    rounds: int = 3

    def trained(self, view: PointView, marks: Marks, stay: float) -> tuple[Ints, Ints]:
        """The label of each point, and the label that it looks most like. Each ends with a -1, for rows in no point."""
        owners = marks.labels if self.by_mark else np.arange(marks.n_labels)
        states = marked = view.marked(replace(marks, labels=np.arange(len(marks))) if self.by_mark else marks)
        if marked.max() < 0:
            return np.append(marked, -1), np.append(marked, -1)
        points = _telling(view.points, marked, view.temper) if view.kind in ("features", "motion") else view.points
        seen, known = np.unique(marked[marked >= 0]), marked >= 0
        switch = (_STICKY if self.sticky else 1) * np.log(max(stay, 1) * max(len(seen) - 1, 1))
        limit = np.float32(max(2 * switch / np.clip(stay / 6, 0.25, 8), 0.5))
        for _ in range(self.rounds):
            likelihoods = (_by_coordinate if self.by_coordinate else _jointly)(points, states, view.temper)[seen]
            evidence = np.maximum(view.temper * (likelihoods - likelihoods.max(0)), -limit, dtype=np.float32)
            evidence[:, known] = np.where(marked[known] == seen[:, None], 0, _BARRED)
            path = likeliest_path(evidence, view.fresh, np.outer([-switch, 0], np.ones(len(seen))))
            states, before = seen[path], states
            if np.array_equal(states, before):
                break
        return np.append(owners[states], -1), np.append(owners[seen[likelihoods.argmax(0)]], -1)


_LEARNERS = {
    "directions": (_Learner(), _Learner(sticky=True)),
    "features": (_Learner(sticky=True), _Learner(by_coordinate=True)),
    "motion": (_Learner(by_coordinate=True), _Learner(by_mark=True, rounds=1)),
    "levels": (
        _Learner(),
        _Learner(by_mark=True),
        _Learner(by_coordinate=True),
        _Learner(by_coordinate=True, sticky=True),
    ),
}


def self_trained(view: PointView, marks: Marks, rows: Ints) -> Iterator[Proposal]:
    """Labels for `rows` from each way of learning that suits the view."""
    folds, truth = marks.folds[marks.judged], marks.labels[marks.judged, None]
    judged, stay = view.holding(marks.judged_rows), _STAY * marks.lengths.mean() / view.point_rows
    for learner in _LEARNERS[view.kind]:
        if learner.by_mark and not marks.n_labels < len(marks) <= _MOST_STATES:
            continue
        labels, looks = learner.trained(view, marks, stay)
        foreseen = np.zeros(len(folds))
        for fold in np.unique(folds[folds >= 0]):
            guesses = learner.trained(view, marks.take(marks.folds != fold), stay)[0][judged]
            foreseen[folds == fold] = (guesses == truth).mean(1)[folds == fold]
        yield Proposal(labels[view.holding(rows)], foreseen, (looks[judged] == truth).mean(1), sticky=learner.sticky)


def _telling(features: Floats, marked: Ints, temper: float) -> Floats:
    """The main directions of the features, each weighted by how well it tells the marks' labels apart."""
    counts, means, variances = moments_by_label(features.T, marked)
    means = means[counts > 0]
    within = (temper * counts @ variances + _PRIOR_POINTS * features.var(0) / 2) / (
        temper * counts.sum() + _PRIOR_POINTS
    )
    within += 0.2
    ratios = means.var(0) / within
    weights = (np.sqrt((ratios + 1e-6) / (1 + ratios / 4) / within)).astype(np.float32)
    sample = np.r_[features[:: 1 + len(features) // 200], 3 * means.astype(np.float32)] * weights
    count = max(min(len(means) + 6, len(sample) // 3, len(weights)), 1)
    sizes, turns = np.linalg.eigh(sample @ sample.T)
    return np.asarray(
        features @ (weights[:, None] * (sample.T @ turns[:, -count:]) / np.sqrt(np.abs(sizes[-count:]) + 1e-6))
    )


def _jointly(points: Floats, labels: Ints, temper: float) -> Floats:
    """Labels × points of log-likelihoods, under t distributions that share one covariance."""
    counts, means, _ = moments_by_label(points.T, labels)
    width, spreads, changes = points.shape[1], points.var(0) + 1e-6, changes_of(points)
    residuals = points[labels >= 0] - means.astype(np.float32)[labels[labels >= 0]]
    noise = (changes**2).mean(0) / 2
    prior = np.diag(0.7 * noise + (0.3 * noise.sum() / spreads.sum() + 1e-3) * spreads)
    seen = temper * (counts.sum() - np.count_nonzero(counts))
    covariance = (temper * np.float64(residuals.T @ residuals) + width * prior) / (seen + width)
    sizes, turns = np.linalg.eigh(covariance)
    whitening = (turns / np.sqrt(np.maximum(sizes, 1e-9))).astype(np.float32)
    white, centres = points @ whitening, means.astype(np.float32) @ whitening
    distances = np.einsum("ij,ij->i", white, white) - 2 * centres @ white.T + (centres**2).sum(1)[:, None]
    return np.asarray(-(width + 8) / 2 * np.log1p(np.maximum(distances, 0) / 8))


def _by_coordinate(points: Floats, labels: Ints, temper: float) -> Floats:
    """Labels × points of log-likelihoods, under a t distribution for each label and coordinate."""
    counts, means, variances = moments_by_label(points.T, labels)
    spreads, seen = points.var(0) + 1e-6, temper * counts[:, None]
    pooled = ((seen * variances).sum(0) + 0.6 * spreads) / (seen.sum() + 2)
    variances = (seen * variances + _PRIOR_POINTS * pooled) / (seen + _PRIOR_POINTS) + 0.01 * spreads
    return np.array(
        [
            -2.5 * np.log1p((points - mean) ** 2 / (4 * variance)).sum(1) - np.log(variance).sum() / 2
            for mean, variance in zip(means.astype(np.float32), variances.astype(np.float32), strict=True)
        ]
    )
