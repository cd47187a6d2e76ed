"""From recordings to everything that the finder knows of them: its chosen reading, the others, and the events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from regimes.engine.rows import Rows, map_recordings
from regimes.finder.candidates.families import BICLUSTER_MEASURES
from regimes.finder.candidates.level_states import MOST_STATES
from regimes.finder.candidates.level_views import LevelView
from regimes.finder.candidates.partition import nested_groups, segment_means
from regimes.finder.candidates.time_scales import TimeScale
from regimes.finder.candidates.trees import MOST_GROUPS
from regimes.finder.events.detection import AbnormalRuns, abnormal_runs
from regimes.finder.events.limits import EventLimits
from regimes.finder.events.normal_rows import limits_of, without_events
from regimes.finder.features.blocks import Blocks
from regimes.finder.features.calibration import sample_of
from regimes.finder.reading import Reading, reading_of
from regimes.finder.selection.choice import ScoredPool, scored_pool
from regimes.finder.selection.scorer import Scorer
from regimes.finder.states.from_levels import level_model
from regimes.finder.states.from_windows import window_model
from regimes.finder.states.model import StateModel
from regimes.results.segmentation import ScoreCurve
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.blas import serial_blas
from regimes.runtime.errors import RegimesError

_RIVALS, _RIVAL_CHANCE, _RIVAL_AGREEMENT = 2, 0.05, 0.9
"""How many other readings are kept, how likely each must be, and how unlike those before it."""
_FINER_GRAIN = 8
"""Times as many episodes."""
_SPARE_STATES, _USUAL_STATES = 4, 12
"""The most detailed reading has so many more states than the chosen one, and at least so many."""
_MOST_VALUES_AGAIN = 1 << 21
"""A reading that needs a pass of its own is made unasked only for recordings of up to so many values."""


@dataclass(frozen=True, eq=False)
class FittedFinder:
    readings: tuple[Reading, ...]
    """The finder's choice, then those that nearly won, and last perhaps one with many states."""
    n_rivals: int
    limits: EventLimits
    ranges: Floats
    """The lowest and the highest sampled value of each channel."""
    curves: tuple[ScoreCurve, ...]
    """One for each recording."""
    shortest: int
    notes: tuple[str, ...]

    @property
    def most(self) -> int:
        return max(map(len, self.readings))

    def reading_for(self, count: int) -> Reading:
        """The one with this many states; else the chosen one if it has more, or the least of those that do."""
        exact, first = [each for each in self.readings if len(each) == count], self.readings[0]
        return (
            exact[0]
            if exact
            else first
            if len(first) > count
            else min((each for each in self.readings if len(each) > count), key=len)
        )


@dataclass(frozen=True, eq=False)
class _Labelling:
    """Labels for the kept blocks, and where they were found."""

    origin: TimeScale | LevelView
    blocks: Blocks
    labels: Ints
    by_channel: bool = False


@serial_blas()
def fit(
    recordings: Sequence[Rows], shortest: int, wanted: int, scorer: Scorer
) -> tuple[FittedFinder, list[AbnormalRuns]]:
    """`shortest` is the least rows in an episode; `wanted`, a number of regimes that some reading must reach."""
    sample = sample_of(recordings)
    found = scored_pool(recordings, sample, shortest, scorer)
    chosen = _labelling_of(found, found.chosen)
    limits = limits_of(recordings, sample, chosen.blocks, chosen.labels)
    abnormal = map_recordings(lambda recording: abnormal_runs(recording, limits), recordings)

    def read(labelling: _Labelling, trust: float) -> Reading | None:
        model = _model_of(found, labelling, abnormal, shortest)
        return reading_of(recordings, model, labelling.blocks, shortest, abnormal, trust)

    first = read(chosen, found.trust(found.chosen)) or read(_labelling_of(found, None), found.trust(None))
    if first is None:
        raise RegimesError(f"No stretch of {shortest:,} rows stays alike. Lower min_duration.")
    small = sum(each.n_rows for each in recordings) * len(recordings[0].channels) <= _MOST_VALUES_AGAIN
    readings = [first]
    for rival in _rivals(found, len(first)):
        labelling = _labelling_of(found, rival)
        reading = read(labelling, found.trust(rival)) if small or labelling.blocks.whole else None
        if reading is not None and len(reading) not in map(len, readings):
            readings.append(reading)
    n_rivals, usual = len(readings) - 1, max(len(first) + _SPARE_STATES, _USUAL_STATES)
    for count in (usual, wanted, 2 * wanted):
        needed = wanted > max(map(len, readings))
        if needed or (count == usual and len(readings) == n_rivals + 1 and (small or found.survey.blocks.whole)):
            labelling, trust = _detailed(found, len(first), count)
            reading = read(labelling, trust) if needed or small or labelling.blocks.whole else None
            readings += [reading] if reading is not None and len(reading) > max(map(len, readings)) else []
    most = MOST_STATES if isinstance(chosen.origin, LevelView) or chosen.by_channel else MOST_GROUPS
    notes = [f"The finder chooses at most {most} regimes here, and there may be more. Give n_regimes to go higher."]
    scale = chosen.origin if isinstance(chosen.origin, TimeScale) else found.survey.trees[-1].scale
    curves = change_curves(scale, found.survey.blocks, len(recordings))
    return FittedFinder(
        tuple(readings),
        n_rivals,
        limits,
        found.survey.encoder.ranks.ranges,
        curves,
        shortest,
        tuple(notes * (len(first) >= most)),
    ), abnormal


def _labelling_of(found: ScoredPool, candidate: int | None) -> _Labelling:
    if candidate is None:
        survey = found.survey
        return _Labelling(survey.trees[0].scale, survey.blocks, np.zeros(len(survey.filled), dtype=np.int64))
    family = found.family(candidate)
    return _Labelling(family.origin, family.blocks, found.regimes(candidate), family.names == BICLUSTER_MEASURES)


def _model_of(found: ScoredPool, labelling: _Labelling, abnormal: Sequence[AbnormalRuns], shortest: int) -> StateModel:
    origin, survey = labelling.origin, found.survey
    if isinstance(origin, LevelView):
        return level_model(origin, without_events(labelling.blocks, labelling.labels, abnormal, 0), shortest)
    blur = survey.encoder.history + 2 * survey.blocks.length
    labels = without_events(labelling.blocks, labelling.labels, abnormal, blur)
    steadiness = np.ones(len(survey.changing), dtype=np.float32)
    # Channels that change freely look like drift but hold regimes, and in a lone regime nothing steps.
    if labels.max() and not labelling.by_channel:
        steadiness[survey.encoder.layout.groups[survey.live]] = origin.steadiness
    return window_model(survey, labels, origin.step, steadiness, shortest)


def _rivals(found: ScoredPool, count: int) -> Iterator[int]:
    """The likeliest candidates that have other numbers of regimes, and say something else."""
    pool = found.pool
    left = (pool.counts != count) & (True if found.chosen is None else pool.agreement[found.chosen] < _RIVAL_AGREEMENT)
    chances = found.chances.copy()
    if found.chosen is not None:
        # A much finer grain loses for not being the coarsest, however real it is.
        coarse = _FINER_GRAIN * len(found.stays(found.chosen))
        for real in np.flatnonzero(left & (found.scores > 0)).tolist():
            if len(found.stays(real)) > coarse:
                chances[real] += _RIVAL_CHANCE * found.scores[real]
    for _ in range(_RIVALS):
        by_count = np.bincount(pool.counts[left], chances[left], 1)
        if by_count.max() < _RIVAL_CHANCE:
            return
        yield (rival := found.best(left & (pool.counts == by_count.argmax())))
        left &= (pool.counts != pool.counts[rival]) & (pool.agreement[rival] < _RIVAL_AGREEMENT)


def _detailed(found: ScoredPool, chosen: int, count: int) -> tuple[_Labelling, float]:
    """About `count` groups from the family that is likeliest right about more than were `chosen`, and its trust."""
    pool, survey = found.pool, found.survey
    options = []
    for index, family in enumerate(pool.families):
        finer = np.flatnonzero((pool.owners == index) & (pool.counts > chosen))
        if len(finer) and family.names != BICLUSTER_MEASURES:
            reaches = pool.counts[finer].max() if isinstance(family.origin, LevelView) else len(family.edges) - 1
            nearest = finer[np.abs(pool.counts[finer] - count).argmin()]
            options.append((min(reaches, count), found.scores[finer].max(), int(nearest)))
    if not options:
        return _labelling_of(found, None), 0.0
    candidate = max(options)[2]
    family, labels = found.family(candidate), found.labels(candidate)
    if isinstance(family.origin, TimeScale) and count > MOST_GROUPS:
        edges = next(tree.edges for tree in survey.trees if tree.scale is family.origin)
        groups = nested_groups(segment_means(family.origin.points, edges), np.diff(edges), count)[-1]
        labels = np.repeat(groups, np.diff(family.edges))
    return _Labelling(family.origin, family.blocks, labels), found.trust(candidate)


def change_curves(scale: TimeScale, blocks: Blocks, n_recordings: int) -> tuple[ScoreCurve, ...]:
    """How far the windows just before and just after each point lie apart, in units of their noise."""
    points = np.pad(scale.points, ((2, 1), (0, 0)), mode="edge")
    scores, rows = np.linalg.norm(points[3:] - points[:-3], axis=1).astype(np.float32), blocks.starts[:: scale.step]
    owners = np.searchsorted(blocks.offsets, rows, side="right") - 1
    scores[np.diff(owners, prepend=-1) > 0] = np.nan
    return tuple(
        ScoreCurve("change", rows[owners == each] - blocks.offsets[each], scores[owners == each])
        for each in range(n_recordings)
    )
