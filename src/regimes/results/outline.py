"""What a result keeps of a recording: enough for its tables, and nothing that grows with the rows."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import polars as pl

from regimes.engine.rows import Rows
from regimes.runtime.arrays import Floats, Ints


class LocatedRows(Rows, Protocol):
    """Rows that know where they stand in the user's file and in time. A `Recording` is one."""

    name: str
    set_aside: dict[str, str]
    notes: tuple[str, ...]
    fillers: tuple[str, ...]

    def source_rows_at(self, rows: Ints) -> Ints: ...

    def time_at(self, rows: Ints) -> pl.Series | None: ...

    def seconds_at(self, rows: Ints) -> Floats | None: ...


@dataclass(frozen=True, eq=False)
class Outline:
    name: str
    n_rows: int
    channels: tuple[str, ...]
    units: dict[str, str]
    rate: float | None
    gaps: Ints
    set_aside: dict[str, str]
    notes: tuple[str, ...]
    marks: pl.DataFrame
    """`row`, `source_row` and, with a clock, `time` and `seconds`, for the rows on both sides of each edge."""
    fillers: tuple[str, ...] = ()
    """The `na_values` with which it was read."""

    @classmethod
    def of(cls, recording: LocatedRows, edges: Ints) -> Self:
        """The outline of `recording`, for results whose episodes start and stop at `edges`."""
        edges = np.concatenate([edges, recording.gaps, [0, recording.n_rows]]).astype(np.int64, copy=False)
        rows = _rows_beside(edges, recording.n_rows)
        marks = pl.DataFrame({"row": rows, "source_row": recording.source_rows_at(rows)})
        if (times := recording.time_at(rows)) is not None:
            marks = marks.with_columns(time=times, seconds=pl.Series(recording.seconds_at(rows)))
        return cls(
            recording.name,
            recording.n_rows,
            recording.channels,
            recording.units,
            recording.rate,
            recording.gaps,
            recording.set_aside,
            recording.notes,
            marks,
            recording.fillers,
        )

    def marks_at(self, rows: Ints) -> pl.DataFrame:
        """The marks of `rows`, each of which lies beside an edge."""
        return self.marks[np.searchsorted(self.marks["row"].to_numpy(), rows)]


def _rows_beside(edges: Ints, n_rows: int) -> Ints:
    if 16 * len(edges) < n_rows:
        return np.unique(np.clip(np.concatenate([edges - 1, edges]), 0, n_rows - 1))
    # The classical methods can have more edges than there are rows, and then flags are many times faster.
    is_edge = np.zeros(n_rows + 1, dtype=bool)
    is_edge[edges.clip(0, n_rows)] = True
    return np.flatnonzero(is_edge[:-1] | is_edge[1:])
