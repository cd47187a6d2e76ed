"""The four scores. Each takes the truth first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from regimes.metrics.codes import paired
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import check_count


@dataclass(frozen=True)
class Scores:
    ari: float
    ami: float
    covering: float
    boundary_f1: float
    tolerance: int
    """The rows by which a boundary could be off."""
    n_scored: int
    """The rows that have a truth."""


def score(truth: Any, labels: Any, tolerance: int | None = None) -> Scores:
    """All four scores."""
    true, found = paired(truth, labels)
    rows = _tolerance(tolerance, len(true))
    return Scores(
        ari(true, found), ami(true, found), covering(true, found), boundary_f1(true, found, rows), rows, len(true)
    )


def ari(truth: Any, labels: Any) -> float:
    """The adjusted Rand index: 1 for the same grouping under any names, and about 0 for chance."""
    return float(adjusted_rand_score(*paired(truth, labels)))


def ami(truth: Any, labels: Any) -> float:
    """The adjusted mutual information, which weighs small regimes more than the ARI does."""
    return float(adjusted_mutual_info_score(*paired(truth, labels)))


def covering(truth: Any, labels: Any) -> float:
    """Each true segment's best Jaccard overlap with a found one, averaged by length. A segment is a run of a label."""
    true, found = map(_edges, paired(truth, labels))
    pieces = np.union1d(true, found)
    in_true, in_found = (np.searchsorted(edges, pieces[:-1], side="right") - 1 for edges in (true, found))
    shared = np.diff(pieces)
    overlaps = shared / (np.diff(true)[in_true] + np.diff(found)[in_found] - shared)
    best = np.maximum.reduceat(overlaps, np.searchsorted(pieces, true[:-1]))
    return float(best @ np.diff(true) / true[-1])


def boundary_f1(truth: Any, labels: Any, tolerance: int | None = None) -> float:
    """F1 of the changes of label, matched one to one within `tolerance` rows: by default 1% of the scored rows."""
    pair = paired(truth, labels)
    reach = _tolerance(tolerance, len(pair[0]))
    true, found = (_edges(each)[1:-1].tolist() for each in pair)
    # On a line, giving each true boundary the earliest free one in reach makes the most matches.
    matches = free = 0
    for boundary in true:
        while free < len(found) and found[free] < boundary - reach:
            free += 1
        if free < len(found) and found[free] <= boundary + reach:
            matches, free = matches + 1, free + 1
    return 2 * matches / (len(true) + len(found)) if true or found else 1.0


def _edges(labels: Ints) -> Ints:
    return np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1, [len(labels)]])


def _tolerance(tolerance: int | None, n_rows: int) -> int:
    if tolerance is None:
        return max(n_rows // 100, 1)
    check_count("tolerance", tolerance, at_least=0)
    return int(tolerance)
