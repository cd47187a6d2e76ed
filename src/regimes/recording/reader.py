"""Files as recordings."""

from pathlib import Path
from typing import Any

import polars as pl

from regimes.recording.assemble import assemble, require_channels
from regimes.recording.options import Options
from regimes.recording.recording import Recording
from regimes.recording.table import Table


def read(path: str | Path, **options: Any) -> Recording:
    """Read a recording from a file."""
    return require_channels(
        assemble(Table(pl.read_csv(path, infer_schema_length=None)), Options(**options), Path(path).name)
    )
