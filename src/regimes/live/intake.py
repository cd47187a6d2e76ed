"""What a monitor knows of its rows: their values, their pauses, and the times of the latest."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from regimes.recording import Recording
from regimes.recording.arrays import as_matrix
from regimes.recording.columns.statuses import indicator, status_in
from regimes.recording.columns.table import Table
from regimes.recording.fillers import blanked, filler_numbers
from regimes.recording.formats.frames import as_table
from regimes.recording.live.batch_times import BatchTimes
from regimes.recording.options import Options
from regimes.recording.recording import checked_time
from regimes.recording.time.clock import ticks_a_second
from regimes.recording.time.numeric_clocks import names_time
from regimes.recording.time.steps import NEARLY, PAUSE, rate_and_gaps
from regimes.recording.time.time_columns import find_time, tells_time
from regimes.recording.time.time_spec import TimeSpec
from regimes.results.compatibility import array_width, check_array, check_rate
from regimes.results.events import Event
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, did_you_mean

_NO_GAPS: Ints = np.empty(0, dtype=np.int64)
_TICKS_FOR_A_RATE, _MOST_STEPS_FOR_A_RATE = 64, 1 << 17


class Intake:
    """Takes rows in any form that `update` accepts. The first table fixes which columns hold the time."""

    def __init__(self, fitted: Outline) -> None:
        self._fitted = fitted
        self._times: BatchTimes | None = None
        self._fillers = filler_numbers(fitted.fillers)
        self._width: int | None = None
        self._columns: list[int] | slice = slice(None)

    def take(self, rows: Any, time: Any) -> tuple[Floats, pl.Series | None, Ints]:
        """The values in the fitted channels, their times if they have any, and the gaps that they state."""
        fitted, gaps = self._fitted, _NO_GAPS
        if isinstance(rows, Mapping) and not any(np.ndim(value) for value in rows.values()):
            rows = pl.DataFrame({str(name): [value] for name, value in rows.items()})
        if isinstance(rows, Recording):
            check_rate(fitted.rate, rows.rate if rows.time is None else None, rows.name)
            values, gaps, time = rows.select(fitted.channels).values, rows.gaps, rows.time if time is None else time
        elif (table := as_table(rows)) is not None:
            values = _from_columns(table.frame.to_dict(), fitted.channels)
            if len(values) and (time is None or isinstance(time, str)):
                self._times = self._times or BatchTimes(
                    _time_spec(replace(table, rate=fitted.rate), time, fitted.channels)
                )
                for name in set(self._times.spec.columns if self._times.spec else ()) - set(table.frame.columns):
                    raise RegimesError(f"These rows lack {name!r}, which held the time of the earlier ones.")
                time = self._times.times(table.frame)
        else:
            values = self._from_array(rows)
        values = blanked(values, self._fillers)
        if time is None or not len(values):
            return values, None, gaps
        if isinstance(time, str):
            raise RegimesError("time can name a column only of a table. Give the times themselves.")
        return values, checked_time(time if hasattr(time, "__len__") else [time], len(values)), gaps

    def _from_array(self, rows: Any) -> Floats:
        fitted = self._fitted
        if hasattr(rows, "__len__") and not len(rows):
            return np.empty((0, len(fitted.channels)))
        values = as_matrix([rows] if np.isscalar(rows) else rows)[0]
        if np.ndim(rows) == 1 and len(values) == (self._width or array_width(fitted)):
            values = values.T
        if values.shape[1] != self._width:
            check_array(values.shape, fitted, "the model")
            columns = [int(name[1:]) for name in fitted.channels]
            if max(columns) >= values.shape[1]:
                raise RegimesError(f"There is no channel 'x{max(columns)}' in these rows.")
            self._width = values.shape[1]
            self._columns = slice(None) if columns == list(range(self._width)) else columns
        return values[:, self._columns]


def _time_spec(table: Table, name: str | None, channels: tuple[str, ...]) -> TimeSpec | None:
    if name is None and (spec := find_time(table, Options(exclude=channels))):
        return spec
    # A few rows cannot show that a column runs like a clock, so its type or its name decides.
    others = [column for column in table.frame if column.name not in channels and column.count()]
    likely = [each.name for each in others if tells_time(each) or (each.dtype.is_numeric() and names_time(each.name))]
    return find_time(table, Options(time=[name or likely[0]])) if name or likely else None


def _from_columns(columns: Mapping[str, pl.Series], channels: tuple[str, ...]) -> Floats:
    values = np.empty((max(map(len, columns.values()), default=0), len(channels)))
    for position, name in enumerate(channels):
        if name not in columns and (status := status_in(name, {key: each.dtype for key, each in columns.items()})):
            columns = {**columns, name: indicator(columns[status[0]], status[1])}
        if name not in columns:
            raise RegimesError(f"There is no channel {name!r} in these rows. {did_you_mean(name, columns)}")
        try:
            values[:, position] = columns[name].cast(pl.Float64).to_numpy()
        except pl.exceptions.PolarsError:
            raise RegimesError(f"{name!r} does not hold numbers in these rows.") from None
    values[np.isinf(values)] = np.nan
    return values


class LiveClock:
    """Finds pauses from the past alone, and holds the stream to the model's sampling rate."""

    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._last: Any = None
        self._last_step = 0.0
        self._usual_wait = np.inf
        self._first_steps: Floats | None = np.empty(0)

    def gaps(self, times: pl.Series) -> list[int]:
        """The positions among `times` that follow a pause, or a step back."""
        ticks, unit = times.to_physical().to_numpy(), ticks_a_second(times)
        last = ticks[0] if self._last is None else self._last[0]
        if self._last is not None and self._last[1] != unit:
            last = last * unit / self._last[1]
        steps = np.diff(ticks, prepend=last) / unit
        gaps = np.flatnonzero(steps < 0).tolist()
        if self._rate is not None:
            self._check_rate(steps[self._last is None :])
            for at in np.flatnonzero(steps * self._rate > PAUSE * (1 + 1e-6)).tolist():
                # Under coarse stamps, or in packets, rows come bunched, and a wait after a bunch is usual.
                before = steps[at - 1] if at else self._last_step
                bunched = before * self._rate < 0.25
                if before * self._rate > NEARLY * PAUSE and before / PAUSE <= steps[at] <= PAUSE * before:
                    continue  # The logger has slowed down.
                if not bunched or steps[at] > PAUSE * self._usual_wait:
                    gaps.append(at)
                else:
                    self._usual_wait = float(steps[at])
        self._last, self._last_step = (ticks[-1], unit), float(steps[-1])
        return gaps

    def _check_rate(self, steps: Floats) -> None:
        if self._first_steps is None:
            return
        steps = np.concatenate([self._first_steps, steps[:_MOST_STEPS_FOR_A_RATE]])
        # The rows of one packet say little, so wait for steps as long as the model's, or for very many.
        long = np.count_nonzero(steps * (self._rate or 1) > 0.5)
        enough = long >= _TICKS_FOR_A_RATE or len(steps) >= _TICKS_FOR_A_RATE * (64 if long else 16)
        if not (enough and np.count_nonzero(steps) >= 8) and len(steps) < _MOST_STEPS_FOR_A_RATE:
            self._first_steps = steps
        else:
            check_rate(self._rate, rate_and_gaps(steps)[0], "the stream")
            self._first_steps = None


class Places:
    """The times and source rows of the last `reach` rows, for the events that point back at them."""

    def __init__(self, reach: int) -> None:
        self._reach = reach
        self._chunks: deque[tuple[int, int, pl.Series | None, Ints | None]] = deque()

    def add(self, start: int, count: int, times: pl.Series | None, source_rows: Ints | None) -> None:
        if source_rows is not None and len(source_rows) != count:
            raise RegimesError(f"source_rows has {len(source_rows):,} entries for {count:,} rows.")
        while self._chunks and self._chunks[0][1] < start - self._reach:
            self._chunks.popleft()
        if times is not None or source_rows is not None:
            # Copies, as the caller may reuse its arrays.
            kept = None if times is None else times.gather(np.arange(count))
            self._chunks.append((start, start + count, kept, None if source_rows is None else np.array(source_rows)))

    def located(self, events: list[Event]) -> list[Event]:
        return [self._located(event) for event in events] if self._chunks else events

    def _located(self, event: Event) -> Event:
        for start, stop, times, source_rows in self._chunks:
            if start <= event.row < stop:
                time = None if times is None else times[event.row - start]
                source_row = None if source_rows is None else int(source_rows[event.row - start])
                return replace(event, time=time, source_row=source_row)
        return event
