"""The time in each regime on each calendar day."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from regimes.presentation.tables import recording_title, stacked_tables, stay_statistics, stays_of
from regimes.presentation.wall_clock import day_starts, is_dated
from regimes.recording import Recording
from regimes.results.finding import Finding
from regimes.results.outline import Outline
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError

_FEWEST_ROWS_A_DAY = 4


def has_days(recording: Recording, days: float = 1) -> bool:
    """Whether a recording has dates, several rows a day, and lasts over so many days."""
    if not is_dated(recording) or (recording.rate or 0) * 86400 < _FEWEST_ROWS_A_DAY:
        return False
    return bool(np.asarray(recording.seconds_at(np.array([recording.n_rows - 1])))[0] > days * 86400)


def days_table(finding: Finding, recordings: Sequence[Recording]) -> pl.DataFrame:
    """A row for each day and each regime that occurs on it. An episode that passes midnight counts on both days."""
    tables = []
    for index, recording in enumerate(recordings):
        if is_dated(recording):
            title = pl.lit(recording_title(finding.outlines, index)).alias("recording")
            tables.append(_days_of(finding, index, recording).select(title, pl.all()))
    if not tables:
        raise RegimesError("A table by day needs dates, and the recording has none.")
    table = stacked_tables(tables)
    return table.drop(*["recording"] * (len(recordings) == 1), *["name"] * table["name"].is_null().all())


def _days_of(finding: Finding, index: int, recording: Recording) -> pl.DataFrame:
    edges = np.append(day_starts(recording), recording.n_rows)
    regimes, starts, stops = stays_of(finding, index)
    stay, day = _days_touched(starts, stops, edges)
    pieces = {"start": np.maximum(starts[stay], edges[day]), "stop": np.minimum(stops[stay], edges[day + 1])}
    stays = pl.DataFrame({"day": day, "regime": regimes[stay], **pieces})
    outline = Outline.of(recording, np.concatenate([edges, *_outermost(stays)]))
    table = stay_statistics(stays, ["day", "regime"], pl.lit(pl.Series(np.diff(edges))).gather("day"), finding, outline)
    return table.with_columns(day=pl.col("first_time").dt.date())


def _days_touched(starts: Ints, stops: Ints, edges: Ints) -> tuple[Ints, Ints]:
    """Each pair of a stay and a day that share a row."""
    first, last = (edges.searchsorted(rows, side="right") - 1 for rows in (starts, stops - 1))
    counts = last - first + 1
    stay = np.repeat(np.arange(len(starts)), counts)
    return stay, first[stay] + np.arange(len(stay)) - (np.cumsum(counts) - counts)[stay]


def _outermost(stays: pl.DataFrame) -> list[Ints]:
    ends = stays.group_by("day", "regime").agg(pl.col("start").min(), pl.col("stop").max())
    return [ends["start"].to_numpy(), ends["stop"].to_numpy()]
