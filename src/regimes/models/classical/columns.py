"""Where a recording's channels stand in the matrix or table that the user gave."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from regimes.biclusterers.states import is_binary
from regimes.recording import Recording, is_several
from regimes.recording.formats.frames import as_table
from regimes.runtime.arrays import Bools


@dataclass(frozen=True, eq=False)
class InputColumns:
    names: tuple[str, ...]
    """Every column, whether or not it is a channel."""

    @classmethod
    def of(cls, data: Any, recording: Recording) -> Self:
        if isinstance(data, Recording):
            return cls(tuple(dict.fromkeys([*data.channels, *recording.channels])))
        if (table := as_table(data)) is None:
            return cls(tuple(f"x{column}" for column in range(np.shape(data)[1] if np.ndim(data) > 1 else 1)))
        return cls(tuple(name for name in table.frame.columns if name not in table.index))

    def cells(self, data: Any, rows: Bools, channels: list[str]) -> np.ndarray[Any, Any]:
        """The user's own values in these rows and channels."""
        if isinstance(data, Recording):
            return data.select(channels).values[rows]
        if (table := as_table(data)) is not None:
            return table.frame.select(table.frame[name] for name in channels).filter(rows).to_numpy()
        positions = [self.names.index(name) for name in channels]
        return np.asarray(data).reshape(len(rows), -1).compress(rows, axis=0).take(positions, axis=1)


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
