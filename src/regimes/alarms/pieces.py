"""Rows as the alarms take them: in order, in short unbroken pieces, with their dates."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from regimes.engine import passes
from regimes.engine.passes import Chunk, map_chunks
from regimes.engine.rows import Rows
from regimes.engine.source import Span
from regimes.runtime.arrays import Floats, Ints

Calendar: TypeAlias = Callable[[Ints], Floats | None] | None
"""Gives the dates of some rows, as seconds since 1970 on the wall clock. None where the rows have no dates."""


class DatedRows(NamedTuple):
    start: int
    values: Floats
    stamps: Floats | None
    after_gap: bool


def wall_seconds(times: pl.Series) -> Floats | None:
    """Seconds since 1970 on the local clock, which a plant's day follows. None for times that have no date."""
    if not isinstance(times.dtype, pl.Datetime):
        return None
    local = times.dt.replace_time_zone(None) if times.dtype.time_zone else times
    return np.asarray(local.to_physical().to_numpy() / {"ms": 1e3, "us": 1e6, "ns": 1e9}[times.dtype.time_unit])


def piece_rows(n_channels: int) -> int:
    """So few that their signs stay in the processor's cache."""
    return max(passes.CHUNK_VALUES // 8 // n_channels, 256)


def pieces(recording: Rows, span: Span, calendar: Calendar, stage: str) -> Iterator[DatedRows]:
    """The rows of `span`. `stage` names the pass in progress reports."""
    gaps = recording.gaps[(recording.gaps > span.start) & (recording.gaps < span.stop)]
    edges = np.union1d(np.arange(*span, piece_rows(len(recording.channels))), [*gaps, span.stop]).astype(np.int64)
    after_gaps = set(gaps.tolist())
    for values, chunk in map_chunks(recording, edges, _as_given, 0, stage):
        stamps = calendar(chunk.start + np.arange(len(values))) if calendar else None
        for start, stop in pairwise(chunk.edges.tolist()):
            row = chunk.start + start
            yield DatedRows(row, values[start:stop], None if stamps is None else stamps[start:stop], row in after_gaps)


def _as_given(values: Floats, chunk: Chunk) -> tuple[Floats, Chunk]:
    return values, chunk
