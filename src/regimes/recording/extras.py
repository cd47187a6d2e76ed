"""What a recording knows of each row beside its channels: its time, its place in the file, and its other columns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from regimes.engine.source import RowSource, extremes_of
from regimes.runtime.arrays import Floats, Ints


class Extras(ABC):
    """Rows may come in any order; None stands for all of them."""

    @abstractmethod
    def time_at(self, rows: Ints | None) -> pl.Series | None:
        """None if the rows have no times of their own."""

    @abstractmethod
    def elapsed_at(self, rows: Ints) -> Floats | None:
        """Rising seconds since the first row, if the times repeat or turn back; else None."""

    @abstractmethod
    def source_rows_at(self, rows: Ints) -> Ints: ...

    @abstractmethod
    def columns_at(self, names: Sequence[str], rows: Ints | None) -> dict[str, pl.Series]: ...

    @abstractmethod
    def extremes(self, names: Sequence[str]) -> Floats:
        """For each column, its lowest and highest number (NaN if it has none) and how many rows lack a value."""

    def reselect(self, source: RowSource, names: Sequence[str]) -> RowSource | None:
        """A source like `source` with these columns, if one can be had without loading them."""
        return None

    def keeping(self, source: RowSource, names: Sequence[str]) -> "Extras":
        """Extras that also have the columns of `source`, under these names."""
        return self


@dataclass(frozen=True, eq=False)
class HeldExtras(Extras):
    """In memory."""

    time: pl.Series | None = None
    elapsed: Floats | None = None
    source_rows: Ints | None = None
    columns: Mapping[str, pl.Series] = field(default_factory=dict)

    def time_at(self, rows: Ints | None) -> pl.Series | None:
        return self.time if self.time is None or rows is None else self.time.gather(rows)

    def elapsed_at(self, rows: Ints) -> Floats | None:
        return None if self.elapsed is None else self.elapsed[rows]

    def source_rows_at(self, rows: Ints) -> Ints:
        return rows if self.source_rows is None else self.source_rows[rows]

    def columns_at(self, names: Sequence[str], rows: Ints | None) -> dict[str, pl.Series]:
        return {name: self.columns[name] if rows is None else self.columns[name].gather(rows) for name in names}

    def extremes(self, names: Sequence[str]) -> Floats:
        return column_extremes([self.columns[name] for name in names])

    def keeping(self, source: RowSource, names: Sequence[str]) -> "HeldExtras":
        values = source.read(0, source.n_rows)
        kept = {name: pl.Series(name, column, nan_to_null=True) for name, column in zip(names, values.T, strict=True)}
        return replace(self, columns={**self.columns, **kept})


def column_extremes(columns: Sequence[pl.Series]) -> Floats:
    """`Extras.extremes` of columns of any type."""
    found = np.full((3, len(columns)), np.nan)
    for position, column in enumerate(columns):
        found[2, position] = column.null_count()
        if column.dtype.is_numeric() and len(column):
            numbers = column.cast(pl.Float64).to_numpy()
            found[:, position] = extremes_of(np.where(np.isinf(numbers), np.nan, numbers))
    return found
