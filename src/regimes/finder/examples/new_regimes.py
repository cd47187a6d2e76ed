"""Behaviour that is unlike every example. It gets marks of its own, and is then learned like the rest."""

import numpy as np

from regimes.finder.examples.marks import Marks
from regimes.finder.examples.named_candidates import groups_at, mark_shares
from regimes.finder.selection.choice import ScoredPool
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Bools, Floats, Ints

_MARKS_A_REGIME = 3
_TELLING_MARKS = 5
"""More marks of one label than these add no more weight, as they err together."""
_UNCLAIMED = 0.98
"""The chance of lying apart from all the marks that a group's rows need, on average, to be a new regime."""


def with_new_regimes(found: ScoredPool, marks: Marks, rows: Ints, wanted: int | None) -> Marks:
    """`marks`, and marks with further labels for the groups that hold none: `wanted` of those, if given.

    `rows` are spread over the recordings.
    """
    if not len(found.scores) or wanted == 0:
        return marks
    groups = np.array(list(groups_at(found, rows)))
    claimed, scores = _claims(found, marks, groups)
    # The last stands for a single regime, which accounts for one label and for no more.
    chances = np.exp(np.append(scores, 0 if marks.n_labels == 1 else -np.inf) - np.logaddexp.reduce(scores, initial=0))
    covered = chances[:-1] @ (groups >= 0) + chances[-1]
    apart = chances[:-1] @ (~claimed & (groups >= 0)) / np.maximum(covered, 1e-300) * (marks.at(rows) < 0)
    if wanted is None:
        plain = np.zeros(len(rows), dtype=np.int64) if found.chosen is None else _regimes_at(found, found.chosen, rows)
        own = [plain == group for group in range(plain.max() + 1)]
        own = [each for each in own if each.any() and apart[each].mean() > 0.5]
        # Marks that name under half of the regimes were not meant to name them all.
        partial = marks.n_labels == 1 or len(own) >= marks.n_labels
        new = [each & (apart > 0.5) for each in own if partial or apart[each].mean() > _UNCLAIMED]
    else:
        free = [np.unique(own[~taken & (own >= 0)]) for own, taken in zip(groups, claimed, strict=True)]
        best = int(np.argmax(scores - 1e4 * np.abs([len(each) - wanted for each in free])))
        new = sorted((groups[best] == group for group in free[best]), key=lambda each: -each.sum())[:wanted]
    for members in new:
        if (members := members & (marks.at(rows) < 0)).any():
            marks = marks.joined(_marks_in(members, rows, marks))
    return marks


def _claims(found: ScoredPool, marks: Marks, groups: Ints) -> tuple[Bools, Floats]:
    """Candidates × rows: whether the row's group holds marks. And their log-odds once the marks are known."""
    labels = marks.labels[marks.judged]
    members = labels == np.arange(marks.n_labels)[:, None]
    counts = members.sum(1)[labels]
    weights = np.minimum(counts, _TELLING_MARKS) / counts
    claimed, scores = np.zeros(groups.shape, dtype=bool), found.scores.astype(np.float64)
    for candidate, own in enumerate(groups_at(found, marks.judged_rows)):
        shares = mark_shares(own, found.pool.counts[candidate])
        totals = members @ shares
        sizes = np.bincount(groups[candidate] + 1, minlength=totals.shape[1] + 1)[1:] / groups.shape[1]
        held = totals.sum(0) > 0.2
        claimed[candidate] = np.append(held, False)[groups[candidate]]
        fits = (shares * (totals.argmax(0) == labels[:, None]) * held).sum(1)
        if marks.n_labels == 1 and len(labels) > 1:
            # With nothing to set them against, marks speak for a small group that holds them all.
            fits = (shares * (totals - shares > 0.2)).sum(1) / max(sizes[held].sum(), 1e-3)
        scores[candidate] += weights @ np.log(fits + 0.02)
    return claimed, scores


def _regimes_at(found: ScoredPool, candidate: int, rows: Ints) -> Ints:
    return np.append(found.regimes(candidate), -1)[found.family(candidate).blocks.holding(rows)]


def _marks_in(members: Bools, rows: Ints, marks: Marks) -> Marks:
    """The middle halves of the longest runs of `members`, with the next label. None crosses one of `marks`."""
    edges = run_edges(np.where(members, np.searchsorted(marks.starts, rows, side="right"), -1))
    firsts, counts = edges[:-1][members[edges[:-1]]], np.diff(edges)[members[edges[:-1]]]
    longest = np.sort(np.argsort(-counts, kind="stable")[:_MARKS_A_REGIME])
    firsts, counts = firsts[longest], counts[longest]
    starts, stops = rows[firsts + counts // 4], rows[firsts + counts - 1 - counts // 4] + 1
    # The marks' lengths set the time scale, which the user's should keep doing.
    excess = np.maximum(stops - starts - marks.lengths.max(), 0) // 2
    return Marks(starts + excess, stops - excess, np.full(len(starts), marks.n_labels))
