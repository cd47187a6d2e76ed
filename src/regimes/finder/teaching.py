"""From labelled blocks to the rule that gives those labels, at the finest time scale at which it still does."""

from dataclasses import dataclass

import numpy as np

from regimes.engine.passes import add_runs
from regimes.finder.candidates.biclusters import shared_channels
from regimes.finder.candidates.survey import ScaleSurvey
from regimes.finder.candidates.time_scales import TimeScale, changes_of, noise_weights, whitening
from regimes.finder.rule import Lens, Profiles, Rule
from regimes.finder.states.decoding import cheapest_path
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Bools, Floats, Ints

_MOST_POINTS = 0.95
"""The share of a regime's points that its scatter covers."""
_AGREEMENT, _MORE_EPISODES = 0.97, 1.25
"""What a finer rule must keep of the coarsest one's agreement with the labels, and how it may fragment them."""
_SEPARATION = 0.8
"""And what it must keep of the room between the regimes, in which unseen behaviour is told from them."""
_DISTINCT = 1.5
"""Radii from one centre to another, at which two regimes are well apart."""
_FEWEST_POINTS = 24
"""In a typical episode, for a rule that is coarser than the level."""
_FEWEST_ROWS = 4
"""Between points. Any finer, and a regime could not be told from one that was never seen."""


@dataclass(frozen=True, eq=False)
class _Trial:
    """A rule, tried on the blocks that it was made from."""

    rule: Rule
    agreement: float
    n_episodes: int
    apart: Floats
    """For each two regimes, how many radii one's centre lies from the other's."""


def taught_rule(survey: ScaleSurvey, level: TimeScale, labels: Ints, by_channel: bool, shortest: int) -> Rule:
    """`labels` has one for each kept block, as found at `level`. A finer rule has sharper episodes and less delay."""
    inside, alone = interior(labels, level.step) & (labels >= 0), labels.max() == 0

    def tried(step: int) -> _Trial:
        rule = _rule(survey, level, labels, inside, step, by_channel)
        path = cheapest_path(rule.costs(survey.points[step] + survey.centre))
        found = np.repeat(path, step)[: len(labels)][inside]
        n_episodes = len(run_edges(path[path >= 0])) - 1 + int(alone and found.min() < 0)
        apart = np.minimum(rule.misfits(rule.profiles.centres)[1], 10)[~np.eye(labels.max() + 1, dtype=bool)]
        return _Trial(rule, float(np.mean(found == labels[inside])), n_episodes, apart)

    best = first = tried(level.step)
    # Where the phase of a rhythm still shows, each regime is so wide that it would take in what lies between them.
    coarsest = 0 if alone else np.median(np.diff(run_edges(labels))) / _FEWEST_POINTS
    while (step := 2 * best.rule.lens.step) <= coarsest and best.apart.max() < _DISTINCT:
        coarser = tried(step)
        if coarser.agreement < first.agreement - 0.002 or coarser.n_episodes < first.n_episodes:
            break
        best = coarser
    if best is not first:
        return best.rule

    fewest_rows = min(32, len(labels) * survey.blocks.length / 64) if alone else _FEWEST_ROWS
    finest = max(max(shortest / 8, fewest_rows) / survey.blocks.length, 1)
    while (step := best.rule.lens.step // 2) >= finest:
        finer = tried(step)
        if (
            finer.agreement < _AGREEMENT * first.agreement
            or finer.n_episodes > _MORE_EPISODES * (len(run_edges(labels)) - 1)
            or np.sum(finer.apart > _DISTINCT) < np.sum(best.apart > _DISTINCT)
            or finer.apart.sum() < _SEPARATION * first.apart.sum()
        ):
            break
        best = finer
    return best.rule


def interior(labels: Ints, margin: int) -> Bools:
    """Which entries lie `margin` from both ends of their run, or in the middle half of a short one."""
    edges = run_edges(labels)
    lengths = np.diff(edges)
    places = np.arange(len(labels)) - np.repeat(edges[:-1], lengths)
    margins = np.repeat(np.minimum(margin, lengths // 4), lengths)
    return np.asarray((places >= margins) & (places < np.repeat(lengths, lengths) - margins))


def profiles_of(survey: ScaleSurvey, lens: Lens, labels: Ints, inside: Bools) -> Profiles:
    """Every label from 0 must be `inside`."""
    points = survey.points[lens.step]
    edges = run_edges(np.where(inside, labels, -1))
    quarters = np.unique(edges[:-1, None] + np.diff(edges)[:, None] * np.arange(5) // 4)
    sizes, owners = np.diff(quarters), np.where(inside, labels, -1)[quarters[:-1]]
    means = add_runs(survey.filled, quarters).astype(np.float32) / np.float32(sizes[:, None])
    shares = np.float32(np.equal.outer(np.arange(labels.max() + 1), owners) * sizes)
    shares /= shares.sum(1, keepdims=True)
    centres = shares @ means
    scatter = []
    for label, centre in enumerate(centres):
        own = np.flatnonzero(inside & (labels == label))
        own = np.unique(own[:: 1 + len(own) // 128] // lens.step)
        scatter.append(np.sort(lens.distances(points[own] - centre), axis=0)[int(_MOST_POINTS * len(own))])
    # A regime of a few points has seen too little to claim that it is tighter than the steadiest of the others.
    rows = np.bincount(labels[labels >= 0]) * float(lens.block)
    floor = np.min(np.array(scatter)[rows >= np.median(rows)], axis=0)
    wander = shares @ lens.distances(means - centres[owners])
    shared: Floats = np.zeros((len(rows), survey.encoder.n_channels))
    if not len(lens.projection):
        shared = shared_channels(survey, np.where(inside, labels, -1))
    return Profiles(rows, centres + survey.centre, np.maximum(scatter, floor / 2), wander, shared)


def _rule(survey: ScaleSurvey, level: TimeScale, labels: Ints, inside: Bools, step: int, by_channel: bool) -> Rule:
    encoder, layout, points = survey.encoder, survey.encoder.layout, survey.points[step]
    weights = noise_weights(np.abs(changes_of(points)).mean(0) ** 2) ** 2
    steadiness = np.ones(len(layout.starts), dtype=np.float32)
    # Channels that change freely look like drift but hold regimes, and in a lone regime nothing steps.
    steadiness[layout.groups[survey.live]] = 1 if by_channel or labels.max() == 0 else level.steadiness
    steadiness[encoder.copies] = steadiness[encoder.originals]
    projection = np.zeros((0 if by_channel else level.projection.shape[1], len(weights)), dtype=np.float32)
    lens = Lens(encoder, survey.blocks.length, step, weights, steadiness, survey.changing, projection)
    profiles = profiles_of(survey, lens, labels, inside)
    if not by_channel:
        projection[:, survey.live] = level.projection.T
        own = np.flatnonzero(inside)
        own = own[:: 1 + len(own) // 512]
        residuals = (points @ projection.T)[own // step] - ((profiles.centres - survey.centre) @ projection.T)[
            labels[own]
        ]
        projection[:] = whitening(residuals).T @ projection
    return Rule(lens, profiles)
