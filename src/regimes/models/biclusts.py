"""`BiclusTS`: the method of Cachucho, Nijssen and Knobbe (2017)."""

from itertools import islice
from typing import Any, Self

import numpy as np

from regimes.biclusts.biclustering.coherence import Bicluster
from regimes.biclusts.biclustering.search import biclusters
from regimes.biclusts.biclustering.segments import Prototype, Segments, prototypes
from regimes.biclusts.segmentation.scanner import Scanner
from regimes.density.summaries import Summariser
from regimes.live import biclusts as biclusts_live
from regimes.live.tracking import Tracker
from regimes.models.base import PredictingModel
from regimes.models.scan_settings import calibrated_scanner
from regimes.persistence.biclusts import BiclusterRecord, BiclusTSRecord, ScanRecord
from regimes.persistence.findings import ResultRecord
from regimes.recording import Length, Recording
from regimes.results.finding import Finding
from regimes.results.regime import Regime, Trait
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError
from regimes.settings.biclusts import BiclusTSSettings

_AS_PUBLISHED = {
    "threshold": 0.75,
    "scan": "paper",
    "scaling": "minmax",
    "calibration": "paper",
    "addition": False,
    "multiple_deletion": False,
}


class BiclusTS(BiclusTSSettings, PredictingModel):
    """Segment each channel, then find sets of segments whose distributions agree in a set of channels.

    Attributes
    ----------
    regimes_ : tuple of Regime
        The biclusters, numbered by first appearance, each with its `channels`, `episodes` and `incoherence`.
    labels_ : ndarray
        The regime of each row, or -1.
    episodes_ : polars.DataFrame
        Every episode, with its times where the recording has them.

    Examples
    --------
    >>> import regimes
    >>> truth = regimes.simulate.planted(n_channels=12, n_regimes=4)
    >>> model = regimes.BiclusTS(window=200, jump=40, max_regimes=4).fit(truth.recording)
    >>> regimes.metrics.ari(truth.labels, model.labels_) > 0.8
    True
    """

    scanner_: Scanner
    biclusters_: tuple[Bicluster, ...]
    prototypes_: tuple[Prototype, ...]
    background_: Floats
    """The union of all the segments, channels × components."""

    @classmethod
    def as_published(cls, window: Length | None = None, jump: Length | None = None, **settings: Any) -> Self:
        """The paper's scan, threshold, min-max scaling, rule for σ and the ridge, and single deletion alone."""
        return cls(window, jump, **{**_AS_PUBLISHED, **settings})

    def _find(self, recordings: list[Recording]) -> Finding:
        scanner = calibrated_scanner(self.get_params(), recordings, scans=self.boundaries is None)
        summarisers = [Summariser(recording, scanner.encoder) for recording in recordings]
        # Given boundaries need the scan too: it learns the scale of the scores that will segment new recordings.
        scanner, segmentations = scanner.segment(summarisers)
        if self.boundaries is not None:
            segmentations = given_segmentations(self.boundaries, recordings)
        segments = Segments.of(summarisers, segmentations, self.description, scanner.encoder.scaling)
        shortest = scanner.minimum if self.boundaries is None or self.min_duration is not None else 1
        search = biclusters(
            segments.described,
            np.flatnonzero(segments.lengths >= shortest),
            self.delta,
            addition=self.addition,
            multiple=self.multiple_deletion,
            overlap=self.overlap,
        )
        self.biclusters_ = tuple(islice(search, self.max_regimes))
        self.scanner_ = scanner
        self.prototypes_ = prototypes(segments, self.biclusters_, self.overlap, self.delta)
        self.background_ = segments.described.union(np.arange(len(segments.spans)), np.arange(len(scanner.channels)))
        regimes = []
        for bicluster, prototype in zip(self.biclusters_, self.prototypes_, strict=True):
            cells = (bicluster.segments, bicluster.channels)
            scores = segments.described.divergences(*cells).sum(0) / segments.described.observed(*cells).sum(0)
            traits = [Trait(recordings[0].channels[bicluster.channels[j]], float(scores[j])) for j in scores.argsort()]
            episodes = segments.episodes(bicluster.segments)
            regimes.append(Regime(prototype.regime, tuple(traits), episodes, incoherence=bicluster.incoherence))
        notes = [] if regimes else [_why_none(len(segments.lengths), self.delta)]
        regimes.sort(key=lambda regime: regime.id)
        return Finding.of("biclusts", regimes, recordings, [each.reduced() for each in segmentations], notes)

    def _label(self, recordings: list[Recording]) -> Finding:
        segments, members, segmentations = biclusts_live.classified(*self._rule, recordings)
        episodes = {regime: segments.episodes(own) for regime, own in members.items()}
        return self.finding_.for_new(recordings, episodes, [each.reduced() for each in segmentations])

    def _tracker(self) -> Tracker:
        return biclusts_live.tracker(*self._rule, self.finding_)

    def _mixtures(self, recording: Recording, edges: Ints) -> Floats:
        if self.description != "distribution":
            raise RegimesError(f"Weights need regimes that were told by distribution, not by {self.description}.")
        return biclusts_live.mixtures(self.scanner_.encoder, self.prototypes_, self.background_, recording, edges)

    @property
    def _fitted_ranges(self) -> Floats:
        return self.scanner_.sampled_ranges

    def _record(self) -> BiclusTSRecord:
        return BiclusTSRecord(
            ResultRecord.of(self.own_finding_, self.naming_),
            ScanRecord.of(self.scanner_),
            self.description,  # type: ignore[arg-type]
            tuple(map(BiclusterRecord.of, self.biclusters_, self.prototypes_)),
            self.background_,
        )

    def _restore(self, record: BiclusTSRecord) -> None:
        pairs = [each.restored() for each in record.biclusters]
        self.biclusters_, self.prototypes_ = tuple(found for found, _ in pairs), tuple(rule for _, rule in pairs)
        self.scanner_, self.background_ = record.scan.restored(), record.background
        self.description = record.description
        self._keep(*record.result.restored())

    @property
    def _rule(self) -> tuple[Scanner, tuple[Prototype, ...], str, bool]:
        return self.scanner_, self.prototypes_, self.description, self.overlap


def given_segmentations(boundaries: Any, recordings: list[Recording]) -> list[Segmentation]:
    nested = np.iterable(boundaries) and any(np.iterable(item) for item in boundaries)
    each = list(boundaries) if nested else [boundaries]
    if len(each) != len(recordings):
        raise RegimesError(f"Give one list of boundaries for each of the {len(recordings)} recordings.")
    segmentations = []
    for given, recording in zip(map(np.asarray, each), recordings, strict=True):
        if given.ndim != 1 or given.dtype.kind not in "iuf" or np.any(given % 1):
            raise RegimesError("Boundaries must be whole row numbers, counted from 0.")
        if len(outside := given[(given < 0) | (given > recording.n_rows)]):
            raise RegimesError(
                f"Boundary {outside[0]:.0f} is outside the recording. Give rows from 1 to {recording.n_rows - 1}."
            )
        rows = np.unique(np.r_[0, given.astype(np.int64), recording.gaps, recording.n_rows])[1:-1]
        segmentations.append(Segmentation(rows, np.full(len(rows), np.nan)))
    return segmentations


def _why_none(n_segments: int, delta: float) -> str:
    if n_segments < 2:
        return "There is only one segment, so no bicluster. Give a lower threshold, such as 0.5, or another window."
    return f"No two of the {n_segments} segments agree within delta={delta:g}. Raise delta."
