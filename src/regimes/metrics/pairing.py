"""A truth and some labels, of any kind, as runs of small whole numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError

_NO_LABEL = ("", "-1", "nan", "NaN", "NA", "N/A", "n/a", "<NA>", "null", "NULL")


@dataclass(frozen=True, eq=False)
class Pairing:
    """The runs over which neither changes, without the rows that have no truth."""

    true: Ints
    found: Ints
    lengths: Ints

    @classmethod
    def of(cls, truth: Any, labels: Any) -> Self:
        true, found = _column(truth), _column(labels)
        if len(true) != len(found):
            raise RegimesError(f"The truth has {len(true):,} rows, and the labels have {len(found):,}. Give one a row.")
        changes = true.ne_missing(true.shift()) | found.ne_missing(found.shift())
        firsts = np.flatnonzero(changes.to_numpy() | (np.arange(len(true)) == 0))
        true_codes = _codes(true.gather(firsts))
        known = true_codes >= 0
        if not known.any():
            raise RegimesError("No row has a true label: all are -1 or missing.")
        return cls(true_codes[known], _codes(found.gather(firsts))[known], np.diff(firsts, append=len(true))[known])

    @property
    def n_rows(self) -> int:
        return int(self.lengths.sum())

    def edges(self) -> tuple[Ints, Ints]:
        """Where the true segments start and stop, and the found ones."""
        stops = self.lengths.cumsum()
        true, found = (np.r_[0, stops[:-1][np.diff(codes) != 0], stops[-1]] for codes in (self.true, self.found))
        return true, found

    def sizes(self) -> tuple[Ints, Ints, Ints]:
        """The rows of each true label, of each found one, and of each pair of them that occurs."""
        pairs = self.true * (self.found.max() + 2) + self.found
        true, found, both = (
            np.bincount(np.unique(codes, return_inverse=True)[1], self.lengths).astype(np.int64)
            for codes in (self.true, self.found, pairs)
        )
        return true, found, both


def _codes(column: pl.Series) -> Ints:
    """A number from 0 for each distinct label, and -1 for -1 and for what is missing."""
    if column.dtype.is_numeric():
        unlabelled = (column.cast(pl.Float64) == -1) | column.is_nan()
    else:
        column = column.cast(pl.String).str.strip_chars().str.replace(r"^(-?\d+)[.,]0*$", "$1")
        unlabelled = column.is_in(_NO_LABEL)
    ranks = column.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    return np.where(unlabelled.fill_null(True).to_numpy(), -1, ranks)


def _column(labels: Any) -> pl.Series:
    if isinstance(labels, pl.Series):
        return labels
    try:
        array = np.asarray(labels)
    except ValueError:
        raise RegimesError("Labels are one a row, of one recording. Score several recordings one by one.") from None
    if array.ndim != 1:
        raise RegimesError(f"Labels are one a row, not an array of shape {array.shape}.")
    if array.dtype.kind in "biuf":
        return pl.Series(array)
    return pl.Series([None if label is None else str(label) for label in array.tolist()], dtype=pl.String)
