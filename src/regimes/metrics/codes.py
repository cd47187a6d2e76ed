"""Labels of any kind as small whole numbers."""

from typing import Any

import numpy as np
import polars as pl

from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError

_NO_LABEL = ("", "-1", "nan", "NaN", "NA", "N/A", "n/a", "<NA>", "null", "NULL")


def paired(truth: Any, labels: Any) -> tuple[Ints, Ints]:
    """Both as codes, without the rows that have no truth."""
    true, found = codes(truth), codes(labels)
    if len(true) != len(found):
        raise RegimesError(f"The truth has {len(true):,} rows, and the labels have {len(found):,}. Give one a row.")
    known = true >= 0
    if not known.any():
        raise RegimesError("No row has a true label: all are -1 or missing.")
    return true[known], found[known]


def codes(labels: Any) -> Ints:
    """A number from 0 for each distinct label, and -1 for -1 and for what is missing."""
    column = labels if isinstance(labels, pl.Series) else _column(labels)
    if column.dtype.is_numeric():
        unlabelled = (column.cast(pl.Float64) == -1) | column.is_nan()
    else:
        column = column.cast(pl.String).str.strip_chars().str.replace(r"^(-?\d+)[.,]0*$", "$1")
        unlabelled = column.is_in(_NO_LABEL)
    # Labels come in runs, so only the first of each needs ranking.
    firsts = np.flatnonzero(column.ne_missing(column.shift()).to_numpy() | (np.arange(len(column)) == 0))
    ranks = column.gather(firsts).rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    ranks[unlabelled.gather(firsts).fill_null(True).to_numpy()] = -1
    return np.repeat(ranks, np.diff(firsts, append=len(column)))


def _column(labels: Any) -> pl.Series:
    try:
        array = np.asarray(labels)
    except ValueError:
        raise RegimesError("Labels are one a row, of one recording. Score several recordings one by one.") from None
    if array.ndim != 1:
        raise RegimesError(f"Labels are one a row, not an array of shape {array.shape}.")
    if array.dtype.kind in "biuf":
        return pl.Series(array)
    return pl.Series([None if label is None else str(label) for label in array.tolist()], dtype=pl.String)
