"""What a saved `DriftModel` holds: its sources, its baseline, and the results of its fit."""

from dataclasses import asdict
from typing import Any, Self

from msgspec import structs

from regimes.drift.conditions import Conditions
from regimes.drift.paper.algorithm import SlidingWindows
from regimes.persistence.baseline import BaselineRecord
from regimes.persistence.format_1 import OldRecord
from regimes.persistence.recordings import RecordingRecord
from regimes.persistence.records import MAX_ROWS, ModelKind, Record, require, require_shapes, require_within
from regimes.persistence.sources import CompositeRecord
from regimes.results.drift import Alarm, Drift, Source, Trial, Weights
from regimes.runtime.arrays import Floats, Ints


class WeightsRecord(Record):
    """θ and its standard errors at some rows, between which they are linear."""

    rows: Ints
    values: Floats
    errors: Floats

    def __post_init__(self) -> None:
        require_shapes(self, rows=(None,), values=(len(self.rows), None), errors=self.values.shape)
        require(len(self.rows), "the weights are missing")

    @classmethod
    def of(cls, weights: Weights | OldRecord) -> Self:
        return cls(weights.rows, weights.values, weights.errors)

    def restored(self) -> Weights:
        return Weights(self.rows, self.values, self.errors)


class SourceRecord(Record):
    """A source in words, and in each channel its 10th, 50th and 90th percentile and its typical step."""

    description: str
    low: Floats
    median: Floats
    high: Floats
    step: Floats

    @classmethod
    def of(cls, source: Source | OldRecord) -> Self:
        return cls(source.description, source.low, source.median, source.high, source.step)


class AlarmRecord(Record):
    """The fields of `Alarm`."""

    began: int
    certain: int
    source: int | None
    new: bool
    channel: str
    ended: int | None
    severity: float | None
    kind: str
    channels: tuple[tuple[str, float], ...]
    peak: float | None

    @classmethod
    def of(cls, alarm: Alarm | OldRecord) -> Self:
        """Format 1 kept neither an alarm's end nor its size and kind."""
        if isinstance(alarm, OldRecord):
            alarm = Alarm(alarm.began, alarm.certain, alarm.source, alarm.new, alarm.channel)
        return cls(**asdict(alarm))


class TrialRecord(Record):
    """One step of the paper's search."""

    weights: WeightsRecord
    ratio_spreads: Floats
    stopped: bool

    def __post_init__(self) -> None:
        require_shapes(self, ratio_spreads=self.weights.values.shape[1:] * 2)


class DriftResultRecord(Record):
    """What the fit found in one recording."""

    recording: RecordingRecord
    weights: WeightsRecord
    watched: bool
    reference: tuple[int, int] | None
    alarms: tuple[AlarmRecord, ...]
    trials: tuple[TrialRecord, ...]
    notes: tuple[str, ...]

    def __post_init__(self) -> None:
        rows = [row or 0 for alarm in self.alarms for row in (alarm.began, alarm.certain, alarm.ended)]
        require_within("an alarm's row", rows, 0, self.recording.n_rows)
        require_within("the reference", self.reference or (), 0, self.recording.n_rows + 1)

    @classmethod
    def of(cls, drift: Drift | OldRecord) -> Self:
        outline = drift.outline
        return cls(
            RecordingRecord.from_format_1(outline) if isinstance(outline, OldRecord) else RecordingRecord.of(outline),
            WeightsRecord.of(drift.weights),
            drift.watched,
            drift.reference,
            tuple(map(AlarmRecord.of, drift.alarms)),
            tuple(TrialRecord(WeightsRecord.of(each.weights), each.spreads, each.stopped) for each in drift.trials),
            drift.notes,
        )


class WindowsRecord(Record):
    """The paper's K, and the share of a window that is also in the next."""

    length: int
    overlap: float

    def __post_init__(self) -> None:
        require(1 <= self.length < MAX_ROWS and 0 <= self.overlap < 1, "the window is out of range")


class ConditionsRecord(Record):
    """Each channel's median and spread at the knots of the conditions, between which they are linear."""

    columns: Ints
    knots: tuple[Floats, ...]
    medians: Floats
    spreads: Floats
    least_spreads: Floats

    def __post_init__(self) -> None:
        require_shapes(self, columns=(len(self.knots),), least_spreads=(None,))
        rising = all(each.ndim == 1 and len(each) > 1 and (each[1:] > each[:-1]).all() for each in self.knots)
        require(self.knots and rising, "the knots do not rise")
        shape = (sum(map(len, self.knots)), len(self.least_spreads))
        require_shapes(self, medians=shape, spreads=shape)
        require_within("a condition", self.columns, 0, shape[1])


class DriftRecord(Record):
    """The channels and the rate are those of the first result's recording."""

    method: str
    sources: tuple[SourceRecord, ...]
    composite: CompositeRecord | None
    windows: WindowsRecord | None
    baseline: BaselineRecord | None
    baseline_notes: tuple[str, ...]
    stands_in: bool
    conditions: ConditionsRecord | None
    results: tuple[DriftResultRecord, ...]

    def __post_init__(self) -> None:
        require(self.results, "the recording is missing")
        channels, composite, count = self.results[0].recording.channels, self.composite, len(self.sources)
        require(count == (composite.n_sources if composite else 0), "a source is missing")
        require(composite is None or composite.features.n_channels == len(channels), "a channel is missing")
        if self.baseline is not None:
            require(len(self.baseline.signs.cycles) == len(channels), "the reference has other channels")
            require_shapes(self.baseline, weights=(count + 1,))
        if self.conditions is not None:
            require_shapes(self.conditions, least_spreads=(len(channels),))
        for source in self.sources:
            require_shapes(source, **dict.fromkeys(("low", "median", "high", "step"), (len(channels),)))
        for result in self.results:
            require(result.recording.channels == channels, "a recording has other channels")
            require_shapes(result.weights, values=(None, count))

    @classmethod
    def of(cls, fitted: Any, drifts: tuple[Drift | OldRecord, ...]) -> Self:
        """`fitted` is a `FittedDrift`, or the same from format 1."""
        is_old, windows = isinstance(fitted, OldRecord), fitted.windows
        composite = fitted.scheme if is_old else fitted.composite
        return cls(
            fitted.method,
            tuple(map(SourceRecord.of, fitted.sources)),
            composite and CompositeRecord.of(composite),
            windows and WindowsRecord(windows.length, float(windows.overlap)),
            fitted.baseline and (BaselineRecord.from_format_1 if is_old else BaselineRecord.of)(fitted.baseline),
            () if is_old else fitted.baseline_notes,
            not is_old and fitted.stands_in,
            None if is_old else fitted.conditions and ConditionsRecord(**vars(fitted.conditions)),
            tuple(map(DriftResultRecord.of, drifts)),
        )

    def restored(self) -> tuple[dict[str, Any], tuple[Drift, ...]]:
        """The fields of the `FittedDrift`, and the results."""
        first = self.results[0].recording
        sources = tuple(Source(number, **structs.asdict(each)) for number, each in enumerate(self.sources))
        fitted = {
            "method": self.method,
            "channels": first.channels,
            "rate": first.rate,
            "sources": sources,
            "composite": self.composite and self.composite.restored(),
            "windows": self.windows and SlidingWindows(self.windows.length, self.windows.overlap),
            "baseline": self.baseline and self.baseline.restored(first.channels),
            "baseline_notes": self.baseline_notes,
            "stands_in": self.stands_in,
            "conditions": self.conditions and Conditions(**structs.asdict(self.conditions)),
        }
        return fitted, tuple(
            Drift(
                self.method,
                "rhythm" if self.composite and self.composite.features.rhythm else "level",
                result.recording.restored(),
                sources,
                result.weights.restored(),
                result.reference,
                tuple(Alarm(**structs.asdict(each)) for each in result.alarms),
                result.watched,
                tuple(Trial(each.weights.restored(), each.ratio_spreads, each.stopped) for each in result.trials),
                result.notes,
            )
            for result in self.results
        )


KIND = ModelKind(DriftRecord, lambda state, _: DriftRecord.of(state.fitted_, state.drifts_))
