"""A small summary of each channel under each label, from which descriptions are worded without the data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.runtime.arrays import Floats, Ints

LEVELS = (np.arange(25) + 0.5) / 25
"""The middles of 25 equal shares of the values, among which are the 10th, 50th and 90th percentiles."""
LOW, MEDIAN, HIGH = 2, 12, 22


@dataclass(frozen=True, eq=False)
class ChannelSummaries:
    """The level, rhythm and power of every channel under every label. NaN stands for what is not known."""

    rows: Floats
    """How many rows each label has."""
    quantiles: Floats
    """Labels × channels × `LEVELS`, in the user's units."""
    periods: Floats
    """Labels × channels: the period of the rhythm, in rows; NaN without one."""
    memories: Floats
    """Labels × channels: the correlation of each value with the next."""
    powers: Floats
    """Labels × channels × the EEG bands: the variance in each. There are no bands where the rate does not suit them."""
    peaks: Floats
    """Shaped like `powers`: the frequency in Hz of the spectrum's peak inside the band; NaN without one."""

    def __post_init__(self) -> None:
        shape = self.periods.shape
        if not (
            len(shape) == 2
            and self.rows.shape == shape[:1]
            and self.memories.shape == shape
            and self.quantiles.shape == (*shape, len(LEVELS))
            and self.powers.shape[:-1] == shape
            and self.peaks.shape == self.powers.shape
        ):
            raise ValueError("the summaries of the channels differ in shape")

    @classmethod
    def without_bands(cls, rows: Floats, quantiles: Floats, periods: Floats, memories: Floats) -> Self:
        """Summaries from quantiles at the middles of any number of equal shares. Model format 1 stored 20."""
        # A level midway between two stored ones takes the inner, on both sides alike.
        nearest = ((0.5 + 0.9999 * (LEVELS - 0.5)) * quantiles.shape[2]).astype(np.int64)
        none = np.empty((*periods.shape, 0))
        return cls(np.asarray(rows, dtype=np.float64), quantiles[:, :, nearest], periods, memories, none, none)

    def merged(self, targets: Ints) -> Self:
        """The summaries after label `i` has become label `targets[i]`. A target of -1 drops the label.

        A union has the rhythm of its largest member, and in each band the peak of the member that adds most power.
        """
        targets = np.asarray(targets)
        unions = [self._union(np.flatnonzero(targets == label)) for label in range(targets.max(initial=-1) + 1)]
        if not unions:
            return type(self)(*(array[:0] for array in vars(self).values()))
        return type(self)(*map(np.array, zip(*unions, strict=True)))

    def _union(self, members: Ints) -> tuple[Floats, ...]:
        if not len(members):
            return np.zeros(()), *(np.full(array.shape[1:], np.nan) for array in list(vars(self).values())[1:])
        if len(members) == 1:
            return tuple(array[members[0]] for array in vars(self).values())
        rows, powers = self.rows[members], self.powers[members]
        loudest = np.nan_to_num(rows[:, None, None] * powers).argmax(0, keepdims=True)
        return (
            rows.sum(),
            pooled_quantiles(self.quantiles[members], rows),
            self.periods[members[rows.argmax()]],
            known_mean(self.memories[members], rows),
            known_mean(powers, rows),
            np.take_along_axis(self.peaks[members], loudest, 0)[0],
        )


def quantiles_of(series: Floats) -> Floats:
    """Channels × `LEVELS`, from channels × values with NaN where one is missing."""
    if not series.shape[1]:
        return np.full((len(series), len(LEVELS)), np.nan)
    counts = (series == series).sum(1, keepdims=True)
    return np.take_along_axis(np.sort(series), (LEVELS * counts).astype(np.int64), axis=1)


def weighted_quantiles(series: Floats, weights: Floats) -> Floats:
    """Sets × channels × `LEVELS`, from channels × values and each set's weight for each value."""
    quantiles = np.full((len(weights), len(series), len(LEVELS)), np.nan)
    for channel, values in enumerate(series):
        order = np.argsort(values)[: np.count_nonzero(values == values)]
        for each, below in enumerate(weights[:, order].cumsum(1, dtype=np.float64)):
            if below.size and below[-1] > 0:
                quantiles[each, channel] = values[order[below.searchsorted(LEVELS * below[-1])]]
    return quantiles


def pooled_quantiles(quantiles: Floats, weights: Floats) -> Floats:
    """Channels × `LEVELS` of the union of several sets, from sets × channels × `LEVELS` and the sets' weights."""
    if len(quantiles) == 1:
        return np.asarray(quantiles[0])
    values = quantiles.swapaxes(0, 1).reshape(quantiles.shape[1], -1)
    return np.asarray(weighted_quantiles(values, np.repeat(weights, len(LEVELS))[None])[0])


def known_mean(values: Floats, weights: Floats) -> Floats:
    """The weighted mean along the first axis of the values that are not NaN, or NaN where all are."""
    known = values == values
    weights = known * weights.reshape(-1, *(1,) * (values.ndim - 1))
    total = weights.sum(0)
    return np.asarray((np.where(known, values, 0) * weights).sum(0) / np.where(total > 0, total, np.nan))
