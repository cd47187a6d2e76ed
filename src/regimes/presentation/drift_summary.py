"""A drift result in plain words, and as the JSON document of `--json`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from regimes.presentation.document import VERSION
from regimes.presentation.summary import counted, moment, percent
from regimes.results.drift import Drift
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats

_LISTED = 10
_TOLD = 3
_BARS = " ▁▂▃▄▅▆▇█"
_BAR_COUNT = 48


def drift_headline(drift: Drift) -> str:
    extent = f"{counted(drift.outline.n_rows, 'row')} × {counted(len(drift.outline.channels), 'channel')}"
    if not drift.sources:
        return f"The search found no sources in {extent}."
    if drift.features == "regime":
        return f"The weights of {counted(len(drift.sources), 'regime')} in {extent}."
    if len(drift.sources) == 1:
        return f"One source in {extent}." if drift.alarms else f"One source, no drift, in {extent}."
    return f"{len(drift.sources)} sources that differ in {drift.features}, in {extent}."


def drift_lines(drift: Drift) -> Iterator[str]:
    """The alarms, then the sources with the course of their weights, and where the lead passes between them."""
    if drift.watched:
        yield from alarm_lines(drift)
        yield ""
    yield drift_headline(drift)
    rows = np.linspace(0, drift.outline.n_rows - 1, 16 * _BAR_COUNT).astype(np.int64)
    course = drift.weights.at(rows).reshape(_BAR_COUNT, 16, -1).mean(1) if drift.sources else np.zeros((0, 0))
    for source, share, weights in zip(drift.sources, drift.shares, course.T, strict=True):
        yield ""
        yield f"Source {source.id}{f' ({source.name})' if source.name else ''}: {percent(share)} of the time"
        yield f"  {source.description}"
        if len(drift.sources) > 1:
            bars = "".join(_BARS[round(weight * (len(_BARS) - 1))] for weight in weights)
            yield f"  weight |{bars}| {weights[0]:.2f} at the start, {weights[-1]:.2f} at the end"
    if changes := drift.changes:
        yield ""
        yield f"The leading source changes {'once' if len(changes) == 1 else counted(len(changes), 'time')}."
        for row, before, after in changes[:_LISTED]:
            yield f"  near {_place(drift.outline, row)}: from source {before} to source {after}"
        yield from _and_more(len(changes))


def alarm_lines(drift: Drift) -> Iterator[str]:
    """The count of alarms, then in time order those that matter most: the standing ones, and the most severe."""
    against = "the reference" + (", rows {} to {}".format(*drift.reference) if drift.reference else "")
    yield f"{counted(len(drift.alarms), 'alarm') if drift.alarms else 'No alarm'} against {against}."
    gravest = sorted(drift.alarms, key=lambda alarm: (alarm.ended is not None, -(alarm.severity or 0)))[:_LISTED]
    for alarm in sorted(gravest, key=lambda alarm: alarm.certain):
        details = [f"severity {alarm.severity:g}"] if alarm.severity else []
        if alarm.peak and alarm.severity and alarm.peak > 1.5 * alarm.severity:
            details.append(f"at worst {alarm.peak:g}")
        if len(alarm.channels) > 1:
            details.append("shares: " + ", ".join(f"{name} {share:.0%}" for name, share in alarm.channels[:_TOLD]))
        if alarm.source is not None:
            details.append(f"toward source {alarm.source}" + (", which the reference did not hold" * alarm.new))
        yield f"  {alarm.title}{': ' if details else ''}{'; '.join(details)}"
        began, certain = (_place(drift.outline, row) for row in (alarm.began, alarm.certain))
        # An alarm from a model file of format 1 has no severity, and its end is not known.
        end = (
            f", ended at {_place(drift.outline, alarm.ended)}"
            if alarm.ended
            else ", still stands" * bool(alarm.severity)
        )
        yield f"    began at {began}, certain at {certain}{end}"
    yield from _and_more(len(drift.alarms))


def _place(outline: Outline, row: int) -> str:
    if "time" not in outline.marks.columns:
        return f"row {row}"
    return f"row {row} ({moment(outline.marks_at(np.array([row]))['time'][0], 10 / (outline.rate or 1))})"


def _and_more(count: int) -> list[str]:
    return [f"  and {count - _LISTED:,} more"] if count > _LISTED else []


def drift_document(drift: Drift) -> dict[str, Any]:
    outline, weights = drift.outline, drift.weights
    low, high = weights.bands_at(weights.rows)
    tables = {"values": weights.values, "low": low, "high": high}
    return {
        "version": VERSION,
        "method": drift.method,
        "features": drift.features,
        "name": outline.name,
        "rows": outline.n_rows,
        "channels": outline.channels,
        "rate": outline.rate,
        "gaps": outline.gaps.tolist(),
        "set_aside": outline.set_aside,
        "n_sources": len(drift.sources),
        "sources": [
            {"id": source.id, "name": source.name, "share": float(share), "description": source.description}
            | {name: _numbers(getattr(source, name)) for name in ("low", "median", "high", "step")}
            for source, share in zip(drift.sources, drift.shares, strict=True)
        ],
        "weights": {"rows": weights.rows.tolist()} | {name: table.round(6).tolist() for name, table in tables.items()},
        "reference": drift.reference,
        "alarms": [asdict(alarm) for alarm in drift.alarms],
        "changes": [change._asdict() for change in drift.changes],
        "trials": [
            {"n_sources": trial.n_sources, "spreads": list(map(_numbers, trial.spreads)), "stopped": trial.stopped}
            for trial in drift.trials
        ],
        "notes": [*outline.notes, *drift.notes],
    }


def _numbers(values: Floats) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]
