"""The regimes cut into finer parts, and the tree over those, from which any number of regimes can be read off."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regimes.engine.passes import add_runs
from regimes.engine.rows import Rows
from regimes.finder.candidates.partition import nested_groups
from regimes.finder.candidates.trees import Tree
from regimes.finder.learning import Proposal
from regimes.finder.rule import Profiles, Rule
from regimes.finder.states.boundaries import placed
from regimes.finder.states.runs import Runs
from regimes.finder.teaching import interior, profiles_of
from regimes.runtime.arrays import Ints

_SPARE_PARTS, _USUAL_PARTS = 4, 12


@dataclass(frozen=True, eq=False)
class Parts:
    runs: Runs
    """Labelled by part."""
    profiles: Profiles
    cuts: Ints
    """Row `k - 1` gives each part's regime, of `k`."""


def parts_of(
    recordings: Sequence[Rows], rule: Rule, proposal: Proposal, runs: Runs, shortest: int, wanted: int
) -> Parts:
    """`runs` are labelled by regime. There are at least `wanted` parts, if the recordings have that many segments."""
    n_regimes, lens, survey = len(rule.profiles.rows), rule.lens, proposal.survey
    places = rule.places if len(lens.projection) else rule.profiles.centres * np.sqrt(lens.weights, dtype=np.float64)
    coarser = nested_groups(places, rule.profiles.rows, n_regimes)
    undivided = Parts(runs, rule.profiles, coarser)
    if not survey.blocks.whole:
        return undivided
    tree = _detailed_tree(proposal, n_regimes, wanted)
    offsets = survey.blocks.offsets
    block_rows = (offsets[survey.blocks.recordings] + (survey.blocks.starts + survey.blocks.stops) // 2)[survey.kept]
    block_starts = (offsets[survey.blocks.recordings] + survey.blocks.starts)[survey.kept]
    margin = max(shortest, 3 * tree.level.step * lens.block)
    pieces = _divided(runs, offsets, block_starts[tree.edges[1:-1] * tree.level.step], margin)
    block_edges = np.searchsorted(block_rows, np.append(offsets[pieces.recordings] + pieces.starts, offsets[-1]))
    sizes = np.diff(block_edges)
    seen = np.flatnonzero((pieces.labels >= 0) & (sizes > 0))
    if len(np.unique(pieces.labels[seen])) < n_regimes:
        return undivided
    points = np.repeat(tree.level.points, tree.level.step, axis=0)
    means = add_runs(points, block_edges)[seen] / sizes[seen, None]
    # Set far apart, the regimes are split from each other before any of them is split.
    apart = np.eye(n_regimes)[pieces.labels[seen]] * 1e3 * (np.abs(means).max() + 1)
    most = max(n_regimes + _SPARE_PARTS, _USUAL_PARTS, wanted)
    groups = nested_groups(np.c_[means, apart], sizes[seen], most)
    examples = np.unique(groups[-1], return_index=True)[1]
    regimes = pieces.labels[seen][examples]
    # A piece too short to have a block of its own goes with the first part of its regime.
    labels = np.append(np.unique(regimes, return_index=True)[1], -1)[pieces.labels]
    labels[seen] = groups[-1]
    block_labels = np.repeat(labels, sizes)
    inside = interior(block_labels, lens.step) & (block_labels >= 0)
    profiles = profiles_of(survey, lens, block_labels, inside)
    pieces = replace(pieces, labels=labels).relabelled(np.arange(len(examples)))
    cuts = np.r_[coarser[:-1, regimes], [regimes], groups[n_regimes:, examples]]
    finer, moved = Rule(lens, profiles), []
    for index, recording in enumerate(recordings):
        own = pieces.take(np.flatnonzero(pieces.recordings == index))
        new = ~np.isin(own.starts, runs.starts[runs.recordings == index])
        moved.append(placed(recording, finer, own, 2 * tree.level.step * lens.block, shortest, new))
    return Parts(Runs.chained(moved), profiles, cuts)


def _detailed_tree(proposal: Proposal, n_regimes: int, wanted: int) -> Tree:
    """The tree of the best candidate that has clearly more groups than were chosen."""
    trees, candidates = proposal.survey.trees, proposal.survey.candidates
    if not len(proposal.scores):
        return proposal.tree
    sizes = np.array([len(tree.edges) - 1 for tree in trees])[candidates.trees]
    ranks = np.lexsort([proposal.scores, np.minimum(candidates.counts, n_regimes + 2), np.minimum(sizes, wanted)])
    return trees[int(candidates.trees[ranks[-1]])]


def _divided(runs: Runs, offsets: Ints, cuts: Ints, margin: int) -> Runs:
    """Split the runs of regimes at those `cuts`, counted over all the recordings, that leave `margin` rows."""
    starts = offsets[runs.recordings] + runs.starts
    added, last = [], -margin
    for cut, run in zip(cuts.tolist(), (np.searchsorted(starts, cuts, side="right") - 1).tolist(), strict=True):
        if (
            runs.labels[run] >= 0
            and max(starts[run], last) + margin <= cut <= starts[run] + runs.stops[run] - runs.starts[run] - margin
        ):
            added.append(last := cut)
    edges = np.union1d(starts, np.array(added, dtype=np.int64))
    owners = np.searchsorted(starts, edges, side="right") - 1
    pieces, old = runs.take(owners), edges == starts[owners]
    pieces = replace(pieces, fresh=pieces.fresh & old, strengths=np.where(old, pieces.strengths, 0.0))
    return pieces.started_at(edges - offsets[pieces.recordings])
