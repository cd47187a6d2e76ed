"""The plainest view of the rows: each channel's level, or the size of its increments, in a block of one row or more."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from regimes.engine.passes import Chunk
from regimes.finder.features.moments import FeatureLayout
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

_FARTHEST = 30.0
"""In units. Further values are drawn in to here, so that a filler cannot swamp a mean."""


@dataclass(frozen=True, eq=False)
class LevelEncoder:
    """Turns the values of a chunk into a count and a sum for each block and channel."""

    offsets: Floats
    units: Floats
    least_steps: Floats
    """Positive for a total or a price, which is judged by the logarithm of this plus the size of its increment."""
    relative: Bools
    """For a price, whose increments are those of its logarithm."""
    copies: Ints
    """Channels that repeat others, perhaps in other units."""
    originals: Ints

    history = 1
    ahead = 0

    @classmethod
    def of(cls, sample: Floats, least_steps: Floats, relative: Bools, copies: Ints, originals: Ints) -> Self:
        """Scaled so that the usual values of `sample`, rows × channels, span about four units."""
        judged = _judged(sample, least_steps, relative)
        ordered, last = np.sort(judged.T), np.maximum(np.isfinite(judged).sum(0) - 1, 0)[:, None]
        places = np.rint(last * np.array([0, 0.025, 0.5, 0.975, 1])).astype(np.int64)
        lowest, low, middle, high, highest = np.nan_to_num(np.take_along_axis(ordered, places, 1)).T
        rounding = 1e-9 * np.abs(middle)
        spans = np.where(high - low > rounding, high - low, highest - lowest)
        units = np.where(spans > rounding, spans / 4, np.maximum(rounding, 1e-300) * 1e3)
        return cls(middle, units, least_steps, relative, copies, originals)

    @property
    def n_channels(self) -> int:
        return len(self.units)

    def usual_step(self, channel: int, level: float) -> float:
        """The size of increment, in the user's unit or as a share, that gives a total or a price this scaled level."""
        least = float(self.least_steps[channel])
        step = float(np.exp(level * self.units[channel] + self.offsets[channel])) - least
        return step if step > 0.1 * least else 0.0

    def scaled(self, values: Floats, gaps: Ints) -> Floats:
        """Rows × channels. An increment is missing in the first row, and after a gap."""
        judged = _judged(values, self.least_steps, self.relative, gaps)
        scaled = np.empty(values.shape, dtype=np.float32)
        _standardise(np.ascontiguousarray(judged, np.float64), self.offsets, self.units, _FARTHEST, scaled)
        return scaled

    def each_row(self, values: Floats, chunk: Chunk) -> Floats:
        """Rows × channels, for the chunk's own rows."""
        return self.scaled(values, chunk.gaps)[chunk.edges[0] :]

    def __call__(self, values: Floats, chunk: Chunk) -> Floats:
        scaled = self.scaled(values[: chunk.edges[-1]], chunk.gaps[chunk.gaps < chunk.edges[-1]])
        known = scaled == scaled
        # An empty block's edge would be taken for its one row, so a row of zeros stands behind the rest.
        both = np.pad(np.stack([known, np.where(known, scaled, 0)], axis=2), ((0, 1), (0, 0), (0, 0)))
        totals = np.add.reduceat(both.reshape(len(both), -1), chunk.edges[:-1])
        return np.asarray(totals * (np.diff(chunk.edges) > 0)[:, None])

    @cached_property
    def layout(self) -> FeatureLayout:
        channels = np.arange(self.n_channels)
        return FeatureLayout(2 * channels + 1, 2 * channels, channels, np.full(len(channels), -1), 1 + 0 * channels)


def _judged(values: Floats, least_steps: Floats, relative: Bools, gaps: Ints | None = None) -> Floats:
    """`values`, with the size of the increments in place of each total or price."""
    summed = np.flatnonzero(least_steps)
    if not len(summed):
        return values
    judged = np.array(values, dtype=np.float64)
    judged[:, relative] = np.log(np.maximum(judged[:, relative], 1e-300))
    steps = np.diff(judged[:, summed], axis=0, prepend=np.nan)
    if gaps is not None:
        steps[gaps] = np.nan
    judged[:, summed] = np.log(np.abs(steps) + least_steps[summed])
    return judged


@kernel
def _standardise(values: Floats, offsets: Floats, units: Floats, farthest: float, scaled: Floats) -> None:
    for row in range(len(values)):
        for channel in range(len(offsets)):
            level = (values[row, channel] - offsets[channel]) / units[channel]
            scaled[row, channel] = farthest if level > farthest else -farthest if level < -farthest else level
