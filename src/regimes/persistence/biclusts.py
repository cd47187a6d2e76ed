"""What a saved `BiclusTS` holds."""

from typing import Any, Literal, Self, cast

import numpy as np

from regimes.biclusts.biclustering.coherence import Bicluster
from regimes.biclusts.biclustering.segments import Prototype
from regimes.biclusts.segmentation.scan import Windows
from regimes.biclusts.segmentation.scanner import ChannelScan, Scanner
from regimes.density.basis import Basis
from regimes.density.summaries import ValueEncoder
from regimes.persistence.findings import ResultRecord
from regimes.persistence.format_1 import OldRecord
from regimes.persistence.records import (
    MAX_ROWS,
    ModelKind,
    Record,
    require,
    require_finite,
    require_shapes,
    require_within,
)
from regimes.persistence.scalings import ScalingRecord, scaling_record
from regimes.runtime.arrays import Floats, Ints


class BasisRecord(Record):
    """φ of a scaled value: components × the points of a grid that starts at `low` and rises by `step`."""

    low: float
    step: float
    table: Floats

    def __post_init__(self) -> None:
        require_shapes(self, table=(None, None))
        require_finite(self, "table", "low")
        # The kernel finds its bin in float32, which must tell the last place from the one before it.
        require_within("the size of a basis", [len(self.table) + 1, self.table.shape[1]], 2, 1 << 22)
        require_within("the step of a basis", self.step, 1e-30, 1e30)


class ChannelScanRecord(Record):
    """One channel's scan: a pair of windows every `jump` rows, of which the second starts `shift` after the first."""

    window: int
    jump: int
    shift: int
    threshold: float
    sigma: float | None
    ridge: float | None
    basis: BasisRecord

    def __post_init__(self) -> None:
        require(1 <= self.jump <= self.shift <= self.window < MAX_ROWS, "a window is out of range")

    @property
    def windows(self) -> Windows:
        return Windows(self.window, self.jump, self.shift)


class ScanRecord(Record):
    """Algorithm 1 as fitted. A curve's height is `(score - low) / span`, with its row of `score_ranges`."""

    scaling: ScalingRecord
    channels: tuple[ChannelScanRecord, ...]
    average: bool
    shortest_segment: int
    score_ranges: Floats

    def __post_init__(self) -> None:
        require(self.scaling.n_channels == len(self.channels), "the scan is for other channels")
        require_shapes(self, score_ranges=(1 if self.average else len(self.channels), 2))
        require(not self.average or len({each.windows for each in self.channels}) == 1, "averaged windows differ")
        require_within("the shortest segment", self.shortest_segment, 1, MAX_ROWS)

    @classmethod
    def of(cls, scanner: Scanner | OldRecord) -> Self:
        channels = tuple(
            ChannelScanRecord(
                each.windows.length,
                each.windows.jump,
                each.windows.shift,
                cast(float, each.threshold),
                each.sigma,
                each.ridge,
                BasisRecord(basis.low, basis.step, basis.table),
            )
            for each, basis in zip(scanner.channels, scanner.encoder.bases, strict=True)
        )
        scaling = scaling_record(scanner.encoder.scaling)
        return cls(scaling, channels, scanner.average, scanner.minimum, np.array(scanner.ranges, dtype=np.float64))

    def restored(self) -> Scanner:
        bases = tuple(Basis(each.basis.low, each.basis.step, each.basis.table) for each in self.channels)
        return Scanner(
            tuple(ChannelScan(each.windows, each.threshold, each.sigma, each.ridge) for each in self.channels),
            ValueEncoder(self.scaling.restored(), bases),
            self.average,
            self.shortest_segment,
            tuple((low, span) for low, span in self.score_ranges.tolist()),
        )


class BiclusterRecord(Record):
    """A bicluster, and what a new segment needs to join it: a mean divergence from `union` within `radius`."""

    regime: int
    segments: Ints
    channels: Ints
    incoherence: float
    union: Floats
    radius: float

    def __post_init__(self) -> None:
        require_shapes(self, segments=(None,), channels=(None,), union=(len(self.channels), None))

    @classmethod
    def of(cls, found: Bicluster | OldRecord, rule: Prototype | OldRecord) -> Self:
        return cls(rule.regime, found.segments, rule.channels, found.incoherence, rule.union, rule.radius)

    def restored(self) -> tuple[Bicluster, Prototype]:
        prototype = Prototype(self.regime, self.channels, self.union, self.radius)
        return Bicluster(self.segments, self.channels, self.incoherence), prototype


class BiclusTSRecord(Record):
    result: ResultRecord
    scan: ScanRecord
    description: Literal["distribution", "mean", "spectrum", "arma", "polynomial"]
    biclusters: tuple[BiclusterRecord, ...]
    """In the order found."""
    background: Floats
    """The union of all the segments, channels × components."""

    def __post_init__(self) -> None:
        finding, channels = self.result.finding, self.scan.channels
        require(len(channels) == len(self.result.channels), "the scan is for other channels")
        require(finding.segmentations, "the segments are missing")
        regimes = sorted(each.regime for each in self.biclusters)
        require(regimes == list(range(len(finding.regimes))), "a regime has no bicluster")
        width = max(len(each.basis.table) for each in channels) if self.description == "distribution" else None
        require_shapes(self, background=(len(channels), width))
        for bicluster in self.biclusters:
            require_shapes(bicluster, union=(None, self.background.shape[1]))
            require_within("a regime's channel", bicluster.channels, 0, len(channels))


def _from_format_1(state: OldRecord, settings: dict[str, Any]) -> BiclusTSRecord:
    return BiclusTSRecord(
        ResultRecord.from_format_1(state),
        ScanRecord.of(state.scanner_),
        settings["description"],
        tuple(map(BiclusterRecord.of, state.biclusters_, state.prototypes_)),
        state.background_,
    )


KIND = ModelKind(BiclusTSRecord, _from_format_1)
