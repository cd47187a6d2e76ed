"""What was read, as plain values: for `regimes inspect` and for previews."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.columns.screening import CLOCK
from regimes.recording.recording import Recording


def overview(recording: Recording) -> dict[str, Any]:
    """The rows, time, rate and gaps, and each column's unit, range, missing share and fate."""
    ends = recording.time_at(np.array([0, recording.n_rows - 1]))
    clock = [name for name in recording.other_types if name not in recording.set_aside]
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
            for name, facts in _column_facts(recording).items()
        ],
        "annotations": {} if recording.annotations is None else dict(Counter(recording.annotations["name"])),
        "notes": list(recording.notes),
    }


def _column_facts(recording: Recording) -> dict[str, dict[str, Any]]:
    others = list(recording.other_types)
    fates = dict.fromkeys(recording.channels, "channel")
    fates |= {name: f"set aside: {why}" if (why := recording.set_aside.get(name)) else CLOCK for name in others}
    extremes = np.hstack([recording.source.extremes(), recording.extras.extremes(others)]).T.tolist()
    return {
        name: {
            "min": low if low <= high else None,
            "max": high if low <= high else None,
            "missing": holes / recording.n_rows,
            "fate": fate,
        }
        for (name, fate), (low, high, holes) in zip(fates.items(), extremes, strict=True)
    }
