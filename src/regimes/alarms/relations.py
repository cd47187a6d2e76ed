"""The relations between channels: each as a linear function of the few others that explain it best."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.runtime.arrays import Floats, Ints

_MOST_PARTNERS = 6
_LEAST_GAIN = 0.1
_LEAST_LEFT = 1e-6


@dataclass(frozen=True, eq=False)
class Relations:
    partners: Ints
    """Channels × partners: the channels that explain each, then -1."""
    slopes: Floats
    """Shaped like `partners`."""

    @classmethod
    def none(cls, n_channels: int) -> Self:
        return cls(np.full((n_channels, 0), -1), np.zeros((n_channels, 0)))

    @classmethod
    def of(cls, levels: Floats) -> Self:
        """By forward selection on `levels`, channels × rows in time order.

        A partner is kept only if it helps in each third of the rows, as two channels that merely wander seem related.
        """
        n_channels = len(levels)
        centred = np.nan_to_num(
            levels - np.nansum(levels, 1, keepdims=True) / np.maximum((levels == levels).sum(1, keepdims=True), 1)
        )
        thirds = np.array([third @ third.T for third in np.array_split(centred.astype(np.float64), 3, axis=1)])
        partners, slopes = np.full((n_channels, _MOST_PARTNERS), -1), np.zeros((n_channels, _MOST_PARTNERS))
        for channel in range(n_channels):
            chosen, found = _selected(thirds, channel)
            partners[channel, : len(chosen)], slopes[channel, : len(chosen)] = chosen, found
        return cls(partners, slopes)


def _selected(thirds: Floats, channel: int) -> tuple[list[int], Floats]:
    """The partners of one channel and their slopes, from the scatter matrices of the thirds."""
    whole = thirds.sum(0)
    chosen: list[int] = []
    slopes: Floats = np.zeros(0)
    left = thirds[:, channel, channel]
    while len(chosen) < _MOST_PARTNERS and left.sum() > _LEAST_LEFT * whole[channel, channel]:
        through = np.linalg.solve(whole[np.ix_(chosen, chosen)], whole[chosen])
        shared, own = whole[channel] - slopes @ whole[chosen], whole.diagonal() - (whole[chosen] * through).sum(0)
        gains = np.where(own > 1e-4 * whole.diagonal(), shared**2 / np.maximum(own, 1e-30), 0)
        gains[channel] = 0
        if gains.max() <= _LEAST_GAIN * left.sum():
            break
        trial = [*chosen, int(gains.argmax())]
        held_out = np.array([_left(third, channel, trial, _slopes(whole - third, channel, trial)) for third in thirds])
        if (held_out > (1 - _LEAST_GAIN) * left).any():
            break
        chosen, slopes, left = trial, _slopes(whole, channel, trial), held_out
    return chosen, slopes


def _slopes(scatter: Floats, channel: int, partners: list[int]) -> Floats:
    return np.asarray(np.linalg.lstsq(scatter[np.ix_(partners, partners)], scatter[partners, channel])[0])


def _left(scatter: Floats, channel: int, partners: list[int], slopes: Floats) -> float:
    weights, members = np.append(-slopes, 1), [*partners, channel]
    return float(weights @ scatter[np.ix_(members, members)] @ weights)
