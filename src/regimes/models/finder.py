"""`RegimeFinder`: the default method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from regimes.engine.rows import map_recordings
from regimes.finder.events.detection import AbnormalRuns, abnormal_runs
from regimes.finder.examples.kept import Lesson, Stretches
from regimes.finder.examples.teaching import teach
from regimes.finder.findings import episodes_and_boundaries, events_of, finding_of
from regimes.finder.fitting import FittedFinder, fit
from regimes.finder.reading import Reading, all_labelled
from regimes.finder.selection.scorer import shipped_scorer
from regimes.finder.states.labelling import LiveLabeller, labelled
from regimes.finder.states.weights import mixtures
from regimes.live.abnormal_rows import AbnormalRowsWatcher
from regimes.live.tracking import BlockTracker, LastingTracker, Tracker
from regimes.models.base import PredictingModel
from regimes.models.estimator import check_is_fitted
from regimes.models.input_tables import input_rows
from regimes.models.scan_settings import minimum_rows
from regimes.persistence.finder import FinderRecord
from regimes.persistence.findings import ResultRecord
from regimes.presentation.tables import events_table, spans_table
from regimes.recording import Recording
from regimes.recording.labels import without_labels
from regimes.recording.labels.examples import examples_of
from regimes.results.finding import Alternative, Finding
from regimes.results.input_rows import InputRows
from regimes.results.naming import summed_by_target
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.blas import serial_blas
from regimes.runtime.errors import RegimesError, check_count
from regimes.settings.finder import FinderSettings

_FEWEST_ROWS = 20


class RegimeFinder(FinderSettings, PredictingModel):
    """Find the regimes of a recording, their episodes and their channels, with no settings.

    Attributes
    ----------
    regimes_
        The regimes, numbered by first appearance, each with its `channels` and `episodes`.
    labels_
        The regime of each row, or -1 where it is unassigned.
    episodes_, channels_, time_spent_, events_
        The same as Polars tables, and the spikes, outages and frozen channels.
    alternatives_
        Other readings that nearly won, each with the `setting` that gives it.
    examples_, worth_marking_
        After `fit(X, y)`: the examples that were learned from, and the few stretches whose marking would help most.

    Examples
    --------
    >>> import numpy as np, regimes
    >>> rows = np.repeat([0, 5, 0, 5], 300) + np.random.default_rng(0).normal(size=1200)
    >>> regimes.RegimeFinder().fit(rows).regimes_[1].episodes
    ((300, 600), (900, 1200))
    >>> examples = {"start": [100, 400], "stop": [150, 450], "name": ["idle", "busy"]}
    >>> [regime.name for regime in regimes.RegimeFinder().fit(rows, examples).regimes_]
    ['idle', 'busy']
    """

    fitted_: FittedFinder
    lesson_: Lesson | None

    @property
    def max_regimes_(self) -> int:
        """The most regimes that `recut` can give."""
        check_is_fitted(self, "finding_")
        return self.fitted_.most

    @property
    def events_(self) -> pl.DataFrame:
        """The spikes, outages, frozen channels and values out of range, with their times, channels and size."""
        return events_table(self._fitted)

    @property
    def alternatives_(self) -> tuple[Alternative, ...]:
        """The readings that nearly won. `recut(alternative.n_regimes)` gives one."""
        return self._fitted.alternatives

    @property
    def examples_(self) -> pl.DataFrame:
        """The examples that were given, with their rows, times and `name`. `fit` takes the table as its `y`."""
        check_is_fitted(self, "finding_")
        if self.lesson_ is None:
            return self._table_of(None, name=pl.Series(dtype=pl.String))
        examples = self.lesson_.examples
        return self._table_of(examples.stretches, name=pl.Series(examples.names).gather(examples.labels))

    @property
    def worth_marking_(self) -> pl.DataFrame:
        """After a fit with examples, up to five unmarked stretches of which the model is least sure, by `rank`.

        `doubt`, from 0 to 1, is the share of the ways of learning from the examples that name the stretch otherwise.
        """
        check_is_fitted(self, "finding_")
        stretches, doubts = (self.lesson_.doubtful, self.lesson_.doubts) if self.lesson_ else (None, np.zeros(0))
        return self._table_of(stretches, rank=np.arange(len(doubts)) + 1, doubt=doubts).sort("rank")

    def _table_of(self, stretches: Stretches | None, **columns: Any) -> pl.DataFrame:
        own = stretches or Stretches(*np.zeros((3, 0), dtype=np.int64))
        table = pl.DataFrame({"recording": own.recordings, **columns, "start": own.starts, "stop": own.stops})
        return spans_table(table, self._fitted.outlines)

    def recut(self, n_regimes: int | None) -> Self:
        """Cut the fitted model into another number of regimes, without the data. None gives the finder's own choice.

        Names and merges are dropped, since the regimes are others. A regime that is still that of some examples keeps
        their name.
        """
        check_is_fitted(self, "finding_")
        if n_regimes is not None:
            check_count("n_regimes", n_regimes)
        finding = finding_of(self.fitted_, self.own_finding_.outlines, self.own_finding_.events, n_regimes)
        self.n_regimes = n_regimes
        return self._keep(_named(finding, self.fitted_, self.lesson_))

    @serial_blas()
    def predict_proba(self, X: Any) -> Floats | list[Floats]:
        """Rows × (regimes, then unassigned), so that label -1 is the last column. An episode's rows share theirs."""
        each, recordings = [], self._matched(X)
        fitted, (reading, targets) = self.fitted_, self._reading
        for recording in recordings:
            abnormal = abnormal_runs(recording, fitted.limits)
            runs, probabilities = labelled(recording, reading.model, fitted.shortest, abnormal)
            probabilities = summed_by_target(probabilities, np.append(targets, targets.max() + 1))
            each.append(np.repeat(self.naming_.summed(probabilities), runs.lengths, axis=0))
        return input_rows(X, recordings).per_row(each)

    def _find(self, recordings: list[Recording]) -> Finding:
        fitted, abnormal = fit(recordings, self._shortest(recordings), self.n_regimes or 1, shipped_scorer())
        return self._held(recordings, fitted, None, abnormal)

    def _learn(self, recordings: list[Recording], y: Any, given: InputRows) -> Finding:
        if y is None:
            return self._find(recordings)
        shortest, (examples, notes) = self._shortest(recordings), examples_of(y, recordings, given)
        if isinstance(y, str):
            recordings = [without_labels(recording, y) for recording in recordings]
        if examples is None:
            return replace(finding := self._find(recordings), notes=(*notes, *finding.notes))
        if self.n_regimes is not None and self.n_regimes < len(examples.names):
            raise RegimesError(f"n_regimes is {self.n_regimes}, but the examples name {len(examples.names)} regimes.")
        fitted, lesson, abnormal = teach(recordings, examples, shortest, self.n_regimes, shipped_scorer())
        return self._held(recordings, replace(fitted, notes=tuple(notes)), lesson, abnormal)

    def _shortest(self, recordings: list[Recording]) -> int:
        if (n_rows := sum(recording.n_rows for recording in recordings)) < _FEWEST_ROWS:
            raise RegimesError(f"Finding regimes needs at least {_FEWEST_ROWS} rows, and there are {n_rows}.")
        return 1 if self.min_duration is None else minimum_rows(self.min_duration, recordings)

    def _held(
        self, recordings: list[Recording], fitted: FittedFinder, lesson: Lesson | None, abnormal: Sequence[AbnormalRuns]
    ) -> Finding:
        """Hold a fit, and return its result."""
        events, outlines = events_of(abnormal, recordings[0].channels), []
        for index, recording in enumerate(recordings):
            edges = [each.runs.starts[each.runs.recordings == index] for each in fitted.readings]
            edges += [abnormal[index].starts, abnormal[index].stops]
            edges += [each.edges_in(index) for each in (lesson.examples.stretches, lesson.doubtful)] if lesson else []
            outlines.append(Outline.of(recording, np.concatenate(edges)))
        finding = finding_of(fitted, tuple(outlines), events, self.n_regimes)
        self.fitted_, self.lesson_ = fitted, lesson
        return _named(finding, fitted, lesson)

    @serial_blas()
    def _label(self, recordings: list[Recording]) -> Finding:
        fitted, (reading, targets) = self.fitted_, self._reading
        abnormal = map_recordings(lambda recording: abnormal_runs(recording, fitted.limits), recordings)
        runs = all_labelled(recordings, reading.model, fitted.shortest, abnormal)
        episodes, segmentations = episodes_and_boundaries(reading, runs, targets, fitted.shortest)
        events = events_of(abnormal, recordings[0].channels)
        return self.finding_.for_new(recordings, dict(enumerate(episodes)), segmentations, events)

    def _tracker(self) -> Tracker:
        (reading, targets), shortest = self._reading, self.fitted_.shortest
        tracker = BlockTracker(reading.model.encoder, reading.model.block, LiveLabeller(reading.model, targets))
        return LastingTracker(tracker, reading.model.block, shortest) if shortest > 1 else tracker

    def _abnormal_rows_watcher(self) -> AbnormalRowsWatcher:
        return AbnormalRowsWatcher(self.fitted_.limits, self._outline.channels)

    def _mixtures(self, recording: Recording, edges: Ints) -> Floats:
        reading, targets = self._reading
        return summed_by_target(mixtures(recording, reading.model, edges), targets)

    @property
    def _fitted_ranges(self) -> Floats:
        return self.fitted_.ranges

    def _record(self) -> FinderRecord:
        return FinderRecord.of(ResultRecord.of(self.own_finding_, self.naming_), self.fitted_, self.lesson_)

    def _restore(self, record: FinderRecord) -> None:
        self.fitted_, self.lesson_ = record.restored(), record.lesson.restored() if record.lesson else None
        self._keep(*record.result.restored())

    @property
    def _finest_block(self) -> int:
        return self._reading[0].model.point_rows

    @property
    def _reading(self) -> tuple[Reading, Ints]:
        """The reading that gives the present number of regimes, and the regime of each of its states."""
        count = len(self.own_finding_.regimes)
        reading = self.fitted_.reading_for(count)
        return reading, reading.targets(count)


def _named(finding: Finding, fitted: FittedFinder, lesson: Lesson | None) -> Finding:
    """`finding`, in which a regime whose states all stand for one of the examples' names has that name."""
    if lesson is None:
        return finding
    targets, names = fitted.readings[0].targets(len(finding.regimes)), (*lesson.examples.names, None)
    own = [set(lesson.state_names[targets == regime.id].tolist()) for regime in finding.regimes]
    regimes = (
        replace(each, name=names[min(ids)] if len(ids) == 1 else None)
        for each, ids in zip(finding.regimes, own, strict=True)
    )
    return replace(finding, regimes=tuple(regimes))
