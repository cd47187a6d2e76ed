"""Annotations: the named moments and stretches of time that a file holds beside its signals."""

from collections.abc import Iterable

import polars as pl


def annotation_table(starts: pl.Series, stops: pl.Series, names: Iterable[str]) -> pl.DataFrame:
    """A row for each annotation, in time order. The times are on the recording's own clock, so they outlast a cut."""
    table = pl.DataFrame({"start_time": starts, "stop_time": stops, "name": pl.Series(list(names), dtype=pl.String)})
    return table.sort("start_time", "stop_time", maintain_order=True)


def joined_annotations(parts: Iterable[pl.DataFrame | None]) -> pl.DataFrame | None:
    """The annotations of all the pieces of a recording, each once. None if there are none."""
    tables = [part for part in parts if part is not None and part.height]
    if not tables:
        return None
    joined = pl.concat(tables, how="vertical_relaxed").unique(maintain_order=True)
    return joined.sort("start_time", "stop_time", maintain_order=True)
