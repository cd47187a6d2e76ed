"""One look at the blocks: a tree of segments at every time scale, and how likely each cut of each tree is right."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regimes.finder.candidates.time_scales import level_of, steps_for
from regimes.finder.candidates.trees import Tree, tree_of
from regimes.finder.choice import Candidates, candidates_of
from regimes.finder.features.blocks import Blocks
from regimes.finder.features.holes import fill_holes, learnable, long_hole
from regimes.finder.features.moments import ViewEncoder
from regimes.finder.features.screening import changing
from regimes.finder.features.smoothing import points_of
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.progress import tracked
from regimes.runtime.threads import thread_map


@dataclass(frozen=True, eq=False)
class ScaleSurvey:
    encoder: ViewEncoder
    blocks: Blocks
    kept: Ints
    """The blocks that are learned from, which leaves out those in long holes."""
    filled: Floats
    """Their features, without holes, less `centre`."""
    centre: Floats
    points: dict[int, Floats]
    """The same, smoothed at each step."""
    changing: Bools
    """For each channel and pair."""
    live: Ints
    """The features that the trees see: those that change, without the copies of a channel."""
    starts: Ints
    """Where each channel or pair begins among `live`."""
    trees: tuple[Tree, ...]
    candidates: Candidates

    def block_labels(self, tree: Tree, segment_labels: Ints) -> Ints:
        """A label for each kept block."""
        return np.repeat(segment_labels, np.diff(tree.edges) * tree.level.step)[: len(self.kept)]

    def row_labels(self, block_labels: Ints, rows: Ints) -> Ints:
        """For rows counted over all the recordings; -1 outside the kept blocks."""
        blocks, kept = self.blocks, self.kept
        offsets = blocks.offsets[blocks.recordings[kept]]
        places = np.searchsorted(offsets + blocks.starts[kept], rows, side="right") - 1
        return np.where((places >= 0) & (rows < (offsets + blocks.stops[kept])[places]), block_labels[places], -1)


def survey_of(blocks: Blocks, encoder: ViewEncoder, shortest: int) -> ScaleSurvey:
    """Time scales that are much finer than `shortest` rows are passed over."""
    layout = encoder.layout
    kept = np.flatnonzero(learnable(blocks.means[:, layout.starts[: encoder.n_channels]], long_hole(blocks.length)))
    filled = blocks.means[kept]
    fill_holes(filled)
    centre = filled.mean(0, dtype=np.float64).astype(np.float32)
    filled -= centre
    all_steps = steps_for(len(kept))
    points = dict(zip(all_steps, thread_map(partial(points_of, filled), all_steps), strict=True))
    moves = changing(points, layout, 3 * np.append(encoder.dilations, 0)[layout.views] // blocks.length)
    moves |= not moves.any()
    moves[encoder.copies] = moves[encoder.originals]
    live = np.flatnonzero(moves[layout.groups] & ~np.isin(layout.groups, encoder.copies))
    starts = np.flatnonzero(np.diff(layout.groups[live], prepend=-1))
    features = filled if len(live) == filled.shape[1] else filled.take(live, axis=1)
    coarsest, *finer = all_steps
    steps = [coarsest, *(step for step in finer if 16 * step * blocks.length >= shortest)]

    def grown(step: int) -> Tree:
        level = level_of(features, points[step].take(live, axis=1), starts, step)
        return tree_of(level, starts, layout.views[live] < 0)

    trees = tuple(tracked("Comparing time scales", thread_map(grown, steps), len(steps)))
    return ScaleSurvey(encoder, blocks, kept, filled, centre, points, moves, live, starts, trees, candidates_of(trees))
