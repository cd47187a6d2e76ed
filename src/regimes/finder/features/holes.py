"""Block features without holes, for learning. Labelling needs none of this: it leaves missing features out."""

import numpy as np

from regimes.runtime.arrays import Bools, Floats
from regimes.runtime.kernels import kernel

_SELDOM_MISSING = 0.05


def long_hole(block: int) -> int:
    """The most blocks of `block` rows that can be missing without making a hole that is left unassigned."""
    return max(4, 32 // block)


def learnable(levels: Floats, short: int) -> Bools:
    """The blocks to learn from: those outside holes of more than `short` blocks, if that leaves half of them.

    `levels` is blocks × channels, NaN where a channel has no value.
    """
    missing = np.isnan(levels)
    present = ~missing.all(1)
    totals = np.cumsum(np.pad(missing, ((1, 0), (0, 0))), axis=0)
    begins = totals[short + 1 :] - totals[: -short - 1] > short
    # A channel that is missing so often cannot be waited for: a whole regime may pass without it.
    begins = begins[:, missing[present].mean(0) < _SELDOM_MISSING].any(1)
    whole = present & (np.convolve(begins, np.ones(short + 1))[: len(levels)] == 0) if len(begins) else present
    return np.asarray(whole if 2 * whole.sum() >= present.sum() else present)


@kernel
def fill_holes(means: Floats) -> None:
    """Mirror each feature's nearest blocks into its holes, which keeps its spread as well as its level."""
    n, width = means.shape
    holed = np.zeros(width, dtype=np.bool_)
    for block in range(n):
        for feature in range(width):
            holed[feature] |= means[block, feature] != means[block, feature]
    known = np.zeros(n, dtype=np.int64)
    for feature in range(width):
        if not holed[feature]:
            continue
        count = 0
        for block in range(n):
            known[count] = block
            count += means[block, feature] == means[block, feature]
        after = 0
        for block in range(n):
            if after < count and known[after] == block:
                after += 1
            elif count == 0:
                means[block, feature] = 0.0
            else:
                back = block - known[after - 1] if after > 0 else n
                on = known[after] - block if after < count else n
                source = max(after - 1 - (back - 1) % 16, 0) if back <= on else min(after + (on - 1) % 16, count - 1)
                means[block, feature] = means[known[source], feature]
