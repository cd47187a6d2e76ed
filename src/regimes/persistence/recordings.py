"""What a model file holds of the recordings that were fitted."""

from typing import Literal, Self

import numpy as np
import polars as pl

from regimes.persistence.format_1 import OldRecord
from regimes.persistence.records import MAX_ROWS, Record, require, require_shapes, require_within
from regimes.results.input_rows import InputRows, TableRows
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints


class StampsRecord(Record, tag="stamps"):
    """Date-times, as counts of `unit` since 1970."""

    ticks: Ints
    unit: Literal["ns", "us", "ms"]
    zone: str | None

    def restored(self) -> pl.Series:
        return pl.Series(self.ticks).cast(pl.Datetime(self.unit, self.zone))


class SecondsRecord(Record, tag="seconds"):
    """The readings of a clock that counts seconds."""

    seconds: Floats

    def restored(self) -> pl.Series:
        return pl.Series(self.seconds)


class RecordingRecord(Record):
    """A recording without its values: what it was, and where the rows beside each boundary stand in file and time."""

    name: str
    n_rows: int
    channels: tuple[str, ...]
    units: dict[str, str]
    rate: float | None
    gaps: Ints
    set_aside: dict[str, str]
    notes: tuple[str, ...]
    na_values: tuple[str, ...]
    marked_rows: Ints
    source_rows: Ints
    times: StampsRecord | SecondsRecord | None
    elapsed_seconds: Floats | None

    def __post_init__(self) -> None:
        require(0 < len(self.channels) == len(set(self.channels)), "the channels are not distinct")
        require_within("the row count", self.n_rows, 1, MAX_ROWS)
        require_within("the rate", 1 if self.rate is None else self.rate, 1e-16, 1e16)
        require_shapes(self, gaps=(None,), marked_rows=(None,), source_rows=self.marked_rows.shape)
        require_within("a gap", self.gaps, 1, self.n_rows)
        require(self.marked_rows[-1:].tolist() == [self.n_rows - 1], "the marked rows end too soon")
        if self.times is not None:
            require(self.elapsed_seconds is not None, "the elapsed seconds are missing")
            require_shapes(self, elapsed_seconds=self.marked_rows.shape)
            require_shapes(self.times, **{self.times.__struct_fields__[0]: self.marked_rows.shape})

    @classmethod
    def of(cls, outline: Outline) -> Self:
        marks = outline.marks
        times: StampsRecord | SecondsRecord | None = None
        if (time := marks.get_column("time", default=None)) is not None:
            values, dtype = time.to_physical().to_numpy(), time.dtype
            is_stamped = isinstance(dtype, pl.Datetime)
            times = StampsRecord(values, dtype.time_unit, dtype.time_zone) if is_stamped else SecondsRecord(values)
        return cls(
            name=outline.name,
            n_rows=outline.n_rows,
            channels=outline.channels,
            units=outline.units,
            rate=outline.rate,
            gaps=outline.gaps,
            set_aside=outline.set_aside,
            notes=outline.notes,
            na_values=outline.fillers,
            marked_rows=marks["row"].to_numpy(),
            source_rows=marks["source_row"].to_numpy(),
            times=times,
            elapsed_seconds=None if times is None else marks["seconds"].to_numpy(),
        )

    @classmethod
    def from_format_1(cls, outline: OldRecord) -> Self:
        marks = outline.marks
        times: StampsRecord | SecondsRecord | None = None
        if time := marks.get("time"):
            times = StampsRecord(time.values, time.unit, time.zone) if time.unit else SecondsRecord(time.values)
        return cls(
            name=outline.name,
            n_rows=outline.n_rows,
            channels=outline.channels,
            units=outline.units,
            rate=outline.rate,
            gaps=outline.gaps,
            set_aside=outline.set_aside,
            notes=outline.notes,
            na_values=outline.fillers,
            marked_rows=marks["row"].values,
            source_rows=marks["source_row"].values,
            times=times,
            elapsed_seconds=None if times is None else marks["seconds"].values,
        )

    def restored(self) -> Outline:
        marks = pl.DataFrame({"row": self.marked_rows.astype(np.int64), "source_row": self.source_rows})
        if self.times is not None:
            marks = marks.with_columns(time=self.times.restored(), seconds=pl.Series(self.elapsed_seconds))
        return Outline(
            name=self.name,
            n_rows=self.n_rows,
            channels=self.channels,
            units=self.units,
            rate=self.rate,
            gaps=self.gaps,
            set_aside=self.set_aside,
            notes=self.notes,
            marks=marks,
            fillers=self.na_values,
        )


class TableRowsRecord(Record):
    """The recording's row, or -1, for each row of a table: the running sum of `steps`, each repeated `counts` times."""

    steps: Ints
    counts: Ints

    def __post_init__(self) -> None:
        require_shapes(self, steps=(None,), counts=self.steps.shape)
        require_within("a run of a table's rows", self.counts, 1, MAX_ROWS)
        require_within("a table's row", np.cumsum(self.steps * self.counts.astype(np.float64)), -1, MAX_ROWS)


class InputRecord(Record):
    """How the fitted data was given, which per-row results follow."""

    several: bool
    tables: dict[int, TableRowsRecord]

    @classmethod
    def of(cls, given: InputRows) -> Self:
        return cls(given.several, {at: TableRowsRecord(each.steps, each.counts) for at, each in given.tables.items()})

    def restored(self) -> InputRows:
        return InputRows(self.several, {at: TableRows(each.steps, each.counts) for at, each in self.tables.items()})
