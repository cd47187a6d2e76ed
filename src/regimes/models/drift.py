"""`DriftModel`: the sources of a recording, their weights over time, and early warning."""

from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin

from regimes.alarms.watcher import Watcher
from regimes.live.drift import DriftMonitor
from regimes.live.monitor import Monitor
from regimes.models.annotating import GivesAnnotations
from regimes.models.conventions import FittedOnRecordings, Saved, ShownInNotebooks
from regimes.models.drift_fitting import FittedDrift, check_settings, fit_drift
from regimes.models.drift_reference import stretch_rows
from regimes.models.estimator import check_is_fitted
from regimes.models.input_tables import input_rows
from regimes.models.matching import matched
from regimes.persistence.drift import DriftRecord
from regimes.presentation.drift_tables import alarms_table, sources_table
from regimes.recording import Recording, as_recordings, is_several
from regimes.results.drift import Alarm, Drift, Source
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, check_number
from regimes.settings.declaration import Length
from regimes.settings.drift import DriftSettings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Value = TypeVar("Value")


class DriftModel(DriftSettings, TransformerMixin, Saved, GivesAnnotations, ShownInNotebooks, FittedOnRecordings):  # type: ignore[misc]
    """Explain a recording as a few sources behind a switch whose odds θ(t) drift."""

    fitted_: FittedDrift
    drifts_: tuple[Drift, ...]

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit a recording, or a list of recordings that share their sources. The reference lies in the first."""
        self._check_settings()
        check_settings(self.get_params(), DriftModel().get_params())
        recordings = as_recordings(X)
        self.fitted_, self.drifts_ = fit_drift(self.get_params(), recordings)
        self._input = input_rows(X, recordings)
        return self

    def apply(self, X: Any) -> Drift | list[Drift]:
        """The whole result for other recordings, from the fitted sources and reference."""
        drifts = [self._fitted.apply(recording) for recording in self._matched(X)]
        return drifts if is_several(X) else drifts[0]

    def transform(self, X: Any) -> Floats | list[Floats]:
        """The weights of the fitted sources in other recordings, rows × sources."""
        recordings = self._matched(X)
        weights = [self._fitted.weigh(each)[0].at(np.arange(each.n_rows)) for each in recordings]
        return input_rows(X, recordings).per_row(weights)

    def fit_transform(self, X: Any, y: object = None) -> Floats | list[Floats]:
        return self.fit(X).weights_at()

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The columns of `transform`, for a pipeline's `set_output`."""
        return np.array([f"weight_{source.id}" for source in self.sources_], dtype=object)

    def weights_at(self, rows: ArrayLike | None = None) -> Floats | list[Floats]:
        """θ at these rows of the recording, or at each row of `X` as given: rows × sources. A list for a list."""
        weights = [drift.weights.at(_checked(rows, drift)) for drift in self._drifts]
        return self._input.per_row(weights) if rows is None else self._per_recording(weights)

    def bands_at(
        self, rows: ArrayLike | None = None, level: float = 0.95
    ) -> tuple[Floats, Floats] | list[tuple[Floats, Floats]]:
        """The lower and upper ends of pointwise confidence bands, each shaped like `weights_at(rows)`."""
        check_number("level", level, 0.01, 0.999999)
        bands = [drift.weights.bands_at(_checked(rows, drift), level) for drift in self._drifts]
        if rows is None:
            placed = self._input.to_input
            bands = [(placed(low, index), placed(high, index)) for index, (low, high) in enumerate(bands)]
        return self._per_recording(bands)

    def accept(self, X: Any, start: Length = 0, stop: Length | None = None) -> Self:
        """Count a stretch as normal too, so that rows like it raise no alarm in `apply` and `monitor` from now on.

        Parameters
        ----------
        X
            One recording with the model's channels.
        start, stop
            The ends of the stretch, as rows or as durations from the first row. By default it is all of `X`.

        Returns
        -------
        DriftModel
            This model. Its sources, and the results of its fit, stay as they were.

        Examples
        --------
        >>> import numpy as np, regimes
        >>> rows = np.random.default_rng(0).normal(size=3000) + 5 * (np.arange(3000) >= 2000)
        >>> model = regimes.DriftModel(reference=1000).fit(rows)
        >>> len(model.apply(rows).alarms), len(model.accept(rows, 2000, 2500).apply(rows).alarms)
        (1, 0)
        """
        recording = self._one(X)
        self.fitted_ = self._fitted.accepting(recording, stretch_rows(recording, start, stop))
        return self

    def new_baseline(self, X: Any, start: Length = 0, stop: Length | None = None) -> Self:
        """Make a stretch the only normal behaviour, in place of the reference and of all that was accepted.

        Parameters
        ----------
        X, start, stop
            As for `accept`.

        Returns
        -------
        DriftModel
            This model. Its sources, and the results of its fit, stay as they were.
        """
        recording = self._one(X)
        self._check_settings()
        self.fitted_ = self._fitted.with_baseline(recording, stretch_rows(recording, start, stop), self.false_alarm)
        return self

    def watcher(self, start: int = 0) -> Watcher:
        """The alarm for live rows, the first of which is numbered `start`. `monitor` prepares them for it."""
        if self._fitted.baseline is None:
            raise RegimesError(
                "The model has no reference to compare with. Fit it with `reference`, or give it a new baseline."
            )
        return Watcher(self._fitted.baseline, self._fitted.composite, start)

    def monitor(self) -> Monitor:
        """The alarm for a live stream: its `update(rows)` returns the events that those rows raise."""
        return DriftMonitor(self._outline, self.watcher(), self._fitted.conditions)

    def plot(self, X: Any = None, kind: str = "weights", *, recording: int = 0) -> "Figure":
        """A Plotly figure of the "weights", the "sources" or the "ratios". `X`, as fitted, adds the channels."""
        from regimes.presentation.figures.plot import plot_drift

        return plot_drift(self._drifts, X, kind, recording)

    def _record(self) -> DriftRecord:
        return DriftRecord.of(self.fitted_, self.drifts_)

    def _restore(self, record: DriftRecord) -> None:
        fitted, self.drifts_ = record.restored()
        self.fitted_ = FittedDrift(**fitted)

    def _annotated(self) -> tuple[Drift, ...]:
        return self._drifts

    def _result_html(self) -> str:
        from regimes.presentation.notebook import drift_html

        return drift_html(self.drift_, repr(self))

    @property
    def drift_(self) -> Drift:
        """The result for the recording, or for the first of several: `drifts_` has them all."""
        return self._drifts[0]

    @property
    def n_sources_(self) -> int:
        """0 is the failure of the paper's search."""
        return len(self.sources_)

    @property
    def sources_(self) -> tuple[Source, ...]:
        return self._fitted.sources

    @property
    def channels_(self) -> pl.DataFrame:
        """Each source's range in each channel."""
        return sources_table(self.drift_)

    @property
    def alarms_(self) -> tuple[Alarm, ...] | list[tuple[Alarm, ...]]:
        return self._per_recording([drift.alarms for drift in self._drifts])

    @property
    def alarms_table_(self) -> pl.DataFrame | list[pl.DataFrame]:
        """The alarms with their times."""
        return self._per_recording([alarms_table(drift) for drift in self._drifts])

    @property
    def baseline_notes_(self) -> tuple[str, ...]:
        """In words: the rows that normal behaviour was learnt from, their flaws, and what has been accepted since."""
        return self._fitted.baseline_notes

    @property
    def _fitted(self) -> FittedDrift:
        check_is_fitted(self, "fitted_")
        return self.fitted_

    @property
    def _drifts(self) -> tuple[Drift, ...]:
        check_is_fitted(self, "drifts_")
        return self.drifts_

    @property
    def _outline(self) -> Outline:
        return self.drift_.outline

    def _matched(self, X: Any) -> list[Recording]:
        return matched(X, self._outline, type(self).__name__)

    def _one(self, X: Any) -> Recording:
        recordings = self._matched(X)
        if len(recordings) != 1:
            raise RegimesError(f"A stretch lies in one recording, and these are {len(recordings)}.")
        return recordings[0]

    def _per_recording(self, values: list[Value]) -> Value | list[Value]:
        return self._input.per_recording(values)


def _checked(rows: ArrayLike | None, drift: Drift) -> Ints:
    n_rows = drift.outline.n_rows
    if rows is None:
        return np.arange(n_rows)
    wanted = np.ravel(rows)
    if wanted.size and (wanted.dtype.kind not in "iuf" or not (wanted.min() >= 0 and wanted.max() < n_rows)):
        raise RegimesError(f"rows must be row numbers from 0 to {n_rows - 1}.")
    return wanted
