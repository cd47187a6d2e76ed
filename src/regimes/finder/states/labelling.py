"""Rows under a state model. Whole recordings and live streams go through the same labeller."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from regimes.engine.rows import Rows
from regimes.finder.events.detection import AbnormalRuns
from regimes.finder.features.blocks import BlockGrid, block_means
from regimes.finder.features.smoothing import SPAN, Smoother
from regimes.finder.states.background import Background, BackgroundFollower
from regimes.finder.states.boundaries import placed
from regimes.finder.states.decoding import Decoder
from regimes.finder.states.likelihood import States
from regimes.finder.states.model import StateModel
from regimes.finder.states.runs import Runs, run_edges
from regimes.runtime.arrays import Floats, Ints

_LIVE_LAG, _WHOLE_LAG = 16, 4096
"""Points that a label waits for. The paths have nearly always met by then."""
_FEATURES_AT_A_TIME = 1 << 20
_HOLE = 0.1
"""The share of the most evidence with which a point that has no value speaks for "unassigned"."""


class StretchLabeller:
    """Labels the points of one unbroken stretch after another, as their blocks come."""

    _fresh: bool
    _waiting: Floats
    """The evidence of the points that are not settled."""

    def __init__(self, model: StateModel, *, live: bool) -> None:
        self._model, self._live = model, live
        self._follower: BackgroundFollower | None = None
        self._restart()

    def push(self, means: Floats, *, last: bool) -> tuple[Ints, Floats]:
        """The states that these blocks settle, and states × those points of evidence. `last` ends the stretch."""
        model = self._model
        coordinates = model.projection.apply(means, model.encoder)
        if model.smooths:
            shape = coordinates.shape[:2]
            blocks = np.ascontiguousarray(coordinates.reshape(shape[0] * shape[1], -1).T)
            points = [self._smoother.push(blocks), *([self._smoother.flush()] if last else [])]
            coordinates = np.concatenate([each.reshape(-1, *shape) for each in points]).transpose(1, 2, 0)
        if coordinates.shape[2]:
            evidence = self._evidence_of(coordinates)
            fresh = np.zeros(evidence.shape[1], dtype=bool)
            fresh[0], self._fresh = self._fresh, False
            self._decoder.push(evidence, fresh)
            self._waiting = np.concatenate([self._waiting, evidence], axis=1)
        lag = _LIVE_LAG if self._live else None
        states = self._decoder.settle(0 if last else lag or _WHOLE_LAG, lag)
        settled, self._waiting = self._waiting[:, : len(states)], self._waiting[:, len(states) :]
        if last:
            self._restart()
        return states, settled

    def _restart(self) -> None:
        states = self._model.states
        self._smoother, self._decoder, self._fresh = Smoother(self._model.step), Decoder(states.transitions), True
        self._waiting = np.zeros((len(states) + 1, 0), dtype=np.float32)

    def _evidence_of(self, coordinates: Floats) -> Floats:
        states, background = self._model.states, self._model.background
        if background is not None:
            if self._follower is None:
                start = _likeliest_start(background, states, coordinates[:, :, : 1 if self._live else _WHOLE_LAG])
                self._follower = BackgroundFollower(background, states, start)
            self._follower.remove(coordinates)
        evidence = states.evidence(states.log_odds(coordinates))
        absent = np.flatnonzero(np.isnan(coordinates[0, 0]))
        evidence[:-1, absent[np.isnan(coordinates[:, 0, absent]).all(0)]] = -_HOLE * states.limit
        return evidence


def _likeliest_start(background: Background, states: States, coordinates: Floats) -> Floats:
    """The background of new rows may start where the fitted one ended, where it began, or under any of the states."""
    opening = np.ma.masked_invalid(coordinates[:, :, :8]).mean(2).filled(0).ravel()
    starts = [background.last, background.first]
    starts += [(opening - each.ravel()) * (background.gains > 0) for each in states.means]
    costs = []
    for start in starts:
        follower = BackgroundFollower(background, states, start)
        follower.remove(coordinates.copy())
        costs.append(follower.cost)
    # The fitted starts win unless another is clearly better, as in a lone stay all fit alike.
    return starts[int(np.argmin(costs + states.limit * np.minimum(np.arange(len(costs)), 2)))]


class LiveLabeller:
    """Gives each block a label as the blocks' totals come."""

    def __init__(self, model: StateModel, targets: Ints) -> None:
        """State `i` is given the label `targets[i]`."""
        self._model, self._labels = model, np.append(targets, -1)
        self._labeller, self._n_unsettled = StretchLabeller(model, live=True), 0
        self.delay = (_LIVE_LAG + 1 + SPAN // 2 * model.smooths) * model.step - 1

    def push(self, totals: Floats) -> Ints:
        self._n_unsettled += len(totals)
        return self._by_block(self._labeller.push(self._model.encoder.layout.means(totals), last=False)[0])

    def flush(self) -> Ints:
        return self._by_block(self._labeller.push(np.zeros((0, self._model.centres.shape[1])), last=True)[0])

    def _by_block(self, states: Ints) -> Ints:
        labels = np.repeat(self._labels[states], self._model.step)[: self._n_unsettled]
        self._n_unsettled -= len(labels)
        return labels


def labelled(
    recording: Rows, model: StateModel, shortest: int, abnormal: AbnormalRuns | None, means: Floats | None = None
) -> tuple[Runs, Floats]:
    """The runs of the states, and runs × (states, unassigned) of probabilities.

    Lasting events among `abnormal` are unassigned whatever the states say, as are runs of under `shortest` rows.
    `means` spares the pass over the blocks.
    """
    grid = BlockGrid(recording, model.block)
    blocks, states, sizes, sums = (
        np.concatenate(each) for each in zip(*_pieces(recording, grid, model, means), strict=True)
    )
    starts = grid.rows(blocks)
    fresh = np.isin(starts, np.append(recording.gaps, 0))
    leads = np.flatnonzero(fresh | (states != np.roll(states, 1)))
    # An episode's evidence counts by the root of its length, as its points err together.
    scores = np.add.reduceat(sums, leads) / np.sqrt(np.add.reduceat(sizes, leads))[:, None]
    odds = np.exp(scores - scores.max(1, keepdims=True))
    labels = np.where(states[leads] < len(model.states), states[leads], -1)
    runs = placed(recording, model, Runs.of(starts[leads], recording.n_rows, labels, fresh[leads]))
    ruled_out = abnormal.ruled_out(model.defining_channels, model.typical_stay) if abnormal else starts[:0]
    runs, owners = runs.divided(ruled_out)
    barred = np.searchsorted(ruled_out, runs.starts, side="right") % 2 == 1
    barred |= runs.lengths < shortest
    probabilities = (odds / odds.sum(1, keepdims=True))[owners]
    probabilities[barred] = np.arange(odds.shape[1]) == len(model.states)
    labels = np.where(barred, -1, runs.labels)
    leads = runs.fresh | (labels != np.roll(labels, 1))
    runs = replace(runs, labels=labels, confidences=probabilities[np.arange(len(labels)), labels]).joined(leads)
    return runs, probabilities[leads]


def _pieces(
    recording: Rows, grid: BlockGrid, model: StateModel, means: Floats | None
) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
    """Runs, some of them in several pieces: the first block, the state, the points and the summed evidence of each."""
    labeller, size = StretchLabeller(model, live=False), max(_FEATURES_AT_A_TIME // model.centres.shape[1], 64)
    settled = 0
    for first in range(0, len(grid), size):
        stop = min(first + size, len(grid))
        if means is None:
            own = block_means(recording, model.encoder, grid.rows(np.arange(first, stop + 1)))
        else:
            own = means[first:stop]
        ends = grid.firsts[slice(*np.searchsorted(grid.firsts, [first + 1, stop + 1]))].tolist()
        for place, (start, end) in enumerate(pairwise(dict.fromkeys([first, *ends, stop]))):
            states, evidence = labeller.push(own[start - first : end - first], last=place < len(ends))
            if len(states):
                edges = run_edges(states)
                sums = np.add.reduceat(evidence, edges[:-1], axis=1, dtype=np.float64).T
                yield settled + edges[:-1] * model.step, states[edges[:-1]], np.diff(edges), sums
            settled = end if place < len(ends) else settled + len(states) * model.step
