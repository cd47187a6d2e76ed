"""States of the levels, grown one split at a time, each count refined by Viterbi training.

These are the candidates that windows cannot give: stays of a few rows, rare stays, and dozens of states.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regimes.finder.candidates.background import smoothed
from regimes.finder.candidates.level_measures import LevelFit, LevelMeasurer
from regimes.finder.candidates.level_views import LevelView
from regimes.finder.states.decoding import likeliest_path
from regimes.finder.states.estimation import plain_states
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

MOST_STATES = 64
_ROUNDS = 2
_BINS = 48
_PATIENCE = {"rows": 5}
"""How many splits that are not plain a view gets, if more than two."""


@dataclass(frozen=True, eq=False)
class Split:
    gain: float
    """In log-likelihood, once the switches are paid for."""
    points: Ints
    """Those that leave for the new state."""


def level_fits(view: LevelView) -> Iterator[LevelFit]:
    """Labellings with 2, 3, … states."""
    levels, fresh, measurer = view.levels, view.blocks.fresh, LevelMeasurer(view)
    labels: Ints = np.zeros(levels.shape[1], dtype=np.int64)
    # The size of one increment says little.
    smooth = smoothed(levels, 24 if view.kind == "increments" else 6)
    splits = [_best_split(view, smooth, labels == 0)]
    patience = _PATIENCE.get(view.kind, 2)
    while patience and len(splits) < min(MOST_STATES, len(labels) // 6):
        parent = max(range(len(splits)), key=lambda state: splits[state].gain)
        if splits[parent].gain == -np.inf:
            return
        before, labels = labels, labels.copy()
        leaving = splits[parent].points
        labels[leaving[labels[leaving] == parent]] = len(splits)
        for _ in range(_ROUNDS):
            if np.bincount(labels, minlength=len(splits) + 1).min() < 2:
                break
            states = plain_states(levels[:, None], labels, fresh, view.least_variances[:, None])
            evidence = states.evidence(states.log_odds(levels[:, None]))
            labels, last = likeliest_path(evidence[:-1], fresh, states.transitions[:, :-1].copy()), labels
            if np.array_equal(labels, last):
                break
        sizes = np.bincount(labels, minlength=len(splits) + 1)
        if sizes.min() < 2:
            labels, splits[parent], patience = before, Split(-np.inf, leaving), patience - 1
            continue
        yield (fit := measurer.fit(labels, (parent, len(splits)), splits[parent].gain))
        patience -= not fit.is_plain
        moved = np.bincount(labels[labels != before], minlength=len(sizes))
        moved += np.bincount(before[labels != before], minlength=len(sizes))
        splits.append(splits[parent])
        moved[parent] = sizes[parent]
        for state in np.flatnonzero(20 * moved > sizes) if patience else ():
            splits[state] = _best_split(view, smooth, labels == state)


def _best_split(view: LevelView, smooth: Floats, members: Bools) -> Split:
    """Of thresholds on the likeliest channels, and on the main axes of the points and of their local means."""
    points = np.flatnonzero(members)
    own = view.levels.take(points, axis=1)
    own -= (middle := own.mean(1, keepdims=True))
    variances = np.einsum("ij,ij->i", own, own) / len(points) + view.least_variances
    gains, thresholds = best_thresholds(own, view.least_variances)
    sides = [own[channel] > thresholds[channel] for channel in np.argsort(-gains)[:3]]
    for source in (own, smooth.take(points, axis=1) - middle)[len(own) == 1 :]:
        along = _main_axis(source / np.sqrt(variances, dtype=np.float32)[:, None])
        sides += [along > 0, along > best_thresholds(along[None], np.array([1e-3 * along.var()]))[1][0]]
    flags = np.array(sides)
    counts = flags.sum(1)
    shares = (
        np.r_[flags, ~flags].astype(np.float32)
        / np.maximum(np.r_[counts, len(points) - counts], 1, dtype=np.float32)[:, None]
    )
    spreads = np.log(np.maximum(shares @ (own**2).T - (shares @ own.T) ** 2, 0) + view.least_variances).sum(1)
    fit = len(points) * np.log(variances).sum() - counts * spreads[: len(flags)]
    fit -= (len(points) - counts) * spreads[len(flags) :]
    switches = np.count_nonzero(flags[:, 1:] != flags[:, :-1], axis=1) / 2 + 0.5
    paid = switches * (np.log((counts + 1) * (len(points) - counts + 1) / switches**2) + 2)
    # Where the states do not persist, naming each point's side is the cheaper.
    each = -(
        counts * np.log((counts + 1) / len(points)) + (len(points) - counts) * np.log1p(-counts / (len(points) + 1))
    )
    totals = np.where(np.minimum(counts, len(points) - counts) < 3, -np.inf, fit / 2 - np.minimum(paid, each))
    return Split(float(totals.max()), points[flags[totals.argmax()]])


def _main_axis(centred: Floats) -> Floats:
    """The points' places along their direction of most variance, by power iteration."""
    along = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(4 * (len(centred) > 1)):
        axis = centred @ along
        along = (axis / (np.abs(axis).max() + np.float32(1e-20))) @ centred
    return np.asarray(along)


@kernel
def best_thresholds(levels: Floats, least_variances: Floats) -> tuple[Floats, Floats]:
    """For each channel, the cut at which two Gaussians fit best (Kittler and Illingworth), and their gain over one."""
    gains, cuts = np.zeros(len(levels)), np.zeros(len(levels))
    for channel in range(len(levels)):
        row, least = levels[channel], least_variances[channel] + 1e-30
        low = high = row[0]
        for value in row:
            low, high = min(low, value), max(high, value)
        width, sums = (high - low) / _BINS + 1e-20, np.zeros((_BINS + 1, 3))
        for value in row:
            at = min(int((value - low) / width), _BINS - 1) + 1
            sums[at, 0], sums[at, 1], sums[at, 2] = sums[at, 0] + 1, sums[at, 1] + value, sums[at, 2] + value * value
        for at in range(_BINS):
            for power in range(3):
                sums[at + 1, power] += sums[at, power]
        n, total, squares = sums[_BINS, 0], sums[_BINS, 1], sums[_BINS, 2]
        whole, gains[channel] = n * np.log(max(squares / n - (total / n) ** 2, 0) + least) / 2, -np.inf
        for at in range(1, _BINS):
            gain = whole
            for count, first, second in (
                (sums[at, 0], sums[at, 1], sums[at, 2]),
                (n - sums[at, 0], total - sums[at, 1], squares - sums[at, 2]),
            ):
                variance = max(second / count - (first / count) ** 2, 0) + least
                gain += count * (np.log(count / n) - np.log(variance) / 2) if count >= 3 else -np.inf
            if gain > gains[channel]:
                gains[channel], cuts[channel] = gain, low + at * width
    return gains, cuts
