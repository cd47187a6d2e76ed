"""Small, repeatable samples, which spare most columns a full pass."""

import numpy as np
import polars as pl

from regimes.runtime.arrays import Ints


def spread_rows(n_rows: int, count: int) -> Ints:
    """One row from each of `count` equal parts, at scattered places so that no rhythm can alias with them."""
    if n_rows <= count:
        return np.arange(n_rows)
    parts = np.arange(count + 1) * n_rows // count
    scatter = (np.arange(count, dtype=np.float64) ** 2 * (np.sqrt(5) - 1) / 2) % 1
    return np.asarray(parts[:-1] + (scatter * np.diff(parts)).astype(np.int64))


def sample_of(column: pl.Series, count: int = 200) -> pl.Series:
    """Up to `count` of the values that are present."""
    present = column.drop_nulls() if column.null_count() else column
    return present.gather(spread_rows(len(present), count))
