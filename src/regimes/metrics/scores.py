"""The four scores. Each takes the truth first, and works on runs, so its time hardly grows with the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaln, entr

from regimes.metrics.pairing import Pairing
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import check_count


@dataclass(frozen=True)
class Scores:
    """What `score` returns: the value of each of the four functions, and what they were measured on."""

    ari: float
    ami: float
    covering: float
    boundary_f1: float
    tolerance: int
    """The rows by which a boundary could be off."""
    n_scored: int
    """The rows that have a truth."""


def score(truth: Any, labels: Any, tolerance: int | None = None) -> Scores:
    """All four scores.

    Parameters
    ----------
    truth : array-like
        Your own label for each row, numbers or text. Rows with -1 or nothing are left out.
    labels : array-like
        The regime of each row, as in `labels_`.
    tolerance : int, optional
        The rows by which a boundary may be off; by default 1% of the scored rows.

    Returns
    -------
    Scores
        With `ari`, `ami`, `covering` and `boundary_f1`.

    Examples
    --------
    >>> score(["rest", "rest", "run", "run"], [1, 1, 0, 0]).ari
    1.0
    """
    pairing = Pairing.of(truth, labels)
    sizes, edges, reach = pairing.sizes(), pairing.edges(), _tolerance(tolerance, pairing.n_rows)
    return Scores(_ari(*sizes), _ami(*sizes), _covering(*edges), _f1(*edges, reach), reach, pairing.n_rows)


def ari(truth: Any, labels: Any) -> float:
    """The adjusted Rand index.

    Parameters
    ----------
    truth : array-like
        Your own label for each row, numbers or text. Rows with -1 or nothing are left out.
    labels : array-like
        The regime of each row, as in `labels_`.

    Returns
    -------
    float
        1 for the same grouping under any names, and about 0 for chance.

    Examples
    --------
    >>> ari(["rest", "rest", "run", "run"], [1, 1, 0, 0])
    1.0
    """
    return _ari(*Pairing.of(truth, labels).sizes())


def ami(truth: Any, labels: Any) -> float:
    """The adjusted mutual information, which weighs small regimes more than the ARI does.

    Parameters
    ----------
    truth : array-like
        Your own label for each row, numbers or text. Rows with -1 or nothing are left out.
    labels : array-like
        The regime of each row, as in `labels_`.

    Returns
    -------
    float
        1 for the same grouping under any names, and about 0 for chance.

    Examples
    --------
    >>> round(ami([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]), 2)
    0.3
    """
    return _ami(*Pairing.of(truth, labels).sizes())


def covering(truth: Any, labels: Any) -> float:
    """Each true segment's best Jaccard overlap with a found one, averaged by length. A segment is a run of a label.

    Parameters
    ----------
    truth : array-like
        Your own label for each row, numbers or text. Rows with -1 or nothing are left out.
    labels : array-like
        The regime of each row, as in `labels_`.

    Returns
    -------
    float
        From 0 to 1, which is for the same segments.

    Examples
    --------
    >>> covering([0, 0, 1, 1], [0, 0, 0, 0])
    0.5
    """
    return _covering(*Pairing.of(truth, labels).edges())


def boundary_f1(truth: Any, labels: Any, tolerance: int | None = None) -> float:
    """The F1 score of the changes of label, matched one to one.

    Parameters
    ----------
    truth : array-like
        Your own label for each row, numbers or text. Rows with -1 or nothing are left out.
    labels : array-like
        The regime of each row, as in `labels_`.
    tolerance : int, optional
        The rows by which a boundary may be off; by default 1% of the scored rows.

    Returns
    -------
    float
        From 0 to 1, which is for no boundary missed and none added.

    Examples
    --------
    >>> boundary_f1([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], tolerance=1)
    1.0
    """
    pairing = Pairing.of(truth, labels)
    return _f1(*pairing.edges(), _tolerance(tolerance, pairing.n_rows))


def _ari(true: Ints, found: Ints, both: Ints) -> float:
    if len(true) == len(found) == len(both):
        return 1.0
    # Python's integers, as the products of these counts of pairs overflow NumPy's.
    groupings = (true.tolist(), found.tolist(), both.tolist(), [int(both.sum())])
    in_true, in_found, in_both, in_all = (sum(size * (size - 1) for size in sizes) for sizes in groupings)
    by_chance = 2 * in_true * in_found
    return float((2 * in_both * in_all - by_chance) / ((in_true + in_found) * in_all - by_chance))


def _ami(true: Ints, found: Ints, both: Ints) -> float:
    if len(true) == len(found) == len(both):
        return 1.0
    if min(len(true), len(found)) == 1:
        return 0.0
    apart, by_chance = _entropy(true) + _entropy(found), _expected_information(true, found)
    return float((apart - _entropy(both) - by_chance) / (apart / 2 - by_chance))


def _entropy(sizes: Ints) -> float:
    return float(entr(sizes / sizes.sum()).sum())


def _log_choices(n: Any, k: Any) -> Any:
    """The log of the binomial coefficient. scipy.stats has the hypergeometric, but takes half a second to load."""
    possible = np.clip(k, 0, n)
    return np.where(k == possible, -np.log(n + 1) - betaln(n - possible + 1, possible + 1), -np.inf)


def _expected_information(true: Ints, found: Ints) -> float:
    """The mutual information of shuffled labels (Vinh, Epps and Bailey 2010), over the overlaps that are likely."""
    n_rows, total = int(true.sum()), 0.0
    others, repeats = np.unique(found, return_counts=True)
    for size, count in zip(*np.unique(true, return_counts=True), strict=True):
        means = size / n_rows * others
        reach = int(10 * np.sqrt(means.max())) + 20
        shared = np.rint(means) + np.arange(-reach, reach + 1)[:, None]
        chances = np.exp(
            _log_choices(size, shared) + _log_choices(n_rows - size, others - shared) - _log_choices(n_rows, others)
        )
        total += count * (chances * shared * np.log(np.maximum(shared, 1) / means)).sum(0) @ repeats
    return total / n_rows


def _covering(true: Ints, found: Ints) -> float:
    pieces = np.union1d(true, found)
    in_true, in_found = (np.searchsorted(edges, pieces[:-1], side="right") - 1 for edges in (true, found))
    shared = np.diff(pieces)
    overlaps = shared / (np.diff(true)[in_true] + np.diff(found)[in_found] - shared)
    best = np.maximum.reduceat(overlaps, np.searchsorted(pieces, true[:-1]))
    return float(best @ np.diff(true) / true[-1])


def _f1(true_edges: Ints, found_edges: Ints, reach: int) -> float:
    true, found = true_edges[1:-1].tolist(), found_edges[1:-1].tolist()
    # On a line, giving each true boundary the earliest free one in reach makes the most matches.
    matches = free = 0
    for boundary in true:
        while free < len(found) and found[free] < boundary - reach:
            free += 1
        if free < len(found) and found[free] <= boundary + reach:
            matches, free = matches + 1, free + 1
    return 2 * matches / (len(true) + len(found)) if true or found else 1.0


def _tolerance(tolerance: int | None, n_rows: int) -> int:
    if tolerance is None:
        return max(n_rows // 100, 1)
    check_count("tolerance", tolerance, at_least=0)
    return int(tolerance)
