"""The hidden Markov model behind every label: its states, their stays, and the likelihood of a point in each.

A point has a few coordinates in each *group*, which is a channel or a pair of channels. Given the state, the groups
are independent, and each follows a Student t distribution over a low, flat floor. The floor bounds what any one group
can say, so a channel that goes its own way cannot outvote the others.

One more state stands for "unassigned". Its likelihood is that of the best state, with the worst-fitting of that
state's own groups replaced by the edge of its reach. So only a group that defines a state can rule it out.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

FREEDOM = 6.0
"""The degrees of freedom of the t distributions."""
_GROUPS_A_PRODUCT = 16
"""The groups' factors are multiplied, to save logarithms. More of them could overflow."""


@dataclass(frozen=True, eq=False)
class States:
    """The parameters of the model. Arrays of coordinates are groups × coordinates × points throughout."""

    means: Floats
    """States × groups × coordinates."""
    variances: Floats
    reaches: Floats
    """States × groups: the squared standard distance beyond which a point no longer resembles the state."""
    own: Bools
    """States × groups: whether the group defines the state."""
    points: Floats
    """How many points each state was fitted on."""
    episodes: Floats
    """In how many stays they came."""
    temper: float
    """Neighbouring points share their noise, so each counts as this fraction of an independent one."""
    limit: float
    """The most log-odds that one point can give, as any point may be an outlier."""
    blur: float = 0
    """The points over which a boundary is smeared. They are like neither side, and must not count as unassigned."""
    silent: int = 0
    """So many of the first groups can rule a state out, but have no say between the states."""

    def __len__(self) -> int:
        return len(self.means)

    def take(self, states: Ints) -> Self:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{name: array[states] for name, array in arrays.items() if np.ndim(array)})

    @cached_property
    def noise(self) -> Floats:
        """Groups × coordinates: the variance within the states, on average."""
        return np.tensordot(self.points / self.points.sum(), self.variances, 1)

    @cached_property
    def transitions(self) -> Floats:
        """The log-probabilities of (entering, staying) × (the states, then unassigned). Leaving is paid on entry."""
        transitions = transitions_of(self.points, self.episodes)
        transitions[0, -1] -= self.blur * self.limit
        return transitions

    def log_odds(self, coordinates: Floats) -> Floats:
        """(The states, then unassigned) × points: each log-likelihood, less the highest. NaN is a missing value."""
        return _log_odds(np.ascontiguousarray(coordinates, np.float32), *self._terms, FREEDOM, _GROUPS_A_PRODUCT)

    def evidence(self, log_odds: Floats) -> Floats:
        """What each point counts for on a path through the states."""
        evidence, least = np.float32(self.temper) * log_odds, np.float32(-self.limit)
        # The two questions are limited apart, so that a point which is like no state still leans to the nearest.
        best = evidence[:-1].max(0)
        evidence[:-1] -= best
        np.maximum(evidence, least, out=evidence)
        evidence[:-1] += np.maximum(best, least)
        return np.asarray(evidence)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """A group's density is `(widths * (1 + distance / freedom)) ** -power`, and at least `ceilings ** -power`."""
        widths = np.exp(np.log(self.variances).sum(2) / (FREEDOM + self.means.shape[2]))
        edges = 1 + self.reaches / FREEDOM
        ceilings = np.where(np.arange(edges.shape[1]) < self.silent, widths.min(0), (widths * edges).max(0))
        parts = (self.means, 1 / (FREEDOM * self.variances), widths, ceilings, self.own / edges)
        means, precisions, widths, ceilings, inverse_edges = (np.ascontiguousarray(each, np.float32) for each in parts)
        return means, precisions, widths, ceilings, inverse_edges


def transitions_of(points: Floats, episodes: Floats) -> Floats:
    """Stays are geometric, and a state is entered as often as it was. An unassigned stay is rarer than any."""
    leaving = np.append(episodes, 1) / (np.append(points, points.sum() / episodes.sum()) + 1)
    entering = np.log(leaving * np.append(episodes, 0.5) / episodes.sum())
    staying = np.log1p(-leaving)
    # Where the states switch often, it must not be cheaper to call the rows unassigned than to name them.
    staying[-1] = (episodes @ entering[:-1] + (points - episodes) @ staying[:-1]) / points.sum()
    return np.array([entering, staying])


@kernel
def _log_odds(
    coordinates: Floats,
    means: Floats,
    precisions: Floats,
    widths: Floats,
    ceilings: Floats,
    inverse_edges: Floats,
    freedom: float,
    batch: int,
) -> Floats:
    n_groups, depth, n_points = coordinates.shape
    n_states, power, tile = len(means), (freedom + depth) / 2, 256
    odds = np.zeros((n_states + 1, n_points), dtype=np.float32)
    excess, sizes = np.zeros((n_states, tile), dtype=np.float32), np.zeros(tile, dtype=np.float32)
    product, zero, one = np.ones(tile), np.float32(0), np.float32(1)
    for first in range(0, n_points, tile):
        count = min(tile, n_points - first)
        for state in range(n_states):
            worst, out = excess[state], odds[state, first:]
            for i in range(count):
                worst[i] = zero
            for group in range(n_groups):
                for i in range(count):
                    sizes[i] = one
                for axis in range(depth):
                    row, mean = coordinates[group, axis, first:], means[state, group, axis]
                    precision = precisions[state, group, axis]
                    for i in range(count):
                        sizes[i] += precision * (row[i] - mean) * (row[i] - mean)
                width, ceiling, inverse = widths[state, group], ceilings[group], inverse_edges[state, group]
                for i in range(count):
                    known = sizes[i] == sizes[i]
                    product[i] *= min(width * sizes[i], ceiling) if known else one
                    worst[i] = max(worst[i], min(sizes[i], np.float32(1e9)) * inverse if known else zero)
                if group % batch == batch - 1 or group == n_groups - 1:
                    for i in range(count):
                        out[i] -= power * np.log(product[i])
                        product[i] = 1.0
        for i in range(count):
            best = 0
            for state in range(n_states):
                best = state if odds[state, first + i] > odds[best, first + i] else best
            # Where none of the state's own groups was observed, nothing speaks for or against it.
            stranger = power * np.log(excess[best, i]) if excess[best, i] > 0 else 0.0
            odds[n_states, first + i] = odds[best, first + i] + stranger
            highest = odds[best, first + i] + max(stranger, 0.0)
            for state in range(n_states + 1):
                odds[state, first + i] -= highest
    return odds
