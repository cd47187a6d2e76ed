"""The state model: how rows become points, the states that emit those, and the channels' background."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from regimes.finder.features.blocks import FeatureEncoder
from regimes.finder.features.moments import ViewEncoder
from regimes.finder.states.background import Background
from regimes.finder.states.likelihood import States
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

CLEAR = 3.0
"""A group defines a state if it sets the state apart by this many times its own wander there."""
_LOOSE = 4.0
"""Times the wander of the state's steadiest group."""
_PLAINEST = 100.0
"""Contrasts above this are all alike, so that one channel without noise does not put the others in the shade."""


@dataclass(frozen=True, eq=False)
class Projection:
    """The map from a block's features to a few coordinates for each group that matters."""

    groups: Ints
    """Channels, and pairs of channels counted after them."""
    origin: Floats
    axes: Floats
    """Features × coordinates. A feature adds only to the coordinates of its own group."""
    joint: Floats | None = None
    """The axes of one more group, the last, that has all the features. Where there is one, it alone tells the states
    apart, and the others only rule them out."""

    def apply(self, features: Floats, encoder: FeatureEncoder) -> Floats:
        """Blocks × features in; groups × coordinates × blocks out, NaN where a group was not observed."""
        bounds = np.append(encoder.layout.starts, len(self.origin))
        rows, origin, axes = (np.ascontiguousarray(each, np.float32) for each in (features, self.origin, self.axes.T))
        own = _projected(rows, origin, axes, bounds[self.groups], bounds[self.groups + 1])
        if self.joint is None:
            return own
        joint = np.float32(np.nan_to_num(rows - origin) @ self.joint).T
        return np.concatenate([own, np.where(np.isnan(own).all(0), np.float32(np.nan), joint)[None]])


@dataclass(frozen=True, eq=False)
class StateModel:
    encoder: FeatureEncoder
    block: int
    """Rows in a block."""
    step: int
    """Blocks from one point to the next."""
    projection: Projection
    states: States
    centres: Floats
    """States × features: the mean of each state before the projection."""
    noise: Floats
    """For each feature, its variance from point to point."""
    wander: Floats
    """States × groups: how far the means of parts of episodes lie from the state's, squared, in coordinates."""
    background: Background | None = None

    @property
    def smooths(self) -> bool:
        """Whether a point is a window over several blocks. Levels are taken a block at a time."""
        return isinstance(self.encoder, ViewEncoder)

    @property
    def point_rows(self) -> int:
        return self.block * self.step

    @property
    def defining_channels(self) -> Ints:
        groups = self.projection.groups
        return np.asarray(groups[self.states.own[:, : len(groups)].any(0) & (groups < self.encoder.n_channels)])

    @property
    def typical_stay(self) -> float:
        """In rows."""
        return float(self.point_rows * self.states.points.sum() / self.states.episodes.sum())

    def take(self, states: Ints) -> Self:
        return replace(self, states=self.states.take(states), centres=self.centres[states], wander=self.wander[states])

    def discriminants(self, ones: Ints, others: Ints) -> Floats:
        """Pairs of states × features: the direction in which a block speaks for the one against the other."""
        means, variances = self.states.means, self.states.variances
        if self.projection.joint is not None:
            return np.asarray((means[ones, -1] - means[others, -1]) @ self.projection.joint.T)
        by_group = np.zeros((len(ones), len(self.encoder.layout.starts), means.shape[2]), dtype=np.float32)
        by_group[:, self.projection.groups] = (means[ones] - means[others]) / (variances[ones] + variances[others])
        return np.asarray(np.einsum("pfc,fc->pf", by_group[:, self.encoder.layout.groups], self.projection.axes))

    @cached_property
    def places(self) -> Floats:
        """States × all their coordinates, in units of the noise."""
        return np.asarray(
            (self.states.means / np.sqrt(self.states.noise)).reshape(len(self.states), -1), dtype=np.float64
        )


def contrasts_of(means: Floats, wander: Floats, sizes: Floats) -> Floats:
    """States × groups: how far the other states typically lie, over how much the state itself wanders."""
    floor = 0.5 * np.median(wander, axis=0).min() + 1e-4
    contrasts = np.zeros(wander.shape)
    for state in range(len(means) if len(means) > 1 else 0):
        others = np.arange(len(means)) != state
        distances = ((means[others] - means[state]) ** 2).sum(2) + np.maximum(wander[others] - wander[state], 0)
        # The median by time: a channel is not this state's mark just because one other state differs in it.
        order = np.argsort(distances, axis=0)
        middle = (np.cumsum(sizes[others][order], axis=0) < 0.5 * sizes[others].sum()).sum(0)
        typical = np.take_along_axis(distances, np.take_along_axis(order, middle[None], 0), 0)[0]
        contrasts[state] = typical / (wander[state] + floor)
    # Episodes that differ widely in a channel may lie to one side of the others by chance.
    loose = wander + floor > _LOOSE * (wander.min(1, keepdims=True) + floor)
    return np.asarray(contrasts / np.where(loose, CLEAR, 1))


def defining(contrasts: Floats) -> Bools:
    """Which groups stand out for each state. For a state that is alone, all do."""
    highest = np.minimum(contrasts.max(-1, keepdims=True), _PLAINEST)
    return np.asarray(contrasts >= np.minimum(np.maximum(np.sqrt(highest) / 2, CLEAR), highest / 2))


@kernel
def _projected(features: Floats, origin: Floats, axes: Floats, starts: Ints, stops: Ints) -> Floats:
    """A missing feature of a group that was observed counts as usual."""
    coordinates = np.empty((len(starts), len(axes), len(features)), dtype=np.float32)
    centred, zero = np.empty(features.shape[1], dtype=np.float32), np.float32(0)
    for block in range(len(features)):
        row = features[block]
        for feature in range(len(row)):
            centred[feature] = row[feature] - origin[feature] if row[feature] == row[feature] else zero
        for group in range(len(starts)):
            start, stop = np.uint64(starts[group]), np.uint64(stops[group])
            for axis in range(len(axes)):
                total = zero * row[start] if row[start] == row[start] else np.float32(np.nan)
                for feature in range(start, stop):
                    total += axes[axis, feature] * centred[feature]
                coordinates[group, axis, block] = total
    return coordinates
