"""What a model file holds of a result: regimes, episodes, boundaries, and the user's names and merges."""

from typing import Self

import numpy as np
from msgspec.structs import asdict

from regimes.persistence.format_1 import OldRecord
from regimes.persistence.recordings import RecordingRecord
from regimes.persistence.records import Record, require, require_shapes, require_within
from regimes.results.finding import Alternative, BriefEvent, Finding
from regimes.results.naming import Naming
from regimes.results.regime import Episodes, Regime, Trait
from regimes.results.segmentation import ScoreCurve, Segmentation
from regimes.runtime.arrays import Floats, Ints


class EpisodesRecord(Record):
    """Each episode is the rows `[start, stop)` of a recording. A confidence is NaN where the method gives none."""

    starts: Ints
    stops: Ints
    recordings: Ints
    confidences: Floats

    def __post_init__(self) -> None:
        require_shapes(self, **dict.fromkeys(self.__struct_fields__, (len(self.starts),)))
        require((self.starts >= 0).all() and (self.starts < self.stops).all(), "an episode is empty")


class DefiningChannelRecord(Record):
    channel: str
    score: float | None
    description: str


class RegimeRecord(Record):
    """A regime, whose id is its position among the others."""

    channels: tuple[DefiningChannelRecord, ...]
    episodes: EpisodesRecord
    name: str | None
    incoherence: float | None

    @classmethod
    def of(cls, regime: Regime) -> Self:
        episodes = regime.episodes
        return cls(
            tuple(DefiningChannelRecord(each.channel, each.score, each.description) for each in regime.traits),
            EpisodesRecord(episodes.starts, episodes.stops, episodes.recordings, episodes.confidences),
            regime.name,
            regime.incoherence,
        )

    @classmethod
    def from_format_1(cls, regime: OldRecord) -> Self:
        episodes = regime.episodes
        return cls(
            tuple(DefiningChannelRecord(each.channel, each.score, each.description) for each in regime.traits),
            EpisodesRecord(episodes.starts, episodes.stops, episodes.recordings, episodes.confidences),
            regime.name,
            regime.incoherence,
        )

    def restored(self, id: int) -> Regime:
        own = self.episodes
        traits = tuple(Trait(each.channel, each.score, each.description) for each in self.channels)
        episodes = Episodes(own.starts, own.stops, own.recordings, own.confidences)
        return Regime(id, traits, episodes, self.name, self.incoherence)


class ScoreCurveRecord(Record):
    name: str
    rows: Ints
    scores: Floats

    def __post_init__(self) -> None:
        require_shapes(self, rows=(None,), scores=self.rows.shape)


class SegmentationRecord(Record):
    boundaries: Ints
    strengths: Floats
    curves: tuple[ScoreCurveRecord, ...]

    def __post_init__(self) -> None:
        require_shapes(self, boundaries=(None,), strengths=self.boundaries.shape)

    @classmethod
    def of(cls, segmentation: Segmentation) -> Self:
        curves = tuple(ScoreCurveRecord(each.name, each.rows, each.scores) for each in segmentation.curves)
        return cls(segmentation.boundaries, segmentation.strengths, curves)

    @classmethod
    def from_format_1(cls, segmentation: OldRecord) -> Self:
        curves = tuple(ScoreCurveRecord(each.name, each.rows, each.scores) for each in segmentation.curves)
        return cls(segmentation.boundaries, segmentation.strengths, curves)

    def restored(self) -> Segmentation:
        curves = tuple(ScoreCurve(each.name, each.rows, each.scores) for each in self.curves)
        return Segmentation(self.boundaries, self.strengths, curves)


class EventRecord(Record):
    kind: str
    start: int
    stop: int
    recording: int
    channels: tuple[str, ...]
    size: float | None
    value: float | None


class AlternativeRecord(Record):
    n_regimes: int
    n_episodes: int
    typical_rows: int
    confidence: float


class FindingRecord(Record):
    """The regimes as the method found them, before the user's names and merges."""

    method: str
    recordings: tuple[RecordingRecord, ...]
    regimes: tuple[RegimeRecord, ...]
    segmentations: tuple[SegmentationRecord, ...]
    notes: tuple[str, ...]
    events: tuple[EventRecord, ...] = ()
    alternatives: tuple[AlternativeRecord, ...] = ()

    def __post_init__(self) -> None:
        require(self.recordings and len(self.segmentations) in (0, len(self.recordings)), "a recording is missing")
        lengths, channels = np.array([each.n_rows for each in self.recordings]), set(self.recordings[0].channels)
        for regime in self.regimes:
            require_within("an episode's recording", regime.episodes.recordings, 0, len(lengths))
            require((regime.episodes.stops <= lengths[regime.episodes.recordings]).all(), "an episode is out of range")
            require({each.channel for each in regime.channels} <= channels, "a regime has an unknown channel")
        for event in self.events:
            require_within("an event's recording", event.recording, 0, len(lengths))
            require(0 <= event.start < event.stop <= lengths[event.recording], "an event is out of range")
        for segmentation, length in zip(self.segmentations, lengths, strict=False):
            require((np.diff(np.r_[0, segmentation.boundaries, length]) > 0).all(), "a boundary is out of place")

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(
            finding.method,
            tuple(map(RecordingRecord.of, finding.outlines)),
            tuple(map(RegimeRecord.of, finding.regimes)),
            tuple(map(SegmentationRecord.of, finding.segmentations)),
            finding.notes,
            tuple(EventRecord(**vars(each)) for each in finding.events),
            tuple(AlternativeRecord(**vars(each)) for each in finding.alternatives),
        )

    @classmethod
    def from_format_1(cls, finding: OldRecord) -> Self:
        return cls(
            finding.method,
            tuple(map(RecordingRecord.from_format_1, finding.outlines)),
            tuple(map(RegimeRecord.from_format_1, finding.regimes)),
            tuple(map(SegmentationRecord.from_format_1, finding.segmentations)),
            finding.notes,
        )

    def restored(self) -> Finding:
        return Finding(
            self.method,
            tuple(regime.restored(id) for id, regime in enumerate(self.regimes)),
            tuple(each.restored() for each in self.recordings),
            tuple(each.restored() for each in self.segmentations),
            self.notes,
            tuple(BriefEvent(**asdict(each)) for each in self.events),
            tuple(Alternative(**asdict(each)) for each in self.alternatives),
        )


class ResultRecord(Record):
    """What every model of regimes stores beside its own mathematics: its finding, and the user's edits of it."""

    finding: FindingRecord
    merged_into: tuple[int, ...]
    """The user's id for each regime of the finding."""
    names: tuple[str | None, ...]
    """For each of the user's ids."""

    def __post_init__(self) -> None:
        fits = len(self.merged_into) == len(self.finding.regimes)
        require(fits and set(self.merged_into) == set(range(len(self.names))), "the names are for other regimes")

    @classmethod
    def of(cls, finding: Finding, naming: Naming) -> Self:
        return cls(FindingRecord.of(finding), naming.targets, naming.names)

    @classmethod
    def from_format_1(cls, state: OldRecord) -> Self:
        return cls(FindingRecord.from_format_1(state.own_finding_), state.naming_.targets, state.naming_.names)

    @property
    def channels(self) -> tuple[str, ...]:
        return self.finding.recordings[0].channels

    def restored(self) -> tuple[Finding, Naming]:
        return self.finding.restored(), Naming(self.merged_into, self.names)
