"""Cheng and Church (2000): blocks whose mean squared residue H is at most δ, by deleting and adding nodes."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from regimes.biclusterers.additive import Additive, Margin
from regimes.biclusterers.block import MatrixBlock
from regimes.runtime.arrays import Floats, Ints

# As published, multiple deletion leaves a side alone once it is this short.
MULTIPLE_ABOVE = 100
# Deleting one at a time takes quadratic time, so above this many rows or cells a step takes the worst hundredth.
SINGLE_UP_TO, SINGLE_UP_TO_CELLS = 2000, 100_000
AUTOMATIC_DELTA = 0.05
"""The default δ, as a share of the whole matrix's H."""


class _Scored(NamedTuple):
    fit: Additive
    by_row: Margin
    by_column: Margin
    residue: float

    @classmethod
    def of(cls, by_column: Floats, rows: Ints, columns: Ints) -> Self:
        """The block, less the rows and columns in which too much is missing to judge them."""
        while True:
            fit = Additive.fit(by_column, rows, columns)
            row_margin, column_margin = fit.margins()
            if min(len(rows), len(columns)) >= 2 and column_margin.counts.min() == len(rows):
                return cls(fit, row_margin, column_margin, row_margin.overall)
            if (empty := row_margin.counts < 2).any():
                rows = rows[~empty]
            elif not (covered := column_margin.is_covered(len(rows))).all():
                columns = columns[covered]
            elif not (covered := row_margin.is_covered(len(columns))).all():
                rows = rows[covered]
            else:
                return cls(fit, row_margin, column_margin, row_margin.overall)

    @property
    def area(self) -> int:
        return len(self.fit.rows) * len(self.fit.columns)

    def keeping(self, rows: Ints | None = None, columns: Ints | None = None) -> "_Scored":
        fit = self.fit
        return self.of(fit.by_column, fit.rows if rows is None else rows, fit.columns if columns is None else columns)


def cheng_church(
    matrix: Floats, delta: float | None = None, alpha: float = 1.5, addition: bool = True, as_biclust: bool = False
) -> Iterator[MatrixBlock]:
    """Yield blocks of at least 2 × 2 with H ≤ `delta`, each from the rows that the earlier ones left.

    Multiple deletion takes out everything that fits more than `alpha` times worse than the block's H. With
    `as_biclust`, a block that needed single deletion skips the addition step, as R's biclust is seen to do.
    """
    by_column = np.ascontiguousarray(matrix.T, dtype=np.float64)
    free = np.ones(len(matrix), dtype=bool)
    columns = np.arange(len(by_column))
    block = _Scored.of(by_column, np.flatnonzero(free), columns)
    # An exactly additive block has a residue of rounding errors, which must not count against it.
    rounding = 1e-26 * (np.square(block.fit.column_effects).max(initial=0) + block.residue)
    delta = max(AUTOMATIC_DELTA * block.residue if delta is None else delta, rounding)
    while True:
        rough = _delete_many(block, delta, alpha)
        block = _delete_singly(rough, delta)
        if not len(block.fit.rows):
            return
        if addition and (block is rough or not as_biclust):
            block = _add(block, np.flatnonzero(free), delta, rounding)
        yield MatrixBlock(block.fit.rows, block.fit.columns, block.residue)
        free[block.fit.rows] = False
        block = _Scored.of(by_column, np.flatnonzero(free), columns)


def _delete_many(block: _Scored, delta: float, alpha: float) -> _Scored:
    while block.residue > delta:
        before = block
        kept = block.by_row.misfit <= alpha * block.residue
        if len(kept) > MULTIPLE_ABOVE and 2 <= np.count_nonzero(kept) < len(kept):
            block = block.keeping(rows=block.fit.rows.compress(kept))
        kept = block.by_column.misfit <= alpha * block.residue
        if len(kept) > MULTIPLE_ABOVE and 2 <= np.count_nonzero(kept) < len(kept):
            block = block.keeping(columns=block.fit.columns[kept])
        if block is before:
            break
    return block


def _delete_singly(block: _Scored, delta: float) -> _Scored:
    while block.residue > delta:
        rows, columns = block.fit.rows, block.fit.columns
        row_misfit, column_misfit = block.by_row.misfit, block.by_column.misfit
        large = block.area > SINGLE_UP_TO_CELLS
        if len(columns) > 2 and (column_misfit.max() > row_misfit.max() or len(rows) == 2):
            block = block.keeping(columns=_without_worst(columns, column_misfit, large))
        else:
            block = block.keeping(rows=_without_worst(rows, row_misfit, large or len(rows) > SINGLE_UP_TO))
    return block


def _without_worst(members: Ints, misfit: Floats, many: bool) -> Ints:
    count = len(members) // 100 if many else 1
    return np.delete(members, np.argpartition(misfit, -count)[-count:] if count > 1 else misfit.argmax())


def _add(block: _Scored, free_rows: Ints, delta: float, rounding: float) -> _Scored:
    """Add the columns, then the rows, that fit no worse than the block does, until there are none."""
    all_columns = np.arange(len(block.fit.by_column))
    while True:
        before = block
        _, margin = block.fit.over_columns(all_columns).margins()
        fits = (margin.misfit <= block.residue + rounding) & margin.is_covered(len(block.fit.rows))
        fits[block.fit.columns] = True
        block = _grown(block, block.fit.rows, all_columns[fits], delta)
        margin, _ = block.fit.over_rows(free_rows).margins()
        fits = (margin.misfit <= block.residue + rounding) & margin.is_covered(len(block.fit.columns))
        fits[np.searchsorted(free_rows, block.fit.rows)] = True
        block = _grown(block, free_rows[fits], block.fit.columns, delta)
        if block is before:
            return block


def _grown(block: _Scored, rows: Ints, columns: Ints, delta: float) -> _Scored:
    """Growing cannot raise the H of a complete block, but with missing cells it has to be checked."""
    if len(rows) * len(columns) == block.area:
        return block
    grown = block.keeping(rows, columns)
    return grown if grown.area > block.area and grown.residue <= delta else block
