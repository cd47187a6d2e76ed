"""What a saved `BiclusTS` holds."""

from regimes.biclusts.biclustering.coherence import Bicluster
from regimes.biclusts.biclustering.descriptions import DESCRIPTIONS
from regimes.biclusts.biclustering.segments import Prototype
from regimes.biclusts.segmentation.scan import Windows
from regimes.biclusts.segmentation.scanner import ChannelScan, Scanner
from regimes.density.summaries import ValueEncoder
from regimes.models.biclusts import BiclusTS
from regimes.persistence import common
from regimes.persistence.schema import MAX_ROWS, Kind, Stored, require, require_shapes, require_within


def _windows(windows: Windows) -> None:
    require(1 <= windows.jump <= windows.shift <= windows.length < MAX_ROWS, "a window is out of range")


def _encoder(encoder: ValueEncoder) -> None:
    require(common.scaled_width(encoder.scaling) == len(encoder.bases), "the bases are for other channels")
    require(encoder.history == 0, "values need no history")


def _scanner(scanner: Scanner) -> None:
    require(len(scanner.channels) == len(scanner.encoder.bases), "the scan is for other channels")
    require(len(scanner.ranges) == (1 if scanner.average else len(scanner.channels)), "a curve has no range")
    require(not scanner.average or len({each.windows for each in scanner.channels}) == 1, "averaged windows differ")
    require_within("the shortest segment", scanner.minimum, 1, MAX_ROWS)


def _model(model: BiclusTS) -> None:
    common.check_regimes(model)
    finding, bases = model.own_finding_, model.scanner_.encoder.bases
    require(len(bases) == len(finding.outlines[0].channels), "the scan is for other channels")
    require(finding.segmentations, "the segments are missing")
    require(isinstance(model.description, str) and model.description in DESCRIPTIONS, "the description is unknown")
    require(sorted(each.regime for each in model.prototypes_) == [each.id for each in finding.regimes], "no prototype")
    width = max(len(basis.table) for basis in bases) if model.description == "distribution" else None
    require_shapes(model, background_=(len(bases), width))
    for prototype in model.prototypes_:
        require_shapes(prototype, channels=(None,), union=(len(prototype.channels), model.background_.shape[1]))
        require_within("a regime's channel", prototype.channels, 0, len(bases))


KIND = Kind(
    BiclusTS,
    {
        **common.TYPES,
        "scan-windows": Stored(Windows, _windows),
        "channel-scan": Stored(ChannelScan),
        "value-encoder": Stored(ValueEncoder, _encoder),
        "scanner": Stored(Scanner, _scanner),
        "bicluster": Stored(Bicluster),
        "prototype": Stored(Prototype),
    },
    _model,
)
