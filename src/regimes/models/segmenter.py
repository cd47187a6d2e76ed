"""`Segmenter`: boundaries alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from regimes.density.summaries import Summariser
from regimes.models.conventions import FittedOnRecordings
from regimes.models.scan_settings import calibrated_scanner
from regimes.presentation.tables import segments_table
from regimes.recording import Length, Recording, as_recordings, is_several
from regimes.results.finding import Finding
from regimes.results.input_rows import InputRows
from regimes.results.outline import Outline
from regimes.results.segmentation import ScoreCurve
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, check_choice


class Segmenter(FittedOnRecordings, BaseEstimator):  # type: ignore[misc]
    """Find the boundaries in a recording.

    `method="auto"` gives `RegimeFinder`'s boundaries, and takes only `min_duration`. `method="scan"` is Algorithm 1
    of BiclusTS, whose settings `BiclusTS` describes.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        min_duration: Length | None = None,
        window: Length | None = None,
        jump: Length | None = None,
        threshold: float = 0.75,
        scan: str = "abutting",
        combine: str = "union",
        scaling: str = "robust",
        calibration: str = "fixed",
        sigma: float | None = None,
        ridge: float | None = None,
        per_channel: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.method = method
        self.min_duration = min_duration
        self.window = window
        self.jump = jump
        self.threshold = threshold
        self.scan = scan
        self.combine = combine
        self.scaling = scaling
        self.calibration = calibration
        self.sigma = sigma
        self.ridge = ridge
        self.per_channel = per_channel

    def fit(self, X: Any, y: object = None) -> Self:
        check_choice("method", self.method, ("auto", "scan"))
        recordings = as_recordings(X)
        self.finding_ = self._scanned(recordings) if self.method == "scan" else self._found(recordings)
        self._input = InputRows(is_several(X))
        return self

    def _scanned(self, recordings: list[Recording]) -> Finding:
        scanner = calibrated_scanner(self.get_params(), recordings)
        self.scanner_, segmentations = scanner.segment([Summariser(each, scanner.encoder) for each in recordings])
        return Finding.of(self.method, (), recordings, segmentations)

    def _found(self, recordings: list[Recording]) -> Finding:
        from regimes.models.finder import RegimeFinder

        defaults = Segmenter(min_duration=self.min_duration).get_params()
        for name, value in self.get_params().items():
            if value != defaults[name]:
                raise RegimesError(f"{name} is a setting of the scan. Drop it, or give method='scan'.")
        return replace(RegimeFinder(min_duration=self.min_duration).fit(recordings).finding_, regimes=())

    @property
    def boundaries_(self) -> Ints | list[Ints]:
        """The first row of each new segment; a list of these after a fit on a list."""
        values = [each.boundaries for each in self._fitted.segmentations]
        return self._input.per_recording(values)

    @property
    def strengths_(self) -> Floats | list[Floats]:
        values = [each.strengths for each in self._fitted.segmentations]
        return self._input.per_recording(values)

    @property
    def scores_(self) -> tuple[ScoreCurve, ...] | list[tuple[ScoreCurve, ...]]:
        """The score curves, each with its `name`, `rows` and `scores`."""
        values = [each.curves for each in self._fitted.segmentations]
        return self._input.per_recording(values)

    @property
    def segments_(self) -> pl.DataFrame:
        """A row for each segment, with the strength of the boundary that starts it."""
        return segments_table(self._fitted)

    @property
    def _fitted(self) -> Finding:
        check_is_fitted(self, "finding_")
        return self.finding_

    @property
    def _outline(self) -> Outline:
        return self._fitted.outlines[0]
