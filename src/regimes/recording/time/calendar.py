"""Times that are written as numbers in several columns: year, month, day and so on."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from regimes.recording.columns.sampling import sample_of
from regimes.recording.lengths import UNIT_OF
from regimes.recording.options import MAX_COLUMNS, option
from regimes.runtime.errors import RegimesError

USUAL_PARTS = ("year", "month", "day", "hour", "minute", "second")


class _Part(NamedTuple):
    names: str
    """These are clear by themselves."""
    short_names: str
    """These may also name a measurement, as HR does a heart rate."""
    low: int
    high: int


_PARTS = {
    "year": _Part("year yyyy jahr", "yr yy", 0, 2200),
    "month": _Part("month mnth monat", "mo mm mon", 1, 12),
    "day": _Part("day", "dy dd tag", 1, 31),
    "ordinal": _Part("doy dayofyear yday jday julianday", "day", 1, 366),
    "hhmm": _Part("hhmm hourmin hourminute hrmin", "hour hr time", 0, 2400),
    "hour": _Part("hour stunde", "hr hh", 0, 24),
    "minute": _Part("minute", "min mn mm", 0, 59),
    "second": _Part("second", "sec ss", 0, 60),
}
_CLEAR_NAMES = {name for part in _PARTS.values() for name in part.names.split()}
_IN_A_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


def calendar_parts(columns: Sequence[pl.Series]) -> dict[str, str]:
    """For each part of the time that these columns spell, its column. Empty unless they tell the rows' dates."""
    found: dict[str, pl.Series] = {}

    def take(part: str) -> bool:
        free = (column for column in columns if all(column is not taken for taken in found.values()))
        if (column := next((column for column in free if holds(column, part)), None)) is not None:
            found[part] = column
        return column is not None

    if not take("year"):
        return {}
    dated = (take("month") and take("day")) or ("month" not in found and take("ordinal"))
    if dated and not take("hhmm"):
        all(map(take, USUAL_PARTS[3:]))
    monthly = "month" in found and (found["month"].head(100).diff() != 0).all()
    return {part: column.name for part, column in found.items()} if dated or monthly else {}


def holds(column: pl.Series, part: str, clearly: bool = False) -> bool:
    """Whether the column's name, and nearly all its values, fit this part of a time."""
    names, short_names, low, high = _PARTS[part]
    if _bare(column.name) not in f"{names} {'' if clearly else short_names}".split() or not column.dtype.is_numeric():
        return False
    sample = sample_of(column).cast(pl.Float64).drop_nans()
    if part == "hhmm" and not ((sample % 100 < 60).all() and (sample % 1 == 0).all() and (sample >= 100).any()):
        return False
    return sample.is_between(low, high).sum() > 0.9 * len(sample)


def is_part_of_a_time(column: pl.Series) -> bool:
    """Whether the column is plainly a month, an hour, the milliseconds within a second, or the like."""
    if (most := _IN_A_SECOND.get(UNIT_OF.get(_bare(column.name), ""))) and column.dtype.is_numeric():
        # They rise until the second turns, which a duration in milliseconds does not.
        head = column.head(200).cast(pl.Float64)
        return bool(head.is_between(0, most - 1).all() and (head.diff() > 0).sum() > 0.7 * len(head))
    return _bare(column.name) in _CLEAR_NAMES and any(holds(column, part, clearly=True) for part in _PARTS)


def stamps_of(frame: pl.DataFrame, columns: dict[str, str]) -> pl.Series:
    """The times of the rows, from the column of each part."""
    part = {name: pl.col(column).cast(pl.Float64) for name, column in columns.items()}
    year = pl.when(part["year"] < 100).then(part["year"] + 2000 - 100 * (part["year"] > 68)).otherwise(part["year"])
    ends = (part.get(name, pl.lit(1)).cast(pl.Int64, strict=False) for name in ("month", "day"))
    lengths = {"hour": 3600, "minute": 60, "second": 1}
    seconds = sum((part[name] * length for name, length in lengths.items() if name in part), pl.lit(0.0))
    if "ordinal" in part:
        seconds += (part["ordinal"] - 1) * 86400
    if "hhmm" in part:
        seconds += part["hhmm"] // 100 * 3600 + part["hhmm"] % 100 * 60
    later = (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    try:
        return frame.select(pl.datetime(year.cast(pl.Int64, strict=False), *ends) + later).to_series()
    except pl.exceptions.PolarsError as error:
        raise RegimesError(
            f"{', '.join(columns.values())} are not a year, month, day and so on. Give {option('time')}."
        ) from error


@lru_cache(maxsize=MAX_COLUMNS)
def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
