"""One look at the blocks' moments: their points and a tree of segments at every time scale."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regimes.finder.candidates.time_scales import steps_for, time_scale_of
from regimes.finder.candidates.trees import Tree, tree_of
from regimes.finder.features.blocks import Blocks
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
    filled: Floats
    """The features of the kept blocks, without holes, less `centre`."""
    centre: Floats
    points: dict[int, Floats]
    """The same, smoothed at each step."""
    changing: Bools
    """For each channel and pair."""
    live: Ints
    """The features that the trees see: those that change, without the copies of a channel."""
    trees: tuple[Tree, ...]


def survey_of(blocks: Blocks, encoder: ViewEncoder, shortest: int) -> ScaleSurvey:
    """Time scales that are much finer than `shortest` rows are passed over."""
    layout, filled = encoder.layout, blocks.filled()
    centre = filled.mean(0, dtype=np.float64).astype(np.float32)
    filled -= centre
    all_steps = steps_for(len(filled))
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
        scale = time_scale_of(features, points[step].take(live, axis=1), starts, step)
        return tree_of(scale, starts, layout.views[live] < 0)

    trees = tuple(tracked("Comparing time scales", thread_map(grown, steps), len(steps)))
    return ScaleSurvey(encoder, blocks, filled, centre, points, moves, live, trees)
