"""From recordings to the rule that labels them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regimes.engine.rows import Rows
from regimes.finder.candidates.biclusters import subspace_regimes
from regimes.finder.candidates.linearity import is_linear
from regimes.finder.candidates.survey import ScaleSurvey, survey_of
from regimes.finder.candidates.trees import Tree
from regimes.finder.choice import Judge, choose
from regimes.finder.features.blocks import block_length, blocks_of
from regimes.finder.features.calibration import Excerpts, encoder_for, sample_of
from regimes.finder.features.moments import ViewEncoder
from regimes.finder.rule import Rule
from regimes.finder.states.runs import run_edges
from regimes.finder.teaching import interior, taught_rule
from regimes.runtime.arrays import Floats, Ints

_MOST_GROUPS = 48
_MOST_LABELLED_BLOCKS = 1 << 21
_RESOLVED = 16
"""Blocks in a typical episode, below which shorter ones are likely to be lost."""
_ZOOM, _LONG_BLOCK = 8, 32
_LEAST_ODDS, _SURE_ODDS = -1.5, 2.5
"""The logarithm of the judge's odds against a single regime. Between the two, a linear model gets a hearing."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """What one survey makes of the recordings."""

    survey: ScaleSurvey
    scores: Floats
    """The judge's, for each of the survey's candidates."""
    odds: float
    tree: Tree
    labels: Ints
    """For each kept block."""
    by_channel: bool

    @property
    def is_sure(self) -> bool:
        return bool(self.labels.max() > 0 and self.odds > _SURE_ODDS)

    @property
    def typical_blocks(self) -> float:
        edges = run_edges(self.labels)
        return float(np.median(np.diff(edges)[self.labels[edges[:-1]] >= 0]))


def learn(recordings: Sequence[Rows], shortest: int, judge: Judge) -> tuple[Rule, Proposal]:
    sample = sample_of(recordings)
    encoder = encoder_for(sample)
    n_rows = sum(recording.n_rows for recording in recordings)
    finest = max(-(-n_rows // _MOST_LABELLED_BLOCKS), 2)

    def propose(length: int, encoder: ViewEncoder) -> Proposal:
        return _proposal(survey_of(blocks_of(recordings, encoder, length), encoder, shortest), sample, judge)

    length = block_length(n_rows, encoder)
    if shortest > 1:
        length = min(length, max(shortest // 8, finest, 8))
    best = latest = propose(length, encoder)
    # Blocks grow with the recording. Where that may have hidden its episodes, look at shorter blocks.
    finest = max(finest, shortest // 16) if length >= _LONG_BLOCK or not best.is_sure else length
    while length >= 2 * finest and (not latest.is_sure or latest.typical_blocks < _RESOLVED):
        shrink = 2 * _RESOLVED / latest.typical_blocks if latest.typical_blocks < _RESOLVED else _ZOOM
        length = max(int(length / shrink), finest)
        del latest  # or three surveys would be held at once
        # A view much wider than the blocks would make a regime of the approach to each boundary.
        latest = propose(length, encoder.narrowed(max(length, 8)))
        # Episodes that longer blocks would have shown are no discovery, but the seams of the excerpts.
        if latest.is_sure and latest.typical_blocks < _ZOOM * _RESOLVED:
            best = latest
    return taught_rule(best.survey, best.tree.level, best.labels, best.by_channel, shortest), best


def _proposal(survey: ScaleSurvey, sample: Excerpts, judge: Judge) -> Proposal:
    scores = judge.scores(survey.candidates.measures)
    if biclusters := subspace_regimes(survey):
        labels = survey.block_labels(biclusters.tree, biclusters.labels)
        return Proposal(
            survey, scores, np.inf, biclusters.tree, _without_brief_groups(labels, survey, biclusters.tree), True
        )
    odds = float(np.logaddexp.reduce(scores, initial=-np.inf))
    if odds > _LEAST_ODDS:
        chosen = choose(survey.candidates, scores)
        tree = survey.trees[survey.candidates.trees[chosen]]
        labels = survey.block_labels(tree, tree.groups[survey.candidates.counts[chosen] - 1])
        if odds > _SURE_ODDS or not _explained_linearly(labels, survey, tree, sample):
            return Proposal(survey, scores, odds, tree, _without_brief_groups(labels, survey, tree), False)
    return Proposal(survey, scores, odds, survey.trees[0], np.zeros(len(survey.kept), dtype=np.int64), False)


def _explained_linearly(labels: Ints, survey: ScaleSurvey, tree: Tree, sample: Excerpts) -> bool:
    changing = np.flatnonzero(survey.changing[: survey.encoder.n_channels])
    inside = survey.row_labels(np.where(interior(labels, tree.level.step // 2), labels, -1), sample.rows)
    return is_linear(sample.values[:, changing], sample.edges, inside)


def _without_brief_groups(labels: Ints, survey: ScaleSurvey, tree: Tree) -> Ints:
    """A group is no regime if it is a brief event, or if its episodes are brief passages from one regime to another."""
    edges = run_edges(labels)
    lengths, owners = np.diff(edges), labels[edges[:-1]]
    order = np.argsort(lengths)
    # The episode that holds the row a quarter of the way up from the shortest: brief ones cannot drag it down.
    typical = lengths[order[np.searchsorted(np.cumsum(lengths[order]), len(labels) / 4)]]
    passages = np.r_[False, owners[:-2] != owners[2:], False][: len(owners)]
    kept = []
    for group in range(labels.max() + 1):
        own = owners == group
        event = own.sum() <= 2 and lengths[own].max() < 0.2 * typical
        passage = np.median(lengths[own]) < 0.15 * typical and passages[own].mean() > 0.6
        if not (event or passage):
            kept.append(group)
    if len(kept) == 1:
        # With no other episodes to measure it by, an event is a regime if it is more than the blur of a spike.
        blur = max(8 * tree.level.step, 4 * survey.encoder.history / survey.blocks.length)
        kept = np.union1d(kept, owners[(lengths >= blur) & (owners >= 0)]).tolist()
    kept = sorted(sorted(kept, key=lambda group: -lengths[owners == group].sum())[:_MOST_GROUPS]) or [0]
    numbers = np.full(labels.max() + 2, -1)
    numbers[kept] = np.arange(len(kept))
    return numbers[labels]
