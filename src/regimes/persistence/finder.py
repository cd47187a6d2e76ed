"""What a saved `RegimeFinder` holds."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec.structs import asdict

from regimes.describe import ChannelSummaries
from regimes.finder.events.limits import EventLimits
from regimes.finder.examples.kept import Lesson, NamedExamples, Stretches
from regimes.finder.fitting import FittedFinder
from regimes.finder.reading import Reading
from regimes.finder.states.runs import Runs
from regimes.persistence.finder_format_1 import migrated
from regimes.persistence.findings import ResultRecord, ScoreCurveRecord
from regimes.persistence.records import MAX_ROWS, ModelKind, Record, require, require_shapes, require_within
from regimes.persistence.state_models import StateModelRecord
from regimes.results.segmentation import ScoreCurve
from regimes.runtime.arrays import Bools, Floats, Ints


class RunsRecord(Record):
    """Runs of rows that cover the fitted recordings. A label is a state, or -1."""

    recordings: Ints
    starts: Ints
    stops: Ints
    labels: Ints
    fresh: Bools
    confidences: Floats
    strengths: Floats

    def __post_init__(self) -> None:
        require_shapes(self, **dict.fromkeys(self.__struct_fields__, (len(self.starts),)))
        require(len(self.starts) and self.fresh[0] and (self.stops > self.starts).all(), "a run is empty")


class ChannelSummariesRecord(Record):
    """What each channel does in each state, from which the descriptions are worded."""

    rows: Floats
    quantiles: Floats
    periods: Floats
    memories: Floats
    powers: Floats
    peaks: Floats


class ReadingRecord(Record):
    model: StateModelRecord
    runs: RunsRecord
    summaries: ChannelSummariesRecord
    merges: Ints
    trust: float

    def __post_init__(self) -> None:
        count = len(self.model.points)
        require_shapes(self, merges=(None, count))
        require_within("the number of regimes", len(self.merges), 1, count + 1)
        require_shapes(self.summaries, rows=(count,))
        require(set(np.unique(self.runs.labels).tolist()) - {-1} == set(range(count)), "a state has no run")
        require(all(set(cut) == set(range(k)) for k, cut in enumerate(self.merges.tolist(), 1)), "a cut skips a regime")

    @classmethod
    def of(cls, reading: Reading) -> Self:
        runs, summaries = RunsRecord(**vars(reading.runs)), ChannelSummariesRecord(**vars(reading.summaries))
        return cls(StateModelRecord.of(reading.model), runs, summaries, reading.merges, reading.trust)

    def restored(self) -> Reading:
        summaries = ChannelSummaries(**asdict(self.summaries))
        return Reading(self.model.restored(), Runs(**asdict(self.runs)), summaries, self.merges, self.trust)


class EventLimitsRecord(Record):
    middles: Floats
    spreads: Floats
    lows: Floats
    highs: Floats
    jumps: Floats
    holds: Floats
    holes: Floats

    def __post_init__(self) -> None:
        require_shapes(self, **dict.fromkeys(self.__struct_fields__, (len(self.middles),)))


class StretchesRecord(Record):
    recordings: Ints
    starts: Ints
    stops: Ints

    def __post_init__(self) -> None:
        require_shapes(self, starts=(None,), stops=self.starts.shape, recordings=self.starts.shape)


class LessonRecord(Record):
    examples: StretchesRecord
    example_names: Ints
    """For each example, its place among the `names`."""
    names: tuple[str, ...]
    state_names: Ints
    """The same for each state, or -1."""
    worth_marking: StretchesRecord
    doubts: Floats

    def __post_init__(self) -> None:
        require_shapes(self, example_names=self.examples.starts.shape, doubts=self.worth_marking.starts.shape)
        require_within("an example's name", self.example_names, 0, len(self.names))
        require_within("a state's name", self.state_names, -1, len(self.names))

    def require_fit(self, n_states: int, lengths: Sequence[int]) -> None:
        """It is about so many states, and recordings of these lengths."""
        require_shapes(self, state_names=(n_states,))
        for own in (self.examples, self.worth_marking):
            require_within("an example's recording", own.recordings, 0, len(lengths))
            inside = (own.starts >= 0) & (own.starts < own.stops) & (own.stops <= np.take(lengths, own.recordings))
            require(inside.all(), "an example lies outside its recording")

    @classmethod
    def of(cls, lesson: Lesson) -> Self:
        examples = lesson.examples
        given, doubtful = (StretchesRecord(**vars(each)) for each in (examples.stretches, lesson.doubtful))
        return cls(given, examples.labels, examples.names, lesson.state_names, doubtful, lesson.doubts)

    def restored(self) -> Lesson:
        examples = NamedExamples(Stretches(**asdict(self.examples)), self.example_names, self.names)
        return Lesson(examples, self.state_names, Stretches(**asdict(self.worth_marking)), self.doubts)


class FinderRecord(Record):
    result: ResultRecord
    readings: tuple[ReadingRecord, ...]
    n_rivals: int
    event_limits: EventLimitsRecord
    channel_ranges: Floats
    curves: tuple[ScoreCurveRecord, ...]
    shortest_episode: int
    notes: tuple[str, ...]
    lesson: LessonRecord | None = None

    def __post_init__(self) -> None:
        n_channels, lengths = len(self.result.channels), [each.n_rows for each in self.result.finding.recordings]
        require_within("the number of rivals", self.n_rivals, 0, len(self.readings))
        most = max(len(each.merges) for each in self.readings)
        require_within("the number of regimes", len(self.result.finding.regimes), 1, most + 1)
        require_within("the shortest episode", self.shortest_episode, 1, MAX_ROWS)
        require_shapes(self.event_limits, middles=(n_channels,))
        require(len(self.curves) == len(lengths), "a recording has no curve")
        for reading in self.readings:
            widths = reading.model.features.restored().n_channels, reading.summaries.periods.shape[-1]
            require(widths == (n_channels, n_channels), "the states are for other channels")
            runs = reading.runs
            require_within("a run's recording", runs.recordings, 0, len(lengths))
            covered = np.bincount(runs.recordings, runs.stops - runs.starts)
            require(np.array_equal(covered, lengths), "the runs do not cover the rows")
        if self.lesson is not None:
            require(len(self.readings) == 1, "a taught model has several readings")
            self.lesson.require_fit(len(self.readings[0].model.points), lengths)

    @classmethod
    def of(cls, result: ResultRecord, fitted: FittedFinder, lesson: Lesson | None = None) -> Self:
        return cls(
            result,
            tuple(map(ReadingRecord.of, fitted.readings)),
            fitted.n_rivals,
            EventLimitsRecord(**vars(fitted.limits)),
            fitted.ranges,
            tuple(ScoreCurveRecord(each.name, each.rows, each.scores) for each in fitted.curves),
            fitted.shortest,
            fitted.notes,
            LessonRecord.of(lesson) if lesson else None,
        )

    def restored(self) -> FittedFinder:
        return FittedFinder(
            tuple(each.restored() for each in self.readings),
            self.n_rivals,
            EventLimits(**asdict(self.event_limits)),
            self.channel_ranges,
            tuple(ScoreCurve(each.name, each.rows, each.scores) for each in self.curves),
            self.shortest_episode,
            self.notes,
        )


def _from_format_1(state: Any, settings: dict[str, Any]) -> FinderRecord:
    return FinderRecord.of(*migrated(state))


KIND = ModelKind(FinderRecord, _from_format_1)
