"""Continuous values as the discrete states that xMotifs and Quest need, and the ones that Bimax needs."""

import numpy as np

from regimes.biclusterers.trimming import trimmed_map
from regimes.engine.sampling import SAMPLE_ROWS, spread_rows
from regimes.runtime.arrays import Bools, Floats, Ints

MISSING = 0


def discretise(matrix: Floats, levels: int = 10, binning: str = "width") -> Ints:
    """States from 1 to `levels`, and 0 where a value is missing.

    A matrix with no more than `levels` distinct values is discrete already, and each is a state.
    """
    sample = matrix[spread_rows(len(matrix), SAMPLE_ROWS)]
    if len(_distinct(sample[:100])) <= levels and len(distinct := _distinct(matrix)) <= levels:
        cuts = [distinct[:-1]] * matrix.shape[1]
    elif binning == "shared":
        cuts = [np.linspace(np.nanmin(matrix), np.nanmax(matrix), levels + 1)[1:-1]] * matrix.shape[1]
    else:
        cuts = [_cuts(_present(part, column), levels, binning) for part, column in zip(sample.T, matrix.T, strict=True)]
    states = np.empty(matrix.shape[::-1], dtype=np.uint8)
    for column, state, column_cuts in zip(matrix.T, states, cuts, strict=True):
        values = np.ascontiguousarray(column)
        state[:] = ~np.isnan(values)
        for cut in column_cuts:
            state += (values > cut).view(np.uint8)
    return states.T


def binarise(matrix: Floats, quantile: float = 0.5) -> Bools:
    """Whether each value lies above its column's `quantile`, or at the column's top where none lies above.

    A matrix of zeros and ones stays as it is.
    """
    if is_binary(matrix):
        return np.asarray(matrix == 1)
    ones = np.zeros(matrix.shape[::-1], dtype=bool)
    for column, high in zip(matrix.T, ones, strict=True):
        values = np.ascontiguousarray(column)
        if len(present := values[~np.isnan(values)]):
            cut = np.quantile(present, quantile, method="lower", overwrite_input=True)
            high[:] = values > cut if present.max() > cut or present.min() == cut else values == cut
    return ones.T


def is_binary(matrix: Floats) -> bool:
    for part in (matrix[:100], matrix):
        others = part.size - np.count_nonzero(part == 0) - np.count_nonzero(part == 1)
        if others and others > np.count_nonzero(np.isnan(part)):
            return False
    return True


def _distinct(values: Floats) -> Floats:
    distinct: Floats = np.unique(values)
    return distinct[~np.isnan(distinct)]


def _present(sample: Floats, column: Floats) -> Floats:
    """The sampled values of a column, or all its values if the sample shows fewer than two different ones."""
    chosen = sample if np.fmin.reduce(sample) < np.fmax.reduce(sample) else column
    return chosen[~np.isnan(chosen)]


def _cuts(values: Floats, levels: int, binning: str) -> Floats:
    if not len(values):
        return values
    if binning == "quantile":
        return np.asarray(np.quantile(values, np.arange(1, levels) / levels))
    knots, images = trimmed_map(values)
    return np.asarray(np.interp(np.arange(1, levels) / levels, images, knots))
