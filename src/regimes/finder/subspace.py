"""Regimes that hold in some channels while the others change freely, so that no two episodes are alike as a whole.

Such regimes are biclusters: segments that agree, within their noise, in channels where agreement is rare.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from regimes.density.summaries import add_runs
from regimes.finder.evidence import Tree
from regimes.finder.levels import changes_of, noise_weights
from regimes.finder.survey import Survey
from regimes.finder.windows import POINTS_A_SAMPLE
from regimes.runtime.arrays import Bools, Floats, Ints

_FEWEST_SEGMENTS, _MOST_SEGMENTS, _FEWEST_POINTS = 8, 160, 7
_MOST_CHANNELS = 200
_EVIDENCE = 12.0
"""The log-odds against chance, after the search is paid for, that a bicluster needs."""


@dataclass(frozen=True, eq=False)
class Biclusters:
    tree: Tree
    labels: Ints
    """For each segment of the tree. Those in no bicluster are grouped where they agree in every channel."""
    evidence: float


def subspace_regimes(survey: Survey) -> Biclusters | None:
    """The best of any time scale, if channels that change freely would otherwise hide the regimes."""
    n_channels, groups = survey.encoder.n_channels, survey.encoder.layout.groups
    channels = [own for own in np.split(survey.live, survey.starts[1:]) if groups[own[0]] < n_channels]
    if not 3 <= len(channels) <= _MOST_CHANNELS:
        return None
    found = (_of_tree(survey, tree, channels) for tree in survey.trees if _has_long_segments(tree))
    return max(filter(None, found), key=lambda each: each.evidence, default=None)


def _has_long_segments(tree: Tree) -> bool:
    lengths = np.diff(tree.edges)
    long = lengths[lengths >= _FEWEST_POINTS]
    return bool(len(long) >= _FEWEST_SEGMENTS and long.sum() >= 0.7 * lengths.sum())


def _of_tree(survey: Survey, tree: Tree, channels: list[Ints]) -> Biclusters | None:
    long = np.flatnonzero(np.diff(tree.edges) >= _FEWEST_POINTS - 2)[:_MOST_SEGMENTS]
    distances, noise = _distances(survey.points[tree.level.step], tree.edges, long, channels)
    usual = np.median(distances, axis=(1, 2), keepdims=True)
    alike = distances < 3 * noise + 0.02 * usual
    twins = alike.mean(0) >= 0.9
    # Neighbours that agree are one segment that was cut for nothing, and must not count as a recurrence.
    leads = np.r_[True, ~np.diagonal(twins, 1)]
    firsts = np.flatnonzero(leads)
    if len(firsts) < _FEWEST_SEGMENTS:
        return None
    cells = np.ix_(np.arange(len(channels)), firsts, firsts)
    alike, twins, far = alike[cells], twins[cells[1][0], cells[2][0]], (distances > 0.3 * usual)[cells] & ~alike[cells]
    labels, evidence, freely = np.full(len(firsts), -1), 0.0, np.zeros(len(firsts), dtype=bool)
    if np.mean(twins.sum(1) > 1) > 0.75:
        return None
    surprise = -np.log((alike.sum((1, 2)) - len(firsts) + 1) / (len(firsts) * (len(firsts) - 1) + 1))
    while (best := _best_bicluster(alike, surprise, labels < 0))[0] > _EVIDENCE:
        members = np.flatnonzero(best[1])
        labels[members] = labels.max() + 1
        n_pairs = len(members) * (len(members) - 1)
        free = far[:, members][:, :, members].sum((1, 2)) > 0.6 * n_pairs
        recurs = np.count_nonzero(np.diff(members) > 1) >= 2
        if recurs and free.mean() >= 0.25 and np.mean(twins[np.ix_(members, members)].sum(1) > 1) < 0.3:
            freely[members], evidence = True, evidence + best[0]
    if freely.mean() < 0.25:
        return None
    for segment in np.flatnonzero(labels < 0):
        if labels[segment] < 0:
            labels[twins[segment] & (labels < 0)] = labels.max() + 1
    everything = np.full(len(tree.edges) - 1, -1)
    everything[long] = labels[np.cumsum(leads) - 1]
    return Biclusters(tree, everything, evidence)


def _distances(points: Floats, edges: Ints, segments: Ints, channels: list[Ints]) -> tuple[Floats, Floats]:
    """Channels × segments × segments: the squared distance between the means, and what noise alone would give."""
    points = points * noise_weights(np.abs(changes_of(points)).mean(0) ** 2)
    cuts = np.column_stack([edges[segments] + 1, edges[segments + 1] - 1]).ravel()
    counts = np.diff(cuts)[::2, None]
    means = add_runs(points, cuts)[::2] / counts
    variances = add_runs(points**2, cuts)[::2] / counts - means**2
    errors = variances * POINTS_A_SAMPLE / np.maximum(counts - POINTS_A_SAMPLE, 1.5)
    own = means[:, np.array(channels)].swapaxes(0, 1)
    products, noise = own @ own.swapaxes(1, 2), errors[:, np.array(channels)].sum(2).T
    squares = np.diagonal(products, axis1=1, axis2=2)
    return squares[:, :, None] + squares[:, None] - 2 * products, noise[:, :, None] + noise[:, None] + 1e-6


def _best_bicluster(alike: Bools, surprise: Floats, unused: Bools) -> tuple[float, Bools]:
    """Grow one from each of the most surprising pairs, by turns choosing its segments and its channels."""
    pairs = np.triu(np.tensordot(surprise, alike, 1) * np.outer(unused, unused), 1)
    best = (0.0, unused)
    for pair in np.argsort(-pairs, axis=None)[:8]:
        if pairs.flat[pair] <= 0:
            break
        members = np.isin(np.arange(len(unused)), np.unravel_index(pair, pairs.shape))
        own = np.asarray(alike[:, members][:, :, members].all((1, 2)))
        for _ in range(4):
            members = unused & (surprise[own] @ alike[own][:, :, members].mean(2) > 0.55 * surprise[own].sum())
            count = int(members.sum())
            shares = (alike[:, members][:, :, members].sum((1, 2)) - count) / max(count * (count - 1), 1)
            own = shares > 0.7
            if count < 3 or not own.any():
                break
        else:
            search = _log_choices(len(unused), count) + _log_choices(len(own), int(own.sum()))
            best = max(
                best, ((count - 1) * float(surprise[own] @ shares[own]) - search, members), key=lambda each: each[0]
            )
    return best


def _log_choices(n: int, k: int) -> float:
    return float(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
