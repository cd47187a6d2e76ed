"""The starts, stops and durations in a table of labels: rows, seconds, durations, times of day or stamps."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from regimes.recording.labels.placing import Ruler
from regimes.recording.lengths import UNIT_OF, seconds_in
from regimes.recording.options import SECONDS_IN
from regimes.recording.recording import Recording
from regimes.recording.text.numbers import decimal_mark, is_missing, is_number, parse_numbers
from regimes.recording.time.stamps import is_stamp, is_time_of_day, parse_stamps, parse_times_of_day
from regimes.recording.time.time_spec import words_in
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

ROW_WORDS = {"row", "rows", "sample", "samples", "index", "frame"}
TIME_WORDS = {"time", "times", "timestamp", "date", "datetime"}
_DAY = 86400.0


@dataclass(frozen=True, eq=False)
class Edges:
    """The starts or the stops of a table's spans; NaN where a cell is blank."""

    values: Floats
    measure: str
    """ "rows"; or seconds from the first row, as "elapsed" or on the recording's own "clock"."""


def edges_in(cells: pl.Series, recording: Recording, whole: bool, starts: Edges | None = None) -> Edges:
    """A column of rows, numbers of seconds, durations, times of day or stamps, as its name and its cells say."""
    words, filled = set(words_in(cells.name)), [cell for cell in cells if cell and not is_missing(cell)]
    unit = next((UNIT_OF[word] for word in words if word in UNIT_OF), None)
    if not filled:
        return Edges(np.full(len(cells), np.nan), starts.measure if starts else "rows")
    if all(map(is_number, filled)):
        numbers = parse_numbers(cells, decimal_mark(filled, ".") or ".")[0].to_numpy()
        if words & ROW_WORDS or (whole and not unit and not words & TIME_WORDS):
            return Edges(numbers, "rows")
        ruler, seconds = Ruler.of(recording), numbers * SECONDS_IN[unit or "s"]
        if ruler.is_dated and np.nanmin(seconds) > 20 * 365 * _DAY:  # counted from 1970
            scale = next(scale for scale in (1e6, 1e3, 1, 1e-3, 0) if float(np.nanmax(seconds)) * scale < 1e16)
            stamps = pl.Series(seconds * scale, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
            return Edges(ruler.seconds_to(stamps), "clock")
        on_clock = not ruler.is_dated and "onset" not in words
        return Edges(ruler.seconds_to(pl.Series(seconds)), "clock") if on_clock else Edges(seconds, "elapsed")
    ruler = Ruler.of(recording)
    if all(map(is_time_of_day, filled)):
        edges = _times_of_day(cells, ruler, unit, starts)
    elif is_stamp(filled[0]):
        edges = Edges(_stamps(cells, ruler), "clock")
    else:
        edges = Edges(_durations(cells), "elapsed")
    for cell, value in zip(cells, edges.values, strict=True):
        if np.isnan(value) and cell and not is_missing(cell):
            raise RegimesError(f"Cannot read {cell[:40]!r} in {cells.name!r} like the times around it.")
    return edges


def _durations(cells: pl.Series) -> Floats:
    spelled = [None if not cell or is_missing(cell) else "0s" if cell == "0" else cell for cell in cells]
    if bare := next((cell for cell in spelled if cell and is_number(cell)), None):
        raise RegimesError(f"{bare!r} in {cells.name!r} has no unit, but other cells there are no plain numbers.")
    return np.array([np.nan if cell is None else seconds_in(cell, cells.name, zero=True) for cell in spelled])


def _stamps(cells: pl.Series, ruler: Ruler) -> Floats:
    """Where day and month could be either way round, the reading that lies nearer to the recording is right."""
    readings = [ruler.seconds_to(parse_stamps(cells, order)) for order in ("dmy", "mdy")]
    length = ruler.length(own_clock=True)
    misses = [np.nan_to_num(np.abs(each - each.clip(0, length)), nan=1e12).sum() for each in readings]
    if (
        misses == [0, 0]
        and not np.array_equal(readings[0], readings[1])
        and not re.match(r"\d+\.", cells.drop_nulls()[0])
    ):
        raise RegimesError(f"Day and month cannot be told apart in {cells.name!r}. Write dates like 2024-03-31.")
    return readings[int(np.argmin(misses))]


def _times_of_day(cells: pl.Series, ruler: Ruler, unit: str | None, starts: Edges | None) -> Edges:
    """As the wall clock shows them, if the recording has one and they fall within it; or else as elapsed time."""
    length = ruler.length(own_clock=True)
    readings = [parse_times_of_day(cells, each)[0].to_numpy() for each in ([unit] if unit else ["h", "min"])]
    if not ruler.is_dated:  # 12:30 is minutes and seconds, unless the recording's clock is one of hours
        seconds = [ruler.seconds_to(pl.Series(each)) for each in readings]
        fits = [np.nanmin(each) >= -ruler.step and np.nanmax(each) <= 1.5 * length for each in seconds]
        return Edges(seconds[0] if fits[0] else seconds[-1], "clock")
    midnight = ruler.first.dt.replace_time_zone(None).dt.truncate("1d").dt.cast_time_unit("us")
    stamps = midnight + pl.Series(readings[0] * 1e6, nan_to_null=True).cast(pl.Int64).cast(pl.Duration("us"))
    today, tomorrow = (ruler.seconds_to(stamps.dt.offset_by(days)) for days in ("0d", "1d"))
    on_the_wall = np.where(today < (-60 if starts is None else starts.values), tomorrow, today)
    if (starts.measure == "clock") if starts else np.nanmax(on_the_wall) < length:
        if starts is None and np.nanmin(on_the_wall) + _DAY < length:
            raise RegimesError(f"The recording lasts over a day, so the times in {cells.name!r} need their dates.")
        return Edges(on_the_wall, "clock")
    return Edges(readings[0] if np.nanmax(readings[0]) <= 1.5 * length else readings[-1], "elapsed")


def lengths_in(cells: pl.Series, starts: Edges, recording: Recording) -> Floats:
    """Durations, in the measure of the starts. Bare numbers are seconds, unless the starts are rows."""
    filled = [cell for cell in cells if cell and not is_missing(cell)]
    unit = next((UNIT_OF[word] for word in words_in(cells.name) if word in UNIT_OF), None)
    lengths: Floats
    if all(map(is_number, filled)):
        lengths = parse_numbers(cells, decimal_mark(filled, ".") or ".")[0].to_numpy() * SECONDS_IN[unit or "s"]
        if not unit:
            return np.asarray(lengths)
    else:
        lengths = parse_times_of_day(cells, "min")[0].to_numpy() if is_time_of_day(filled[0]) else _durations(cells)
    return np.asarray(np.round(lengths / Ruler.of(recording).step)) if starts.measure == "rows" else lengths


def until_the_next(starts: Edges, recording: Recording) -> Edges:
    end = recording.n_rows if starts.measure == "rows" else Ruler.of(recording).length(starts.measure == "clock")
    later = np.append(np.sort(starts.values), np.nan)
    return Edges(
        np.fmin(later[np.searchsorted(later[:-1], starts.values, side="right")], np.fmax(end, starts.values)),
        starts.measure,
    )
