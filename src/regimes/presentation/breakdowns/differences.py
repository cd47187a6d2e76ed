"""Where two findings about the same recordings differ, whatever their regimes' ids."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from regimes.presentation.tables import stays_of
from regimes.results.finding import Finding
from regimes.runtime.arrays import Ints


def changed_spans(before: Finding, after: Finding) -> list[tuple[Ints, Ints]]:
    """For each recording, the starts and stops of the rows that are in another regime. Regimes must not overlap.

    Regimes are paired so that as few rows as possible have changed. Unassigned rows pair only with unassigned rows.
    """
    pieces = []
    shared = np.zeros((len(before.regimes) + 1, len(after.regimes) + 1))
    for index, outline in enumerate(after.outlines):
        stays = [stays_of(finding, index) for finding in (before, after)]
        edges = np.unique(np.concatenate([starts for _, starts, _ in stays] + [[outline.n_rows]]))
        old, new = (
            ids[np.argsort(starts)][np.sort(starts).searchsorted(edges[:-1], "right") - 1] for ids, starts, _ in stays
        )
        np.add.at(shared, (old, new), np.diff(edges))
        pieces.append((edges, old, new))
    same = np.zeros(shared.shape, dtype=bool)
    same[linear_sum_assignment(shared[:-1, :-1], maximize=True)] = same[-1, -1] = True
    spans = []
    for edges, old, new in pieces:
        turns = edges[np.flatnonzero(np.diff(~same[old, new], prepend=False, append=False))]
        spans.append((turns[::2], turns[1::2]))
    return spans
