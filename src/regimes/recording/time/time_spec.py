"""How to get the time from a table's columns, as Datetime stamps or Float64 seconds."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from regimes.recording.columns.sampling import sample_of
from regimes.recording.options import MAX_COLUMNS, SECONDS_IN
from regimes.recording.text.numbers import PADDING
from regimes.recording.time.calendar import stamps_of
from regimes.recording.time.patterns import parse_pattern
from regimes.recording.time.stamps import is_stamp, is_time_of_day, parse_stamps, parse_times_of_day
from regimes.recording.time.wraps import in_zone, unwrapped

EXCEL_DAYS = (2e4, 7e4)
"""The range of a spreadsheet's serial dates, from 1954 to 2091."""
_DOTNET_TICKS_OF_1970 = 621_355_968 * 10**9
_EXCEL_DAY_OF_1970 = 25569


@dataclass(frozen=True)
class TimeSpec:
    """The columns that hold the time and the way to read them, which holds for any rows of their table."""

    columns: tuple[str, ...]
    """One column; a date and a time of day; or year, month, day and so on."""
    unit: str | None = None
    """Of a numeric column; also "ticks" for .NET's, and "hhmm" for a time of day such as 1305."""
    tick: int = 1
    """How many of `unit` one count is."""
    epoch: bool = False
    date_order: str | None = None
    timezone: str | None = None
    stated_zone: str | None = None
    """The zone that the column names beside its stamps."""
    notes: tuple[str, ...] = ()
    turned: bool = False
    """Whether the rows start in the second pass of the hour that comes twice when summer time ends."""
    parts: tuple[str, ...] = ()
    """What each column holds, if they are a year, month, day and so on."""
    pattern: str | None = None
    """The user's `strptime` format."""


def read_time(frame: pl.DataFrame, spec: TimeSpec) -> pl.Series:
    """The time of each row, null where it has none."""
    columns = [frame[name] for name in spec.columns]
    if spec.pattern:
        time = parse_pattern(columns, spec.pattern)
    elif spec.parts:
        time = stamps_of(frame, dict(zip(spec.parts, spec.columns, strict=False)))
    elif len(columns) == 2:
        seconds = seconds_of_day(columns[1], spec.unit or "h")[0]
        later = (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
        time = as_dates(columns[0], spec.date_order).dt.truncate("1d") + later
    elif columns[0].dtype.is_numeric() and spec.unit:
        time = _from_numbers(columns[0] * float(spec.tick) if spec.tick > 1 else columns[0], spec.unit, spec.epoch)
    elif holds_times_of_day(columns[0]):
        time = unwrapped(*seconds_of_day(columns[0], spec.unit))
    else:
        time = as_dates(columns[0], spec.date_order)
    time = in_zone(in_zone(time, spec.stated_zone, spec.turned), spec.timezone, spec.turned)
    return time.alias("time" if spec.parts else " ".join(spec.columns))


def holds_dates(column: pl.Series) -> bool:
    """Whether the column holds dates, with or without times, as such or as text."""
    if (dtype := column.dtype) != pl.String:
        return isinstance(dtype, pl.Datetime | pl.Date)
    if not _mostly(column, is_time_of_day):
        return _mostly(column, is_stamp)
    # 10.03.04 may be a date or a time of day: it is a date if nearly all can be, and the year seldom changes.
    years = column.head(40).str.strip_chars(PADDING).str.tail(2)
    return _mostly(column, is_stamp, 0.9) and (years != years.shift()).sum() <= len(years) / 4


def holds_times_of_day(column: pl.Series) -> bool:
    """Whether the column holds times of day or durations, as such or as text."""
    if (dtype := column.dtype) != pl.String:
        return isinstance(dtype, pl.Time | pl.Duration)
    return _mostly(column, is_time_of_day) and not holds_dates(column)


def as_dates(column: pl.Series, date_order: str | None) -> pl.Series:
    """Datetimes from text, from dates, from digits such as 20240331, or from a spreadsheet's days."""
    if column.dtype.is_numeric():
        if (column < EXCEL_DAYS[1]).all():
            return _from_numbers(column, "d", epoch=True)
        digits = column.cast(pl.Int64, strict=False).cast(pl.String).str.pad_end(14, "0")
        return digits.str.to_datetime("%Y%m%d%H%M%S", strict=False)
    if column.dtype == pl.String:
        return parse_stamps(column, date_order)
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.cast_time_unit("us") if column.dtype.time_unit == "ms" else column
    return column.cast(pl.Datetime("us"))


def seconds_of_day(column: pl.Series, unit: str | None) -> tuple[pl.Series, float]:
    """The seconds that times of day or durations stand for, and the seconds after which such a clock wraps."""
    if column.dtype == pl.String:
        return parse_times_of_day(column, unit)
    if unit == "hhmm":
        return column // 100 * 3600.0 + column % 100 * 60, 86400.0
    if column.dtype.is_numeric():
        return column * SECONDS_IN[unit or "h"], 86400.0
    if isinstance(column.dtype, pl.Duration):
        return column.dt.total_seconds(fractional=True), np.inf
    return column.cast(pl.Time).to_physical() / 1e9, 86400.0


@lru_cache(maxsize=MAX_COLUMNS)
def words_in(name: str) -> tuple[str, ...]:
    """The words of a column's name, in lower case: "SampleTime_ms" has sample, time and ms."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _mostly(column: pl.Series, test: Callable[[str], bool], share: float = 0.5) -> bool:
    sample = sample_of(column, 40).str.strip_chars(PADDING)
    return sum(map(test, sample)) > share * len(sample)


def _from_numbers(column: pl.Series, unit: str, epoch: bool) -> pl.Series:
    if column.dtype.is_float():
        column = column.cast(pl.Float64)
        usable = column.abs() < 1e30
        column = column if usable.all() else column.set(~usable.fill_null(True), None)
    if not epoch:
        seconds = unwrapped(column.cast(pl.Float64), None)
        return seconds * SECONDS_IN[unit] if SECONDS_IN[unit] >= 1 else seconds / round(1 / SECONDS_IN[unit])
    if unit == "ticks":
        return ((column.cast(pl.Int64, strict=False) - _DOTNET_TICKS_OF_1970) // 10).cast(pl.Datetime("us"))
    if unit == "ns":
        return column.cast(pl.Int64, strict=False).cast(pl.Datetime("ns", "UTC"))
    if unit == "d":
        ticks = ((column - _EXCEL_DAY_OF_1970) * 86400e3).round() * 1e3
    else:
        ticks = (column.cast(pl.Float64) * round(SECONDS_IN[unit] * 1e6)).round()
    if (impossible := (ticks.abs() > 9e15).fill_null(False)).any():
        ticks = ticks.set(impossible, None)
    return ticks.cast(pl.Int64).cast(pl.Datetime("us", None if unit == "d" else "UTC"))
