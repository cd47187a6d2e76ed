"""`Segmenter`: boundaries alone."""

from dataclasses import replace
from typing import Any, Self

import polars as pl

from regimes.density.summaries import Summariser
from regimes.models.conventions import FittedOnRecordings
from regimes.models.estimator import check_is_fitted
from regimes.models.scan_settings import calibrated_scanner
from regimes.presentation.tables import segments_table
from regimes.recording import Recording, as_recordings, is_several
from regimes.results.finding import Finding
from regimes.results.input_rows import InputRows
from regimes.results.outline import Outline
from regimes.results.segmentation import ScoreCurve
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError
from regimes.settings.biclusts import SegmenterSettings


class Segmenter(SegmenterSettings, FittedOnRecordings):
    """Find the boundaries in a recording.

    Attributes
    ----------
    boundaries_ : ndarray
        The first row of each new segment.
    segments_ : polars.DataFrame
        Every segment, with its times where the recording has them.

    Examples
    --------
    >>> import numpy as np, regimes
    >>> values = np.random.default_rng(0).normal(np.repeat([0, 5], 300))
    >>> regimes.Segmenter("scan", window=60).fit(values).boundaries_.tolist()
    [300]
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the boundaries in a recording, or in each of a list. Returns the estimator."""
        self._check_settings()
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
        """How clear each boundary is; NaN where it was not measured, as at a gap."""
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
