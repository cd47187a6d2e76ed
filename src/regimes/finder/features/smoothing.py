"""Smoothing of block features: one point for each step of some blocks."""

import numpy as np

from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel

_WIDTH = 0.8
"""Of the Gaussian window, in steps. A box would let a rhythm leak through as a slow beat."""
SPAN = 5
"""Steps that a window covers: its own, and two on each side."""
POINTS_A_SAMPLE = 2 * np.sqrt(np.pi) * _WIDTH
"""Windows overlap, so it takes this many points to hold one independent sample."""


def points_of(blocks: Floats, step: int) -> Floats:
    """Points × features of a whole run of blocks."""
    return some_points(blocks, step, range(-(-len(blocks) // step)), 0, len(blocks))


def some_points(blocks: Floats, step: int, points: range, first_block: int, n_blocks: int) -> Floats:
    """Some of the points of a run of `n_blocks`, of which `blocks` are those from `first_block` on."""
    weights = np.exp(-0.5 * ((np.arange(SPAN * step) - (SPAN * step - 1) / 2) / (_WIDTH * step)) ** 2)
    weights -= weights[0] * (step > 1)
    # A window that an end cuts off lets a rhythm leak through, which would pass for an episode. So it stops short.
    starts = np.arange(points.start - 2, points.stop - 2) * step
    starts = np.maximum(np.minimum(starts, n_blocks + step // 2 - len(weights)), -(step // 2))
    return _weighted_means(blocks, starts, (weights / weights.sum()).astype(np.float32), first_block, n_blocks)


@kernel
def _weighted_means(blocks: Floats, starts: Ints, weights: Floats, first_block: int, n_blocks: int) -> Floats:
    """Blocks are mirrored at both ends. A feature is NaN where most of its window is."""
    points = np.zeros((len(starts), blocks.shape[1]), dtype=np.float32)
    seen, zero = np.zeros(blocks.shape[1], dtype=np.float32), np.float32(0)
    for point in range(len(starts)):
        out = points[point]
        seen[:] = zero
        for offset in range(len(weights)):
            at = (starts[point] + offset) % (2 * n_blocks)
            row, weight = blocks[min(at, 2 * n_blocks - 1 - at) - first_block], weights[offset]
            for feature in range(len(out)):
                known = row[feature] == row[feature]
                out[feature] += weight * row[feature] if known else zero
                seen[feature] += weight if known else zero
        for feature in range(len(out)):
            out[feature] = out[feature] / seen[feature] if seen[feature] > np.float32(0.2) else np.float32(np.nan)
    return points


class Smoother:
    """`points_of`, for blocks that come a few at a time."""

    def __init__(self, step: int) -> None:
        self._step, self._held = step, np.zeros((0, 0), dtype=np.float32)
        self._n_blocks = self._n_points = 0

    def push(self, blocks: Floats) -> Floats:
        """The points whose windows are now complete."""
        self._held = np.concatenate([self._held, blocks]) if len(self._held) else blocks
        self._n_blocks += len(blocks)
        steps = self._n_blocks // self._step
        return self._points(steps - 2 if steps >= SPAN else 0)

    def flush(self) -> Floats:
        return self._points(-(-self._n_blocks // self._step))

    def _points(self, stop: int) -> Floats:
        wanted, self._n_points = range(self._n_points, stop), stop
        if not wanted:
            return self._held[:0]
        points = some_points(self._held, self._step, wanted, self._n_blocks - len(self._held), self._n_blocks)
        self._held = self._held[-(SPAN + 1) * self._step :]
        return points
