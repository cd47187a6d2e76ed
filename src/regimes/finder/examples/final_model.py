"""The one state model that comes nearest to the vote."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regimes.finder.candidates.level_views import LevelView
from regimes.finder.candidates.partition import nested_groups
from regimes.finder.candidates.survey import ScaleSurvey
from regimes.finder.examples.voting import Vote
from regimes.finder.features.blocks import Blocks
from regimes.finder.features.smoothing import points_of
from regimes.finder.states.decoding import likeliest_path
from regimes.finder.states.estimation import interior, lasting, moments_by_label, plain_states, wander_of, with_reaches
from regimes.finder.states.from_levels import level_model
from regimes.finder.states.from_windows import WindowEstimator, point_labels
from regimes.finder.states.model import StateModel
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Floats, Ints

_MOST_PARTS = 4
"""States to a regime."""
_PIECES, _MOST_PIECES = 12, 400
_STATE_COST, _COARSE_COST = 0.002, 0.002
"""The share of the vote that twice as many states must gain, and points that are twice as long."""
_POINTS_A_STAY = 2


@dataclass(frozen=True, eq=False)
class TaughtModel:
    model: StateModel
    blocks: Blocks
    owners: Ints
    """The label that each state stands for."""
    agreement: float
    """The share of the vote that its labels get."""

    @property
    def worth(self) -> float:
        coarseness = np.log2(self.model.point_rows) if self.model.smooths else np.log2(self.model.block) + 6
        return float(self.agreement - _STATE_COST * np.log2(len(self.owners)) - _COARSE_COST * coarseness)


def final_model(survey: ScaleSurvey, levels: LevelView, vote: Vote, shortest: int) -> TaughtModel:
    """Of models over the levels and over windows of each length, with one state to a label or several."""
    tried = [*_of_windows(survey, vote), *_of_levels(levels, vote)]
    best = max(tried, key=lambda each: (len(set(each.owners)), each.worth))
    states = lasting(best.model.states, shortest / best.model.point_rows)
    return replace(best, model=replace(best.model, states=states))


def _of_levels(view: LevelView, vote: Vote) -> Iterator[TaughtModel]:
    for states, owners in _divisions(vote.labels(view.blocks), view.levels.T):
        yield _judged(level_model(view, states, 1), view.levels[:, None], view.blocks, owners, vote)


def _of_windows(survey: ScaleSurvey, vote: Vote) -> Iterator[TaughtModel]:
    labels = vote.labels(survey.blocks)
    stay = len(labels) / (len(run_edges(labels)) - 1)
    steps = [step for step in survey.points if step == 1 or _POINTS_A_STAY * step <= stay]
    scale = min((tree.scale for tree in survey.trees), key=lambda each: abs(np.log(each.step * 8 / stay)))
    steadiness = np.ones(len(survey.changing), dtype=np.float32)
    for states, owners in _divisions(labels, np.repeat(scale.points, scale.step, axis=0)[: len(labels)]):
        estimator = WindowEstimator(survey, states, min(steps[len(steps) // 2], 4), steadiness)
        for step in (step for step in steps if len(labels) // step >= 2 * len(owners) or step == 1):
            model = estimator.attempt(step).model
            blocks = model.projection.apply(survey.filled + survey.centre, survey.encoder)
            points = points_of(np.ascontiguousarray(blocks.reshape(-1, len(labels)).T), step).T
            coordinates = points.reshape(*blocks.shape[:2], -1)
            yield _judged(model, coordinates, survey.blocks, owners, vote)
            if len(owners) > 1:
                yield _judged(*_with_joint_group(model, coordinates, blocks, states), survey.blocks, owners, vote)


def _judged(model: StateModel, coordinates: Floats, blocks: Blocks, owners: Ints, vote: Vote) -> TaughtModel:
    states = model.states
    fresh = np.logical_or.reduceat(blocks.fresh, np.arange(0, len(blocks.kept), model.step))
    path = likeliest_path(states.evidence(states.log_odds(coordinates)), fresh, states.transitions)
    return TaughtModel(
        model, blocks, owners, vote.share_for(blocks, np.repeat(np.append(owners, -1)[path], model.step))
    )


def _divisions(labels: Ints, points: Floats) -> Iterator[tuple[Ints, Ints]]:
    """The state of each point, and the label of each state: one to a label, and then several where its parts differ."""
    present = np.unique(labels[labels >= 0])
    if not len(present):
        return
    yield np.where(labels >= 0, np.searchsorted(present, labels), -1), present
    edges = np.union1d(run_edges(labels), np.arange(0, len(labels), max(len(labels) // (_PIECES * len(present)), 8)))
    if len(present) == 1 or len(edges) > _MOST_PIECES * len(present):
        return
    sizes, piece_labels = np.diff(edges), labels[edges[:-1]]
    means = np.add.reduceat(points, edges[:-1], dtype=np.float64) / sizes[:, None]
    states, owners = np.full(len(sizes), -1), list[int]()
    for label in present:
        own = piece_labels == label
        cuts = nested_groups(means[own], sizes[own], _MOST_PARTS)
        parts = next(cut for cut in cuts[::-1] if not cut.any() or np.bincount(cut, sizes[own]).min() >= 8)
        states[own] = len(owners) + parts
        owners += [label] * (parts.max() + 1)
    if len(owners) > len(present):
        yield np.repeat(states, sizes), np.array(owners)


def _with_joint_group(
    model: StateModel, coordinates: Floats, blocks: Floats, labels: Ints
) -> tuple[StateModel, Floats]:
    """The model with Fisher's discriminants of all its coordinates as the group that tells the states apart.

    Also the points' coordinates in that model. `blocks` are the coordinates before smoothing, and `labels` theirs.
    """
    (n_groups, depth, n_points), states, own = coordinates.shape, model.states, point_labels(labels, model.step)
    flat, inside = coordinates.reshape(-1, n_points), interior(own, 1)
    counts, means, _ = moments_by_label(flat, inside)
    residuals = (flat - means.T.astype(np.float32)[:, inside])[:, inside >= 0]
    directions = _solved(residuals, (means - counts @ means / counts.sum()).T, states.temper)
    sizes, turns = np.linalg.eigh((means - counts @ means / counts.sum()) @ directions)
    count = min(depth, len(means) - 1)
    axes = np.zeros((len(flat), depth), dtype=np.float32)
    axes[:, :count] = directions @ turns[:, -count:] / np.sqrt(np.maximum(sizes[-count:], 1e-6))
    joint = (axes.T @ flat)[None]
    fresh = np.arange(n_points) == 0
    alone = plain_states(joint, own, fresh, np.full((1, depth), 0.3), states.temper, 1)
    means, variances = np.hstack([states.means, alone.means]), np.hstack([states.variances, alone.variances])
    wander = np.c_[model.wander, wander_of((axes.T @ blocks.reshape(len(flat), -1))[None], labels, alone.means)]
    coordinates = np.concatenate([coordinates, joint])
    states = with_reaches(
        replace(states, means=means, variances=variances, silent=n_groups), coordinates, inside, wander
    )

    layout, projection = model.encoder.layout, model.projection
    by_group = np.zeros((len(layout.starts), depth, depth), dtype=np.float32)
    by_group[projection.groups] = axes.reshape(n_groups, depth, depth)
    projection = replace(projection, joint=np.einsum("fc,fcd->fd", projection.axes, by_group[layout.groups]))
    return replace(model, projection=projection, states=states, wander=wander), coordinates


def _solved(residuals: Floats, targets: Floats, temper: float) -> Floats:
    """The inverse of the covariance of coordinates × points, drawn towards the identity, times `targets`."""
    width, n_points = residuals.shape
    some = residuals[:, :: 1 + n_points // 1024].astype(np.float64)
    ridge = (0.05 + width / (temper * n_points)) * (np.mean(some**2) + 1e-3)
    some /= np.sqrt(some.shape[1])
    if width <= some.shape[1]:
        return np.linalg.solve(some @ some.T + ridge * np.eye(width), targets)
    inner = np.linalg.solve(some.T @ some + ridge * np.eye(some.shape[1]), some.T @ targets)
    return np.asarray((targets - some @ inner) / ridge)
