"""Labels for a whole view from its marks: fit a Gaussian to each label, decode with the marks held, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regimes.finder.candidates.time_scales import changes_of
from regimes.finder.examples.marks import Marks
from regimes.finder.examples.proposal import Proposal
from regimes.finder.examples.views import PointView
from regimes.finder.states.decoding import likeliest_path
from regimes.finder.states.estimation import moments_by_label
from regimes.runtime.arrays import Floats, Ints

_ROUNDS = 3
_STAY = 3
"""A stay is taken to last so many times as long as a mark."""
_STICKINESS = (1, 4)
"""Times the usual cost of a switch. Points err together for longer than any one setting could allow for."""
_PRIOR_POINTS = 4
_BARRED = -1e3


@dataclass(frozen=True, eq=False)
class _Learner:
    view: PointView
    n_labels: int
    stay: float
    """In points."""
    stickiness: float
    by_channel: bool
    """Whether each label has a variance for each coordinate, in place of one covariance for all labels."""

    def trained(self, marked: Ints) -> tuple[Ints, Floats]:
        """The label of each point, and labels × points of the last round's evidence."""
        view, labels = self.view, marked
        points = _telling(view.points, marked, view.temper) if view.kind == "features" else view.points
        for _ in range(_ROUNDS):
            likelihoods = (_by_channel if self.by_channel else _jointly)(points, labels, view.temper)
            evidence = np.full((self.n_labels, len(points)), _BARRED, dtype=np.float32)
            seen = np.unique(labels[labels >= 0])
            evidence[seen] = view.temper * (likelihoods[seen] - likelihoods[seen].max(0))
            labels, before = self._decoded(evidence, marked), labels
            if np.array_equal(labels, before):
                break
        return labels, evidence

    def _decoded(self, evidence: Floats, marked: Ints) -> Ints:
        switch = self.stickiness * np.log(max(self.stay, 1) * max(self.n_labels - 1, 1))
        limit = max(2 * switch / np.clip(self.stay / 6, 0.25, 8), 0.5)
        held, known = np.maximum(evidence, np.float32(-limit)), marked >= 0
        held[:, known] = np.where(marked[known] == np.arange(self.n_labels)[:, None], 0, _BARRED)
        return likeliest_path(held, self.view.fresh, np.outer([-switch, 0], np.ones(self.n_labels)))


def self_trained(view: PointView, marks: Marks, rows: Ints) -> Iterator[Proposal]:
    """Labels for `rows` from each way of learning that suits the view."""
    marked, folds = view.marked(marks), marks.folds[marks.judged]
    if len(np.unique(marked[marked >= 0])) < 2:
        return
    fewer = {fold: view.marked(marks.take(marks.folds != fold)) for fold in np.unique(folds[folds >= 0])}
    judged, truth = view.holding(marks.judged_rows), marks.labels[marks.judged, None]
    stay, places = _STAY * marks.lengths.mean() / view.point_rows, view.holding(rows)
    for by_channel in (False, True)[: 1 + (view.kind == "levels")]:
        for stickiness in _STICKINESS:
            learner = _Learner(view, marks.n_labels, stay, stickiness, by_channel)
            labels, evidence = learner.trained(marked)
            foreseen = np.zeros(len(folds))
            for fold, own in fewer.items():
                if own.max() >= 0:
                    guesses = np.append(learner.trained(own)[0], -1)[judged]
                    foreseen[folds == fold] = (guesses == truth).mean(1)[folds == fold]
            fitted = (np.append(evidence.argmax(0), -1)[judged] == truth).mean(1)
            yield Proposal(np.append(labels, -1)[places], foreseen, fitted)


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


def _by_channel(points: Floats, labels: Ints, temper: float) -> Floats:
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
