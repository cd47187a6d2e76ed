"""Labels for the points of an unbroken stretch: the cheapest path through their costs (Viterbi), whole or live."""

import numpy as np

from regimes.finder.features.smoothing import Smoother
from regimes.finder.rule import SWITCH, Rule
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

LAG = 12
"""Points that a live label waits for. The paths have nearly always met by then."""


def cheapest_path(costs: Floats) -> Ints:
    """A label for each point; -1 stands for the last column."""
    stays, best = _forward(costs, np.zeros(costs.shape[1]), SWITCH)
    states = _backward(stays, best, len(costs), len(costs))
    return np.where(states == costs.shape[1] - 1, -1, states)


class LiveLabeller:
    """Labels blocks as their totals come. Each point takes its label from the path that was cheapest `LAG` later."""

    def __init__(self, rule: Rule, targets: Ints) -> None:
        """The rule's regime `i` is given the label `targets[i]`."""
        self._labels = np.append(targets, -1)
        self._rule, self._step, self._width = rule, rule.lens.step, len(rule.profiles.rows) + 1
        self.delay = (LAG + 3) * self._step - 1
        self._restart()

    def push(self, totals: Floats) -> Ints:
        self._n_unsettled += len(totals)
        self._advance(self._smoother.push(self._rule.lens.encoder.layout.means(totals)))
        return self._settle(max(len(self._best) - LAG, 0))

    def flush(self) -> Ints:
        self._advance(self._smoother.flush())
        labels = self._settle(len(self._best))
        self._restart()
        return labels

    def _restart(self) -> None:
        self._smoother, self._totals, self._n_unsettled = Smoother(self._step), np.zeros(self._width), 0
        self._stays, self._best = np.zeros((0, self._width), dtype=np.bool_), np.zeros(0, dtype=np.int64)

    def _advance(self, points: Floats) -> None:
        if len(points):
            stays, best = _forward(self._rule.costs(points), self._totals, SWITCH)
            self._stays, self._best = np.concatenate([self._stays, stays]), np.concatenate([self._best, best])

    def _settle(self, count: int) -> Ints:
        states = _backward(self._stays, self._best, count, LAG)
        self._stays, self._best = self._stays[count:], self._best[count:]
        labels = np.repeat(self._labels[states], self._step)[: self._n_unsettled]
        self._n_unsettled -= len(labels)
        return labels


@kernel
def _forward(costs: Floats, totals: Floats, switch: float) -> tuple[Bools, Ints]:
    """Whether the cheapest path to each state was in it before, and the cheapest state. `totals` is carried on."""
    stays, best = np.zeros(costs.shape, dtype=np.bool_), np.zeros(len(costs), dtype=np.int64)
    for point in range(len(costs)):
        for state in range(len(totals)):
            stays[point, state] = totals[state] <= switch
            totals[state] = min(totals[state], switch) + costs[point, state]
            best[point] = state if totals[state] < totals[best[point]] else best[point]
        lowest = totals[best[point]]
        for state in range(len(totals)):
            totals[state] -= lowest
    return stays, best


@kernel
def _backward(stays: Bools, best: Ints, count: int, lag: int) -> Ints:
    """The states of the first `count` points, each on the path that is cheapest `lag` points later, or at the end."""
    states = np.zeros(count, dtype=np.int64)
    at = origin = state = -1
    for point in range(count - 1, -1, -1):
        if origin != min(point + lag, len(best) - 1):
            at = origin = min(point + lag, len(best) - 1)
            state = best[at]
        while at > point:
            state = state if stays[at, state] else best[at - 1]
            at -= 1
        states[point] = state
    return states
