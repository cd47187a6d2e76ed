"""What every estimator of regimes shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from regimes.models.showing import ShownInNotebooks
from regimes.presentation.tables import channels_table, episodes_table
from regimes.recording import Recording, as_recordings, is_several
from regimes.results.finding import Finding
from regimes.results.regime import Regime
from regimes.runtime.arrays import Ints

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class RegimeModel(ShownInNotebooks, BaseEstimator, ABC):  # type: ignore[misc]
    """An estimator whose result is a `Finding`. Subclasses supply `_find`."""

    finding_: Finding

    @abstractmethod
    def _find(self, recordings: list[Recording]) -> Finding:
        """Check the settings and run the method on recordings that share their channels."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the regimes of a recording, or of a list of recordings that share them."""
        recordings = as_recordings(X)
        self.finding_ = self._find(recordings)
        self._several = is_several(X)
        self.feature_names_in_ = np.array(recordings[0].channels, dtype=object)
        return self

    def fit_predict(self, X: Any, y: object = None) -> Ints | list[Ints]:
        return self.fit(X).labels_

    @property
    def regimes_(self) -> tuple[Regime, ...]:
        return self._fitted.regimes

    @property
    def labels_(self) -> Ints | list[Ints]:
        """The regime of each row, or -1; a list of these after a fit on a list."""
        return labels_of(self._fitted, self._several)

    @property
    def episodes_(self) -> pl.DataFrame:
        return episodes_table(self._fitted)

    @property
    def channels_(self) -> pl.DataFrame:
        """The channels that define each regime."""
        return channels_table(self._fitted)

    def plot(
        self,
        X: Any,
        kind: str = "timeline",
        *,
        regimes: int | Sequence[int] | None = None,
        channels: Sequence[str] = (),
        rows: tuple[int, int] | None = None,
        recording: int = 0,
    ) -> "Figure":
        """A Plotly figure of the regimes in `X`, the data that was fitted.

        `kind` is "timeline", "map", "densities", "excerpts", "transitions", "durations" or "scores". `regimes` keeps
        only those ids. `channels`, `rows` (start, stop) and `recording` choose what a timeline shows.
        """
        from regimes.presentation.figures.plot import plot_finding

        return plot_finding(self._fitted, X, kind, regimes=regimes, channels=channels, rows=rows, recording=recording)

    def write_report(self, X: Any, path: str | PathLike[str]) -> None:
        """Write the HTML report on `X`, the data that was fitted."""
        from regimes.presentation.report import write_report

        write_report(self._fitted, X, path)

    def _result_html(self) -> str:
        from regimes.presentation.notebook import finding_html

        return finding_html(self._fitted, repr(self))

    @property
    def _fitted(self) -> Finding:
        check_is_fitted(self, "finding_")
        return self.finding_


class PredictingModel(RegimeModel):
    """An estimator that can also label new recordings. Subclasses supply `_label`."""

    @abstractmethod
    def _label(self, recordings: list[Recording]) -> Finding:
        """The fitted regimes in recordings that have the fitted channels."""

    def apply(self, X: Any) -> Finding:
        """The fitted regimes in new data, with their episodes there. Channels are matched by name."""
        return self._label(as_recordings(X, self._fitted.outlines[0].channels))

    def predict(self, X: Any) -> Ints | list[Ints]:
        """The regime of each row of new data, or -1 where it resembles none."""
        return labels_of(self.apply(X), is_several(X))


def labels_of(finding: Finding, several: bool) -> Ints | list[Ints]:
    return [finding.labels(index) for index in range(len(finding.outlines))] if several else finding.labels()
