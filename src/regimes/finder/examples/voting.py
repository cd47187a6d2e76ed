"""The proposals vote on each row's label, each by how well it accounts for the marks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regimes.finder.candidates.level_views import LevelView
from regimes.finder.examples.marks import Marks
from regimes.finder.examples.proposal import Proposal
from regimes.finder.features.blocks import Blocks
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Floats, Ints

WEIGHTS = {
    "names withheld marks": 5.8,
    "fits the marks": 3.1,
    "carries on beside the marks": 4.4,
    "explains the levels": 4.6,
    "rows in episodes with a mark": 0.8,
    "rows without a label": -2.0,
    "episodes that no withheld mark tests": -0.46,
    "sticky": -2.7,
    "is a candidate": 1.7,
    "chance as a candidate": 0.5,
    "is a likely candidate that fits": 6.0,
}
"""What each measure adds to the logarithm of a proposal's say. `benchmarks.finder.vote_weights` fits them."""
_FLANKS = np.array([-1, -0.8, -0.6, 0.6, 0.8, 1])
"""Places just outside a mark, in its lengths from its middle."""
_LEAST_LOG_CHANCE = -12


@dataclass(frozen=True, eq=False)
class Vote:
    marks: Marks
    rows: Ints
    shares: Floats
    """Labels × `rows`. A marked row is all for its label, and a row on which no vote was cast has only zeros."""

    def labels(self, blocks: Blocks) -> Ints:
        """For each kept block. A marked block has its mark's."""
        shares = self.shares[:, np.minimum(np.searchsorted(self.rows, blocks.middles), len(self.rows) - 1)]
        marked = self.marks.over(blocks.starts, blocks.all_stops[blocks.kept])
        return np.where((marked < 0) & shares.any(0), shares.argmax(0), marked)

    def share_for(self, blocks: Blocks, labels: Ints) -> float:
        """What the labels of the kept blocks get of the vote. A rare label's rows count for more than their number."""
        places = blocks.holding(self.rows)
        shares, own = self.shares[:, places >= 0], labels[places[places >= 0]]
        weights = 1 / np.sqrt(shares.sum(1) + 1) @ shares
        return float(np.where(own >= 0, shares[own, np.arange(len(own))], 0) @ weights / (shares.max(0) @ weights))


def vote_of(proposals: Sequence[Proposal], marks: Marks, rows: Ints, levels: LevelView) -> Vote:
    """The proposals have a label for each of `rows`."""
    scores = measures_of(proposals, marks, rows, levels) @ np.array(list(WEIGHTS.values()))
    votes = np.zeros((marks.n_labels + 1, len(rows)))
    for proposal, say in zip(proposals, np.exp(scores - scores.max()), strict=True):
        votes[proposal.labels, np.arange(len(rows))] += say
    marked = marks.at(rows)
    votes[:, marked >= 0] = marked[marked >= 0] == np.arange(len(votes))[:, None]
    return Vote(marks, rows, votes[:-1] / np.maximum(votes[:-1].sum(0), 1e-300))


def measures_of(proposals: Sequence[Proposal], marks: Marks, rows: Ints, levels: LevelView) -> Floats:
    """Proposals × the measures that have `WEIGHTS`."""
    judged = marks.take(marks.judged)
    around = judged.middles[:, None] + judged.lengths[:, None] * np.append(0, _FLANKS)
    places = np.minimum(np.searchsorted(rows, around), len(rows) - 1)
    centred = (levels.levels - levels.levels.mean(1, keepdims=True)).T[levels.blocks.holding(rows)]
    explained = np.array([_explained(centred, each.labels, marks.n_labels) for each in proposals])
    explained /= max(explained.max(), 1e-30)
    return np.array([_measures(each, marks, places, own) for each, own in zip(proposals, explained, strict=True)])


def _explained(centred: Floats, labels: Ints, n_labels: int) -> float:
    """The sum of squares between the labels, for rows × channels."""
    members = (labels == np.arange(n_labels)[:, None]).astype(np.float32)
    return float(((members @ centred) ** 2).sum(1) @ (1 / np.maximum(members.sum(1), 1)))


def _measures(proposal: Proposal, marks: Marks, places: Ints, explained: float) -> list[float]:
    """`places` is judged marks × (the middle, then the flanks), among the rows that are voted on."""
    labels, weights, tested = proposal.labels, marks.judged_weights, marks.folds[marks.judged] >= 0
    edges, fit = run_edges(labels), proposal.fitted @ weights
    holding = np.unique(np.searchsorted(edges, places[:, 0], side="right") - 1)
    measures = {
        "names withheld marks": proposal.foreseen @ (weights * tested),
        "fits the marks": fit,
        "carries on beside the marks": (labels[places[:, 1:]] == marks.labels[marks.judged, None]).mean(1) @ weights,
        "explains the levels": explained,
        "rows in episodes with a mark": np.diff(edges)[holding].sum() / len(labels),
        "rows without a label": np.mean(labels < 0),
        "episodes that no withheld mark tests": np.log(len(edges) - 1) * (weights @ ~tested),
        "sticky": proposal.sticky,
    }
    if proposal.log_chance is not None:
        measures["is a candidate"] = 1
        measures["chance as a candidate"] = max(proposal.log_chance, _LEAST_LOG_CHANCE)
        measures["is a likely candidate that fits"] = np.exp(proposal.log_chance / 3) * fit**4
    return [float(measures.get(name, 0)) for name in WEIGHTS]
