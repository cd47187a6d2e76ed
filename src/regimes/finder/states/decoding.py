"""The likeliest path through the states (Viterbi's algorithm), for points that come all at once or a few at a time."""

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel


def likeliest_path(evidence: Floats, fresh: Bools, transitions: Floats) -> Ints:
    """The state of each point. `evidence` is states × points, and a `fresh` point starts an unbroken stretch."""
    decoder = Decoder(transitions)
    decoder.push(evidence, fresh)
    return decoder.settle(0)


class Decoder:
    """Holds the likeliest path into each state. A switch always leaves the best state, so two numbers a point do."""

    def __init__(self, transitions: Floats) -> None:
        self._transitions = transitions
        self._totals, self._ages = np.zeros(transitions.shape[1]), np.zeros(transitions.shape[1], dtype=np.int64)
        self._best = self._stayed = np.zeros(0, dtype=np.int64)

    def push(self, evidence: Floats, fresh: Bools) -> None:
        best, stayed = _forward(np.ascontiguousarray(evidence), fresh, self._transitions, self._totals, self._ages)
        self._best, self._stayed = np.concatenate([self._best, best]), np.concatenate([self._stayed, stayed])

    def settle(self, waiting: int, lag: int | None = None) -> Ints:
        """The states of all the unsettled points but the last `waiting`, on the path that is best now.

        With `lag`, each is on the path that was best so many points after it, so it does not matter when it is settled.
        """
        count = max(len(self._best) - waiting, 0)
        states = _backward(self._best, self._stayed, count, len(self._best) if lag is None else lag)
        self._best, self._stayed = self._best[count:], self._stayed[count:]
        return states


@kernel
def _forward(evidence: Floats, fresh: Bools, transitions: Floats, totals: Floats, ages: Ints) -> tuple[Ints, Ints]:
    """At each point, the best state and how many points its path has stayed in it. `totals` and `ages` carry on."""
    n_states, n_points = evidence.shape
    best, stayed = np.zeros(n_points, dtype=np.int64), np.zeros(n_points, dtype=np.int64)
    highest = 0.0
    for point in range(n_points):
        before, highest, winner = highest, -np.inf, 0
        for state in range(n_states):
            staying, entering = totals[state] - before + transitions[1, state], transitions[0, state]
            stays = staying >= entering and not fresh[point]
            ages[state] = ages[state] + 1 if stays else 1
            totals[state] = (staying if stays else entering) + evidence[state, point]
            winner = state if totals[state] > highest else winner
            highest = max(highest, totals[state])
        best[point], stayed[point] = winner, ages[winner]
    for state in range(n_states):
        totals[state] -= highest
    return best, stayed


@kernel
def _backward(best: Ints, stayed: Ints, count: int, lag: int) -> Ints:
    """The states of the first `count` points, each on the path that is best `lag` points later, or at the end."""
    states = np.zeros(count, dtype=np.int64)
    at = origin = -1
    for point in range(count - 1, -1, -1):
        if origin != min(point + lag, len(best) - 1):
            at = origin = min(point + lag, len(best) - 1)
        while at - stayed[at] >= point:
            at -= stayed[at]
        states[point] = best[at]
    return states
