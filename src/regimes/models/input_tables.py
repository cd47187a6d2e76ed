"""Where the rows of a user's table went when it became a recording."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from regimes.recording import Recording, is_several
from regimes.recording.formats.frames import as_table
from regimes.recording.stream.cluster import is_dask
from regimes.results.input_rows import InputRows, TableRows
from regimes.runtime.arrays import Ints


def parts_of(X: Any) -> list[Any]:
    return list(X) if is_several(X) else [X]


def input_rows(X: Any, recordings: Sequence[Recording]) -> InputRows:
    """What lines up per-row results for `recordings` with the rows of `X`, from which they were made."""
    each = (_recorded_rows(part, recording) for part, recording in zip(parts_of(X), recordings, strict=True))
    return InputRows(is_several(X), {at: TableRows.of(rows) for at, rows in enumerate(each) if rows is not None})


def _recorded_rows(part: Any, recording: Recording) -> Ints | None:
    """The recording's row for each row of a table, or -1. None where the two have the same rows in the same order."""
    is_matrix = isinstance(part, np.ndarray) and not part.dtype.names
    if is_matrix or isinstance(part, Recording) or is_dask(part):
        return None
    places, own = recording.source_rows, np.arange(recording.n_rows)
    if getattr(part, "shape", ())[:1] == (recording.n_rows,) and np.array_equal(places, own):
        return None
    if (table := as_table(part)) is None:
        return None
    rows = np.full(table.frame.height, -1, dtype=np.int64)
    rows[places] = own
    clock = [name for name in recording.other_types if name not in recording.set_aside and name in table.frame]
    if clock and len(rows) > len(own):
        # A row of a long table belongs to the recording's row that has its time.
        times = pl.DataFrame({str(at): table.frame[name] for at, name in enumerate(clock)})
        kept = times[places].with_columns(row=own).unique(times.columns, keep="first")
        shared = times.join(kept, on=times.columns, how="left", maintain_order="left")["row"].fill_null(-1)
        rows = np.where(rows < 0, shared.to_numpy(), rows)
    return None if np.array_equal(rows, own) else rows
