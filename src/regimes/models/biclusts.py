"""`BiclusTS`: the method of Cachucho, Nijssen and Knobbe (2017)."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, Self

import numpy as np

from regimes.biclusts.biclustering.coherence import Bicluster
from regimes.biclusts.biclustering.descriptions import DESCRIPTIONS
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
from regimes.runtime.errors import RegimesError, check_choice, check_count, check_number

_AS_PUBLISHED = {
    "scan": "paper",
    "scaling": "minmax",
    "calibration": "paper",
    "addition": False,
    "multiple_deletion": False,
}


class BiclusTS(PredictingModel):
    """Segment each channel, then find sets of segments whose distributions agree in a set of channels.

    Parameters
    ----------
    window, jump
        The length of the two windows that are compared, and their step. By default about √rows, and a third of it.
    threshold
        The height, from 0 to 1, that a peak of a channel's rescaled scores needs to be a boundary.
    delta
        The largest H, the mean divergence of a bicluster's segments from their union.
    max_regimes
        How many biclusters to look for.
    min_duration
        The shortest segment. By default the window, or the jump with the paper's scan.
    boundaries
        Your own boundaries in place of the scan: rows, or a list of rows for each recording.
    description
        What is compared: "distribution", "mean", "spectrum", "arma" or "polynomial".
    addition
        Add segments and channels after deletion, until the bicluster is maximal.
    multiple_deletion
        Delete in batches while more than 100 segments or channels are left.
    overlap
        Let a segment belong to several biclusters.
    scan
        "abutting" windows, or those of the "paper", which are `jump` apart.
    combine
        The "union" of each channel's boundaries, or those of the "average" score.
    scaling
        "robust" (normal scores), "zscore", "minmax" or "none".
    calibration, sigma, ridge
        The kernel's width and ridge on the scaled values. Those not given are "fixed", or cross-validated on the
        first 100 pairs as in the "paper".
    per_channel
        A channel's own window, jump, threshold, sigma or ridge: `{"HR": {"window": 120}}`.
    """

    scanner_: Scanner
    biclusters_: tuple[Bicluster, ...]
    prototypes_: tuple[Prototype, ...]
    background_: Floats
    """The union of all the segments, channels × components."""

    def __init__(
        self,
        window: Length | None = None,
        jump: Length | None = None,
        *,
        threshold: float = 0.75,
        delta: float = 0.01,
        max_regimes: int = 5,
        min_duration: Length | None = None,
        boundaries: Sequence[int] | Sequence[Sequence[int]] | None = None,
        description: str = "distribution",
        addition: bool = True,
        multiple_deletion: bool = True,
        overlap: bool = False,
        scan: str = "abutting",
        combine: str = "union",
        scaling: str = "robust",
        calibration: str = "fixed",
        sigma: float | None = None,
        ridge: float | None = None,
        per_channel: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.window = window
        self.jump = jump
        self.threshold = threshold
        self.delta = delta
        self.max_regimes = max_regimes
        self.min_duration = min_duration
        self.boundaries = boundaries
        self.description = description
        self.addition = addition
        self.multiple_deletion = multiple_deletion
        self.overlap = overlap
        self.scan = scan
        self.combine = combine
        self.scaling = scaling
        self.calibration = calibration
        self.sigma = sigma
        self.ridge = ridge
        self.per_channel = per_channel

    @classmethod
    def as_published(cls, window: Length | None = None, jump: Length | None = None, **settings: Any) -> Self:
        """The paper's choices: its scan, min-max scaling, its rule for σ and the ridge, and single deletion alone."""
        return cls(window, jump, **{**_AS_PUBLISHED, **settings})

    def _find(self, recordings: list[Recording]) -> Finding:
        check_number("delta", self.delta)
        check_count("max_regimes", self.max_regimes)
        check_choice("description", self.description, DESCRIPTIONS)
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
        return "There is only one segment, so no bicluster. Lower threshold, or shorten window."
    return f"No two of the {n_segments} segments agree within delta={delta:g}. Raise delta."
