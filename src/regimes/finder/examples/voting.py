"""The proposals vote on each row's label, each by how well it accounts for the marks."""

from collections.abc import Sequence

import numpy as np

from regimes.finder.examples.marks import Marks
from regimes.finder.examples.proposal import Proposal
from regimes.runtime.arrays import Floats, Ints


def votes_of(proposals: Sequence[Proposal], marks: Marks, rows: Ints) -> Floats:
    """Labels × `rows`: the share of the vote. It is all for its label on a marked row, and 0 where none was cast."""
    votes = np.zeros((marks.n_labels + 1, len(rows)))
    scores = np.array([_score(each, marks) for each in proposals])
    for proposal, weight in zip(proposals, np.exp(scores - scores.max(initial=-np.inf)), strict=True):
        votes[proposal.labels, np.arange(len(rows))] += weight
    marked = marks.at(rows)
    votes[:, marked >= 0] = marked[marked >= 0] == np.arange(len(votes))[:, None]
    return np.asarray(votes[:-1] / np.maximum(votes[:-1].sum(0), 1e-300))


def _score(proposal: Proposal, marks: Marks) -> float:
    tested = marks.folds[marks.judged] >= 0
    foreseen = (proposal.foreseen * marks.judged_weights)[tested].sum() * np.sqrt(min(tested.sum(), 36) + 1)
    prior = 0.0 if proposal.log_chance is None else 2 + 0.4 * max(proposal.log_chance, -12)
    switches = np.count_nonzero(np.diff(proposal.labels))
    return float(5 * foreseen + 5 * proposal.fitted @ marks.judged_weights + prior - np.log1p(switches))
