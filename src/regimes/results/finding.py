"""What any method found in one or more recordings. Every table, figure and export is made from this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regimes.results.outline import LocatedRows, Outline
from regimes.results.regime import Episode, Episodes, Regime
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Ints

UNASSIGNED = -1


@dataclass(frozen=True)
class BriefEvent:
    """A stretch of rows `[start, stop)` that is plainly abnormal in some channels."""

    kind: str
    """One of "spike", "out of range", "frozen", or "outage" for values that are missing or stay at zero."""
    start: int
    stop: int
    recording: int
    channels: tuple[str, ...]
    """The farthest from its usual level first."""
    size: float | None
    """How far that channel went from its usual level, in its standard deviations. None if it has none."""
    value: float | None
    """Its farthest value, in its own unit. None if it was missing."""


@dataclass(frozen=True)
class Alternative:
    """Another reading of the recordings that nearly won."""

    n_regimes: int
    n_episodes: int
    typical_rows: int
    """The median length of its episodes."""
    confidence: float

    @property
    def setting(self) -> dict[str, int]:
        """The parameters of `RegimeFinder` that give it, as `recut` does too."""
        return {"n_regimes": self.n_regimes}


@dataclass(frozen=True, eq=False)
class Finding:
    method: str
    """As `--method` spells it."""
    regimes: tuple[Regime, ...]
    outlines: tuple[Outline, ...]
    segmentations: tuple[Segmentation, ...] = ()
    """One for each recording, from methods that segment."""
    notes: tuple[str, ...] = ()
    """What the user should know about this analysis."""
    events: tuple[BriefEvent, ...] = ()
    alternatives: tuple[Alternative, ...] = ()

    @classmethod
    def of(
        cls,
        method: str,
        regimes: Sequence[Regime],
        recordings: Sequence[LocatedRows],
        segmentations: Sequence[Segmentation] = (),
        notes: Sequence[str] = (),
        events: Sequence[BriefEvent] = (),
    ) -> Self:
        outlines = []
        for index, recording in enumerate(recordings):
            edges = [segmentations[index].boundaries if segmentations else recording.gaps]
            edges += [ends for regime in regimes for ends in regime.episodes.spans_in(index)]
            edges += [np.array([event.start, event.stop]) for event in events if event.recording == index]
            outlines.append(Outline.of(recording, np.concatenate(edges)))
        return cls(method, tuple(regimes), tuple(outlines), tuple(segmentations), tuple(notes), tuple(events))

    def for_new(
        self,
        recordings: Sequence[LocatedRows],
        episodes: Mapping[int, Sequence[Episode]],
        segmentations: Sequence[Segmentation] = (),
        events: Sequence[BriefEvent] = (),
    ) -> Self:
        """The same regimes, with their `episodes` in other recordings. Some may have none."""
        regimes = [replace(regime, episodes=Episodes.of(episodes.get(regime.id, ()))) for regime in self.regimes]
        return self.of(self.method, regimes, recordings, segmentations, events=events)

    def labels(self, recording: int = 0, start: int = 0, stop: int | None = None) -> Ints:
        """The regime of each row, or of those in `[start, stop)`, or -1. Where regimes overlap, the lowest id wins."""
        stop = self.outlines[recording].n_rows if stop is None else stop
        labels = np.full(stop - start, UNASSIGNED, dtype=np.int32)
        for regime in reversed(self.regimes):
            labels[regime.episodes.flags(recording, stop, start)] = regime.id
        return labels


def joined(pieces: Iterable[Episode], gaps: Sequence[Ints]) -> tuple[Episode, ...]:
    """Episodes in order, with those that touch made one unless a gap parts them.

    `gaps` holds each recording's gaps. Confidences are averaged by length.
    """
    pauses = [set(rows.tolist()) for rows in gaps]
    episodes: list[Episode] = []
    for piece in sorted(pieces, key=lambda piece: (piece.recording, piece.start)):
        last = episodes[-1] if episodes else None
        if (
            last is None
            or last.recording != piece.recording
            or last.stop < piece.start
            or (piece.start in pauses[piece.recording] and last.stop == piece.start)
        ):
            episodes.append(piece)
            continue
        confidence = None
        if last.confidence is not None and piece.confidence is not None:
            share = (piece.stop - piece.start) / (piece.stop - piece.start + last.stop - last.start)
            confidence = last.confidence + share * (piece.confidence - last.confidence)
        episodes[-1] = Episode(last.start, max(last.stop, piece.stop), last.recording, confidence)
    return tuple(episodes)
