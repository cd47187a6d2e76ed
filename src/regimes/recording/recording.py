"""The `Recording`: rows in time order × named channels."""

from collections.abc import Mapping, Sequence
from copy import copy
from itertools import pairwise

import numpy as np
import polars as pl

from regimes.recording.source import ArraySource, RowSource, Span
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, did_you_mean


class Recording:
    """Rows in time order × named channels, with optional time stamps, gaps and missing values.

    Analyses reach the values through `source` and the times through the `*_at` methods, and never through
    `values` or `time`, so that they also work on a recording larger than memory.
    """

    def __init__(
        self,
        values: Floats | RowSource,
        channels: Sequence[str] | None = None,
        *,
        time: pl.Series | None = None,
        rate: float | None = None,
        gaps: Sequence[int] | Ints = (),
        units: Mapping[str, str] | None = None,
        source_rows: Ints | None = None,
        set_aside: Mapping[str, str] | None = None,
        notes: Sequence[str] = (),
        name: str = "",
    ) -> None:
        self.source = values if isinstance(values, RowSource) else ArraySource(values)
        self.n_rows = self.source.n_rows
        self.channels = tuple(channels or (f"x{column}" for column in range(self.source.n_channels)))
        self.time = time
        self.rate = rate
        """Rows a second, if known."""
        self.gaps: Ints = np.asarray(gaps, dtype=np.int64)
        """The first row after each pause."""
        self.units = dict(units or {})
        self.set_aside = dict(set_aside or {})
        """The columns that are not channels, each with the reason."""
        self.notes = tuple(notes)
        self.name = name
        self._source_rows = source_rows

    @property
    def values(self) -> Floats:
        """Rows × channels, NaN where missing."""
        return self.source.read(0, self.n_rows)

    @property
    def stretches(self) -> list[Span]:
        """The unbroken runs of rows between gaps."""
        return [Span(*ends) for ends in pairwise([0, *self.gaps.tolist(), self.n_rows])]

    @property
    def source_rows(self) -> Ints:
        return self.source_rows_at(np.arange(self.n_rows))

    def source_rows_at(self, rows: Ints) -> Ints:
        """Where these rows stand in the user's file or table."""
        return rows if self._source_rows is None else self._source_rows[rows]

    def time_at(self, rows: Ints) -> pl.Series | None:
        """The user's own times at these rows: Datetime stamps or Float64 seconds. None without a clock."""
        if self.time is not None:
            return self.time.gather(rows)
        return None if self.rate is None else pl.Series("time", rows / self.rate)

    def seconds_at(self, rows: Ints) -> Floats | None:
        """Seconds since the first row. None without a clock."""
        times = self.time_at(np.append(0, rows))
        if times is None:
            return None
        elapsed = times[1:] - times[0]
        return np.asarray(elapsed.dt.total_nanoseconds() / 1e9 if elapsed.dtype.is_temporal() else elapsed)

    def select(self, channels: Sequence[str]) -> "Recording":
        """The same rows with these channels, in this order."""
        for channel in channels:
            if channel not in self.channels:
                raise RegimesError(f"There is no channel {channel!r}. {did_you_mean(channel, self.channels)}")
        selected = copy(self)
        selected.source = self.source.select([self.channels.index(channel) for channel in channels])
        selected.channels = tuple(channels)
        return selected
