"""A status column, such as RUN, STOP or FAULT, as a channel of 0 and 1 for each value, named like "state=RUN"."""

from collections.abc import Iterable, Mapping

import polars as pl

from regimes.recording.text.numbers import MISSING
from regimes.runtime.errors import RegimesError

MOST_VALUES = 32
SHARE = "share"
"""The unit of such a channel: its mean over some rows is the share of them that have its value."""


def can_be_status(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def status_in(channel: str, types: Mapping[str, pl.DataType]) -> tuple[str, str] | None:
    """The column and the value that a name like "state=RUN" stands for, among columns of these types."""
    splits = ((channel[:at], channel[at + 1 :]) for at, letter in enumerate(channel) if letter == "=")
    found = (split for split in splits if split[0] in types and not types[split[0]].is_nested())
    return None if channel in types else next(found, None)


def values_in(column: pl.Series) -> list[str]:
    """The different values of a status column, up to one more than are allowed."""
    return _cleaned(column.unique()).drop_nulls().unique().head(MOST_VALUES + 1).to_list()


def channels_of(name: str, values: Iterable[str]) -> list[str]:
    """The names of the channels for the status column `name` with these values."""
    channels = [f"{name}={value}" for value in sorted(set(values))]
    if not 0 < len(channels) <= MOST_VALUES:
        raise RegimesError(
            f"{name!r} cannot be a channel: it does not hold numbers, nor a status with 1 to {MOST_VALUES} values."
        )
    return channels


def indicator(column: pl.Series, value: str) -> pl.Series:
    """1 where the column has `value`, 0 where it has another, and null where it has none."""
    cells = column.cast(pl.String).str.strip_suffix(".0") if column.dtype.is_float() else column.cast(pl.String)
    spellings = cells.unique().drop_nulls()
    flags = cells.replace_strict(spellings, _cleaned(spellings) == value, default=None, return_dtype=pl.Boolean)
    return flags.cast(pl.Float64).alias(f"{column.name}={value}")


def _cleaned(cells: pl.Series) -> pl.Series:
    # "None" is a usual value of an alarm column, not a hole in it.
    holes = ["", *(MISSING - {"none", "nil"})]
    cells = cells.cast(pl.String).str.replace_all(r"\s+", " ").str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in(holes).fill_null(False), None)
