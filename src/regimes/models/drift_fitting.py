"""`DriftModel`'s settings in; its fitted state and its results out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regimes.alarms.baseline import Baseline
from regimes.alarms.watcher import Watcher
from regimes.drift.composite import CompositeSource
from regimes.drift.features.sample import RowSample
from regimes.drift.learning import SourceFit, learn
from regimes.drift.mixtures.mixture import Mixture
from regimes.drift.paper import algorithm as paper
from regimes.engine.source import Span
from regimes.models.drift_reference import reference_rows
from regimes.recording import Recording, rows_in
from regimes.results.compatibility import check_rate
from regimes.results.drift import Drift, Source, Trial, Weights
from regimes.results.outline import Outline
from regimes.runtime.errors import RegimesError
from regimes.settings.declaration import settings_of
from regimes.settings.drift import DriftSettings

_NOTABLE_SHARE = 0.02
_FEW_ROWS = 250


@dataclass(frozen=True, eq=False)
class FittedDrift:
    """All that a fitted model needs for other recordings. Nothing in it grows with the rows."""

    method: str
    channels: tuple[str, ...]
    rate: float | None
    sources: tuple[Source, ...]
    scheme: CompositeSource | None
    """None after the paper's search has failed."""
    windows: paper.SlidingWindows | None = None
    baseline: Baseline | None = None

    def weigh(self, recording: Recording) -> tuple[Weights, float]:
        """θ(t), and the share of the rows that no source explains."""
        if self.scheme is None:
            return Weights(np.zeros(1, dtype=np.int64), np.zeros((1, 0)), np.zeros((1, 0))), 0.0
        if self.scheme.features.rhythm:
            check_rate(self.rate, recording.rate, recording.name)
        if self.windows is None:
            return self.scheme.weigh(recording)
        mixture = Mixture(self.scheme.shares, self.scheme.sources.gaussians)
        return paper.window_weights(recording, self.scheme.features, mixture, self.windows), 0.0

    def apply(self, recording: Recording, reference: Span | None = None) -> Drift:
        """The result for `recording`. If it holds the `reference`, only the rows after that are watched."""
        weights, unexplained = self.weigh(recording)
        alarms = []
        if self.baseline is not None:
            check_rate(self.rate, recording.rate, recording.name)
            alarms = Watcher(self.baseline, reference.stop if reference else 0).scan(recording)
        marked = [*(reference or ()), *(row for alarm in alarms for row in (alarm.began, alarm.certain))]
        notes = []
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
            "rhythm" if self.scheme and self.scheme.features.rhythm else "level",
            Outline.of(recording, np.append(weights.rows, marked)),
            self.sources,
            weights,
            reference and (reference.start, reference.stop),
            tuple(alarms),
            watched=self.baseline is not None,
            notes=tuple(notes),
        )


def check_settings(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    """Refuse settings that do not go together. Each by itself has been checked."""
    changed = {name for name in settings if settings[name] != defaults[name]}
    if settings["reference"] is None and (idle := changed & {"reference_start", "false_alarm"}):
        raise RegimesError(f"{min(idle)} has no effect without reference. Give the length of the reference period.")
    if settings["method"] == "auto":
        if idle := changed - settings_of(DriftSettings, "auto").keys():
            raise RegimesError(f"{min(idle)} belongs to the paper's methods. Drop it, or choose uofc or annealing.")
    elif settings["features"] == "rhythm":
        raise RegimesError("The paper's methods tell sources apart by level only. For rhythm, choose the method auto.")
    elif settings["n_sources"] is None and settings["min_sources"] > settings["max_sources"]:
        raise RegimesError(f"min_sources is {settings['min_sources']}, above max_sources, {settings['max_sources']}.")


def fit_drift(settings: Mapping[str, Any], recordings: Sequence[Recording]) -> tuple[FittedDrift, tuple[Drift, ...]]:
    first = recordings[0]
    length = settings["reference"]
    reference = None if length is None else reference_rows(first, settings["reference_start"], length)
    windows = None if settings["method"] == "auto" else _windows(settings, recordings)
    sampled = RowSample.of(recordings)
    learnt, trials = _learn(settings, sampled, windows)
    scheme, sources, worth = learnt or (None, (), 0.0)
    baseline = reference and Baseline.of(first, reference, scheme, settings["false_alarm"])
    fitted = FittedDrift(settings["method"], first.channels, first.rate, sources, scheme, windows, baseline)
    drifts = [fitted.apply(each, None if index else reference) for index, each in enumerate(recordings)]
    notes = _notes(settings, len(sources), worth, sampled)
    pairs = zip(drifts, trials, strict=True)
    return fitted, tuple(replace(drift, trials=own, notes=(*notes, *drift.notes)) for drift, own in pairs)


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


def _notes(settings: Mapping[str, Any], found: int, worth: float, sampled: RowSample) -> tuple[str, ...]:
    if not found:
        least = settings["n_sources"] or settings["min_sources"]
        return (f"The search failed: the rows do not hold {least} clusters whose ratios all vary.",)
    if settings["n_sources"] is None and found == settings["max_sources"] > 1:
        return (f"The search ended at max_sources={found}. There may be more.",)
    notes = []
    if settings["n_sources"] is None and found == 1:
        if worth < _FEW_ROWS:
            notes.append(f"The rows are worth only about {worth:.0f} independent ones, so a drift could be missed.")
        if sampled.has_long_stays():
            notes.append(
                "The rows stay alike for long runs. States that take turns at steady odds count as one source here; "
                "`regimes find` (RegimeFinder) tells them apart."
            )
    return tuple(notes)
