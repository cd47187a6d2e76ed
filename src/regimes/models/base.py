"""What every estimator of regimes shares."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from regimes.describe.unfamiliar import unassigned_share, unfamiliar_channels
from regimes.models.annotating import GivesAnnotations
from regimes.models.conventions import FittedOnRecordings, Saved, ShownInNotebooks
from regimes.models.estimator import check_is_fitted
from regimes.models.input_tables import input_rows
from regimes.models.matching import matched
from regimes.presentation.breakdowns.days import days_table
from regimes.presentation.breakdowns.power import power_table
from regimes.presentation.breakdowns.set_aside import set_aside_table
from regimes.presentation.recording_files import recordings_of
from regimes.presentation.tables import channels_table, episodes_table, time_spent_table
from regimes.recording import Recording, as_recordings, is_several
from regimes.results.compatibility import check_rate
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.input_rows import InputRows
from regimes.results.naming import Naming, RegimeKey
from regimes.results.outline import Outline
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from regimes.live.abnormal_rows import AbnormalRowsWatcher
    from regimes.live.monitor import Monitor
    from regimes.live.tracking import Tracker


class RegimeModel(GivesAnnotations, ShownInNotebooks, FittedOnRecordings, ABC):
    """An estimator whose result is a `Finding`. Subclasses supply `_find`."""

    own_finding_: Finding
    """As the method found it, before the user's names and merges."""
    naming_: Naming
    finding_: Finding

    @abstractmethod
    def _find(self, recordings: list[Recording]) -> Finding:
        """Run the method on recordings that share their channels."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the regimes of a recording, or of several that share them.

        Parameters
        ----------
        X : Recording, table, array, or a list of these
            Rows in time order × channels. A table may have its own clock and order.
        y : array-like, table, str or path, optional
            Examples for `RegimeFinder`; the other methods ignore them. A name or number for each row, with None, NaN,
            "" or -1 where it is unknown; a table of start, stop and name, or its path; or the name of a column.
            For several recordings, a list of these, or one table with a column "recording".

        Returns
        -------
        self
        """
        self._check_settings()
        recordings = as_recordings(X)
        given = input_rows(X, recordings)
        self._keep(self._learn(recordings, y, given))
        self._input = given
        return self

    def _learn(self, recordings: list[Recording], y: Any, given: InputRows) -> Finding:
        """`_find`, for a method that has a use for `y`."""
        return self._find(recordings)

    def fit_predict(self, X: Any, y: object = None) -> Ints | list[Ints]:
        """Fit, and return `labels_`."""
        return self.fit(X, y).labels_

    def rename(self, names: Mapping[RegimeKey, str | None]) -> Self:
        """Name regimes, in place. The names follow into every table, figure, event and saved file.

        Parameters
        ----------
        names : dict
            The new name for each regime, given by its id or its present name. None takes a name away.

        Returns
        -------
        self

        Examples
        --------
        >>> import regimes
        >>> model = regimes.BiclusTS().fit(regimes.simulate.planted().recording)
        >>> model.rename({0: "walking"}).regimes_[0].title
        'walking'
        """
        check_is_fitted(self, "finding_")
        return self._keep(self.own_finding_, self.naming_.renamed(names))

    def merge(self, *regimes: RegimeKey) -> Self:
        """Make two or more regimes one, in place. It takes the lowest id and the first name, and later ids close up.

        Parameters
        ----------
        *regimes : int or str
            Their ids or names.

        Returns
        -------
        self
        """
        check_is_fitted(self, "finding_")
        return self._keep(self.own_finding_, self.naming_.merged(regimes))

    def _keep(self, own: Finding, naming: Naming | None = None) -> Self:
        """Hold a method's result. Without `naming`, earlier names and merges are dropped."""
        self.own_finding_, self.naming_ = own, naming or Naming.unchanged(own)
        self.finding_ = self.naming_.applied(own)
        return self

    @property
    def is_edited_(self) -> bool:
        """Whether regimes have been named or merged since the fit."""
        check_is_fitted(self, "finding_")
        return self.naming_ != Naming.unchanged(self.own_finding_)

    @property
    def regimes_(self) -> tuple[Regime, ...]:
        """The regimes, numbered by first appearance, each with its `channels`, `episodes` and `name`."""
        return self._fitted.regimes

    @property
    def labels_(self) -> Ints | list[Ints]:
        """The regime of each row that was fitted, in the order given, or -1; a list of these after a fit on a list."""
        return labels_of(self._fitted, self._input)

    @property
    def episodes_(self) -> pl.DataFrame:
        """A Polars table with a row for each episode: its regime, its rows, and its times if there is a clock."""
        return episodes_table(self._fitted)

    @property
    def channels_(self) -> pl.DataFrame:
        """The channels that define each regime."""
        return channels_table(self._fitted)

    @property
    def time_spent_(self) -> pl.DataFrame:
        """For each recording and regime: the time in it, its episodes and their lengths, its first and last time."""
        return time_spent_table(self._fitted)

    def time_by_day(self, X: Any, finding: Finding | None = None) -> pl.DataFrame:
        """The columns of `time_spent_` for each calendar day.

        Parameters
        ----------
        X
            The data that was fitted.
        finding
            For other data, the result of `apply(X)`.

        Returns
        -------
        polars.DataFrame
            A row for each day and each regime that occurs on it. An episode that passes midnight counts on both days.
        """
        return days_table(*self._with_data(X, finding))

    def band_power(self, X: Any, finding: Finding | None = None) -> pl.DataFrame:
        """Each regime's power by channel and band of frequency, with the EEG bands from 60 to 5,000 rows a second.

        Parameters
        ----------
        X
            The data that was fitted.
        finding
            For other data, the result of `apply(X)`.

        Returns
        -------
        polars.DataFrame
            The `power` in each band, its `share` of all the bands', its `ratio` to the other regimes' and its `peak`.
        """
        return power_table(*self._with_data(X, finding))

    def against_set_aside(self, X: Any, finding: Finding | None = None) -> pl.DataFrame:
        """The regimes against each set-aside column that has few values, such as a status or your own labels.

        Parameters
        ----------
        X
            The data that was fitted.
        finding
            For other data, the result of `apply(X)`.

        Returns
        -------
        polars.DataFrame
            A row for each regime, `column` and `value`, with the `share` of the regime's rows that have the value.
        """
        return set_aside_table(*self._with_data(X, finding))

    def _with_data(self, X: Any, finding: Finding | None) -> tuple[Finding, list[Recording]]:
        finding = finding or self._fitted
        return finding, recordings_of(finding.outlines, X)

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

        `kind` is "timeline", "calendar", "map", "densities", "excerpts", "transitions", "durations" or "scores".
        `regimes` keeps only those ids. `channels`, `rows` (start, stop) and `recording` choose what a timeline shows.
        """
        from regimes.presentation.figures.plot import plot_finding

        return plot_finding(self._fitted, X, kind, regimes=regimes, channels=channels, rows=rows, recording=recording)

    def write_report(self, X: Any, path: str | PathLike[str]) -> None:
        """Write the HTML report on `X`, the data that was fitted."""
        from regimes.presentation.report import write_report

        write_report(self._fitted, X, path)

    def _annotated(self) -> Finding:
        return self._fitted

    def _result_html(self) -> str:
        from regimes.presentation.notebook import finding_html

        return finding_html(self._fitted, repr(self))

    @property
    def _fitted(self) -> Finding:
        check_is_fitted(self, "finding_")
        return self.finding_

    @property
    def _outline(self) -> Outline:
        first, *_ = outlines = self._fitted.outlines
        return replace(first, fillers=tuple(dict.fromkeys(text for each in outlines for text in each.fillers)))


class PredictingModel(Saved, RegimeModel):
    """An estimator that can also label new recordings. Its hooks know nothing of the user's names and merges."""

    @abstractmethod
    def _label(self, recordings: list[Recording]) -> Finding:
        """The fitted regimes in recordings that have the fitted channels."""

    @abstractmethod
    def _tracker(self) -> "Tracker":
        """A fresh tracker, which labels live rows as `_label` would."""

    @abstractmethod
    def _mixtures(self, recording: Recording, edges: Ints) -> Floats:
        """The regimes' shares of each block between `edges`; NaN where a block fits none."""

    def _abnormal_rows_watcher(self) -> "AbnormalRowsWatcher | None":
        """What reports spikes, outages and frozen channels in live rows, if the method knows of those."""
        return None

    @property
    @abstractmethod
    def _fitted_ranges(self) -> Floats:
        """The lowest and the highest value of each channel among the rows that were sampled for the fit."""

    @property
    def _finest_block(self) -> int:
        """The fewest rows whose mixture can be told."""
        return 1

    def apply(self, X: Any) -> Finding:
        """Find the fitted regimes in new data, without learning from it.

        Parameters
        ----------
        X : Recording, table, array, or a list of these
            Channels are matched by name.

        Returns
        -------
        Finding
            Its `regimes` have their episodes in `X`, and its `notes` say why, if most rows fit none.
        """
        return self._applied(self._matched(X))

    def predict(self, X: Any) -> Ints | list[Ints]:
        """Label new data. If most rows fit no regime, a warning names the channels that lie outside what was fitted.

        Parameters
        ----------
        X : Recording, table, array, or a list of these
            Channels are matched by name.

        Returns
        -------
        ndarray, or a list of these
            The regime of each row of `X`, in its order, or -1 where it resembles none.

        Examples
        --------
        >>> import regimes
        >>> values = regimes.simulate.planted(n_segments=80).recording.values
        >>> regimes.BiclusTS().fit(values[:20_000]).predict(values[-5000:]).shape
        (5000,)
        """
        recordings = self._matched(X)
        finding = self._applied(recordings)
        for message in finding.notes:
            warnings.warn(message, stacklevel=2)
        return labels_of(finding, input_rows(X, recordings))

    def drift(self, X: Any) -> Drift | list[Drift]:
        """The weights θ(t) of the regimes in `X`, in which a gradual passage from one to another shows as such."""
        from regimes.models.regime_weights import regime_drift

        if not self.regimes_:
            raise RegimesError("The model has no regime to weigh.")
        own = self._unedited
        drifts = [
            regime_drift(self.finding_, self.naming_.targets, each, own._finest_block, partial(own._mixtures, each))
            for each in self._matched(X)
        ]
        return drifts if is_several(X) else drifts[0]

    def monitor(self) -> "Monitor":
        """Labels for a live stream: its `update(rows)` returns the events that those rows settle."""
        from regimes.live.monitor import RegimeMonitor

        return RegimeMonitor(self._outline, self._unedited._tracker(), self.naming_, self._abnormal_rows_watcher())

    def _applied(self, recordings: list[Recording]) -> Finding:
        finding = self.naming_.applied(self._unedited._label(recordings))
        notes = list(finding.notes)
        for index, recording in enumerate(recordings):
            share = unassigned_share(finding, index)
            if share > 0.5 and finding.regimes and (why := unfamiliar_channels(recording, self._fitted_ranges)):
                name = recording.name or (f"recording {index}" if len(recordings) > 1 else "the recording")
                notes.append(f"{share:.0%} of {name} fits no regime: {why}")
        return replace(finding, notes=tuple(notes))

    def _matched(self, X: Any) -> list[Recording]:
        """`X` as recordings with the fitted channels and rate."""
        recordings = matched(X, self._outline, type(self).__name__)
        rate = next(filter(None, (outline.rate for outline in self.finding_.outlines)), None)
        for recording in recordings:
            check_rate(rate, recording.rate, recording.name)
        return recordings

    @property
    def _unedited(self) -> Self:
        check_is_fitted(self, "finding_")
        return copy(self)._keep(self.own_finding_)


def labels_of(finding: Finding, given: InputRows) -> Ints | list[Ints]:
    return given.per_row([finding.labels(index) for index in range(len(finding.outlines))])
