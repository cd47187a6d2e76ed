"""A recording seen at one time scale: smoothed block features, in a few directions, in units of their noise."""

from dataclasses import dataclass

import numpy as np

from regimes.finder.features.smoothing import points_of
from regimes.runtime.arrays import Floats, Ints

SCALE_MEASURES = ("points", "step", "noise", "slow_share", "noise_directions", "directions")
_LAG = 3
"""Steps after which two windows share next to no rows."""
_DIRECTIONS = 24
_FEWEST_POINTS = 14


@dataclass(frozen=True, eq=False)
class TimeScale:
    step: int
    """Blocks from one point to the next."""
    points: Floats
    """Points × directions."""
    finer: Floats
    """The same directions with a quarter of the smoothing, as far as the blocks allow."""
    projection: Floats
    """Features × directions: the map from features to points."""
    loadings: Floats
    """Directions × features: the change of the features that goes with a change of the points."""
    weights: Floats
    """For each feature, its steadiness over its noise."""
    steadiness: Floats
    """For each feature, 1, or less if its channel drifts."""
    measures: Floats
    """The `SCALE_MEASURES`, as logarithms."""


def steps_for(n_blocks: int) -> list[int]:
    """From coarse to fine."""
    return [1 << power for power in reversed(range(max(n_blocks // _FEWEST_POINTS, 1).bit_length()))]


def time_scale_of(blocks: Floats, features: Floats, starts: Ints, step: int) -> TimeScale:
    """`blocks` holds centred features, and `features` their points, which are changed in place.

    The features of each channel or pair begin at one of `starts`.
    """
    features -= features.mean(0)
    changes = changes_of(features)
    noise = np.abs(changes).mean(0) ** 2
    weights = noise_weights(noise)
    steadiness = _steadiness(changes * weights, changes_of(features, 4) * weights, starts)
    weights *= steadiness
    projection = weights[:, None] * _main_axes(features, weights)
    projection = projection @ whitening(changes @ projection / np.float32(np.sqrt(2)))
    points = (features @ projection).astype(np.float64)
    loadings = np.linalg.pinv(points.T @ points, 1e-6, hermitian=True).astype(np.float32) @ (
        np.float32(points.T) @ features
    )
    slow, fast = ((each[:: 1 + len(each) // 128] ** 2).mean(0) @ weights**2 + 1e-9 for each in (features, blocks))
    spreads = (_effective_count(changes @ projection), _effective_count(points))
    measures = np.log([min(len(points), 1000), min(step, 4), noise.mean() + 1e-7, slow / fast, *spreads])
    finer = points_of(blocks @ projection, max(step // 4, 1)).astype(np.float64)
    return TimeScale(step, points, finer, projection, loadings, weights, steadiness, measures)


def noise_weights(variances: Floats) -> Floats:
    """One over each feature's noise, with a floor, so that a feature that hardly moves does not rule."""
    return np.asarray(1 / np.sqrt(variances + 0.3 * variances.mean() + 1e-12), dtype=np.float32)


def changes_of(points: Floats, lags: int = 1) -> Floats:
    """Differences between windows that lie just apart, or `lags` times as far, at no more than about 512 places."""
    lag = max(min(lags * min(_LAG, len(points) // 4), len(points) // 2), 1)
    stride = 1 + len(points) // 512
    return points[lag::stride] - points[:-lag:stride] if len(points) > 1 else np.zeros_like(points)


def whitening(noise: Floats) -> Floats:
    """Evens out samples of noise, part of the way. Large ones, such as boundaries, count as no more than usual ones."""
    sizes = np.einsum("ij,ij->i", noise, noise)
    usual = noise * np.sqrt(np.minimum((np.sort(sizes)[len(sizes) * 2 // 3] + 1e-12) / (sizes + 1e-12), 1))[:, None]
    variances, turns = np.linalg.eigh(usual.T @ usual / len(usual))
    return np.asarray(turns / np.sqrt(np.maximum(variances, 0) + variances.mean() + 1e-4), dtype=np.float32)


def _effective_count(points: Floats) -> float:
    """Over how many directions the points spread."""
    scatter = points.T.astype(np.float64) @ points
    return float((np.trace(scatter) ** 2 + 1e-30) / ((scatter**2).sum() + 1e-30))


def _steadiness(near: Floats, far: Floats, starts: Ints) -> Floats:
    """Even between boundaries, a drifting channel keeps moving away, and a steady one does not."""
    quiet = [np.sort(np.add.reduceat(each**2, starts, axis=1), axis=0)[len(each) // 3] for each in (near, far)]
    steadiness = np.minimum((1.2 * quiet[0] + 1e-9) / (quiet[1] + 1e-9), 1) ** 1.5
    return np.repeat(np.maximum(steadiness / steadiness.max(), 1e-3), np.diff(starts, append=near.shape[1]))


def _main_axes(features: Floats, weights: Floats) -> Floats:
    """Of the weighted features, by subspace iteration from a fixed start that does not depend on their order."""
    count = min(_DIRECTIONS, max(len(features) // 3, 1), features.shape[1])
    scores: Floats = np.random.default_rng(0).standard_normal(
        (len(features), min(count + 8, len(features))), np.float32
    )
    for _ in range(3):
        axes = _orthonormal(weights[:, None] * (features.T @ scores))
        scores = features @ (weights[:, None] * axes)
    return np.asarray(axes @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, :count])


def _orthonormal(columns: Floats) -> Floats:
    columns = columns.astype(np.float64)
    sizes, turns = np.linalg.eigh(columns.T @ columns)
    return np.asarray(columns @ (turns / np.sqrt(np.maximum(sizes, 0) + 1e-12 * sizes[-1] + 1e-30)), dtype=np.float32)
