"""Regimes that hold in some channels while the others change freely, so that no two episodes are alike as a whole.

Such regimes are biclusters: segments that agree, within their noise, in channels where agreement is rare.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from regimes.finder.candidates.likeness import Likeness, likeness_of
from regimes.finder.candidates.survey import ScaleSurvey
from regimes.finder.candidates.trees import Tree
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Bools, Floats, Ints

_FEWEST_SEGMENTS, _MOST_SEGMENTS, _FEWEST_POINTS, _FEWEST_BLOCKS = 8, 160, 4, 8
_MOST_CHANNELS = 200
_GRADES, _CHANCES = np.array([1.5, 4, 9]), np.array([0.68, 0.25, 0.06, 0.01])
"""Bounds on the squared distance over noise, and how often two episodes of one regime fall between them."""
SHARED = 0.5
"""The mean log-odds at which a channel belongs to a bicluster."""
_DEPENDENT = 0.1
"""Channels that move together agree together, and would count one coincidence many times."""
_EVIDENCE, _FURTHER_EVIDENCE = 12.0, 4.0
"""The log-odds against chance, after the search is paid for, that the first bicluster needs, and each further one."""


@dataclass(frozen=True, eq=False)
class Biclusters:
    tree: Tree
    labels: Ints
    """For each segment of the tree. Those in no bicluster are grouped where they agree in every channel."""
    evidence: float


def subspace_regimes(survey: ScaleSurvey) -> Biclusters | None:
    """The best of any time scale, if channels that change freely would otherwise hide the regimes."""
    channels = _live_channels(survey)
    if not 3 <= len(channels) <= _MOST_CHANNELS:
        return None
    found = (_of_tree(survey, tree, channels) for tree in survey.trees)
    return max(filter(None, found), key=lambda each: each.evidence, default=None)


def shared_channels(survey: ScaleSurvey, labels: Ints) -> Floats:
    """Regimes × channels: the log-odds that the episodes agree there. `labels` are -1 near a boundary."""
    edges, channels = run_edges(labels), _live_channels(survey)
    episodes = np.flatnonzero((labels[edges[:-1]] >= 0) & (np.diff(edges) >= 2))[:_MOST_SEGMENTS]
    shared = np.zeros((labels.max() + 1, survey.encoder.n_channels))
    if len(episodes) >= _FEWEST_SEGMENTS:
        odds = _log_odds(likeness_of(survey.filled, channels, edges[episodes], edges[episodes + 1]).over_noise)
        for label, own in enumerate(np.equal.outer(range(len(shared)), labels[edges[episodes]])):
            if (count := own.sum()) >= 3:
                places = survey.encoder.layout.groups[channels[:, 0]]
                shared[label, places] = odds[:, own][:, :, own].sum((1, 2)) / (count * (count - 1))
    shared[:, survey.encoder.copies] = shared[:, survey.encoder.originals]
    return np.maximum(shared, 0)


def _live_channels(survey: ScaleSurvey) -> Ints:
    """Those that change × their features."""
    layout = survey.encoder.layout
    own = survey.live[layout.groups[survey.live] < survey.encoder.n_channels]
    return own.reshape(-1, np.count_nonzero(layout.groups == 0))


def _of_tree(survey: ScaleSurvey, tree: Tree, channels: Ints) -> Biclusters | None:
    step = tree.scale.step
    edges = np.minimum(tree.edges * step, len(survey.filled))
    lengths = np.diff(edges)
    long = np.flatnonzero(lengths >= max(_FEWEST_POINTS * step, _FEWEST_BLOCKS))
    if len(long) < _FEWEST_SEGMENTS or lengths[long].sum() < 0.7 * lengths.sum():
        return None
    long = long[:_MOST_SEGMENTS]
    blur = np.minimum(step // 2 + 1 + 8 // survey.blocks.length, lengths[long] // 4)
    starts, stops = edges[long] + blur, edges[long + 1] - blur
    likeness = likeness_of(survey.filled, channels, starts, stops)
    # Neighbours that agree are one segment that was cut for nothing, and must not count as a recurrence.
    leads = np.r_[True, ~np.diagonal(_twins(likeness), 1)]
    if leads.sum() < _FEWEST_SEGMENTS:
        return None
    if not leads.all():
        likeness = likeness_of(survey.filled, channels, starts[leads], stops[np.roll(leads, -1)])
    twins = _twins(likeness)
    if np.mean(twins.sum(1) > 1) > 0.75:
        return None
    labels, evidences = _biclusters(_log_odds(likeness.over_noise))
    hidden = [label for label in range(len(evidences)) if _is_hidden(np.flatnonzero(labels == label), likeness, twins)]
    evidence = sum(evidences[label] for label in hidden)
    if evidence < _EVIDENCE or np.isin(labels, hidden).mean() < 0.25 or _dependence(likeness, labels) > _DEPENDENT:
        return None
    for segment in np.flatnonzero(labels < 0):
        if labels[segment] < 0:
            labels[twins[segment] & (labels < 0)] = labels.max() + 1
    everything = np.full(len(lengths), -1)
    everything[long] = labels[np.cumsum(leads) - 1]
    return Biclusters(tree, everything, evidence)


def _twins(likeness: Likeness) -> Bools:
    """Segments × segments: whether they agree in nearly every channel."""
    return np.asarray(((likeness.over_noise < _GRADES[-1]) | (likeness.over_usual < 0.05)).mean(0) >= 0.9)


def _is_hidden(members: Ints, likeness: Likeness, twins: Bools) -> bool:
    """Whether a bicluster recurs, and its segments are as unlike as any in a good share of the channels."""
    if np.count_nonzero(np.diff(members) > 1) < 2:
        return False
    far = ((likeness.over_usual > 0.3) & (likeness.over_noise > _GRADES[1]))[:, members][:, :, members]
    free = far.sum((1, 2)) > 0.6 * len(members) * (len(members) - 1)
    return bool(free.mean() >= 0.25 and np.mean(twins[np.ix_(members, members)].sum(1) > 1) < 0.3)


def _dependence(likeness: Likeness, labels: Ints) -> float:
    """How well a typical channel's best partner foretells which segments are close in it, outside the biclusters."""
    signs = np.sign(likeness.over_usual[:, np.triu((labels[:, None] != labels) | (labels < 0), 1)] - 1)
    n_pairs = max(signs.shape[1], 1)
    by_chance = 4 / np.sqrt(n_pairs)
    return float(np.median(np.sort(signs @ signs.T, axis=1)[:, -2]) / n_pairs - by_chance)


def _log_odds(over_noise: Floats) -> Floats:
    """That two segments share a channel's behaviour, against being any two. Zero for a segment with itself."""
    grades, apart = np.searchsorted(_GRADES, over_noise), ~np.eye(over_noise.shape[1], dtype=bool)
    counts = (grades[:, apart, None] == np.arange(len(_CHANCES))).sum(1) + 4 * _CHANCES
    odds = np.log(_CHANCES * counts.sum(1, keepdims=True) / counts)
    return np.asarray(odds[np.arange(len(odds))[:, None, None], grades] * apart)


def _biclusters(odds: Floats) -> tuple[Ints, list[float]]:
    """One after another, from the segments that are left. Then each segment goes where it fits best."""
    labels: Ints = np.full(odds.shape[1], -1)
    evidences: list[float] = []
    while (best := _best_bicluster(odds, labels < 0))[0] > (_FURTHER_EVIDENCE if evidences else _EVIDENCE):
        labels[best[1]] = len(evidences)
        evidences.append(best[0])
    if evidences:
        fits = np.array([_fits(odds, labels == label)[1] for label in range(len(evidences))])
        labels = np.where(labels >= 0, fits.argmax(0), -1)
    return labels, evidences


def _fits(odds: Floats, members: Bools) -> tuple[Floats, Floats]:
    """The members' mean log-odds in each channel of their own, and each segment's sum over those channels."""
    each = odds[:, :, members].sum(2) / np.maximum(members.sum() - members, 1)
    agreement = each[:, members].mean(1)
    own = agreement > min(SHARED, agreement.max() / 2)
    return agreement[own], each[own].sum(0)


def _best_bicluster(odds: Floats, unused: Bools) -> tuple[float, Bools]:
    """Grow one from each of the most surprising triples, by turns choosing its channels and its segments."""
    best: tuple[float, Bools] = (0.0, unused)
    left = np.flatnonzero(unused)
    pairs = np.triu(np.maximum(odds, 0).sum(0) * np.outer(unused, unused), 1)
    for first, second in zip(*np.unravel_index(np.argsort(-pairs, axis=None)[:16], pairs.shape), strict=True):
        if pairs[first, second] <= 0 or (best[0] > 0 and best[1][[first, second]].all()):
            continue
        # A pair agrees by chance in some channels too. A third segment that agrees with both tells which count.
        support = np.minimum(np.minimum(odds[:, first], odds[:, second]), odds[:, first, second, None])
        members = np.isin(np.arange(len(unused)), [first, second, left[np.maximum(support, 0).sum(0)[left].argmax()]])
        for _ in range(4):
            agreement, fits = _fits(odds, members)
            members = unused & (fits > 0.2 * agreement.sum())
            if members.sum() < 3:
                break
        else:
            count, agreement = int(members.sum()), _fits(odds, members)[0]
            search = _log_choices(len(left), count) + _log_choices(len(odds), len(agreement))
            best = max(best, ((count - 1) * float(agreement.sum()) - search, members), key=lambda each: each[0])
    return best


def _log_choices(n: int, k: int) -> float:
    return float(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
