"""Normal behaviour, as the alarms know it."""

from dataclasses import dataclass

import numpy as np

from regimes.alarms.signs import Signs
from regimes.runtime.arrays import Bools, Floats, Ints

FIRST_EPOCH = 10_000
"""Half of the chance of a false alarm is spent on this many first rows. Each later epoch is twice as long as the one
before, and has half of its chance."""


@dataclass(frozen=True, eq=False)
class Limits:
    """How far each chart, the exponential average of one sign over one span, may stray from the sign's mean.

    Arrays are spans × signs, or sides × spans × signs with the side above the mean first.
    """

    spans: Ints
    """In rows, rising from 1."""
    spreads: Floats
    """The standard deviation of each chart in normal behaviour."""
    first: Floats
    """The limits in the first epoch. Infinite where a chart is not watched."""
    widening: Floats
    """The factor by which each limit grows from one epoch to the next."""
    creep: Floats
    """The factor by which a bar may follow a slow creep beyond its limit, as the reference was too short to show it."""
    by_records: Bools
    """The charts that are judged by their records alone, as the reference fits no law of steady noise."""
    margins: Floats
    """For each sign: the factor by which its charts must pass their records."""

    @property
    def rates(self) -> Floats:
        return smoothing_rates(self.spans)

    def after(self, n_rows: int) -> Floats:
        """The limits once `n_rows` rows have been watched."""
        return (self.first * self.widening ** _epoch(n_rows)).astype(np.float32, order="C")


@dataclass(frozen=True, eq=False)
class Baseline:
    """The signs of trouble, their means in normal behaviour, and how far their averages may stray."""

    channels: tuple[str, ...]
    signs: Signs
    means: Floats
    limits: Limits
    weights: Floats
    """The sources' weights in the reference, then the share that none explains."""
    weight_errors: Floats


def smoothing_rates(spans: Ints) -> Floats:
    """The rates at which exponential averages are as noisy as plain means of `spans` rows."""
    return (2 / (spans + 1)).astype(np.float32)


def next_epoch(n_rows: int) -> int:
    """The count of watched rows at which the limits next widen."""
    return FIRST_EPOCH * ((2 << _epoch(n_rows)) - 1)


def _epoch(n_rows: int) -> int:
    return (1 + n_rows // FIRST_EPOCH).bit_length() - 1
