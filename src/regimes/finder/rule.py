"""What labels a point: each regime's centre in the features, and how far from it a point may lie."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from regimes.finder.features.moments import ViewEncoder
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

SWITCH = 4.0
"""The cost of a boundary. A point costs at most `MISFIT` in any regime, and 1 if it is left unassigned."""
MISFIT = 2.0
_SHARPNESS = 4.0
"""Turns costs into log-odds."""
_IGNORED = 1e9
_UNIT = 10.0
"""The squared distance, in units of noise, that costs 1."""
_NOISE_REACH, _CONTRAST_REACH = 2.5, 0.75
"""A radius is so many times the regime's own scatter, plus so many times the whole recording's."""


@dataclass(frozen=True, eq=False)
class Lens:
    """How rows become points that can be compared."""

    encoder: ViewEncoder
    block: int
    """Rows in a block."""
    step: int
    """Blocks from one point to the next."""
    weights: Floats
    """For each feature, one over its variance from point to point."""
    steadiness: Floats
    """For each channel and pair, 1, or less if it drifts."""
    changing: Bools
    """For each channel and pair. One that never changed cannot choose among the regimes, but can rule them out."""
    projection: Floats
    """Directions × features. None at all where each regime has channels of its own."""

    def distances(self, differences: Floats) -> Floats:
        """… × features to squared distances, … × channels and pairs."""
        return self.encoder.layout.by_group(differences**2 * self.weights)


@dataclass(frozen=True, eq=False)
class Profiles:
    """Of regimes, or of their parts."""

    rows: Floats
    centres: Floats
    """Regimes × features."""
    scatter: Floats
    """Regimes × channels and pairs: the distance from the centre within which most points lie."""
    wander: Floats
    """The same for quarters of episodes, in which the noise has averaged out."""
    shared: Floats
    """Regimes × channels. For a bicluster, the log-odds that its episodes agree there; otherwise 0."""

    def merged(self, targets: Ints, lens: Lens) -> Self:
        """Part `i` joins regime `targets[i]`, or none if that is -1."""
        shares = np.equal.outer(np.arange(targets.max() + 1), targets) * self.rows
        rows = shares.sum(1)
        shares = (shares / rows[:, None]).astype(np.float32)
        centres = shares @ self.centres
        apart = lens.distances(self.centres - centres[targets])
        scatter, wander = shares @ (self.scatter + apart), shares @ (self.wander + apart)
        return type(self)(rows, centres, scatter, wander, (shares > 0.8) @ self.shared)

    def take(self, regimes: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[regimes] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Rule:
    lens: Lens
    profiles: Profiles

    @cached_property
    def radii(self) -> Floats:
        """Regimes × channels and pairs. Beyond any of these, a point does not resemble the regime.

        Another day's episode differs by more than the noise, so part of the contrast between the regimes is allowed.
        """
        whole = self.profiles.merged(np.zeros(len(self.profiles.rows), dtype=np.int64), self.lens)
        noise = (_NOISE_REACH + np.log(whole.scatter.size) / 2) * self.profiles.scatter
        return np.asarray((noise + _CONTRAST_REACH * whole.scatter + 1e-3) / self.lens.steadiness**2, dtype=np.float32)

    @cached_property
    def places(self) -> Floats:
        """Regimes × directions."""
        return np.asarray(self.profiles.centres.astype(np.float64) @ self.lens.projection.T)

    def costs(self, points: Floats) -> Floats:
        """Points × (the regimes, and unassigned)."""
        return _costs(*self.misfits(points))

    def distinctness(self) -> Floats:
        """For each regime, from 0 to 1: its share of the claims on its own centre."""
        misfits, radii = self.misfits(self.profiles.centres)
        return np.diagonal(chances(_costs(0 * misfits, radii)))

    def misfits(self, points: Floats) -> tuple[Floats, Floats]:
        """Points × regimes: twice the negative log-likelihood, and the distance in radii; infinite without values."""
        lens, layout = self.lens, self.lens.encoder.layout
        spreads = self.profiles.scatter + np.float32(0.05) * self.profiles.scatter.min(0) + np.float32(1e-3)
        spreads[:, ~lens.changing] = _IGNORED
        bounds = np.append(layout.starts, points.shape[1])
        parts = (self.profiles.centres, lens.weights, self.radii, spreads, lens.projection)
        centres, weights, radii, spreads, projection = (np.ascontiguousarray(part, np.float32) for part in parts)
        n_channels = lens.encoder.n_channels
        return _misfits(points, centres, weights, radii, spreads, projection, self.places, bounds, n_channels)


def chances(costs: Floats) -> Floats:
    odds = np.exp(-_SHARPNESS * costs)
    return np.asarray(odds / odds.sum(1, keepdims=True))


def _costs(misfits: Floats, radii: Floats) -> Floats:
    outside = MISFIT * (1 - 1 / (1 + np.minimum(radii, 1e3) ** 2 * np.minimum(radii, 1e3)))
    costs = np.ones((len(misfits), misfits.shape[1] + 1), dtype=np.float32)
    costs[:, :-1] = np.minimum((misfits - misfits.min(1, keepdims=True)) / _UNIT + outside, MISFIT)
    return costs


@kernel
def _misfits(
    points: Floats,
    centres: Floats,
    weights: Floats,
    radii: Floats,
    spreads: Floats,
    projection: Floats,
    places: Floats,
    bounds: Ints,
    n_channels: int,
) -> tuple[Floats, Floats]:
    """A missing feature is taken to be what each regime expects, so it speaks for none of them."""
    misfits, beyond = np.zeros((len(points), len(centres))), np.zeros((len(points), len(centres)))
    filled, place, zero = np.zeros(points.shape[1], dtype=np.float32), np.zeros(len(projection)), np.float32(0)
    logs = np.log(spreads)
    for at in range(len(points)):
        point, complete = points[at], True
        for feature in range(len(point)):
            complete &= point[feature] == point[feature]
        for regime in range(len(centres)):
            centre, worst, misfit, seen = centres[regime], 0.0, 0.0, False
            for group in range(len(bounds) - 1):
                first, last = bounds[group], bounds[group + 1]
                own, usual, weight, distance = point[first:last], centre[first:last], weights[first:last], zero
                for feature in range(last - first):
                    difference = own[feature] - usual[feature]
                    distance += weight[feature] * difference * difference if difference == difference else zero
                if own[0] == own[0]:
                    far_out = group < n_channels and own[0] - usual[0] > 0.5
                    worst, seen = np.inf if far_out else max(worst, distance / radii[regime, group]), True
                    misfit += 8 * (distance / spreads[regime, group] + logs[regime, group])
            if len(projection):
                if regime == 0 or not complete:
                    for feature in range(len(point)):
                        filled[feature] = point[feature] if point[feature] == point[feature] else centre[feature]
                    for direction in range(len(projection)):
                        along, line = zero, projection[direction]
                        for feature in range(len(point)):
                            along += line[feature] * filled[feature]
                        place[direction] = along
                misfit = 0.0
                for direction in range(len(projection)):
                    misfit += (place[direction] - places[regime, direction]) ** 2
            misfits[at, regime], beyond[at, regime] = misfit, worst if seen else np.inf
    return misfits, beyond
