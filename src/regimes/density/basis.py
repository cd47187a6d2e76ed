"""The Gaussian basis φ, tabulated. With it, LSDD(a, b) = ‖mean φ(a) − mean φ(b)‖²."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.density.lsdd import axis_weights, bumps, eigenbasis
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

_STEPS_PER_SIGMA = 16
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Basis:
    """Functions of one scaled value, tabulated on an even grid. Values beyond the grid count as its ends."""

    low: float
    step: float
    table: Floats
    """Components × grid points, float32."""

    @classmethod
    def gaussian(cls, centres: Floats, sigma: float, ridge: float, low: float, high: float) -> Self:
        grid = grid_for(sigma, low, high)
        eigenvalues, axes = eigenbasis(centres, sigma)
        table = (bumps(grid, centres, sigma) @ (axes * axis_weights(eigenvalues, ridge))).T
        energy = (table**2).max(1)
        return cls.tabulated(grid, table[energy > _NEGLIGIBLE * energy.max()])

    @classmethod
    def tabulated(cls, grid: Floats, table: Floats) -> Self:
        return cls(float(grid[0]), float(grid[1] - grid[0]), np.array(table, dtype=np.float32, order="C"))

    def add_up(self, values: Floats, edges: Ints, sums: Floats) -> None:
        """Fill `sums` (blocks × at least components + 2) from float32 `values`, skipping NaN.

        A block's entry is its count, the count of values at or beyond the ends of the grid, then the sums.
        """
        _add_up(values, edges, np.float32(self.low), np.float32(1 / self.step), self.table, sums)


def grid_for(sigma: float, low: float, high: float) -> Floats:
    return np.linspace(low, high, int(np.ceil((high - low) / sigma * _STEPS_PER_SIGMA)) + 1)


@kernel
def _add_up(values: Floats, edges: Ints, low: np.float32, per_step: np.float32, table: Floats, sums: Floats) -> None:
    """Bin each block linearly, then weigh the table by the bins that it touched."""
    top = np.float32(table.shape[1] - 1)
    bins = np.zeros(table.shape[1] + 1, dtype=np.float32)
    for block in range(edges.size - 1):
        count, beyond = 0, 0
        first, last = np.uint32(table.shape[1]), np.uint32(0)
        for value in values[edges[block] : edges[block + 1]]:
            place = (value - low) * per_step
            if not (np.float32(0.01) < place < top - np.float32(0.01)):
                if np.isnan(place):
                    continue
                beyond += 1
                place = top if place > 1 else np.float32(0)
            left = np.uint32(place)
            share = place - np.float32(left)
            bins[left] += np.float32(1) - share
            bins[left + np.uint32(1)] += share
            first, last = min(first, left), max(last, left)
            count += 1
        sums[block, 0], sums[block, 1] = count, beyond
        stop = min(np.int64(last) + 2, table.shape[1])
        touched = bins[first:stop]
        for component in range(table.shape[0]):
            weights = table[component, first:stop]
            total = np.float32(0)
            for i in range(touched.size):
                total += touched[i] * weights[i]
            sums[block, 2 + component] = total
        touched[:] = 0
