"""The steps of a clock, counted in a form that adds up: the pieces of a file give the same rate as the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints

PAUSE = 5.0
"""A step longer than this many usual steps is a gap."""
NEARLY = 0.5
"""Steps of this share of a gap are looked at too, as a slower rate may jitter about the limit."""
SLOW_RUN = 4
"""This many long steps on end are a slower rate."""

_DROPPED_BITS = 44  # Of a float's 52, which leaves bins 0.2 to 0.4% wide.


@dataclass(frozen=True, eq=False)
class StepCensus:
    """A histogram of the forward steps, in seconds, and the number of the others."""

    n_steps: int
    n_back: int
    bins: Ints
    counts: Ints
    excess: Floats
    """The sum, in each bin, of the steps less its centre, which loses no digits."""
    longest: float
    first_forward: int
    last_forward: int

    @classmethod
    def of(cls, steps: Floats) -> Self:
        if len(steps) and steps.min() > 0:
            forward, n_back, first, last = steps, 0, 0, len(steps) - 1
        else:
            places = np.flatnonzero(steps > 0)
            forward, n_back = steps[places], int(np.count_nonzero(steps < 0))
            if not len(places):
                return cls(len(steps), n_back, places, places, forward, 0.0, 0, 0)
            first, last = int(places[0]), int(places[-1])
        ends = np.array([forward.min(), forward.max()])
        low, high = _bins_of(ends)
        if low == high:
            bins, counts = np.array([low]), np.array([len(forward)])
            excess = np.array([(forward - _centres_of(bins)).sum()])
        else:
            each = _bins_of(forward)
            counts, excess = np.bincount(each - low), np.bincount(each - low, forward - _centres_of(each))
            used = np.flatnonzero(counts)
            bins, counts, excess = used + low, counts[used], excess[used]
        return cls(len(steps), n_back, bins, counts, excess, float(ends[1]), first, last)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The census of consecutive runs of steps."""
        starts = np.cumsum([0, *(part.n_steps for part in parts)]).tolist()
        moving = [(start, part) for start, part in zip(starts, parts, strict=False) if part.n_forward]
        bins, owners = np.unique(np.concatenate([part.bins for part in parts]), return_inverse=True)
        return cls(
            starts[-1],
            sum(part.n_back for part in parts),
            bins,
            np.bincount(owners, np.concatenate([part.counts for part in parts])).astype(np.int64),
            np.bincount(owners, np.concatenate([part.excess for part in parts])).astype(np.float64),
            max(part.longest for part in parts),
            min((start + part.first_forward for start, part in moving), default=0),
            max((start + part.last_forward for start, part in moving), default=0),
        )

    def times(self, count: int) -> Self:
        """The census of one step, as that of `count` equal ones."""
        totals = count, self.n_back * count, self.bins, self.counts * count, self.excess * count
        return type(self)(*totals, self.longest, 0, count - 1)

    @cached_property
    def n_forward(self) -> int:
        return int(self.counts.sum())

    @property
    def n_repeats(self) -> int:
        return self.n_steps - self.n_forward - self.n_back

    @property
    def runs_backward(self) -> bool:
        return self.n_back > 3 * self.n_forward

    @cached_property
    def usual(self) -> float:
        """The median forward step."""
        return _quantile(self._lengths, self.counts, 0.5) if self.n_forward else np.nan

    @cached_property
    def longest_step(self) -> float:
        """The longest step that is no pause."""
        if not self.n_forward:
            return np.inf
        lengths, usual = self._lengths, self.usual
        regular = self._share_near(usual, 0.25) >= 0.7
        longest = PAUSE * (usual if regular else max(usual, _quantile(lengths, self.counts, 0.9))) * (1 + 1e-6)
        # Rows stamped on arrival come in packets: many short runs, with waits between them that are no pauses.
        waits = lengths > longest
        n_waits = self.counts[waits].sum()
        if n_waits >= 8 and self.n_steps / n_waits < (6 if regular else 100):
            return PAUSE * _quantile(lengths[waits], self.counts[waits], 0.5) * (1 + 1e-6)
        return longest

    def rate(self, pauses: Floats) -> float | None:
        """The rows a second, given the steps that are pauses."""
        if not self.n_forward:
            return None
        lengths, usual = self._lengths, self.usual
        seconds = float(lengths @ self.counts - pauses.sum())
        counted = float(self.n_steps - self.n_back - len(pauses))
        if 1 < self.n_forward < self.n_steps / 2:
            # Under coarse stamps the first and last tick of a stretch are only partly seen.
            rows_a_tick = (self.last_forward - self.first_forward) / (self.n_forward - 1)
            counted = (self.n_forward - len(pauses)) * rows_a_tick
        period = seconds / counted if seconds > 0 and counted > 0 else usual
        # A few lost or doubled rows do not change the rate of a steady clock.
        if self._share_near(usual, 0.01) > 0.9 and abs(period / usual - 1) < 0.05:
            steady = np.abs(lengths - usual) <= 0.05 * usual
            period = float(np.average(lengths[steady], weights=self.counts[steady]))
        return _rate_of(period)

    @cached_property
    def _lengths(self) -> Floats:
        return _centres_of(self.bins) + self.excess / self.counts

    def _share_near(self, step: float, tolerance: float) -> float:
        return float(self.counts[np.abs(self._lengths - step) <= tolerance * step].sum() / self.n_forward)


def rate_and_gaps(steps: Floats) -> tuple[float | None, Ints]:
    """The rows a second, and the first row after each pause, from the seconds between rows."""
    census = StepCensus.of(steps)
    longest = census.longest_step
    long = np.flatnonzero(steps > NEARLY * longest)
    pauses, apart = pauses_among(long, steps[long], longest)
    return census.rate(steps[long[apart]]), long[pauses] + 1


def pauses_among(rows: Ints, steps: Floats, longest: float) -> tuple[Bools, Bools]:
    """Of all the steps over `NEARLY * longest`, at these `rows`: the pauses, and those that are not of the main rate.

    Where several long steps follow each other, the logger has slowed down, and they are held against their own median.
    """
    limits, slow = np.full(len(rows), longest), np.zeros(len(rows), dtype=bool)
    ends = np.flatnonzero(np.diff(rows, prepend=-2, append=-2) != 1)
    for run in np.flatnonzero(np.diff(ends) >= SLOW_RUN):
        own = slice(ends[run], ends[run + 1])
        limits[own], slow[own] = max(longest, PAUSE * np.median(steps[own]) * (1 + 1e-6)), True
    return steps > limits, slow | (steps > longest)


def _bins_of(steps: Floats) -> Ints:
    return (steps.view(np.int64) + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS


def _centres_of(bins: Ints) -> Floats:
    return (bins << _DROPPED_BITS).view(np.float64)


def _quantile(lengths: Floats, counts: Ints, share: float) -> float:
    passed = np.cumsum(counts)
    return float(lengths[np.searchsorted(passed, int(share * (passed[-1] - 1)), side="right")])


def _rate_of(period: float) -> float | None:
    """One over `period`, less the rounding error of the stamps."""
    if not 1e-15 < period < 1e15:
        return None
    if abs(float(f"{1 / period:.4g}") * period - 1) < 1e-6:
        return float(f"{1 / period:.4g}")
    return 1 / float(f"{period:.9g}")
