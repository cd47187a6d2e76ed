"""Columns of numbers that count time, and the unit in which they count."""

import time
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from regimes.recording.columns.sampling import sample_of
from regimes.recording.lengths import UNIT_OF
from regimes.recording.options import SECONDS_IN, option
from regimes.recording.time.time_spec import EXCEL_DAYS, TimeSpec, words_in
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

DATE_WORDS = {"date", "datum", "fecha", "datetime", "yyyymmdd", "日期", "дата"}
_EPOCH_WORDS = {"epoch", "unix", "unixtime", "utc", "posix"}
_TIME_WORDS = {
    *("time", "times", "timestamp", "timestamps", "ts", "t", "stamp", "elapsed", "ticks", "clock", "uptime"),
    *("zeit", "zeitstempel", "temps", "tiempo", "tempo", "tijd", "tid", "czas", "时间", "время"),
    *DATE_WORDS,
    *_EPOCH_WORDS,
}
_SECOND_AND_FINER = ("s", "ms", "us", "ns")
_EPOCH_SECONDS = (6.3e8, 4.1e9)  # 1990 to 2100
_DOTNET_TICKS = (6.3e17, 6.5e17)  # tenths of microseconds from the year 1: 1997 to 2060
_WEEK, _YEAR = 7 * 86400, 366 * 86400
_LOGGING_SECONDS = (60, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)
LONGEST_PLAIN_STEP = 1.5
"""Steps up to this count seconds: in milliseconds they would need a logger that few people have."""


class UnknownUnitError(RegimesError):
    """A clock's numbers fit several units."""


def names_time(name: str) -> bool:
    """Whether a column's name has a word for time in it."""
    return not _TIME_WORDS.isdisjoint(words_in(name))


def names_only_time(name: str) -> bool:
    """Whether a name says time and nothing else, as "Time (s)" does and "Lap time" does not."""
    words = words_in(name)
    return bool(words) and not set(words) - _TIME_WORDS - UNIT_OF.keys() - {"in"} and words != ("t",)


def is_numeric_clock(column: pl.Series, strictly: bool = True) -> bool:
    """Whether numbers run like a clock, and are named as one or lie in the range of epoch times."""
    if not column.dtype.is_numeric() or len(column) < 2:
        return False
    words = words_in(column.name)
    named = not _TIME_WORDS.isdisjoint(words) or (len(words) == 1 and words[0] in UNIT_OF and len(words[0]) > 1)
    epoch = epoch_unit(column[0] if column[0] is not None else column[-1]) is not None
    if not named and not epoch:
        return False
    plainly = names_only_time(column.name)
    if named and (plainly or epoch) and not strictly:
        return runs_one_way(column, 0.1) or (epoch and plainly)
    return runs_one_way(column, 0.0) and ((named and (plainly or epoch)) or is_steady(column))


def counts_ticks(column: pl.Series) -> bool:
    """Whether whole numbers rise by large, near-equal steps, as a device's uptime does."""
    if not column.dtype.is_numeric() or len(column) < 10:
        return False
    head = _numbers(column.head(100))
    return bool((np.diff(head) >= 10).all() and (head % 1 == 0).all()) and is_steady(column) and runs_one_way(column, 0)


def runs_one_way(column: pl.Series, turns: float) -> bool:
    """Whether at most a share `turns` of the column's moves go against the others."""
    steps = np.diff(_numbers(column if turns == 0 else column.head(100_000)))
    fewer, more = sorted((np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))
    return bool(more > 0 and fewer <= (max(1, turns * more) if turns and more >= 3 else 0))


def is_steady(column: pl.Series) -> bool:
    """Whether most steps are about as long as the usual one."""
    steps = _steps(column)
    usual = np.median(steps) if len(steps) >= 3 else 0
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.5 * usual) >= 0.8)


def usual_step(column: pl.Series) -> float:
    """The median step from one of the first rows to the next, of those that move; 0 if none does."""
    steps = _steps(column)
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def epoch_unit(value: object) -> str | None:
    """The unit in which `value`, counted from 1970, is a date in our times."""
    if not isinstance(value, int | float):
        return None
    low, high = _EPOCH_SECONDS
    return next((unit for unit in _SECOND_AND_FINER if low <= value * SECONDS_IN[unit] <= high), None)


def with_unit(spec: TimeSpec, column: pl.Series, label: str, given: str | None, rate: float | None) -> TimeSpec:
    """`spec` with the unit of a numeric clock: as given, as its `label` or a known `rate` says, or the only one to fit.

    Raises `UnknownUnitError` where several fit.
    """
    words = words_in(label)
    unit = given or next((UNIT_OF[word] for word in reversed(words) if word in UNIT_OF), None)
    middle = sample_of(column.cast(pl.Float64).drop_nans()).median()
    middle = middle if isinstance(middle, float) else 0.0
    epoch = epoch_unit(middle)
    if unit is None and _DOTNET_TICKS[0] < middle < _DOTNET_TICKS[1]:
        return replace(spec, unit="ticks", epoch=True, notes=(f"{column.name} is taken as .NET ticks.",))
    if unit := unit or (rate and _unit_at_rate(column, rate)) or None:
        return replace(spec, unit=unit, epoch=unit == epoch)
    step = usual_step(column)
    for finer, tick in product(_SECOND_AND_FINER[1:], (10, 100)) if rate and step > LONGEST_PLAIN_STEP else ():
        if abs(step * tick * SECONDS_IN[finer] * (rate or 0) - 1) < 0.02:
            return replace(spec, unit=finer, tick=tick)
    if epoch and (epoch != "s" or not _EPOCH_WORDS.isdisjoint(words) or not _could_be_uptime(column, middle, step)):
        return replace(spec, unit=epoch, epoch=True)
    if EXCEL_DAYS[0] < middle < EXCEL_DAYS[1] and (not DATE_WORDS.isdisjoint(words) or _counts_days(column)):
        return replace(spec, unit="d", epoch=True, notes=(f"{column.name} is taken as a spreadsheet's dates.",))
    # A device's own clock has run for under a year, and does not tick a thousand times a second or once a week.
    fits = [unit for unit in _SECOND_AND_FINER if LONGEST_PLAIN_STEP / 1e3 < step * SECONDS_IN[unit] <= 86400]
    fits = [unit for unit in fits if abs(middle) * SECONDS_IN[unit] < _YEAR or unit in (epoch, fits[-1])]
    if step == 1 and not epoch and _WEEK < middle < _YEAR:  # too far on for a count from the start of a recording
        fits = ["s", "ms"]
    if step in _LOGGING_SECONDS and "s" in fits:
        fits = ["s"]
    elif len(fits) > 1 or (epoch and step > LONGEST_PLAIN_STEP):
        readings = ", ".join(f"{1 / (step * SECONDS_IN[unit]):,.4g} Hz in {unit}" for unit in fits)
        raise UnknownUnitError(
            f"{column.name!r} rises by {step:.6g} a row, and its unit cannot be told: {readings}. "
            f"Give the unit with {option('time_unit')}, or the rows a second with --rate."
        )
    unit = fits[0] if fits else "s"
    note = f"{column.name} is taken to count {unit}. If it does not, give {option('time_unit')}."
    return replace(spec, unit=unit, epoch=unit == epoch, notes=(note,))


def _unit_at_rate(column: pl.Series, rate: float) -> str | None:
    """The unit in which the column runs at about `rate`. Rows may share a tick, so the steps are averaged."""
    steps, usual = _steps(column), usual_step(column)
    step = steps[steps <= 5 * usual].mean() if usual else 0.0
    return next((unit for unit, seconds in SECONDS_IN.items() if 0.67 < step * seconds * rate < 1.5), None)


def _could_be_uptime(column: pl.Series, middle: float, step: float) -> bool:
    """Whether numbers in the range of epoch seconds lie years ahead, or keep a long step that is no whole minute."""
    odd_step = step >= 500 and 2 < step % 60 < 58 and np.mean(np.abs(_steps(column) - step) <= 0.05 * step) >= 0.8
    return bool(odd_step or middle > time.time() + 2 * _YEAR)


def _counts_days(column: pl.Series) -> bool:
    """Whether numbers have long fractions, and move by whole seconds when taken as days."""
    seconds = _steps(column.head(200)) * 86400
    long_fractions = ((sample_of(column).cast(pl.Float64) * 1e4).round(3) % 1 != 0).any()
    return bool(long_fractions and len(seconds) and np.mean(np.abs(seconds - np.round(seconds)) < 0.01) > 0.9)


def _steps(column: pl.Series) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        steps = np.abs(np.diff(_numbers(column.head(5000))))
    return steps[np.isfinite(steps)]


def _numbers(column: pl.Series) -> Floats:
    return column.cast(pl.Float64).drop_nulls().drop_nans().to_numpy()
