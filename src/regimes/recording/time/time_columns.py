"""Find the columns that tell the time, and read them as Datetime stamps or Float64 seconds."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from regimes.engine.sampling import spread_rows
from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.lengths import UNIT_OF
from regimes.recording.options import SECONDS_IN, Options, option
from regimes.recording.text.numbers import PADDING
from regimes.recording.time.calendar import USUAL_PARTS, calendar_parts, holds, is_part_of_a_time, stamps_of
from regimes.recording.time.stamps import is_stamp, is_time_of_day, parse_stamps, parse_times_of_day, settle_date_order
from regimes.recording.time.wraps import in_zone, unwrapped
from regimes.runtime.errors import RegimesError

_DATE_WORDS = {"date", "datum", "fecha", "datetime", "yyyymmdd", "日期", "дата"}
_TIME_WORDS = _DATE_WORDS | {
    *("time", "times", "timestamp", "timestamps", "ts", "t", "stamp", "epoch", "unix", "unixtime", "utc", "elapsed"),
    *("clock", "uptime", "zeit", "zeitstempel", "temps", "tiempo", "tempo", "tijd", "tid", "czas", "时间", "время"),
    "ticks",
}
_EPOCH_SECONDS = (6.3e8, 4.1e9)  # 1990 to 2100
_DOTNET_TICKS = (6.3e17, 6.5e17)  # tenths of microseconds from the year 1: 1997 to 2060
_DOTNET_TICKS_OF_1970 = 621_355_968 * 10**9
_EXCEL_DAYS = (2e4, 7e4)
_EXCEL_DAY_OF_1970 = 25569


@dataclass(frozen=True)
class TimeSpec:
    """How to get the time from a table's columns, which holds for any rows of that table."""

    columns: tuple[str, ...]
    """One column; a date and a time of day; or year, month, day and so on."""
    unit: str | None = None
    """Of a numeric column; also "ticks" for .NET's, and "hhmm" for a time of day such as 1305."""
    epoch: bool = False
    date_order: str | None = None
    timezone: str | None = None
    notes: tuple[str, ...] = ()
    turned: bool = False
    """Whether the rows start in the second pass of the hour that comes twice in `timezone`."""
    parts: tuple[str, ...] = ()
    """What each column holds, if they are a year, month, day and so on."""


def find_time(table: Table, options: Options) -> TimeSpec | None:
    """The columns that the user named, or else the best clock in the table."""
    frame = table.frame
    if options.time:
        if list(options.time) == ["none"] and "none" not in frame.columns:
            return None
        columns = tuple(resolve_names(options.time, frame.columns))
        if len(columns) < 3 and not all(frame[name].dtype.is_numeric() or tells_time(frame[name]) for name in columns):
            raise RegimesError(
                f"Cannot read {' and '.join(map(repr, columns))} as times, as in "
                f"{frame[columns[0]].drop_nulls().head(1).to_list()}. Write them like 2024-03-31 14:05:00, "
                f"or give {option('rate')} instead."
            )
        return _specify(table, columns, options)
    excluded = set(resolve_names([*options.exclude, *options.channels], frame.columns, strict=False))
    choices = [columns for columns in dict.fromkeys(_candidates(table)) if excluded.isdisjoint(columns)]
    moves = [_share_of_moves(frame, columns) for columns in choices]
    # The first of the clocks that tick about as often as the finest.
    chosen = next((columns for columns, share in zip(choices, moves, strict=True) if share > 0.6 * max(moves)), None)
    return None if chosen is None else _specify(table, chosen, options)


def read_time(frame: pl.DataFrame, spec: TimeSpec) -> pl.Series:
    """The time of each row, null where it has none."""
    columns = [frame[name] for name in spec.columns]
    if spec.parts:
        time = stamps_of(frame, dict(zip(spec.parts, spec.columns, strict=False)))
    elif len(columns) == 2:
        seconds = _seconds_of_day(columns[1], spec.unit or "h")[0]
        time = _plus_seconds(_dates(columns[0], spec).dt.truncate("1d"), seconds)
    elif _is_time_of_day(columns[0]):
        seconds, cycle = _seconds_of_day(columns[0], spec.unit)
        time = unwrapped(seconds, cycle)
    elif columns[0].dtype.is_numeric() and spec.unit:
        time = _from_numbers(columns[0], spec.unit, spec.epoch)
    else:
        time = _dates(columns[0], spec)
    return in_zone(time, spec.timezone, spec.turned).alias("time" if spec.parts else " ".join(spec.columns))


def pinned(spec: TimeSpec, frame: pl.DataFrame) -> TimeSpec:
    """`spec`, with what `frame` shows of a time like 12:30, so that fewer rows are read in the same way."""
    column = frame[spec.columns[0]]
    if len(spec.columns) > 1 or column.dtype != pl.String or not _is_time_of_day(column):
        return spec
    return replace(spec, unit="min" if _seconds_of_day(column, spec.unit)[1] == 3600 else "h")


def tells_time(column: pl.Series) -> bool:
    """Whether the column holds dates, times of day or durations, as such or as text."""
    return column.dtype.is_temporal() or _is_date(column) or _is_time_of_day(column)


def spells_time(column: pl.Series) -> bool:
    """Whether numbers are dates such as 20240331, or one part of a time, such as its month."""
    return _is_compact_date(column) or is_part_of_a_time(column)


def is_numeric_clock(column: pl.Series, strictly: bool = True) -> bool:
    """Whether numbers run like a clock, and are named as one or lie in the range of epoch times."""
    if not column.dtype.is_numeric() or len(column) < 2:
        return False
    words = _words(column.name)
    named = not _TIME_WORDS.isdisjoint(words) or (len(words) == 1 and words[0] in UNIT_OF and len(words[0]) > 1)
    first = column[0] if column[0] is not None else column[-1]
    if not named and _epoch_unit(first) is None:
        return False
    plainly = len(set(words) - _TIME_WORDS - UNIT_OF.keys() - {"in"}) == 0 and words != ["t"]
    if named and (plainly or _epoch_unit(first)) and not strictly:
        return _runs_one_way(column, 0.1) or (_epoch_unit(first) is not None and plainly)
    if not _runs_one_way(column, 0.0):
        return False
    return (named and plainly) or _is_steady(column) or (named and _epoch_unit(first) is not None)


def counts_ticks(column: pl.Series) -> bool:
    """Whether whole numbers rise by large, near-equal steps, as a device's uptime does."""
    if not column.dtype.is_numeric() or len(column) < 10:
        return False
    head = _numbers(column.head(100))
    return (
        bool((np.diff(head) >= 10).all() and (head % 1 == 0).all()) and _is_steady(column) and _runs_one_way(column, 0)
    )


def names_time(name: str) -> bool:
    """Whether a column's name has a word for time in it."""
    return not _TIME_WORDS.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _mostly(column: pl.Series, test: Callable[[str], bool], share: float = 0.5) -> bool:
    sample = sample_of(column, 40).str.strip_chars(PADDING) if column.dtype == pl.String else ()
    return sum(map(test, sample)) > share * len(sample)


def _is_date(column: pl.Series) -> bool:
    if not _mostly(column, is_time_of_day):
        return isinstance(column.dtype, pl.Datetime | pl.Date) or _mostly(column, is_stamp)
    # 10.03.04 may be a date or a time of day: it is a date if nearly all can be, and the year seldom changes.
    years = column.head(40).str.strip_chars(PADDING).str.tail(2)
    return _mostly(column, is_stamp, 0.9) and (years != years.shift()).sum() <= len(years) / 4


def _is_time_of_day(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.Time | pl.Duration) or (_mostly(column, is_time_of_day) and not _is_date(column))


def _is_compact_date(column: pl.Series) -> bool:
    """Whether numbers named as a date or time are like 20240331, 2024033114, 202403311405 or 20240331140500."""
    if not column.dtype.is_numeric() or not names_time(column.name):
        return False
    pattern = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2}|2400)?$"
    digits = sample_of(column.cast(pl.Int64, strict=False)).cast(pl.String)
    daily = not _DATE_WORDS.isdisjoint(_words(column.name))
    return len(digits) > 0 and digits.str.contains(pattern).all() and (daily or len(digits[0]) > 8)


def _candidates(table: Table) -> Iterator[tuple[str, ...]]:
    columns = table.frame.get_columns()
    dates = [column for column in columns if _is_date(column) or _is_compact_date(column)]
    times = [column for column in columns if _is_time_of_day(column)]
    for date in dates:
        # A number beside a date that has one row is a measurement, such as hours of sleep.
        turns = _share_of_moves(table.frame, (date.name,))
        hours = [each for each in columns if turns < 0.6 and (holds(each, "hour") or (turns and holds(each, "hhmm")))]
        if (times or hours) and _holds_whole_days(date):
            yield date.name, (times or hours)[0].name
        else:
            yield (date.name,)
    if calendar := calendar_parts(columns):
        yield tuple(calendar.values())
    numeric = [column for column in columns if is_numeric_clock(column, strictly=False)]
    # The milliseconds beside a coarser clock start again each second.
    numeric = [column for column in numeric if not is_part_of_a_time(column) or _runs_one_way(column, 0)] or (
        [] if dates or times else numeric
    )
    yield from ((column.name,) for column in numeric if _epoch_unit(sample_of(column).median()))
    yield from ((column.name,) for column in times + numeric)
    first = columns[0]
    if first.dtype.is_float() and (first.name in table.index or not table.named) and _runs_one_way(first, 0.0):
        fractional = (sample_of(first) % 1 != 0).any()
        if first.name in table.index or (len(columns) > 1 and fractional and _is_steady(first)):
            yield (first.name,)


def _holds_whole_days(column: pl.Series) -> bool:
    sample = _dates(sample_of(column), TimeSpec((), date_order="dmy")).drop_nulls()
    return bool((sample == sample.dt.truncate("1d")).all())


def _share_of_moves(frame: pl.DataFrame, columns: tuple[str, ...]) -> float:
    rows = spread_rows(frame.height - 1, 2000)
    moved = np.any([frame[name].gather(rows).ne_missing(frame[name].gather(rows + 1)) for name in columns], axis=0)
    if not moved.any():
        return 1 / frame.height if any(frame[name][0] != frame[name][-1] for name in columns) else 0.0
    return float(moved.mean())


def _numbers(column: pl.Series) -> np.ndarray[tuple[int], np.dtype[np.float64]]:
    return column.cast(pl.Float64).drop_nulls().drop_nans().to_numpy()


def _runs_one_way(column: pl.Series, turns: float) -> bool:
    """Whether at most a share `turns` of its moves go against the others."""
    steps = np.diff(_numbers(column if turns == 0 else column.head(100_000)))
    fewer, more = sorted((np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))
    return bool(more > 0 and fewer <= (max(1, turns * more) if turns and more >= 3 else 0))


def _is_steady(column: pl.Series) -> bool:
    steps = np.abs(np.diff(_numbers(column.head(5000))))
    usual = np.median(steps) if len(steps) >= 3 else 0
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.5 * usual) >= 0.8)


def _epoch_unit(value: object) -> str | None:
    if not isinstance(value, int | float):
        return None
    low, high = _EPOCH_SECONDS
    return next((unit for unit in ("s", "ms", "us", "ns") if low <= value * SECONDS_IN[unit] <= high), None)


def _specify(table: Table, columns: tuple[str, ...], options: Options) -> TimeSpec:
    frame = table.frame
    if len(columns) == 2 and _is_date(frame[columns[1]]) and not _is_date(frame[columns[0]]):
        columns = columns[::-1]
    first = frame[columns[0]]
    spec = TimeSpec(columns, date_order=options.date_order, timezone=options.timezone)
    named = calendar_parts([frame[name] for name in columns])
    if len(named) == len(columns):
        return replace(spec, columns=tuple(named.values()), parts=tuple(named))
    if len(columns) > 2:
        return replace(spec, parts=USUAL_PARTS[: len(columns)])
    if len(columns) == 2 and holds(frame[columns[1]], "hhmm"):
        spec = replace(spec, unit="hhmm")
    if len(columns) == 2 and not (_is_date(first) or _is_compact_date(first)):
        raise RegimesError(f"Two columns for {option('time')} are a date and a time of day, but neither holds dates.")
    if _is_compact_date(first) and not options.time_unit:
        return spec
    if _is_time_of_day(first):
        return replace(spec, unit=options.time_unit)
    if first.dtype == pl.String and not options.date_order:
        seconds = _seconds_of_day(frame[columns[1]], spec.unit or "h")[0] if len(columns) == 2 else None
        return replace(spec, date_order=settle_date_order(first, seconds))
    if not first.dtype.is_numeric():
        return spec
    words = _words(f"{first.name} {table.units.get(first.name, '')}")
    unit = options.time_unit or next((UNIT_OF[word] for word in reversed(words) if word in UNIT_OF), None)
    middle = sample_of(first.cast(pl.Float64).drop_nans()).median()
    if unit is None and isinstance(middle, float) and _DOTNET_TICKS[0] < middle < _DOTNET_TICKS[1]:
        return replace(spec, unit="ticks", epoch=True, notes=(f"{first.name} is taken as .NET ticks.",))
    if (epoch_unit := _epoch_unit(middle)) and unit in (None, epoch_unit):
        return replace(spec, unit=epoch_unit, epoch=True)
    if unit:
        return replace(spec, unit=unit)
    if isinstance(middle, float) and _EXCEL_DAYS[0] < middle < _EXCEL_DAYS[1]:
        odd_fractions = ((sample_of(first).cast(pl.Float64) * 1e4).round(3) % 1 != 0).any()
        if not _DATE_WORDS.isdisjoint(words) or (odd_fractions and _steps_in_whole_seconds(first)):
            return replace(spec, unit="d", epoch=True, notes=(f"{first.name} is taken as a spreadsheet's dates.",))
    # No clock has run for centuries: such numbers count something finer, since a device was switched on.
    unit = "s"
    if isinstance(middle, float) and middle > _EPOCH_SECONDS[1]:
        unit = next((finer for finer in ("ms", "us") if middle * SECONDS_IN[finer] < 100 * 86400), "ns")
    note = f"{first.name} is taken to count {unit}. If it does not, give {option('time_unit')}."
    return replace(spec, unit=unit, notes=(note,))


def _steps_in_whole_seconds(days: pl.Series) -> bool:
    """Whether numbers, taken as days, move by whole seconds."""
    seconds = np.abs(np.diff(_numbers(days.head(200)))) * 86400
    return bool(len(seconds) and np.mean(np.abs(seconds - np.round(seconds)) < 0.01) > 0.9)


def _dates(column: pl.Series, spec: TimeSpec) -> pl.Series:
    if column.dtype.is_numeric():
        digits = column.cast(pl.Int64, strict=False).cast(pl.String).str.pad_end(14, "0")
        return digits.str.to_datetime("%Y%m%d%H%M%S", strict=False)
    if column.dtype == pl.String:
        return parse_stamps(column, spec.date_order)
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.cast_time_unit("us") if column.dtype.time_unit == "ms" else column
    return column.cast(pl.Datetime("us"))


def _seconds_of_day(column: pl.Series, unit: str | None) -> tuple[pl.Series, float]:
    if column.dtype == pl.String:
        return parse_times_of_day(column, unit)
    if unit == "hhmm":
        return column // 100 * 3600.0 + column % 100 * 60, 86400.0
    if column.dtype.is_numeric():
        return column * SECONDS_IN[unit or "h"], 86400.0
    if isinstance(column.dtype, pl.Duration):
        return column.dt.total_seconds(fractional=True), np.inf
    return column.cast(pl.Time).to_physical() / 1e9, 86400.0


def _plus_seconds(stamps: pl.Series, seconds: pl.Series) -> pl.Series:
    return stamps + (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def _from_numbers(column: pl.Series, unit: str, epoch: bool) -> pl.Series:
    if column.dtype.is_float():
        column = column.cast(pl.Float64)
        column = column if column.is_finite().all() else column.set(~column.is_finite().fill_null(True), None)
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
