"""Fit the weights of the vote on what the examples teach: `python -m benchmarks.finder.vote_weights DATA`.

Each series is marked twice: as in the benchmark, and at random. The vote's ARI is printed for the shipped weights, for
the new ones, and for weights that were fitted without the collection.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks.finder.corpus.draws import Array, Labels
from benchmarks.finder.data import Series
from benchmarks.finder.examples import collections_in, marks_of
from benchmarks.timing import equal_threads
from regimes import Recording
from regimes.finder.examples.marks import Marks
from regimes.finder.examples.teaching import proposals_of
from regimes.finder.examples.views import levels_for
from regimes.finder.examples.voting import WEIGHTS, measures_of
from regimes.finder.features.calibration import sample_of
from regimes.finder.selection.choice import scored_pool
from regimes.finder.selection.scorer import shipped_scorer
from regimes.finder.states.runs import run_edges
from regimes.metrics import score

MOST_SERIES, SCORED_ROWS, FOLDS, PENALTY = 12, 1000, 4, 0.002


class Ballot(NamedTuple):
    collection: str
    measures: Array
    choices: Array
    """Proposals × (unmarked rows × labels): 1 where the proposal gives the row that label."""
    truth: Labels
    weight: float

    def shares(self, weights: Array) -> tuple[Array, Array]:
        """Each proposal's say, and rows × labels of the vote."""
        says = softmax(self.measures @ weights).astype(np.float32)
        return says, (says @ self.choices).reshape(len(self.truth), -1) + 1e-3


def random_marks(truth: Labels) -> Labels:
    """Part or all of one to five episodes of each state, of which the longer are the likelier."""
    rng, marks = np.random.default_rng(len(truth)), np.full(len(truth), -1)
    spans, count = np.array(list(pairwise(run_edges(truth)))), rng.choice([1, 2, 3, 5])
    for state in np.unique(truth[truth >= 0]):
        lengths = np.diff(own := spans[truth[spans[:, 0]] == state])[:, 0]
        for start, stop in rng.choice(own, min(count, len(own)), False, lengths / lengths.sum()):
            length = max(min(int((stop - start) * rng.uniform(0.15, 1)), len(truth) // rng.integers(15, 60)), 1)
            marks[rng.integers(start, stop - length + 1) :][:length] = state
    return marks


def ballots_of(series: Series, weight: float) -> list[Ballot]:
    states = np.unique(series.labels[series.labels >= 0])
    truth = np.where(series.labels >= 0, np.searchsorted(states, series.labels), -1)
    recordings, ballots = [Recording(series.values)], []
    found = scored_pool(recordings, sample := sample_of(recordings), 1, shipped_scorer())
    for marked in (marks_of(truth), random_marks(truth)) if len(states) > 1 else ():
        edges = run_edges(marked)
        marks = Marks(edges[:-1], edges[1:], marked[edges[:-1]]).take(marked[edges[:-1]] >= 0)
        levels = levels_for(recordings, sample, found.survey, marks)
        rows = np.union1d(found.survey.blocks.middles, levels.blocks.middles)
        rows = rows[:: 1 + len(rows) // 4096]
        proposals = proposals_of(found, found.survey, levels, marks, rows)
        scored = np.flatnonzero((truth[rows] >= 0) & (marked[rows] < 0))[:: 1 + len(rows) // SCORED_ROWS]
        choices = np.array([np.equal.outer(each.labels[scored], range(len(states))).ravel() for each in proposals])
        measures = measures_of(proposals, marks, rows, levels)
        ballots.append(Ballot(series.collection, measures, choices.astype(np.float32), truth[rows[scored]], weight))
    return ballots


def fitted(ballots: list[Ballot]) -> Array:
    """The weights under which a sharpened vote goes most to the truth. A rare label's rows count for more."""

    def loss(weights: Array) -> tuple[float, Array]:
        total, slope = PENALTY * weights @ weights, 2 * PENALTY * weights
        for each in ballots:
            says, shares = each.shares(weights)
            sharp, right = shares**3 / (shares**3).sum(1, keepdims=True), np.eye(shares.shape[1])[each.truth]
            counts = np.bincount(each.truth)[each.truth] ** -0.5
            gains = (sharp * right).sum(1) * counts / counts.sum() * each.weight * len(right.T) / (len(right.T) - 1)
            by_say = each.choices @ (3 * gains[:, None] * (right - sharp) / shares).astype(np.float32).ravel()
            total, slope = total - gains.sum(), slope - (says * (by_say - says @ by_say)) @ each.measures
        return total, slope

    start = np.array([5.0 * (place < 3) for place in range(len(WEIGHTS))])
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    collections, ballots = collections_in(parser.parse_args().data), []
    for own in collections.values():
        own = own[:: -(-len(own) // MOST_SERIES)]
        ballots += [ballot for series in own for ballot in ballots_of(series, len(own) ** -0.7)]
    names, new, unseen = list(collections), fitted(ballots), {}
    for fold in range(FOLDS):
        left_out = names[fold::FOLDS]
        unseen |= dict.fromkeys(left_out, fitted([each for each in ballots if each.collection not in left_out]))
    print(dict(zip(WEIGHTS, new.round(2).tolist(), strict=True)))
    shipped = np.array(list(WEIGHTS.values()))
    for title, weights in (
        ("shipped", dict.fromkeys(names, shipped)),
        ("new", dict.fromkeys(names, new)),
        ("unseen", unseen),
    ):
        aris = {name: [] for name in names}
        for each in ballots:
            aris[each.collection].append(score(each.truth, each.shares(weights[each.collection])[1].argmax(1)).ari)
        usual, random = np.mean([np.reshape(own, (-1, 2)).mean(0) for own in aris.values()], axis=0)
        print(f"{title}: {usual:.3f} with the benchmark's marks, {random:.3f} with random ones")


if __name__ == "__main__":
    with equal_threads(1):
        main()
