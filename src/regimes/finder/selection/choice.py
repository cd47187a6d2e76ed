"""Which candidates to believe. The scorer gives each a chance, and those that agree pool theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regimes.engine.rows import Rows
from regimes.finder.candidates.families import level_families, window_families
from regimes.finder.candidates.family import Family
from regimes.finder.candidates.level_views import LevelView
from regimes.finder.candidates.survey import ScaleSurvey, survey_of
from regimes.finder.features.blocks import EXCERPTS, block_length, blocks_of
from regimes.finder.features.calibration import Excerpts, encoder_for
from regimes.finder.features.moments import ViewEncoder
from regimes.finder.selection.brief_groups import without_brief_groups
from regimes.finder.selection.pool import Pool, pool_of
from regimes.finder.selection.scorer import Scorer
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Bools, Floats, Ints

_BOLDNESS = 2.5
"""Sharpens the chances. Fine cuts are many and alike, so together they would outvote a better coarse one."""
_SURE_ODDS, _BEYOND_DOUBT = 2.5, 0.95
_SAME = 0.97
"""The agreement from which two candidates are the same answer."""
_RESOLVED = 16
"""Blocks in a typical episode, below which shorter ones are likely to be lost."""
_ZOOM, _LONG_BLOCK, _MOST_LABELLED_BLOCKS = 8, 32, 1 << 21
_STAYS_AN_EXCERPT, _FEWEST_EPISODES, _CORROBORATED = 2, 3, 0.8
_RULED_OUT = -1e3
_GRAIN = 32
"""A user who names a shortest episode is not after episodes that are all this many times as long."""


@dataclass(frozen=True, eq=False)
class ScoredPool:
    survey: ScaleSurvey
    pool: Pool
    scores: Floats
    """Each candidate's log-odds against a single regime."""

    @property
    def odds(self) -> float:
        """The log-odds that there are several regimes."""
        return float(np.logaddexp.reduce(self.scores, initial=-np.inf))

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(np.exp(self.scores - np.logaddexp(self.odds, 0)))

    @cached_property
    def chosen(self) -> int | None:
        """None stands for a single regime."""
        return self.best(np.ones(len(self.scores), dtype=bool)) if self.odds > 0 else None

    def best(self, among: Bools) -> int:
        """The candidate that agrees most with the likely ones, so that a near tie makes little difference."""
        pool, places = self.pool, np.flatnonzero(among)
        weights = np.exp(_BOLDNESS * (self.scores[places] - self.scores[places].max()))
        support = pool.agreement[np.ix_(places, places)] @ weights
        best = int(places[np.argmax(np.where(self.scores[places] > _RULED_OUT, support, -np.inf))])
        return self._windowed_twin(best, among)

    def _windowed_twin(self, candidate: int, among: Bools) -> int:
        """For long stays in plain levels, the same answer from windows, which know better what is unseen."""
        pool, family, labels = self.pool, self.family(candidate), self.regimes(candidate)
        stays = np.diff(run_edges(labels[labels >= 0])) * family.blocks.length
        brief = stays < _RESOLVED * self.survey.blocks.length / 2
        if not isinstance(family.origin, LevelView) or family.origin.background.any() or brief.mean() > 0.2:
            return candidate
        windowed = np.array([not isinstance(each.origin, LevelView) for each in pool.families])[pool.owners]
        alike = np.flatnonzero(windowed & among & (pool.agreement[candidate] > _SAME))
        twins = alike[np.argsort(-self.scores[alike])].tolist()
        return next((each for each in twins if self.regimes(each).max() == labels.max()), candidate)

    def regimes(self, candidate: int) -> Ints:
        """The labels of the kept blocks, with -1 for the groups that are too brief to be regimes."""
        return without_brief_groups(self.labels(candidate), self.family(candidate))

    def trust(self, candidate: int | None) -> float:
        """How far a candidate can be expected to agree with the truth."""
        if candidate is None:
            return float(1 - self.chances.sum())
        return float(np.clip(self.pool.agreement[candidate], 0, 1) @ self.chances)

    def family(self, candidate: int) -> Family:
        return self.pool.families[int(self.pool.owners[candidate])]

    def labels(self, candidate: int) -> Ints:
        return self.family(candidate).labels(self.pool.places[candidate])

    def stays(self, candidate: int) -> Ints:
        return self.family(candidate).stays(self.pool.places[candidate])


def scored_pool(recordings: Sequence[Rows], sample: Excerpts, shortest: int, scorer: Scorer) -> ScoredPool:
    """The candidates of the whole recordings; or, where their long blocks hide the episodes, of a closer look."""
    encoder, n_rows = encoder_for(sample), sum(recording.n_rows for recording in recordings)
    levels = list(level_families(recordings, sample, encoder))

    def look(length: int, encoder: ViewEncoder) -> ScoredPool:
        survey = survey_of(blocks_of(recordings, encoder, length), encoder, shortest)
        pool = pool_of([*window_families(survey, sample), *levels])
        found = ScoredPool(survey, pool, _without_hearsay(pool, scorer.scores(pool.measures)))
        return found if shortest == 1 else _at_grain(found, shortest)

    def episode_blocks(found: ScoredPool) -> float:
        """In a typical episode: none if the answer is in doubt, and plenty if the levels give it beyond doubt."""
        if found.chosen is None or found.odds < _SURE_ODDS:
            return 0
        labels = found.labels(found.chosen)
        recurs = np.bincount(labels[run_edges(labels)[:-1]] + 1)[1:].min() >= _FEWEST_EPISODES
        if (
            isinstance(found.family(found.chosen).origin, LevelView)
            and recurs
            and found.trust(found.chosen) > _BEYOND_DOUBT
        ):
            return np.inf
        return float(np.median(found.stays(found.chosen))) / found.survey.blocks.length

    length, finest = block_length(n_rows, encoder), max(-(-n_rows // _MOST_LABELLED_BLOCKS), 2, shortest // 16)
    if shortest > 1:
        length = min(length, max(shortest // 8, finest, 8))
    best = look(length, encoder)
    resolution = episode_blocks(best)
    while length >= max(2 * finest, _LONG_BLOCK) and resolution < _RESOLVED:
        length = max(int(length * resolution / (2 * _RESOLVED)) or length // _ZOOM, finest)
        # A view much wider than the blocks would make a regime of the approach to each boundary.
        closer = look(length, encoder.narrowed(max(length, 8)))
        # Episodes that longer blocks would have shown are no discovery, but the seams of the excerpts.
        if 0 < (resolution := episode_blocks(closer)) < _ZOOM * _RESOLVED:
            best = closer
        del closer  # or three surveys would be held at once
    return best


def _without_hearsay(pool: Pool, scores: Floats) -> Floats:
    """Excerpts of single rows hold few long stays, and may cut a slow cycle into pieces that look like states.

    So a candidate from those counts only if its states recur there and, if they stay long, one that saw more agrees.
    """
    brief = [isinstance(each.origin, LevelView) and not each.blocks.whole for each in pool.families]
    from_excerpts, scores = np.array(brief, dtype=bool)[pool.owners], scores.copy()
    witnesses = ~from_excerpts & (scores > 0)
    for candidate in np.flatnonzero(from_excerpts).tolist():
        family = pool.families[pool.owners[candidate]]
        groups, stays = family.groups[pool.places[candidate]], family.stays(pool.places[candidate])
        seldom = np.bincount(groups[run_edges(groups)[:-1]]) < _FEWEST_EPISODES
        is_long = stays @ stays / stays.sum() > stays.sum() / (_STAYS_AN_EXCERPT * EXCERPTS)
        if seldom[groups].mean() > 0.1 or (is_long and (pool.agreement[candidate, witnesses] < _CORROBORATED).all()):
            scores[candidate] = _RULED_OUT
    return scores


def _at_grain(found: ScoredPool, shortest: int) -> ScoredPool:
    """Without the candidates whose episodes are too brief, and with a leaning to those that are not far longer."""
    stays = [found.stays(each) for each in range(len(found.scores))]
    lost = np.array([each[each < shortest].sum() / each.sum() for each in stays])
    scores = np.where(lost > 0.25, -np.inf, found.scores)
    near = np.array([np.median(each) < _GRAIN * shortest for each in stays], dtype=bool)
    if np.logaddexp.reduce(scores[near], initial=-np.inf) > max(_SURE_ODDS, scores.max(initial=0) - 2 * _SURE_ODDS):
        scores = np.where(near, scores, scores - 4 * _SURE_ODDS)
    return ScoredPool(found.survey, found.pool, np.maximum(scores, _RULED_OUT))
