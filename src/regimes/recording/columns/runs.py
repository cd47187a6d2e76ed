"""Tables that hold several runs, such as one for each engine, person or trial."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.options import option

_FRAMES = re.compile(r"(?i)frame|sample|packet|block|second")
"""These have counters within them too, and are no runs."""
_LOOKED_AT = 12
"""Columns that number runs and rows stand at the front of a table."""


def labels_of(frame: pl.DataFrame, names: Collection[str]) -> pl.Series:
    """For each row, its values in these columns as one text, such as "3" or "hall lab". Empty where it has none."""
    texts = []
    for cells in (frame[name].cast(pl.String) for name in names):
        spellings = cells.unique()
        tidy = spellings.str.strip_chars().str.strip_suffix(".0").replace("NaN", "").fill_null("")
        texts.append(cells if tidy.equals(spellings) else cells.replace_strict(spellings, tidy))
    joined = (
        texts[0] if len(texts) == 1 else pl.select(pl.concat_str(texts, separator=" ").str.strip_chars()).to_series()
    )
    return joined.cast(pl.Categorical)


def run_notes(table: Table, clock_parts: Collection[str]) -> list[str]:
    """A note that suggests `by`, if a column changes just where a counter or the clock starts again."""
    front = table.frame[:, :_LOOKED_AT].get_columns()
    clocks = [] if table.time is None or not len(table.time) else [table.time]
    for counter in (column for column in [*clocks, *front] if column.dtype.is_numeric() or column.dtype.is_temporal()):
        if len(counter) < 10 or counter.is_sorted() or not counter.head(8).is_sorted() or counter[0] == counter[7]:
            continue
        steps = np.diff(counter.to_physical().cast(pl.Float64).to_numpy())
        restarts = np.flatnonzero(steps < 0)
        if not 0 < 5 * len(restarts) <= np.count_nonzero(steps > 0):
            continue
        for key in (each for each in front if each.name not in clock_parts and not _FRAMES.search(each.name)):
            shared = np.count_nonzero(key.gather(restarts).ne_missing(key.gather(restarts + 1)))
            if shared >= 0.8 * len(restarts) and shared >= 0.8 * (int(key.ne_missing(key.shift()).sum()) - 1):
                return [
                    f"{key.name} seems to number runs, as {counter.name} starts again with it. "
                    f"For a recording each, give it to {option('by')}."
                ]
    return []
