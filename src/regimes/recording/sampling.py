"""Small, repeatable samples, which spare most columns a full pass."""

from functools import lru_cache

import numpy as np
import polars as pl

from regimes.runtime.arrays import Ints


@lru_cache(maxsize=16)
def spread_rows(n_rows: int, count: int) -> Ints:
    """Up to `count` rising rows from all over a recording, unevenly spaced so as not to beat with a cycle in it."""
    if n_rows <= count:
        return np.arange(max(n_rows, 0))
    golden = (np.arange(count) * 0.6180339887498949) % 1
    return np.unique(((np.arange(count) + golden) * (n_rows / count)).astype(np.int64))


def sample_of(column: pl.Series, count: int = 200) -> pl.Series:
    """Up to `count` of the values that are present."""
    present = column.drop_nulls() if column.null_count() else column
    return present.gather(spread_rows(len(present), count))
