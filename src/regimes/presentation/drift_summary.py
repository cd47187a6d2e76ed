"""A drift result in plain words, and as the JSON document of `--json`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from regimes.presentation.document import VERSION
from regimes.presentation.drift_tables import alarms_table
from regimes.presentation.summary import counted, moment, percent
from regimes.results.drift import Alarm, Drift
from regimes.runtime.arrays import Floats

_LISTED = 10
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


def direction(alarm: Alarm) -> str:
    """Where a drift is heading, as the end of a sentence."""
    if alarm.source is None:
        return "toward something new"
    return f"toward source {alarm.source}" + (", which the reference did not hold" if alarm.new else "")


def drift_lines(drift: Drift) -> Iterator[str]:
    """The headline, each source with the course of its weight, and the alarms."""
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
    if drift.watched:
        yield ""
        yield from alarm_lines(drift)


def alarm_lines(drift: Drift) -> Iterator[str]:
    against = "the reference" + (", rows {} to {}".format(*drift.reference) if drift.reference else "")
    yield f"{counted(len(drift.alarms), 'alarm') if drift.alarms else 'No alarm'} against {against}."
    period = 1 / (drift.outline.rate or 1)
    for alarm, row in zip(drift.alarms[:_LISTED], alarms_table(drift).iter_rows(named=True), strict=False):
        began, certain = (
            f"row {row[event]}" + (f" ({moment(row[f'{event}_time'], 10 * period)})" if f"{event}_time" in row else "")
            for event in ("began", "certain")
        )
        yield f"  began at {began}, certain at {certain}, {direction(alarm)}; most in {alarm.channel}"
    if len(drift.alarms) > _LISTED:
        yield f"  and {len(drift.alarms) - _LISTED:,} more"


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
        "trials": [
            {"n_sources": trial.n_sources, "spreads": list(map(_numbers, trial.spreads)), "stopped": trial.stopped}
            for trial in drift.trials
        ],
        "notes": [*outline.notes, *drift.notes],
    }


def _numbers(values: Floats) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]
