"""All the candidates of a recording, with the measures by which they are scored."""

from collections.abc import Iterator, Sequence

import numpy as np

from regimes.engine.rows import Rows
from regimes.finder.candidates.biclusters import subspace_regimes
from regimes.finder.candidates.family import Family
from regimes.finder.candidates.level_measures import LEVEL_FIT_MEASURES, NEWEST_MEASURES
from regimes.finder.candidates.level_states import level_fits
from regimes.finder.candidates.level_views import LevelView, level_views
from regimes.finder.candidates.linearity import ERROR_MEASURES, forecast_errors
from regimes.finder.candidates.survey import ScaleSurvey
from regimes.finder.candidates.time_scales import SCALE_MEASURES
from regimes.finder.candidates.trees import MOST_GROUPS, SPLIT_MEASURES, Tree
from regimes.finder.features.calibration import Excerpts
from regimes.finder.features.moments import ViewEncoder
from regimes.runtime.arrays import Floats
from regimes.runtime.threads import thread_map

TREE_MEASURES = (
    *(f"tree: {which} {measure}" for which in ("mean", "last", "next") for measure in SPLIT_MEASURES),
    *(f"tree: {measure}" for measure in ("left of the total", "left over the noise", "groups", "entropy")),
    *("tree: whole", "tree: boundaries used"),
    *(f"scale: {measure}" for measure in SCALE_MEASURES),
    *(f"forecast: {measure}" for measure in ERROR_MEASURES),
)
LEVEL_MEASURES = (
    *(f"levels: {measure}" for measure in LEVEL_FIT_MEASURES),
    *(f"levels: next {measure}" for measure in NEWEST_MEASURES),
    "levels: last of its view",
)
BICLUSTER_MEASURES = ("biclusters", "biclusters: evidence")


def window_families(survey: ScaleSurvey, sample: Excerpts) -> Iterator[Family]:
    """Every cut of the tree at each time scale, from coarse to fine, and then the biclusters if there are any."""
    blocks = survey.blocks
    errors = forecast_errors(sample, np.flatnonzero(survey.changing[: survey.encoder.n_channels]))
    for tree in survey.trees:
        if len(groups := tree.groups[1:MOST_GROUPS].astype(np.int8)):
            edges = np.minimum(tree.edges * tree.scale.step, len(survey.filled))
            measures = np.c_[_tree_measures(tree)[: len(groups)], errors.measures(blocks.starts[edges[:-1]], groups)]
            yield Family(tree.scale, blocks, edges, groups, TREE_MEASURES, measures)
    if found := subspace_regimes(survey):
        edges = np.minimum(found.tree.edges * found.tree.scale.step, len(survey.filled))
        measures = np.array([[1, np.log(found.evidence)]])
        yield Family(found.tree.scale, blocks, edges, found.labels[None], BICLUSTER_MEASURES, measures)


def level_families(recordings: Sequence[Rows], sample: Excerpts, encoder: ViewEncoder) -> Iterator[Family]:
    return filter(None, thread_map(_level_family, level_views(recordings, sample, encoder)))


def _level_family(view: LevelView) -> Family | None:
    if not (fits := list(level_fits(view))):
        return None
    own = np.array([fit.measures for fit in fits])
    following = np.r_[own[1:, -len(NEWEST_MEASURES) :], np.zeros((1, len(NEWEST_MEASURES)))]
    measures = np.c_[own, following, np.arange(len(own)) == len(own) - 1]
    groups = np.array([fit.labels for fit in fits], dtype=np.int8)
    return Family(view, view.blocks, np.arange(groups.shape[1] + 1), groups, LEVEL_MEASURES, measures)


def _tree_measures(tree: Tree) -> Floats:
    """For each cut: its splits on average, the last of them, the next one, and the cut as a whole."""
    splits, count = tree.splits, len(tree.splits)
    average = np.cumsum(splits * tree.entropies[:, None], axis=0) / np.cumsum(tree.entropies)[:, None]
    following = np.r_[splits[1:], np.zeros((1, splits.shape[1]))]
    whole = [
        np.log(np.arange(count) + 2),
        np.log(np.cumsum(tree.entropies)),
        np.arange(count) == count - 1,
        np.log(np.count_nonzero(np.diff(tree.groups[1:]), axis=1) / max(len(tree.edges) - 2, 1)),
        np.tile(tree.scale.measures, (count, 1)),
    ]
    return np.column_stack([average, splits, following, tree.unexplained[1:], *whole])
