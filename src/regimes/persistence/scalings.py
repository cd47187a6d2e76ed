"""What a model file holds of the maps from each channel's own units to a common scale."""

from typing import Self, TypeAlias

from regimes.engine.scaling import LinearScaling, RankScaling, Scaling
from regimes.persistence.format_1 import OldRecord
from regimes.persistence.records import Record, require, require_finite, require_shapes
from regimes.runtime.arrays import Floats

_KNOTS = 64


class QuantileMapRecord(Record, tag="quantile-map"):
    """Each channel's normal score, linear between 64 rising knots. Unused knots are infinite."""

    knots: Floats
    scores: Floats

    def __post_init__(self) -> None:
        require_shapes(self, knots=(None, _KNOTS), scores=self.knots.shape)
        require_finite(self, "scores")

    @classmethod
    def of(cls, scaling: RankScaling | OldRecord) -> Self:
        return cls(scaling.knots, scaling.scores)

    @property
    def n_channels(self) -> int:
        return len(self.knots)

    def restored(self) -> RankScaling:
        return RankScaling(self.knots, self.scores)


class LinearMapRecord(Record, tag="linear-map"):
    """`(value - offset) / unit`, for each channel."""

    offset: Floats
    unit: Floats

    def __post_init__(self) -> None:
        require_shapes(self, offset=(None,), unit=self.offset.shape)
        require((self.unit > 0).all(), "a unit is not positive")

    @classmethod
    def of(cls, scaling: LinearScaling | OldRecord) -> Self:
        return cls(scaling.offset, scaling.unit)

    @property
    def n_channels(self) -> int:
        return len(self.offset)

    def restored(self) -> LinearScaling:
        return LinearScaling(self.offset, self.unit)


ScalingRecord: TypeAlias = QuantileMapRecord | LinearMapRecord


def scaling_record(scaling: Scaling | OldRecord) -> ScalingRecord:
    """The record of a scaling, or of one from format 1."""
    if isinstance(scaling, OldRecord):
        return QuantileMapRecord.of(scaling) if scaling.type_name == "rank-scaling" else LinearMapRecord.of(scaling)
    return QuantileMapRecord.of(scaling) if isinstance(scaling, RankScaling) else LinearMapRecord.of(scaling)
