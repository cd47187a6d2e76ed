"""`DriftModel`'s settings in; its fitted state and its results out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regimes.alarms.baseline import Baseline
from regimes.alarms.fitted_signs import TooFewRows
from regimes.alarms.learning import accepting, learn_baseline
from regimes.alarms.watcher import Watcher
from regimes.drift.composite import CompositeSource
from regimes.drift.conditions import Conditions
from regimes.drift.features.sample import RowSample
from regimes.drift.learning import SourceFit, learn
from regimes.drift.mixtures.mixture import Mixture
from regimes.drift.paper import algorithm as paper
from regimes.engine.sampling import SAMPLE_ROWS, sample_values, spread_rows, take_rows
from regimes.engine.source import Span
from regimes.models.drift_reference import calendar_of, reference_rows, stand_in_rows
from regimes.recording import Recording, rows_in
from regimes.results.compatibility import check_rate
from regimes.results.drift import Drift, Source, Trial, Weights
from regimes.results.outline import Outline
from regimes.runtime.errors import RegimesError, did_you_mean
from regimes.settings.declaration import settings_of
from regimes.settings.drift import DriftSettings

_NOTABLE_SHARE = 0.02
_FEW_ROWS = 250
_SHORT_REFERENCE = 25
"""Independent rows."""


@dataclass(frozen=True, eq=False)
class FittedDrift:
    """All that a fitted model needs for other recordings. Nothing in it grows with the rows."""

    method: str
    channels: tuple[str, ...]
    rate: float | None
    sources: tuple[Source, ...]
    composite: CompositeSource | None
    """None after the paper's search has failed."""
    windows: paper.SlidingWindows | None = None
    baseline: Baseline | None = None
    baseline_notes: tuple[str, ...] = ()
    """Which rows the baseline was learnt from, what is to be said of them, and what has been accepted since."""
    stands_in: bool = False
    """Whether the baseline is of the first rows, for want of a reference."""
    conditions: Conditions | None = None

    def explained(self, recording: Recording) -> Recording:
        """What the sources and the alarms see of `recording`: its channels, less their responses to the conditions."""
        selected = recording.select(self.channels)
        return self.conditions.taken_out(selected) if self.conditions else selected

    def with_baseline(self, recording: Recording, reference: Span, false_alarm: float) -> "FittedDrift":
        check_rate(self.rate, recording.rate, recording.name)
        rows = self.explained(recording)
        baseline, left_out, worth = learn_baseline(rows, reference, calendar_of(rows), self.composite, false_alarm)
        notes = [f"The baseline is {_rows_of(recording, reference)}."]
        for start, stop in left_out:
            what = "a warm-up" if start == reference.start else "unlike the rest of it"
            notes.append(f"Rows {start:,} to {stop:,} of the reference are {what}, and do not count as normal.")
        if worth.min() < _SHORT_REFERENCE:
            notes.append(
                f"The reference is too short to judge by: in {self.channels[worth.argmin()]} it is worth fewer than "
                f"{_SHORT_REFERENCE} independent rows, so an alarm may be false and a trouble may be missed. "
                "Lengthen it."
            )
        return replace(self, baseline=baseline, baseline_notes=tuple(notes), stands_in=False)

    def accepting(self, recording: Recording, stretch: Span) -> "FittedDrift":
        if self.baseline is None:
            raise RegimesError("The model has no baseline to add to. Give it a new one.")
        check_rate(self.rate, recording.rate, recording.name)
        baseline = accepting(self.baseline, self.explained(recording), stretch, calendar_of(recording))
        notes = (*self.baseline_notes, f"Accepted as normal: {_rows_of(recording, stretch)}.")
        return replace(self, baseline=baseline, baseline_notes=notes)

    def weigh(self, recording: Recording) -> tuple[Weights, float]:
        """θ(t), and the share of the rows that no source explains."""
        if self.composite is None:
            return Weights(np.zeros(1, dtype=np.int64), np.zeros((1, 0)), np.zeros((1, 0))), 0.0
        if self.composite.features.rhythm:
            check_rate(self.rate, recording.rate, recording.name)
        if self.windows is None:
            return self.composite.weigh(self.explained(recording))
        mixture = Mixture(self.composite.shares, self.composite.sources.gaussians)
        return paper.window_weights(self.explained(recording), self.composite.features, mixture, self.windows), 0.0

    def apply(self, recording: Recording, reference: Span | None = None) -> Drift:
        """The result for `recording`. If it holds the `reference`, only the rows after that are watched."""
        weights, unexplained = self.weigh(recording)
        alarms, notes, baseline = [], [], self.baseline
        try:
            check_rate(self.rate if baseline else None, recording.rate, recording.name)
        except RegimesError:
            if not self.stands_in:
                raise
            baseline = None
            notes.append("The rate is not the model's, so no row was watched for alarms.")
        if baseline is not None:
            watcher = Watcher(baseline, self.composite, reference.stop if reference else 0)
            alarms = watcher.scan(self.explained(recording), calendar_of(recording))
        marked = [*(reference or ()), *(row for each in alarms for row in (each.began, each.certain, each.ended or 0))]
        if unexplained >= _NOTABLE_SHARE:
            notes.append(f"{unexplained:.0%} of the rows fit no source. Their weights rest on the rows around them.")
        if reference and reference.stop == recording.n_rows:
            notes.append("The reference runs to the last row, so no row was watched for drift.")
        elif reference and not alarms and (newcomers := _newcomers(weights, reference, recording.n_rows)):
            notes.append(
                f"No alarm is no all-clear here: {', '.join(self.sources[k].title for k in newcomers)} came only after "
                "the reference, which is too short or too unsteady to make that certain. Lengthen it, or move it."
            )
        return Drift(
            self.method,
            "rhythm" if self.composite and self.composite.features.rhythm else "level",
            Outline.of(recording, np.append(weights.rows, marked)),
            self.sources,
            weights,
            reference and (reference.start, reference.stop),
            tuple(alarms),
            watched=baseline is not None,
            notes=tuple(notes),
        )


def check_settings(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    """Refuse settings that do not go together. Each by itself has been checked."""
    changed = {name for name in settings if settings[name] != defaults[name]}
    if settings["method"] == "auto":
        if idle := changed - settings_of(DriftSettings, "auto").keys():
            raise RegimesError(f"{min(idle)} belongs to the paper's methods. Drop it, or choose uofc or annealing.")
    elif settings["features"] == "rhythm":
        raise RegimesError("The paper's methods tell sources apart by level only. For rhythm, choose the method auto.")
    elif settings["n_sources"] is None and settings["min_sources"] > settings["max_sources"]:
        raise RegimesError(f"min_sources is {settings['min_sources']}, above max_sources, {settings['max_sources']}.")


def fit_drift(settings: Mapping[str, Any], recordings: Sequence[Recording]) -> tuple[FittedDrift, tuple[Drift, ...]]:
    first = recordings[0]
    length, offset = settings["reference"], settings["reference_start"]
    reference = stand_in_rows(first, offset) if length is None else reference_rows(first, offset, length)
    windows = None if settings["method"] == "auto" else _windows(settings, recordings)
    conditions = _conditions(settings["given"], recordings, None if length is None else reference)
    sampled = (
        RowSample.of(list(map(conditions.taken_out, recordings)), recordings)
        if conditions
        else RowSample.of(recordings)
    )
    learnt, trials = _learn(settings, sampled, windows)
    composite, sources, worth = learnt or (None, (), 0.0)
    fitted = FittedDrift(
        settings["method"], first.channels, first.rate, sources, composite, windows, conditions=conditions
    )
    try:
        fitted = fitted.with_baseline(first, reference, settings["false_alarm"]) if reference else fitted
    except TooFewRows:
        if length is not None:
            raise
        reference = None
    fitted = replace(fitted, stands_in=length is None)
    drifts = [fitted.apply(each, None if index else reference) for index, each in enumerate(recordings)]
    notes = _notes(settings, fitted, worth, sampled)
    if length is not None:
        notes += fitted.baseline_notes[1:]
    elif reference and (len(fitted.baseline_notes) > 1 or any(drift.alarms for drift in drifts)):
        notes += (f"No reference was given, so rows {reference.start:,} to {reference.stop:,} stand in for one.",)
        notes += fitted.baseline_notes[1:]
    pairs = zip(drifts, trials, strict=True)
    return fitted, tuple(replace(drift, trials=own, notes=(*notes, *drift.notes)) for drift, own in pairs)


def _conditions(given: Any, recordings: Sequence[Recording], reference: Span | None) -> Conditions | None:
    """The responses to the channels that `given` names, learnt from the reference or else from all the rows."""
    names, channels = list(dict.fromkeys([given] if isinstance(given, str) else given or ())), recordings[0].channels
    if not names:
        return None
    for name in names:
        if name not in channels:
            raise RegimesError(f"given names {name!r}, which is no channel. {did_you_mean(str(name), channels)}")
    if len(names) == len(channels):
        raise RegimesError("given names every channel, which leaves none to explain.")
    if reference is None:
        sample = sample_values(recordings)
    else:
        sample = take_rows(recordings[0], reference.start + spread_rows(reference.stop - reference.start, SAMPLE_ROWS))
    return Conditions.of(sample.astype(np.float64), np.array([channels.index(name) for name in names]), channels)


def _learn(
    settings: Mapping[str, Any], sampled: RowSample, windows: paper.SlidingWindows | None
) -> tuple[SourceFit | None, tuple[tuple[Trial, ...], ...]]:
    count = settings["n_sources"]
    if count is not None and count > len(sampled.values) // 5:
        raise RegimesError(f"{len(sampled.values)} rows are too few for {count} sources. Lower n_sources.")
    if windows is None:
        return learn(sampled, count, settings["max_sources"], settings["features"]), ((),) * len(sampled.recordings)
    if count is not None:
        return paper.search(sampled, settings["method"], windows, range(count, count + 1), None)
    counts = range(settings["min_sources"], settings["max_sources"] + 1)
    return paper.search(sampled, settings["method"], windows, counts, settings["tolerance"])


def _windows(settings: Mapping[str, Any], recordings: Sequence[Recording]) -> paper.SlidingWindows:
    rate, n_rows = recordings[0].rate, max(recording.n_rows for recording in recordings)
    window = None if settings["window"] is None else rows_in(settings["window"], rate, "window")
    length = paper.window_length(n_rows, rate, window, settings["error_bound"], settings["band_limit"])
    return paper.SlidingWindows(length, settings["overlap"])


def _newcomers(weights: Weights, reference: Span, n_rows: int) -> list[int]:
    """The sources that are absent from the reference, and prevail at some time after it."""
    spans = (reference, (reference.stop, n_rows))
    within, after = (weights.at(np.linspace(start, stop - 1, 512).astype(np.int64)) for start, stop in spans)
    return [int(k) for k in np.flatnonzero((within.mean(0) < _NOTABLE_SHARE) & (after.max(0) > 0.5))]


def _rows_of(recording: Recording, rows: Span) -> str:
    return f"rows {rows.start:,} to {rows.stop:,}" + (f" of {recording.name}" if recording.name else "")


def _notes(settings: Mapping[str, Any], fitted: FittedDrift, worth: float, sampled: RowSample) -> tuple[str, ...]:
    found = len(fitted.sources)
    if not found:
        least = settings["n_sources"] or settings["min_sources"]
        return (f"The search failed: the rows do not hold {least} clusters whose ratios all vary.",)
    if settings["n_sources"] is None and found == settings["max_sources"] > 1:
        return (f"The search ended at max_sources={found}. There may be more.",)
    notes = []
    if settings["n_sources"] is None and found == 1:
        if worth < _FEW_ROWS:
            notes.append(f"The rows are worth only about {worth:.0f} independent ones, so a drift could be missed.")
        # Only independent rows of one Gaussian can hide no states.
        if (fitted.composite and len(fitted.composite.sources.owners) > 1) or sampled.has_memory():
            notes.append(
                "States that take turns at steady odds count as one source here. "
                "If there are any, `regimes find` (RegimeFinder) tells them apart."
            )
    return tuple(notes)
