"""Boundaries saved to a file, and read back."""

from pathlib import Path

import polars as pl

from regimes.runtime.errors import RegimesError


def read_boundaries(path: Path) -> list[list[int]]:
    """Each recording's boundaries, from the `start` column of a segments table, or from one row number a line."""
    try:
        table = pl.read_csv(path.read_bytes(), has_header=False, infer_schema=False)
        header = list(table.row(0))
        if "start" in header:
            table = table[1:].rename(dict(zip(table.columns, map(str, header), strict=True)))
            parts = table.partition_by("recording") if "recording" in header else [table]
            return [part["start"].drop_nulls().cast(pl.Int64).to_list() for part in parts]
        (column,) = table.get_columns()
        return [column.drop_nulls().str.strip_chars().cast(pl.Int64).to_list()]
    except OSError as error:
        raise RegimesError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (pl.exceptions.PolarsError, ValueError) as error:
        raise RegimesError(
            f"{path.name} holds no boundaries. Give the segments.csv of `regimes segment`, or one row number a line."
        ) from error
