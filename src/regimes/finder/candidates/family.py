"""The form in which every source of candidates hands them over."""

from dataclasses import dataclass

import numpy as np

from regimes.finder.candidates.level_views import LevelView
from regimes.finder.candidates.time_scales import TimeScale
from regimes.finder.features.blocks import Blocks
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Family:
    """Labellings of the same segments, at one time scale or in one view of the levels."""

    origin: TimeScale | LevelView
    blocks: Blocks
    edges: Ints
    """Of the segments, in kept blocks."""
    groups: Ints
    """Candidates × segments: each segment's group, or -1."""
    names: tuple[str, ...]
    measures: Floats
    """Candidates × `names`."""

    def labels(self, candidate: int) -> Ints:
        """For each kept block."""
        return np.repeat(self.groups[candidate].astype(np.int64), np.diff(self.edges))

    def segments_at(self, rows: Ints) -> Ints:
        """The segment of each row, or -1 where the blocks do not cover it."""
        return np.searchsorted(self.edges, self.blocks.holding(rows), side="right") - 1

    def stays(self, candidate: int) -> Ints:
        """The length of each episode, in rows."""
        return np.diff(self.edges[run_edges(self.groups[candidate])]) * self.blocks.length
