"""The stretches most worth marking: those on which the vote was split, one for each kind of confusion first."""

import numpy as np

from regimes.finder.examples.kept import Stretches
from regimes.finder.examples.voting import Vote
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Floats, Ints

_MOST_STRETCHES = 5
_DOUBTFUL = 0.2
_REPEATED = 0.5
"""What is left of a stretch's worth for each one before it that lies between the same two regimes."""


def doubtful_stretches(vote: Vote, offsets: Ints) -> tuple[Stretches, Floats]:
    """At most five, the best first, and the share of the vote that went against the likeliest label in each."""
    rows, shares = vote.rows, np.pad(vote.shares, ((0, 1), (0, 0)))
    doubts = np.where(shares.any(0), 1 - shares.max(0), 0)
    # A stretch stays within one recording, between two marks, and within one likeliest label.
    barriers = np.searchsorted(np.union1d(offsets, vote.marks.starts), rows, side="right")
    edges = run_edges(np.where(doubts > _DOUBTFUL, barriers * len(shares) + shares.argmax(0), -1))
    sizes = np.diff(edges)
    worth = np.add.reduceat(doubts * (doubts > _DOUBTFUL), edges[:-1])
    means, pairs = worth / sizes, np.sort(np.argsort(np.add.reduceat(shares, edges[:-1], axis=1), axis=0)[-2:], axis=0)
    picked: list[int] = []
    while len(picked) < _MOST_STRETCHES and worth.max() > 0:
        picked.append(best := int(worth.argmax()))
        worth[(pairs == pairs[:, [best]]).all(0)] *= _REPEATED
        worth[best] = 0
    chosen = np.array(picked, dtype=np.int64)
    return Stretches.of(rows[edges[chosen]], rows[edges[chosen + 1] - 1] + 1, offsets), means[chosen]
