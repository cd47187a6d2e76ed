"""Everything that a fit learns, and its cuts into any number of regimes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regimes.engine.rows import Rows, map_recordings
from regimes.finder.choice import Judge
from regimes.finder.learning import Proposal, learn
from regimes.finder.parts import Parts, parts_of
from regimes.finder.portraits import Portraits, portraits_of
from regimes.finder.rule import Rule
from regimes.finder.states.boundaries import strengths_of
from regimes.finder.states.labelling import labelled
from regimes.finder.states.runs import Runs
from regimes.results.regime import Episodes
from regimes.results.segmentation import ScoreCurve, Segmentation
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.blas import serial_blas
from regimes.runtime.errors import RegimesError


@dataclass(frozen=True, eq=False)
class Fitted:
    rule: Rule
    """For the number of regimes that the finder chose."""
    parts: Parts
    portraits: Portraits
    curves: tuple[ScoreCurve, ...]
    """One for each recording."""
    shortest: int

    def cut(self, count: int) -> tuple[Rule, Ints]:
        """The rule for `count` regimes, numbered by first appearance, and the regime of each part."""
        groups, labels = self.parts.cuts[count - 1], self.parts.runs.labels
        order = np.argsort(np.unique(groups[labels[labels >= 0]], return_index=True)[1])
        targets = np.argsort(order)[groups]
        if count == len(self.rule.profiles.rows):
            return Rule(self.rule.lens, self.rule.profiles.take(order)), targets
        return Rule(self.rule.lens, self.parts.profiles.merged(targets, self.rule.lens)), targets


@serial_blas()
def fit(recordings: Sequence[Rows], shortest: int, wanted: int, judge: Judge) -> Fitted:
    """`shortest` is the least rows in an episode; `wanted`, a number of regimes that must be among the cuts."""
    rule, proposal = learn(recordings, shortest, judge)
    blocks = proposal.survey.blocks
    means = np.split(blocks.means, np.searchsorted(blocks.recordings, np.arange(1, len(recordings))))
    while True:
        runs = all_labelled(recordings, rule, shortest, means if blocks.whole else None)
        used = np.unique(runs.labels[runs.labels >= 0])
        if len(used) == len(rule.profiles.rows):
            break
        if not len(used) and len(rule.profiles.rows) == 1:
            raise RegimesError(f"No stretch of {shortest:,} rows stays alike. Lower min_duration.")
        # A regime with no episode is dropped. If none has one, they are one regime at the scale that was asked for.
        everything = np.zeros(len(rule.profiles.rows), dtype=np.int64)
        rule = Rule(rule.lens, rule.profiles.take(used) if len(used) else rule.profiles.merged(everything, rule.lens))
    parts = parts_of(recordings, rule, proposal, runs, shortest, wanted)
    portraits = portraits_of(recordings, parts.runs, len(parts.profiles.rows), rule.lens.encoder.history)
    return Fitted(rule, parts, portraits, _curves(proposal, len(recordings)), shortest)


def all_labelled(recordings: Sequence[Rows], rule: Rule, shortest: int, means: list[Floats] | None = None) -> Runs:
    if means:
        each = [labelled(recording, rule, shortest, own)[0] for recording, own in zip(recordings, means, strict=True)]
    else:
        each = map_recordings(lambda recording: labelled(recording, rule, shortest)[0], recordings)
    return Runs.chained([replace(runs, recordings=runs.recordings + index) for index, runs in enumerate(each)])


def episodes_of(runs: Runs, regime: int) -> Episodes:
    own = runs.labels == regime
    return Episodes(runs.starts[own], runs.stops[own], runs.recordings[own], runs.confidences[own])


def segmentations_of(runs: Runs, rule: Rule, shortest: int) -> list[Segmentation]:
    """Between two regimes, the strength is their difference. A run of under `shortest` rows is no segment."""
    brief = (runs.lengths < shortest) & (runs.labels < 0)
    runs = runs.joined(runs.fresh | ~(brief | np.roll(brief & runs.fresh, 1)))
    sides, places = np.unique(np.c_[np.roll(runs.labels, 1), runs.labels], axis=0, return_inverse=True)
    centres = rule.profiles.centres
    between = strengths_of(centres[sides[:, 0]] - centres[sides[:, 1]], rule.lens.encoder.layout)
    known = ((sides >= 0).all(1) & (sides[:, 0] != sides[:, 1]))[places] & ~runs.fresh
    strengths = np.where(known, between[places], runs.strengths)
    cuts = np.flatnonzero(np.diff(runs.recordings)) + 1
    return [
        Segmentation(rows[1:], own[1:])
        for rows, own in zip(np.split(runs.starts, cuts), np.split(strengths, cuts), strict=True)
    ]


def _curves(proposal: Proposal, n_recordings: int) -> tuple[ScoreCurve, ...]:
    """How far the windows just before and just after each point lie apart, in units of their noise."""
    level, blocks = proposal.tree.level, proposal.survey.blocks
    points = np.pad(level.points, ((2, 1), (0, 0)), mode="edge")
    scores = np.linalg.norm(points[3:] - points[:-3], axis=1).astype(np.float32)
    firsts = proposal.survey.kept[:: level.step]
    owners = blocks.recordings[firsts]
    scores[np.diff(owners, prepend=-1) > 0] = np.nan
    return tuple(
        ScoreCurve("change", blocks.starts[firsts][owners == each], scores[owners == each])
        for each in range(n_recordings)
    )
