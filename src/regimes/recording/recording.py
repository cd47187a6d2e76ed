"""The `Recording`: rows in time order × named channels."""

from collections.abc import Mapping, Sequence
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from regimes.engine.source import ArraySource, RowSource, Span
from regimes.recording.arrays import as_matrix, origin_note
from regimes.recording.columns import statuses
from regimes.recording.columns.table import distinct_names
from regimes.recording.extras import Extras, HeldExtras
from regimes.recording.time.clock import steps_of, ticks_a_second
from regimes.recording.time.steps import rate_and_gaps
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, check_number, did_you_mean


class Recording:
    """Rows in time order × named channels, with optional time stamps, gaps and missing values.

    Analyses reach the values through `source` and the times through the `*_at` methods, and never through
    `values`, `time` or `other_columns`, so that they also work on a recording larger than memory.

    `time` is date-times or seconds, one a row; `rate` and `gaps` follow from it unless they are given.
    """

    def __init__(
        self,
        values: Any,
        channels: Sequence[str] | None = None,
        *,
        time: Any = None,
        rate: float | None = None,
        gaps: Sequence[int] | Ints | None = None,
        units: Mapping[str, str] | None = None,
        source_rows: Ints | None = None,
        set_aside: Mapping[str, str] | None = None,
        notes: Sequence[str] = (),
        name: str = "",
        other_columns: Mapping[str, pl.Series] | None = None,
        elapsed: Floats | None = None,
        first_line: int | None = None,
        fillers: Sequence[str] = (),
        annotations: pl.DataFrame | None = None,
    ) -> None:
        origins: dict[int, int] = {}
        if not isinstance(values, RowSource):
            matrix, origins = as_matrix(values)
            values = ArraySource(matrix)
        self.source: RowSource = values
        self.n_rows: int = self.source.n_rows
        self.channels = _checked_names(channels, self.source.n_channels)
        time = None if time is None else checked_time(time, self.n_rows)
        if rate is not None:
            check_number("rate", rate, 1e-15, 1e15)
        if time is not None and (rate is None or gaps is None):
            steps = steps_of(time)
            if gaps is None and (steps < 0).any():
                raise RegimesError(
                    f"time steps back at row {np.argmax(steps < 0) + 1}. "
                    "Sort the rows, or give regimes.read a table, which it puts in order."
                )
            found_rate, found_gaps = rate_and_gaps(steps)
            rate, gaps = rate or found_rate, found_gaps if gaps is None else gaps
        self.rate = None if rate is None else float(rate)
        """Rows a second, if known."""
        self.gaps = _checked_gaps(() if gaps is None else gaps, self.n_rows)
        """The first row after each pause."""
        self.units = dict(units or {})
        self.set_aside = dict(set_aside or {})
        """The columns that are not channels, each with the reason."""
        self.notes = (*notes, *(origin_note(self.channels[column], origin) for column, origin in origins.items()))
        self.name = name
        self.other_types = {name: column.dtype for name, column in (other_columns or {}).items()}
        """The type of each column that is not a channel."""
        self.first_line = first_line
        """The line of the file, from 1, that holds source row 0, for text and spreadsheets."""
        self.fillers = tuple(fillers)
        """The `na_values` with which it was read. A model remembers them."""
        self.annotations = annotations
        """The file's own annotations, if it has any: `start_time`, `stop_time` and `name`, on the clock of `time`."""
        if source_rows is not None and len(source_rows) != self.n_rows:
            raise RegimesError(f"source_rows has {len(source_rows):,} entries for {self.n_rows:,} rows.")
        source_rows = None if source_rows is None else np.asarray(source_rows)
        self.extras: Extras = HeldExtras(time, elapsed, source_rows, dict(other_columns or {}))

    def __repr__(self) -> str:
        rate = f" at {self.rate:.6g} Hz" if self.rate else ""
        gaps = f", {len(self.gaps):,} gap(s)" if len(self.gaps) else ""
        name = f" {self.name!r}" if self.name else ""
        return f"<Recording{name}: {self.n_rows:,} rows × {len(self.channels):,} channels{rate}{gaps}>"

    def __len__(self) -> int:
        return self.n_rows

    @property
    def values(self) -> Floats:
        """Rows × channels, NaN where missing."""
        return self.source.read(0, self.n_rows)

    @property
    def time(self) -> pl.Series | None:
        """The user's own time for each row, if the rows have one."""
        return self.extras.time_at(None)

    @property
    def other_columns(self) -> dict[str, pl.Series]:
        """The values of the columns that are not channels, row for row."""
        return self.extras.columns_at(list(self.other_types), None)

    @property
    def stretches(self) -> list[Span]:
        """The unbroken runs of rows between gaps."""
        return [Span(*ends) for ends in pairwise([0, *self.gaps.tolist(), self.n_rows])]

    @property
    def source_rows(self) -> Ints:
        return self.source_rows_at(np.arange(self.n_rows))

    def source_rows_at(self, rows: Ints) -> Ints:
        """Where these rows stand in the user's file or table, from 0 at the first row of data."""
        return self.extras.source_rows_at(rows)

    def time_at(self, rows: Ints) -> pl.Series | None:
        """The user's own times at these rows: Datetime stamps or Float64 seconds. None without a clock."""
        if (time := self.extras.time_at(rows)) is not None:
            return time
        return None if self.rate is None else pl.Series("time", rows / self.rate)

    def seconds_at(self, rows: Ints) -> Floats | None:
        """Seconds since the first row, which rise even where stamps repeat or turn back. None without a clock."""
        if (elapsed := self.extras.elapsed_at(rows)) is not None:
            return elapsed
        times = self.time_at(np.append(0, rows).astype(np.int64))
        if times is None:
            return None
        ticks = times.to_physical().to_numpy()
        return np.asarray((ticks[1:] - ticks[0]) / ticks_a_second(times))

    def column(self, name: str) -> pl.Series:
        """Any column, row for row: a channel, or one that was set aside, text too."""
        if name in self.channels:
            return pl.Series(name, self.select([name]).values[:, 0], nan_to_null=True)
        if status := statuses.status_in(name, self.other_types):
            return statuses.indicator(self.column(status[0]), status[1])
        if name not in self.other_types:
            known = [*self.channels, *self.other_types]
            raise RegimesError(f"There is no column {name!r}{self._where}. {did_you_mean(name, known)}")
        return self.extras.columns_at([name], None)[name]

    @property
    def selectable(self) -> list[str]:
        """The channels, and the numeric columns that were set aside."""
        spare = (name for name, dtype in self.other_types.items() if dtype.is_numeric())
        return list(dict.fromkeys([*self.channels, *spare]))

    def can_select(self, name: str) -> bool:
        """Whether `name` is a channel, a numeric column, or a value of a status column such as "state=RUN"."""
        if name in self.other_types:
            return self.other_types[name].is_numeric()
        return name in self.channels or statuses.status_in(name, self.other_types) is not None

    def select(self, channels: Sequence[str]) -> "Recording":
        """The same rows with these channels, in this order. A numeric column that was set aside comes back.

        A status column comes as a channel of 0 and 1 for each of its values, named like "state=RUN".
        """
        channels = [own for name in ([channels] if isinstance(channels, str) else channels) for own in self._own(name)]
        positions = {name: position for position, name in enumerate(self.channels)}
        restored = [name for name in channels if name not in positions]
        for name in (name for name in restored if not self.can_select(name)):
            if name not in self.other_types:
                raise RegimesError(f"There is no channel {name!r}{self._where}. {did_you_mean(name, self.selectable)}")
            raise RegimesError(f"{name!r}{self._where} cannot be a channel, as it does not hold numbers.")
        selected = copy(self)
        selected.channels = _checked_names(channels, max(len(channels), 1))
        if restored:
            selected.source = self.extras.reselect(self.source, channels) or self._loaded(channels)
            selected.units = self.units | {name: statuses.SHARE for name in restored if name not in self.other_types}
            selected.set_aside = {name: why for name, why in self.set_aside.items() if name not in restored}
            selected.other_types = {name: dtype for name, dtype in self.other_types.items() if name not in restored}
        else:
            selected.source = self.source.select([positions[name] for name in channels])
        return selected

    def take(self, rows: Ints) -> "Recording":
        """Only these rows, which must rise, in memory. Wherever rows are left out there is a gap."""
        if not len(rows):
            raise RegimesError("That leaves no rows.")
        first, stop = int(rows[0]), int(rows[-1]) + 1
        stretch, elapsed = np.searchsorted(self.gaps, rows, side="right"), self.extras.elapsed_at(rows)
        taken = copy(self)
        taken.source = ArraySource(
            self.source.read(first, stop) if stop - first == len(rows) else self.source.take(rows)
        )
        taken.n_rows = len(rows)
        taken.gaps = np.flatnonzero((np.diff(rows) > 1) | (np.diff(stretch) > 0)) + 1
        taken.extras = HeldExtras(
            self.time_at(rows),
            None if elapsed is None else elapsed - elapsed[0],
            self.source_rows_at(rows),
            self.extras.columns_at(list(self.other_types), rows),
        )
        return taken

    def to_table(self) -> pl.DataFrame:
        """The time, if there is a clock, and the channels, with null where a value is missing."""
        table = pl.from_numpy(self.values, schema=list(self.channels), orient="row").fill_nan(None)
        time = self.time_at(np.arange(self.n_rows))
        if time is None:
            return table
        # The old name may state a unit that no longer holds.
        name = (time.name or "time") if time.dtype.is_temporal() else "time (s)"
        return table.insert_column(0, time.alias(distinct_names([*self.channels, name])[-1]))

    def _own(self, name: str) -> list[str]:
        if name in self.other_types and statuses.can_be_status(self.other_types[name]):
            return statuses.channels_of(name, statuses.values_in(self.column(name)))
        return [name]

    def _loaded(self, names: Sequence[str]) -> ArraySource:
        columns = [self.column(name).cast(pl.Float64).to_numpy() for name in names]
        return ArraySource(as_matrix(np.array(columns).T)[0])

    @property
    def _where(self) -> str:
        return f" in {self.name}" if self.name else ""


def _checked_names(channels: Sequence[str] | None, count: int) -> tuple[str, ...]:
    if channels is None:
        return tuple(f"x{column}" for column in range(count))
    names = (channels,) if isinstance(channels, str) else tuple(map(str, channels))
    if len(names) != count:
        raise RegimesError(f"There are {len(names)} channel names for {count} column(s).")
    if len(set(names)) < count:
        repeated = next(name for name in names if names.count(name) > 1)
        raise RegimesError(f"The channel name {repeated!r} is given twice. Names must differ.")
    return names


def checked_time(given: Any, n_rows: int) -> pl.Series:
    try:
        if isinstance(given, np.ndarray) and given.dtype.kind in "mM" and "ns" not in given.dtype.name:
            given = given.astype(f"{given.dtype.kind}8[us]")
        time = given if isinstance(given, pl.Series) else pl.Series("time", given, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise RegimesError(f"time must be date-times or seconds, one a row ({error}).") from error
    if isinstance(time.dtype, pl.Duration):
        time = time.dt.total_seconds(fractional=True)
    elif time.dtype == pl.Date:
        time = time.cast(pl.Datetime("us"))
    if time.dtype.is_numeric():
        time = time.cast(pl.Float64)
    elif not isinstance(time.dtype, pl.Datetime):
        raise RegimesError(f"time must be date-times or seconds, not {time.dtype}. regimes.read parses text.")
    if len(time) != n_rows:
        raise RegimesError(f"time has {len(time):,} entries for {n_rows:,} rows.")
    if time.null_count() or (time.dtype.is_float() and not time.is_finite().all()):
        raise RegimesError("time has missing entries. Give every row a time.")
    return time


def _checked_gaps(given: Sequence[int] | Ints, n_rows: int) -> Ints:
    gaps = np.asarray(given)
    if gaps.size and (gaps.ndim != 1 or gaps.dtype.kind not in "iu" or gaps.min() < 1 or gaps.max() >= n_rows):
        raise RegimesError(f"gaps are the first rows after each pause: whole numbers from 1 to {n_rows - 1}.")
    return np.unique(gaps).astype(np.int64)
