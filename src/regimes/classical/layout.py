"""Where a recording's rows and channels stand in the matrix or table that the user gave."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from regimes.classical.states import is_binary
from regimes.recording import Recording, is_several
from regimes.recording.formats.frames import as_table
from regimes.runtime.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Layout:
    n_rows: int
    columns: tuple[str, ...]
    """Every column, whether or not it is a channel."""
    places: Ints | None
    """The user's row for each row of the recording, if a table had to be sorted or cut."""

    @classmethod
    def of(cls, data: Any, recording: Recording) -> Self:
        if isinstance(data, Recording):
            return cls(data.n_rows, tuple(dict.fromkeys([*data.channels, *recording.channels])), None)
        if (table := as_table(data)) is None:
            width = np.shape(data)[1] if np.ndim(data) > 1 else 1
            return cls(recording.n_rows, tuple(f"x{column}" for column in range(width)), None)
        places = recording.source_rows
        moved = not np.array_equal(places, np.arange(table.frame.height))
        columns = tuple(name for name in table.frame.columns if name not in table.index)
        return cls(table.frame.height, columns, places if moved else None)

    def placed(self, flags: Bools) -> Bools:
        """A flag for each row of the recording, as one for each of the user's."""
        if self.places is None:
            return flags
        placed = np.zeros(self.n_rows, dtype=bool)
        placed[self.places] = flags
        return placed

    def cells(self, data: Any, rows: Bools, channels: list[str]) -> np.ndarray[Any, Any]:
        """The user's own values in these rows and channels."""
        if isinstance(data, Recording):
            return data.select(channels).values[rows]
        if (table := as_table(data)) is not None:
            return table.frame.select(table.frame[name] for name in channels).filter(rows).to_numpy()
        positions = [self.columns.index(name) for name in channels]
        return np.asarray(data).reshape(self.n_rows, -1).compress(rows, axis=0).take(positions, axis=1)


def parts_of(data: Any) -> list[Any]:
    return list(data) if is_several(data) else [data]


def zeros_and_ones(data: Any) -> list[Recording] | None:
    """A bare matrix or table of zeros and ones as a recording with every column, or None for anything else."""
    if isinstance(data, Recording) or is_several(data):
        return None
    table = as_table(data)
    if table is None:
        recording = None if isinstance(data, str | os.PathLike) else Recording(data)
    else:
        frame = table.frame
        plain = all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes) and not frame.is_empty()
        recording = Recording(frame.cast(pl.Float64).to_numpy(), frame.columns) if plain and not table.index else None
    return [recording] if recording is not None and is_binary(recording.values) else None
