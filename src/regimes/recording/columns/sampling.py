"""Small, repeatable samples, which spare most columns a full pass."""

import polars as pl

from regimes.engine.sampling import spread_rows


def sample_of(column: pl.Series, count: int = 200) -> pl.Series:
    """Up to `count` of the values that are present."""
    present = column.drop_nulls() if column.null_count() else column
    return present.gather(spread_rows(len(present), count))
