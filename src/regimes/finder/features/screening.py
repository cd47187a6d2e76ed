"""Which channels and couplings change at all. The others are left out, so that they cannot move a result."""

import numpy as np

from regimes.finder.features.moments import FeatureLayout
from regimes.runtime.arrays import Bools, Floats, Ints

_LAG = 4
_EXCESS = 2.2
"""White noise stays below this, in all but about one channel in a thousand."""


def changing(points_by_step: dict[int, Floats], layout: FeatureLayout, reaches: Ints) -> Bools:
    """For each channel and pair, whether its centred features vary beyond their noise at some time scale.

    `reaches` gives, for each feature, the blocks over which its view alone makes neighbours alike.
    """
    starts = layout.starts
    highest = np.zeros(len(starts))
    for step, points in points_by_step.items():
        if len(points) <= 2 * _LAG:
            continue
        changes = points[_LAG:] - points[:-_LAG]
        noise, counted = np.einsum("ij,ij->j", changes, changes) / (2 * len(changes)), reaches <= step
        spread = np.einsum("ij,ij->j", points, points) / len(points)
        usual = np.add.reduceat(noise, starts) / np.diff(starts, append=len(noise))
        weights = counted / (noise + 0.3 * usual[layout.groups] + 1e-12)
        ratio = (np.add.reduceat(spread * weights, starts) + 1e-9) / (np.add.reduceat(noise * weights, starts) + 1e-9)
        # A channel's features overlap: they hold about the root of their number in independent ones.
        errors = 3 / np.sqrt(len(points) * np.sqrt(np.maximum(np.add.reduceat(counted, starts), 1)))
        highest = np.maximum(highest, np.log(ratio) / errors)
    return highest > _EXCESS
