"""Tables as a page shows them: a few rows, as text that people can read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

import polars as pl

from regimes.describe.quantities import digits_apart, number
from regimes.presentation.summary import duration, moment, percent
from regimes.recording import Recording
from regimes.recording.prepare import row_range

_MEASURES = ("low", "median", "high", "step")


@dataclass(frozen=True)
class PageTable:
    """The first rows of a table, as text."""

    columns: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    left_out: int

    @classmethod
    def of(cls, table: pl.DataFrame, most: int, own_names: bool = False) -> Self:
        """The first rows as text. Unless the names are the user's own, `start_time` becomes "start time" and so on."""
        head = table.head(most)
        names = table.columns if own_names else [name.replace("_", " ") for name in table.columns]
        cells = [_texts(column, own_names, _digits(head, column.name, own_names)) for column in head]
        for place, name in enumerate([] if own_names else names):
            if name.endswith("seconds"):
                names[place] = name.removesuffix("seconds").strip() or "duration"
            if words := duration if name.endswith("seconds") else percent if name.startswith("share") else None:
                cells[place] = ["" if each is None else words(each) for each in head.to_series(place)]
        return cls(
            names,
            [column.dtype.is_numeric() for column in head],
            list(zip(*cells, strict=True)),
            len(table) - len(head),
        )


def first_rows(recording: Recording, most: int = 100, most_channels: int = 200) -> PageTable:
    head = row_range(recording.select(recording.channels[:most_channels]), 0, most).to_table()
    return replace(PageTable.of(head, most, own_names=True), left_out=recording.n_rows - len(head))


def columns_table(facts: Mapping[str, Any], most: int = 2000) -> PageTable:
    """Each column of a recording's `overview`."""
    rows = [
        [
            column["name"],
            column["unit"] or "",
            *("" if column[end] is None else f"{column[end]:.7g}" for end in ("min", "max")),
            percent(column["missing"]) if column["missing"] else "",
            column["fate"],
        ]
        for column in facts["columns"][:most]
    ]
    names = ["column", "unit", "lowest", "highest", "missing", "used as"]
    return PageTable(names, [False, False, True, True, True, False], rows, len(facts["columns"]) - len(rows))


def _digits(table: pl.DataFrame, column: str, precise: bool) -> list[int]:
    """For each cell, the significant digits: for a channel's values, as many as tell that channel's apart."""
    if precise or column not in _MEASURES[:3] or "channel" not in table.columns:
        return [7 if precise else 4 if column in _MEASURES else 3] * len(table)
    # The sources' medians must differ, and so must the ends of each range.
    digits = {
        channel: max(
            digits_apart(own["median"].drop_nulls()),
            *(digits_apart(ends) for ends in own["low", "high"].drop_nulls().rows()),
            4,
        )
        for (channel,), own in table.group_by("channel")
    }
    return [digits[channel] for channel in table["channel"]]


def _texts(column: pl.Series, precise: bool, digits: Sequence[int]) -> list[str]:
    if column.dtype == pl.Datetime:
        ticks = column.dt.epoch("ms").drop_nulls()
        whole = (ticks % 1000).n_unique() == 1 or (not precise and ticks.diff().abs().ge(10_000).all())
        return [moment(value, 10 if whole else 0) if isinstance(value, datetime) else "" for value in column]
    if column.dtype.is_float() and column.name.endswith("time" if not precise else "time (s)"):
        whole = (column.drop_nulls() % 1 == 0).all()
        return ["" if value is None else moment(float(value), 10 if whole else 0) for value in column]
    if column.dtype.is_float():
        return ["" if value is None else number(value, own) for value, own in zip(column, digits, strict=True)]
    words = {None: "", True: "yes", False: "no"}
    return [words[value] if value is None or isinstance(value, bool) else str(value) for value in column]
