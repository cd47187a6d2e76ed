"""A fitted finder's readings as the results that users see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regimes.finder.channels import traits_of
from regimes.finder.events.detection import MOST_EVENTS, AbnormalRuns
from regimes.finder.fitting import FittedFinder
from regimes.finder.reading import Reading
from regimes.finder.states.boundaries import strengths_of
from regimes.finder.states.runs import Runs
from regimes.results.finding import Alternative, BriefEvent, Finding
from regimes.results.outline import Outline
from regimes.results.regime import Episodes, Regime
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError

_POINTS_TO_SEE = 5
"""An episode of fewer points than this does not pay for its boundaries."""
_NOTABLE_ROWS = 1000


def finding_of(
    fitted: FittedFinder, outlines: tuple[Outline, ...], events: tuple[BriefEvent, ...], asked: int | None
) -> Finding:
    """The result for the fitted recordings, with the number of regimes that was `asked` for, or the finder's own."""
    chosen = len(fitted.readings[0])
    if (count := asked or chosen) > fitted.most:
        raise RegimesError(
            f"n_regimes is {asked}, but the finder sees {chosen} and can cut them into at most {fitted.most}."
        )
    reading = fitted.reading_for(count)
    targets = reading.targets(count)
    episodes, segmentations = episodes_and_boundaries(reading, reading.runs, targets, fitted.shortest)
    regimes = tuple(Regime(id, own, episodes[id]) for id, own in enumerate(traits_of(reading, targets, outlines[0])))
    notes = (
        [f"{count} regimes were asked for. Left to itself, the finder sees {chosen}."]
        if count != chosen
        else [*fitted.notes]
    )
    seen = _POINTS_TO_SEE * reading.model.point_rows
    if seen > max(fitted.shortest, _NOTABLE_ROWS) and reading.model.block > 64:
        notes.append(
            f"Episodes of under about {seen:,} rows are not looked for. To see shorter ones, give min_duration."
        )
    others = [_alternative(each) for each in fitted.readings[: fitted.n_rivals + 1] if len(each) != count]
    curved = tuple(replace(each, curves=(curve,)) for each, curve in zip(segmentations, fitted.curves, strict=True))
    return Finding("auto", regimes, outlines, curved, tuple(notes), events, tuple(others))


def episodes_and_boundaries(
    reading: Reading, runs: Runs, targets: Ints, shortest: int
) -> tuple[list[Episodes], list[Segmentation]]:
    """From runs of the reading's states: each regime's episodes, and each recording's boundaries."""
    runs, model = runs.relabelled(targets), reading.model
    episodes = [
        Episodes(runs.starts[own], runs.stops[own], runs.recordings[own], reading.trust * runs.confidences[own])
        for own in (runs.labels == regime for regime in range(targets.max() + 1))
    ]
    # A run of under `shortest` rows is no segment.
    if (brief := (runs.lengths < shortest) & (runs.labels < 0)).any():
        runs = runs.joined(runs.fresh | ~(brief | np.roll(brief & runs.fresh, 1)))
    shares = np.equal.outer(np.arange(targets.max() + 1), targets) * model.states.points
    centres = shares @ model.centres / shares.sum(1, keepdims=True)
    between = np.array([strengths_of(centres - centre, model.encoder.layout) for centre in centres])
    before, after = np.roll(runs.labels, 1), runs.labels
    known = (before >= 0) & (after >= 0) & (before != after) & ~runs.fresh
    strengths, cuts = (
        np.where(known, between[before, after], runs.strengths),
        np.flatnonzero(np.diff(runs.recordings)) + 1,
    )
    each = zip(np.split(runs.starts, cuts), np.split(strengths, cuts), strict=True)
    return episodes, [Segmentation(rows[1:], own[1:]) for rows, own in each]


def events_of(abnormal: Sequence[AbnormalRuns], channels: tuple[str, ...]) -> tuple[BriefEvent, ...]:
    """In time order. Of very many, the longest are kept."""
    events = [
        event for index, runs in enumerate(abnormal) for event in runs.longest(MOST_EVENTS).events(channels, index)
    ]
    return tuple(sorted(events, key=lambda event: (event.recording, event.start, event.kind)))


def _alternative(reading: Reading) -> Alternative:
    lengths = reading.runs.lengths[reading.runs.labels >= 0]
    return Alternative(len(reading), len(lengths), int(np.median(lengths)), reading.trust)
