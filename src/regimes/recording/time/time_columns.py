"""Find the columns of a table that tell the time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from regimes.engine.sampling import spread_rows
from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.options import Options, option
from regimes.recording.time.calendar import USUAL_PARTS, calendar_parts, holds, is_part_of_a_time
from regimes.recording.time.clock import ticks_a_second
from regimes.recording.time.numeric_clocks import (
    DATE_WORDS,
    LONGEST_PLAIN_STEP,
    UnknownUnitError,
    epoch_unit,
    is_numeric_clock,
    is_steady,
    names_only_time,
    names_time,
    runs_one_way,
    usual_step,
    with_unit,
)
from regimes.recording.time.patterns import parse_pattern
from regimes.recording.time.stamps import settle_date_order
from regimes.recording.time.time_spec import (
    EXCEL_DAYS,
    TimeSpec,
    as_dates,
    holds_dates,
    holds_times_of_day,
    read_time,
    seconds_of_day,
    words_in,
)
from regimes.recording.time.zones import zone_in_cells, zone_in_name
from regimes.runtime.errors import RegimesError


def find_time(table: Table, options: Options) -> TimeSpec | None:
    """The columns that the user named, or else the best clock in the table."""
    frame = table.frame
    if list(options.time) == ["none"] and "none" not in frame.columns:
        return None
    columns = tuple(resolve_names(options.time, frame.columns))
    if options.time_format:
        columns = columns or _in_pattern(frame, options.time_format)
        return TimeSpec(columns, timezone=options.timezone, pattern=options.time_format)
    if columns:
        unread = [name for name in columns if not frame[name].dtype.is_numeric() and not tells_time(frame[name])]
        if unread and len(columns) < 3:
            raise RegimesError(
                f"Cannot read {unread[0]!r} as times, as in {str(frame[unread[0]].drop_nulls().first())[:60]!r}. "
                f"Give their spelling with {option('time_format')}, such as '%d.%m.%Y %H:%M:%S'."
            )
        return _specify(table, columns, options)
    excluded = set(resolve_names([*options.exclude, *options.channels], frame.columns, strict=False))
    choices = [columns for columns in dict.fromkeys(_candidates(table)) if excluded.isdisjoint(columns)]
    choices = _running_one_way(frame, choices)
    moves = [_share_of_moves(frame, columns) for columns in choices]
    # The first of the clocks that tick about as often as the finest.
    chosen = next((columns for columns, share in zip(choices, moves, strict=True) if share > 0.6 * max(moves)), None)
    try:
        return None if chosen is None else _specify(table, chosen, options)
    except UnknownUnitError:
        for other in choices:  # A coarser clock may show the rate, and so the unit.
            with suppress(RegimesError):
                time = read_time(frame.head(5000), _specify(table, other, options))
                seconds = float(np.ptp(time.drop_nulls().to_physical().to_numpy())) / ticks_a_second(time)
                if seconds and chosen:
                    return _specify(replace(table, rate=len(time) / seconds), chosen, options)
        raise


def tells_time(column: pl.Series) -> bool:
    """Whether the column holds dates, times of day or durations, as such or as text."""
    return column.dtype.is_temporal() or holds_dates(column) or holds_times_of_day(column)


def spells_time(column: pl.Series) -> bool:
    """Whether numbers are dates such as 20240331, or one part of a time, such as its month."""
    return _is_compact_date(column) or is_part_of_a_time(column)


def _in_pattern(frame: pl.DataFrame, pattern: str) -> tuple[str, ...]:
    """The column, or the two neighbours, most of whose cells are spelled as `pattern`."""
    sample = frame[spread_rows(frame.height, 40)]
    names = sorted(frame.columns, key=lambda name: (not names_time(name), frame[name].dtype.is_numeric()))
    for columns in [*zip(names[:50]), *zip(frame.columns[:50], frame.columns[1:], strict=False)]:
        if 2 * parse_pattern(sample[list(columns)].get_columns(), pattern).count() > sample.height:
            return columns
    raise RegimesError(
        f"No column has times spelled as {pattern!r}: {names[0]!r} has {str(sample[names[0]][0])[:60]!r}. "
        f"Check {option('time_format')}."
    )


def _is_compact_date(column: pl.Series) -> bool:
    """Whether numbers named as a date or time are like 20240331, 2024033114, 202403311405 or 20240331140500."""
    if not column.dtype.is_numeric() or not names_time(column.name):
        return False
    pattern = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2}|2400)?$"
    digits = sample_of(column.cast(pl.Int64, strict=False)).cast(pl.String)
    daily = not DATE_WORDS.isdisjoint(words_in(column.name))
    return len(digits) > 0 and digits.str.contains(pattern).all() and (daily or len(digits[0]) > 8)


def _is_serial_date(column: pl.Series) -> bool:
    """Whether numbers named as a date are a spreadsheet's whole days, such as 45372."""
    if not column.dtype.is_numeric() or DATE_WORDS.isdisjoint(words_in(column.name)):
        return False
    days = sample_of(column).cast(pl.Float64)
    return bool((days.is_between(*EXCEL_DAYS) & (days % 1 == 0)).all())


def _candidates(table: Table) -> Iterator[tuple[str, ...]]:
    """The columns that could be the clock, the likeliest first."""
    columns = sorted(table.frame.get_columns(), key=lambda column: column.name not in table.index)
    dates = [column for column in columns if holds_dates(column) or _is_compact_date(column)]
    # A pace or a lap time is spelled like a time of day, but goes up and down.
    times = [column for column in columns if holds_times_of_day(column)]
    times = [column for column in times if names_only_time(column.name) or keeps_direction(column)]
    dates += [column for column in columns if times and _is_serial_date(column)]
    for date in dates:
        # A number beside a date that has one row is a measurement, such as hours of sleep.
        hours = [each for each in columns if holds(each, "hour") or holds(each, "hhmm")]
        turns = _share_of_moves(table.frame, (date.name,)) if hours else 1
        hours = [each for each in hours if turns < 0.6 and (turns or holds(each, "hour"))]
        if (times or hours) and _holds_whole_days(date):
            yield date.name, (times or hours)[0].name
        else:
            yield (date.name,)
    if calendar := calendar_parts(columns):
        yield tuple(calendar.values())
    numeric = [column for column in columns if is_numeric_clock(column, strictly=False)]
    # The milliseconds beside a coarser clock start again each second.
    numeric = [column for column in numeric if not is_part_of_a_time(column) or runs_one_way(column, 0)] or (
        [] if dates or times else numeric
    )
    yield from ((column.name,) for column in numeric if epoch_unit(sample_of(column).median()))
    yield from ((column.name,) for column in times + numeric)
    first = columns[0]
    if first.dtype.is_float() and (first.name in table.index or not table.named) and runs_one_way(first, 0.0):
        fractional = len(columns) > 1 and (sample_of(first) % 1 != 0).any() and is_steady(first)
        if first.name in table.index or (fractional and usual_step(first) <= LONGEST_PLAIN_STEP):
            yield (first.name,)


def _running_one_way(frame: pl.DataFrame, choices: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The clocks that run mostly one way; or all, if none does, as when the rows are shuffled."""
    if len(choices) < 2:
        return choices
    return [columns for columns in choices if keeps_direction(frame[columns[0]])] or choices


def keeps_direction(column: pl.Series) -> bool:
    """Whether four in five of the moves from one row to the next, sampled all along, go the same way."""
    rows = spread_rows(len(column) - 1, 200)
    pairs = column.gather(np.column_stack([rows, rows + 1]).ravel())
    if holds_times_of_day(pairs):
        pairs = seconds_of_day(pairs, None)[0]
    elif column.dtype == pl.String:
        pairs = as_dates(pairs, "dmy")
    ticks = pairs.to_physical().cast(pl.Float64).to_numpy()
    fewer, more = sorted((np.count_nonzero(ticks[1::2] > ticks[::2]), np.count_nonzero(ticks[1::2] < ticks[::2])))
    return bool(fewer <= max(1, more / 4))


def _holds_whole_days(column: pl.Series) -> bool:
    sample = as_dates(sample_of(column), "dmy").drop_nulls()
    return bool((sample == sample.dt.truncate("1d")).all())


def _share_of_moves(frame: pl.DataFrame, columns: tuple[str, ...]) -> float:
    rows = pl.Series(spread_rows(frame.height - 1, 2000), dtype=pl.UInt32)
    moved = np.any([frame[name].gather(rows).ne_missing(frame[name].gather(rows + 1)) for name in columns], axis=0)
    if not moved.any():
        return 1 / frame.height if any(frame[name][0] != frame[name][-1] for name in columns) else 0.0
    return float(moved.mean())


def _specify(table: Table, columns: tuple[str, ...], options: Options) -> TimeSpec:
    """Settle all that is needed to read these columns, so that any few of their rows are read in the same way."""
    frame = table.frame
    if len(columns) == 2 and holds_dates(frame[columns[1]]) and not holds_dates(frame[columns[0]]):
        columns = columns[::-1]
    first = frame[columns[0]]
    label = " ".join(f"{name} {table.units.get(name, '')}" for name in columns)
    stated = zone_in_cells(first) or (zone_in_name(label) if options.timezone else None)
    spec = TimeSpec(columns, date_order=options.date_order, timezone=options.timezone, stated_zone=stated)
    named = calendar_parts([frame[name] for name in columns])
    if len(named) == len(columns):
        return replace(spec, columns=tuple(named.values()), parts=tuple(named))
    if len(columns) > 2:
        return replace(spec, parts=USUAL_PARTS[: len(columns)])
    if len(columns) == 2 and holds(frame[columns[1]], "hhmm"):
        spec = replace(spec, unit="hhmm")
    if len(columns) == 2 and not (holds_dates(first) or _is_compact_date(first) or _is_serial_date(first)):
        raise RegimesError(f"Two columns for {option('time')} are a date and a time of day, but neither holds dates.")
    if (_is_compact_date(first) and not options.time_unit) or (len(columns) == 2 and first.dtype.is_numeric()):
        return spec
    if holds_times_of_day(first):
        cycle = seconds_of_day(first.head(100_000), options.time_unit)[1]
        return replace(spec, unit="min" if cycle == 3600 else "h")
    if first.dtype == pl.String and not options.date_order:
        seconds = seconds_of_day(frame[columns[1]], spec.unit or "h")[0] if len(columns) == 2 else None
        return replace(spec, date_order=settle_date_order(first, seconds))
    if not first.dtype.is_numeric():
        return spec
    return with_unit(spec, first, label, options.time_unit, options.rate or table.rate)
