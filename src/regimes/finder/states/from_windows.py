"""A state model over windows of moments, for labels that were found among those."""

from dataclasses import dataclass, replace

import numpy as np

from regimes.finder.candidates.survey import ScaleSurvey
from regimes.finder.candidates.time_scales import changes_of, noise_weights
from regimes.finder.features.moments import FeatureLayout
from regimes.finder.features.smoothing import POINTS_A_SAMPLE, points_of
from regimes.finder.states.decoding import likeliest_path
from regimes.finder.states.estimation import interior, lasting, moments_by_label, plain_states, wander_of, with_reaches
from regimes.finder.states.model import Projection, StateModel, contrasts_of
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Floats, Ints

_DEPTH, _DEPTH_OF_FEW = 8, 16
"""Coordinates for each group. With few groups there is room for more."""
_AGREEMENT, _MORE_EPISODES = 0.98, 1.25
"""What a finer model must keep of the coarsest one's agreement with the labels, and how it may fragment them."""
_ROOM = 10.0
"""And how many reaches apart it must keep the states, if they were: unseen behaviour is told from them in between."""
_FEWEST_ROWS, _FEWEST_ROWS_ALONE = 4, 32
"""Between points. Any finer, and a regime could not be told from one that was never seen."""
_POINTS_AN_EPISODE = 32
"""Coarser points than these would blur a typical episode."""


@dataclass(frozen=True, eq=False)
class _Attempt:
    """A model, tried on the blocks that it was made from."""

    model: StateModel
    agreement: float
    n_episodes: int
    room: float
    """How many reaches a state's mean lies from the others', on average and up to `_ROOM`."""


def window_model(survey: ScaleSurvey, labels: Ints, step: int, steadiness: Floats, shortest: int) -> StateModel:
    """The model at the finest step that still gives `labels`, which were found at `step`, one for each kept block.

    A finer model has sharper episodes and less delay. `steadiness` is under 1 for each group that drifts.
    """
    estimator = WindowEstimator(survey, labels, step, steadiness)
    best = first = estimator.attempt(step)
    n_episodes, alone = len(run_edges(labels)) - 1, labels.max() == 0
    # Where the phase of a rhythm still shows, each state is so wide that it would take in what lies between them.
    while (step := 2 * best.model.step) * _POINTS_AN_EPISODE * n_episodes <= len(labels) and best.room < _ROOM:
        coarser = estimator.attempt(step)
        if coarser.agreement < first.agreement - 0.002 or coarser.n_episodes < min(first.n_episodes, n_episodes):
            break
        best = coarser
    rows = min(_FEWEST_ROWS_ALONE, len(labels) * survey.blocks.length / 64) if alone else _FEWEST_ROWS
    finest = max(max(shortest / 8, rows) / survey.blocks.length, 1) if best is first else np.inf
    if alone and best.model.step >= finest:
        best = estimator.attempt(1 << int(np.ceil(np.log2(finest))))
    while (step := best.model.step // 2) >= finest:
        finer = estimator.attempt(step)
        fragmented = finer.n_episodes > _MORE_EPISODES * n_episodes
        if finer.agreement < _AGREEMENT * first.agreement or fragmented or finer.room < 0.9 * first.room:
            break
        best = finer
    return replace(best.model, states=lasting(best.model.states, shortest / best.model.point_rows))


class WindowEstimator:
    def __init__(self, survey: ScaleSurvey, labels: Ints, step: int, steadiness: Floats) -> None:
        layout, n_channels = survey.encoder.layout, survey.encoder.n_channels
        self._survey, self._labels, self._inside = survey, labels, interior(labels, step)
        members = np.float32(self._inside == np.arange(labels.max() + 1)[:, None])
        self._centres = members @ survey.filled / members.sum(1, keepdims=True)
        groups = np.unique(layout.groups[survey.live]) if labels.max() else np.arange(n_channels)
        points = survey.points[step]
        weights = noise_weights(np.abs(changes_of(points)).mean(0) ** 2)
        self._noise = weights**-2
        depth = _DEPTH_OF_FEW if len(groups) <= 3 else _DEPTH
        sample = points[:: 1 + len(points) // 256]
        # The states' means come first among the directions, however brief a state.
        sample = np.r_[sample, self._centres * np.float32(np.sqrt(len(sample) / len(self._centres)))]
        axes = group_axes(sample * weights, layout, groups, depth) * weights[:, None]
        self._projection = Projection(groups, np.zeros_like(survey.centre), axes)
        self._blocks = self._projection.apply(survey.filled, survey.encoder)
        self._steadiness = steadiness[groups]
        if labels.max():
            self._keep_telling_groups()

    def _keep_telling_groups(self) -> None:
        """A group that tells no state from another could only mislead on new rows."""
        sizes, means, _ = moments_by_label(self._blocks.reshape(-1, len(self._labels)), self._inside)
        means = means.reshape(len(sizes), *self._blocks.shape[:2])
        wander = wander_of(self._blocks, self._inside, means) / self._steadiness**2
        apart = np.array(
            [((means - mean) ** 2).sum(2) / (wander + own + 1e-4) for mean, own in zip(means, wander, strict=True)]
        )
        telling = np.maximum(apart.max(1), contrasts_of(means, wander, sizes))
        kept = (telling >= np.minimum(0.5, telling.max(1, keepdims=True) / 4)).any(0)
        self._projection = replace(self._projection, groups=self._projection.groups[kept])
        self._blocks, self._steadiness = self._blocks[kept], self._steadiness[kept]

    def attempt(self, step: int) -> _Attempt:
        survey, (n_groups, depth, n_blocks) = self._survey, self._blocks.shape
        points = points_of(np.ascontiguousarray(self._blocks.reshape(-1, n_blocks).T), step).T
        labels = point_labels(self._labels, step)
        inside = interior(labels, margin := int(labels.max() > 0))
        means = moments_by_label(points, inside)[1]
        residuals = (points - means.T.astype(np.float32)[:, inside])[:, inside >= 0].reshape(n_groups, depth, -1)
        points = points.reshape(n_groups, depth, -1)
        turns = np.linalg.eigh(residuals @ residuals.mT / residuals.shape[2])[1]
        # The unit is the noise from point to point, which leaves out how a channel drifts or differs between episodes.
        noises = np.pi / 4 * np.abs(changes_of((turns.mT @ residuals).transpose(2, 0, 1))).mean(0) ** 2
        # Few points show the quietest directions as quieter than they are.
        doubt = 0.05 + depth * POINTS_A_SAMPLE / max(residuals.shape[2] - len(means), 1)
        ridges = doubt * noises.mean(1, keepdims=True) + 1e-3 * points.var(2).mean(1, keepdims=True) + 1e-4
        turns = (turns / np.sqrt(noises + ridges)[:, None]).astype(np.float32)
        coordinates, fresh = turns.mT @ points, np.arange(len(labels)) == 0
        states = plain_states(coordinates, labels, fresh, ridges / (noises + ridges), 1 / POINTS_A_SAMPLE, margin)
        states = replace(states, blur=1 + survey.encoder.history / (step * survey.blocks.length))
        wander = wander_of(turns.mT @ self._blocks, self._inside, states.means) / self._steadiness**2
        states = with_reaches(states, coordinates, inside, wander)

        layout, groups = survey.encoder.layout, self._projection.groups
        all_turns = np.zeros((len(layout.starts), depth, depth), dtype=np.float32)
        all_turns[groups] = turns
        axes = np.einsum("fc,fcd->fd", self._projection.axes, all_turns[layout.groups])
        projection, centres = Projection(groups, survey.centre, axes), self._centres + survey.centre
        model = StateModel(survey.encoder, survey.blocks.length, step, projection, states, centres, self._noise, wander)

        path = likeliest_path(states.evidence(states.log_odds(coordinates)), fresh, states.transitions)
        judged = np.minimum(self._inside, interior(self._labels, step))
        agreement = np.mean((np.repeat(path, step)[:n_blocks] == judged)[judged >= 0])
        apart = ((states.means[:, None] - states.means) ** 2 / states.variances).sum(3) / states.reaches * states.own
        room = np.minimum(apart.max(2), _ROOM)[~np.eye(len(states), dtype=bool)].mean() if len(states) > 1 else _ROOM
        return _Attempt(model, float(agreement), len(run_edges(path[path < len(states)])) - 1, float(room))


def point_labels(labels: Ints, step: int) -> Ints:
    """The label of each point's middle block. A label that no point would get takes the point that holds most of it."""
    own = labels[np.minimum(np.arange(0, len(labels), step) + step // 2, len(labels) - 1)]
    for label in np.setdiff1d(np.arange(labels.max() + 1), own):
        spare = np.bincount(own + 1)[own + 1] > (own >= 0)
        own[np.argmax((np.bincount(np.flatnonzero(labels == label) // step, minlength=len(own)) + 0.5) * spare)] = label
    return own


def group_axes(points: Floats, layout: FeatureLayout, groups: Ints, depth: int) -> Floats:
    """Features × `depth`: for each of `groups`, the orthonormal directions in which its features vary most."""
    axes, widths = np.zeros((points.shape[1], depth), dtype=np.float32), np.diff(layout.starts, append=points.shape[1])
    for width in np.unique(widths[groups]):
        features = layout.starts[groups[widths[groups] == width], None] + np.arange(width)
        own = points.T[features]
        basis = np.random.default_rng(0).standard_normal((width, min(depth, width)), np.float32)
        for _ in range(3):
            basis = np.linalg.qr(own @ (own.mT @ basis) + np.float32(1e-6) * basis)[0]
        axes[features, : basis.shape[2]] = basis
    return axes
