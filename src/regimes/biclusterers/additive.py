"""A block as row effects plus column effects, which both Cheng-Church and Plaid fit. Missing cells are skipped."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

# One sweep of column means and row means is exact on a complete block. With holes, each sweep cuts the error by
# about the share of the cells that are missing.
_SWEEPS_WITH_HOLES = 4


class Margin(NamedTuple):
    """For each row, or each column, of a block."""

    misfit: Floats
    """The mean squared residue."""
    counts: Floats
    """The cells that have a value."""

    def is_covered(self, length: int) -> Bools:
        """Whether enough of the `length` cells have a value to tell: half of them, and at least two."""
        return self.counts >= max(2, length / 2)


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
            row_effects, complete = _row_means(by_column, rows, columns, column_effects)
            if complete:
                break
        return cls(by_column, rows, columns, row_effects, column_effects)

    @classmethod
    def zero(cls, by_column: Floats, rows: Ints, columns: Ints) -> Self:
        """No effects, so that the residues are the values."""
        return cls(by_column, rows, columns, np.zeros(len(rows)), np.zeros(len(columns)))

    def over_rows(self, rows: Ints) -> "Additive":
        """The same column effects on other rows, each with its best effect."""
        effects, _ = _row_means(self.by_column, rows, self.columns, self.column_effects)
        return Additive(self.by_column, rows, self.columns, effects, self.column_effects)

    def over_columns(self, columns: Ints) -> "Additive":
        """The same row effects on other columns, each with its best effect."""
        effects = _column_means(self.by_column, self.rows, columns, self.row_effects)
        return Additive(self.by_column, self.rows, columns, self.row_effects, effects)

    def margins(self) -> tuple[Margin, Margin]:
        """How well the effects fit each row, and each column."""
        row_sums, row_counts, column_sums, column_counts = _squared_residues(
            self.by_column, self.rows, self.columns, self.row_effects, self.column_effects
        )
        return (
            Margin(row_sums / np.maximum(row_counts, 1), row_counts),
            Margin(column_sums / np.maximum(column_counts, 1), column_counts),
        )

    def subtract(self) -> None:
        """Leave the residues in the matrix, in place."""
        _subtract(self.by_column, self.rows, self.columns, self.row_effects, self.column_effects)


def mean_misfit(margin: Margin) -> float:
    """The mean squared residue of the whole block, Cheng and Church's H."""
    return float(margin.misfit @ margin.counts / max(margin.counts.sum(), 1))


@kernel
def _column_means(by_column: Floats, rows: Ints, columns: Ints, row_effects: Floats) -> Floats:
    means = np.zeros(len(columns))
    for j in range(len(columns)):
        values = by_column[columns[j]]
        total, count = 0.0, 0.0
        for i in range(len(rows)):
            rest = values[np.uint64(rows[i])] - row_effects[i]
            total += rest if rest == rest else 0.0
            count += rest == rest
        means[j] = total / max(count, 1.0)
    return means


@kernel
def _row_means(by_column: Floats, rows: Ints, columns: Ints, column_effects: Floats) -> tuple[Floats, bool]:
    """The means, and whether no cell was missing."""
    means, counts = np.zeros(len(rows)), np.zeros(len(rows))
    for j in range(len(columns)):
        values, effect = by_column[columns[j]], column_effects[j]
        for i in range(len(rows)):
            rest = values[np.uint64(rows[i])] - effect
            means[i] += rest if rest == rest else 0.0
            counts[i] += rest == rest
    present = 0.0
    for i in range(len(rows)):
        means[i] /= max(counts[i], 1.0)
        present += counts[i]
    return means, present == len(rows) * len(columns)


@kernel
def _squared_residues(
    by_column: Floats, rows: Ints, columns: Ints, row_effects: Floats, column_effects: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    row_sums, row_counts = np.zeros(len(rows)), np.zeros(len(rows))
    column_sums, column_counts = np.zeros(len(columns)), np.zeros(len(columns))
    for j in range(len(columns)):
        values, effect = by_column[columns[j]], column_effects[j]
        total, count = 0.0, 0.0
        for i in range(len(rows)):
            residue = values[np.uint64(rows[i])] - effect - row_effects[i]
            square = residue * residue if residue == residue else 0.0
            row_sums[i] += square
            row_counts[i] += residue == residue
            total += square
            count += residue == residue
        column_sums[j], column_counts[j] = total, count
    return row_sums, row_counts, column_sums, column_counts


@kernel
def _subtract(by_column: Floats, rows: Ints, columns: Ints, row_effects: Floats, column_effects: Floats) -> None:
    for j in range(len(columns)):
        values, effect = by_column[columns[j]], column_effects[j]
        for i in range(len(rows)):
            values[np.uint64(rows[i])] -= effect + row_effects[i]
