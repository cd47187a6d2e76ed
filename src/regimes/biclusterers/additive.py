"""A block as row effects plus column effects, which both Cheng-Church and Plaid fit. Missing cells are skipped."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

# One sweep of column means and row means is exact on a complete block. With holes, each sweep cuts the error by
# about the share of the cells that are missing.
_SWEEPS_WITH_HOLES = 4
_TILE = 2048
"""The kernels take this many rows through all the columns at a time, so that their sums stay in the cache."""


class Margin(NamedTuple):
    """For each row, or each column, of a block."""

    misfit: Floats
    """The mean squared residue."""
    counts: Ints
    """The cells that have a value."""
    overall: float
    """The mean squared residue of the whole block, Cheng and Church's H."""

    def is_covered(self, length: int) -> Bools:
        """Whether enough of the `length` cells have a value to tell: half of them, and at least two."""
        return self.counts >= max(2, -(-length // 2))


@dataclass(frozen=True, eq=False)
class Additive:
    """`matrix[rows[i], columns[j]] ≈ row_effects[i] + column_effects[j]`."""

    by_column: Floats
    """The whole matrix, transposed and contiguous, in float64."""
    rows: Ints
    columns: Ints
    row_effects: Floats
    column_effects: Floats

    @classmethod
    def fit(cls, by_column: Floats, rows: Ints, columns: Ints) -> Self:
        """Least squares. The row effects average 0."""
        row_effects: Floats = np.zeros(len(rows))
        for _ in range(_SWEEPS_WITH_HOLES):
            column_effects = _column_means(by_column, rows, columns, row_effects)
            if _fit_rows(by_column, rows, columns, column_effects, row_effects):
                break
        return cls(by_column, rows, columns, row_effects, column_effects)

    @classmethod
    def zero(cls, by_column: Floats, rows: Ints, columns: Ints) -> Self:
        """No effects, so that the residues are the values."""
        return cls(by_column, rows, columns, np.zeros(len(rows)), np.zeros(len(columns)))

    def over_rows(self, rows: Ints) -> "Additive":
        """The same column effects on other rows, each with its best effect."""
        effects = np.empty(len(rows))
        _fit_rows(self.by_column, rows, self.columns, self.column_effects, effects)
        return Additive(self.by_column, rows, self.columns, effects, self.column_effects)

    def over_columns(self, columns: Ints) -> "Additive":
        """The same row effects on other columns, each with its best effect."""
        effects = _column_means(self.by_column, self.rows, columns, self.row_effects)
        return Additive(self.by_column, self.rows, columns, self.row_effects, effects)

    def margins(self) -> tuple[Margin, Margin]:
        """How well the effects fit each row, and each column."""
        # NumPy's large arrays come in huge pages, and so are several times quicker to fill than a kernel's own.
        misfit, counts = np.empty(len(self.rows)), np.empty(len(self.rows), dtype=np.int32)
        sums, column_counts = _squared_residues(
            self.by_column, self.rows, self.columns, self.row_effects, self.column_effects, misfit, counts
        )
        overall = float(sums.sum() / max(column_counts.sum(), 1))
        return Margin(misfit, counts, overall), Margin(sums / np.maximum(column_counts, 1), column_counts, overall)

    def subtract(self) -> None:
        """Leave the residues in the matrix, in place."""
        _subtract(self.by_column, self.rows, self.columns, self.row_effects, self.column_effects)


@kernel
def _column_means(by_column: Floats, rows: Ints, columns: Ints, row_effects: Floats) -> Floats:
    sums, counts = np.zeros(len(columns)), np.zeros(len(columns))
    for first in range(0, len(rows), _TILE):
        own, effects = rows[first : first + _TILE], row_effects[first : first + _TILE]
        for j in range(len(columns)):
            values = by_column[columns[j]]
            total, count = 0.0, 0.0
            for i in range(len(own)):
                rest = values[np.uint64(own[i])] - effects[i]
                total += rest if rest == rest else 0.0
                count += 1.0 if rest == rest else 0.0
            sums[j] += total
            counts[j] += count
    for j in range(len(columns)):
        sums[j] /= max(counts[j], 1.0)
    return sums


@kernel
def _fit_rows(by_column: Floats, rows: Ints, columns: Ints, column_effects: Floats, row_effects: Floats) -> bool:
    """Fill `row_effects` with each row's mean, less the column effects. Returns whether no cell was missing."""
    sums, counts, present = np.zeros(min(len(rows), _TILE)), np.zeros(min(len(rows), _TILE)), 0.0
    for first in range(0, len(rows), _TILE):
        own, effects = rows[first : first + _TILE], row_effects[first : first + _TILE]
        for j in range(len(columns)):
            values, effect = by_column[columns[j]], column_effects[j]
            for i in range(len(own)):
                rest = values[np.uint64(own[i])] - effect
                sums[i] += rest if rest == rest else 0.0
                counts[i] += 1.0 if rest == rest else 0.0
        for i in range(len(own)):
            effects[i] = sums[i] / (counts[i] if counts[i] > 0 else 1.0)
            present += counts[i]
            sums[i] = counts[i] = 0.0
    return present == len(rows) * len(columns)


@kernel
def _squared_residues(
    by_column: Floats,
    rows: Ints,
    columns: Ints,
    row_effects: Floats,
    column_effects: Floats,
    row_means: Floats,
    row_counts: Ints,
) -> tuple[Floats, Ints]:
    """Fill in each row's mean and count. Returns each column's sum and count."""
    sums, counts = np.zeros(min(len(rows), _TILE)), np.zeros(min(len(rows), _TILE))
    column_sums, column_counts = np.zeros(len(columns)), np.zeros(len(columns), dtype=np.int64)
    for first in range(0, len(rows), _TILE):
        own, effects = rows[first : first + _TILE], row_effects[first : first + _TILE]
        for j in range(len(columns)):
            values, effect = by_column[columns[j]], column_effects[j]
            total, count = 0.0, 0.0
            for i in range(len(own)):
                residue = values[np.uint64(own[i])] - effect - effects[i]
                square, seen = (residue * residue, 1.0) if residue == residue else (0.0, 0.0)
                sums[i] += square
                counts[i] += seen
                total += square
                count += seen
            column_sums[j] += total
            column_counts[j] += int(count)
        own_means, own_counts = row_means[first : first + _TILE], row_counts[first : first + _TILE]
        for i in range(len(own)):
            own_means[i], own_counts[i] = sums[i] / (counts[i] if counts[i] > 0 else 1.0), counts[i]
            sums[i] = counts[i] = 0.0
    return column_sums, column_counts


@kernel
def _subtract(by_column: Floats, rows: Ints, columns: Ints, row_effects: Floats, column_effects: Floats) -> None:
    for j in range(len(columns)):
        values, effect = by_column[columns[j]], column_effects[j]
        for i in range(len(rows)):
            values[np.uint64(rows[i])] -= effect + row_effects[i]
