"""Files as recordings."""

from pathlib import Path

import polars as pl

from regimes.recording.convert import as_recording
from regimes.recording.recording import Recording


def read(path: str | Path) -> Recording:
    """Read a recording from a file."""
    table = pl.read_csv(path, infer_schema_length=None).select(pl.selectors.numeric())
    recording = as_recording(table.to_numpy())
    recording.channels = tuple(table.columns[int(name[1:])] for name in recording.channels)
    return recording
