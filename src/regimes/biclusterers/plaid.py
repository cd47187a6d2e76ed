"""The plaid model (Lazzeroni and Owen 2002), fitted by binary least squares (Turner, Bailey and Krzanowski 2005).

The matrix is a background plus layers, each of which adds row and column effects to one block.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from regimes.biclusterers.additive import Additive
from regimes.biclusterers.block import MatrixBlock
from regimes.runtime.arrays import Floats, Ints

_STARTING_ROUNDS = 5
_MEMBERSHIP_ROUNDS = 10
_FEWEST_SHUFFLES = 3


class _Layer(NamedTuple):
    block: MatrixBlock
    size: float
    """The sum of squares that it explains."""


def plaid(
    matrix: Floats,
    rng: np.random.Generator,
    release: float = 0.7,
    shuffles: int = 19,
    back_fits: int = 5,
    row_background: bool = True,
) -> Iterator[MatrixBlock]:
    """Yield layers until one explains no more than a layer found in shuffled residuals.

    A row or column stays in a layer that explains at least `release` of its sum of squares.
    """
    residuals = np.array(matrix.T, dtype=np.float64, order="C")
    row_effects = np.zeros(len(matrix))

    def remove_background() -> None:
        row_effects[:] += _remove_background(residuals, row_background)

    remove_background()
    rounding = 1e-20 * np.nansum(np.square(residuals))
    layers: list[MatrixBlock] = []
    while layer := _search(residuals, rng, release):
        by_chance = islice(_shuffles(residuals, row_effects, row_background, rng), shuffles)
        if layer.size <= rounding or not _beats(layer.size, by_chance, rng, release):
            return
        yield layer.block
        layers.append(layer.block)
        Additive.fit(residuals, layer.block.rows, layer.block.columns).subtract()
        # The fits are linear, so fitting what is left is the same as putting a layer back and fitting it afresh.
        for _ in range(back_fits):
            remove_background()
            for block in layers:
                Additive.fit(residuals, block.rows, block.columns).subtract()


def _remove_background(by_column: Floats, of_rows: bool) -> Floats:
    """Subtract the column effects and, if asked, the row effects. Returns the latter."""
    rows, columns = np.arange(by_column.shape[1]), np.arange(len(by_column))
    fit = (
        Additive.fit(by_column, rows, columns)
        if of_rows
        else Additive.zero(by_column, rows, columns).over_columns(columns)
    )
    fit.subtract()
    return fit.row_effects


def _shuffles(residuals: Floats, row_effects: Floats, of_rows: bool, rng: np.random.Generator) -> Iterator[Floats]:
    """Residuals as they would be with no layer left.

    Each column keeps its own values and spread, and the background is fitted afresh, since taking out row effects
    ties the columns together. A shuffle of all the cells has neither, and lets noise pass for layers.
    """
    spreads = _mean_squares(residuals)
    while True:
        shuffled = residuals + row_effects
        rng.permuted(shuffled, axis=1, out=shuffled)
        _remove_background(shuffled, of_rows)
        shuffled *= np.sqrt(spreads / np.maximum(_mean_squares(shuffled), 1e-300))[:, None]
        yield shuffled


def _mean_squares(by_column: Floats) -> Floats:
    _, margin = Additive.zero(by_column, np.arange(by_column.shape[1]), np.arange(len(by_column))).margins()
    return np.where(margin.counts > 0, margin.misfit, 0.0)


def _beats(size: float, shuffles: Iterable[Floats], rng: np.random.Generator, release: float) -> bool:
    """The permutation test. It ends early once `size` is out of the shuffles' reach."""
    by_chance = []
    for done, shuffled in enumerate(shuffles, 1):
        layer = _search(shuffled, rng, release)
        by_chance.append(layer.size if layer else 0.0)
        if by_chance[-1] >= size:
            return False
        if done >= _FEWEST_SHUFFLES:
            spread = max(max(by_chance) - min(by_chance), 10 * _mean_squares(shuffled).mean())
            if size > max(by_chance) + 10 * spread:
                break
    return True


def _search(residuals: Floats, rng: np.random.Generator, release: float) -> _Layer | None:
    rows, columns = _starting_block(residuals, rng)
    for _ in range(_MEMBERSHIP_ROUNDS):
        new_rows, new_columns = _better_off_inside(Additive.fit(residuals, rows, columns))
        if np.array_equal(new_rows, rows) and np.array_equal(new_columns, columns):
            break
        rows, columns = new_rows, new_columns
    return _pruned(residuals, rows, columns, release)


def _starting_block(residuals: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """2-means on the rows and on the columns. Both start from one singular pair, so that they see the same layer."""
    holes = np.isnan(residuals)
    points = np.where(holes, 0.0, residuals) if holes.any() else residuals
    column_scores = rng.standard_normal(len(points))
    for _ in range(_STARTING_ROUNDS):
        row_scores = column_scores @ points
        column_scores = points @ row_scores
        column_scores /= np.abs(column_scores).max() or 1.0
    return _smaller_cluster(points.T, row_scores), _smaller_cluster(points, column_scores)


def _smaller_cluster(points: Floats, scores: Floats) -> Ints:
    """The smaller of two k-means clusters, unless it is a single point, which no layer can be."""
    inside = scores > scores.mean()
    total = points.sum(axis=0)
    for _ in range(_STARTING_ROUNDS):
        if not 0 < (count := np.count_nonzero(inside)) < len(points):
            break
        inner = inside.astype(np.float64) @ points
        near, far = inner / count, (total - inner) / (len(points) - count)
        before, inside = inside, points @ (near - far) > (near @ near - far @ far) / 2
        if np.array_equal(before, inside):
            break
    clusters = [np.flatnonzero(inside), np.flatnonzero(~inside)]
    return min((cluster for cluster in clusters if len(cluster) > 1), key=len, default=np.arange(len(points)))


def _better_off_inside(fit: Additive) -> tuple[Ints, Ints]:
    """The rows and the columns whose sum of squares the layer lowers. An outsider has no effect of its own."""
    residuals = fit.by_column
    all_rows, all_columns = np.arange(residuals.shape[1]), np.arange(len(residuals))
    if not len(fit.rows) or not len(fit.columns):
        return fit.rows, fit.columns
    row_effects, column_effects = np.zeros(len(all_rows)), np.full(len(all_columns), fit.column_effects.mean())
    row_effects[fit.rows], column_effects[fit.columns] = fit.row_effects, fit.column_effects
    rows_with, _ = Additive(residuals, all_rows, fit.columns, row_effects, fit.column_effects).margins()
    rows_without, _ = Additive.zero(residuals, all_rows, fit.columns).margins()
    _, columns_with = Additive(residuals, fit.rows, all_columns, fit.row_effects, column_effects).margins()
    _, columns_without = Additive.zero(residuals, fit.rows, all_columns).margins()
    return all_rows[rows_with.misfit < rows_without.misfit], all_columns[columns_with.misfit < columns_without.misfit]


def _pruned(residuals: Floats, rows: Ints, columns: Ints, release: float) -> _Layer | None:
    while len(rows) > 1 and len(columns) > 1:
        rows_with, columns_with = Additive.fit(residuals, rows, columns).margins()
        rows_without, columns_without = Additive.zero(residuals, rows, columns).margins()
        # Fitting an effect to each row and column lowers the residue even of noise, by this share.
        freedom = (1 - 1 / len(rows)) * (1 - 1 / len(columns))
        allowed = (1 - release) * freedom
        kept_rows = (rows_with.misfit < allowed * rows_without.misfit) & rows_with.is_covered(len(columns))
        kept_columns = (columns_with.misfit < allowed * columns_without.misfit) & columns_with.is_covered(len(rows))
        if kept_rows.all() and kept_columns.all():
            size = (columns_without.misfit - columns_with.misfit) @ columns_with.counts
            return _Layer(MatrixBlock(rows, columns, columns_with.overall), float(size))
        # Stray rows spoil every column's share, so the side with more members is cleaned first.
        if not kept_rows.all() and (len(rows) >= len(columns) or kept_columns.all()):
            rows = rows[kept_rows]
        else:
            columns = columns[kept_columns]
    return None
