"""How alike each two segments are in each channel, against what their noise alone would give."""

from dataclasses import dataclass

import numpy as np

from regimes.engine.passes import add_runs
from regimes.runtime.arrays import Floats, Ints

_DIRECTIONS = 3
"""In which a channel's segments differ most: about its level, spread and shape. More would add only noise."""
_TOLERANCE = 0.002
"""The share of the variance between all segments that those of one regime may have beyond their noise."""


@dataclass(frozen=True, eq=False)
class Likeness:
    """Channels × segments × segments."""

    over_noise: Floats
    """The squared distance over what noise gives, so about 1 for two stretches of the same behaviour."""
    over_usual: Floats
    """The same over the channel's median."""


def likeness_of(blocks: Floats, channels: Ints, starts: Ints, stops: Ints) -> Likeness:
    """`channels` is channels × their features among those of `blocks`. Each segment has at least two blocks."""
    cuts = np.column_stack([starts, (starts + stops) // 2, stops]).ravel()
    halves = (add_runs(blocks, cuts) / np.maximum(np.diff(cuts), 1)[:, None])[:, channels].swapaxes(0, 1)
    first, second = halves[:, ::3], halves[:, 1::3]
    # The two halves of a segment differ by twice the error of its mean, however long the noise's memory.
    means, errors = (first + second) / 2, (first - second) / 2
    noise = (errors**2).mean(1, keepdims=True)
    weights = 1 / np.sqrt(noise + 0.3 * noise.mean(2, keepdims=True) + 1e-12)
    spread = (means - means.mean(1, keepdims=True)) * weights
    turns = np.linalg.eigh(spread @ spread.mT)[1][:, :, -_DIRECTIONS:]
    axes = weights.mT * (spread.mT @ turns)
    axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-30
    means, errors = means @ axes, errors @ axes

    along = np.hstack(
        [blocks[:, own[0] : own[-1] + 1] @ each for own, each in zip(channels, axes.astype(np.float32), strict=True)]
    )
    counts, ends = (stops - starts)[:, None], cuts.reshape(-1, 3)[:, ::2].ravel()
    scatter = add_runs(along**2, ends)[::2] / counts - (add_runs(along, ends)[::2] / counts) ** 2
    scatter = (np.maximum(scatter, 0) + 0.2 * np.abs(scatter).mean(0) + 1e-12) / counts
    scatter = scatter.reshape(len(starts), len(channels), -1).swapaxes(0, 1)
    variances = scatter * (errors**2 / scatter).mean(1, keepdims=True)

    between = means.var(1, keepdims=True) + 1e-12
    shares = np.maximum(1 - 2 * variances.mean(1, keepdims=True) / between, 0.02)
    squares = (means[:, :, None] - means[:, None]) ** 2
    expected = variances[:, :, None] + variances[:, None] + _TOLERANCE * between[:, None]
    over_noise = (squares / expected * (shares / shares.sum(2, keepdims=True))[:, None]).sum(3)
    return Likeness(over_noise, over_noise / (np.median(over_noise, axis=(1, 2), keepdims=True) + 1e-12))
