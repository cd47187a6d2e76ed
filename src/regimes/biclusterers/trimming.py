"""Min-max scaling that spikes and fillers cannot flatten.

Normal scores are as safe, but they spread a tight cluster of values over a wide band, and tight clusters are what the
classical methods look for.
"""

import numpy as np

from regimes.engine.scaling import RankScaling
from regimes.runtime.arrays import Floats

_TRIM = 0.01
# A filler leaves a jump in the sorted values that dwarfs the range of all the rest.
_MOST_JUMPS, _JUMP_RATIO, _FEWEST_LEVELS = 3, 10, 6


def trimmed_map(sample: Floats) -> tuple[Floats, Floats]:
    """The knots, and their images, of a rising map that takes the 1% and 99% quantiles of a channel to 0 and 1.

    It is linear, except that a jump to a filler counts only as much as the range of the other values.
    """
    ordered = np.sort(sample[~np.isnan(sample)])
    cut = int(_TRIM * len(ordered))
    if cut and ordered[cut] < ordered[-1 - cut]:
        ordered = ordered[cut:-cut]
    levels = np.unique(ordered)
    if len(levels) < 2:
        level = levels[0] if len(levels) else 0.0
        return np.array([level, level + max(abs(level), 1)]), np.array([0.0, 1.0])
    steps = np.diff(levels)
    longest = np.argsort(steps)[::-1]
    jumps = longest[:0]
    for count in range(min(_MOST_JUMPS, len(levels) - _FEWEST_LEVELS), 0, -1):
        if steps[longest[count - 1]] > _JUMP_RATIO * (rest := steps[longest[count:]].sum()):
            jumps = longest[:count]
            steps[jumps] = rest
            break
    kept = np.unique(np.r_[0, jumps, jumps + 1, len(steps)])
    return levels[kept], np.r_[0, np.cumsum(steps)][kept] / steps.sum()


def trimmed_scaling(sample: Floats) -> RankScaling:
    """Each channel's `trimmed_map`, continued for one more range on each side and flat beyond."""
    maps = []
    for column in sample.T:
        knots, images = trimmed_map(column)
        unit = (np.diff(knots) / np.diff(images)).min()
        below, above = (max(unit, 4 * abs(np.spacing(end))) for end in knots[[0, -1]])
        # The engine's map runs on below its first knot, so the first stretch is level.
        knots = np.r_[knots[0] - 2 * below, knots[0] - below, knots, knots[-1] + above]
        maps.append((knots, np.r_[-1, -1, images, 2]))
    template = RankScaling.of(np.zeros((1, 1)))
    padded_knots = np.full((len(maps), template.knots.shape[1]), np.inf)
    padded_images = np.full(padded_knots.shape, 2.0)
    for channel, (knots, images) in enumerate(maps):
        padded_knots[channel, : len(knots)], padded_images[channel, : len(knots)] = knots, images
    return RankScaling(padded_knots, padded_images)
