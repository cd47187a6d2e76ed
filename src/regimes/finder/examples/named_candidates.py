"""The plain finder's candidates, with their groups named after the marks that they hold."""

from collections.abc import Iterator

import numpy as np

from regimes.finder.examples.marks import Marks
from regimes.finder.examples.proposal import Proposal
from regimes.finder.selection.choice import ScoredPool
from regimes.runtime.arrays import Floats, Ints

_HELD = 0.4
"""The share of a mark from which a group holds it."""


def groups_at(found: ScoredPool, rows: Ints) -> Iterator[Ints]:
    """For each candidate, the group of each row, or -1."""
    for family in found.pool.families:
        segments = family.segments_at(rows.ravel()).reshape(rows.shape)
        for groups in family.groups:
            yield np.append(groups, -1).astype(np.int64)[segments]


def mark_shares(groups: Ints, n_groups: int) -> Floats:
    """Marks × groups: how much of each mark lies in each, from marks × the groups of some of their rows."""
    return np.asarray((groups[:, :, None] == np.arange(n_groups)).mean(1))


def named_candidates(found: ScoredPool, marks: Marks, rows: Ints) -> Iterator[Proposal]:
    """Labels for `rows`. A group that holds several labels is shared out by the nearest mark in time."""
    judged = marks.take(marks.judged)
    members = judged.labels == np.arange(marks.n_labels)[:, None]
    each = zip(groups_at(found, rows), groups_at(found, marks.judged_rows), found.pool.counts, strict=True)
    for candidate, (groups, own, count) in enumerate(each):
        shares = mark_shares(own, count)
        totals = members @ shares
        labels = np.append(np.where(totals.any(0), totals.argmax(0), -1), -1)[groups]
        for mixed in np.flatnonzero((totals > _HELD).sum(0) > 1):
            if len(inside := judged.take(shares[:, mixed] > 0.75 * _HELD)):
                halfway = (inside.stops[:-1] + inside.starts[1:]) // 2
                labels[groups == mixed] = inside.labels[np.searchsorted(halfway, rows[groups == mixed])]
        without = totals[:, None] - members[:, :, None] * shares
        foreseen = shares * (without.argmax(0) == judged.labels[:, None]) * (without.max(0) > 0.01)
        fitted = shares * (totals.argmax(0) == judged.labels[:, None])
        yield Proposal(labels, foreseen.sum(1), fitted.sum(1), log_chance=float(found.scores[candidate] - found.odds))
