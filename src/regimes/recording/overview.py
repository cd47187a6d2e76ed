"""What was read, as plain values: for `regimes inspect` and for previews."""

from typing import Any

import numpy as np
import polars as pl

from regimes.recording.recording import Recording
from regimes.recording.screening import CLOCK
from regimes.recording.source import Span
from regimes.runtime.arrays import Floats

_CHUNK_VALUES = 1 << 21


def overview(recording: Recording) -> dict[str, Any]:
    """The rows, time, rate and gaps, and each column's unit, range, missing share and fate."""
    ends = recording.time_at(np.array([0, recording.n_rows - 1]))
    clock = [name for name in recording.other_columns if name not in recording.set_aside]
    gaps = pl.DataFrame({"row": recording.gaps})
    if ends is not None:
        gaps = gaps.with_columns(
            **{"from": recording.time_at(recording.gaps - 1), "to": recording.time_at(recording.gaps)}
        )
    return {
        "name": recording.name,
        "rows": recording.n_rows,
        "channels": list(recording.channels),
        "time": None if ends is None else {"column": " and ".join(clock) or None, "first": ends[0], "last": ends[1]},
        "rate": recording.rate,
        "gaps": gaps.to_dicts(),
        "columns": [
            {"name": name, "unit": recording.units.get(name), **facts}
            for name, facts in (_channel_facts(recording) | _other_facts(recording)).items()
        ],
        "notes": list(recording.notes),
    }


def _extremes(values: Floats) -> Floats:
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values), np.isnan(values).sum(axis=0)], dtype=np.float64)


def _facts(low: float, high: float, missing: float, fate: str) -> dict[str, Any]:
    known = np.isfinite(low) and np.isfinite(high)
    return {"min": low if known else None, "max": high if known else None, "missing": missing, "fate": fate}


def _channel_facts(recording: Recording) -> dict[str, dict[str, Any]]:
    n_rows, step = recording.n_rows, max(1, _CHUNK_VALUES // len(recording.channels))
    jobs = [(Span(start, min(start + step, n_rows)), _extremes) for start in range(0, n_rows, step)]
    lows, highs, holes = np.stack(list(recording.source.map(jobs)), axis=1)
    totals = np.array([np.fmin.reduce(lows), np.fmax.reduce(highs), holes.sum(axis=0) / n_rows]).T.tolist()
    return {
        name: _facts(low, high, missing, "channel")
        for name, (low, high, missing) in zip(recording.channels, totals, strict=True)
    }


def _other_facts(recording: Recording) -> dict[str, dict[str, Any]]:
    facts = {}
    for name, column in recording.other_columns.items():
        low, high, holes = np.nan, np.nan, column.null_count()
        if column.dtype.is_numeric():
            low, high, holes = _extremes(column.cast(pl.Float64).to_numpy()).tolist()
        reason = recording.set_aside.get(name)
        facts[name] = _facts(low, high, holes / len(column), f"set aside: {reason}" if reason else CLOCK)
    return facts
