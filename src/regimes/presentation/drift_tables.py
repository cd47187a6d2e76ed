"""A drift result as Polars tables."""

import numpy as np
import polars as pl

from regimes.recording import Recording
from regimes.results.drift import Drift
from regimes.results.outline import Outline

EVERY_ROW_UP_TO = 1_000_000
_ALARM_COLUMNS = {
    "began": pl.Int64,
    "certain": pl.Int64,
    "source": pl.Int64,
    "new": pl.Boolean,
    "channel": pl.String,
    "ended": pl.Int64,
    "severity": pl.Float64,
    "peak": pl.Float64,
    "kind": pl.String,
    "channels": pl.String,
}


def weights_table(drift: Drift, recording: Recording | None = None) -> pl.DataFrame:
    """Each source's weight and 95% band: at every row of `recording`, up to a million, or else at the knots."""
    outline, rows = drift.outline, drift.weights.rows
    if recording is not None and recording.n_rows <= EVERY_ROW_UP_TO:
        rows = np.arange(recording.n_rows)
        outline = Outline.of(recording, rows[::2] + 1)
    parts = {"weight": drift.weights.at(rows)} | dict(zip(("low", "high"), drift.weights.bands_at(rows), strict=True))
    columns = {
        f"{name}_{source.id}": part[:, source.id].round(6) for name, part in parts.items() for source in drift.sources
    }
    return outline.marks_at(rows).drop("seconds", strict=False).with_columns(**columns)


def sources_table(drift: Drift) -> pl.DataFrame:
    """A row for each source and channel: the 10th, 50th and 90th percentiles in the user's units."""
    outline = drift.outline
    table = pl.DataFrame(
        [
            (source.id, share, channel, outline.units.get(channel), *numbers)
            for source, share in zip(drift.sources, drift.shares, strict=True)
            for channel, *numbers in zip(
                outline.channels, source.low, source.median, source.high, source.step, strict=True
            )
        ],
        schema={"source": pl.Int64, "share": pl.Float64, "channel": pl.String, "unit": pl.String}
        | dict.fromkeys(("low", "median", "high", "step"), pl.Float64),
        orient="row",
    ).fill_nan(None)
    return table.drop(column for column in ("unit", "step") if table[column].is_null().all())


def alarms_table(drift: Drift) -> pl.DataFrame:
    """A row for each alarm, with times where the recording has them and rows in the user's file."""
    table = pl.DataFrame(
        [
            {name: getattr(alarm, name) for name in _ALARM_COLUMNS}
            | {"channels": ", ".join(f"{name} {share:.0%}" for name, share in alarm.channels)}
            for alarm in drift.alarms
        ],
        schema=_ALARM_COLUMNS,
    )
    return table.with_columns(
        _marks(drift.outline, column, table[moment]).alias(f"{moment}_{column}")
        for column in ("time", "source_row")
        if column in drift.outline.marks.columns
        for moment in ("began", "certain", "ended")
    )


def _marks(outline: Outline, column: str, rows: pl.Series) -> pl.Series:
    """One column of the outline's marks at `rows`, null where the row is."""
    return outline.marks_at(rows.fill_null(0).to_numpy())[column].scatter(rows.is_null().arg_true(), None)
