"""The regimes against the columns that were set aside, such as a status, a product or the user's own labels."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from regimes.describe.picking import rows_among
from regimes.engine.sampling import spread_rows
from regimes.presentation.tables import stays_of
from regimes.recording import Recording
from regimes.recording.columns.screening import CLOCK, COUNTER, EMPTY, ROW_NAMES, SECOND_CLOCK, UNORDERED_TIMES
from regimes.results.finding import UNASSIGNED, Finding

NO_VALUE = "(empty)"
_NO_CATEGORIES = (CLOCK, SECOND_CLOCK, COUNTER, EMPTY, ROW_NAMES, UNORDERED_TIMES)
_MOST_VALUES, _MOST_COLUMNS = 50, 20
_COUNTED_ROWS = 50_000
_MOSTLY, _MORE_THAN_ELSEWHERE = 0.5, 0.2
_SCHEMA = {"regime": pl.Int64, "column": pl.String, "value": pl.String, "rows": pl.Float64}


def set_aside_table(finding: Finding, recordings: Sequence[Recording]) -> pl.DataFrame:
    """A row for each regime (-1 for unassigned rows), set-aside column and value, the commonest first.

    `share` is the part of the regime's rows that have the value, and `share_of_value` the part of the value's rows
    that lie in the regime. Columns of 2 to 50 values count. Past 50,000 rows of a regime in one recording, a sample of
    that size stands for them.
    """
    columns = category_columns(recordings)
    counts = [pl.DataFrame(schema=_SCHEMA)]
    for index, recording in enumerate(recordings):
        if own := [name for name in columns if name in recording.other_types]:
            counts += _counts(finding, index, recording, own)
    table = pl.concat(counts).group_by("regime", "column", "value").agg(pl.col("rows").sum())
    names = {regime.id: regime.name for regime in finding.regimes} | {UNASSIGNED: None}
    table = table.sort("column", pl.col("regime") == UNASSIGNED, "regime", -pl.col("rows"), "value").select(
        "regime",
        pl.col("regime").replace_strict(names, return_dtype=pl.String).alias("name"),
        "column",
        "value",
        pl.col("rows").round().cast(pl.Int64),
        share=(pl.col("rows") / pl.col("rows").sum().over("regime", "column")).round(6),
        share_of_value=(pl.col("rows") / pl.col("rows").sum().over("column", "value")).round(6),
    )
    return table.drop("name") if table["name"].is_null().all() else table


def telling_values(table: pl.DataFrame) -> dict[int, list[tuple[str, str]]]:
    """For each regime, the columns in which it mostly has a value that is rarer elsewhere: ("status", "97% STOP")."""
    rows = pl.col("rows")
    elsewhere = (rows.sum().over("column", "value") - rows) / (
        rows.sum().over("column") - rows.sum().over("column", "regime")
    )
    telling = table.with_columns(lead=pl.col("share") - elsewhere.fill_nan(1)).filter(
        pl.col("share") > _MOSTLY, pl.col("lead") > _MORE_THAN_ELSEWHERE, pl.col("value") != NO_VALUE
    )
    found: dict[int, list[tuple[str, str]]] = {}
    for row in telling.sort(-pl.col("lead"), "column").iter_rows(named=True):
        percent = 100 if row["share"] == 1 else min(round(100 * row["share"]), 99)
        found.setdefault(row["regime"], []).append((row["column"], f"{percent}% {row['value']}"))
    return found


def category_columns(recordings: Sequence[Recording]) -> list[str]:
    """The set-aside columns that take a few values, each many times. One value a recording is enough."""
    samples: dict[str, list[pl.Series]] = {}
    for recording in recordings:
        names = [
            name
            for name, dtype in recording.other_types.items()
            if recording.set_aside.get(name) not in _NO_CATEGORIES and not (dtype.is_temporal() or dtype.is_nested())
        ]
        rows = spread_rows(recording.n_rows, max(4000 // len(recordings), 200))
        for name, column in recording.extras.columns_at(names, rows).items():
            samples.setdefault(name, []).append(column)
    chosen = []
    for name, parts in samples.items():
        # Text takes time to make, and a column that was not chosen is mostly a measurement.
        if all(part.n_unique() <= _MOST_VALUES for part in parts):
            values = pl.concat(map(_as_text, parts))
            if 2 <= values.n_unique() <= min(_MOST_VALUES, len(values) // 4):
                chosen.append(name)
    return chosen[:_MOST_COLUMNS]


def _counts(finding: Finding, index: int, recording: Recording, columns: Sequence[str]) -> list[pl.DataFrame]:
    regimes, starts, stops = stays_of(finding, index)
    ids = np.unique(regimes)
    spans = [(starts[regimes == id], stops[regimes == id]) for id in ids]
    picks = [rows_among(*own, _COUNTED_ROWS) for own in spans]
    sizes = [len(rows) for rows in picks]
    weights = [
        (own_stops - own_starts).sum() / size for (own_starts, own_stops), size in zip(spans, sizes, strict=True)
    ]
    sample = pl.DataFrame({"regime": np.repeat(ids, sizes), "rows": np.repeat(weights, sizes)})
    tables = []
    for name, values in recording.extras.columns_at(columns, np.concatenate(picks)).items():
        counts = sample.with_columns(value=values).group_by("regime", "value").agg(pl.col("rows").sum())
        tables.append(counts.with_columns(column=pl.lit(name), value=_as_text(counts["value"])).select(*_SCHEMA))
    return tables


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String).str.strip_chars().replace("", None).fill_null(NO_VALUE)
