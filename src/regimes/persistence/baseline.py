"""What a model file holds of normal behaviour, against which alarms are raised."""

from typing import Self

import numpy as np
from msgspec import structs
from scipy.special import stdtrit

from regimes.alarms.baseline import FIRST_EPOCH, Baseline, Limits
from regimes.alarms.calibration import record_margins
from regimes.alarms.cycles import Cycle
from regimes.alarms.distance import Distance
from regimes.alarms.relations import Relations
from regimes.alarms.signs import JOINT, Sign, Signs
from regimes.persistence.format_1 import OldRecord
from regimes.persistence.records import MAX_ROWS, Record, require, require_finite, require_shapes, require_within
from regimes.persistence.scalings import LinearMapRecord, QuantileMapRecord
from regimes.persistence.sources import FeatureMapRecord, GaussiansRecord
from regimes.runtime.arrays import Bools, Floats, Ints

_OLD_SPANS = np.array([8, 32, 128])
_OLD_RANGES = 4.0
"""Format 1 did not watch levels. They get limits at this many times the reference's farthest value."""


class CycleRecord(Record):
    """A channel's usual level, in standard units, at evenly spaced phases of one period."""

    rows: float
    seconds: float
    """The period where the phase is read from the date; else 0."""
    profile: Floats
    misfit: float
    repeats: float

    def __post_init__(self) -> None:
        require_shapes(self, profile=(None,))
        require_finite(self, "profile", "misfit")
        require_within("a cycle", [self.rows, len(self.profile), self.seconds or 1], 1, MAX_ROWS)


class SignsRecord(Record):
    """How rows become signs. `regimes.alarms.signs` gives their order."""

    ranks: QuantileMapRecord
    standard: LinearMapRecord
    cycles: tuple[CycleRecord | None, ...]
    partners: Ints
    slopes: Floats
    whitener: Floats
    features: FeatureMapRecord
    clusters: GaussiansRecord
    unlikely_below: float

    def __post_init__(self) -> None:
        width = len(self.cycles)
        parts = (self.ranks, self.standard, self.features)
        require(all(part.n_channels == width for part in parts), "the signs are for other channels")
        require(not self.features.rhythm, "the clusters are of rhythms")
        require_shapes(self, partners=(width, None), slopes=self.partners.shape, whitener=(width, None))
        require_within("a channel's partner", self.partners, -1, width)
        require_shapes(self.clusters, means=(None, self.features.width))

    @classmethod
    def of(cls, signs: Signs) -> Self:
        return cls(
            QuantileMapRecord.of(signs.ranks),
            LinearMapRecord.of(signs.standard),
            tuple(None if each is None else CycleRecord(**vars(each)) for each in signs.cycles),
            signs.relations.partners,
            signs.relations.slopes,
            signs.distance.whitener,
            FeatureMapRecord.of(signs.features),
            GaussiansRecord.of(signs.clusters),
            signs.unlikely_below,
        )

    @classmethod
    def from_format_1(cls, signs: OldRecord) -> Self:
        """It knew no cycles, relations or distance."""
        features = FeatureMapRecord.of(signs.features)
        relations = Relations.none(features.n_channels)
        return cls(
            QuantileMapRecord.of(signs.scaling),
            features.scale.linear,
            (None,) * features.n_channels,
            relations.partners,
            relations.slopes,
            Distance.none(features.n_channels).whitener,
            features,
            GaussiansRecord.of(signs.cells),
            float(signs.novel_below),
        )

    def restored(self) -> Signs:
        return Signs(
            self.ranks.restored(),
            self.standard.restored(),
            tuple(None if each is None else Cycle(**structs.asdict(each)) for each in self.cycles),
            Relations(self.partners, self.slopes),
            Distance(self.whitener),
            self.features.restored(),
            self.clusters.restored(),
            self.unlikely_below,
        )


class BaselineRecord(Record):
    """The signs' means and their charts' limits, as `regimes.alarms.baseline` describes them."""

    signs: SignsRecord
    means: Floats
    spans: Ints
    spreads: Floats
    limits: Floats
    widening: Floats
    creep: Floats
    by_records: Bools
    margins: Floats
    weights: Floats
    weight_errors: Floats

    def __post_init__(self) -> None:
        require_shapes(self, spans=(None,), weights=(None,), weight_errors=self.weights.shape)
        require(self.spans[:1].tolist() == [1], "the spans do not start at 1")
        require_within("a span", self.spans, 1, MAX_ROWS)
        charts = (len(self.spans), len(self.signs.restored()))
        require_shapes(self, means=charts[1:], margins=charts[1:], spreads=charts, creep=charts, by_records=charts)
        require_shapes(self, limits=(2, *charts), widening=(2, *charts))
        require_finite(self, "means", "spreads", "widening", "creep", "margins", "weights")
        require((self.limits > 0).all() and (self.spreads > 0).all(), "a limit is not positive")
        require((self.margins >= 1).all() and (self.widening >= 1).all(), "a margin is below 1")

    @classmethod
    def of(cls, baseline: Baseline) -> Self:
        limits = baseline.limits
        return cls(
            SignsRecord.of(baseline.signs),
            baseline.means,
            limits.spans,
            limits.spreads,
            limits.first,
            limits.widening,
            limits.creep,
            limits.by_records,
            limits.margins,
            baseline.weights,
            baseline.weight_errors,
        )

    @classmethod
    def from_format_1(cls, old: OldRecord) -> Self:
        """Format 1 watched the four signs of the normal scores and those of the clusters. They keep their limits."""
        record = SignsRecord.from_format_1(old.reader.signs)
        signs, spans = record.restored(), np.append(1, _OLD_SPANS * old.block)
        kept = np.isin(signs.kinds, (Sign.SCORE, Sign.SCORE_SIZE, Sign.SCORE_STEP, Sign.SCORE_LONG_STEP, JOINT))
        means, spreads = np.zeros(len(signs)), np.ones(len(signs)) / np.sqrt(spans)[:, None]
        limits, widening = np.full((2, *spreads.shape), np.inf), np.ones((2, *spreads.shape))
        watched, first = np.isfinite(old.spreads), _old_limits(old, 0)
        means[kept] = old.means
        spreads[1:, kept] = np.where(watched, old.spreads, spreads[1:, kept])
        limits[:, 1:, kept] = np.where(watched, first, np.inf)
        widening[:, 1:, kept] = _old_limits(old, 1) / first
        knots = np.where(np.isfinite(signs.ranks.knots), signs.ranks.knots, np.nan)
        farthest = np.nanmax(np.abs(signs.standard.apply(knots.T)), axis=1)
        limits[:, 0, signs.index(Sign.LEVEL)] = _OLD_RANGES * np.maximum(farthest, 1)
        creep, by_records = np.ones(spreads.shape), np.zeros(spreads.shape, dtype=bool)
        margins = record_margins(signs, old.false_alarm)
        return cls(
            record, means, spans, spreads, limits, widening, creep, by_records, margins, old.weights, old.weight_errors
        )

    def restored(self, channels: tuple[str, ...]) -> Baseline:
        limits = Limits(self.spans, self.spreads, self.limits, self.widening, self.creep, self.by_records, self.margins)
        return Baseline(channels, self.signs.restored(), self.means, limits, self.weights, self.weight_errors)


def _old_limits(old: OldRecord, epoch: int) -> Floats:
    """Format 1 held a power of each departure, over its spread, against a quantile of t."""
    watched = np.isfinite(old.spreads)
    crossings = float(watched.sum(1) @ (2 / (_OLD_SPANS + 1)))
    chances, level = 2 * 4.0**epoch * crossings * FIRST_EPOCH / old.block / old.false_alarm, 4.0
    for _ in range(4):
        level = -float(stdtrit(old.freedom, min(0.5 / (chances * level**2 + 1), 0.05)))
    rooms, reach = old.rooms[:, None], level * np.where(watched, old.spreads, 1)
    return np.asarray(rooms * ((1 + old.power * reach / rooms) ** (1 / old.power) - 1))
