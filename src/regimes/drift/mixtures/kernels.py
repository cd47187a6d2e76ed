"""The hot loops. Points are features × rows of float32, so that each loop runs along the rows in vector registers."""

import numpy as np

from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

_TILE = 512


@kernel
def fill_distances(points: Floats, centres: Floats, whiteners: Floats, distances: Floats) -> None:
    """‖W (x − centre)‖² for each centre and its lower-triangular W. Zeros in W cost nothing."""
    width, n_rows = points.shape
    scratch = np.empty(_TILE, dtype=np.float32)
    for start in range(0, n_rows, _TILE):
        stop = min(start + _TILE, n_rows)
        whitened = scratch[: stop - start]
        for k in range(len(centres)):
            total = distances[k, start:stop]
            for i in range(width):
                own, centre, factor = points[i, start:stop], centres[k, i], whiteners[k, i, i]
                for row in range(own.size):
                    whitened[row] = factor * (own[row] - centre)
                for j in range(i):
                    other, centre, factor = points[j, start:stop], centres[k, j], whiteners[k, i, j]
                    if factor != 0:
                        for row in range(other.size):
                            whitened[row] += factor * (other[row] - centre)
                for row in range(total.size):
                    total[row] += whitened[row] * whitened[row]


@kernel
def add_moments(points: Floats, weights: Floats, centres: Floats, first: Floats, second: Floats) -> None:
    """Add Σ w (x − centre) to `first` and Σ w (x − centre)(x − centre)ᵀ to the lower triangle of `second`."""
    width, n_rows = points.shape
    scratch = np.empty(_TILE, dtype=np.float32)
    for start in range(0, n_rows, _TILE):
        stop = min(start + _TILE, n_rows)
        weighted = scratch[: stop - start]
        for k in range(len(centres)):
            weight = weights[k, start:stop]
            for i in range(width):
                own, centre, total = points[i, start:stop], centres[k, i], np.float32(0)
                for row in range(own.size):
                    weighted[row] = weight[row] * (own[row] - centre)
                    total += weighted[row]
                first[k, i] += total
                for j in range(i + 1):
                    other, centre, total = points[j, start:stop], centres[k, j], np.float32(0)
                    for row in range(other.size):
                        total += weighted[row] * (other[row] - centre)
                    second[k, i, j] += total


@kernel
def fill_holes(
    points: Floats, rows: Ints, patterns: Ints, gains: Floats, holes: Ints, centre: Floats, filled: Floats
) -> None:
    """Write into `filled` the conditional means of the values that `rows` lack.

    `holes` lists each pattern's missing features, ending at -1, and `gains` regresses them on the others.
    """
    width = len(centre)
    offsets = np.empty(width, dtype=np.float32)
    for at in range(rows.size):
        row, pattern = rows[at], patterns[at]
        for j in range(width):
            offset = points[j, row] - centre[j]
            offsets[j] = offset if offset == offset else 0
        for i in holes[pattern]:
            if i < 0:
                break
            total = centre[i]
            for j in range(width):
                total += gains[pattern, i, j] * offsets[j]
            filled[i, row] = total


@kernel
def invert_within_band(factor: Floats, inverse: Floats) -> None:
    """The entries of (L Lᵀ)⁻¹ inside the band of L, by Takahashi's recursion. Entry [j, d] is row j + d, column j."""
    size, band = factor.shape
    sums = np.empty(band)
    for column in range(size - 1, -1, -1):
        reach = min(band, size - column)
        below = factor[column]
        for d in range(reach):
            sums[d] = 0.0
        for d in range(1, reach):
            known = inverse[column + d]
            total = known[0] * below[d]
            for e in range(1, reach - d):
                total += known[e] * below[d + e]
                sums[d + e] += known[e] * below[d]
            sums[d] += total
        own = 1.0 / below[0]
        for d in range(1, reach):
            inverse[column, d] = -sums[d] / below[0]
            own -= below[d] * inverse[column, d]
        inverse[column, 0] = own / below[0]
